//! Maximum-likelihood fits.

use approx::assert_relative_eq;
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::support::rng;

fn average(data: &[f64], f: impl Fn(f64) -> f64) -> f64 {
    data.iter().copied().map(f).sum::<f64>() / data.len() as f64
}

#[test]
fn a_fit_has_the_sufficient_statistics_of_its_data() -> Result<()> {
    for (a, b) in [(0.03, 0.4), (2.6, 0.7), (40.0, 900.0), (3e9, 5e11)] {
        let data: Vec<_> = Gamma::from_rate(a, b)?
            .sample_iter(rng(1))
            .take(500)
            .collect();
        let fit = Gamma::fit(&data)?;
        assert_relative_eq!(fit.mean(), average(&data, |x| x), max_relative = 1e-13);
        assert_relative_eq!(fit.mean_ln(), average(&data, f64::ln), max_relative = 1e-13);
        assert_relative_eq!(fit.shape(), a, max_relative = 0.25);

        let data: Vec<_> = Beta::new(a, b)?.sample_iter(rng(2)).take(500).collect();
        let fit = Beta::fit(&data)?;
        let mean_ln_complement = average(&data, |x| (-x).ln_1p());
        assert_relative_eq!(fit.mean_ln(), average(&data, f64::ln), max_relative = 1e-13);
        assert_relative_eq!(
            fit.mean_ln_complement(),
            mean_ln_complement,
            max_relative = 1e-13
        );
        assert_relative_eq!(fit.a(), a, max_relative = 0.25);
    }
    Ok(())
}

#[test]
fn too_little_data_is_refused() {
    for data in [&[][..], &[0.3], &[0.1; 7]] {
        assert_eq!(
            Gamma::fit(data).unwrap_err().kind(),
            ErrorKind::TooLittleData
        );
        assert_eq!(
            Beta::fit(data).unwrap_err().kind(),
            ErrorKind::TooLittleData
        );
    }
}

#[test]
fn a_value_outside_the_support_is_named() {
    let message = Gamma::fit(&[0.3, 0.0]).unwrap_err().to_string();
    assert_eq!(message, "data[1] is 0, but must be positive and finite");
    let message = Beta::fit(&[0.3, 0.4, 1.0]).unwrap_err().to_string();
    assert_eq!(
        message,
        "data[2] is 1, but must lie strictly between 0 and 1"
    );
}

#[test]
fn a_bad_value_is_found_anywhere_in_long_data() {
    for place in [0, 9, 255, 256, 290, 299] {
        for bad in [f64::NAN, f64::INFINITY, 0.0, -0.1] {
            let mut data = [0.2, 0.5, 0.7].repeat(100);
            data[place] = bad;
            for error in [
                Gamma::fit(&data).unwrap_err(),
                Beta::fit(&data).unwrap_err(),
            ] {
                assert!(error.to_string().starts_with(&format!("data[{place}]")));
            }
        }
    }
}
