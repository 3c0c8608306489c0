//! What the joint priors of a Gaussian's mean and spread share, and their updates.
//!
//! Each is its first parameters plus the sums of its data. A known mean is the case of a strength
//! beside which any data weigh nothing.

mod gamma;
mod wishart;

use std::borrow::Cow;
use std::fmt;

pub(crate) use gamma::GammaSpread;
pub(crate) use wishart::{WishartSpread, ln_evidence_of_rate, predictive_dof, student};

use crate::check;
use crate::error::Result;
use crate::kernel::{divide, weighted_mean, with_slice};
use crate::linalg::AsVector;
use crate::special::{Double, ln_1p_quotient};
use crate::stats::bound::never_in;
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

/// The location m and the strength κ before any data.
#[derive(Clone, Copy)]
pub(crate) struct Centre<'a> {
    pub location: &'a [f64],
    pub strength: f64,
}

impl Centre<'_> {
    /// The strength that the `sums` do not already hold.
    #[inline(always)]
    fn strength_beside(self, sums: Sums<'_>) -> f64 {
        if sums.is_folded() { 0.0 } else { self.strength }
    }

    /// The strength after the `sums`.
    #[inline(always)]
    fn strength_after(self, sums: Sums<'_>) -> f64 {
        (sums.header.weight.high + self.strength) + sums.header.weight.low
    }

    /// Writes x − m for the location m after the `sums`, and returns the [`coupling`] of a `weight`
    /// at x. It measures from the origin of the sums, which spares it the rounding of m.
    #[inline(always)]
    fn write_offset(self, sums: Sums<'_>, x: &[f64], weight: f64, v: &mut [f64]) -> f64 {
        let (axes, total, dim) = (sums.axes(), self.strength_after(sums), v.len());
        let (x, origin, own, first) = (
            &x[..dim],
            &axes.origin[..dim],
            &axes.sums.high[..dim],
            &self.location[..dim],
        );
        let share = self.strength_beside(sums) / total;
        for i in 0..dim {
            v[i] = (x[i] - origin[i]) - (share * (first[i] - origin[i]) + own[i] / total);
        }
        plain_coupling(total, weight)
    }

    /// The location after the `sums` on each axis, in two floats.
    #[inline(always)]
    fn locations<'a>(self, sums: Sums<'a>) -> impl Fn(usize) -> Double {
        let (axes, total) = (sums.axes(), sums.header.weight + self.strength.into());
        let share = sums.header.total() / total;
        #[inline(always)]
        move |axis| {
            let gap = Double::sum(axes.origin[axis], -self.location[axis]);
            share * gap + axes.sums.get(axis) / total + self.location[axis].into()
        }
    }

    /// The location after data of this `weight` and `mean`, for a prior of this `strength`.
    #[inline(always)]
    fn pooled(self, axis: usize, strength: f64, weight: f64, mean: f64) -> f64 {
        weighted_mean((strength, self.location[axis]), (weight, mean))
    }
}

/// |κn/(κ + n)|: the multiple of (x − m)(x − m)ᵀ that a rate gains from a weight n at x.
#[inline(always)]
fn coupling(strength: Double, weight: Double) -> Double {
    let (small, large) = if strength.high < weight.high.abs() {
        (strength, weight)
    } else {
        (weight, strength)
    };
    (small * (large / (strength + weight))).abs()
}

/// [`coupling`], in plain floats.
#[inline(always)]
fn plain_coupling(strength: f64, weight: f64) -> f64 {
    strength.min(weight.abs()) * (strength.max(weight.abs()) / (strength + weight))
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
        (weight.high + self.first_strength) + weight.low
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
        sums.attempt(|sums| fold(sums, first, spread))
    }
}

/// The parts of a [`Joint`] that an update works on.
struct Update<'a, S> {
    first: Centre<'a>,
    sums: SumsMut<'a>,
    location: &'a mut [f64],
    spread: &'a mut S,
    leaving: (&'a mut [f64], &'a mut f64),
}

