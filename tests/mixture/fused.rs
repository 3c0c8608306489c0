//! Every batch call equals the loop over the components.

use bartlett::conjugate::Scatter;
use bartlett::log_weights::softmax;
use bartlett::mixture::{Batched, DensityAt, Summarised};
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn, Matrix2, SVector, matrix};

use crate::mixture::models::*;
use crate::support::{TestRng, inputs, rng};

/// D, K and N, on both sides of the sizes of tiles, groups, bands, blocks and parts.
const SHAPES: [(usize, usize, usize); 12] = [
    (1, 1, 1),
    (1, 5, 1100),
    (2, 3, 15),
    (3, 4, 17),
    (4, 9, 513),
    (7, 2, 0),
    (8, 6, 257),
    (9, 1, 700),
    (13, 8, 1031),
    (17, 300, 470),
    (39, 5, 2300),
    (67, 4, 300),
];

/// Checks the scores, the responsibilities and the densities, and returns the second and the sum of
/// the third.
fn check_scores<F>(mixture: &Mixture<F>, rows: &DMatrix<f64>) -> (DMatrix<f64>, f64)
where
    F: Batched + for<'a> DensityAt<&'a DVector<f64>>,
{
    let (columns, components) = (rows.transpose(), mixture.components());
    let scores = mixture.component_ln_pdf_rows(rows).unwrap();
    let (shares, ln_pdf) = mixture.responsibilities_rows(rows).unwrap();
    assert_eq!(scores.shape(), (rows.nrows(), components.len()));
    for (i, x) in columns.column_iter().enumerate() {
        let x = x.into_owned();
        let mut terms: Vec<_> = components.iter().map(|c| c.ln_density_at(&x)).collect();
        for (k, term) in terms.iter_mut().enumerate() {
            assert_near(scores[(i, k)], *term, 1e-12 * term.abs().max(1.0));
            *term = scores[(i, k)] + mixture.weights()[k].ln();
        }
        let want = softmax(&mut terms).unwrap();
        assert_near(ln_pdf[i], want, 1e-13 * want.abs().max(1.0));
        assert_near(mixture.ln_pdf(&x), want, 1e-12 * want.abs().max(1.0));
        for (k, &share) in terms.iter().enumerate() {
            assert_near(shares[(i, k)], share, 1e-12 * share + 1e-307);
        }
    }
    assert_eq!(mixture.ln_pdf_rows(rows).unwrap(), ln_pdf);
    assert_eq!(mixture.ln_pdf_columns(&columns).unwrap(), ln_pdf);
    assert_eq!(
        mixture.component_ln_pdf_columns(&columns).unwrap(),
        scores.transpose()
    );
    let total = ln_pdf.sum();
    assert_eq!(
        mixture.responsibilities_columns(&columns).unwrap(),
        (shares.transpose(), ln_pdf)
    );
    (shares, total)
}

fn check_all<F, S>(mixture: &Mixture<F>, rows: &DMatrix<f64>)
where
    F: Summarised<Stats = VectorStats<Dyn, S>> + for<'a> DensityAt<&'a DVector<f64>>,
    S: Scatter<Dyn>,
    VectorStats<Dyn, S>: Dense,
{
    let (shares, total) = check_scores(mixture, rows);
    let (stats, ln_likelihood) = mixture.expected_stats_rows(rows).unwrap();
    assert_near(ln_likelihood, total, 1e-12 * total.abs());
    let given = VectorStats::<Dyn, S>::from_responsibilities_rows(rows, &shares).unwrap();
    assert_eq!((stats.len(), given.len()), (shares.ncols(), shares.ncols()));
    for (k, weights) in shares.column_iter().enumerate() {
        assert_statistics(&stats[k], rows, weights.as_slice());
        assert_statistics(&given[k], rows, weights.as_slice());
    }
    let (columns, shares) = (rows.transpose(), shares.transpose());
    assert!(mixture.expected_stats_columns(&columns).unwrap() == (stats, ln_likelihood));
    assert!(VectorStats::from_responsibilities_columns(&columns, &shares).unwrap() == given);
}

