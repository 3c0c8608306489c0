//! The kernels against the plain formulas, and each family against those that it equals.

use bartlett::Result;
use bartlett::prelude::*;
use bartlett::special::{digamma, multivariate_digamma};
use nalgebra::{DMatrix, DVector, dmatrix};

use crate::gradients::forms::{Forms, both_forms, forms};
use crate::support::{inputs, rng};

/// Dimensions and counts on both sides of each change of algorithm, tile, block and part.
const SIZES: [(usize, usize); 15] = [
    (1, 1),
    (1, 40),
    (2, 2),
    (3, 1),
    (3, 17),
    (5, 50_001),
    (9, 9),
    (9, 256),
    (9, 257),
    (17, 300),
    (33, 2),
    (33, 3),
    (50, 3),
    (50, 20),
    (70, 2100),
];

/// The rows less `centre`, as columns.
fn offsets(rows: &DMatrix<f64>, centre: &DVector<f64>) -> DMatrix<f64> {
    rows.transpose().map_with_location(|i, _, x| x - centre[i])
}

/// The gradients of −½ (n ln |A| + tr A⁻¹S) in A, in A⁻¹ and in A's factor.
fn plain_gradients(a: &DMatrix<f64>, weight: f64, s: &DMatrix<f64>) -> [DMatrix<f64>; 3] {
    let cholesky = a.clone().cholesky().unwrap();
    let (inverse, in_inverse) = (cholesky.inverse(), (a * weight - s) * 0.5);
    let in_matrix = -&inverse * &in_inverse * &inverse;
    let in_factor = (&in_matrix * cholesky.l() * 2.0).lower_triangle();
    [in_matrix, in_inverse, in_factor]
}

#[test]
fn a_gaussian_and_a_t_follow_the_plain_formulas() -> Result<()> {
    let rng = &mut rng(1);
    for (dim, count) in SIZES {
        let (mean, a) = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let rows = inputs::matrix(rng, count, dim);
        let (x, n, d, dof) = (offsets(&rows, &mean), count as f64, dim as f64, 4.5);
        let solved = a.clone().cholesky().unwrap().solve(&x);
        let q = x.component_mul(&solved).row_sum_tr();
        let weights = q.map(|q| (dof + d) / (dof + q));
        let weighted = x.map_with_location(|_, point, x| x * weights[point]);
        let [covariance, precision, factor] = plain_gradients(&a, n, &(&x * x.transpose()));
        let [scale_matrix, _, t_factor] = plain_gradients(&a, n, &(weighted * x.transpose()));
        let digammas = digamma(0.5 * (dof + d)) - digamma(0.5 * dof);
        let in_dof = q
            .map(|q| 0.5 * (digammas - (q / dof).ln_1p() + (q - d) / (dof + q)))
            .sum();
        for held in both_forms(&a) {
            let gaussian = MultivariateGaussian::from_covariance(&mean, &held)?;
            let got = forms(gaussian.ln_likelihood_with_gradient_rows(&rows))?;
            got.assert_has("ln_likelihood", gaussian.ln_pdf_rows(&rows)?.sum());
            got.assert_has("mean", solved.column_sum());
            got.assert_has("covariance", covariance.clone());
            got.assert_has("precision", precision.clone());
            got.assert_has("factor", factor.clone());
            assert_eq!(got.get("covariance"), got.get("covariance").transpose());
            let stats = GaussianStats::from_rows(&rows)?;
            got.assert_matches(&forms(gaussian.ln_likelihood_with_gradient(&stats))?);

            let limit = MultivariateT::new(f64::INFINITY, &mean, &held)?;
            let limit = forms(limit.ln_likelihood_with_gradient_rows(&rows))?;
            assert_eq!(limit.get("dof")[0], 0.0);
            limit.assert_has("ln_likelihood", got.get("ln_likelihood"));
            limit.assert_has("location", got.get("mean"));
            limit.assert_has("factor", factor.clone());

            let t = MultivariateT::new(dof, &mean, &held)?;
            let got = forms(t.ln_likelihood_with_gradient_rows(&rows))?;
            got.assert_has("ln_likelihood", t.ln_pdf_rows(&rows)?.sum());
            got.assert_has("dof", in_dof);
            got.assert_has("location", &solved * &weights);
            got.assert_has("scale_matrix", scale_matrix.clone());
            got.assert_has("factor", t_factor.clone());
            got.assert_matches(&forms(
                t.ln_likelihood_with_gradient_columns(&rows.transpose()),
            )?);
        }
    }
    Ok(())
}

