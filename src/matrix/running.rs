//! A Wishart prior whose rate takes in outer products, and gives them back.

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use super::Wishart;
use super::spread::WishartForm;
use crate::check;
use crate::error::Result;
use crate::linalg::kernel::{Triangle, with_scratch};
use crate::linalg::{
    Allocate, Spd, check_remainder, check_squarable, check_wear, ln_product, overflowed, worn,
};
use crate::special::{LN_PI, half, ln_gamma_ratio_scaled};
use crate::vector::{Rescaled, StudentRadial, evaluate_once};

/// A Wishart or an inverse Wishart held by the factor of its rate R, which data add to. (Updating
/// the scale instead would be a downdate, and lose digits.)
#[derive(Clone, Debug)]
pub(crate) struct Running<D: Dim, W>
where
    DefaultAllocator: Allocate<D>,
{
    family: W,
    /// The diagonal of R.
    diagonal: OVector<f64, D>,
    /// The rounding that each entry of it has gathered: see [`worn`].
    pub wear: OVector<f64, D>,
    /// The most weight that has been in, less what is in now.
    pub released: f64,
}

impl<D: Dim, W: WishartForm<D>> Running<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    pub fn new(mut family: W) -> Self {
        let wishart = family.of_precision_mut();
        if !wishart.held_scale().is_inverted() {
            let scale = wishart.held_scale().in_form(true).into_owned();
            wishart.revise(wishart.dof(), |old| *old = scale);
        }
        let diagonal = row_squares(wishart.held_scale());
        Self {
            family,
            wear: diagonal.map(|_| 1.0),
            diagonal,
            released: 0.0,
        }
    }

    #[inline]
    pub fn family(&self) -> &W {
        &self.family
    }

    /// The law of the precision.
    #[inline]
    pub fn wishart(&self) -> &Wishart<D> {
        self.family.of_precision()
    }

    /// ν − D + 1, the degrees of freedom of a prediction.
    #[inline]
    pub fn predictive_dof(&self) -> f64 {
        self.wishart().dof() - (self.diagonal.len() - 1) as f64
    }

    /// Distances under the rate R.
    #[inline]
    pub fn rate(&self) -> Triangle<'_> {
        self.wishart().held_scale().triangle().inverse()
    }

    /// The log-density at x of the t at `centre` with the scale matrix R/(`share` · (ν − D + 1)).
    #[inline]
    pub fn ln_student(&self, share: f64, centre: &[f64], x: &[f64]) -> f64 {
        let (dof, scale) = (self.predictive_dof(), self.wishart().held_scale());
        let shrink = share.sqrt() * dof.sqrt();
        let ln_det = 2.0
            * ln_product(
                scale
                    .roots()
                    .map(|root| (root / shrink).clamp(f64::MIN_POSITIVE, f64::MAX)),
            );
        evaluate_once(
            &self.rate(),
            centre,
            x,
            &Rescaled(shrink, StudentRadial::new(dof, x.len(), ln_det)),
        )
    }

    /// Adds `weight` to ν and vvᵀ to R, or changes nothing. `name` says what v is.
    #[inline]
    pub fn add(&mut self, weight: f64, name: &str, v: &mut [f64]) -> Result<()> {
        let dof = check::finite("dof with the weight", self.wishart().dof() + weight)?;
        check_squarable(name, v)?;
        self.note(1.0, weight, v);
        self.family
            .of_precision_mut()
            .revise(dof, |scale| scale.add_outer(v));
        Ok(())
    }

    /// Undoes [`add`](Self::add) if six digits remain, and otherwise changes nothing.
    #[inline]
    pub fn subtract(&mut self, weight: f64, v: &[f64]) -> Result<()> {
        let spare = self.predictive_dof();
        let dof = self.wishart().dof() - weight;
        let left = dof - (v.len() - 1) as f64;
        check::require(
            left > 0.0,
            "weight",
            weight,
            format_args!("be below {spare}, to leave valid degrees of freedom"),
        )?;
        check_remainder("the degrees of freedom", left / (spare + self.released))?;
        with_scratch(v.len(), |p| {
            p.copy_from_slice(v);
            let remainder = self.wishart().held_scale().remainder(p)?;
            for ((&old, &wear), v) in self
                .diagonal
                .as_slice()
                .iter()
                .zip(self.wear.as_slice())
                .zip(v)
            {
                check_wear("what the matrix once held", wear, old, old - v * v)?;
            }
            self.note(-1.0, weight, v);
            self.family
                .of_precision_mut()
                .revise(dof, |scale| scale.subtract_outer(p, remainder));
            Ok(())
        })
    }

    #[inline]
    fn note(&mut self, sign: f64, weight: f64, v: &[f64]) {
        for ((entry, wear), v) in self
            .diagonal
            .as_mut_slice()
            .iter_mut()
            .zip(self.wear.as_mut_slice())
            .zip(v)
        {
            let new = *entry + sign * v * v;
            (*entry, *wear) = (new, worn(*wear, *entry, new));
        }
        self.released = (self.released - sign * weight).max(0.0);
    }

    /// Adds `weight` to ν, and a semi-definite `scatter` and vvᵀ to R. On failure it changes nothing.
    pub fn add_scatter(
        &mut self,
        weight: f64,
        scatter: &OMatrix<f64, D, D>,
        name: &str,
        v: &mut [f64],
    ) -> Result<Evidence> {
        let old = self.wishart().dof();
        let dof = check::finite("dof with the weight", old + weight)?;
        check_squarable(name, v)?;
        let growth = self
            .family
            .of_precision_mut()
            .revise(dof, |scale| scale.add_scatter(scatter, v));
        let diagonal = row_squares(self.wishart().held_scale());
        self.wear = self.wear.zip_zip_map(&self.diagonal, &diagonal, worn);
        (self.diagonal, self.released) = (diagonal, (self.released - weight).max(0.0));
        Ok(Evidence {
            prior_dof: old,
            weight,
            growth,
        })
    }
}

/// What an update leaves for its evidence.
#[derive(Clone, Copy)]
pub(crate) struct Evidence {
    pub prior_dof: f64,
    pub weight: f64,
    /// ln |R′| − ln |R|.
    pub growth: f64,
}

impl Evidence {
    /// The log marginal likelihood of centred Gaussian data, given the `posterior` that they led to.
    pub fn ln_value<D: Dim>(self, posterior: &Wishart<D>) -> f64
    where
        DefaultAllocator: Allocate<D>,
    {
        // Each axis's n ln n from the gamma functions meets its share of ln |R′| before n scales it.
        let (dim, h) = (posterior.dim(), 0.5 * self.weight);
        let shapes = (0..dim).map(|i| half(self.prior_dof - i as f64));
        let (ratios, logs) = shapes.fold((0.0, 0.0), |(ratios, logs), a| {
            (ratios + ln_gamma_ratio_scaled(a, h), logs + a.ln())
        });
        let per_weight = logs - dim as f64 * LN_PI + posterior.held_scale().ln_det();
        -overflowed(half(self.prior_dof) * self.growth - ratios - h * per_weight)
    }
}

/// The diagonal of LLᵀ.
fn row_squares<D: Dim>(matrix: &Spd<D>) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut squares = OVector::<f64, D>::zeros_generic(matrix.dim_generic(), nalgebra::U1);
    for column in matrix.held().as_slice().chunks_exact(matrix.dim()) {
        squares
            .as_mut_slice()
            .iter_mut()
            .zip(column)
            .for_each(|(sum, x)| *sum += x * x);
    }
    squares
}

impl<D: Dim, W: PartialEq> PartialEq for Running<D, W>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.family == other.family
    }
}
