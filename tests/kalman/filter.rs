//! The filter: its likelihoods, every structure of noise, long runs and bad input.

use bartlett::linalg::Covariance;
use bartlett::nalgebra::{Const, DMatrix, DVector, Dyn, Matrix2, SMatrix, matrix, vector};
use bartlett::prelude::*;
use bartlett::{ErrorKind, Result};

use crate::kalman::model::{Moments, predicted, updated};
use crate::kalman::{assert_all_near, assert_near, assert_refused};
use crate::support::{inputs, on_small_stack, rng};

fn centred<const N: usize>(covariance: SMatrix<f64, N, N>) -> DegenerateGaussian<Const<N>> {
    DegenerateGaussian::from_covariance([0.0; N], covariance).unwrap()
}

#[test]
fn singular_models_have_their_likelihoods() -> Result<()> {
    let (trend, eye) = (matrix![1.0, 1.0; 0.0, 1.0], Matrix2::identity());
    for (a, q, r, want) in [
        (trend, matrix![0.25, 0.5; 0.5, 1.0], 1.0, -6.980322008228641),
        (trend, eye, 0.0, -6.395728811549459),
        (
            matrix![0.5, 0.25; 1.0, 0.0],
            matrix![1.0, 0.0; 0.0, 0.0],
            0.5,
            -9.701589118329403,
        ),
    ] {
        let (mut filter, mut sum) = (KalmanFilter::new(&centred(eye)), 0.0);
        for y in [1.0, 2.5, 2.75, 4.5] {
            sum += filter.observe(&matrix![1.0, 0.0], &centred(matrix![r]), &[y])?;
            filter.advance(&a, &centred(q))?;
        }
        assert_near("likelihood", sum, want, 1e-14);
        assert_eq!(filter.ln_evidence(), sum);
    }
    Ok(())
}

/// Uses a law as the start, the disturbance and the noise, with and without gaps.
fn check_structure(
    name: &str,
    law: VectorGaussian<Dyn, impl Covariance<Dyn>>,
    dense: DMatrix<f64>,
) -> Result<()> {
    let (dim, rng) = (law.dim(), &mut rng(1));
    let term: Moments = (law.mean(), dense);
    let (mut filter, mut state) = (KalmanFilter::new(&law), term.clone());
    for gaps in [usize::MAX, 3, 1] {
        let a = (inputs::matrix(rng, dim, dim) / (dim as f64).sqrt())
            .qr()
            .q();
        let h = inputs::matrix(rng, dim, dim).qr().q();
        let mut y = inputs::vector(rng, dim);
        y.iter_mut()
            .step_by(gaps)
            .skip(usize::from(gaps > 3))
            .for_each(|y| *y = f64::NAN);
        filter.advance(&a, &law)?;
        let (posterior, ln_p) = updated(&predicted(&state, &a, &term), &h, &term, &y);
        assert_near(name, filter.observe(&h, &law, &y)?, ln_p, 1e-11);
        state = posterior;
        assert_all_near(name, &filter.mean(), &state.0, 1e-11);
        assert_all_near(name, &filter.covariance(), &state.1, 1e-11);
        assert_all_near(name, &filter.variances(), &state.1.diagonal(), 1e-11);
        assert_all_near(
            name,
            &filter.state()?.covariance().to_matrix(),
            &state.1,
            1e-11,
        );
    }
    Ok(())
}

#[test]
fn every_structure_matches_the_textbook() -> Result<()> {
    for dim in [2, 3, 8, 9, 17, 40, 75] {
        let rng = &mut rng(dim as u64);
        let (mean, v) = (
            &inputs::vector(rng, dim),
            &inputs::positive_vector(rng, dim),
        );
        let (full, f) = (
            inputs::positive_definite(rng, dim),
            inputs::matrix(rng, dim, 2),
        );
        let (diagonal, inverse) = (
            DMatrix::from_diagonal(v),
            full.clone().try_inverse().unwrap(),
        );
        check_structure(
            "covariance",
            MultivariateGaussian::from_covariance(mean, &full)?,
            full.clone(),
        )?;
        check_structure(
            "precision",
            MultivariateGaussian::from_precision(mean, &full)?,
            inverse,
        )?;
        check_structure(
            "diagonal",
            DiagonalGaussian::from_variances(mean, v)?,
            diagonal.clone(),
        )?;
        check_structure(
            "spherical",
            SphericalGaussian::from_precision(mean, 4.0)?,
            DMatrix::identity(dim, dim) / 4.0,
        )?;
        check_structure(
            "low rank",
            LowRankGaussian::new(mean, &f, v)?,
            &f * f.transpose() + diagonal,
        )?;
        let g = inputs::matrix(rng, dim, dim - dim / 4) / (dim as f64).sqrt();
        check_structure(
            "singular",
            DegenerateGaussian::from_factor(mean, &g)?,
            &g * g.transpose(),
        )?;
    }
    Ok(())
}

