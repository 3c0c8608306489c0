//! The density and the tails of a gamma of unit scale.

use super::fraction::{lower_beta_fraction, upper_gamma_fraction};
use super::{
    Local, Tail, deviance, ln_1p, ln_gamma_1p, ln_gamma_peak, normal_quantile, normal_score,
    normal_tail, scaled_digamma_less_ln,
};

/// Below this shape the terms of a log-density are so small that their plain sum keeps 13 digits.
pub(super) const PLAIN_BELOW: f64 = 50.0;

/// From this shape on, one ulp of the point moves a tail a million times further than the later
/// terms of Temme's expansion do, so its first term serves alone.
pub(super) const LEADING_TERM_FROM: f64 = 1e22;

/// From this shape on, Temme's expansion is quicker near the mean than the series.
const TEMME_FROM: f64 = 100.0;

/// The regularised incomplete gamma functions P(a, x) and Q(a, x), for finite a > 0.
pub(crate) fn incomplete_gamma(a: f64, x: f64) -> Tail {
    GammaKernel::new(a).local(x, || x.ln()).tail
}

/// A gamma of unit scale, with what its shape alone determines. The kernel is xᵃe⁻ˣ/Γ(a).
///
/// A point comes with a function for its log, which is called only if the point has underflowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GammaKernel {
    shape: f64,
    ln_peak: f64,
    ln_gamma: f64,
}

impl GammaKernel {
    /// `shape` is positive and finite.
    #[inline]
    pub(crate) fn new(shape: f64) -> Self {
        let ln_peak = ln_gamma_peak(shape);
        Self {
            shape,
            ln_peak,
            ln_gamma: shape * (shape.ln() - 1.0) - ln_peak,
        }
    }

    #[inline]
    pub(crate) fn shape(&self) -> f64 {
        self.shape
    }

    #[inline]
    pub(crate) fn ln_peak(&self) -> f64 {
        self.ln_peak
    }

    /// The entropy of ln X: the mean deviance, less the peak.
    pub(crate) fn entropy(&self) -> f64 {
        -scaled_digamma_less_ln(self.shape) - self.ln_peak
    }

    /// The log of the kernel times x to the `power`, for x ≥ 0.
    #[inline]
    pub(crate) fn ln_kernel(&self, power: f64, x: f64, ln_x: impl FnOnce() -> f64) -> f64 {
        let a = self.shape;
        if !x.is_normal() {
            self.ln_kernel_out_of_range(power, x, ln_x())
        } else if a + power == 0.0 {
            -x - self.ln_gamma
        } else if a < PLAIN_BELOW {
            (a + power) * x.ln() - x - self.ln_gamma
        } else {
            self.ln_peak - deviance(a, x) + power * x.ln()
        }
    }

    #[cold]
    fn ln_kernel_out_of_range(&self, power: f64, x: f64, ln_x: f64) -> f64 {
        let exponent = self.shape + power;
        if x == f64::INFINITY {
            f64::NEG_INFINITY
        } else if exponent == 0.0 {
            -self.ln_gamma
        } else {
            exponent * ln_x - self.ln_gamma
        }
    }

    /// The tails and the kernel at x, which may be any number.
    #[inline]
    pub(crate) fn local(&self, x: f64, ln_x: impl FnOnce() -> f64) -> Local {
        let (tail, ln_density) = if x.is_normal() && x > 0.0 {
            let ln_kernel = self.ln_peak - deviance(self.shape, x);
            (self.tail(x, ln_kernel), ln_kernel)
        } else if x < 0.0 {
            return Local::from_tail(Tail::BELOW);
        } else if x == f64::INFINITY {
            return Local::from_tail(Tail::ABOVE);
        } else {
            let ln_x = ln_x();
            let tail = small_point_tail(self.shape, x, ln_x);
            (tail, self.ln_kernel_out_of_range(0.0, x, ln_x))
        };
        Local {
            tail,
            ln_density,
            slope: self.shape - x,
        }
    }

