//! A Gaussian or a t in a box: its probability, and draws.

mod accuracy;
mod estimate;
mod exits;
mod genz;
mod order;
mod quadrature;
mod region;
mod sampler;
mod standard;
mod stretch;
mod sweep;
mod tilt;

pub use accuracy::{Accuracy, BoxProbability};
pub use sampler::TruncatedSampler;

use nalgebra::{DefaultAllocator, Dim};

use self::exits::Side;
use self::standard::Frame;
use super::elliptical::Elliptical;
use super::{DegenerateGaussian, DegenerateT, MultivariateGaussian, MultivariateT};
use crate::error::Result;
use crate::kernel::Tall;
use crate::linalg::{Allocate, AsVector, Semidefinite, Spd};

impl<D: Dim> Elliptical<D, Spd<D>>
where
    DefaultAllocator: Allocate<D>,
{
    fn with_frame<T>(&self, body: impl FnOnce(Frame<'_>) -> T) -> T {
        let (centre, root) = (self.centre.as_slice(), self.spread.root());
        let root = Tall::new(root.as_slice(), centre.len(), centre.len());
        body(Frame { centre, root })
    }
}

impl<D: Dim> Elliptical<D, Semidefinite<D>>
where
    DefaultAllocator: Allocate<D>,
{
    fn with_frame<T>(&self, body: impl FnOnce(Frame<'_>) -> T) -> T {
        let (centre, factor) = (self.centre.as_slice(), self.spread.factor());
        let (dim, rank) = factor.shape();
        crate::kernel::with_scratch(dim * rank, |root| {
            (0..dim * rank).for_each(|k| root[k] = factor[(k % dim, k / dim)]);
            let root = Tall::new(root, dim, rank);
            body(Frame { centre, root })
        })
    }
}

/// Writes a family's two box probabilities, given its degrees of freedom and the docs of each.
macro_rules! box_calls {
    ($family:ident, $dof:expr, $($(#[$doc:meta])* $name:ident: $side:ident),+) => {
        impl<D: Dim> $family<D>
        where
            DefaultAllocator: Allocate<D>,
        {$(
            $(#[$doc])*
            pub fn $name(
                &self,
                lower: &(impl AsVector + ?Sized),
                upper: &(impl AsVector + ?Sized),
                tolerance: impl Into<Accuracy>,
            ) -> Result<BoxProbability> {
                let (dof, bounds) = (($dof)(self), [lower.as_entries(), upper.as_entries()]);
                self.shape.with_frame(|frame| frame.probability(dof, bounds, Side::$side, tolerance.into()))
            }
        )+}
    };
}

box_calls!(
    MultivariateGaussian,
    |_| f64::INFINITY,
    /// P(`lower` ≤ X ≤ `upper`), with an estimate of its error. Bounds may be infinite.
    ///
    /// `tolerance` is the absolute error to allow, or an [`Accuracy`]. If only one or two axes have
    /// a finite bound, the result is right to rounding whatever the tolerance. Otherwise it comes
    /// from Genz's method on a randomly shifted lattice. The shifts have a fixed seed, so the same
    /// call gives the same result.
    ///
    /// It refuses a NaN bound, a lower bound above an upper one and a tolerance that is not
    /// positive. If the budget runs out, the error has the kind
    /// [`NotConverged`](crate::ErrorKind::NotConverged).
    ///
    /// ```
    /// use bartlett::nalgebra::Matrix3;
    /// use bartlett::prelude::*;
    ///
    /// let covariance = Matrix3::from_fn(|i, j| if i == j { 1.0 } else { 0.5 });
    /// let gaussian = MultivariateGaussian::from_covariance([0.0; 3], covariance)?;
    /// let orthant = gaussian.box_probability(&[0.0; 3], &[f64::INFINITY; 3], 1e-6)?;
    /// assert!((orthant.value - 0.25).abs() <= orthant.error && orthant.error <= 1e-6);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    box_probability: Inside,
    /// 1 less [`box_probability`](Self::box_probability), computed directly, so that a relative
    /// tolerance holds however small it is.
    ///
    /// ```
    /// use bartlett::nalgebra::Matrix3;
    /// use bartlett::prelude::*;
    ///
    /// let covariance = Matrix3::from_fn(|i, j| if i == j { 1.0 } else { 0.9 });
    /// let gaussian = MultivariateGaussian::from_covariance([0.0; 3], covariance)?;
    /// let failure = gaussian.outside_box_probability(&[-8.0; 3], &[8.0; 3], Accuracy::relative(1e-4))?;
    /// assert!(failure.value > 3e-15 && failure.error < 4e-19);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    outside_box_probability: Outside
);

box_calls!(
    MultivariateT,
    Self::dof,
    /// P(`lower` ≤ X ≤ `upper`), as for [the Gaussian](MultivariateGaussian::box_probability), but
    /// the lattice serves from two bounded axes on.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let t = MultivariateT::new(4.0, [0.0, 0.0], matrix![1.0, 0.5; 0.5, 1.0])?;
    /// let rare = t.box_probability(&[1e3; 2], &[f64::INFINITY; 2], Accuracy::relative(1e-4))?;
    /// assert!(rare.value > 0.0 && rare.value < 1e-12);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    box_probability: Inside,
    /// 1 less that, as for [the Gaussian](MultivariateGaussian::outside_box_probability).
    outside_box_probability: Outside
);

box_calls!(
    DegenerateGaussian,
    |_| f64::INFINITY,
    /// P(`lower` ≤ X ≤ `upper`), as for [a full covariance](MultivariateGaussian::box_probability).
    /// An axis that never varies is inside if its mean is, ends included.
    box_probability: Inside,
    /// 1 less that, as for [a full covariance](MultivariateGaussian::outside_box_probability).
    outside_box_probability: Outside
);

box_calls!(
    DegenerateT,
    Self::dof,
    /// P(`lower` ≤ X ≤ `upper`), as for [a full scale matrix](MultivariateT::box_probability): the
    /// joint coverage of more contrasts than there are means.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// // Tukey's three standardised differences of three means.
    /// let scale = matrix![1.0, 0.5, -0.5; 0.5, 1.0, 0.5; -0.5, 0.5, 1.0];
    /// let contrasts = DegenerateT::new(12.0, [0.0; 3], scale)?;
    /// let coverage = contrasts.box_probability(&[-2.668; 3], &[2.668; 3], 1e-5)?;
    /// assert!((coverage.value - 0.95).abs() < 1e-4);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    box_probability: Inside,
    /// 1 less that, as for [the Gaussian](MultivariateGaussian::outside_box_probability).
    outside_box_probability: Outside
);
