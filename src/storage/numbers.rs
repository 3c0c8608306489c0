//! Numbers, vectors and matrices, as the forms hold them.

use std::fmt;

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Matrix, OMatrix, OVector, RawStorage};
use serde::de::{self, DeserializeOwned, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::check;
use crate::error::Result;
use crate::linalg::{IntoDim, VectorOf, check_finite};

/// A number that may be infinite. JSON has no such number, so text holds "inf" or "-inf".
#[derive(Clone, Copy)]
pub(super) struct Extended(pub f64);

/// Reads an [`Extended`] from text.
struct Text;

impl<'de> Visitor<'de> for Text {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number, "inf" or "-inf""#)
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_i128<E>(self, number: i128) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u128<E>(self, number: u128) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<f64, E> {
        word.parse().map_err(E::custom)
    }

    /// Under its feature `arbitrary_precision`, serde_json hands a number over as a map of one entry.
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<f64, M::Error> {
        match map.next_key::<String>()?.as_deref() {
            Some("$serde_json::private::Number") => self.visit_str(&map.next_value::<String>()?),
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}

impl Serialize for Extended {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() && self.0.is_infinite() {
            serializer.collect_str(&self.0)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Extended {
    fn deserialize<De: Deserializer<'de>>(deserializer: De) -> Result<Self, De::Error> {
        if !deserializer.is_human_readable() {
            return f64::deserialize(deserializer).map(Self);
        }
        deserializer.deserialize_any(Text).map(Self)
    }
}

/// The dimension `found`, if it is not zero and suits `D`.
pub(super) fn dimension<D: Dim>(name: &str, found: usize) -> Result<D> {
    check::not_empty(name, found)?;
    check::dimension(name, found, D::try_to_usize().unwrap_or(found))?;
    Ok(D::from_usize(found))
}

/// A dimension of either kind, as the constructors take one.
pub(super) struct AnyDim<D>(pub D);

impl<D: Dim> IntoDim<D> for AnyDim<D> {
    fn into_dim(self) -> D {
        self.0
    }
}

/// A number or a vector, for the types that are generic over the two.
pub(super) trait Numbers: Sized {
    type Form: Serialize + DeserializeOwned;
    const IS_NUMBER: bool = false;

    fn form(&self) -> Self::Form;

    /// Refuses what is not finite, and a vector that is empty or not of a fixed size's length.
    fn load(name: &str, form: Self::Form) -> Result<Self>;
}

impl Numbers for f64 {
    type Form = f64;
    const IS_NUMBER: bool = true;

    fn form(&self) -> f64 {
        *self
    }

    fn load(name: &str, form: f64) -> Result<f64> {
        check::finite(name, form)
    }
}

impl<D: Dim> Numbers for OVector<f64, D>
where
    DefaultAllocator: Allocator<D>,
{
    type Form = Vec<f64>;

    fn form(&self) -> Vec<f64> {
        self.as_slice().to_vec()
    }

    fn load(name: &str, form: Vec<f64>) -> Result<Self> {
        let dim = dimension(name, form.len())?;
        form.checked(name, dim)
    }
}

/// A finite vector that sets a dimension.
pub(super) fn vector<D: Dim>(name: &str, form: Vec<f64>) -> Result<OVector<f64, D>>
where
    DefaultAllocator: Allocator<D>,
{
    Numbers::load(name, form)
}

/// A matrix, row by row.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Rows(pub Vec<Vec<f64>>);

impl Rows {
    pub fn of<R: Dim, C: Dim>(matrix: &Matrix<f64, R, C, impl RawStorage<f64, R, C>>) -> Self {
        let rows = matrix.row_iter();
        Self(rows.map(|row| row.iter().copied().collect()).collect())
    }

    /// The finite matrix, which has at least one row.
    pub fn load<R: Dim, C: Dim>(&self, name: &str) -> Result<OMatrix<f64, R, C>>
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let height: R = dimension(name, self.0.len())?;
        let width = C::try_to_usize().unwrap_or(self.0[0].len());
        for (i, row) in self.0.iter().enumerate() {
            check::length(&format!("{name}[{i}]"), row.len(), width)?;
        }
        let matrix = OMatrix::from_fn_generic(height, C::from_usize(width), |i, j| self.0[i][j]);
        check_finite(name, &matrix).map(|()| matrix)
    }
}
