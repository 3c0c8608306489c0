//! The SIMD levels, and the choice among them at run time.

use std::sync::LazyLock;

use pulp::{Simd, WithSimd};

/// A SIMD level: `pulp`'s operations, and the few that the kernels need beyond them.
pub trait Level: Simd {
    /// a where a < b, and otherwise b. What `pulp`'s own minimum makes of NaN varies with the level.
    #[cfg_attr(optimised, inline(always))]
    fn lesser(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        self.select_f64s(self.less_than_f64s(a, b), a, b)
    }

    /// a where a > b, and otherwise b.
    #[cfg_attr(optimised, inline(always))]
    fn greater(self, a: Self::f64s, b: Self::f64s) -> Self::f64s {
        self.select_f64s(self.less_than_f64s(b, a), a, b)
    }

    /// The level that suits vectors of up to four numbers.
    #[cfg_attr(optimised, inline(always))]
    fn narrow(self) -> impl Level {
        self
    }

    /// Reads as many `values` as fit, and zeros past their end.
    #[cfg_attr(optimised, inline(always))]
    fn load_first(self, values: &[f64]) -> Self::f64s {
        self.partial_load_f64s(values)
    }

    /// Writes as many lanes as `out` has room for.
    #[cfg_attr(optimised, inline(always))]
    fn store_first(self, out: &mut [f64], lanes: Self::f64s) {
        self.partial_store_f64s(out, lanes);
    }

    /// Whether every lane is 0.
    #[cfg_attr(optimised, inline(always))]
    fn is_zero(self, x: Self::f64s) -> bool {
        bytemuck::cast_slice::<_, f64>(&[x])
            .iter()
            .fold(true, |all, &x| all & (x == 0.0))
    }

    /// Splits two consecutive vectors into their even and their odd lanes.
    #[cfg_attr(optimised, inline(always))]
    fn unzip(self, pair: [Self::f64s; 2]) -> [Self::f64s; 2] {
        deal::<Self, 2>(pair)
    }

    /// The inverse of [`unzip`](Self::unzip).
    #[cfg_attr(optimised, inline(always))]
    fn zip(self, mut pair: [Self::f64s; 2]) -> [Self::f64s; 2] {
        for _ in 0..Self::F64_LANES.ilog2() {
            pair = self.unzip(pair);
        }
        pair
    }

    /// Splits three consecutive vectors into every third lane.
    #[cfg_attr(optimised, inline(always))]
    fn unzip_three(self, three: [Self::f64s; 3]) -> [Self::f64s; 3] {
        deal::<Self, 3>(three)
    }

    /// Transposes each 4×4 square of four vectors. A level with fewer lanes has none.
    #[cfg_attr(optimised, inline(always))]
    fn transpose_fours(self, four: [Self::f64s; 4]) -> [Self::f64s; 4] {
        four
    }

    /// The biased exponent of each non-negative lane, as an integer.
    #[cfg_attr(optimised, inline(always))]
    fn exponent_bits(self, mut bits: Self::u64s) -> Self::u64s {
        for lane in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut bits)) {
            *lane >>= 52;
        }
        bits
    }

    /// The inverse of [`exponent_bits`](Self::exponent_bits), for the last twelve bits of each lane.
    #[cfg_attr(optimised, inline(always))]
    fn as_exponent(self, mut bits: Self::u64s) -> Self::u64s {
        for lane in bytemuck::cast_slice_mut::<_, u64>(std::slice::from_mut(&mut bits)) {
            *lane <<= 52;
        }
        bits
    }

    /// A bit for each lane in which a > b.
    #[cfg_attr(optimised, inline(always))]
    fn bits_above(self, a: Self::f64s, b: f64) -> u64 {
        let mut bits = 0;
        for (lane, &a) in bytemuck::cast_slice::<_, f64>(&[a]).iter().enumerate() {
            bits |= u64::from(a > b) << lane;
        }
        bits
    }

    /// Widens as many of `singles` as there are lanes.
    #[cfg_attr(optimised, inline(always))]
    fn widen(self, singles: &[f32]) -> Self::f64s {
        let mut lanes = self.splat_f64s(0.0);
        let to: &mut [f64] = bytemuck::cast_slice_mut(std::slice::from_mut(&mut lanes));
        for lane in 0..Self::F64_LANES {
            to[lane] = singles[lane].into();
        }
        lanes
    }

    /// Hints that memory will be read soon. Any address is harmless.
    #[cfg_attr(optimised, inline(always))]
    fn prefetch(self, _address: *const f64) {}
}

