//! The gradient of −½ (n ln |Σ| + tr Σ⁻¹S) in Σ, which the Gaussian, the t and the Wishart share.
//!
//! With W the whitening of Σ and M = WSWᵀ, it is ½ Wᵀ(M − nI)W. M is made from whitened vectors, never
//! from S, whose rounding would cost twice the digits.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use crate::kernel::{
    Orientation, Points, PointsMut, Reweighting, Shape, Triangle, add_lower_product, dot, mirror,
    multiply_left, times_transpose, transform, with_scratch,
};
use crate::linalg::{Allocate, Spd, saturate, square_zeros};

/// Whether so few vectors are cheaper to keep apart than to multiply out.
pub(super) fn are_few(dim: usize, count: usize) -> bool {
    count <= (dim / 16).max(1)
}

/// Writes the lower triangle of Σ (Mv)(Mv)ᵀ over `zeros`, for `vectors` that lie end to end.
fn write_images(map: Triangle<'_>, vectors: &[f64], zeros: &mut [f64]) {
    let dim = map.dim;
    let is_lower = |square: &[f64]| {
        let mut columns = square.chunks_exact(dim).enumerate();
        columns.all(|(j, column)| column[..j].iter().fold(true, |all, &x| all & (x == 0.0)))
    };
    if map.transposed || !vectors.get(..zeros.len()).is_some_and(is_lower) {
        return with_scratch(2 * dim, |scratch| {
            let ((centre, sum), dof) = (scratch.split_at_mut(dim), f64::INFINITY);
            let points = Points::from_slice(vectors, dim, Orientation::Columns);
            Reweighting { map, centre, dof }.add_moments(points, sum, zeros);
        });
    }
    // The first D vectors are a factor. Its image is lower too, and costs a third as much.
    with_scratch(vectors.len(), |images| {
        images.copy_from_slice(vectors);
        let (lower, rest) = images.split_at_mut(zeros.len());
        multiply_left(map, lower);
        times_transpose(Triangle::new(lower, dim), zeros);
        rest.chunks_exact_mut(dim)
            .for_each(|image| map.apply(image));
        add_lower_product(rest, rest, dim, zeros);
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
    /// The sum itself.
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

    /// Those of the images under `map` of any number of vectors, which lie end to end.
    pub(super) fn of_images(dim: D, map: Triangle<'_>, vectors: &[f64]) -> Self {
        let count = vectors.len() / map.dim;
        if are_few(map.dim, count) {
            return Self::from_terms(dim, count, |images| {
                images.copy_from_slice(vectors);
                let images = PointsMut::from_slice(images, map.dim, Orientation::Columns);
                transform(map, images, Shape::Dense);
            });
        }
        let mut products = square_zeros(dim);
        write_images(map, vectors, products.as_mut_slice());
        mirror(products.as_mut_slice(), map.dim);
        Self::Dense(products)
    }

    /// The numbers that are held: the vectors, end to end, or the sum.
    pub(super) fn entries(&self) -> &[f64] {
        match self {
            Self::Terms(terms, count) => &terms.as_slice()[..terms.nrows() * count],
            Self::Dense(sum) => sum.as_slice(),
        }
    }

    pub(super) fn trace(&self) -> f64 {
        match self {
            Self::Dense(sum) => sum.trace(),
            _ => dot(self.entries(), self.entries()),
        }
    }

    /// The sum as a symmetric matrix.
    pub(super) fn to_matrix(&self, dim: D) -> OMatrix<f64, D, D> {
        let (vectors, size) = (self.entries(), dim.value());
        let mut sum = match self {
            Self::Dense(sum) => return sum.clone(),
            Self::Terms(..) => square_zeros(dim),
        };
        if are_few(size, vectors.len() / size) {
            add_lower_product(vectors, vectors, size, sum.as_mut_slice());
        } else {
            let identity = OMatrix::<f64, D, D>::identity_generic(dim, dim);
            write_images(
                Triangle::new(identity.as_slice(), size),
                vectors,
                sum.as_mut_slice(),
            );
        }
        mirror(sum.as_mut_slice(), size);
        sum
    }

    /// ½ (nA − Σ vvᵀ). For A = Σ it is the gradient in the precision.
    pub(super) fn half_shortfall(&self, weight: f64, a: &Spd<D>) -> OMatrix<f64, D, D> {
        halved(a.to_matrix() * weight - self.to_matrix(a.dim_generic()))
    }
}

/// A matrix Σ, the weight n of its log-determinant, and the whitened products M.
#[derive(Clone, Debug)]
pub(super) struct Whitened<D: Dim>
where
    DefaultAllocator: Allocate<D>,
{
    pub matrix: Spd<D>,
    pub weight: f64,
    pub products: Products<D>,
}

impl<D: Dim> Whitened<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Wᵀ.
    fn pull_back(&self) -> Triangle<'_> {
        self.matrix.colouring().inverse().transpose()
    }

    /// The gradient in the centre, from the weighted sum of the whitened points.
    pub(super) fn in_centre(&self, mut sum: OVector<f64, D>) -> OVector<f64, D> {
        self.pull_back().apply(sum.as_mut_slice());
        saturate(sum.as_mut_slice());
        sum
    }

    /// The gradient in Σ.
    pub(super) fn in_matrix(&self) -> OMatrix<f64, D, D> {
        let (map, dim) = (self.pull_back(), self.matrix.dim());
        if let Products::Terms(..) = self.products {
            let inverse = self.matrix.inverse();
            let pulled = Products::of_images(inverse.dim_generic(), map, self.products.entries());
            return -pulled.half_shortfall(self.weight, &inverse);
        }
        let mut gradient = self.products.to_matrix(self.matrix.dim_generic());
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

    /// The gradient in L, for Σ = LLᵀ: the lower triangle of WᵀMQ, less n/Lᵢᵢ on the diagonal.
    ///
    /// The rotation Q is the identity unless Σ is held by its inverse. It is applied first, and as
    /// Qᵀ = L⁻¹W⁻¹: as WL, or after Wᵀ, it would cost what going round by the matrix does.
    pub(super) fn in_factor(&self) -> OMatrix<f64, D, D> {
        let (map, direct) = (self.pull_back(), self.matrix.in_form(false));
        let dim = self.matrix.dim_generic();
        let rotation = [self.matrix.colouring(), direct.triangle().inverse()];
        let rotation = if self.matrix.is_inverted() {
            &rotation[..]
        } else {
            &[]
        };
        let mut gradient;
        if let Products::Terms(..) = self.products {
            let image = |terms: &Products<D>, map| Products::of_images(dim, map, terms.entries());
            let left = image(&self.products, map);
            let right = rotation
                .iter()
                .fold(self.products.clone(), |terms, &map| image(&terms, map));
            gradient = square_zeros(dim);
            add_lower_product(
                left.entries(),
                right.entries(),
                map.dim,
                gradient.as_mut_slice(),
            );
        } else {
            gradient = self.products.to_matrix(dim);
            for &map in rotation {
                transform(
                    map,
                    PointsMut::new(&mut gradient, Orientation::Rows),
                    Shape::Dense,
                );
            }
            let shape = if map.transposed {
                Shape::Symmetric
            } else {
                Shape::Dense
            };
            transform(
                map,
                PointsMut::new(&mut gradient, Orientation::Columns),
                shape,
            );
            gradient.fill_upper_triangle(0.0, 1);
        }
        add_over_roots(&mut gradient, -self.weight, &direct);
        gradient
    }
}

/// Adds `weight`/Lᵢᵢ to the diagonal of a lower-triangular `gradient`, and saturates it. That is the
/// gradient of `weight` · ln |L|, for the factor L that `direct` holds.
pub(super) fn add_over_roots<D: Dim>(
    gradient: &mut OMatrix<f64, D, D>,
    weight: f64,
    direct: &Spd<D>,
) where
    DefaultAllocator: Allocate<D>,
{
    let columns = gradient.as_mut_slice().chunks_exact_mut(direct.dim());
    for (j, (column, root)) in columns.zip(direct.roots()).enumerate() {
        column[j] += weight / root;
        saturate(&mut column[j..]);
    }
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
