//! Storage through JSON, and through postcard, a binary format that does not describe itself.

#![cfg(feature = "serde")]

mod bookkeeping;
mod damage;
mod round_trips;
mod sample;
mod samples;
mod scatters;
mod versions;
