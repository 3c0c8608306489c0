//! Groups far apart, points far away, and shares that are tiny or zero.

use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, dmatrix};

use crate::mixture::models::*;
use crate::support::{inputs, rng};

#[test]
fn groups_far_apart_keep_their_digits() {
    let rng = &mut rng(1);
    for dim in [2, 11] {
        let narrow = mixture(rng, (dim, 5, 1e9), diagonal);
        let rows = narrow.sample_rows(rng, 3000);
        let (shares, ln_pdf) = narrow.responsibilities_rows(&rows).unwrap();
        let (stats, _) = narrow.expected_stats_rows(&rows).unwrap();
        let whole = GaussianStats::from_responsibilities_rows(&rows, &shares).unwrap();
        for (k, component) in narrow.components().iter().enumerate() {
            assert_statistics(&stats[k], &rows, shares.column(k).as_slice());
            assert_statistics(&whole[k], &rows, shares.column(k).as_slice());
            let i = shares.column(k).imax();
            let want = narrow.weights()[k].ln() + component.ln_pdf(&rows.row(i).transpose());
            assert_near(ln_pdf[i], want, 1e-13 * want.abs());
        }
    }
}

#[test]
fn a_tiny_share_counts_where_it_changes_a_sum() {
    let rng = &mut rng(2);
    let (mut rows, mut shares) = (inputs::matrix(rng, 4000, 12), DMatrix::zeros(4000, 3));
    for i in (0..4000).step_by(50) {
        // One component has an ordinary weight, one has almost none, and one is constant on axis 0.
        (shares[(i, 0)], shares[(i, 1)], shares[(i, 2)], rows[(i, 0)]) = (1.0, 1e-200, 1.0, 0.5);
    }
    (rows[(3501, 7)], shares[(3501, 0)], shares[(3902, 2)]) = (1e15, 1e-28, 1e-60);
    let full = GaussianStats::from_responsibilities_rows(&rows, &shares).unwrap();
    let diagonal = DiagonalStats::from_responsibilities_rows(&rows, &shares).unwrap();
    for (k, weights) in shares.column_iter().enumerate() {
        assert_statistics(&full[k], &rows, weights.as_slice());
        assert_statistics(&diagonal[k], &rows, weights.as_slice());
    }
}

#[test]
fn collinear_columns_give_the_posterior_of_their_rows() {
    // Starts and ends in milliseconds, whose differences are all that tells the groups apart.
    let start = |i: usize| 1.7e12 + 1e7 * i as f64;
    let rows = DMatrix::from_fn(3000, 2, |i, j| start(i) + (j * (100 + 37 * i % 401)) as f64);
    let shares = DMatrix::from_fn(3000, 2, |i, k| [0.25, 0.75, 1e-40][(i + k) % 3]);
    let wishart = Wishart::from_rate(4.0, DMatrix::identity(2, 2)).unwrap();
    let prior = GaussianWishart::new(vec![1.715e12; 2], 0.01, wishart).unwrap();
    let stats = GaussianStats::from_responsibilities_rows(&rows, &shares).unwrap();
    for (stats, weights) in stats.iter().zip(shares.column_iter()) {
        let mut pushed = GaussianStats::new(2).unwrap();
        for (row, &weight) in rows.row_iter().zip(&weights) {
            pushed.push_weighted(&row.transpose(), weight).unwrap();
        }
        let want = prior.ln_evidence(&pushed).unwrap();
        assert_near(prior.ln_evidence(stats).unwrap(), want, 1e-11 * want.abs());
    }
}

#[test]
fn a_labelled_point_can_be_taken_back_out() {
    let rows = inputs::matrix(&mut rng(6), 900, 3);
    let labels = DMatrix::from_fn(900, 2, |i, k| f64::from((i < 9) == (k == 0)));
    let mut few = GaussianStats::from_responsibilities_rows(&rows, &labels)
        .unwrap()
        .remove(0);
    for i in (0..9).rev() {
        few.remove(&rows.row(i).transpose()).unwrap();
        let left = GaussianStats::from_rows(&rows.rows(0, i)).unwrap();
        assert_eq!(few.weight(), left.weight());
        assert!((few.scatter() - left.scatter()).amax() <= 1e-9 * left.scatter().amax());
    }
}

