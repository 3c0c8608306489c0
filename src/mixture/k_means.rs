//! The start of a fit: greedy k-means++ (Arthur and Vassilvitskii 2007), and a few of Lloyd's rounds.

use nalgebra::DMatrix;
use rand::{Rng, RngExt};

use super::scorers::ByDistance;
use super::spreads::too_few_points;
use crate::check;
use crate::error::Result;
use crate::family::vector::Linear;
use crate::kernel::{
    Components, Factors, MixturePass, Moments, Orientation, Points, PointsMut, Score, Shares,
};
use crate::special::index_of_greatest;
use crate::variate::sample_index;

const LLOYD_ROUNDS: usize = 10;

/// Gaussians this narrow give each point to the nearest centre. They share out one that is as near to
/// several, so that the rounding of a unit does not decide.
const NEAREST: Linear = Linear {
    offset: 0.0,
    slope: -1e6,
};

/// Finite points, and the reciprocal of the unit in which each axis is measured.
pub(super) struct KMeans<'a> {
    pub points: Points<'a>,
    pub whitening: &'a [f64],
}

type Centres = Vec<Vec<f64>>;

impl KMeans<'_> {
    /// Finds so many centres, each the nearest to some point, and runs `body` on a pass that shares
    /// the points out among them.
    pub fn cluster<T>(
        &self,
        rng: &mut (impl Rng + ?Sized),
        count: usize,
        body: impl FnOnce(MixturePass<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut centres = self.seed(rng, count)?;
        let mut next = self.means(&centres);
        for _ in 0..LLOYD_ROUNDS {
            let Some(moved) = next.filter(|moved| *moved != centres) else {
                break;
            };
            next = self.means(&moved);
            if next.is_some() {
                centres = moved;
            }
        }
        self.assign(&centres, body)
    }

    /// Each centre is the best of several points, drawn in proportion to their squared distances
    /// from the centres so far.
    fn seed(&self, rng: &mut (impl Rng + ?Sized), count: usize) -> Result<Centres> {
        let points = self.points.count();
        let trials = (2 + (count as f64).ln() as usize).next_multiple_of(4);
        check::allocatable("data", points, trials)?;
        let (mut centres, mut nearest) = (Vec::new(), vec![f64::INFINITY; points]);
        let mut distances = DMatrix::zeros(points, trials);
        let mut drawn = vec![rng.random_range(0..points); trials];
        loop {
            let point = |&index| self.points.with_point(index, <[f64]>::to_vec);
            let mut candidates: Centres = drawn.iter().map(point).collect();
            let shares = Shares::Scores(&self.components(&candidates, Linear::IDENTITY, &[]));
            let pass = MixturePass {
                points: self.points,
                shares,
            };
            pass.write_shares(PointsMut::new(&mut distances, Orientation::Rows), &mut []);
            let columns = distances.as_mut_slice().chunks_exact_mut(points);
            // Of potentials that differ by rounding alone, the first wins.
            let potentials = (0..).zip(columns).map(|(trial, column)| {
                lower_to(column, &nearest) * (1.0 + 1e-9 * f64::from(trial))
            });
            let best = index_of_greatest(potentials.map(|x| -x));
            nearest.copy_from_slice(distances.column(best).as_slice());
            centres.push(std::mem::take(&mut candidates[best]));
            if centres.len() == count {
                return Ok(centres);
            }
            if nearest.iter().all(|&distance| distance == 0.0) {
                return Err(too_few_points(centres.len(), count));
            }
            drawn.fill_with(|| sample_index(rng, nearest.iter().copied()));
        }
    }

    /// The mean of the points that are nearest to each centre, unless some centre has none.
    fn means(&self, centres: &Centres) -> Option<Centres> {
        let mut gathered = self.assign(centres, |pass| pass.gather(self.points.dim()));
        let mean = |(moments, _): (Moments<'_>, usize)| {
            let is_sound = moments.weight > 0.0 && moments.mean.iter().all(|x| x.is_finite());
            is_sound.then(|| moments.mean.to_vec())
        };
        gathered.moments().map(mean).collect()
    }

    fn assign<T>(&self, centres: &Centres, body: impl FnOnce(MixturePass<'_>) -> T) -> T {
        let ln_weights = vec![0.0; centres.len()];
        body(MixturePass {
            points: self.points,
            shares: Shares::Responsibilities(&self.components(centres, NEAREST, &ln_weights)),
        })
    }

    fn components<'a>(
        &'a self,
        centres: &Centres,
        radial: Linear,
        ln_weights: &'a [f64],
    ) -> Components<'a> {
        let scorer = |centre: &Vec<f64>| -> Box<dyn Score> {
            Box::new(ByDistance {
                metric: Factors::Each(self.whitening),
                packed: None,
                centre: centre.clone().into(),
                radial,
            })
        };
        Components {
            scorers: centres.iter().map(scorer).collect(),
            ln_weights,
        }
    }
}

/// Lowers each of `distances` to the `nearest` so far, and returns their sum. They are held low enough
/// for that to be finite.
fn lower_to(distances: &mut [f64], nearest: &[f64]) -> f64 {
    let mut sum = 0.0;
    for (distance, &nearest) in distances.iter_mut().zip(nearest) {
        *distance = distance.min(nearest).min(1e290);
        sum += *distance;
    }
    sum
}
