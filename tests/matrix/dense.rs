//! Plain dense algebra on nalgebra alone, which the library's answers are held against.

use std::f64::consts::{PI, TAU};
use std::fmt::Display;

use bartlett::Spd;
use nalgebra::{DMatrix, DVector, Dim, Matrix, Storage};

use crate::support::{TestRng, inputs};

/// Both sides round, and the test matrices have condition numbers in the hundreds.
const TOLERANCE: f64 = 1e-11;

/// Compares at the scale of log-densities: max(1, |want|).
#[track_caller]
pub fn assert_close(name: impl Display, got: f64, want: f64) {
    let close = got == want || (got - want).abs() <= TOLERANCE * want.abs().max(1.0);
    assert!(close, "{name}: got {got}, want {want}");
}

/// Compares at the scale of the largest entry.
#[track_caller]
pub fn assert_all_close<R1: Dim, C1: Dim, R2: Dim, C2: Dim>(
    name: impl Display,
    got: &Matrix<f64, R1, C1, impl Storage<f64, R1, C1>>,
    want: &Matrix<f64, R2, C2, impl Storage<f64, R2, C2>>,
) {
    assert_eq!(got.shape(), want.shape(), "{name}: shape");
    let limit = TOLERANCE * want.amax();
    for (index, (got, want)) in got.iter().zip(want).enumerate() {
        let close = (got - want).abs() <= limit;
        assert!(close, "{name}: entry {index} is {got}, want {want}");
    }
}

pub fn cholesky(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    matrix.clone().cholesky().unwrap().unpack()
}

pub fn inverse(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    matrix
        .clone()
        .cholesky()
        .unwrap()
        .inverse()
        .symmetric_part()
}

pub fn ln_det(matrix: &DMatrix<f64>) -> f64 {
    2.0 * cholesky(matrix).diagonal().map(f64::ln).sum()
}

pub fn ln_gamma(x: f64) -> f64 {
    special::Gamma::ln_gamma(x).0
}

/// The same matrix, held by its own factor and by its inverse's.
pub fn both_forms(matrix: &DMatrix<f64>) -> [Spd; 2] {
    [
        Spd::new(matrix).unwrap(),
        Spd::new(inverse(matrix)).unwrap().inverse(),
    ]
}

pub fn normal_cdf(z: f64) -> f64 {
    special::Error::compl_error(-z / 2_f64.sqrt()) / 2.0
}

/// The `special` crate is sound for the small degrees of freedom that these tests use.
pub fn chi_squared_cdf(dof: f64, x: f64) -> f64 {
    special::Gamma::inc_gamma(x.min(1e6) / 2.0, dof / 2.0)
}

pub fn beta_cdf(a: f64, b: f64, x: f64) -> f64 {
    special::Beta::inc_beta(x, a, b, special::Beta::ln_beta(a, b))
}

/// The law of location + root · z, for standard Gaussian or standard t noise z.
///
/// A root with fewer columns than rows makes it degenerate, with a density on its span.
#[derive(Clone)]
pub struct Elliptical {
    pub location: DVector<f64>,
    pub root: DMatrix<f64>,
    /// Infinite for a Gaussian.
    pub dof: f64,
    whitening: DMatrix<f64>,
    ln_volume: f64,
}

impl Elliptical {
    pub fn from_root(location: &DVector<f64>, root: DMatrix<f64>, dof: f64) -> Self {
        let (q, r) = root.clone().qr().unpack();
        Self {
            location: location.clone(),
            whitening: r.solve_upper_triangular(&q.transpose()).unwrap(),
            ln_volume: r.diagonal().map(|x| x.abs().ln()).sum(),
            root,
            dof,
        }
    }

    pub fn gaussian(mean: &DVector<f64>, covariance: &DMatrix<f64>) -> Self {
        Self::from_root(mean, cholesky(covariance), f64::INFINITY)
    }

    pub fn rank(&self) -> usize {
        self.root.ncols()
    }

    /// Points of the support, one a column.
    pub fn points(&self, rng: &mut TestRng, count: usize) -> DMatrix<f64> {
        let spread = &self.root * inputs::matrix(rng, self.rank(), count);
        spread.map_with_location(|i, _, x| x + self.location[i])
    }

    /// The noise behind each column.
    pub fn whiten(&self, points: &DMatrix<f64>) -> DMatrix<f64> {
        &self.whitening * points.map_with_location(|i, _, x| x - self.location[i])
    }

    pub fn ln_pdfs(&self, points: &DMatrix<f64>) -> DVector<f64> {
        let (noise, rank, dof) = (self.whiten(points), self.rank() as f64, self.dof);
        let profile = |distance: f64| match dof {
            f64::INFINITY => -(rank * TAU.ln() + distance) / 2.0,
            _ => {
                let gammas = ln_gamma((dof + rank) / 2.0) - ln_gamma(dof / 2.0);
                gammas - (rank * (dof * PI).ln() + (dof + rank) * (distance / dof).ln_1p()) / 2.0
            }
        };
        DVector::from_fn(points.ncols(), |j, _| {
            profile(noise.column(j).norm_squared()) - self.ln_volume
        })
    }

    pub fn ln_pdf(&self, x: &DVector<f64>) -> f64 {
        self.ln_pdfs(&DMatrix::from_column_slice(x.len(), 1, x.as_slice()))[0]
    }
}
