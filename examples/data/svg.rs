//! Draws a figure as SVG text.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;
pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The backend rounds to whole units, so figures are drawn this much larger than they are shown.
pub const ZOOM: u32 = 4;

pub fn svg((width, height): (u32, u32), draw: impl Fn(&Area<'_>) -> Result<()>) -> Result<String> {
    let mut text = String::new();
    {
        let area =
            SVGBackend::with_string(&mut text, (width * ZOOM, height * ZOOM)).into_drawing_area();
        area.fill(&WHITE)?;
        draw(&area)?;
        area.present()?;
    }
    let size = |zoom| format!(r#"width="{}" height="{}""#, width * zoom, height * zoom);
    Ok(text.replacen(&size(ZOOM), &size(1), 1))
}
