//! Draws the χ², t, F and inverse Wishart: `cargo run --example figures -- docs/figures`.
//!
//! The subjects are those of Figures B.1 to B.5 in Levy, *Probabilistic Models in the Study of
//! Language*.

#[path = "data/svg.rs"]
mod svg;

use std::f64::consts::TAU;
use std::{env, fs, path::PathBuf};

use bartlett::nalgebra::{self, Matrix2, U2, vector};
use bartlett::prelude::*;
use bartlett::rand::{SeedableRng, rngs::Xoshiro256PlusPlus};
use plotters::prelude::*;
use svg::{Area, Result, ZOOM, svg};

type Line = Vec<(f64, f64)>;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(0, 0, 0),
];

/// One set of axes, with named curves.
struct Panel {
    title: &'static str,
    top: f64,
    curves: Vec<(String, Line)>,
}

fn curve(name: String, (low, high): (f64, f64), f: impl Fn(f64) -> f64) -> (String, Line) {
    let xs = (0..=400).map(|i| low + (high - low) * f64::from(i) / 400.0);
    (name, xs.map(|x| (x, f(x))).collect())
}

/// Each figure's file name and panels.
fn plots() -> Result<[(&'static str, Vec<Panel>); 4]> {
    let panel = |title, top| Panel {
        title,
        top,
        curves: Vec::new(),
    };
    let (mut plain, mut scaled) = (
        panel("Density of χ²(k)", 0.5),
        panel("Density of χ²(k) / k", 3.0),
    );
    for k in [1.0, 2.0, 3.0, 6.0, 10.0] {
        let law = ChiSquared::new(k)?;
        plain
            .curves
            .push(curve(format!("k = {k}"), (0.0, 16.0), |x| law.pdf(x)));
    }
    for k in [1.0, 3.0, 10.0, 30.0, 100.0] {
        let law = Gamma::from_dof(k, k)?;
        scaled
            .curves
            .push(curve(format!("k = {k}"), (0.0, 3.0), |x| law.pdf(x)));
    }
    let mut student = panel("Density of t(ν)", 0.42);
    for dof in [1.0, 2.0, 5.0, 10.0, f64::INFINITY] {
        let law = StudentT::from_scale(dof, 0.0, 1.0)?;
        let name = if dof.is_finite() {
            format!("ν = {dof}")
        } else {
            "Gaussian".into()
        };
        student
            .curves
            .push(curve(name, (-5.0, 5.0), |x| law.pdf(x)));
    }
    let (mut density, mut cdf) = (
        panel("Density of F", 1.2),
        panel("Cumulative distribution of F", 1.0),
    );
    for (a, b) in [(1.0, 10.0), (3.0, 3.0), (5.0, 10.0), (10.0, 30.0)] {
        let (law, name) = (FisherF::new(a, b)?, format!("F({a}, {b})"));
        density
            .curves
            .push(curve(name.clone(), (0.0, 5.0), |x| law.pdf(x)));
        cdf.curves.push(curve(name, (0.0, 5.0), |x| law.cdf(x)));
    }
    Ok([
        ("chi_squared", vec![plain]),
        ("chi_squared_scaled", vec![scaled]),
        ("student_t", vec![student]),
        ("fisher_f", vec![density, cdf]),
    ])
}

fn draw_panel(area: &Area<'_>, panel: &Panel) -> Result<()> {
    let (font, line) = (("sans-serif", 13 * ZOOM), &panel.curves[0].1);
    let mut chart = ChartBuilder::on(area)
        .caption(panel.title, ("sans-serif", 18 * ZOOM))
        .margin(12 * ZOOM)
        .x_label_area_size(20 * ZOOM)
        .y_label_area_size(30 * ZOOM)
        .build_cartesian_2d(line[0].0..line[line.len() - 1].0, 0.0..panel.top)?;
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0)
        .label_style(font)
        .set_all_tick_mark_size(4 * ZOOM)
        .draw()?;
    for ((name, line), colour) in panel.curves.iter().zip(COLOURS) {
        let style = colour.stroke_width(2 * ZOOM);
        let visible = line.iter().copied().filter(|&(_, y)| y <= panel.top);
        let key = move |(x, y)| PathElement::new([(x, y), (x + 18 * ZOOM as i32, y)], style);
        chart
            .draw_series(LineSeries::new(visible, style))?
            .label(name)
            .legend(key);
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::MiddleRight)
        .legend_area_size(24 * ZOOM)
        .margin(8 * ZOOM);
    Ok(legend.label_font(font).background_style(WHITE).draw()?)
}

/// The points at a Mahalanobis distance of 1: the unit circle, coloured by the covariance.
fn ellipse(covariance: &Spd<U2>) -> Result<Line> {
    let point = |step: i32| {
        let (sin, cos) = (TAU * f64::from(step) / 120.0).sin_cos();
        let x = covariance.colour(&vector![cos, sin])?;
        Ok((x[0], x[1]))
    };
    (0..=120).map(point).collect()
}

/// A row of inverse-Wishart draws for each of two degrees of freedom, around the unit circle.
fn draw_ellipses(area: &Area<'_>) -> Result<()> {
    const REACH: f64 = 3.0;
    let (mut rng, circle) = (
        Xoshiro256PlusPlus::seed_from_u64(5),
        ellipse(&Spd::new(Matrix2::identity())?)?,
    );
    for ((row, dof), colour) in area
        .split_evenly((2, 1))
        .iter()
        .zip([2.0, 5.0])
        .zip(COLOURS)
    {
        let law = InverseWishart::new(dof, Matrix2::identity())?;
        let row = row.titled(
            &format!("Draws of an inverse Wishart with ν = {dof} and Ψ = I"),
            ("sans-serif", 18 * ZOOM),
        )?;
        for cell in row.split_evenly((1, 6)) {
            let (width, height) = cell.dim_in_pixel();
            let across = REACH * f64::from(width) / f64::from(height);
            let mut chart =
                ChartBuilder::on(&cell).build_cartesian_2d(-across..across, -REACH..REACH)?;
            chart.draw_series(LineSeries::new(
                circle.clone(),
                BLACK.mix(0.3).stroke_width(ZOOM),
            ))?;
            // A draw may be far larger than its cell, so only the arcs inside are drawn.
            for arc in
                ellipse(&law.sample(&mut rng))?.split(|&(x, y)| x.abs() > across || y.abs() > REACH)
            {
                chart.draw_series(LineSeries::new(arc.to_vec(), colour.stroke_width(2 * ZOOM)))?;
            }
        }
    }
    Ok(())
}

/// Each figure's file name and text.
fn figures() -> Result<Vec<(&'static str, String)>> {
    let mut figures = vec![("inverse_wishart", svg((900, 360), draw_ellipses)?)];
    for (name, panels) in plots()? {
        let draw = |area: &Area<'_>| {
            let areas = area.split_evenly((1, panels.len()));
            areas
                .iter()
                .zip(&panels)
                .try_for_each(|(area, panel)| draw_panel(area, panel))
        };
        figures.push((name, svg((480 * panels.len() as u32, 340), draw)?));
    }
    Ok(figures)
}

fn main() -> Result<()> {
    let folder = PathBuf::from(env::args().nth(1).unwrap_or("target/figures".into()));
    fs::create_dir_all(&folder)?;
    for (name, text) in figures()? {
        let path = folder.join(name).with_extension("svg");
        fs::write(&path, text)?;
        println!("{}", path.display());
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/figures.rs"]
mod tests;
