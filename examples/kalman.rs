//! A trend and a season through the Mauna Loa CO₂ record, with its gaps:
//! `cargo run --release --example kalman -- docs/figures`.
//!
//! Each week's reading is a smooth trend, plus three harmonics of the year, plus a passing anomaly,
//! plus noise. Only the trend's slope and the anomaly are disturbed, so the disturbance is singular.

#[path = "data/svg.rs"]
mod svg;
#[path = "data/table.rs"]
mod table;

use std::f64::consts::TAU;
use std::{env, fs, path::PathBuf};

use bartlett::nalgebra::{self, Const, Rotation2, SMatrix, SVector, matrix};
use bartlett::prelude::*;
use plotters::prelude::*;
use svg::{Area, Result, ZOOM, svg};

const RECORD: &str = include_str!("data/co2.csv");

/// The record starts on 29 March 1958.
const FIRST_YEAR: f64 = 1958.24;
const WEEKS: f64 = 365.25 / 7.0;

/// The level, the slope, a pair for each harmonic, and the anomaly.
const STATES: usize = 9;

// These are near the greatest likelihood. The variances are in ppm².
const SLOPE_VARIANCE: f64 = 1.1e-7;
const ANOMALY_VARIANCE: f64 = 0.043;
const PERSISTENCE: f64 = 0.86;
const NOISE_VARIANCE: f64 = 0.066;

type Start = DiagonalGaussian<Const<STATES>>;

/// The anomaly is stationary, and the trend and the season have these `variances`.
fn start(variances: [f64; STATES - 1]) -> bartlett::Result<Start> {
    let anomaly = ANOMALY_VARIANCE / (1.0 - PERSISTENCE * PERSISTENCE);
    Start::from_variances(SVector::x() * 315.0, SVector::from(variances).push(anomaly))
}

fn track(start: &Start, readings: &[f64]) -> bartlett::Result<KalmanSmoother<Const<STATES>>> {
    let mut transition = SMatrix::<f64, STATES, STATES>::identity();
    (transition[(0, 1)], transition[(8, 8)]) = (1.0, PERSISTENCE);
    for harmonic in 1..=3 {
        let turn = Rotation2::new(-TAU * harmonic as f64 / WEEKS);
        transition
            .fixed_view_mut::<2, 2>(2 * harmonic, 2 * harmonic)
            .copy_from(turn.matrix());
    }
    let mut shocks = SMatrix::<f64, STATES, 2>::zeros();
    (shocks[(1, 0)], shocks[(8, 1)]) = (SLOPE_VARIANCE.sqrt(), ANOMALY_VARIANCE.sqrt());
    let disturbance = DegenerateGaussian::from_factor([0.0; STATES], shocks)?;
    let design = matrix![1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0];
    let noise = SphericalGaussian::from_variance([0.0], NOISE_VARIANCE)?;

    let mut smoother = KalmanSmoother::new(start);
    for (week, &reading) in readings.iter().enumerate() {
        if week > 0 {
            smoother.advance(&transition, &disturbance)?;
        }
        // A week with no reading is NaN.
        smoother.observe(&design, &noise, &[reading])?;
    }
    Ok(smoother)
}

/// For each week: the year, and the mean and the standard deviation of one axis times `scale`.
fn course(smoothed: &Smoothed<Const<STATES>>, axis: usize, scale: f64) -> Vec<[f64; 3]> {
    let at = |t| {
        [
            year(t),
            scale * smoothed.mean(t)[axis],
            scale * smoothed.variances(t)[axis].sqrt(),
        ]
    };
    (0..smoothed.times()).map(at).collect()
}

fn year(week: usize) -> f64 {
    FIRST_YEAR + week as f64 / WEEKS
}

/// Draws a course with its 95% band, and the `readings` that lie beside it.
fn draw(area: &Area<'_>, title: &str, course: &[[f64; 3]], readings: &[f64]) -> Result<()> {
    let (blue, shown) = (RGBColor(0, 114, 178), course.iter().step_by(4));
    let edge = |side: f64| {
        shown
            .clone()
            .map(move |&[x, mean, std_dev]| (x, mean + side * std_dev))
    };
    let band: Vec<_> = edge(1.96).chain(edge(-1.96).rev()).collect();
    let heights = band
        .iter()
        .map(|point| point.1)
        .chain(readings.iter().copied());
    let range = heights.clone().fold(f64::NAN, f64::min)..heights.fold(f64::NAN, f64::max);
    let mut chart = ChartBuilder::on(area)
        .caption(title, ("sans-serif", 16 * ZOOM))
        .margin(12 * ZOOM)
        .x_label_area_size(20 * ZOOM)
        .y_label_area_size(36 * ZOOM)
        .build_cartesian_2d(FIRST_YEAR..year(course.len()), range)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .x_labels(6)
        .x_label_formatter(&|year| format!("{year:.0}"))
        .label_style(("sans-serif", 12 * ZOOM))
        .draw()?;
    let weeks: Vec<_> = readings
        .iter()
        .enumerate()
        .map(|(t, &y)| (year(t), y))
        .collect();
    let runs = weeks
        .split(|point| point.1.is_nan())
        .filter(|run| !run.is_empty());
    chart.draw_series(runs.map(|run| PathElement::new(run, BLACK.mix(0.4).stroke_width(ZOOM))))?;
    chart.draw_series([Polygon::new(band, blue.mix(0.3))])?;
    chart.draw_series(LineSeries::new(edge(0.0), blue.stroke_width(ZOOM)))?;
    Ok(())
}

fn figure(smoothed: &Smoothed<Const<STATES>>, readings: &[f64]) -> Result<String> {
    let (level, growth) = (course(smoothed, 0, 1.0), course(smoothed, 1, WEEKS));
    svg((1200, 340), |area| {
        let (areas, early) = (area.split_evenly((1, 3)), 8 * 52);
        draw(&areas[0], "CO₂ and its trend, in ppm", &level, readings)?;
        draw(
            &areas[1],
            "The first years, with their gaps",
            &level[..early],
            &readings[..early],
        )?;
        draw(&areas[2], "The trend's growth, in ppm a year", &growth, &[])
    })
}

fn main() -> Result<()> {
    let readings = table::column(RECORD, "co2");
    let smoothed = track(&start([1e20; STATES - 1])?, &readings)?.smooth();
    let gaps = readings.iter().filter(|reading| reading.is_nan()).count();
    println!(
        "{gaps} of {} weeks have no reading.\nyear   trend (ppm)   growth (ppm a year)",
        readings.len()
    );
    let rows = course(&smoothed, 0, 1.0)
        .into_iter()
        .zip(course(&smoothed, 1, WEEKS));
    for ([year, level, level_error], [_, growth, growth_error]) in rows.skip(92).step_by(261) {
        println!("{year:.0}  {level:.2} ± {level_error:.2}  {growth:.2} ± {growth_error:.2}");
    }
    let folder = PathBuf::from(env::args().nth(1).unwrap_or("target/figures".into()));
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("co2.svg"), figure(&smoothed, &readings)?)?;
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/kalman.rs"]
mod tests;
