//! Random arguments, from the ordinary to the ends of the floats.

use std::cell::{Cell, RefCell, RefMut};

use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};
use proptest::prelude::{Strategy, any, prop_oneof};
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestRunner};
use rand::RngExt;

use crate::support::{TestRng, inputs, rng};

const LANDMARKS: &[f64] = &[
    5e-324,
    1e-310,
    f64::MIN_POSITIVE,
    1e-300,
    1e-160,
    1e-17,
    0.5,
    1.0,
    2.0,
    1e18,
    1e154,
    1e160,
    1e300,
    1e308,
    f64::MAX,
];
const ODDITIES: &[f64] = &[0.0, -0.0, -1.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
const COUNTS: &[u64] = &[
    0,
    1,
    2,
    170,
    171,
    3000,
    1 << 30,
    (1 << 53) + 1,
    u64::MAX - 1,
    u64::MAX,
];

/// Lists of sizes with these odds of an ordinary one, one within 1e±18, an extreme, and an oddity.
fn sizes(odds: [u32; 4]) -> impl Strategy<Value = Vec<f64>> {
    let size = prop_oneof![
        2 * odds[0] => (-2.0..2.0).prop_map(f64::exp),
        2 * odds[1] => (-41.0..41.0).prop_map(f64::exp),
        odds[2] => select(LANDMARKS),
        odds[2] => (1..f64::INFINITY.to_bits()).prop_map(f64::from_bits),
        2 * odds[3] => select(ODDITIES),
    ];
    proptest::collection::vec(size, 47)
}

/// Checks a law on random cases. It stops early where a constructor refuses, and such a case does
/// not count, so `cases` of them reach the end.
///
/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override the number and the seed, for a longer search.
pub fn for_all(cases: u32, law: impl Fn(&Case) -> Option<()>) {
    let config = proptest::test_runner::contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        max_global_rejects: 20 * cases,
        ..Config::default()
    });
    let lists = prop_oneof![
        sizes([3, 1, 0, 0]),
        sizes([20, 2, 3, 1]),
        sizes([1, 1, 4, 0]),
        sizes([4, 2, 8, 1])
    ];
    let dims = select(&[1, 2, 3, 1, 2, 3, 5, 9, 21][..]);
    let outcome =
        TestRunner::new(config).run(&(dims, lists, any::<u64>()), |(dim, sizes, seed)| {
            let case = Case {
                dim,
                sizes,
                used: Cell::new(0),
                rng: RefCell::new(rng(seed)),
            };
            law(&case).ok_or_else(|| TestCaseError::reject("an argument is refused"))
        });
    outcome.unwrap();
}

/// A dimension, and a list of sizes from which arguments are made in turn.
pub struct Case {
    pub dim: usize,
    sizes: Vec<f64>,
    used: Cell<usize>,
    rng: RefCell<TestRng>,
}

impl Case {
    pub fn rng(&self) -> RefMut<'_, TestRng> {
        self.rng.borrow_mut()
    }

    pub fn below(&self, bound: usize) -> usize {
        self.rng().random_range(0..bound)
    }

    /// Whether every size lies within 1e±18, so that no draw leaves the floats by scale alone.
    pub fn is_moderate(&self) -> bool {
        self.sizes.iter().all(|x| (1e-18..1e18).contains(x))
    }

    /// Mostly a positive number.
    pub fn size(&self) -> f64 {
        self.sizes[self.used.replace(self.used.get() + 1) % self.sizes.len()]
    }

    pub fn real(&self) -> f64 {
        self.size() * [1.0, -1.0][self.below(2)]
    }

    /// Mostly a number in [0, 1], and as often near 1 as near 0.
    pub fn probability(&self) -> f64 {
        match self.size() {
            x if x > 1.0 && x.is_finite() => 1.0 - x.recip(),
            x => x,
        }
    }

    pub fn count(&self) -> u64 {
        match self.below(4) {
            0 => COUNTS[self.below(COUNTS.len())],
            _ => (5.0 * self.size()) as u64,
        }
    }

    /// Mostly more than the dimension less one.
    pub fn dof(&self) -> f64 {
        (self.dim as f64 - 1.0).next_up() + self.size()
    }

    /// Mostly one of the axes.
    pub fn axis(&self) -> usize {
        [usize::MAX, self.dim]
            .get(self.below(20))
            .copied()
            .unwrap_or_else(|| self.below(self.dim))
    }

    /// Dense entries of one size, or with a size for each row, or for a few entries, or for all.
    /// Some matrices repeat their first column.
    pub fn matrix(&self, rows: usize, columns: usize) -> DMatrix<f64> {
        let mut matrix = inputs::matrix(&mut self.rng(), rows, columns) / 2.0;
        match self.below(8) {
            0..=2 => matrix *= self.size(),
            3 => matrix.row_iter_mut().for_each(|mut row| row *= self.size()),
            4 => matrix.fill_with(|| self.real()),
            5 if columns > 0 => {
                let first = matrix.column(0) * self.size();
                matrix
                    .column_iter_mut()
                    .for_each(|mut to| to.copy_from(&first));
            }
            _ if !matrix.is_empty() => matrix[self.below(rows * columns)] = self.real(),
            _ => {}
        }
        matrix
    }

    pub fn square(&self) -> DMatrix<f64> {
        self.matrix(self.dim, self.dim)
    }

    pub fn reals(&self, length: usize) -> DVector<f64> {
        self.matrix(length, 1).column(0).into()
    }

    pub fn vector(&self) -> DVector<f64> {
        self.reals(self.dim)
    }

    pub fn positives(&self) -> DVector<f64> {
        self.vector().abs()
    }

    /// Columns of points: none, a few, or enough for the batch kernels.
    pub fn points(&self) -> DMatrix<f64> {
        self.matrix(self.dim, [0, 1, 2, 3, 5, 37][self.below(6)])
    }

    /// Mostly a positive-definite matrix, whose axes may differ in unit.
    pub fn symmetric(&self, dim: usize) -> DMatrix<f64> {
        let dense = inputs::positive_definite(&mut self.rng(), dim);
        if self.below(2) == 0 {
            return dense * self.size();
        }
        let units = self.reals(dim).map(|x| x.abs().sqrt());
        dense.component_mul(&(&units * units.transpose()))
    }

    /// Any matrix that constructs, held in either form.
    pub fn spd_of(&self, dim: usize) -> Spd {
        let spd = match self.below(2) {
            0 => Spd::new(self.symmetric(dim)),
            _ => {
                let mut lower = self.matrix(dim, dim).lower_triangle();
                lower.set_diagonal(&lower.diagonal().abs());
                Spd::from_cholesky(lower)
            }
        };
        let spd = spd.or_else(|_| Spd::identity(dim)).unwrap();
        if self.below(2) == 0 {
            spd
        } else {
            spd.inverse()
        }
    }

    pub fn spd(&self) -> Spd {
        self.spd_of(self.dim)
    }
}
