//! Measures one core's peak arithmetic and read bandwidth, in nanoseconds a flop and a byte.

use std::hint::black_box;

use pulp::{Arch, Simd, WithSimd};

/// Independent sums: enough to hide the latency of two fused multiply-add units.
const CHAINS: usize = 12;
const STEPS: usize = 20_000;

/// Runs multiply-adds in registers, and returns how many flops they make.
struct Arithmetic;

impl WithSimd for Arithmetic {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let (a, b) = black_box((simd.splat_f64s(0.5), simd.splat_f64s(0.25)));
        let mut sums = black_box([a; CHAINS]);
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f64s(*sum, a, b);
            }
        }
        black_box(sums);
        2 * STEPS * CHAINS * size_of::<S::f64s>() / size_of::<f64>()
    }
}

/// Reads every number once.
struct Reading<'a>(&'a [f64]);

impl WithSimd for Reading<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut sums = [simd.splat_f64s(0.0); 8];
        for vectors in S::as_simd_f64s(self.0).0.as_chunks::<8>().0 {
            for (sum, &vector) in sums.iter_mut().zip(vectors) {
                *sum = simd.add_f64s(*sum, vector);
            }
        }
        black_box(sums);
    }
}

fn main() {
    let arch = Arch::new();
    protocol::serve(|bench| {
        if bench.work == "arithmetic" {
            bench.time("multiply-add", arch.dispatch(Arithmetic), || {
                arch.dispatch(Arithmetic)
            });
        } else {
            let data = vec![1.0; bench.points];
            bench.time("read", size_of_val(&data[..]), || {
                arch.dispatch(Reading(black_box(&data)))
            });
        }
    });
}
