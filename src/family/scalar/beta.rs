//! The beta distribution.

use rand::Rng;
use rand::distr::Distribution;

use super::forward::{forward_density, forward_tails, quantile_methods, tail_methods};
use super::{off_support, off_support_with_gradient};
use crate::check;
use crate::error::Result;
use crate::kernel::mean_and_shortfall;
use crate::linalg::AsVector;
use crate::special::{
    BetaKernel, LEAST_POSITIVE, Tail, Tally, digamma_difference, dirichlet_kl, dirichlet_newton,
    invert, ln_1p_exp, xlogy,
};
use crate::variate::GammaRatio;

/// The beta distribution: an unknown probability.
///
/// Its density is xᵃ⁻¹ (1 − x)ᵇ⁻¹ / B(a, b), for 0 ≤ x ≤ 1.
///
/// The shapes a and b are positive, and their sum is finite.
///
/// In SciPy and in Stan it is `beta(a, b)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// // A uniform prior, after 7 successes and 3 failures.
/// let chance = Beta::new(8.0, 4.0)?;
/// assert_eq!(chance.mode(), Some(0.7));
/// assert!((chance.sf(0.5) - 227.0 / 256.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Beta {
    kernel: BetaKernel,
    odds: GammaRatio,
    /// The shapes in two floats, so that no run of updates drifts.
    pub(crate) tallies: [Tally; 2],
}

impl Beta {
    /// From the shapes a and b.
    pub fn new(a: f64, b: f64) -> Result<Self> {
        check::finite("a + b", check::positive("a", a)? + check::positive("b", b)?)?;
        Ok(Self {
            kernel: BetaKernel::new(a, b),
            odds: GammaRatio::new(a, b),
            tallies: [a, b].map(Tally::from),
        })
    }

    /// The maximum-likelihood fit to `data` strictly between 0 and 1, of which at least two values
    /// must differ.
    ///
    /// ```
    /// let fit = bartlett::Beta::fit(&[0.2, 0.4, 0.6, 0.8])?;
    /// assert!((fit.a() - fit.b()).abs() < 1e-12);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn fit(data: &(impl AsVector + ?Sized)) -> Result<Self> {
        let data = data.as_entries();
        check::readable("data", data.len(), 1)?;
        let classes = [
            mean_and_shortfall(data.len(), &|range, out| data.copy_part(range, out)),
            mean_and_shortfall(data.len(), &|range, out| {
                data.copy_part(range, out);
                out.iter_mut().for_each(|x| *x = 1.0 - *x);
            }),
        ];
        if (classes[0].0 + classes[1].0).is_nan() {
            check::each("data", data.iter(), |name, x| {
                check::require(x > 0.0 && x < 1.0, name, x, "lie strictly between 0 and 1")
            })?;
        }
        let mut shapes = [0.0; 2];
        dirichlet_newton(&classes, &mut shapes)?;
        Self::new(shapes[0], shapes[1])
    }

    /// The shape a, which counts for values near 1.
    #[inline]
    pub fn a(&self) -> f64 {
        self.kernel.shapes().0
    }

    /// The shape b, which counts for values near 0.
    #[inline]
    pub fn b(&self) -> f64 {
        self.kernel.shapes().1
    }

    /// The log of the density at `x`. At 0 and at 1 it is the limit, which is +∞ if that end's
    /// shape is below 1.
    #[inline]
    pub fn ln_pdf(&self, x: f64) -> f64 {
        if x > 0.0 && x < 1.0 {
            self.kernel.ln_pdf(x)
        } else if x == 0.0 || x == 1.0 {
            let near = if x == 0.0 { self.a() } else { self.b() };
            if near == 1.0 {
                self.ln_normalizer()
            } else {
                xlogy(near - 1.0, 0.0)
            }
        } else {
            off_support(x)
        }
    }

    /// The density at `x`.
    #[inline]
    pub fn pdf(&self, x: f64) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// The log of the density at `x`, and its derivative in `x`, which is 0 outside the support.
    #[inline]
    pub fn ln_pdf_with_gradient(&self, x: f64) -> (f64, f64) {
        if !(0.0..=1.0).contains(&x) {
            return off_support_with_gradient(x);
        }
        let pull = |shape: f64, share: f64| {
            if shape == 1.0 {
                0.0
            } else {
                (shape - 1.0) / share
            }
        };
        (
            self.ln_pdf(x),
            pull(self.a(), x.abs()) - pull(self.b(), 1.0 - x),
        )
    }

    /// −ln B(a, b), the constant in the log-density.
    #[inline]
    pub fn ln_normalizer(&self) -> f64 {
        -self.kernel.ln_beta()
    }

    tail_methods!(f64);
    quantile_methods!();

    #[inline]
    fn tail(&self, x: f64) -> Tail {
        self.kernel.local(x, 1.0 - x).tail
    }

    fn point_with(&self, tails: Tail) -> f64 {
        let start = self.kernel.ln_guess(tails).exp();
        let odds = invert(tails, start, |odds| {
            self.kernel.local_at_odds(odds, || odds.ln())
        });
        share(odds, 1.0)
    }

    /// The mean, a/(a + b).
    pub fn mean(&self) -> f64 {
        self.a() / (self.a() + self.b())
    }

    /// The variance, ab/((a + b)²(a + b + 1)).
    pub fn variance(&self) -> f64 {
        let total = self.a() + self.b();
        self.mean() * (self.b() / total) / (total + 1.0)
    }

    /// The mode, (a − 1)/(a + b − 2). It is `None` if a shape is below 1, where the density has no
    /// bound, and if both are 1, where it is flat.
    pub fn mode(&self) -> Option<f64> {
        let (a, b) = (self.a() - 1.0, self.b() - 1.0);
        (a >= 0.0 && b >= 0.0 && a + b > 0.0).then(|| a / (a + b))
    }

    /// E ln X = ψ(a) − ψ(a + b).
    pub fn mean_ln(&self) -> f64 {
        -digamma_difference(self.a(), self.b())
    }

    /// E ln(1 − X) = ψ(b) − ψ(a + b).
    pub fn mean_ln_complement(&self) -> f64 {
        -digamma_difference(self.b(), self.a())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.kernel.entropy() + self.mean_ln() + self.mean_ln_complement()
    }

    /// The Kullback–Leibler divergence KL(`self` ‖ `other`), in nats. It never fails.
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        Ok(dirichlet_kl(&[self.a(), self.b()], &[other.a(), other.b()]))
    }

    /// The log of a draw. It keeps the law at tiny shapes, where `sample` gives the nearest float
    /// inside (0, 1) for every draw that rounds to an end.
    #[inline]
    pub fn sample_ln<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        -ln_1p_exp(-self.odds.sample_ln(rng))
    }
}

/// part/(part + rest). The smaller share is computed first, so that every float near 1 can result.
#[inline]
fn share(part: f64, rest: f64) -> f64 {
    let smaller = part.min(rest) / (part + rest);
    if part < rest { smaller } else { 1.0 - smaller }
}

impl PartialEq for Beta {
    fn eq(&self, other: &Self) -> bool {
        self.kernel.shapes() == other.kernel.shapes()
    }
}

impl Distribution<f64> for Beta {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let (part, rest) = self.odds.sample(rng);
        share(part, rest).clamp(LEAST_POSITIVE, 1.0_f64.next_down())
    }
}

forward_density!(Beta, f64, ln_pdf, pdf);
forward_tails!(Beta);
