//! Measures the most heap that a batch call holds. Counting slows the allocator, so this is a
//! program apart from the timed ones.

use bartlett::nalgebra::{DVector, Dyn};
use bartlett::prelude::*;
use protocol::Bench;

fn main() {
    protocol::serve(|bench| {
        // Allocations are counted by thread, and a new thread holds no scratch from earlier calls.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        pool.unwrap().install(|| measure(bench));
    });
}

fn measure(bench: &mut Bench) {
    let gaussian = ours::gaussian(Dyn(bench.dim), "");
    let (mut data, mut out) = (
        ours::columns(bench.dim, bench.points),
        DVector::zeros(bench.points),
    );
    let mut call = "";
    let heap = allocation_counter::measure(|| {
        let result;
        (call, result) = match bench.work.as_str() {
            "density" => (
                "ln_pdf_columns_into",
                gaussian.ln_pdf_columns_into(&data, &mut out),
            ),
            "draws" => (
                "sample_columns_into",
                gaussian.sample_columns_into(&mut ours::rng(), &mut data),
            ),
            _ => ("from_columns", GaussianStats::from_columns(&data).map(drop)),
        };
        result.unwrap();
    });
    bench.record(call, heap.bytes_max as f64);
}
