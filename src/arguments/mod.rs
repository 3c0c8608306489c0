//! What may be passed as a dimension, a vector, a matrix and a batch.

#[cfg(feature = "ndarray")]
mod arrays;
mod batch;
mod columns;
mod entries;
mod lists;
mod parameter;
mod vector;
mod views;

pub use batch::{AsBatch, AsBatchMut, Element, Infer, Orientation};
pub(crate) use batch::{Memory, Read, Scattered};
pub use columns::AsColumns;
pub use entries::{Entries, EntriesMut};
pub use lists::AsPoint;
pub use parameter::{IntoMatrix, IntoVector, VectorOf};
pub use vector::{AsVector, AsVectorMut, RowLength};
pub use views::{View, ViewMut, cloned, has_nan, owned, view};

use nalgebra::allocator::Allocator;
use nalgebra::{DefaultAllocator, Dim, Dyn};

/// Calls a macro for each pointer of the standard library. The compiler does not dereference a
/// generic argument, so each trait here forwards through them.
macro_rules! for_pointers {
    ($forward:ident) => {
        $forward!([B: ?Sized] &B => B);
        $forward!([B: ?Sized] std::rc::Rc<B> => B);
        $forward!([B: ?Sized] std::sync::Arc<B> => B);
        $forward!([B: ?Sized + ToOwned] std::borrow::Cow<'_, B> => B);
        $forward!([B: ?Sized] std::cell::Ref<'_, B> => B);
        $forward!([B: ?Sized] std::sync::RwLockReadGuard<'_, B> => B);
        $forward!([B] std::sync::LazyLock<B> => B);
        for_pointers!(mut $forward);
    };
    (mut $forward:ident) => {
        $forward!([B: ?Sized] &mut B => B);
        $forward!([B: ?Sized] Box<B> => B);
        $forward!([B: ?Sized] std::cell::RefMut<'_, B> => B);
        $forward!([B: ?Sized] std::sync::MutexGuard<'_, B> => B);
        $forward!([B: ?Sized] std::sync::RwLockWriteGuard<'_, B> => B);
    };
}
use for_pointers;

/// The one bound that code generic over a dimension needs: `DefaultAllocator: Allocate<D>`.
///
/// It holds for `Dyn` and for every `Const<N>`, so code generic over `const N: usize` omits it.
/// It also follows from nalgebra's own `Allocator<D> + Allocator<D, D>`. Under either bound the
/// compiler takes an unnamed dimension to be `D`, so name any other: `GaussianStats::<Dyn>::new(2)`.
///
/// ```
/// use bartlett::linalg::Allocate;
/// use bartlett::nalgebra::{DefaultAllocator, Dim, matrix};
/// use bartlett::prelude::*;
///
/// fn volume<D: Dim>(a: &Spd<D>) -> f64
/// where
///     DefaultAllocator: Allocate<D>,
/// {
///     (0.5 * a.ln_det()).exp()
/// }
/// assert!((volume(&Spd::new(matrix![4.0, 2.0; 2.0, 2.0])?) - 2.0).abs() < 1e-14);
/// # Ok::<(), bartlett::Error>(())
/// ```
pub trait Allocate<R: Dim, C: Dim = R>:
    Allocator<R> + Allocator<C> + Allocator<R, R> + Allocator<C, C> + Allocator<R, C> + Allocator<C, R>
{
}

impl<R: Dim, C: Dim> Allocate<R, C> for DefaultAllocator where
    Self: Allocator<R>
        + Allocator<C>
        + Allocator<R, R>
        + Allocator<C, C>
        + Allocator<R, C>
        + Allocator<C, R>
{
}

/// A dimension: a `usize` or `Dyn` for a dynamic size, or `Const::<N>` for a fixed one.
///
/// ```
/// use bartlett::{GaussianStats, nalgebra::Const};
///
/// assert_eq!(GaussianStats::new(3)?.dim(), GaussianStats::new(Const::<3>)?.dim());
/// # Ok::<(), bartlett::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not give the dimension `{D}`",
    note = "a dynamic size is a `usize`, and a fixed one is `Const::<N>`"
)]
pub trait IntoDim<D: Dim> {
    /// The dimension as nalgebra holds it.
    fn into_dim(self) -> D;
}

impl IntoDim<Dyn> for usize {
    fn into_dim(self) -> Dyn {
        Dyn(self)
    }
}

impl<D: Dim> IntoDim<D> for D {
    fn into_dim(self) -> Self {
        self
    }
}
