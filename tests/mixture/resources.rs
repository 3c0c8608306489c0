//! Memory does not grow with the data, and no result depends on the threads.

#![cfg(feature = "rayon")]

use bartlett::prelude::*;

use crate::mixture::models::*;
use crate::support::{heap, on_small_stack, rng};

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build().unwrap().install(work)
}

#[test]
fn no_result_depends_on_the_threads() {
    let rng = &mut rng(1);
    let (wide, many) = (
        mixture(rng, (11, 3, 1.0), full),
        // These are so far out that they take the second pass.
        mixture(rng, (9, 22, 1e6), diagonal),
    );
    let (first, second) = (
        wide.sample_rows(rng, 40_003),
        many.sample_columns(rng, 20_001),
    );
    let [one, two, five] = [1, 2, 5].map(|threads| {
        on_threads(threads, || {
            let of_wide = (
                wide.expected_stats_rows(&first),
                wide.responsibilities_rows(&first),
            );
            (
                of_wide,
                many.expected_stats_columns(&second),
                many.ln_pdf_columns(&second),
            )
        })
    });
    assert!(one == two && one == five);
    let ((stats, _), (shares, _)) = (one.0.0.unwrap(), one.0.1.unwrap());
    assert_statistics(&stats[2], &first, shares.column(2).as_slice());
}

#[test]
fn the_e_step_holds_nothing_for_each_point() {
    let rng = &mut rng(2);
    // The second mixture takes the second pass too.
    for reach in [1.0, 1e9] {
        let mixture = mixture(rng, (3, 9, reach), full);
        let [few, many] = [3000, 60_000].map(|count| {
            let rows = mixture.sample_rows(rng, count);
            let work = || drop(mixture.expected_stats_rows(&rows).unwrap());
            heap(work).bytes_max
        });
        assert_eq!(few, many);
    }
}

#[test]
fn a_small_stack_is_enough() {
    let work = || {
        for dim in [3, 40, 150] {
            let rng = &mut rng(3);
            let rows = mixture(rng, (dim, 3, 5.0), diagonal).sample_rows(rng, 400);
            let start = Mixture::<MultivariateGaussian>::from_k_means_rows(rng, &rows, 3).unwrap();
            assert!(
                start
                    .fit_rows(&rows, Em::default(), |_| {})
                    .unwrap()
                    .converged
            );
        }
    };
    on_small_stack(work);
}
