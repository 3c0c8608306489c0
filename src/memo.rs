//! A number that is computed when it is first wanted.

use std::sync::atomic::{AtomicU64, Ordering};

/// A float that depends only on its owner. Unlike a `OnceLock` it takes no lock, which would be a tenth
/// of a small Gibbs step: threads that race compute the same number.
#[derive(Debug)]
pub(crate) struct Memo(AtomicU64);

impl Memo {
    #[inline]
    pub fn get_or(&self, compute: impl FnOnce() -> f64) -> f64 {
        let mut value = f64::from_bits(self.0.load(Ordering::Relaxed));
        if value.is_nan() {
            value = compute();
            self.0.store(value.to_bits(), Ordering::Relaxed);
        }
        value
    }
}

impl Default for Memo {
    #[inline]
    fn default() -> Self {
        Self(f64::NAN.to_bits().into())
    }
}

impl Clone for Memo {
    #[inline]
    fn clone(&self) -> Self {
        Self(self.0.load(Ordering::Relaxed).into())
    }
}