/// A shift leaves most of the array 0, and an exact reading leaves the state singular.
#[test]
fn shifts_and_exact_readings_match_the_textbook() -> Result<()> {
    for (dim, shift, deviation) in [
        (5, 1, 0.0),
        (12, 1, 0.0),
        (18, -1, 0.0),
        (23, 1, 0.5),
        (37, 1, 0.0),
        (70, -1, 0.5),
    ] {
        let rng = &mut rng(dim as u64);
        let mut a = DMatrix::from_fn(dim, dim, |i, j| f64::from(j as isize - i as isize == shift));
        a.set_column(
            0,
            &(a.column(0) + inputs::vector(rng, dim) * (0.3 / dim as f64)),
        );
        let (g, h) = (
            inputs::matrix(rng, dim, 2 - dim % 2),
            DMatrix::from_fn(1, dim, |_, j| f64::from(j == 0 || j == dim / 5)),
        );
        let disturbance = DegenerateGaussian::from_factor(DVector::zeros(dim), &g)?;
        let noise = centred(matrix![deviation * deviation]);
        let dense_noise = (
            DVector::zeros(1),
            DMatrix::from_element(1, 1, deviation * deviation),
        );
        let mut state = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let mut filter =
            KalmanFilter::new(&MultivariateGaussian::from_covariance(&state.0, &state.1)?);
        for t in 0..12 {
            let y = if t % 5 == 3 {
                DVector::repeat(1, f64::NAN)
            } else {
                inputs::vector(rng, 1)
            };
            let (posterior, ln_p) = updated(&state, &h, &dense_noise, &y);
            assert_near(dim, filter.observe(&h, &noise, &y)?, ln_p, 1e-11);
            filter.advance(&a, &disturbance)?;
            state = predicted(&posterior, &a, &(DVector::zeros(dim), &g * g.transpose()));
            assert_all_near(dim, &filter.mean(), &state.0, 1e-11);
            assert_all_near(dim, &filter.covariance(), &state.1, 1e-11);
        }
    }
    Ok(())
}

#[test]
fn a_view_with_gaps_is_its_copy() -> Result<()> {
    let (whole, unit) = (
        inputs::matrix(&mut rng(4), 3, 3),
        centred(Matrix2::identity()),
    );
    let (view, noise) = (
        whole.view((1, 1), (2, 2)),
        SphericalGaussian::from_variance([0.0; 2], 1.0)?,
    );
    let [mut viewed, mut copied] = [(); 2].map(|()| KalmanFilter::new(&unit));
    viewed.advance(&view, &unit)?;
    viewed.observe(&view, &noise, &[1.0, 2.0])?;
    copied.advance(&view.into_owned(), &unit)?;
    copied.observe(&view.into_owned(), &noise, &[1.0, 2.0])?;
    assert_eq!(viewed, copied);
    Ok(())
}

