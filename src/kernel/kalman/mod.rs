//! The square-root step under every Kalman filter, smoother and linear update.
//!
//! A Gaussian is held as mean + Fz, for independent sources z whose variances are the *weights*. A
//! step lays out the factor of (Mx + ε, x) as an array with a column for each source, and rotates
//! the columns until its first rows are a triangle (Morf and Kailath 1975):
//!
//! ```text
//! [ C  MF ]      [ S  0 ]
//! [ 0   F ]  ->  [ K  G ]
//! ```
//!
//! Here C is the factor of ε. Then S is that of Mx + ε, K is the gain, and G is the factor of x
//! given Mx + ε. Nothing is inverted, so any of them may be singular.
//!
//! [`root_free`] does the rotations quickly. Where it meets a variance that is extreme, or that may
//! be only rounding, [`givens`] does them again and decides what is zero.

mod array;
mod givens;
mod root;
mod root_free;
mod step;

pub use array::{Array, multiply, multiply_dense};
pub use root::Root;
pub use step::{Rank, Rows, Step, TINY_STEP};

/// A loop within 0..[`TINY_STEP`], written out. The compiler would leave a nest of such loops rolled,
/// and the array in memory.
macro_rules! unrolled {
    ($i:ident in $range:expr => $body:expr) => {{
        let range = $range;
        unrolled!(@ $i, range, $body, 0 1 2 3 4 5);
    }};
    (@ $i:ident, $range:ident, $body:expr, $($index:literal)*) => {$(
        let $i: usize = $index;
        if $range.start <= $i && $i < $range.end {
            $body;
        }
    )*};
}

/// A loop that is [`unrolled!`] if it `$is_tiny`.
macro_rules! each {
    ($is_tiny:ident, $i:ident in $range:expr => $body:expr) => {
        if $is_tiny {
            unrolled!($i in $range => $body);
        } else {
            for $i in $range {
                $body;
            }
        }
    };
}

use {each, unrolled};
