//! Divergences and expected likelihoods of posteriors that one far row has made long and narrow.

use approx::assert_relative_eq;
use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, Matrix2};

use crate::sums::exact::{Gram, float, kl_divergence, ratio};

/// A unit prior of this `size`, and some `rows`.
fn unit_with(size: usize, rows: &[&[f64]]) -> Gram {
    let mut gram = Gram::of(&[], size, &|x| x);
    (0..size).for_each(|i| gram.0[i][i] = ratio(1.0));
    rows.iter()
        .for_each(|row| gram.add(&Vec::from_iter(row.iter().copied().map(ratio)), 1.0));
    gram
}

#[test]
fn regressions_that_share_a_far_row_differ_by_their_other_rows() -> Result<()> {
    for start in [1.7e3, 1.7e9, 1.7e12, 1.7e15] {
        let (far, near) = (
            [1.0, start, start + 3600.0, 2.0, 7.0],
            [[1.0, 0.5, 2.0, 1.0, -3.0], [1.0, -1.5, 0.25, 4.0, 1.0]],
        );
        let after = |row: &[f64]| -> Result<MatrixGaussianInverseWishart> {
            let noise = InverseWishart::new(3.0, DMatrix::identity(2, 2))?;
            let mut law = MatrixGaussianInverseWishart::new(
                DMatrix::zeros(3, 2),
                DMatrix::identity(3, 3),
                noise,
            )?;
            law.observe(&far[..3], &far[3..])?;
            law.observe(&row[..3], &row[3..]).map(|()| law)
        };
        let [own, other] = near.map(|row| unit_with(5, &[&far, &row]));
        let got = after(&near[0])?.kl_divergence(&after(&near[1])?)?;
        assert_relative_eq!(
            got,
            kl_divergence([&own, &other], 3, 5.0),
            max_relative = 1e-12
        );
        assert_eq!(after(&near[0])?.kl_divergence(&after(&near[0])?)?, 0.0);
    }
    Ok(())
}

#[test]
fn an_outlier_leaves_the_distances_among_the_other_rows() -> Result<()> {
    for size in [10.0, 1e5, 1e8, 1.7e12] {
        let (far, near) = (
            [1.0, size, 0.7 * size],
            [[1.0, 0.5, 2.0], [1.0, -1.5, 0.25]],
        );
        let after = |row: &[f64]| -> Result<_> {
            let mut law =
                GaussianWishart::new([0.0; 2], 1.0, Wishart::from_rate(3.0, Matrix2::identity())?)?;
            law.observe(&far[1..])?;
            law.observe(&row[1..]).map(|()| law)
        };
        let ([own, other], law) = (
            near.map(|row| unit_with(3, &[&far, &row])),
            after(&near[0])?,
        );
        let got = law.kl_divergence(&after(&near[1])?)?;
        assert_relative_eq!(
            got,
            kl_divergence([&own, &other], 1, 5.0),
            max_relative = 1e-12
        );

        // A row raises the determinant of the sums by 1 + 1/κ + its distance.
        let [before, grown] =
            [own, unit_with(3, &[&far, &near[0], &near[1]])].map(|gram| gram.determinants(0));
        let distance = float(&(&grown[1] / &before[1])) - 1.0 - 1.0 / 3.0;
        let constant = law.wishart().mean_ln_det() - 2.0 * (std::f64::consts::TAU.ln() + 1.0 / 3.0);
        let (x, want) = ([near[1][1], near[1][2]], 0.5 * (constant - 5.0 * distance));
        assert_relative_eq!(law.expected_ln_likelihood(&x), want, max_relative = 1e-12);
        for got in &law.expected_ln_likelihood_rows(&[x; 40])? {
            assert_relative_eq!(*got, want, max_relative = 1e-12);
        }
    }
    Ok(())
}
