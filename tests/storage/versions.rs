//! The samples of each format, in `v1/` and `v2/`, load for good. They are never rewritten.
//!
//! `v1/pinned.json` holds the score that each value had before it was stored. For a new type or a new
//! format, add it to `samples.rs`, and run this test once with `ADD_SAMPLES=1`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use approx::assert_relative_eq;
use bartlett::nalgebra::{DVector, dmatrix};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use serde_json::{Value, json};

use crate::storage::sample::{Sample, Storable, assert_round_trips, reloaded};
use crate::storage::samples;

fn path(version: u8, name: &str, extension: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/storage/v{version}"));
    folder.join(name).with_extension(extension)
}

/// The text of a sample in this format, if it has one.
pub fn text(version: u8, name: &str) -> Option<String> {
    fs::read_to_string(path(version, name, "json")).ok()
}

fn pinned() -> BTreeMap<String, f64> {
    serde_json::from_str(&text(1, "pinned").unwrap()).unwrap()
}

/// The format that is written today.
fn version(sample: &Sample) -> u8 {
    sample.binary()[0]
}

fn add_missing_samples() -> std::io::Result<()> {
    let mut pinned = pinned();
    for (name, sample) in samples::all() {
        if text(version(&sample), name).is_none() {
            fs::write(path(version(&sample), name, "json"), sample.json() + "\n")?;
            fs::write(path(version(&sample), name, "postcard"), sample.binary())?;
            pinned.entry(name.into()).or_insert(sample.score());
        }
    }
    fs::write(
        path(1, "pinned", "json"),
        serde_json::to_string_pretty(&pinned)? + "\n",
    )
}

#[test]
fn every_sample_loads_and_gives_its_pinned_value() {
    if std::env::var_os("ADD_SAMPLES").is_some() {
        add_missing_samples().unwrap();
    }
    let (pinned, samples) = (pinned(), samples::all());
    assert_eq!(pinned.len(), samples.len());
    for (name, fresh) in samples {
        println!("{name}");
        assert!(pinned[name].is_finite() && text(version(&fresh), name).is_some());
        assert_relative_eq!(fresh.score(), pinned[name], max_relative = 1e-12);
        for (format, text) in [1, 2]
            .into_iter()
            .filter_map(|format| Some((format, text(format, name)?)))
        {
            let bytes = fs::read(path(format, name, "postcard")).unwrap();
            // A `Value` sorts the fields, which puts the version among the last.
            let sorted = serde_json::from_str::<Value>(&text).unwrap().to_string();
            for loaded in [
                fresh.load_json(&text),
                fresh.load_json(&sorted),
                fresh.load_binary(&bytes),
            ]
            .map(Result::unwrap)
            {
                assert_relative_eq!(loaded.score(), pinned[name], max_relative = 1e-12);
                assert_round_trips(&loaded);
                if format == version(&fresh) {
                    assert_eq!(
                        (loaded.json().as_str(), &loaded.binary()),
                        (text.trim(), &bytes)
                    );
                }
            }
        }
    }
}

