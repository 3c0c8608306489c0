//! The forms of [`Spd`] and the other structures of a covariance.

use nalgebra::{DMatrix, DefaultAllocator, Dim, Dyn};
use serde::{Deserialize, Serialize};

use super::numbers::{Extended, Numbers, Rows, dimension, vector};
use super::{Stored, Version, forward_serde};
use crate::check;
use crate::error::{Error, ErrorKind, Result};
use crate::linalg::{
    Allocate, Diagonal, LowRank, Semidefinite, Spd, Spherical, check_factor, check_square,
};

/// Which matrix the stored numbers describe: the one that the value stands for, or its inverse.
#[derive(Serialize, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Of {
    Matrix,
    Inverse,
}

impl Of {
    fn new(inverted: bool) -> Self {
        if inverted {
            Self::Inverse
        } else {
            Self::Matrix
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SpdForm {
    version: Version,
    factor: Rows,
    factor_of: Of,
}

impl<D: Dim> Stored for Spd<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = SpdForm;

    fn form(&self) -> SpdForm {
        SpdForm {
            version: Version,
            factor: Rows::of(self.held()),
            factor_of: Of::new(self.is_inverted()),
        }
    }

    fn load(form: SpdForm) -> Result<Self> {
        let lower = form.factor.load::<D, D>("factor")?;
        check_square("factor", lower.shape())?;
        check_factor("factor", lower.as_slice(), lower.nrows())?;
        Ok(Self::from_parts(lower, form.factor_of == Of::Inverse))
    }
}

forward_serde!([D] Spd<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DiagonalForm {
    version: Version,
    diagonal: Vec<f64>,
    diagonal_of: Of,
}

impl<D: Dim> Stored for Diagonal<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = DiagonalForm;

    fn form(&self) -> DiagonalForm {
        DiagonalForm {
            version: Version,
            diagonal: self.given.form(),
            diagonal_of: Of::new(self.inverted),
        }
    }

    fn load(form: DiagonalForm) -> Result<Self> {
        let diagonal = vector("diagonal", form.diagonal)?;
        Self::named("diagonal", diagonal, form.diagonal_of == Of::Inverse)
    }
}

forward_serde!([D] Diagonal<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SphericalForm {
    version: Version,
    dim: usize,
    value: f64,
    value_of: Of,
}

impl<D: Dim> Stored for Spherical<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = SphericalForm;

    fn form(&self) -> SphericalForm {
        SphericalForm {
            version: Version,
            dim: self.dim(),
            value: self.given,
            value_of: Of::new(self.inverted),
        }
    }

    fn load(form: SphericalForm) -> Result<Self> {
        let dim = dimension("dim", form.dim)?;
        Self::named("value", dim, form.value, form.value_of == Of::Inverse)
    }
}

forward_serde!([D] Spherical<D>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LowRankForm {
    version: Version,
    factor: Rows,
    variances: Vec<f64>,
}

impl<D: Dim, K: Dim> Stored for LowRank<D, K>
where
    DefaultAllocator: Allocate<D, K>,
{
    type Form = LowRankForm;

    fn form(&self) -> LowRankForm {
        LowRankForm {
            version: Version,
            factor: Rows::of(self.factor()),
            variances: self.noise_variances().form(),
        }
    }

    fn load(form: LowRankForm) -> Result<Self> {
        let factor = form.factor.load::<D, K>("factor")?;
        Self::new(factor, form.variances)
    }
}

forward_serde!([D, K] LowRank<D, K>);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SemidefiniteForm {
    version: Version,
    factor: Rows,
    /// The axes whose rows of the factor form a lower triangle, in its order.
    pivots: Vec<usize>,
    /// How far each other axis may stray from the subspace. It records what the rank left out of
    /// the covariance that was given, so the factor does not determine it.
    slack: Vec<Slack>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Slack {
    absolute: Extended,
    /// For each unit of Mahalanobis distance.
    per_distance: f64,
}

impl<D: Dim> Stored for Semidefinite<D>
where
    DefaultAllocator: Allocate<D>,
{
    type Form = SemidefiniteForm;

    fn form(&self) -> SemidefiniteForm {
        let axis_at = |place| self.places.iter().position(|&own| own == place);
        let slack = |i: usize| Slack {
            absolute: Extended(self.floors[i]),
            per_distance: self.slopes[i],
        };
        SemidefiniteForm {
            version: Version,
            factor: Rows::of(&self.factor()),
            pivots: (0..self.rank()).filter_map(axis_at).collect(),
            slack: (0..self.dim() - self.rank()).map(slack).collect(),
        }
    }

    fn load(form: SemidefiniteForm) -> Result<Self> {
        let factor = form.factor.load::<Dyn, Dyn>("factor")?;
        let (dim, rank) = (dimension::<D>("factor", factor.nrows())?, factor.ncols());
        let mut places = places(&factor, &form.pivots)?;
        let mut loaded = Self::from_pivoted(dim, rank, &mut places, |axis, j| factor[(axis, j)]);
        check::length("slack", form.slack.len(), dim.value() - rank)?;
        for (i, slack) in form.slack.iter().enumerate() {
            let (name, floor) = (format_args!("slack[{i}].absolute"), slack.absolute.0);
            loaded.floors[i] = check::require(floor > 0.0, name, floor, "be positive")?;
            let name = format_args!("slack[{i}].per_distance");
            loaded.slopes[i] = check::non_negative(name, slack.per_distance)?;
        }
        Ok(loaded)
    }
}

forward_serde!([D] Semidefinite<D>);

/// The column of each pivot axis, and `usize::MAX` for the others. It refuses a factor whose pivot
/// rows are not a Cholesky factor, or that is greater than the constructors can make one.
fn places(factor: &DMatrix<f64>, pivots: &[usize]) -> Result<Vec<usize>> {
    let (dim, rank) = factor.shape();
    check::length("pivots", pivots.len(), rank)?;
    let mut places = vec![usize::MAX; dim];
    for (j, &axis) in pivots.iter().enumerate() {
        let Some(place @ &mut usize::MAX) = places.get_mut(axis) else {
            let message = format_args!("pivots[{j}] is {axis}, but must be a new axis below {dim}");
            return Err(Error::new(ErrorKind::OutOfRange, message));
        };
        *place = j;
    }
    let size = factor.iter().fold(0.0, |size, x| x.abs().max(size));
    check::require(
        size <= 1e160,
        "the size of factor",
        size,
        "be at most 1e160",
    )?;
    check_factor(
        "factor[pivots]",
        factor.select_rows(pivots).as_slice(),
        pivots.len(),
    )
    .map(|()| places)
}
