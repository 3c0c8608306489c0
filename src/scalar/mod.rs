//! Families whose draw is a number.
