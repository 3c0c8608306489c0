//! Correlated group effects, non-centred. A group is a species, a sex and a year.
//!
//! ```text
//! size ~ N(μ + L z[group], W)      z[group] ~ N(0, I)      B = LLᵀ
//! ```
//!
//! B is the covariance between the groups, and W that within one. Each has half-t standard deviations
//! and an LKJ correlation. The coordinates are μ, those of B, those of W, and each z.

use std::collections::BTreeMap;

use bartlett::nalgebra::{Const, SMatrix};
use bartlett::prelude::*;

use crate::penguins::{DIM, MEASURES, Penguin, Size};
use crate::sampler::{Model, sample};

type Covariance = Spd<Const<DIM>>;
type Square = SMatrix<f64, DIM, DIM>;

/// The coordinates of a covariance.
const SPREAD: usize = DIM * (DIM + 1) / 2;

/// The lengths of μ, B and W.
const SHARED: usize = DIM + 2 * SPREAD;

struct Groups {
    stats: Vec<GaussianStats<Const<DIM>>>,
    mean: SphericalGaussian<Const<DIM>>,
    effect: SphericalGaussian<Const<DIM>>,
    std_dev: Truncated<StudentT>,
    correlation: Lkj<Const<DIM>>,
}

impl Model for Groups {
    fn coordinates(&self) -> usize {
        SHARED + DIM * self.stats.len()
    }

    fn ln_density(&self, y: &[f64], gradient: &mut [f64]) -> bartlett::Result<f64> {
        let (mean, [between, within]) = (Size::from_row_slice(&y[..DIM]), covariances(y)?);
        let lower = between.cholesky();
        let (mut total, mut in_mean) = self.mean.ln_pdf_with_gradient(&mean);
        let mut in_factors = [Square::zeros(); 2];

        let effects = y[SHARED..].chunks(DIM).map(Size::from_row_slice);
        for ((stats, z), out) in self
            .stats
            .iter()
            .zip(effects)
            .zip(gradient[SHARED..].chunks_mut(DIM))
        {
            let group = MultivariateGaussian::from_covariance(mean + lower * z, &within)?;
            let (ln_likelihood, slopes) = group.ln_likelihood_with_gradient(stats)?;
            let (ln_prior, in_z) = self.effect.ln_pdf_with_gradient(&z);
            total += ln_likelihood + ln_prior;
            // The group's mean is μ + Lz, so its gradient reaches μ, L and z by products.
            let pull = slopes.mean();
            in_mean += pull;
            in_factors[0] += pull * z.transpose();
            in_factors[1] += slopes.factor();
            out.copy_from_slice((in_z + lower.tr_mul(&pull)).as_slice());
        }

        gradient[..DIM].copy_from_slice(in_mean.as_slice());
        for (which, matrix) in [between, within].iter().enumerate() {
            let place = DIM + which * SPREAD..DIM + (which + 1) * SPREAD;
            let out = &mut gradient[place.clone()];
            matrix.scaled_correlation_factor_chain_to_unconstrained(&in_factors[which], out)?;
            total += self.add_prior(&y[place], out)?;
        }
        Ok(total)
    }
}

impl Groups {
    /// Returns the log-prior of one covariance's coordinates, and adds its gradient.
    fn add_prior(&self, y: &[f64], gradient: &mut [f64]) -> bartlett::Result<f64> {
        let (mut total, slopes) = self
            .correlation
            .unconstrained_ln_pdf_with_gradient(&y[DIM..])?;
        for (sum, slope) in gradient[DIM..].iter_mut().zip(&slopes) {
            *sum += slope;
        }
        for axis in 0..DIM {
            // The coordinate is ln σ, which is also the log-Jacobian.
            let std_dev = y[axis].exp();
            let (ln_prior, slope) = self.std_dev.ln_pdf_with_gradient(std_dev);
            total += ln_prior + y[axis];
            gradient[axis] += slope * std_dev + 1.0;
        }
        Ok(total)
    }
}

/// B and W.
fn covariances(y: &[f64]) -> bartlett::Result<[Covariance; 2]> {
    let at =
        |start| Spd::scaled_correlation_from_unconstrained(Const::<DIM>, &y[start..start + SPREAD]);
    Ok([at(DIM)?.0, at(DIM + SPREAD)?.0])
}

pub fn run(penguins: &[Penguin]) -> crate::Result<()> {
    let mut groups = BTreeMap::new();
    for penguin in penguins {
        let empty = GaussianStats::new(Const::<DIM>)?;
        groups
            .entry(penguin.group)
            .or_insert(empty)
            .push(&penguin.size)?;
    }
    let model = Groups {
        stats: groups.into_values().collect(),
        mean: SphericalGaussian::from_variance([5.0, 2.0, 20.0], 25.0)?,
        effect: SphericalGaussian::from_variance([0.0; DIM], 1.0)?,
        std_dev: Truncated::new(StudentT::from_scale(3.0, 0.0, 1.0)?, 0.0, f64::INFINITY)?,
        correlation: Lkj::new(Const::<DIM>, 2.0)?,
    };
    let trace = sample(&model, 1000)?;

    println!(
        "{} penguins in {} groups. Lengths are in centimetres.\n",
        penguins.len(),
        model.stats.len()
    );
    println!("{:<52}{:>8}{:>8}{:>8}", "", "5%", "50%", "95%");
    for (axis, name) in MEASURES.iter().enumerate() {
        print_interval(
            format!("mean of {name}"),
            trace.draws.iter().map(|y| y[axis]),
        );
    }
    let matrices: Vec<_> = trace
        .draws
        .iter()
        .map(|y| covariances(y))
        .collect::<Result<_, _>>()?;
    for (which, level) in ["between", "within"].iter().enumerate() {
        let parts: Vec<_> = matrices
            .iter()
            .map(|pair| pair[which].to_correlation())
            .collect();
        for (axis, name) in MEASURES.iter().enumerate() {
            let label = format!("{level}: deviation of {name}");
            print_interval(label, parts.iter().map(|(std_devs, _)| std_devs[axis]));
        }
        for (i, j) in (0..DIM).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let label = format!("{level}: correlation of {}, {}", MEASURES[j], MEASURES[i]);
            print_interval(
                label,
                parts
                    .iter()
                    .map(|(_, correlation)| correlation.to_matrix()[(i, j)]),
            );
        }
    }
    println!(
        "{} divergences in {} draws\n",
        trace.divergences,
        trace.draws.len()
    );
    Ok(())
}

fn print_interval(label: String, draws: impl Iterator<Item = f64>) {
    let mut draws: Vec<f64> = draws.collect();
    draws.sort_by(f64::total_cmp);
    let [low, median, high] = [5, 50, 95].map(|percent| draws[percent * draws.len() / 100]);
    println!("{label:<52}{low:>8.3}{median:>8.3}{high:>8.3}");
}
