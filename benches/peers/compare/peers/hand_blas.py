"""The same work as an expert would write it on OpenBLAS.

Factors and their inverses are made beforehand, buffers are preallocated, and nothing is
validated. A symmetric result is left as one triangle. Batches go in cache-sized blocks; every
block size and memory order below is timed, and the best one counts.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import multigammaln

from . import inputs
from .bench import Bench, peer
from .inputs import Array

# Numbers in a block: 256 KiB for the second-level cache, and 2 MiB for a longer product.
BLOCK_SIZES = (1 << 15, 1 << 18)


def blocks(bench: Bench, size: int, like: Array) -> list[tuple[slice, Array]]:
    """Ranges of points, each with a buffer in the memory order of `like`. The buffers overlap."""
    length = min(bench.points, size // bench.dim)
    memory = np.empty(length * bench.dim)
    spans = (slice(i, min(i + length, bench.points)) for i in range(0, bench.points, length))
    order: Any = "C" if like.flags.c_contiguous else "F"
    return [
        (s, memory[: (s.stop - s.start) * bench.dim].reshape((-1, bench.dim), order=order))
        for s in spans
    ]


def plans(bench: Bench) -> Iterator[tuple[Array, list[tuple[slice, Array]]]]:
    for points in inputs.layouts(bench.dim, bench.points):
        for size in BLOCK_SIZES:
            yield points, blocks(bench, size, points)


def multiply(lower: Array, block: Array) -> None:
    """Replace each row x of `block` by `lower` · x."""
    if block.flags.c_contiguous:
        blas.dtrmm(1.0, lower, block.T, lower=1, overwrite_b=1)
    else:
        blas.dtrmm(1.0, lower, block, side=1, lower=1, trans_a=1, overwrite_b=1)


def cholesky(matrix: Array) -> Array:
    lower: Array = lapack.dpotrf(matrix, lower=1)[0]
    return lower


def ln_det(lower: Array) -> float:
    return 2 * float(np.log(lower.diagonal()).sum())


def whitener(dim: int) -> tuple[Array, float]:
    """The inverse factor, and the log normalising constant."""
    lower = cholesky(inputs.covariance(dim))
    return lapack.dtrtri(lower, lower=1)[0], -(dim * math.log(math.tau) + ln_det(lower)) / 2


@peer("density")
def density(bench: Bench) -> None:
    mean, (inverse, constant) = inputs.mean(bench.dim), whitener(bench.dim)
    out = np.empty(bench.points)

    def run(points: Array, plan: list[tuple[slice, Array]]) -> float:
        for span, block in plan:
            np.subtract(points[span], mean, out=block)
            multiply(inverse, block)
            scores = np.einsum("ij,ij->i", block, block, out=out[span])
            scores *= -0.5
            scores += constant
        return float(out[0])

    for points, plan in plans(bench):
        bench.answer(bench.time("BLAS", bench.points, partial(run, points, plan)))


@peer("single density")
def single_density(bench: Bench) -> None:
    mean, (inverse, constant) = inputs.mean(bench.dim), whitener(bench.dim)
    points, buffer = list(inputs.points(bench.dim, inputs.SINGLE_POINTS)), np.empty(bench.dim)
    subtract, dtrmv, ddot = np.subtract, blas.dtrmv, blas.ddot

    def run() -> float:
        total = 0.0
        for x in points:
            white = dtrmv(inverse, subtract(x, mean, buffer), lower=1, overwrite_x=1)
            total += constant - 0.5 * ddot(white, white)
        return total

    bench.answer(bench.time("BLAS", len(points), run))


def generator() -> np.random.Generator:
    """NumPy's fastest."""
    return np.random.Generator(np.random.SFC64(1))


@peer("draws")
def draws(bench: Bench) -> None:
    mean, lower, rng = inputs.mean(bench.dim), cholesky(inputs.covariance(bench.dim)), generator()

    def run(out: Array, plan: list[tuple[slice, Array]]) -> None:
        for span, block in plan:
            rng.standard_normal(out=block)
            multiply(lower, block)
            np.add(block, mean, out=out[span])

    for points, plan in plans(bench):
        bench.time("BLAS", bench.points, partial(run, np.empty_like(points), plan))


