//! Models and arguments of one dimension, with one argument of each call held at chosen strides.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bartlett::nalgebra::{
    DMatrix, DMatrixView, DMatrixViewMut, DVectorView, DVectorViewMut, Dyn, U1,
};
use bartlett::prelude::*;

use crate::support::{inputs, rng};

pub type View = DMatrixView<'static, f64, Dyn, Dyn>;
pub type Column<T = f64> = DVectorView<'static, T, Dyn, Dyn>;

/// The strides of a matrix of so many rows and columns.
pub type Strides = fn(usize, usize) -> (usize, usize);

pub const DENSE: Strides = |rows, _| (1, rows);

/// Which argument of a call has the `strides`. If it `is_copied`, it is a dense copy of that view.
#[derive(Clone, Copy)]
pub struct Holding {
    pub argument: usize,
    pub strides: Strides,
    pub is_copied: bool,
}

pub struct Case {
    pub dim: usize,
    pub count: usize,
    pub gaussian: MultivariateGaussian,
    pub by_precision: MultivariateGaussian,
    pub t: MultivariateT,
    pub diagonal: DiagonalGaussian,
    pub low_rank: LowRankGaussian,
    pub degenerate: DegenerateGaussian,
    pub wishart: Wishart,
    pub inverse_wishart: InverseWishart,
    pub prior: GaussianWishart,
    pub diagonal_prior: DiagonalGaussianGamma,
    pub regression: MatrixGaussianInverseWishart,
    pub dirichlet: Dirichlet,
    pub spd: Spd,
    pub stats: GaussianStats,
    covariance: DMatrix<f64>,
    holding: Mutex<Holding>,
    held: AtomicUsize,
}

impl Case {
    pub fn new(dim: usize, count: usize) -> bartlett::Result<Self> {
        let rng = &mut rng(dim as u64);
        let (mean, covariance) = (
            inputs::vector(rng, dim),
            inputs::positive_definite(rng, dim),
        );
        let (spd, variances) = (Spd::new(&covariance)?, inputs::positive_vector(rng, dim));
        let (factor, dof) = (inputs::matrix(rng, dim, dim.div_ceil(2)), dim as f64 + 3.5);
        let (wishart, inverse_wishart) = (
            Wishart::from_scale(dof, &spd)?,
            InverseWishart::new(dof, &spd)?,
        );
        Ok(Self {
            dim,
            count,
            gaussian: MultivariateGaussian::from_covariance(&mean, &spd)?,
            by_precision: MultivariateGaussian::from_precision(&mean, &spd)?,
            t: MultivariateT::new(4.5, &mean, &spd)?,
            diagonal: DiagonalGaussian::from_variances(&mean, &variances)?,
            low_rank: LowRankGaussian::new(&mean, &factor, &variances)?,
            degenerate: DegenerateGaussian::from_factor(&mean, &factor)?,
            prior: GaussianWishart::new(&mean, 0.7, wishart.clone())?,
            diagonal_prior: DiagonalGaussianGamma::new(&mean, 0.7, 2.5, &variances)?,
            regression: MatrixGaussianInverseWishart::new(
                &covariance,
                &spd,
                inverse_wishart.clone(),
            )?,
            dirichlet: Dirichlet::new(&variances)?,
            stats: GaussianStats::from_rows(&inputs::matrix(rng, 2 * dim + 5, dim))?,
            wishart,
            inverse_wishart,
            spd,
            covariance,
            holding: Mutex::new(Holding {
                argument: 0,
                strides: DENSE,
                is_copied: false,
            }),
            held: AtomicUsize::new(0),
        })
    }

    /// Starts a call.
    pub fn hold(&self, holding: Holding) {
        *self.holding.lock().unwrap() = holding;
        self.held.store(0, Relaxed);
    }

    /// How many arguments the call has asked for.
    pub fn arguments(&self) -> usize {
        self.held.load(Relaxed)
    }

    fn next(&self) -> (Strides, bool) {
        let holding = *self.holding.lock().unwrap();
        match self.held.fetch_add(1, Relaxed) == holding.argument {
            true => (holding.strides, holding.is_copied),
            false => (DENSE, false),
        }
    }

    /// Memory for the next argument, and its strides. Whatever lies outside the view is `poison`.
    fn place<T: Copy>(
        &self,
        (rows, columns): (usize, usize),
        entry: impl Fn(usize, usize) -> T,
        poison: T,
    ) -> (&'static [T], usize, usize) {
        let (strides, is_copied) = self.next();
        let (down, across) = strides(rows, columns);
        // At a row stride of 0, nalgebra's iterator takes a step across for each entry.
        let reach = if down == 0 { rows * columns } else { columns };
        let mut memory = vec![poison; rows * down + reach * across + 1];
        let places = || (0..columns).flat_map(|j| (0..rows).map(move |i| (i, j)));
        places().for_each(|(i, j)| memory[i * down + j * across] = entry(i, j));
        if is_copied {
            let copy = Vec::from_iter(places().map(|(i, j)| memory[i * down + j * across]));
            return (copy.leak(), 1, rows);
        }
        (memory.leak(), down, across)
    }

