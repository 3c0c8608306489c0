//! The joint priors of a diagonal and of a spherical Gaussian's mean and precisions.

mod updates;

use std::fmt::{self, Debug};
use std::sync::OnceLock;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn, OVector};
use rand::Rng;
use rand::distr::Distribution;

use super::joint::{GammaSpread, Joint};
use super::observation::axis_numbers;
use crate::check;
use crate::error::Result;
use crate::family::scalar::Gamma;
use crate::family::vector::gaussian::check_mean;
use crate::family::vector::{Linear, ProductT, SphericalT, evaluate_once};
use crate::kernel::{Factors, fill_normals, with_scratch};
use crate::linalg::{IntoVector, VectorOf, ln_product, nan_to_infinity, saturate};
use crate::special::{
    GammaKernel, LN_2PI, clamp_positive, digamma, half, scaled_exp, unit_deviance_of_quotient,
};
use crate::stats::{AxisNumbers, Flat, Store};
use crate::traits::Density;
use crate::variate::GammaVariate;

/// The conjugate prior of a [`DiagonalGaussian`](crate::DiagonalGaussian)'s mean μ and precisions r.
/// It takes O(D) time and memory.
///
/// The density is ∏ N(μᵢ | mᵢ, 1/(κrᵢ)) · Gamma(rᵢ | α, βᵢ), for a finite location m, and a
/// strength κ, a shape α and rates βᵢ that are positive. Each axis is a [`GaussianGamma`](crate::GaussianGamma).
///
/// ```
/// use bartlett::nalgebra::matrix;
/// use bartlett::prelude::*;
///
/// let prior = DiagonalGaussianGamma::new([0.0, 0.0], 0.1, 2.0, [1.0, 4.0])?;
/// let posterior = prior.posterior(&DiagonalStats::from_rows(&matrix![1.0, 2.1; 1.4, 2.9])?)?;
/// assert_eq!(posterior.predictive().dof(), 6.0);
///
/// let (mean, precisions) = posterior.sample(&mut bartlett::rand::rng());
/// assert_eq!(DiagonalGaussian::from_precisions(mean, precisions)?.dim(), 2);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type DiagonalGaussianGamma<D = Dyn> = VectorGaussianGamma<D, OVector<f64, D>>;

/// The conjugate prior of a [`SphericalGaussian`](crate::SphericalGaussian)'s mean μ and precision
/// r. It takes O(D) time and memory.
///
/// The density is N(μ | m, I/(κr)) · Gamma(r | α, β), for a finite location m, a strength κ > 0 and
/// a [`Gamma`].
///
/// ```
/// use bartlett::prelude::*;
///
/// let mut prior = SphericalGaussianGamma::new([0.0; 3], 1.0, Gamma::from_rate(2.0, 1.0)?)?;
/// prior.observe(&[2.0, -2.0, 0.0])?;
/// assert_eq!((prior.location()[0], prior.gamma().shape()), (1.0, 3.5));
/// # Ok::<(), bartlett::Error>(())
/// ```
pub type SphericalGaussianGamma<D = Dyn> = VectorGaussianGamma<D, f64>;

/// The one type behind [`DiagonalGaussianGamma`] and [`SphericalGaussianGamma`].
///
/// ```
/// use bartlett::nalgebra::Dyn;
/// use bartlett::prelude::*;
/// use bartlett::vector::Precisions;
///
/// fn best_score<P: Precisions>(prior: &VectorGaussianGamma<Dyn, P>) -> f64 {
///     prior.expected_ln_likelihood(&prior.location())
/// }
/// let prior = DiagonalGaussianGamma::new(vec![0.0], 1.0, 2.0, [3.0])?;
/// assert!(best_score(&prior) > prior.expected_ln_likelihood(&[1.0]));
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone)]
pub struct VectorGaussianGamma<D: Dim, P>
where
    DefaultAllocator: Allocator<D>,
{
    pub(crate) joint: DiagonalJoint<D, P>,
    /// The constants of the expected log-likelihood, and the reciprocal roots of the rates, from
    /// their first use since the last change.
    expected_cache: OnceLock<(Linear, P)>,
}

