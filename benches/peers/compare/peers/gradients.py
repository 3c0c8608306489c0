"""Log-likelihoods in JAX, compiled with their gradients.

JAX is imported on first use, so that the other suites do not wait for it.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from . import inputs
from .bench import Bench, peer
from .covariances import factor
from .inputs import Array

LN_2PI = np.log(2 * np.pi)


@cache
def load() -> Any:
    """JAX sizes its pools by the processors that it may use, so it starts with only one."""
    # macOS and Windows have no affinity.
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    if allowed:
        os.sched_setaffinity(0, {min(allowed)})
    import jax

    configuration: Any = jax.config
    configuration.update("jax_enable_x64", True)
    configuration.update("jax_cpu_enable_async_dispatch", False)
    jax.numpy.zeros(1)
    if allowed:
        os.sched_setaffinity(0, allowed)
    return jax


def time(bench: Bench, function: Callable[..., Any], parameters: list[Any], *data: Any) -> None:
    """Time `function(*parameters, *data)` with its gradient in the parameters."""
    jax = load()
    arguments = [jax.numpy.asarray(x) for x in (*parameters, *data)]
    step = jax.jit(jax.value_and_grad(function, tuple(range(len(parameters)))))
    value, gradients = bench.time("JAX", 1, lambda: jax.block_until_ready(step(*arguments)))
    bench.answer(value + sum(np.ravel(gradient)[0] for gradient in gradients))


def whitened(lower: Any, columns: Any) -> tuple[Any, Any]:
    """The squared distance of each column, and half the log-determinant."""
    jax = load()
    solved = jax.scipy.linalg.solve_triangular(lower, columns, lower=True)
    return (solved**2).sum(0), jax.numpy.log(lower.diagonal()).sum()


def gaussian(mean: Any, lower: Any, rows: Any) -> Any:
    distances, ln_root = whitened(lower, (rows - mean).T)
    return -distances.sum() / 2 - len(rows) * (ln_root + len(mean) * LN_2PI / 2)


def start(bench: Bench) -> tuple[Array, Array, Array]:
    """The mean, the covariance's factor, and the data."""
    lower = np.asarray(np.linalg.cholesky(inputs.covariance(bench.dim)), np.float64)
    return inputs.mean(bench.dim), lower, inputs.points(bench.dim, bench.points)


@peer("Gaussian, in the factor")
@peer("one point, in the factor")
def in_factor(bench: Bench) -> None:
    mean, lower, rows = start(bench)
    time(bench, gaussian, [mean, lower], rows)


@peer("Gaussian, in the covariance")
@peer("one point, in the covariance")
def in_covariance(bench: Bench) -> None:
    def function(mean: Any, covariance: Any, rows: Any) -> Any:
        return gaussian(mean, load().numpy.linalg.cholesky(covariance), rows)

    mean, _, rows = start(bench)
    time(bench, function, [mean, inputs.covariance(bench.dim)], rows)


@peer("Gaussian, from statistics")
def from_statistics(bench: Bench) -> None:
    def function(mean: Any, lower: Any, average: Any, root: Any) -> Any:
        offset = np.sqrt(bench.points) * (average - mean)
        distances, ln_root = whitened(lower, load().numpy.column_stack([root, offset]))
        return -distances.sum() / 2 - bench.points * (ln_root + bench.dim * LN_2PI / 2)

    mean, lower, rows = start(bench)
    centred = rows - rows.mean(0)
    time(bench, function, [mean, lower], rows.mean(0), np.linalg.cholesky(centred.T @ centred))


@peer("t, in the factor")
def t(bench: Bench) -> None:
    def function(dof: Any, location: Any, lower: Any, rows: Any) -> Any:
        jnp, ln_gamma, power = load().numpy, load().lax.lgamma, (dof + bench.dim) / 2
        distances, ln_root = whitened(lower, (rows - location).T)
        constant = ln_gamma(power) - ln_gamma(dof / 2) - bench.dim * jnp.log(dof * np.pi) / 2
        return len(rows) * (constant - ln_root) - power * jnp.log1p(distances / dof).sum()

    mean, lower, rows = start(bench)
    time(bench, function, [inputs.T_DOF, mean, lower], rows)


@peer("diagonal Gaussian")
def diagonal(bench: Bench) -> None:
    def function(mean: Any, variances: Any, rows: Any) -> Any:
        constant = len(rows) * load().numpy.log(2 * np.pi * variances).sum()
        return -(constant + ((rows - mean) ** 2 / variances).sum()) / 2

    parameters = [inputs.mean(bench.dim), inputs.variances(bench.dim)]
    time(bench, function, parameters, inputs.points(bench.dim, bench.points))


@peer("low-rank Gaussian")
def low_rank(bench: Bench) -> None:
    """Woodbury's formula, which loses its digits when the variances are small."""

    def function(mean: Any, loadings: Any, variances: Any, rows: Any) -> Any:
        jnp, weighted, offsets = load().numpy, loadings / variances[:, None], rows - mean
        lower = jnp.linalg.cholesky(jnp.eye(loadings.shape[1]) + loadings.T @ weighted)
        shared, ln_root = whitened(lower, (offsets @ weighted).T)
        constant = len(rows) * (jnp.log(2 * np.pi * variances).sum() + 2 * ln_root)
        return -(constant + (offsets**2 / variances).sum() - shared.sum()) / 2

    parameters = [inputs.mean(bench.dim), factor(bench), inputs.variances(bench.dim)]
    time(bench, function, parameters, inputs.points(bench.dim, bench.points))


@peer("Wishart")
def wishart(bench: Bench) -> None:
    def function(dof: Any, lower: Any, roots: Any) -> Any:
        jax, dim = load(), bench.dim
        distances, ln_root = whitened(lower, roots.transpose(1, 0, 2).reshape(dim, -1))
        ln_gamma = jax.scipy.special.multigammaln(dof / 2, dim)
        constant = len(roots) * (dof * (ln_root + dim * np.log(2) / 2) + ln_gamma)
        ln_roots = jax.numpy.log(roots.diagonal(0, 1, 2)).sum()
        return (dof - dim - 1) * ln_roots - distances.sum() / 2 - constant

    roots = np.stack([np.linalg.cholesky(inputs.matrix_point(bench.dim))] * bench.points)
    time(bench, function, [float(inputs.wishart_dof(bench.dim)), start(bench)[1]], roots)


@peer("Dirichlet")
def dirichlet(bench: Bench) -> None:
    def function(shapes: Any, rows: Any) -> Any:
        ln_gamma = load().lax.lgamma
        constant = len(rows) * (ln_gamma(shapes.sum()) - ln_gamma(shapes).sum())
        return constant + load().numpy.log(rows).sum(0) @ (shapes - 1)

    weights = inputs.points(bench.dim, bench.points) + 2
    time(bench, function, [inputs.variances(bench.dim)], weights / weights.sum(1)[:, None])
