//! A Wishart prior whose rate takes in outer products, and gives them back.

use std::sync::OnceLock;

use nalgebra::{DefaultAllocator, Dim, OMatrix, OVector};

use crate::check;
use crate::error::Result;
use crate::family::matrix::Wishart;
use crate::family::matrix::WishartForm;
use crate::family::vector::{MultivariateT, Rescaled, StudentRadial, evaluate_once};
use crate::kernel::{Tall, Triangle, with_scratch};
use crate::linalg::{
    Allocate, Metric, Spd, check_factor_wear, check_remainder, check_squarable, ln_product,
    nan_to_infinity, worn, worn_by_rotation,
};
use crate::special::{LN_PI, StudentKernel, half, ln_1p, ln_gamma_ratio_scaled};

/// A Wishart or an inverse Wishart held by the factor of its rate R, which data add to. (Updating
/// the scale instead would be a downdate, and lose digits.)
#[derive(Clone, Debug)]
pub struct Running<D: Dim, W>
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
    /// The first prediction since the last change. A Gibbs sampler asks every cluster about each
    /// point, and changes few of them.
    forecast: Memo<(f64, StudentRadial)>,
    /// Likewise the constant of the first [`ln_student_without`](Self::ln_student_without).
    hindsight: Memo<f64>,
}

/// The first value that was asked for, with the share that it is for.
#[derive(Clone, Debug)]
struct Memo<T>(OnceLock<(f64, T)>);

impl<T: Copy> Memo<T> {
    #[inline]
    fn get(&self, share: f64, compute: impl Fn() -> T) -> T {
        match self.0.get_or_init(|| (share, compute())) {
            &(kept, value) if kept == share => value,
            _ => compute(),
        }
    }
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
            forecast: Memo(OnceLock::new()),
            hindsight: Memo(OnceLock::new()),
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

    /// The t at `centre` whose scale matrix is s²R/(ν − D + 1).
    pub fn student(&self, centre: OVector<f64, D>, s: f64) -> MultivariateT<D> {
        let dof = self.predictive_dof();
        MultivariateT::from_parts(dof, centre, self.wishart().rate().stretched(s / dof.sqrt()))
    }

    /// The log-density at x of the t at `centre` with the scale matrix R/(`share` · (ν − D + 1)).
    #[inline]
    pub fn ln_student(&self, share: f64, centre: &[f64], x: &[f64]) -> f64 {
        let (shrink, radial) = self.forecast.get(share, || self.forecast(share));
        evaluate_once(&self.rate(), centre, x, &Rescaled(shrink, radial))
    }

    /// What turns a distance under the rate into one under the scale matrix, and the t of that.
    #[inline]
    fn forecast(&self, share: f64) -> (f64, StudentRadial) {
        let (dof, scale) = (self.predictive_dof(), self.wishart().held_scale());
        let shrink = share.sqrt() * dof.sqrt();
        let ln_det = 2.0
            * ln_product(
                scale
                    .roots()
                    .map(|root| (root / shrink).clamp(f64::MIN_POSITIVE, f64::MAX)),
            );
        (shrink, StudentRadial::new(dof, scale.dim(), ln_det))
    }

    /// What [`ln_student`](Self::ln_student) would give once one point, x, had been taken out. With
    /// r = 1 − (x − centre)ᵀR⁻¹(x − centre)/`share`, that leaves r of |R|, and the density is
    /// proportional to r^{(ν−1)/2}. It declines where the subtraction would cost digits.
    #[inline]
    pub fn ln_student_without(&self, share: f64, centre: &[f64], x: &[f64]) -> Option<f64> {
        let (rate, dof) = (self.rate(), self.predictive_dof() - 1.0);
        let distance = rate.substituted_distance(centre, x);
        if !(share > 0.1 && distance < 0.9 * share && dof > 1e-6 * (1.0 + self.released)) {
            return None;
        }
        let constant = self.hindsight.get(share, || {
            let ln_det =
                -self.wishart().held_scale().ln_det() - x.len() as f64 * (share * dof).ln();
            StudentKernel::new(dof, x.len()).ln_normalizer() - 0.5 * ln_det
        });
        Some(constant + 0.5 * (self.wishart().dof() - 1.0) * ln_1p(-distance / share))
    }

    /// Sets the degrees of freedom, and lets `change` work on the factor of the rate.
    #[inline]
    fn revise<T>(&mut self, dof: f64, change: impl FnOnce(&mut Spd<D>) -> T) -> T {
        self.forecast.0.take();
        self.hindsight.0.take();
        self.family.of_precision_mut().revise(dof, change)
    }

