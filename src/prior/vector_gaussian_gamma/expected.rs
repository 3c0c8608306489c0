//! Expected log-likelihoods: the scores of points in a variational mixture.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim};

use super::VectorGaussianGamma;
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::vector::{Linear, batch_values, evaluate_batch, evaluate_once};
use crate::kernel::{Points, with_slice};
use crate::linalg::AsVector;
use crate::prior::Precisions;
use crate::special::{LN_2PI, half};

impl<D: Dim, P: Precisions> VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    /// E ln N(x | μ, r) under this law, the score of a point in a variational mixture.
    ///
    /// # Panics
    /// If `x` is not of length D.
    #[track_caller]
    pub fn expected_ln_likelihood(&self, x: &(impl AsVector + ?Sized)) -> f64 {
        let (x, radial) = (x.as_entries(), self.expected_radial());
        check::assert_point_length(x.len(), self.dim());
        with_slice(x, |x| {
            self.with_metric(|metric| evaluate_once(&metric, self.location.as_slice(), x, &radial))
        })
    }

    batch_values!("The [`expected_ln_likelihood`](Self::expected_ln_likelihood)", expected_batch: expected_ln_likelihood_columns, expected_ln_likelihood_columns_into, expected_ln_likelihood_rows, expected_ln_likelihood_rows_into);

    fn expected_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        let radial = self.expected_radial();
        self.with_metric(|metric| {
            evaluate_batch(&metric, self.location.as_slice(), points, &radial, out)
        })
    }

    fn expected_radial(&self) -> Linear {
        let per_axis = 0.5 * (LN_2PI + 1.0 / self.strength);
        Linear {
            offset: self.power() * self.mean_ln_precisions() - self.dim() as f64 * per_axis,
            slope: -half(self.shape()),
        }
    }
}
