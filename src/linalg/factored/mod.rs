//! A Gaussian of any rank in the form that the square-root step takes, and its linear maps.

mod observe;
mod tiny;
mod vague;

pub(crate) use tiny::is_tiny;
#[cfg(feature = "serde")]
pub(crate) use vague::Low;

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::dependence::{Dependence, check_independent};
use super::semidefinite::NEGLIGIBLE;
use super::{Allocate, Semidefinite, Spd, nan_to_infinity, square_zeros, write_row_lengths};
use crate::error::Result;
use crate::kernel::{
    Array, Orientation, Points, Rank, Root, Rows, Step, Tall, Triangle, Unpacked, View,
    times_transpose, view, with_scratch,
};

/// The rounding of a sum of a few terms, each some standard deviations out, as a share of one deviation.
const OFFSET_ROUNDING: f64 = 256.0 * f64::EPSILON;

/// The law of mean + Lz, for a lower triangle L and independent sources z whose variances are the
/// `weights`. Any of those may be 0, and so may L's diagonal.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Factored<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    pub mean: OVector<f64, D>,
    pub lower: OMatrix<f64, D, D>,
    pub weights: OVector<f64, D>,
    /// The second floats, after a [`vague`] start.
    pub low: Option<vague::Low<D>>,
    /// A bound on the rounding that each axis's mean has gathered while the law was singular. An
    /// exact reading may differ by that much from what is certain.
    pub drift: OVector<f64, D>,
    /// For a smoother, the sources of the time before as c + Bz: first c, and then B.
    pub link: Vec<f64>,
}

/// A Gaussian term: its mean, and the factor of its covariance.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    pub mean: &'a [f64],
    pub root: Root<'a>,
}

impl Term<'_> {
    #[inline(always)]
    fn rank(&self) -> Rank {
        if self.root.is_definite() {
            Rank::Full
        } else {
            Rank::Judged
        }
    }

    /// Writes over a lower triangle the factor of the covariance. A column is 0 if its diagonal entry is.
    pub(crate) fn write_lower(&self, rank: Rank, lower: &mut [f64]) {
        let dim = self.mean.len();
        let step = Step {
            state: Rows::default(),
            weights: &[],
            map: Tall::new(&[], dim, 0),
            offset: self.mean,
            noise: &self.root,
            rank,
            carried: Default::default(),
            carries_noise: false,
        };
        step.run(|array| {
            array.copy_lower::<false>((0, 0), (dim, dim), lower);
            take_weights(lower, &array.weights[..dim]);
        });
    }
}

/// Multiplies each column of a factor by the root of its weight.
#[inline]
pub(crate) fn take_weights(factor: &mut [f64], weights: &[f64]) {
    let rows = factor.len() / weights.len();
    for (column, weight) in factor.chunks_exact_mut(rows).zip(weights) {
        let root = weight.sqrt();
        column.iter_mut().for_each(|x| *x *= root);
    }
}

