"""The ready-made calls of `scipy.stats` and NumPy, on frozen distributions."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import stats

from . import inputs
from .bench import Bench, peer
from .inputs import Array

STRUCTURES = ("", "diagonal", "spherical", "t")


@lru_cache(maxsize=4)
def families(variant: str, dim: int) -> list[Any]:
    """Each way that SciPy offers to hold the distribution."""
    mean, covariance = inputs.mean(dim), inputs.covariance(dim)
    if variant == "t":
        return [stats.multivariate_t(mean, covariance, inputs.T_DOF)]
    forms = {
        "": [covariance, stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))],
        "diagonal": [stats.Covariance.from_diagonal(inputs.variances(dim))],
        "spherical": [stats.Covariance.from_diagonal(np.full(dim, inputs.SPHERICAL_VARIANCE))],
    }
    return [stats.multivariate_normal(mean, form) for form in forms[variant]]


@peer("density", *STRUCTURES)
def density(bench: Bench) -> None:
    for family in families(bench.job.variant, bench.dim):
        for points in inputs.layouts(bench.dim, bench.points):
            scores = bench.time("SciPy", bench.points, partial(family.logpdf, points))
            bench.answer(np.ravel(scores)[0])


@peer("single density")
def single_density(bench: Bench) -> None:
    points = list(inputs.points(bench.dim, inputs.SINGLE_POINTS))

    def total(family: Any) -> float:
        return float(sum(map(family.logpdf, points)))

    for family in families("", bench.dim):
        bench.answer(bench.time("SciPy", len(points), partial(total, family)))


@peer("draws", *STRUCTURES)
def draws(bench: Bench) -> None:
    # A dense covariance costs an SVD a call, which from here on loses to the Cholesky form.
    held = families(bench.job.variant, bench.dim)
    for family in held if bench.dim < 200 else held[-1:]:
        draw = partial(family.rvs, bench.points, np.random.default_rng(1))
        bench.time("SciPy", bench.points, draw)


@peer("statistics")
def statistics(bench: Bench) -> None:
    def scatter(points: Array) -> float:
        covariance = np.cov(points, rowvar=False, bias=True)
        return float(covariance[-1, 0] * len(points))

    # `numpy.cov` finds the mean on the way, so it is not charged for a second pass to return it.
    for points in inputs.layouts(bench.dim, bench.points):
        bench.answer(bench.time("numpy.cov", bench.points, partial(scatter, points)))


@peer("construction")
def construction(bench: Bench) -> None:
    mean, covariance = inputs.mean(bench.dim), inputs.covariance(bench.dim)
    family = bench.time("SciPy", 1, lambda: stats.multivariate_normal(mean, covariance))
    bench.answer(family.logpdf(inputs.points(bench.dim, 1)[0]))


def wishart(bench: Bench) -> Any:
    family = stats.invwishart if bench.job.work.startswith("inverse") else stats.wishart
    return family(inputs.wishart_dof(bench.dim), inputs.covariance(bench.dim))


@peer("Wishart draw")
@peer("inverse Wishart draw")
def wishart_draw(bench: Bench) -> None:
    """A draw's share of a batch, which spreads Python's overhead."""
    count = max(1, min(100, 20_000 // bench.dim**2))
    bench.time("SciPy", count, partial(wishart(bench).rvs, count, np.random.default_rng(1)))


@peer("Wishart density")
@peer("inverse Wishart density")
def wishart_density(bench: Bench) -> None:
    count = max(1, min(100, 20_000 // bench.dim**2))
    points = np.dstack([inputs.matrix_point(bench.dim)] * count)
    scores = bench.time("SciPy", count, partial(wishart(bench).logpdf, points))
    bench.answer(np.ravel(scores)[0])


def matrix_gaussian(bench: Bench) -> tuple[Any, int]:
    """The distribution of a `dim` × `points` matrix, and how many of them make a batch."""
    rows, columns = bench.dim, bench.points
    mean = inputs.mean(rows * columns).reshape(columns, rows).T
    family = stats.matrix_normal(mean, inputs.covariance(rows), inputs.matrix_point(columns))
    return family, max(1, min(100, 20_000 // (rows * columns)))


@peer("matrix Gaussian density")
def matrix_gaussian_density(bench: Bench) -> None:
    family, count = matrix_gaussian(bench)
    points = np.stack([inputs.points(bench.dim, bench.points).T] * count)
    bench.answer(np.ravel(bench.time("SciPy", count, partial(family.logpdf, points)))[0])


@peer("matrix Gaussian draw")
def matrix_gaussian_draw(bench: Bench) -> None:
    family, count = matrix_gaussian(bench)
    bench.time("SciPy", count, partial(family.rvs, count, np.random.default_rng(1)))
