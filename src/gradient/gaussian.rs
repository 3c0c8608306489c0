//! The gradient of a full Gaussian's log-likelihood.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::products::{Products, Whitened, are_few};
use super::{finite, finite_for, likelihood_calls, with_roots};
use crate::check;
use crate::error::Result;
use crate::family::vector::MultivariateGaussian;
use crate::kernel::{Points, add_lower_product, mirror, write_offsets};
use crate::linalg::{Allocate, square_zeros};
use crate::stats::{GaussianStats, Summed};

/// The gradient of a [`MultivariateGaussian`]'s log-likelihood.
///
/// Each form in the covariance takes O(D³) time. For one point or a few, `factor` takes O(D²),
/// unless the Gaussian was built from its precision.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let model = MultivariateGaussian::from_covariance([0.0, 0.0], matrix![4.0, 0.0; 0.0, 1.0])?;
/// let (value, gradient) = model.ln_likelihood_with_gradient_rows(&[[4.0, 1.0]])?;
/// assert_eq!(value, model.ln_pdf(&[4.0, 1.0]));
/// assert_eq!(gradient.mean().as_slice(), [1.0, 1.0]);
/// assert_eq!(gradient.factor(), matrix![1.5, 0.0; 2.0, 0.0]);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateGaussianGradient<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    whitened: Whitened<D>,
    /// Σ (x − μ).
    sum: OVector<f64, D>,
    /// Σ (x − μ)(x − μ)ᵀ.
    products: Products<D>,
}

impl<D: Dim> MultivariateGaussianGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// In the mean μ.
    pub fn mean(&self) -> OVector<f64, D> {
        let (mut sum, whitening) = (self.sum.clone(), self.whitened.matrix.colouring().inverse());
        whitening.apply(sum.as_mut_slice());
        self.whitened.in_centre(sum)
    }

    /// In the covariance Σ: the symmetric G with d ln p = tr(G dΣ).
    pub fn covariance(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_matrix()
    }

    /// In the precision Λ: the symmetric G with d ln p = tr(G dΛ).
    pub fn precision(&self) -> OMatrix<f64, D, D> {
        self.products
            .half_shortfall(self.whitened.weight, &self.whitened.matrix)
    }

    /// In the lower triangle of the covariance's [`cholesky`](crate::Spd::cholesky), with zeros above.
    pub fn factor(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_factor()
    }
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The log-likelihood of the data in `stats`, and its gradient in the parameters. It takes O(D³)
    /// time, however many they are.
    pub fn ln_likelihood_with_gradient<E: Dim>(
        &self,
        stats: &GaussianStats<E>,
    ) -> Result<(f64, MultivariateGaussianGradient<D>)>
    where
        DefaultAllocator: Allocate<E>,
    {
        check::dimension("stats", stats.dim(), self.dim())?;
        let (mean, sums) = (self.parts().0, stats.sums());
        let (dim, weight) = (mean.shape_generic().0, sums.weight());
        with_roots(sums, mean.as_slice(), |roots| {
            let (count, offset) = (roots.len() / self.dim(), &roots[roots.len() - self.dim()..]);
            let products = if are_few(self.dim(), count) {
                Products::from_terms(dim, count, |terms| terms.copy_from_slice(roots))
            } else {
                let mut products = square_zeros(dim);
                sums.write_scatter(products.as_mut_slice());
                add_lower_product(offset, offset, self.dim(), products.as_mut_slice());
                mirror(products.as_mut_slice(), self.dim());
                Products::Dense(products)
            };
            let sum = OVector::<f64, D>::from_column_slice_generic(dim, U1, offset) * weight.sqrt();
            let (ln_likelihood, whitened) = self.whiten(weight, roots);
            let gradient = MultivariateGaussianGradient {
                whitened,
                sum,
                products,
            };
            Ok((finite(ln_likelihood)?, gradient))
        })
    }

    likelihood_calls! { MultivariateGaussianGradient<D>,
        /// It takes O(ND²) time, and refuses data that are not finite. Where the same data serve many
        /// calls and N exceeds D, pass their statistics to
        /// [`ln_likelihood_with_gradient`](Self::ln_likelihood_with_gradient) instead.
    }

    fn differentiate_batch(
        &self,
        points: Points<'_>,
    ) -> Result<(f64, MultivariateGaussianGradient<D>)> {
        let (mean, count) = (self.parts().0, points.count());
        let dim = mean.shape_generic().0;
        // Statistics halve the work for a point, but then have to be factored.
        if count > D::try_to_usize().unwrap_or((8 * self.dim()).max(256)) {
            return self
                .ln_likelihood_with_gradient(&GaussianStats::<D>::from_batch(points, None)?);
        }
        let mut sum = OVector::<f64, D>::zeros_generic(dim, U1);
        let offsets = Products::from_terms(dim, count, |offsets| {
            write_offsets(points, mean.as_slice(), offsets, sum.as_mut_slice());
        });
        let (ln_likelihood, whitened) = self.whiten(count as f64, offsets.entries());
        let gradient = MultivariateGaussianGradient {
            whitened,
            sum,
            products: offsets,
        };
        Ok((finite_for(points, ln_likelihood)?, gradient))
    }

    /// The log-likelihood and the whitened products of data whose offsets x − μ have the products of
    /// the `roots`.
    fn whiten(&self, weight: f64, roots: &[f64]) -> (f64, Whitened<D>) {
        let matrix = self.covariance();
        let products =
            Products::of_images(matrix.dim_generic(), matrix.colouring().inverse(), roots);
        let ln_likelihood = weight * self.ln_normalizer() - 0.5 * products.trace();
        (
            ln_likelihood,
            Whitened {
                matrix,
                weight,
                products,
            },
        )
    }
}
