//! Whatever constructs answers without NaN or a panic, from subnormal sizes to the greatest float.

use std::fmt::Debug;

use bartlett::Result;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::subjects::{By, VectorFamily, view};
use crate::support::{TestRng, inputs, rng};

const SIZES: [f64; 11] = [
    5e-324,
    1e-310,
    1e-300,
    1e-160,
    1e-20,
    0.7,
    3.0,
    1e20,
    1e160,
    1e300,
    f64::MAX,
];
const ROUNDS: u64 = 1500;

/// Random arguments of extreme sizes.
struct Arguments {
    rng: TestRng,
    dim: usize,
}

impl Arguments {
    fn size(&mut self) -> f64 {
        *SIZES.choose(&mut self.rng).unwrap()
    }

    fn matrix(&mut self, columns: usize) -> DMatrix<f64> {
        let (shared, mixed) = (self.size(), self.rng.random_bool(0.3));
        inputs::matrix(&mut self.rng, self.dim, columns)
            .map(|x| x / 2.0 * if mixed { self.size() } else { shared })
    }

    fn vector(&mut self) -> DVector<f64> {
        self.matrix(1).column(0).into()
    }

    fn dof(&mut self) -> f64 {
        let least = self.dim as f64 - 1.0;
        (least + self.size()).max(least.next_up())
    }

    fn spd(&mut self) -> Spd {
        let mut lower = self.matrix(self.dim).lower_triangle();
        lower.set_diagonal(&lower.diagonal().map(|x| x.abs().max(SIZES[0])));
        let dense = inputs::positive_definite(&mut self.rng, self.dim) * self.size();
        let spd = match Spd::new(dense) {
            Ok(spd) if self.rng.random() => spd,
            _ => Spd::from_cholesky(lower).unwrap(),
        };
        if self.rng.random() {
            spd.inverse()
        } else {
            spd
        }
    }
}

/// The calls that gave NaN, with their results.
#[derive(Default)]
struct Faults(Vec<(String, String)>);

impl Faults {
    /// A refusal is an answer too. `Debug` shows every number that a result holds.
    fn note(&mut self, call: &str, result: impl Debug) {
        let shown = format!("{result:?}");
        let mut outside_messages = shown.split('"').step_by(2);
        if outside_messages.any(|part| part.contains("NaN")) {
            self.0.push((call.into(), shown));
        }
    }

    fn note_vector_family(
        &mut self,
        name: &str,
        family: Result<impl VectorFamily>,
        a: &mut Arguments,
    ) {
        let Ok(family) = family else { return };
        let (points, summary) = (a.matrix(30), family.summary());
        self.note(
            &format!("{name} density"),
            family.score(view(&points).column(0)),
        );
        self.note(
            &format!("{name} batch"),
            family.score_batch(By::Columns, view(&points)),
        );
        self.note(&format!("{name} draw"), family.draw(&mut a.rng));
        self.note(
            &format!("{name} draws"),
            family.draw_batch(By::Rows, &mut a.rng, 30),
        );
        self.note(
            &format!("{name} summary"),
            (summary.mode, summary.peak, summary.entropy),
        );
    }
}

fn assert_no_nan(exercise: impl Fn(&mut Arguments, &mut Faults) -> Result<()>) {
    let mut first_faults = std::collections::BTreeMap::new();
    let mut completed = 0;
    for seed in 0..ROUNDS {
        let (mut faults, dim) = (Faults::default(), [1, 2, 3, 9][seed as usize % 4]);
        // A constructor may refuse sizes whose squares overflow.
        let outcome = exercise(
            &mut Arguments {
                rng: rng(seed),
                dim,
            },
            &mut faults,
        );
        completed += u64::from(outcome.is_ok());
        for (call, shown) in faults.0 {
            first_faults
                .entry(call)
                .or_insert(format!("seed {seed}: {shown:.600}"));
        }
    }
    assert!(first_faults.is_empty(), "NaN from {first_faults:#?}");
    assert!(completed > ROUNDS / 20, "only {completed} rounds complete");
}

#[test]
fn matrices() {
    assert_no_nan(|a, faults| {
        let (mut m, x) = (a.spd(), a.vector());
        faults.note(
            "dense",
            (m.to_matrix(), m.cholesky(), m.diagonal(), m.ln_det()),
        );
        faults.note(
            "maps",
            (m.solve(&x), m.whiten(&x), m.colour(&x), m.scaled(a.size())),
        );
        faults.note(
            "forms",
            (
                m.quadratic_form(&x),
                m.inverse_quadratic_form(&x),
                m.trace_of_product(&a.spd()),
            ),
        );
        faults.note(
            "update",
            (m.rank_one_update(&x), m.rank_one_downdate(&a.vector()), m),
        );
        Ok(())
    });
}

