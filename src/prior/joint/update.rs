//! One row into or out of a joint prior, and the rebuilding of what follows its sums.

use super::Spread;
use super::centre::{Centre, write_location};
use crate::check;
use crate::error::Result;
use crate::stats::bound::never_in;
use crate::stats::{Step, Sums, SumsMut};

/// The parts of a [`Joint`](super::Joint) that an update works on.
pub(super) struct Update<'a, S> {
    pub first: Centre<'a>,
    pub sums: SumsMut<'a>,
    pub location: &'a mut [f64],
    pub spread: &'a mut S,
    pub leaving: (&'a mut [f64], &'a mut f64),
}

impl<S: Spread> Update<'_, S> {
    #[inline(always)]
    pub fn step(&mut self, x: &[f64], weight: f64) -> Result<()> {
        if weight > 0.0 && weight == *self.leaving.1 && x == self.leaving.0 {
            self.spread.restore(
                self.sums.read(),
                self.first,
                x,
                std::mem::take(self.leaving.1),
            );
            write_location(self.sums.read(), self.first, None, self.location);
            return Ok(());
        }
        self.settle();
        let sums = self.sums.read();
        sums.check_room("x", x, weight)?;
        let strength = self.first.strength + sums.weight();
        check::finite("strength with the weight", strength + weight)?;
        if weight == 0.0 {
            return Ok(());
        } else if weight < 0.0 {
            sums.check_removable(-weight, strength, "the strength")?;
        }
        let step = match weight > 0.0 || sums.can_give_up(x, -weight) {
            true => self.spread.step(sums, self.first, x, weight)?,
            false => Step::Declined,
        };
        if weight < 0.0 && step == Step::Done && self.spread.can_restore() {
            write_location(sums, self.first, Some((x, -weight)), self.location);
            self.leaving.0.copy_from_slice(x);
            (*self.leaving.1, self.sums.header.has_removed) = (-weight, true);
            return Ok(());
        }
        if step == Step::Done {
            self.sums.add(x, weight);
            write_location(self.sums.read(), self.first, None, self.location);
            return Ok(());
        }
        self.add_and_refresh(x, weight, step)
    }

    #[inline(never)]
    fn add_and_refresh(&mut self, x: &[f64], weight: f64, step: Step) -> Result<()> {
        self.sums.attempt(|sums| {
            sums.add(x, weight);
            refresh(step, sums, self.first, self.location, self.spread)
        })
    }

    /// Takes out of the sums a row that is leaving.
    #[inline]
    pub fn settle(&mut self) {
        if *self.leaving.1 > 0.0 {
            self.sums
                .add(self.leaving.0, -std::mem::take(self.leaving.1));
        }
    }
}

/// Brings the location and the spread up to `sums` that have changed, after a `step` of the spread.
pub(super) fn refresh(
    step: Step,
    sums: &mut SumsMut<'_>,
    first: Centre<'_>,
    location: &mut [f64],
    spread: &mut impl Spread,
) -> Result<()> {
    if step != Step::Done {
        match rebuild(sums.read(), first, location, spread) {
            // Where sums cannot hold rows of very different sizes, the rotations have.
            Err(_) if step == Step::Stale => {}
            // The row may be one that went into the first parameters.
            Err(_)
                if sums.header.has_removed
                    && !sums.read().is_folded()
                    && !sums.read().may_be_rows() =>
            {
                fold(sums, first, spread)?;
                return rebuild(sums.read(), first, location, spread);
            }
            outcome => return outcome,
        }
    }
    write_location(sums.read(), first, None, location);
    Ok(())
}

#[inline]
fn rebuild(
    sums: Sums<'_>,
    first: Centre<'_>,
    location: &mut [f64],
    spread: &mut impl Spread,
) -> Result<()> {
    if sums.header.has_removed {
        let strength = first.strength_after(sums);
        sums.check_weight(check::positive(
            "the strength without this weight",
            strength,
        )?)?;
        if !sums.is_folded() && sums.weight() <= 0.0 {
            return Err(never_in(format_args!("the weight")));
        }
    }
    spread.rebuild(sums, first, location)
}

pub(super) fn fold(sums: &mut SumsMut<'_>, first: Centre<'_>, spread: &impl Spread) -> Result<()> {
    // Parameters so large that their sums overflow are not those of any data.
    sums.fold(first.location, first.strength)
        .and_then(|()| spread.fold(sums))
        .map_err(|_| never_in(format_args!("the data")))
}