    fn tail(&self, x: f64, ln_kernel: f64) -> Tail {
        let a = self.shape;
        let (excess, std_dev) = (x - a, a.sqrt());
        let above = || Tail::from_lower_parts(upper_gamma_fraction(a, x).recip(), ln_kernel).flip();
        // The series is used only where the upper tail is above 0.03, so that the lower determines it.
        let by_series = || Tail::from_lower_parts(lower_series(a, x), ln_kernel);
        if a < 0.5 {
            if a > 0.05 && x < 4.0 * a {
                by_series()
            } else if x < 2.0 {
                small_point_tail(a, x, x.ln())
            } else {
                above()
            }
        } else if a >= LEADING_TERM_FROM {
            leading_term_tail(deviance(a, x), excess)
        } else if a >= TEMME_FROM && excess.abs() < 3.0 * std_dev {
            cdflib::special::try_gamma_inc(a, x).map_or(Tail::NAN, |(p, q)| Tail::from_both(p, q))
        } else if excess > 1.0 + 1.2 * std_dev {
            above()
        } else if a < TEMME_FROM {
            by_series()
        } else {
            let fraction = a * lower_beta_fraction(a, 0.0, x, -excess);
            Tail::from_lower_parts(fraction.recip(), ln_kernel)
        }
    }

    /// The log of a first guess at the point with the tails `goal`.
    pub(crate) fn ln_guess(&self, goal: Tail) -> f64 {
        let a = self.shape;
        // Near 0 the lower tail is xᵃ/Γ(a + 1) · (1 − ax/(a + 1) + …).
        let ln_near = (goal.ln_lower() + self.ln_gamma + a.ln()) / a;
        let near = ln_near.exp() / (a + 1.0);
        if near < 0.25 {
            return ln_near + near * (1.0 + 1.4 * near);
        }
        if a == 0.5 {
            // The variable is half a squared normal.
            return (0.5 * normal_quantile(0.5 * goal.upper()).powi(2)).ln();
        }
        // Far out the upper tail is the kernel over x + 1 − a.
        let far = -goal.ln_upper() - self.ln_gamma;
        if far > 1.0 + 3.0 * a {
            let refine = |x: f64| far + a * x.ln() - (x + 1.0 - a).ln();
            return refine(refine(far)).ln();
        }
        // Wilson and Hilferty (1931): the cube root is nearly Gaussian.
        let variance = (9.0 * a).recip();
        let root = 1.0 - variance + normal_score(goal) * variance.sqrt();
        if a > 0.3 && root > 0.0 {
            a.ln() + 3.0 * root.ln()
        } else {
            ln_near + near.min(1.0)
        }
    }
}

/// The first term of the uniform expansion of Temme (1979), on the side of the mean that `excess`
/// gives.
pub(super) fn leading_term_tail(deviance: f64, excess: f64) -> Tail {
    normal_tail((std::f64::consts::SQRT_2 * deviance.sqrt()).copysign(excess))
}

/// P(a, x) over the kernel: Σ xⁿ/(a(a + 1)…(a + n)). Two terms share each division.
fn lower_series(a: f64, x: f64) -> f64 {
    let (mut sum, mut term, mut denominator) = (1.0, 1.0, a);
    while term > 0.5 * f64::EPSILON * sum {
        denominator += 2.0;
        let shared = x / (denominator * (denominator - 1.0));
        sum += term * (shared * (denominator + x));
        term *= shared * x;
    }
    sum / a
}

/// The tails for x < 2, from P(a, x) = xᵃ/Γ(a + 1) · (1 + a Σ (−x)ⁿ/(n! (a + n))) over n ≥ 1. Each
/// term of its log is in proportion to a, so the upper tail keeps its digits at tiny shapes.
fn small_point_tail(a: f64, x: f64, ln_x: f64) -> Tail {
    let (mut sum, mut term, mut n) = (0.0, 1.0_f64, 0.0);
    while term.abs() > f64::EPSILON {
        n += 1.0;
        term *= -x / n;
        sum += term / (a + n);
    }
    Tail::from_ln_lower(a * ln_x - ln_gamma_1p(a) + ln_1p(a * sum))
}
