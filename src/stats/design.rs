//! The sums of a regression's rows \[x y\], with room for a factor of them.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector, U1};

use super::{Factor, Flat, Header, Sums, SumsMut};
use crate::check;
use crate::error::Result;
use crate::kernel::{AXIS_ROWS, substitute_back, with_doubles, with_scratch};
use crate::linalg::{Allocate, nan_to_infinity};
use crate::special::{Double, Doubles};

/// The numbers for each axis: those of the sums, and the factor's error bound.
type PerAxis = [f64; AXIS_ROWS + 1];

/// The numbers for each pair of axes: one for the sums, and two for the factor.
type PerPair = [f64; 3];

/// A fixed size cannot name k + p. So the numbers lie in blocks of sizes that it can name, and are
/// copied to one run of memory for each use. With a dynamic k the first block holds them all.
#[derive(Clone)]
pub(crate) struct Design<K: Dim, P: Dim>
where
    DefaultAllocator: Allocate<K, P>,
{
    pub header: Header,
    shape: (usize, usize),
    axes: (OVector<PerAxis, K>, OVector<PerAxis, P>),
    squares: (OMatrix<PerPair, K, K>, OMatrix<PerPair, P, P>),
    oblongs: [OMatrix<PerPair, K, P>; 2],
}

impl<K: Dim, P: Dim> Design<K, P>
where
    DefaultAllocator: Allocate<K, P>,
{
    /// Zeros. Errors give the two sizes these `names`.
    pub fn new(names: [&str; 2], k: K, p: P) -> Result<Self> {
        for (name, size) in names.into_iter().zip([k.value(), p.value()]) {
            check::not_empty(name, size)?;
            check::allocatable(name, size, size)?;
            check::allocatable(name, size, 3 * size)?;
        }
        let (axis, pair) = (PerAxis::default(), PerPair::default());
        let shape = (k.value(), p.value());
        let (mut first, mut k, mut p) = (k, k, p);
        if K::try_to_usize().is_none() {
            first = K::from_usize(length(shape.0 + shape.1).div_ceil(axis.len()));
            (k, p) = (
                K::from_usize(0),
                P::from_usize(P::try_to_usize().unwrap_or(0)),
            );
        }
        Ok(Self {
            header: Header::default(),
            shape,
            axes: (
                OVector::<_, K>::repeat_generic(first, U1, axis),
                OVector::<_, P>::repeat_generic(p, U1, axis),
            ),
            squares: (
                OMatrix::<_, K, K>::repeat_generic(k, k, pair),
                OMatrix::<_, P, P>::repeat_generic(p, p, pair),
            ),
            oblongs: [(); 2].map(|()| OMatrix::<_, K, P>::repeat_generic(k, p, pair)),
        })
    }

    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// k + p.
    pub fn size(&self) -> usize {
        self.shape().0 + self.shape().1
    }

    /// Runs `body` on a copy of the sums and the factor.
    pub fn with_copy<T>(&self, body: impl FnOnce(&mut SumsMut<'_>, &mut Factor<'_>) -> T) -> T {
        with_scratch(length(self.size()), |flat| {
            self.copy_to(flat);
            lend(self.size(), &mut self.header.clone(), flat, body)
        })
    }

    /// Runs `body` on the sums.
    pub fn with_sums<T>(&self, body: impl FnOnce(Sums<'_>) -> T) -> T {
        let size = self.size();
        self.with_first(size * (AXIS_ROWS + 1 + size), |flat| {
            body(sums_in(size, &self.header, flat))
        })
    }

    /// Runs `body` on the factor's triangle.
    pub fn with_lower<T>(&self, body: impl FnOnce(Doubles<'_>) -> T) -> T {
        let size = self.size();
        self.with_first(length(size), |flat| {
            body(Double::halves(&flat[flat.len() - 2 * size * size..]))
        })
    }

    /// Runs `body` on the first `count` numbers.
    fn with_first<T>(&self, count: usize, body: impl FnOnce(&[f64]) -> T) -> T {
        if let Some(flat) = self.axes.0.numbers().get(..count) {
            return body(flat);
        }
        with_scratch(count, |flat| {
            self.copy_to(flat);
            body(flat)
        })
    }

    /// Copies as many of the numbers as fit.
    fn copy_to(&self, mut flat: &mut [f64]) {
        let ((a, b), (c, d), [e, f]) = (&self.axes, &self.squares, &self.oblongs);
        for block in [a as &dyn Flat, b, c, d, e, f].map(Flat::numbers) {
            let own;
            (own, flat) = flat.split_at_mut(block.len().min(flat.len()));
            own.copy_from_slice(&block[..own.len()]);
        }
    }

    /// Makes a `change`, unless it fails.
    pub fn revise<T>(
        &mut self,
        change: impl FnOnce(&mut SumsMut<'_>, &mut Factor<'_>) -> Result<T>,
    ) -> Result<T> {
        self.revise_beside(|_, sums, factor| change(sums, factor))
    }

    /// [`revise`](Self::revise), for a change that may look at the sums as they were before.
    pub fn revise_beside<T>(
        &mut self,
        change: impl FnOnce(Sums<'_>, &mut SumsMut<'_>, &mut Factor<'_>) -> Result<T>,
    ) -> Result<T> {
        let (size, header) = (self.size(), self.header);
        with_scratch(length(size), |saved| {
            self.copy_to(saved);
            let before = sums_in(size, &header, saved);
            self.change(|sums, factor| change(before, sums, factor))
                .inspect_err(|_| {
                    self.header = header;
                    self.copy_from(saved);
                })
        })
    }

    /// Makes a change that is not undone if it fails.
    pub fn change<T>(&mut self, body: impl FnOnce(&mut SumsMut<'_>, &mut Factor<'_>) -> T) -> T {
        let size = self.size();
        if K::try_to_usize().is_none() {
            let flat = &mut self.axes.0.numbers_mut()[..length(size)];
            return lend(size, &mut self.header, flat, body);
        }
        with_scratch(length(size), |flat| {
            self.copy_to(flat);
            let result = lend(size, &mut self.header, flat, body);
            self.copy_from(flat);
            result
        })
    }

    fn copy_from(&mut self, mut flat: &[f64]) {
        let ((a, b), (c, d), [e, f]) = (&mut self.axes, &mut self.squares, &mut self.oblongs);
        for block in [a as &mut dyn Flat, b, c, d, e, f].map(Flat::numbers_mut) {
            let own;
            (own, flat) = flat.split_at(block.len().min(flat.len()));
            block[..own.len()].copy_from_slice(own);
        }
    }
}

/// The numbers of a design of this `size`: the axes, the factor's error bound, the products and the factor.
fn length(size: usize) -> usize {
    size * (AXIS_ROWS + 1 + 3 * size)
}

fn sums_in<'a>(size: usize, header: &'a Header, flat: &'a [f64]) -> Sums<'a> {
    let (rows, rest) = flat.split_at(AXIS_ROWS * size);
    Sums::new(header, rows, &rest[size..])
}

fn lend<T>(
    size: usize,
    header: &mut Header,
    flat: &mut [f64],
    body: impl FnOnce(&mut SumsMut<'_>, &mut Factor<'_>) -> T,
) -> T {
    let (rows, rest) = flat.split_at_mut(AXIS_ROWS * size);
    let (error_bound, rest) = rest.split_at_mut(size);
    let (cross, lower) = rest.split_at_mut(size * size);
    body(
        &mut SumsMut::new(header, rows, cross),
        &mut Factor {
            lower: Double::halves_mut(lower),
            error_bound,
        },
    )
}

/// Writes the k×p coefficients B of the factor of \[X Y\]ᵀ\[X Y\], whose first `k` pivots are positive.
pub(crate) fn solve_coefficients(factor: &Factor<'_>, k: usize, out: &mut [f64]) -> Result<()> {
    let (size, lower) = (factor.dim(), factor.lower.tail(0));
    with_doubles(k, |mut solved| {
        for (response, column) in (k..).zip(out.chunks_exact_mut(k)) {
            solved.update(|j, _| lower.get(response + j * size));
            substitute_back(lower, size, solved.reborrow());
            column.copy_from_slice(solved.high);
        }
    });
    out.iter()
        .try_for_each(|&x| check::finite("a coefficient", nan_to_infinity(x)).map(drop))
}
