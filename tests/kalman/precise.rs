//! Readings that are far more precise than the state, against rational arithmetic.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, DVector, SMatrix, matrix};
use bartlett::prelude::*;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use rand::RngExt;
use rand::seq::index;

use crate::kalman::assert_near;
use crate::kalman::model::Moments;
use crate::support::{TestRng, inputs, rng};

/// A prior, and readings that determine some of its axes.
struct Update {
    mean: DVector<f64>,
    lower: DMatrix<f64>,
    h: DMatrix<f64>,
    noise_lower: DMatrix<f64>,
    y: DVector<f64>,
}

impl Update {
    /// The readings name `count` axes, or mix them, with a noise of this `deviation`.
    fn new(rng: &mut TestRng, (dim, count): (usize, usize), deviation: f64) -> Result<Self> {
        let mut factor = |dim| Spd::new(inputs::positive_definite(rng, dim)).map(|a| a.cholesky());
        let (lower, noise_lower) = (factor(dim)?, factor(count)? * deviation);
        let mixing = match rng.random() {
            true => inputs::positive_definite(rng, count),
            false => DMatrix::from_diagonal(&inputs::positive_vector(rng, count)),
        };
        let mut h = DMatrix::zeros(count, dim);
        for (axis, column) in index::sample(rng, dim, count)
            .iter()
            .zip(mixing.column_iter())
        {
            h.set_column(axis, &column);
        }
        let (mean, y) = (
            inputs::vector(rng, dim),
            inputs::vector(rng, count) * deviation,
        );
        Ok(Self {
            mean,
            lower,
            h,
            noise_lower,
            y,
        })
    }

    fn prior(&self) -> Result<MultivariateGaussian> {
        MultivariateGaussian::from_covariance(&self.mean, Spd::from_cholesky(&self.lower)?)
    }

    /// Conditions the joint covariance of the readings and the state, one reading at a time.
    fn exact(&self) -> Moments {
        let exact = |x: &DMatrix<f64>| x.map(|x| BigRational::from_float(x).unwrap());
        let ((count, dim), lower) = (self.h.shape(), exact(&self.lower));
        let mut map = DMatrix::identity(dim, dim).insert_rows(0, count, 0.0);
        map.rows_mut(0, count).copy_from(&self.h);
        let noise = exact(&self.noise_lower.clone().insert_rows(count, dim, 0.0));
        let factor = exact(&map) * lower;
        let mut joint = &factor * factor.transpose() + &noise * noise.transpose();
        let mut mean =
            exact(&map) * exact(&DMatrix::from_column_slice(dim, 1, self.mean.as_slice()));
        for (i, &y) in self.y.iter().enumerate() {
            let gain = joint.column(i) / joint[(i, i)].clone();
            mean += &gain * (BigRational::from_float(y).unwrap() - &mean[i]);
            joint -= gain * joint.row(i);
        }
        let float = |x: BigRational| x.to_f64().unwrap();
        (
            mean.column(0).rows(count, dim).map(float),
            joint.view((count, count), (dim, dim)).map(float),
        )
    }
}

/// Each entry has 12 digits of the deviations that its axes are left with.
#[track_caller]
fn assert_moments(name: &str, mean: &[f64], covariance: &[f64], want: &Moments) {
    let deviations = want.1.diagonal().map(f64::sqrt);
    let scales = (
        want.0.abs() + &deviations,
        &deviations * deviations.transpose(),
    );
    let wanted = want
        .0
        .iter()
        .chain(&want.1)
        .zip(scales.0.iter().chain(&scales.1));
    for (at, (got, (want, scale))) in mean.iter().chain(covariance).zip(wanted).enumerate() {
        assert!(
            (got - want).abs() <= 1e-12 * scale,
            "{name}, entry {at}: got {got:e}, want {want:e}"
        );
    }
}

const DEVIATIONS: [f64; 9] = [1e-2, 2e-3, 1e-3, 3e-4, 1e-4, 1e-5, 1e-7, 1e-10, 1e-15];

