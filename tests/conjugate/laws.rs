//! The laws that every conjugate pair obeys. Describe a pair as a [`Model`], and call `check`.

use approx::relative_eq;
use bartlett::ConjugatePrior;

const TOLERANCE: f64 = 1e-11;

/// Builds the statistics of observations with their weights. There may be none.
pub type BuildStats<'a, P> =
    &'a dyn Fn(&[(&<P as ConjugatePrior>::Observation, f64)]) -> <P as ConjugatePrior>::Stats;

/// A prior, some data, and the model written out in the plain families. `T` is the unknown.
pub struct Model<'a, P: ConjugatePrior, T> {
    pub name: &'a str,
    pub prior: P,
    /// At least two observations.
    pub data: Vec<P::Observation>,
    /// Observations that every update must refuse.
    pub invalid: Vec<P::Observation>,
    /// Values of the unknown. Two priors count as equal if their densities agree at these.
    pub unknowns: Vec<T>,
    pub stats: BuildStats<'a, P>,
    pub ln_prior: &'a dyn Fn(&P, &T) -> f64,
    pub ln_likelihood: &'a dyn Fn(&T, &P::Observation) -> f64,
    /// Splits an observation into what it is conditioned on, and the point that is predicted.
    pub split: Split<'a, P>,
}

type Point<P> = <<P as ConjugatePrior>::Predictive as bartlett::Density>::Point;

pub type Split<'a, P> =
    &'a dyn Fn(&<P as ConjugatePrior>::Observation) -> (<P as ConjugatePrior>::Given, Point<P>);

