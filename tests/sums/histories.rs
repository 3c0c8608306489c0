//! Any history of batches, pushes, merges, discounts and removals equals exact arithmetic on the
//! rows that remain, and nothing in it is refused.

use std::env;

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::sums::exact::Row;
use crate::sums::subjects::{self, Change, Reading, Truth};
use crate::support::{TestRng, rng};

/// Makes row `i` of some data.
type Source = fn(&mut TestRng, usize, usize) -> Vec<f64>;

fn normals(rng: &mut TestRng, dim: usize) -> Vec<f64> {
    (0..dim).map(|_| rng.sample(StandardNormal)).collect()
}

fn drifting(rng: &mut TestRng, dim: usize, i: usize) -> Vec<f64> {
    let mut x = normals(rng, dim);
    (x[0], x[dim - 1]) = (1.7e9 + 0.1 * i as f64, x[dim - 1] + 1e3 * i as f64);
    x
}

/// Start and end times in ms, and where there is room, the exact duration.
fn collinear(rng: &mut TestRng, dim: usize, _: usize) -> Vec<f64> {
    let (start, lasting) = (
        1.7e12 + rng.random_range(0..30_000_000_000_u64) as f64,
        f64::from(rng.random_range(50..500)),
    );
    [start, start + lasting, lasting, start * 1e-3][..dim].into()
}

fn tied(rng: &mut TestRng, dim: usize, _: usize) -> Vec<f64> {
    (0..dim)
        .map(|axis| {
            [0.0, 0.1, 0.1, 0.1, 3.0][rng.random_range(0..5)] * (axis % 3) as f64
                + f64::from(rng.random_bool(0.1))
        })
        .collect()
}

fn outlying(rng: &mut TestRng, dim: usize, _: usize) -> Vec<f64> {
    let size = if rng.random_bool(0.1) {
        10_f64.powf(rng.random_range(2.0..8.0))
    } else {
        1.0
    };
    normals(rng, dim).iter().map(|x| size * x).collect()
}

fn prices(rng: &mut TestRng, dim: usize, _: usize) -> Vec<f64> {
    (0..)
        .zip(normals(rng, dim))
        .map(|(axis, x)| (100.0 * 10_f64.powi(8 - 3 * axis) * x.exp()).round() / 100.0)
        .collect()
}

/// Holds a reading to the promise: a share of each value, and if that is not enough, eight times the
/// change that moving the rows and the probe by an ulp makes.
fn assert_promise(
    got: &Reading,
    truth: Truth,
    (rows, probe): (&[Row], &[f64]),
    share: f64,
    label: &str,
) {
    let want = truth(rows, probe);
    let mut changes = want.clone().map(|values| vec![0.0_f64; values.len()]);
    for seed in 0.. {
        let is_kept = |kind: usize| {
            let errors = got[kind].iter().zip(&want[kind]).zip(&changes[kind]);
            errors.into_iter().all(|((got, want), change)| {
                (got - want).abs() <= share * want.abs().max(kind as f64) + 8.0 * change
            })
        };
        if is_kept(0) && is_kept(1) {
            break;
        }
        assert!(
            seed < 4,
            "{label}: {got:?} for {want:?}, which moves by {changes:?}, at {probe:?} after {rows:?}"
        );
        let rng = &mut rng(seed);
        let mut moved = |x: &[f64]| {
            Vec::from_iter(x.iter().map(|&x| {
                if x == 0.0 {
                    x
                } else {
                    [x.next_up(), x.next_down()][rng.random_range(0..2)]
                }
            }))
        };
        let rows: Vec<Row> = rows
            .iter()
            .map(|row| Row {
                x: moved(&row.x),
                ..*row
            })
            .collect();
        for ((changes, new), want) in changes
            .iter_mut()
            .zip(truth(&rows, &moved(probe)))
            .zip(&want)
        {
            changes
                .iter_mut()
                .zip(new)
                .zip(want)
                .for_each(|((change, new), want)| *change = change.max((new - want).abs()));
        }
    }
    assert_eq!(
        got.each_ref().map(Vec::len),
        want.each_ref().map(Vec::len),
        "{label}"
    );
}