/// What a prior with independent axes is made of.
pub(crate) type DiagonalJoint<D, P> =
    Joint<OVector<f64, D>, OVector<AxisNumbers, D>, [f64; 0], GammaSpread<P>>;

/// The precisions of a Gaussian with independent axes: a vector with one for each axis, or an
/// `f64` for all of them.
///
/// It lets code be generic over the two, as in the example of
/// [`VectorGaussianGamma`](crate::VectorGaussianGamma). Other crates cannot implement it.
#[allow(private_bounds, reason = "how the numbers are read is private")]
pub trait Precisions: Values + Clone + Debug + PartialEq {}

impl Precisions for f64 {}

impl<D: Dim> Precisions for OVector<f64, D> where DefaultAllocator: Allocator<D> {}

/// The operations behind [`Precisions`].
pub(crate) trait Values: Flat + Clone {
    fn mapped(&self, mut map: impl FnMut(f64) -> f64) -> Self {
        let mut result = self.clone();
        result.numbers_mut().iter_mut().for_each(|x| *x = map(*x));
        result
    }
}

impl<P: Flat + Clone> Values for P {}

impl<D: Dim> DiagonalGaussianGamma<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the location m, the strength κ, the shape α of every precision and the rate of each.
    pub fn new(
        location: impl IntoVector<D>,
        strength: f64,
        shape: f64,
        rates: impl VectorOf<D>,
    ) -> Result<Self> {
        let location = location.into_vector("location")?;
        let rates = rates.checked("rates", check_mean("location", &location)?)?;
        check::each("rates", rates.as_slice(), check::positive)?;
        let spread = GammaSpread::new(check::positive("shape", shape)?, rates, 1);
        Self::with_spread(location, strength, spread)
    }

    /// The rates βᵢ.
    pub fn rates(&self) -> OVector<f64, D> {
        self.joint.spread.rates.clone()
    }

    /// The marginal law of the mean μ: independent t's with 2α degrees of freedom.
    pub fn mean_marginal(&self) -> ProductT<D> {
        self.student(self.strength())
    }

    /// The law of a Gaussian at m with this `share` of the precisions.
    pub(crate) fn student(&self, share: f64) -> ProductT<D> {
        ProductT::from_squared_scales(
            2.0 * self.shape(),
            self.location(),
            self.joint.spread.squared_scales(share),
        )
        .expect("the parameters stay valid")
    }
}

impl<D: Dim> SphericalGaussianGamma<D>
where
    DefaultAllocator: Allocator<D>,
{
    /// From the location m, the strength κ and the law of the precision.
    pub fn new(location: impl IntoVector<D>, strength: f64, gamma: Gamma) -> Result<Self> {
        let location = location.into_vector("location")?;
        check_mean("location", &location)?;
        check::positive("the gamma's rate", gamma.rate())?;
        let spread = GammaSpread::shared(&gamma, location.len());
        Self::with_spread(location, strength, spread)
    }

    /// The marginal law of the precision.
    pub fn gamma(&self) -> Gamma {
        self.joint.spread.gamma(self.joint.spread.rates)
    }

    /// The marginal law of the mean μ: a t with 2α degrees of freedom.
    pub fn mean_marginal(&self) -> SphericalT<D> {
        self.student(self.strength())
    }

    /// The law of a Gaussian at m with this `share` of the precision.
    pub(crate) fn student(&self, share: f64) -> SphericalT<D> {
        SphericalT::from_squared_scale(
            2.0 * self.shape(),
            self.location(),
            self.joint.spread.squared_scales(share),
        )
        .expect("the parameters stay valid")
    }
}

