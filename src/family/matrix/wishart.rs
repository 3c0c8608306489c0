//! The Wishart.

use std::f64::consts::LN_2;
use std::fmt;
use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix};
use rand::Rng;
use rand::distr::Distribution;

use crate::check;
use crate::error::Result;
use crate::kernel::{Triangle, fill_normals, multiply_left, multiply_right, with_scratch};
use crate::linalg::{
    Allocate, IntoSpd, Spd, discrepancy_beside, factor_discrepancy, nan_to_infinity, square_zeros,
};
use crate::memo::Memo;
use crate::special::{
    LN_PI, deviance, half, ln_1p, ln_gamma_kl, ln_gamma_peak, ln_quotient, multivariate_digamma,
    scaled_digamma_less_ln,
};
use crate::traits::Density;
use crate::variate::GammaVariate;

/// The Wishart: the law of a Gaussian sample's scatter, and the conjugate prior of a precision.
///
/// The density is |R|^{ν/2} |Y|^{(ν−D−1)/2} exp(−½ tr RY) / (2^{νD/2} Γ_D(ν/2)), for real degrees of
/// freedom ν > D − 1 and a positive-definite rate R, or scale S = R⁻¹. SciPy's `wishart(df, scale)`
/// and Stan's `wishart` take the scale.
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let wishart = Wishart::from_scale(4.5, matrix![2.0, 0.6; 0.6, 1.0])?;
/// let precision = wishart.sample(&mut bartlett::rand::rng()); // already factored
/// assert!(wishart.ln_pdf(&precision).is_finite());
/// assert!((wishart.mean().to_matrix()[(0, 0)] - 9.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct Wishart<D: Dim = Dyn>
where
    DefaultAllocator: Allocate<D>,
{
    dof: f64,
    scale: Spd<D>,
    /// The scale in its other form, for points that are held that way.
    second_form: OnceLock<Spd<D>>,
    /// See [`Self::ln_peak`].
    ln_peak: Memo,
}

