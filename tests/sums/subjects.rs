//! Every statistic and prior behind one interface, each with its true values.

use std::ops::Range;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};
use num_rational::BigRational;

use crate::sums::exact::{Gram, Row, float, ln_evidence, ratio};

const LOCATION: f64 = 0.25;
const STRENGTH: f64 = 0.5;
const DOF: f64 = 7.5;

/// Statistics of rows that have been split as a model needs.
pub trait Stats: Clone + 'static {
    fn batch(data: &DMatrix<f64>, weights: &[f64]) -> Result<Self>;
    fn step(&mut self, row: &Row, is_removal: bool) -> Result<()>;
    fn pool(&mut self, other: &Self) -> Result<()>;
    fn fade(&mut self, factor: f64) -> Result<()>;
}

fn sides(x: &[f64]) -> (&[f64], &[f64]) {
    x.split_at(x.len() - 1)
}

macro_rules! forward_stats {
    ($($type:ty: |$data:ident, $weights:ident| $batch:expr, |$x:ident| ($($argument:expr),+);)*) => {$(
        impl Stats for $type {
            fn batch($data: &DMatrix<f64>, $weights: &[f64]) -> Result<Self> {
                $batch
            }

            fn step(&mut self, Row { x: $x, weight }: &Row, is_removal: bool) -> Result<()> {
                match is_removal {
                    true => self.remove_weighted($($argument),+, *weight),
                    false => self.push_weighted($($argument),+, *weight),
                }
            }

            fn pool(&mut self, other: &Self) -> Result<()> {
                self.merge(other)
            }

            fn fade(&mut self, factor: f64) -> Result<()> {
                self.discount(factor)
            }
        }
    )*};
}

forward_stats! {
    GaussianStats: |data, weights| match weights.iter().all(|&weight| weight == 1.0) {
        true => Self::from_rows(data),
        false => Self::from_weighted_columns(&data.transpose(), weights),
    }, |x| (x);
    DiagonalStats: |data, weights| Self::from_weighted_rows(data, weights), |x| (x);
    ScalarStats: |data, weights| Self::from_weighted_slice(&data.column(0), weights), |x| (x[0]);
    RegressionStats: |data, weights| {
        let k = data.ncols() - 1;
        Self::from_weighted_rows(&data.columns(0, k), &data.columns(k, 1), weights)
    }, |x| (sides(x).0, sides(x).1);
}

