//! Long runs of updates end where a fresh start from the same data would.

use std::collections::VecDeque;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::properties::models::{self, Model};
use crate::support::{TestRng, inputs, rng};

/// Correlated Gaussian points, off the origin.
struct Source {
    rng: TestRng,
    mean: DVector<f64>,
    factor: DMatrix<f64>,
}

impl Source {
    /// Each axis follows those before it, the more closely the smaller `width` is.
    fn new(seed: u64, dim: usize, width: f64) -> Self {
        let mut rng = rng(seed);
        let mut factor = Spd::new(inputs::positive_definite(&mut rng, dim))
            .unwrap()
            .cholesky();
        factor.columns_mut(1, dim - 1).scale_mut(width);
        let mean = inputs::vector(&mut rng, dim);
        Self { rng, mean, factor }
    }

    fn noise(&mut self) -> DVector<f64> {
        self.mean.map(|_| self.rng.sample(StandardNormal))
    }

    fn point(&mut self) -> DVector<f64> {
        let noise = self.noise();
        &self.factor * noise + &self.mean
    }

    fn points(&mut self, count: usize) -> Vec<DVector<f64>> {
        (0..count).map(|_| self.point()).collect()
    }

    /// A direction one standard deviation long: any, or an axis of the data or of their noise.
    fn direction(&mut self) -> DVector<f64> {
        let mut axis = &self.mean * 0.0;
        axis[self.rng.random_range(0..self.mean.len())] = 1.0;
        let noise = match self.rng.random_range(0..3) {
            0 => self.noise(),
            1 => self.factor.solve_lower_triangular(&axis).unwrap(),
            _ => axis,
        };
        &self.factor * noise.normalize()
    }

    /// A point 1e2 to 1e8 standard deviations out.
    fn outlier(&mut self, direction: &DVector<f64>) -> DVector<f64> {
        self.point() + direction * 10_f64.powf(self.rng.random_range(2.0..8.0))
    }
}

/// A model of the latest points.
struct Window<'a, M> {
    prior: &'a M,
    model: M,
    points: VecDeque<DVector<f64>>,
}

impl<'a, M: Model> Window<'a, M> {
    fn new(prior: &'a M, points: Vec<DVector<f64>>) -> Self {
        Self {
            prior,
            model: prior.after(&points),
            points: points.into(),
        }
    }

    fn slide(&mut self, x: DVector<f64>) {
        self.model.add(&x).unwrap();
        self.points.push_back(x);
        self.model.take(&self.points.pop_front().unwrap()).unwrap();
    }

    fn drift(&mut self, probe: &DVector<f64>) -> f64 {
        let fresh = self.prior.after(self.points.make_contiguous());
        self.model.distance(&fresh, probe)
    }
}

/// Slides a window by `steps` points, and returns the drift.
fn slide(prior: &impl Model, source: &mut Source, length: usize, steps: usize) -> f64 {
    let mut window = Window::new(prior, source.points(length));
    (0..steps).for_each(|_| window.slide(source.point()));
    window.drift(&source.point())
}

/// Moves random points among three clusters, as a collapsed Gibbs sampler does, and returns the
/// greatest drift. Each cluster in turn takes no points, until it has long been empty.
fn churn<M: Model>(prior: &M, source: &mut Source, count: usize, moves: usize) -> Result<f64> {
    let (points, mut labels) = (source.points(count), vec![0; count]);
    let mut clusters = [prior.after(&points), prior.clone(), prior.clone()];
    for step in 0..moves {
        let (i, closed) = (source.rng.random_range(0..count), step / (10 * count));
        clusters[labels[i]].take(&points[i])?;
        labels[i] = (closed + source.rng.random_range(1..3)) % 3;
        clusters[labels[i]].add(&points[i])?;
    }
    let drifts = clusters.iter().enumerate().map(|(label, cluster)| {
        let members = points.iter().zip(&labels).filter(|(_, l)| **l == label);
        let members: Vec<_> = members.map(|(x, _)| x.clone()).collect();
        cluster.distance(&prior.after(&members), &points[0])
    });
    Ok(drifts.fold(0.0, f64::max))
}

