//! A Dirichlet-process mixture of the Palmer penguins: `cargo run --release --example gibbs`.
//!
//! A collapsed Gibbs sampler (Neal 2000, algorithm 3) finds the clusters, and how many there are.

#[path = "data/penguins.rs"]
mod penguins;

use bartlett::Result;
use bartlett::linalg::Allocate;
use bartlett::log_weights::sample_ln_weights;
use bartlett::nalgebra::{self, DefaultAllocator, Dim, Matrix4, OVector, U4, vector};
use bartlett::prelude::*;
use bartlett::rand::{Rng, SeedableRng, rngs::Xoshiro256PlusPlus};
use penguins::{Penguin, SPECIES};

const SWEEPS: usize = 300;

/// A partition of the data, with the posterior of each part.
pub(crate) struct Sampler<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    prior: GaussianWishart<D>,
    concentration: f64,
    /// The cluster of each point.
    pub(crate) labels: Vec<usize>,
    /// The size and the posterior of each cluster. None is empty.
    pub(crate) clusters: Vec<(usize, GaussianWishart<D>)>,
    /// The log of each size that a cluster can have.
    ln_sizes: Vec<f64>,
}

impl<D: Dim> Sampler<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Starts with the points dealt out to so many `clusters` in turn.
    pub(crate) fn new(
        prior: GaussianWishart<D>,
        concentration: f64,
        data: &[OVector<f64, D>],
        clusters: usize,
    ) -> Result<Self> {
        let labels = (0..data.len()).map(|i| i % clusters).collect();
        let mut sampler = Self {
            prior,
            concentration,
            labels,
            clusters: Vec::new(),
            ln_sizes: (0..=data.len()).map(|size| (size as f64).ln()).collect(),
        };
        (0..data.len()).try_for_each(|i| sampler.join(sampler.labels[i], &data[i]))?;
        Ok(sampler)
    }

    /// Draws each point's cluster afresh, given all the others.
    pub(crate) fn sweep(&mut self, data: &[OVector<f64, D>], rng: &mut impl Rng) -> Result<()> {
        let (mut scores, ln_concentration) = (Vec::new(), self.concentration.ln());
        for (i, x) in data.iter().enumerate() {
            let own = self.labels[i];
            scores.clear();
            for (label, (size, posterior)) in self.clusters.iter().enumerate() {
                scores.push(match (label == own, *size) {
                    (false, size) => self.ln_sizes[size] + posterior.ln_predictive(x),
                    (true, 1) => f64::NEG_INFINITY,
                    (true, size) => self.ln_sizes[size - 1] + posterior.ln_predictive_without(x)?,
                });
            }
            scores.push(ln_concentration + self.prior.ln_predictive(x));
            self.labels[i] = sample_ln_weights(rng, &scores)?;
            if self.labels[i] != own {
                self.join(self.labels[i], x)?;
                self.leave(own, x)?;
            }
        }
        Ok(())
    }

    fn join(&mut self, label: usize, x: &OVector<f64, D>) -> Result<()> {
        if label == self.clusters.len() {
            self.clusters.push((0, self.prior.clone()));
        }
        self.clusters[label].0 += 1;
        self.clusters[label].1.observe(x)
    }

    fn leave(&mut self, label: usize, x: &OVector<f64, D>) -> Result<()> {
        self.clusters[label].0 -= 1;
        if self.clusters[label].0 > 0 {
            return self.clusters[label].1.forget(x);
        }
        self.clusters.remove(label);
        self.labels
            .iter_mut()
            .for_each(|other| *other -= usize::from(*other > label));
        Ok(())
    }
}

fn prior() -> Result<GaussianWishart<U4>> {
    let rate = Matrix4::from_diagonal(&vector![3.0, 1.0, 7.0, 400.0].map(|s| 4.0 * s * s));
    GaussianWishart::new(
        [45.0, 17.0, 200.0, 4200.0],
        0.05,
        Wishart::from_rate(6.0, rate)?,
    )
}

/// The birds of each species in each cluster, after the last sweep.
fn cluster(birds: &[Penguin]) -> Result<Vec<[usize; 3]>> {
    let data: Vec<_> = birds.iter().map(|bird| bird.size).collect();
    let mut sampler = Sampler::new(prior()?, 1.0, &data, 12)?;
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..SWEEPS).try_for_each(|_| sampler.sweep(&data, &mut rng))?;

    let mut table = vec![[0; 3]; sampler.clusters.len()];
    birds
        .iter()
        .zip(&sampler.labels)
        .for_each(|(bird, &label)| table[label][bird.species] += 1);
    Ok(table)
}

fn main() -> Result<()> {
    println!("cluster  {}", SPECIES.join("  "));
    for (label, [a, b, c]) in cluster(&penguins::load())?.into_iter().enumerate() {
        println!("{label:7} {a:7} {b:10} {c:7}");
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/gibbs.rs"]
mod tests;
