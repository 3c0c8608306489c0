//! A variational Gaussian mixture of the Palmer penguins: `cargo run --release --example mixture`.
//!
//! It is given six components and no labels, and empties those that it does not need. The model is
//! that of scikit-learn's `BayesianGaussianMixture` with a Dirichlet prior on the proportions.

#[path = "data/penguins.rs"]
mod penguins;

use bartlett::Result;
use bartlett::log_weights::softmax_rows;
use bartlett::nalgebra::{self, DMatrix, dvector};
use bartlett::prelude::*;
use penguins::{Penguin, SPECIES};

const COMPONENTS: usize = 6;
const ROUNDS: usize = 150;

/// A belief about a mixture: the prior, or the variational posterior.
#[derive(Clone)]
pub(crate) struct Mixture {
    pub(crate) proportions: Dirichlet,
    pub(crate) components: Vec<GaussianWishart>,
}

impl Mixture {
    /// The posterior of this prior, where column k of `shares` tells how much of each row of `data`
    /// belongs to component k.
    pub(crate) fn posterior(&self, data: &DMatrix<f64>, shares: &DMatrix<f64>) -> Result<Self> {
        let (mut counts, mut components) = (Vec::new(), Vec::new());
        for (prior, shares) in self.components.iter().zip(shares.column_iter()) {
            let stats = GaussianStats::from_weighted_rows(data, &shares)?;
            counts.push(stats.weight());
            components.push(prior.posterior(&stats)?);
        }
        let proportions = self.proportions.posterior(&counts)?;
        Ok(Self {
            proportions,
            components,
        })
    }

    /// Shares each row out among the components. Returns the data's term of the bound.
    fn share_out(&self, data: &DMatrix<f64>, shares: &mut DMatrix<f64>) -> Result<f64> {
        let ln_proportions = self.proportions.mean_ln();
        for (k, mut scores) in shares.column_iter_mut().enumerate() {
            self.components[k].expected_ln_likelihood_rows_into(data, &mut scores)?;
            scores.add_scalar_mut(ln_proportions[k]);
        }
        Ok(softmax_rows(shares)?.sum())
    }

    fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let pairs = self.components.iter().zip(&other.components);
        let of_components: Result<f64> = pairs.map(|(a, b)| a.kl_divergence(b)).sum();
        Ok(self.proportions.kl_divergence(&other.proportions)? + of_components?)
    }

    /// One round of coordinate ascent. Returns the lower bound on the log-evidence after it.
    pub(crate) fn improve(
        &mut self,
        prior: &Self,
        data: &DMatrix<f64>,
        shares: &mut DMatrix<f64>,
    ) -> Result<f64> {
        let halfway = self.share_out(data, shares)? - self.kl_divergence(prior)?;
        let better = prior.posterior(data, shares)?;
        // Moving to the best belief gains exactly the divergence from it.
        let gain = self.kl_divergence(&better)?;
        *self = better;
        Ok(halfway + gain)
    }
}

/// The fitted mixture, each bird's shares, and the bound after each round.
fn fit(birds: &[Penguin]) -> Result<(Mixture, DMatrix<f64>, Vec<f64>)> {
    let rate = DMatrix::from_diagonal(&dvector![3.0, 1.0, 7.0, 400.0].map(|s| 4.0 * s * s));
    let component = GaussianWishart::new(
        [45.0, 17.0, 200.0, 4200.0],
        0.05,
        Wishart::from_rate(6.0, rate)?,
    )?;
    let prior = Mixture {
        proportions: Dirichlet::new(vec![0.01; COMPONENTS])?,
        components: vec![component; COMPONENTS],
    };

    let data = DMatrix::from_fn(birds.len(), 4, |i, j| birds[i].size[j]);
    // The start sorts the birds by bill length, in bands of 5 mm.
    let band = |i: usize| ((data[(i, 0)] - 32.0) / 5.0) as usize;
    let mut shares = DMatrix::from_fn(birds.len(), COMPONENTS, |i, k| f64::from(band(i) == k));
    let mut mixture = prior.posterior(&data, &shares)?;
    let bounds = (0..ROUNDS).map(|_| mixture.improve(&prior, &data, &mut shares));
    let bounds = bounds.collect::<Result<_>>()?;
    Ok((mixture, shares, bounds))
}

fn main() -> Result<()> {
    let birds = penguins::load();
    let (mixture, shares, bounds) = fit(&birds)?;
    println!(
        "The bound rises from {:.2} to {:.2}.",
        bounds[0],
        bounds[ROUNDS - 1]
    );
    println!("proportion  bill (mm)  mass (g)  {}", SPECIES.join("  "));
    for (k, proportion) in mixture.proportions.mean().iter().enumerate() {
        let mut held = [0.0; 3];
        birds
            .iter()
            .zip(&shares.column(k))
            .for_each(|(bird, share)| held[bird.species] += share);
        let (centre, [a, b, c]) = (mixture.components[k].location(), held);
        println!(
            "{proportion:10.3} {:10.1} {:9.0} {a:7.1} {b:10.1} {c:7.1}",
            centre[0], centre[3]
        );
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/mixture.rs"]
mod tests;