#[test]
fn an_update_keeps_the_digits_of_the_axes_that_it_determines() -> Result<()> {
    let rng = &mut rng(1);
    for shape in [(1, 1), (2, 1), (3, 2), (4, 4), (6, 1), (6, 3), (11, 2)] {
        for deviation in DEVIATIONS {
            let update = Update::new(rng, shape, deviation)?;
            let (want, noise) = (update.exact(), Spd::from_cholesky(&update.noise_lower)?);
            let (law, _) = update.prior()?.update_linear(&update.h, noise, &update.y)?;
            let (name, covariance) = (
                format!("{shape:?} at {deviation:e}"),
                law.covariance().to_matrix(),
            );
            assert_moments(&name, law.mean().as_slice(), covariance.as_slice(), &want);
        }
    }
    Ok(())
}

#[test]
fn so_does_a_filter_of_a_fixed_size() -> Result<()> {
    let rng = &mut rng(2);
    for deviation in DEVIATIONS {
        let update = Update::new(rng, (4, 2), deviation)?;
        let lower = SMatrix::<f64, 4, 4>::from_column_slice(update.lower.as_slice());
        let noise = SMatrix::<f64, 2, 2>::from_column_slice(update.noise_lower.as_slice());
        let noise = MultivariateGaussian::from_covariance([0.0; 2], Spd::from_cholesky(noise)?)?;
        let mean = update.mean.fixed_rows::<4>(0).into_owned();
        let mut filter = KalmanFilter::new(&MultivariateGaussian::from_covariance(
            mean,
            Spd::from_cholesky(lower)?,
        )?);
        filter.observe(&update.h, &noise, &update.y)?;
        let (mean, covariance) = (filter.mean(), filter.covariance());
        assert_moments(
            &format!("{deviation:e}"),
            mean.as_slice(),
            covariance.as_slice(),
            &update.exact(),
        );
    }
    Ok(())
}

#[test]
fn a_measured_axis_keeps_its_tiny_covariance_with_another() -> Result<()> {
    let prior = MultivariateGaussian::from_covariance([0.0; 2], matrix![1.0, 0.3; 0.3, 1.0])?;
    for noise in [1e-8, 1e-12, 1e-20, 1e-150] {
        let (law, _) = prior.update_linear(&matrix![0.0, 1.0], matrix![noise], &[1.0])?;
        let ratio = law.covariance().to_matrix()[(0, 1)] / (0.3 * noise / (1.0 + noise));
        assert!((ratio - 1.0).abs() < 1e-12, "{ratio} at {noise:e}");
    }
    Ok(())
}

#[test]
fn a_nearly_singular_prior_keeps_its_determinant() -> Result<()> {
    let rng = &mut rng(3);
    for thin in [1e-6, 1e-9, 1e-25, 1e-200].repeat(20) {
        for deviation in DEVIATIONS {
            let mut update = Update::new(rng, (7, 2), deviation)?;
            update.lower[(3, 3)] = thin;
            let (prior, noise) = (update.prior()?, Spd::from_cholesky(&update.noise_lower)?);
            let centred = MultivariateGaussian::from_covariance([0.0; 2].as_slice(), &noise)?;
            let readings = prior.propagate(&update.h, &centred)?;
            let want =
                prior.covariance().ln_det() + noise.ln_det() - readings.covariance().ln_det();
            let (law, _) = prior.update_linear(&update.h, noise, &update.y)?;
            assert_near(
                format!("{thin:e} at {deviation:e}"),
                law.covariance().ln_det(),
                want,
                1e-12,
            );
        }
    }
    Ok(())
}

