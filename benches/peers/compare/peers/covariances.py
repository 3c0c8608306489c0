"""Peers of the low-rank and degenerate Gaussians, and of box probabilities."""

from functools import partial

import numpy as np
from scipy import linalg, stats

from . import inputs
from .bench import Bench, peer
from .inputs import Array

SEEDS = 4


def factor(bench: Bench) -> Array:
    rank = int(bench.job.parameters[0])
    return inputs.between(-1.0, 1.0, 11, bench.dim * rank).reshape(rank, bench.dim).T


def woodbury(loadings: Array, variances: Array) -> tuple[Array, float]:
    """The B for which the precision is diag(1/v) - BBᵀ, and the log-normaliser."""
    weighted = loadings / variances[:, None]
    lower = np.linalg.cholesky(np.eye(loadings.shape[1]) + loadings.T @ weighted)
    ln_det = np.log(2 * np.pi * variances).sum() + 2 * np.log(np.diag(lower)).sum()
    return linalg.solve_triangular(lower, weighted.T, lower=True).T, -ln_det / 2


@peer("low-rank construction")
def construction(bench: Bench) -> None:
    build = partial(woodbury, factor(bench), inputs.variances(bench.dim))
    bench.answer(bench.time("NumPy, Woodbury", 1, build)[1])


@peer("low-rank density")
def low_rank_density(bench: Bench) -> None:
    mean, variances = inputs.mean(bench.dim), inputs.variances(bench.dim)
    (basis, ln_normalizer), precisions = woodbury(factor(bench), variances), 1 / variances

    def score(points: Array) -> Array:
        offsets = points - mean
        shared = offsets @ basis
        own = np.square(offsets, out=offsets) @ precisions
        return np.asarray(ln_normalizer - (own - np.einsum("ij,ij->i", shared, shared)) / 2)

    for points in inputs.layouts(bench.dim, bench.points):
        bench.answer(bench.time("NumPy, Woodbury", bench.points, partial(score, points))[0])


@peer("low-rank draws")
def low_rank_draws(bench: Bench) -> None:
    loadings, rng = factor(bench), np.random.default_rng(1)
    mean, deviations = inputs.mean(bench.dim), np.sqrt(inputs.variances(bench.dim))

    def draw() -> Array:
        draws = rng.standard_normal((bench.points, bench.dim))
        draws *= deviations
        draws += mean
        draws += rng.standard_normal((bench.points, loadings.shape[1])) @ loadings.T
        return draws

    bench.time("NumPy", bench.points, draw)


@peer("degenerate density")
@peer("degenerate draws")
def degenerate(bench: Bench) -> None:
    loadings, mean = factor(bench), inputs.mean(bench.dim)
    family = stats.multivariate_normal(mean, loadings @ loadings.T, allow_singular=True, seed=1)
    if bench.job.work == "degenerate draws":
        bench.time("SciPy", bench.points, partial(family.rvs, bench.points))
        return
    points = mean + inputs.points(loadings.shape[1], bench.points) @ loadings.T
    for layout in (points, np.asfortranarray(points)):
        bench.answer(bench.time("SciPy", bench.points, partial(family.logpdf, layout))[0])


@peer("box", "one-sided", "two-sided")
def box(bench: Bench) -> None:
    dim, two_sided = bench.dim, bench.job.variant == "two-sided"
    mean, covariance = inputs.mean(dim), inputs.covariance(dim)
    family = stats.multivariate_normal(mean, covariance, abseps=bench.job.parameters[0])
    upper = inputs.between(1.0, 3.0, 12, dim)
    lower = inputs.between(-3.0, -1.0, 13, dim) if two_sided else None

    def estimate() -> list[float]:
        generators = map(np.random.default_rng, range(SEEDS))
        return [family.cdf(upper, lower_limit=lower, rng=rng) for rng in generators]

    bench.time("SciPy", SEEDS, estimate)
