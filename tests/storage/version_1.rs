//! The samples of format version 1, in `v1/`, load for good. They are never rewritten.
//!
//! `pinned.json` holds the score that each value had before it was stored. For a new type, add it to
//! `samples.rs`, and run this test once with `ADD_SAMPLES=1`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use approx::assert_relative_eq;

use crate::samples;

fn path(name: &str, extension: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/storage/v1");
    folder.join(name).with_extension(extension)
}

fn pinned() -> BTreeMap<String, f64> {
    serde_json::from_slice(&fs::read(path("pinned", "json")).unwrap()).unwrap()
}

fn add_missing_samples() -> std::io::Result<()> {
    let mut pinned = pinned();
    for (name, sample) in samples::all() {
        if !pinned.contains_key(name) {
            fs::write(path(name, "json"), sample.json() + "\n")?;
            fs::write(path(name, "postcard"), sample.binary())?;
            pinned.insert(name.into(), sample.score());
        }
    }
    fs::write(
        path("pinned", "json"),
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
        let text = fs::read_to_string(path(name, "json")).unwrap();
        let bytes = fs::read(path(name, "postcard")).unwrap();
        for loaded in [fresh.load_json(&text), fresh.load_binary(&bytes)].map(Result::unwrap) {
            assert!(pinned[name].is_finite());
            assert_relative_eq!(loaded.score(), pinned[name], max_relative = 1e-12);
            assert_relative_eq!(fresh.score(), pinned[name], max_relative = 1e-12);
            // What is written today is still version 1, to the byte.
            assert_eq!(
                (loaded.json().as_str(), &loaded.binary()),
                (text.trim(), &bytes)
            );
        }
    }
}

#[test]
fn a_later_version_is_refused_before_its_fields_are_read() {
    for (name, sample) in samples::all() {
        let error = sample
            .load_json(r#"{"version":2,"new_field":[]}"#)
            .err()
            .unwrap();
        assert!(error.contains("version is 2"), "{name}: {error}");
        let mut bytes = sample.binary();
        assert_eq!(std::mem::replace(&mut bytes[0], 2), 1);
        assert!(sample.load_binary(&bytes).is_err(), "{name}");
    }
}
