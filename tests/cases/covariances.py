"""Writes `covariances.jsonl`: low-rank and degenerate Gaussians, the LKJ, and boxes.

A box's `at` holds its lower and its upper bounds. Boxes of more than two axes are from SciPy,
and have the tolerance of its estimate and ours; all else is from mpmath.
"""

import itertools
import math
import random
from collections.abc import Iterator
from typing import Any

import mpmath
import numpy as np
from promise import Case, case, write
from scipy import stats

rng = random.Random(5)


def normals(count: int, scale: float = 1) -> list[float]:
    return [scale * rng.gauss(0, 1) for _ in range(count)]


def gram(factor: Any) -> Any:
    return mpmath.matrix([[mpmath.fdot(a, b) for b in factor] for a in factor])


def low_rank(factor: Any, variances: Any) -> Any:
    return gram(factor) + mpmath.diag(variances)


def low_rank_ln_pdf(mean: Any, factor: Any, variances: Any, x: Any) -> Any:
    covariance, offset = low_rank(factor, variances), mpmath.matrix(x) - mpmath.matrix(mean)
    distance = (offset.T * mpmath.lu_solve(covariance, offset))[0]
    return -(distance + mpmath.log(mpmath.det(2 * mpmath.pi * covariance))) / 2


def low_rank_entropy(mean: Any, factor: Any, variances: Any) -> Any:
    return len(mean) / 2 - low_rank_ln_pdf(mean, factor, variances, mean)


def low_rank_gradient(mean: Any, factor: Any, variances: Any, x: Any) -> Any:
    offset = mpmath.matrix(mean) - mpmath.matrix(x)
    return list(mpmath.lu_solve(low_rank(factor, variances), offset))


def low_rank_divergence(mean: Any, factor: Any, variances: Any, *other: Any) -> Any:
    ratio = low_rank(other[1], other[2]) ** -1 * low_rank(factor, variances)
    trace = sum(ratio[i, i] for i in range(len(mean)))
    cross = trace / 2 - low_rank_ln_pdf(other[0], other[1], other[2], mean)
    return cross - low_rank_entropy(mean, factor, variances)


def low_rank_cases() -> Iterator[Case]:
    """Some or all of the variances are tiny, in equal or in mixed units."""
    shapes = [(1, 1), (4, 0), (3, 5), (4, 4), (7, 2), (10, 4)]
    for (dim, rank), tiny, spread in itertools.product(shapes, [0, 1, 3, 10], [0, 6]):
        units = [10 ** rng.uniform(-spread, spread) for _ in range(dim)]
        noise = [u * rng.uniform(0.3, 2) for u in units]
        for axis in rng.sample(range(dim), min(tiny, dim)):
            noise[axis] *= 10 ** rng.uniform(-9.3, -6)
        mean, factor = [rng.gauss(0, u) for u in units], [normals(rank, u) for u in units]
        args, latent = [mean, factor, [s * s for s in noise]], normals(rank)
        rows = zip(mean, factor, noise, strict=True)
        x = [m + float(mpmath.fdot(row, latent)) + rng.gauss(0, s) for m, row, s in rows]
        make = "LowRankGaussian::new"
        yield case(make, args, "ln_pdf", [x], low_rank_ln_pdf)
        yield case(make, args, "entropy", [], low_rank_entropy)
        yield case(make, args, "gradient", [x], low_rank_gradient, "log")
        near = [x, factor, [s * s * rng.uniform(0.9, 1.1) for s in noise]]
        far = [x, [normals(3, u) for u in units], [u * u for u in units]]
        for own, other in [(args, near), (args, far), (far, args)]:
            yield case(make, own, "kl_divergence", other, low_rank_divergence)


