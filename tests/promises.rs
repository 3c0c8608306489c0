//! Conjugate updates, and what is promised of every type: its arguments, its limits and its storage.
//!
//! The folders share one binary, since much of the code that they compile is the same.

mod support;

mod arrays;
mod conjugate;
mod properties;
mod storage;
mod sums;
