//! A state-space model with its readings, and the textbook's filter.

use bartlett::Result;
use bartlett::nalgebra::{DMatrix, DVector};
use bartlett::prelude::*;

use crate::support::cases::Case;

pub struct Model {
    pub start: DegenerateGaussian,
    /// The A's one above another, which take turns. So do the H's.
    pub transitions: DMatrix<f64>,
    pub disturbance: DegenerateGaussian,
    pub designs: DMatrix<f64>,
    pub noise: DegenerateGaussian,
    /// One row for each time.
    pub readings: DMatrix<f64>,
}

fn turn(stacked: &DMatrix<f64>, rows: usize, t: usize) -> DMatrix<f64> {
    stacked.rows(t * rows % stacked.nrows(), rows).into_owned()
}

impl Model {
    pub fn of(case: &Case) -> Result<Self> {
        let args = &case.args;
        let law = |at| DegenerateGaussian::from_factor(args.vector(at), args.matrix(at + 1));
        Ok(Self {
            start: law(0)?,
            transitions: args.matrix(2),
            disturbance: law(3)?,
            designs: args.matrix(5),
            noise: law(6)?,
            readings: args.matrix(8),
        })
    }

    pub fn a(&self, t: usize) -> DMatrix<f64> {
        turn(&self.transitions, self.start.dim(), t)
    }

    pub fn h(&self, t: usize) -> DMatrix<f64> {
        turn(&self.designs, self.noise.dim(), t)
    }

    pub fn y(&self, t: usize) -> DVector<f64> {
        self.readings.row(t).transpose()
    }

    /// Runs a smoother, and hands `each` every time's ln p and filtered state.
    pub fn run(&self, mut each: impl FnMut(f64, &KalmanSmoother)) -> Result<KalmanSmoother> {
        let mut smoother = KalmanSmoother::new(&self.start);
        for t in 0..self.readings.nrows() {
            if t > 0 {
                smoother.advance(&self.a(t - 1), &self.disturbance)?;
            }
            each(
                smoother.observe(&self.h(t), &self.noise, &self.y(t))?,
                &smoother,
            );
        }
        Ok(smoother)
    }
}

/// A mean and a dense covariance.
pub type Moments = (DVector<f64>, DMatrix<f64>);

pub fn predicted((mean, p): &Moments, a: &DMatrix<f64>, (offset, q): &Moments) -> Moments {
    (a * mean + offset, a * p * a.transpose() + q)
}

/// The posterior and ln p(y), given the entries of `y` that are not NaN.
pub fn updated(
    state: &Moments,
    h: &DMatrix<f64>,
    noise: &Moments,
    y: &DVector<f64>,
) -> (Moments, f64) {
    let seen: Vec<usize> = (0..y.len()).filter(|&i| !y[i].is_nan()).collect();
    let (mean, s) = predicted(state, h, noise);
    let (innovation, s) = (
        (y - mean).select_rows(&seen),
        s.select_rows(&seen).select_columns(&seen),
    );
    let (cross, s) = (h.select_rows(&seen) * &state.1, s.cholesky().unwrap());
    let gain = s.solve(&cross).transpose();
    let terms = seen.len() as f64 * std::f64::consts::TAU.ln()
        + s.ln_determinant()
        + innovation.dot(&s.solve(&innovation));
    (
        (&state.0 + &gain * innovation, &state.1 - gain * cross),
        -0.5 * terms,
    )
}
