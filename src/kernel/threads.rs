//! When and how a batch is shared among threads. No result depends on their number.

use std::ops::Range;

use super::scratch::with_scratch;
use super::simd::lanes::MAX_WIDTH;
use super::tiles::points_mut::PointsMut;

/// The least work, in rough cycles, that is worth a task of its own: about 50 µs.
const GRAIN: usize = 150_000;

/// The rough cycles that a triangular product takes for one point.
pub fn triangle_cost(dim: usize) -> usize {
    dim * (dim + 12) / 16 + 1
}

/// How many threads should share work of this cost. Small calls never reach the pool.
pub fn workers(cost: usize) -> usize {
    match cost / GRAIN {
        #[cfg(feature = "rayon")]
        tasks @ 2.. => tasks.min(pool_size()),
        _ => 1,
    }
}

/// The threads of the caller's pool, or else of the global one, which this starts. It is 1 if the
/// system refuses them.
#[cfg(feature = "rayon")]
fn pool_size() -> usize {
    use std::error::Error;
    use std::panic::catch_unwind;
    use std::sync::LazyLock;

    static GLOBAL: LazyLock<usize> = LazyLock::new(|| {
        // Left to start the pool itself, rayon panics on a refusal. On WebAssembly it has a fallback,
        // which a failed attempt here would take from the rest of the program.
        let is_refused = !cfg!(target_family = "wasm")
            && (rayon::ThreadPoolBuilder::new().build_global())
                .is_err_and(|error| error.source().is_some());
        match is_refused {
            true => 1,
            // Only this panic tells that an earlier attempt of the program's own has failed.
            false => catch_unwind(rayon::current_num_threads).unwrap_or(1),
        }
    });
    match rayon::current_thread_index() {
        Some(_) => rayon::current_num_threads(),
        None => *GLOBAL,
    }
}

/// Calls `body(offset, chunk)` on each chunk, and tells whether every call returned `true`.
pub fn share_chunks(
    values: &mut [f64],
    size: usize,
    body: &(dyn Fn(usize, &mut [f64]) -> bool + Sync),
) -> bool {
    let call = |(index, chunk)| body(index * size, chunk);
    #[cfg(feature = "rayon")]
    if values.len() > size && pool_size() > 1 {
        use rayon::prelude::*;
        return values
            .par_chunks_mut(size)
            .with_max_len(1)
            .enumerate()
            .map(call)
            .reduce(|| true, |a, b| a & b);
    }
    values
        .chunks_mut(size)
        .enumerate()
        .map(call)
        .fold(true, |a, b| a & b)
}

/// Cuts `count` points into runs of up to `part`. `gather` sums each in a slot of `size` zeros, on
/// any thread, and `pool` is handed the slots in order.
pub fn fold_parts(
    (count, part): (usize, usize),
    cost_of_point: usize,
    size: usize,
    gather: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    pool: &mut (dyn FnMut(&[f64]) + Send),
) {
    // Equal parts, and a number of them that two or four threads divide.
    let parts = match count.div_ceil(part) {
        few @ ..=2 => few.max(1),
        many => many.next_multiple_of(4),
    };
    let part = count.div_ceil(parts).max(1).next_multiple_of(MAX_WIDTH);
    let threads = workers(count * cost_of_point).min(parts);
    // Threads wait for each other after a round, so a round of short parts has several for each.
    let round = match threads {
        1 => 1,
        _ => parts.min(threads * (16 * GRAIN / (part * cost_of_point)).clamp(1, 8)),
    };
    in_pool(threads, || {
        with_scratch(round * size, |slots| {
            for start in (0..count).step_by(round * part) {
                let slots = &mut slots[..round.min((count - start).div_ceil(part)) * size];
                share_chunks(slots, size, &|offset, slot| {
                    let first = start + offset / size * part;
                    slot.fill(0.0);
                    gather(first..count.min(first + part), slot);
                    true
                });
                slots.chunks_exact(size).for_each(&mut *pool);
            }
        })
    });
}

/// Runs `body`, which shares work several times, on a thread of the pool. From there the others
/// stay awake between its rounds.
pub fn in_pool(threads: usize, body: impl FnOnce() + Send) {
    match threads {
        #[cfg(feature = "rayon")]
        2.. => rayon::scope(|_| body()),
        _ => body(),
    }
}

/// Calls `body(first, part, own)` on about `pieces` parts of `points`, cut between tiles. `each`
/// holds `size` numbers for each point, and `own` is the part's share of them.
pub fn share_points(
    mut points: PointsMut<'_>,
    (each, size): (&mut [f64], usize),
    pieces: usize,
    body: &(dyn Fn(usize, PointsMut<'_>, &mut [f64]) + Sync),
) {
    let count = points.read().count();
    let middle = (count / pieces * (pieces / 2)).next_multiple_of(MAX_WIDTH);
    if middle == 0 || middle >= count {
        return body(0, points, each);
    }
    let (points, each) = (points.split_at(middle), each.split_at_mut(middle * size));
    let shifted = |first, part: PointsMut<'_>, own: &mut [f64]| body(middle + first, part, own);
    let left = || share_points(points.0, (each.0, size), pieces / 2, body);
    let right = || share_points(points.1, (each.1, size), pieces.div_ceil(2), &shifted);
    #[cfg(feature = "rayon")]
    rayon::join(left, right);
    #[cfg(not(feature = "rayon"))]
    let _ = (left(), right());
}
