//! Helpers that the test binaries share.

#![allow(dead_code, reason = "each test binary uses a different part")]

pub mod cases;
pub mod differences;
pub mod fit;
pub mod inputs;

use rand::SeedableRng;
pub use rand::rngs::Xoshiro256PlusPlus as TestRng;

/// A generator whose stream is the same on every platform.
pub fn rng(seed: u64) -> TestRng {
    TestRng::seed_from_u64(seed)
}
