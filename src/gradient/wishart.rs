//! The gradients of the Wishart's and the inverse Wishart's log-likelihoods.
//!
//! In its scale, N draws of a Wishart are Nν points of a centred Gaussian whose scatter is their sum.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix};

use super::products::{Products, Whitened, squared_length};
use super::whitening::Whitening;
use super::{finite, saturated};
use crate::check;
use crate::error::Result;
use crate::family::matrix::{InverseWishart, Wishart};
use crate::kernel::{
    Orientation, PointsMut, Shape, Triangle, multiply_left, transform, with_fused,
    write_lower_square,
};
use crate::linalg::{Allocate, Map, Spd, ln_product, square_zeros};
use crate::special::{Double, Sum, digamma_less_ln, finite_or_zero, ln_1p_quotient};

/// The gradient of a [`Wishart`]'s log-likelihood.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let wishart = Wishart::from_scale(4.5, matrix![2.0, 0.6; 0.6, 1.0])?;
/// let (_, gradient) = wishart.ln_likelihood_with_gradient(&[wishart.mean()])?;
/// assert!(gradient.scale().norm() < 1e-14 && gradient.dof() > 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WishartGradient<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    whitened: Whitened<D>,
    /// The sum of the data.
    sum: Products<D>,
    dof: f64,
}

impl<D: Dim> WishartGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// In the degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// In the scale S: the symmetric G with d ln p = tr(G dS).
    pub fn scale(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_matrix()
    }

    /// In the rate R: the symmetric G with d ln p = tr(G dR).
    pub fn rate(&self) -> OMatrix<f64, D, D> {
        self.sum
            .half_shortfall(self.whitened.weight, &self.whitened.whitening.matrix)
    }

    /// In the lower triangle of the scale's [`cholesky`](Spd::cholesky), with zeros above.
    pub fn factor(&self) -> OMatrix<f64, D, D> {
        self.whitened.in_factor()
    }
}

impl<D: Dim> Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The log-likelihood of the matrices in `data`, and its gradient in the parameters. It takes
    /// O(ND³) time.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &[Spd<D>],
    ) -> Result<(f64, WishartGradient<D>)> {
        let (whitening, dim) = (
            Whitening::by_factor(self.scale()),
            self.held_scale().dim_generic(),
        );
        let (mut images, mut room) = (Total::new(dim), [(); 2].map(|()| square_zeros(dim)));
        let (ln_likelihood, sum, dof) = self.sum_over(data, false, &mut |y| {
            let [root, image] = &mut room;
            let rest = write_image(whitening.map(), y, root, image);
            images.add(image);
            rest.map_or_else(
                || self.ln_kernel(y, y.is_inverted()),
                |rest| self.ln_kernel_beside(rest, y),
            )
        })?;
        let products = Products::Dense(images.value());
        let whitened = Whitened::new(whitening, data.len() as f64 * self.dof(), products);
        Ok((ln_likelihood, WishartGradient { whitened, sum, dof }))
    }

    /// The log-likelihood of `data`, the sum of the draws and the gradient in ν. If `of_inverses`, the
    /// draws are the data's inverses. `ln_kernel` is called once for each of the data, and gives that of its draw.
    fn sum_over(
        &self,
        data: &[Spd<D>],
        of_inverses: bool,
        ln_kernel: &mut dyn FnMut(&Spd<D>) -> f64,
    ) -> Result<(f64, Products<D>, f64)> {
        let (scale, dim) = (self.held_scale(), self.dim());
        let (mut ln_likelihood, mut ln_ratios) = (Sum::default(), Sum::default());
        let (mut sum, mut term) = (
            Total::new(scale.dim_generic()),
            square_zeros(scale.dim_generic()),
        );
        for (index, point) in data.iter().enumerate() {
            if point.dim() != dim {
                check::dimension(&format!("data[{index}]"), point.dim(), dim)?;
            }
            ln_likelihood.add(ln_kernel(point) - self.jacobian_power() * point.ln_det());
            let inverse = of_inverses.then(|| point.inverse());
            let draw = inverse.as_ref().unwrap_or(point);
            ln_ratios.add(self.ln_root_of_ratio(draw));
            if draw.is_inverted() {
                sum.add(&draw.to_matrix());
            } else {
                write_lower_square(draw.triangle(), term.as_mut_slice());
                sum.add(&term);
            }
        }
        // E ln |Y/νS| is the sum of ψ(a − h) − ln a over the axes, for a = ν/2.
        let gap = |(h, shape)| digamma_less_ln(shape) - ln_1p_quotient(h, shape);
        let expected: f64 = self.shapes().map(gap).sum();
        let dof = ln_ratios.value() - 0.5 * data.len() as f64 * saturated(expected);
        Ok((
            finite(ln_likelihood.value())?,
            Products::Dense(sum.value()),
            dof,
        ))
    }

    /// ½ ln |Y/νS|, as one product. A difference of log-determinants would cancel at large ν.
    fn ln_root_of_ratio(&self, y: &Spd<D>) -> f64 {
        let (scale, shrink) = (self.held_scale(), self.dof().sqrt().recip());
        let power = |root: f64, inverted| if inverted { root.recip() } else { root };
        let factors = y.roots().zip(scale.roots()).flat_map(|(own, reference)| {
            [
                power(own, y.is_inverted()),
                power(reference, !scale.is_inverted()),
                shrink,
            ]
        });
        match ln_product(factors) {
            ln_root if ln_root.is_finite() => ln_root,
            // A root too small to invert.
            _ => 0.5 * (y.ln_det() - scale.ln_det()) + y.dim() as f64 * shrink.ln(),
        }
    }
}