#[test]
fn a_structured_gaussian_is_the_dense_one() -> Result<()> {
    let rng = &mut rng(2);
    for ((dim, count), rank) in SIZES
        .into_iter()
        .zip([2, 1, 0, 5, 2, 11, 3].into_iter().cycle())
    {
        let (mean, v) = (inputs::vector(rng, dim), inputs::positive_vector(rng, dim));
        let (rows, f) = (
            inputs::matrix(rng, count, dim),
            inputs::matrix(rng, dim, rank),
        );
        let dense = |covariance: DMatrix<f64>, structured: &Forms| {
            let gaussian = MultivariateGaussian::from_covariance(&mean, covariance)?;
            let dense = forms(gaussian.ln_likelihood_with_gradient_rows(&rows))?;
            for name in ["ln_likelihood", "mean"] {
                structured.assert_has(name, dense.get(name));
            }
            Result::<_>::Ok((dense.get("covariance"), dense.get("precision")))
        };

        let diagonal = DiagonalGaussian::from_precisions(&mean, v.map(f64::recip))?;
        let got = forms(diagonal.ln_likelihood_with_gradient_rows(&rows))?;
        let (covariance, precision) = dense(DMatrix::from_diagonal(&v), &got)?;
        got.assert_has("variances", covariance.diagonal());
        got.assert_has("precisions", precision.diagonal());

        let spherical = SphericalGaussian::from_variance(&mean, v[0])?;
        let got = forms(spherical.ln_likelihood_with_gradient_rows(&rows))?;
        let (covariance, precision) = dense(DMatrix::identity(dim, dim) * v[0], &got)?;
        got.assert_has("variance", covariance.trace());
        got.assert_has("precision", precision.trace());

        let low_rank = LowRankGaussian::new(&mean, &f, &v)?;
        let got = forms(low_rank.ln_likelihood_with_gradient_rows(&rows))?;
        let (covariance, _) = dense(low_rank.covariance().to_matrix(), &got)?;
        got.assert_has("noise_variances", covariance.diagonal());
        got.assert_has("factor", covariance * &f * 2.0);
        got.assert_matches(&forms(
            low_rank.ln_likelihood_with_gradient_columns(&rows.transpose()),
        )?);
        got.assert_matches(&forms(
            low_rank.ln_likelihood_with_gradient(&GaussianStats::from_rows(&rows)?),
        )?);
    }
    Ok(())
}

#[test]
fn the_wisharts_follow_the_plain_formulas() -> Result<()> {
    let rng = &mut rng(3);
    for dim in [2, 9, 37] {
        let (scale, dof) = (inputs::positive_definite(rng, dim), dim as f64 + 2.5);
        let points = [(); 2].map(|()| inputs::positive_definite(rng, dim));
        let data: Vec<Spd> = points.iter().flat_map(both_forms).collect();
        let inverses: Vec<Spd> = data.iter().map(Spd::inverse).collect();
        let sum = (&points[0] + &points[1]) * 2.0;
        let [in_scale, in_rate, in_factor] = plain_gradients(&scale, 4.0 * dof, &sum);
        for held in both_forms(&scale) {
            let wishart = Wishart::from_scale(dof, &held)?;
            let got = forms(wishart.ln_likelihood_with_gradient(&data))?;
            let constant = held.scaled(2.0)?.ln_det() + multivariate_digamma(dim, 0.5 * dof);
            got.assert_has(
                "ln_likelihood",
                data.iter().map(|y| wishart.ln_pdf(y)).sum::<f64>(),
            );
            got.assert_has(
                "dof",
                data.iter()
                    .map(|y| 0.5 * (y.ln_det() - constant))
                    .sum::<f64>(),
            );
            got.assert_has("scale", in_scale.clone());
            got.assert_has("rate", in_rate.clone());
            got.assert_has("factor", in_factor.clone());

            let inverse = wishart.inverse();
            let mirrored = forms(inverse.ln_likelihood_with_gradient(&inverses))?;
            mirrored.assert_has(
                "ln_likelihood",
                inverses.iter().map(|x| inverse.ln_pdf(x)).sum::<f64>(),
            );
            mirrored.assert_has("dof", got.get("dof"));
            mirrored.assert_has("scale", in_rate.clone());
            mirrored.assert_has(
                "factor",
                (&in_rate * inverse.scale().cholesky() * 2.0).lower_triangle(),
            );
        }
    }
    Ok(())
}

