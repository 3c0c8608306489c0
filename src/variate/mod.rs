//! Primitive random variates.
