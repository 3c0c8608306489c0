//! The Kalman smoother, and draws of whole paths.
//!
//! The filter holds each state as m + Lz, for independent sources z. A step rotates the sources, and
//! the same rotation gives the old ones as c + Bz′ + Eu, where z′ are the new sources and u is
//! independent of all that follows. So the sources form a chain backwards in time, whose matrices are
//! blocks of rotations. This is de Jong's recursion (1989) in the filter's own coordinates: it
//! inverts no covariance, and subtracts none.

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage};
use rand::Rng;

use super::{KalmanFilter, Smoothed};
use crate::error::Result;
use crate::family::vector::{DegenerateGaussian, VectorGaussian};
use crate::kernel::{
    self, Array, Noise, Orientation, Rank, Root, Rows, Tall, Unpacked, gaussian_noise, view,
    write_points,
};
use crate::linalg::factored::{Factored, Term, take_weights};
use crate::linalg::{Allocate, AsBatchMut, AsVector, Covariance};

/// A [`KalmanFilter`] that records its steps, and so knows the law of every state given all the
/// readings.
///
/// The first state is at time 0, and each [`advance`](Self::advance) starts another. Time and memory
/// are in proportion to their number T.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// // A random walk that is seen exactly at times 0 and 2.
/// let step = SphericalGaussian::from_variance([0.0], 1.0)?;
/// let exact = DegenerateGaussian::from_covariance([0.0], matrix![0.0])?;
/// let mut smoother = KalmanSmoother::new(&step);
/// smoother.observe(&matrix![1.0], &exact, &[1.0])?;
/// smoother.advance(&matrix![1.0], &step)?;
/// smoother.advance(&matrix![1.0], &step)?;
/// smoother.observe(&matrix![1.0], &exact, &[4.0])?;
///
/// let smoothed = smoother.smooth();
/// assert!((smoothed.mean(1)[0] - 2.5).abs() < 1e-14 && (smoothed.variances(1)[0] - 0.5).abs() < 1e-14);
/// let path = smoother.sample_columns(&mut bartlett::rand::rng());
/// assert!((path[(0, 2)] - 4.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KalmanSmoother<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    pub(crate) filter: KalmanFilter<D>,
    /// The parts of each [`Time`] but the present one, end to end.
    record: Vec<f64>,
    /// Where each starts.
    starts: Vec<usize>,
    /// The sources as variables: a mean of zeros, and the identity.
    sources: Vec<f64>,
}

/// One time's state m + Lz, given the readings up to it.
#[derive(Clone, Copy)]
pub(crate) struct Time<'a> {
    pub mean: &'a [f64],
    pub lower: &'a [f64],
    /// The c and B of the time before, which time 0 lacks.
    pub link: &'a [f64],
    /// The columns of E, which the present time lacks.
    pub residual: &'a [f64],
}