/// At Y = Ψ/ν the gradient is 0. An ulp of the factors moves it by up to 4e-8, and by 8e-11 for the rate.
#[test]
fn the_wisharts_keep_their_digits_under_a_smooth_kernel() -> Result<()> {
    let kernel = |i: usize, j| (-(i.abs_diff(j).pow(2) as f64) / 20.0).exp();
    let scale = Spd::new(DMatrix::from_fn(21, 21, kernel) + DMatrix::identity(21, 21) * 1e-8)?;
    let y = Spd::from_cholesky(scale.cholesky() / 8.0)?;
    let (_, by_rate) =
        Wishart::from_rate(64.0, &scale)?.ln_likelihood_with_gradient(&[y.inverse()])?;
    let (_, inverse) = InverseWishart::new(64.0, &scale)?.ln_likelihood_with_gradient(&[y])?;
    assert!(inverse.factor().amax() < 8.0 * 4e-8);
    assert!(by_rate.factor().amax() < 8.0 * 8e-11);
    Ok(())
}

#[test]
fn a_dirichlet_follows_the_plain_formulas() -> Result<()> {
    let rng = &mut rng(4);
    for (dim, count) in SIZES {
        let dirichlet = Dirichlet::new(inputs::positive_vector(rng, dim))?;
        let draws: Vec<_> = (0..count).map(|_| dirichlet.sample(rng)).collect();
        let got = forms(dirichlet.ln_likelihood_with_gradient_rows(&draws))?;
        got.assert_has(
            "ln_likelihood",
            draws.iter().map(|x| dirichlet.ln_pdf(x)).sum::<f64>(),
        );
        let (columns, expected) = (DMatrix::from_columns(&draws), dirichlet.mean_ln());
        let scores = columns.map_with_location(|class, _, x| x.ln() - expected[class]);
        got.assert_has("concentrations", scores.column_sum());
        got.assert_matches(&forms(
            dirichlet.ln_likelihood_with_gradient_rows(&columns.transpose()),
        )?);
    }
    Ok(())
}

/// Many points share a logarithm, unless their product underflows.
#[test]
fn positive_data_keep_their_digits_in_a_batch() -> Result<()> {
    fn check<X>(data: &[X], likelihood: impl Fn(&[X]) -> Result<Forms>) -> Result<()> {
        let each = Result::<Vec<_>>::from_iter(data.chunks(1).map(&likelihood))?;
        let terms = DVector::from_fn(data.len(), |i, _| each[i].get("ln_likelihood")[0]);
        let got = likelihood(data)?;
        let error = got.get("ln_likelihood")[0] - terms.sum();
        assert!(error.abs() < 1e-14 * terms.abs().sum(), "{error:e}");
        for &(name, _) in &got.0 {
            let terms = each.iter().map(|one| one.get(name));
            got.assert_has(name, terms.sum::<DMatrix<f64>>());
        }
        Ok(())
    }
    let rng = &mut rng(11);
    for shape in [0.01, 0.3, 4.0, 30.0, 200.0, 1e4, 1e12] {
        let gamma = Gamma::from_rate(shape, shape.max(1.0))?;
        let data: Vec<_> = gamma.sample_iter(&mut *rng).take(301).collect();
        check(&data, |x| forms(gamma.ln_likelihood_with_gradient(x)))?;
        let dirichlet = Dirichlet::new(vec![shape, 2.0 * shape, 0.5 * shape + 1.0])?;
        let data: Vec<_> = (0..301).map(|_| dirichlet.sample(rng)).collect();
        check(&data, |x| {
            forms(dirichlet.ln_likelihood_with_gradient_rows(x))
        })?;
    }
    Ok(())
}