fn check_fixed<const N: usize, const M: usize>() -> Result<()> {
    let rng = &mut rng(N as u64);
    let (a, h, g) = (
        inputs::matrix(rng, N, N) / N as f64,
        inputs::matrix(rng, M, N),
        inputs::matrix(rng, N, N / 2),
    );
    let (q, r) = (
        inputs::positive_definite(rng, N),
        inputs::positive_definite(rng, M),
    );
    let full = MultivariateGaussian::from_covariance([0.5; N], q.fixed_view::<N, N>(0, 0))?;
    let singular = DegenerateGaussian::from_factor([0.0; N], g.fixed_rows::<N>(0))?;
    let noise = MultivariateGaussian::from_covariance([0.25; M], r.fixed_view::<M, M>(0, 0))?;
    let exact = centred(SMatrix::<f64, M, M>::zeros());
    let mut dynamic = KalmanFilter::new(&MultivariateGaussian::from_covariance(vec![0.5; N], &q)?);
    let mut gap = [1.5; M];
    gap[0] = f64::NAN;
    let mut fixed = KalmanFilter::new(&full);
    let allocations = allocation_counter::measure(|| {
        assert_eq!(KalmanFilter::new(&singular).dim(), N);
        fixed = KalmanFilter::new(&full);
    });
    assert_eq!(allocations.count_total, 0);
    macro_rules! steps {
        ($filter:ident) => {
            for y in [[1.0; M], gap] {
                $filter.observe(&h, &noise, &y).unwrap();
                $filter.advance(&a, &singular).unwrap();
                $filter.observe(&h, &exact, &y).unwrap();
                $filter.advance(&a, &full).unwrap();
            }
        };
    }
    steps!(dynamic);
    let allocations = allocation_counter::measure(|| {
        steps!(fixed);
        assert!(fixed.variances().sum() + fixed.covariance().sum() > 0.0);
    });
    assert_eq!(allocations.count_total, 0);
    assert_all_near(N, &fixed.mean(), &dynamic.mean(), 1e-12);
    assert_all_near(N, &fixed.covariance(), &dynamic.covariance(), 1e-12);
    assert_near(N, fixed.ln_evidence(), dynamic.ln_evidence(), 1e-12);
    Ok(())
}

#[test]
fn a_fixed_size_is_the_dynamic_one_without_the_heap() -> Result<()> {
    check_fixed::<2, 1>()?;
    check_fixed::<4, 2>()?;
    check_fixed::<13, 6>()
}

#[test]
fn many_independent_readings_take_little_memory() -> Result<()> {
    let (count, rng) = (20_000, &mut rng(2));
    let (h, y) = (inputs::matrix(rng, count, 3), inputs::vector(rng, count));
    let noise = SphericalGaussian::from_variance(vec![0.0; count], 1.0)?;
    let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([0.0; 3], 1e20)?);
    let allocations =
        allocation_counter::measure(|| assert!(filter.observe(&h, &noise, &y).is_ok()));
    assert_eq!(allocations.count_total, 0);
    let least_squares = h.tr_mul(&h).cholesky().unwrap().solve(&h.tr_mul(&y));
    assert_all_near(
        "coefficients",
        &(filter.mean() * 100.0),
        &(least_squares * 100.0),
        1e-12,
    );
    Ok(())
}

#[test]
fn a_vague_line_through_timestamps_keeps_its_slope() -> Result<()> {
    let noise = SphericalGaussian::from_variance([0.0], 1.0)?;
    let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([0.0; 2], 1e60)?);
    for i in 0..20 {
        filter.observe(
            &matrix![1.0, 1.7e12 + f64::from(i)],
            &noise,
            &[3.0 * f64::from(i)],
        )?;
        filter.advance(&Matrix2::identity(), &centred(Matrix2::zeros()))?;
    }
    // An ulp of a timestamp is 2e-4 of the spacing.
    assert_near("slope", filter.mean()[1], 3.0, 1e-3);
    assert_near("its precision", filter.variances()[1].recip(), 665.0, 1e-3);
    Ok(())
}

