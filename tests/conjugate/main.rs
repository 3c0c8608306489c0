//! The conjugate pairs.

mod counts;
mod laws;
