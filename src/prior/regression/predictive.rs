//! What the regression prior says of new responses.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::MatrixGaussianInverseWishart;
use crate::check;
use crate::error::Result;
use crate::family::matrix::{MatrixGaussian, MatrixT};
use crate::family::vector::{MultivariateT, Rescaled, StudentRadial, evaluate_once};
use crate::kernel::{
    Factors, Orientation, Points, dot, read_points, substitute, with_doubles, with_scratch,
    with_slice,
};
use crate::linalg::{Allocate, AsBatch, AsVector, Spd, nan_to_infinity, with_checked_copy};
use crate::prior::joint::{predictive_dof, student};

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// Writes Bᵀx to `centre`, and returns xᵀVx. It overwrites `x`.
    fn predict(&self, x: &mut [f64], centre: &mut [f64]) -> f64 {
        for (out, column) in centre
            .iter_mut()
            .zip(self.now.coefficients.as_slice().chunks_exact(x.len()))
        {
            *out = nan_to_infinity(dot(column, x));
        }
        self.now.rows.triangle().inverse().apply(x);
        nan_to_infinity(dot(x, x))
    }

    /// The law of the responses at the regressors `x`: a t with ν − p + 1 degrees of freedom, the
    /// location Bᵀx, and the scale matrix (1 + xᵀVx)Ψ/(ν − p + 1).
    pub fn predictive(&self, x: &(impl AsVector + ?Sized)) -> Result<MultivariateT<P>> {
        let mut centre =
            OVector::<f64, P>::zeros_generic(self.now.coefficients.shape_generic().1, U1);
        let leverage = with_checked_copy("x", x, self.shape().0, |x| {
            check::finite("xᵀVx", self.predict(x, centre.as_mut_slice()))
        })?;
        check::each("the predicted response", centre.as_slice(), check::finite)?;
        Ok(student(self.wishart(), centre, (1.0 + leverage).sqrt()))
    }

    /// The joint law of the N×p responses at the rows of an N×k [batch](AsBatch): a matrix t with the location
    /// XB and the row scale I + XVXᵀ. It takes O(N²) memory.
    pub fn predictive_rows<N: Dim>(
        &self,
        x: &(impl AsBatch<RowCount = N> + ?Sized),
    ) -> Result<MatrixT<N, P>>
    where
        DefaultAllocator: Allocate<N, P>,
    {
        read_points("x", x, Orientation::Rows, |points| {
            let count = points.count();
            check::shape("x", (count, points.dim()), (count, self.shape().0))?;
            self.predictive_batch(points)
        })
    }

    fn predictive_batch<N: Dim>(&self, points: Points<'_>) -> Result<MatrixT<N, P>>
    where
        DefaultAllocator: Allocate<N, P>,
    {
        let ((k, p), count) = (self.shape(), points.count());
        check::not_empty("x", count)?;
        check::allocatable("x", count, count)?;
        let n = N::from_usize(count);
        let mut location =
            OMatrix::<f64, N, P>::zeros_generic(n, self.now.coefficients.shape_generic().1);
        let mut rows = Spd::<N>::from_parts(OMatrix::<f64, N, N>::identity_generic(n, n), false);
        with_scratch(count * k + k + p, |scratch| {
            let (whitened, rest) = scratch.split_at_mut(count * k);
            let (z, centre) = rest.split_at_mut(k);
            for i in 0..count {
                for (j, z) in z.iter_mut().enumerate() {
                    *z = check::finite(format_args!("x[{i}, {j}]"), points.get(j, i))?;
                }
                check::finite("xᵀVx", self.predict(z, centre))?;
                (0..k).for_each(|j| whitened[j * count + i] = z[j]);
                (0..p).for_each(|j| location[(i, j)] = centre[j]);
            }
            whitened
                .chunks_exact_mut(count)
                .for_each(|column| rows.add_outer(column));
            let gaussian = MatrixGaussian::<N, P>::checked(
                "the predicted location",
                location,
                rows,
                self.inverse_wishart().scale(),
            )?;
            Ok(MatrixT::<N, P>::from_parts(
                predictive_dof(self.wishart()),
                gaussian,
            ))
        })
    }

    /// The log-density of the responses `y` at the regressors `x`, without building the t. It is
    /// −∞ where [`predictive`](Self::predictive) overflows.
    ///
    /// # Panics
    /// If `x` is not of length k, or `y` of length p.
    #[track_caller]
    pub fn ln_predictive(&self, x: &(impl AsVector + ?Sized), y: &(impl AsVector + ?Sized)) -> f64 {
        let ((k, p), x, y) = (self.shape(), x.as_entries(), y.as_entries());
        check::assert_point_length(x.len(), k);
        check::assert_point_length(y.len(), p);
        with_doubles(k + p, |mut z| {
            with_slice(x, |x| z.high[..k].copy_from_slice(x));
            with_slice(y, |y| z.high[k..].copy_from_slice(y));
            if z.high.iter().any(|x| x.is_nan()) {
                return f64::NAN;
            }
            // Under the joint factor, x gives the leverage xᵀVx, and y its residual's distance under Ψ.
            self.design
                .with_lower(|lower| substitute(lower, z.reborrow()));
            let (x, y) = z.high.split_at_mut(k);
            let (dof, ln_stretch) = (predictive_dof(self.wishart()), dot(x, x).ln_1p());
            let ln_det = p as f64 * (ln_stretch - dof.ln()) - self.wishart().held_scale().ln_det();
            let radial = Rescaled(
                dof.sqrt() / (1.0 + dot(x, x)).sqrt(),
                StudentRadial::new(dof, p, ln_det),
            );
            z.low.fill(0.0);
            -nan_to_infinity(-evaluate_once(&Factors::All(1.0), &z.low[k..], y, &radial))
        })
    }
}
