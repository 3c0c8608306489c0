//! The Kalman filter.

use nalgebra::allocator::Allocator;
use nalgebra::{DMatrixView, DefaultAllocator, Dim, Dyn, Matrix, OMatrix, OVector, RawStorage};

use super::right_angles::with_right_angles;
use crate::arguments::Entries;
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::family::vector::{DegenerateGaussian, VectorGaussian};
use crate::kernel::{Array, Rows, Tall, Unpacked, View, view, with_slice};
use crate::linalg::factored::{Factored, Term, carry_drift, gram, is_tiny, row_squares, with_tall};
use crate::linalg::{Allocate, AsVector, Covariance, check_finite};

/// The law of the present state of a linear Gaussian model, given the readings so far.
///
/// It holds a factor of the covariance, which may be singular, and keeps its digits after a vague
/// start. It takes O(D²) memory, and no heap at a fixed size. A call that fails changes nothing.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// // A level that wanders, of which nothing is known at first.
/// let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([0.0], 1e20)?);
/// let noise = SphericalGaussian::from_variance([0.0], 4.0)?;
/// filter.observe(&matrix![1.0], &noise, &[10.0])?;
/// filter.advance(&matrix![1.0], &SphericalGaussian::from_variance([0.0], 8.0)?)?;
/// filter.observe(&matrix![1.0], &noise, &[14.0])?;
/// assert!((filter.mean()[0] - 13.0).abs() < 1e-14 && (filter.variances()[0] - 3.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KalmanFilter<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    /// The state, and room for the next. A call that succeeds makes them change roles.
    states: [Factored<D>; 2],
    is_second: bool,
    ln_evidence: f64,
}

