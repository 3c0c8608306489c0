//! The updates of the regression prior.

use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, OVector, RawStorage, U1};

use super::forward::{forward_conjugate, update_methods};
use super::{MatrixGaussianInverseWishart, row_squares};
use crate::check;
use crate::error::Result;
use crate::family::matrix::{MatrixGaussian, MatrixT};
use crate::family::vector::MultivariateT;
use crate::kernel::{Orientation, Points, dot, rank_one_update, with_scratch, with_slice};
use crate::linalg::{
    Allocate, AsVector, STEEP, Spd, check_factor_wear, check_finite, check_squarable,
    nan_to_infinity, square_zeros, with_checked_copy, worn_by_rotation,
};
use crate::special::{finite_or_zero, ln_quotient};
use crate::stats::RegressionStats;
use crate::stats::regression::{check_in_range, with_row};
use crate::traits::ConjugatePrior;

const RESIDUAL: &str = "the weighted residual";

/// A sum cancels if it is this many times smaller than its terms.
const CANCELLING: f64 = 16.0;

/// V′, B′ and L′ᵀB′.
type Solution<K, P> = (Spd<K>, OMatrix<f64, K, P>, OMatrix<f64, K, P>);

impl<K: Dim, P: Dim> MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// The prior after a batch of weight n:
    ///
    /// V′⁻¹ = V⁻¹ + XᵀX, B′ = V′(V⁻¹B₀ + XᵀY), ν′ = ν + n,
    /// Ψ′ = Ψ + (Y − XB′)ᵀ(Y − XB′) + (B′ − B₀)ᵀV⁻¹(B′ − B₀).
    ///
    /// All of it is computed by rotations of factors.
    pub fn posterior(&self, stats: &RegressionStats<K, P>) -> Result<Self> {
        Ok(self.updated(stats)?.0)
    }

    /// The log marginal likelihood of the responses of a batch, given its regressors.
    pub fn ln_evidence(&self, stats: &RegressionStats<K, P>) -> Result<f64> {
        let (posterior, of_noise) = self.updated(stats)?;
        let roots = posterior.rows.roots().zip(self.rows.roots());
        let ln_root_growth: f64 = roots.map(|(new, old)| ln_quotient(new, old)).sum();
        Ok(of_noise - self.shape().1 as f64 * ln_root_growth)
    }

    fn updated(&self, stats: &RegressionStats<K, P>) -> Result<(Self, f64)> {
        check::shape("stats", stats.shape(), self.shape())?;
        let mut posterior = self.clone();
        if stats.weight() == 0.0 {
            return Ok((posterior, 0.0));
        }
        let of_noise = stats.with_factor(|rows| posterior.add(stats.weight(), rows))?;
        Ok((posterior, of_noise))
    }

    /// Takes in weighted rows \[x y\], which lie end to end, and returns the log-evidence of their
    /// residuals. A failure changes nothing.
    fn add(&mut self, weight: f64, rows: &[f64]) -> Result<f64> {
        let (_, p) = self.shape();
        with_scratch(p * p, |residuals| {
            let (factor, mut coefficients, whitened) =
                self.solve(&self.coefficients, rows, residuals)?;
            // A step that cancels most of a coefficient leaves its rounding behind. A second
            // step, from the first one's answer, removes that.
            let mut pairs = coefficients.iter().zip(&self.coefficients);
            if pairs.any(|(new, old)| CANCELLING * new.abs() < old.abs()) {
                coefficients = self.solve(&coefficients, rows, residuals)?.1;
            }
            let ln_evidence = self.spread.add_roots(weight, RESIDUAL, residuals)?;
            self.settle(coefficients, factor);
            self.whitened = whitened;
            Ok(ln_evidence)
        })
    }

    /// Least squares on the prior and the `rows` together, as a step from `start`. It writes the
    /// lower factor of Ψ′ − Ψ to `residuals`.
    fn solve(
        &self,
        start: &OMatrix<f64, K, P>,
        rows: &[f64],
        residuals: &mut [f64],
    ) -> Result<Solution<K, P>> {
        let (k, p) = self.shape();
        let size = k + 2 * p;
        with_scratch(size * (size + 1), |scratch| {
            // With V⁻¹ = LLᵀ, the prior counts as the k rows [Lᵀ  Lᵀ(B₀ − start)  LᵀB₀], and
            // a row of data is [x  y − startᵀx  y].
            let (joint, v) = scratch.split_at_mut(size * size);
            let (mut step, mut whitened) = (&self.coefficients - start, self.whitened.clone());
            for (i, own) in self.rows.held().as_slice().chunks_exact(k).enumerate() {
                let column = &mut joint[i * size..][..size];
                column[..k].copy_from_slice(own);
                predict(step.as_slice(), own, &mut column[k..k + p]);
                for j in 0..p {
                    column[k + j] = self.sharper_offset(start, i, j).unwrap_or(column[k + j]);
                    column[k + p + j] = whitened[(i, j)];
                }
            }
            for row in rows.chunks_exact(k + p) {
                residual(start.as_slice(), row, v[..k + p].split_at_mut(k));
                check_squarable("the weighted row", &v[..k + p])?;
                v[k + p..].copy_from_slice(&row[k..]);
                rank_one_update(joint, v);
            }
            let mut lower = square_zeros::<K>(self.rows.dim_generic());
            for (j, column) in joint.chunks_exact(size).take(k + p).enumerate() {
                if j < k {
                    lower.as_mut_slice()[j * k..][..k].copy_from_slice(&column[..k]);
                    (0..p).for_each(|i| step[(j, i)] = column[k + i]);
                    (0..p).for_each(|i| whitened[(j, i)] = finite_or_zero(column[k + p + i]));
                } else {
                    residuals[(j - k) * p..][..p].copy_from_slice(&column[k..k + p]);
                }
            }
            let factor = Spd::<K>::from_parts(lower, true);
            step.as_mut_slice()
                .chunks_exact_mut(k)
                .for_each(|column| factor.colouring().apply(column));
            step += start;
            check_in_range("a posterior coefficient", step.as_slice())
                .map(|()| (factor, step, whitened))
        })
    }

    /// An entry of Lᵀ(B₀ − `start`) from the carried LᵀB₀, where B₀ itself would cancel. From
    /// B₀ as the start, the offset is exactly 0.
    fn sharper_offset(&self, start: &OMatrix<f64, K, P>, i: usize, j: usize) -> Option<f64> {
        if std::ptr::eq(start, &self.coefficients) {
            return None;
        }
        let sum_and_size = |b: &OMatrix<f64, K, P>| {
            let terms = (i..b.nrows()).map(|row| self.rows.held()[(row, i)] * b[(row, j)]);
            terms.fold((0.0, 0.0), |(sum, size), term| {
                (sum + term, size + term.abs())
            })
        };
        let carried = self.whitened[(i, j)];
        let ((own, own_size), (new, new_size)) =
            (sum_and_size(&self.coefficients), sum_and_size(start));
        // It may only refine what B₀ says: it can have overflowed, or been loaded from anywhere.
        let agrees = own_size.is_finite() && (carried - own).abs() <= 1e-10 * own_size;
        (agrees && CANCELLING * (carried.abs() + new_size) < own_size).then_some(carried - new)
    }

    /// Undoes [`add`](Self::add) for one row, if six digits remain.
    fn subtract(&mut self, weight: f64, row: &[f64]) -> Result<()> {
        let (k, p) = self.shape();
        with_scratch(2 * k + p, |scratch| {
            let (v, gain) = scratch.split_at_mut(k + p);
            let (x, error) = v.split_at_mut(k);
            residual(self.coefficients.as_slice(), row, (x, error));
            let remainder = self.rows.remainder(x)?;
            let diagonal = row_squares::<K>(&self.rows);
            check_factor_wear(
                "what the coefficients' precision once held",
                self.wear.as_slice(),
                (diagonal.as_slice(), self.rows.roots()),
                (&row[..k], x, remainder),
            )?;
            // The residual without this row is the present one over 1 − xᵀVx.
            gain.copy_from_slice(x);
            self.rows.colouring().apply(gain);
            let coefficients = self
                .coefficients
                .map_with_location(|i, j, b| b - gain[i] * (error[j] / remainder));
            check_in_range("a coefficient without this row", coefficients.as_slice())?;
            error.iter_mut().for_each(|e| *e /= remainder.sqrt());
            if remainder < STEEP {
                // That residual cancels the terms of its prediction, and magnifies their rounding.
                let doubt = |j: usize| {
                    let residual = error[j].abs() / remainder.sqrt();
                    let terms = (0..k).map(|i| {
                        let size = coefficients[(i, j)]
                            .abs()
                            .max(self.coefficients[(i, j)].abs());
                        size * (self.wear[i] * diagonal[i]).sqrt()
                    });
                    0.25 * residual * terms.sum::<f64>()
                };
                self.spread.subtract_doubtful(weight, error, doubt)?;
            } else {
                self.spread.subtract(weight, error)?;
            }
            let mut factor = self.row_covariance();
            factor.subtract_outer(x, remainder);
            self.whitened = Self::whiten(&factor, &coefficients);
            self.settle(coefficients, factor);
            Ok(())
        })
    }

    fn settle(&mut self, coefficients: OMatrix<f64, K, P>, rows: Spd<K>) {
        let (old, new) = (row_squares::<K>(&self.rows), row_squares::<K>(&rows));
        self.wear = self.wear.zip_zip_map(&old, &new, |wear, old, new| {
            worn_by_rotation(wear, old, new, f64::INFINITY)
        });
        (self.coefficients, self.rows) = (coefficients, rows);
    }

    /// Writes Bᵀx to `centre`, and returns xᵀVx. It overwrites `x`.
    fn forecast(&self, x: &mut [f64], centre: &mut [f64]) -> f64 {
        predict(self.coefficients.as_slice(), x, centre);
        self.rows.triangle().inverse().apply(x);
        nan_to_infinity(dot(x, x))
    }

    /// The law of the responses at the regressors `x`: a t with ν − p + 1 degrees of freedom, the
    /// location Bᵀx, and the scale matrix (1 + xᵀVx)Ψ/(ν − p + 1).
    pub fn predictive(&self, x: &(impl AsVector + ?Sized)) -> Result<MultivariateT<P>> {
        let mut centre = OVector::<f64, P>::zeros_generic(self.coefficients.shape_generic().1, U1);
        let leverage = with_checked_copy("x", x, self.shape().0, |x| {
            check::finite("xᵀVx", self.forecast(x, centre.as_mut_slice()))
        })?;
        check_in_range("a predicted response", centre.as_slice())?;
        Ok(self.spread.student(centre, (1.0 + leverage).sqrt()))
    }

    /// The joint law of the N×p responses at the rows of an N×k matrix: a matrix t with the location
    /// XB and the row scale I + XVXᵀ. It takes O(N²) memory.
    pub fn predictive_rows<N: Dim>(
        &self,
        x: &Matrix<f64, N, K, impl RawStorage<f64, N, K>>,
    ) -> Result<MatrixT<N, P>>
    where
        DefaultAllocator: Allocate<N, P>,
    {
        let ((k, p), count) = (self.shape(), x.nrows());
        check::not_empty("x", count)?;
        check::shape("x", x.shape(), (count, k))?;
        check::allocatable("x", count, count)?;
        check_finite("x", x)?;
        let (n, points) = (x.shape_generic().0, Points::new(x, Orientation::Rows));
        let mut location =
            OMatrix::<f64, N, P>::zeros_generic(n, self.coefficients.shape_generic().1);
        let mut rows = Spd::<N>::from_parts(OMatrix::<f64, N, N>::identity_generic(n, n), false);
        with_scratch(count * k + k + p, |scratch| {
            let (whitened, rest) = scratch.split_at_mut(count * k);
            let (z, centre) = rest.split_at_mut(k);
            for i in 0..count {
                points.with_point(i, |x| z.copy_from_slice(x));
                check::finite("xᵀVx", self.forecast(z, centre))?;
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
                self.spread.predictive_dof(),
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
        with_scratch(k + p, |scratch| {
            let (z, centre) = scratch.split_at_mut(k);
            with_slice(x, |x| z.copy_from_slice(x));
            let leverage = self.forecast(z, centre);
            if leverage.is_finite() && centre.iter().all(|x| x.is_finite()) {
                with_slice(y, |y| {
                    self.spread.ln_student(1.0 / (1.0 + leverage), centre, y)
                })
            } else if x.iter().chain(y.iter()).any(|x| x.is_nan()) {
                f64::NAN
            } else {
                f64::NEG_INFINITY
            }
        })
    }

    update_methods!("O((k + p)²)", x: &(impl AsVector + ?Sized), y: &(impl AsVector + ?Sized));

    fn step(
        &mut self,
        x: &(impl AsVector + ?Sized),
        y: &(impl AsVector + ?Sized),
        weight: f64,
    ) -> Result<()> {
        with_row(x, y, self.shape(), weight, |row| {
            if weight > 0.0 {
                self.add(weight, row).map(drop)
            } else {
                self.subtract(-weight, row)
            }
        })
    }
}

/// Writes Bᵀx to `out`.
fn predict(coefficients: &[f64], x: &[f64], out: &mut [f64]) {
    for (out, column) in out.iter_mut().zip(coefficients.chunks_exact(x.len())) {
        *out = nan_to_infinity(dot(column, x));
    }
}

/// Splits a row \[x y\] into x and y − Bᵀx.
fn residual(coefficients: &[f64], row: &[f64], (x, error): (&mut [f64], &mut [f64])) {
    let (regressors, responses) = row.split_at(x.len());
    x.copy_from_slice(regressors);
    predict(coefficients, x, error);
    error
        .iter_mut()
        .zip(responses)
        .for_each(|(e, y)| *e = y - *e);
}

impl<K: Dim, P: Dim> ConjugatePrior for MatrixGaussianInverseWishart<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    type Stats = RegressionStats<K, P>;
    type Observation = (OVector<f64, K>, OVector<f64, P>);
    type Given = OVector<f64, K>;
    type Predictive = MultivariateT<P>;

    forward_conjugate!(given, (x, y) => x, y);
}
