//! Refusals, and empty batches.

use bartlett::ErrorKind::{OutOfRange, Shape};
use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, dmatrix};

use crate::gradients::forms::{Forms, forms};
use crate::support::assert_refused;

fn matrix() -> DMatrix<f64> {
    dmatrix![2.0, 0.6, 0.1; 0.6, 1.0, -0.3; 0.1, -0.3, 1.5]
}

fn on_rows(rows: &DMatrix<f64>) -> Result<Vec<Result<Forms>>> {
    let (mean, v) = (vec![0.3, -1.0, 2.0], vec![0.5, 1.5, 2.5]);
    macro_rules! each {
        ($($family:expr),*) => { vec![$(forms($family?.ln_likelihood_with_gradient_rows(rows))),*] };
    }
    Ok(each!(
        MultivariateGaussian::from_covariance(&mean, matrix()),
        MultivariateGaussian::from_precision(&mean, matrix()),
        DiagonalGaussian::from_variances(&mean, &v),
        SphericalGaussian::from_variance(&mean, 0.7),
        LowRankGaussian::new(&mean, matrix(), &v),
        MultivariateT::new(f64::INFINITY, &mean, matrix()),
        Dirichlet::new(&v),
        MultivariateT::new(3.0, &mean, matrix())
    ))
}

fn on_numbers(data: &[f64]) -> Result<[Result<Forms>; 4]> {
    Ok([
        forms(StudentT::from_scale(3.0, 0.4, 1.7)?.ln_likelihood_with_gradient(data)),
        forms(Gamma::from_rate(1.0, 1.7)?.ln_likelihood_with_gradient(data)),
        forms(InverseGamma::new(3.0, 1.7)?.ln_likelihood_with_gradient(data)),
        forms(Beta::new(3.0, 1.7)?.ln_likelihood_with_gradient(data)),
    ])
}

fn on_matrices(data: &[Spd]) -> Result<[Result<Forms>; 2]> {
    Ok([
        forms(Wishart::from_rate(4.0, matrix())?.ln_likelihood_with_gradient(data)),
        forms(InverseWishart::new(4.0, matrix())?.ln_likelihood_with_gradient(data)),
    ])
}

fn on_stats(stats: &GaussianStats) -> Result<[Result<Forms>; 4]> {
    let (mean, v) = (vec![1e300; 3], vec![1e-30; 3]);
    Ok([
        forms(
            MultivariateGaussian::from_covariance(&mean, matrix())?
                .ln_likelihood_with_gradient(stats),
        ),
        forms(DiagonalGaussian::from_variances(&mean, &v)?.ln_likelihood_with_gradient(stats)),
        forms(SphericalGaussian::from_variance(&mean, 0.7)?.ln_likelihood_with_gradient(stats)),
        forms(LowRankGaussian::new(&mean, matrix(), &v)?.ln_likelihood_with_gradient(stats)),
    ])
}

#[test]
fn no_data_give_zeros() -> Result<()> {
    let mut outcomes = on_rows(&DMatrix::zeros(0, 3))?;
    outcomes.extend(on_numbers(&[])?);
    outcomes.extend(on_matrices(&[])?);
    outcomes.extend(on_stats(&GaussianStats::new(3)?)?);
    outcomes.push(forms(
        Gaussian::from_variance(0.4, 1.7)?.ln_likelihood_with_gradient(&ScalarStats::new()),
    ));
    for outcome in outcomes {
        let forms = outcome?;
        assert!(
            forms
                .0
                .iter()
                .all(|(_, form)| form.iter().all(|&x| x == 0.0)),
            "{forms:?}"
        );
    }
    Ok(())
}

#[test]
fn the_wrong_width_is_refused() -> Result<()> {
    for outcome in on_rows(&DMatrix::from_element(5, 2, 0.5))? {
        assert_refused(outcome, Shape, "data has dimension 2, but must have 3");
    }
    for outcome in on_stats(&GaussianStats::new(2)?)? {
        assert_refused(outcome, Shape, "stats has dimension 2, but must have 3");
    }
    for outcome in on_matrices(&[Spd::identity(3)?, Spd::identity(2)?])? {
        assert_refused(outcome, Shape, "data[1] has dimension 2, but must have 3");
    }
    Ok(())
}

#[test]
fn an_entry_that_is_not_finite_is_named() -> Result<()> {
    for (count, bad) in [1, 3, 40]
        .into_iter()
        .flat_map(|n| [f64::NAN, f64::INFINITY].map(|x| (n, x)))
    {
        let mut rows = DMatrix::from_element(count, 3, 1.0 / 3.0);
        rows[(count - 1, 1)] = bad;
        for outcome in on_rows(&rows)? {
            assert_refused(
                outcome,
                OutOfRange,
                &format!("data[{}, 1] is {bad}", count - 1),
            );
        }
        for outcome in on_numbers(rows.column(1).as_slice())? {
            assert_refused(
                outcome,
                OutOfRange,
                &format!("data[{}] is {bad}", count - 1),
            );
        }
    }
    Ok(())
}

#[test]
fn data_off_the_support_or_on_its_edge_are_refused() -> Result<()> {
    for bad in [0.0, -0.5] {
        for outcome in on_numbers(&[0.5, bad])?.into_iter().skip(1) {
            assert_refused(outcome, OutOfRange, &format!("data[1] is {bad}, but must"));
        }
    }
    let beta = Beta::new(2.0, 1.0)?;
    assert_refused(
        beta.ln_likelihood_with_gradient(&[1.0]),
        OutOfRange,
        "strictly between 0 and 1",
    );
    let dirichlet = Dirichlet::new(vec![2.0, 1.0])?;
    for (point, words) in [
        ([1.0, 0.0], "data[1, 1] is 0"),
        ([-0.5, 1.5], "data[1, 0] is -0.5"),
        ([0.5, 0.6], "the sum of point 1 in data is 1.1"),
    ] {
        assert_refused(
            dirichlet.ln_likelihood_with_gradient_rows(&[[0.5; 2], point]),
            OutOfRange,
            words,
        );
    }
    Ok(())
}

#[test]
fn a_likelihood_that_overflows_is_refused() -> Result<()> {
    for count in [1, 3, 40] {
        let mut outcomes = on_rows(&DMatrix::from_element(count, 3, 1e200))?;
        // A t's is finite.
        assert!(outcomes.pop().is_some_and(|t| t.is_ok()));
        outcomes.extend(on_stats(&GaussianStats::from_rows(
            &DMatrix::<f64>::zeros(count, 3),
        )?)?);
        for outcome in outcomes {
            assert_refused(outcome, OutOfRange, "data");
        }
    }
    Ok(())
}
