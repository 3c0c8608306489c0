//! Exact draws from a Gaussian in a box, by rejection from the tilted proposals (Botev 2017).
//!
//! The log of the mass that a constraint keeps is concave in its shift, so it lies below any tangent.
//! With tilts of Aᵀ times the tangents' slopes, the log of a weight is a constant less the sum of the
//! gaps below the tangents. So a draw is exact however well the saddle was found, and a proposal can
//! be given up as soon as its gaps are too large.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix, OVector, U1};
use rand::distr::Distribution;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::order::{Layout, Separated, separate};
use super::region::Region;
use super::standard::{Bounds, check_open, is_empty};
use super::tilt::{Blur, with_saddle};
use crate::check::{self, Entry};
use crate::error::{Error, ErrorKind, Result};
use crate::family::vector::{MultivariateGaussian, batch_calls};
use crate::kernel::{PointsMut, Tall, dot, with_scratch};
use crate::linalg::{Allocate, AsVector};
use crate::special::{Interval, TruncatedNormal, ln_add_exp};
use crate::variate::standard_exponential;

/// The least share of proposals that must be accepted.
const LEAST_RATE: f64 = 1e-4;

/// The rate is estimated from proposals that are worth this many draws, or from [`MOST_TRIALS`].
const ENOUGH_DRAWS: f64 = 32.0;
const MOST_TRIALS: u32 = 1 << 13;

/// Exact, independent draws from a Gaussian, given that it lies in a box. It is built by
/// [`MultivariateGaussian::truncated_sampler`].
///
/// ```
/// use bartlett::nalgebra::DMatrix;
/// use bartlett::prelude::*;
///
/// let covariance = DMatrix::from_fn(20, 20, |i, j| if i == j { 1.0 } else { 0.3 });
/// let gaussian = MultivariateGaussian::from_covariance([0.0; 20], covariance)?;
/// let sampler = gaussian.truncated_sampler(&[12.0; 20], &[f64::INFINITY; 20])?;
/// let draws = sampler.sample_rows(&mut bartlett::rand::rng(), 100);
/// assert!(draws.min() >= 12.0 && sampler.acceptance_rate() > 0.1);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TruncatedSampler<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    steps: OVector<Step, D>,
    /// Column v is the coupling of variable v to the earlier ones.
    coupling: OMatrix<f64, D, D>,
    acceptance_rate: f64,
}

/// How one variable is proposed, and turned into its axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Step {
    axis: usize,
    mean: f64,
    bounds: [f64; 2],
    /// The axis's deviation, given the earlier ones.
    unit: f64,
    /// Its bounds less its mean, in that unit.
    interval: Interval,
    tilt: f64,
    tangent: Tangent,
}

/// The cut at the shift where the tangent touches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tangent {
    shift: f64,
    peak: f64,
    /// The mean less the peak. Their sum is the slope.
    offset: f64,
    length: f64,
}

impl Step {
    /// The point of the interval that is nearest to `shift`.
    fn nearest(&self, shift: f64) -> f64 {
        shift.max(self.interval[0]).min(self.interval[1])
    }

    /// How far the log of the mass of `cut`, at `shift`, is below the tangent. The squares of the two
    /// peaks, which may be huge, are cancelled in advance.
    fn gap(&self, shift: f64, cut: &TruncatedNormal) -> f64 {
        let Tangent {
            peak,
            offset,
            length,
            ..
        } = self.tangent;
        let moved = shift - self.tangent.shift;
        let followed = self.nearest(shift) - self.nearest(self.tangent.shift);
        followed * peak
            + 0.5 * (followed - moved).powi(2)
            + offset * moved
            + (length / cut.length()).ln()
    }
}

impl<D: Dim> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// A sampler of exact, independent draws in the box from `lower` to `upper`, whose bounds may be
    /// infinite. Building it takes O(D³), and each proposal O(D²).
    ///
    /// It refuses an interval that is empty, reversed or NaN. If fewer than one proposal in 10,000
    /// would be accepted, the error has the kind [`NotConverged`](crate::ErrorKind::NotConverged):
    /// use [`truncated_sweep`](Self::truncated_sweep) there.
    pub fn truncated_sampler(
        &self,
        lower: &(impl AsVector + ?Sized),
        upper: &(impl AsVector + ?Sized),
    ) -> Result<TruncatedSampler<D>> {
        let (bounds, dim) = (
            [lower.as_entries(), upper.as_entries()],
            self.shape.spread.dim_generic(),
        );
        check_open(bounds, self.dim())?;
        let mut steps = OVector::from_element_generic(dim, U1, Step::default());
        let mut coupling = OMatrix::zeros_generic(dim, dim);
        let acceptance_rate = self.shape.with_frame(|frame| {
            frame.standardize(bounds, |rows, intervals, deviations| {
                let (steps, coupling) = (steps.as_mut_slice(), coupling.as_mut_slice());
                check_representable(bounds, intervals)?;
                separate(Region { rows, intervals }, Layout::EveryAxis, 1.0, |axes| {
                    for (v, step) in steps.iter_mut().enumerate() {
                        let axis = axes.axes[v] as usize;
                        (step.axis, step.mean, step.bounds) =
                            (axis, frame.centre[axis], bounds.map(|ends| ends[axis]));
                        (step.unit, step.interval) = (
                            deviations[axis] * axes.divisors[v],
                            axes.constraints.intervals[v],
                        );
                    }
                    coupling.copy_from_slice(axes.constraints.coupling);
                    lay_tangents(axes, steps);
                });
                checked_rate(steps, coupling)
            })
        })?;
        Ok(TruncatedSampler {
            steps,
            coupling,
            acceptance_rate,
        })
    }
}

