//! Linear Gaussian state-space models: a filter, a smoother and draws of whole paths.
//!
//! The state moves by x′ = Ax + ε and is seen through y = Hx + η. Every call takes its own matrices,
//! so they may change at each step. The start and the noises are any vector Gaussians, singular ones
//! too.
//!
//! ```
//! use bartlett::nalgebra::matrix;
//! use bartlett::prelude::*;
//!
//! // A position and a velocity, shaken by one random acceleration. The third reading is missing.
//! let start = SphericalGaussian::from_variance([0.0, 0.0], 1e20)?;
//! let shake = DegenerateGaussian::from_factor([0.0, 0.0], matrix![0.05; 0.1])?;
//! let noise = SphericalGaussian::from_variance([0.0], 0.25)?;
//! let mut smoother = KalmanSmoother::new(&start);
//! for y in [1.0, 3.0, f64::NAN, 7.0] {
//!     smoother.observe(&matrix![1.0, 0.0], &noise, &[y])?;
//!     smoother.advance(&matrix![1.0, 1.0; 0.0, 1.0], &shake)?;
//! }
//! assert!((smoother.smooth().mean(2)[0] - 5.0).abs() < 1e-12);
//! # Ok::<(), bartlett::Error>(())
//! ```

mod backward;
mod filter;
mod right_angles;
mod smoothed;
mod smoother;

pub use filter::KalmanFilter;
pub use smoothed::Smoothed;
pub use smoother::KalmanSmoother;
