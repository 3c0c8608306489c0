//! The gradient of a t's log-likelihood.
//!
//! It is the Gaussian's, with each point weighted by w = (ν + D)/(ν + q) for its squared distance q.

use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix1, OMatrix, OVector, U1};

use super::products::{Products, Whitened, are_few};
use super::whitening::Whitening;
use super::{finite_for, likelihood_calls, read_numbers, saturated};
use crate::error::Result;
use crate::family::scalar::StudentT;
use crate::family::vector::MultivariateT;
use crate::kernel::{Points, Reweighting, add_lower_product, norm, with_scratch};
use crate::linalg::{Allocate, AsVector, Spd, square_zeros};
use crate::special::{
    SERIES_RADIUS, digamma_less_ln_difference, half, ln_1p_quotient, x_minus_ln_1p,
};

/// The gradient of a [`MultivariateT`]'s log-likelihood.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let t = MultivariateT::new(4.0, [0.0, 0.0], matrix![2.0, 0.6; 0.6, 1.0])?;
/// let (_, gradient) = t.ln_likelihood_with_gradient_rows(&matrix![0.3, -0.2; 40.0, 9.0])?;
/// assert!(gradient.dof() < 0.0); // the outlier asks for heavier tails
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateTGradient<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    whitened: Whitened<D>,
    /// Σ w(x − μ)(x − μ)ᵀ, unless the points were whitened by the factor.
    offsets: Option<Products<D>>,
    /// Σ wz, over the whitened points z.
    sum: OVector<f64, D>,
    dof: f64,
    /// Σ (w − 1 − ln w).
    deviance: f64,
}

impl<D: Dim> MultivariateTGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// In the degrees of freedom ν. It is 0 at ν = ∞.
    pub fn dof(&self) -> f64 {
        if self.dof == f64::INFINITY {
            return 0.0;
        }
        // The textbook's terms in 1/ν cancel. Each of these two is of the order of 1/ν².
        let gain = digamma_less_ln_difference(half(self.dof), 0.5 * self.sum.len() as f64);
        saturated(0.5 * (self.whitened.weight * saturated(gain) - self.deviance))
    }

    /// In the location μ.
    pub fn location(&self) -> OVector<f64, D> {
        self.whitened.in_centre(self.sum.clone())
    }

    /// In the scale matrix S: the symmetric G with d ln p = tr(G dS).
    pub fn scale_matrix(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_matrix()
    }

    /// In the lower triangle of the scale matrix's [`cholesky`](Spd::cholesky), with zeros above.
    pub fn factor(&self) -> OMatrix<f64, D, D> {
        match &self.offsets {
            Some(offsets) => self.whitened.in_factor_of(offsets),
            None => self.whitened.in_factor(),
        }
    }
}

impl<D: Dim> MultivariateT<D>
where
    DefaultAllocator: Allocate<D>,
{
    likelihood_calls! { MultivariateTGradient<D>,
        /// It takes O(ND²) time, and refuses data that are not finite.
    }

    fn differentiate_batch(&self, points: Points<'_>) -> Result<(f64, MultivariateTGradient<D>)> {
        let (matrix, centre, dof) = (self.scale_matrix(), self.location(), self.dof());
        let (dim, count) = (matrix.dim_generic(), points.count());
        let whitening = match are_few(dim.value(), count) {
            true => Whitening::as_held(matrix),
            false => Whitening::by_factor(matrix),
        };
        let reweighting = Reweighting {
            map: whitening.map(),
            centre: centre.as_slice(),
            dof,
        };
        let (mut sum, mut totals) = (OVector::<f64, D>::zeros_generic(dim, U1), [0.0; 2]);
        let (size, mut offsets) = (dim.value(), None);
        let products = if are_few(size, count) {
            with_scratch(count, |roots| {
                let terms = Products::from_terms(dim, count, |terms| {
                    for (point, z) in terms.chunks_exact_mut(size).enumerate() {
                        roots[point] = points.with_point(point, |x| {
                            weigh(reweighting, x, z, sum.as_mut_slice(), &mut totals)
                        });
                    }
                });
                offsets = whitening.matrix.is_inverted().then(|| {
                    let offset = |i, point| roots[point] * (points.get(i, point) - centre[i]);
                    Products::from_terms(dim, count, |v| {
                        (0..v.len()).for_each(|at| v[at] = offset(at % size, at / size))
                    })
                });
                terms
            })
        } else {
            let mut products = square_zeros(dim);
            totals = add_moments(
                reweighting,
                points,
                sum.as_mut_slice(),
                products.as_mut_slice(),
            );
            Products::Dense(products)
        };
        let (weight, [penalty, deviance]) = (count as f64, totals);
        let ln_likelihood = finite_for(points, weight * self.ln_normalizer() - 0.5 * penalty)?;
        let whitened = Whitened::new(whitening, weight, products);
        Ok((
            ln_likelihood,
            MultivariateTGradient {
                whitened,
                offsets,
                sum,
                dof,
                deviance,
            },
        ))
    }
}

