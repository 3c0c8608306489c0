//! Statistics and posteriors are those of the rows that remain, however they came.

mod distances;
mod exact;
mod histories;
mod ordinary;
mod removals;
mod sizes;
mod subjects;