/// Every reading equals its prediction, while the first axis decays to certainty.
#[test]
fn a_precise_balance_leaves_a_set_point_alone() -> Result<()> {
    let mean = [10.0, 10.0, 20.0];
    let a = matrix![0.25, 0.0, 0.0; 0.0, 1.0, 0.0; 0.0, 0.0, 1.0];
    let shake = DegenerateGaussian::from_factor([7.5, 0.0, 0.0], matrix![0.0; 1.0; 0.0])?;
    let noise = SphericalGaussian::from_variance([0.0], 1e-8)?;
    let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance(mean, 1.0)?);
    for _ in 0..200 {
        filter.observe(&matrix![1.0, 1.0, -1.0], &noise, &[0.0])?;
        filter.advance(&a, &shake)?;
    }
    (0..3).for_each(|axis| assert_near(axis, filter.mean()[axis], mean[axis], 1e-12));
    Ok(())
}

#[test]
fn a_precise_difference_does_not_depend_on_the_origin() -> Result<()> {
    let evidence = |origin: f64| -> Result<f64> {
        let centred = |variance| SphericalGaussian::from_variance([0.0; 2], variance);
        let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([origin; 2], 1e4)?);
        for _ in 0..5 {
            filter.observe(&matrix![1.0, -1.0; 1.0, -1.0], &centred(1e-12)?, &[1.0; 2])?;
            filter.advance(&matrix![1.0, 0.0; 0.0, 1.0], &centred(1.0)?)?;
        }
        Ok(filter.ln_evidence())
    };
    assert_near("ln p", evidence(6e6)?, evidence(0.0)?, 1e-12);
    Ok(())
}

#[test]
fn an_exact_reading_is_certain_beside_a_vague_axis() -> Result<()> {
    let (h, a) = (
        matrix![0.0, 1.0, -1.0],
        matrix![1.0, -1.0, 0.0; 0.0, 1.0, -1.0; 0.0, 0.0, 1.0],
    );
    let exact = DegenerateGaussian::from_factor([0.0], matrix![0.0])?;
    let shake = DegenerateGaussian::from_factor([0.0; 3], matrix![0.0; 1.0; 0.0])?;
    for start in [1e6, 1e12, 1e16, 1e20] {
        let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([0.0; 3], start)?);
        filter.observe(&h, &exact, &[0.0])?;
        filter.advance(&a, &shake)?;
        filter.observe(&h, &exact, &[0.0])?;
        assert!(filter.observe(&h, &exact, &[1.0]).is_err(), "{start:e}");
        assert_eq!(filter.observe(&h, &exact, &[0.0])?, 0.0, "{start:e}");
        assert_near(start, filter.variances()[0], start + 1.0, 1e-9);
    }
    Ok(())
}

#[test]
fn an_axis_that_earlier_readings_determine_stays_certain() -> Result<()> {
    let a = matrix![1, 0, -1, 0; 0, 1, -1, -1; 0, 0, 1, 1; 0, 0, 0, 1].cast::<f64>();
    let h = matrix![0.0, 1.0, 0.0, -1.0];
    let exact = DegenerateGaussian::from_factor([0.0], matrix![0.0])?;
    let shake = DegenerateGaussian::from_factor([0.0; 4], matrix![1.0; 0.0; 0.0; 0.0])?;
    let mut filter = KalmanFilter::new(&DiagonalGaussian::from_variances(
        [0.0; 4],
        [1e20, 1.0, 1e20, 1e20],
    )?);
    for _ in 0..3 {
        filter.observe(&h, &exact, &[0.0])?;
        assert_eq!(filter.observe(&h, &exact, &[0.0])?, 0.0);
        filter.advance(&a, &shake)?;
    }
    assert_near("the unseen axis", filter.variances()[0], 1e20, 1e-12);
    Ok(())
}

/// Its innovation would be the rounding of the reading, at 1e6 standard deviations.
#[test]
fn an_exact_reading_finer_than_its_own_rounding_moves_nothing() -> Result<()> {
    let start = DegenerateGaussian::from_factor([178.4, 5.0], matrix![1e-20; 1.0])?;
    let exact = DegenerateGaussian::from_factor([0.0], matrix![0.0])?;
    let mut filter = KalmanFilter::new(&start);
    assert_eq!(
        filter.observe(&matrix![1.0, 0.0], &exact, &[178.4_f64.next_up()])?,
        0.0
    );
    assert_eq!((filter.mean()[1], filter.variances()[1]), (5.0, 1.0));
    assert!(
        filter
            .observe(&matrix![1.0, 0.0], &exact, &[178.5])
            .is_err()
    );
    Ok(())
}

