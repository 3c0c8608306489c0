//! Goodness of fit for every sampler.
//!
//! Each assertion has a false-alarm rate of 1e-6, and there are fewer than 3,000 of them: a correct
//! library fails on under 0.3% of seeds.

use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};

use crate::dense::{self, Elliptical, beta_cdf, chi_squared_cdf, normal_cdf};
use crate::subjects::{By, Subject, subjects};
use crate::support::{TestRng, fit, inputs, rng};

const DRAWS: usize = 12_000;

/// Tests the radius of the noise behind the columns of `draws`, and its spread along the first
/// axis, the last and a dense direction.
fn assert_elliptical(name: &str, draws: &DMatrix<f64>, oracle: &Elliptical) {
    let (noise, rank, dof) = (oracle.whiten(draws), oracle.rank(), oracle.dof);
    let squared_norm_cdf = |axes: f64, r: f64| match dof {
        f64::INFINITY => chi_squared_cdf(axes, r),
        _ => 1.0 - beta_cdf(dof / 2.0, axes / 2.0, dof / (dof + r)),
    };
    let radii = Vec::from_iter(noise.column_iter().map(|z| z.norm_squared()));
    fit::assert_follows(format!("{name}: radius"), &radii, |r| {
        squared_norm_cdf(rank as f64, r)
    });

    let axis = |i| DVector::from_fn(rank, |j, _| f64::from(i == j));
    for direction in [
        axis(0),
        axis(rank - 1),
        inputs::vector(&mut rng(0), rank).normalize(),
    ] {
        let along = noise.tr_mul(&direction);
        let cdf = |z: f64| 0.5 + squared_norm_cdf(1.0, z * z).copysign(z) / 2.0;
        fit::assert_follows(format!("{name}: projection"), along.as_slice(), cdf);
    }
    // Lanes that shared noise, or a t's stretch, would correlate the ranks of neighbours.
    let ranks = Vec::from_iter(
        radii
            .iter()
            .map(|&r| squared_norm_cdf(rank as f64, r) - 0.5),
    );
    for lag in [1, 8] {
        let products = Vec::from_iter(ranks.iter().zip(&ranks[lag..]).map(|(a, b)| a * b));
        fit::assert_mean(format!("{name}: lag {lag}"), &products, 0.0);
    }
}

#[test]
fn vector_draws_fit_singly_and_in_batches() {
    let rng = &mut rng(1);
    for Subject {
        name,
        family,
        oracle,
    } in [1, 2, 5, 17].into_iter().flat_map(subjects)
    {
        let singles = Vec::from_iter((0..DRAWS).map(|_| family.draw(rng)));
        assert_elliptical(&name, &DMatrix::from_columns(&singles), &oracle);
        for by in By::BOTH {
            let draws = by.turn(&family.draw_batch(by, rng, DRAWS));
            assert_elliptical(&format!("{name}, {by:?}"), &draws, &oracle);
        }
        let short =
            (0..DRAWS / 3).flat_map(|_| Vec::from(family.draw_batch(By::Columns, rng, 3).data));
        let short = DMatrix::from_iterator(oracle.location.len(), DRAWS, short);
        assert_elliptical(&format!("{name}, short batches"), &short, &oracle);
    }
}

#[test]
fn large_vector_draws_fit() {
    for Subject {
        name,
        family,
        oracle,
    } in subjects(131)
    {
        assert_elliptical(
            &name,
            &family.draw_batch(By::Columns, &mut rng(2), 3000),
            &oracle,
        );
    }
}

/// The Kolmogorov–Smirnov distance is blind to the far tails, so they are counted.
#[test]
fn batch_normals_fit_out_to_their_tails() -> bartlett::Result<()> {
    let draws =
        SphericalGaussian::from_variance(vec![0.0; 7], 1.0)?.sample_columns(&mut rng(3), 400_000);
    let cell = |z: &f64| (z * 8.0).floor() as i32;
    let mass = |&k: &i32| {
        let edge = -f64::from(k.max(-1 - k)) / 8.0;
        normal_cdf(edge) - normal_cdf(edge - 0.125)
    };
    fit::assert_follows_pmf("normals", draws.iter().map(cell), -50..50, mass);
    Ok(())
}

#[test]
fn matrix_gaussian_draws_fit_the_kronecker_gaussian() -> bartlett::Result<()> {
    let rng = &mut rng(4);
    for (n, p) in [(3, 2), (1, 4), (9, 5)] {
        let (u, v) = (
            inputs::positive_definite(rng, n),
            inputs::positive_definite(rng, p),
        );
        let mean = inputs::matrix(rng, n, p);
        let oracle = Elliptical::gaussian(&mean.as_slice().to_vec().into(), &v.kronecker(&u));
        for (rows, columns) in dense::both_forms(&u)
            .into_iter()
            .zip(dense::both_forms(&v).into_iter().rev())
        {
            let family = MatrixGaussian::new(&mean, rows, columns)?;
            let entries = (0..DRAWS).flat_map(|_| Vec::from(family.sample(rng).data));
            let draws = DMatrix::from_iterator(n * p, DRAWS, entries);
            assert_elliptical(&format!("{n}×{p}"), &draws, &oracle);
        }
    }
    Ok(())
}