#[test]
fn a_scalar_family_is_the_case_of_one_dimension() -> Result<()> {
    for count in [1, 37] {
        let x = inputs::positive_vector(&mut rng(5), count) / 3.0;
        let matrices: Vec<Spd> = x
            .iter()
            .map(|&x| Spd::new(dmatrix![x]))
            .collect::<Result<_>>()?;

        let scalar = Gaussian::from_precision(0.4, 1.0 / 1.7)?;
        let vector = MultivariateGaussian::from_covariance([0.4], dmatrix![1.7])?;
        forms(scalar.ln_likelihood_with_gradient(&ScalarStats::from_slice(&x)?))?
            .assert_matches(&forms(vector.ln_likelihood_with_gradient_rows(&x))?);

        let scalar = StudentT::from_squared_scale(3.5, 0.4, 1.7)?;
        let vector = MultivariateT::new(3.5, [0.4], dmatrix![1.7])?;
        let got = forms(scalar.ln_likelihood_with_gradient(&x))?;
        got.assert_matches(&forms(vector.ln_likelihood_with_gradient_rows(&x))?);
        got.assert_has("ln_likelihood", x.map(|x| scalar.ln_pdf(x)).sum());

        // The Wishart's ν and R are 2α and 2β.
        let got = forms(Gamma::from_scale(2.6, 0.8)?.ln_likelihood_with_gradient(&x))?;
        let matrix =
            forms(Wishart::from_scale(5.2, dmatrix![0.4])?.ln_likelihood_with_gradient(&matrices))?;
        got.assert_has("ln_likelihood", matrix.get("ln_likelihood"));
        got.assert_has("shape", matrix.get("dof") * 2.0);
        got.assert_has("rate", matrix.get("rate") * 2.0);
        got.assert_has("scale", matrix.get("scale") * 0.5);

        let got = forms(InverseGamma::new(2.6, 0.8)?.ln_likelihood_with_gradient(&x))?;
        let matrix =
            forms(InverseWishart::new(5.2, dmatrix![1.6])?.ln_likelihood_with_gradient(&matrices))?;
        got.assert_has("ln_likelihood", matrix.get("ln_likelihood"));
        got.assert_has("shape", matrix.get("dof") * 2.0);
        got.assert_has("scale", matrix.get("scale") * 2.0);

        let got = forms(Beta::new(2.6, 0.8)?.ln_likelihood_with_gradient(&x))?;
        let pairs: Vec<[f64; 2]> = x.iter().map(|&x| [x, 1.0 - x]).collect();
        let vector =
            forms(Dirichlet::new(vec![2.6, 0.8])?.ln_likelihood_with_gradient_rows(&pairs))?;
        got.assert_has("ln_likelihood", vector.get("ln_likelihood"));
        got.assert_has("a", vector.get("concentrations")[0]);
        got.assert_has("b", vector.get("concentrations")[1]);
    }
    Ok(())
}

#[test]
fn a_t_on_a_line_has_the_slope_of_the_scalar_t() -> Result<()> {
    let line = DegenerateT::new(
        3.5,
        vec![0.0; 3],
        DMatrix::from_diagonal(&vec![0.0, 4.0, 0.0].into()),
    )?;
    for x in [1.3, 1e200] {
        let (_, slope) = StudentT::from_scale(3.5, 0.0, 2.0)?.ln_pdf_with_gradient(x);
        let (_, gradient) = line.ln_pdf_with_gradient(&[0.0, x, 0.0]);
        approx::assert_relative_eq!(gradient[1], slope, epsilon = 0.0, max_relative = 1e-12);
    }
    Ok(())
}

#[test]
fn a_weight_counts_as_repeats() -> Result<()> {
    let rng = &mut rng(6);
    let (rows, a) = (inputs::matrix(rng, 3, 4), inputs::positive_definite(rng, 4));
    let gaussian = MultivariateGaussian::from_covariance(inputs::vector(rng, 4), a)?;
    let stats = GaussianStats::from_weighted_rows(&rows, &[3.0, 0.0, 2.0])?;
    let repeated = rows.select_rows(&[0, 0, 0, 2, 2]);
    forms(gaussian.ln_likelihood_with_gradient(&stats))?.assert_matches(&forms(
        gaussian.ln_likelihood_with_gradient_rows(&repeated),
    )?);
    Ok(())
}

