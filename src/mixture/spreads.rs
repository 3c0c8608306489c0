//! What a fit learns of its data before it starts: that they suffice, and the scale of each axis.

use super::statistics::check_finite;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Points;

/// The points that are sorted, unless there are many components.
const SAMPLE: usize = 4096;

/// Values that differ by less than this fraction differ by rounding alone. Timestamps differ by little more.
const TIE: f64 = 4.0 * f64::EPSILON;

/// Refuses data that are not finite, or have fewer distinct points than there are `components`.
pub(super) fn check_data(points: Points<'_>, components: usize) -> Result<()> {
    check_finite(points)?;
    let mut distinct: Vec<usize> = Vec::new();
    for point in 0..points.count() {
        let differs = |&other: &usize| {
            (0..points.dim()).any(|axis| points.get(axis, point) != points.get(axis, other))
        };
        if distinct.iter().all(differs) {
            distinct.push(point);
            if distinct.len() >= components {
                return Ok(());
            }
        }
    }
    Err(too_few_points(distinct.len(), components))
}

pub(super) fn too_few_points(distinct: usize, components: usize) -> Error {
    let message = format!(
        "too little data to fit {components} components: data has {distinct} distinct points"
    );
    Error::new(ErrorKind::TooLittleData, message)
}

/// The spread of each axis within a group, found without knowing the groups.
///
/// The axis's distinct values are cut into four runs for each component, and the spread is the median
/// span of a run. Fewer than a quarter of the runs can cross a gap between groups, so unlike the
/// standard deviation it does not grow with the gaps, nor with outliers. If the axes are to
/// `share` one spread, it is the least of those that vary.
pub(super) fn spreads(points: Points<'_>, components: usize, share: bool) -> Vec<f64> {
    let count = points.count();
    let step = count.div_ceil(SAMPLE.max(64 * components));
    let spread = |axis| {
        let value = |point| points.get(axis, point);
        let mut values: Vec<_> = (0..count).step_by(step).map(value).collect();
        // The sample may miss the few points at which an axis differs.
        values.extend((0..count).map(value).find(|&x| !is_tie(x, values[0])));
        values.sort_by(f64::total_cmp);
        values.dedup_by(|a, b| is_tie(*a, *b));
        median_span(&values, 4 * components)
    };
    let spans: Vec<_> = (0..points.dim()).map(spread).collect();
    // A constant axis has no scale but its value, and an axis of zeros has none at all.
    let of_constant = |axis| Some(points.get(axis, 0).abs()).filter(|&size| size > 0.0);
    let own = (0..spans.len()).map(|axis| spans[axis].or(of_constant(axis)).unwrap_or(1.0));
    if !share {
        return own.collect();
    }
    let least = spans.iter().flatten().copied().reduce(f64::min);
    vec![least.unwrap_or(own.fold(f64::INFINITY, f64::min)); spans.len()]
}

fn is_tie(a: f64, b: f64) -> bool {
    (a - b).abs() <= TIE * a.abs()
}

/// The runs are cut from both ends, so that the axis's sign does not matter.
fn median_span(values: &[f64], runs: usize) -> Option<f64> {
    let gaps = values.len() - 1;
    let runs = runs.min(gaps);
    let both = |run: usize| {
        let (start, end) = (run * gaps / runs, (run + 1) * gaps / runs);
        [
            values[end] - values[start],
            values[gaps - start] - values[gaps - end],
        ]
    };
    let mut spans: Vec<_> = (0..runs).flat_map(both).collect();
    Some(
        *spans
            .select_nth_unstable_by(runs.checked_sub(1)?, f64::total_cmp)
            .1,
    )
}
