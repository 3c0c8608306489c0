//! The statistics that a Gaussian expects of data with missing entries.

use nalgebra::{DefaultAllocator, Dim};

use crate::error::Result;
use crate::family::vector::missing::{Complete, Task, check_possible, for_each_chunk};
use crate::family::vector::{DegenerateGaussian, MultivariateGaussian};
use crate::kernel::{BatchSums, Orientation, Points, read_points_of};
use crate::linalg::{Allocate, AsBatch};
use crate::special::Double;
use crate::stats::GaussianStats;

/// The statistics of the data with their gaps filled, and the gaps' covariances added to the scatter.
fn expected_stats<D: Dim>(
    gaussian: &mut dyn Complete,
    points: Points<'_>,
) -> Result<(GaussianStats<D>, f64)>
where
    DefaultAllocator: Allocate<D>,
{
    let dim = points.dim();
    let mut stats = GaussianStats::<D>::empty("data", D::from_usize(dim))?;
    let (mut spread, mut ln_likelihood) = (vec![Double::ZERO; dim * dim], 0.0);
    for_each_chunk(
        gaussian,
        points,
        &mut Task::Expect(&mut spread),
        &mut |first, values, scores| {
            check_possible(points, first, scores)?;
            // Eight sums do not wait for each other.
            let (eights, rest) = scores.as_chunks::<8>();
            let sums = eights
                .iter()
                .fold([0.0; 8], |sums, x| std::array::from_fn(|i| sums[i] + x[i]));
            ln_likelihood += sums.iter().chain(rest).sum::<f64>();
            let filled = Points::from_slice(values, dim, Orientation::Columns);
            stats.merge(&GaussianStats::<D>::from_batch(filled, None)?)
        },
    )?;
    let rounding = BatchSums::rounding(points.count());
    (stats.store.write().add_matrix(&spread, rounding)).map(|()| (stats, ln_likelihood))
}

/// Writes the E-step of a Gaussian that has `fn completer`, in each orientation.
macro_rules! expected_stats_calls {
    ($gaussian:ident) => {
        impl<D: Dim> $gaussian<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            expected_stats_calls!(@ Rows, "rows of an N×D", expected_stats_rows);
            expected_stats_calls!(@ Columns, "columns of a D×N", expected_stats_columns);
        }
    };
    (@ $orientation:ident, $all:literal, $name:ident) => {
        #[doc = concat!("The E-step of EM over the NaN entries in the ", $all, " [batch](AsBatch).")]
        ///
        /// It returns the expected statistics of the complete data, which
        /// [`MultivariateGaussian::fit`] turns into the next model, and the log-likelihood of the
        /// observed entries.
        pub fn $name(&self, data: &(impl AsBatch + ?Sized)) -> Result<(GaussianStats<D>, f64)> {
            read_points_of("data", data, Orientation::$orientation, self.dim(), |points| {
                expected_stats::<D>(&mut self.completer(), points)
            })
        }
    };
}

expected_stats_calls!(MultivariateGaussian);
expected_stats_calls!(DegenerateGaussian);
