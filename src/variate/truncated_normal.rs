//! Exact draws from a standard Gaussian on an interval, by rejection (Robert 1995).
//!
//! On every interval, the proposal that is chosen is accepted at least 47% of the time.

use rand::{Rng, RngExt};

use super::{standard_exponential, standard_normal};
use crate::special::TruncatedNormal;

/// An interval about 0 that is wider than this holds enough of the whole Gaussian to propose that.
const WIDE: f64 = 2.0;

impl TruncatedNormal {
    /// A draw, less the peak.
    #[inline]
    pub(crate) fn sample_offset<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let Self { peak, below, above } = *self;
        let width = below + above;
        if peak == 0.0 && width > WIDE {
            loop {
                let z = standard_normal(rng);
                if -below <= z && z <= above {
                    return z;
                }
            }
        }
        let (distance, reach) = (peak.abs(), below.max(above));
        if peak != 0.0 && reach * (distance + 0.5 * reach) > 1.0 {
            return exponential_offset(rng, distance, width).copysign(peak);
        }
        loop {
            let offset = rng.random::<f64>() * width - below;
            if standard_exponential(rng) >= offset * (peak + 0.5 * offset) {
                return offset;
            }
        }
    }
}

/// How far a draw lies beyond `distance`, up to `width`. It proposes the exponential whose rate λ
/// is best for a half-line, and has λ − `distance` = 1/λ.
#[inline]
fn exponential_offset<R: Rng + ?Sized>(rng: &mut R, distance: f64, width: f64) -> f64 {
    let scale = match distance {
        ..100.0 => 0.5 * ((distance * distance + 4.0).sqrt() - distance),
        ..1e9 => 2.0 / (distance + (distance * distance + 4.0).sqrt()),
        _ => distance.recip(),
    };
    loop {
        let offset = scale * standard_exponential(rng);
        if offset <= width && 2.0 * standard_exponential(rng) >= (offset - scale).powi(2) {
            return offset;
        }
    }
}