#[test]
fn a_later_version_is_refused_before_its_fields_are_read() {
    for (name, sample) in samples::all() {
        let later = version(&sample) + 1;
        let error = sample
            .load_json(&format!(r#"{{"version":{later},"new_field":[]}}"#))
            .err()
            .unwrap();
        assert!(
            error.contains(&format!("version is {later}")),
            "{name}: {error}"
        );
        let mut bytes = sample.binary();
        bytes[0] = later;
        assert!(sample.load_binary(&bytes).is_err(), "{name}");
    }
}

/// Moves every float that is not a whole number by an ulp, as serde_json's default parser may.
fn misread(node: &mut Value, upward: &mut bool) {
    match node {
        Value::Array(entries) => entries.iter_mut().for_each(|node| misread(node, upward)),
        Value::Object(fields) => fields.values_mut().for_each(|node| misread(node, upward)),
        _ => {
            if let Some(x) = node.as_f64().filter(|x| x.fract() != 0.0) {
                *upward = !*upward;
                *node = json!(if *upward { x.next_up() } else { x.next_down() });
            }
        }
    }
}

#[track_caller]
fn misloaded<T: Storable>(mut stored: Value) -> T {
    misread(&mut stored, &mut false);
    serde_json::from_value(stored).unwrap()
}

#[test]
fn a_parser_that_rounds_loads_everything_and_costs_sums_no_digits() -> Result<()> {
    for (name, sample) in samples::all() {
        for (text, mut upward) in [1, 2]
            .into_iter()
            .flat_map(|format| text(format, name))
            .flat_map(|text| [(text.clone(), false), (text, true)])
        {
            let mut stored = serde_json::from_str(&text).unwrap();
            misread(&mut stored, &mut upward);
            let loaded = sample
                .load_json(&stored.to_string())
                .unwrap_or_else(|error| panic!("{name}: {error}"));
            assert_relative_eq!(loaded.score(), sample.score(), max_relative = 1e-12);
        }
    }
    let mut chance = Beta::new(1.0, 1.0)?;
    (0..2).try_for_each(|_| chance.observe(&[0.61, 0.0]))?;
    assert_eq!(misloaded::<Beta>(json!(chance)), chance);
    let first = json!({"version": 1, "a": 2.2199999999999998, "b": 1.0, "rounded_off": [2.220446049250313e-16, 0.0]});
    assert_relative_eq!(misloaded::<Beta>(first).a(), 2.22, max_relative = 1e-15);

    let mut stats: ScalarStats = misloaded(json!(ScalarStats::from_slice(&[
        0.3,
        1.1,
        123_456_789.1,
        0.7
    ])?));
    stats.remove(123_456_789.1)?;
    assert_relative_eq!(stats.scatter(), 0.32, max_relative = 1e-12);
    Ok(())
}

fn first<T: Storable>(name: &str) -> T {
    serde_json::from_str(&text(1, name).unwrap()).unwrap()
}

/// The stored priors had rows 0 and 2 in. One of those goes out, a window slides over the others,
/// and the stored prior keeps step with one that has always been in format 2.
fn assert_goes_on<P: ConjugatePrior + Storable>(name: &str, at: fn(usize) -> P::Observation) {
    let (_, sample) = samples::all()
        .into_iter()
        .find(|(own, _)| *own == name)
        .unwrap();
    let (mut old, mut new): (P, P) = (first(name), serde_json::from_str(&sample.json()).unwrap());
    for (going, coming) in [(0, 3), (2, 4), (3, 5), (4, 1), (5, 0), (1, 2)] {
        for prior in [&mut old, &mut new] {
            prior
                .forget(&at(going))
                .and_then(|()| prior.observe(&at(coming)))
                .expect(name);
        }
        old = reloaded(&old);
        assert_relative_eq!(
            old.ln_predictive(&at(1)),
            new.ln_predictive(&at(1)),
            max_relative = 1e-12
        );
    }
}

#[test]
fn a_prior_of_format_1_goes_on_observing_and_forgetting() {
    let (row, number) = (
        |i| samples::data().row(i).transpose(),
        |i| samples::data()[(i, 0)],
    );
    assert_goes_on::<GaussianWishart>("gaussian_wishart", row);
    assert_goes_on::<GaussianInverseWishart>("gaussian_inverse_wishart", row);
    assert_goes_on::<DiagonalGaussianGamma>("diagonal_gaussian_gamma", row);
    assert_goes_on::<SphericalGaussianGamma>("spherical_gaussian_gamma", row);
    assert_goes_on::<KnownMean<Wishart>>("known_mean_wishart", row);
    assert_goes_on::<KnownMean<InverseWishart>>("known_mean_inverse_wishart", row);
    assert_goes_on::<KnownMean<Gamma>>("known_mean_gamma", number);
    assert_goes_on::<KnownMean<InverseGamma>>("known_mean_inverse_gamma", number);
    assert_goes_on::<KnownMean<InverseChiSquared>>("known_mean_inverse_chi_squared", number);
    assert_goes_on::<KnownCovariance<MultivariateGaussian>>("known_covariance", row);
    assert_goes_on::<KnownCovariance<Gaussian>>("known_variance", number);
    assert_goes_on::<MatrixGaussianInverseWishart>("matrix_gaussian_inverse_wishart", |i| {
        (
            samples::data().row(i).transpose(),
            samples::tall().row(i % 3).transpose(),
        )
    });
}

#[test]
fn statistics_of_format_1_give_up_their_rows() -> Result<()> {
    let (data, weights) = (samples::data(), samples::WEIGHTS);
    let (mut full, mut regression): (GaussianStats, RegressionStats) =
        (first("gaussian_stats"), first("regression_stats"));
    for gone in 1..6 {
        let (row, rest) = (data.row(gone).transpose(), data.rows_range(gone + 1..));
        full.remove_weighted(&row, weights[gone])?;
        regression.remove_weighted(&row.rows(0, 2), &[row[2]], weights[gone])?;
        let fresh = GaussianStats::from_weighted_rows(&rest, &weights[gone + 1..])?;
        assert_relative_eq!(full.scatter(), fresh.scatter(), epsilon = 1e-13);
        assert_relative_eq!(full.mean(), fresh.mean(), epsilon = 1e-13);
        let mut fresh = RegressionStats::from_weighted_rows(
            &rest.columns(0, 2),
            &rest.columns(2, 1),
            &weights[gone + 1..],
        )?;
        if gone < 4 {
            assert_relative_eq!(
                regression.least_squares()?,
                fresh.least_squares()?,
                max_relative = 1e-12
            );
            let alone = fresh.least_squares()?;
            fresh.merge(&regression)?;
            assert_relative_eq!(fresh.least_squares()?, alone, max_relative = 1e-12);
        }
    }
    assert_eq!(
        (full, regression),
        (GaussianStats::new(3)?, RegressionStats::new(2, 1)?)
    );
    Ok(())
}

/// The stored mean was rounded at 1.7e9, and a window that moves on magnifies that.
#[test]
fn the_rounding_of_format_1_is_refused_once_it_matters() -> Result<()> {
    let time = |i: usize| 1.7e9 + 0.1 * i as f64;
    let exact =
        |start: usize| ScalarStats::from_slice(&Vec::from_iter((start..start + 10).map(time)));
    let ledger = json!({"weight": 10.0, "count": 10, "peak": 10.0});
    let stored = json!({"version": 1, "ledger": ledger, "mean": exact(0)?.mean(), "scatter": exact(0)?.scatter(), "wear": 1.0});
    let mut stats: ScalarStats = serde_json::from_value(stored).unwrap();
    let error = (0..).find_map(|i| {
        assert_relative_eq!(
            stats.scatter(),
            exact(i).unwrap().scatter(),
            max_relative = 1e-5
        );
        stats
            .push(time(i + 10))
            .and_then(|()| stats.remove(time(i)))
            .err()
    });
    assert_eq!(error.unwrap().kind(), ErrorKind::Cancellation);

    let precision =
        json!({"dof": 5.0, "rate": Spd::new(dmatrix![9.0])?, "wear": [1e20], "released": 1.0});
    let stored = json!({"version": 1, "location": [0.0], "strength": 3.0, "precision": precision});
    let mut worn: GaussianWishart = serde_json::from_value(stored).unwrap();
    worn.observe(&DVector::repeat(1, 0.5))?;
    assert_eq!(
        worn.forget(&[1.0]).unwrap_err().kind(),
        ErrorKind::Cancellation
    );
    Ok(())
}
