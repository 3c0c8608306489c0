//! A positive semi-definite matrix, held as a factor of full column rank.

mod rank;
mod support;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use self::rank::{Revealed, reveal_covariance, reveal_factor};
use self::support::Support;
use super::covariance::{Metric, Structure};
use super::logs::{ln_product, root_deviance};
use super::low_rank::add_gram;
use super::orthogonal::Orthogonal;
use super::{Allocate, nan_to_infinity};
use crate::error::Result;
use crate::kernel::{
    self, FactorModel, Noise, PointsMut, Subspace, Tall, Triangle, View, dot, with_scratch,
};
use crate::special::LEAST_POSITIVE;

/// How far a point may stray from the subspace, in an axis's standard deviations, for each unit of
/// its Mahalanobis distance.
const STRAY: f64 = 1e-8;

/// It may also stray by this many of the standard deviations that the rank leaves out.
const DROPPED_DEVIATIONS: f64 = 8.0;

/// And by this share of the centre, whose rounding it inherits.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// A symmetric positive semi-definite matrix A = FFᵀ, where the r columns of F are independent: the
/// covariance of a [`DegenerateGaussian`](crate::DegenerateGaussian).
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let line = DegenerateGaussian::from_factor([0.0, 0.0], matrix![3.0; 4.0])?;
/// let a = line.covariance();
/// assert_eq!((a.rank(), a.to_matrix()), (1, matrix![9.0, 12.0; 12.0, 16.0]));
/// assert!((a.ln_pseudo_det() - 25f64.ln()).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Semidefinite<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    rank: usize,
    /// F. It has r columns if the size is dynamic, and is padded with zeros if it is fixed.
    factor: OMatrix<f64, D, D>,
    /// The place of each axis in an order that puts the pivots first.
    pub(crate) places: OVector<usize, D>,
    /// The rows of F in that order: an r×r triangle, and then the other rows as a matrix.
    ordered: OMatrix<f64, D, D>,
    /// The slack of each of the other rows, as in [`Subspace`].
    pub(crate) floors: OVector<f64, D>,
    pub(crate) slopes: OVector<f64, D>,
    /// The QR factorisation of F, unless F is square.
    orthogonal: Option<Orthogonal<D, D>>,
}

