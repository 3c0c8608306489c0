//! The families that can be mixed, and how each takes a point.

use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, OVector, Storage};

use crate::family::matrix::*;
use crate::family::vector::*;
use crate::linalg::{Allocate, AsVector, Covariance, Spd};
use crate::prior::{
    GaussianGamma, GaussianInverseGamma, GaussianJoint, MatrixGaussianInverseWishart, Precisions,
    VectorGaussianGamma,
};
use crate::traits::Tails;

/// A family that can be a component of a [`Mixture`](super::Mixture).
///
/// Every family of this crate is one, and so is any other with [`Tails`].
pub trait Component {
    /// The rows and columns of a draw, or of its first part. All components must agree in it.
    fn shape(&self) -> (usize, usize);
}

/// A family whose `ln_pdf` or `ln_pmf` takes an `X`.
pub trait DensityAt<X> {
    /// That call.
    fn ln_density_at(&self, x: X) -> f64;
}

impl<F: Tails> Component for F {
    fn shape(&self) -> (usize, usize) {
        (1, 1)
    }
}

impl<F: Tails> DensityAt<F::Point> for F {
    #[inline]
    fn ln_density_at(&self, x: F::Point) -> f64 {
        self.ln_density(&x)
    }
}

/// Lists families as `[generics] type [bounds], |family| shape, [generics] method(point);`.
macro_rules! forward_component {
    ($(
        [$($generics:tt)*] $family:ty $(where $allocate:path)?, |$own:pat_param| $shape:expr,
        [$($of_point:tt)*] $method:ident($point:ty);
    )+) => {$(
        impl<$($generics)*> Component for $family where $(DefaultAllocator: $allocate)? {
            fn shape(&self) -> (usize, usize) {
                let $own = self;
                $shape
            }
        }

        impl<$($generics)* $($of_point)*> DensityAt<&$point> for $family
        where
            $(DefaultAllocator: $allocate)?
        {
            #[inline]
            fn ln_density_at(&self, x: &$point) -> f64 {
                self.$method(x)
            }
        }
    )+};
}

forward_component! {
    [D: Dim, C: Covariance<D>,] VectorGaussian<D, C> where Allocate<D>, |f| (f.dim(), 1),
        [X: AsVector + ?Sized] ln_pdf(X);
    [D: Dim, C: Covariance<D>,] VectorT<D, C> where Allocate<D>, |f| (f.dim(), 1),
        [X: AsVector + ?Sized] ln_pdf(X);
    [D: Dim,] ProductT<D> where Allocate<D>, |f| (f.dim(), 1), [X: AsVector + ?Sized] ln_pdf(X);
    [D: Dim,] Dirichlet<D> where Allocate<D>, |f| (f.dim(), 1), [X: AsVector + ?Sized] ln_pdf(X);
    [] Multinomial, |f| (f.dim(), 1), [X: AsVector<u64> + ?Sized] ln_pmf(X);
    [] DirichletMultinomial, |f| (f.dim(), 1), [X: AsVector<u64> + ?Sized] ln_pmf(X);

    [D: Dim] Wishart<D> where Allocate<D>, |f| (f.dim(), f.dim()), [] ln_pdf(Spd<D>);
    [D: Dim] InverseWishart<D> where Allocate<D>, |f| (f.dim(), f.dim()), [] ln_pdf(Spd<D>);
    [D: Dim] Lkj<D> where Allocate<D>, |f| (f.dim(), f.dim()), [] ln_pdf(Spd<D>);
    [R: Dim, C: Dim,] MatrixGaussian<R, C> where Allocate<R, C>, |f| f.shape(),
        [H: Dim, W: Dim, S: Storage<f64, H, W>] ln_pdf(Matrix<f64, H, W, S>);
    [R: Dim, C: Dim,] MatrixT<R, C> where Allocate<R, C>, |f| f.shape(),
        [H: Dim, W: Dim, S: Storage<f64, H, W>] ln_pdf(Matrix<f64, H, W, S>);

    [] GaussianGamma, |_| (1, 1), [] ln_pdf((f64, f64));
    [] GaussianInverseGamma, |_| (1, 1), [] ln_pdf((f64, f64));
    [D: Dim, P: Precisions] VectorGaussianGamma<D, P> where Allocate<D>, |f| (f.dim(), 1),
        [] ln_pdf((OVector<f64, D>, P));
    [D: Dim, W: WishartForm<D>] GaussianJoint<D, W> where Allocate<D>, |f| (f.dim(), 1),
        [] ln_pdf((OVector<f64, D>, Spd<D>));
    [K: Dim, P: Dim] MatrixGaussianInverseWishart<K, P> where Allocate<K, P>, |f| f.shape(),
        [] ln_pdf((OMatrix<f64, K, P>, Spd<P>));
}