def degenerate_cases() -> Iterator[Case]:
    """Small integers times powers of two, so that the matrix is exactly singular."""
    for (dim, rank), spread in itertools.product([(2, 1), (5, 2), (6, 5), (9, 4), (4, 4)], [0, 30]):
        units = [2.0 ** rng.randint(-spread, spread) for _ in range(dim)]
        factor = [[u * rng.randint(-9, 9) for _ in range(rank)] for u in units]
        latent = [rng.randint(-16, 16) / 8 for _ in range(rank)]
        mean = [u * rng.randint(-9, 9) for u in units]
        x = [m + float(mpmath.fdot(row, latent)) for m, row in zip(mean, factor, strict=True)]
        inner = gram(list(zip(*factor, strict=True)))
        ln_pdf = -(mpmath.fdot(latent, latent) + mpmath.log(mpmath.det(2 * mpmath.pi * inner))) / 2
        slopes = list(-mpmath.matrix(factor) * mpmath.lu_solve(inner, mpmath.matrix(latent)))
        redundant = [[*(0.6 * f for f in row), *(0.8 * f for f in row)] for row in factor]
        forms = [("covariance", gram(factor).tolist()), ("factor", factor), ("factor", redundant)]
        for form, matrix in forms:
            head = {"make": f"DegenerateGaussian::from_{form}", "args": [mean, matrix], "at": [x]}
            yield head | {"call": "ln_pdf", "want": ln_pdf, "tol": 1e-12 * max(1, abs(ln_pdf))}
            yield head | {"call": "rank", "want": rank, "tol": 0}
            size = max(abs(slope) for slope in slopes)
            yield head | {"call": "gradient", "want": slopes, "tol": 1e-11 * size}


def lkj_ln_normalizer(dim: int, eta: Any) -> Any:
    """Lewandowski, Kurowicka and Joe (2009), in the form with powers of two."""
    shapes = [(dim - k, eta + mpmath.mpf(dim - k - 1) / 2) for k in range(1, dim)]
    return -sum(
        n * ((2 * b - 1) * mpmath.log(2) + mpmath.log(mpmath.beta(b, b))) for n, b in shapes
    )


def lkj_mean_ln_det(dim: int, eta: Any) -> Any:
    return -mpmath.diff(lambda e: lkj_ln_normalizer(dim, e), eta)


def lkj_ln_pdf(dim: int, eta: Any, c: Any) -> Any:
    return lkj_ln_normalizer(dim, eta) + (eta - 1) * mpmath.log(mpmath.det(mpmath.matrix(c)))


def lkj_entropy(dim: int, eta: Any) -> Any:
    return -lkj_ln_normalizer(dim, eta) - (eta - 1) * lkj_mean_ln_det(dim, eta)


def lkj_divergence(dim: int, eta: Any, _: int, other: Any) -> Any:
    gap = lkj_ln_normalizer(dim, eta) - lkj_ln_normalizer(dim, other)
    return gap + (eta - other) * lkj_mean_ln_det(dim, eta)


def lkj_cases() -> Iterator[Case]:
    for dim, eta in itertools.product([2, 3, 9], [0.01, 0.7, 1.0, 13.5, 1e6, 1e18]):
        size = 0.3 / math.sqrt(eta + dim)
        below = [normals(i, size) for i in range(dim)]
        # The integer diagonal counts as exact.
        c = [[1 if i == j else below[max(i, j)][min(i, j)] for j in range(dim)] for i in range(dim)]
        yield case("Lkj::new", [dim, eta], "ln_pdf", [c], lkj_ln_pdf)
        yield case("Lkj::new", [dim, eta], "entropy", [], lkj_entropy)
        yield case("Lkj::new", [dim, eta], "kl_divergence", [dim, 1.3 * eta], lkj_divergence)


def normal_mass(low: Any, high: Any) -> Any:
    if low > 0:
        low, high = -high, -low
    return mpmath.ncdf(high) - mpmath.ncdf(low)


def gaussian_interval(mean: Any, covariance: Any, lower: Any, upper: Any) -> Any:
    scale = mpmath.sqrt(covariance[0][0])
    return normal_mass((lower[0] - mean[0]) / scale, (upper[0] - mean[0]) / scale)


def t_interval(dof: Any, location: Any, scale: Any, lower: Any, upper: Any) -> Any:
    def signed_tail(x: Any) -> Any:
        odds = dof / (dof + (x - location[0]) ** 2 / scale[0][0])
        return mpmath.sign(x - location[0]) * mpmath.betainc(dof / 2, 0.5, 0, odds, True) / 2

    straddles = lower[0] < location[0] < upper[0]
    return straddles + signed_tail(lower[0]) - signed_tail(upper[0])


