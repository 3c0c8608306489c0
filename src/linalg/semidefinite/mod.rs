//! A positive semi-definite matrix, held as a factor of full column rank.

mod blocks;
mod noise;
mod rank;
mod support;
mod tolerance;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

pub(crate) use self::noise::NoiseLevel;
pub(crate) use self::rank::NEGLIGIBLE;
use self::rank::{Revealed, reveal_covariance, reveal_factor};
use self::support::Support;
use super::covariance::{Metric, Structure};
use super::logs::{ln_product, root_deviance};
use super::low_rank::add_gram;
use super::orthogonal::Orthogonal;
use super::{Allocate, Spd, nan_to_infinity};
use crate::error::{Error, Number, Result};
use crate::kernel::{
    self, FactorModel, Noise, PointsMut, Root, Subspace, Tall, Triangle, View, dot, with_scratch,
};
use crate::special::LEAST_POSITIVE;

/// How far a point may stray from the subspace, in an axis's standard deviations, for each unit of
/// its Mahalanobis distance.
const STRAY: f64 = 1e-8;

/// It may also stray by this many of the standard deviations that the rank leaves out.
const DROPPED_DEVIATIONS: f64 = 8.0;

/// And by this share of the centre, whose rounding it inherits.
const ROUNDING: f64 = 8.0 * f64::EPSILON;

fn rounding_of(x: f64) -> f64 {
    ROUNDING * x.abs().max(f64::MIN_POSITIVE)
}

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
        Self::from_covariance_with(name, matrix, NoiseLevel::of, centre)
    }

    /// [`from_covariance`](Self::from_covariance), which allows for only the noise that `noise_of` finds.
    fn from_covariance_with(
        name: &str,
        matrix: View<'_>,
        noise_of: fn(View<'_>) -> Option<NoiseLevel>,
        centre: &OVector<f64, D>,
    ) -> Result<Self> {
        let mut places = centre.map(|_| usize::MAX);
        reveal_covariance(
            name,
            matrix,
            noise_of,
            places.as_mut_slice(),
            |found, places| Self::from_revealed(&found, places, centre),
        )
    }

    /// The covariance FFᵀ of points around `centre`, for any F with as many rows.
    pub(crate) fn from_factor(factor: View<'_>, centre: &OVector<f64, D>) -> Result<Self> {
        Self::from_factor_with("factor", factor, &|_| NEGLIGIBLE, centre)
    }

    /// [`from_factor`](Self::from_factor), where the `negligible` share of each row does not add to the rank.
    pub(crate) fn from_factor_with(
        name: &str,
        factor: View<'_>,
        negligible: &dyn Fn(usize) -> f64,
        centre: &OVector<f64, D>,
    ) -> Result<Self> {
        let mut places = centre.map(|_| usize::MAX);
        reveal_factor(
            name,
            factor,
            negligible,
            places.as_mut_slice(),
            |found, places| Self::from_revealed(&found, places, centre),
        )
    }

    fn from_revealed(found: &Revealed<'_>, places: &mut [usize], centre: &OVector<f64, D>) -> Self {
        let (dim, rank) = (centre.shape_generic().0, found.factor.columns);
        let entry = |axis: usize, j| found.factor.column(j)[axis] * found.scales[axis];
        let mut result = Self::from_pivoted(dim, rank, places, entry);
        for axis in 0..dim.value() {
            if let Some(i) = result.places[axis].checked_sub(rank) {
                result.floors[i] = DROPPED_DEVIATIONS * found.dropped[axis] * found.scales[axis];
                result.slopes[i] = STRAY * found.scales[axis];
            }
        }
        result.add_rounding_of(centre.as_slice());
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

    /// Lets a point stray by the rounding of numbers of these `sizes`, one for each axis.
    pub(crate) fn add_rounding_of(&mut self, sizes: &[f64]) {
        with_scratch(sizes.len(), |rounding| {
            rounding
                .iter_mut()
                .zip(sizes)
                .for_each(|(to, &size)| *to = rounding_of(size));
            self.add_slack(rounding);
        });
    }

    /// Lets a point stray from the subspace as far as these `errors` in its axes can take it.
    pub(crate) fn add_slack(&mut self, errors: &[f64]) {
        let mut floors = self.floors.clone();
        self.for_each_stray(errors, &mut |axis, stray| {
            floors[self.places[axis] - self.rank] += stray
        });
        self.floors = floors;
    }

    /// Hands `take` each axis that follows the pivots, and how far the `errors` can take it from the
    /// subspace. It inherits the error of each pivot, times its regression on it.
    fn for_each_stray(&self, errors: &[f64], take: &mut dyn FnMut(usize, f64)) {
        let rank = self.rank;
        with_scratch(self.dim() + rank, |scratch| {
            let (ordered, row) = scratch.split_at_mut(self.dim());
            (0..self.dim()).for_each(|axis| ordered[self.places[axis]] = errors[axis]);
            for axis in (0..self.dim()).filter(|&axis| self.places[axis] >= rank) {
                (0..rank).for_each(|j| row[j] = self.factor[(axis, j)]);
                self.subspace().leading.transpose().inverse().apply(row);
                row.iter_mut().for_each(|x| *x = x.abs());
                take(
                    axis,
                    errors[axis] + nan_to_infinity(dot(row, &ordered[..rank])),
                );
            }
        });
    }

    /// Refuses a point, under this `name`, that is off the subspace through `centre`.
    pub(crate) fn check_contains(&self, name: &str, centre: &[f64], x: &[f64]) -> Result<()> {
        let Some((axis, gap)) = self.support().stray_axis(centre, x) else {
            return Ok(());
        };
        let requirement = format!("be {}, which the others determine", Number(x[axis] + gap));
        Err(Error::out_of_range(
            format_args!("{name}[{axis}]"),
            x[axis],
            requirement,
        ))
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

    /// [`factor`](Self::factor), as the kernels take it.
    #[inline]
    pub(crate) fn columns(&self) -> Tall<'_> {
        self.model().factor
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

/// The same matrix, of rank D.
impl<D: Dim> From<&Spd<D>> for Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn from(matrix: &Spd<D>) -> Self {
        let (dim, lower) = (matrix.dim_generic(), matrix.cholesky());
        let mut places = OVector::<usize, D>::from_fn_generic(dim, U1, |axis, _| axis);
        Self::from_pivoted(dim, dim.value(), places.as_mut_slice(), |axis, j| {
            lower[(axis, j)]
        })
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

    #[inline(always)]
    fn as_root(&self) -> Root<'_> {
        Root::Subspace(self.model().factor, self.subspace())
    }

    fn draw_offset(&self, noise: &mut (impl Noise + ?Sized), x: &mut [f64]) {
        self.model().draw_offset(noise, x);
    }

    fn distance(&self, (): &(), centre: &[f64], x: &[f64]) -> f64 {
        let mut distance = 0.0;
        let offset = |axis: usize| x[axis] - centre[axis];
        let stray = self.support().locate(offset, 1.0, |z| distance = dot(z, z));
        if stray.is_none() {
            distance
        } else {
            f64::INFINITY
        }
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
                if reference
                    .support()
                    .locate(
                        |axis| column[axis],
                        1.0,
                        |z| kernel::rank_one_update(lower, z),
                    )
                    .is_some()
                {
                    return f64::INFINITY;
                }
            }
            let diagonal = lower.iter_mut().step_by(rank + 1).map(std::mem::take);
            let deviances: f64 = diagonal.map(|root| root_deviance(root, 1.0, 1.0)).sum();
            nan_to_infinity(deviances + dot(lower, lower))
        })
    }
}
