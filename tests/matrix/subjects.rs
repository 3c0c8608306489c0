//! Every vector family, behind one interface and beside its dense oracle.
//!
//! A family joins all the laws, batch tests and sampler tests with one entry in `forward!` and one
//! in [`subjects`].

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVector, DVectorView, DVectorViewMut, Dyn};

use crate::dense::{self, Elliptical};
use crate::support::{TestRng, inputs, rng};

pub type View<'a> = DMatrixView<'a, f64, Dyn, Dyn>;
pub type ViewMut<'a> = DMatrixViewMut<'a, f64, Dyn, Dyn>;
pub type Scores<'a> = DVectorViewMut<'a, f64, Dyn, Dyn>;

/// How a batch holds its points.
#[derive(Clone, Copy, Debug)]
pub enum By {
    Columns,
    Rows,
}

impl By {
    pub const BOTH: [Self; 2] = [Self::Columns, Self::Rows];

    /// Turns columns into this orientation, or back.
    pub fn turn(self, points: &DMatrix<f64>) -> DMatrix<f64> {
        match self {
            Self::Columns => points.clone(),
            Self::Rows => points.transpose(),
        }
    }
}

/// A view of the whole of `matrix`.
pub fn view(matrix: &DMatrix<f64>) -> View<'_> {
    matrix.view_with_steps((0, 0), matrix.shape(), (0, 0))
}

pub fn view_mut(matrix: &mut DMatrix<f64>) -> ViewMut<'_> {
    matrix.view_with_steps_mut((0, 0), matrix.shape(), (0, 0))
}

/// Every `stride`th entry of `memory`.
pub fn scores(memory: &mut [f64], stride: usize) -> Scores<'_> {
    let (length, room) = (Dyn(memory.len() / stride), Dyn(memory.len()));
    Scores::from_slice_with_strides_generic(memory, length, nalgebra::U1, Dyn(stride), room)
}

