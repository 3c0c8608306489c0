//! Every field of every sample is damaged in turn. The outcome is an error that names the field, or
//! where the new value is valid, a lawful object.

use bartlett::linalg::Spherical;
use bartlett::prelude::*;
use serde_json::{Value, json};

use crate::storage::sample::{Sample, assert_round_trips};
use crate::storage::{samples, versions};

/// The fields that may hold a negative number. A matrix may have one off its diagonal.
const SIGNED: &[&str] = &[
    "mean",
    "mean_ln",
    "location",
    "coefficients",
    "data_mean",
    "first_location",
    "first_coefficients",
    "count",
    "low",
    "high",
    "lower",
    "upper",
    "whitened",
    "rounded_off",
    "ln_evidence",
    "shift",
    "gain",
    "residual",
];

/// One node of one sample's JSON.
struct Site<'a> {
    sample: &'a Sample,
    root: &'a Value,
    pointer: String,
    /// The nearest field that holds the node.
    field: &'a str,
    node: &'a Value,
}

impl Site<'_> {
    fn load(&self, replacement: Value) -> (String, Result<Sample, String>) {
        let mut damaged = self.root.clone();
        *damaged.pointer_mut(&self.pointer).unwrap() = replacement;
        let text = damaged.to_string();
        (
            format!("{} in {text}", self.pointer),
            self.sample.load_json(&text),
        )
    }

    #[track_caller]
    fn assert_refused(&self, replacement: Value, name: &str) {
        let (place, loaded) = self.load(replacement);
        let error = loaded.err().unwrap_or_else(|| panic!("{place} loads"));
        assert!(error.contains(name), "{place} gives: {error}");
    }

    /// A clash between two fields may be blamed on either.
    #[track_caller]
    fn assert_refused_or_lawful(&self, replacement: Value) {
        match self.load(replacement) {
            (_, Ok(loaded)) => assert_lawful(&loaded),
            (place, Err(error)) => {
                let mut words = error.split(|c: char| !c.is_alphanumeric() && c != '_');
                let is_field = |word: &str| place.contains(&format!("\"{word}\":"));
                assert!(words.any(is_field), "{place} gives: {error}");
            }
        }
    }

    fn visit(&self, body: &impl Fn(&Site)) {
        body(self);
        let descend = |step: &dyn std::fmt::Display, field, node| {
            let pointer = format!("{}/{step}", self.pointer);
            Site {
                pointer,
                field,
                node,
                ..*self
            }
            .visit(body);
        };
        match self.node {
            Value::Object(fields) => fields
                .iter()
                .for_each(|(key, node)| descend(key, key, node)),
            Value::Array(entries) => entries
                .iter()
                .enumerate()
                .for_each(|(i, node)| descend(&i, self.field, node)),
            _ => {}
        }
    }
}

fn for_each_site(body: impl Fn(&Site)) {
    let samples = samples::all();
    let texts = samples.iter().flat_map(|(name, sample)| {
        let first = versions::text(1, name).filter(|_| sample.binary()[0] > 1);
        [Some(sample.json()), first]
            .into_iter()
            .flatten()
            .map(move |text| (sample, text))
    });
    for (sample, text) in texts {
        let root = &serde_json::from_str(&text).unwrap();
        Site {
            sample,
            root,
            pointer: String::new(),
            field: "",
            node: root,
        }
        .visit(&body);
    }
}

#[track_caller]
fn assert_lawful(loaded: &Sample) {
    let behaviour = loaded.behaviour();
    assert!(
        !behaviour.contains("NaN"),
        "{} gives {behaviour}",
        loaded.json()
    );
    assert_round_trips(loaded);
}

#[test]
fn a_value_of_the_wrong_kind_is_refused() {
    for_each_site(|site| {
        for wrong in [
            Value::Null,
            json!("NaN"),
            json!("-inf"),
            json!(true),
            json!([]),
        ] {
            let is_optional = ["/state/scale", "/state/factor"].contains(&&*site.pointer);
            if is_optional && wrong.is_null() || site.node.is_boolean() && wrong.is_boolean() {
                site.assert_refused_or_lawful(wrong);
            } else if site.node == &wrong {
                assert!(
                    ["products", "precise"].contains(&site.field),
                    "{}",
                    site.pointer
                );
            } else if site.node.is_array() && wrong.is_array() {
                assert!(site.load(wrong.clone()).1.is_err(), "{}", site.pointer);
                site.assert_refused_or_lawful(wrong);
            } else if site.field == "lower" && wrong == "-inf" {
                assert_lawful(&site.load(wrong).1.unwrap());
            } else {
                site.assert_refused(wrong, site.field);
            }
        }
    });
}

#[test]
fn a_missing_or_unknown_field_is_refused() {
    for_each_site(|site| {
        let Value::Object(fields) = site.node else {
            return;
        };
        // A lone field is the tag of a convention, and its holder takes the blame.
        let is_tag = fields.len() == 1;
        for key in fields.keys() {
            let mut fewer = fields.clone();
            fewer.remove(key);
            site.assert_refused(fewer.into(), if is_tag { site.field } else { key });
        }
        let mut more = fields.clone();
        more.insert("_extra".into(), json!(1));
        site.assert_refused(more.into(), "_extra");
    });
}

