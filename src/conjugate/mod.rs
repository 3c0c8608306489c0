//! Sufficient statistics, and the posterior, evidence and predictive of each prior.
