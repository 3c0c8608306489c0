//! Logarithms that would cancel or overflow if they were written plainly.

/// ln 2π.
pub(crate) const LN_2PI: f64 = 1.837_877_066_409_345_6;

/// ln π.
pub(crate) const LN_PI: f64 = 1.144_729_885_849_400_2;

/// The least positive float, which is subnormal.
pub(crate) const LEAST_POSITIVE: f64 = 5e-324;

/// Within this distance of 0, x − ln(1 + x) is summed as a series. Beyond, it loses under a digit.
pub(crate) const SERIES_RADIUS: f64 = 0.25;

/// The coefficients of that series.
pub(crate) const ODD_RECIPROCALS: [f64; 9] = [
    1.0 / 3.0,
    1.0 / 5.0,
    1.0 / 7.0,
    1.0 / 9.0,
    1.0 / 11.0,
    1.0 / 13.0,
    1.0 / 15.0,
    1.0 / 17.0,
    1.0 / 19.0,
];

/// The polynomial with these coefficients, the constant first.
///
/// The even and the odd powers are two Horner chains, which the processor overlaps.
#[inline(always)]
pub(crate) fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let square = x * x;
    let chain = |first: usize| {
        let terms = coefficients[first..].iter().step_by(2).rev().copied();
        terms.reduce(|sum, c| sum * square + c).unwrap_or(0.0)
    };
    chain(0) + x * chain(1)
}

/// x ln y, with 0 ln y = 0 for every y but NaN.
#[inline]
pub(crate) fn xlogy(x: f64, y: f64) -> f64 {
    if x == 0.0 && !y.is_nan() {
        0.0
    } else {
        x * y.ln()
    }
}

/// ln(1 + x), as the log of the rounded sum plus what the rounding lost. It is as accurate as
/// [`f64::ln_1p`], at the lower cost of [`f64::ln`].
#[inline]
pub(crate) fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    if sum > 0.0 && sum < f64::INFINITY {
        sum.ln() + (x - (sum - 1.0)) / sum
    } else {
        sum.ln()
    }
}

/// ln(1 + eˣ).
#[inline]
pub(crate) fn ln_1p_exp(x: f64) -> f64 {
    x.max(0.0) + ln_1p((-x.abs()).exp())
}

/// ln(eˣ + eʸ).
#[inline]
pub(crate) fn ln_add_exp(x: f64, y: f64) -> f64 {
    match x.max(y) {
        greater if greater.is_infinite() => greater,
        greater => greater + ln_1p_exp(-(x - y).abs()),
    }
}

/// `factor` · exp(`exponent`), for `factor` ≥ 0, also where the exponential alone is out of range.
#[inline]
pub(crate) fn scaled_exp(factor: f64, exponent: f64) -> f64 {
    if exponent == 0.0 {
        factor
    } else if exponent.abs() < 700.0 {
        factor * exponent.exp()
    } else {
        scaled_exp_in_logs(factor, exponent)
    }
}

#[cold]
fn scaled_exp_in_logs(factor: f64, exponent: f64) -> f64 {
    (factor.ln() + exponent).exp()
}

/// The nearest float that is positive and finite.
#[inline]
pub(crate) fn clamp_positive(x: f64) -> f64 {
    x.clamp(LEAST_POSITIVE, f64::MAX)
}

/// ln(x/y), also where the quotient is beyond the range of floats.
#[inline]
pub(crate) fn ln_quotient(x: f64, y: f64) -> f64 {
    let quotient = x / y;
    if quotient.is_normal() {
        quotient.ln()
    } else {
        x.ln() - y.ln()
    }
}

/// ln(1 + x/y), also where the quotient overflows.
#[inline]
pub(crate) fn ln_1p_quotient(x: f64, y: f64) -> f64 {
    let quotient = x / y;
    if quotient < f64::INFINITY {
        ln_1p(quotient)
    } else {
        x.ln() - y.ln()
    }
}

/// x − ln(1 + x) for small x, from ln(1 + x) = 2 artanh r with r = x/(2 + x).
#[inline]
fn x_minus_ln_1p_series(x: f64) -> f64 {
    let r = x / (2.0 + x);
    r * (x - 2.0 * r * r * polynomial(r * r, &ODD_RECIPROCALS))
}

/// x − ln(1 + x), for x ≥ −1.
#[inline]
pub(crate) fn x_minus_ln_1p(x: f64) -> f64 {
    if x.abs() < SERIES_RADIUS {
        x_minus_ln_1p_series(x)
    } else if x == f64::INFINITY {
        x
    } else {
        x - ln_1p(x)
    }
}

/// r − 1 − ln r, for r ≥ 0.
#[inline]
pub(crate) fn unit_deviance(ratio: f64) -> f64 {
    let excess = ratio - 1.0;
    if excess.abs() < SERIES_RADIUS {
        x_minus_ln_1p_series(excess)
    } else if ratio == f64::INFINITY {
        ratio
    } else {
        excess - ratio.ln()
    }
}

/// a ln(a/x) + x − a, for finite a ≥ 0 and x ≥ 0: the `bd0` of Loader (2000), "Fast and accurate
/// computation of binomial probabilities".
#[inline]
pub(crate) fn deviance(a: f64, x: f64) -> f64 {
    deviance_with_excess(a, x, x - a)
}

/// [`deviance`], for a caller who knows `excess` = x − a better than the rounded x tells it.
#[inline]
pub(crate) fn deviance_with_excess(a: f64, x: f64, excess: f64) -> f64 {
    if excess.abs() < SERIES_RADIUS * a {
        a * x_minus_ln_1p_series(excess / a)
    } else if a == 0.0 || x == f64::INFINITY {
        x
    } else {
        excess - a * ln_quotient(x, a)
    }
}

/// [`deviance`], where x may have underflowed. Only then does it call `ln_ratio`, for ln(x/a).
#[inline]
pub(crate) fn deviance_with_ln(a: f64, x: f64, ln_ratio: impl FnOnce() -> f64) -> f64 {
    if x < f64::MIN_POSITIVE {
        a * unit_deviance_of_ln(ln_ratio())
    } else {
        deviance(a, x)
    }
}

fn unit_deviance_of_ln(ln_ratio: f64) -> f64 {
    ln_ratio.exp_m1() - ln_ratio
}

/// [`unit_deviance`] of x/y, without the rounding or the underflow of that quotient.
#[inline]
pub(crate) fn unit_deviance_of_quotient(x: f64, y: f64) -> f64 {
    let excess = (x - y) / y;
    if excess > -0.5 {
        x_minus_ln_1p(excess)
    } else {
        excess - ln_quotient(x, y)
    }
}
