//! No result depends on the number of threads, to the last bit.

#![cfg(feature = "rayon")]

use std::fmt::Debug;

use bartlett::prelude::*;
use rand::Rng;

use crate::subjects::{By, Subject, subjects, view};
use crate::support::{inputs, rng};

/// Dimensions, with enough points to be shared among threads.
const BATCHES: [(usize, usize); 3] = [(2, 300_007), (33, 20_011), (131, 3001)];

fn assert_independent_of_threads<T: PartialEq + Debug + Send>(
    name: &str,
    work: impl Fn() -> T + Sync,
) {
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(&work)
    });
    assert!(
        one == two && one == five,
        "{name} depends on the number of threads"
    );
}

#[test]
fn draws_and_densities() {
    for (dim, count) in BATCHES {
        for (Subject { name, family, .. }, by) in
            subjects(dim).iter().zip(By::BOTH.into_iter().cycle())
        {
            assert_independent_of_threads(name, || {
                let rng = &mut rng(1);
                let draws = family.draw_batch(by, rng, count);
                (
                    family.score_batch(by, view(&draws)).unwrap(),
                    draws,
                    rng.next_u64(),
                )
            });
        }
    }
}

#[test]
fn statistics() {
    let rng = &mut rng(2);
    for (dim, count) in BATCHES {
        let (rows, weights) = (
            inputs::matrix(rng, count, dim),
            inputs::positive_vector(rng, count),
        );
        let columns = rows.transpose();
        assert_independent_of_threads("statistics", || {
            let weighted = GaussianStats::from_weighted_rows(&rows, &weights);
            (
                GaussianStats::from_columns(&columns).unwrap(),
                weighted.unwrap(),
            )
        });
    }
}

/// These are read in two floats. Threads share the columns of the first, and the rows of the second.
#[test]
fn statistics_of_collinear_columns() {
    let rng = &mut rng(5);
    for (dim, count) in [(403, 259), (33, 9001)] {
        let mut rows = inputs::matrix(rng, count, dim);
        rows.set_column(1, &(rows.column(0) * 3.0));
        let weights = inputs::positive_vector(rng, count);
        assert_independent_of_threads("statistics", || {
            let weighted = GaussianStats::from_weighted_rows(&rows, &weights);
            (GaussianStats::from_rows(&rows).unwrap(), weighted.unwrap())
        });
    }
}

#[test]
fn large_factors() {
    let scale = inputs::positive_definite(&mut rng(3), 300);
    assert_independent_of_threads("Wishart", || {
        let wishart = Wishart::from_scale(310.0, &scale).unwrap();
        let draw = wishart.sample(&mut rng(4));
        (
            draw.to_matrix(),
            draw.inverse().to_matrix(),
            wishart.ln_pdf(&draw),
        )
    });
}