fn check_representable([lower, _]: Bounds<'_>, intervals: &[Interval]) -> Result<()> {
    let requirement = "bound an interval whose place and width, in deviations, are floats";
    for (axis, interval) in intervals.iter().enumerate() {
        check::require(
            !is_empty(interval),
            Entry("lower", axis),
            lower[axis],
            requirement,
        )?;
    }
    Ok(())
}

/// Lays each tangent at the saddle, and tilts the earlier variables by its slope.
fn lay_tangents(axes: Separated<'_>, steps: &mut [Step]) {
    with_saddle(axes, Blur::default(), |saddle| {
        saddle.solve(1.0, 0.0);
        saddle.tilts.fill(0.0);
        for (v, step) in steps.iter_mut().enumerate().rev() {
            let row = axes.constraints.row(v, v);
            let shift = saddle.tilts[v] + dot(row, &saddle.point[..v]);
            let cut = TruncatedNormal::shifted(step.interval, shift);
            let (peak, offset, length) = (cut.peak, cut.moments().0, cut.length());
            (step.tilt, step.tangent) = (
                saddle.tilts[v],
                Tangent {
                    shift,
                    peak,
                    offset,
                    length,
                },
            );
            Tall::new(row, v, 1).add_product(&[peak + offset], saddle.tilts);
        }
    });
}

/// Makes one proposal in `y` and `x`, and returns the sum of its gaps. It stops once that is no longer
/// within `limit`.
fn propose<G: Rng + ?Sized>(
    steps: &[Step],
    coupling: &[f64],
    rng: &mut G,
    limit: f64,
    y: &mut [f64],
    x: &mut [f64],
) -> f64 {
    let mut gaps = 0.0;
    for (v, (step, row)) in steps
        .iter()
        .zip(coupling.chunks_exact(steps.len()))
        .enumerate()
    {
        let coupled = dot(&row[..v], &y[..v]);
        let shift = coupled + step.tilt;
        let cut = TruncatedNormal::shifted(step.interval, shift);
        gaps += step.gap(shift, &cut);
        if gaps > limit || !gaps.is_finite() {
            return f64::INFINITY;
        }
        let (nearest, offset) = (step.nearest(shift), cut.sample_offset(rng));
        y[v] = nearest - coupled + offset;
        // A draw beside a bound is measured from it, and keeps the digits of the distance.
        let [lower, upper] = step.bounds;
        let peak = match nearest {
            _ if nearest == step.interval[0] => lower,
            _ if nearest == step.interval[1] => upper,
            _ => step.mean + step.unit * nearest,
        };
        x[step.axis] = (peak + step.unit * offset).clamp(lower.max(f64::MIN), upper.min(f64::MAX));
    }
    gaps
}

/// The mean chance that a proposal is accepted, from a generator of its own, if that is enough.
fn checked_rate(steps: &[Step], coupling: &[f64]) -> Result<f64> {
    let (mut rng, mut ln_draws, mut trials) =
        (Xoshiro256PlusPlus::seed_from_u64(0), f64::NEG_INFINITY, 0);
    with_scratch(2 * steps.len(), |scratch| {
        let (y, x) = scratch.split_at_mut(steps.len());
        while trials < MOST_TRIALS && ln_draws < ENOUGH_DRAWS.ln() {
            let gaps = propose(steps, coupling, &mut rng, 20.0 - ln_draws, y, x);
            (ln_draws, trials) = (ln_add_exp(ln_draws, -gaps.max(0.0)), trials + 1);
        }
    });
    let rate = (ln_draws.exp() / f64::from(trials)).min(1.0);
    if rate >= LEAST_RATE {
        return Ok(rate);
    }
    let message = format!(
        "the acceptance rate in this box is about {rate:.1e}, but exact draws need {LEAST_RATE:e}: use `truncated_sweep`"
    );
    Err(Error::new(ErrorKind::NotConverged, message))
}

impl<D: Dim> TruncatedSampler<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The length D of a draw.
    pub fn dim(&self) -> usize {
        self.steps.len()
    }

    fn dim_generic(&self) -> D {
        self.steps.shape_generic().0
    }

    /// The share of proposals that are accepted, as estimated when the sampler was built.
    pub fn acceptance_rate(&self) -> f64 {
        self.acceptance_rate
    }

    fn draw<G: Rng + ?Sized>(&self, rng: &mut G, x: &mut [f64]) {
        let (steps, coupling) = (self.steps.as_slice(), self.coupling.as_slice());
        with_scratch(steps.len(), |y| {
            loop {
                let limit = standard_exponential(rng);
                if propose(steps, coupling, rng, limit, y, x) <= limit {
                    break;
                }
            }
        });
    }

    batch_calls!(draws);

    fn sample_batch<G: Rng + ?Sized>(&self, rng: &mut G, mut out: PointsMut<'_>) -> Result<()> {
        (0..out.read().count()).for_each(|point| out.with_point(point, |x| self.draw(rng, x)));
        Ok(())
    }
}

impl<D: Dim> Distribution<OVector<f64, D>> for TruncatedSampler<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> OVector<f64, D> {
        let mut x = OVector::zeros_generic(self.dim_generic(), U1);
        self.draw(rng, x.as_mut_slice());
        x
    }
}