/// Runs `body` on a matrix with at least one row, which is copied only if it has gaps.
#[inline(always)]
pub(crate) fn with_tall<T>(matrix: &View<'_>, body: impl FnOnce(Tall<'_>) -> T) -> T {
    let (rows, columns) = matrix.shape();
    let points = Points::new(matrix, Orientation::Columns);
    if let Some(entries) = points.as_slice() {
        return body(Tall::new(entries, rows, columns));
    }
    with_scratch(rows * columns, |copy| {
        for (j, column) in copy.chunks_exact_mut(rows).enumerate() {
            (0..rows).for_each(|i| column[i] = matrix[(i, j)]);
        }
        body(Tall::new(copy, rows, columns))
    })
}

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The point mass at 0.
    #[inline]
    pub(crate) fn zeros(dim: D) -> Self {
        let zeros = OVector::<f64, D>::zeros_generic(dim, U1);
        Self {
            mean: zeros.clone(),
            lower: square_zeros(dim),
            weights: zeros.clone(),
            low: None,
            drift: zeros,
            link: Vec::new(),
        }
    }

    #[inline]
    pub(crate) fn new(dim: D, law: Term<'_>) -> Self {
        let mut result = Self::zeros(dim);
        result.mean.copy_from_slice(law.mean);
        match law.root {
            Root::Triangular(map) if !map.solve => {
                result.lower.as_mut_slice().copy_from_slice(map.lower)
            }
            _ => law.write_lower(law.rank(), result.lower.as_mut_slice()),
        }
        for i in 0..dim.value() {
            result.weights[i] = f64::from(result.lower[(i, i)] != 0.0);
            result.drift[i] = law.root.slack(i);
        }
        result
    }

    #[inline(always)]
    pub(crate) fn dim(&self) -> usize {
        self.mean.len()
    }

    /// The step that takes this law through Mx + ε, and carries nothing else.
    #[inline(always)]
    pub(crate) fn step<'a>(&'a self, map: Tall<'a>, noise: &'a Term<'a>) -> Step<'a> {
        Step {
            state: Rows {
                mean: self.mean.as_slice(),
                factor: self.lower.as_slice(),
            },
            weights: self.weights.as_slice(),
            map,
            offset: noise.mean,
            noise: &noise.root,
            rank: noise.rank(),
            carried: Default::default(),
            carries_noise: false,
        }
    }

    /// The law of Mx + ε.
    #[inline]
    pub(crate) fn mapped<R: Dim>(&self, map: Tall<'_>, noise: Term<'_>) -> Factored<R>
    where
        DefaultAllocator: Allocate<R>,
    {
        let mut result = Factored::<R>::zeros(R::from_usize(map.rows));
        let step = self.step(map, &noise);
        step.run(|array| result.read::<false>(array));
        if result.is_singular() {
            let drift = result.drift.as_mut_slice();
            // A point of this law is rounded in proportion to its offset too.
            let mut errors = &self.drift * 0.0;
            write_row_lengths(self.factor().as_slice(), errors.as_mut_slice());
            errors = errors * OFFSET_ROUNDING + &self.drift;
            carry_drift(&step, errors.as_slice(), f64::INFINITY, drift);
        }
        result
    }

    /// Becomes the law of the pivot rows of an array, with no drift.
    #[inline(always)]
    pub(crate) fn read<const TINY: bool>(&mut self, array: &Array<'_>) {
        self.read_block::<TINY>(array, (0, 0), self.dim());
        self.drift.as_mut_slice().fill(0.0);
    }

    /// [`read`](Self::read), with the link if the `step` has carried the sources.
    #[inline(always)]
    pub(crate) fn read_advanced(&mut self, step: &Step<'_>, array: &Array<'_>) {
        self.read::<false>(array);
        if !step.carried[1].mean.is_empty() {
            self.read_link(array, 0, self.dim());
        }
    }

    /// Becomes the `prior` that an array has carried, and conditioned on so many readings.
    #[inline(always)]
    fn read_posterior<const TINY: bool>(&mut self, array: &Array<'_>, prior: &Self, count: usize) {
        let (dim, reach) = (self.dim(), array.reach);
        self.read_block::<TINY>(array, (array.tops[0], count), reach);
        if reach < dim {
            self.lower.as_mut_slice()[reach * dim..]
                .copy_from_slice(&prior.lower.as_slice()[reach * dim..]);
            self.weights.as_mut_slice()[reach..]
                .copy_from_slice(&prior.weights.as_slice()[reach..]);
        }
        self.drift
            .as_mut_slice()
            .copy_from_slice(prior.drift.as_slice());
    }

    /// Takes the mean and so many `columns` from an array, given their first row and column.
    #[inline(always)]
    fn read_block<const TINY: bool>(
        &mut self,
        array: &Array<'_>,
        (row, column): (usize, usize),
        columns: usize,
    ) {
        let dim = self.dim();
        array.copy_lower::<TINY>((row, column), (dim, columns), self.lower.as_mut_slice());
        self.mean
            .as_mut_slice()
            .copy_from_slice(&array.mean[row..][..dim]);
        self.weights.as_mut_slice()[..columns].copy_from_slice(&array.weights[column..][..columns]);
        self.low = None;
    }

    #[inline]
    pub(crate) fn is_singular(&self) -> bool {
        (0..self.dim()).any(|i| self.weights[i] == 0.0 || self.lower[(i, i)] == 0.0)
    }

    /// The lower factor of the covariance, whose diagonal is not negative.
    #[inline]
    pub(crate) fn factor(&self) -> OMatrix<f64, D, D> {
        let mut lower = self.lower.clone();
        take_weights(lower.as_mut_slice(), self.weights.as_slice());
        lower
    }

    /// The mean and the covariance of a law that is not singular.
    #[inline]
    pub(crate) fn into_definite(mut self) -> (OVector<f64, D>, Spd<D>) {
        take_weights(self.lower.as_mut_slice(), self.weights.as_slice());
        (self.mean, Spd::from_parts(self.lower, false))
    }

    /// The covariance, given a finite mean.
    pub(crate) fn to_semidefinite(&self) -> Result<Semidefinite<D>> {
        let factor = self.factor();
        if self.is_singular() || check_rows(&factor).is_err() {
            let mut result = Semidefinite::from_factor_with(
                "the result's factor",
                view(&factor),
                &|_| NEGLIGIBLE,
                &self.mean,
            )?;
            result.add_slack(self.drift.as_slice());
            Ok(result)
        } else {
            Ok(Semidefinite::from(&Spd::from_parts(factor, false)))
        }
    }
}

