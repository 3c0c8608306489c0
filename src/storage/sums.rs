//! The forms of sums and factors in two floats.

use std::fmt::Debug;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::check;
use crate::error::Result;
use crate::kernel::cross_index;
use crate::special::Double;
use crate::stats::bound::LEAST_SQUARES;
use crate::stats::{Factor, Header, Sums, SumsMut};

/// A number that needs every bit. Text holds it as a string, since a parser of numbers may round.
#[derive(Clone, Copy)]
pub(super) struct Exact<T = f64>(pub T);

impl<T: Serialize + Debug> Serialize for Exact<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{:?}", self.0))
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de, T: Deserialize<'de> + FromStr<Err: std::fmt::Display>> Deserialize<'de> for Exact<T> {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?
                .parse()
                .map(Self)
                .map_err(De::Error::custom)
        } else {
            T::deserialize(deserializer).map(Self)
        }
    }
}

/// A number in two floats, which is their sum.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Pair([Exact; 2]);

impl Pair {
    pub fn of(value: Double) -> Self {
        Self([Exact(value.high), Exact(value.low)])
    }

    pub fn load(self, name: &str) -> Result<Double> {
        let [Exact(high), Exact(low)] = self.0;
        check::finite(name, high + low)?;
        let is_rest = low.abs() <= 2.0 * f64::EPSILON * high.abs() + f64::MIN_POSITIVE;
        check::require(
            is_rest,
            format_args!("the second part of {name}"),
            low,
            "be within an ulp of the first",
        )?;
        Ok(Double { high, low })
    }
}

