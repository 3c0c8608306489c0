//! Sums, products with a vector, and printing.

use std::fmt;
use std::ops::{Add, Mul};

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use crate::check;
use crate::linalg::{Allocate, AsVector, Spd, saturate};

macro_rules! sums {
    ($($left:ty, $right:ty;)*) => {$(
        /// A + B, from the two factors, in O(D³).
        ///
        /// # Panics
        /// If the dimensions differ, as nalgebra's sums do.
        impl<D: Dim> Add<$right> for $left
        where
            DefaultAllocator: Allocate<D>,
        {
            type Output = Spd<D>;

            #[track_caller]
            fn add(self, other: $right) -> Spd<D> {
                if let Err(error) = check::dimension("the second term", other.dim(), self.dim()) {
                    panic!("{error}");
                }
                self.plus(&other)
            }
        }
    )*};
}

sums! {
    Spd<D>, Spd<D>;
    Spd<D>, &Spd<D>;
    &Spd<D>, Spd<D>;
    &Spd<D>, &Spd<D>;
}

/// Ax, in O(D²) however A is held.
///
/// ```
/// use bartlett::nalgebra::{matrix, vector};
/// use bartlett::prelude::*;
///
/// let a = Spd::new(matrix![4.0, 2.0; 2.0, 2.0])?;
/// assert_eq!(&a * [1.0, -1.0], vector![2.0, 0.0]);
/// assert!(format!("{:.1}", &a + &a).contains("8.0 4.0"));
/// # Ok::<(), bartlett::Error>(())
/// ```
///
/// # Panics
/// If x is not of length D.
impl<D: Dim, V: AsVector> Mul<V> for &Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Output = OVector<f64, D>;

    #[track_caller]
    fn mul(self, x: V) -> OVector<f64, D> {
        let x = x.as_entries();
        check::assert_point_length(x.len(), self.dim());
        let mut product = OVector::from_fn_generic(self.dim_generic(), U1, |i, _| x[i]);
        self.colouring().transpose().apply(product.as_mut_slice());
        self.colouring().apply(product.as_mut_slice());
        if x.iter().all(|x| x.is_finite()) {
            saturate(product.as_mut_slice());
        }
        product
    }
}

/// As for `&Spd`.
impl<D: Dim, V: AsVector> Mul<V> for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Output = OVector<f64, D>;

    #[track_caller]
    fn mul(self, x: V) -> OVector<f64, D> {
        &self * x
    }
}

/// The dense matrix, as nalgebra prints it. `{:.3}` sets the decimals.
impl<D: Dim> fmt::Display for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.to_matrix(), f)
    }
}