    pub fn view(&self, matrix: &DMatrix<f64>) -> View {
        let (memory, down, across) = self.place(matrix.shape(), |i, j| matrix[(i, j)], f64::NAN);
        View::from_slice_with_strides(memory, matrix.nrows(), matrix.ncols(), down, across)
    }

    pub fn column(&self, length: usize, entry: impl Fn(usize) -> f64) -> Column {
        let (memory, down, across) = self.place((length, 1), |i, _| entry(i), f64::NAN);
        Column::from_slice_with_strides_generic(memory, Dyn(length), U1, Dyn(down), Dyn(across))
    }

    pub fn counts(&self, length: usize) -> Column<u64> {
        let (memory, down, across) = self.place((length, 1), |i, _| 1 + i as u64 % 2, 1000);
        Column::from_slice_with_strides_generic(memory, Dyn(length), U1, Dyn(down), Dyn(across))
    }

    pub fn matrix(&self, rows: usize, columns: usize) -> View {
        self.view(&inputs::matrix(
            &mut rng(self.arguments() as u64),
            rows,
            columns,
        ))
    }

    pub fn rows(&self) -> View {
        self.matrix(self.count, self.dim)
    }

    pub fn columns(&self) -> View {
        self.matrix(self.dim, self.count)
    }

    pub fn square(&self) -> View {
        self.view(&self.covariance)
    }

    /// A vector between 0.1 and 0.9, which suits most arguments.
    pub fn list(&self, length: usize) -> Column {
        let shift = self.arguments() as f64;
        self.column(length, |i| 0.5 + 0.4 * (shift + 1.7 * i as f64).sin())
    }

    pub fn x(&self) -> Column {
        self.list(self.dim)
    }

    pub fn weights(&self) -> Column {
        self.list(self.count)
    }

    /// The corner of a box that bounds only three axes, so that it is quick to integrate.
    pub fn corner(&self, sign: f64) -> Column {
        self.column(self.dim, |i| {
            sign * if i + 3 < self.dim { f64::INFINITY } else { 2.5 }
        })
    }

    /// Has `body` change a matrix, and returns the matrix with its result. Nothing else is written.
    pub fn changed<T>(
        &self,
        mut matrix: DMatrix<f64>,
        body: impl FnOnce(&mut DMatrixViewMut<f64, Dyn, Dyn>) -> T,
    ) -> (DMatrix<f64>, T) {
        let ((strides, is_copied), (rows, columns)) = (self.next(), matrix.shape());
        let (down, across) = match strides(rows, columns) {
            // nalgebra makes no mutable view whose entries overlap.
            (down, across)
                if is_copied || (down == 0 && rows > 1) || (across == 0 && columns > 1) =>
            {
                (1, rows)
            }
            strides => strides,
        };
        let mut memory = vec![7e77; rows * down + columns * across + 1];
        let mut view =
            DMatrixViewMut::from_slice_with_strides_mut(&mut memory, rows, columns, down, across);
        (0..matrix.len()).for_each(|i| view[i] = matrix[i]);
        let result = body(&mut view);
        (0..matrix.len()).for_each(|i| matrix[i] = std::mem::replace(&mut view[i], 7e77));
        assert!(memory.iter().all(|&x| x == 7e77));
        (matrix, result)
    }

    /// [`changed`](Self::changed), for a vector.
    pub fn filled<T>(
        &self,
        length: usize,
        body: impl FnOnce(&mut DVectorViewMut<f64, Dyn, Dyn>) -> T,
    ) -> (DMatrix<f64>, T) {
        let start = DMatrix::from_fn(length, 1, |i, _| (i as f64).sin());
        self.changed(start, |matrix| body(&mut matrix.column_mut(0)))
    }

    pub fn mixture(&self) -> bartlett::Result<Mixture<MultivariateGaussian>> {
        Mixture::new(
            self.list(2),
            vec![self.gaussian.clone(), self.by_precision.clone()],
        )
    }

    /// N×D points that lack a few entries.
    pub fn with_gaps(&self) -> DMatrix<f64> {
        let rows = inputs::matrix(&mut rng(1), self.count, self.dim);
        rows.map_with_location(|i, j, x| {
            if (i % 4 + 2 * j) % 5 == 1 {
                f64::NAN
            } else {
                x
            }
        })
    }

    /// D(D + 1)/2.
    pub fn triangle(&self) -> usize {
        self.dim * (self.dim + 1) / 2
    }
}
