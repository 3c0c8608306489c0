//! Batches in which a NaN is a missing entry: their scores, and their gaps filled or drawn.

mod complete;
mod patterns;

use nalgebra::{DVector, DefaultAllocator, Dim};
use rand::Rng;

use self::patterns::{Pattern, Patterns, block_size};
use super::batch::collect;
use super::{DegenerateGaussian, MultivariateGaussian};
use crate::arguments::EntriesMut;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::{
    Noise, Orientation, Points, Tall, gaussian_noise, read_points_of, with_doubles, with_fused,
    write_points,
};
use crate::linalg::{Allocate, AsBatch, AsBatchMut, AsVectorMut, saturate};
use crate::special::Double;

/// What is wanted beside each point's score.
pub(crate) enum Task<'a> {
    Score,
    /// The conditional mean of each gap.
    Fill,
    /// A conditional draw of each point's gaps.
    Draw(&'a mut dyn Noise),
    /// The conditional means, and the sum of the conditional covariances, in the lower triangle of this
    /// D×D matrix. In one float it would lose the narrow directions of collinear axes.
    Expect(&'a mut [Double]),
}

impl Task<'_> {
    /// Takes note of the `factor` of a pattern's conditional covariance.
    fn add_spread(&mut self, pattern: &Pattern<'_>, factor: Tall<'_>) {
        let Self::Expect(sum) = self else { return };
        let (dim, missing) = (pattern.order.len(), &pattern.order[pattern.observed..]);
        let (count, size) = (pattern.members.len() as f64, missing.len());
        with_doubles(size, |mut products| {
            with_fused(
                #[inline(always)]
                || {
                    for j in 0..size {
                        let mut own = products.part(j..size);
                        own.update(
                            #[inline(always)]
                            |_, _| Double::ZERO,
                        );
                        for k in 0..factor.columns {
                            let column = &factor.column(k)[j..][..own.len()];
                            if column[0] != 0.0 {
                                own.update(
                                    #[inline(always)]
                                    |i, sum| sum + Double::product(column[0], column[i]),
                                );
                            }
                        }
                        for (i, &axis) in missing[j..].iter().enumerate() {
                            let sum = &mut sum[axis + missing[j] * dim];
                            *sum = *sum + own.get(i).scaled(count);
                        }
                    }
                },
            )
        });
    }

    /// Replaces `normals` by `count` new ones, if draws are wanted. Otherwise it leaves none.
    fn draw(&mut self, count: usize, normals: &mut Vec<f64>) {
        normals.clear();
        if let Self::Draw(noise) = self {
            normals.resize(count, 0.0);
            noise.normals(normals);
        }
    }
}

/// A Gaussian that can deal with gaps.
pub(crate) trait Complete {
    /// Does a `task` for a pattern's points, which `values` holds among others, end to end. Their
    /// `scores` are 0 at first.
    fn complete(
        &mut self,
        pattern: Pattern<'_>,
        task: &mut Task<'_>,
        values: &mut [f64],
        scores: &mut [f64],
    ) -> Result<()>;
}

/// What is handed a chunk's first index, its points end to end, and their scores.
type Visitor<'a> = dyn FnMut(usize, &mut [f64], &[f64]) -> Result<()> + 'a;

/// Does a `task` for all the `points`, a chunk at a time.
pub(crate) fn for_each_chunk(
    gaussian: &mut dyn Complete,
    points: Points<'_>,
    task: &mut Task<'_>,
    visit: &mut Visitor<'_>,
) -> Result<()> {
    let (mut work, mut first) = (Work::default(), 0);
    while first < points.count() {
        let rest = points.part(0..points.dim(), first..points.count());
        let (values, scores) = work.run(gaussian, rest, task)?;
        visit(first, values, scores)?;
        first += scores.len();
    }
    Ok(())
}

/// The memory of one chunk.
#[derive(Default)]
struct Work {
    values: Vec<f64>,
    scores: Vec<f64>,
    patterns: Patterns,
}

impl Work {
    /// Does a `task` for a first chunk of the `points`. Returns those end to end, and their scores.
    fn run(
        &mut self,
        gaussian: &mut dyn Complete,
        points: Points<'_>,
        task: &mut Task<'_>,
    ) -> Result<(&mut [f64], &[f64])> {
        let (dim, count) = (
            points.dim(),
            self.patterns.read_chunk(points, &mut self.values),
        );
        let values = &mut self.values[..dim * count];
        self.scores.clear();
        self.scores.resize(count, 0.0);
        self.patterns
            .try_for_each(dim, count == points.count(), |pattern| {
                gaussian.complete(pattern, task, values, &mut self.scores)
            })?;
        Ok((values, &self.scores))
    }
}

/// Refuses the first point that has no density, from the `first` of the `points` on. Nothing can be
/// said of its gaps.
pub(crate) fn check_possible(points: Points<'_>, first: usize, scores: &[f64]) -> Result<()> {
    if scores
        .iter()
        .fold(true, |all, score| all & (score.abs() < f64::INFINITY))
    {
        return Ok(());
    }
    let at = scores.iter().take_while(|score| score.is_finite()).count();
    check_not_infinite(points)?;
    let message = format!(
        "data has the density 0 at the observed entries of point {}",
        first + at
    );
    Err(Error::new(ErrorKind::OutOfRange, message))
}

