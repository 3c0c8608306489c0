//! Whatever one call accepts as a vector, all do.

use approx::assert_relative_eq;
use bartlett::log_weights::softmax;
use bartlett::nalgebra::{DMatrix, DVector, RowDVector, dmatrix, dvector, matrix, vector};
use bartlett::prelude::*;
use ndarray::{Array1, Axis, array};

#[test]
fn every_kind_of_vector_is_read() -> bartlett::Result<()> {
    let dense = dmatrix![2.0, 0.5, 0.1; 0.5, 1.0, 0.2; 0.1, 0.2, 3.0];
    let (a, x) = (Spd::new(&dense)?, dvector![1.0, 2.0, 4.0]);
    let (gaussian, prior) = (
        MultivariateGaussian::from_covariance(&x * 0.5, &a)?,
        Dirichlet::new(&x)?,
    );
    let (ln_pdf, solved, posterior) = (gaussian.ln_pdf(&x), a.solve(&x)?, prior.posterior(&x)?);
    let stats = ScalarStats::from_weighted_slice(&x, &x)?;
    macro_rules! check {
        ($($vector:expr),*) => {$(
            let v = $vector;
            assert_eq!(gaussian.ln_pdf(v), ln_pdf);
            assert_eq!(a.solve(v)?.as_slice(), solved.as_slice());
            assert_eq!(prior.posterior(v)?, posterior);
            assert_eq!(ScalarStats::from_weighted_slice(v, v)?, stats);
            assert_eq!(Dirichlet::new(v)?.concentrations().as_slice(), x.as_slice());
            assert_eq!(MultivariateGaussian::from_covariance(v, &a)?.mean(), x);
            assert_relative_eq!(&a * v, &dense * &x, max_relative = 1e-14);
        )*};
    }
    let (table, array) = (
        dmatrix![0.0, 0.0, 0.0; 1.0, 2.0, 4.0],
        array![[4.0, 0.0], [2.0, 0.0], [1.0, 0.0]],
    );
    let mut reversed = array.column(0);
    reversed.invert_axis(Axis(0));
    check!(
        &[1.0, 2.0, 4.0],
        &vec![1.0, 2.0, 4.0],
        x.as_slice(),
        &x.column(0)
    );
    check!(
        &table.row(1),
        &table.row_sum(),
        &matrix![1.0, 2.0, 4.0],
        &array![1.0, 2.0, 4.0],
        &reversed
    );
    assert_eq!(a.solve(&std::rc::Rc::new(x))?, solved);
    Ok(())
}

#[test]
fn every_kind_of_buffer_is_written() -> bartlett::Result<()> {
    let mut expected = [0.0, 1.0, 3.0];
    softmax(&mut expected)?;
    macro_rules! check {
        ($($buffer:expr),*) => {$(
            let mut buffer = $buffer;
            (0..3).for_each(|i| buffer[i] = [0.0, 1.0, 3.0][i]);
            softmax(&mut buffer)?;
            assert_eq!([0, 1, 2].map(|i| buffer[i]), expected);
        )*};
    }
    let (mut table, mut array) = (DMatrix::zeros(2, 3), ndarray::Array2::zeros((3, 2)));
    check!(
        vec![0.0; 3],
        Box::<[f64]>::from([0.0; 3]),
        DVector::zeros(3),
        RowDVector::zeros(3)
    );
    check!(table.row_mut(1), Array1::zeros(3), array.column_mut(1));
    assert_eq!((table.row(0).sum(), array.column(0).sum()), (0.0, 0.0));
    Ok(())
}

#[test]
fn a_vector_of_the_wrong_length_is_refused() -> bartlett::Result<()> {
    let a = Spd::new(matrix![4.0, 2.0; 2.0, 3.0])?;
    let message = a.solve(&vec![1.0; 3]).unwrap_err().to_string();
    assert_eq!(message, "b has length 3, but must have 2");
    // Only a row by type is a vector.
    assert!(a.solve(&DMatrix::repeat(1, 2, 1.0)).is_err());
    assert_relative_eq!(a.solve(&[6.0, 5.0])?, vector![1.0, 1.0], epsilon = 1e-15);
    Ok(())
}

#[test]
fn sums_products_and_text_are_those_of_the_dense_matrix() -> bartlett::Result<()> {
    let (a, b) = (
        Spd::new(matrix![4.0, 2.0; 2.0, 3.0])?,
        Spd::new(matrix![1e6, -3.0; -3.0, 1e-2])?,
    );
    for (a, b) in [
        (a.clone(), b.clone()),
        (a.inverse(), b.clone()),
        (a.inverse(), b.inverse()),
    ] {
        let (dense, x) = (a.to_matrix(), vector![0.3, -1.7]);
        assert_relative_eq!(
            (&a + &b).to_matrix(),
            dense + b.to_matrix(),
            max_relative = 1e-14
        );
        assert_relative_eq!(&a * x, dense * x, max_relative = 1e-14);
        assert_eq!(format!("{a:.3}"), format!("{dense:.3}"));
    }
    assert!((a * [f64::NAN, 0.0])[0].is_nan());
    Ok(())
}

#[test]
#[should_panic(expected = "the second term has dimension 3, but must have 2")]
fn a_sum_of_different_sizes_names_both() {
    let _ = Spd::identity(2).unwrap() + Spd::identity(3).unwrap();
}