/// A bound that has overflowed is stored as a great float, which refuses as much.
pub(super) fn capped(bound: f64) -> f64 {
    bound.min(1e308)
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SumsForm {
    weight: Pair,
    weight_error: f64,
    prior_weight: Exact,
    count: i64,
    weight_bits: Exact<u64>,
    has_removed: bool,
    axes: Vec<AxisForm>,
    /// For each axis in turn, with each one before it. A diagonal has none.
    products: Vec<Pair>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AxisForm {
    origin: Exact,
    sum: Pair,
    squares: Pair,
    sum_error: f64,
    square_error: f64,
    shift_error: f64,
    fingerprint: [Exact<u64>; 4],
}

/// Where the products of [`SumsForm`] lie in the sums, if those have any.
fn places(sums: Sums<'_>) -> impl Iterator<Item = usize> + use<> {
    let dim = if sums.cross().len() == 0 {
        0
    } else {
        sums.dim()
    };
    (0..dim).flat_map(move |i| (0..i).map(move |j| cross_index(dim, i, j)))
}

impl SumsForm {
    pub fn of(sums: Sums<'_>) -> Self {
        let (header, axes) = (sums.header, sums.axes());
        let axis = |i: usize| AxisForm {
            origin: Exact(axes.origin[i]),
            sum: Pair::of(axes.sums.get(i)),
            squares: Pair::of(axes.squares.get(i)),
            sum_error: capped(axes.sum_error[i]),
            square_error: capped(axes.square_error[i]),
            shift_error: capped(axes.shift_error[i]),
            fingerprint: axes.fingerprints.map(|row| Exact(row[i].to_bits())),
        };
        Self {
            weight: Pair::of(header.weight),
            weight_error: capped(header.weight_error),
            prior_weight: Exact(header.prior_weight),
            count: header.count,
            weight_bits: Exact(header.weight_bits),
            has_removed: header.has_removed,
            axes: (0..sums.dim()).map(axis).collect(),
            products: places(sums)
                .map(|at| Pair::of(sums.cross().get(at)))
                .collect(),
        }
    }

    /// The number of axes, once there are known to be products for each pair of them, if the sums are `full`.
    pub fn dim(&self, full: bool) -> Result<usize> {
        let dim = self.axes.len();
        check::not_empty("axes", dim)?;
        check::length(
            "products",
            self.products.len(),
            if full { dim * (dim - 1) / 2 } else { 0 },
        )
        .map(|()| dim)
    }

    /// Sets empty `sums`.
    pub fn load(self, sums: &mut SumsMut<'_>) -> Result<()> {
        check::length("axes", self.axes.len(), sums.read().dim())?;
        check::length("products", self.products.len(), sums.cross().len())?;
        *sums.header = Header {
            weight: self.weight.load("weight")?,
            weight_error: check::non_negative("weight_error", self.weight_error)?,
            prior_weight: check::non_negative("prior_weight", self.prior_weight.0)?,
            count: self.count,
            weight_bits: self.weight_bits.0,
            has_removed: self.has_removed,
        };
        let mut axes = sums.axes();
        for (i, form) in self.axes.iter().enumerate() {
            axes.origin[i] = check::finite("origin", form.origin.0)?;
            axes.sums.set(i, form.sum.load("sum")?);
            axes.squares.set(i, form.squares.load("squares")?);
            axes.sum_error[i] = check::non_negative("sum_error", form.sum_error)?;
            axes.square_error[i] = check::non_negative("square_error", form.square_error)?;
            axes.shift_error[i] = check::non_negative("shift_error", form.shift_error)?;
            for (row, bits) in axes.fingerprints.iter_mut().zip(form.fingerprint) {
                row[i] = f64::from_bits(bits.0);
            }
        }
        for (at, product) in places(sums.read()).zip(self.products) {
            sums.cross().set(at, product.load("products")?);
        }
        Ok(())
    }

    /// [`load`](Self::load), for sums that must have a weight and a mean, or be empty.
    pub fn load_means(self, sums: &mut SumsMut<'_>) -> Result<()> {
        self.load(sums)?;
        let (sums, weight) = (sums.read(), sums.read().weight());
        let is_zero = |axis| {
            [
                sums.axes().origin[axis],
                sums.axes().sums.high[axis],
                sums.squares(axis),
            ] == [0.0; 3]
        };
        let holds = weight > 0.0 || sums.is_empty() && (0..sums.dim()).all(is_zero);
        check::require(holds, "weight", weight, "be positive unless every sum is 0")?;
        (0..sums.dim()).try_for_each(|axis| {
            check::finite("the origin plus the sum over the weight", sums.mean(axis)).map(drop)
        })
    }

    /// [`load_means`](Self::load_means), for sums that must be those of some rows.
    pub fn load_rows(self, sums: &mut SumsMut<'_>) -> Result<()> {
        self.load_means(sums)?;
        let sums = sums.read();
        (0..sums.dim()).try_for_each(|axis| {
            let (_, squares) = sums.moments()(axis);
            // A discount may leave so little weight that the sums have underflowed.
            let holds =
                squares >= -sums.error_bound(axis) - LEAST_SQUARES || sums.weight() < LEAST_SQUARES;
            check::require(
                holds && squares.is_finite(),
                "what squares has beyond the sum",
                squares,
                "not be negative",
            )
            .map(drop)
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FactorForm {
    /// The lower triangle, row by row.
    entries: Vec<Pair>,
    error_bound: Vec<f64>,
}

fn triangle(dim: usize) -> impl Iterator<Item = usize> {
    (0..dim).flat_map(move |i| (0..=i).map(move |j| i + j * dim))
}

impl FactorForm {
    pub fn of(factor: &Factor<'_>) -> Self {
        Self {
            entries: triangle(factor.dim())
                .map(|at| Pair::of(factor.lower.get(at)))
                .collect(),
            error_bound: factor.error_bound.iter().copied().map(capped).collect(),
        }
    }

    /// Sets a factor that has zeros above its diagonal. Its pivots must be positive if it is `definite`.
    pub fn load(self, factor: &mut Factor<'_>, definite: bool) -> Result<()> {
        let dim = factor.dim();
        check::length("entries", self.entries.len(), dim * (dim + 1) / 2)?;
        check::length("error_bound", self.error_bound.len(), dim)?;
        check::each("error_bound", &self.error_bound, check::non_negative)?;
        factor.error_bound.copy_from_slice(&self.error_bound);
        for (at, entry) in triangle(dim).zip(self.entries) {
            factor.lower.set(at, entry.load("entries")?);
        }
        let check = if definite {
            check::positive
        } else {
            check::non_negative
        };
        (0..dim).try_for_each(|axis| check("a pivot in entries", factor.pivot(axis).high).map(drop))
    }
}
