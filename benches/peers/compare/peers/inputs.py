"""The same inputs as `protocol/src/inputs.rs` makes for Rust."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

T_DOF = 7.0
SPHERICAL_VARIANCE = 1.3
SINGLE_POINTS = 16


def between(low: float, high: float, seed: int, count: int) -> Array:
    z = (np.arange(1, count + 1, dtype=np.uint64) + (seed << 32)) * 0x9E3779B97F4A7C15
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB
    uniforms = (((z ^ (z >> 31)) >> 12).astype(np.float64) + 0.5) / 2.0**52
    return low + (high - low) * uniforms


def mean(dim: int) -> Array:
    return between(-0.5, 0.5, 1, dim)


def variances(dim: int) -> Array:
    return between(0.7, 2.0, 2, dim)


def covariance(dim: int) -> Array:
    return correlated(variances(dim))


def matrix_point(dim: int) -> Array:
    return correlated(between(1.0, 3.0, 3, dim))


@lru_cache(maxsize=1)
def points(dim: int, count: int) -> Array:
    """One point a row, each contiguous."""
    return between(-2.0, 2.0, 4, dim * count).reshape(count, dim)


def layouts(dim: int, count: int) -> list[Array]:
    """The points in both memory orders: a peer is timed on whichever suits it."""
    return [points(dim, count), np.asfortranarray(points(dim, count))]


def wishart_dof(dim: int) -> int:
    return dim + 4


def correlated(variances: Array) -> Array:
    index = np.arange(len(variances))
    apart = np.abs(index[:, None] - index)
    return np.asfortranarray(np.sqrt(np.outer(variances, variances)) / (1 + apart))
