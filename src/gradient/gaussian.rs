//! The gradient of a full Gaussian's log-likelihood.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use super::products::{Products, Whitened};
use super::whitening::Whitening;
use super::{finite, finite_for, likelihood_calls, write_mean_offset};
use crate::check;
use crate::error::Result;
use crate::family::vector::MultivariateGaussian;
use crate::kernel::{Points, write_offsets};
use crate::linalg::{Allocate, square_zeros};
use crate::stats::{GaussianStats, Summed, factor_batch_plainly};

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
    /// Σ (x − μ), whitened.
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
        self.whitened.in_centre(self.sum.clone())
    }

    /// In the covariance Σ: the symmetric G with d ln p = tr(G dΣ).
    pub fn covariance(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_matrix()
    }

    /// In the precision Λ: the symmetric G with d ln p = tr(G dΛ).
    pub fn precision(&self) -> OMatrix<f64, D, D> {
        self.products
            .half_shortfall(self.whitened.weight, &self.whitened.whitening.matrix)
    }

    /// In the lower triangle of the covariance's [`cholesky`](crate::Spd::cholesky), with zeros above.
    pub fn factor(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_factor_of(&self.products)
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
        let mut offset = OVector::<f64, D>::zeros_generic(dim, U1);
        let lower = match write_mean_offset(sums, mean.as_slice(), offset.as_mut_slice()) {
            true => stats.scatter_factor()?,
            false => &[],
        };
        let sum = &offset * weight.sqrt();
        let (ln_likelihood, gradient) =
            self.differentiate(weight, sum, Products::from_factor(lower, offset));
        Ok((finite(ln_likelihood)?, gradient))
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
        // Offsets are kept, so they must be few.
        let room = D::try_to_usize().unwrap_or((8 * self.dim()).max(256));
        // The scatter halves the work for a point, but then has to be factored.
        let break_even = (8 * self.dim()).min(128).min(room).max(2 * self.dim());
        if count > break_even
            && let Some(outcome) = self.differentiate_plainly(points)
        {
            return Ok(outcome);
        }
        if count > room {
            let stats = GaussianStats::from_batch_exactly(dim, points, None)?;
            return self.ln_likelihood_with_gradient(&stats);
        }
        let mut sum = OVector::<f64, D>::zeros_generic(dim, U1);
        let offsets = Products::from_terms(dim, count, |offsets| {
            write_offsets(points, mean.as_slice(), offsets, sum.as_mut_slice());
        });
        let (ln_likelihood, gradient) = self.differentiate(count as f64, sum, offsets);
        Ok((finite_for(points, ln_likelihood)?, gradient))
    }

    /// From the data's scatter, if plain floats suffice for it and all is finite.
    fn differentiate_plainly(
        &self,
        points: Points<'_>,
    ) -> Option<(f64, MultivariateGaussianGradient<D>)> {
        let (dim, weight) = (self.parts().0.shape_generic().0, points.count() as f64);
        let (mut offset, mut lower) =
            (OVector::<f64, D>::zeros_generic(dim, U1), square_zeros(dim));
        factor_batch_plainly(
            points,
            self.parts().0.as_slice(),
            offset.as_mut_slice(),
            lower.as_mut_slice(),
        )
        .then_some(())?;
        let products = Products::Factored(lower, &offset * weight.sqrt());
        Some(self.differentiate(weight, offset * weight, products))
            .filter(|(value, _)| value.is_finite())
    }

    /// For data whose offsets x − μ have this `sum` and these `products`.
    fn differentiate(
        &self,
        weight: f64,
        mut sum: OVector<f64, D>,
        products: Products<D>,
    ) -> (f64, MultivariateGaussianGradient<D>) {
        let whitening = Whitening::as_held(self.covariance());
        let whitened = products.mapped(whitening.map());
        match &whitened {
            // The last vector is the sum over the root of the weight.
            Products::Factored(_, last) => sum = last * weight.sqrt(),
            _ => whitening.map().apply(sum.as_mut_slice()),
        }
        let whitened = Whitened::new(whitening, weight, whitened);
        let ln_likelihood = weight * self.ln_normalizer() - 0.5 * whitened.products.trace();
        let gradient = MultivariateGaussianGradient {
            whitened,
            sum,
            products,
        };
        (ln_likelihood, gradient)
    }
}