impl<P: ConjugatePrior, T> Model<'_, P, T> {
    /// Checks every law, with unit weights and with uneven ones.
    pub fn check(&self) {
        assert!(self.data.len() >= 2 && !self.unknowns.is_empty());
        let unit: Vec<_> = self.data.iter().map(|x| (x, 1.0)).collect();
        let uneven = [0.4, 2.5, 0.0, 1.3].into_iter().cycle();
        let weighted: Vec<_> = self.data.iter().zip(uneven).collect();
        for batch in [&unit[..], &unit[..1], &weighted] {
            self.bayes_rule(batch);
            self.batch_is_sequential(batch);
            self.forget_undoes_observe(batch);
        }
        self.evidence_is_the_product_of_predictives(&unit);
        self.no_data_returns_the_prior();
        self.a_failure_changes_nothing();
    }

    fn bayes_rule(&self, batch: &[(&P::Observation, f64)]) {
        let (posterior, ln_evidence) = (self.posterior(batch), self.ln_evidence(batch));
        for unknown in &self.unknowns {
            let terms = batch
                .iter()
                .map(|&(x, weight)| weight * (self.ln_likelihood)(unknown, x));
            let ln_joint = (self.ln_prior)(&self.prior, unknown) + terms.sum::<f64>();
            let ln_posterior = (self.ln_prior)(&posterior, unknown);
            self.assert_close("Bayes' rule", ln_evidence + ln_posterior, ln_joint);
        }
    }

    fn batch_is_sequential(&self, batch: &[(&P::Observation, f64)]) {
        let mut sequential = self.prior.clone();
        for &(x, weight) in batch {
            sequential.observe_weighted(x, weight).unwrap();
        }
        self.assert_same("batch = sequential", &sequential, &self.posterior(batch));

        let (first, second) = batch.split_at(batch.len() / 2);
        let (halfway, rest) = (self.posterior(first), (self.stats)(second));
        self.assert_same(
            "two batches = one",
            &halfway.posterior(&rest).unwrap(),
            &sequential,
        );
        let chained = self.ln_evidence(first) + halfway.ln_evidence(&rest).unwrap();
        self.assert_close("evidence of two batches", chained, self.ln_evidence(batch));
    }

    fn forget_undoes_observe(&self, batch: &[(&P::Observation, f64)]) {
        let mut prior = self.posterior(batch);
        for (taken, &(x, weight)) in (1..).zip(batch) {
            match weight {
                1.0 => prior.forget(x).unwrap(),
                _ => prior.forget_weighted(x, weight).unwrap(),
            }
            self.assert_same("forget", &prior, &self.posterior(&batch[taken..]));
        }
        self.assert_same("observe then forget", &prior, &self.prior);
    }

    fn evidence_is_the_product_of_predictives(&self, batch: &[(&P::Observation, f64)]) {
        let (mut prior, mut sum) = (self.prior.clone(), 0.0);
        for &(x, _) in batch {
            let (given, point) = (self.split)(x);
            let by_family =
                bartlett::Density::ln_density(&prior.predictive(&given).unwrap(), &point);
            self.assert_close(
                "ln_predictive = predictive",
                prior.ln_predictive(x),
                by_family,
            );
            sum += prior.ln_predictive(x);
            prior.observe(x).unwrap();
        }
        self.assert_close("product of predictives", sum, self.ln_evidence(batch));
    }

    fn no_data_returns_the_prior(&self) {
        let weightless: Vec<_> = self.data.iter().map(|x| (x, 0.0)).collect();
        for batch in [&[][..], &weightless] {
            self.assert_untouched("no data", &self.posterior(batch), &self.prior);
            assert_eq!(
                self.ln_evidence(batch),
                0.0,
                "{}: evidence of no data",
                self.name
            );
        }
        let mut prior = self.prior.clone();
        prior.observe_weighted(&self.data[0], 0.0).unwrap();
        prior.forget_weighted(&self.data[1], 0.0).unwrap();
        self.assert_untouched("a weight of zero", &prior, &self.prior);
    }

    fn a_failure_changes_nothing(&self) {
        let (before, x) = (self.posterior(&[(&self.data[1], 1.0)]), &self.data[0]);
        let refused = |what: &str, update: &dyn Fn(&mut P) -> bartlett::Result<()>| {
            let mut after = before.clone();
            assert!(update(&mut after).is_err(), "{}: accepts {what}", self.name);
            self.assert_untouched(what, &after, &before);
        };
        for weight in [-1.0, f64::NAN, f64::INFINITY] {
            refused("observing a bad weight", &|p| p.observe_weighted(x, weight));
            refused("forgetting a bad weight", &|p| p.forget_weighted(x, weight));
        }
        for x in &self.invalid {
            refused("observing a bad observation", &|p| p.observe(x));
            refused("forgetting a bad observation", &|p| p.forget(x));
        }
        refused("forgetting more than was seen", &|p| {
            p.forget_weighted(x, 1e6)
        });
    }

    fn posterior(&self, batch: &[(&P::Observation, f64)]) -> P {
        self.prior.posterior(&(self.stats)(batch)).unwrap()
    }

    fn ln_evidence(&self, batch: &[(&P::Observation, f64)]) -> f64 {
        self.prior.ln_evidence(&(self.stats)(batch)).unwrap()
    }

    /// The prior's density at every unknown, and its predictive at every observation.
    fn fingerprint(&self, prior: &P) -> Vec<f64> {
        let densities = self
            .unknowns
            .iter()
            .map(|unknown| (self.ln_prior)(prior, unknown));
        densities
            .chain(self.data.iter().map(|x| prior.ln_predictive(x)))
            .collect()
    }

    #[track_caller]
    fn assert_close(&self, law: &str, got: f64, want: f64) {
        let is_close = relative_eq!(got, want, epsilon = TOLERANCE, max_relative = TOLERANCE);
        assert!(
            got.is_finite() && is_close,
            "{}: {law}: {got} is not {want}",
            self.name
        );
    }

    #[track_caller]
    fn assert_same(&self, law: &str, got: &P, want: &P) {
        for (got, want) in self
            .fingerprint(got)
            .into_iter()
            .zip(self.fingerprint(want))
        {
            self.assert_close(law, got, want);
        }
    }

    #[track_caller]
    fn assert_untouched(&self, law: &str, got: &P, want: &P) {
        assert_eq!(
            self.fingerprint(got),
            self.fingerprint(want),
            "{}: {law}",
            self.name
        );
    }
}