#[test]
fn a_gradient_follows_every_change_of_its_statistics() -> Result<()> {
    let rng = &mut rng(9);
    let (rows, a) = (
        inputs::matrix(rng, 12, 4),
        inputs::positive_definite(rng, 4),
    );
    let gaussian = MultivariateGaussian::from_covariance(inputs::vector(rng, 4), a)?;
    let changes: [fn(&mut GaussianStats) -> Result<()>; 4] = [
        |stats| stats.push(&[3.0, -1.0, 0.5, 2.0]),
        |stats| stats.remove(&[3.0, -1.0, 0.5, 2.0]),
        |stats| stats.merge(&stats.clone()),
        |stats| stats.discount(0.3),
    ];
    let gradient = |stats: &GaussianStats| forms(gaussian.ln_likelihood_with_gradient(stats));
    let [mut used, mut unused] = [(); 2].map(|()| GaussianStats::from_rows(&rows).unwrap());
    for change in changes {
        gradient(&used)?;
        change(&mut used)?;
        change(&mut unused)?;
        assert_eq!(gradient(&used)?, gradient(&unused.clone())?);
    }
    Ok(())
}

/// Plain floats suffice for the scatter of only the first of these batches.
#[test]
fn a_batch_is_the_sum_of_its_points_under_an_offset_or_collinear_columns() -> Result<()> {
    let rng = &mut rng(10);
    for (offset, width) in [(30.0, 1.0), (1e9, 1.0), (0.0, 1e-3)] {
        let lower = dmatrix![2.0, 0.0, 0.0; 0.5, 1.0, 0.0; 1.0, -1.0, width];
        let model = MultivariateGaussian::from_covariance([offset; 3], Spd::from_cholesky(lower)?)?;
        for count in [40, 300] {
            let rows = model.sample_rows(rng, count);
            let of_row = |i| forms(model.ln_likelihood_with_gradient_rows(&rows.rows(i, 1)));
            let each = Result::<Vec<_>>::from_iter((0..count).map(of_row))?;
            let got = forms(model.ln_likelihood_with_gradient_rows(&rows))?;
            for &(name, _) in &got.0 {
                got.assert_has(
                    name,
                    each.iter().map(|one| one.get(name)).sum::<DMatrix<f64>>(),
                );
            }
        }
    }
    Ok(())
}

/// The outcome of each kernel on a batch.
fn on_each_kernel(
    rows: &(impl bartlett::linalg::AsBatch + ?Sized),
    dim: usize,
) -> Result<[Forms; 4]> {
    let rng = &mut rng(7);
    let (mean, v) = (inputs::vector(rng, dim), inputs::positive_vector(rng, dim));
    let t = MultivariateT::new(3.0, &mean, inputs::positive_definite(rng, dim))?;
    let gaussian = MultivariateGaussian::from_covariance(&mean, t.scale_matrix())?;
    let low_rank = LowRankGaussian::new(mean, inputs::matrix(rng, dim, 3), &v)?;
    Ok([
        forms(gaussian.ln_likelihood_with_gradient_rows(rows))?,
        forms(t.ln_likelihood_with_gradient_rows(rows))?,
        forms(low_rank.ln_likelihood_with_gradient_rows(rows))?,
        forms(Dirichlet::new(v)?.ln_likelihood_with_gradient_rows(rows))?,
    ])
}

fn shares(count: usize, dim: usize) -> DMatrix<f64> {
    let weights = inputs::matrix(&mut rng(8), count, dim).add_scalar(2.1);
    let sums = weights.column_sum();
    weights.map_with_location(|point, _, x| x / sums[point])
}

#[test]
fn single_precision_and_strides_change_nothing() -> Result<()> {
    let single = shares(700, 90).cast::<f32>();
    let double = single.clone().cast::<f64>();
    let spaced = DMatrix::from_fn(1400, 90, |i, j| double[(i / 2, j)]);
    let strided = spaced.rows_with_step(0, 700, 1);
    for got in [on_each_kernel(&single, 90)?, on_each_kernel(&strided, 90)?] {
        got.iter()
            .zip(on_each_kernel(&double, 90)?)
            .for_each(|(got, want)| got.assert_matches(&want));
    }
    Ok(())
}

#[test]
#[cfg(feature = "rayon")]
fn no_result_depends_on_the_number_of_threads() {
    let rows = shares(20_011, 21);
    let [one, two, five] = [1, 2, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| on_each_kernel(&rows, 21).unwrap())
    });
    assert!(one == two && one == five);
}

#[test]
fn every_simd_level_passes() {
    for level in ["scalar", "avx2"] {
        crate::support::rerun(
            &[
                "gradients::laws::a_",
                "gradients::reference::",
                "gradients::bad_input::",
            ],
            &[("BARTLETT_SIMD", level)],
        );
    }
}
