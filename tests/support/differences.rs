//! Finite differences and quadrature, to check one call of a family against another.

/// f′(x) by the five-point central difference, whose error is O(`step`⁴).
pub fn derivative(f: impl Fn(f64) -> f64, x: f64, step: f64) -> f64 {
    let difference = |h: f64| f(x + h) - f(x - h);
    (8.0 * difference(step) - difference(2.0 * step)) / (12.0 * step)
}

/// The partial derivatives of `f` at `x`.
pub fn gradient(f: impl Fn(&[f64]) -> f64, x: &[f64], step: f64) -> Vec<f64> {
    let along = |axis: usize, value: f64| {
        let mut moved = x.to_vec();
        moved[axis] = value;
        f(&moved)
    };
    let partial = |axis| derivative(|value| along(axis, value), x[axis], step);
    (0..x.len()).map(partial).collect()
}

/// The integral of a smooth `f` from `low` to `high`, by Simpson's rule.
pub fn integral(f: impl Fn(f64) -> f64, low: f64, high: f64, panels: u32) -> f64 {
    let width = (high - low) / f64::from(panels);
    let panel = |left: f64| f(left) + 4.0 * f(left + width / 2.0) + f(left + width);
    let sum: f64 = (0..panels).map(|i| panel(low + f64::from(i) * width)).sum();
    sum * width / 6.0
}
