//! The moments of a mixture, by the laws of total expectation and total variance.

use nalgebra::allocator::Allocator;
use nalgebra::{DMatrix, DVector, DefaultAllocator, Dim, OMatrix, OVector};

use super::Mixture;
use crate::family::matrix::*;
use crate::family::scalar::*;
use crate::family::vector::*;
use crate::linalg::{Allocate, nan_to_infinity};
use crate::special::{Sum, finite_or_zero};

/// A family whose mixtures have moments. Each is a number, a vector or a dense matrix, in an `Option`
/// where the family's own is.
#[allow(private_bounds, reason = "how the numbers are read is private")]
pub trait Moments {
    /// The mean, or the variance of each entry.
    type Value: Entries;
    /// The covariance matrix of a vector family, and `()` for any other.
    type Covariance;

    /// The family's `mean`.
    fn mean(&self) -> Self::Value;

    /// Its `variance` or `variances`.
    fn variance(&self) -> Self::Value;

    /// Its `covariance`.
    fn covariance(&self) -> Self::Covariance;
}

/// The numbers in a moment. One that does not exist has none.
pub(crate) trait Entries {
    fn entries(&mut self) -> &mut [f64];
}

impl Entries for f64 {
    fn entries(&mut self) -> &mut [f64] {
        std::slice::from_mut(self)
    }
}

impl<R: Dim, C: Dim> Entries for OMatrix<f64, R, C>
where
    DefaultAllocator: Allocator<R, C>,
{
    fn entries(&mut self) -> &mut [f64] {
        self.as_mut_slice()
    }
}

impl<T: Entries> Entries for Option<T> {
    fn entries(&mut self) -> &mut [f64] {
        self.as_mut().map_or(&mut [], T::entries)
    }
}

impl<F: Moments> Mixture<F> {
    /// The mean. It exists if that of each component of positive weight does.
    pub fn mean(&self) -> F::Value {
        self.average(F::mean)
    }

    /// The weighted average of a `moment`, or the first that does not exist.
    fn average<T: Entries>(&self, moment: impl Fn(&F) -> T) -> T {
        let (mut sums, mut last) = (Vec::new(), None);
        for (k, component) in self.weighted() {
            let mut own = moment(component);
            if own.entries().is_empty() {
                return own;
            }
            sums.resize(own.entries().len(), Sum::default());
            for (sum, &mut x) in sums.iter_mut().zip(own.entries()) {
                // A weight that has underflowed still keeps an infinity.
                sum.add(if x.is_finite() {
                    self.weights[k] * x
                } else {
                    x
                });
            }
            last = Some(own);
        }
        let mut average = last.expect("some weight is positive");
        for (entry, sum) in average.entries().iter_mut().zip(sums) {
            *entry = sum.value();
        }
        average
    }

    /// The average of a second central `moment`, plus the spread of the means. `pair` gives the two
    /// entries of a draw to which an entry of the moment belongs.
    fn total<T: Entries>(&self, moment: impl Fn(&F) -> T, pair: impl Fn(usize) -> [usize; 2]) -> T {
        // Measured from the heaviest component, the offsets keep their digits under a large mean.
        let mut origin = self.components[self.choice.mode()].mean();
        let origin = &*origin.entries();
        let offset_of = |component: &F| {
            let mut mean = component.mean();
            (mean.entries().iter_mut().zip(origin)).for_each(|(x, from)| *x -= from);
            mean
        };
        let mut shift = self.average(offset_of);
        let shift = &*shift.entries();
        self.average(|component| {
            let (mut own, mut offset) = (moment(component), offset_of(component));
            let offset = &*offset.entries();
            // Where some mean does not exist, neither does that component's moment.
            if offset.len() == shift.len() && !shift.is_empty() {
                for (index, entry) in own.entries().iter_mut().enumerate() {
                    let [a, b] = pair(index).map(|i| offset[i] - finite_or_zero(shift[i]));
                    *entry = nan_to_infinity(*entry + a * b);
                }
            }
            own
        })
    }
}

impl<F: Moments<Covariance = ()>> Mixture<F> {
    /// The variance, or that of each entry of a matrix.
    pub fn variance(&self) -> F::Value {
        self.total(F::variance, |index| [index; 2])
    }
}

#[allow(
    private_bounds,
    reason = "it leaves out the families whose covariance is `()`"
)]
impl<F: super::Component + Moments<Covariance: Entries>> Mixture<F> {
    /// Each axis's variance.
    pub fn variances(&self) -> F::Value {
        self.total(F::variance, |index| [index; 2])
    }

