"""The Gaussian algebra by the textbook's dense formulas, on NumPy and SciPy.

Each ends with the factor of its result, as ours does. They subtract covariances and square
condition numbers, so they keep fewer digits, and their result may fail to be definite.
"""

from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.linalg import blas, lapack

from . import inputs
from .bench import Bench, peer
from .hand_blas import cholesky, ln_det
from .inputs import Array


def solve(lower: Array, right: Array) -> Array:
    solved: Array = blas.dtrsm(1.0, lower, right, lower=1)
    return solved


def reduced(covariance: Array, cross: Array, seen: Array) -> Array:
    """A covariance, once something with the covariance `seen` is known."""
    gain = solve(cholesky(seen), cross)
    return covariance - gain.T @ gain


def covariances(dim: int) -> dict[str, Callable[[], Array]]:
    own, other, half = inputs.covariance(dim), inputs.matrix_point(dim), dim // 2
    full = inputs.points(dim, dim).T
    sensor, noise = full[:half].copy(), np.eye(half)
    odd, even = slice(1, None, 2), slice(0, None, 2)

    def update() -> Array:
        cross = sensor @ own
        return reduced(own, cross, cross @ sensor.T + noise)

    return {
        "marginal": lambda: own[odd, odd],
        "conditional": lambda: reduced(own[even, even], own[odd, even], own[odd, odd]),
        "affine": lambda: sensor @ own @ sensor.T,
        "propagate": lambda: full @ own @ full.T + other,
        "plus": lambda: own + other,
        "product": lambda: reduced(own, own, own + other),
        "update_linear": update,
    }


def gaussian(bench: Bench) -> None:
    covariance = covariances(bench.dim)[bench.job.work]
    bench.answer(bench.time("NumPy", 1, lambda: ln_det(cholesky(covariance()))))


for work in covariances(2):
    peer(work)(gaussian)


@peer("kl_divergence")
def divergence(bench: Bench) -> None:
    dim, offset = bench.dim, 2 * inputs.mean(bench.dim)
    own, other = cholesky(inputs.covariance(dim)), cholesky(inputs.matrix_point(dim))

    def run() -> float:
        ratio, white = solve(other, own).ravel("K"), blas.dtrsv(other, offset, lower=1)
        return float(ratio @ ratio + white @ white - dim + ln_det(other) - ln_det(own)) / 2

    bench.answer(bench.time("NumPy", 1, run))


@peer("factor of an inverse")
def inverse_factor(bench: Bench) -> None:
    lower = cholesky(inputs.matrix_point(bench.dim))
    bench.answer(bench.time("NumPy", 1, lambda: cholesky(lapack.dpotri(lower, lower=1)[0])[0, 0]))


@peer("variances from a precision")
def inverse_diagonal(bench: Bench) -> None:
    lower = cholesky(inputs.matrix_point(bench.dim))

    def run() -> float:
        inverse = lapack.dtrtri(lower, lower=1)[0]
        return float(np.einsum("ij,ij->j", inverse, inverse).sum())

    bench.answer(bench.time("NumPy", 1, run))


@peer("posterior")
def posterior(bench: Bench) -> None:
    dim, count = bench.dim, 4 * bench.dim
    points, rate, location = inputs.points(dim, count), inputs.matrix_point(dim), inputs.mean(dim)
    mean, scatter = points.mean(axis=0), count * np.cov(points.T, bias=True)

    def run() -> float:
        offset = mean - location
        return ln_det(cholesky(rate + scatter + np.outer(count / (count + 1) * offset, offset)))

    bench.answer(bench.time("NumPy", 1, run))


@peer("matrix t density")
def matrix_t(bench: Bench) -> None:
    dim, point = bench.dim, inputs.points(bench.dim, bench.dim).T
    rows, columns = inputs.covariance(dim), inputs.matrix_point(dim)
    family = stats.matrix_t(np.zeros((dim, dim)), rows, columns, inputs.T_DOF)
    bench.answer(bench.time("SciPy", 1, lambda: family.logpdf(point)))
