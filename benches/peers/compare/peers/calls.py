"""The line of NumPy or SciPy that a user would write instead of each of our other calls."""

from collections.abc import Callable

import numpy as np
from scipy import special, stats
from scipy.linalg import blas, cho_solve, eigh, lapack, svd

from . import inputs
from .algebra import reduced, solve
from .bench import Bench, peer
from .hand_blas import cholesky, ln_det
from .inputs import Array


def of_factors(dim: int, count: int) -> dict[str, Callable[[], object]]:
    dense, other = inputs.covariance(dim), inputs.matrix_point(dim)
    x, points, lower = inputs.mean(dim), inputs.points(dim, count).T, cholesky(dense)
    below, root = np.tril_indices(dim), np.sqrt(np.diag(dense))
    coordinates, inverse = inputs.between(-0.1, 0.1, 4, len(below[0])), np.linalg.inv(dense)

    def from_unconstrained() -> Array:
        factor = np.zeros((dim, dim))
        factor[below] = coordinates
        np.fill_diagonal(factor, np.exp(factor.diagonal()))
        return factor

    def correlation() -> Array:
        partial = np.zeros((dim, dim))
        partial[below] = np.tanh(coordinates)
        return partial * np.cumprod(np.sqrt(1 - partial**2), axis=1)

    def wishart_gradient() -> Array:
        factor = from_unconstrained()
        product = inverse @ factor
        return np.append(product[below], np.vdot(product, factor))

    return {
        "Spd::to_matrix": lambda: lower @ lower.T,
        "a dense inverse": lambda: lapack.dpotri(lower, lower=1),
        "Spd + Spd": lambda: cholesky(dense + other),
        "Spd times a vector": lambda: lower @ (x @ lower),
        "solve, a vector": lambda: lapack.dpotrs(lower, x, lower=1),
        "solve, a batch": lambda: lapack.dpotrs(lower, points, lower=1),
        "whiten, a batch": lambda: solve(lower, points),
        "colour, a batch": lambda: blas.dtrmm(1.0, lower, points, lower=1),
        "quadratic_form": lambda: x @ dense @ x,
        "trace_of_product": lambda: np.vdot(lower @ lower.T, other),
        "to_correlation": lambda: lower / np.linalg.norm(lower, axis=1)[:, None],
        "with_jitter": lambda: cholesky(dense + np.diag(1e-9 * root)),
        "from_unconstrained": from_unconstrained,
        "correlation_from_unconstrained": correlation,
        "chain_to_unconstrained": lambda: 2 * (dense @ lower)[below],
        "unconstrained_ln_pdf_with_gradient": wishart_gradient,
    }


