//! What a continuous family answers outside its support.

/// The log-density at an `x` outside the support: −∞, or NaN for NaN.
#[inline]
pub(crate) fn off_support(x: f64) -> f64 {
    if x.is_nan() { x } else { f64::NEG_INFINITY }
}

/// [`off_support`], with a derivative of 0, or NaN for NaN.
#[inline]
pub(crate) fn off_support_with_gradient(x: f64) -> (f64, f64) {
    (off_support(x), if x.is_nan() { x } else { 0.0 })
}
