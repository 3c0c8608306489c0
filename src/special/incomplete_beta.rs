//! The density and the tails of a beta, at a point or at its odds.

use super::fraction::lower_beta_fraction;
use super::incomplete_gamma::{LEADING_TERM_FROM, PLAIN_BELOW, leading_term_tail};
use super::{
    GammaKernel, Local, Tail, deviance_with_excess, ln_1p_quotient, ln_beta_peak, normal_score,
    scaled_digamma_less_ln, xlogy,
};

/// From this smaller shape on, an expansion is quicker near the mean than the continued fraction.
const EXPANSION_FROM: f64 = 2000.0;

/// Odds beyond this, or beyond its reciprocal, are taken in logs.
const LEAST_ODDS: f64 = 1e-300;

/// The regularised incomplete beta function Iₓ(a, b) and its complement, for finite a, b > 0. The
/// caller gives 1 − x too, and may know it better than x does.
pub(crate) fn incomplete_beta(a: f64, b: f64, x: f64, one_minus_x: f64) -> Tail {
    BetaKernel::new(a, b).local(x, one_minus_x).tail
}

/// A beta, with what its shapes alone determine. The kernel is xᵃyᵇ/B(a, b), where y = 1 − x: the
/// density of the log of the odds x/y.
///
/// Odds come with a function for their log, which is called only if they are out of range.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BetaKernel {
    a: f64,
    b: f64,
    ln_peak: f64,
    ln_beta: f64,
}

impl BetaKernel {
    /// The shapes are positive and finite.
    #[inline]
    pub(crate) fn new(a: f64, b: f64) -> Self {
        let ln_peak = ln_beta_peak(a, b);
        Self {
            a,
            b,
            ln_peak,
            ln_beta: -a * ln_1p_quotient(b, a) - b * ln_1p_quotient(a, b) - ln_peak,
        }
    }

    #[inline]
    pub(crate) fn shapes(&self) -> (f64, f64) {
        (self.a, self.b)
    }

    #[inline]
    pub(crate) fn ln_beta(&self) -> f64 {
        self.ln_beta
    }

    /// The kernel of 1 − X.
    #[inline]
    fn mirror(&self) -> Self {
        Self {
            a: self.b,
            b: self.a,
            ..*self
        }
    }

    /// How far the log of the kernel is below its peak, and (a + b)x − a.
    #[inline]
    fn deviance(&self, x: f64, y: f64) -> (f64, f64) {
        let (a, b) = (self.a, self.b);
        let excess = b * x - a * y;
        let part = |shape: f64, other: f64, share: f64, excess: f64| {
            let expected = a * share + b * share;
            if expected.is_normal() {
                deviance_with_excess(shape, expected, excess)
            } else {
                excess - shape * (share.ln() + ln_1p_quotient(other, shape))
            }
        };
        (part(a, b, x, excess) + part(b, a, y, -excess), excess)
    }

    /// The log-density of X, for 0 < x < 1.
    #[inline]
    pub(crate) fn ln_pdf(&self, x: f64) -> f64 {
        let y = 1.0 - x;
        if self.a + self.b < PLAIN_BELOW {
            xlogy(self.a - 1.0, x) + xlogy(self.b - 1.0, y) - self.ln_beta
        } else {
            self.ln_peak - self.deviance(x, y).0 - (x * y).ln()
        }
    }

    /// The log of the kernel at these odds.
    #[inline]
    pub(crate) fn ln_kernel_at_odds(&self, odds: f64, ln_odds: f64) -> f64 {
        if !(LEAST_ODDS..1.0 / LEAST_ODDS).contains(&odds) {
            self.local_out_of_range(ln_odds).ln_density
        } else if self.a + self.b < PLAIN_BELOW && ln_odds < 4.0 {
            self.a * ln_odds - (self.a + self.b) * (1.0 + odds).ln() - self.ln_beta
        } else {
            let y = (1.0 + odds).recip();
            self.ln_peak - self.deviance(odds * y, y).0
        }
    }

    /// The tails and the kernel at these odds.
    #[inline]
    pub(crate) fn local_at_odds(&self, odds: f64, ln_odds: impl FnOnce() -> f64) -> Local {
        if (LEAST_ODDS..1.0 / LEAST_ODDS).contains(&odds) {
            let y = (1.0 + odds).recip();
            self.local(odds * y, y)
        } else {
            self.local_out_of_range(ln_odds())
        }
    }

    #[cold]
    fn local_out_of_range(&self, ln_odds: f64) -> Local {
        let (a, b) = (self.a, self.b);
        if ln_odds.is_nan() {
            return Local {
                tail: Tail::NAN,
                ln_density: f64::NAN,
                slope: f64::NAN,
            };
        }
        if ln_odds > 0.0 {
            return self.mirror().local_out_of_range(-ln_odds).flip();
        }
        if b > 1e200 && a < 1e90 {
            // Here (1 − x)ᵇ is e⁻ᵇˣ to rounding, which makes bX a gamma.
            let ln_scaled = b.ln() + ln_odds;
            return GammaKernel::new(a).local(ln_scaled.exp(), || ln_scaled);
        }
        // So near 0, both the tail and the kernel are in proportion to xᵃ.
        let edge = self.local(LEAST_ODDS, 1.0);
        let decay = a * (ln_odds - LEAST_ODDS.ln()).min(0.0);
        Local {
            tail: Tail::from_ln_lower(edge.tail.ln_lower() + decay),
            ln_density: edge.ln_density + decay,
            slope: a,
        }
    }

