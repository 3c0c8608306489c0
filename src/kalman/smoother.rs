//! The Kalman smoother, and draws of whole paths.

use std::collections::BTreeMap;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage};
use rand::Rng;

use super::KalmanFilter;
use crate::error::Result;
use crate::family::vector::{DegenerateGaussian, VectorGaussian};
use crate::kernel::{self, Array, Noise, Orientation, Rows, gaussian_noise, view, write_points};
use crate::linalg::{Allocate, AsBatchMut, AsVector, Covariance};
use crate::special::{Double, Doubles};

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
    /// The residual, link, triangle and mean of each [`Time`] but the present one, end to end.
    record: Vec<f64>,
    /// Where each starts.
    starts: Vec<usize>,
    /// The low parts of the times that were held in two floats, in the same order.
    lows: BTreeMap<usize, Vec<f64>>,
    /// The sources as variables: a mean of zeros, and the identity.
    pub(super) sources: Vec<f64>,
}

/// One time's state m + Lz, given the readings up to it. Either every part has its low parts, or none has.
#[derive(Clone, Copy)]
pub(crate) struct Time<'a> {
    pub mean: Doubles<'a>,
    pub lower: Doubles<'a>,
    /// The c and B of the time before, which time 0 lacks.
    pub link: Doubles<'a>,
    /// The columns of E, which the present time lacks.
    pub residual: Doubles<'a>,
}

impl<'a> Time<'a> {
    /// The two parts of the link.
    #[inline]
    pub fn shift_and_gain(self) -> Option<(Doubles<'a>, Doubles<'a>)> {
        let (dim, end) = (self.mean.len(), self.link.len());
        (end > 0).then(|| (self.link.slice(0..dim), self.link.slice(dim..end)))
    }
}

impl<D: Dim> KalmanSmoother<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Starts from the law of the state at time 0, which is any vector Gaussian.
    pub fn new(initial: &VectorGaussian<D, impl Covariance<D>>) -> Self {
        Self::from_parts(KalmanFilter::new(initial), Vec::new())
    }

    /// From the present state, and the record of each time before it.
    pub(crate) fn from_parts(filter: KalmanFilter<D>, past: Vec<Double<Vec<f64>>>) -> Self {
        let dim = filter.dim();
        let mut sources = vec![0.0; dim * (dim + 1)];
        sources[dim..]
            .iter_mut()
            .step_by(dim + 1)
            .for_each(|x| *x = 1.0);
        let (mut record, mut starts, mut lows) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (t, Double { high, low }) in past.into_iter().enumerate() {
            starts.push(record.len());
            record.extend(high);
            lows.extend((!low.is_empty()).then_some((t, low)));
        }
        Self {
            filter,
            record,
            starts,
            lows,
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
        let ((mean, factor), mut lows) = (self.sources.split_at(dim), Vec::new());
        let read = |array: &Array<'_>, low: Option<&Array<'_>>| {
            for (j, weight) in array.weights.iter().enumerate().skip(dim) {
                if *weight != 0.0 {
                    let (root, rows) = (weight.sqrt(), array.tops[1]..array.tops[1] + dim);
                    record.extend(array.column(j)[rows.clone()].iter().map(|x| root * x));
                    // The weights of a step in two floats are 1.
                    if let Some(low) = low {
                        lows.extend_from_slice(&low.column(j)[rows]);
                    }
                }
            }
        };
        self.filter
            .with_transition(&view(a), disturbance.dim(), |filter, a| {
                filter.advance_carrying(a, &disturbance.term(), &Rows { mean, factor }, read)
            })
            .inspect_err(|_| self.record.truncate(start))?;
        let [mean, lower, link] = self.filter.previous().parts();
        if !mean.low.is_empty() {
            lows.resize(self.record.len() - start, 0.0);
            let parts = [&lows, link.low, lower.low, mean.low];
            self.lows.insert(self.starts.len(), parts.concat());
        }
        for part in [link, lower, mean] {
            self.record.extend_from_slice(part.high);
        }
        self.starts.push(start);
        kernel::keep_when_freed(4 * self.record.capacity());
        Ok(())
    }

    #[inline]
    pub(crate) fn time(&self, t: usize) -> Time<'_> {
        let Some(&start) = self.starts.get(t) else {
            let [mean, lower, link] = self.filter.current().parts();
            return Time {
                mean,
                lower,
                link,
                residual: Double::default(),
            };
        };
        let (dim, end) = (
            self.dim(),
            self.starts.get(t + 1).copied().unwrap_or(self.record.len()),
        );
        let whole = Double {
            high: &self.record[start..end],
            low: self.lows.get(&t).map_or(&[][..], |low| low),
        };
        let mut end = whole.len();
        let mut last = |length: usize| {
            end -= length;
            whole.slice(end..end + length)
        };
        let (mean, lower, link) = (last(dim), last(dim * dim), last(t.min(1) * dim * (dim + 1)));
        Time {
            mean,
            lower,
            link,
            residual: whole.slice(0..end),
        }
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
}
