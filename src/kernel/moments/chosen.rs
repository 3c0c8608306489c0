//! The sums and squares of a few points of a block, for each of many diagonal statistics.
//!
//! The block is transposed once. The lanes then run along the axes, so that none need be added up.

use super::scatter::Moments;
use super::sparse::Selection;
use super::squares::add;
use crate::kernel::simd::lanes::Wide;
use crate::kernel::simd::level::{dispatch, lanes_of};
use crate::kernel::tiles::weights::Stage;

/// The working memory for one block.
#[derive(Default)]
pub struct Chosen {
    /// The points end to end, once they have been needed.
    columns: Vec<f64>,
    places: Vec<usize>,
}

impl Chosen {
    /// Adds a `few` points of a stage to diagonal `moments` that [can centre](Moments::can_centre) it.
    /// There is `room` for a point.
    pub fn add(
        &mut self,
        moments: &mut Moments<'_>,
        stage: &Stage<'_>,
        few: &Selection,
        room: &mut [f64],
    ) {
        let (Self { columns, places }, dim) = (self, stage.points.dim());
        places.clear();
        places.extend(few.places());
        if places.is_empty() {
            return;
        }
        if columns.is_empty() {
            columns.resize(dim * stage.points.count(), 0.0);
            stage.points.copy_to_columns(columns);
        }
        let sums = &mut room[..dim];
        dispatch!(simd => for first in (0..dim).step_by(2 * lanes_of(simd)) {
            let origin = Wide::load_padded(simd, &moments.mean[first..]);
            let mut totals = [Wide::splat(simd, 0.0); 2];
            for &place in &*places {
                // The lanes that run on into the next point are not used.
                let negated = origin - Wide::load_padded(simd, &columns[place * dim + first..]);
                add(&mut totals, Wide::splat(simd, stage.shares[place]), negated);
            }
            let squares = &mut moments.scatter[first..];
            totals[0].store(&mut sums[first..]);
            (totals[1] + Wide::load_padded(simd, squares)).store(squares);
        });
        moments.recentre(places.iter().map(|&place| stage.shares[place]).sum(), sums);
    }
}