#[test]
fn vector_families() {
    assert_no_nan(|a, faults| {
        faults.note_vector_family(
            "full",
            MultivariateGaussian::from_covariance(a.vector(), a.spd()),
            a,
        );
        faults.note_vector_family(
            "information",
            MultivariateGaussian::from_information(a.vector(), a.spd()),
            a,
        );
        faults.note_vector_family(
            "variances",
            DiagonalGaussian::from_variances(a.vector(), a.vector().abs()),
            a,
        );
        faults.note_vector_family(
            "precisions",
            DiagonalGaussian::from_precisions(a.vector(), a.vector().abs()),
            a,
        );
        faults.note_vector_family(
            "spherical",
            SphericalGaussian::from_precision(a.vector(), a.size()),
            a,
        );
        faults.note_vector_family("t", MultivariateT::new(a.size(), a.vector(), a.spd()), a);
        Ok(())
    });
}

#[test]
fn algebra() {
    assert_no_nan(|a, faults| {
        let gaussian = MultivariateGaussian::from_covariance(a.vector(), a.spd())?;
        let t = MultivariateT::new(a.size(), a.vector(), a.spd())?;
        let (map, shift, value) = (a.matrix(a.dim), a.vector(), [a.size()]);
        faults.note(
            "divergence",
            gaussian.kl_divergence(&MultivariateGaussian::from_covariance(a.vector(), a.spd())?),
        );
        faults.note(
            "marginal",
            (gaussian.marginal(&[a.dim - 1]), t.marginal(&[0])),
        );
        faults.note(
            "conditional",
            (
                gaussian.conditional(&[0], &value),
                t.conditional(&[a.dim - 1], &value),
            ),
        );
        faults.note(
            "affine",
            (gaussian.affine(&map, &shift), t.affine(&map, &shift)),
        );
        let first = DiagonalGaussian::from_variances(a.vector(), a.vector().abs())?;
        faults.note(
            "diagonal divergence",
            first.kl_divergence(&DiagonalGaussian::from_precisions(
                a.vector(),
                a.vector().abs(),
            )?),
        );
        Ok(())
    });
}

#[test]
fn matrix_families() {
    assert_no_nan(|a, faults| {
        let (w, v) = (
            Wishart::from_scale(a.dof(), a.spd())?,
            InverseWishart::new(a.dof(), a.spd())?,
        );
        let (y, z) = (w.sample(&mut a.rng), v.sample(&mut a.rng));
        faults.note("density", (w.ln_pdf(&a.spd()), v.ln_pdf(&a.spd())));
        faults.note("draw", (w.ln_pdf(&y), v.ln_pdf(&z), y, z));
        faults.note(
            "moments",
            (
                w.mean(),
                w.mode(),
                w.variance(),
                v.mean(),
                v.mode(),
                v.variance(),
            ),
        );
        faults.note(
            "constants",
            (w.entropy(), w.ln_normalizer(), w.mean_ln_det(), v.entropy()),
        );
        faults.note(
            "divergence",
            w.kl_divergence(&Wishart::from_rate(a.dof(), a.spd())?),
        );
        let matrix = MatrixGaussian::new(a.matrix(a.dim), a.spd(), a.spd())?;
        faults.note(
            "matrix Gaussian",
            (
                matrix.ln_pdf(&a.matrix(a.dim)),
                matrix.sample(&mut a.rng),
                matrix.entropy(),
            ),
        );
        faults.note(
            "matrix divergence",
            matrix.kl_divergence(&MatrixGaussian::new(a.matrix(a.dim), a.spd(), a.spd())?),
        );
        Ok(())
    });
}

#[test]
fn priors_and_statistics() {
    assert_no_nan(|a, faults| {
        let mut prior =
            GaussianWishart::new(a.vector(), a.size(), Wishart::from_rate(a.dof(), a.spd())?)?;
        let other =
            GaussianWishart::new(a.vector(), a.size(), Wishart::from_rate(a.dof(), a.spd())?)?;
        faults.note(
            "density",
            (
                prior.ln_pdf(&(a.vector(), a.spd())),
                prior.entropy(),
                prior.ln_normalizer(),
                (prior.strength(), prior.wishart().dof()),
            ),
        );
        faults.note("draw", prior.sample(&mut a.rng));
        faults.note(
            "predictive",
            (
                prior.ln_predictive(&a.vector()),
                prior.predictive(),
                prior.mean_marginal(),
            ),
        );
        faults.note(
            "expected",
            (prior.expected_ln_likelihood_columns(&a.matrix(3)), &prior),
        );
        faults.note("divergence", prior.kl_divergence(&other));
        faults.note(
            "observe",
            (prior.observe_weighted(&a.vector(), a.size()), prior.clone()),
        );
        faults.note(
            "forget",
            (prior.forget_weighted(&a.vector(), a.size()), prior.clone()),
        );

        let mut stats =
            GaussianStats::from_weighted_columns(&a.matrix(3), &[a.size(), a.size(), a.size()])?;
        faults.note("posterior", other.posterior(&stats));
        faults.note("evidence", other.ln_evidence(&stats));
        faults.note(
            "push",
            (stats.push_weighted(&a.vector(), a.size()), stats.clone()),
        );
        faults.note(
            "remove",
            (stats.remove_weighted(&a.vector(), a.size()), stats.clone()),
        );
        faults.note(
            "merge",
            (
                stats.merge(&GaussianStats::from_columns(&a.matrix(30))?),
                stats,
            ),
        );
        Ok(())
    });
}
