//! Measures the most heap that a low-rank Gaussian holds while it is built and used.

use bartlett::nalgebra::DVector;
use ours::structures::{factor, low_rank};
use protocol::Bench;

fn main() {
    protocol::serve(|bench| {
        // Allocations are counted by thread.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build();
        pool.unwrap().install(|| measure(bench));
    });
}

fn measure(bench: &mut Bench) {
    let (factor, mut data) = (factor(bench), ours::columns(bench.dim, bench.points));
    let mut out = DVector::zeros(bench.points);
    let heap = allocation_counter::measure(|| {
        let gaussian = low_rank(&factor);
        gaussian
            .sample_columns_into(&mut ours::rng(), &mut data)
            .unwrap();
        gaussian.ln_pdf_columns_into(&data, &mut out).unwrap();
        out[0] = gaussian.ln_pdf(&data.column(0));
    });
    bench.record("new, draws and densities", heap.bytes_max as f64);
}
