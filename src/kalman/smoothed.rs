//! The moments that a smoother gives.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use crate::linalg::Allocate;
use crate::linalg::factored::{gram, row_squares};

/// The moments of every state, given all the readings. [`KalmanSmoother::smooth`] makes it.
///
/// A time runs from 0 up to [`times`](Self::times), and the calls panic beyond.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let unit = SphericalGaussian::from_variance([0.0], 1.0)?;
/// let mut smoother = KalmanSmoother::new(&unit);
/// smoother.advance(&matrix![0.5], &unit)?;
/// let smoothed = smoother.smooth();
/// assert!((smoothed.covariance(1)[0] - 1.25).abs() < 1e-15);
/// assert!((smoothed.lag_covariance(0)[0] - 0.5).abs() < 1e-15);
/// # Ok::<(), bartlett::Error>(())
/// ```
///
/// [`KalmanSmoother::smooth`]: super::KalmanSmoother::smooth
#[derive(Clone, Debug, PartialEq)]
pub struct Smoothed<D: Dim = Dyn> {
    dim: D,
    /// For each time: the mean, the lower factor of the covariance, and the state's loadings on the
    /// columns of the next time's factor.
    record: Vec<f64>,
}

impl<D: Dim> Smoothed<D>
where
    DefaultAllocator: Allocate<D>,
{
    pub(super) fn zeros(dim: D, times: usize) -> Self {
        let mut result = Self {
            dim,
            record: Vec::new(),
        };
        result.record = vec![0.0; times * result.stride()];
        result
    }

    fn stride(&self) -> usize {
        self.dim() * (2 * self.dim() + 1)
    }

    pub(super) fn parts_mut(&mut self, t: usize) -> [&mut [f64]; 3] {
        let (dim, stride) = (self.dim(), self.stride());
        let (mean, squares) = self.record[t * stride..][..stride].split_at_mut(dim);
        let (factor, lagged) = squares.split_at_mut(dim * dim);
        [mean, factor, lagged]
    }

    #[track_caller]
    fn time(&self, t: usize) -> &[f64] {
        let times = self.times();
        assert!(t < times, "t is {t}, but must be below {times}");
        &self.record[t * self.stride()..][..self.stride()]
    }

    /// The first or the second of a time's matrices.
    #[track_caller]
    fn square(&self, t: usize, index: usize) -> OMatrix<f64, D, D> {
        let size = self.dim() * self.dim();
        let entries = &self.time(t)[self.dim() + index * size..][..size];
        OMatrix::from_column_slice_generic(self.dim, self.dim, entries)
    }

    /// The length D of the state.
    pub fn dim(&self) -> usize {
        self.dim.value()
    }

    /// The number T of times.
    pub fn times(&self) -> usize {
        self.record.len() / self.stride()
    }

    /// The mean of the state at time t.
    #[track_caller]
    pub fn mean(&self, t: usize) -> OVector<f64, D> {
        OVector::from_column_slice_generic(self.dim, U1, &self.time(t)[..self.dim()])
    }

    /// The variance of each axis at time t.
    #[track_caller]
    pub fn variances(&self, t: usize) -> OVector<f64, D> {
        row_squares(&self.square(t, 0))
    }

    /// The covariance of the state at time t.
    #[track_caller]
    pub fn covariance(&self, t: usize) -> OMatrix<f64, D, D> {
        gram(
            self.dim,
            &self.time(t)[self.dim()..][..self.dim() * self.dim()],
        )
    }

    /// Cov(xₜ₊₁, xₜ), for t up to T − 2. Its rows belong to the later state, as those of statsmodels'
    /// `smoothed_state_autocov` do.
    #[track_caller]
    pub fn lag_covariance(&self, t: usize) -> OMatrix<f64, D, D> {
        let last = self.times() - 1;
        assert!(
            t < last,
            "t is {t}, but must be below {last}, the last time"
        );
        self.square(t + 1, 0) * self.square(t, 1).transpose()
    }
}