/// Adds to `out` the drift of a step's Mx + ε. It takes on that of x times at most `gain`, and the
/// rounding of its own terms. The drifts that [integrate](is_integrator) add up in full.
pub(crate) fn carry_drift(step: &Step<'_>, drift: &[f64], gain: f64, out: &mut [f64]) {
    for (k, &drift) in drift.iter().enumerate().filter(|(_, drift)| **drift > 0.0) {
        for (out, m) in out.iter_mut().zip(step.map.column(k)) {
            *out = out.max(m.abs().min(gain) * drift);
        }
    }
    for i in (0..out.len()).filter(|&i| is_integrator(step.map, i)) {
        let terms = (i..drift.len()).map(|k| step.map.column(k)[i].abs() * drift[k]);
        out[i] = out[i].max(terms.sum());
    }
    add_rounding(step, out);
    for (i, out) in out.iter_mut().enumerate() {
        *out = out.max(step.noise.slack(i)).min(f64::MAX);
    }
}

/// Whether a square map is upper triangular at axis i, as in a trend or a tracker. No loop then leads back
/// to it, around which a sum of sizes would grow far faster than the error.
fn is_integrator(map: Tall<'_>, i: usize) -> bool {
    map.rows == map.columns
        && map.column(i)[i + 1..].iter().all(|&m| m == 0.0)
        && (0..i).rev().all(|k| map.column(k)[i] == 0.0)
}

/// Adds to `out` the rounding of the terms in the mean of a step's Mx + ε.
fn add_rounding(step: &Step<'_>, out: &mut [f64]) {
    add_multiple_of_sizes(f64::EPSILON, step.offset, out);
    add_sizes(step.map, step.state.mean, f64::EPSILON, out);
}

/// Adds `factor` times |M||x| to `out`.
fn add_sizes(map: Tall<'_>, x: &[f64], factor: f64, out: &mut [f64]) {
    if let [out] = out {
        let terms = x.iter().zip(map.entries);
        return *out += terms.map(|(x, m)| (factor * x * m).abs()).sum::<f64>();
    }
    for (k, x) in x.iter().enumerate() {
        add_multiple_of_sizes(factor * x.abs(), map.column(k), out);
    }
}

/// Adds `factor` times |x| to `out`.
#[inline]
fn add_multiple_of_sizes(factor: f64, x: &[f64], out: &mut [f64]) {
    out.iter_mut()
        .zip(x)
        .for_each(|(out, x)| *out += factor * x.abs());
}

/// Refuses a lower factor whose rows are dependent to within their rounding.
pub(crate) fn check_rows<D: Dim>(lower: &OMatrix<f64, D, D>) -> Result<(), Dependence>
where
    DefaultAllocator: Allocate<D>,
{
    let mut lengths = OVector::<f64, D>::zeros_generic(lower.shape_generic().0, U1);
    write_row_lengths(lower.as_slice(), lengths.as_mut_slice());
    check_independent("row", lower.as_slice(), lengths.as_slice())
}

/// FFᵀ, for a `factor` F.
pub(crate) fn gram<D: Dim>(dim: D, factor: Unpacked<'_>) -> OMatrix<f64, D, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut square = square_zeros(dim);
    match factor.is_lower {
        true => times_transpose(
            Triangle::new(factor.matrix.entries, dim.value()),
            square.as_mut_slice(),
        ),
        false => factor.times_transpose(factor, square.as_mut_slice()),
    }
    // No entry exceeds the diagonal, so an overflow shows there.
    if !square
        .as_slice()
        .iter()
        .step_by(dim.value() + 1)
        .all(|x| x.is_finite())
    {
        square.apply(|x| *x = nan_to_infinity(*x));
    }
    square
}

/// The diagonal of [`gram`].
pub(crate) fn row_squares<D: Dim>(dim: D, factor: Tall<'_>) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut sums = OVector::<f64, D>::zeros_generic(dim, U1);
    factor.add_row_squares(sums.as_mut_slice());
    sums.map(nan_to_infinity)
}
