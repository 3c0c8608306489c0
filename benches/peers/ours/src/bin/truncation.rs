//! Times draws from truncated Gaussians.

use std::hint::black_box;

use bartlett::nalgebra::Dyn;
use bartlett::prelude::*;
use protocol::{Bench, inputs};

const INF: f64 = f64::INFINITY;

fn main() {
    protocol::serve(|bench| match bench.work.as_str() {
        "truncated draw" => scalar(bench),
        _ => sweep(bench),
    });
}

/// The parameters are the bounds. Every draw has a mean of its own, as in a probit's Gibbs step.
fn scalar(bench: &mut Bench) {
    let (means, rng) = (inputs::points(1, bench.points), &mut ours::rng());
    let (lower, upper) = (bench.parameters[0], bench.parameters[1]);
    bench.time("new and sample", means.len(), || {
        for &mean in &means {
            let (std_dev, lower, upper) = black_box((1.3, lower, upper));
            let gaussian = Gaussian::from_std_dev(mean, std_dev).unwrap();
            black_box(Truncated::new(gaussian, lower, upper).unwrap().sample(rng));
        }
    });
}

fn sweep(bench: &mut Bench) {
    let (dim, rng) = (bench.dim, &mut ours::rng());
    let gaussian = ours::gaussian(Dyn(dim), "");
    let (lower, upper) = match bench.variant.as_str() {
        "two-sided" => (
            inputs::between(-2.0, -0.2, 13, dim),
            inputs::between(0.2, 2.0, 12, dim),
        ),
        _ => {
            let signs = inputs::between(-1.0, 1.0, 14, dim).into_iter();
            signs
                .map(|sign| if sign > 0.0 { (0.0, INF) } else { (-INF, 0.0) })
                .unzip()
        }
    };
    let mut x = vec![0.0; dim];
    bench.time("truncated_sweep", 1, || {
        gaussian
            .truncated_sweep(rng, &lower, &upper, &mut x)
            .unwrap()
    });
}
