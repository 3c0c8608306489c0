//! Every example of the reference and the manual, as `.ci/outside` gathers them. Inside the library
//! they can name its dependencies, which a user's crate cannot.
//!
//! Degrees of freedom, which may be a number or a word, load under `arbitrary_precision`:
//!
//! ```
//! use bartlett::StudentT;
//!
//! for dof in [3.5, 4.0, 1e300, f64::INFINITY] {
//!     let t = StudentT::from_scale(dof, 0.5, 2.0)?;
//!     assert_eq!(t, serde_json::from_str(&serde_json::to_string(&t)?)?);
//!     assert_eq!(t, serde_json::from_value(serde_json::to_value(&t)?)?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(doctest)]
include!(env!("EXAMPLES"));
