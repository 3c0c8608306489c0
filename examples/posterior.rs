//! A Bayesian analysis of the Palmer penguins: `cargo run --release --example posterior`.
//!
//! Within a species, four body measurements are Gaussian, with unknown mean and precision.

#[path = "data/penguins.rs"]
mod penguins;

use bartlett::Result;
use bartlett::nalgebra::{Matrix4, Matrix4xX, U4, vector};
use bartlett::prelude::*;
use bartlett::rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use penguins::{Penguin, SPECIES};

const DRAWS: usize = 20_000;

/// A weak guess at any penguin: its mean counts for a twentieth of a bird, and six degrees of
/// freedom are the fewest whole ones that give the covariance a mean, which is then the rate.
fn prior() -> Result<GaussianWishart<U4>> {
    let std_devs = vector![3.0, 1.0, 7.0, 400.0];
    let rate = Matrix4::from_diagonal(&std_devs.map(|s| s * s));
    GaussianWishart::new(
        [45.0, 17.0, 200.0, 4200.0],
        0.05,
        Wishart::from_rate(6.0, rate)?,
    )
}

fn statistics<'a>(birds: impl Iterator<Item = &'a Penguin>) -> Result<GaussianStats<U4>> {
    let sizes: Vec<_> = birds.map(|bird| bird.size).collect();
    GaussianStats::from_columns(&Matrix4xX::from_columns(&sizes))
}

/// The central 95% credible interval for the correlation of bill length and bill depth.
fn bill_correlation(posterior: &GaussianWishart<U4>) -> [f64; 2] {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let correlation = |_| {
        let (_mean, precision) = posterior.sample(&mut rng);
        let covariance = precision.inverse().to_matrix();
        covariance[(0, 1)] / (covariance[(0, 0)] * covariance[(1, 1)]).sqrt()
    };
    let mut draws: Vec<f64> = (0..DRAWS).map(correlation).collect();
    draws.sort_by(f64::total_cmp);
    [draws[DRAWS / 40], draws[DRAWS - DRAWS / 40]]
}

/// How many birds are given their own species by a model fitted to all the others.
fn leave_one_out(birds: &[Penguin], mut posteriors: Vec<GaussianWishart<U4>>) -> Result<usize> {
    let mut correct = 0;
    for bird in birds {
        posteriors[bird.species].forget(&bird.size)?;
        // A posterior's strength counts its birds, and so gives the prior odds of its species.
        let score = |p: &GaussianWishart<U4>| p.strength().ln() + p.ln_predictive(&bird.size);
        let own = score(&posteriors[bird.species]);
        correct += usize::from(posteriors.iter().all(|other| score(other) <= own));
        posteriors[bird.species].observe(&bird.size)?;
    }
    Ok(correct)
}

/// What the data say of one group of birds.
struct Group {
    birds: f64,
    posterior: GaussianWishart<U4>,
    bill_correlation: [f64; 2],
    ln_evidence: f64,
}

impl Group {
    fn fit<'a>(birds: impl Iterator<Item = &'a Penguin>) -> Result<Self> {
        let (prior, stats) = (prior()?, statistics(birds)?);
        let posterior = prior.posterior(&stats)?;
        Ok(Self {
            birds: stats.weight(),
            bill_correlation: bill_correlation(&posterior),
            ln_evidence: prior.ln_evidence(&stats)?,
            posterior,
        })
    }
}

struct Analysis {
    species: Vec<Group>,
    pooled: Group,
    correct: usize,
}

fn analyse(birds: &[Penguin]) -> Result<Analysis> {
    let fit = |index| Group::fit(birds.iter().filter(|bird| bird.species == index));
    let species: Vec<_> = (0..SPECIES.len()).map(fit).collect::<Result<_>>()?;
    let posteriors = species.iter().map(|group| group.posterior.clone());
    Ok(Analysis {
        correct: leave_one_out(birds, posteriors.collect())?,
        pooled: Group::fit(birds.iter())?,
        species,
    })
}

fn main() -> Result<()> {
    let birds = penguins::load();
    let Analysis {
        species,
        pooled,
        correct,
    } = analyse(&birds)?;
    let groups = || {
        SPECIES
            .into_iter()
            .zip(&species)
            .chain([("as one", &pooled)])
    };

    println!("Palmer penguins, with a Gaussian–Wishart prior for each species\n");
    println!("Posterior means");
    println!("              birds   bill length   bill depth    flipper     mass");
    for (
        name,
        Group {
            birds, posterior, ..
        },
    ) in groups()
    {
        let [length, depth, flipper, mass] = posterior.location().into();
        println!(
            "  {name:<10}{birds:>7}{length:>11.1} mm{depth:>10.1} mm{flipper:>8.1} mm{mass:>7.0} g"
        );
    }

    println!("\nCorrelation of bill length and depth: 95% interval from {DRAWS} covariance draws");
    for (name, group) in groups() {
        let [low, high] = group.bill_correlation;
        println!("  {name:<10}  {low:+.2} to {high:+.2}");
    }

    let (three, one) = (
        species.iter().map(|g| g.ln_evidence).sum::<f64>(),
        pooled.ln_evidence,
    );
    println!("\nLog evidence: {three:.1} for three groups, {one:.1} for one");
    println!(
        "  Three groups are 10^{:.0} times as likely.",
        (three - one) / 10_f64.ln()
    );

    let percent = 100.0 * correct as f64 / birds.len() as f64;
    println!(
        "\nLeave-one-out: {correct} of {} species right ({percent:.1}%)",
        birds.len()
    );
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/posterior.rs"]
mod tests;