impl<D: Dim, P: Precisions> VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    fn with_spread(
        location: OVector<f64, D>,
        strength: f64,
        spread: GammaSpread<P>,
    ) -> Result<Self> {
        let sums = Store::new(axis_numbers(location.shape_generic().0), []);
        Ok(Self::of(Joint::new(
            location,
            check::positive("strength", strength)?,
            spread,
            sums,
        )))
    }

    pub(crate) fn of(joint: DiagonalJoint<D, P>) -> Self {
        Self {
            joint,
            expected_cache: OnceLock::new(),
        }
    }

    /// The length D of the mean.
    pub fn dim(&self) -> usize {
        self.joint.location.len()
    }

    /// The location m.
    pub fn location(&self) -> OVector<f64, D> {
        self.joint.location.clone()
    }

    /// The strength κ.
    pub fn strength(&self) -> f64 {
        self.joint.strength()
    }

    /// The shape α.
    pub fn shape(&self) -> f64 {
        self.joint.spread.shape
    }

    fn gammas(&self) -> impl Iterator<Item = Gamma> {
        self.joint
            .spread
            .rates
            .numbers()
            .iter()
            .map(|&rate| self.joint.spread.gamma(rate))
    }

    /// The power of each precision in the Gaussian's normaliser.
    fn power(&self) -> f64 {
        0.5 * self.joint.spread.group as f64
    }

    /// The log-density of a mean and its precisions.
    ///
    /// # Panics
    /// If a vector is not of length D.
    #[track_caller]
    pub fn ln_pdf(&self, (mean, precisions): &(OVector<f64, D>, P)) -> f64 {
        let (mean, precisions, rates) = (
            mean.as_slice(),
            precisions.numbers(),
            self.joint.spread.rates.numbers(),
        );
        check::assert_point_length(mean.len(), self.dim());
        check::assert_point_length(precisions.len(), rates.len());
        let entries = || mean.iter().chain(precisions);
        if entries().any(|x| x.is_nan()) {
            return f64::NAN;
        }
        if entries().any(|x| x.is_infinite()) || precisions.iter().any(|&r| r < 0.0) {
            return f64::NEG_INFINITY;
        }
        let (kernel, power) = (GammaKernel::new(self.shape()), self.power() - 1.0);
        let of_precision = |(&r, &rate): (&f64, &f64)| {
            kernel.ln_kernel(power, r * rate, || r.ln() + rate.ln()) - power * rate.ln()
        };
        let radial = Linear {
            offset: self.ln_gaussian_normalizer(),
            slope: -half(self.strength()),
        };
        let of_mean = with_factors(precisions, f64::sqrt, |metric| {
            evaluate_once(&metric, self.joint.location.as_slice(), mean, &radial)
        });
        -nan_to_infinity(-of_mean - precisions.iter().zip(rates).map(of_precision).sum::<f64>())
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, x: &(OVector<f64, D>, P)) -> f64 {
        self.ln_pdf(x).exp()
    }

    /// (D/2) ln(κ/2π), plus the log normalisers of the gammas.
    pub fn ln_normalizer(&self) -> f64 {
        let of_gammas: f64 = self.gammas().map(|gamma| gamma.ln_normalizer()).sum();
        self.ln_gaussian_normalizer() + nan_to_infinity(of_gammas)
    }

    fn ln_gaussian_normalizer(&self) -> f64 {
        0.5 * self.dim() as f64 * (self.strength().ln() - LN_2PI)
    }

    /// The pair (m, α/β). For α ≤ ½ the marginal of μ has no mean, and m is its centre.
    pub fn mean(&self) -> (OVector<f64, D>, P) {
        (
            self.location(),
            self.joint.spread.rates.mapped(|rate| self.shape() / rate),
        )
    }

    /// The variances of each entry of μ and of r, which are uncorrelated. The first are infinite
    /// for ½ < α ≤ 1, and the pair is `None` for α ≤ ½.
    pub fn variance(&self) -> Option<(OVector<f64, D>, P)> {
        let (rates, shape) = (&self.joint.spread.rates, self.shape());
        let of_mean = self.joint.location.map_with_location(|axis, _, _| {
            rates.numbers()[axis / self.joint.spread.group]
                / (shape - 1.0).max(0.0)
                / self.strength()
        });
        (shape > 0.5).then(|| (of_mean, rates.mapped(|rate| shape / rate / rate)))
    }

    /// The joint mode (m, (α − 1 + g/2)/β), where g axes share a precision. It exists where that is
    /// positive.
    pub fn mode(&self) -> Option<(OVector<f64, D>, P)> {
        let excess = self.shape() + (self.power() - 1.0);
        (excess > 0.0).then(|| {
            (
                self.location(),
                self.joint.spread.rates.mapped(|rate| excess / rate),
            )
        })
    }

    /// Σ E ln r, over the precisions.
    fn mean_ln_precisions(&self) -> f64 {
        let rates = self.joint.spread.rates.numbers();
        rates.len() as f64 * digamma(self.shape()) - ln_product(rates.iter().copied())
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        let of_ln_precisions = self.joint.spread.rates.numbers().len() as f64
            * GammaKernel::new(self.shape()).entropy();
        let of_mean = 0.5 * self.dim() as f64 - self.ln_gaussian_normalizer();
        // At a subnormal shape both sums overflow, and the first then has the right sign.
        match 1.0 - self.power() {
            0.0 => of_ln_precisions + of_mean,
            power => {
                nan_to_infinity(of_ln_precisions + of_mean + power * self.mean_ln_precisions())
            }
        }
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        let of_precisions = self
            .gammas()
            .zip(other.gammas())
            .map(|(own, others)| own.kl_divergence(&others));
        let of_strength =
            self.dim() as f64 * unit_deviance_of_quotient(other.strength(), self.strength());
        let distance = self.with_metric(|metric| {
            evaluate_once(
                &metric,
                self.joint.location.as_slice(),
                other.joint.location.as_slice(),
                &Linear::IDENTITY,
            )
        });
        Ok(of_precisions.sum::<Result<f64>>()?
            + 0.5 * (of_strength + distance * self.shape() * other.strength()))
    }

    /// Runs `body` on distances under the rates.
    fn with_metric<T>(&self, body: impl FnOnce(Factors<'_>) -> T) -> T {
        with_factors(
            self.joint.spread.rates.numbers(),
            |rate| rate.sqrt().recip(),
            body,
        )
    }
}