impl<S: Spread> Update<'_, S> {
    #[inline(always)]
    fn step(&mut self, x: &[f64], weight: f64) -> Result<()> {
        if weight > 0.0 && weight == *self.leaving.1 && x == self.leaving.0 {
            self.spread.restore(
                self.sums.read(),
                self.first,
                x,
                std::mem::take(self.leaving.1),
            );
            write_location(self.sums.read(), self.first, self.location);
            return Ok(());
        }
        self.settle();
        let sums = self.sums.read();
        sums.check_room("x", x, weight)?;
        let strength = self.first.strength + sums.weight();
        check::finite("strength with the weight", strength + weight)?;
        if weight == 0.0 {
            return Ok(());
        } else if weight < 0.0 {
            sums.check_removable(-weight, strength, "the strength")?;
        }
        let step = match weight > 0.0 || sums.can_give_up(x, -weight) {
            true => self.spread.step(sums, self.first, x, weight)?,
            false => Step::Declined,
        };
        if weight < 0.0 && step == Step::Done && self.spread.can_restore() {
            let strength = self.first.strength_after(sums);
            for ((location, leaving), &x) in
                self.location.iter_mut().zip(&mut *self.leaving.0).zip(x)
            {
                (*location, *leaving) = (weighted_mean((strength, *location), (weight, x)), x);
            }
            (*self.leaving.1, self.sums.header.has_removed) = (-weight, true);
            return Ok(());
        }
        if step == Step::Done {
            self.sums.add(x, weight);
            write_location(self.sums.read(), self.first, self.location);
            return Ok(());
        }
        self.add_and_refresh(x, weight, step)
    }

    #[inline(never)]
    fn add_and_refresh(&mut self, x: &[f64], weight: f64, step: Step) -> Result<()> {
        self.sums.attempt(|sums| {
            sums.add(x, weight);
            refresh(step, sums, self.first, self.location, self.spread)
        })
    }

    /// Takes out of the sums a row that is leaving.
    #[inline]
    fn settle(&mut self) {
        if *self.leaving.1 > 0.0 {
            self.sums
                .add(self.leaving.0, -std::mem::take(self.leaving.1));
        }
    }
}

/// Brings the location and the spread up to `sums` that have changed, after a `step` of the spread.
fn refresh(
    step: Step,
    sums: &mut SumsMut<'_>,
    first: Centre<'_>,
    location: &mut [f64],
    spread: &mut impl Spread,
) -> Result<()> {
    if step != Step::Done {
        match rebuild(sums.read(), first, location, spread) {
            // Where sums cannot hold rows of very different sizes, the rotations have.
            Err(_) if step == Step::Stale => {}
            // The row may be one that went into the first parameters.
            Err(_) if sums.header.has_removed && !sums.read().is_folded() => {
                fold(sums, first, spread)?;
                return rebuild(sums.read(), first, location, spread);
            }
            outcome => return outcome,
        }
    }
    write_location(sums.read(), first, location);
    Ok(())
}

#[inline]
fn rebuild(
    sums: Sums<'_>,
    first: Centre<'_>,
    location: &mut [f64],
    spread: &mut impl Spread,
) -> Result<()> {
    if sums.header.has_removed {
        let strength = first.strength_after(sums);
        sums.check_weight(check::positive(
            "the strength without this weight",
            strength,
        )?)?;
        if !sums.is_folded() && sums.weight() <= 0.0 {
            return Err(never_in(format_args!("the weight")));
        }
    }
    spread.rebuild(sums, first, location)
}

fn fold(sums: &mut SumsMut<'_>, first: Centre<'_>, spread: &impl Spread) -> Result<()> {
    // Parameters so large that their sums overflow are not those of any data.
    sums.fold(first.location, first.strength)
        .and_then(|()| spread.fold(sums))
        .map_err(|_| never_in(format_args!("the data")))
}

#[inline(always)]
fn write_location(sums: Sums<'_>, first: Centre<'_>, location: &mut [f64]) {
    let (axes, weight, dim) = (sums.axes(), sums.header.rounded_total(), location.len());
    let (origin, own, strength) = (
        &axes.origin[..dim],
        &axes.sums.high[..dim],
        first.strength_beside(sums),
    );
    let first = Centre {
        location: &first.location[..dim],
        ..first
    };
    for axis in 0..dim {
        location[axis] = first.pooled(
            axis,
            strength,
            weight,
            origin[axis] + divide(own[axis], weight),
        );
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