#[test]
fn a_wrong_sign_is_refused() {
    for_each_site(|site| {
        let Some(x) = site.node.as_f64().filter(|&x| x != 0.0) else {
            return;
        };
        let steps: Vec<&str> = site.pointer.rsplit('/').take(2).collect();
        let is_off_diagonal = steps[1].parse::<usize>().is_ok() && steps[0] != steps[1];
        // Only the pivots of these factors have a sign, if any entries do.
        let is_tall = ["\"variances\"", "\"pivots\""]
            .iter()
            .any(|key| site.root.to_string().contains(key));
        let negated = site.node.as_i64().map_or(json!(-x), |k| json!(-k));
        if SIGNED.contains(&site.field) || (site.field == "factor" && (is_off_diagonal || is_tall))
        {
            site.assert_refused_or_lawful(negated);
        } else {
            site.assert_refused(negated, site.field);
        }
    });
}

#[test]
fn an_extreme_number_is_refused_or_lawful() {
    for_each_site(|site| {
        if site.node.is_f64()
            || site
                .node
                .as_str()
                .is_some_and(|text| text.parse::<f64>().is_ok())
        {
            for x in [0.0, 5e-324, 1e-160, 0.5, 1e160, f64::MAX, f64::MIN] {
                site.assert_refused_or_lawful(if site.node.is_f64() {
                    json!(x)
                } else {
                    json!(format!("{x:e}"))
                });
            }
        } else if site.node.is_number() {
            for k in [0, 1, 2, 1 << 20, 1 << 40, u64::MAX] {
                site.assert_refused_or_lawful(json!(k));
            }
        }
    });
}

#[test]
fn a_list_of_the_wrong_length_is_refused() {
    for_each_site(|site| {
        let Some(entries) = site.node.as_array().filter(|entries| !entries.is_empty()) else {
            return;
        };
        // Only a sample's one list can change its length and clash with nothing.
        let text = site.root.to_string();
        let sets_the_size = text.matches('[').count() == 1
            && !text.contains("\"dim\"")
            && site.field != "rounded_off"
            || ["/state/concentrations", "/state/counts"].contains(&&*site.pointer)
            || site.pointer == "/state/axes"
                && site.root["state"]["products"] == json!([])
                && entries.len() > 1;
        for changed in [entries[1..].to_vec(), [entries, &entries[..1]].concat()] {
            let (place, loaded) = site.load(json!(changed));
            assert_eq!(loaded.is_ok(), sets_the_size, "{place}");
            if !sets_the_size {
                site.assert_refused_or_lawful(json!(changed));
            }
        }
    });
}

#[test]
fn nan_in_binary_is_refused() {
    for_each_site(|site| {
        let Some(x) = site
            .node
            .as_f64()
            .filter(|_| site.node.is_f64())
            .or_else(|| {
                site.node
                    .as_str()
                    .filter(|text| text.contains('.'))?
                    .parse()
                    .ok()
            })
            .filter(|&x| x != 0.0 && site.root["version"] == site.sample.binary()[0])
        else {
            return;
        };
        let mut bytes = site.sample.binary();
        let start = bytes
            .windows(8)
            .position(|window| window == x.to_le_bytes())
            .unwrap();
        bytes[start..][..8].copy_from_slice(&f64::NAN.to_le_bytes());
        assert!(
            site.sample.load_binary(&bytes).is_err(),
            "{} in {}",
            site.pointer,
            site.root
        );
    });
}

#[test]
fn damaged_bytes_are_refused_or_lawful_and_allocate_little() {
    let huge_lengths = [1_u64 << 30, 1 << 60].map(|length| postcard::to_stdvec(&length).unwrap());
    for (name, sample) in samples::all() {
        let bytes = sample.binary();
        for i in 0..bytes.len() {
            assert!(
                sample.load_binary(&bytes[..i]).is_err(),
                "{name} cut at {i}"
            );
            for patch in [
                &[0][..],
                &[bytes[i] ^ 0x40],
                &[0xff],
                &huge_lengths[0],
                &huge_lengths[1],
            ] {
                let (damaged, mut loaded) = ([&bytes[..i], patch, &bytes[i + 1..]].concat(), None);
                let heap =
                    allocation_counter::measure(|| loaded = sample.load_binary(&damaged).ok());
                assert!(heap.bytes_max < 4 << 20, "{name} at {i}: {heap:?}");
                loaded.iter().for_each(assert_lawful);
            }
        }
    }
}

#[test]
fn a_dimension_that_no_machine_holds_is_refused() {
    let lkj = json!({"version": 1, "dim": 1_u64 << 30, "concentration": 1.9});
    let spherical = json!({"version": 1, "dim": u64::MAX, "value": 1.9, "value_of": "matrix"});
    let errors = [
        serde_json::from_value::<Lkj>(lkj).unwrap_err(),
        serde_json::from_value::<Spherical>(spherical).unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().starts_with("dim asks for"), "{error}");
    }
}
