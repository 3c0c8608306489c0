//! A Bayesian vector autoregression of the US economy: `cargo run --release --example autoregression`.
//!
//! Growth, inflation and the interest rate are regressed on their own past. The evidence chooses
//! how many quarters of it, and the posterior forecasts the next quarter.

#[path = "data/table.rs"]
mod table;

use bartlett::Result;
use bartlett::nalgebra::{self, DMatrix, DVector, dvector};
use bartlett::prelude::*;

const ECONOMY: &str = include_str!("data/macrodata.csv");
const SERIES: [&str; 3] = ["growth", "inflation", "interest"];
const MOST_LAGS: usize = 6;

/// One row a quarter, in percent a year.
fn load() -> DMatrix<f64> {
    let [output, inflation, interest] =
        ["realgdp", "infl", "tbilrate"].map(|name| table::column(ECONOMY, name));
    let quarter = |t: usize| {
        [
            400.0 * (output[t] / output[t - 1]).ln(),
            inflation[t],
            interest[t],
        ]
    };
    DMatrix::from_row_iterator(output.len() - 1, 3, (1..output.len()).flat_map(quarter))
}

/// What quarter `t` is regressed on: a constant, and each series at each lag.
fn regressors(series: &DMatrix<f64>, lags: usize, t: usize) -> impl Iterator<Item = f64> {
    let past = (0..3 * lags).map(move |i| series[(t - 1 - i / 3, i % 3)]);
    [1.0].into_iter().chain(past)
}

/// A prior in the Minnesota style: the two rates are near random walks, and older lags matter less.
fn prior(lags: usize) -> Result<MatrixGaussianInverseWishart> {
    let noise = dvector![10.0, 5.0, 1.0];
    let mut coefficients = DMatrix::zeros(1 + 3 * lags, 3);
    (coefficients[(2, 1)], coefficients[(3, 2)]) = (1.0, 1.0);
    let variances = DVector::from_fn(1 + 3 * lags, |row, _| match row.checked_sub(1) {
        Some(i) => (0.3 / (1 + i / 3) as f64).powi(2) / noise[i % 3],
        None => 100.0,
    });
    let noise = InverseWishart::new(5.0, DMatrix::from_diagonal(&noise))?;
    MatrixGaussianInverseWishart::new(coefficients, DMatrix::from_diagonal(&variances), noise)
}

/// The regressors and the responses. Every order explains the same quarters.
fn design(series: &DMatrix<f64>, lags: usize) -> (DMatrix<f64>, DMatrix<f64>) {
    let quarters = MOST_LAGS..series.nrows();
    let rows = quarters.clone().flat_map(|t| regressors(series, lags, t));
    let x = DMatrix::from_row_iterator(quarters.len(), 1 + 3 * lags, rows);
    (x, series.rows_range(quarters).into())
}

struct Fit {
    lags: usize,
    ln_evidence: f64,
    forecast: MultivariateT,
}

fn fit(series: &DMatrix<f64>, lags: usize) -> Result<Fit> {
    let (prior, (x, y)) = (prior(lags)?, design(series, lags));
    let stats = RegressionStats::from_rows(&x, &y)?;
    let latest: Vec<_> = regressors(series, lags, series.nrows()).collect();
    Ok(Fit {
        lags,
        ln_evidence: prior.ln_evidence(&stats)?,
        forecast: prior.posterior(&stats)?.predictive(&latest)?,
    })
}

fn main() -> Result<()> {
    let series = load();
    let mut fits: Vec<_> = (1..=MOST_LAGS)
        .map(|lags| fit(&series, lags))
        .collect::<Result<_>>()?;
    fits.sort_by(|a, b| b.ln_evidence.total_cmp(&a.ln_evidence));
    println!("lags  log-evidence");
    fits.iter()
        .for_each(|fit| println!("{:4} {:13.2}", fit.lags, fit.ln_evidence));

    let Fit { lags, forecast, .. } = &fits[0];
    println!("The last quarter of 2009, from {lags} lags, with 90% intervals:");
    let squared_scales = forecast.scale_matrix().diagonal();
    for (i, name) in SERIES.iter().enumerate() {
        let t = StudentT::from_squared_scale(
            forecast.dof(),
            forecast.location()[i],
            squared_scales[i],
        )?;
        println!(
            "{name:>9} {:5.1}% ({:.1} to {:.1})",
            t.location(),
            t.quantile(0.05)?,
            t.inverse_sf(0.05)?
        );
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/autoregression.rs"]
mod tests;
