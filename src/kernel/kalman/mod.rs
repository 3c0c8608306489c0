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
//! [`root_free`] does the rotations quickly, and where the result may be singular it clears what is
//! plainly rounding. If it meets a variance that is extreme or doubtful, [`givens`] does them again and
//! decides what is zero. [`refine`] restores the digits that a very precise reading cancels.
//! After a vague start, [`double`] does the whole step in two floats. [`single`] and [`companion`] are short
//! ways for one reading, and for an ARMA's transition.

mod array;
mod columns;
mod companion;
mod double;
mod givens;
mod judging;
mod pivot;
mod product;
mod refine;
mod replay;
mod root;
mod root_free;
mod single;
mod step;
mod strips;
mod tiny;

pub use array::Array;
pub use columns::add_columns;
pub use givens::VAGUE;
pub use pivot::PRECISE;
pub use root::Root;
pub use single::SingleReading;
pub use step::{Rank, Rows, Step};
pub use tiny::TINY_STEP;
pub(crate) use tiny::tiny_step;

/// The longest loop that is written out.
const UNROLLED: usize = 4;

/// A loop within 0..[`UNROLLED`], written out. The compiler would leave a nest of such loops rolled,
/// and the array in memory.
macro_rules! unrolled {
    ($i:ident in $range:expr => $body:expr) => {{
        let range = $range;
        unrolled!(@ $i, range, $body, 0 1 2 3);
    }};
    (@ $i:ident, $range:ident, $body:expr, $($index:literal)*) => {$(
        let $i: usize = $index;
        if $range.start <= $i && $i < $range.end {
            $body;
        }
    )*};
}

/// A loop that is [`unrolled!`] if it `$is_unrolled`.
macro_rules! each {
    ($is_unrolled:ident, $i:ident in $range:expr => $body:expr) => {
        if $is_unrolled {
            unrolled!($i in $range => $body);
        } else {
            for $i in $range {
                $body;
            }
        }
    };
}

/// Runs `$body` compiled for a number of registers.
macro_rules! by_registers {
    ($count:expr, [$($size:literal)*], $n:ident => $body:expr) => {
        match $count {
            $($size => {
                const $n: usize = $size;
                $body
            })*
            _ => unreachable!("a strip is no longer"),
        }
    };
}

use {by_registers, each, unrolled};