    /// The covariance, as a dense matrix.
    pub fn covariance(&self) -> F::Covariance {
        let dim = self.dim();
        self.total(F::covariance, |index| [index % dim, index / dim])
    }
}

/// Lists families as `type => value, covariance: |family| mean, variance, covariance;`.
macro_rules! forward_moments {
    ($(
        $family:ident $(<$($dim:ident),+>)? => $value:ty, $matrix:ty:
        |$own:ident| $mean:expr, $variance:expr, $covariance:expr;
    )+) => {$(
        impl<$($($dim: Dim),+)?> Moments for $family $(<$($dim),+>)?
        where
            $(DefaultAllocator: Allocate<$($dim),+>)?
        {
            type Value = $value;
            type Covariance = $matrix;

            fn mean(&self) -> $value {
                let $own = self;
                $mean
            }

            fn variance(&self) -> $value {
                let $own = self;
                $variance
            }

            #[allow(unused_variables, clippy::unused_unit, reason = "only a vector family has one")]
            fn covariance(&self) -> $matrix {
                let $own = self;
                $covariance
            }
        }
    )+};
}

macro_rules! forward_scalar_moments {
    ($value:ty: $($family:ident),+) => {
        forward_moments!($($family => $value, (): |f| f.mean(), f.variance(), ();)+);
    };
}

forward_scalar_moments!(f64:
    Bernoulli, Beta, BetaBinomial, Binomial, Categorical, ChiSquared, ContinuousUniform,
    DiscreteUniform, Gamma, Gaussian, Hypergeometric, Laplace, LogNormal, NegativeBinomial, Poisson,
    TruncatedGaussian
);
forward_scalar_moments!(Option<f64>: FisherF, InverseChiSquared, InverseGamma, StudentT);

type TruncatedGaussian = Truncated<Gaussian>;
type Vector<D> = OVector<f64, D>;
type Square<D> = OMatrix<f64, D, D>;

forward_moments! {
    MultivariateGaussian<D> => Vector<D>, Square<D>:
        |f| f.mean(), f.variances(), f.covariance().to_matrix();
    DiagonalGaussian<D> => Vector<D>, Square<D>:
        |f| f.mean(), f.variances(), f.covariance().to_matrix();
    SphericalGaussian<D> => Vector<D>, Square<D>:
        |f| f.mean(), f.variances(), f.covariance().to_matrix();
    LowRankGaussian<D, K> => Vector<D>, Square<D>:
        |f| f.mean(), f.variances(), f.covariance().to_matrix();
    DegenerateGaussian<D> => Vector<D>, Square<D>:
        |f| f.mean(), f.variances(), f.covariance().to_matrix();
    MultivariateT<D> => Option<Vector<D>>, Option<Square<D>>:
        |f| f.mean(), f.variances(), f.covariance().map(|c| c.to_matrix());
    SphericalT<D> => Option<Vector<D>>, Option<Square<D>>:
        |f| f.mean(), f.variances(), f.covariance().map(|c| c.to_matrix());
    DegenerateT<D> => Option<Vector<D>>, Option<Square<D>>:
        |f| f.mean(), f.variances(),
        (f.dof() > 2.0).then(|| f.scale_matrix().to_matrix() * f.inflation());
    ProductT<D> => Option<Vector<D>>, Option<Square<D>>:
        |f| f.mean(), f.variances(), f.covariance().map(|c| c.to_matrix());
    Dirichlet<D> => Vector<D>, Square<D>:
        |f| f.mean(), f.covariance().diagonal(), f.covariance();
    Multinomial => DVector<f64>, DMatrix<f64>:
        |f| f.mean(), f.covariance().diagonal(), f.covariance();
    DirichletMultinomial => DVector<f64>, DMatrix<f64>:
        |f| f.mean(), f.covariance().diagonal(), f.covariance();

    Wishart<D> => Square<D>, (): |f| f.mean().to_matrix(), f.variance(), ();
    InverseWishart<D> => Option<Square<D>>, ():
        |f| f.mean().map(|m| m.to_matrix()), f.variance(), ();
    Lkj<D> => Square<D>, (): |f| f.mean().to_matrix(), f.variance(), ();
    MatrixGaussian<R, C> => OMatrix<f64, R, C>, (): |f| f.mean(), f.variance(), ();
    MatrixT<R, C> => Option<OMatrix<f64, R, C>>, (): |f| f.mean(), f.variance(), ();
}