def of_families(dim: int, count: int) -> dict[str, Callable[[], object]]:
    dense, x, rng = inputs.covariance(dim), inputs.mean(dim), np.random.default_rng(1)
    lower, other = cholesky(dense), cholesky(inputs.matrix_point(dim))
    tall = inputs.points(dim, dim).T[:, : (dim + 1) // 2].copy()
    singular, dof, steps = tall @ tall.T, inputs.wishart_dof(dim), np.arange(dim)
    odd, even = slice(1, None, 2), slice(0, None, 2)
    slopes, shares = dense[even, odd].copy(), inputs.variances(dim) / inputs.variances(dim).sum()

    def conditional() -> Array:
        return cholesky(reduced(dense[even, even], dense[odd, even], dense[odd, odd]))

    def conditioner() -> tuple[Array, Array]:
        return lapack.dposv(dense[odd, odd], dense[odd, even])[1], conditional()

    def variance() -> Array:
        scale = lower @ lower.T
        return np.asarray(dof * (scale**2 + np.outer(scale.diagonal(), scale.diagonal())))

    def lkj() -> Array:
        factor = np.tril(rng.standard_normal((dim, dim)))
        np.fill_diagonal(factor, np.sqrt(rng.chisquare(dim + 3 - steps)))
        return np.asarray(factor / np.linalg.norm(factor, axis=1)[:, None])

    def entropy() -> float:
        gammas = special.gammaln((dof - steps) / 2) + special.digamma((dof - steps) / 2)
        return float(gammas.sum() + ln_det(lower))

    return {
        "from_information": lambda: lapack.dposv(dense, x, lower=1),
        "ln_pdf_with_gradient": lambda: x @ lapack.dpotrs(lower, x + x, lower=1)[0],
        "one draw": lambda: x + lower @ rng.standard_normal(dim),
        "conditioner": conditioner,
        "Conditioner::mean": lambda: x[even] + slopes @ (x[: dim // 2] - x[odd]),
        "a t's conditional": conditional,
        "a singular covariance": lambda: eigh(singular, check_finite=False),
        "a singular factor": lambda: svd(tall, full_matrices=False, check_finite=False),
        "Wishart::variance": variance,
        "Wishart::entropy": entropy,
        "Wishart::kl_divergence": lambda: np.sum(solve(other, lower) ** 2) + entropy(),
        "an LKJ draw": lkj,
        "a matrix Gaussian draw": lambda: lower @ rng.standard_normal((dim, dim)) @ other.T,
        "Dirichlet::covariance": lambda: (np.diag(shares) - np.outer(shares, shares)) / dim,
    }


def of_data(dim: int, count: int) -> dict[str, Callable[[], object]]:
    points, dense, x = inputs.points(dim, count), inputs.covariance(dim), inputs.mean(dim)
    positive = points + 2.5
    counts = np.floor(positive)
    shares = positive / positive.sum(axis=1, keepdims=True)
    products, moments = points.T @ points, points.T @ np.sqrt(positive[:, 0])

    def dirichlet() -> Array:
        """Minka's Newton steps, from the moments."""
        mean_ln, mean = np.log(shares).mean(axis=0), shares.mean(axis=0)
        alpha: Array = mean * (mean[0] * (1 - mean[0]) / shares[:, 0].var() - 1)
        for _ in range(5):
            slope = special.digamma(alpha.sum()) - special.digamma(alpha) + mean_ln
            curve, whole = special.polygamma(1, alpha), special.polygamma(1, alpha.sum())
            alpha = (
                alpha + (slope + (slope / curve).sum() / (1 / whole - (1 / curve).sum())) / curve
            )
        return alpha

    return {
        "scatter": lambda: products - np.outer(x, x),
        "merge": lambda: products + dense + np.outer(x, x),
        "MultivariateGaussian::fit": lambda: cholesky(products / count - np.outer(x, x) / count),
        "ln_evidence": lambda: ln_det(cholesky(dense + products + np.outer(x, x))),
        "least_squares": lambda: cho_solve((cholesky(products), True), moments, check_finite=False),
        "a regression's posterior": lambda: lapack.dposv(dense + products, moments, lower=1),
        "Dirichlet::fit_columns": dirichlet,
        "CountStats::from_columns": lambda: (counts.sum(axis=0), special.gammaln(counts + 1).sum()),
        "PoissonStats::from_counts": lambda: (counts.sum(), special.gammaln(counts + 1).sum()),
        "Gamma::fit": lambda: stats.gamma.fit(positive.ravel(), floc=0),
        "Beta::fit": lambda: stats.beta.fit(shares.ravel(), floc=0, fscale=1),
        "ln_sum_exp": lambda: np.log(np.exp(points - points.max()).sum()),
        "softmax": lambda: special.softmax(points),
        "softmax_columns": lambda: special.softmax(points, axis=1),
    }


GROUPS = {work: group for group in (of_factors, of_families, of_data) for work in group(2, 8)}


def call(bench: Bench) -> None:
    bench.time("NumPy", 1, GROUPS[bench.job.work](bench.dim, bench.points)[bench.job.work])


for name in GROUPS:
    peer(name)(call)