/// Slides a window over `bursts` of one to four outliers, which overlap and often share a
/// direction. Returns the greatest drift once a burst has left.
fn weather(prior: &impl Model, source: &mut Source, length: usize, bursts: usize) -> f64 {
    let (mut window, mut worst) = (Window::new(prior, source.points(length)), 0.0_f64);
    for _ in 0..bursts {
        let mut direction = source.direction();
        for _ in 0..source.rng.random_range(1..=4) {
            (0..source.rng.random_range(0..length)).for_each(|_| window.slide(source.point()));
            if source.rng.random() {
                direction = source.direction();
            }
            window.slide(source.outlier(&direction));
        }
        (0..length).for_each(|_| window.slide(source.point()));
        worst = worst.max(window.drift(&source.point()));
    }
    worst
}

#[test]
fn a_million_steps_of_a_window() {
    let prior = models::gaussian_wishart(3, 1.0);
    let drift = slide(&prior, &mut Source::new(1, 3, 1.0), 100, 500_000);
    assert!(drift < 1e-9, "{drift:e}");
}

#[test]
fn a_million_steps_of_a_gibbs_sampler() -> Result<()> {
    let prior = models::gaussian_wishart(3, 1.0);
    let drift = churn(&prior, &mut Source::new(2, 3, 1.0), 40, 500_000)?;
    assert!(drift < 1e-9, "{drift:e}");
    Ok(())
}

#[test]
fn a_million_steps_with_outliers() {
    let prior = models::gaussian_wishart(3, 1.0);
    for (length, bursts) in [(8, 1000), (50, 1000), (400, 150), (5000, 25)] {
        let drift = weather(&prior, &mut Source::new(3, 3, 1.0), length, bursts);
        assert!(drift < 1e-9, "{drift:e} in a window of {length}");
    }
}

fn assert_steady(prior: &impl Model, dim: usize) -> Result<()> {
    let source = &mut Source::new(4, dim, 1.0);
    let ordinary = [
        slide(prior, source, 40, 20_000),
        churn(prior, source, 40, 5000)?,
    ];
    assert!(ordinary.iter().all(|&drift| drift < 1e-9), "{ordinary:?}");
    let drift = weather(prior, source, 50, 200);
    assert!(drift < 1e-9, "{drift:e}");
    Ok(())
}

#[test]
fn statistics() -> Result<()> {
    assert_steady(&GaussianStats::new(3)?, 3)
}

#[test]
fn the_scalar_pair() -> Result<()> {
    assert_steady(&models::gaussian_gamma(1.0), 1)
}

#[test]
fn the_diagonal_pair() -> Result<()> {
    assert_steady(&models::diagonal(3, 1.0), 3)
}

#[test]
fn the_regression_pair() -> Result<()> {
    assert_steady(&models::regression(4, 1.0), 4)
}

#[test]
fn an_outlier_leaves_narrow_data_as_they_were() -> Result<()> {
    for seed in 0..600 {
        let (dim, width) = (1 + seed % 5, [1.0, 1e-2, 1e-4][seed % 3]);
        let source = &mut Source::new(seed as u64, dim, width);
        let narrow = models::gaussian_wishart(dim, width * width);
        let prior = GaussianWishart::new(narrow.location(), 0.3, narrow.wishart().clone())?;
        let before = prior.after(&source.points(seed % 40));
        let direction = source.direction();
        // Two floats hold an outlier up to 1e10 times as long as the data are narrow.
        for distance in [1e2, 1e5, f64::min(1e8, 1e10 * width)] {
            let (x, mut posterior) = (source.point() + &direction * distance, before.clone());
            posterior.observe(&x)?;
            posterior
                .forget(&x)
                .unwrap_or_else(|error| panic!("seed {seed} at {distance:e}: {error}"));
            let drift = posterior.distance(&before, &source.point());
            assert!(drift < 1e-9, "{drift:e} for seed {seed} at {distance:e}");
        }
    }
    Ok(())
}
