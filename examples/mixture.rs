//! A variational Gaussian mixture of the Palmer penguins: `cargo run --release --example mixture`.
//!
//! It is given six components and no labels, and empties those that it does not need. The model is
//! that of scikit-learn's `BayesianGaussianMixture` with a Dirichlet prior on the proportions.

#[path = "data/penguins.rs"]
mod penguins;

use bartlett::Result;
use bartlett::nalgebra::{self, DMatrix, dvector};
use bartlett::prelude::*;
use penguins::{Penguin, SPECIES};

const COMPONENTS: usize = 6;
const ROUNDS: usize = 150;

/// A belief about a mixture: the prior, or the variational posterior.
pub(crate) struct Belief {
    pub(crate) proportions: Dirichlet,
    pub(crate) components: Vec<GaussianWishart>,
}

impl Belief {
    pub(crate) fn posterior(&self, stats: &[GaussianStats]) -> Result<Self> {
        let counts: Vec<_> = stats.iter().map(GaussianStats::weight).collect();
        let pairs = self.components.iter().zip(stats);
        Ok(Self {
            proportions: self.proportions.posterior(&counts)?,
            components: pairs.map(|(p, s)| p.posterior(s)).collect::<Result<_>>()?,
        })
    }

    fn kl_divergence(&self, other: &Self) -> Result<f64> {
        let pairs = self.components.iter().zip(&other.components);
        let of_components: Result<f64> = pairs.map(|(a, b)| a.kl_divergence(b)).sum();
        Ok(self.proportions.kl_divergence(&other.proportions)? + of_components?)
    }

    /// One round of coordinate ascent. Returns the lower bound on the log-evidence after it.
    pub(crate) fn improve(&mut self, prior: &Self, data: &DMatrix<f64>) -> Result<f64> {
        let scores = Mixture::expected(&self.proportions, &self.components)?;
        let (stats, of_data) = scores.expected_stats_rows(data)?;
        let old = std::mem::replace(self, prior.posterior(&stats)?);
        // Moving to the best belief gains exactly the divergence from it.
        Ok(of_data - old.kl_divergence(prior)? + old.kl_divergence(self)?)
    }
}

/// The posterior, and the bound after each round.
fn fit(birds: &[Penguin]) -> Result<(Belief, Vec<f64>)> {
    let rate = DMatrix::from_diagonal(&dvector![3.0, 1.0, 7.0, 400.0].map(|s| 4.0 * s * s));
    let wishart = Wishart::from_rate(6.0, rate)?;
    let component = GaussianWishart::new([45.0, 17.0, 200.0, 4200.0], 0.05, wishart)?;
    let prior = Belief {
        proportions: Dirichlet::new(vec![0.01; COMPONENTS])?,
        components: vec![component; COMPONENTS],
    };

    let data = DMatrix::from_fn(birds.len(), 4, |i, j| birds[i].size[j]);
    // The start sorts the birds by bill length, in bands of 5 mm.
    let band = |i: usize| ((data[(i, 0)] - 32.0) / 5.0) as usize;
    let bands = DMatrix::from_fn(birds.len(), COMPONENTS, |i, k| f64::from(band(i) == k));
    let mut belief = prior.posterior(&GaussianStats::from_responsibilities_rows(&data, &bands)?)?;
    let bounds = (0..ROUNDS).map(|_| belief.improve(&prior, &data));
    let bounds = bounds.collect::<Result<_>>()?;
    Ok((belief, bounds))
}

fn main() -> Result<()> {
    let birds = penguins::load();
    let (belief, bounds) = fit(&birds)?;
    let (first, last) = (bounds[0], bounds[ROUNDS - 1]);
    println!("The bound rises from {first:.2} to {last:.2}.");

    let scores = Mixture::expected(&belief.proportions, &belief.components)?;
    let sizes: Vec<_> = birds.iter().map(|bird| bird.size).collect();
    let (shares, _) = scores.responsibilities_columns(&sizes)?;
    let held = shares * DMatrix::from_fn(birds.len(), 3, |i, j| f64::from(birds[i].species == j));
    println!("proportion  bill (mm)  mass (g)  {}", SPECIES.join("  "));
    for (k, proportion) in scores.weights().iter().enumerate() {
        let [bill, mass] = [0, 3].map(|j| belief.components[k].location()[j]);
        let [a, b, c] = [0, 1, 2].map(|j| held[(k, j)]);
        println!("{proportion:10.3} {bill:10.1} {mass:9.0} {a:7.1} {b:10.1} {c:7.1}");
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/mixture.rs"]
mod tests;
