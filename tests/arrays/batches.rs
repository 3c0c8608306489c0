//! A batch gives the same results, however it is held.

use std::rc::Rc;

use bartlett::nalgebra::{DMatrix, DVector, Matrix2, SVector};
use bartlett::prelude::*;
use ndarray::Array2;

#[test]
fn an_open_element_is_f64() -> bartlett::Result<()> {
    let model = MultivariateGaussian::from_covariance([0.0; 2], Matrix2::identity())?;
    let at_mean = model.ln_pdf(&[0.0; 2]);
    assert_eq!(model.ln_pdf_rows(&DMatrix::zeros(3, 2))?[2], at_mean);
    assert_eq!(model.ln_pdf_rows(&DMatrix::<f32>::zeros(3, 2))?[2], at_mean);
    let late = DMatrix::from_fn(3, 2, |_, _| 0.0_f32);
    assert_eq!(model.ln_pdf_rows(&&Rc::new(late))?[2], at_mean);
    assert_eq!(
        model.ln_pdf_rows(&DMatrix::from_fn(3, 2, |_, _| 0.0_f32))?[2],
        at_mean
    );
    assert_eq!(model.ln_pdf_rows(&vec![[0.0; 2]; 3])?[2], at_mean);
    assert_eq!(
        model.ln_pdf_rows(&vec![DVector::<f64>::zeros(2); 3])?[2],
        at_mean
    );
    assert_eq!(
        model.ln_pdf_rows(&vec![SVector::<f32, 2>::zeros(); 3][..])?[2],
        at_mean
    );
    assert_eq!(
        model.ln_pdf_rows(&Array2::<f64>::zeros((3, 2)).view())?[2],
        at_mean
    );
    model.sample_rows_into(&mut bartlett::rand::rng(), &mut DMatrix::zeros(3, 2))
}