impl<D: Dim> Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the degrees of freedom ν and the scale S. The mean is νS.
    pub fn from_scale(dof: f64, scale: impl IntoSpd<D>) -> Result<Self> {
        let scale = scale.into_spd("scale")?;
        let least = scale.dim() - 1;
        check::finite("dof", dof)?;
        check::require(
            dof > least as f64,
            "dof",
            dof,
            format_args!("exceed {least} (the dimension less one)"),
        )?;
        Ok(Self {
            dof,
            scale,
            second_form: OnceLock::new(),
            ln_peak: Memo::default(),
        })
    }

    /// From the degrees of freedom ν and the rate R. The mean is νR⁻¹.
    pub fn from_rate(dof: f64, rate: impl IntoSpd<D>) -> Result<Self> {
        Self::from_scale(dof, rate.into_spd("rate")?.into_inverse())
    }

    /// The number D of rows in a draw.
    #[inline]
    pub fn dim(&self) -> usize {
        self.scale.dim()
    }

    /// The degrees of freedom ν.
    #[inline]
    pub fn dof(&self) -> f64 {
        self.dof
    }

    /// The scale S.
    pub fn scale(&self) -> Spd<D> {
        self.scale.clone()
    }

    /// The rate R = S⁻¹.
    pub fn rate(&self) -> Spd<D> {
        self.scale.inverse()
    }

    /// The scale, without a copy.
    #[inline]
    pub(crate) fn held_scale(&self) -> &Spd<D> {
        &self.scale
    }

    /// Changes the scale in place, and sets the degrees of freedom, which must be valid.
    #[inline]
    pub(crate) fn revise<T>(&mut self, dof: f64, change: impl FnOnce(&mut Spd<D>) -> T) -> T {
        self.dof = dof;
        self.second_form.take();
        self.ln_peak = Memo::default();
        change(&mut self.scale)
    }

    /// This law with [another factor](Spd::set_held) in its scale.
    pub(crate) fn with_held(&self, lower: &[f64], stride: usize) -> Self {
        let mut result = self.clone();
        result.revise(self.dof, |scale| scale.set_held(lower, stride));
        result
    }

    /// The log-density.
    ///
    /// # Panics
    /// If `y` is not D×D.
    #[track_caller]
    pub fn ln_pdf(&self, y: &Spd<D>) -> f64 {
        self.ln_kernel(y, y.is_inverted()) - self.jacobian_power() * y.ln_det()
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, y: &Spd<D>) -> f64 {
        self.ln_pdf(y).exp()
    }

    /// (ν/2) ln |R| − (νD/2) ln 2 − ln Γ_D(ν/2).
    pub fn ln_normalizer(&self) -> f64 {
        let ln_det_mean = self.scale.ln_det() + self.dim() as f64 * self.dof.ln();
        self.ln_peak() + half(self.dof) * (self.dim() as f64 - ln_det_mean)
    }

    /// ln(|Y|^{(D+1)/2} p(Y)), where Y is LLᵀ or, if `inverted`, its inverse, for `point`'s factor L.
    ///
    /// It is a peak less a deviance, as for the gamma, so nothing cancels at large ν.
    #[inline]
    #[track_caller]
    pub(crate) fn ln_kernel(&self, point: &Spd<D>, inverted: bool) -> f64 {
        check::assert_point_length(point.dim(), self.dim());
        let (point, scale) = (point.triangle(), self.scale_in_form(inverted).triangle());
        self.ln_peak()
            - half(self.dof) * factor_discrepancy(point, scale, inverted, self.dof.sqrt())
    }

    /// [`ln_kernel`](Self::ln_kernel) of a `point` that is held as the scale is, by its own factor, given the
    /// `rest` of [`discrepancy_beside`].
    pub(crate) fn ln_kernel_beside(&self, rest: f64, point: &Spd<D>) -> f64 {
        let (scale, root) = (self.scale.held().as_slice(), self.dof.sqrt());
        self.ln_peak() - half(self.dof) * discrepancy_beside(rest, point.triangle(), scale, root)
    }

    /// (D + 1)/2.
    pub(crate) fn jacobian_power(&self) -> f64 {
        0.5 * (self.dim() + 1) as f64
    }

    fn scale_in_form(&self, inverted: bool) -> &Spd<D> {
        if inverted == self.scale.is_inverted() {
            return &self.scale;
        }
        self.second_form
            .get_or_init(|| self.scale.in_form(inverted).into_owned())
    }

    /// The pairs (i/2, (ν − i)/2) for each axis i: the arguments of Γ_D(ν/2).
    pub(crate) fn shapes(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..self.dim()).map(|i| (0.5 * i as f64, half(self.dof - i as f64)))
    }

    /// D(a ln a − a) − ln Γ_D(a) for a = ν/2: the greatest value of [`Self::ln_kernel`].
    fn ln_peak(&self) -> f64 {
        self.ln_peak.get_or(|| {
            let term = |(h, shape): (f64, f64)| {
                ln_gamma_peak(shape) + deviance(half(self.dof), shape) + h * (shape.ln() - LN_PI)
            };
            self.shapes().map(term).sum()
        })
    }

    /// The mean νS.
    pub fn mean(&self) -> Spd<D> {
        self.scale().stretched(self.dof.sqrt())
    }

    /// The mode (ν − D − 1)S. For ν ≤ D + 1 no positive-definite matrix is a mode.
    pub fn mode(&self) -> Option<Spd<D>> {
        let excess = self.dof - (self.dim() + 1) as f64;
        (excess > 0.0).then(|| self.scale().stretched(excess.sqrt()))
    }

    /// Each entry's variance, ν(Sᵢⱼ² + SᵢᵢSⱼⱼ).
    pub fn variance(&self) -> OMatrix<f64, D, D> {
        let s = self.scale.to_matrix();
        s.map_with_location(|i, j, x| {
            nan_to_infinity(self.dof * x * x + self.dof * s[(i, i)] * s[(j, j)])
        })
    }

    /// E ln |Y|.
    pub fn mean_ln_det(&self) -> f64 {
        multivariate_digamma(self.dim(), half(self.dof))
            + self.dim() as f64 * LN_2
            + self.scale.ln_det()
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        self.entropy_with(self.jacobian_power())
    }

    /// −E [`ln_kernel`](Self::ln_kernel) + `power` · E ln |Y|.
    pub(crate) fn entropy_with(&self, power: f64) -> f64 {
        // E ln |Y| is ln |νS| plus these gaps, whose sum times −ν/2 is the mean deviance.
        let a = half(self.dof);
        let gap = |(h, shape): (f64, f64)| {
            let ln_ratio = if h < 0.5 * a {
                ln_1p(-h / a)
            } else {
                ln_quotient(shape, a)
            };
            (power - a) / shape * scaled_digamma_less_ln(shape) + (power - a) * ln_ratio
        };
        let ln_det_mean = self.scale.ln_det() + self.dim() as f64 * self.dof.ln();
        self.shapes().map(gap).sum::<f64>() + power * ln_det_mean - self.ln_peak()
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        let (a, b, inverted) = (half(self.dof), half(other.dof), self.scale.is_inverted());
        // The divergence at equal means, and then the deviance of one mean from the other.
        let of_shapes = self
            .shapes()
            .zip(other.shapes())
            .map(|((h, own), (_, others))| {
                let step = h * ((b - a) / b) / own;
                let ln_ratio = if step > -0.5 {
                    ln_1p(step)
                } else {
                    ln_quotient(others, b) - ln_quotient(own, a)
                };
                ln_gamma_kl(own, others)
                    + if h > 0.0 {
                        b * ln_ratio + h * ln_quotient(own, others)
                    } else {
                        0.0
                    }
            });
        let (own, others) = (
            self.scale.triangle(),
            other.scale_in_form(inverted).triangle(),
        );
        let of_means =
            factor_discrepancy(own, others, inverted, other.dof.sqrt() / self.dof.sqrt());
        Ok(nan_to_infinity(of_shapes.sum::<f64>() + b * of_means).max(0.0))
    }
}

