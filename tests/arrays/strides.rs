//! Every argument of every call gives the same result at any strides as its dense copy does.

use bartlett::nalgebra::{DVectorView, Dyn, U1};
use bartlett::prelude::*;

use crate::arrays::calls::calls;
use crate::arrays::case::{Case, DENSE, Holding, Strides};

const STRIDES: [(&str, Strides); 6] = [
    ("a row stride of 0", |_, _| (0, 1)),
    ("a row stride of 0, and gaps", |rows, _| (0, rows + 2)),
    ("a column stride of 0", |_, _| (1, 0)),
    ("both strides 0", |_, _| (0, 0)),
    ("gaps", |rows, _| (2, 2 * rows + 3)),
    ("transposed strides", |_, columns| (columns + 1, 1)),
];

/// Whether two printed values agree in their words, and to rounding in their numbers.
fn agree(a: &str, b: &str) -> bool {
    let words = |text| str::split(text, [' ', ',', '[', ']', '(', ')']);
    let is_close = |(a, b): (&str, &str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(x), Ok(y)) => a == b || (x - y).abs() <= 1e-11 * x.abs().max(1.0),
        _ => a == b,
    };
    a == b || (words(a).count() == words(b).count() && words(a).zip(words(b)).all(is_close))
}

#[test]
fn strides_change_no_result() -> bartlett::Result<()> {
    let mut faults = Vec::new();
    for (dim, count) in [(1, 5), (3, 37), (10, 21)] {
        let case = Case::new(dim, count)?;
        for call in calls() {
            let run = |argument, strides, is_copied| {
                case.hold(Holding {
                    argument,
                    strides,
                    is_copied,
                });
                format!("{:?}", (call.run)(&case))
            };
            let plain = run(0, DENSE, false);
            assert!(
                plain.starts_with("Ok") && !plain.contains("NaN"),
                "D = {dim}, {}: {plain}",
                call.text
            );
            for argument in 0..case.arguments() {
                for (name, strides) in STRIDES {
                    let [found, expected] = [false, true].map(|copy| run(argument, strides, copy));
                    if !agree(&found, &expected) {
                        faults.push(format!(
                            "D = {dim}, {}: argument {argument} with {name}",
                            call.text
                        ));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

#[test]
fn a_repeated_number_is_read_from_its_one_place() -> bartlett::Result<()> {
    let repeated = |memory, length, across| {
        DVectorView::from_slice_with_strides_generic(memory, Dyn(length), U1, Dyn(0), Dyn(across))
    };
    let ones = repeated(&[1.0, 2.0, 3.0, 4.0], 3, 1);
    let standard = SphericalGaussian::from_variance([0.0; 3], 1.0)?;
    assert_eq!(standard.ln_pdf(&ones), standard.ln_pdf(&[1.0; 3]));
    assert_eq!(Categorical::new(ones)?, Categorical::new([1.0; 3])?);

    const COUNT: usize = 2_000_000;
    let stats =
        ScalarStats::from_weighted_slice(&vec![3.0; COUNT], &repeated(&[0.5], COUNT, COUNT))?;
    assert_eq!((stats.weight(), stats.mean()), (1e6, 3.0));
    Ok(())
}
