//! Working memory: on the stack up to 256 KiB, so that fixed-size types never touch the heap.

#[repr(align(64))]
struct Aligned<const N: usize>([f64; N]);

/// Runs `body` on `length` zeros that start on a cache line.
#[inline]
pub fn with_scratch<T>(length: usize, body: impl FnOnce(&mut [f64]) -> T) -> T {
    if length <= 16 {
        return body(&mut Aligned([0.0; 16]).0[..length]);
    }
    // Erasing the closure's type compiles `body` once, not once for each size of buffer.
    let (mut body, mut result) = (Some(body), None);
    lend(length, &mut |scratch| {
        result = body.take().map(|body| body(scratch))
    });
    result.expect("`lend` calls its argument")
}

fn lend(length: usize, body: &mut dyn FnMut(&mut [f64])) {
    #[inline(never)]
    fn on_stack<const N: usize>(length: usize, body: &mut dyn FnMut(&mut [f64])) {
        body(&mut Aligned([0.0; N]).0[..length]);
    }
    match length {
        ..=64 => on_stack::<64>(length, body),
        65..=256 => on_stack::<256>(length, body),
        257..=512 => on_stack::<512>(length, body),
        513..=1024 => on_stack::<1024>(length, body),
        1025..=2048 => on_stack::<2048>(length, body),
        2049..=4096 => on_stack::<4096>(length, body),
        4097..=8192 => on_stack::<8192>(length, body),
        8193..=16384 => on_stack::<16384>(length, body),
        16385..=32768 => on_stack::<32768>(length, body),
        _ => {
            let mut buffer = vec![0.0; length + 8];
            let start = to_cache_line(&buffer);
            body(&mut buffer[start..start + length]);
        }
    }
}

/// How many entries precede the first that starts a cache line.
pub fn to_cache_line(values: &[f64]) -> usize {
    values.as_ptr().addr().wrapping_neg() % 64 / 8
}
