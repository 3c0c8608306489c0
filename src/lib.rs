//! Probability distributions built on linear algebra: Gaussians, Wisharts and their relatives,
//! with the conjugate updates that tie them together.
//!
//! ```
//! use bartlett::nalgebra::{Matrix2, matrix};
//! use bartlett::prelude::*;
//!
//! // A scalar family works on plain numbers.
//! let wait = Gamma::from_rate(3.0, 2.0)?;
//! assert!((wait.cdf(wait.quantile(0.9)?) - 0.9).abs() < 1e-14);
//!
//! // Learn a Gaussian's mean and precision from data, one observation a row.
//! let data = matrix![4.9, 3.0; 5.4, 3.9; 4.6, 3.1; 5.0, 3.6; 5.8, 4.0];
//! let prior = GaussianWishart::new([5.0, 3.0], 0.1, Wishart::from_rate(3.0, Matrix2::identity())?)?;
//! let mut posterior = prior.posterior(&GaussianStats::from_rows(&data)?)?;
//! posterior.observe(&[5.2, 3.4])?;
//!
//! // Score new points under the predictive, which is a multivariate t.
//! let scores = posterior.predictive().ln_pdf_rows(&matrix![5.1, 3.5; 7.0, 3.2])?;
//! assert!(scores[0] > scores[1]);
//!
//! // Draw a model, and data from the model.
//! let mut rng = bartlett::rand::rng();
//! let (mean, precision) = posterior.sample(&mut rng);
//! let model = MultivariateGaussian::from_precision(mean, precision)?;
//! assert_eq!(model.sample_rows(&mut rng, 100).shape(), (100, 2));
//! # Ok::<(), bartlett::Error>(())
//! ```
//!
//! # A tour
//!
//! | Module | Holds | Start with |
//! |---|---|---|
//! | [`scalar`] | families that draw a number or a count, with tails and quantiles | [`Gaussian`], [`Gamma`], [`Poisson`] |
//! | [`vector`] | families that draw a vector | [`MultivariateGaussian`], [`MultivariateT`], [`Dirichlet`] |
//! | [`matrix`] | families that draw a matrix, and joint priors | [`Wishart`], [`GaussianWishart`], [`Lkj`] |
//! | [`conjugate`] | sufficient statistics, and priors paired with a likelihood | [`GaussianStats`], [`KnownMean`] |
//! | [`gradient`] | a log-likelihood's gradient in the parameters | [`gradient::MultivariateGaussianGradient`] |
//! | [`mixture`] | mixtures of any family, their E-step and their fit | [`Mixture`] |
//! | [`kalman`] | state-space models | [`KalmanFilter`], [`KalmanSmoother`] |
//! | [`linalg`] | positive-definite matrices, and what calls accept as arguments | [`Spd`] |
//! | [`log_weights`] | log-sum-exp, softmax, and draws from unnormalised logs | [`log_weights::softmax_rows`] |
//! | [`special`] | gamma and beta functions | [`special::ln_gamma`] |
//!
//! - **A positive-definite matrix is its Cholesky factor.** An [`Spd`] is validated and factored
//!   once, and its inverse is exact. A Wishart draw is born as one.
//! - **Conventions are in the names**: `from_rate` or `from_scale`, `from_covariance` or
//!   `from_precision`, and `_rows` (N×D) or `_columns` (D×N) for data.
//! - **Sizes are fixed or dynamic**, as the arguments' are. An array or an `SMatrix` gives a fixed
//!   size, which keeps a family off the heap. A `Vec` or a `DMatrix` gives a dynamic one. A prior
//!   takes statistics of either kind.
//! - **Bad input gives an [`Error`]** that names the argument, and a failed update changes nothing.
//!   The density of one point is a plain `f64`, which is −∞ outside the support. It panics if the
//!   point has the wrong length.
//! - **Methods are inherent**, but for `sample`, which is rand's [`Distribution`]. [`Density`],
//!   [`BatchDensity`], [`Tails`] and [`ConjugatePrior`] serve generic code.
//!
//! # Features
//!
//! | Feature | Default | Effect |
//! |---|---|---|
//! | `rayon` | on | Spreads large batches over rayon's threads. No result depends on their number. A large call starts the global pool, or runs on the caller's thread if the system refuses it. |
//! | `ndarray` | off | Takes `ndarray` arrays and views as batches, vectors and buffers. |
//! | `serde` | off | Stores every family, [`Spd`] and the statistics. Loading validates. |
//!
//! # SIMD
//!
//! The best instructions that the processor has are chosen at run time, so no build flag is needed.
//! The environment variable `BARTLETT_SIMD` lowers that level to `avx2` (on x86-64) or `scalar`. It
//! is read once, and any other value is ignored. Levels may differ in the last digits of a result.

