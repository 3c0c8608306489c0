//! Box probabilities against closed forms and one-dimensional integrals.

use std::f64::consts::PI;

use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};
use nalgebra::{DMatrix, DVector, matrix};
use rand::RngExt;

use crate::beyond::assert_refused;
use crate::support::{TestRng, differences::integral, inputs, rng};

const INF: f64 = f64::INFINITY;

/// A box under correlations λᵢλⱼ. Given their one shared factor the axes are independent, so the
/// truth is an integral in one dimension.
struct OneFactor {
    loadings: DVector<f64>,
    lower: DVector<f64>,
    upper: DVector<f64>,
}

impl OneFactor {
    fn random(rng: &mut TestRng, dim: usize) -> Self {
        let loadings = DVector::from_fn(dim, |_, _| rng.random_range(-0.95..0.95));
        let mut ends = |sign: f64| {
            DVector::from_fn(dim, |_, _| {
                sign * if rng.random_bool(0.3) {
                    INF
                } else {
                    rng.random_range(0.1..3.0)
                }
            })
        };
        Self {
            loadings,
            lower: ends(-1.0),
            upper: ends(1.0),
        }
    }

    /// The Gaussian probability of the box times `scale`.
    fn gaussian(&self, scale: f64, reach: f64) -> f64 {
        let normal = Gaussian::from_variance(0.0, 1.0).unwrap();
        let given = |z: f64, i: usize| {
            let loading = self.loadings[i];
            let [a, b] = [self.lower[i], self.upper[i]]
                .map(|x| (scale * x - loading * z) / (1.0 - loading * loading).sqrt());
            match b - a {
                width if width < 1e-6 => {
                    normal.pdf(a) * scale * (self.upper[i] - self.lower[i])
                        / (1.0 - loading * loading).sqrt()
                }
                _ if a > 0.0 => normal.sf(a) - normal.sf(b),
                _ => normal.cdf(b) - normal.cdf(a),
            }
        };
        let density = |z| {
            normal.pdf(z)
                * (0..self.loadings.len())
                    .map(|i| given(z, i))
                    .product::<f64>()
        };
        integral(density, -reach, reach, 8 * reach as u32)
    }

    fn truth(&self, dof: f64) -> f64 {
        if dof == INF {
            return self.gaussian(1.0, 40.0);
        }
        let squared = Gamma::from_rate(0.5 * dof, 0.5 * dof).unwrap();
        let density = |w: f64| squared.pdf(w.exp()) * w.exp() * self.gaussian((0.5 * w).exp(), 8.0);
        integral(density, -70.0, 6.0, 300)
    }

    /// The estimate, after a change of units and of origin.
    fn estimate(&self, dof: f64, accuracy: Accuracy) -> Result<BoxProbability> {
        let (dim, l) = (self.loadings.len(), &self.loadings);
        let units = DVector::from_fn(dim, |i, _| 64f64.powi(i as i32 % 9 - 4));
        let scale = DMatrix::from_fn(dim, dim, |i, j| {
            units[i] * units[j] * if i == j { 1.0 } else { l[i] * l[j] }
        });
        let [lower, upper] =
            [&self.lower, &self.upper].map(|ends| ends.add_scalar(0.5).component_mul(&units));
        MultivariateT::new(dof, units * 0.5, scale)?.box_probability(&lower, &upper, accuracy)
    }
}

#[track_caller]
fn assert_covers(estimate: BoxProbability, truth: f64) {
    assert!(
        (estimate.value - truth).abs() <= estimate.error,
        "{estimate:?} misses {truth:e}"
    );
}

#[test]
fn orthants_have_their_closed_forms() -> Result<()> {
    let rng = &mut rng(1);
    for (dim, dof) in [(2, INF), (3, INF), (2, 0.05), (3, 4.0), (3, 1e12)] {
        let precision = Spd::new(inputs::positive_definite(rng, dim))?;
        let c = precision
            .inverse()
            .to_correlation()
            .1
            .to_matrix()
            .lower_triangle();
        let angles = c
            .iter()
            .filter(|r| r.abs() < 0.999_999)
            .map(|r| r.asin())
            .sum::<f64>();
        let truth = (1.0 + 2.0 * angles / PI) / f64::from(1 << dim);
        let t = MultivariateT::new(dof, vec![0.0; dim], precision.inverse())?;
        assert_covers(
            t.box_probability(&vec![0.0; dim], &vec![INF; dim], 1e-5)?,
            truth,
        );
    }
    for dim in [5, 20, 110] {
        let halves = DMatrix::from_fn(dim, dim, |i, j| if i == j { 2.0 } else { 1.0 });
        let gaussian = MultivariateGaussian::from_covariance(vec![1.0; dim], halves)?;
        let estimate = gaussian.box_probability(&vec![-INF; dim], &vec![1.0; dim], 1e-4)?;
        assert!(estimate.error <= 1e-4);
        assert_covers(estimate, 1.0 / (dim + 1) as f64);
    }
    Ok(())
}