pub enum Change<'a> {
    Push(&'a Row),
    Remove(&'a Row),
    Merge(&'a [Row]),
    Discount(f64),
}

/// What is read from a subject: moments, whose error is relative, and then logs.
pub type Reading = [Vec<f64>; 2];

pub trait Subject {
    fn change(&mut self, change: &Change<'_>) -> Result<()>;
    fn read(&self, probe: &[f64]) -> Result<Reading>;
}

/// The true [`Reading`] of some rows, at a probe.
pub type Truth = fn(&[Row], &[f64]) -> Reading;

fn batch<S: Stats>(rows: &[Row], dim: usize) -> Result<S> {
    let weights: Vec<f64> = rows.iter().map(|row| row.weight).collect();
    S::batch(
        &DMatrix::from_fn(rows.len(), dim, |i, j| rows[i].x[j]),
        &weights,
    )
}

struct Tracked<S> {
    stats: S,
    dim: usize,
    read: fn(&S) -> Vec<f64>,
}

impl<S: Stats> Subject for Tracked<S> {
    fn change(&mut self, change: &Change<'_>) -> Result<()> {
        match *change {
            Change::Push(row) => self.stats.step(row, false),
            Change::Remove(row) => self.stats.step(row, true),
            Change::Merge(rows) => self.stats.pool(&batch(rows, self.dim)?),
            Change::Discount(factor) => self.stats.fade(factor),
        }
    }

    fn read(&self, _: &[f64]) -> Result<Reading> {
        Ok([(self.read)(&self.stats), vec![]])
    }
}

/// A prior that follows each change, beside statistics that do. It has no discount but through them.
struct Updated<P: ConjugatePrior> {
    first: P,
    posterior: P,
    data: Tracked<P::Stats>,
    observation: fn(&[f64]) -> P::Observation,
    read: fn(&P) -> Vec<f64>,
}

impl<P: ConjugatePrior<Stats: Stats>> Subject for Updated<P> {
    fn change(&mut self, change: &Change<'_>) -> Result<()> {
        self.data.change(change)?;
        match *change {
            Change::Push(row) => self
                .posterior
                .observe_weighted(&(self.observation)(&row.x), row.weight)?,
            Change::Remove(row) => self
                .posterior
                .forget_weighted(&(self.observation)(&row.x), row.weight)?,
            Change::Merge(rows) => {
                self.posterior = self.posterior.posterior(&batch(rows, self.data.dim)?)?
            }
            Change::Discount(_) => self.posterior = self.first.posterior(&self.data.stats)?,
        }
        Ok(())
    }

    fn read(&self, probe: &[f64]) -> Result<Reading> {
        let alone = batch(
            &[Row {
                x: probe.into(),
                weight: 1.0,
            }],
            self.data.dim,
        )?;
        let logs = vec![
            self.first.ln_evidence(&self.data.stats)?,
            self.posterior.ln_predictive(&(self.observation)(probe)),
            self.posterior.ln_evidence(&alone)?,
        ];
        Ok([(self.read)(&self.posterior), logs])
    }
}

fn tracked<S: Stats>(dim: usize, read: fn(&S) -> Vec<f64>) -> Tracked<S> {
    Tracked {
        stats: batch(&[], dim).unwrap(),
        dim,
        read,
    }
}

fn updated<P: ConjugatePrior<Stats: Stats> + 'static>(
    first: Result<P>,
    dim: usize,
    observation: fn(&[f64]) -> P::Observation,
    read: fn(&P) -> Vec<f64>,
) -> Box<dyn Subject> {
    let first = first.unwrap();
    Box::new(Updated {
        posterior: first.clone(),
        first,
        data: tracked(dim, |_| vec![]),
        observation,
        read,
    })
}

fn joined<'a>(parts: impl IntoIterator<Item = &'a [f64]>) -> Vec<f64> {
    parts.into_iter().flatten().copied().collect()
}

/// Each subject at a dimension of two or more, under a unit prior, with its name and its truth.
pub fn all(dim: usize) -> Vec<(&'static str, Box<dyn Subject>, Truth)> {
    let (location, identity) = (DVector::repeat(dim, LOCATION), || {
        DMatrix::identity(dim, dim)
    });
    let (wishart, gamma) = (
        Wishart::from_rate(DOF, identity()).unwrap(),
        Gamma::from_dof(DOF, 1.0).unwrap(),
    );
    let noise = InverseWishart::new(DOF, DMatrix::identity(1, 1)).unwrap();
    let (vector, number) = (DVector::from_column_slice, |x: &[f64]| x[0]);
    let of_mean = MultivariateGaussian::from_covariance(&location, identity() / STRENGTH).unwrap();
    vec![
        (
            "GaussianStats",
            Box::new(tracked(dim, |s: &GaussianStats| {
                joined([&[s.weight()], s.mean().as_slice(), s.scatter().as_slice()])
            })),
            |rows, probe| [moments(rows, 0..probe.len(), true), vec![]],
        ),
        (
            "DiagonalStats",
            Box::new(tracked(dim, |s: &DiagonalStats| {
                joined([
                    &[s.weight()],
                    s.mean().as_slice(),
                    s.scatter_diagonal().as_slice(),
                ])
            })),
            |rows, probe| [moments(rows, 0..probe.len(), false), vec![]],
        ),
        (
            "ScalarStats",
            Box::new(tracked(dim, |s: &ScalarStats| {
                vec![s.weight(), s.mean(), s.scatter()]
            })),
            |rows, _| [moments(rows, 0..1, false), vec![]],
        ),
        (
            "RegressionStats",
            Box::new(tracked(dim, |s: &RegressionStats| {
                s.factor().column_iter().map(|c| c.norm_squared()).collect()
            })),
            |rows, probe| {
                let gram = Gram::of(rows, probe.len(), &|x| x);
                [
                    (0..probe.len()).map(|i| float(&gram.0[i][i])).collect(),
                    vec![],
                ]
            },
        ),
        (
            "GaussianWishart",
            updated(
                GaussianWishart::new(&location, STRENGTH, wishart.clone()),
                dim,
                vector,
                |p| {
                    joined([
                        p.location().as_slice(),
                        p.wishart().rate().diagonal().as_slice(),
                    ])
                },
            ),
            |rows, probe| joint(rows, probe, 0..probe.len()),
        ),
        (
            "GaussianGamma",
            updated(
                GaussianGamma::new(LOCATION, STRENGTH, gamma),
                dim,
                number,
                |p| vec![p.location(), p.gamma().wishart_rate()],
            ),
            |rows, probe| joint(rows, probe, 0..1),
        ),
        (
            "DiagonalGaussianGamma",
            updated(
                DiagonalGaussianGamma::new(&location, STRENGTH, 0.5 * DOF, vec![0.5; dim]),
                dim,
                vector,
                |p| {
                    p.location()
                        .iter()
                        .zip(&p.rates())
                        .flat_map(|(&m, rate)| [m, 2.0 * rate])
                        .collect()
                },
            ),
            |rows, probe| {
                let axes: Vec<Reading> = (0..probe.len())
                    .map(|i| joint(rows, probe, i..i + 1))
                    .collect();
                let logs = (0..3)
                    .map(|k| axes.iter().map(|axis| axis[1][k]).sum())
                    .collect();
                [joined(axes.iter().map(|axis| &axis[0][..])), logs]
            },
        ),
        (
            "SphericalGaussianGamma",
            Box::new(Moments(updated(
                SphericalGaussianGamma::new(&location, STRENGTH, gamma),
                dim,
                vector,
                |p| vec![p.gamma().wishart_rate()],
            ))),
            |rows, probe| {
                [
                    vec![
                        1.0 + (0..probe.len())
                            .map(|i| joint(rows, probe, i..i + 1)[0][1] - 1.0)
                            .sum::<f64>(),
                    ],
                    vec![],
                ]
            },
        ),
        (
            "KnownMean of a Wishart",
            updated(KnownMean::new(&location, wishart), dim, vector, |p| {
                p.prior().rate().diagonal().as_slice().into()
            }),
            |rows, probe| known_mean(rows, probe, probe.len()),
        ),
        (
            "KnownMean of a gamma",
            updated(KnownMean::new(LOCATION, gamma), dim, number, |p| {
                vec![p.prior().wishart_rate()]
            }),
            |rows, probe| known_mean(rows, probe, 1),
        ),
        (
            "KnownCovariance",
            Box::new(Moments(updated(
                KnownCovariance::new(of_mean, identity()),
                dim,
                vector,
                |p| p.prior().mean().as_slice().into(),
            ))),
            |rows, probe| {
                [
                    joint(rows, probe, 0..probe.len())[0][..probe.len()].into(),
                    vec![],
                ]
            },
        ),
        (
            "MatrixGaussianInverseWishart",
            updated(
                MatrixGaussianInverseWishart::new(
                    DMatrix::zeros(dim - 1, 1),
                    DMatrix::identity(dim - 1, dim - 1),
                    noise,
                ),
                dim,
                |x| (sides(x).0.to_vec().into(), sides(x).1.to_vec().into()),
                |p| {
                    joined([
                        p.coefficients().as_slice(),
                        p.inverse_wishart().scale().diagonal().as_slice(),
                    ])
                },
            ),
            |rows, probe| regression(rows, probe, (probe.len() - 1, 1), &|x| x, None),
        ),
    ]
}

/// A subject of which only the moments are read.
struct Moments(Box<dyn Subject>);

impl Subject for Moments {
    fn change(&mut self, change: &Change<'_>) -> Result<()> {
        self.0.change(change)
    }

    fn read(&self, probe: &[f64]) -> Result<Reading> {
        self.0.read(probe).map(|[moments, _]| [moments, vec![]])
    }
}

fn with_one(x: &[BigRational]) -> Vec<BigRational> {
    [&[ratio(1.0)], x].concat()
}

/// The weight, the mean, and the whole scatter or its diagonal.
fn moments(rows: &[Row], axes: Range<usize>, is_full: bool) -> Vec<f64> {
    let dim = axes.len();
    let swept = Gram::of(rows, dim + 1, &|x| with_one(&x[axes.clone()])).swept(1);
    let pairs = (1..=dim)
        .flat_map(|j| (1..=dim).map(move |i| (i, j)))
        .filter(|(i, j)| is_full || i == j);
    let means = (1..=dim).map(|i| swept.coefficient(0, i));
    [float(&swept.0[0][0])]
        .into_iter()
        .chain(means)
        .chain(pairs.map(|(i, j)| float(&swept.0[i][j])))
        .collect()
}

fn joint(rows: &[Row], probe: &[f64], axes: Range<usize>) -> Reading {
    let centre = with_one(&vec![ratio(LOCATION); axes.len()]);
    regression(
        rows,
        probe,
        (1, axes.len()),
        &|x| with_one(&x[axes.clone()]),
        Some(centre),
    )
}

fn known_mean(rows: &[Row], probe: &[f64], dim: usize) -> Reading {
    regression(
        rows,
        probe,
        (0, dim),
        &|x| x[..dim].iter().map(|x| x - ratio(LOCATION)).collect(),
        None,
    )
}

/// Every prior here is that of a regression of p responses on k regressors. It is the identity, or
/// for a mean, the identity on the responses and one row at a `centre`.
fn regression(
    rows: &[Row],
    probe: &[f64],
    (k, p): (usize, usize),
    expand: &dyn Fn(Vec<BigRational>) -> Vec<BigRational>,
    centre: Option<Vec<BigRational>>,
) -> Reading {
    let with_prior = |rows: &[Row]| {
        let mut gram = Gram::of(rows, k + p, expand);
        (usize::from(centre.is_some())..k + p).for_each(|i| gram.0[i][i] += ratio(1.0));
        centre.iter().for_each(|centre| gram.add(centre, STRENGTH));
        gram
    };
    let (before, after, weight) = (
        with_prior(&[]),
        with_prior(rows),
        rows.iter().map(|row| row.weight).sum(),
    );
    let mut further = after.clone();
    further.add(&expand(probe.iter().copied().map(ratio).collect()), 1.0);
    let (swept, next) = (
        after.swept(k),
        ln_evidence([&after, &further], k, DOF + weight, 1.0),
    );
    let coefficients = (k..k + p)
        .flat_map(|j| (0..k).map(move |i| (i, j)))
        .map(|(i, j)| swept.coefficient(i, j));
    let moments = coefficients
        .chain((k..k + p).map(|i| float(&swept.0[i][i])))
        .collect();
    [
        moments,
        vec![ln_evidence([&before, &after], k, DOF, weight), next, next],
    ]
}
