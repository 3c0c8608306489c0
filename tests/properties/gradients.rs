//! A likelihood's gradient holds no NaN, whatever the parameters and the data.

use bartlett::prelude::*;

use crate::properties::case::for_all;
use crate::properties::laws::{answer, numbers};

const CASES: u32 = 300;

/// Unless the family or the data are refused by name, every form is made of numbers.
macro_rules! lawful {
    ($family:expr, $call:ident($data:expr): $($form:ident)*) => {
        if let Ok(family) = $family {
            let data = &$data;
            let outcome = family.$call(data).map(|(value, g)| (value, $(g.$form()),*));
            if let Ok(forms) = &outcome {
                numbers!((&family, data); forms);
                assert!(forms.0.is_finite());
            }
            answer("data", outcome);
        }
    };
}

#[test]
fn vector_families() {
    for_all(CASES, |c| {
        let (mean, x) = (&c.vector(), c.points());
        let factor = c.matrix(c.dim, c.below(4));
        let shares =
            x.map_with_location(|_, point, entry| entry.abs() / x.column(point).lp_norm(1));
        lawful!(MultivariateGaussian::from_covariance(mean, c.spd()), ln_likelihood_with_gradient_columns(x): mean covariance precision factor);
        lawful!(DiagonalGaussian::from_precisions(mean, c.positives()), ln_likelihood_with_gradient_columns(x): mean variances precisions);
        lawful!(SphericalGaussian::from_variance(mean, c.size()), ln_likelihood_with_gradient_columns(x): mean variance precision);
        lawful!(LowRankGaussian::new(mean, factor, c.positives()), ln_likelihood_with_gradient_columns(x): mean factor noise_variances);
        lawful!(MultivariateT::new(c.size(), mean, c.spd()), ln_likelihood_with_gradient_columns(x): dof location scale_matrix factor);
        lawful!(Dirichlet::new(c.positives()), ln_likelihood_with_gradient_columns(shares): concentrations);
        Some(())
    });
}

#[test]
fn matrix_families() {
    for_all(CASES, |c| {
        let data: Vec<Spd> = (0..c.below(3)).map(|_| c.spd()).collect();
        lawful!(Wishart::from_scale(c.dof(), c.spd()), ln_likelihood_with_gradient(data): dof scale rate factor);
        lawful!(InverseWishart::new(c.dof(), c.spd()), ln_likelihood_with_gradient(data): dof scale factor);
        Some(())
    });
}

#[test]
fn scalar_families() {
    for_all(5 * CASES, |c| {
        let x = c.reals([0, 1, 2, 20][c.below(4)]);
        if let Ok(stats) = ScalarStats::from_slice(&x) {
            lawful!(Gaussian::from_std_dev(c.real(), c.size()), ln_likelihood_with_gradient(stats): mean std_dev variance precision);
        }
        lawful!(StudentT::from_scale(c.size(), c.real(), c.size()), ln_likelihood_with_gradient(x): dof location scale squared_scale);
        lawful!(Gamma::from_scale(c.size(), c.size()), ln_likelihood_with_gradient(x.abs()): shape rate scale);
        lawful!(InverseGamma::new(c.size(), c.size()), ln_likelihood_with_gradient(x.abs()): shape scale);
        lawful!(Beta::new(c.size(), c.size()), ln_likelihood_with_gradient(x.map(|_| c.probability())): a b);
        Some(())
    });
}