#[test]
fn a_state_that_decays_to_certainty_runs_for_ever() -> Result<()> {
    let (none, noise) = (centred(Matrix2::zeros()), centred(matrix![1.0]));
    let start = centred(matrix![2.0, 1.0; 1.0, 3.0]);
    let mut filter = KalmanFilter::new(&start);
    let mut ln_p = 0.0;
    for _ in 0..80_000 {
        ln_p = filter.observe(&matrix![1.0, 1.0], &noise, &[1.0])?;
        filter.advance(&matrix![0.99, 0.0; 0.0, 0.5], &none)?;
    }
    assert_near("ln p", ln_p, noise.ln_pdf(&[1.0]), 1e-15);
    assert_eq!(filter.variances(), vector![0.0, 0.0]);

    // An axis that stays keeps the variance that it shares with one that fades.
    let mut smoother = KalmanSmoother::new(&start);
    for _ in 0..1200 {
        smoother.advance(&matrix![0.5, 0.0; 0.0, 1.0], &none)?;
        assert_near("variance", smoother.variances()[1], 3.0, 1e-12);
    }
    assert_all_near(
        "start",
        &smoother.smooth().covariance(0),
        &matrix![2.0, 1.0; 1.0, 3.0],
        1e-12,
    );
    Ok(())
}

#[test]
fn a_certain_orbit_agrees_with_its_closed_form_and_with_nothing_else() -> Result<()> {
    let (turn, exact, h) = (0.01f64, centred(matrix![0.0]), matrix![1.0, 0.0]);
    let a = matrix![turn.cos(), turn.sin(); -turn.sin(), turn.cos()];
    let (mut filter, none) = (
        KalmanFilter::new(&centred(Matrix2::identity())),
        centred(Matrix2::zeros()),
    );
    for t in 0..20_000 {
        let y = 5.0 * (turn * f64::from(t)).sin();
        let ln_p = filter.observe(&h, &exact, &[y])?;
        if t >= 2 {
            assert_eq!(ln_p, 0.0);
            assert!(t % 1000 > 0 || filter.observe(&h, &exact, &[y + 1e-7]).is_err());
        }
        filter.advance(&a, &none)?;
    }
    Ok(())
}

/// The matrices conserve a sum only to within their rounding.
#[test]
fn a_constraint_that_is_read_at_every_step_adds_nothing() -> Result<()> {
    for seed in 0..40 {
        let (dim, rng) = (2 + seed as usize % 7, &mut rng(seed));
        let total = inputs::positive_vector(rng, dim).normalize();
        let projection = DMatrix::identity(dim, dim) - &total * total.transpose();
        let a = &projection * inputs::matrix(rng, dim, dim).qr().q() * &projection * 0.95
            + &total * total.transpose();
        let g = &projection * inputs::matrix(rng, dim, dim);
        let disturbance =
            DegenerateGaussian::from_covariance(DVector::zeros(dim), &g * g.transpose())?;
        let (h, noise, exact) = (
            inputs::matrix(rng, 1, dim),
            centred(matrix![0.01]),
            centred(matrix![0.0]),
        );
        let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance(
            DVector::zeros(dim),
            [1.0, 1e20][seed as usize % 2],
        )?);
        filter.observe(&total.transpose(), &exact, &[7.0])?;
        for t in 0..200 {
            filter.observe(&h, &noise, &[f64::from(t).sin()])?;
            filter.advance(&a, &disturbance)?;
            assert_eq!(
                filter.observe(&total.transpose(), &exact, &[7.0])?,
                0.0,
                "seed {seed}, time {t}"
            );
        }
        assert!(
            filter
                .observe(&total.transpose(), &exact, &[7.001])
                .is_err()
        );
    }
    Ok(())
}