#[test]
fn a_far_point_has_responsibilities() {
    let at = |mean, variance| SphericalGaussian::from_variance(vec![mean; 2], variance).unwrap();
    let components = vec![
        at(0.0, 1.0),
        at(5.0, 4.0),
        at(9.0, 1.0),
        at(2.0, 99.0),
        at(1.0, 0.5),
    ];
    let mixture = Mixture::new([1.0, 1.0, 1.0, 0.0, 1.0], components).unwrap();
    let rows = dmatrix![1e3, -1e3; 1e150, 0.0; -1e200, 1e200; 1.0, 1.0];
    let (shares, ln_pdf) = mixture.responsibilities_rows(&rows).unwrap();
    for i in 0..3 {
        assert_eq!(shares.row(i), dmatrix![0.0, 1.0, 0.0, 0.0, 0.0]);
    }
    for (i, row) in rows.row_iter().enumerate() {
        assert_near(
            ln_pdf[i],
            mixture.ln_pdf(&row.transpose()),
            1e-13 * ln_pdf[i].abs().min(1e300),
        );
    }
    // The third is −2.5e399.
    assert!(ln_pdf[1].is_finite() && ln_pdf[2] == f64::NEG_INFINITY);

    let heavy = mixture_of_students();
    let (shares, ln_pdf) = heavy.responsibilities_rows(&rows).unwrap();
    assert!(ln_pdf.iter().all(|x| x.is_finite()));
    shares
        .row_iter()
        .for_each(|row| assert_near(row.sum(), 1.0, 1e-15));
}

fn mixture_of_students() -> Mixture<MultivariateT> {
    mixture(&mut rng(3), (2, 3, 1.0), student)
}

#[test]
fn a_nan_point_spoils_only_itself() {
    let rng = &mut rng(4);
    let mixture = mixture(rng, (9, 6, 1.0), diagonal);
    let mut rows = mixture.sample_rows(rng, 40);
    let (mut shares, mut ln_pdf) = mixture.responsibilities_rows(&rows).unwrap();
    (rows[(39, 3)], rows[(7, 0)]) = (f64::NAN, f64::INFINITY);
    (ln_pdf[39], ln_pdf[7]) = (f64::NAN, f64::NEG_INFINITY);
    [7, 39]
        .into_iter()
        .for_each(|i| shares.row_mut(i).fill(f64::NAN));
    let got = mixture.responsibilities_rows(&rows).unwrap();
    assert_eq!(format!("{got:?}"), format!("{:?}", (shares, ln_pdf)));
}

#[test]
fn a_component_of_no_weight_gets_nothing() {
    let rng = &mut rng(5);
    let components = mixture(rng, (3, 3, 1.0), full).components().to_vec();
    let with = Mixture::new([2.0, 0.0, 1.0], components.clone()).unwrap();
    let without = Mixture::new(
        [2.0, 1.0],
        vec![components[0].clone(), components[2].clone()],
    )
    .unwrap();
    let rows = with.sample_rows(rng, 600);
    let (stats, ln_likelihood) = with.expected_stats_rows(&rows).unwrap();
    assert_eq!(stats[1], GaussianStats::new(3).unwrap());
    assert_eq!(ln_likelihood, without.expected_stats_rows(&rows).unwrap().1);
    assert_eq!(
        with.component_ln_pdf_rows(&rows).unwrap().column(1),
        components[1].ln_pdf_rows(&rows).unwrap()
    );
}

#[test]
fn an_infinite_density_counts_only_with_weight() {
    let gammas = [0.5, 1.0].map(|shape| Gamma::from_rate(shape, 2.0).unwrap());
    for (weight, share, ln_pdf) in [(0.0, 0.0, 2_f64.ln()), (0.1, 1.0, f64::INFINITY)] {
        let mixture = Mixture::new([weight, 1.0], gammas.to_vec()).unwrap();
        let (shares, batch) = mixture.responsibilities_rows(&[0.0]).unwrap();
        assert_eq!(shares.transpose(), DVector::from(vec![share, 1.0 - share]));
        assert_near(batch[0], ln_pdf, 1e-15);
        assert_near(mixture.ln_pdf(0.0), ln_pdf, 1e-15);
    }
}
