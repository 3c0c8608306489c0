"""Prints the two tables of the box-probability kernel, as Rust.

`LATTICE` generates a rank-1 lattice that is good at every power of two. It is found component
by component, with FFTs (Cools, Kuo and Nuyens 2006). `MILLS` fits the Gaussian's tail.
"""

import mpmath
import numpy as np
from numpy.typing import NDArray

LEVELS = range(2, 23)
FIRST_JUDGED = 8
AXES = 100
MILLS_TERMS = 22


def powers_of_five(level: int) -> NDArray[np.int64]:
    """With their negatives, these are all the odd numbers modulo 2**level."""
    powers = np.ones(1, dtype=np.int64)
    while len(powers) < 2 ** (level - 2):
        powers = np.concatenate([powers, powers * pow(5, len(powers), 2**level) % 2**level])
    return powers


def kernel(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """The reproducing kernel of the Korobov space of smoothness 2, less one."""
    return 2 * np.pi**2 * (x * x - x + 1 / 6)


def lattice() -> list[int]:
    """Each component minimises the worst ratio, over the levels, of its error to the least."""
    kernels = [kernel(powers_of_five(level) / 2**level) for level in LEVELS]
    spectra = [np.fft.rfft(values) for values in kernels]
    products = [np.ones_like(values) for values in kernels]
    ends, end_products = kernel(np.array([0.0, 0.5])), np.ones(2)
    candidates = powers_of_five(LEVELS[-1])
    components = []
    for axis in range(AXES):
        weight = 0.3 / (axis + 1) ** 1.5
        end_products *= 1 + weight * ends
        total, worst = np.array([end_products.sum() - 2]), np.zeros(1)
        for level, spectrum, product in zip(LEVELS, spectra, products, strict=True):
            size = len(product)
            overlap = np.fft.irfft(np.conj(np.fft.rfft(product)) * spectrum, size)
            total = np.tile(total, size // len(total)) + 2 * (
                np.sum(product - 1) + weight * overlap
            )
            worst = np.tile(worst, size // len(worst))
            if level >= FIRST_JUDGED and axis > 0:
                worst = np.maximum(worst, total / total.min())
        best = int(np.argmin(worst))
        components.append(int(candidates[best]))
        for product, values in zip(products, kernels, strict=True):
            product *= 1 + weight * np.roll(values, -best)
    return components


def mills() -> list[float]:
    """(x + 4) exp(x²/2) Φ(-x) for x in [0, 39], as a polynomial in (x - 4)/(x + 4)."""

    def scaled_tail(t: mpmath.mpf) -> mpmath.mpf:
        x = 4 * (1 + t) / (1 - t)
        return (x + 4) * mpmath.exp(x * x / 2) * mpmath.ncdf(-x)

    mpmath.mp.dps = 50
    terms, error = mpmath.chebyfit(scaled_tail, [-1, 35 / 43], MILLS_TERMS, error=True)
    print(f"// The fit errs by {float(error):.0e}.")
    return [float(term) for term in reversed(terms)]


if __name__ == "__main__":
    print(f"const MILLS: [f64; {MILLS_TERMS}] = {mills()};")
    print(f"const LATTICE: [u32; {AXES}] = {lattice()};")
