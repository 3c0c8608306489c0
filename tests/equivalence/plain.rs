//! Reads the values of both sides as plain lists of numbers, so that one comparison serves all.

use std::fmt::Debug;

use approx::relative_eq;
use bartlett::linalg::Allocate;
use bartlett::nalgebra::{DefaultAllocator, Dim, Matrix, RawStorage};
use bartlett::prelude::*;

use crate::support::fit::assert_same_law;
use crate::support::rng;

const DRAWS: usize = 10_000;

pub trait Plain {
    /// Empty for a moment that does not exist.
    fn numbers(&self) -> Vec<f64>;
}

impl Plain for f64 {
    fn numbers(&self) -> Vec<f64> {
        vec![*self]
    }
}

impl<T: Plain> Plain for Option<T> {
    fn numbers(&self) -> Vec<f64> {
        self.iter().flat_map(T::numbers).collect()
    }
}

impl<A: Plain, B: Plain> Plain for (A, B) {
    fn numbers(&self) -> Vec<f64> {
        [self.0.numbers(), self.1.numbers()].concat()
    }
}

impl<R: Dim, C: Dim, S: RawStorage<f64, R, C>> Plain for Matrix<f64, R, C, S> {
    fn numbers(&self) -> Vec<f64> {
        self.iter().copied().collect()
    }
}

impl<D: Dim> Plain for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn numbers(&self) -> Vec<f64> {
        self.to_matrix().numbers()
    }
}

/// Agreement to 12 digits, of a value or of `floor` if that is greater.
#[track_caller]
fn assert_agree(what: &str, family: &impl Debug, floor: f64, first: Vec<f64>, second: Vec<f64>) {
    let agree = relative_eq!(
        first[..],
        second[..],
        epsilon = 1e-12 * floor,
        max_relative = 1e-12
    );
    assert!(agree, "{what} of {family:?}: {first:?} is not {second:?}");
}

#[track_caller]
pub fn assert_moment(what: &str, family: &impl Debug, first: impl Plain, second: impl Plain) {
    assert_agree(what, family, 0.0, first.numbers(), second.numbers());
}

#[track_caller]
pub fn assert_log(what: &str, family: &impl Debug, first: f64, second: f64) {
    assert_agree(what, family, 1.0, vec![first], vec![second]);
}

/// Each coordinate has the same law on both sides.
#[track_caller]
pub fn assert_draws<A: Plain, B: Plain>(
    family: &impl Debug,
    first: impl Distribution<A>,
    second: impl Distribution<B>,
) {
    let first: Vec<_> = first
        .sample_iter(rng(1))
        .take(DRAWS)
        .map(|x| x.numbers())
        .collect();
    let second: Vec<_> = second
        .sample_iter(rng(2))
        .take(DRAWS)
        .map(|x| x.numbers())
        .collect();
    for axis in 0..first[0].len() {
        let along = |draws: &[Vec<f64>]| Vec::from_iter(draws.iter().map(|x| x[axis]));
        assert_same_law(format!("{family:?}"), &along(&first), &along(&second));
    }
}
