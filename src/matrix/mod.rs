//! Families whose draw is, or includes, a matrix.
