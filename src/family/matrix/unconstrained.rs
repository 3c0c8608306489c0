//! The densities of the Wishart, the inverse Wishart and the LKJ in unconstrained coordinates, with
//! their gradients.

use nalgebra::{DVector, DefaultAllocator, Dim, OMatrix};

use super::{InverseWishart, Lkj, Wishart};
use crate::arguments::{Entries, EntriesMut};
use crate::check;
use crate::error::Result;
use crate::kernel::{Orientation, PointsMut};
use crate::linalg::{Allocate, AsVector, AsVectorMut, Chart, Map, Spd, ln_sech_squared, saturate};

/// Writes a family's two calls, which forward to `fn differentiate`. `$map` names the coordinates.
macro_rules! unconstrained_calls {
    ($map:literal) => {
        #[doc = concat!("The log-density of the `coordinates` of [`Spd::", $map, "`], and its gradient in them.")]
        ///
        /// It includes the log-Jacobian, so it is the target for Hamiltonian Monte Carlo.
        pub fn unconstrained_ln_pdf_with_gradient(
            &self,
            coordinates: &(impl AsVector + ?Sized),
        ) -> Result<(f64, DVector<f64>)> {
            let length = coordinates.as_entries().len();
            check::allocatable("coordinates", length, 1)?;
            let mut gradient = vec![0.0; length];
            let value = self.unconstrained_ln_pdf_with_gradient_into(coordinates, &mut gradient)?;
            Ok((value, gradient.into()))
        }

        /// [`unconstrained_ln_pdf_with_gradient`](Self::unconstrained_ln_pdf_with_gradient), into a
        /// buffer as long as the coordinates. It returns the log-density.
        pub fn unconstrained_ln_pdf_with_gradient_into(
            &self,
            coordinates: &(impl AsVector + ?Sized),
            gradient: &mut (impl AsVectorMut + ?Sized),
        ) -> Result<f64> {
            let coordinates = coordinates.as_entries();
            let gradient = gradient.as_entries_mut().checked("gradient", coordinates.len())?;
            self.differentiate(coordinates, gradient)
        }
    };
}

impl<D: Dim> Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    unconstrained_calls!("from_unconstrained");

    /// With Y = LLᵀ, the log-density is Σ (ν − i) ln Lᵢᵢ − ½ tr(LᵀS⁻¹L), and a constant.
    fn differentiate(&self, coordinates: Entries<'_>, gradient: EntriesMut<'_>) -> Result<f64> {
        let scale = self.held_scale();
        let (y, ln_jacobian) = Spd::from_coordinates(scale.dim_generic(), coordinates)?;
        let mut slopes = -y.held();
        solve_in_place(scale, &mut slopes);
        write_gradient(&y, slopes, |i| self.dof() - i, gradient);
        Ok(self.ln_pdf(&y) + ln_jacobian)
    }
}

impl<D: Dim> InverseWishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    unconstrained_calls!("from_unconstrained");

    /// With X = LLᵀ, the log-density is −Σ (ν + i) ln Lᵢᵢ − ½ tr(ΨX⁻¹), and a constant. The trace
    /// has the gradient −2X⁻¹ΨL⁻ᵀ.
    fn differentiate(&self, coordinates: Entries<'_>, gradient: EntriesMut<'_>) -> Result<f64> {
        let inverse_scale = self.inverse.held_scale();
        let (x, ln_jacobian) = Spd::from_coordinates(inverse_scale.dim_generic(), coordinates)?;
        let mut slopes = x.inverse().root();
        solve_in_place(inverse_scale, &mut slopes);
        solve_in_place(&x, &mut slopes);
        write_gradient(&x, slopes, |i| -self.dof() - i, gradient);
        Ok(self.ln_pdf(&x) + ln_jacobian)
    }
}

impl<D: Dim> Lkj<D>
where
    DefaultAllocator: Allocate<D>,
{
    unconstrained_calls!("correlation_from_unconstrained");

    /// The coordinates y are independent, each with a density proportional to (1 − tanh² y)ᵇ.
    fn differentiate(&self, coordinates: Entries<'_>, mut gradient: EntriesMut<'_>) -> Result<f64> {
        Chart::Correlation.check(self.dim(), coordinates)?;
        let mut ln_kernel = 0.0;
        for (index, (_, column)) in Chart::Correlation.entries(self.dim()) {
            let (y, shape) = (coordinates[index], self.shape(column));
            ln_kernel += shape * ln_sech_squared(y);
            gradient[index] = -2.0 * (shape * y.tanh());
        }
        Ok(self.ln_normalizer() + ln_kernel)
    }
}

fn solve_in_place<D: Dim>(a: &Spd<D>, b: &mut OMatrix<f64, D, D>)
where
    DefaultAllocator: Allocate<D>,
{
    a.map_columns(Map::Solve, PointsMut::new(b, Orientation::Columns));
}

/// The gradient of f(L) + Σ power(i) ln Lᵢᵢ in the coordinates, given the `slopes` of f in L.
fn write_gradient<D: Dim>(
    point: &Spd<D>,
    mut slopes: OMatrix<f64, D, D>,
    power: impl Fn(f64) -> f64,
    mut gradient: EntriesMut<'_>,
) where
    DefaultAllocator: Allocate<D>,
{
    for (i, root) in point.roots().enumerate() {
        slopes[(i, i)] = slopes[(i, i)] * root + power(i as f64);
    }
    saturate(slopes.as_mut_slice());
    for (index, at) in Chart::Covariance.entries(point.dim()) {
        gradient[index] = slopes[at];
    }
}