fn run_history(source: Source, seed: u64) {
    let (rng, dim) = (&mut rng(seed), 2 + seed as usize % 3);
    let (mut subjects, mut rows, mut made) = (subjects::all(dim), Vec::<Row>::new(), 0);
    let (weights, mut share) = (
        if seed.is_multiple_of(2) {
            &[1.0][..]
        } else {
            &[1.0, 0.3, 2.5]
        },
        1e-12,
    );
    let mut make = |rng: &mut TestRng| {
        made += 1;
        Row {
            x: source(rng, dim, made),
            weight: weights[rng.random_range(0..weights.len())],
        }
    };
    for step in 0..60 {
        // Rows come in, then come and go, and then go until few or none are left.
        let odds = [0.0, 0.6, 0.95][(step / 8).min(1) + step / 30];
        let fresh: Vec<Row> = (0..rng.random_range(1..6)).map(|_| make(rng)).collect();
        let gone = (!rows.is_empty() && rng.random_bool(odds))
            .then(|| rows.swap_remove(rng.random_range(0..rows.len())));
        let change = match (&gone, rng.random_range(0..8)) {
            (Some(row), _) => Change::Remove(row),
            (None, 0) => Change::Discount(0.5),
            (None, 1 | 2) => Change::Merge(&fresh),
            _ => Change::Push(&fresh[0]),
        };
        match change {
            Change::Remove(_) => share = 1e-9,
            Change::Discount(factor) => rows.iter_mut().for_each(|row| row.weight *= factor),
            Change::Merge(fresh) => rows.extend_from_slice(fresh),
            Change::Push(row) => rows.push(row.clone()),
        }
        for (name, subject, truth) in &mut subjects {
            let label = format!("{name}, seed {seed}, step {step}");
            subject.change(&change).expect(&label);
            if [1, 7, 29].contains(&step)
                || step > 30 && rows.len() < 3 && gone.is_some() && rng.random_bool(0.3)
            {
                let probe = &fresh[fresh.len() - 1].x;
                assert_promise(
                    &subject.read(probe).expect(&label),
                    *truth,
                    (&rows, probe),
                    share,
                    &label,
                );
            }
        }
    }
}

/// `HISTORIES` sets the number of each kind, for a longer search.
fn run_histories(source: Source) {
    let count = env::var("HISTORIES").map_or(4, |count| count.parse().unwrap());
    (0..count).for_each(|seed| run_history(source, seed));
}

macro_rules! on_each_source {
    ($($source:ident),*) => {
        mod of_data {$(
            #[test]
            fn $source() {
                super::run_histories(super::$source);
            }
        )*}
    };
}
on_each_source!(drifting, collinear, tied, outlying, prices);

/// A large batch is summed in plain floats only where those are enough.
#[test]
fn of_data_in_large_batches() {
    let sources: [Source; 5] = [
        |rng, dim, _| normals(rng, dim),
        drifting,
        collinear,
        outlying,
        prices,
    ];
    for (seed, source) in (0..).zip(sources) {
        let (rng, dim) = (&mut rng(seed), 3);
        let weight = |i: usize| {
            if seed.is_multiple_of(2) {
                1.0
            } else {
                0.25 * (i % 5) as f64
            }
        };
        let rows: Vec<Row> = (0..300)
            .map(|i| Row {
                x: source(rng, dim, i),
                weight: weight(i),
            })
            .collect();
        for (name, mut subject, truth) in subjects::all(dim) {
            subject.change(&Change::Merge(&rows)).unwrap();
            assert_promise(
                &subject.read(&rows[0].x).unwrap(),
                truth,
                (&rows, &rows[0].x),
                1e-12,
                name,
            );
        }
    }
}

#[test]
fn the_lower_simd_levels_agree() {
    for level in ["scalar", "avx2"] {
        crate::support::rerun(
            &["sums::histories::of_data", "sums::sizes::"],
            &[("BARTLETT_SIMD", level), ("HISTORIES", "2")],
        );
    }
}
