//! The moments that a smoother gives.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};

use crate::kernel::Unpacked;
use crate::linalg::factored::{gram, row_squares};
use crate::linalg::{Allocate, square_zeros};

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
    /// From the last time back: the mean, a factor of the covariance, and the state's loadings on the
    /// columns of the next time's factor. Where those are the factor's first columns, they are left out.
    record: Vec<f64>,
    places: Vec<Place>,
}

/// Where one time lies in the record.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Place {
    mean: usize,
    loadings: usize,
    /// The numbers in the factor, which follows the mean.
    length: usize,
    is_lower: bool,
}

impl<D: Dim> Smoothed<D>
where
    DefaultAllocator: Allocate<D>,
{
    pub(super) fn with_room(dim: D, times: usize) -> Self {
        Self {
            dim,
            record: Vec::with_capacity(times * dim.value() * (2 * dim.value() + 1)),
            places: Vec::with_capacity(times),
        }
    }

    /// Adds an earlier time, and returns its mean, its factor of this `length`, and so many `loadings`.
    pub(super) fn prepend(
        &mut self,
        length: usize,
        loadings: usize,
        is_lower: bool,
    ) -> [&mut [f64]; 3] {
        let (start, dim) = (self.record.len(), self.dim());
        self.places.push(Place {
            mean: start,
            loadings: start + dim + if loadings > 0 { length } else { 0 },
            length,
            is_lower,
        });
        self.record.resize(start + dim + length + loadings, 0.0);
        let (mean, rest) = self.record[start..].split_at_mut(dim);
        let (factor, loadings) = rest.split_at_mut(length);
        [mean, factor, loadings]
    }

    #[track_caller]
    fn place(&self, t: usize) -> Place {
        let times = self.times();
        assert!(t < times, "t is {t}, but must be below {times}");
        self.places[times - 1 - t]
    }

    #[track_caller]
    fn factor(&self, t: usize) -> Unpacked<'_> {
        let (place, dim) = (self.place(t), self.dim());
        Unpacked::new(
            &self.record[place.mean + dim..][..place.length],
            dim,
            place.is_lower,
        )
    }

    /// The length D of the state.
    pub fn dim(&self) -> usize {
        self.dim.value()
    }

    /// The number T of times.
    pub fn times(&self) -> usize {
        self.places.len()
    }

    /// The mean of the state at time t.
    #[track_caller]
    pub fn mean(&self, t: usize) -> OVector<f64, D> {
        OVector::from_column_slice_generic(
            self.dim,
            U1,
            &self.record[self.place(t).mean..][..self.dim()],
        )
    }

    /// The variance of each axis at time t.
    #[track_caller]
    pub fn variances(&self, t: usize) -> OVector<f64, D> {
        row_squares(self.dim, self.factor(t).matrix)
    }

    /// The covariance of the state at time t.
    #[track_caller]
    pub fn covariance(&self, t: usize) -> OMatrix<f64, D, D> {
        gram(self.dim, self.factor(t))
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
        let (later, mut product) = (self.factor(t + 1), square_zeros(self.dim));
        let loadings = &self.record[self.place(t).loadings..][..later.matrix.entries.len()];
        later.times_transpose(
            Unpacked::new(loadings, self.dim(), false),
            product.as_mut_slice(),
        );
        product
    }
}
