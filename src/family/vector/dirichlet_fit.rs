//! Maximum-likelihood fits of a Dirichlet.

use nalgebra::{DefaultAllocator, Dim, OVector, U1};

use super::Dirichlet;
use super::dirichlet::SUM_TOLERANCE;
use crate::check;
use crate::error::Result;
use crate::kernel::{Extent, Orientation, Points, mean_and_shortfall, read_points};
use crate::linalg::{Allocate, AsBatch};
use crate::special::dirichlet_newton;

impl<D: Dim> Dirichlet<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The maximum-likelihood fit to the rows of `data`, by Newton's method.
    ///
    /// Each row is positive and sums to 1 within 1e-6. At least two must differ.
    ///
    /// ```
    /// use bartlett::nalgebra::matrix;
    /// use bartlett::prelude::*;
    ///
    /// let fit = Dirichlet::fit_rows(&matrix![0.2, 0.3, 0.5; 0.3, 0.2, 0.5])?;
    /// assert!((fit.concentrations()[0] - fit.concentrations()[1]).abs() < 1e-10);
    /// # Ok::<(), bartlett::Error>(())
    /// ```
    pub fn fit_rows(data: &(impl AsBatch<RowDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Rows, Self::fit)
    }

    /// The same fit to the columns of `data`.
    pub fn fit_columns(data: &(impl AsBatch<ColumnDim = D> + ?Sized)) -> Result<Self> {
        read_points("data", data, Orientation::Columns, Self::fit)
    }

    fn fit(data: Points<'_>) -> Result<Self> {
        let (dim, points) = (D::from_usize(data.dim()), data.count());
        check::not_empty("data", dim.value())?;
        check::allocatable("data", points.max(dim.value()), 1)?;
        let checked_sum = |point: usize| {
            let Extent { sum, least, .. } = data.with_point(point, |x| Extent::of(x, 1.0));
            if !(least > 0.0 && sum < f64::INFINITY) {
                for class in 0..dim.value() {
                    check::positive(
                        format_args!("class {class} of point {point} in data"),
                        data.get(class, point),
                    )?;
                }
            }
            check::require(
                (sum - 1.0).abs() <= SUM_TOLERANCE,
                format_args!("the sum of point {point} in data"),
                sum,
                "be within 1e-6 of 1",
            )
        };
        let sums: Vec<f64> = (0..points).map(checked_sum).collect::<Result<_>>()?;
        let summaries = OVector::from_fn_generic(dim, U1, |class, _| {
            mean_and_shortfall(points, &|range, out| {
                for (share, point) in out.iter_mut().zip(range) {
                    *share = data.get(class, point) / sums[point];
                }
            })
        });
        let mut concentrations = OVector::zeros_generic(dim, U1);
        dirichlet_newton(summaries.as_slice(), concentrations.as_mut_slice())?;
        Self::new(concentrations)
    }
}
