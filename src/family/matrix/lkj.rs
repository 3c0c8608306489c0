//! The LKJ distribution over correlation matrices.

use nalgebra::{DefaultAllocator, Dim, Dyn, OMatrix};
use rand::Rng;
use rand::distr::Distribution;

use super::wishart::sample_chi;
use crate::check;
use crate::error::Result;
use crate::kernel::fill_normals;
use crate::linalg::{Allocate, IntoDim, Spd, normalize_rows, square_zeros};
use crate::special::{digamma_difference, dirichlet_kl, ln_beta};
use crate::traits::Density;

/// The prior of a correlation matrix, due to Lewandowski, Kurowicka and Joe (2009).
///
/// The density is proportional to |C|^{η−1} over the entries below the diagonal, for a
/// concentration η > 0. At η = 1 it is uniform, and above that it favours the identity. Each
/// correlation r has (r + 1)/2 ~ Beta(b, b), with b = η − 1 + D/2. It is Stan's `lkj_corr(eta)`.
///
/// ```
/// use bartlett::prelude::*;
///
/// let lkj = Lkj::new(3, 2.0)?; // or `Const::<3>`, for a fixed size
/// let correlation = lkj.sample(&mut bartlett::rand::rng());
/// assert!(lkj.ln_pdf(&correlation).is_finite());
/// let covariance = Spd::from_correlation([1.0, 10.0, 100.0], correlation)?;
/// assert_eq!(lkj.pdf(&covariance), 0.0);
/// # Ok::<(), bartlett::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lkj<D: Dim = Dyn> {
    dim: D,
    concentration: f64,
    ln_normalizer: f64,
}

impl<D: Dim> Lkj<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// From the number D of rows and the positive, finite concentration η.
    pub fn new(dim: impl IntoDim<D>, concentration: f64) -> Result<Self> {
        let dim = dim.into_dim();
        check::not_empty("dim", dim.value())?;
        check::allocatable("dim", dim.value(), dim.value())?;
        let mut lkj = Self {
            dim,
            concentration: check::positive("concentration", concentration)?,
            ln_normalizer: 0.0,
        };
        lkj.ln_normalizer -= lkj.sum_over_partials(|column| ln_beta(0.5, lkj.shape(column)));
        Ok(lkj)
    }

    /// The number D of rows in a draw.
    pub fn dim(&self) -> usize {
        self.dim.value()
    }

    /// The concentration η.
    pub fn concentration(&self) -> f64 {
        self.concentration
    }

    /// The canonical partial correlations z are independent, and those of a column have the density
    /// (1 − z²)^{b−1}/B(½, b). This is their b.
    pub(super) fn shape(&self, column: usize) -> f64 {
        self.concentration + 0.5 * (self.dim() - 2 - column) as f64
    }

    /// Adds up a `term` of each partial correlation, which depends only on its column.
    fn sum_over_partials(&self, term: impl Fn(usize) -> f64) -> f64 {
        let last = self.dim() - 1;
        (0..last).fold(0.0, |sum, column| {
            sum + (last - column) as f64 * term(column)
        })
    }

    /// The log-density. It is −∞ unless the diagonal of `c` is within 1e-8 of 1.
    ///
    /// # Panics
    /// If `c` is not D×D.
    #[track_caller]
    pub fn ln_pdf(&self, c: &Spd<D>) -> f64 {
        check::assert_point_length(c.dim(), self.dim());
        c.correlation_ln_det().map_or(f64::NEG_INFINITY, |ln_det| {
            self.ln_normalizer + (self.concentration - 1.0) * ln_det
        })
    }

    /// The density. Panics as [`ln_pdf`](Self::ln_pdf) does.
    #[track_caller]
    pub fn pdf(&self, c: &Spd<D>) -> f64 {
        self.ln_pdf(c).exp()
    }

    /// The log-density at the identity.
    pub fn ln_normalizer(&self) -> f64 {
        self.ln_normalizer
    }

    /// The mean, which is the identity.
    pub fn mean(&self) -> Spd<D> {
        Spd::from_parts(OMatrix::identity_generic(self.dim, self.dim), false)
    }

    /// The mode, which is the identity for η > 1. Otherwise there is none, unless D = 1.
    pub fn mode(&self) -> Option<Spd<D>> {
        (self.concentration > 1.0 || self.dim() == 1).then(|| self.mean())
    }

    /// Each entry's variance: 1/(2η + D − 1) off the diagonal.
    pub fn variance(&self) -> OMatrix<f64, D, D> {
        let variance = 0.5 / (self.concentration + 0.5 * (self.dim() - 1) as f64);
        OMatrix::from_fn_generic(
            self.dim,
            self.dim,
            |i, j| if i == j { 0.0 } else { variance },
        )
    }

    /// E ln |C|.
    pub fn mean_ln_det(&self) -> f64 {
        self.sum_over_partials(|column| -digamma_difference(self.shape(column), 0.5))
    }

    /// The entropy, in nats.
    pub fn entropy(&self) -> f64 {
        -self.ln_normalizer - (self.concentration - 1.0) * self.mean_ln_det()
    }

    /// KL(self ‖ other).
    pub fn kl_divergence(&self, other: &Self) -> Result<f64> {
        check::dimension("other", other.dim(), self.dim())?;
        // The square of a partial correlation is Beta(½, b).
        Ok(self.sum_over_partials(|column| {
            dirichlet_kl(&[0.5, self.shape(column)], &[0.5, other.shape(column)])
        }))
    }
}

impl<D: Dim> Distribution<Spd<D>> for Lkj<D>
where
    DefaultAllocator: Allocate<D>,
{
    /// The onion method, on the factor: row i is i standard normals and the root of a
    /// χ²(2η + D − 1 − i), scaled to unit length.
    fn sample<G: Rng + ?Sized>(&self, rng: &mut G) -> Spd<D> {
        let (dim, mut lower) = (self.dim(), square_zeros(self.dim));
        for (j, column) in lower.as_mut_slice().chunks_exact_mut(dim).enumerate() {
            fill_normals(rng, &mut column[j + 1..]);
            column[j] = match j {
                0 => 1.0,
                _ => sample_chi((2.0 * self.shape(j - 1)).min(f64::MAX), rng),
            };
        }
        normalize_rows(&mut lower);
        Spd::from_parts(lower, false)
    }
}

impl<D: Dim> Density for Lkj<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Point = Spd<D>;

    fn ln_density(&self, c: &Spd<D>) -> f64 {
        self.ln_pdf(c)
    }
}
