//! The Gaussian algebra and divergences, at sizes past the reference cases.

use bartlett::prelude::*;
use nalgebra::DMatrix;
use rand::seq::SliceRandom;

use crate::dense::{self, Elliptical, assert_all_close, assert_close, both_forms};
use crate::support::{inputs, rng};

const DIMS: [usize; 4] = [2, 5, 17, 70];

#[test]
fn joint_is_marginal_times_conditional() -> bartlett::Result<()> {
    let rng = &mut rng(1);
    for (dim, count) in DIMS
        .into_iter()
        .flat_map(|dim| [(dim, 1), (dim, dim / 2), (dim, dim - 1)])
    {
        let (location, scale) = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let mut axes = Vec::from_iter(0..dim);
        axes.shuffle(rng);
        axes[count..].sort();
        let (given, others) = axes.split_at(count);
        let x = inputs::vector(rng, dim);
        let (values, rest) = (x.select_rows(given), x.select_rows(others));
        let root = dense::cholesky(&scale.select_rows(given).select_columns(given));
        let marginal = |dof| {
            Elliptical::from_root(&location.select_rows(given), root.clone(), dof).ln_pdf(&values)
        };

        for held in both_forms(&scale) {
            let gaussian = MultivariateGaussian::from_covariance(&location, &held)?;
            let t = MultivariateT::new(3.5, &location, &held)?;
            assert_close(
                "Gaussian",
                gaussian.marginal(given)?.ln_pdf(&values),
                marginal(f64::INFINITY),
            );
            assert_close("t", t.marginal(given)?.ln_pdf(&values), marginal(3.5));
            let want = gaussian.ln_pdf(&x) - marginal(f64::INFINITY);
            assert_close(
                "Gaussian",
                gaussian.conditional(given, &values)?.ln_pdf(&rest),
                want,
            );
            assert_close(
                "t",
                t.conditional(given, &values)?.ln_pdf(&rest),
                t.ln_pdf(&x) - marginal(3.5),
            );
        }
    }
    Ok(())
}

#[test]
fn an_affine_map_moves_the_location_and_the_scale() -> bartlett::Result<()> {
    let rng = &mut rng(2);
    for dim in DIMS {
        let (location, scale) = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let (a, b) = (
            inputs::matrix(rng, dim / 2, dim),
            inputs::vector(rng, dim / 2),
        );
        let (y, root) = (
            inputs::vector(rng, dim / 2),
            dense::cholesky(&(&a * &scale * a.transpose())),
        );
        let image =
            |dof| Elliptical::from_root(&(&a * &location + &b), root.clone(), dof).ln_pdf(&y);
        for held in both_forms(&scale) {
            let gaussian = MultivariateGaussian::from_covariance(&location, &held)?;
            assert_close(
                "Gaussian",
                gaussian.affine(&a, &b)?.ln_pdf(&y),
                image(f64::INFINITY),
            );
            assert_close(
                "t",
                MultivariateT::new(3.5, &location, &held)?
                    .affine(&a, &b)?
                    .ln_pdf(&y),
                image(3.5),
            );
        }
    }
    Ok(())
}

#[test]
fn gaussian_divergences_match_the_dense_formula() -> bartlett::Result<()> {
    let rng = &mut rng(3);
    for dim in DIMS {
        let (m, n) = (inputs::vector(rng, dim), inputs::vector(rng, dim));
        let want = |p: &DMatrix<f64>, q: &DMatrix<f64>| {
            let (precision, apart) = (dense::inverse(q), &m - &n);
            let shape = precision.dot(p) - dim as f64 + dense::ln_det(q) - dense::ln_det(p);
            (shape + apart.dot(&(&precision * &apart))) / 2.0
        };
        let [p, q] = [(); 2].map(|()| inputs::positive_definite(rng, dim));
        for first in both_forms(&p) {
            let first = MultivariateGaussian::from_covariance(&m, first)?;
            assert!((0.0..1e-25).contains(&first.kl_divergence(&first)?));
            for second in both_forms(&q) {
                let second = MultivariateGaussian::from_covariance(&n, second)?;
                assert_close("full", first.kl_divergence(&second)?, want(&p, &q));
            }
        }
        let first = DiagonalGaussian::from_variances(&m, p.diagonal())?;
        let second = DiagonalGaussian::from_precisions(&n, q.diagonal().map(f64::recip))?;
        let [p, q] = [p, q].map(|a| DMatrix::from_diagonal(&a.diagonal()));
        assert_close("diagonal", first.kl_divergence(&second)?, want(&p, &q));
    }
    Ok(())
}