/// The calls that all vector families share.
pub trait VectorFamily: Sync {
    fn score(&self, x: DVectorView<'_, f64, Dyn, Dyn>) -> f64;
    fn score_batch(&self, by: By, points: View<'_>) -> Result<DVector<f64>>;
    fn score_into(&self, by: By, points: View<'_>, out: Scores<'_>) -> Result<()>;
    fn draw(&self, rng: &mut TestRng) -> DVector<f64>;
    fn draw_batch(&self, by: By, rng: &mut TestRng, count: usize) -> DMatrix<f64>;
    fn draw_into(&self, by: By, rng: &mut TestRng, out: ViewMut<'_>) -> Result<()>;
    fn summary(&self) -> Summary;
}

pub struct Summary {
    pub mode: DVector<f64>,
    pub peak: f64,
    pub ln_normalizer: f64,
    pub entropy: f64,
}

macro_rules! forward {
    ($($family:ty),*) => {$(
        impl VectorFamily for $family {
            fn score(&self, x: DVectorView<'_, f64, Dyn, Dyn>) -> f64 {
                self.ln_pdf(&x)
            }
            fn score_batch(&self, by: By, points: View<'_>) -> Result<DVector<f64>> {
                match by {
                    By::Columns => self.ln_pdf_columns(&points),
                    By::Rows => self.ln_pdf_rows(&points),
                }
            }
            fn score_into(&self, by: By, points: View<'_>, mut out: Scores<'_>) -> Result<()> {
                match by {
                    By::Columns => self.ln_pdf_columns_into(&points, &mut out),
                    By::Rows => self.ln_pdf_rows_into(&points, &mut out),
                }
            }
            fn draw(&self, rng: &mut TestRng) -> DVector<f64> {
                self.sample(rng)
            }
            fn draw_batch(&self, by: By, rng: &mut TestRng, count: usize) -> DMatrix<f64> {
                match by {
                    By::Columns => self.sample_columns(rng, count),
                    By::Rows => self.sample_rows(rng, count),
                }
            }
            fn draw_into(&self, by: By, rng: &mut TestRng, mut out: ViewMut<'_>) -> Result<()> {
                match by {
                    By::Columns => self.sample_columns_into(rng, &mut out),
                    By::Rows => self.sample_rows_into(rng, &mut out),
                }
            }
            fn summary(&self) -> Summary {
                Summary {
                    mode: self.mode(),
                    peak: self.pdf(&self.mode()),
                    ln_normalizer: self.ln_normalizer(),
                    entropy: self.entropy(),
                }
            }
        }
    )*};
}
forward!(
    MultivariateGaussian,
    DiagonalGaussian,
    SphericalGaussian,
    LowRankGaussian,
    DegenerateGaussian,
    MultivariateT
);

pub struct Subject {
    pub name: String,
    pub family: Box<dyn VectorFamily>,
    pub oracle: Elliptical,
}

/// Each family by each of its constructors.
pub fn subjects(dim: usize) -> Vec<Subject> {
    let rng = &mut rng(dim as u64);
    let (mean, v) = (
        &inputs::vector(rng, dim),
        &inputs::positive_vector(rng, dim),
    );
    let covariance = &inputs::positive_definite(rng, dim);
    let (precision, [_, inverted]) = (&dense::inverse(covariance), dense::both_forms(covariance));

    let full = Elliptical::gaussian(mean, covariance);
    let diagonal = Elliptical::gaussian(mean, &DMatrix::from_diagonal(v));
    let spherical = Elliptical::gaussian(mean, &DMatrix::from_diagonal_element(dim, dim, 1.7));
    let t = |dof| Elliptical::from_root(mean, full.root.clone(), dof);
    let factor = &inputs::matrix(rng, dim, 3);
    let low_rank = Elliptical::gaussian(
        mean,
        &(factor * factor.transpose() + DMatrix::from_diagonal(v)),
    );
    let flat = Elliptical::from_root(
        mean,
        full.root.columns(0, dim.div_ceil(2)).into(),
        f64::INFINITY,
    );
    vec![
        subject(
            "covariance",
            MultivariateGaussian::from_covariance(mean, covariance),
            &full,
        ),
        subject(
            "precision",
            MultivariateGaussian::from_precision(mean, precision),
            &full,
        ),
        subject(
            "information",
            MultivariateGaussian::from_information(precision * mean, precision),
            &full,
        ),
        subject(
            "variances",
            DiagonalGaussian::from_variances(mean, v),
            &diagonal,
        ),
        subject(
            "precisions",
            DiagonalGaussian::from_precisions(mean, v.map(f64::recip)),
            &diagonal,
        ),
        subject(
            "spherical variance",
            SphericalGaussian::from_variance(mean, 1.7),
            &spherical,
        ),
        subject(
            "spherical precision",
            SphericalGaussian::from_precision(mean, 1.0 / 1.7),
            &spherical,
        ),
        subject("t", MultivariateT::new(4.5, mean, covariance), &t(4.5)),
        subject(
            "heavy t, inverted scale",
            MultivariateT::new(0.8, mean, inverted),
            &t(0.8),
        ),
        subject(
            "Gaussian t",
            MultivariateT::new(f64::INFINITY, mean, covariance),
            &full,
        ),
        subject("low rank", LowRankGaussian::new(mean, factor, v), &low_rank),
        subject(
            "degenerate of full rank",
            DegenerateGaussian::from_covariance(mean, covariance),
            &full,
        ),
        subject(
            "degenerate",
            DegenerateGaussian::from_factor(mean, &flat.root),
            &flat,
        ),
    ]
}

fn subject(
    name: &str,
    family: Result<impl VectorFamily + 'static>,
    oracle: &Elliptical,
) -> Subject {
    Subject {
        name: format!("{name}, D = {}", oracle.location.len()),
        family: Box::new(family.unwrap()),
        oracle: oracle.clone(),
    }
}