    /// The tails and the kernel at x, which may be any number, and y = 1 − x.
    #[inline]
    pub(crate) fn local(&self, x: f64, y: f64) -> Local {
        if !(x >= LEAST_ODDS && y >= LEAST_ODDS) {
            if !(x > 0.0 && y > 0.0) {
                return Local::from_tail(match (x <= 0.0, y <= 0.0) {
                    (true, _) => Tail::BELOW,
                    (_, true) => Tail::ABOVE,
                    _ => Tail::NAN,
                });
            }
            // A small shape takes its other tail from cdflib, where a product with x underflows.
            if (if x < y { self.a } else { self.b }) < 0.5 {
                return self.local_out_of_range(x.ln() - y.ln());
            }
        }
        let (deviance, excess) = self.deviance(x, y);
        let ln_density = self.ln_peak - deviance;
        let tail = if self.a.min(self.b) >= LEADING_TERM_FROM {
            leading_term_tail(deviance, excess)
        } else if excess < y - x {
            lower_tail(self.a, self.b, x, y, -excess, ln_density)
        } else {
            lower_tail(self.b, self.a, y, x, excess, ln_density).flip()
        };
        Local {
            tail,
            ln_density,
            slope: -excess,
        }
    }

    /// The entropy of the log of the odds: the mean deviance, less the peak.
    pub(crate) fn entropy(&self) -> f64 {
        scaled_digamma_less_ln(self.a + self.b)
            - scaled_digamma_less_ln(self.a)
            - scaled_digamma_less_ln(self.b)
            - self.ln_peak
    }

    /// The log of a first guess at the odds with the tails `goal`.
    pub(crate) fn ln_guess(&self, goal: Tail) -> f64 {
        let (a, b) = (self.a, self.b);
        let (ln_least, crowding_below) = self.power_law_guess(goal);
        if crowding_below < 0.2 {
            return ln_least + crowding_below * (1.0 + crowding_below);
        }
        let (ln_least_mirrored, crowding_above) = self.mirror().power_law_guess(goal.flip());
        if crowding_above < 0.2 {
            return -ln_least_mirrored - crowding_above * (1.0 + crowding_above);
        }
        let z = -normal_score(goal);
        let guess = if a.min(b) > 1.0 + 0.25 * z * z {
            // Abramowitz and Stegun, 26.5.22.
            let (r, s) = ((2.0 * a - 1.0).recip(), (2.0 * b - 1.0).recip());
            let (h, lambda) = (2.0 / (r + s), (z * z - 3.0) / 6.0);
            let w = z * (h + lambda).sqrt() / h - (s - r) * (lambda + 5.0 / 6.0 - 2.0 / (3.0 * h));
            (a / b).ln() - 2.0 * w
        } else if a <= b {
            self.gamma_guess(goal)
        } else {
            -self.mirror().gamma_guess(goal.flip())
        };
        guess.max(ln_least).min(-ln_least_mirrored)
    }

    /// At small odds r the lower tail is rᵃ/(aB) · (1 − a(a + b)r/(a + 1) + …). This gives the ln r
    /// that the first term asks for, which is a lower bound, and (a + b)r/(a + 1) there.
    fn power_law_guess(&self, goal: Tail) -> (f64, f64) {
        let (a, b) = (self.a, self.b);
        let ln_odds = (goal.ln_lower() + a.ln() + self.ln_beta) / a;
        (ln_odds, ln_odds.exp() * (a + b) / (a + 1.0))
    }

    /// For b ≥ a, −(b + (a − 1)/2) ln(1 − X) is nearly a gamma of shape a.
    fn gamma_guess(&self, goal: Tail) -> f64 {
        let rate = (self.b + 0.5 * (self.a - 1.0)).max(0.5 * self.b);
        let gamma = GammaKernel::new(self.a).ln_guess(goal).exp();
        (gamma / rate).exp_m1().ln()
    }
}

/// The tails at an x below (a + 1)/(a + b + 2), where the continued fraction converges.
///
/// `cdflib` takes the two regions that it does not serve: the centre at large shapes, where it is
/// slow, and a lower tail near 1 at a small `a`, where it does not determine the upper one.
fn lower_tail(a: f64, b: f64, x: f64, y: f64, shortfall: f64, ln_kernel: f64) -> Tail {
    let from_cdflib = || {
        let (x, y) = if x < y { (x, 1.0 - x) } else { (1.0 - y, y) };
        let (lower, upper) = cdflib::special::try_beta_inc(a, b, x, y).ok()?;
        (lower >= 0.0 && upper >= 0.0).then(|| Tail::from_both(lower, upper))
    };
    let smaller = a.min(b);
    if smaller >= EXPANSION_FROM
        && shortfall < (0.03 * smaller).min(2.0 * smaller.sqrt())
        && let Some(tail) = from_cdflib()
    {
        return tail;
    }
    let fraction = lower_beta_fraction(a, x, b * x, shortfall);
    if a >= 0.5 {
        return Tail::from_lower_parts((a * fraction).recip(), ln_kernel);
    }
    let lower = (ln_kernel - a.ln()).exp() / fraction;
    if lower > 0.95 {
        from_cdflib().unwrap_or(Tail::from_lower(lower))
    } else {
        Tail::from_lower_parts(fraction.recip(), ln_kernel - a.ln())
    }
}
