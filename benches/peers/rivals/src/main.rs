//! Times the Rust peers. Each module answers the work that it knows, and ignores the rest.

mod adskalman_step;
mod linfa_mixture;
mod rv_gibbs;
mod rv_matrix;
mod statrs_vector;
mod univariate;

use std::hint::black_box;

use protocol::Bench;

fn main() {
    protocol::serve(|bench| {
        adskalman_step::time(bench);
        statrs_vector::time(bench);
        rv_matrix::time(bench);
        rv_gibbs::time(bench);
        linfa_mixture::time(bench);
        univariate::time(bench);
    });
}

/// The length of a batch for a peer that takes one point at a time, at O(D²) each.
///
/// Long batches of large points are cut short. That keeps them in cache, in the peer's favour.
fn looped_points(bench: &Bench) -> usize {
    bench.points.min(4 + 8_000_000 / bench.dim.pow(2))
}

/// Times a loop that writes the density of each point into a buffer, and answers with the first.
fn time_density_loop<F, P>(
    bench: &mut Bench,
    call: &str,
    family: &F,
    points: &[P],
    ln_pdf: impl Fn(&F, &P) -> f64,
) {
    let mut out = vec![0.0; points.len()];
    bench.time(call, points.len(), || {
        fill(family, black_box(points), black_box(&mut out), &ln_pdf);
    });
    bench.answer(out[0]);
}

/// As plain arguments, the references cannot alias. That lets the compiler hoist the normalising
/// constant out of the loop and vectorise it, as it may in a user's program.
#[inline(never)]
fn fill<F, P>(family: &F, points: &[P], out: &mut [f64], ln_pdf: &impl Fn(&F, &P) -> f64) {
    for (out, x) in out.iter_mut().zip(points) {
        *out = ln_pdf(family, x);
    }
}
