//! Checks the example `gibbs`, which includes this file.

#[path = "../support/mod.rs"]
mod support;

use bartlett::log_weights::softmax;
use bartlett::nalgebra::{Const, Vector4};
use bartlett::prelude::*;
use bartlett::special::ln_gamma;

use super::{Sampler, cluster, penguins, prior};

/// Names each cluster by its first point, so that equal partitions have equal labels.
fn canonical(labels: &[usize]) -> Vec<usize> {
    let first = |label| labels.iter().position(|other| other == label).unwrap();
    labels.iter().map(first).collect()
}

/// The Chinese restaurant's prior times the evidence of each cluster, up to a constant.
fn ln_posterior(labels: &[usize], data: &[Vector4<f64>], concentration: f64) -> f64 {
    let of_cluster = |label: usize| {
        let mut stats = GaussianStats::new(Const::<4>).unwrap();
        let members = data.iter().zip(labels).filter(|&(_, &own)| own == label);
        members.for_each(|(x, _)| stats.push(x).unwrap());
        concentration.ln()
            + ln_gamma(stats.weight())
            + prior().unwrap().ln_evidence(&stats).unwrap()
    };
    (0..labels.len())
        .filter(|&i| labels[i] == i)
        .map(of_cluster)
        .sum()
}

/// Independent chains, so that the false-alarm rate is that of `fit::FALSE_ALARM`.
#[test]
fn four_birds_follow_their_exact_posterior() {
    let (birds, concentration) = (penguins::load(), 6.0);
    let data = [0, 7, 17, 300].map(|i| birds[i].size);
    let labellings =
        (0..256_usize).map(|code| [0, 2, 4, 6].map(|shift| code >> shift & 3).to_vec());
    let partitions: Vec<_> = labellings
        .filter(|labels| *labels == canonical(labels))
        .collect();
    assert_eq!(partitions.len(), 15);
    let mut exact: Vec<_> = partitions
        .iter()
        .map(|p| ln_posterior(p, &data, concentration))
        .collect();
    softmax(&mut exact).unwrap();

    let (rng, mut counts) = (&mut support::rng(1), vec![0; 15]);
    for _ in 0..5000 {
        let mut sampler = Sampler::new(prior().unwrap(), concentration, &data, 1).unwrap();
        (0..12).for_each(|_| sampler.sweep(&data, rng).unwrap());
        let found = canonical(&sampler.labels);
        counts[partitions.iter().position(|p| *p == found).unwrap()] += 1;
    }
    assert!(
        counts.iter().filter(|&&count| count > 50).count() >= 5,
        "{counts:?}"
    );
    support::fit::assert_counts("partitions", &counts, &exact);
}

#[test]
fn the_clusters_are_the_species() {
    let table = cluster(&penguins::load()).unwrap();
    let with_their_kind: usize = table.iter().filter_map(|row| row.iter().max()).sum();
    let large = table.iter().filter(|row| row.iter().sum::<usize>() > 20);
    assert!(with_their_kind >= 325 && large.count() == 3, "{table:?}");
}

#[test]
fn the_report_prints() {
    super::main().unwrap();
}
