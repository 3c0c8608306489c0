//! Every call that takes a vector, a matrix or a batch, or that needs working memory.

#![allow(
    clippy::needless_borrows_for_generic_args,
    reason = "a reference is read by code of its own"
)]

use std::fmt::Debug;

use bartlett::Result;
use bartlett::linalg::{Diagonal, LowRank};
use bartlett::log_weights::*;
use bartlett::nalgebra::DMatrix;
use bartlett::prelude::*;

use crate::arrays::case::Case;
use crate::support::{inputs, rng};

#[derive(Clone, Copy)]
pub struct Call {
    pub text: &'static str,
    pub run: fn(&Case) -> Result<Box<dyn Debug>>,
}

macro_rules! calls {
    ($case:ident: $($call:expr;)*) => {
        [$(Call { text: stringify!($call), run: |$case| Ok(Box::new($call)) }),*]
    };
}

/// The calls of each of the case's vector families.
macro_rules! of_families {
    ($($family:ident)*) => {
        [$(calls! { c:
            c.$family.ln_pdf(&c.x());
            c.$family.ln_pdf_rows(&c.rows())?;
            c.$family.ln_pdf_with_gradient(&c.x());
            c.filled(c.count, |out| c.$family.ln_pdf_columns_into(&c.columns(), out));
            c.filled(c.dim, |out| c.$family.ln_pdf_with_gradient_into(&c.x(), out));
            c.changed(DMatrix::zeros(c.count, c.dim), |out| c.$family.sample_rows_into(&mut rng(1), out));
            c.changed(DMatrix::zeros(c.dim, c.count), |out| c.$family.sample_columns_into(&mut rng(1), out));
            (c.$family.sample(&mut rng(1)), c.$family.variances(), c.$family.entropy());
        }),*]
    };
}

/// Has `body` change a copy of `value`.
fn updated<T: Clone, U>(value: &T, body: impl FnOnce(&mut T) -> Result<U>) -> Result<(T, U)> {
    let mut value = value.clone();
    body(&mut value).map(|result| (value, result))
}