mod arguments;
mod check;
mod error;
mod memo;
mod traits;

pub mod special;
mod variate;

mod kernel;
pub mod linalg;
pub mod log_weights;

mod expectation;
mod family;
pub mod gradient;
pub mod kalman;
pub mod mixture;
mod prior;
mod stats;

/// Families whose draw is a number.
pub mod scalar {
    pub use crate::family::scalar::*;
    pub use crate::prior::{GaussianGamma, GaussianInverseGamma};
}

/// Families whose draw is a vector.
pub mod vector {
    pub use crate::family::vector::*;
    pub use crate::prior::{
        DiagonalGaussianGamma, Precisions, SphericalGaussianGamma, VectorGaussianGamma,
    };
}

/// Families whose draw is, or includes, a matrix.
pub mod matrix {
    pub use crate::family::matrix::*;
    pub use crate::prior::{
        GaussianInverseWishart, GaussianJoint, GaussianWishart, MatrixGaussianInverseWishart,
    };
}

/// Sufficient statistics, and priors paired with a likelihood.
pub mod conjugate {
    pub use crate::prior::{
        CovarianceOf, GammaPoisson, KnownCovariance, KnownMean, MeanOf, MeanPrior, PointOf,
        SpreadPrior, Summarize,
    };
    pub use crate::stats::*;
}

#[cfg(feature = "serde")]
mod storage;

pub use error::{Error, ErrorKind, Result};
pub use prelude::*;
pub use {nalgebra, rand};

/// Every family, [`Spd`], the statistics and the traits, for a glob import.
pub mod prelude {
    pub use crate::conjugate::{
        CountStats, DiagonalStats, GammaPoisson, GaussianStats, KnownCovariance, KnownMean,
        PoissonStats, RegressionStats, ScalarStats, Summarize, VectorStats,
    };
    pub use crate::kalman::{KalmanFilter, KalmanSmoother, Smoothed};
    pub use crate::linalg::Spd;
    pub use crate::matrix::{
        GaussianInverseWishart, GaussianJoint, GaussianWishart, InverseWishart, Lkj,
        MatrixGaussian, MatrixGaussianInverseWishart, MatrixT, Wishart,
    };
    pub use crate::mixture::{Em, Mixture, MixtureFit};
    pub use crate::scalar::*;
    pub use crate::traits::{BatchDensity, ConjugatePrior, Density, Tails};
    pub use crate::vector::{
        Accuracy, BoxProbability, Conditioner, DegenerateGaussian, DegenerateT, DiagonalGaussian,
        DiagonalGaussianGamma, Dirichlet, DirichletMultinomial, LowRankGaussian, Multinomial,
        MultivariateGaussian, MultivariateT, ProductT, SphericalGaussian, SphericalGaussianGamma,
        SphericalT, TruncatedSampler, VectorGaussian, VectorGaussianGamma, VectorT,
    };
    // The macros `matrix!` and `vector!` expand to paths that start with this name.
    #[doc(no_inline)]
    pub use nalgebra;
    pub use rand::distr::Distribution;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/arrays.md")]
struct Arrays;

#[cfg(doctest)]
#[doc = include_str!("../docs/boxes.md")]
struct Boxes;

#[cfg(doctest)]
#[doc = include_str!("../docs/kalman.md")]
struct Kalman;

#[cfg(doctest)]
#[doc = include_str!("../docs/missing.md")]
struct Missing;

#[cfg(doctest)]
#[doc = include_str!("../docs/gradients.md")]
struct Gradients;

#[cfg(doctest)]
#[doc = include_str!("../docs/mixtures.md")]
struct Mixtures;

#[cfg(all(doctest, feature = "serde"))]
#[doc = include_str!("../docs/storage.md")]
struct Storage;
