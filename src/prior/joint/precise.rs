//! Offsets from a joint prior's location, and what they add to its rate, in two floats.

use super::centre::{Centre, coupling};
use crate::error::Result;
use crate::kernel::{dot, substitute, with_doubles, with_fused};
use crate::linalg::check_squarable;
use crate::special::{Double, DoublesMut};
use crate::stats::bound::never_in;
use crate::stats::{Factor, Sums};

/// Writes the v whose outer product the rate gains from a `weight` at x, or loses, in two floats.
pub(super) fn write_precise_offset(
    sums: Sums<'_>,
    first: Centre<'_>,
    weight: Double,
    x: &[f64],
    mut v: DoublesMut<'_>,
) {
    with_fused(
        #[inline(always)]
        || {
            let (root, locations) = (
                coupling(sums.header.weight + first.strength.into(), weight).sqrt(),
                first.locations(sums),
            );
            let x = &x[..first.location.len()];
            v.part(0..x.len()).update(
                #[inline(always)]
                |axis, _| root * (Double::from(x[axis]) - locations(axis)),
            );
        },
    );
}

/// (x − m)ᵀR⁻¹(x − m), in two floats.
#[inline(never)]
pub(super) fn precise_distance(
    sums: Sums<'_>,
    first: Centre<'_>,
    lower: Double<&[f64]>,
    x: impl Fn(usize) -> Double,
) -> f64 {
    with_doubles(first.location.len(), |mut v| {
        with_fused(
            #[inline(always)]
            || {
                let locations = first.locations(sums);
                v.part(0..first.location.len()).update(
                    #[inline(always)]
                    |axis, _| x(axis) - locations(axis),
                );
            },
        );
        substitute(lower, v.reborrow());
        dot(v.high, v.high)
    })
}

/// Adds to a rate's factor what it gains from a `batch`, at a `centre` of this `strength`.
pub(super) fn add_centred(
    factor: &mut Factor<'_>,
    strength: Double,
    centre: &dyn Fn(usize) -> Double,
    batch: Sums<'_>,
    watched: std::ops::Range<usize>,
) -> Result<()> {
    factor.add_scatter(batch, watched)?;
    with_doubles(batch.dim(), |mut v| {
        let root = coupling(strength, batch.header.total()).sqrt();
        batch.with_moments(|means, _| {
            v.update(|axis, _| means.get(axis) - centre(axis));
            with_fused(
                #[inline(always)]
                || {
                    v.update(
                        #[inline(always)]
                        |_, offset| root * offset,
                    )
                },
            );
        });
        check_squarable("the weighted offset of the mean", v.high).map(|()| factor.add(v))
    })?;
    if !factor.is_definite() {
        return Err(never_in(format_args!("the rate")));
    }
    batch.check_factor(factor.lower.high, batch.dim())
}