/// An estimate that covers 99% of the time misses more than 25 of 900 on one run in 10⁵.
#[test]
fn the_error_covers_the_truth_as_often_as_it_claims() -> Result<()> {
    let (rng, mut misses, mut shares) = (&mut rng(2), 0, 0.0);
    for problem in 0..30 {
        let (dim, dof) = (
            [4, 5, 8, 20, 6][problem % 5],
            [INF, INF, INF, INF, INF, 3.0][problem % 6],
        );
        let task = OneFactor::random(rng, dim);
        let (truth, tolerance) = (task.truth(dof), if dim < 8 { 3e-6 } else { 1e-4 });
        for seed in 0..30 {
            let estimate = task.estimate(dof, Accuracy::absolute(tolerance).with_seed(seed))?;
            assert!(estimate.error <= tolerance);
            let share = (estimate.value - truth).abs() / estimate.error;
            (misses, shares) = (misses + u32::from(share > 1.0), shares + share);
        }
    }
    assert!(misses <= 25, "{misses} misses");
    assert!(
        shares > 0.1 * 900.0,
        "the error is far too cautious: {shares}"
    );
    Ok(())
}

#[test]
fn far_tails_and_narrow_boxes_keep_their_relative_accuracy() -> Result<()> {
    let rng = &mut rng(3);
    for (dim, start, width, dof) in [
        (3, 6.0, INF, INF),
        (10, 4.0, 0.5, INF),
        (20, 8.0, INF, INF),
        (4, 22.0, INF, INF),
        (5, 1.0, 2f64.powi(-40), INF),
        (3, 1e6, INF, 2.5),
        (4, 12.0, 5.0, 30.0),
    ] {
        let task = OneFactor {
            loadings: DVector::from_fn(dim, |_, _| rng.random_range(0.5..0.9)),
            lower: DVector::from_element(dim, start),
            upper: DVector::from_element(dim, start + width),
        };
        let (estimate, truth) = (
            task.estimate(dof, Accuracy::relative(1e-3))?,
            task.truth(dof),
        );
        assert!(truth > 0.0 && truth < 1e-10 && estimate.error <= 1e-3 * estimate.value);
        assert!(
            (estimate.value / truth - 1.0).abs() < 1e-3,
            "{estimate:?} misses {truth:e}"
        );
    }
    Ok(())
}

#[test]
fn independent_unbounded_and_empty_axes_are_exact() -> Result<()> {
    let gaussian = MultivariateGaussian::from_covariance([0.0; 4], DMatrix::identity(4, 4))?;
    let normal = Gaussian::from_variance(0.0, 1.0)?;
    let truth = normal.cdf(-30.0) * normal.sf(0.3) * (normal.cdf(1.0) - normal.cdf(-2.0));
    let (lower, upper) = ([-INF, 0.3, -2.0, -INF], [-30.0, INF, 1.0, INF]);
    assert_covers(
        gaussian.box_probability(&lower, &upper, Accuracy::relative(1e-11))?,
        truth,
    );
    assert_eq!(
        gaussian.box_probability(&[-INF; 4], &[INF; 4], 1e-3)?.value,
        1.0
    );
    assert_eq!(
        gaussian
            .box_probability(&lower, &[1.0, 0.3, 1.0, 1.0], 1e-3)?
            .value,
        0.0
    );
    let pair = gaussian.box_probability(&[0.0, -INF, -INF, -INF], &[INF, INF, 0.0, INF], 1e-3)?;
    assert!((pair.value - 0.25).abs() < 1e-15 && pair.points == 0);
    Ok(())
}

#[test]
fn a_seed_fixes_the_result_and_a_budget_bounds_the_work() -> Result<()> {
    let (task, accuracy) = (OneFactor::random(&mut rng(4), 9), Accuracy::absolute(1e-4));
    assert_eq!(
        task.estimate(INF, accuracy)?,
        task.estimate(INF, 1e-4.into())?
    );
    assert_ne!(
        task.estimate(INF, accuracy)?,
        task.estimate(INF, accuracy.with_seed(1))?
    );
    let starved = Accuracy::absolute(1e-11).with_budget(20_000);
    assert_refused(
        task.estimate(INF, starved),
        ErrorKind::NotConverged,
        "after 16384 points",
    );
    Ok(())
}

#[test]
fn bad_bounds_and_tolerances_are_named() -> Result<()> {
    use ErrorKind::{OutOfRange, Shape};
    let gaussian = MultivariateGaussian::from_covariance([0.0; 2], matrix![1.0, 0.2; 0.2, 1.0])?;
    let (zeros, ones) = (&[0.0; 2], &[1.0; 2]);
    assert_refused(
        gaussian.box_probability(&[0.0, 2.0], ones, 1e-3),
        OutOfRange,
        "lower[1] is 2, but must not exceed upper[1], which is 1",
    );
    assert_refused(
        gaussian.box_probability(zeros, &[1.0, f64::NAN], 1e-3),
        OutOfRange,
        "upper[1] is NaN",
    );
    assert_refused(
        gaussian.box_probability(&[0.0], ones, 1e-3),
        Shape,
        "lower has length 1",
    );
    for tolerance in [0.0, -1.0, f64::NAN] {
        assert_refused(
            gaussian.box_probability(zeros, ones, tolerance),
            OutOfRange,
            "tolerance is",
        );
    }
    assert_refused(
        gaussian.box_probability(zeros, ones, Accuracy::absolute(1.0).with_budget(9)),
        OutOfRange,
        "budget is 9",
    );
    Ok(())
}
