//! What is stored comes back equal, at any size and at the edges of each range.

use bartlett::Result;
use bartlett::linalg::{Diagonal, LowRank, Semidefinite, Spherical};
use bartlett::nalgebra::{DMatrix, U1, U2, U3, U4, dmatrix, matrix};
use bartlett::prelude::*;

use crate::storage::sample::{Storable, assert_round_trips, json, reloaded};
use crate::storage::samples;
use crate::support::{inputs, rng};

#[test]
fn every_type_comes_back_with_the_same_densities_and_draws() {
    for (_, sample) in samples::all() {
        assert_round_trips(&sample);
    }
}

/// The fixed size `Right` reads and writes the text of the dynamic sample, and `Wrong` refuses it.
fn assert_sizes<Right: Storable, Wrong: Storable>(name: &str) {
    let (_, sample) = samples::all()
        .into_iter()
        .find(|(own, _)| *own == name)
        .unwrap();
    let text = sample.json();
    assert_eq!(json(&serde_json::from_str::<Right>(&text).unwrap()), text);
    let error = serde_json::from_str::<Wrong>(&text)
        .unwrap_err()
        .to_string();
    assert!(error.contains("but must have"), "{name}: {error}");
}

#[test]
fn fixed_and_dynamic_sizes_are_stored_alike() {
    assert_sizes::<Spd<U3>, Spd<U2>>("spd_inverse");
    assert_sizes::<Diagonal<U3>, Diagonal<U2>>("diagonal");
    assert_sizes::<Spherical<U3>, Spherical<U4>>("spherical");
    assert_sizes::<LowRank<U3, U2>, LowRank<U3, U3>>("low_rank");
    assert_sizes::<Semidefinite<U3>, Semidefinite<U2>>("semidefinite");
    assert_sizes::<MultivariateGaussian<U3>, MultivariateGaussian<U2>>("multivariate_gaussian");
    assert_sizes::<ProductT<U3>, ProductT<U2>>("product_t");
    assert_sizes::<Dirichlet<U3>, Dirichlet<U2>>("dirichlet");
    assert_sizes::<Lkj, Lkj<U2>>("lkj");
    assert_sizes::<MatrixT<U3, U2>, MatrixT<U2, U3>>("matrix_t");
    assert_sizes::<GaussianWishart<U3>, GaussianWishart<U2>>("gaussian_wishart");
    assert_sizes::<GaussianStats<U3>, GaussianStats<U2>>("gaussian_stats");
    assert_sizes::<RegressionStats<U2, U1>, RegressionStats<U1, U2>>("regression_stats");
    assert_sizes::<CountStats<U3>, CountStats<U2>>("count_stats");
}

#[test]
fn code_generic_over_a_size_needs_no_bound() -> Result<()> {
    fn widened<const N: usize>(
        fixed: &MultivariateGaussian<bartlett::nalgebra::Const<N>>,
    ) -> MultivariateGaussian {
        serde_json::from_str(&json(fixed)).unwrap()
    }
    let fixed = MultivariateGaussian::from_precision([0.7, -1.9], matrix![1.6, -0.3; -0.3, 0.9])?;
    assert_eq!(
        widened(&fixed).ln_pdf(&[0.2, 0.4]),
        fixed.ln_pdf(&[0.2, 0.4])
    );
    Ok(())
}

const EDGES: [f64; 12] = [
    0.0,
    5e-324,
    1.5e-323,
    1.0000000000000003e-308,
    1e-200,
    1e-17,
    0.3,
    1.0,
    7.0,
    1e17,
    1e200,
    f64::MAX,
];

#[test]
fn whatever_constructs_loads_again() {
    fn check<T: Storable>(built: Result<T>) {
        if let Ok(value) = built {
            // The debug text shows the caches too.
            assert_eq!(format!("{:?}", reloaded(&value)), format!("{value:?}"));
        }
    }
    for (a, b) in EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b))) {
        check(Beta::new(a, b));
        check(Binomial::new(u64::MAX, a));
        check(ChiSquared::new(a));
        check(FisherF::new(a, b));
        check(Gamma::from_dof(a, b));
        check(Gaussian::from_precision(a, b));
        check(InverseChiSquared::new(a));
        check(InverseChiSquared::from_variance(a, b));
        check(NegativeBinomial::new(a, b));
        check(StudentT::from_scale(a, 0.0, b));
        check(StudentT::from_squared_scale(a, 0.0, b));
        check(Multinomial::new(9, [a, b, b]).and_then(|f| f.marginal(0)));
        check(CountStats::from_rows(&dmatrix![a, b; b, b]));
        check(PoissonStats::from_exposures(&[0, u64::MAX], &[a, b]));
        check(DegenerateGaussian::from_factor([b, -a], dmatrix![a; b]));
        check(DegenerateGaussian::from_covariance(
            [b, a],
            dmatrix![a, 0.0; 0.0, b],
        ));
        for gamma in [Gamma::from_rate(a, b), Gamma::from_scale(a, b)]
            .into_iter()
            .flatten()
        {
            check(KnownMean::new(0.0, gamma));
            check(GaussianGamma::new(0.0, b, gamma).map(|f| f.mean_marginal()));
            EDGES.iter().for_each(|&exposure| {
                check(GammaPoisson::new(gamma).and_then(|pair| pair.predictive(exposure)))
            });
        }
    }
}

#[test]
fn factors_may_have_no_columns() -> Result<()> {
    reloaded(&LowRankGaussian::new(
        [0.7, -1.9],
        DMatrix::zeros(2, 0),
        [0.6, 2.3],
    )?);
    reloaded(&DegenerateGaussian::from_covariance(
        [0.7, -1.9],
        DMatrix::zeros(2, 2),
    )?);
    Ok(())
}

#[test]
fn a_draw_loads_even_if_its_dense_form_is_singular() -> Result<()> {
    let wishart = Wishart::from_scale(4.01, inputs::positive_definite(&mut rng(2), 5))?;
    let draws: Vec<Spd> = wishart.sample_iter(rng(3)).take(200).collect();
    assert!(draws.iter().any(|draw| Spd::new(draw.to_matrix()).is_err()));
    reloaded(&draws);
    Ok(())
}

#[test]
fn large_models_come_back_with_the_same_batches() -> Result<()> {
    let mut source = rng(4);
    let (mean, matrix) = (
        inputs::vector(&mut source, 70),
        inputs::positive_definite(&mut source, 70),
    );
    let model = MultivariateT::new(4.5, mean, matrix)?;
    let (loaded, draws) = (reloaded(&model), model.sample_columns(&mut rng(5), 50));
    assert_eq!(loaded.sample_columns(&mut rng(5), 50), draws);
    assert_eq!(
        loaded.ln_pdf_columns(&draws)?,
        model.ln_pdf_columns(&draws)?
    );
    Ok(())
}
