//! A Gaussian under a Gaussian–inverse-Wishart prior, whose posterior is known.
//!
//! The coordinates are the mean μ, and those of [`Spd::from_unconstrained`] for the covariance Σ.

use bartlett::nalgebra::{Const, SMatrix};
use bartlett::prelude::*;

use crate::penguins::{DIM, Penguin, Size};
use crate::sampler::{Model, sample};

/// So few penguins that the prior, and so each of its terms, shows in the posterior.
const PENGUINS: usize = 12;

const DRAWS: usize = 10_000;
const BATCHES: usize = 50;

/// In Monte Carlo standard errors. One of the 12 moments strays so far in under 1 run of 5,000.
const TOLERANCE: f64 = 5.0;

struct Conjugate {
    prior: GaussianInverseWishart<Const<DIM>>,
    stats: GaussianStats<Const<DIM>>,
}

fn parameters(y: &[f64]) -> bartlett::Result<(Size, Spd<Const<DIM>>)> {
    let (covariance, _) = Spd::from_unconstrained(Const::<DIM>, &y[DIM..])?;
    Ok((Size::from_row_slice(&y[..DIM]), covariance))
}

impl Model for Conjugate {
    fn coordinates(&self) -> usize {
        DIM + DIM * (DIM + 1) / 2
    }

    fn ln_density(&self, y: &[f64], gradient: &mut [f64]) -> bartlett::Result<f64> {
        let ((mean, covariance), strength) = (parameters(y)?, self.prior.strength());
        let model = MultivariateGaussian::from_covariance(mean, &covariance)?;
        let (ln_likelihood, of_data) = model.ln_likelihood_with_gradient(&self.stats)?;

        // The prior N(μ | m, Σ/κ) is N(m | μ, Σ/κ), whose factor is Σ's over √κ.
        let wide = MultivariateGaussian::from_covariance(mean, covariance.scaled(1.0 / strength)?)?;
        let (of_mean, of_guess) =
            wide.ln_likelihood_with_gradient_rows(&[self.prior.location()])?;
        let in_factor = of_data.factor() + of_guess.factor() / strength.sqrt();

        let (in_mean, in_covariance) = gradient.split_at_mut(DIM);
        in_mean.copy_from_slice((of_data.mean() + of_guess.mean()).as_slice());
        covariance.factor_chain_to_unconstrained(&in_factor, in_covariance)?;
        let (of_covariance, slopes) = self
            .prior
            .inverse_wishart()
            .unconstrained_ln_pdf_with_gradient(&y[DIM..])?;
        for (sum, slope) in in_covariance.iter_mut().zip(&slopes) {
            *sum += slope;
        }
        Ok(ln_likelihood + of_mean + of_covariance)
    }
}

pub fn run(penguins: &[Penguin]) -> crate::Result<()> {
    let mut stats = GaussianStats::new(Const::<DIM>)?;
    for penguin in &penguins[..PENGUINS] {
        stats.push(&penguin.size)?;
    }
    let scale = SMatrix::<f64, DIM, DIM>::from_fn(|i, j| if i == j { 0.4 } else { 0.1 });
    let model = Conjugate {
        prior: GaussianInverseWishart::new(
            [4.5, 1.5, 20.0],
            0.5,
            InverseWishart::new(7.0, scale)?,
        )?,
        stats,
    };
    let trace = sample(&model, DRAWS)?;
    let draws: Vec<_> = trace
        .draws
        .iter()
        .map(|y| parameters(y))
        .collect::<Result<_, _>>()?;

    let posterior = model.prior.posterior(&model.stats)?;
    let (mean, covariance) = posterior.mean().ok_or("the posterior has no mean")?;
    let variances = posterior
        .mean_marginal()
        .variances()
        .ok_or("the mean has no variance")?;
    println!("The conjugate model, on {PENGUINS} penguins.\n");
    println!("{:<12}{:>10}{:>10}{:>10}", "", "exact", "NUTS", "error");
    for i in 0..DIM {
        let means = draws.iter().map(|draw| draw.0[i]);
        compare(format!("E μ[{i}]"), mean[i], means.clone())?;
        compare(
            format!("Var μ[{i}]"),
            variances[i],
            means.map(|x| (x - mean[i]).powi(2)),
        )?;
        for j in 0..=i {
            let entries = draws.iter().map(|draw| draw.1.to_matrix()[(i, j)]);
            compare(
                format!("E Σ[{i}, {j}]"),
                covariance.to_matrix()[(i, j)],
                entries,
            )?;
        }
    }
    println!("{} divergences in {DRAWS} draws", trace.divergences);
    Ok(())
}

/// Sets the mean of the `draws` against its exact value. Its standard error is by batch means.
fn compare(label: String, exact: f64, draws: impl Iterator<Item = f64>) -> crate::Result<()> {
    let (draws, mut batches) = (Vec::from_iter(draws), ScalarStats::new());
    for batch in draws.chunks(DRAWS / BATCHES) {
        batches.push(ScalarStats::from_slice(batch)?.mean())?;
    }
    let error = (batches.scatter() / (BATCHES * (BATCHES - 1)) as f64).sqrt();
    println!(
        "{label:<12}{exact:>10.5}{:>10.5}{error:>10.5}",
        batches.mean()
    );
    if (batches.mean() - exact).abs() <= TOLERANCE * error {
        return Ok(());
    }
    Err(format!("{label} is more than {TOLERANCE} standard errors from its exact value").into())
}
