//! Whatever constructs answers without a NaN or a panic, at the ends of the range of floats.

use bartlett::ErrorKind;
use bartlett::linalg::Covariance;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::{TestRng, rng};

const SIZES: [f64; 12] = [
    5e-324,
    1e-300,
    1e-150,
    1e-17,
    0.3,
    1.0,
    1.0,
    2.7,
    1e17,
    1e150,
    1e300,
    f64::MAX,
];

fn size(rng: &mut TestRng) -> f64 {
    *SIZES.choose(rng).unwrap()
}

fn matrix(rng: &mut TestRng, rows: usize, columns: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| {
        size(rng) * [-1.0, 0.0, 0.7, 1.0].choose(rng).unwrap()
    })
}

fn vector(rng: &mut TestRng, length: usize) -> DVector<f64> {
    matrix(rng, length, 1).column(0).into()
}

fn spd(rng: &mut TestRng, dim: usize) -> Spd {
    let mut lower = matrix(rng, dim, dim).lower_triangle();
    (0..dim).for_each(|i| lower[(i, i)] = size(rng));
    let a = Spd::from_cholesky(lower).unwrap();
    if rng.random() { a.inverse() } else { a }
}

#[track_caller]
fn assert_numbers<'a>(subject: &impl std::fmt::Debug, values: impl IntoIterator<Item = &'a f64>) {
    let values = Vec::from_iter(values);
    assert!(
        !values.iter().any(|x| x.is_nan()),
        "{values:?} from {subject:?}"
    );
}

fn exercise<C: Covariance<Dyn>>(
    rng: &mut TestRng,
    own: &VectorGaussian<Dyn, C>,
    other: &VectorGaussian<Dyn, C>,
) {
    let mut points = own.sample_columns(rng, 45);
    points.set_column(0, &own.sample(rng));
    assert_numbers(own, &points);
    points
        .columns_mut(5, 5)
        .copy_from(&matrix(rng, own.dim(), 5));
    points[(0, 9)] = f64::INFINITY;
    assert_numbers(own, &own.ln_pdf_columns(&points).unwrap());
    for x in points.column_iter().take(10) {
        let (value, gradient) = own.ln_pdf_with_gradient(&x);
        assert_numbers(own, gradient.iter().chain(&[value, own.ln_pdf(&x)]));
    }
    assert_numbers(own, own.variances().iter().chain(&[own.entropy()]));
    assert!(
        own.kl_divergence(other).unwrap() >= 0.0,
        "{own:?} {other:?}"
    );
    assert!(own.ln_pdf(&own.mean()).is_finite(), "{own:?}");
}

#[test]
fn the_gaussians_give_numbers() {
    let rng = &mut rng(1);
    for trial in 0..6000 {
        let (dim, rank) = (1 + trial % 3, trial % 4);
        let mut low_rank = || {
            LowRankGaussian::new(
                vector(rng, dim),
                matrix(rng, dim, rank),
                DVector::from_fn(dim, |_, _| size(rng)),
            )
        };
        if let (Ok(own), Ok(other)) = (low_rank(), low_rank()) {
            exercise(rng, &own, &other);
        }
        let (mean, factor) = (vector(rng, dim), matrix(rng, dim, rank));
        let squared = DegenerateGaussian::from_covariance(&mean, &factor * factor.transpose());
        if let (Ok(own), Ok(other)) = (DegenerateGaussian::from_factor(&mean, &factor), squared) {
            exercise(rng, &own, &other);
            exercise(rng, &other, &own);
        }
    }
}

#[test]
fn boxes_and_t_gradients_give_numbers() {
    let rng = &mut rng(2);
    for trial in 0..3000 {
        let (dim, dof) = (
            1 + trial % 3,
            if trial % 2 == 0 {
                f64::INFINITY
            } else {
                size(rng)
            },
        );
        let t = MultivariateT::new(dof, vector(rng, dim), spd(rng, dim)).unwrap();
        let (a, b) = (vector(rng, dim) * 2.0, vector(rng, dim) * 2.0);
        let (value, gradient) = t.ln_pdf_with_gradient(&a);
        assert_numbers(&t, gradient.iter().chain(&[value]));
        let bounds = (a.inf(&b), a.sup(&b));
        match t.box_probability(
            &bounds.0,
            &bounds.1,
            Accuracy::absolute(0.1).with_budget(4096),
        ) {
            Ok(p) => assert!(
                (0.0..=1.0).contains(&p.value) && p.error <= 0.1,
                "{p:?} {t:?} {bounds:?}"
            ),
            Err(error) => assert!(
                error.kind() == ErrorKind::NotConverged && !error.to_string().contains("NaN"),
                "{error} {t:?} {bounds:?}"
            ),
        }
    }
}

#[test]
fn correlations_and_coordinates_give_numbers() {
    let rng = &mut rng(3);
    for trial in 0..3000 {
        let dim = 1 + trial % 4;
        let [lkj, other] = [0; 2].map(|_| Lkj::new(dim, size(rng)).unwrap());
        let (draw, a) = (lkj.sample(rng), spd(rng, dim));
        assert!(lkj.ln_pdf(&draw).is_finite(), "{lkj:?} {draw:?}");
        let (std_devs, correlation) = a.to_correlation();
        assert_numbers(&a, std_devs.iter().chain(&a.to_unconstrained()));
        assert_numbers(&a, &correlation.correlation_to_unconstrained().unwrap());
        assert_numbers(
            &lkj,
            &[
                lkj.entropy(),
                lkj.ln_pdf(&a),
                lkj.kl_divergence(&other).unwrap(),
            ],
        );
        let y = vector(rng, dim * (dim - 1) / 2);
        let (value, gradient) = lkj.unconstrained_ln_pdf_with_gradient(&y).unwrap();
        let (mapped, ln_jacobian) = Spd::correlation_from_unconstrained(dim, &y).unwrap();
        assert_numbers(
            &y,
            gradient
                .iter()
                .chain(&[value, ln_jacobian, lkj.ln_pdf(&mapped)]),
        );
        let wishart = Wishart::from_scale(dim as f64 + size(rng), &a).unwrap();
        let y = spd(rng, dim).to_unconstrained();
        let results = [
            wishart.unconstrained_ln_pdf_with_gradient(&y),
            wishart.inverse().unconstrained_ln_pdf_with_gradient(&y),
        ];
        for (value, gradient) in results.iter().flatten() {
            assert_numbers(&(&wishart, &y), gradient.iter().chain([value]));
        }
        if let Ok((repaired, jitter)) = Spd::with_jitter(a.to_matrix(), f64::INFINITY) {
            assert_numbers(&a, &[repaired.ln_det(), jitter]);
        }
    }
}
