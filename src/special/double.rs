//! Numbers held in two floats, to about 32 digits (Dekker 1971; Joldes, Muller and Popescu 2017).

use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float, or a register of them.
pub trait Float:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    /// `self * factor + term`, rounded once. Where no instruction does that, a library call does.
    fn fused(self, factor: Self, term: Self) -> Self;
}

impl Float for f64 {
    #[cfg_attr(optimised, inline(always))]
    fn fused(self, factor: f64, term: f64) -> f64 {
        self.mul_add(factor, term)
    }
}

/// The number `high + low`, where `high` is the nearest float to it.
///
/// An operation errs by about ε² of its operands, for ε = 2⁻⁵². It gives NaN where it overflows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Double<T = f64> {
    pub high: T,
    pub low: T,
}

/// A list of [`Double`]s, with the high parts apart from the low ones.
pub type Doubles<'a> = Double<&'a [f64]>;

/// [`Doubles`] to change.
pub type DoublesMut<'a> = Double<&'a mut [f64]>;

impl<T: Float> Double<T> {
    /// a + b, exactly (Knuth's two-sum).
    #[cfg_attr(optimised, inline(always))]
    pub fn sum(a: T, b: T) -> Self {
        let high = a + b;
        let taken = high - a;
        Self {
            high,
            low: (a - (high - taken)) + (b - taken),
        }
    }

    /// ab, exactly.
    #[cfg_attr(optimised, inline(always))]
    pub fn product(a: T, b: T) -> Self {
        let high = a * b;
        Self {
            high,
            low: a.fused(b, -high),
        }
    }

    /// `large + small`, exactly.
    #[cfg_attr(optimised, inline(always))]
    fn normalized(large: T, small: T) -> Self {
        let high = large + small;
        Self {
            high,
            low: small - (high - large),
        }
    }

    /// The same number, after an operation that may leave `high` an ulp from the nearest float.
    #[cfg_attr(optimised, inline(always))]
    pub fn rounded(self) -> Self {
        Self::normalized(self.high, self.low)
    }

    /// The sum, with all its rounding gathered in `low`. The next term then need not wait for that.
    #[cfg_attr(optimised, inline(always))]
    pub fn gathered(self, term: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, term.high);
        Self {
            high,
            low: self.low + (low + term.low),
        }
    }

    /// [`times`](Self::times), by one float.
    #[cfg_attr(optimised, inline(always))]
    pub fn scaled(self, factor: T) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self {
            high,
            low: self.low.fused(factor, low),
        }
    }

    /// The product, whose `high` may be an ulp from the nearest float. That does for a term of a sum.
    #[cfg_attr(optimised, inline(always))]
    pub fn times(self, other: Self) -> Self {
        let Self { high, low } = Self::product(self.high, other.high);
        Self {
            high,
            low: self.low.fused(other.high, self.high.fused(other.low, low)),
        }
    }
}

impl<T: Float> Add for Double<T> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::normalized(sum.high, sum.low + (self.low + other.low))
    }
}

impl<T: Float> Neg for Double<T> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn neg(self) -> Self {
        Self {
            high: -self.high,
            low: -self.low,
        }
    }
}

impl<T: Float> Sub for Double<T> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<T: Float> Mul for Double<T> {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn mul(self, other: Self) -> Self {
        self.times(other).rounded()
    }
}

impl Div for Double {
    type Output = Self;

    #[cfg_attr(optimised, inline(always))]
    fn div(self, other: Self) -> Self {
        let (high, rest) = self.divided(other);
        Self::normalized(high, rest / other.high)
    }
}

impl From<f64> for Double {
    #[cfg_attr(optimised, inline(always))]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Double {
    pub const ZERO: Self = Self {
        high: 0.0,
        low: 0.0,
    };
    pub const ONE: Self = Self {
        high: 1.0,
        low: 0.0,
    };

    /// The sum with a float, in one float. It keeps its digits where the two cancel.
    #[cfg_attr(optimised, inline(always))]
    pub fn rounded_plus(self, term: f64) -> f64 {
        (self.high + term) + self.low
    }

    /// The quotient of the high parts, and what that leaves.
    #[cfg_attr(optimised, inline(always))]
    fn divided(self, other: Self) -> (f64, f64) {
        let high = self.high / other.high;
        let rest = (-high).fused(other.low, (-high).fused(other.high, self.high) + self.low);
        (high, rest)
    }

    /// The quotient by a positive number, as [`times`](Self::times) is the product. Its two divisions
    /// do not wait for each other.
    #[cfg_attr(optimised, inline(always))]
    pub fn over(self, other: Self) -> Self {
        let (high, rest) = self.divided(other);
        Self {
            high,
            low: rest * other.high.recip().min(f64::MAX),
        }
    }