@peer("statistics")
def statistics(bench: Bench) -> None:
    shares = np.full(bench.points, 1 / bench.points)
    scatter = np.empty((bench.dim, bench.dim), order="F")

    def run(points: Array, plan: list[tuple[slice, Array]]) -> float:
        mean = shares @ points
        scatter.fill(0)
        for span, block in plan:
            np.subtract(points[span], mean, out=block)
            factor, transposed = (block.T, 0) if block.flags.c_contiguous else (block, 1)
            blas.dsyrk(1.0, factor, 1.0, scatter, trans=transposed, lower=1, overwrite_c=1)
        return float(scatter[-1, 0])

    for points, plan in plans(bench):
        bench.answer(bench.time("BLAS", bench.points, partial(run, points, plan)))


def factor_into(buffer: Array, matrix: Array) -> float:
    """Leave the factor in the lower triangle of `buffer`, and return the log-determinant."""
    np.copyto(buffer, matrix)
    lapack.dpotrf(buffer, lower=1, clean=0, overwrite_a=1)
    return ln_det(buffer)


@peer("construction")
def construction(bench: Bench) -> None:
    covariance = inputs.covariance(bench.dim)
    bench.time("BLAS", 1, partial(factor_into, np.empty_like(covariance), covariance))


@peer("Wishart draw")
@peer("inverse Wishart draw")
def wishart_draw(bench: Bench) -> None:
    dim, lower, rng = bench.dim, cholesky(inputs.covariance(bench.dim)), generator()
    inverse = bench.job.work.startswith("inverse")
    dofs = inputs.wishart_dof(dim) - np.arange(dim, dtype=np.float64)[:: -1 if inverse else 1]
    bartlett, product, out = (np.zeros((dim, dim), order="F") for _ in range(3))
    entries = bartlett.ravel(order="F")
    below = np.flatnonzero(np.tri(dim, k=-1).ravel(order="F"))
    normals = np.empty(len(below))

    def run() -> None:
        entries[below] = rng.standard_normal(out=normals)
        entries[:: dim + 1] = np.sqrt(rng.chisquare(dofs))
        np.copyto(product, lower)
        divide_or_multiply = blas.dtrsm if inverse else blas.dtrmm
        divide_or_multiply(1.0, bartlett, product, side=1, lower=1, overwrite_b=1)
        blas.dsyrk(1.0, product, 0.0, out, lower=1, overwrite_c=1)

    bench.time("BLAS", 1, run)


def wishart_constant(dim: int, ln_det_rate: float) -> float:
    dof = inputs.wishart_dof(dim)
    return float(dof / 2 * (ln_det_rate - dim * math.log(2)) - multigammaln(dof / 2, dim))


@peer("Wishart density")
def wishart_density(bench: Bench) -> None:
    dim, scale, point = bench.dim, inputs.covariance(bench.dim), inputs.matrix_point(bench.dim)
    rate, entries = np.linalg.inv(scale).ravel(), point.ravel(order="F")
    constant = wishart_constant(dim, -ln_det(cholesky(scale)))
    power, buffer = (inputs.wishart_dof(dim) - dim - 1) / 2, np.empty_like(point)

    def run() -> float:
        return float(constant + power * factor_into(buffer, point) - blas.ddot(rate, entries) / 2)

    bench.answer(bench.time("BLAS", 1, run))


@peer("inverse Wishart density")
def inverse_wishart_density(bench: Bench) -> None:
    dim, point = bench.dim, inputs.matrix_point(bench.dim)
    lower = cholesky(inputs.covariance(dim))
    constant, power = wishart_constant(dim, ln_det(lower)), (inputs.wishart_dof(dim) + dim + 1) / 2
    buffer, quotient = np.empty_like(point), np.empty_like(point)
    entries = quotient.ravel(order="F")

    def run() -> float:
        ln_det_point = factor_into(buffer, point)
        np.copyto(quotient, lower)
        blas.dtrsm(1.0, buffer, quotient, lower=1, overwrite_b=1)
        return float(constant - power * ln_det_point - blas.ddot(entries, entries) / 2)

    bench.answer(bench.time("BLAS", 1, run))
