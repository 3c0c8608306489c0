//! Kalman filters and smoothers, the algebra of singular Gaussians, and missing entries.

mod algebra;
mod computed;
mod filter;
mod missing;
mod model;
mod precise;
mod seasons;
mod smoother;

use std::fmt::Display;

use bartlett::nalgebra::{Dim, Matrix, RawStorage};

use crate::support::assert_refused;

/// Compares at the scale max(1, |want|).
#[track_caller]
fn assert_near(name: impl Display, got: f64, want: f64, tolerance: f64) {
    let close = got == want || (got - want).abs() <= tolerance * want.abs().max(1.0);
    assert!(close, "{name}: got {got:e}, want {want:e}");
}

/// Compares at the scale of the greatest entry, or of 1.
#[track_caller]
fn assert_all_near<R: Dim, C: Dim, Rows: Dim, Columns: Dim>(
    name: impl Display,
    got: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>,
    want: &Matrix<f64, Rows, Columns, impl RawStorage<f64, Rows, Columns>>,
    tolerance: f64,
) {
    assert_eq!(got.shape(), want.shape(), "{name}");
    let scale = want.iter().fold(1.0, |scale, x| x.abs().max(scale));
    for (at, (got, want)) in got.iter().zip(want.iter()).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * scale,
            "{name}, entry {at}: got {got:e}, want {want:e}"
        );
    }
}

#[test]
fn the_lower_simd_levels_agree() {
    for level in ["scalar", "avx2"] {
        let tests = [
            "kalman::filter::",
            "kalman::smoother::",
            "kalman::missing::",
            "kalman::algebra::",
            "kalman::precise::",
            "kalman::seasons::",
        ];
        crate::support::rerun(&tests, &[("BARTLETT_SIMD", level)]);
    }
}
