//! The one error type.

use std::fmt;

/// The result of a call that can refuse its input.
///
/// ```
/// fn median_wait(rate: f64) -> bartlett::Result<f64> {
///     bartlett::Gamma::from_rate(1.0, rate)?.quantile(0.5)
/// }
/// assert!(median_wait(2.0).is_ok() && median_wait(-2.0).is_err());
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused input. The message names the argument, its value and the requirement.
///
/// ```
/// use bartlett::{ErrorKind, Gaussian};
///
/// let error = Gaussian::from_variance(0.0, -2.0).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::OutOfRange);
/// assert_eq!(error.to_string(), "variance is -2, but must be positive and finite");
/// ```
// One pointer wide, so that a `Result` is cheap to return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Refusal>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Refusal {
    kind: ErrorKind,
    message: String,
}

/// The cause of an [`Error`], for programs that recover from some causes.
///
/// ```
/// use bartlett::{ErrorKind, nalgebra::matrix, prelude::*};
///
/// let error = Spd::new(matrix![1.0, 2.0; 2.0, 1.0]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotPositiveDefinite);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A number or an index lies outside its range, or is NaN.
    OutOfRange,
    /// A length or a shape is zero, or does not match another.
    Shape,
    /// A matrix is asymmetric, indefinite, or singular to working precision.
    NotPositiveDefinite,
    /// Taking data back out would leave too few digits to tell what remains. Rebuild from the remaining data.
    Cancellation,
    /// The data do not determine a fit.
    TooLittleData,
    /// A size is past a stated limit.
    TooLarge,
    /// An iteration used up its budget short of the tolerance.
    NotConverged,
}

impl Error {
    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Refusal { kind, message }))
    }

    /// Reads "`argument` is `value`, but must `requirement`".
    #[cold]
    pub(crate) fn out_of_range(
        argument: impl fmt::Display,
        value: f64,
        requirement: impl fmt::Display,
    ) -> Self {
        let message = format!("{argument} is {}, but must {requirement}", Number(value));
        Self::new(ErrorKind::OutOfRange, message)
    }
}

/// Prints a float in a message: plainly at ordinary sizes, and otherwise with an exponent.
pub(crate) struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0.0 || (1e-3..1e16).contains(&self.0.abs()) {
            fmt::Display::fmt(&self.0, f)
        } else {
            fmt::LowerExp::fmt(&self.0, f)
        }
    }
}