/// Bartlett's decomposition, undone: the factor of a draw, whitened by the scale's, has χ variates
/// on its diagonal and normals below. The trace is a sum of all of them, which tests them jointly.
fn assert_wishart(name: &str, dof: f64, scale: &DMatrix<f64>, mut draw: impl FnMut() -> Spd) {
    let (dim, root) = (scale.nrows(), dense::cholesky(scale));
    let whitened = |_| root.solve_lower_triangular(&draw().cholesky()).unwrap();
    let factors = Vec::from_iter((0..if dim > 10 { DRAWS / 6 } else { DRAWS }).map(whitened));
    let each = |f: &dyn Fn(&DMatrix<f64>) -> f64| Vec::from_iter(factors.iter().map(f));
    let name = format!("{name}, D = {dim}, dof {dof}");
    for i in [0, dim / 2, dim - 1] {
        let cdf = |x| chi_squared_cdf(dof - i as f64, x);
        fit::assert_follows(
            format!("{name}: pivot {i}"),
            &each(&|a| a[(i, i)].powi(2)),
            cdf,
        );
        if i > 0 {
            fit::assert_follows(
                format!("{name}: row {i}"),
                &each(&|a| a[(i, i / 2)]),
                normal_cdf,
            );
        }
    }
    let cdf = |x| chi_squared_cdf(dof * dim as f64, x);
    fit::assert_follows(format!("{name}: trace"), &each(&|a| a.norm_squared()), cdf);
}

/// Dimensions and degrees of freedom. With ν = D − 0.95, the last χ² has 0.05 of a degree, and
/// most draws are singular to working precision as dense matrices.
const WISHARTS: [(usize, f64); 7] = [
    (1, 0.05),
    (1, 6.0),
    (2, 1.05),
    (3, 2.05),
    (3, 2.2),
    (6, 11.5),
    (19, 23.0),
];

#[test]
fn wishart_draws_fit() -> bartlett::Result<()> {
    let rng = &mut rng(5);
    for (dim, dof) in WISHARTS {
        let scale = inputs::positive_definite(rng, dim);
        let rate = dense::inverse(&scale);
        for (name, family) in [
            ("scale", Wishart::from_scale(dof, &scale)?),
            ("rate", Wishart::from_rate(dof, &rate)?),
        ] {
            assert_wishart(name, dof, &scale, || family.sample(rng));
        }
        for held in dense::both_forms(&rate) {
            let family = InverseWishart::new(dof, held)?;
            assert_wishart("inverse", dof, &scale, || family.sample(rng).inverse());
        }
    }
    Ok(())
}

#[test]
fn wishart_draws_at_huge_dof_keep_their_spread() -> bartlett::Result<()> {
    let (rng, dof) = (&mut rng(6), 1e18);
    let (scale, direction) = (inputs::positive_definite(rng, 3), inputs::vector(rng, 3));
    let unit = direction.dot(&(&scale * &direction));
    for held in dense::both_forms(&scale) {
        let family = Wishart::from_scale(dof, held)?;
        let chi_squared = |y: Spd| direction.dot(&(y.to_matrix() * &direction)) / unit;
        let scores =
            (0..DRAWS).map(|_| (chi_squared(family.sample(rng)) - dof) / (2.0 * dof).sqrt());
        fit::assert_follows("huge dof", &Vec::from_iter(scores), normal_cdf);
    }
    Ok(())
}

#[test]
fn nearly_singular_draws_have_a_density_and_make_a_gaussian() -> bartlett::Result<()> {
    let rng = &mut rng(7);
    let scale = inputs::positive_definite(rng, 3);
    for dof in [2.0001, 2.01, 2.05, 2.2] {
        let (wishart, inverse) = (
            Wishart::from_scale(dof, &scale)?,
            InverseWishart::new(dof, &scale)?,
        );
        for _ in 0..2000 {
            let (precision, covariance) = (wishart.sample(rng), inverse.sample(rng));
            assert!(
                wishart.ln_pdf(&precision).is_finite(),
                "dof {dof}: {precision:?}"
            );
            assert!(
                inverse.ln_pdf(&covariance).is_finite(),
                "dof {dof}: {covariance:?}"
            );
            for covariance in [precision.inverse(), covariance] {
                let gaussian = MultivariateGaussian::from_covariance(vec![0.0; 3], covariance)?;
                assert!(
                    gaussian.sample(rng).iter().all(|x| x.is_finite()),
                    "{gaussian:?}"
                );
                assert!(
                    gaussian.ln_pdf(&[0.1, 0.2, 0.3]).is_finite(),
                    "{gaussian:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn joint_draws_fit() -> bartlett::Result<()> {
    let (rng, dof, strength) = (&mut rng(8), 6.5, 0.3_f64);
    let (location, rate) = (inputs::vector(rng, 3), inputs::positive_definite(rng, 3));
    let by_precision = GaussianWishart::new(&location, strength, Wishart::from_rate(dof, &rate)?)?;
    let by_covariance =
        GaussianInverseWishart::new(&location, strength, InverseWishart::new(dof, &rate)?)?;
    let samplers: [&dyn Fn(&mut TestRng) -> _; 2] = [&|rng| by_precision.sample(rng), &|rng| {
        let (mean, covariance) = by_covariance.sample(rng);
        (mean, covariance.inverse())
    }];
    for sampler in samplers {
        let mut noise = Vec::new();
        assert_wishart("joint", dof, &dense::inverse(&rate), || {
            let (mean, precision) = sampler(rng);
            noise.push(precision.cholesky().tr_mul(&(mean - &location)) * strength.sqrt());
            precision
        });
        let standard = Elliptical::gaussian(&DVector::zeros(3), &DMatrix::identity(3, 3));
        assert_elliptical(
            "mean, given the matrix",
            &DMatrix::from_columns(&noise),
            &standard,
        );
    }
    Ok(())
}
