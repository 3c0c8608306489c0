//! What the joint priors of a Gaussian's mean and spread share, and their updates.
//!
//! Each is its first parameters plus the sums of its data. A known mean is the case of a strength
//! beside which any data weigh nothing.

mod centre;
mod distances;
mod gamma;
mod marginal;
mod precise;
mod update;
mod wishart;

use std::borrow::Cow;
use std::fmt;

pub(crate) use centre::Centre;
pub(crate) use gamma::GammaSpread;
pub(crate) use marginal::{ln_evidence_of_rate, predictive_dof, student};
pub(crate) use wishart::WishartSpread;

use self::update::{Update, refresh};
use crate::check;
use crate::error::Result;
use crate::kernel::with_slice;
use crate::linalg::AsVector;
use crate::special::ln_1p_quotient;
use crate::stats::{Flat, Step, Store, Sums, SumsMut};

/// A belief about a Gaussian's spread: degrees of freedom ν and a rate R, to which centred data add.
pub(crate) trait Spread: Clone + fmt::Debug + PartialEq {
    /// Offers a row, before it joins the `sums` or for a negative weight leaves them.
    fn step(&mut self, sums: Sums<'_>, first: Centre<'_>, row: &[f64], weight: f64)
    -> Result<Step>;

    /// Whether the removal that it has just taken can be undone by [`restore`](Self::restore).
    fn can_restore(&self) -> bool {
        true
    }

    /// Takes back in a row that it has given up, and that the `sums` still hold.
    fn restore(&mut self, sums: Sums<'_>, first: Centre<'_>, row: &[f64], weight: f64);

    /// Makes ν and R afresh, from the first ones and the `sums`, and writes the location. A failure
    /// changes nothing.
    fn rebuild(&mut self, sums: Sums<'_>, first: Centre<'_>, location: &mut [f64]) -> Result<()>;

    /// Adds the first rate to the scatter of `sums`.
    fn fold(&self, sums: &mut SumsMut<'_>) -> Result<()>;

    /// Offers a `batch`, before it joins the `sums`.
    fn add_batch(&mut self, _: Sums<'_>, _: Centre<'_>, _batch: Sums<'_>) -> Result<Step> {
        Ok(Step::Declined)
    }

    /// The log-evidence of a `batch`, but for the term of the strength.
    fn ln_evidence(&self, sums: Sums<'_>, first: Centre<'_>, batch: Sums<'_>) -> Result<f64>;

    /// The log-density at x of a Gaussian at the location whose precision is `share` of the unknown one.
    fn ln_predictive(
        &self,
        sums: Sums<'_>,
        first: Centre<'_>,
        location: &[f64],
        share: f64,
        x: &[f64],
    ) -> f64;

    /// What [`ln_predictive`](Self::ln_predictive) would give once x had been taken out, if there is a short way.
    fn ln_predictive_without(&self, _location: &[f64], _share: f64, _x: &[f64]) -> Option<f64> {
        None
    }
}

/// A location, a strength and a [`Spread`], with the sums that have moved them from their first values.
#[derive(Clone, Copy)]
pub(crate) struct Joint<X, A, C, S> {
    pub first_location: X,
    pub first_strength: f64,
    pub sums: Store<A, C>,
    pub location: X,
    pub spread: S,
    /// A row that has left the location and the spread, but not yet the sums, with its weight or 0.
    /// A Gibbs sampler puts most rows straight back, and then the sums need not change at all.
    pub leaving: (X, f64),
}

impl<X: Flat + Clone, A: Flat + Clone, C: Flat + Clone, S: Spread> Joint<X, A, C, S> {
    /// The location is finite, the strength positive, and the sums empty.
    pub fn new(location: X, strength: f64, spread: S, sums: Store<A, C>) -> Self {
        Self {
            leaving: (location.clone(), 0.0),
            first_location: location.clone(),
            first_strength: strength,
            sums,
            location,
            spread,
        }
    }

    #[inline]
    pub fn dim(&self) -> usize {
        self.location.numbers().len()
    }

    #[inline]
    pub fn strength(&self) -> f64 {
        let weight = self.sums.read().header.weight;
        let weight = if self.leaving.1 > 0.0 {
            weight - self.leaving.1.into()
        } else {
            weight
        };
        weight.rounded_plus(self.first_strength)
    }

    /// κ/(κ + 1): the share of the precision that the next observation has about m.
    #[inline]
    pub fn share(&self) -> f64 {
        let strength = self.strength();
        strength / (strength + 1.0)
    }

    #[inline]
    fn first(&self) -> Centre<'_> {
        Centre {
            location: self.first_location.numbers(),
            strength: self.first_strength,
        }
    }

    #[inline(always)]
    fn parts(&mut self) -> Update<'_, S> {
        Update {
            first: Centre {
                location: self.first_location.numbers(),
                strength: self.first_strength,
            },
            location: self.location.numbers_mut(),
            spread: &mut self.spread,
            sums: self.sums.write(),
            leaving: (self.leaving.0.numbers_mut(), &mut self.leaving.1),
        }
    }