#[test]
fn two_precise_sensors_of_one_axis_are_their_average() -> Result<()> {
    let prior = MultivariateGaussian::from_covariance(
        [0.25, 1.5, -0.75],
        matrix![3.0, 1.0, 0.7; 1.0, 3.0, -1.1; 0.7, -1.1, 5.0],
    )?;
    let (gap, noise) = (2f64.powi(-25), |size| {
        SphericalGaussian::from_variance(vec![0.0; size], size as f64 * 1e-15)
    });
    let [mut both, mut one] = [(); 2].map(|()| KalmanFilter::new(&prior));
    both.observe(
        &matrix![0.0, 0.3, 0.0; 0.0, 0.3, 0.0],
        &noise(2)?,
        &[3.25 - gap, 3.25 + gap],
    )?;
    one.observe(&matrix![0.0, 0.3, 0.0], &noise(1)?, &[3.25])?;
    for axis in 0..3 {
        assert_near(axis, both.mean()[axis], one.mean()[axis], 1e-12);
    }
    Ok(())
}

#[test]
fn a_vague_filter_refuses_a_matrix_that_is_not_finite() -> Result<()> {
    let start = DegenerateGaussian::from_factor([0.0; 2], matrix![1e10; 0.0])?;
    let unit = SphericalGaussian::from_variance([0.0; 2], 1.0)?;
    let (mut filter, bad) = (KalmanFilter::new(&start), matrix![1.0, f64::NAN; 1.0, 1.0]);
    assert!(
        filter.advance(&bad, &unit).is_err() && filter.observe(&bad, &unit, &[1.0; 2]).is_err()
    );
    assert_eq!(filter, KalmanFilter::new(&start));
    Ok(())
}

#[test]
fn a_vague_law_keeps_its_digits_through_the_algebra() -> Result<()> {
    let a = matrix![-0.8, 1.0, 0.0; -0.5, 0.0, 1.0; 0.9, 0.0, 0.0];
    let (noise, shake) = (
        Spd::new(matrix![1.0])?,
        SphericalGaussian::from_variance([0.0; 3], 1.0)?,
    );
    for variance in [1e20, 1e26, 1e30, 1e40] {
        let start = MultivariateGaussian::from_covariance(
            [0.0; 3],
            SMatrix::<f64, 3, 3>::identity() * variance,
        )?;
        let (first, _) = start.update_linear(&matrix![0.0, 0.0, 1.0], &noise, &[-1.0])?;
        let (second, _) = (first.propagate(&a, &shake)?).update_linear(
            &matrix![0.0, 1.0, 0.0],
            &noise,
            &[3.0],
        )?;
        assert_near(variance, second.variances()[2], 10.72, 1e-12);
    }
    Ok(())
}

/// The slope at time 0 differs from the reading by two shocks and the noise.
#[test]
fn a_smoother_keeps_a_determined_axis_beside_any_vague_one() -> Result<()> {
    let unit = |size| SphericalGaussian::from_variance(vec![0.0; size], 1.0);
    for variance in [1e20, 1e54, 1e100, 1e200] {
        let mut smoother =
            KalmanSmoother::new(&SphericalGaussian::from_variance([0.0; 2], variance)?);
        (0..2).try_for_each(|_| smoother.advance(&matrix![1.0, 1.0; 0.0, 1.0], &unit(2)?))?;
        smoother.observe(&matrix![0.0, 1.0], &unit(1)?, &[1.0])?;
        assert_near(variance, smoother.smooth().variances(0)[1], 3.0, 1e-12);
    }
    Ok(())
}
