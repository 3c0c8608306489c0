//! Sums, normalisation and draws of weights that are held as logs.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::log_weights::{ln_sum_exp, normalize_ln_weights, sample_ln_weights, softmax};

use crate::support::fit::assert_follows_pmf;
use crate::support::rng;

const PROBABILITIES: [f64; 5] = [0.15, 0.0, 0.6, 0.25, 0.0];

#[test]
fn a_common_shift_changes_only_the_sum() -> Result<()> {
    for shift in [0.0, -1000.0, 1000.0] {
        let logs = PROBABILITIES.map(|p| p.ln() + shift);
        let (mut normalized, mut probabilities, mut rng) = (logs, logs, rng(1));
        let sums = [
            ln_sum_exp(&logs),
            normalize_ln_weights(&mut normalized)?,
            softmax(&mut probabilities)?,
        ];
        assert_relative_eq!(sums[..], [shift; 3][..], epsilon = 1e-12);
        assert_relative_eq!(probabilities[..], PROBABILITIES[..], max_relative = 1e-12);
        assert_relative_eq!(
            normalized.map(f64::exp)[..],
            PROBABILITIES[..],
            max_relative = 1e-12
        );
        // The false-alarm rate is 1e-6 for each shift.
        let draws = (0..50_000).map(|_| sample_ln_weights(&mut rng, &logs).unwrap());
        assert_follows_pmf(shift, draws, 0..5, |&i| PROBABILITIES[i]);
    }
    Ok(())
}

#[test]
fn sums_at_the_edges() {
    assert_eq!(ln_sum_exp(&[0.0; 0]), f64::NEG_INFINITY);
    assert_eq!(ln_sum_exp(&[f64::NEG_INFINITY; 2]), f64::NEG_INFINITY);
    assert_eq!(
        ln_sum_exp(&[1.0, f64::INFINITY, f64::INFINITY]),
        f64::INFINITY
    );
    assert_eq!(ln_sum_exp(&[f64::MIN, f64::MAX]), f64::MAX);
    assert!(ln_sum_exp(&[f64::INFINITY, f64::NAN]).is_nan());
    assert_relative_eq!(ln_sum_exp(&[-50.0, 0.0]), (-50.0_f64).exp(), epsilon = 0.0);
}

#[test]
fn bad_weights_are_refused_and_left_alone() {
    for logs in [
        vec![],
        vec![f64::NEG_INFINITY],
        vec![0.5, f64::INFINITY],
        vec![0.5, f64::NAN],
    ] {
        let mut copy = logs.clone();
        assert!(normalize_ln_weights(&mut copy).is_err() && softmax(&mut copy).is_err());
        assert_eq!(format!("{copy:?}"), format!("{logs:?}"));
        assert!(
            sample_ln_weights(&mut rng(1), &logs)
                .unwrap_err()
                .to_string()
                .contains("ln_weights")
        );
    }
}

#[test]
fn a_long_list_keeps_each_weight_and_a_tiny_excess() -> Result<()> {
    for length in [7, 8, 13, 64, 65, 300] {
        let mut logs = Vec::from_iter((0..length).map(|i| -40.0 - 2.5 * f64::from(i)));
        (logs[2], logs[5]) = (f64::NEG_INFINITY, 0.0);
        let rest: f64 = logs.iter().filter(|&&x| x < 0.0).map(|x| x.exp()).sum();
        assert_relative_eq!(ln_sum_exp(&logs), rest, epsilon = 0.0, max_relative = 1e-14);
        let mut weights = logs.clone();
        softmax(&mut weights)?;
        for (weight, x) in weights.iter().zip(&logs) {
            assert_relative_eq!(*weight, x.exp(), epsilon = 0.0, max_relative = 1e-14);
        }
    }
    Ok(())
}

#[test]
fn a_bad_weight_is_found_anywhere_in_a_long_list() {
    for place in 0..37 {
        for bad in [f64::NAN, f64::INFINITY] {
            let mut logs = [0.0, f64::NEG_INFINITY, -3.0].repeat(13);
            logs[place] = bad;
            assert_eq!(ln_sum_exp(&logs).to_string(), bad.to_string());
            let message = softmax(&mut logs).unwrap_err().to_string();
            assert!(message.starts_with(&format!("ln_weights[{place}]")));
        }
    }
}
