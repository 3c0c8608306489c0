//! The tails and quantiles of a mixture of scalar families.

use super::Mixture;
use crate::error::Result;
use crate::family::scalar::counting::Goal;
use crate::family::scalar::forward::{forward_tails, tail_methods};
use crate::special::{Sum, Tail};
use crate::traits::Tails;

/// A tail below this may have lost terms to underflow, and is summed in logs.
const TINY: f64 = 1e-290;

/// A kind of point that has quantiles: `f64`, `bool` or a count. Code that is generic over the components of
/// a scalar [`Mixture`] asks for `F: Tails<Point: Ordinal>`.
///
/// ```
/// use bartlett::mixture::Ordinal;
/// use bartlett::prelude::*;
///
/// fn median<F: Tails<Point: Ordinal>>(mixture: &Mixture<F>) -> bartlett::Result<F::Point> {
///     mixture.quantile(0.5)
/// }
/// assert_eq!(median(&Mixture::new([0.5, 0.5], vec![Poisson::new(3.0)?; 2])?)?, 3);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Ordinal: Copy {
    /// A number that rises by one from each point to the next, so that one search serves counts and floats.
    fn rank(self) -> u64;

    /// The inverse of [`rank`](Self::rank).
    fn from_rank(rank: u64) -> Self;
}

const SIGN: u64 = 1 << 63;

macro_rules! forward_ordinal {
    ($($point:ty: |$x:ident| $to:expr, |$rank:ident| $from:expr;)+) => {$(
        impl Ordinal for $point {
            fn rank(self) -> u64 {
                let $x = self;
                $to
            }

            fn from_rank($rank: u64) -> Self {
                $from
            }
        }
    )+};
}

forward_ordinal! {
    bool: |x| x.into(), |rank| rank > 0;
    u64: |x| x, |rank| rank;
    usize: |x| x as u64, |rank| rank as usize;
    i64: |x| x as u64 ^ SIGN, |rank| (rank ^ SIGN) as i64;
    f64: |x| if x < 0.0 { SIGN - x.abs().to_bits() } else { SIGN + x.abs().to_bits() },
        |rank| f64::from_bits(rank.abs_diff(SIGN)) * if rank < SIGN { -1.0 } else { 1.0 };
}

impl<F: Tails<Point: Ordinal>> Mixture<F> {
    tail_methods!(F::Point);

    /// The least x with `cdf(x)` ≥ `p`, and an end of the support for 0 or 1. Refuses a `p` outside
    /// [0, 1].
    pub fn quantile(&self, p: f64) -> Result<F::Point> {
        self.invert(Goal::quantile(p)?)
    }

    /// The least x with `sf(x)` ≤ `q`, which keeps its digits where 1 − `q` rounds to 1. Refuses a
    /// `q` outside [0, 1].
    pub fn inverse_sf(&self, q: f64) -> Result<F::Point> {
        self.invert(Goal::inverse_sf(q)?)
    }

    /// The smaller tail is the weighted sum of the components' own, none of which is a complement.
    fn tail(&self, x: F::Point) -> Tail {
        let average = |tail: fn(&F, F::Point) -> f64| {
            Sum::of((self.weighted()).map(|(k, component)| self.weights[k] * tail(component, x)))
        };
        let lower = average(F::cdf);
        let is_upper = lower > 0.5;
        let smaller = if is_upper { average(F::sf) } else { lower };
        let tail = if smaller < TINY {
            let ln_tail = if is_upper { F::ln_sf } else { F::ln_cdf };
            Tail::from_ln_lower(self.ln_average(|component| ln_tail(component, x)))
        } else {
            Tail::from_lower(smaller)
        };
        tail.flip_if(is_upper)
    }

    /// The answer lies between the least and the greatest of the components' own.
    fn invert(&self, goal: Goal) -> Result<F::Point> {
        let (mut low, mut high) = (u64::MAX, 0);
        for (_, component) in self.weighted() {
            let own = match goal {
                Goal::CdfAtLeast(p) => component.quantile(p),
                Goal::SfAtMost(q) => component.inverse_sf(q),
            };
            let rank = own?.rank();
            (low, high) = (low.min(rank), high.max(rank));
        }
        let point = |steps| F::Point::from_rank(low + steps);
        Ok(point(goal.search(self, high - low, 0, point)))
    }
}

impl<F: Tails<Point: Ordinal>> Tails for Mixture<F> {
    forward_tails!(@tails cdf sf ln_cdf ln_sf);
    forward_tails!(@quantiles quantile(p) inverse_sf(q));
}