def rectangle(rho: float, lower: list[float], upper: list[float]) -> Any:
    """The integral over the first axis, cut where the second one's bounds make it steep."""
    s = mpmath.sqrt(1 - mpmath.mpf(rho) ** 2)

    def density(x: Any) -> Any:
        return mpmath.npdf(x) * normal_mass((lower[1] - rho * x) / s, (upper[1] - rho * x) / s)

    low, high = max(lower[0], -40), min(upper[0], 40)
    steps = [sign * 3**k for sign in (-1, 1) for k in range(-1, 4)]
    cuts = [bound / rho + step * s for bound in (lower[1], upper[1]) for step in steps]
    cuts += [end + step / 27 for end in (low, high, 0) for step in steps] + [*range(-40, 40, 3)]
    cuts = sorted({low, high, *(cut for cut in cuts if low < cut < high)})
    # The quadrature's tolerance is absolute.
    peak = max(map(density, cuts))
    return peak * mpmath.quad(lambda x: density(x) / peak, cuts, method="gauss-legendre")


def box_cases() -> Iterator[Case]:
    inf, gaussian = math.inf, "MultivariateGaussian::from_covariance"
    intervals = [
        (-inf, -40.0),
        (-1e-9, 2e-9),
        (-0.4, 2.2),
        (9.0, 9.00001),
        (30.0, 31.0),
        (3.0, inf),
    ]
    for low, high in intervals:
        at, args = [[low], [high]], [[0.0], [[1.7]]]
        yield case(gaussian, args, "box_probability", at, gaussian_interval, "relative")
        for dof in (0.01, 1.0, 7.3):
            yield case(
                "MultivariateT::new", [dof, *args], "box_probability", at, t_interval, "relative"
            )
    boxes = [
        ([-inf, -inf], [0.3, -1.1]),
        ([-1.3, -0.2], [0.9, 2.5]),
        ([-7.0, -0.7], [6.0, inf]),
        ([0.5, -inf], [0.5 + 1e-9, 0.6]),
        ([-inf, 0.2], [2.0, 0.2 + 1e-7]),
        ([9.0, 8.0], [inf, inf]),
        ([-inf, -12.0], [-11.0, -10.0]),
    ]
    for rho, (lower, upper) in itertools.product(
        [-0.999, -0.6, 1e-3, 0.7, 0.72, 1 - 2**-20], boxes
    ):
        with mpmath.workdps(30):
            want = rectangle(rho, lower, upper)
        args = [[0.0, 0.0], [[1.0, rho], [rho, 1.0]]]
        # An ulp of rho moves the log of the probability by this much.
        moved = 2**-53 * abs(mpmath.log(want)) / (1 - abs(rho))
        tol = min(1e-14, want * (1e-12 + 8 * moved)) + 1e-300
        head = {"make": gaussian, "args": args, "call": "box_probability"}
        yield head | {"at": [lower, upper], "want": want, "tol": tol}


def scipy_box_cases() -> Iterator[Case]:
    for dim in (3, 6, 12):
        root = np.array([normals(dim + 3) for _ in range(dim)])
        mean, scale = normals(dim), (root @ root.T / dim).tolist()
        lower = [m - rng.choice([1.5, 2.5, math.inf]) for m in mean]
        upper = [m + rng.uniform(0.5, 2) for m in mean]
        families = {
            "MultivariateGaussian::from_covariance": [mean, scale],
            "MultivariateT::new": [4.5, mean, scale],
        }
        gaussian = stats.multivariate_normal(mean, scale, abseps=3e-6, seed=1)
        t = stats.multivariate_t(mean, scale, 4.5, seed=1)
        wants = [
            gaussian.cdf(upper, lower_limit=lower),
            t.cdf(upper, lower_limit=lower, maxpts=10**6),
        ]
        for (make, args), want in zip(families.items(), wants, strict=True):
            head = {"make": make, "args": args, "call": "box_probability"}
            yield head | {"at": [lower, upper], "want": want, "tol": 3e-5}


if __name__ == "__main__":
    mpmath.mp.dps = 120
    kinds = [low_rank_cases(), degenerate_cases(), lkj_cases(), box_cases(), scipy_box_cases()]
    write("covariances.jsonl", itertools.chain(*kinds))
