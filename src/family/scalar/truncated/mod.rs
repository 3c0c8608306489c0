//! A continuous family, cut to an interval.

mod gaussian;
mod mass;

pub use mass::Continuous;

use rand::distr::{Distribution, Open01};
use rand::{Rng, RngExt};

use self::mass::{Anchor, inside, quantile};
use super::forward::{forward_tails, quantile_methods, tail_methods};
use super::{off_support, off_support_with_gradient};
use crate::check;
use crate::error::{Number, Result};
use crate::special::{Interval, Local, Tail, invert, ln_1p};
use crate::traits::{Density, Tails};

/// With the exponential of this for its mass, an interval is hit often enough by the family's draws.
const LEAST_LN_MASS_TO_REJECT: f64 = -2.5;

/// After so many misses a draw is made by inversion, which has the same law.
const MOST_MISSES: usize = 64;

/// A continuous family, given that it lies in an interval: a censored reading, or a constrained prior.
///
/// Its density is f(x)/P(`lower` ≤ X ≤ `upper`) on the interval, for the family's density f. A
/// truncated [`Gaussian`](super::Gaussian) also has a mean, a variance and an entropy.
///
/// `lower` is below `upper`. Either may be infinite, or beyond the support.
///
/// In SciPy it is `truncate(X, lower, upper)`, and in Stan `T[lower, upper]`. SciPy's `truncnorm`
/// takes its bounds in standard units; these are in the units of x.
///
/// ```
/// use bartlett::prelude::*;
///
/// // A thousand deviations out, the excess is nearly exponential.
/// let far = Truncated::new(Gaussian::from_std_dev(-1000.0, 1.0)?, 0.0, f64::INFINITY)?;
/// assert!((far.mean() - 0.000_999_998_000_01).abs() < 1e-18);
/// assert!(far.sample(&mut bartlett::rand::rng()) >= 0.0);
///
/// let half_cauchy = Truncated::new(StudentT::cauchy(0.0, 2.5)?, 0.0, f64::INFINITY)?;
/// assert!((half_cauchy.quantile(0.5)? - 2.5).abs() < 1e-12);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truncated<F> {
    family: F,
    bounds: [f64; 2],
    /// The bounds, within the support.
    ends: [f64; 2],
    /// The point of the interval that is nearest to the family's median.
    anchor: Anchor,
    /// The log of the mass over the family's density at the anchor.
    ln_length: f64,
}

impl<F: Continuous> Truncated<F> {
    /// The `family` on the interval from `lower` to `upper`. It refuses an interval that is empty,
    /// reversed, NaN or outside the support.
    #[inline]
    pub fn new(family: F, lower: f64, upper: f64) -> Result<Self> {
        check::interval(("lower", lower), ("upper", upper))?;
        let [start, end] = family.support();
        check::require(
            lower < end,
            "lower",
            lower,
            format_args!("be below {}, where the support ends", Number(end)),
        )?;
        check::require(
            upper > start,
            "upper",
            upper,
            format_args!("be above {}, where the support starts", Number(start)),
        )?;
        let [start, end] = [lower.max(start), upper.min(end)];
        let truncated = Self {
            bounds: [lower, upper],
            ..Self::on(family, [start, end, end - start])
        };
        let nearest = truncated.anchor.x;
        let name = if nearest == upper { "upper" } else { "lower" };
        let requirement = "leave the interval a mass whose log is a float";
        check::require(truncated.ln_length.is_finite(), name, nearest, requirement)?;
        Ok(truncated)
    }

    /// The `family` on an `interval` of its support.
    #[inline]
    pub(crate) fn on(family: F, interval: Interval) -> Self {
        let ends = [interval[0], interval[1]];
        let anchor = family.anchor(family.median().clamp(ends[0], ends[1]));
        Self {
            ln_length: family.ln_length(anchor, interval),
            family,
            bounds: ends,
            ends,
            anchor,
        }
    }

    /// The family that is cut.
    pub fn family(&self) -> &F {
        &self.family
    }

    /// The lower bound, as it was given.
    pub fn lower(&self) -> f64 {
        self.bounds[0]
    }

    /// The upper bound, as it was given.
    pub fn upper(&self) -> f64 {
        self.bounds[1]
    }

    /// ln P(`lower` ≤ X ≤ `upper`) under the family: the log-likelihood of a censored reading.
    pub fn ln_mass(&self) -> f64 {
        match self.anchor.ln_pdf + self.ln_length {
            ln_mass @ ..-0.5 => ln_mass,
            _ => ln_1p(-self.family.cdf(self.ends[0]) - self.family.sf(self.ends[1])),
        }
    }

    #[inline]
    fn contains(&self, x: f64) -> bool {
        self.ends[0] <= x && x <= self.ends[1]
    }

    /// The finite float of the interval that is nearest to `x`.
    #[inline]
    fn nearest(&self, x: f64) -> f64 {
        x.clamp(self.ends[0].max(f64::MIN), self.ends[1].min(f64::MAX))
    }

