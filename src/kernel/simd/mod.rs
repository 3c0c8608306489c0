//! SIMD registers, the levels that have them, and functions of them.

pub mod elementary;
pub mod lanes;
pub mod level;
pub mod number;
#[cfg(target_arch = "x86_64")]
mod x86;