impl<D: Dim> Distribution<Spd<D>> for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// Bartlett's decomposition (1933): with S = LLᵀ, a draw has the factor LA, where A is lower
    /// triangular with Aᵢᵢ² ~ χ²(ν − i) and standard normals below. With R = LLᵀ instead, the
    /// draw's inverse has the factor LA⁻¹, with A's diagonal in reverse order.
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> Spd<D> {
        let (dim, by_rate) = (self.dim(), self.scale.is_inverted());
        let mut lower = square_zeros(self.scale.dim_generic());
        let mut bartlett = |a: &mut [f64]| {
            // The normals are drawn in one run at the front, and moved back to their columns.
            let mut end = dim * (dim - 1) / 2;
            fill_normals(rng, &mut a[..end]);
            for j in (0..dim).rev() {
                let (below, diagonal) = (dim - 1 - j, j * (dim + 1));
                a.copy_within(end - below..end, diagonal + 1);
                end -= below;
                a[j * dim..diagonal].fill(0.0);
                a[diagonal] = sample_chi(self.dof - if by_rate { below } else { j } as f64, rng);
            }
        };
        if by_rate {
            lower.copy_from(self.scale.held());
            with_scratch(dim * dim, |a| {
                bartlett(a);
                multiply_right(lower.as_mut_slice(), Triangle::new(a, dim).inverse());
            });
        } else {
            bartlett(lower.as_mut_slice());
            multiply_left(self.scale.triangle(), lower.as_mut_slice());
        }
        Spd::from_parts(lower, by_rate)
    }
}

/// The root of a χ² draw. It is taken in logs, and clamped where its square would underflow.
#[inline]
pub(crate) fn sample_chi<G: Rng + ?Sized>(dof: f64, rng: &mut G) -> f64 {
    let (factor, exponent) = GammaVariate::new(half(dof)).sample_parts(rng);
    let root = std::f64::consts::SQRT_2 * factor.sqrt();
    if exponent == 0.0 {
        root
    } else {
        root * (0.5 * exponent).exp()
    }
    .max(1.5e-154)
}

impl<D: Dim> Density for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Point = Spd<D>;

    fn ln_density(&self, y: &Spd<D>) -> f64 {
        self.ln_pdf(y)
    }
}

impl<D: Dim> PartialEq for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.dof == other.dof && self.scale == other.scale
    }
}

impl<D: Dim> fmt::Debug for Wishart<D>
where
    DefaultAllocator: Allocate<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wishart")
            .field("dof", &self.dof)
            .field("scale", &self.scale)
            .finish()
    }
}
