//! The gradient of −½ (n ln |Σ| + tr Σ⁻¹S) in Σ, which the Gaussian, the t and the Wishart share.
//!
//! With W the whitening of Σ and M = WSWᵀ, it is ½ Wᵀ(M − nI)W. M is made from whitened vectors, never
//! from S, whose rounding would cost twice the digits.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::whitening::Whitening;
use crate::kernel::{
    Orientation, Points, PointsMut, Reweighting, Shape, Triangle, add_lower_product, dot,
    keep_when_freed, mirror, multiply_left, transform, with_fused, with_scratch,
    write_lower_square,
};
use crate::linalg::{Allocate, Spd, saturate, square_zeros};

/// Whether so few vectors are cheaper to keep apart than to multiply out.
pub(super) fn are_few(dim: usize, count: usize) -> bool {
    count <= (dim / 16).max(1)
}

/// Adds the lower triangle of Σ (Mv)(Mv)ᵀ to `products`, for `vectors` that lie end to end.
fn add_images(map: Triangle<'_>, vectors: &[f64], products: &mut [f64]) {
    with_scratch(2 * map.dim, |scratch| {
        let ((centre, sum), dof) = (scratch.split_at_mut(map.dim), f64::INFINITY);
        let points = Points::from_slice(vectors, map.dim, Orientation::Columns);
        Reweighting { map, centre, dof }.add_moments(points, sum, products);
    });
}

/// A sum of outer products, Σ vvᵀ.
#[derive(Clone, Debug)]
pub(super) enum Products<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    /// The vectors, as so many columns. A dynamic matrix has no others.
    Terms(OMatrix<f64, D, D>, usize),
    /// The columns of a lower triangle, and one more vector. A lower map keeps that shape, and so
    /// takes a third of the time.
    Factored(OMatrix<f64, D, D>, OVector<f64, D>),
    /// The lower triangle of the sum itself.
    Dense(OMatrix<f64, D, D>),
}

impl<D: Dim> Products<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// So many vectors, which `fill` writes end to end. A fixed size has room for D.
    pub(super) fn from_terms(dim: D, count: usize, fill: impl FnOnce(&mut [f64])) -> Self {
        let room = D::from_usize(D::try_to_usize().unwrap_or(count));
        let mut terms = OMatrix::<f64, D, D>::zeros_generic(dim, room);
        fill(&mut terms.as_mut_slice()[..count * dim.value()]);
        Self::Terms(terms, count)
    }

    /// The columns of a `lower` triangle, which may be empty, and a `last` vector.
    pub(super) fn from_factor(lower: &[f64], last: OVector<f64, D>) -> Self {
        let (dim, size) = (last.shape_generic().0, last.len());
        // A few rows leave most pivots zero, and their columns with them.
        let columns = lower.chunks_exact(size).enumerate();
        let columns = columns.filter_map(|(j, column)| (column[j] != 0.0).then_some(column));
        let count = columns.clone().count() + 1;
        if !are_few(size, count) {
            return Self::Factored(OMatrix::from_column_slice_generic(dim, dim, lower), last);
        }
        Self::from_terms(dim, count, |terms| {
            let vectors = columns.chain([last.as_slice()]);
            (terms.chunks_exact_mut(size).zip(vectors)).for_each(|(to, v)| to.copy_from_slice(v));
        })
    }

    fn dim(&self) -> D {
        let (Self::Terms(matrix, _) | Self::Factored(matrix, _) | Self::Dense(matrix)) = self;
        matrix.shape_generic().0
    }

    /// The vectors, end to end in two runs.
    fn vectors(&self) -> [&[f64]; 2] {
        match self {
            Self::Terms(terms, count) => [&terms.as_slice()[..terms.nrows() * count], &[]],
            Self::Factored(lower, last) => [lower.as_slice(), last.as_slice()],
            Self::Dense(_) => unreachable!("the vectors have been multiplied out"),
        }
    }

    /// Those of the vectors' images under `map`.
    pub(super) fn mapped(&self, map: Triangle<'_>) -> Self {
        let mut images;
        match self {
            Self::Terms(_, count) if are_few(map.dim, *count) => {
                Self::from_terms(self.dim(), *count, |images| {
                    images.copy_from_slice(self.vectors()[0]);
                    let images = PointsMut::from_slice(images, map.dim, Orientation::Columns);
                    transform(map, images, Shape::Dense);
                })
            }
            Self::Factored(lower, last) if !map.transposed => {
                let mut last = last.clone();
                images = lower.clone();
                multiply_left(map, images.as_mut_slice());
                map.apply(last.as_mut_slice());
                Self::Factored(images, last)
            }
            _ => {
                images = square_zeros(self.dim());
                for vectors in self.vectors().into_iter().filter(|run| !run.is_empty()) {
                    add_images(map, vectors, images.as_mut_slice());
                }
                Self::Dense(images)
            }
        }
    }

    pub(super) fn trace(&self) -> f64 {
        match self {
            Self::Dense(sum) => sum.trace(),
            _ => self.vectors().into_iter().map(squared_length).sum(),
        }
    }

    /// The sum's lower triangle. What lies above it is arbitrary.
    fn to_lower(&self) -> OMatrix<f64, D, D> {
        let (dim, size) = (self.dim(), self.dim().value());
        let (mut sum, vectors) = match self {
            Self::Dense(sum) => return sum.clone(),
            Self::Factored(lower, last) => {
                let mut sum = square_zeros(dim);
                write_lower_square(Triangle::new(lower.as_slice(), size), sum.as_mut_slice());
                (sum, last.as_slice())
            }
            Self::Terms(..) => (square_zeros(dim), self.vectors()[0]),
        };
        if are_few(size, vectors.len() / size) {
            add_lower_product(vectors, vectors, size, sum.as_mut_slice());
        } else {
            let identity = OMatrix::<f64, D, D>::identity_generic(dim, dim);
            let identity = Triangle::new(identity.as_slice(), size);
            add_images(identity, vectors, sum.as_mut_slice());
        }
        sum
    }

    /// The sum as a symmetric matrix.
    pub(super) fn to_matrix(&self) -> OMatrix<f64, D, D> {
        let mut sum = self.to_lower();
        mirror(sum.as_mut_slice(), self.dim().value());
        sum
    }

    /// ½ (nA − Σ vvᵀ). For A = Σ it is the gradient in the precision.
    pub(super) fn half_shortfall(&self, weight: f64, a: &Spd<D>) -> OMatrix<f64, D, D> {
        halved(a.to_matrix() * weight - self.to_matrix())
    }
}

