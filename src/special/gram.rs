//! Gaussian quadrature for a sum over consecutive integers.
//!
//! The nodes are the zeros of a Gram (discrete Chebyshev) polynomial, so the rule is exact for
//! polynomials of degree 31 and, unlike an integral, needs no correction at the ends.

use std::sync::OnceLock;

use nalgebra::SMatrix;

const NODES: usize = 16;

/// The offsets from the first term, and the weights, that stand for 2^`level` terms.
pub(crate) fn gram_rule(level: u32) -> &'static [(f64, f64); NODES] {
    static RULES: [OnceLock<[(f64, f64); NODES]>; 128] = [const { OnceLock::new() }; 128];
    RULES[level as usize].get_or_init(|| golub_welsch((1_u128 << level) as f64))
}

/// The nodes are the eigenvalues of the matrix of the three-term recurrence, here on (−1, 1), and
/// the weights the squared first entries of its eigenvectors (Golub and Welsch 1969).
fn golub_welsch(terms: f64) -> [(f64, f64); NODES] {
    let recurrence = SMatrix::<f64, NODES, NODES>::from_fn(|i, j| {
        if i.abs_diff(j) != 1 {
            return 0.0;
        }
        let degree = i.max(j) as f64;
        degree * ((1.0 - (degree / terms).powi(2)) / (4.0 * degree * degree - 1.0)).sqrt()
    });
    let eigen = recurrence.symmetric_eigen();
    std::array::from_fn(|i| {
        let offset = 0.5 * (terms - 1.0 + terms * eigen.eigenvalues[i]);
        (offset, terms * eigen.eigenvectors[(0, i)].powi(2))
    })
}

#[cfg(test)]
mod tests {
    use super::gram_rule;

    #[test]
    fn every_rule_sums_a_geometric_series() {
        for level in 8..128 {
            let rate = 6.0 / (1_u128 << level) as f64;
            let term = |&(offset, weight): &(f64, f64)| weight * (-rate * offset).exp();
            let sum: f64 = gram_rule(level).iter().map(term).sum();
            let exact = (-6.0_f64).exp_m1() / (-rate).exp_m1();
            approx::assert_relative_eq!(sum, exact, max_relative = 2e-14);
        }
    }
}
