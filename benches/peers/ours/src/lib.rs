//! What the programs that time bartlett share: its inputs, as nalgebra holds them.

pub mod structures;

use bartlett::linalg::Allocate;
use bartlett::nalgebra::{DMatrix, DefaultAllocator, Dim, OMatrix, OVector, U1};
use bartlett::prelude::*;
use bartlett::rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use protocol::inputs;

/// Calls `function(bench, dimension)` at the dynamic size, and at the fixed size if it is listed.
#[macro_export]
macro_rules! at_each_sizing {
    ($bench:ident, $function:ident, $sizes:tt) => {{
        use bartlett::nalgebra::Dyn;
        $function($bench, Dyn($bench.dim));
        #[cfg(feature = "fixed")]
        {
            fn at_fixed<const N: usize>(bench: &mut protocol::Bench) {
                $function(bench, bartlett::nalgebra::Const::<N>);
            }
            protocol::with_fixed_size!($bench, at_fixed, $sizes);
        }
    }};
}

pub fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

pub fn mean<D: Dim>(dim: D) -> OVector<f64, D>
where
    DefaultAllocator: Allocate<D>,
{
    OVector::from_vec_generic(dim, U1, inputs::mean(dim.value()))
}

/// The square matrix that `entries`, a function of `protocol::inputs`, makes.
pub fn square<D: Dim>(dim: D, entries: fn(usize) -> Vec<f64>) -> OMatrix<f64, D, D>
where
    DefaultAllocator: Allocate<D>,
{
    OMatrix::from_vec_generic(dim, dim, entries(dim.value()))
}

/// One point a column.
pub fn columns(dim: usize, count: usize) -> DMatrix<f64> {
    DMatrix::from_vec(dim, count, inputs::points(dim, count))
}

/// One point a vector.
pub fn vectors<D: Dim>(dim: D, count: usize) -> Vec<OVector<f64, D>>
where
    DefaultAllocator: Allocate<D>,
{
    let vector = |entries| OVector::from_column_slice_generic(dim, U1, entries);
    let entries = inputs::points(dim.value(), count);
    entries.chunks(dim.value()).map(vector).collect()
}

/// The same distribution either way, but built from its dense precision if the variant says so.
pub fn gaussian<D: Dim>(dim: D, variant: &str) -> MultivariateGaussian<D>
where
    DefaultAllocator: Allocate<D>,
{
    let covariance = Spd::new(square(dim, inputs::covariance)).unwrap();
    let gaussian = match variant {
        "precision" => {
            MultivariateGaussian::from_precision(mean(dim), covariance.inverse().to_matrix())
        }
        _ => MultivariateGaussian::from_covariance(mean(dim), covariance),
    };
    gaussian.unwrap()
}
