//! What holds on a small stack, without threads, and without the heap.

use bartlett::prelude::*;

use crate::arrays::calls::calls;
use crate::arrays::case::{Case, DENSE, Holding, Strides};
use crate::support::{inputs, on_small_stack, rerun, rng};

#[test]
fn every_call_at_a_dynamic_size_fits_a_small_stack() {
    let gaps: Strides = |rows, _| (2, 2 * rows + 3);
    // Up to D = 22 a matrix of scratch is on the stack, and up to D = 32 a tile is.
    for (dim, count) in [
        (2, 2100),
        (8, 60),
        (16, 30),
        (22, 20),
        (32, 16),
        (45, 40),
        (130, 20),
    ] {
        let calls = Vec::from_iter(calls());
        on_small_stack(|| {
            let case = Case::new(dim, count).unwrap();
            for (call, strides) in calls.iter().flat_map(|call| [(call, DENSE), (call, gaps)]) {
                case.hold(Holding {
                    argument: 0,
                    strides,
                    is_copied: false,
                });
                assert_eq!((call.run)(&case).err(), None, "D = {dim}, {}", call.text);
            }
        });
    }
}

#[test]
fn threads_that_outnumber_the_static_buffers_agree() {
    let case = Case::new(40, 0).unwrap();
    let rows = inputs::matrix(&mut rng(1), 300, 40);
    let scores = || case.gaussian.ln_pdf_rows(&rows).unwrap();
    let expected = scores();
    std::thread::scope(|scope| {
        for _ in 0..100 {
            scope.spawn(|| assert!((0..20).all(|_| scores() == expected)));
        }
    });
}

#[test]
fn large_calls_give_the_values_of_small_ones() -> bartlett::Result<()> {
    for (dim, count) in [(4, 200_000), (140, 1200)] {
        let gaussian = Case::new(dim, 0)?.gaussian;
        let mut rows = gaussian.sample_rows(&mut rng(1), count);
        let (scores, last) = (gaussian.ln_pdf_rows(&rows)?, rows.row(count - 1));
        approx::assert_relative_eq!(
            scores[count - 1],
            gaussian.ln_pdf(&last),
            max_relative = 1e-12
        );
        let mean = GaussianStats::from_rows(&rows)?.mean();
        approx::assert_relative_eq!(mean, rows.row_mean_tr(), epsilon = 1e-10);
        bartlett::log_weights::softmax_rows(&mut rows)?;
        approx::assert_relative_eq!(rows.sum(), count as f64, max_relative = 1e-10);
    }
    Ok(())
}

/// No system grants a thread the stack that this asks for.
#[test]
#[cfg(target_pointer_width = "64")]
fn a_pool_that_cannot_start_leaves_the_work_to_the_caller() {
    let stack = (1_usize << 62).to_string();
    rerun(
        &["large_calls_give", "--test-threads=1"],
        &[("RUST_MIN_STACK", &stack)],
    );
}

#[test]
fn one_long_point_is_scored_as_in_a_batch_and_with_no_inverse() -> bartlett::Result<()> {
    for dim in [160, 167, 203] {
        let case = Case::new(dim, 0)?;
        let rows = inputs::matrix(&mut rng(1), 16, dim);
        for gaussian in [&case.gaussian, &case.by_precision] {
            let mut score = 0.0;
            let heap = allocation_counter::measure(|| score = gaussian.ln_pdf(&rows.row(3)));
            assert_eq!(heap.count_total, 0);
            // Later points read a packed copy of the factor.
            assert_eq!(gaussian.ln_pdf(&rows.row(3)), score);
            approx::assert_relative_eq!(
                score,
                gaussian.ln_pdf_rows(&rows)?[3],
                max_relative = 1e-13
            );
            assert_eq!(gaussian.ln_pdf(&vec![1e200; dim]), f64::NEG_INFINITY);
        }
    }
    Ok(())
}
