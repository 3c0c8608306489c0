//! The calls that every Gaussian pair spells in the same way.

/// Writes `observe`, `forget` and their `_weighted` forms, which forward to
/// `fn step(&mut self, observation…, weight) -> Result<()>`. A negative weight there forgets.
/// After `all` it writes `ln_predictive_without` too, by a `forget` on a copy.
macro_rules! update_methods {
    (all $cost:literal, $($x:ident: $type:ty),+) => {
        update_methods!($cost, $($x: $type),+);

        /// The log-density of an observation that is already in, given all the others. It is
        /// [`ln_predictive`](Self::ln_predictive) after [`forget`](Self::forget), and fails where
        /// that does, but it changes nothing.
        pub fn ln_predictive_without(&self, $($x: $type),+) -> $crate::Result<f64> {
            let mut others = self.clone();
            others.forget($($x),+).map(|()| others.ln_predictive($($x),+))
        }
    };
    ($cost:literal, $($x:ident: $type:ty),+) => {
        #[doc = concat!("Takes in one observation, in ", $cost, ".")]
        #[inline]
        pub fn observe(&mut self, $($x: $type),+) -> $crate::Result<()> {
            self.step($($x),+, 1.0)
        }

        /// Takes in an observation that counts `weight` times. A failure changes nothing.
        #[inline]
        pub fn observe_weighted(&mut self, $($x: $type),+, weight: f64) -> $crate::Result<()> {
            self.step($($x),+, $crate::check::non_negative("weight", weight)?)
        }

        #[doc = concat!("Takes one observation back out, in ", $cost, ".")]
        ///
        /// It refuses, and changes nothing, if what remains would have fewer than nine digits, as
        /// after a fill value such as 1e20. Then rebuild from the remaining data.
        #[inline]
        pub fn forget(&mut self, $($x: $type),+) -> $crate::Result<()> {
            self.step($($x),+, -1.0)
        }

        /// Undoes [`observe_weighted`](Self::observe_weighted), as [`forget`](Self::forget) does.
        #[inline]
        pub fn forget_weighted(&mut self, $($x: $type),+, weight: f64) -> $crate::Result<()> {
            self.step($($x),+, -$crate::check::non_negative("weight", weight)?)
        }
    };
}

/// Writes the methods of [`ConjugatePrior`](crate::ConjugatePrior) by the inherent ones, given how
/// an observation becomes their arguments: `forward_conjugate!(&x => x)`. A prediction that is
/// conditioned on something starts with `given,`.
macro_rules! forward_conjugate {
    (given, $observation:pat => $($argument:expr),+) => {
        fn predictive(&self, given: &Self::Given) -> $crate::Result<Self::Predictive> {
            Self::predictive(self, given)
        }

        forward_conjugate!(@rest $observation => $($argument),+);
    };
    (@rest $observation:pat => $($argument:expr),+) => {
        fn posterior(&self, stats: &Self::Stats) -> $crate::Result<Self> {
            Self::posterior(self, stats)
        }

        fn ln_evidence(&self, stats: &Self::Stats) -> $crate::Result<f64> {
            Self::ln_evidence(self, stats)
        }

        fn ln_predictive(&self, $observation: &Self::Observation) -> f64 {
            Self::ln_predictive(self, $($argument),+)
        }

        fn ln_predictive_without(&self, $observation: &Self::Observation) -> $crate::Result<f64> {
            Self::ln_predictive_without(self, $($argument),+)
        }

        fn observe_weighted(&mut self, $observation: &Self::Observation, weight: f64) -> $crate::Result<()> {
            Self::observe_weighted(self, $($argument),+, weight)
        }

        fn forget_weighted(&mut self, $observation: &Self::Observation, weight: f64) -> $crate::Result<()> {
            Self::forget_weighted(self, $($argument),+, weight)
        }
    };
    ($observation:pat => $($argument:expr),+) => {
        fn predictive(&self, (): &()) -> $crate::Result<Self::Predictive> {
            Ok(Self::predictive(self))
        }

        forward_conjugate!(@rest $observation => $($argument),+);
    };
}

pub(super) use {forward_conjugate, update_methods};