/// [`Reweighting::add_moments`] to zeros, and also where a distance overflows.
fn add_moments(
    reweighting: Reweighting<'_>,
    points: Points<'_>,
    sum: &mut [f64],
    products: &mut [f64],
) -> [f64; 2] {
    let mut totals = reweighting.add_moments(points, sum, products);
    if !totals[0].is_finite() {
        totals = [0.0; 2];
        sum.fill(0.0);
        products.fill(0.0);
        with_scratch(sum.len(), |z| {
            for point in 0..points.count() {
                points.with_point(point, |x| weigh(reweighting, x, z, sum, &mut totals));
                add_lower_product(z, z, z.len(), products);
            }
        });
    }
    totals
}

/// Returns one point's √w, writes its √w z, and adds its terms to the `sum` and the `totals` of
/// [`Reweighting::add_moments`]. Its q may overflow.
fn weigh(
    reweighting: Reweighting<'_>,
    x: &[f64],
    z: &mut [f64],
    sum: &mut [f64],
    totals: &mut [f64; 2],
) -> f64 {
    let (Reweighting { map, centre, dof }, dim) = (reweighting, x.len() as f64);
    (0..x.len()).for_each(|i| z[i] = x[i] - centre[i]);
    map.apply(z);
    let length = norm(z);
    let (q, mut root) = (length * length, 1.0);
    if dof == f64::INFINITY {
        totals[0] += q;
    } else {
        root = (dof + dim).sqrt() / dof.sqrt().hypot(length);
        let ln_growth = match q {
            ..f64::INFINITY => ln_1p_quotient(q, dof),
            _ => 2.0 * length.ln() - dof.ln(),
        };
        totals[0] += (dof + dim) * ln_growth;
        totals[1] += match (dim - q) / (dof + q) {
            excess if excess.abs() < SERIES_RADIUS => x_minus_ln_1p(excess),
            _ => root * root - 1.0 - 2.0 * root.ln(),
        };
    }
    for (z, sum) in z.iter_mut().zip(sum) {
        *z *= root;
        *sum += root * *z;
    }
    root
}

/// The gradient of a [`StudentT`]'s log-likelihood.
///
/// ```
/// let t = bartlett::StudentT::cauchy(0.0, 1.0)?;
/// let (_, gradient) = t.ln_likelihood_with_gradient(&[-1.0, 1.0])?;
/// assert!(gradient.location().abs() < 1e-15 && gradient.scale().abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct StudentTGradient(MultivariateTGradient<U1>);

impl StudentTGradient {
    /// In the degrees of freedom ν. It is 0 at ν = ∞.
    pub fn dof(&self) -> f64 {
        self.0.dof()
    }

    /// In the location μ.
    pub fn location(&self) -> f64 {
        self.0.location()[0]
    }

    /// In the scale σ.
    pub fn scale(&self) -> f64 {
        self.0.factor()[0]
    }

    /// In the squared scale σ².
    pub fn squared_scale(&self) -> f64 {
        self.0.scale_matrix()[0]
    }
}

impl StudentT {
    /// The log-likelihood of finite `data`, and its gradient in the parameters.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &(impl AsVector + ?Sized),
    ) -> Result<(f64, StudentTGradient)> {
        read_numbers(data, |points| self.differentiate_batch(points))
    }

    fn differentiate_batch(&self, points: Points<'_>) -> Result<(f64, StudentTGradient)> {
        let scale = Spd::from_parts(Matrix1::new(self.scale()), false);
        let t = MultivariateT::from_parts(self.dof(), Matrix1::new(self.location()), scale);
        let (ln_likelihood, gradient) = t.differentiate_batch(points)?;
        Ok((ln_likelihood, StudentTGradient(gradient)))
    }
}
