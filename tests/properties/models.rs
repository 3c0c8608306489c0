//! Everything that takes points in and gives them back, behind one interface.

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, dvector};

use crate::support::{inputs, rng};

type Point = DVector<f64>;

/// A location, a matrix of sums of squares, their weight, and the score of a probe.
type State = (DVector<f64>, DMatrix<f64>, f64, f64);

pub trait Model: Clone {
    fn add(&mut self, x: &Point) -> Result<()>;
    fn take(&mut self, x: &Point) -> Result<()>;
    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self>;
    fn state(&self, probe: &Point) -> State;

    /// The model with these points added as one batch.
    fn after(&self, points: &[Point]) -> Self {
        match points {
            [] => self.clone(),
            _ => self.after_columns(&DMatrix::from_columns(points)).unwrap(),
        }
    }

    /// The greatest relative difference from `fresh`: of the location against the spread, of the
    /// matrix against its diagonal, of the weight, and of the score.
    fn distance(&self, fresh: &Self, probe: &Point) -> f64 {
        let (got, (location, matrix, weight, score)) = (self.state(probe), fresh.state(probe));
        let relative = |error: f64, scale: f64| {
            if error == 0.0 {
                0.0
            } else {
                error.abs() / scale
            }
        };
        let roots = matrix.diagonal().map(f64::sqrt);
        let of_location = (got.0 - &location).map_with_location(|i, _, e| {
            relative(
                e,
                location[i]
                    .abs()
                    .max(roots[i % roots.len()] / weight.sqrt()),
            )
        });
        let of_matrix =
            (got.1 - &matrix).map_with_location(|i, j, e| relative(e, roots[i] * roots[j]));
        let rest = [
            relative(got.2 - weight, weight),
            relative(got.3 - score, score.abs().max(1.0)),
        ];
        let errors = of_location.iter().chain(&of_matrix).chain(&rest);
        errors
            .copied()
            .inspect(|e| assert!(!e.is_nan()))
            .fold(0.0, f64::max)
    }
}

/// A prior whose strength and rate are about `firmness`.
pub fn gaussian_wishart(dim: usize, firmness: f64) -> GaussianWishart {
    let rng = &mut rng(1);
    let rate = inputs::positive_definite(rng, dim) * (0.1 * firmness);
    let wishart = Wishart::from_rate(dim as f64 + 1.5, rate).unwrap();
    GaussianWishart::new(inputs::vector(rng, dim), 0.3 * firmness, wishart).unwrap()
}

impl Model for GaussianWishart {
    fn add(&mut self, x: &Point) -> Result<()> {
        self.observe(x)
    }

    fn take(&mut self, x: &Point) -> Result<()> {
        self.forget(x)
    }

    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self> {
        self.posterior(&GaussianStats::from_columns(data)?)
    }

    fn state(&self, probe: &Point) -> State {
        let (rate, dof) = (self.wishart().rate().to_matrix(), self.wishart().dof());
        (self.location(), rate, dof, self.ln_predictive(probe))
    }
}

impl Model for GaussianStats {
    fn add(&mut self, x: &Point) -> Result<()> {
        self.push(x)
    }

    fn take(&mut self, x: &Point) -> Result<()> {
        self.remove(x)
    }

    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self> {
        let mut stats = Self::from_columns(data)?;
        stats.merge(self).map(|()| stats)
    }

    fn state(&self, _: &Point) -> State {
        (self.mean(), self.scatter(), self.weight(), 0.0)
    }
}

pub fn gaussian_gamma(firmness: f64) -> GaussianGamma {
    let gamma = Gamma::from_rate(1.7, 0.6 * firmness).unwrap();
    GaussianGamma::new(0.4, 0.3 * firmness, gamma).unwrap()
}

impl Model for GaussianGamma {
    fn add(&mut self, x: &Point) -> Result<()> {
        self.observe(x[0])
    }

    fn take(&mut self, x: &Point) -> Result<()> {
        self.forget(x[0])
    }

    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self> {
        self.posterior(&ScalarStats::from_slice(data.as_slice())?)
    }

    fn state(&self, probe: &Point) -> State {
        let (rate, shape) = (
            DMatrix::repeat(1, 1, self.gamma().rate()),
            self.gamma().shape(),
        );
        (
            dvector![self.location()],
            rate,
            shape,
            self.ln_predictive(probe[0]),
        )
    }
}

pub fn diagonal(dim: usize, firmness: f64) -> DiagonalGaussianGamma {
    let rng = &mut rng(2);
    let rates = inputs::positive_vector(rng, dim) * firmness;
    DiagonalGaussianGamma::new(inputs::vector(rng, dim), 0.3 * firmness, 1.7, rates).unwrap()
}

impl Model for DiagonalGaussianGamma {
    fn add(&mut self, x: &Point) -> Result<()> {
        self.observe(x)
    }

    fn take(&mut self, x: &Point) -> Result<()> {
        self.forget(x)
    }

    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self> {
        self.posterior(&DiagonalStats::from_columns(data)?)
    }

    fn state(&self, probe: &Point) -> State {
        let rates = DMatrix::from_diagonal(&self.rates());
        (
            self.location(),
            rates,
            self.shape(),
            self.ln_predictive(probe),
        )
    }
}

/// The regression of the last axis on the others.
pub fn regression(dim: usize, firmness: f64) -> MatrixGaussianInverseWishart {
    let (rng, k) = (&mut rng(3), dim - 1);
    let noise = InverseWishart::new(3.4, DMatrix::repeat(1, 1, 0.6 * firmness)).unwrap();
    let rows = inputs::positive_definite(rng, k) / firmness;
    MatrixGaussianInverseWishart::new(inputs::matrix(rng, k, 1), rows, noise).unwrap()
}

fn sides(point: &Point) -> (&[f64], &[f64]) {
    point.as_slice().split_at(point.len() - 1)
}

impl Model for MatrixGaussianInverseWishart {
    fn add(&mut self, point: &Point) -> Result<()> {
        let (x, y) = sides(point);
        self.observe(x, y)
    }

    fn take(&mut self, point: &Point) -> Result<()> {
        let (x, y) = sides(point);
        self.forget(x, y)
    }

    fn after_columns(&self, data: &DMatrix<f64>) -> Result<Self> {
        let k = data.nrows() - 1;
        self.posterior(&RegressionStats::from_columns(
            &data.rows(0, k),
            &data.rows(k, 1),
        )?)
    }

    fn state(&self, probe: &Point) -> State {
        let ((x, y), noise) = (sides(probe), self.inverse_wishart());
        let coefficients = self.coefficients().column(0).into();
        (
            coefficients,
            noise.scale().to_matrix(),
            noise.dof(),
            self.ln_predictive(x, y),
        )
    }
}
