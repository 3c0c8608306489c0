//! Checks of arguments. Each takes the argument's name, for the message.

use std::fmt::{self, Display};

use crate::error::{Error, ErrorKind, Number, Result};

/// The most numbers that one vector or matrix may be declared to hold: 2³⁶, or 512 GiB.
pub(crate) const MAX_ELEMENTS: u64 = 1 << 36;

/// The numbers in 1 GiB.
const GIBIBYTE: usize = 1 << 27;

/// The name of one entry of a vector argument, such as `mean[2]`.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a>(pub &'a str, pub usize);

impl Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.0, self.1)
    }
}

/// Passes `value` through if `holds`.
#[inline]
pub(crate) fn require(
    holds: bool,
    name: impl Display,
    value: f64,
    requirement: impl Display,
) -> Result<f64> {
    if holds {
        Ok(value)
    } else {
        Err(Error::out_of_range(name, value, requirement))
    }
}

#[inline]
pub(crate) fn finite(name: impl Display, value: f64) -> Result<f64> {
    require(value.is_finite(), name, value, "be finite")
}

#[inline]
pub(crate) fn positive(name: impl Display, value: f64) -> Result<f64> {
    let holds = value > 0.0 && value < f64::INFINITY;
    require(holds, name, value, "be positive and finite")
}

#[inline]
pub(crate) fn non_negative(name: impl Display, value: f64) -> Result<f64> {
    let holds = (0.0..f64::INFINITY).contains(&value);
    require(holds, name, value, "be finite and not negative")
}

#[inline]
pub(crate) fn probability(name: impl Display, value: f64) -> Result<f64> {
    require((0.0..=1.0).contains(&value), name, value, "lie in [0, 1]")
}

#[inline]
pub(crate) fn number(name: impl Display, value: f64) -> Result<f64> {
    require(!value.is_nan(), name, value, "be a number")
}

/// Refuses an interval that is empty, reversed or NaN. Each end comes with its name.
#[inline]
pub(crate) fn interval(lower: (impl Display, f64), upper: (impl Display, f64)) -> Result<()> {
    if lower.1 < upper.1 {
        return Ok(());
    }
    number(&lower.0, lower.1)?;
    number(&upper.0, upper.1)?;
    let requirement = format!("be below {}, which is {}", upper.0, Number(upper.1));
    Err(Error::out_of_range(lower.0, lower.1, requirement))
}

/// Applies one of the checks above to every entry: `check::each("mean", &mean, check::finite)`.
#[inline]
pub(crate) fn each<'n, 'v>(
    name: &'n str,
    values: impl IntoIterator<Item = &'v f64>,
    check: impl Fn(Entry<'n>, f64) -> Result<f64>,
) -> Result<()> {
    for (index, &value) in values.into_iter().enumerate() {
        check(Entry(name, index), value)?;
    }
    Ok(())
}

#[inline]
pub(crate) fn not_empty(name: &str, dimension: usize) -> Result<()> {
    if dimension > 0 {
        return Ok(());
    }
    let message = format_args!("{name} has dimension 0, but must have at least 1");
    Err(Error::new(ErrorKind::Shape, message))
}

#[inline]
pub(crate) fn dimension(name: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let message = format_args!("{name} has dimension {found}, but must have {expected}");
    Err(Error::new(ErrorKind::Shape, message))
}

#[inline]
pub(crate) fn length(name: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let message = format_args!("{name} has length {found}, but must have {expected}");
    Err(Error::new(ErrorKind::Shape, message))
}

#[inline]
pub(crate) fn shape(name: &str, found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    let ((rows, columns), (r, c)) = (found, expected);
    let message = format_args!("{name} is {rows}×{columns}, but must be {r}×{c}");
    Err(Error::new(ErrorKind::Shape, message))
}

/// Refuses an output in which two entries are at one address.
#[inline]
pub(crate) fn distinct(name: &str, shape: (usize, usize), strides: (usize, usize)) -> Result<()> {
    let ((rows, columns), (down, across)) = (shape, strides);
    if (down == 1 && across >= rows) || !overlaps(shape, strides) {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Shape,
        format_args!(
            "{name} is {rows}×{columns} at strides ({down}, {across}), but its entries must not overlap"
        ),
    ))
}

fn overlaps((rows, columns): (usize, usize), (down, across): (usize, usize)) -> bool {
    // The least steps i and j with i · down = j · across.
    let (mut divisor, mut rest) = (down, across);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    match divisor {
        0 => rows.saturating_mul(columns) > 1,
        _ => across / divisor < rows && down / divisor < columns,
    }
}

/// Refuses a declared size before it is read. A view with a stride of 0 can declare any.
#[inline]
pub(crate) fn readable(name: &str, rows: usize, columns: usize) -> Result<()> {
    let limit = MAX_ELEMENTS.min(isize::MAX as u64 / 8);
    // A side counts even if the other is empty, because loops run over it.
    if (rows.max(1) as u64).saturating_mul(columns.max(1) as u64) <= limit {
        return Ok(());
    }
    let message =
        format_args!("{name} asks for {rows}×{columns} numbers, but the limit is {limit}");
    Err(Error::new(ErrorKind::TooLarge, message))
}

/// Refuses a declared size, before anything is allocated for it.
#[inline]
pub(crate) fn allocatable(name: &str, rows: usize, columns: usize) -> Result<()> {
    readable(name, rows, columns)?;
    if rows * columns < GIBIBYTE || is_granted(rows * columns) {
        return Ok(());
    }
    let message = format_args!(
        "{name} asks for {rows}×{columns} numbers, but the system refuses that much memory"
    );
    Err(Error::new(ErrorKind::TooLarge, message))
}

/// Reserves room for so many numbers and returns it untouched. nalgebra would abort on a refusal.
#[cold]
fn is_granted(count: usize) -> bool {
    let mut room = Vec::<f64>::new();
    let is_granted = room.try_reserve_exact(count).is_ok();
    std::hint::black_box(room);
    is_granted
}

/// The one panic of a density: a single point of the wrong length.
#[inline]
#[track_caller]
pub(crate) fn assert_point_length(found: usize, expected: usize) {
    assert!(
        found == expected,
        "the point has length {found}, but must have {expected}"
    );
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    /// nalgebra builds such an output only in `unsafe` code, so the check is tested alone.
    #[test]
    fn an_output_is_refused_just_if_two_entries_share_a_place() {
        let pairs = |most: usize| (0..most * most).map(move |k| (k / most, k % most));
        for (shape, strides) in
            pairs(6).flat_map(|shape| pairs(8).map(move |strides| (shape, strides)))
        {
            let entries = pairs(6).filter(|&(i, j)| i < shape.0 && j < shape.1);
            let places =
                HashSet::<_>::from_iter(entries.map(|(i, j)| i * strides.0 + j * strides.1));
            let is_distinct = places.len() == shape.0 * shape.1;
            assert_eq!(
                super::distinct("out", shape, strides).is_ok(),
                is_distinct,
                "{shape:?} at {strides:?}"
            );
        }
    }
}