    /// Takes in one point, or for a negative weight takes it out. A failure changes nothing.
    #[inline]
    pub fn step(&mut self, x: &(impl AsVector + ?Sized), weight: f64) -> Result<()> {
        let x = x.as_entries();
        check::length("x", x.len(), self.dim())?;
        with_slice(x, |x| self.step_slice(x, weight))
    }

    /// [`step`](Self::step), for a point of the right length. It is compiled for a length that is fixed.
    #[inline(always)]
    pub fn step_slice(&mut self, x: &[f64], weight: f64) -> Result<()> {
        let x = &x[..self.dim()];
        self.parts().step(x, weight)
    }

    /// The prior after a batch.
    pub fn posterior(&self, batch: Sums<'_>) -> Result<Self> {
        self.check_batch(batch)?;
        let mut posterior = self.settled().into_owned();
        if !batch.is_empty() {
            let mut update = posterior.parts();
            let step = update
                .spread
                .add_batch(update.sums.read(), update.first, batch)?;
            update.sums.merge("stats", batch)?;
            refresh(
                step,
                &mut update.sums,
                update.first,
                update.location,
                update.spread,
            )?;
        }
        Ok(posterior)
    }

    /// The log marginal likelihood of a batch.
    pub fn ln_evidence(&self, batch: Sums<'_>) -> Result<f64> {
        self.check_batch(batch)?;
        if batch.is_empty() {
            return Ok(0.0);
        }
        let of_mean = 0.5 * self.dim() as f64 * ln_1p_quotient(batch.weight(), self.strength());
        Ok(self
            .spread
            .ln_evidence(self.settled().sums.read(), self.first(), batch)?
            - of_mean)
    }

    fn check_batch(&self, batch: Sums<'_>) -> Result<()> {
        check::dimension("stats", batch.dim(), self.dim())?;
        check::finite("strength with the weight", self.strength() + batch.weight()).map(drop)
    }

    /// The log-density of the next observation.
    #[inline]
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let (x, location) = (x.as_entries(), self.location.numbers());
        check::assert_point_length(x.len(), location.len());
        with_slice(x, |x| {
            self.spread
                .ln_predictive(self.sums.read(), self.first(), location, self.share(), x)
        })
    }

    /// The log-density of an observation that is in, given all the others.
    #[inline]
    pub fn ln_predictive_without(&self, x: &(impl AsVector + ?Sized)) -> Result<f64> {
        let (point, share) = (x.as_entries(), (self.strength() - 1.0) / self.strength());
        check::length("x", point.len(), self.dim())?;
        if let Some(value) = with_slice(point, |x| {
            self.spread
                .ln_predictive_without(self.location.numbers(), share, x)
        }) {
            return Ok(value);
        }
        let mut others = self.clone();
        others.step(x, -1.0).map(|()| others.ln_predictive(x))
    }

    /// The same prior, with its vectors and its sums in other types.
    pub fn map<Y, B: Flat>(
        self,
        vector: impl Fn(X) -> Y,
        axes: impl FnOnce(A) -> B,
    ) -> Joint<Y, B, C, S> {
        let Self {
            first_location,
            first_strength,
            sums,
            location,
            spread,
            leaving,
        } = self;
        Joint {
            first_location: vector(first_location),
            first_strength,
            sums: sums.map(axes),
            location: vector(location),
            spread,
            leaving: (vector(leaving.0), leaving.1),
        }
    }

    /// The same prior, with sums from which no row is yet to leave.
    pub fn settled(&self) -> Cow<'_, Self> {
        let mut settled = Cow::Borrowed(self);
        if self.leaving.1 > 0.0 {
            settled.to_mut().parts().settle();
        }
        settled
    }

    /// The same law, free of the rounding that its history has left.
    fn rebuilt(&self) -> Self {
        let mut fresh = self.settled().into_owned();
        let Update {
            first,
            sums,
            location,
            spread,
            ..
        } = fresh.parts();
        spread.rebuild(sums.read(), first, location).ok();
        fresh
    }

    /// Takes the first parameters into the sums, as if they were rows.
    #[cfg(feature = "serde")]
    pub fn fold(&mut self) -> Result<()> {
        let Update {
            first,
            mut sums,
            spread,
            ..
        } = self.parts();
        sums.attempt(|sums| update::fold(sums, first, spread))
    }
}

impl<X: Flat + Clone, A: Flat + Clone, C: Flat + Clone, S: Spread> PartialEq for Joint<X, A, C, S> {
    fn eq(&self, other: &Self) -> bool {
        let (own, other) = (self.rebuilt(), other.rebuilt());
        (own.location.numbers(), own.strength(), &own.spread)
            == (other.location.numbers(), other.strength(), &other.spread)
    }
}

impl<X: Flat + Clone, A: Flat + Clone, C: Flat + Clone, S: Spread> fmt::Debug
    for Joint<X, A, C, S>
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Joint")
            .field("location", &self.location.numbers())
            .field("strength", &self.strength())
            .field("spread", &self.spread)
            .finish()
    }
}
