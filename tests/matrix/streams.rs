//! Pinned streams, so that a change in what a seed draws is noticed.
//!
//! The values are the library's own. When a change is meant, paste the table that the failure
//! prints, and say so in the changelog.

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::DMatrix;

use crate::subjects::{By, subjects};
use crate::support::{inputs, rng};

const PINNED: &[(&str, f64)] = &[
    ("covariance, D = 3, one", -5.0760589836e0),
    ("covariance, D = 3, Columns", -1.6081212679e2),
    ("covariance, D = 3, Rows", -6.6916088125e1),
    ("precision, D = 3, one", -8.4855741076e0),
    ("precision, D = 3, Columns", -9.9781027345e1),
    ("precision, D = 3, Rows", -1.5150120683e2),
    ("variances, D = 3, one", 3.8635333593e0),
    ("variances, D = 3, Columns", 4.1160355612e1),
    ("variances, D = 3, Rows", -1.0663751504e1),
    ("spherical variance, D = 3, one", -9.3330582905e-1),
    ("spherical variance, D = 3, Columns", 3.7300541176e1),
    ("spherical variance, D = 3, Rows", -3.0999254384e1),
    ("t, D = 3, one", -1.4126699317e1),
    ("t, D = 3, Columns", -2.2449844881e1),
    ("t, D = 3, Rows", -5.8098470182e1),
    ("covariance, D = 17, one", 2.3050941038e1),
    ("covariance, D = 17, Columns", 9.5695299800e2),
    ("covariance, D = 17, Rows", 2.8737155855e1),
    ("Wishart by scale, D = 3", 5.9045595275e2),
    ("Wishart by rate, D = 3", 1.3916772227e1),
    ("inverse Wishart, D = 3", 3.2976209593e2),
    ("Gaussian–Wishart, D = 3", 1.1423535172e0),
    ("matrix Gaussian, D = 3", 6.8632648725e1),
    ("Wishart by scale, D = 17", 9.0900148322e3),
    ("Wishart by rate, D = 17", 2.3832573364e2),
    ("inverse Wishart, D = 17", -2.4493365590e1),
    ("Gaussian–Wishart, D = 17", 1.0770925635e1),
    ("matrix Gaussian, D = 17", 7.3649942739e2),
];

/// A number that depends on every entry and on its place.
fn digest(draws: &[f64]) -> f64 {
    draws
        .iter()
        .zip(1..)
        .map(|(x, place)| x * f64::from(place % 7 + 1))
        .sum()
}

fn streams() -> Result<Vec<(String, f64)>> {
    let mut streams = Vec::new();
    for subject in subjects(3)
        .into_iter()
        .chain(subjects(17).into_iter().take(1))
    {
        if [
            "covariance,",
            "precision,",
            "variances,",
            "spherical variance,",
            "t,",
        ]
        .iter()
        .any(|n| subject.name.starts_with(n))
        {
            let (name, family, rng) = (subject.name, subject.family, &mut rng(1));
            streams.push((format!("{name}, one"), digest(family.draw(rng).as_slice())));
            for by in By::BOTH {
                streams.push((
                    format!("{name}, {by:?}"),
                    digest(family.draw_batch(by, rng, 101).as_slice()),
                ));
            }
        }
    }
    let rng = &mut rng(2);
    for dim in [3, 17] {
        let (dof, matrix, location) = (
            dim as f64 + 2.5,
            &inputs::positive_definite(rng, dim),
            inputs::vector(rng, dim),
        );
        let joint = GaussianWishart::new(location, 0.5, Wishart::from_rate(dof, matrix)?)?;
        let draws: [(_, DMatrix<f64>); 5] = [
            (
                "Wishart by scale",
                Wishart::from_scale(dof, matrix)?.sample(rng).to_matrix(),
            ),
            (
                "Wishart by rate",
                Wishart::from_rate(dof, matrix)?.sample(rng).to_matrix(),
            ),
            (
                "inverse Wishart",
                InverseWishart::new(dof, matrix)?.sample(rng).to_matrix(),
            ),
            (
                "Gaussian–Wishart",
                DMatrix::from_columns(&[joint.sample(rng).0]),
            ),
            (
                "matrix Gaussian",
                MatrixGaussian::new(matrix, matrix, matrix)?.sample(rng),
            ),
        ];
        streams.extend(
            draws.map(|(name, draw)| (format!("{name}, D = {dim}"), digest(draw.as_slice()))),
        );
    }
    Ok(streams)
}

#[test]
fn a_seed_gives_the_pinned_draws() -> Result<()> {
    let streams = streams()?;
    // SIMD levels round differently, with and without fused multiply-adds.
    let same = |((name, got), (pinned, want)): (&(String, f64), &(&str, f64))| {
        name == pinned && (got - want).abs() <= 1e-9 * want.abs().max(1.0)
    };
    let table: String = streams
        .iter()
        .map(|(name, value)| format!("    ({name:?}, {value:.10e}),\n"))
        .collect();
    let unchanged = streams.len() == PINNED.len() && streams.iter().zip(PINNED).all(same);
    assert!(unchanged, "the streams are now:\n{table}");
    Ok(())
}
