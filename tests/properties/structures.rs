//! `Spd` and the other structures of a covariance.

use bartlett::linalg::{Diagonal, LowRank, Spherical};
use bartlett::prelude::*;

use crate::properties::case::for_all;
use crate::properties::laws::{answer, not_negative, numbers, update};

const CASES: u32 = 300;

/// The calls that the invertible structures share.
macro_rules! operations {
    ($c:ident, $m:ident, $other:expr) => {
        numbers!($m; $m.to_matrix(), $m.ln_det(), $m.inverse());
        not_negative!($m; $m.diagonal(), answer("other", $m.trace_of_product(&$other)));
        answer("b", $m.solve(&$c.points()));
        answer("x", $m.whiten(&$c.points()));
        answer("z", $m.colour(&$c.points()));
        answer("factor", $m.scaled($c.size()));
        not_negative!($m; answer("x", $m.quadratic_form(&$c.vector())));
        not_negative!($m; answer("x", $m.inverse_quadratic_form(&$c.vector())));
    };
}

#[test]
fn full() {
    for_all(CASES, |c| {
        answer("matrix", Spd::new(c.symmetric(c.dim)));
        answer("matrix", Spd::new(c.points()));
        answer("lower", Spd::from_cholesky(c.square().lower_triangle()));
        answer(
            "matrix max_jitter",
            Spd::with_jitter(c.symmetric(c.dim), c.size()),
        );
        let root = c.points();
        answer(
            "matrix max_jitter",
            Spd::with_jitter(&root * root.transpose(), c.size()),
        );
        let mut m = c.spd();
        answer("matrix", Spd::with_jitter(m.to_matrix(), f64::INFINITY));
        operations!(c, m, c.spd());
        Spd::from_cholesky(m.cholesky()).unwrap();
        let v = c.vector();
        update("v", &mut m, |m| m.rank_one_update(&v));
        update("v", &mut m, |m| m.rank_one_downdate(&c.vector()));
        update("v", &mut m, |m| m.rank_one_downdate(&v));
        Spd::from_cholesky(m.cholesky()).unwrap();
        Some(())
    });
}

#[test]
fn diagonal_and_spherical() {
    for_all(CASES, |c| {
        let diagonal = answer("entries", Diagonal::new(c.positives()))?;
        operations!(c, diagonal, Diagonal::new(c.positives()).ok()?.inverse());
        let spherical = answer("value", Spherical::new(c.dim, c.size()))?;
        operations!(
            c,
            spherical,
            Spherical::new(c.dim, c.size()).ok()?.inverse()
        );
        numbers!((&diagonal, &spherical); diagonal.inverse().to_spd(), spherical.inverse().to_spd());
        Some(())
    });
}

#[test]
fn low_rank() {
    for_all(CASES, |c| {
        let m = answer("factor variances", LowRank::new(c.points(), c.positives()))?;
        numbers!(m; m.to_matrix(), m.ln_det());
        Some(())
    });
}

#[test]
fn correlations_and_coordinates() {
    for_all(CASES, |c| {
        let (m, strict) = (c.spd(), c.dim * (c.dim - 1) / 2);
        let (std_devs, correlation) = m.to_correlation();
        numbers!(m; std_devs, correlation, m.to_unconstrained());
        answer(
            "std_devs correlation",
            Spd::from_correlation(c.positives(), &correlation),
        );
        answer(
            "std_devs correlation",
            Spd::from_correlation(c.positives(), &m),
        );
        answer("matrix", m.correlation_to_unconstrained());
        numbers!(m; correlation.correlation_to_unconstrained().unwrap());
        answer(
            "coordinates",
            Spd::from_unconstrained(c.dim, &c.reals(strict + c.dim)),
        );
        answer(
            "coordinates",
            Spd::correlation_from_unconstrained(c.dim, &c.reals(strict)),
        );
        let mut out = vec![0.0; strict + c.dim];
        update("gradient", &mut out, |out| {
            m.chain_to_unconstrained(&c.square(), out)
        });
        update("gradient", &mut out[..strict], |out| {
            correlation.correlation_chain_to_unconstrained(&c.square(), out)
        });
        Some(())
    });
}