#[test]
fn bad_input_is_refused_and_changes_nothing() -> Result<()> {
    let (unit, exact, eye) = (
        centred(Matrix2::identity()),
        centred(matrix![0.0]),
        Matrix2::identity(),
    );
    let mut filter = KalmanFilter::new(&DegenerateGaussian::from_covariance(
        [5.0, 1.0],
        matrix![2.0, 1.0; 1.0, 3.0],
    )?);
    let h = matrix![0.3, 0.7];
    filter.observe(&h, &exact, &[0.0])?;
    assert_eq!(filter.observe(&(h * 3.0), &exact, &[0.0])?, 0.0);
    let before = filter.clone();
    let (shape, range, nan) = (ErrorKind::Shape, ErrorKind::OutOfRange, f64::NAN);
    assert_refused(
        filter.observe(&h, &exact, &[1e-9]),
        range,
        "y[0] is 1e-9, but must be",
    );
    assert_refused(
        filter.observe(
            &matrix![1.0, 0.0; 0.3, 0.7],
            &centred(Matrix2::zeros()),
            &[nan, 2.0],
        ),
        range,
        "y[1] is 2",
    );
    assert_refused(
        filter.observe(
            &eye,
            &centred(matrix![1.0, 1.0; 1.0, 1.0]),
            &[1.0, f64::NEG_INFINITY],
        ),
        range,
        "y[1] is -inf",
    );
    assert_refused(
        filter.observe(&eye, &exact, &[1.0]),
        shape,
        "h is 2×2, but must be 1×2",
    );
    assert_refused(
        filter.observe(&eye, &unit, &[1.0]),
        shape,
        "y has length 1, but must have 2",
    );
    assert_refused(
        filter.advance(&h, &unit),
        shape,
        "a is 1×2, but must be 2×2",
    );
    assert_refused(
        filter.advance(&eye, &exact),
        shape,
        "disturbance has dimension 1",
    );
    for bad in [nan, f64::INFINITY] {
        let broken = matrix![1.0, 0.0; bad, 1.0];
        assert_refused(filter.advance(&broken, &unit), range, "a[1, 0] is");
        assert_refused(
            filter.observe(&broken, &unit, &[1.0, 1.0]),
            range,
            "h[1, 0] is",
        );
        assert_refused(
            filter.observe(&broken, &unit, &[1.0, nan]),
            range,
            "h[1, 0] is",
        );
        assert_refused(
            filter.observe(&matrix![bad, 0.0], &exact, &[1.0]),
            range,
            "h[0, 0] is",
        );
    }
    assert_eq!(filter, before);
    let explosion = (0..10).try_for_each(|_| filter.advance(&(eye * 1e100), &unit));
    assert_refused(explosion, range, "beyond the range of floats");
    Ok(())
}

#[test]
fn a_large_model_runs_in_a_small_stack() {
    let run = || -> Result<()> {
        for dim in [30, 60, 130] {
            let rng = &mut rng(3);
            let law =
                DegenerateGaussian::from_factor(vec![0.0; dim], inputs::matrix(rng, dim, dim - 1))?;
            let (a, mut y) = (inputs::matrix(rng, dim, dim), inputs::vector(rng, dim));
            y[0] = f64::NAN;
            // The least is vague, and so in two floats.
            let stretch = if dim == 30 { 1e10 } else { 1.0 };
            let start =
                DegenerateGaussian::from_factor(vec![0.0; dim], a.columns(1, dim - 1) * stretch)?;
            let mut smoother = KalmanSmoother::new(&start);
            smoother.advance(&a, &law)?;
            smoother.observe(&a, &law, &y)?;
            assert!(smoother.smooth().covariance(0).trace() > 0.0);
        }
        Ok(())
    };
    on_small_stack(run).unwrap();
}

/// Three readings fix the parabola, and their rounding then grows as the square of the time.
#[test]
fn exact_readings_of_a_parabola_agree_for_ever() -> Result<()> {
    let (exact, still) = (
        centred(matrix![0.0]),
        centred(SMatrix::<f64, 3, 3>::zeros()),
    );
    let tracker = |dt: f64| matrix![1.0, dt, 0.5 * dt * dt; 0.0, 1.0, dt; 0.0, 0.0, 1.0];
    let companion = matrix![3.0, -3.0, 1.0; 1.0, 0.0, 0.0; 0.0, 1.0, 0.0];
    for a in [
        tracker(1.0),
        tracker(0.01),
        tracker(60.0),
        companion,
        companion.transpose(),
    ] {
        let h = matrix![1.0, 0.0, 0.0];
        let mut filter = KalmanFilter::new(&SphericalGaussian::from_variance([0.0; 3], 1e6)?);
        for k in 0..3000_i64 {
            let y = (100_000 + 300 * k - 49 * k * k) as f64 / 1000.0;
            if k >= 3 {
                assert!(
                    filter
                        .observe(&h, &exact, &[y + 1e-6 * (1.0 + y.abs())])
                        .is_err()
                );
            }
            let score = filter.observe(&h, &exact, &[y])?;
            assert!(k < 3 || score == 0.0);
            filter.advance(&a, &still)?;
        }
    }
    Ok(())
}
