//! Batch calls equal the dense oracle and the single calls, at awkward sizes, in every layout and
//! at every SIMD level.

use bartlett::linalg::AsVector;
use bartlett::prelude::*;
use nalgebra::{DMatrix, DVector, Dyn};

use crate::dense::{assert_all_close, assert_close};
use crate::statistics::assert_statistics;
use crate::subjects::{By, Subject, View, ViewMut, scores, subjects, view};
use crate::support::{inputs, rng};

/// Some sizes and a large one, which takes an emulator minutes.
fn with_large(sizes: &[usize], large: usize) -> impl Iterator<Item = usize> {
    let large = crate::support::runner().is_none().then_some(large);
    sizes.iter().copied().chain(large)
}

fn dims() -> impl Iterator<Item = usize> {
    with_large(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 17], 131)
}

fn counts() -> impl Iterator<Item = usize> {
    with_large(&[0, 1, 7, 41], 1003)
}

/// A matrix inside a larger memory, whose other entries are NaN.
struct Strided {
    memory: Vec<f64>,
    shape: (usize, usize),
    strides: (usize, usize),
}

impl Strided {
    /// Contiguous, a block of a taller matrix, row-major with and without padding, and gaps on
    /// both axes. All start off any SIMD alignment.
    fn layouts(matrix: &DMatrix<f64>) -> impl Iterator<Item = Self> {
        let (rows, columns) = (matrix.nrows().max(1), matrix.ncols().max(1));
        let all = [
            (1, rows),
            (1, rows + 3),
            (columns, 1),
            (columns + 2, 1),
            (2, 2 * rows + 1),
        ];
        all.into_iter().map(move |strides| {
            let memory = vec![f64::NAN; 1 + rows * strides.0 + columns * strides.1];
            let mut strided = Self {
                memory,
                shape: matrix.shape(),
                strides,
            };
            strided.view_mut().copy_from(matrix);
            strided
        })
    }

    fn view(&self) -> View<'_> {
        let ((rows, columns), (down, across)) = (self.shape, self.strides);
        View::from_slice_with_strides(&self.memory[1..], rows, columns, down, across)
    }

    fn view_mut(&mut self) -> ViewMut<'_> {
        let ((rows, columns), (down, across)) = (self.shape, self.strides);
        let memory = &mut self.memory[1..];
        ViewMut::from_slice_with_strides_generic(
            memory,
            Dyn(rows),
            Dyn(columns),
            Dyn(down),
            Dyn(across),
        )
    }
}

fn for_each_batch(test: impl Fn(&str, &Subject, By, usize)) {
    for subject in dims().flat_map(subjects) {
        for (count, by) in counts().flat_map(|n| By::BOTH.map(|by| (n, by))) {
            test(
                &format!("{}, {count} {by:?}", subject.name),
                &subject,
                by,
                count,
            );
        }
    }
}

#[test]
fn densities_match_the_oracle_in_every_layout() {
    for_each_batch(|name, Subject { family, oracle, .. }, by, count| {
        let points = oracle.points(&mut rng(1), count);
        let want = oracle.ln_pdfs(&points);
        for (layout, stride) in Strided::layouts(&by.turn(&points)).zip([1, 2, 1, 3, 1]) {
            let name = format!("{name}, strides {:?}", layout.strides);
            let owned = family.score_batch(by, layout.view()).unwrap();
            assert_all_close(&name, &owned, &want);

            let mut memory = vec![f64::NAN; count * stride];
            family
                .score_into(by, layout.view(), scores(&mut memory, stride))
                .unwrap();
            assert_eq!(scores(&mut memory, stride), owned, "{name}");
            assert_eq!(
                written(&memory),
                count,
                "{name}: writes between the entries"
            );
        }
    });
}

#[test]
fn single_densities_match_the_oracle_at_every_size() {
    for Subject {
        name,
        family,
        oracle,
    } in (1..=34).chain([63, 64, 65, 131]).flat_map(subjects)
    {
        let points = oracle.points(&mut rng(2), 3);
        let (want, rows) = (oracle.ln_pdfs(&points), points.transpose());
        for (j, &want) in want.iter().enumerate() {
            assert_close(&name, family.score(points.column(j).as_vector()), want);
            let (dim, memory) = (points.nrows(), &rows.as_slice()[j..]);
            let strided = View::from_slice_with_strides(memory, dim, 1, 3, 1);
            assert_close(&name, family.score(strided.column(0)), want);
        }
    }
}

