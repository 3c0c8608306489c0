//! A diagonal matrix plus one of low rank.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector};

use super::covariance::{Metric, Structure};
use super::logs::{ln_product, root_deviance};
use super::orthogonal::Orthogonal;
use super::{Allocate, Diagonal, IntoMatrix, VectorOf, check_finite, nan_to_infinity};
use crate::check;
use crate::error::Result;
use crate::kernel::{
    FactorModel, Noise, Points, PointsMut, Profile, Residual, Root, Tall, dot, with_scratch,
};
use crate::special::ln_quotient;

/// The greatest entry of the factor, in its axis's own standard deviations. Sums of such entries
/// are still floats.
const GREATEST_LOADING: f64 = 1e290;

/// The matrix A = FFᵀ + diag(v), for any D×k factor F and positive v. It takes O(Dk + k²) memory.
///
/// With G = diag(v)^{−1/2}F, the form xᵀA⁻¹x is the least value of ‖diag(v)^{−1/2}x − Gz‖² + ‖z‖².
/// A QR factorisation of G above the identity gives that as a sum of squares. Woodbury's formula
/// gives it as a difference, which has no digits left when v is tiny beside FFᵀ.
///
/// ```
/// use bartlett::linalg::LowRank;
/// use bartlett::nalgebra::{self, matrix};
///
/// let a = LowRank::new(matrix![1.0; 2.0], [1.0, 4.0])?;
/// assert_eq!(a.to_matrix(), matrix![2.0, 2.0; 2.0, 8.0]);
/// assert!((a.ln_det() - 12f64.ln()).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct LowRank<D: Dim = Dyn, K: Dim = Dyn>
where
    DefaultAllocator: Allocate<D, K>,
{
    factor: OMatrix<f64, D, K>,
    noise: Diagonal<D>,
    orthogonal: Orthogonal<D, K>,
}

impl<D: Dim, K: Dim> LowRank<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    /// From the finite factor F, which may have any number of columns, and the positive, finite
    /// `variances` v. It takes O((D + k)k²) time.
    pub fn new(factor: impl IntoMatrix<D, K>, variances: impl VectorOf<D>) -> Result<Self> {
        let factor = factor.into_matrix("factor")?;
        let (dim, rank) = factor.shape();
        check::not_empty("factor", dim)?;
        check::allocatable("factor", rank, rank)?;
        let variances = variances.checked("variances", factor.shape_generic().0)?;
        let noise = Diagonal::<D>::named("variances", variances, false)?;
        let mut loadings = factor.clone();
        for column in loadings.as_mut_slice().chunks_exact_mut(dim) {
            let weighted = column.iter_mut().zip(noise.whitening());
            weighted.for_each(|(x, weight)| *x *= weight);
        }
        let is_sound = |x: &f64| x.abs() <= GREATEST_LOADING;
        if let Some(index) = loadings.as_slice().iter().position(|x| !is_sound(x)) {
            check_finite("factor", &factor)?;
            let (i, j) = (index % dim, index / dim);
            check::require(
                false,
                format_args!("factor[{i}, {j}]"),
                factor[(i, j)],
                format_args!("be within {GREATEST_LOADING:e} times the root of variances[{i}]"),
            )?;
        }
        Ok(Self {
            factor,
            noise,
            orthogonal: Orthogonal::<D, K>::new(loadings, 1.0),
        })
    }

    /// The number D of rows.
    pub fn dim(&self) -> usize {
        self.factor.nrows()
    }

    /// The factor F.
    pub fn factor(&self) -> &OMatrix<f64, D, K> {
        &self.factor
    }

    /// The variances v that each axis adds to FFᵀ.
    pub fn noise_variances(&self) -> &OVector<f64, D> {
        self.noise.given()
    }

    /// ln |A|.
    pub fn ln_det(&self) -> f64 {
        let roots = self.orthogonal.roots.as_slice();
        self.noise.ln_det() + 2.0 * ln_product(roots.iter().copied())
    }

    /// The dense matrix, which takes O(D²) memory.
    pub fn to_matrix(&self) -> OMatrix<f64, D, D> {
        let dim = self.factor.shape_generic().0;
        let mut dense = OMatrix::<f64, D, D>::zeros_generic(dim, dim);
        dense.set_partial_diagonal(self.noise_variances().iter().copied());
        add_gram(self.model().factor, dense.as_mut_slice());
        dense
    }

    #[inline]
    fn model(&self) -> FactorModel<'_> {
        FactorModel {
            factor: Tall::new(self.factor.as_slice(), self.dim(), self.factor.ncols()),
            weights: Some(self.noise.whitening()),
        }
    }

    #[inline]
    pub(crate) fn residual(&self) -> Residual<'_> {
        Residual {
            weights: self.noise.whitening(),
            reflections: self.orthogonal.reflections(),
        }
    }

    /// xᵀA⁻¹x. It overwrites `x`.
    fn measure(&self, x: &mut [f64]) -> f64 {
        self.residual().whiten_point(x);
        dot(x, x)
    }

    /// vᵢ(A⁻¹)ᵢᵢ for each axis i: the share of its variance, given the others, that is its own noise.
    pub(crate) fn unexplained_shares(&self) -> OVector<f64, D> {
        let mut shares = self.noise_variances().map(|_| 0.0);
        with_scratch(self.dim(), |work| {
            self.leverages(shares.as_mut_slice(), work);
            for (axis, share) in shares.as_mut_slice().iter_mut().enumerate() {
                *share = 1.0 - *share;
                if *share < 0.5 {
                    // That has cancelled. Fewer than 2k axes come this way.
                    work.fill(0.0);
                    work[axis] = 1.0 / self.noise.whitening()[axis];
                    *share = self.measure(work);
                }
            }
        });
        shares
    }

    /// Writes 1 − vᵢ(A⁻¹)ᵢᵢ for each axis i over `zeros`: the squared norms of the rows of the thin Q.
    /// They add up to less than k.
    fn leverages(&self, zeros: &mut [f64], work: &mut [f64]) {
        let reflections = self.orthogonal.reflections();
        for block in 0..2 {
            for pivot in rows_where(reflections.free[block], 0.0) {
                with_scratch(self.factor.ncols(), |tail| {
                    work.fill(0.0);
                    let unit = [&mut *work, tail];
                    unit[block][pivot] = 1.0;
                    reflections.backward(unit);
                });
                zeros.iter_mut().zip(&*work).for_each(|(h, q)| *h += q * q);
            }
        }
    }
}

