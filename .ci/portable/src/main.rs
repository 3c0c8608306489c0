//! Runs the README's first example with a seed, and a call of each kernel.
//!
//! On x86-64 it prints its report. Elsewhere it compares its report with that one, since WebAssembly
//! cannot print, and returns 0 or the number of the first line that differs. `.ci/platforms`
//! supplies both files.

use std::process::ExitCode;
use std::sync::Mutex;

use bartlett::nalgebra::DMatrix;
use bartlett::prelude::*;
use bartlett::rand::{SeedableRng, rngs::Xoshiro256PlusPlus};

static REPORT: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Takes the place of the standard one, in the example too.
macro_rules! println {
    ($($arguments:tt)*) => {
        crate::REPORT.lock().unwrap().push(format!($($arguments)*))
    };
}

mod readme {
    include!(env!("README_EXAMPLE"));
}

fn seeded() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

fn gaussian(dim: usize, centre: f64) -> bartlett::Result<MultivariateGaussian> {
    let covariance = DMatrix::from_fn(dim, dim, |i, j| 0.6_f64.powi(i.abs_diff(j) as i32));
    MultivariateGaussian::from_covariance(vec![centre; dim], covariance)
}

/// These are large enough to ask for threads, and for each kind of working memory.
fn batches() -> bartlett::Result<()> {
    for (dim, count) in [(3, 100_000), (40, 500), (170, 200)] {
        let gaussian = gaussian(dim, 1e3)?;
        let draws = gaussian.sample_rows(&mut seeded(), count);
        let fit = MultivariateGaussian::fit(&GaussianStats::from_rows(&draws)?)?;
        println!(
            "{} {} {}",
            gaussian.ln_pdf_rows(&draws)?.sum(),
            fit.ln_pdf(&draws.row(0)),
            fit.ln_pdf(&draws.row(1))
        );
    }
    Ok(())
}

fn models(dim: usize) -> bartlett::Result<()> {
    let (near, far) = (gaussian(dim, 0.0)?, gaussian(dim, 1e6)?);
    let mut draws = near.sample_rows(&mut seeded(), 301);
    println!("{}", near.ln_pdf_rows(&draws.map(|x| x as f32))?.sum());

    // Sums in two floats survive an outlier that is taken out again.
    let mut stats = GaussianStats::from_rows(&draws.rows(0, 50))?;
    stats.push(&far.mean())?;
    stats.remove(&far.mean())?;
    println!("{:?}", stats.scatter().as_slice());

    // A large batch is read again if it is collinear, and not if it is only far from zero.
    for slope in [0.0, 1e5] {
        let rows = draws.map_with_location(|i, _, x| (x + slope * draws[(i, 0)]).round() + 1e9);
        let fit = MultivariateGaussian::fit(&GaussianStats::from_rows(&rows)?)?;
        println!("{}", fit.entropy());
    }
    let sizes = draws.map(f64::abs);
    println!(
        "{} {}",
        Gamma::fit(sizes.as_slice())?.shape(),
        bartlett::log_weights::ln_sum_exp(sizes.as_slice())
    );

    let mixture = Mixture::new([1.0, 3.0], vec![near.clone(), gaussian(dim, 0.5)?])?;
    let (stats, ln_likelihood) = mixture.expected_stats_rows(&draws)?;
    println!("{ln_likelihood} {:?}", stats[1].scatter().as_slice());

    let t = MultivariateT::new(4.5, near.mean(), near.covariance())?;
    let (value, gradient) = t.ln_likelihood_with_gradient_rows(&draws)?;
    println!(
        "{value} {} {:?}",
        gradient.dof(),
        gradient.factor().as_slice()
    );

    let (lower, upper) = (vec![-1.0; dim], vec![2.0; dim]);
    println!("{}", near.box_probability(&lower, &upper, 1e-2)?.value);

    let (mut smoother, map) = (KalmanSmoother::new(&near), near.covariance().cholesky());
    for y in draws.row_iter().take(5) {
        smoother.advance(&map, &near)?;
        smoother.observe(&map, &near, &y)?;
    }
    println!("{:?}", smoother.smooth().covariance(0).as_slice());

    draws.iter_mut().step_by(7).for_each(|x| *x = f64::NAN);
    println!("{}", near.expected_stats_rows(&draws)?.1);
    Ok(())
}

/// Whether two lines have the same words, and numbers that agree to ten digits.
fn agree(a: &str, b: &str) -> bool {
    let words = |line| Vec::from_iter(str::split(line, [' ', ',', '[', ']', '(', ')']));
    let is_close = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= 1e-10 * a.abs().max(1.0),
        _ => a == b,
    };
    words(a).len() == words(b).len() && words(a).into_iter().zip(words(b)).all(is_close)
}

fn main() -> ExitCode {
    readme::main().unwrap();
    batches().unwrap();
    [3, 13].into_iter().try_for_each(models).unwrap();
    let report = REPORT.lock().unwrap().join("\n");
    #[cfg(not(target_arch = "x86_64"))]
    let expected = include_str!(env!("NATIVE_REPORT"));
    #[cfg(target_arch = "x86_64")]
    let expected = {
        std::println!("{report}");
        &report
    };
    assert_eq!(report.lines().count(), expected.lines().count());
    let mut lines = report.lines().zip(expected.lines());
    let first = lines.position(|(a, b)| !agree(a, b));
    first.map_or(ExitCode::SUCCESS, |line| ExitCode::from(line as u8 + 1))
}