impl<D: Dim> Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Validates and factors the covariance of points around `centre`, which is as long.
    pub(crate) fn from_covariance(
        name: &str,
        matrix: View<'_>,
        centre: &OVector<f64, D>,
    ) -> Result<Self> {
        let mut places = centre.map(|_| usize::MAX);
        reveal_covariance(name, matrix, places.as_mut_slice(), |found, places| {
            Self::from_revealed(&found, places, centre)
        })
    }

    /// The covariance FFᵀ of points around `centre`, for any F with as many rows.
    pub(crate) fn from_factor(factor: View<'_>, centre: &OVector<f64, D>) -> Result<Self> {
        let mut places = centre.map(|_| usize::MAX);
        reveal_factor("factor", factor, places.as_mut_slice(), |found, places| {
            Self::from_revealed(&found, places, centre)
        })
    }

    fn from_revealed(found: &Revealed<'_>, places: &mut [usize], centre: &OVector<f64, D>) -> Self {
        let (dim, rank) = (centre.shape_generic().0, found.factor.columns);
        let entry = |axis: usize, j| found.factor.column(j)[axis] * found.scales[axis];
        let mut result = Self::from_pivoted(dim, rank, places, entry);
        result.set_slack(found, centre.as_slice());
        result
    }

    /// From the entries of F, with no slack. `places` holds the column of each pivot axis, and
    /// `usize::MAX` for the others. The pivot rows form a lower triangle.
    pub(crate) fn from_pivoted(
        dim: D,
        rank: usize,
        places: &mut [usize],
        entry: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let others = dim.value() - rank;
        let unplaced = places.iter_mut().filter(|place| **place >= rank);
        unplaced.zip(rank..).for_each(|(place, next)| *place = next);
        let columns = D::try_to_usize().map_or_else(|| D::from_usize(rank), |_| dim);
        let mut factor = OMatrix::<f64, D, D>::zeros_generic(dim, columns);
        let mut ordered = factor.clone();
        let (leading, following) = ordered.as_mut_slice().split_at_mut(rank * rank);
        for j in 0..rank {
            for (axis, &place) in places.iter().enumerate() {
                let mut entry = entry(axis, j);
                if place == j {
                    entry = entry.max(LEAST_POSITIVE);
                }
                factor[(axis, j)] = entry;
                match place.checked_sub(rank) {
                    Some(i) => following[i + j * others] = entry,
                    None => leading[place + j * rank] = entry,
                }
            }
        }
        Self {
            rank,
            orthogonal: (others > 0).then(|| Orthogonal::<D, D>::new(factor.clone(), 0.0)),
            factor,
            places: OVector::<usize, D>::from_column_slice_generic(dim, U1, places),
            ordered,
            floors: OVector::<f64, D>::zeros_generic(dim, U1),
            slopes: OVector::<f64, D>::zeros_generic(dim, U1),
        }
    }

    /// An axis that follows the pivots inherits the rounding of each, times its regression on it.
    fn set_slack(&mut self, found: &Revealed<'_>, centre: &[f64]) {
        let rank = self.rank;
        with_scratch(centre.len() + rank, |scratch| {
            let (rounding, row) = scratch.split_at_mut(centre.len());
            for (centre, &place) in centre.iter().zip(self.places.as_slice()) {
                rounding[place] = ROUNDING * centre.abs().max(f64::MIN_POSITIVE);
            }
            for axis in 0..centre.len() {
                let Some(i) = self.places[axis].checked_sub(rank) else {
                    continue;
                };
                (0..rank).for_each(|j| row[j] = self.factor[(axis, j)]);
                self.subspace().leading.transpose().inverse().apply(row);
                row.iter_mut().for_each(|x| *x = x.abs());
                let inherited = nan_to_infinity(dot(row, &rounding[..rank]));
                let dropped = DROPPED_DEVIATIONS * found.dropped[axis] * found.scales[axis];
                self.floors[i] = rounding[rank + i] + inherited + dropped;
                self.slopes[i] = STRAY * found.scales[axis];
            }
        });
    }

    /// The number D of rows.
    pub fn dim(&self) -> usize {
        self.places.len()
    }

    /// The rank r, which may be 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// A D×r factor F with A = FFᵀ. Its columns span the subspace.
    pub fn factor(&self) -> nalgebra::MatrixView<'_, f64, D, Dyn, Dyn, Dyn> {
        let (rows, entries) = (self.factor.shape_generic().0, self.model().factor.entries);
        let strides = (Dyn(1), Dyn(self.dim()));
        nalgebra::MatrixView::from_slice_with_strides_generic(
            entries,
            rows,
            Dyn(self.rank),
            strides.0,
            strides.1,
        )
    }

    /// The log of the product of the r positive eigenvalues.
    pub fn ln_pseudo_det(&self) -> f64 {
        let root = |j: usize| match &self.orthogonal {
            Some(orthogonal) => orthogonal.roots[j].max(LEAST_POSITIVE),
            None => self.ordered[(j, j)],
        };
        2.0 * ln_product((0..self.rank).map(root))
    }

    /// The dense matrix, which takes O(D²) memory.
    pub fn to_matrix(&self) -> OMatrix<f64, D, D> {
        let mut dense = super::square_zeros(self.factor.shape_generic().0);
        add_gram(self.model().factor, dense.as_mut_slice());
        dense
    }

    #[inline]
    fn model(&self) -> FactorModel<'_> {
        FactorModel {
            factor: Tall::new(self.factor.as_slice(), self.dim(), self.rank),
            weights: None,
        }
    }

    #[inline]
    fn subspace(&self) -> Subspace<'_> {
        let (leading, following) = self.ordered.as_slice().split_at(self.rank * self.rank);
        Subspace {
            places: self.places.as_slice(),
            leading: Triangle::new(leading, self.rank),
            following: Tall::new(following, self.dim() - self.rank, self.rank),
            floors: self.floors.as_slice(),
            slopes: self.slopes.as_slice(),
        }
    }

    #[inline]
    fn support(&self) -> Support<'_> {
        Support {
            subspace: self.subspace(),
            reflections: self.orthogonal.as_ref().map(Orthogonal::reflections),
        }
    }
}

impl<D: Dim> Structure<D> for Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Cache = ();

    const FEW_POINTS: usize = 4;

    fn nullity(&self) -> usize {
        self.dim() - self.rank
    }

    fn ln_determinant(&self) -> f64 {
        self.ln_pseudo_det()
    }

    fn write_variances(&self, zeros: &mut [f64]) {
        Tall::new(self.factor.as_slice(), self.dim(), self.rank).add_row_squares(zeros);
    }

    fn metric(&self) -> impl Metric {
        self.support()
    }

    fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
        self.model().draw_offset(noise, x);
    }

    fn distance(&self, (): &(), centre: &[f64], x: &[f64]) -> f64 {
        let mut distance = 0.0;
        let offset = |axis: usize| x[axis] - centre[axis];
        let inside = self.support().locate(offset, 1.0, |z| distance = dot(z, z));
        if inside { distance } else { f64::INFINITY }
    }

    fn draw_batch(&self, centre: &[f64], noise: &mut dyn Noise, out: PointsMut<'_>) {
        self.model().draw_batch(centre, noise, out);
    }

    /// It is infinite unless the subspaces agree. The columns of F, in the reference's coordinates,
    /// are rotated into a triangle, whose diagonal yields deviances and the rest squares.
    fn discrepancy(&self, reference: &Self) -> f64 {
        let (rank, factor) = (self.rank, self.model().factor);
        if rank != reference.rank {
            return f64::INFINITY;
        }
        with_scratch(rank * rank, |lower| {
            for column in (0..rank).map(|j| factor.column(j)) {
                if !reference.support().locate(
                    |axis| column[axis],
                    1.0,
                    |z| kernel::rank_one_update(lower, z),
                ) {
                    return f64::INFINITY;
                }
            }
            let diagonal = lower.iter_mut().step_by(rank + 1).map(std::mem::take);
            let deviances: f64 = diagonal.map(|root| root_deviance(root, 1.0, 1.0)).sum();
            nan_to_infinity(deviances + dot(lower, lower))
        })
    }
}
