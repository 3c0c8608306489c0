//! Low-rank and degenerate Gaussians, correlations, repair, boxes and gradients.

mod boxes;
mod correlations;
mod degenerate;
mod gradients;
mod low_rank;
mod memory;
mod reference;

use crate::support::assert_refused;

/// Compares at the scale max(1, |want|).
#[track_caller]
fn assert_near(name: impl std::fmt::Display, got: f64, want: f64, tolerance: f64) {
    let close = got == want || (got - want).abs() <= tolerance * want.abs().max(1.0);
    assert!(close, "{name}: got {got:e}, want {want:e}");
}