fn check_family<F, S>(component: fn(&mut TestRng, DVector<f64>) -> F)
where
    F: Summarised<Stats = VectorStats<Dyn, S>> + for<'a> DensityAt<&'a DVector<f64>>,
    F: bartlett::mixture::VectorComponent<Dim = Dyn>,
    S: Scatter<Dyn>,
    VectorStats<Dyn, S>: Dense,
{
    let rng = &mut rng(1);
    for (dim, count, points) in SHAPES {
        // The groups overlap, and then lie so far apart that most shares are negligible.
        for distance in [1.0, 12.0] {
            let mixture = mixture(rng, (dim, count, distance / (dim as f64).sqrt()), component);
            check_all(&mixture, &mixture.sample_rows(rng, points));
        }
    }
}

#[test]
fn full_gaussians() {
    check_family(full);
}

#[test]
fn diagonal_gaussians() {
    check_family(diagonal);
    let rng = &mut rng(2);
    let long = mixture(rng, (1100, 5, 0.02), diagonal);
    check_scores(&long, &long.sample_rows(rng, 260));
}

#[test]
fn many_groups_far_apart() {
    let rng = &mut rng(9);
    for (dim, count, points) in [(4, 70, 3001), (17, 40, 1700), (39, 150, 1100)] {
        for distance in [20.0, 40.0, 1e4] {
            let shape = (dim, count, distance / (dim as f64).sqrt());
            let mixture = mixture(rng, shape, diagonal);
            let rows = mixture.sample_rows(rng, points);
            let (shares, _) = mixture.responsibilities_rows(&rows).unwrap();
            let (stats, _) = mixture.expected_stats_rows(&rows).unwrap();
            let full = GaussianStats::from_responsibilities_rows(&rows, &shares).unwrap();
            for (k, weights) in shares.column_iter().enumerate().step_by(7) {
                assert_statistics(&stats[k], &rows, weights.as_slice());
                assert_statistics(&full[k], &rows, weights.as_slice());
            }
        }
    }
}

#[test]
fn spherical_gaussians() {
    check_family(spherical);
}

#[test]
fn students() {
    check_family(student);
}

#[test]
fn other_vector_families() {
    let (rng, shape) = (&mut rng(3), (5, 4, 1.0));
    let low_rank = mixture(rng, shape, |rng, mean| {
        let (factor, noise) = (inputs::matrix(rng, 5, 2), inputs::positive_vector(rng, 5));
        LowRankGaussian::new(mean, factor, noise).unwrap()
    });
    check_all(&low_rank, &low_rank.sample_rows(rng, 300));
    let product = mixture(rng, shape, |rng, location| {
        ProductT::from_squared_scales(4.0, location, inputs::positive_vector(rng, 5)).unwrap()
    });
    check_all(&product, &product.sample_rows(rng, 300));
    let round = mixture(rng, shape, |_, x| {
        SphericalT::from_squared_scale(2.5, x, 1.4).unwrap()
    });
    check_all(&round, &round.sample_rows(rng, 300));
    let planes = mixture(rng, shape, |rng, mean| {
        DegenerateGaussian::from_factor(mean, inputs::matrix(rng, 5, 2)).unwrap()
    });
    check_scores(&planes, &planes.sample_rows(rng, 70));
    let simplex = mixture(rng, shape, |_, x| Dirichlet::new(x.map(f64::exp)).unwrap());
    let draws: Vec<DVector<f64>> = (&simplex).sample_iter(rng).take(70).collect();
    check_scores(&simplex, &DMatrix::from_columns(&draws).transpose());
}

#[test]
fn scalar_families_take_slices() {
    let at = |k: usize| Gaussian::from_std_dev(k as f64, 0.3 + 0.1 * k as f64).unwrap();
    let scalar = Mixture::new([1.0, 2.0, 3.0, 4.0, 5.0], (0..5).map(at).collect()).unwrap();
    let data: Vec<f64> = (&scalar).sample_iter(rng(4)).take(700).collect();
    let (shares, ln_pdf) = scalar.responsibilities_rows(&data).unwrap();
    (data.iter().zip(&ln_pdf)).for_each(|(&x, &got)| assert_near(got, scalar.ln_pdf(x), 1e-13));
    let (stats, _) = scalar.expected_stats_rows(&data).unwrap();
    let want = ScalarStats::from_weighted_slice(&data, &shares.column(3)).unwrap();
    assert_near(stats[3].scatter(), want.scatter(), 1e-12 * want.scatter());

    let gammas = [0.5, 3.0].map(|shape| Gamma::from_rate(shape, 2.0).unwrap());
    let waits = Mixture::new([0.3, 0.7], gammas.to_vec()).unwrap();
    assert_near(
        waits.ln_pdf_rows(&[0.2, 1.5]).unwrap()[1],
        waits.ln_pdf(1.5),
        1e-14,
    );
}