impl<D: Dim> KalmanFilter<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Starts from the law of the first state, which is any vector Gaussian.
    pub fn new(initial: &VectorGaussian<D, impl Covariance<D>>) -> Self {
        Self::from_parts(initial.factored().into_start(), 0.0)
    }

    pub(crate) fn from_parts(state: Factored<D>, ln_evidence: f64) -> Self {
        Self {
            states: [state.clone(), state],
            is_second: false,
            ln_evidence,
        }
    }

    /// Conditions on y = Hx + ε, and returns ln p(y | the past). The mean of the `noise` ε is an
    /// offset, and a NaN in `y` is a missing reading.
    ///
    /// A reading with no noise, of something that is already certain, must agree with it. The density
    /// is then on the subspace where y can lie, as a [`DegenerateGaussian`]'s is.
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
        self.check_readings(h.shape(), noise.dim(), y.as_entries().len())?;
        if const { is_tiny::<D>() && is_tiny::<M>() } && self.current().low.is_none() {
            let (state, next) = self.state_and_next();
            if let Some(ln_p) =
                state.observe_tiny(|| view(h), || noise.term(), || y.as_entries(), next)
                && ln_p.is_finite() & is_finite(next.mean.as_slice())
            {
                return Ok(self.commit(ln_p));
            }
        }
        self.observe_any(&view(h), &noise.term(), y.as_entries())
    }

    #[inline(always)]
    pub(super) fn check_readings(&self, h: (usize, usize), noise: usize, y: usize) -> Result<()> {
        check::shape("h", h, (noise, self.dim()))?;
        check::length("y", y, noise)
    }

    /// [`observe`](Self::observe), at any size, once the shapes have been checked.
    #[inline(always)]
    pub(super) fn observe_any(
        &mut self,
        h: &View<'_>,
        noise: &Term<'_>,
        y: Entries<'_>,
    ) -> Result<f64> {
        with_slice(y, |y| with_tall(h, |h| self.observe_dense(&h, noise, y)))
    }

    /// Its arguments are references, since a copy of what has just been written would stall.
    #[inline(never)]
    fn observe_dense(&mut self, h: &Tall<'_>, noise: &Term<'_>, y: &[f64]) -> Result<f64> {
        let (state, next) = self.state_and_next();
        let ln_p = state.observe(h, noise, y, next);
        // A fault in h shows in the result, unless it lies in the row of a missing reading.
        let may_hide = !is_finite(y) && !is_finite(h.entries);
        if may_hide
            || !(ln_p.as_ref().is_ok_and(|ln_p| ln_p.is_finite())
                && is_finite(next.mean.as_slice()))
        {
            check_entries("h", h)?;
            ln_p.clone()?;
            check_in_range(next, "h", h)?;
        }
        ln_p.map(|ln_p| self.commit(ln_p))
    }

    /// Makes the next state the present one.
    #[inline(always)]
    fn commit(&mut self, ln_p: f64) -> f64 {
        self.is_second ^= true;
        self.ln_evidence += ln_p;
        ln_p
    }

    /// Moves on to x′ = Ax + ε. The mean of the `disturbance` ε is an offset or a control input.
    #[inline]
    pub fn advance<R: Dim, C: Dim, M: Dim>(
        &mut self,
        a: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
        disturbance: &VectorGaussian<M, impl Covariance<M>>,
    ) -> Result<()>
    where
        DefaultAllocator: Allocator<M>,
    {
        if const { is_tiny::<D>() }
            && self.current().low.is_none()
            && a.shape() == (self.dim(), self.dim())
            && disturbance.dim() == self.dim()
        {
            let (state, next) = self.state_and_next();
            if state
                .advance_tiny(|| view(a), || disturbance.term(), next)
                .is_some()
                && is_finite(next.mean.as_slice())
            {
                self.is_second ^= true;
                return Ok(());
            }
        }
        let disturbance = disturbance.term();
        self.with_transition(&view(a), disturbance.mean.len(), |filter, a| {
            filter.advance_carrying(a, &disturbance, &Rows::default(), |_, _| {})
        })
    }

    /// Checks the shapes of a transition and of its disturbance, and runs `body` on it as a dense matrix.
    #[inline(always)]
    pub(super) fn with_transition(
        &mut self,
        a: &View<'_>,
        disturbance: usize,
        body: impl FnOnce(&mut Self, &Tall<'_>) -> Result<()>,
    ) -> Result<()> {
        check::shape("a", a.shape(), (self.dim(), self.dim()))?;
        check::dimension("disturbance", disturbance, self.dim())?;
        with_tall(a, |a| with_right_angles(a, |a| body(self, &a)))
    }

    /// [`advance`](Self::advance), with some rows `carried` through the step. `read` is handed the
    /// array and any low parts, before it is known that the step succeeds.
    #[inline(never)]
    pub(super) fn advance_carrying(
        &mut self,
        a: &Tall<'_>,
        disturbance: &Term<'_>,
        carried: &Rows<'_>,
        mut read: impl FnMut(&Array<'_>, Option<&Array<'_>>),
    ) -> Result<()> {
        let (state, next) = self.state_and_next();
        let mut step = state.step(*a, disturbance);
        step.carried[1] = *carried;
        let may_overflow = if state.stays_in_two_floats() {
            state.advance_in_two_floats(&step, next, &mut |array| {
                read(&array.high, Some(&array.low))
            });
            true
        } else {
            let mut take = |array: &mut Array<'_>| {
                next.read_advanced(&step, array);
                read(array, None);
                array.is_tracked
            };
            step.run_companion(&mut take)
                .unwrap_or_else(|| step.run(&mut take))
        };
        if next.weights.as_slice().contains(&0.0) {
            // The bound would grow without end by the sizes of a season's or an ARMA's terms.
            next.drift.copy_from(&state.drift);
            carry_drift(
                &step,
                state.drift.as_slice(),
                1.0,
                next.drift.as_mut_slice(),
            );
        }
        if may_overflow || !is_finite(next.mean.as_slice()) {
            check_in_range(next, "a", a)?;
        }
        self.is_second ^= true;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn current(&self) -> &Factored<D> {
        &self.states[usize::from(self.is_second)]
    }

    /// The state before the last call.
    pub(super) fn previous(&self) -> &Factored<D> {
        &self.states[usize::from(!self.is_second)]
    }

    #[inline(always)]
    fn state_and_next(&mut self) -> (&Factored<D>, &mut Factored<D>) {
        let [first, second] = &mut self.states;
        if self.is_second {
            (second, first)
        } else {
            (first, second)
        }
    }

    /// The length D of the state.
    #[inline(always)]
    pub fn dim(&self) -> usize {
        self.current().dim()
    }

    /// The mean of the state.
    pub fn mean(&self) -> OVector<f64, D> {
        self.current().mean.clone()
    }

    /// The variance of each axis of the state.
    pub fn variances(&self) -> OVector<f64, D> {
        let (factor, dim) = (self.current().factor(), self.dim());
        row_squares(
            factor.shape_generic().0,
            Tall::new(factor.as_slice(), dim, dim),
        )
    }

    /// The covariance of the state, as a dense matrix.
    pub fn covariance(&self) -> OMatrix<f64, D, D> {
        let factor = self.current().factor();
        gram(
            factor.shape_generic().0,
            Unpacked::new(factor.as_slice(), self.dim(), true),
        )
    }

    /// The law of the state, for draws, marginals and forecasts of readings.
    pub fn state(&self) -> Result<DegenerateGaussian<D>> {
        DegenerateGaussian::from_factored(self.current().clone())
    }

    /// The log-likelihood of all the readings so far.
    pub fn ln_evidence(&self) -> f64 {
        self.ln_evidence
    }
}

impl<D: Dim> PartialEq for KalmanFilter<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.current() == other.current() && self.ln_evidence == other.ln_evidence
    }
}

#[inline(always)]
fn is_finite(values: &[f64]) -> bool {
    values.iter().fold(true, |all, x| all & x.is_finite())
}

fn check_entries(name: &str, matrix: &Tall<'_>) -> Result<()> {
    check_finite(
        name,
        &DMatrixView::from_slice(matrix.entries, matrix.rows, matrix.columns),
    )
}

/// Refuses a state that has overflowed, and blames the step's `matrix` if that is not finite.
fn check_in_range<D: Dim>(state: &Factored<D>, name: &str, matrix: &Tall<'_>) -> Result<()>
where
    DefaultAllocator: Allocate<D>,
{
    let part = match (
        is_finite(state.mean.as_slice()),
        is_finite(state.lower.as_slice()),
    ) {
        (true, true) => return Ok(()),
        (false, _) => "mean",
        (true, false) => "covariance",
    };
    check_entries(name, matrix)?;
    let message = format!("{name} takes the {part} of the state beyond the range of floats");
    Err(Error::new(ErrorKind::OutOfRange, message))
}