/// Adds FFᵀ to a square matrix.
pub(super) fn add_gram(factor: Tall<'_>, dense: &mut [f64]) {
    with_scratch(factor.columns, |row| {
        for (i, column) in dense.chunks_exact_mut(factor.rows).enumerate() {
            (0..row.len()).for_each(|j| row[j] = factor.column(j)[i]);
            factor.add_product(row, column);
        }
    });
    dense.iter_mut().for_each(|x| *x = nan_to_infinity(*x));
}

fn rows_where(flags: &[f64], value: f64) -> impl Iterator<Item = usize> {
    (0..flags.len()).filter(move |&row| flags[row] == value)
}

impl Residual<'_> {
    /// Exchanges the pivot rows of the upper block with the free rows of the lower one, which are as
    /// many. That gathers the residual in the upper block, and makes W square.
    fn exchange(&self, head: &mut [f64], tail: &mut [f64]) {
        let [upper, lower] = self.reflections.free;
        for (spare, pivot) in rows_where(lower, 1.0).zip(rows_where(upper, 0.0)) {
            std::mem::swap(&mut head[pivot], &mut tail[spare]);
        }
    }

    pub(crate) fn weigh(&self, x: &mut [f64]) {
        x.iter_mut().zip(self.weights).for_each(|(x, w)| *x *= w);
    }
}

impl Metric for Residual<'_> {
    fn whiten_point(&self, x: &mut [f64]) {
        self.weigh(x);
        with_scratch(self.reflections.coupling.dim, |tail| {
            self.reflections.forward([x, tail]);
            self.exchange(x, tail);
        });
    }

    fn pull_back(&self, z: &mut [f64]) {
        with_scratch(self.reflections.coupling.dim, |tail| {
            self.exchange(z, tail);
            self.reflections.backward([z, tail]);
        });
        self.weigh(z);
    }

    fn distances(
        &self,
        centre: &[f64],
        points: Points<'_>,
        profile: Profile,
        out: &mut [f64],
    ) -> bool {
        self.batch(centre, points, profile, out)
    }
}

impl<D: Dim, K: Dim> Structure<D> for LowRank<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    type Cache = ();

    const FEW_POINTS: usize = 4;

    fn ln_determinant(&self) -> f64 {
        self.ln_det()
    }

    fn write_variances(&self, zeros: &mut [f64]) {
        zeros.copy_from_slice(self.noise_variances().as_slice());
        Tall::new(self.factor.as_slice(), self.dim(), self.factor.ncols()).add_row_squares(zeros);
    }

    fn metric(&self) -> impl Metric {
        self.residual()
    }

    #[inline(always)]
    fn as_root(&self) -> Root<'_> {
        Root::Factor(self.model())
    }

    fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
        self.model().draw_offset(noise, x);
    }

    fn distance(&self, (): &(), centre: &[f64], x: &[f64]) -> f64 {
        self.residual().substituted_distance(centre, x)
    }

    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>) {
        self.model().draw_batch(centre, noise, out);
    }

    /// With ρ the ratio of an axis's v to the reference's, and h its leverage there, the axis adds
    /// ρ(1 − h) − 1 − ln ρ. So D deviances are summed, and only terms of the size of k cancel.
    fn discrepancy(&self, reference: &Self) -> f64 {
        if self == reference {
            return 0.0;
        }
        let (own, others) = (self.noise.whitening(), reference.noise.whitening());
        let trace = with_scratch(2 * self.dim(), |scratch| {
            let (leverages, work) = scratch.split_at_mut(self.dim());
            reference.leverages(leverages, work);
            let mut sum = 0.0;
            for (axis, &leverage) in leverages.iter().enumerate() {
                let (a, b) = (others[axis], own[axis]);
                sum += if leverage <= 0.5 {
                    root_deviance(a, b, 1.0) - leverage * (a / b).powi(2)
                } else {
                    // Here 1 − h would cancel. Fewer than 2k axes come this way.
                    work.fill(0.0);
                    work[axis] = 1.0 / b;
                    reference.measure(work) - 1.0 - 2.0 * ln_quotient(a, b)
                };
            }
            for column in self.factor.as_slice().chunks_exact(self.dim()) {
                work.copy_from_slice(column);
                sum += reference.measure(work);
            }
            sum
        });
        let roots = [self, reference].map(|a| a.orthogonal.roots.as_slice());
        let root = |side: usize, j: usize| roots[side].get(j).copied().unwrap_or(1.0);
        let ln_ratios =
            (0..roots[0].len().max(roots[1].len())).map(|j| ln_quotient(root(0, j), root(1, j)));
        nan_to_infinity(trace - 2.0 * ln_ratios.sum::<f64>()).max(0.0)
    }
}