#[test]
fn any_storage_gives_the_same() {
    let rng = &mut rng(5);
    let mixture = mixture(rng, (3, 5, 1.0), diagonal);
    let singles = mixture.sample_rows(rng, 1500).map(|x| x as f32);
    let rows = singles.map(f64::from);
    let lists: Vec<Vec<f64>> = rows
        .row_iter()
        .map(|x| x.iter().copied().collect())
        .collect();
    let want = mixture.expected_stats_rows(&rows).unwrap();
    assert!(mixture.expected_stats_rows(&singles).unwrap() == want);
    assert!(mixture.expected_stats_rows(&lists).unwrap() == want);

    let (shares, ln_pdf) = mixture.responsibilities_rows(&rows).unwrap();
    let (mut out, mut spaced) = (vec![vec![0.0; 5]; 1500], DVector::zeros(3000));
    let mut every_other = spaced.rows_with_step_mut(0, 1500, 1);
    mixture
        .responsibilities_rows_into(&lists, &mut out, &mut every_other)
        .unwrap();
    assert_eq!(every_other, ln_pdf);
    assert_eq!(DMatrix::from_row_slice(1500, 5, &out.concat()), shares);
    let mut draws = lists.clone();
    mixture
        .sample_rows_into(&mut rng.clone(), &mut draws)
        .unwrap();
    assert_eq!(
        DMatrix::from_row_slice(1500, 3, &draws.concat()),
        mixture.sample_rows(rng, 1500)
    );
    let given = DiagonalStats::from_responsibilities_rows(&singles, &out).unwrap();
    assert_statistics(&given[4], &rows, shares.column(4).as_slice());
}

/// A user's function, generic over the size with no `where` clause.
fn weights_of<const N: usize>(
    mixture: &Mixture<MultivariateGaussian<nalgebra::Const<N>>>,
    data: &[SVector<f64, N>],
) -> Vec<f64> {
    let (stats, _) = mixture.expected_stats_rows(data).unwrap();
    stats.iter().map(GaussianStats::weight).collect()
}

#[test]
fn fixed_sizes() {
    let at =
        |x| MultivariateGaussian::from_covariance([x, 0.0], matrix![2.0, 0.5; 0.5, 1.0]).unwrap();
    let mixture = Mixture::new([1.0, 1.0], vec![at(-1.0), at(1.0)]).unwrap();
    let weights = weights_of(&mixture, &[[3.0, 1.0].into(), [-3.0, -1.0].into()]);
    assert_near(weights[0], 1.0, 1e-15);
    assert!((mixture.covariance() - Matrix2::new(3.0, 0.5, 0.5, 1.0)).amax() < 1e-15);
}