    /// 1/√x, by one step of Newton's method, for x between 1e-290 and 1e290.
    #[cfg_attr(optimised, inline(always))]
    pub fn reciprocal_root(self) -> Self {
        let guess = self.high.sqrt().recip();
        let unit = self.times(Self::product(guess, guess));
        Self::normalized(guess, 0.5 * guess * ((1.0 - unit.high) - unit.low))
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn abs(self) -> Self {
        if self.high < 0.0 { -self } else { self }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn sqrt(self) -> Self {
        if self.high == 0.0 {
            return Self::ZERO;
        }
        let high = self.high.sqrt();
        Self::normalized(
            high,
            ((-high).fused(high, self.high) + self.low) / (2.0 * high),
        )
    }
}

impl<T: AsRef<[f64]>> Double<T> {
    #[cfg_attr(optimised, inline(always))]
    pub fn len(&self) -> usize {
        self.high.as_ref().len()
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn get(&self, index: usize) -> Double {
        Double {
            high: self.high.as_ref()[index],
            low: self.low.as_ref()[index],
        }
    }

    /// The entries from `start` on.
    #[cfg_attr(optimised, inline(always))]
    pub fn tail(&self, start: usize) -> Doubles<'_> {
        Double {
            high: &self.high.as_ref()[start..],
            low: &self.low.as_ref()[start..],
        }
    }
}

impl<'a> Doubles<'a> {
    /// The first `length` entries. A loop over that many then needs no checks of its index.
    #[cfg_attr(optimised, inline(always))]
    pub fn truncated(self, length: usize) -> Self {
        Double {
            high: &self.high[..length],
            low: &self.low[..length],
        }
    }

    /// Some entries of a list that may lack its low parts.
    #[cfg_attr(optimised, inline(always))]
    pub fn slice(self, range: std::ops::Range<usize>) -> Self {
        Double {
            high: &self.high[range.clone()],
            low: self.low.get(range).unwrap_or_default(),
        }
    }

    /// The high parts are the first half of `values`.
    #[cfg_attr(optimised, inline(always))]
    pub fn halves(values: &'a [f64]) -> Self {
        let (high, low) = values.split_at(values.len() / 2);
        Self { high, low }
    }
}

impl<'a> DoublesMut<'a> {
    /// The high parts are the first half of `values`.
    #[cfg_attr(optimised, inline(always))]
    pub fn halves_mut(values: &'a mut [f64]) -> Self {
        let (high, low) = values.split_at_mut(values.len() / 2);
        Self { high, low }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn set(&mut self, index: usize, value: Double) {
        (self.high[index], self.low[index]) = (value.high, value.low);
    }

    /// Sets each entry to a function of its index and its value.
    #[cfg_attr(optimised, inline(always))]
    pub fn update(&mut self, change: impl Fn(usize, Double) -> Double) {
        for (index, (high, low)) in self.high.iter_mut().zip(self.low.iter_mut()).enumerate() {
            let new = change(
                index,
                Double {
                    high: *high,
                    low: *low,
                },
            );
            (*high, *low) = (new.high, new.low);
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn part(&mut self, range: std::ops::Range<usize>) -> DoublesMut<'_> {
        Double {
            high: &mut self.high[range.clone()],
            low: &mut self.low[range],
        }
    }

    #[cfg_attr(optimised, inline(always))]
    pub fn reborrow(&mut self) -> DoublesMut<'_> {
        Double {
            high: self.high,
            low: self.low,
        }
    }
}

/// A running total of counts, with a bound on what it has rounded off.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub total: Double,
    pub error_bound: f64,
}

impl Tally {
    /// `weight` times `count`, exactly.
    #[inline]
    pub fn of(weight: f64, count: f64) -> Self {
        Self {
            total: Double::product(weight, count),
            error_bound: 0.0,
        }
    }

    #[inline]
    pub fn value(&self) -> f64 {
        self.total.high
    }

    /// The sum, which is infinite if it overflows. It bounds its error by what it drops.
    #[inline]
    pub fn plus(self, other: Self) -> Self {
        let high = Double::sum(self.total.high, other.total.high);
        if !high.high.is_finite() {
            return high.high.into();
        }
        let low = Double::sum(self.total.low, other.total.low);
        let middle = Double::sum(high.low, low.high);
        Self {
            total: Double::sum(high.high, middle.high),
            error_bound: self.error_bound + other.error_bound + low.low.abs() + middle.low.abs(),
        }
    }

    #[inline]
    pub fn scaled(self, factor: f64) -> Self {
        let kept = Self {
            error_bound: self.error_bound * factor,
            ..Self::of(factor, self.total.high)
        };
        kept.plus(Self::of(factor, self.total.low))
    }
}

impl From<f64> for Tally {
    #[inline]
    fn from(value: f64) -> Self {
        Self {
            total: value.into(),
            error_bound: 0.0,
        }
    }
}