/// Writes the `image` WYWᵀ, for a lower `map` W. No triangle is inverted if the other can be solved by it.
///
/// If W solves and Y is held by its factor C, it returns the sum of the squares below the diagonal of the
/// `root` WC, so that the density need not solve again.
fn write_image<D: Dim>(
    map: Triangle<'_>,
    y: &Spd<D>,
    root: &mut OMatrix<f64, D, D>,
    image: &mut OMatrix<f64, D, D>,
) -> Option<f64>
where
    DefaultAllocator: Allocate<D>,
{
    if y.is_inverted() {
        let (dim, own) = (y.dim_generic(), y.colouring());
        let terms = match map.solve {
            true => product(dim, [own, map], Orientation::Columns),
            false => product(dim, [map.transpose(), own.transpose()], Orientation::Rows),
        };
        *image = Products::Terms(terms, map.dim).to_matrix();
        return None;
    }
    let root = root.as_mut_slice();
    root.copy_from_slice(y.held().as_slice());
    multiply_left(map, root);
    write_lower_square(Triangle::new(root, map.dim), image.as_mut_slice());
    root.iter_mut().step_by(map.dim + 1).for_each(|x| *x = 0.0);
    map.solve.then(|| squared_length(root))
}

/// The identity, with each of the `maps` applied in turn to its rows or its columns.
fn product<D: Dim, const N: usize>(
    dim: D,
    maps: [Triangle<'_>; N],
    side: Orientation,
) -> OMatrix<f64, D, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut matrix = OMatrix::<f64, D, D>::identity_generic(dim, dim);
    for map in maps {
        transform(map, PointsMut::new(&mut matrix, side), Shape::Dense);
    }
    matrix
}

/// A sum of matrices that keeps what its additions round off. At large ν, the gradient is the small
/// difference between such a sum and its mean.
struct Total<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    rounded: OMatrix<f64, D, D>,
    lost: OMatrix<f64, D, D>,
}

impl<D: Dim> Total<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn new(dim: D) -> Self {
        Self {
            rounded: square_zeros(dim),
            lost: square_zeros(dim),
        }
    }

    fn add(&mut self, term: &OMatrix<f64, D, D>) {
        let sums = (self.rounded.as_mut_slice().iter_mut()).zip(self.lost.as_mut_slice());
        let entries = sums.zip(term.as_slice());
        with_fused(
            #[inline(always)]
            || {
                for ((rounded, lost), &x) in entries {
                    let sum = Double::sum(*rounded, x);
                    (*rounded, *lost) = (sum.high, *lost + sum.low);
                }
            },
        );
    }

    fn value(self) -> OMatrix<f64, D, D> {
        self.rounded + self.lost.map(finite_or_zero)
    }
}

/// The gradient of an [`InverseWishart`]'s log-likelihood.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let prior = InverseWishart::new(4.0, matrix![2.0, 0.6; 0.6, 1.0])?;
/// let (_, gradient) = prior.ln_likelihood_with_gradient(&[prior.scale().scaled(0.25)?])?;
/// assert!(gradient.factor().norm() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseWishartGradient<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    /// Ψ = LLᵀ.
    whitening: Whitening<D>,
    /// Nν.
    weight: f64,
    /// The sum of Y⁻¹L over the data. Multiplying their `sum` by L would square the condition.
    solved: OMatrix<f64, D, D>,
    /// The sum of the data's inverses.
    sum: Products<D>,
    dof: f64,
}

impl<D: Dim> InverseWishartGradient<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// In the degrees of freedom ν.
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// In the scale Ψ: the symmetric G with d ln p = tr(G dΨ).
    pub fn scale(&self) -> OMatrix<f64, D, D> {
        let inverse = self.whitening.matrix.inverse();
        self.sum.half_shortfall(self.weight, &inverse)
    }

    /// In the lower triangle of the scale's [`cholesky`](Spd::cholesky), with zeros above.
    pub fn factor(&self) -> OMatrix<f64, D, D> {
        // The log-likelihood is Nν Σ ln Lᵢᵢ − ½ Σ tr(LᵀY⁻¹L) and a constant.
        let mut gradient = -&self.solved;
        self.whitening.add_over_roots(&mut gradient, self.weight);
        gradient
    }
}

impl<D: Dim> InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The log-likelihood of the matrices in `data`, and its gradient in the parameters. It takes
    /// O(ND³) time.
    pub fn ln_likelihood_with_gradient(
        &self,
        data: &[Spd<D>],
    ) -> Result<(f64, InverseWishartGradient<D>)> {
        let whitening = Whitening::by_factor(self.scale());
        let dim = whitening.matrix.dim_generic();
        let (lower, mut solved) = (
            product(dim, [whitening.map().inverse()], Orientation::Columns),
            Total::new(dim),
        );
        let (ln_likelihood, sum, dof) = self.inverse.sum_over(data, true, &mut |y| {
            let mut term = lower.clone();
            y.map_columns(Map::Solve, PointsMut::new(&mut term, Orientation::Columns));
            solved.add(&term);
            self.inverse.ln_kernel(y, !y.is_inverted())
        })?;
        let gradient = InverseWishartGradient {
            whitening,
            weight: data.len() as f64 * self.dof(),
            solved: solved.value(),
            sum,
            dof,
        };
        Ok((ln_likelihood, gradient))
    }
}
