//! The gradients of the Dirichlet's and the beta's log-likelihoods.

use nalgebra::{DefaultAllocator, Dim, Dyn, OVector};

use super::ratios::sum_ratios;
use super::{finite, likelihood_calls, read_numbers, saturated};
use crate::error::Result;
use crate::family::scalar::Beta;
use crate::family::vector::{Dirichlet, SUM_TOLERANCE};
use crate::kernel::{Points, Ratio, with_scratch};
use crate::linalg::{Allocate, AsVector};
use crate::special::{
    Sum, digamma_less_ln_difference, index_of_greatest, ln_gamma_peak, ln_quotient, with_rest,
};

/// The gradient of a [`Dirichlet`]'s log-likelihood.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let data = matrix![0.2, 0.3, 0.5; 0.3, 0.1, 0.6; 0.1, 0.5, 0.4];
/// let (_, gradient) = Dirichlet::fit_rows(&data)?.ln_likelihood_with_gradient_rows(&data)?;
/// assert!(gradient.concentrations().norm() < 1e-12);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DirichletGradient<D: Dim = Dyn>(OVector<f64, D>)
where
    DefaultAllocator: Allocate<D>;

impl<D: Dim> DirichletGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// In the concentrations α.
    pub fn concentrations(&self) -> OVector<f64, D> {
        self.0.clone()
    }
}

impl<D: Dim> Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    likelihood_calls! { DirichletGradient<D>,
        /// Each row is positive, and sums to 1 within 1e-6. It refuses a weight of 0, where the
        /// gradient is infinite.
    }

    fn differentiate_batch(&self, points: Points<'_>) -> Result<(f64, DirichletGradient<D>)> {
        let (shapes, mut gradient) = (
            self.concentrations().as_slice(),
            self.concentrations().clone(),
        );
        let shares = Ratio::Shares {
            tolerance: SUM_TOLERANCE,
        };
        let ln_likelihood = differentiate(shapes, points, shares, gradient.as_mut_slice())?;
        Ok((ln_likelihood, DirichletGradient(gradient)))
    }
}

/// Returns the log-likelihood, and writes its gradient.
///
/// With r each weight over its mean, the log-density is its value at the mean, less
/// Σ α(r − 1 − ln r) and Σ ln r.
fn differentiate(
    shapes: &[f64],
    points: Points<'_>,
    ratio: Ratio,
    gradient: &mut [f64],
) -> Result<f64> {
    let (count, total) = (points.count() as f64, Sum::of(shapes.iter().copied()));
    with_scratch(4 * shapes.len(), |scratch| {
        let (factors, sums) = scratch.split_at_mut(shapes.len());
        let ln_factor = |class: usize| ln_quotient(total, shapes[class]);
        (0..shapes.len()).for_each(|class| factors[class] = total / shapes[class]);
        sum_ratios(points, ratio, factors, &ln_factor, sums)?;
        let (sums, _) = sums.as_chunks_mut::<3>();

        // A class that dwarfs the rest has ratios that round to 1. But Σ α(r − 1) is 0 over the classes.
        let greatest = index_of_greatest(shapes.iter().copied());

        if factors[greatest] < 2.0 {
            let others = (0..shapes.len()).filter(|&class| class != greatest);
            let excess =
                Sum::of(others.map(|class| -shapes[class] / shapes[greatest] * sums[class][0]));
            sums[greatest][1] = excess - sums[greatest][2];
        }

        let mut ln_likelihood = Sum::from(-count * ln_gamma_peak(total));
        for (class, (shape, rest)) in with_rest(shapes.iter().copied()).enumerate() {
            let [_, ln_ratios, deviance] = sums[class];
            ln_likelihood.add(count * (ln_gamma_peak(shape) + ln_factor(class)));
            ln_likelihood.add(-shape * deviance - ln_ratios);
            gradient[class] =
                ln_ratios + count * saturated(digamma_less_ln_difference(shape, rest));
        }
        finite(ln_likelihood.value())
    })
}

/// The gradient of a [`Beta`]'s log-likelihood.
///
/// ```
/// let (_, gradient) = bartlett::Beta::new(2.0, 2.0)?.ln_likelihood_with_gradient(&[0.8, 0.9])?;
/// assert!(gradient.a() > 0.0 && gradient.b() < 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct BetaGradient([f64; 2]);

impl BetaGradient {
    /// In the shape a.
    pub fn a(&self) -> f64 {
        self.0[0]
    }

    /// In the shape b.
    pub fn b(&self) -> f64 {
        self.0[1]
    }
}

impl Beta {
    /// The log-likelihood of `data` strictly between 0 and 1, and its gradient in the parameters. At
    /// the ends the gradient would be infinite.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &(impl AsVector + ?Sized),
    ) -> Result<(f64, BetaGradient)> {
        let (shapes, mut gradient) = ([self.a(), self.b()], [0.0; 2]);
        let ln_likelihood = read_numbers(data, |points| {
            differentiate(&shapes, points, Ratio::WithComplement, &mut gradient)
        })?;
        Ok((ln_likelihood, BetaGradient(gradient)))
    }
}