/// Refuses an infinite entry, and returns the greatest size of one that is not NaN.
fn check_not_infinite(points: Points<'_>) -> Result<f64> {
    let (dim, mut values, mut size) = (points.dim(), Vec::new(), 0.0);
    for first in (0..points.count()).step_by(block_size(dim)) {
        let range = first..points.count().min(first + block_size(dim));
        values.resize(dim * range.len(), 0.0);
        points
            .part(0..dim, range.clone())
            .copy_to_columns(&mut values);
        size = values
            .iter()
            .fold(size, |size, x| if x.abs() > size { x.abs() } else { size });
        if size == f64::INFINITY
            && let Some(at) = values.iter().position(|x| x.is_infinite())
        {
            let (row, column) = points.index(at % dim, range.start + at / dim);
            return Err(Error::out_of_range(
                format_args!("data[{row}, {column}]"),
                values[at],
                "be finite, or NaN if it is missing",
            ));
        }
    }
    Ok(size)
}

fn score(gaussian: &mut dyn Complete, points: Points<'_>, mut out: EntriesMut<'_>) -> Result<()> {
    for_each_chunk(
        gaussian,
        points,
        &mut Task::Score,
        &mut |first, _, scores| {
            out.write(first, scores);
            Ok(())
        },
    )
}

/// Replaces the gaps of a batch. A Gaussian that `is_singular` may find a point impossible.
fn replace_gaps(
    (gaussian, dim, is_singular): (&mut dyn Complete, usize, bool),
    data: &mut (impl AsBatchMut + ?Sized),
    orientation: Orientation,
    mut task: Task<'_>,
) -> Result<()> {
    read_points_of("data", data, orientation, dim, |points| {
        if check_not_infinite(points)? < 1e100 && !is_singular {
            return Ok(());
        }
        for_each_chunk(
            gaussian,
            points,
            &mut Task::Score,
            &mut |first, _, scores| check_possible(points, first, scores),
        )
    })?;
    let mut work = Work::default();
    write_points("data", data, orientation, dim, |_, mut points| {
        let (count, mut first) = (points.read().count(), 0);
        while first < count {
            let (values, scores) = work.run(
                gaussian,
                points.read().part(0..dim, first..count),
                &mut task,
            )?;
            saturate(values);
            points
                .part(0..dim, first..first + scores.len())
                .copy_from(values);
            first += scores.len();
        }
        Ok(())
    })
}

/// Writes the calls of one orientation, which forward to `fn completer`.
macro_rules! missing_calls {
    ($gaussian:ident) => {
        impl<D: Dim> $gaussian<D>
        where
            DefaultAllocator: Allocate<D>,
        {
            missing_calls!(@ Rows, "row of an N×D", ln_pdf_observed_rows, ln_pdf_observed_rows_into, fill_rows, impute_rows);
            missing_calls!(@ Columns, "column of a D×N", ln_pdf_observed_columns, ln_pdf_observed_columns_into, fill_columns, impute_columns);

            fn is_singular(&self) -> bool {
                crate::linalg::Structure::nullity(&self.shape.spread) > 0
            }
        }
    };
    (@ $orientation:ident, $each:literal, $score:ident, $into:ident, $fill:ident, $impute:ident) => {
        #[doc = concat!("The marginal log-density of the entries that are not NaN, in each ", $each, " [batch](AsBatch).")]
        /// A point with nothing observed scores 0.
        pub fn $score(&self, data: &(impl AsBatch + ?Sized)) -> Result<DVector<f64>> {
            read_points_of("data", data, Orientation::$orientation, self.dim(), |points| {
                collect(points.count(), |out| score(&mut self.completer(), points, out))
            })
        }

        #[doc = concat!("[`", stringify!($score), "`](Self::", stringify!($score), "), into a buffer of length N.")]
        pub fn $into(&self, data: &(impl AsBatch + ?Sized), out: &mut (impl AsVectorMut + ?Sized)) -> Result<()> {
            read_points_of("data", data, Orientation::$orientation, self.dim(), |points| {
                score(&mut self.completer(), points, out.as_entries_mut().checked("out", points.count())?)
            })
        }

        #[doc = concat!("Replaces each NaN by its conditional mean, given the rest of its ", $each, " [batch](AsBatchMut).")]
        pub fn $fill(&self, data: &mut (impl AsBatchMut + ?Sized)) -> Result<()> {
            replace_gaps((&mut self.completer(), self.dim(), self.is_singular()), data, Orientation::$orientation, Task::Fill)
        }

        #[doc = concat!("Replaces the NaNs in each ", $each, " [batch](AsBatchMut) by a joint draw, given its other entries.")]
        pub fn $impute<G: Rng + ?Sized>(&self, rng: &mut G, data: &mut (impl AsBatchMut + ?Sized)) -> Result<()> {
            let gaussian = (&mut self.completer() as &mut dyn Complete, self.dim(), self.is_singular());
            replace_gaps(gaussian, data, Orientation::$orientation, Task::Draw(&mut gaussian_noise(rng)))
        }
    };
}

missing_calls!(MultivariateGaussian);
missing_calls!(DegenerateGaussian);
