//! Laws that hold for any arguments, for long runs of updates, and at the limits of size.

mod case;
mod laws;
mod models;

mod conjugates;
mod drift;
mod gradients;
mod limits;
mod matrices;
mod scalars;
mod structures;
mod truncation;
mod vectors;
