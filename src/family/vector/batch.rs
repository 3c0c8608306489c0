//! The batch calls of the vector families, by rows and by columns.

use nalgebra::{DVector, Dyn, U1, VecStorage};

use crate::arguments::EntriesMut;
use crate::error::Result;
use crate::linalg::AsVectorMut;

/// A new vector of `count` results, which `fill` writes.
#[inline]
pub(crate) fn collect(
    count: usize,
    fill: impl FnOnce(EntriesMut<'_>) -> Result<()>,
) -> Result<DVector<f64>> {
    crate::check::allocatable("points", count, 1)?;
    let mut results = vec![0.0; count];
    fill(results.as_entries_mut())?;
    Ok(DVector::from_data(VecStorage::new(Dyn(count), U1, results)))
}

/// Writes a batch call that gives a number for each point, in its four forms. They forward to
/// `fn $method(&self, Points, EntriesMut) -> Result<()>`.
macro_rules! batch_values {
    ($what:literal, $method:ident: $columns:ident, $columns_into:ident, $rows:ident, $rows_into:ident) => {
        $crate::family::vector::batch_values!(@ $what, $method, $columns, $columns_into, Columns, "column of a D×N");
        $crate::family::vector::batch_values!(@ $what, $method, $rows, $rows_into, Rows, "row of an N×D");
    };
    (@ $what:literal, $method:ident, $owned:ident, $into:ident, $orientation:ident, $each:literal) => {
        #[doc = concat!($what, " of each ", $each, " [batch](crate::linalg::AsBatch). A NaN point gives NaN for that point alone.")]
        pub fn $owned(
            &self,
            points: &(impl $crate::linalg::AsBatch + ?Sized),
        ) -> $crate::Result<nalgebra::DVector<f64>> {
            use $crate::kernel::{Orientation, read_points_of};
            read_points_of("points", points, Orientation::$orientation, self.dim(), |points| {
                $crate::family::vector::batch::collect(points.count(), |out| self.$method(points, out))
            })
        }

        #[doc = concat!("[`", stringify!($owned), "`](Self::", stringify!($owned), "), into a buffer of length N.")]
        pub fn $into(
            &self,
            points: &(impl $crate::linalg::AsBatch + ?Sized),
            out: &mut (impl $crate::linalg::AsVectorMut + ?Sized),
        ) -> $crate::Result<()> {
            use $crate::kernel::{Orientation, read_points_of};
            read_points_of("points", points, Orientation::$orientation, self.dim(), |points| {
                self.$method(points, out.as_entries_mut().checked("out", points.count())?)
            })
        }
    };
}

/// Writes a family's batch densities and draws. They forward to `fn ln_pdf_batch`, as
/// [`batch_values`] describes, to `fn sample_batch(&self, &mut Rng, PointsMut) -> Result<()>`, and
/// to `fn dim_generic(&self) -> D`.
macro_rules! batch_calls {
    () => {
        $crate::family::vector::batch_values!("The log-density", ln_pdf_batch: ln_pdf_columns, ln_pdf_columns_into, ln_pdf_rows, ln_pdf_rows_into);
        $crate::family::vector::batch_calls!(draws);
    };
    (draws) => {
        $crate::family::vector::batch_calls!(@ sample_columns, sample_columns_into, Columns, "columns of a D×N", |dim, count| (dim, count), D, nalgebra::Dyn);
        $crate::family::vector::batch_calls!(@ sample_rows, sample_rows_into, Rows, "rows of an N×D", |dim, count| (count, dim), nalgebra::Dyn, D);
    };
    (@ $owned:ident, $into:ident, $orientation:ident, $all:literal, $shape:expr, $rows:ty, $columns:ty) => {
        #[doc = concat!("`count` draws, as the ", $all, " matrix.")]
        ///
        /// # Panics
        ///
        /// If no memory could hold them. The `_into` form takes a buffer, and returns a `Result`.
        #[track_caller]
        pub fn $owned<G: rand::Rng + ?Sized>(&self, rng: &mut G, count: usize) -> nalgebra::OMatrix<f64, $rows, $columns>
        where
            nalgebra::DefaultAllocator: nalgebra::allocator::Allocator<$rows, $columns>,
        {
            $crate::check::allocatable("count", count, self.dim()).unwrap_or_else(|error| panic!("{error}"));
            let (rows, columns) = ($shape)(self.dim_generic(), nalgebra::Dyn(count));
            let mut out = nalgebra::OMatrix::<f64, $rows, $columns>::zeros_generic(rows, columns);
            self.$into(rng, &mut out).expect("the matrix has the family's dimension");
            out
        }

        #[doc = concat!("Fills the ", $all, " [batch](crate::linalg::AsBatchMut) with draws.")]
        pub fn $into<G: rand::Rng + ?Sized>(
            &self,
            rng: &mut G,
            out: &mut (impl $crate::linalg::AsBatchMut + ?Sized),
        ) -> $crate::Result<()> {
            use $crate::kernel::{Orientation, write_points};
            write_points("out", out, Orientation::$orientation, self.dim(), |_, out| self.sample_batch(rng, out))
        }
    };
}

/// Writes the body of an `impl BatchDensity`, which forwards to the family's own calls.
macro_rules! batch_density {
    () => {
        $crate::family::vector::batch_density!(ln_pdf_columns, ln_pdf_columns_into);
        $crate::family::vector::batch_density!(ln_pdf_rows, ln_pdf_rows_into);
    };
    ($owned:ident, $into:ident) => {
        fn $owned(
            &self,
            points: &(impl $crate::linalg::AsBatch + ?Sized),
        ) -> $crate::Result<nalgebra::DVector<f64>> {
            Self::$owned(self, points)
        }

        fn $into(
            &self,
            points: &(impl $crate::linalg::AsBatch + ?Sized),
            out: &mut (impl $crate::linalg::AsVectorMut + ?Sized),
        ) -> $crate::Result<()> {
            Self::$into(self, points, out)
        }
    };
}

pub(crate) use {batch_calls, batch_density, batch_values};
