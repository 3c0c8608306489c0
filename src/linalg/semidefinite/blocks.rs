//! Partitions of a [`Semidefinite`], computed on the factor.

use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, Dyn};

use super::rank::{NEGLIGIBLE, reveal_factor};
use super::{DROPPED_DEVIATIONS, ROUNDING, Semidefinite, rounding_of};
use crate::error::Result;
use crate::kernel::{Tall, view};
use crate::linalg::{Allocate, Structure};

/// The most that the noise in a factor is taken to be, as a share of a row.
const GREATEST_NOISE: f64 = 1e-4;

/// An axis whose slack is a greater share of its deviation is itself noise, and tells nothing of the others'.
const GREATEST_SLACK: f64 = 0.1;

/// What some axes of a singular Gaussian tell of the others.
pub(crate) struct Partition {
    /// The covariance of the given axes, if there are any.
    pub given: Option<Semidefinite>,
    /// The regression of the others on them. Only the pivots of `given` have coefficients.
    pub coefficients: DMatrix<f64>,
    /// The conditional covariance of the others, if there are any. Its slack lacks the rounding of
    /// their conditional mean.
    pub rest: Option<Semidefinite>,
}

impl<D: Dim> Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The share of a row that may be noise, and the share below which it tells nothing.
    ///
    /// A matrix that was known to within δ² had about δ dropped from it. Its factor is known to within δ², but
    /// a row means no more than δ. Where the axes differ, the least δ is that of the whole matrix.
    fn noise(&self, centre: &[f64]) -> (f64, f64) {
        let rounding: Vec<f64> = centre.iter().map(|&x| rounding_of(x)).collect();
        let (mut variances, mut noise, mut least) =
            (vec![0.0; self.dim()], NEGLIGIBLE, f64::INFINITY);
        self.write_variances(&mut variances);
        self.for_each_stray(&rounding, &mut |axis, rounding| {
            let slack = (self.as_root().slack(axis) - rounding).abs() / variances[axis].sqrt();
            if slack * slack < GREATEST_NOISE {
                noise = noise.max(slack * slack);
            }
            least = least.min(slack);
        });
        let slack = if least < GREATEST_SLACK { least } else { 0.0 };
        // Rounding may understate a tiny δ, so the whole slack counts there.
        let dropped = (slack / DROPPED_DEVIATIONS).max(slack.min(NEGLIGIBLE.sqrt()));
        (noise, dropped.max(noise))
    }

    /// Splits the covariance of points around `centre`. The axes `rest` need not be all the others.
    pub(crate) fn partition(
        &self,
        centre: &[f64],
        given: &[usize],
        rest: &[usize],
    ) -> Result<Partition> {
        let (order, known) = ([given, rest].concat(), given.len());
        let (noise, resolution) = self.noise(centre);
        let rows = DMatrix::from_fn(order.len(), self.rank, |i, j| self.factor[(order[i], j)]);
        let mut slack: Vec<f64> = order
            .iter()
            .map(|&axis| self.as_root().slack(axis))
            .collect();
        let mut places = vec![usize::MAX; known];
        let mut coefficients = DMatrix::zeros(rest.len(), known);
        let mut residual_noise = vec![noise; rest.len()];
        let inherited_share = if noise > NEGLIGIBLE {
            noise
        } else {
            16.0 * ROUNDING
        };
        let (mut marginal, residual) = reveal_factor(
            "factor",
            view(&rows),
            &|_| resolution,
            &mut places,
            |found, places| {
                let own = DVector::from_fn(known, |i, _| centre[given[i]]);
                let marginal =
                    (known > 0).then(|| Semidefinite::<Dyn>::from_revealed(&found, places, &own));
                let mut residual = DMatrix::zeros(rest.len(), self.rank);
                for (i, at) in (known..order.len()).enumerate() {
                    let scale = found.scales[at];
                    if let Some(marginal) = &marginal {
                        let mut row: Vec<f64> = (0..marginal.rank)
                            .map(|j| scale * found.factor.column(j)[at])
                            .collect();
                        marginal
                            .subspace()
                            .leading
                            .transpose()
                            .inverse()
                            .apply(&mut row);
                        (0..known).for_each(|k| {
                            coefficients[(i, k)] = row.get(places[k]).copied().unwrap_or(0.0)
                        });
                    }
                    // A short row that is the difference of long ones has their rounding.
                    let terms = (0..known).map(|k| coefficients[(i, k)].abs() * found.scales[k]);
                    let inherited = inherited_share * terms.sum::<f64>();
                    let (error, length) = (
                        (resolution * scale).max(inherited),
                        scale * found.dropped[at],
                    );
                    slack[at] += inherited;
                    if length > error {
                        residual_noise[i] = error / length;
                        (0..self.rank).for_each(|j| {
                            residual[(i, j)] = scale * found.left[at * self.rank + j]
                        });
                    } else {
                        slack[at] += DROPPED_DEVIATIONS * length;
                    }
                }
                (marginal, residual)
            },
        )?;
        let (given_slack, rest_slack) = slack.split_at_mut(known);
        marginal
            .iter_mut()
            .for_each(|marginal| marginal.add_slack(given_slack));
        Tall::new(coefficients.abs().as_slice(), rest.len(), known)
            .add_product(given_slack, rest_slack);
        let conditional = || {
            let mut covariance = Semidefinite::<Dyn>::from_factor_with(
                "factor",
                view(&residual),
                &|i| residual_noise[i],
                &DVector::zeros(rest.len()),
            )?;
            covariance.add_slack(rest_slack);
            Ok(covariance)
        };
        Ok(Partition {
            given: marginal,
            coefficients,
            rest: (!rest.is_empty()).then(conditional).transpose()?,
        })
    }
}
