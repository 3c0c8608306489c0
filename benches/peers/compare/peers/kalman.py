"""State-space models in statsmodels, and EM over missing entries in NumPy.

The inputs are those of `protocol/src/state_space.rs`.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack
from statsmodels.tsa.statespace.simulation_smoother import SIMULATION_STATE, SimulationSmoother

from . import inputs
from .bench import Bench, peer
from .inputs import Array

VARIANTS = ("dense", "season", "ARMA")


def with_gaps(dim: int, count: int, share: float) -> Array:
    is_missing = inputs.between(0, 1, 10, dim * count).reshape(count, dim) < share
    return np.where(is_missing, np.nan, inputs.points(dim, count))


def matrices(variant: str, dim: int) -> tuple[NDArray[np.floating], ...]:
    """A, G, H and the covariance of the noise."""
    if variant == "dense":
        seen, reach = dim // 2, dim**-0.5
        a = inputs.between(-reach, reach, 7, dim**2).reshape(dim, dim).T
        h = inputs.between(-1, 1, 8, seen * dim).reshape(dim, seen).T
        return a, np.linalg.cholesky(inputs.covariance(dim)), h, inputs.matrix_point(seen)
    if variant == "season":
        a = np.eye(dim, k=-1)
        a[:3] = 0
        a[0, :2], a[1, 1], a[2, 2:] = 1, 1, -1
        return a, 0.1**0.5 * np.eye(dim, 3), np.eye(1, dim) + np.eye(1, dim, 2), np.eye(1)
    a, g = np.eye(dim, k=1), inputs.between(-1, 1, 9, dim) / dim
    a[:, 0], g[0] = 0.5 / dim, 1
    return a, g[:, None], np.eye(1, dim), np.zeros((1, 1))


def state_space(bench: Bench) -> SimulationSmoother:
    a, g, h, noise = matrices(bench.job.variant, bench.dim)
    # A tolerance of zero keeps it from freezing the covariance, and skipping most of a step.
    model = SimulationSmoother(len(h), bench.dim, g.shape[1], tolerance=0)
    model.bind(with_gaps(len(h), bench.points, 0.05))
    model["transition"], model["design"], model["obs_cov"] = a, h, noise
    model["selection"], model["state_cov"] = g, np.eye(g.shape[1])
    model.initialize_known(np.zeros(bench.dim), inputs.covariance(bench.dim))
    return model


@peer("filter", *VARIANTS)
def kalman_filter(bench: Bench) -> None:
    bench.answer(bench.time("statsmodels", bench.points, state_space(bench).loglike))


@peer("smoother", *VARIANTS)
def smoother(bench: Bench) -> None:
    model = state_space(bench)
    model.set_smoother_output(0, smoother_state=True, smoother_state_cov=True)
    result = bench.time("statsmodels", bench.points, model.smooth)
    bench.answer(result.smoothed_state[0].sum() + result.smoothed_state_cov[0, 0].sum())


@peer("path draw", *VARIANTS)
def path_draw(bench: Bench) -> None:
    sampler = state_space(bench).simulation_smoother(SIMULATION_STATE)
    bench.time("statsmodels", bench.points, sampler.simulate)


@peer("EM round")
def em_round(bench: Bench) -> None:
    """The rows are grouped by pattern beforehand, and each group's observed entries gathered."""
    dim, count, patterns = bench.dim, bench.points, int(bench.job.parameters[0])
    mean, covariance = inputs.mean(dim), inputs.covariance(dim)
    gaps = np.resize(np.isnan(with_gaps(dim, patterns, 0.2)), (count, dim))
    masks, labels = np.unique(gaps, axis=0, return_inverse=True)
    order = np.argsort(labels.ravel(), kind="stable")
    parts = np.split(inputs.points(dim, count)[order], np.cumsum(np.bincount(labels.ravel()))[:-1])
    groups = [
        (np.flatnonzero(~mask), np.flatnonzero(mask), rows[:, ~mask])
        for mask, rows in zip(masks, parts, strict=True)
    ]

    def run() -> float:
        filled, spread, total, start = np.zeros((count, dim)), np.zeros((dim, dim)), 0.0, 0
        for seen, missing, rows in groups:
            block, left = filled[start : start + len(rows)], covariance[missing[:, None], missing]
            start += len(rows)
            if len(seen):
                lower = lapack.dpotrf(covariance[seen[:, None], seen], lower=1)[0]
                block[:, seen] = offsets = rows - mean[seen]
                white = blas.dtrsm(1.0, lower, offsets.T, lower=1)
                ln_det = 2 * np.log(lower.diagonal()).sum() + len(seen) * math.log(2 * math.pi)
                total -= (np.vdot(white.T, white.T) + len(rows) * ln_det) / 2
            if len(seen) and len(missing):
                gain = blas.dtrsm(1.0, lower, covariance[seen[:, None], missing], lower=1)
                block[:, missing], left = white.T @ gain, left - gain.T @ gain
            spread[missing[:, None], missing] += len(rows) * left
        shift = filled.mean(axis=0)
        fitted = (filled.T @ filled + spread) / count - np.outer(shift, shift)
        return float(total / count + np.linalg.slogdet(fitted)[1])

    bench.answer(bench.time("NumPy", count, run))
