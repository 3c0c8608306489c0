//! The Palmer penguins. See `README.md` in this folder for the credit.

use bartlett::nalgebra::Vector4;

pub const SPECIES: [&str; 3] = ["Adelie", "Chinstrap", "Gentoo"];

pub struct Penguin {
    /// An index into [`SPECIES`].
    pub species: usize,
    /// Bill length, bill depth and flipper length in millimetres, and body mass in grams.
    pub size: Vector4<f64>,
}

/// The 342 penguins, of 344, that were measured.
pub fn load() -> Vec<Penguin> {
    let rows = include_str!("penguins.csv").lines().skip(1);
    rows.filter_map(parse).collect()
}

fn parse(row: &str) -> Option<Penguin> {
    let fields: Vec<_> = row.split(',').collect();
    let number = |column: usize| fields[column].parse().ok();
    Some(Penguin {
        species: SPECIES.iter().position(|&name| name == fields[0])?,
        size: Vector4::new(number(2)?, number(3)?, number(4)?, number(5)?),
    })
}