/// The `factors` of each axis, or one for all.
#[inline]
fn factors_of(factors: &[f64]) -> Factors<'_> {
    match *factors {
        [factor] => Factors::All(factor),
        _ => Factors::Each(factors),
    }
}

/// Runs `body` on the `map` of each of `values`, which has an entry for each axis or one for all.
fn with_factors<T>(values: &[f64], map: fn(f64) -> f64, body: impl FnOnce(Factors<'_>) -> T) -> T {
    with_scratch(values.len(), |factors| {
        factors
            .iter_mut()
            .zip(values)
            .for_each(|(to, &x)| *to = map(x));
        body(factors_of(factors))
    })
}

impl<D: Dim, P: Precisions> Distribution<(OVector<f64, D>, P)> for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> (OVector<f64, D>, P) {
        let variate = GammaVariate::new(self.shape());
        let precisions = self.joint.spread.rates.mapped(|rate| {
            let (factor, exponent) = variate.sample_parts(rng);
            clamp_positive(scaled_exp(factor / rate, exponent))
        });
        let (mut mean, root_strength) = (self.location(), self.strength().sqrt());
        fill_normals(rng, mean.as_mut_slice());
        for (group, precision) in mean
            .as_mut_slice()
            .chunks_exact_mut(self.joint.spread.group)
            .zip(precisions.numbers())
        {
            let whitening = root_strength * precision.sqrt();
            group.iter_mut().for_each(|z| *z /= whitening);
        }
        mean += &self.joint.location;
        saturate(mean.as_mut_slice());
        (mean, precisions)
    }
}

impl<D: Dim, P: Precisions> Density for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    type Point = (OVector<f64, D>, P);

    fn ln_density(&self, x: &Self::Point) -> f64 {
        self.ln_pdf(x)
    }
}

impl<D: Dim, P: Precisions> PartialEq for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    fn eq(&self, other: &Self) -> bool {
        self.joint == other.joint
    }
}

impl<D: Dim, P: Precisions> Debug for VectorGaussianGamma<D, P>
where
    DefaultAllocator: Allocator<D>,
{
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.joint.fmt(f)
    }
}
