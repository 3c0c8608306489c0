//! The sampler of `examples/gibbs.rs`, on rv.

use protocol::jobs::{CONCENTRATION, clustered};
use protocol::{Bench, inputs};
use rv::data::{DataOrSuffStat, MvGaussianSuffStat};
use rv::dist::{MvGaussian, NormalInvWishart};
use rv::misc::ln_pflip;
use rv::traits::{ConjugatePrior, SuffStat};
use rv_nalgebra::{DMatrix, DVector};
use rv_rand::{SeedableRng, rngs::SmallRng};

type Point = DVector<f64>;
type Cache = <NormalInvWishart as ConjugatePrior<Point, MvGaussian>>::PpCache;

/// Statistics, with what rv can keep of their posterior until they change.
#[derive(Clone)]
struct Cluster {
    stats: MvGaussianSuffStat,
    cache: Cache,
}

impl Cluster {
    fn new(prior: &NormalInvWishart, stats: MvGaussianSuffStat) -> Self {
        let cache = prior.ln_pp_cache(DataOrSuffStat::SuffStat(&stats));
        Self { stats, cache }
    }

    fn change(&mut self, prior: &NormalInvWishart, change: impl FnOnce(&mut MvGaussianSuffStat)) {
        change(&mut self.stats);
        self.cache = prior.ln_pp_cache(DataOrSuffStat::SuffStat(&self.stats));
    }
}

pub fn time(bench: &mut Bench) {
    if bench.work != "Gibbs sweep" {
        return;
    }
    let (dim, count) = (bench.dim, bench.parameters[0] as usize);
    let (dof, scale) = (
        inputs::wishart_dof(dim),
        DMatrix::from_vec(dim, dim, inputs::covariance(dim)),
    );
    let prior =
        NormalInvWishart::new(inputs::mean(dim).into(), inputs::STRENGTH, dof, scale).unwrap();
    let entries = clustered(dim, bench.points, count, bench.parameters[1]);
    let data: Vec<_> = entries.chunks(dim).map(Point::from_column_slice).collect();

    let empty = Cluster::new(&prior, MvGaussianSuffStat::new(dim));
    let mut clusters = vec![empty.clone(); count];
    let mut labels: Vec<_> = (0..data.len()).map(|i| i % count).collect();
    for (x, &label) in data.iter().zip(&labels) {
        clusters[label].change(&prior, |stats| stats.observe(x));
    }
    let score = prior.ln_pp_with_cache(&clusters[0].cache, &data[0]);

    let (mut rng, mut scores) = (SmallRng::seed_from_u64(1), Vec::new());
    let ln_sizes: Vec<_> = (0..=data.len()).map(|size| (size as f64).ln()).collect();
    bench.time("rv", 1, || {
        for (i, x) in data.iter().enumerate() {
            // rv must build the posterior without the point. If the point stays, the cluster's own
            // is still good.
            let own = labels[i];
            let mut without = clusters[own].stats.clone();
            without.forget(x);
            let without = Cluster::new(&prior, without);
            let score = |cluster: &Cluster| prior.ln_pp_with_cache(&cluster.cache, x);
            scores.clear();
            scores.extend(clusters.iter().enumerate().map(|(label, cluster)| {
                let cluster = if label == own { &without } else { cluster };
                ln_sizes[cluster.stats.n()] + score(cluster)
            }));
            scores.push(CONCENTRATION.ln() + score(&empty));
            labels[i] = ln_pflip(&scores, false, &mut rng);
            if labels[i] == own {
                continue;
            }
            if labels[i] == clusters.len() {
                clusters.push(empty.clone());
            }
            clusters[labels[i]].change(&prior, |stats| stats.observe(x));
            clusters[own] = without;
            if clusters[own].stats.n() == 0 {
                clusters.remove(own);
                labels
                    .iter_mut()
                    .for_each(|other| *other -= usize::from(*other > own));
            }
        }
    });
    bench.answer(score);
}
