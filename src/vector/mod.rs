//! Families whose draw is a vector.
