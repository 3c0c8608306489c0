"""Mixtures in scikit-learn, and the raw products, on the inputs of `ours/src/bin/mixtures.rs`."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.linalg import blas
from sklearn.mixture import GaussianMixture
from sklearn.mixture._gaussian_mixture import (
    _compute_precision_cholesky,
    _estimate_gaussian_parameters,
)

from . import inputs
from .bench import Bench, peer
from .inputs import Array

KINDS = {"full": "full", "diagonal": "diag", "spherical": "spherical"}


def models(bench: Bench) -> Iterator[tuple[GaussianMixture, Array]]:
    """The mixture, with its data in each memory order."""
    dim, count, reach = bench.dim, int(bench.job.parameters[0]), bench.job.parameters[1]
    kind = KINDS[bench.job.variant]
    spreads = {
        "full": inputs.covariance(dim),
        "diag": inputs.variances(dim),
        "spherical": np.array(inputs.SPHERICAL_VARIANCE),
    }
    model = GaussianMixture(count, covariance_type=kind)
    weights = inputs.between(0.1, 2.0, 5, count)
    model.weights_ = weights / weights.sum()
    model.means_ = inputs.between(-reach, reach, 6, dim * count).reshape(count, dim)
    model.precisions_cholesky_ = _compute_precision_cholesky(
        np.stack([spreads[kind]] * count), kind
    )
    for points in inputs.layouts(dim, bench.points):
        data = points.copy(order="K")
        data += model.means_[np.arange(bench.points) % count]
        yield model, data


@peer("mixture density", *KINDS)
def density(bench: Bench) -> None:
    for model, data in models(bench):
        scores = bench.time("scikit-learn", bench.points, partial(model.score_samples, data))
        bench.answer(scores[0])


def e_step(model: GaussianMixture, data: Array) -> float:
    """A round of `fit`, short of factoring the covariances. Returns one sum of squares."""
    _, ln_shares = model._e_step(data)
    kind = "diag" if model.covariance_type == "spherical" else model.covariance_type
    weights, _, spreads = _estimate_gaussian_parameters(data, np.exp(ln_shares), 0, kind)
    return float(weights[0] * spreads.flat[0])


@peer("mixture E-step", *KINDS)
def expected_statistics(bench: Bench) -> None:
    for model, data in models(bench):
        bench.answer(bench.time("scikit-learn", bench.points, partial(e_step, model, data)))


def products(data: Array, count: int) -> None:
    for _ in range(count):
        blas.dsyrk(1.0, data, trans=int(data.shape[0] > data.shape[1]))


@peer("statistics from responsibilities", "full", "diagonal")
def raw_products(bench: Bench) -> None:
    """The products alone: nothing is centred, and weighting or squaring the data is not timed."""
    for model, data in models(bench):
        if bench.job.variant == "full":
            by_columns = data if data.flags.f_contiguous else data.T
            bench.time("BLAS dsyrk", bench.points, partial(products, by_columns, len(model.means_)))
        else:
            shares, powers = model.predict_proba(data), np.hstack([data, data**2])
            bench.time("BLAS dgemm", bench.points, partial(np.matmul, shares.T, powers))
