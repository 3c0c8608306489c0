//! Statistics and posteriors are those of the rows that remain, however they came.

mod exact;
mod histories;
mod ordinary;
mod sizes;
mod subjects;
