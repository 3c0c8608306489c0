//! The densities and responsibilities of a batch of points.

use nalgebra::{DMatrix, DVector};

use super::{Batched, Mixture};
use crate::arguments::EntriesMut;
use crate::check;
use crate::error::Result;
use crate::family::vector::{batch_density, batch_values};
use crate::kernel::{
    Components, MixturePass, Orientation, Points, Shares, read_points_of, with_slice_mut,
    write_points,
};
use crate::linalg::{AsBatch, AsBatchMut, AsVectorMut};
use crate::traits::BatchDensity;

/// Writes the calls that give a number for each point and component, in one orientation.
macro_rules! matrix_calls {
    (
        $orientation:ident, $each:literal, $shape:literal:
        $scores:ident, $scores_into:ident, $shares:ident, $shares_into:ident
    ) => {
        #[doc = concat!("The log-density of each ", $each, " batch under each component, as ", $shape, ".")]
        ///
        /// The weights are left out, so these are the emissions of a hidden Markov model.
        pub fn $scores(&self, data: &(impl AsBatch + ?Sized)) -> Result<DMatrix<f64>> {
            let mut out = self.zeros(data, Orientation::$orientation)?;
            self.$scores_into(data, &mut out).map(|()| out)
        }

        #[doc = concat!("[`", stringify!($scores), "`](Self::", stringify!($scores), "), into a buffer.")]
        pub fn $scores_into(
            &self,
            data: &(impl AsBatch + ?Sized),
            out: &mut (impl AsBatchMut + ?Sized),
        ) -> Result<()> {
            self.write_shares(data, Orientation::$orientation, out, None)
        }

        #[doc = concat!("The probability that each ", $each, " batch came from each component, as ", $shape, ", and each point's log-density.")]
        ///
        /// They are NaN for a NaN point, and for one outside every component's support.
        pub fn $shares(&self, data: &(impl AsBatch + ?Sized)) -> Result<(DMatrix<f64>, DVector<f64>)> {
            let mut out = self.zeros(data, Orientation::$orientation)?;
            let mut ln_pdf = DVector::zeros(Orientation::$orientation.order(out.shape()).1);
            self.$shares_into(data, &mut out, &mut ln_pdf).map(|()| (out, ln_pdf))
        }

        #[doc = concat!("[`", stringify!($shares), "`](Self::", stringify!($shares), "), into two buffers.")]
        pub fn $shares_into(
            &self,
            data: &(impl AsBatch + ?Sized),
            out: &mut (impl AsBatchMut + ?Sized),
            ln_pdf: &mut (impl AsVectorMut + ?Sized),
        ) -> Result<()> {
            self.write_shares(data, Orientation::$orientation, out, Some(ln_pdf.as_entries_mut()))
        }
    };
}

impl<F: Batched> Mixture<F> {
    batch_values!("The log-density", ln_pdf_batch: ln_pdf_columns, ln_pdf_columns_into, ln_pdf_rows, ln_pdf_rows_into);
    matrix_calls!(Columns, "column of a D×N", "K×N": component_ln_pdf_columns, component_ln_pdf_columns_into, responsibilities_columns, responsibilities_columns_into);
    matrix_calls!(Rows, "row of an N×D", "N×K": component_ln_pdf_rows, component_ln_pdf_rows_into, responsibilities_rows, responsibilities_rows_into);

    /// The components, as the kernel takes them.
    pub(super) fn scorers(&self) -> Components<'_> {
        Components {
            scorers: self.components.iter().map(F::scorer).collect(),
            ln_weights: &self.ln_weights,
        }
    }

    fn ln_pdf_batch(&self, points: Points<'_>, out: EntriesMut<'_>) -> Result<()> {
        let shares = Shares::Unwanted(&self.scorers());
        with_slice_mut(out, |out| MixturePass { points, shares }.write_ln_pdf(out));
        Ok(())
    }

    /// A matrix with an entry for each point and component.
    fn zeros(&self, data: &(impl AsBatch + ?Sized), named: Orientation) -> Result<DMatrix<f64>> {
        read_points_of("data", data, named, self.dim(), |points| {
            let (rows, columns) = named.order((self.components.len(), points.count()));
            check::allocatable("data", rows, columns)?;
            Ok(DMatrix::from_vec(rows, columns, vec![0.0; rows * columns]))
        })
    }

    /// Writes responsibilities and log-densities, or without a buffer for those the plain scores.
    fn write_shares(
        &self,
        data: &(impl AsBatch + ?Sized),
        named: Orientation,
        out: &mut (impl AsBatchMut + ?Sized),
        ln_pdf: Option<EntriesMut<'_>>,
    ) -> Result<()> {
        let (scorers, count) = (self.scorers(), self.components.len());
        read_points_of("data", data, named, self.dim(), |points| {
            let room = read_points_of("out", out, named, count, |out| Ok(out.count()))?;
            let shape = |points| named.order((count, points));
            check::shape("out", shape(room), shape(points.count()))?;
            let mut write = |shares, ln_pdf: &mut [f64]| {
                write_points("out", out, named, count, |first, out| {
                    let own = first..first + out.read().count();
                    let points = points.part(0..self.dim(), own.clone());
                    MixturePass { points, shares }
                        .write_shares(out, ln_pdf.get_mut(own).unwrap_or_default());
                    Ok(())
                })
            };
            let Some(ln_pdf) = ln_pdf else {
                return write(Shares::Scores(&scorers), &mut []);
            };
            with_slice_mut(ln_pdf.checked("ln_pdf", points.count())?, |ln_pdf| {
                write(Shares::Responsibilities(&scorers), ln_pdf)
            })
        })
    }
}

impl<F: Batched> BatchDensity for Mixture<F> {
    batch_density!();
}
