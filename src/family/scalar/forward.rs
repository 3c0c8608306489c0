//! The calls that every scalar family spells in the same way.

/// Implements [`Density`](crate::Density) for a family whose points are passed by value:
/// `forward_density!(Poisson, u64, ln_pmf, pmf)`.
macro_rules! forward_density {
    ($family:ty, $point:ty, $ln_density:ident, $density:ident) => {
        impl $crate::traits::Density for $family {
            type Point = $point;

            #[inline]
            fn ln_density(&self, x: &$point) -> f64 {
                self.$ln_density(*x)
            }

            #[inline]
            fn density(&self, x: &$point) -> f64 {
                self.$density(*x)
            }
        }
    };
}

/// Writes a family's `cdf`, `sf`, `ln_cdf` and `ln_sf`, which forward to its
/// `fn tail(&self, x) -> Tail`. It goes inside the family's `impl`: `tail_methods!(u64)`.
macro_rules! tail_methods {
    ($point:ty) => {
        /// P(X ≤ x).
        #[inline]
        pub fn cdf(&self, x: $point) -> f64 {
            self.tail(x).lower()
        }

        /// P(X > x), which keeps its digits where `cdf` rounds to 1.
        #[inline]
        pub fn sf(&self, x: $point) -> f64 {
            self.tail(x).upper()
        }

        /// ln P(X ≤ x), which keeps its digits where `cdf` underflows.
        #[inline]
        pub fn ln_cdf(&self, x: $point) -> f64 {
            self.tail(x).ln_lower()
        }

        /// ln P(X > x), which keeps its digits where `sf` underflows.
        #[inline]
        pub fn ln_sf(&self, x: $point) -> f64 {
            self.tail(x).ln_upper()
        }
    };
}

/// Implements [`Tails`](crate::Tails) by the inherent methods of the same names: `forward_tails!(Poisson)`.
macro_rules! forward_tails {
    ($family:ty) => {
        impl $crate::traits::Tails for $family {
            $crate::family::scalar::forward::forward_tails!(@tails cdf sf ln_cdf ln_sf);
            $crate::family::scalar::forward::forward_tails!(@quantiles quantile(p) inverse_sf(q));
        }
    };
    (@tails $($name:ident)*) => {$(
        #[inline]
        fn $name(&self, x: Self::Point) -> f64 {
            Self::$name(self, x)
        }
    )*};
    (@quantiles $($name:ident($p:ident))*) => {$(
        #[inline]
        fn $name(&self, $p: f64) -> $crate::error::Result<Self::Point> {
            Self::$name(self, $p)
        }
    )*};
}

/// Writes a continuous family's `quantile` and `inverse_sf`, which forward to its
/// `fn point_with(&self, tails: Tail) -> f64`. It goes inside the family's `impl`.
macro_rules! quantile_methods {
    () => {
        /// The x with `cdf(x)` = `p`, and an end of the support for 0 or 1. Refuses a `p` outside
        /// [0, 1].
        #[inline]
        pub fn quantile(&self, p: f64) -> $crate::error::Result<f64> {
            let p = $crate::check::probability("p", p)?;
            Ok(self.point_with($crate::special::Tail::from_lower(p)))
        }

        /// The x with `sf(x)` = `q`, which keeps its digits where 1 − `q` rounds to 1. Refuses a
        /// `q` outside [0, 1].
        #[inline]
        pub fn inverse_sf(&self, q: f64) -> $crate::error::Result<f64> {
            let q = $crate::check::probability("q", q)?;
            Ok(self.point_with($crate::special::Tail::from_upper(q)))
        }
    };
}

/// Writes methods that forward to those of the same names on a field.
macro_rules! forward_methods {
    (
        to $field:ident;
        $($(#[$doc:meta])* $vis:vis fn $name:ident($($arg:ident: $ty:ty),*) -> $out:ty;)*
    ) => {$(
        $(#[$doc])*
        #[inline]
        $vis fn $name(&self, $($arg: $ty),*) -> $out {
            self.$field.$name($($arg),*)
        }
    )*};
}

pub(crate) use {forward_density, forward_methods, forward_tails, quantile_methods, tail_methods};