/// Every pair of forms of two Gaussians.
fn pairs_of_gaussians(dim: usize) -> impl Iterator<Item = [MultivariateGaussian; 2]> {
    let rng = &mut rng(dim as u64);
    let [own, others] = [(); 2].map(|()| {
        let mean = inputs::vector(rng, dim);
        both_forms(&inputs::positive_definite(rng, dim))
            .map(|covariance| MultivariateGaussian::from_covariance(&mean, covariance).unwrap())
    });
    own.into_iter()
        .flat_map(move |own| others.clone().map(|other| [own.clone(), other]))
}

#[test]
fn sums_and_propagation_match_the_dense_formulas() -> bartlett::Result<()> {
    for dim in [2, 5, 17, 70, 150] {
        let map = inputs::matrix(&mut rng(1), dim, dim) / (dim as f64).sqrt();
        for [state, noise] in pairs_of_gaussians(dim) {
            let [p, q] = [&state, &noise].map(|law| law.covariance().to_matrix());
            let sum = state.plus(&noise)?;
            assert_all_close("sum", &sum.covariance().to_matrix(), &(&p + &q));
            assert_all_close("variances", &state.variances(), &p.diagonal());
            let (next, want) = (
                state.propagate(&map, &noise)?,
                &map * p * map.transpose() + q,
            );
            assert_all_close("propagated", &next.covariance().to_matrix(), &want);
            assert_all_close("mean", &next.mean(), &(&map * state.mean() + noise.mean()));
        }
    }
    Ok(())
}

#[test]
fn updates_and_products_obey_bayes_rule() -> bartlett::Result<()> {
    for dim in DIMS {
        let (rng, seen) = (&mut rng(2), dim / 2);
        let (h, noise) = (
            inputs::matrix(rng, seen, dim),
            inputs::positive_definite(rng, seen),
        );
        let (x, y) = (inputs::vector(rng, dim), inputs::vector(rng, seen));
        let likelihood = MultivariateGaussian::from_covariance(&h * &x, &noise)?.ln_pdf(&y);
        for [prior, other] in pairs_of_gaussians(dim) {
            let (posterior, ln_evidence) = prior.update_linear(&h, &noise, &y)?;
            assert_close(
                "update",
                posterior.ln_pdf(&x) + ln_evidence,
                prior.ln_pdf(&x) + likelihood,
            );
            let (product, ln_integral) = prior.product(&other)?;
            assert_close(
                "product",
                product.ln_pdf(&x) + ln_integral,
                prior.ln_pdf(&x) + other.ln_pdf(&x),
            );
        }
    }
    Ok(())
}

/// Near the location the determinant is all but 1, and a large ν shows every digit of its log.
#[test]
fn a_matrix_t_keeps_its_digits_near_and_far() -> bartlett::Result<()> {
    for (n, p) in [(3, 2), (20, 45), (70, 33)] {
        let (zero, offset) = (DMatrix::zeros(n, p), inputs::matrix(&mut rng(3), n, p));
        let squares = offset.singular_values().map(|value| value * value);
        for (dof, size) in [(3.5, 1.0), (3.5, 1e40), (1e12, 1e-6)] {
            let t = MatrixT::new(dof, &zero, Spd::identity(n)?, Spd::identity(p)?)?;
            let growth = squares.map(|square| (size * size * square).ln_1p()).sum();
            let want = t.ln_normalizer() - 0.5 * (dof + (n + p - 1) as f64) * growth;
            assert_close("matrix t", t.ln_pdf(&(&offset * size)), want);
        }
    }
    Ok(())
}

/// The sum is huge in a few directions, and all that it has in the others is the light term's.
#[test]
fn a_light_term_keeps_its_digits_beside_a_heavy_one() -> bartlett::Result<()> {
    for dim in [6, 29, 64] {
        let (rng, zeros, heavy) = (&mut rng(4), vec![0.0; dim], dim / 2);
        let light = inputs::positive_definite(rng, dim);
        let noise = MultivariateGaussian::from_covariance(&zeros, &light)?;
        let state = MultivariateGaussian::from_covariance(&zeros[..heavy], Spd::identity(heavy)?)?;
        let map = inputs::matrix(rng, dim, heavy);
        let sum = state.propagate(&(&map * 2f64.powi(100)), &noise)?;
        let inner = map.transpose() * dense::inverse(&light) * &map;
        let want =
            dense::ln_det(&light) + dense::ln_det(&inner) + 2f64.powi(200).ln() * heavy as f64;
        assert_close(dim, sum.covariance().ln_det(), want);
    }
    Ok(())
}

#[test]
fn a_factor_that_overflows_stays_a_factor() -> bartlett::Result<()> {
    for dim in [6, 29] {
        let mut lower = inputs::matrix(&mut rng(5), dim, dim).lower_triangle();
        lower.fill_diagonal(1e-100);
        Spd::from_cholesky(Spd::from_cholesky(lower)?.inverse().cholesky())?;
    }
    Ok(())
}
