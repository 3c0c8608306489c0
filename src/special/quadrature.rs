//! Gauss–Legendre quadrature.

use std::f64::consts::PI;
use std::sync::LazyLock;

const ORDER: usize = 12;

/// The nodes and weights of the Gauss–Legendre rule on [−1, 1], by Newton's method.
static RULE: LazyLock<[(f64, f64); ORDER]> = LazyLock::new(|| {
    std::array::from_fn(|i| {
        let n = ORDER as f64;
        let (mut x, mut slope) = ((PI * (i as f64 + 0.75) / (n + 0.5)).cos(), 0.0);
        for _ in 0..6 {
            let (before, value) = (1..ORDER).map(|k| k as f64).fold((1.0, x), |(a, b), k| {
                (b, ((2.0 * k + 1.0) * x * b - k * a) / (k + 1.0))
            });
            slope = n * (before - x * value) / ((1.0 - x) * (1.0 + x));
            x -= value / slope;
        }
        (x, 2.0 / ((1.0 - x) * (1.0 + x) * slope * slope))
    })
});

/// The integral of a smooth `f` over the `width` that begins at `start`.
pub(crate) fn panel(f: &impl Fn(f64) -> f64, start: f64, width: f64) -> f64 {
    let term = |&(x, weight): &(f64, f64)| weight * f(start + 0.5 * width * (1.0 + x));
    0.5 * width * RULE.iter().map(term).sum::<f64>()
}

/// The integral of `f` over the `width` that begins at `start`, to rounding beside the greater of
/// itself and `scale`.
pub(crate) fn adaptive_integral(
    f: &impl Fn(f64) -> f64,
    start: f64,
    width: f64,
    scale: f64,
) -> f64 {
    refine(f, (start, width), panel(f, start, width), scale, 7)
}

/// Halves a panel, at most `depth` times, until the change from the estimate `whole` is negligible
/// beside that and `scale`.
fn refine(
    f: &impl Fn(f64) -> f64,
    (start, width): (f64, f64),
    whole: f64,
    scale: f64,
    depth: u32,
) -> f64 {
    let halves = [(start, 0.5 * width), (start + 0.5 * width, 0.5 * width)];
    let parts = halves.map(|(start, width)| panel(f, start, width));
    let sum = parts[0] + parts[1];
    // The halves are some 2²⁴ times closer than the whole.
    if depth == 0 || (sum - whole).abs() <= 1e-11 * scale.max(sum) {
        return sum;
    }
    let part = |i: usize| refine(f, halves[i], parts[i], scale.max(sum), depth - 1);
    part(0) + part(1)
}