#[test]
fn expected_scores_are_those_of_the_priors() {
    fn check<P: bartlett::mixture::JointPrior<Gaussian: bartlett::mixture::Component>>(
        priors: &[P],
        score: impl Fn(&P, &DMatrix<f64>) -> DVector<f64>,
    ) where
        bartlett::mixture::Expected<P::Gaussian>: Batched,
    {
        let rows = inputs::matrix(&mut rng(6), 40, 3);
        let proportions = Dirichlet::new([0.01, 2.0, 5.0, 1.0, 9.0]).unwrap();
        let expected = Mixture::expected(&proportions, priors).unwrap();
        let scores = expected.component_ln_pdf_rows(&rows).unwrap();
        let (shares, ln_pdf) = expected.responsibilities_rows(&rows).unwrap();
        for (k, prior) in priors.iter().enumerate() {
            for (i, &want) in score(prior, &rows).iter().enumerate() {
                assert_near(scores[(i, k)], want, 1e-12 * want.abs());
                let share = (want + proportions.mean_ln()[k] - ln_pdf[i]).exp();
                assert_near(shares[(i, k)], share, 1e-12 * share);
            }
        }
    }
    let rng = &mut rng(7);
    let parts = [0.3, 1.0, 2.0, 7.0, 40.0]
        .map(|s| (s, inputs::vector(rng, 3), inputs::positive_definite(rng, 3)));
    let priors = parts.clone().map(|(s, m, r)| {
        GaussianWishart::new(m, s, Wishart::from_rate(3.0 + s, r).unwrap()).unwrap()
    });
    check(&priors, |p, rows| {
        p.expected_ln_likelihood_rows(rows).unwrap()
    });
    let priors = parts.clone().map(|(s, m, r)| {
        GaussianInverseWishart::new(m, s, InverseWishart::new(3.0 + s, r).unwrap()).unwrap()
    });
    check(&priors, |p, rows| {
        p.expected_ln_likelihood_rows(rows).unwrap()
    });
    let priors = parts
        .clone()
        .map(|(s, m, r)| DiagonalGaussianGamma::new(m, s, 1.0 + s, r.diagonal()).unwrap());
    check(&priors, |p, rows| {
        p.expected_ln_likelihood_rows(rows).unwrap()
    });
    let priors = parts.map(|(s, m, r)| {
        SphericalGaussianGamma::new(m, s, Gamma::from_rate(s, r.trace()).unwrap()).unwrap()
    });
    check(&priors, |p, rows| {
        p.expected_ln_likelihood_rows(rows).unwrap()
    });

    let scalar = GaussianGamma::new(0.4, 2.0, Gamma::from_rate(3.0, 1.5).unwrap()).unwrap();
    let want = SphericalGaussianGamma::from(scalar).expected_ln_likelihood(&[1.7]);
    let one = Mixture::expected(&Dirichlet::new([1.0, 1.0]).unwrap(), &[scalar; 2]).unwrap();
    assert_near(
        one.component_ln_pdf_rows(&[1.7]).unwrap()[(0, 1)],
        want,
        1e-13,
    );
}

#[test]
fn statistics_with_most_weights_zero() {
    let rng = &mut rng(8);
    for (dim, count, period) in [
        (1, 5000, 97),
        (3, 5000, 50),
        (8, 9000, 20),
        (21, 5000, 100),
        (13, 45_001, 60),
        (130, 2500, 3),
        (150, 4000, 9),
    ] {
        let rows = inputs::matrix(rng, count, dim);
        let mut weights = inputs::positive_vector(rng, count);
        (0..count)
            .filter(|i| i % period != 1)
            .for_each(|i| weights[i] = 0.0);
        let (weights, columns) = (weights.as_slice(), rows.transpose());
        assert_statistics(
            &GaussianStats::from_weighted_rows(&rows, weights).unwrap(),
            &rows,
            weights,
        );
        assert_statistics(
            &GaussianStats::from_weighted_columns(&columns, weights).unwrap(),
            &rows,
            weights,
        );
        assert_statistics(
            &DiagonalStats::from_weighted_rows(&rows, weights).unwrap(),
            &rows,
            weights,
        );
        for place in [0, count / 2, count - 1] {
            for bad in [-1.0, f64::NAN, f64::INFINITY] {
                let mut spoilt = weights.to_vec();
                spoilt[place] = bad;
                assert!(GaussianStats::from_weighted_rows(&rows, &spoilt).is_err());
            }
            let mut spoilt = rows.clone();
            spoilt[(place, dim / 2)] = f64::NAN;
            assert!(GaussianStats::from_weighted_rows(&spoilt, weights).is_err());
        }
    }
}

/// The level is fixed for a process, so this runs the tests of the kernel again in new ones.
#[test]
fn every_simd_level_passes() {
    for level in ["scalar", "avx2"] {
        crate::support::rerun(
            &[
                "mixture::fused::",
                "mixture::extremes::",
                "mixture::bad_input::",
                "--skip",
                "every_simd_level",
            ],
            &[("BARTLETT_SIMD", level)],
        );
    }
}