    /// Adds `weight` to ν and vvᵀ to R, or changes nothing. `name` says what v is.
    #[inline]
    pub fn add(&mut self, weight: f64, name: &str, v: &mut [f64]) -> Result<()> {
        let dof = check::finite("dof with the weight", self.wishart().dof() + weight)?;
        check_squarable(name, v)?;
        self.note(1.0, weight, v);
        self.revise(dof, |scale| scale.add_outer(v));
        Ok(())
    }

    /// Adds `weight` to ν, and to R the outer product of each vector that `roots` holds end to end.
    /// Returns their log-evidence. On failure it changes nothing.
    pub fn add_roots(&mut self, weight: f64, name: &str, roots: &mut [f64]) -> Result<f64> {
        let (old, dim) = (self.wishart().dof(), self.diagonal.len());
        let dof = check::finite("dof with the weight", old + weight)?;
        roots
            .chunks_exact(dim)
            .try_for_each(|v| check_squarable(name, v))?;
        let growth = self.revise(dof, |scale| {
            roots.chunks_exact_mut(dim).map(|v| scale.grow(v)).sum()
        });
        Ok(self.settle(old, weight, growth))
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
            let scale = self.wishart().held_scale();
            let remainder = scale.remainder(p)?;
            check_factor_wear(
                "what the matrix once held",
                self.wear.as_slice(),
                (self.diagonal.as_slice(), scale.roots()),
                (v, p, remainder),
            )?;
            self.note(-1.0, weight, v);
            self.revise(dof, |scale| scale.subtract_outer(p, remainder));
            Ok(())
        })
    }

    /// [`subtract`](Self::subtract), for a v whose square on each axis is in doubt by so many ulps
    /// of 1.
    pub fn subtract_doubtful(
        &mut self,
        weight: f64,
        v: &[f64],
        doubt: impl Fn(usize) -> f64,
    ) -> Result<()> {
        let more = self
            .wear
            .map_with_location(|i, _, wear| wear + (doubt(i) / self.diagonal[i]).powi(2));
        let before = std::mem::replace(&mut self.wear, more);
        self.subtract(weight, v).inspect_err(|_| self.wear = before)
    }

    #[inline]
    fn note(&mut self, sign: f64, weight: f64, v: &[f64]) {
        let count = self.wishart().dof();
        for ((entry, wear), v) in self
            .diagonal
            .as_mut_slice()
            .iter_mut()
            .zip(self.wear.as_mut_slice())
            .zip(v)
        {
            let new = *entry + sign * v * v;
            (*entry, *wear) = (new, worn_by_rotation(*wear, *entry, new, count));
        }
        self.released = (self.released - sign * weight).max(0.0);
    }

    /// Adds `weight` to ν, and a semi-definite `scatter` and vvᵀ to R. Returns their log-evidence.
    /// On failure it changes nothing.
    pub fn add_scatter(
        &mut self,
        weight: f64,
        scatter: &OMatrix<f64, D, D>,
        name: &str,
        v: &mut [f64],
    ) -> Result<f64> {
        let old = self.wishart().dof();
        let dof = check::finite("dof with the weight", old + weight)?;
        check_squarable(name, v)?;
        let growth = self.revise(dof, |scale| scale.add_scatter(scatter, v));
        Ok(self.settle(old, weight, growth))
    }

    /// Notes a batch that has raised ln |R| by `growth`, and returns its log marginal likelihood
    /// as centred Gaussian data.
    fn settle(&mut self, prior_dof: f64, weight: f64, growth: f64) -> f64 {
        let diagonal = row_squares(self.wishart().held_scale());
        self.wear = self.wear.zip_zip_map(&self.diagonal, &diagonal, worn);
        (self.diagonal, self.released) = (diagonal, (self.released - weight).max(0.0));

        // Each axis's n ln n from the gamma functions meets its share of ln |R′| before n scales it.
        let (dim, h) = (self.diagonal.len(), 0.5 * weight);
        let shapes = (0..dim).map(|i| half(prior_dof - i as f64));
        let (ratios, logs) = shapes.fold((0.0, 0.0), |(ratios, logs), a| {
            (ratios + ln_gamma_ratio_scaled(a, h), logs + a.ln())
        });
        let per_weight = logs - dim as f64 * LN_PI + self.wishart().held_scale().ln_det();
        -nan_to_infinity(half(prior_dof) * growth - ratios - h * per_weight)
    }
}

/// The diagonal of LLᵀ.
pub fn row_squares<D: Dim>(matrix: &Spd<D>) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    let mut squares = OVector::<f64, D>::zeros_generic(matrix.dim_generic(), nalgebra::U1);
    Tall::new(matrix.held().as_slice(), matrix.dim(), matrix.dim())
        .add_row_squares(squares.as_mut_slice());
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
