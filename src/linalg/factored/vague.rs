//! The phase after a vague start, in which a law is held in two floats.
//!
//! Readings then take away all but a tiny share of a variance. If they are nearly collinear, as those of a
//! yearly season are from day to day, the mean also passes through huge values. In plain floats, the rounding
//! of what has gone would swamp what is left.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::Factored;
use super::observe::{Readings, resolution};
use crate::error::Result;
use crate::kernel::{Array, PRECISE, Rank, Rows, Step, VAGUE, with_scratch};
use crate::linalg::{Allocate, write_row_lengths};
use crate::special::{Double, Doubles};

/// The phase goes on while a standard deviation is below this share of its terms.
const NARROW: f64 = 1e-2;

/// A law that stays narrow or vague leaves the phase after so many ordinary readings, and one more for each axis.
const PATIENCE: u32 = 8;

/// What the numbers of a [`Factored`] have rounded off.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Low<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    pub mean: OVector<f64, D>,
    pub lower: OMatrix<f64, D, D>,
    pub link: Vec<f64>,
    /// How many more ordinary readings end the phase. At 0, it ends with the present time.
    pub patience: u32,
}

impl<D: Dim> Factored<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Whether some reading of a rotated `array` is far more certain than its terms: they cancel, or both its
    /// noise and its innovation are tiny beside them, or it is exact and finer than their rounding.
    pub(super) fn is_vague_for(&self, readings: Readings<'_>, array: &Array<'_>) -> bool {
        let (Readings { h, noise, y, .. }, dim) = (readings, self.dim());
        let tiny = PRECISE.sqrt();
        let cancelled = if self.low.is_some() { NARROW } else { tiny };
        with_scratch(dim + y.len(), |scratch| {
            let (lengths, column) = scratch.split_at_mut(dim);
            write_row_lengths(self.factor().as_slice(), lengths);
            (0..y.len()).filter(|&i| array.has_pivot(i)).any(|i| {
                let (mut error, mut size) = (noise.mean[i] - y[i], 0.0_f64);
                for (k, length) in lengths.iter().enumerate() {
                    error += h.column(k)[i] * self.mean[k];
                    size = size.max(h.column(k)[i].abs() * length);
                }
                noise.root.write_triangle(i, column);
                let deviation = array.column(i)[i] * array.weights[i].sqrt();
                error.abs().max(column[i]) < tiny * size
                    || deviation < cancelled * size
                    || column[i] == 0.0 && deviation < resolution(noise.mean[i], y[i])
            })
        })
    }

    /// Whether the axes before it all but determine some axis.
    fn is_narrow(&self) -> bool {
        let factor = self.factor();
        with_scratch(self.dim(), |lengths| {
            write_row_lengths(factor.as_slice(), lengths);
            let mut axes = lengths.iter().enumerate();
            axes.any(|(i, &length)| factor[(i, i)] < NARROW * length)
        })
    }

    fn has_vague_source(&self) -> bool {
        let pivots = self.lower.as_slice().iter().step_by(self.dim() + 1);
        (pivots.zip(self.weights.as_slice())).any(|(pivot, weight)| pivot * weight.sqrt() > VAGUE)
    }

    /// This law as a filter's first, which is in the phase if it is plainly vague.
    pub(crate) fn into_start(mut self) -> Self {
        if self.has_vague_source() {
            self.set_low(self.low_parts(), None);
        }
        self
    }

    /// Whether the phase goes on into the next time.
    #[inline(always)]
    pub(crate) fn stays_in_two_floats(&self) -> bool {
        self.patience() > Some(0)
    }

    /// The mean, the triangle and the link, whose low parts are empty outside the phase.
    pub(crate) fn parts(&self) -> [Doubles<'_>; 3] {
        let highs = [self.mean.as_slice(), self.lower.as_slice(), &self.link];
        let lows = self
            .low
            .as_ref()
            .map(|low| [low.mean.as_slice(), low.lower.as_slice(), &low.link]);
        [0, 1, 2].map(|i| Double {
            high: highs[i],
            low: lows.unwrap_or_default()[i],
        })
    }

    /// The low parts of the state and of the link, as a step takes them.
    fn lows(&self) -> [Rows<'_>; 2] {
        let [mean, lower, link] = self.parts().map(|part| part.low);
        let (shift, gain) = link.split_at_checked(self.dim()).unwrap_or_default();
        [(mean, lower), (shift, gain)].map(|(mean, factor)| Rows { mean, factor })
    }

    /// A law whose numbers are the low parts of this one's.
    fn low_parts(&self) -> Self {
        let mut parts = Self::zeros(self.mean.shape_generic().0);
        match self.low.clone() {
            Some(low) => (parts.mean, parts.lower, parts.link) = (low.mean, low.lower, low.link),
            None => parts.link.resize(self.link.len(), 0.0),
        }
        parts
    }

    fn patience(&self) -> Option<u32> {
        self.low.as_ref().map(|low| low.patience)
    }

    /// Takes the numbers of some `parts` for its low ones. Without a `patience`, the phase starts afresh.
    fn set_low(&mut self, parts: Self, patience: Option<u32>) {
        let patience = patience.unwrap_or(PATIENCE + self.dim() as u32);
        let Self {
            mean, lower, link, ..
        } = parts;
        self.low = Some(Low {
            mean,
            lower,
            link,
            patience,
        });
    }

    /// Writes the law of a `step`'s Ax + ε to `out`, in two floats, and hands `read` the array.
    pub(crate) fn advance_in_two_floats(
        &self,
        step: &Step<'_>,
        out: &mut Self,
        read: &mut dyn FnMut(&Double<Array<'_>>),
    ) {
        let mut low = Self::zeros(self.mean.shape_generic().0);
        step.run_in_two_floats([self.lows()[0], Rows::default()], &[], |array| {
            out.read_advanced(step, &array.high);
            low.read_advanced(step, &array.low);
            read(array);
        });
        out.set_low(low, self.patience());
    }

    /// Conditions on the `readings` of a `step`, in two floats.
    pub(super) fn condition_in_two_floats(
        &self,
        step: Step<'_>,
        readings: Readings<'_>,
        out: &mut Self,
    ) -> Result<f64> {
        let (count, prior) = (readings.y.len(), self.low_parts());
        let (step, mut low) = (
            Step {
                carries_noise: step.rank == Rank::Judged,
                ..step
            },
            prior.clone(),
        );
        let read = |array: &mut Double<Array<'_>>| -> Result<_> {
            array.condition_mean(readings.y);
            if step.carries_noise {
                array.refine(readings.h, readings.y);
            }
            low.read_conditioned(&array.low, &prior, count);
            let ln_p = self.write_posterior(&step, &array.high, readings, out)?;
            Ok((ln_p, self.is_vague_for(readings, &array.high)))
        };
        let (ln_p, is_vague) = with_scratch(count, |floors| {
            (0..count).for_each(|i| floors[i] = resolution(step.offset[i], readings.y[i]));
            step.run_in_two_floats(self.lows(), floors, read)
        })?;
        let patience = match self.patience().filter(|_| !is_vague) {
            Some(_) if !out.has_vague_source() && !out.is_narrow() => Some(0),
            patience => patience.map(|left| left.saturating_sub(1)),
        };
        // A link leads back to a time that may have needed both floats.
        if patience != Some(0) || !out.link.is_empty() {
            out.set_low(low, patience);
        }
        Ok(ln_p)
    }
}
