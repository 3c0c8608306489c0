//! The gradient of a low-rank Gaussian's log-likelihood, with no D×D matrix.
//!
//! With u = Σ⁻¹(x − μ), the gradient in F is Σ u(Fᵀu)ᵀ − nΣ⁻¹F, and that in v is the diagonal of
//! ½ (Σ uuᵀ − nΣ⁻¹). Every term is read from a least-squares residual, so none cancels when v is tiny.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::{finite, finite_for, likelihood_calls, write_mean_offset};
use crate::check;
use crate::error::Result;
use crate::family::vector::LowRankGaussian;
use crate::kernel::{Orientation, Points, with_scratch};
use crate::linalg::{Allocate, LowRank, saturate};
use crate::stats::{GaussianStats, Summed};

/// The gradient of a [`LowRankGaussian`]'s log-likelihood.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let model = LowRankGaussian::new([0.0; 3], matrix![1.0; 0.5; -0.5], [1.0; 3])?;
/// let (_, gradient) = model.ln_likelihood_with_gradient_rows(&matrix![4.0, 2.0, -2.0])?;
/// assert!(gradient.factor()[0] > 0.0 && gradient.noise_variances()[1] < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LowRankGaussianGradient<D: Dim = Dyn, K: Dim = Dyn>
where
    DefaultAllocator: Allocate<D, K>,
{
    covariance: LowRank<D, K>,
    weight: f64,
    /// Σ r, Σ r² and Σ rtᵀ, for the residuals r = √v ∘ u and t = −Fᵀu.
    sum: OVector<f64, D>,
    squares: OVector<f64, D>,
    products: OMatrix<f64, D, K>,
}

impl<D: Dim, K: Dim> LowRankGaussianGradient<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    /// In the mean μ.
    pub fn mean(&self) -> OVector<f64, D> {
        let mut gradient = self.sum.clone();
        self.weigh(gradient.as_mut_slice());
        gradient
    }

    /// In the D×k factor F. It takes O((D + k)k²) time.
    pub fn factor(&self) -> OMatrix<f64, D, K> {
        let (mut gradient, (dim, rank)) = (self.products.clone(), self.products.shape());
        with_scratch(dim + rank, |scratch| {
            for (j, column) in gradient.as_mut_slice().chunks_exact_mut(dim).enumerate() {
                // Column j of F has minus the residual of the unit vector beneath it.
                scratch.fill(0.0);
                let (r, t) = scratch.split_at_mut(dim);
                t[j] = 1.0;
                self.covariance.residual().reflections.to_residual([r, t]);
                (0..dim).for_each(|i| column[i] = self.weight * r[i] - column[i]);
                self.weigh(column);
            }
        });
        gradient
    }

    /// In the variances v of each axis's own noise. It takes O((D + k)k²) time.
    pub fn noise_variances(&self) -> OVector<f64, D> {
        let mut gradient = self.covariance.unexplained_shares();
        gradient.zip_apply(&self.squares, |x, squares| {
            *x = 0.5 * (squares - self.weight * *x)
        });
        (0..2).for_each(|_| self.weigh(gradient.as_mut_slice()));
        gradient
    }

    /// Divides each axis by √v.
    fn weigh(&self, x: &mut [f64]) {
        self.covariance.residual().weigh(x);
        saturate(x);
    }

    /// Takes in the offsets of `points` from `centre`, and returns Σ ‖t‖². With Σ ‖r‖², that
    /// is the sum of their distances.
    fn gather(&mut self, centre: &[f64], points: Points<'_>) -> f64 {
        let sums = [
            self.sum.as_mut_slice(),
            self.squares.as_mut_slice(),
            self.products.as_mut_slice(),
        ];
        self.covariance.residual().add_moments(centre, points, sums)
    }
}

impl<D: Dim, K: Dim> LowRankGaussian<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    likelihood_calls! { LowRankGaussianGradient<D, K>,
        /// It takes O(NDk) time and O(Dk) memory, and refuses data that are not finite.
    }

    /// The same for the data in `stats`, in O(D³) time however many they are.
    pub fn ln_likelihood_with_gradient<E: Dim>(
        &self,
        stats: &GaussianStats<E>,
    ) -> Result<(f64, LowRankGaussianGradient<D, K>)>
    where
        DefaultAllocator: Allocate<E>,
    {
        check::dimension("stats", stats.dim(), self.dim())?;
        let (dim, weight) = (self.dim(), stats.weight());
        let mut gradient = self.gradient_without_data(weight);
        let (origin, mut offset) = (gradient.sum.clone(), gradient.sum.clone());
        let mean = self.parts().0.as_slice();
        let scatter = match write_mean_offset(stats.sums(), mean, offset.as_mut_slice()) {
            true => stats.scatter_factor()?,
            false => &[],
        };
        // Only the offset, which comes last, counts in the sum.
        let [first, second] = [scatter, offset.as_slice()].map(|vectors| {
            gradient.sum.fill(0.0);
            gradient.gather(
                origin.as_slice(),
                Points::from_slice(vectors, dim, Orientation::Columns),
            )
        });
        let distances = first + second + gradient.squares.sum();
        gradient.sum *= weight.sqrt();
        Ok((
            finite(weight * self.ln_normalizer() - 0.5 * distances)?,
            gradient,
        ))
    }

    fn differentiate_batch(
        &self,
        points: Points<'_>,
    ) -> Result<(f64, LowRankGaussianGradient<D, K>)> {
        let mut gradient = self.gradient_without_data(points.count() as f64);
        let distances = gradient.gather(self.parts().0.as_slice(), points) + gradient.squares.sum();
        let ln_likelihood = gradient.weight * self.ln_normalizer() - 0.5 * distances;
        Ok((finite_for(points, ln_likelihood)?, gradient))
    }

    fn gradient_without_data(&self, weight: f64) -> LowRankGaussianGradient<D, K> {
        let (dim, rank) = self.factor().shape_generic();
        LowRankGaussianGradient {
            covariance: self.covariance(),
            weight,
            sum: OVector::<f64, D>::zeros_generic(dim, U1),
            squares: OVector::<f64, D>::zeros_generic(dim, U1),
            products: OMatrix::<f64, D, K>::zeros_generic(dim, rank),
        }
    }
}