pub fn calls() -> impl Iterator<Item = Call> {
    let families = of_families!(gaussian by_precision t diagonal low_rank degenerate);
    let linalg = calls! { c:
        Spd::new(c.square())?;
        Spd::new(&c.square())?.inverse().to_matrix();
        Spd::from_cholesky(c.view(&c.spd.cholesky()))?;
        Spd::with_jitter(&c.square(), 1e-3)?;
        Spd::from_correlation(c.x(), c.view(&c.spd.to_correlation().1.to_matrix()))?;
        Spd::from_unconstrained(c.dim, &c.list(c.triangle()))?;
        Spd::correlation_from_unconstrained(c.dim, &c.list(c.triangle() - c.dim))?;
        c.filled(c.triangle(), |out| c.spd.chain_to_unconstrained(&c.square(), out));
        c.filled(c.triangle() - c.dim, |out| c.spd.to_correlation().1.correlation_chain_to_unconstrained(&c.square(), out));
        (c.spd.solve(&c.columns())?, c.spd.whiten(&c.x())?, c.spd.colour(&c.columns())?);
        (c.spd.quadratic_form(&c.x())?, c.spd.inverse_quadratic_form(&c.x())?, &c.spd * c.x());
        (c.spd.inverse().cholesky(), c.spd.inverse().diagonal(), c.spd.trace_of_product(&c.spd)?);
        &c.spd + c.spd.inverse();
        updated(&c.spd, |a| a.rank_one_update(&c.x()))?;
        updated(&c.spd, |a| a.rank_one_downdate(&c.column(c.dim, |_| 0.01)))?;
        Diagonal::new(c.x())?.solve(&c.columns())?;
        LowRank::new(c.matrix(c.dim, 2), c.x())?;
        (ln_sum_exp(&c.weights()), sample_ln_weights(&mut rng(1), &c.weights())?);
        (c.filled(c.count, |list| softmax(list)), c.filled(c.count, |list| normalize_ln_weights(list)));
        c.changed(inputs::matrix(&mut rng(1), c.count, c.dim), |lists| softmax_rows(lists));
        c.changed(inputs::matrix(&mut rng(1), c.dim, c.count), |lists| softmax_columns(lists));
    };
    let vectors = calls! { c:
        MultivariateGaussian::from_covariance(c.x(), c.square())?;
        MultivariateGaussian::from_precision(&c.x(), &c.square())?;
        MultivariateGaussian::from_information(c.x(), c.square())?;
        DiagonalGaussian::from_variances(c.x(), c.x())?;
        DiagonalGaussian::from_precisions(&c.x(), &c.x())?;
        SphericalGaussian::from_variance(c.x(), 2.0)?.ln_pdf_rows(&c.rows())?;
        LowRankGaussian::new(c.x(), c.matrix(c.dim, 2), c.x())?;
        DegenerateGaussian::from_covariance(c.x(), c.square())?;
        DegenerateGaussian::from_factor(c.x(), c.matrix(c.dim, c.dim + 2))?;
        MultivariateT::new(3.0, c.x(), c.square())?;
        SphericalT::from_squared_scale(3.0, c.x(), 2.0)?;
        ProductT::from_squared_scales(3.0, c.x(), c.x()).map(|t| (t.ln_pdf(&c.x()), t.ln_pdf_rows(&c.rows())))?;
        (c.gaussian.mahalanobis(&c.x()), c.gaussian.mahalanobis_rows(&c.rows())?);
        (c.gaussian.kl_divergence(&c.by_precision)?, c.low_rank.kl_divergence(&c.low_rank)?);
        c.degenerate.kl_divergence(&c.degenerate)?;
        (c.gaussian.plus(&c.by_precision)?, c.gaussian.product(&c.by_precision)?);
        c.by_precision.marginal(&[c.dim - 1])?;
        c.gaussian.conditional(&Vec::from_iter(0..c.dim / 2), &c.list(c.dim / 2));
        c.t.conditional(&Vec::from_iter(0..c.dim / 2), &c.list(c.dim / 2));
        c.gaussian.affine(&c.matrix(1, c.dim), &c.list(1))?;
        c.by_precision.affine(&c.square(), &c.x())?;
        c.t.affine(&c.square(), &c.x())?;
        c.gaussian.propagate(&c.square(), &c.by_precision)?;
        c.gaussian.update_linear(&c.matrix(c.dim, c.dim), c.square(), &c.x())?;
        c.gaussian.update_linear(&c.matrix(1, c.dim), c.view(&DMatrix::repeat(1, 1, 2.0)), &c.list(1))?;
        c.gaussian.box_probability(&c.corner(-1.0), &c.corner(1.0), 1e-2)?;
        c.t.box_probability(&c.corner(-1.0), &c.corner(1.0), 1e-2)?;
        Dirichlet::new(c.x())?;
        c.dirichlet.ln_pdf(&c.column(c.dim, |_| 1.0 / c.dim as f64));
        c.dirichlet.ln_product_moment(&c.x())?;
        Dirichlet::fit_columns(&c.view(&DMatrix::from_fn(2, 9, |i, j| [0.1 + 0.05 * j as f64, 0.9 - 0.05 * j as f64][i])))?;
        Multinomial::new((3 * c.dim / 2) as u64, c.x())?.ln_pmf(&c.counts(c.dim));
        DirichletMultinomial::new((3 * c.dim / 2) as u64, c.x())?.ln_pmf(&c.counts(c.dim));
        Categorical::new(c.x())?;
        Gamma::fit(&c.weights())?;
        Beta::fit(&c.weights())?;
    };
    let matrices = calls! { c:
        Wishart::from_rate(c.dim as f64, c.square())?;
        InverseWishart::new(c.dim as f64, &c.square())?;
        (c.wishart.sample(&mut rng(1)), c.wishart.ln_pdf(&c.spd), c.wishart.ln_pdf(&c.spd.inverse()));
        (c.inverse_wishart.sample(&mut rng(1)), c.inverse_wishart.ln_pdf(&c.spd), c.wishart.kl_divergence(&c.wishart)?);
        c.filled(c.triangle(), |out| c.wishart.unconstrained_ln_pdf_with_gradient_into(&c.column(c.triangle(), |i| 0.01 * (i as f64).cos()), out));
        c.inverse_wishart.unconstrained_ln_pdf_with_gradient(&c.column(c.triangle(), |_| 0.01))?;
        Lkj::new(c.dim, 2.0)?.unconstrained_ln_pdf_with_gradient(&c.list(c.triangle() - c.dim))?;
        Lkj::new(c.dim, 2.0)?.sample(&mut rng(1));
        MatrixGaussian::new(c.square(), c.square(), c.square()).map(|m| (m.ln_pdf(&c.square()), m.sample(&mut rng(1))))?;
        MatrixT::new(3.0, c.square(), c.square(), c.square()).map(|m| (m.ln_pdf(&c.square()), m.sample(&mut rng(1))))?;
    };
    let conjugates = calls! { c:
        (GaussianStats::from_rows(&c.rows())?, GaussianStats::from_columns(&c.columns())?);
        GaussianStats::from_weighted_rows(&c.rows(), &c.weights())?;
        DiagonalStats::from_weighted_columns(&c.columns(), &c.weights())?;
        (ScalarStats::from_slice(&c.weights())?, ScalarStats::from_weighted_slice(&c.weights(), &c.weights())?);
        RegressionStats::from_weighted_rows(&c.rows(), &c.matrix(c.count, 2), &c.weights())?;
        RegressionStats::from_columns(&c.columns(), &c.columns())?;
        CountStats::from_rows(&c.view(&inputs::matrix(&mut rng(1), 5, c.dim).abs()))?;
        (PoissonStats::from_counts(&c.counts(9))?, PoissonStats::from_exposures(&c.counts(9), &c.list(9))?);
        updated(&c.stats, |stats| { let x = c.x(); stats.push(&x).and_then(|()| stats.remove(&x)) })?;
        updated(&CountStats::new(c.dim)?, |stats| stats.push(&c.x()))?;
        updated(&RegressionStats::new(c.dim, 2)?, |stats| stats.push(&c.x(), &c.list(2)))?;
        MultivariateGaussian::fit(&c.stats)?;
        GaussianWishart::new(c.x(), 0.5, c.wishart.clone())?.posterior(&c.stats)?.sample(&mut rng(1));
        (c.prior.ln_evidence(&c.stats)?, c.prior.predictive(), c.prior.ln_predictive(&c.x()));
        updated(&c.prior, |prior| { let x = c.x(); prior.observe(&x)?; Ok((prior.ln_predictive_without(&x)?, prior.forget(&x)?)) })?;
        (c.prior.expected_ln_likelihood(&c.x()), c.prior.expected_ln_likelihood_rows(&c.rows())?);
        DiagonalGaussianGamma::new(c.x(), 0.5, 2.0, c.x())?.posterior(&c.stats)?;
        updated(&c.diagonal_prior, |prior| { let x = c.x(); prior.observe(&x)?; Ok((prior.ln_predictive(&x), prior.forget(&x)?)) })?;
        (c.diagonal_prior.expected_ln_likelihood(&c.x()), c.diagonal_prior.expected_ln_likelihood_rows(&c.rows())?);
        MatrixGaussianInverseWishart::new(c.square(), c.square(), c.inverse_wishart.clone())?;
        c.regression.posterior(&RegressionStats::from_rows(&c.rows(), &c.rows())?)?.sample(&mut rng(1));
        (c.regression.predictive(&c.x())?, c.regression.predictive_rows(&c.matrix(3, c.dim))?, c.regression.ln_predictive(&c.x(), &c.x()));
        updated(&c.regression, |prior| { let (x, y) = (c.x(), c.x()); prior.observe(&x, &y).and_then(|()| prior.forget(&x, &y)) })?;
        updated(&KnownMean::new(c.x(), c.wishart.clone())?.posterior(&c.stats)?, |prior| prior.observe(&c.x()).map(|()| prior.ln_predictive(&c.x())))?;
        updated(&KnownCovariance::new(c.gaussian.clone(), c.square())?.posterior(&c.stats)?, |prior| prior.observe(&c.x()).map(|()| prior.ln_predictive(&c.x())))?;
        (c.dirichlet.posterior(&c.x())?, c.dirichlet.ln_evidence(&c.x())?, c.dirichlet.ln_predictive(&c.x()));
        updated(&c.dirichlet, |prior| prior.observe(&c.x()))?;
    };
    let gradients = calls! { c:
        c.gaussian.ln_likelihood_with_gradient_rows(&c.rows()).map(|(value, g)| (value, g.factor(), g.covariance()))?;
        c.by_precision.ln_likelihood_with_gradient(&c.stats).map(|(value, g)| (value, g.factor(), g.precision()))?;
        c.t.ln_likelihood_with_gradient_columns(&c.columns()).map(|(value, g)| (value, g.dof(), g.scale_matrix()))?;
        c.diagonal.ln_likelihood_with_gradient_rows(&c.rows())?;
        c.low_rank.ln_likelihood_with_gradient_rows(&c.rows()).map(|(value, g)| (value, g.factor()))?;
        c.low_rank.ln_likelihood_with_gradient(&c.stats).map(|(value, g)| (value, g.noise_variances()))?;
        c.wishart.ln_likelihood_with_gradient(&[c.spd.inverse()]).map(|(value, g)| (value, g.scale(), g.factor()))?;
        c.inverse_wishart.ln_likelihood_with_gradient(&[c.spd.inverse()]).map(|(value, g)| (value, g.scale()))?;
        (Beta::new(2.0, 3.0)?.ln_likelihood_with_gradient(&c.weights())?, Gamma::from_rate(2.0, 3.0)?.ln_likelihood_with_gradient(&c.weights())?);
        StudentT::from_scale(3.0, 0.5, 2.0)?.ln_likelihood_with_gradient(&c.weights())?;
        c.filled(c.triangle(), |out| c.spd.factor_chain_to_unconstrained(&c.matrix(c.dim, c.dim), out));
        c.filled(c.triangle() - c.dim, |out| c.spd.to_correlation().1.correlation_factor_chain_to_unconstrained(&c.matrix(c.dim, c.dim), out));
        c.filled(c.triangle(), |out| c.spd.scaled_correlation_factor_chain_to_unconstrained(&c.matrix(c.dim, c.dim), out));
        Spd::scaled_correlation_from_unconstrained(c.dim, &c.list(c.triangle()))?;
    };
    let boxes = calls! { c:
        c.gaussian.outside_box_probability(&c.corner(-1.0), &c.corner(1.0), 1e-2)?;
        c.degenerate.box_probability(&c.corner(-1.0), &c.corner(1.0), 1e-2)?;
        c.gaussian.truncated_sampler(&c.corner(-1.0), &c.corner(1.0))?.sample_rows(&mut rng(1), 20);
        c.filled(c.dim, |x| c.gaussian.truncated_sweep(&mut rng(1), &c.corner(-1.0), &c.corner(1.0), x));
    };
    let mixtures = calls! { c:
        c.mixture()?.ln_pdf(&c.x());
        (c.mixture()?.ln_pdf_rows(&c.rows())?, c.mixture()?.component_ln_pdf_columns(&c.columns())?);
        c.changed(DMatrix::zeros(c.count, 2), |out| c.filled(c.count, |ln_pdf| c.mixture()?.responsibilities_rows_into(&c.rows(), out, ln_pdf)));
        c.changed(DMatrix::zeros(c.count, c.dim), |out| c.mixture()?.sample_rows_into(&mut rng(1), out));
        c.mixture()?.expected_stats_rows(&c.rows())?;
        Mixture::new(c.list(2), vec![c.diagonal.clone(); 2])?.expected_stats_columns(&c.columns())?;
        Mixture::new(c.list(2), vec![c.low_rank.clone(); 2])?.responsibilities_rows(&c.rows())?;
        Mixture::expected(&Dirichlet::new(c.list(2))?, &[c.prior.clone(), c.prior.clone()])?.expected_stats_rows(&c.rows())?;
        GaussianStats::from_responsibilities_rows(&c.rows(), &c.view(&inputs::matrix(&mut rng(1), c.count, 2).abs()))?;
        DiagonalStats::from_responsibilities_columns(&c.columns(), &c.view(&inputs::matrix(&mut rng(1), 2, c.count).abs()))?;
        Mixture::<DiagonalGaussian>::from_k_means_rows(&mut rng(1), &c.rows(), 2)?;
        c.mixture()?.fit_rows(&c.rows(), Em { max_rounds: 2, ..Em::default() }, |_| ())?;
    };
    let missing = calls! { c:
        c.gaussian.ln_pdf_observed_rows(&c.view(&c.with_gaps()))?;
        c.by_precision.expected_stats_columns(&c.view(&c.with_gaps().transpose()))?;
        c.changed(c.with_gaps(), |data| c.gaussian.fill_rows(data));
        c.changed(c.with_gaps().transpose(), |data| c.by_precision.impute_columns(&mut rng(1), data));
        c.gaussian.conditioner(&Vec::from_iter(0..c.dim / 2))?.conditional(&c.list(c.dim / 2))?;
        DegenerateGaussian::from_covariance_with_tolerance(c.x(), c.square(), 1e-9)?;
        DegenerateT::new(3.0, c.x(), c.square())?.ln_pdf_rows(&c.rows())?;
        DegenerateT::from_factor(3.0, c.x(), c.matrix(c.dim, 2))?.sample_rows(&mut rng(1), 20);
        c.degenerate.affine(&c.square(), &c.x())?;
        c.degenerate.propagate(&c.square(), &c.degenerate)?.plus(&c.degenerate)?;
        c.degenerate.update_linear(&c.matrix(c.dim, c.dim), c.square(), &c.x())?;
        updated(&KalmanFilter::new(&c.gaussian), |filter| {
            filter.advance(&c.square(), &c.degenerate)?;
            Ok((filter.observe(&c.matrix(c.dim, c.dim), &c.by_precision, &c.x())?, filter.covariance()))
        })?.1;
        updated(&KalmanSmoother::new(&c.low_rank), |smoother| {
            smoother.observe(&c.matrix(c.dim, c.dim), &c.diagonal, &c.x())?;
            smoother.advance(&c.square(), &c.gaussian)?;
            let path = c.changed(DMatrix::zeros(2, c.dim), |out| smoother.sample_rows_into(&mut rng(1), out));
            Ok((smoother.smooth().covariance(0), path))
        })?.1;
    };
    let groups = [
        Vec::from(linalg),
        vectors.into(),
        matrices.into(),
        conjugates.into(),
        gradients.into(),
        boxes.into(),
        mixtures.into(),
        missing.into(),
    ];
    families
        .into_iter()
        .flatten()
        .chain(groups.into_iter().flatten())
}
