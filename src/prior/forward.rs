//! The calls that every Gaussian pair spells in the same way.

/// Writes `observe`, `forget` and their `_weighted` forms, which forward to
/// `fn step(&mut self, observation…, weight) -> Result<()>`. A negative weight there forgets.
macro_rules! update_methods {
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
        /// That cancels digits by nature. It refuses, and changes nothing, if fewer than six would
        /// remain, as after a far outlier. Then rebuild from the remaining data.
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
