//! The Palmer penguins. See `examples/data/README.md` for the credit.

use bartlett::nalgebra::SVector;

pub const DIM: usize = 3;
pub const MEASURES: [&str; DIM] = ["bill length", "bill depth", "flipper length"];

pub type Size = SVector<f64, DIM>;

pub struct Penguin {
    /// Its species, its sex, and the year in which it was measured.
    pub group: [&'static str; 3],
    /// The [`MEASURES`], in centimetres.
    pub size: Size,
}

/// The 333 penguins, of 344, that were measured and sexed.
pub fn load() -> Vec<Penguin> {
    let rows = include_str!("../../data/penguins.csv").lines().skip(1);
    rows.filter_map(parse).collect()
}

fn parse(row: &'static str) -> Option<Penguin> {
    let fields: Vec<_> = row.split(',').collect();
    let millimetres = |column: usize| fields[column].parse::<f64>().ok();
    (fields[6] != "NA").then_some(Penguin {
        group: [fields[0], fields[6], fields[7]],
        size: Size::new(millimetres(2)?, millimetres(3)?, millimetres(4)?) / 10.0,
    })
}
