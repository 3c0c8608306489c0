//! Working memory that burdens neither the stack nor the heap.
//!
//! A kernel does not know whether its size is fixed, and so must stay off the heap, or dynamic, and
//! so must fit a small stack. Short buffers are on the stack, and longer ones in static memory.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, TryLockError};

#[repr(align(64))]
pub struct Aligned<const N: usize>(pub [f64; N]);

/// The numbers in a static buffer: 256 KiB.
const LONGEST: usize = 32768;

/// The system supplies only those pages of the buffers that come to be used.
const COUNT: usize = if usize::BITS < 64 { 8 } else { 64 };

static BUFFERS: [Mutex<Aligned<LONGEST>>; COUNT] =
    [const { Mutex::new(Aligned([0.0; LONGEST])) }; COUNT];

/// Runs `body` on `length` zeros that start on a cache line.
#[inline]
pub fn with_scratch<T>(length: usize, body: impl FnOnce(&mut [f64]) -> T) -> T {
    with_buffer(length, true, body)
}

/// [`with_scratch`] for a `body` that writes each number before it reads it, and so needs no zeros.
#[inline]
pub fn with_stale_scratch<T>(length: usize, body: impl FnOnce(&mut [f64]) -> T) -> T {
    with_buffer(length, false, body)
}

#[inline]
fn with_buffer<T>(length: usize, cleared: bool, body: impl FnOnce(&mut [f64]) -> T) -> T {
    if length <= 16 {
        return body(&mut Aligned([0.0; 16]).0[..length]);
    }
    // Erasing the closure's type compiles `body` once, not once for each size of buffer.
    let (mut body, mut result) = (Some(body), None);
    lend(length, cleared, &mut |scratch| {
        result = body.take().map(|body| body(scratch))
    });
    result.expect("`lend` calls its argument")
}

fn lend(length: usize, cleared: bool, body: &mut dyn FnMut(&mut [f64])) {
    #[inline(never)]
    fn on_stack<const N: usize>(length: usize, body: &mut dyn FnMut(&mut [f64])) {
        body(&mut Aligned([0.0; N]).0[..length]);
    }
    match length {
        _ if !cfg!(optimised) => off_stack(length, cleared, body),
        ..=64 => on_stack::<64>(length, body),
        65..=128 => on_stack::<128>(length, body),
        129..=256 => on_stack::<256>(length, body),
        257..=384 => on_stack::<384>(length, body),
        385..=512 => on_stack::<512>(length, body),
        _ => off_stack(length, cleared, body),
    }
}

#[inline(never)]
fn off_stack(length: usize, cleared: bool, body: &mut dyn FnMut(&mut [f64])) {
    if length <= LONGEST
        && let Some(mut buffer) = free_buffer()
    {
        if cleared {
            buffer.0[..length].fill(0.0);
        } else if cfg!(test) {
            buffer.0[..length].fill(f64::NAN);
        }
        return body(&mut buffer.0[..length]);
    }
    let mut buffer = vec![0.0; length + 8];
    let start = to_cache_line(&buffer);
    body(&mut buffer[start..start + length]);
}

/// A static buffer that no call holds. It never waits for one.
fn free_buffer() -> Option<MutexGuard<'static, Aligned<LONGEST>>> {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        /// Each thread looks first at a few of its own, which stay in its core's cache.
        static FIRST: usize = THREADS.fetch_add(4, Ordering::Relaxed) % COUNT;
    }
    let (before, own) = BUFFERS.split_at(FIRST.with(|first| *first));
    own.iter()
        .chain(before)
        .find_map(|buffer| match buffer.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        })
}

/// Has the allocator keep the memory of so many `numbers` for the next call, once they are freed.
///
/// glibc hands free memory back to the system when it exceeds twice the largest block, of up to 32 MiB,
/// that has been freed so far (mallopt(3), `M_MMAP_THRESHOLD`). A loop that makes two large matrices then
/// spends most of its time faulting their pages in again. So this frees one untouched block, once.
pub fn keep_when_freed(numbers: usize) {
    static LARGEST: AtomicUsize = AtomicUsize::new(64 << 10);
    let bytes = (numbers / 2).min(31 << 17) * size_of::<f64>();
    if cfg!(target_env = "gnu") && bytes > LARGEST.load(Ordering::Relaxed) {
        LARGEST.store(bytes, Ordering::Relaxed);
        let mut block = Vec::<u8>::new();
        black_box((block.try_reserve_exact(bytes).is_ok(), block));
    }
}

/// Aligns the caller's stack frame. A register that is spilled across two cache lines, or two
/// pages, takes several times as long to read back.
#[cfg_attr(optimised, inline(always))]
pub fn align_stack() {
    black_box(&mut Aligned([0.0; 0]));
}

/// How many entries precede the first that starts a cache line.
pub fn to_cache_line(values: &[f64]) -> usize {
    values.as_ptr().addr().wrapping_neg() % 64 / 8
}