#[test]
fn a_bad_point_spoils_only_its_own_density() {
    for_each_batch(|name, Subject { family, oracle, .. }, by, count| {
        if count < 7 {
            return;
        }
        let mut points = oracle.points(&mut rng(3), count);
        let mut want = oracle.ln_pdfs(&points);
        let last = points.nrows() - 1;
        let spoilt = [
            (0, 0, f64::NAN),
            (last, 3, f64::INFINITY),
            (0, 4, f64::NEG_INFINITY),
            (last, count - 1, f64::NAN),
        ];
        for (axis, point, value) in spoilt {
            points[(axis, point)] = value;
        }
        let mut got = family.score_batch(by, view(&by.turn(&points))).unwrap();
        for (_, point, value) in spoilt {
            for score in [got[point], family.score(points.column(point).as_vector())] {
                let right = if value.is_nan() {
                    score.is_nan()
                } else {
                    score == f64::NEG_INFINITY
                };
                assert!(right, "{name}: a point with {value} scores {score}");
            }
            (got[point], want[point]) = (0.0, 0.0);
        }
        assert_all_close(name, &got, &want);
    });
}

#[test]
fn draws_are_the_same_in_every_layout() {
    for_each_batch(|name, Subject { family, oracle, .. }, by, count| {
        let owned = family.draw_batch(by, &mut rng(4), count);
        assert_eq!(
            by.turn(&owned).shape(),
            (oracle.location.len(), count),
            "{name}"
        );
        for mut layout in Strided::layouts(&owned.map(|_| f64::NAN)) {
            let name = format!("{name}, strides {:?}", layout.strides);
            family
                .draw_into(by, &mut rng(4), layout.view_mut())
                .unwrap();
            assert_all_close(&name, &layout.view(), &owned);
            assert_eq!(
                written(&layout.memory),
                owned.len(),
                "{name}: writes outside the view"
            );
        }
    });
}

#[test]
fn statistics_match_the_oracle_in_every_layout() {
    let rng = &mut rng(5);
    for (dim, count) in dims().flat_map(|dim| counts().map(move |count| (dim, count))) {
        let points = inputs::matrix(rng, dim, count).add_scalar(3.0);
        let (ones, weights) = (
            DVector::repeat(count, 1.0),
            inputs::positive_vector(rng, count),
        );
        let mut spaced = vec![f64::NAN; 2 * count];
        scores(&mut spaced, 2).copy_from(&weights);
        let spaced = scores(&mut spaced, 2);

        let (mut plain, mut weighted) = (Vec::new(), Vec::new());
        for (columns, rows) in Strided::layouts(&points).zip(Strided::layouts(&points.transpose()))
        {
            plain.push(GaussianStats::from_columns(&columns.view()).unwrap());
            plain.push(GaussianStats::from_rows(&rows.view()).unwrap());
            weighted.push(GaussianStats::from_weighted_columns(&columns.view(), &spaced).unwrap());
            weighted.push(GaussianStats::from_weighted_rows(&rows.view(), &weights).unwrap());
        }
        assert_statistics(&plain, &points, &ones);
        assert_statistics(&weighted, &points, &weights);
    }
}

/// The minimum of lanes that clamps them must treat NaN alike on every processor.
#[test]
fn draws_that_overflow_are_never_nan() -> bartlett::Result<()> {
    for dim in [3, 12, 40] {
        let lower = DMatrix::from_fn(dim, dim, |i, j| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => 1e-200,
            std::cmp::Ordering::Greater => 1.0,
        });
        let (mean, factor) = (nalgebra::DVector::zeros(dim), Spd::from_cholesky(lower)?);
        let gaussian = MultivariateGaussian::from_precision(&mean, &factor)?;
        let t = MultivariateT::new(0.01, &mean, factor.inverse())?;
        let draws = [
            gaussian.sample_rows(&mut rng(1), 100),
            t.sample_rows(&mut rng(1), 100),
        ];
        assert!(draws.iter().flatten().all(|x| x.is_finite()), "D = {dim}");
    }
    Ok(())
}

/// The level is fixed for a process, so this runs the tests above again in new ones.
#[test]
fn every_simd_level_passes() {
    for level in ["scalar", "avx2"] {
        let tests = [
            "batches::",
            "streams::",
            "reference::",
            "spd::",
            "algebra::",
            "statistics::",
            "--skip",
            "every_simd_level",
        ];
        crate::support::rerun(&tests, &[("BARTLETT_SIMD", level)]);
    }
}

fn written(memory: &[f64]) -> usize {
    memory.iter().filter(|x| !x.is_nan()).count()
}