impl<D: Dim> KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Starts from the law of the state at time 0, which is any vector Gaussian.
    pub fn new(initial: &VectorGaussian<D, impl Covariance<D>>) -> Self {
        Self::from_parts(KalmanFilter::new(initial), [])
    }

    /// From the present state, and the times before it.
    pub(crate) fn from_parts<'a>(
        filter: KalmanFilter<D>,
        past: impl IntoIterator<Item = Time<'a>>,
    ) -> Self {
        let dim = filter.dim();
        let mut sources = vec![0.0; dim * (dim + 1)];
        sources[dim..]
            .iter_mut()
            .step_by(dim + 1)
            .for_each(|x| *x = 1.0);
        let (mut record, mut starts) = (Vec::new(), Vec::new());
        for time in past {
            starts.push(record.len());
            record.extend([time.residual, time.link, time.lower, time.mean].concat());
        }
        Self {
            filter,
            record,
            starts,
            sources,
        }
    }

    /// [`KalmanFilter::observe`]. A time may have any number of readings.
    #[inline]
    pub fn observe<R: Dim, C: Dim, M: Dim>(
        &mut self,
        h: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        noise: &VectorGaussian<M, impl Covariance<M>>,
        y: &(impl AsVector + ?Sized),
    ) -> Result<f64>
    where
        DefaultAllocator: Allocator<M>,
    {
        let y = y.as_entries();
        self.filter
            .check_readings(h.shape(), noise.dim(), y.len())?;
        self.filter.observe_any(&view(h), &noise.term(), y)
    }

    /// [`KalmanFilter::advance`], which starts the next time.
    pub fn advance<R: Dim, C: Dim, M: Dim>(
        &mut self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        disturbance: &VectorGaussian<M, impl Covariance<M>>,
    ) -> Result<()>
    where
        DefaultAllocator: Allocator<M>,
    {
        let (dim, start, record) = (self.filter.dim(), self.record.len(), &mut self.record);
        let (mean, factor) = self.sources.split_at(dim);
        let read = |array: &Array<'_>, next: &mut Factored<D>| {
            next.read_link(array, 0, dim);
            for (j, weight) in array.weights.iter().enumerate().skip(dim) {
                if *weight != 0.0 {
                    let (root, column) = (weight.sqrt(), &array.column(j)[array.tops[1]..][..dim]);
                    record.extend(column.iter().map(|x| root * x));
                }
            }
        };
        self.filter
            .with_transition(&view(a), disturbance.dim(), |filter, a| {
                filter.advance_carrying(a, &disturbance.term(), &Rows { mean, factor }, read)
            })
            .inspect_err(|_| self.record.truncate(start))?;
        let left = self.filter.previous();
        for part in [&left.link[..], left.lower.as_slice(), left.mean.as_slice()] {
            self.record.extend_from_slice(part);
        }
        self.starts.push(start);
        kernel::keep_when_freed(4 * self.record.capacity());
        Ok(())
    }

    pub(crate) fn time(&self, t: usize) -> Time<'_> {
        let Some(&start) = self.starts.get(t) else {
            let state = self.filter.current();
            return Time {
                mean: state.mean.as_slice(),
                lower: state.lower.as_slice(),
                link: &state.link,
                residual: &[],
            };
        };
        let (dim, end) = (
            self.dim(),
            self.starts.get(t + 1).copied().unwrap_or(self.record.len()),
        );
        let mut parts = &self.record[start..end];
        let mut last = |length: usize| {
            let part;
            (parts, part) = parts.split_at(parts.len() - length);
            part
        };
        let (mean, lower, link) = (last(dim), last(dim * dim), last(t.min(1) * dim * (dim + 1)));
        Time {
            mean,
            lower,
            link,
            residual: parts,
        }
    }

    /// The means of the present sources.
    fn present_centre(&self) -> Vec<f64> {
        let means = self.filter.current().source_means.as_ref();
        means.map_or_else(|| vec![0.0; self.dim()], |means| means.as_slice().to_vec())
    }

    /// The length D of the state.
    pub fn dim(&self) -> usize {
        self.filter.dim()
    }

    /// The number T of times, which is one more than the number of advances.
    pub fn times(&self) -> usize {
        self.starts.len() + 1
    }

    /// The mean of the present state.
    pub fn mean(&self) -> OVector<f64, D> {
        self.filter.mean()
    }

    /// The variance of each axis of the present state.
    pub fn variances(&self) -> OVector<f64, D> {
        self.filter.variances()
    }

    /// The covariance of the present state, as a dense matrix.
    pub fn covariance(&self) -> OMatrix<f64, D, D> {
        self.filter.covariance()
    }

    /// The law of the present state.
    pub fn state(&self) -> Result<DegenerateGaussian<D>> {
        self.filter.state()
    }

    /// The log-likelihood of all the readings so far.
    pub fn ln_evidence(&self) -> f64 {
        self.filter.ln_evidence()
    }

    /// The moments of every state, given all the readings so far, in O(TD³).
    pub fn smooth(&self) -> Smoothed<D> {
        let (dim, present) = (self.dim(), self.filter.current());
        let mut smoothed = Smoothed::with_room(present.mean.shape_generic().0, self.times());
        // The sources at time t are centre + Sw, for standard normal w. Those of the time before have the
        // factor [BS E]. A small one grows for a few times, since to triangularise it is a long serial chain.
        let widest = dim * if dim <= 32 { dim + dim / 2 } else { dim };
        let (mut centre, mut spread) = (self.present_centre(), self.sources[dim..].to_vec());
        take_weights(&mut spread, present.weights.as_slice());
        let (mut earlier, mut columns, mut is_lower) = (centre.clone(), Vec::new(), true);
        let (mut time, mut lagged) = (self.time(self.times() - 1), 0);
        for t in (0..self.times()).rev() {
            let (lower, sources) = (
                Unpacked::new(time.lower, dim, true),
                Unpacked::new(&spread, dim, is_lower),
            );
            let [mean, factor, loadings] = smoothed.prepend(spread.len(), lagged, is_lower);
            mean.copy_from_slice(time.mean);
            lower.matrix.add_product_wide(&centre, mean);
            lower.times(sources, factor);
            if lagged > 0 {
                lower.times(Unpacked::new(&columns[..lagged], dim, false), loadings);
            }
            let Some((shift, gain)) = time.link.split_at_checked(dim) else {
                break;
            };
            let gain = Unpacked::new(gain, dim, false);
            earlier.copy_from_slice(shift);
            gain.matrix.add_product_wide(&centre, &mut earlier);
            std::mem::swap(&mut centre, &mut earlier);

            time = self.time(t - 1);
            columns.resize(spread.len(), 0.0);
            gain.times(sources, &mut columns);
            columns.extend_from_slice(time.residual);
            is_lower = columns.len() > widest;
            lagged = if is_lower { spread.len() } else { 0 };
            if is_lower {
                let root = Root::of_columns(Tall::new(&columns, dim, columns.len() / dim));
                spread.clear();
                spread.resize(dim * dim, 0.0);
                Term {
                    mean: &centre,
                    root,
                }
                .write_lower(Rank::Ignored, &mut spread);
            } else {
                std::mem::swap(&mut spread, &mut columns);
            }
        }
        smoothed
    }

    /// One joint draw of all the states, given all the readings so far, as the columns of a D×T
    /// matrix. It takes O(TD²).
    pub fn sample_columns<G: Rng + ?Sized>(&self, rng: &mut G) -> OMatrix<f64, D, Dyn>
    where
        DefaultAllocator: Allocator<D, Dyn>,
    {
        let dim = self.filter.current().mean.shape_generic().0;
        let mut path = OMatrix::<f64, D, Dyn>::zeros_generic(dim, Dyn(self.times()));
        self.draw(&mut gaussian_noise(rng), path.as_mut_slice());
        path
    }

    /// [`sample_columns`](Self::sample_columns), as the rows of a T×D matrix.
    pub fn sample_rows<G: Rng + ?Sized>(&self, rng: &mut G) -> OMatrix<f64, Dyn, D>
    where
        DefaultAllocator: Allocator<D, Dyn> + Allocator<Dyn, D>,
    {
        self.sample_columns(rng).transpose()
    }

    /// [`sample_columns`](Self::sample_columns), into a D×T [batch](AsBatchMut).
    pub fn sample_columns_into<G: Rng + ?Sized>(
        &self,
        rng: &mut G,
        out: &mut (impl AsBatchMut + ?Sized),
    ) -> Result<()> {
        self.draw_into(&mut gaussian_noise(rng), out, Orientation::Columns)
    }

    /// [`sample_rows`](Self::sample_rows), into a T×D [batch](AsBatchMut).
    pub fn sample_rows_into<G: Rng + ?Sized>(
        &self,
        rng: &mut G,
        out: &mut (impl AsBatchMut + ?Sized),
    ) -> Result<()> {
        self.draw_into(&mut gaussian_noise(rng), out, Orientation::Rows)
    }

    fn draw_into(
        &self,
        noise: &mut dyn Noise,
        out: &mut (impl AsBatchMut + ?Sized),
        orientation: Orientation,
    ) -> Result<()> {
        let dim = self.dim();
        kernel::read_points_of("out", out, orientation, dim, |out| {
            crate::check::length("out", out.count(), self.times())
        })?;
        let mut path = vec![0.0; dim * self.times()];
        self.draw(noise, &mut path);
        write_points("out", out, orientation, dim, |first, mut out| {
            out.copy_from(&path[first * dim..]);
            Ok(())
        })
    }

    /// Draws the present sources, and follows their chain back.
    fn draw(&self, noise: &mut dyn Noise, path: &mut [f64]) {
        let dim = self.dim();
        let (mut sources, mut earlier, mut normals) = (vec![0.0; dim], vec![0.0; dim], Vec::new());
        noise.normals(&mut sources);
        take_weights(&mut sources, self.filter.current().weights.as_slice());
        (sources.iter_mut().zip(self.present_centre())).for_each(|(z, mean)| *z += mean);
        for (t, state) in path.chunks_exact_mut(dim).enumerate().rev() {
            let time = self.time(t);
            state.copy_from_slice(time.mean);
            Tall::new(time.lower, dim, dim).add_product_wide(&sources, state);
            if let Some((shift, gain)) = time.link.split_at_checked(dim) {
                let residual = self.time(t - 1).residual;
                normals.resize(residual.len() / dim, 0.0);
                noise.normals(&mut normals);
                earlier.copy_from_slice(shift);
                Tall::new(gain, dim, dim).add_product_wide(&sources, &mut earlier);
                Tall::new(residual, dim, normals.len()).add_product_wide(&normals, &mut earlier);
                std::mem::swap(&mut sources, &mut earlier);
            }
        }
    }
}