/// Deals the lanes of consecutive vectors out to as many vectors, in turn.
#[cfg_attr(optimised, inline(always))]
fn deal<S: Simd, const N: usize>(vectors: [S::f64s; N]) -> [S::f64s; N] {
    let mut result = vectors;
    let to: &mut [f64] = bytemuck::cast_slice_mut(&mut result);
    for (i, &x) in bytemuck::cast_slice::<_, f64>(&vectors).iter().enumerate() {
        to[i / N + i % N * S::F64_LANES] = x;
    }
    result
}

impl Level for pulp::Scalar {}

#[cfg(target_arch = "aarch64")]
impl Level for pulp::aarch64::Neon {}

/// The best level of this processor, or the lower one that `BARTLETT_SIMD` names. An unoptimised
/// build stops at AVX2, since wider lanes would only take more stack.
pub static ARCH: LazyLock<pulp::Arch> =
    LazyLock::new(|| match std::env::var("BARTLETT_SIMD").as_deref() {
        Ok("scalar") => pulp::Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        name if name == Ok("avx2") || !cfg!(optimised) => {
            pulp::x86::V3::try_new().map_or(pulp::Arch::Scalar, pulp::Arch::V3)
        }
        _ => pulp::Arch::new(),
    });

/// The lanes of a register at a level.
#[cfg_attr(optimised, inline(always))]
pub fn lanes_of<S: Level>(_: S) -> usize {
    S::F64_LANES
}

/// The lanes of a register at the level that was chosen.
#[inline]
pub fn chosen_lanes() -> usize {
    match *ARCH {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => lanes_of(simd),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => lanes_of(simd),
        #[cfg(target_arch = "aarch64")]
        pulp::Arch::Neon(simd) => lanes_of(simd),
        _ => lanes_of(pulp::Scalar),
    }
}

/// Compiles an expression once for each level, and runs the one that was chosen.
///
/// Only code inlined into the expression gets the level's instructions, so every function and
/// closure beneath it is forced inline, or goes back through [`at_level!`]. One that does
/// neither runs many times slower.
macro_rules! dispatch {
    ($simd:ident => $body:expr) => {{
        use $crate::kernel::simd::level;
        match *level::ARCH {
            #[cfg(all(target_arch = "x86_64", optimised))]
            pulp::Arch::V4($simd) => level::at_level!($simd => $body),
            #[cfg(target_arch = "x86_64")]
            pulp::Arch::V3($simd) => level::at_level!($simd => $body),
            #[cfg(target_arch = "aarch64")]
            pulp::Arch::Neon($simd) => level::at_level!($simd => $body),
            _ => level::out_of_line(|| {
                let $simd = pulp::Scalar;
                $body
            }),
        }
    }};
}

/// Runs an expression with a level's instructions. An `#[inline(never)]` function that starts so is
/// compiled once for each level, however many kernels call it.
macro_rules! at_level {
    ($simd:ident => $body:expr) => {
        $crate::kernel::simd::level::run(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use {at_level, dispatch};

/// Runs `body` with a level's instructions enabled.
///
/// The bound makes the closure `FnOnce` itself. Any other kind is called through a shim that may
/// not be inlined, and so lose the instructions. `#[inline]` puts each kernel in the codegen unit of
/// its own module, so that they compile in parallel.
#[inline]
pub fn run<S: Level, T>(simd: S, body: impl FnOnce() -> T) -> T {
    struct Task<F>(F);

    impl<T, F: FnOnce() -> T> WithSimd for Task<F> {
        type Output = T;

        #[cfg_attr(optimised, inline(always))]
        fn with_simd<Same: Simd>(self, _: Same) -> T {
            (self.0)()
        }
    }
    simd.vectorize(Task(body))
}

/// Keeps the scalar level's stack frame from the callers that use another.
#[inline(never)]
pub fn out_of_line<T>(body: impl FnOnce() -> T) -> T {
    body()
}
