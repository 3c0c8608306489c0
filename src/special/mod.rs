//! Gamma and beta functions, in logs.
