//! Runs the README's first example with a seed, and a few large batches.
//!
//! Natively it prints its report. As WebAssembly, which cannot print, it compares its report with
//! that one, and returns 0 or the number of the first line that differs. `.ci/platforms` supplies
//! both files.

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

/// These are large enough to ask for threads, and for each kind of working memory.
fn batches() -> bartlett::Result<()> {
    for (dim, count) in [(3, 100_000), (40, 2500), (200, 250)] {
        let covariance = DMatrix::from_fn(dim, dim, |i, j| 0.6_f64.powi(i.abs_diff(j) as i32));
        let gaussian = MultivariateGaussian::from_covariance(vec![1e3; dim], covariance)?;
        let draws = gaussian.sample_rows(&mut seeded(), count);
        let fit = MultivariateGaussian::fit(&GaussianStats::from_rows(&draws)?)?;
        println!("{} {}", gaussian.ln_pdf_rows(&draws)?.sum(), fit.entropy());
    }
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
    let report = REPORT.lock().unwrap().join("\n");
    #[cfg(target_family = "wasm")]
    let expected = include_str!(env!("NATIVE_REPORT"));
    #[cfg(not(target_family = "wasm"))]
    let expected = {
        std::println!("{report}");
        &report
    };
    assert_eq!(report.lines().count(), expected.lines().count());
    let mut lines = report.lines().zip(expected.lines());
    let first = lines.position(|(a, b)| !agree(a, b));
    first.map_or(ExitCode::SUCCESS, |line| ExitCode::from(line as u8 + 1))
}