    /// The log of the density at `x`. The interval includes its ends.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if self.contains(x) {
            self.family.ln_pdf_change(self.anchor, x, x - self.anchor.x) - self.ln_length
        } else {
            off_support(x)
        }
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the interval.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        if self.contains(x) {
            (self.ln_pdf(x), self.family.slope(x))
        } else {
            off_support_with_gradient(x)
        }
    }

    tail_methods!(f64);
    quantile_methods!();

    fn tail(&self, x: f64) -> Tail {
        self.tail_near(x, 0.0)
    }

    /// The tails at `origin` + `offset`. If `origin` is an end, the sum's rounding costs no digits.
    fn tail_near(&self, origin: f64, offset: f64) -> Tail {
        let ([start, end], x) = (self.ends, origin + offset);
        let below = [start, x, origin - start + offset];
        let above = [x, end, end - origin - offset];
        if x.is_nan() {
            Tail::NAN
        } else if x == f64::NEG_INFINITY || below[2] <= 0.0 {
            Tail::BELOW
        } else if x == f64::INFINITY || above[2] <= 0.0 {
            Tail::ABOVE
        } else {
            // The side away from the anchor is the cheaper, and serves unless it is near 1.
            let upper = x > self.anchor.x;
            let (away, towards) = if upper {
                (above, below)
            } else {
                (below, above)
            };
            match self.ln_share(away) {
                ln_share @ ..-0.25 => Tail::from_lower_parts(1.0, ln_share).flip_if(upper),
                _ => Tail::from_lower_parts(1.0, self.ln_share(towards)).flip_if(!upper),
            }
        }
    }

    /// The log of the probability of a `part` of the interval.
    fn ln_share(&self, part: Interval) -> f64 {
        let x = self.anchor.x.max(part[0]).min(part[1]);
        match self.ln_pdf(x) {
            ln_pdf if ln_pdf.is_finite() => {
                ln_pdf + self.family.ln_length(self.family.anchor(x), part)
            }
            _ => f64::NEG_INFINITY,
        }
    }

    /// It solves for the distance from the end on the smaller tail's side, if the point is near
    /// that, and otherwise from 0. Either way the point keeps its relative accuracy.
    fn point_with(&self, tails: Tail) -> f64 {
        let upper = tails.lower() > 0.5;
        let (end, inwards) = (
            self.ends[usize::from(upper)],
            if upper { -1.0 } else { 1.0 },
        );
        let ln_goal = tails.flip_if(upper).ln_lower();
        if ln_goal == f64::NEG_INFINITY {
            return end;
        }
        let excess = |x: f64| self.tail(x).flip_if(upper).ln_lower() - ln_goal;
        let (origin, sign) = if end.is_finite() && excess(end + 0.5 * inwards * end.abs()) >= 0.0 {
            (end, inwards)
        } else {
            match excess(0.0) {
                excess if excess.abs() <= 2.0 * f64::EPSILON => return 0.0,
                excess => (0.0, -inwards * excess.signum()),
            }
        };
        let start = match sign * (self.guess(tails) - origin) {
            distance if distance > 0.0 => distance,
            _ => (ln_goal + self.ln_length).exp(),
        };
        let distance = invert(tails.flip_if(sign < 0.0), start, |distance| {
            let (ln_pdf, slope) = self.ln_pdf_with_gradient(origin + sign * distance);
            Local {
                tail: self.tail_near(origin, sign * distance).flip_if(sign < 0.0),
                ln_density: ln_pdf + distance.ln(),
                slope: 1.0 + sign * distance * slope,
            }
        });
        (origin + sign * distance).clamp(self.ends[0], self.ends[1])
    }

    /// The family's own quantile, or where its tails underflow that of an exponential.
    fn guess(&self, tails: Tail) -> f64 {
        let (family, mass) = (&self.family, (self.anchor.ln_pdf + self.ln_length).exp());
        let below = family.cdf(self.ends[0]) + tails.lower() * mass;
        let above = family.sf(self.ends[1]) + tails.upper() * mass;
        if below.min(above) < f64::MIN_POSITIVE {
            let upwards = above < below;
            let distance = -self.ln_length.exp() * tails.flip_if(upwards).ln_lower();
            self.anchor.x + if upwards { distance } else { -distance }
        } else if below < above {
            quantile(family, below)
        } else {
            family.inverse_sf(above).unwrap_or(f64::NAN)
        }
    }

    fn sample_by_rejection_or_inversion<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        if self.anchor.ln_pdf + self.ln_length > LEAST_LN_MASS_TO_REJECT {
            let mut draws = (0..MOST_MISSES).map(|_| self.family.sample(rng));
            if let Some(x) = draws.find(|&x| self.contains(x)) {
                return x;
            }
        }
        let smaller = Tail::from_lower(0.5 * rng.sample::<f64, _>(Open01));
        let x = self.point_with(smaller.flip_if(rng.random()));
        self.nearest(inside(self.family.support(), x))
    }
}

impl<F: Continuous> Distribution<f64> for Truncated<F> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        F::sample_within(self, rng)
    }
}

impl<F: Continuous> Density for Truncated<F> {
    type Point = f64;

    #[inline]
    fn ln_density(&self, x: &f64) -> f64 {
        self.ln_pdf(*x)
    }
}

impl<F: Continuous> Tails for Truncated<F> {
    forward_tails!(@tails cdf sf ln_cdf ln_sf);
    forward_tails!(@quantiles quantile(p) inverse_sf(q));
}