/// A matrix Σ, the weight n of its log-determinant, and the whitened products M.
#[derive(Clone, Debug)]
pub(super) struct Whitened<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    pub whitening: Whitening<D>,
    pub weight: f64,
    pub products: Products<D>,
}

impl<D: Dim> Whitened<D>
where
    DefaultAllocator: Allocate<D>,
{
    pub(super) fn new(whitening: Whitening<D>, weight: f64, products: Products<D>) -> Self {
        if D::try_to_usize().is_none() {
            // Each step of a sampler makes and frees the family, its gradient and some forms.
            keep_when_freed(8 * whitening.matrix.held().len());
        }
        Self {
            whitening,
            weight,
            products,
        }
    }

    /// Wᵀ.
    fn pull_back(&self) -> Triangle<'_> {
        self.whitening.map().transpose()
    }

    /// The gradient in the centre, from the weighted sum of the whitened points.
    pub(super) fn in_centre(&self, mut sum: OVector<f64, D>) -> OVector<f64, D> {
        self.pull_back().apply(sum.as_mut_slice());
        saturate(sum.as_mut_slice());
        sum
    }

    /// The gradient in Σ.
    pub(super) fn in_matrix(&self) -> OMatrix<f64, D, D> {
        let (map, dim) = (self.pull_back(), self.whitening.matrix.dim());
        if let Products::Terms(..) = self.products {
            let inverse = self.whitening.matrix.inverse();
            let pulled = self.products.mapped(map);
            return -pulled.half_shortfall(self.weight, &inverse);
        }
        let mut gradient = self.products.to_matrix();
        (0..dim).for_each(|i| gradient[(i, i)] -= self.weight);
        // The second side writes only the lower triangle.
        let mut sides = [Orientation::Columns, Orientation::Rows];
        sides.rotate_left(usize::from(map.transposed));
        for (side, shape) in sides.into_iter().zip([Shape::Dense, Shape::Symmetric]) {
            transform(map, PointsMut::new(&mut gradient, side), shape);
        }
        mirror(gradient.as_mut_slice(), dim);
        halved(gradient)
    }

    /// The gradient in L, where Σ = LLᵀ and W = L⁻¹: the lower triangle of WᵀM, less n/Lᵢᵢ on the diagonal.
    pub(super) fn in_factor(&self) -> OMatrix<f64, D, D> {
        let map = self.pull_back();
        let mut gradient;
        if let Products::Terms(..) = self.products {
            gradient = square_zeros(self.whitening.matrix.dim_generic());
            add_lower_product(
                self.products.mapped(map).vectors()[0],
                self.products.vectors()[0],
                map.dim,
                gradient.as_mut_slice(),
            );
        } else {
            // An upper map makes a lower triangle from a lower triangle.
            gradient = self.products.to_lower();
            let columns = PointsMut::new(&mut gradient, Orientation::Columns);
            transform(map, columns, Shape::Symmetric);
        }
        self.whitening.add_over_roots(&mut gradient, -self.weight);
        gradient
    }

    /// [`in_factor`](Self::in_factor) whatever W is, given the products before they were whitened.
    pub(super) fn in_factor_of(&self, products: &Products<D>) -> OMatrix<f64, D, D> {
        if !self.whitening.map().transposed {
            return self.in_factor();
        }
        let whitening = Whitening::by_factor(self.whitening.matrix.clone());
        let products = products.mapped(whitening.map());
        Self::new(whitening, self.weight, products).in_factor()
    }
}

pub(super) fn squared_length(x: &[f64]) -> f64 {
    with_fused(
        #[inline(always)]
        || dot(x, x),
    )
}

/// Half of the matrix, with what has overflowed replaced by the greatest float.
fn halved<D: Dim>(mut matrix: OMatrix<f64, D, D>) -> OMatrix<f64, D, D>
where
    DefaultAllocator: Allocate<D>,
{
    matrix *= 0.5;
    saturate(matrix.as_mut_slice());
    matrix
}
