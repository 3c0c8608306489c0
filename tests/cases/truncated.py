"""Writes truncated.jsonl: every continuous family on intervals far out, narrow and ordinary.

A case's `make` is the family's constructor, and its last two arguments are the bounds.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath as mp
from promise import Case, Scale, case, write

INF = math.inf


@dataclass(frozen=True)
class Law:
    """A family's log-density, and its lower or upper tail."""

    ln_pdf: Callable[..., Any]
    tail: Callable[..., Any]
    support: tuple[float, float] = (-INF, INF)


def beta_tail(a: Any, b: Any, x: Any, y: Any, upper: bool) -> Any:
    """A tail of the beta at x = 1 - y, by the series in the smaller of the two."""
    if x > y:
        return beta_tail(b, a, y, x, not upper)
    with mp.extradps(250 if upper else 0):
        lower = x**a * (1 - x) ** b / (a * mp.beta(a, b)) * mp.hyp2f1(a + b, 1, a + 1, x)
        return 1 - lower if upper else lower


def t_tail(dof: Any, location: Any, scale: Any, x: Any, upper: bool) -> Any:
    z = (x - location) / scale
    half = beta_tail(dof / 2, mp.mpf(0.5), dof / (dof + z * z), z * z / (dof + z * z), False) / 2
    return half if (z > 0) == upper else 1 - half


def gamma_tail(shape: Any, x: Any, upper: bool) -> Any:
    return mp.gammainc(shape, *((x, mp.inf) if upper else (0, x)), regularized=True)


def laplace_tail(location: Any, scale: Any, x: Any, upper: bool) -> Any:
    half = mp.exp(-abs(x - location) / scale) / 2
    return half if (x > location) == upper else 1 - half


def normal_ln_pdf(mean: Any, std_dev: Any, x: Any) -> Any:
    return -(((x - mean) / std_dev) ** 2) / 2 - mp.log(2 * mp.pi * std_dev**2) / 2


def normal_tail(mean: Any, std_dev: Any, x: Any, upper: bool) -> Any:
    return mp.ncdf((mean - x if upper else x - mean) / std_dev)


def gamma_ln_pdf(shape: Any, rate: Any, x: Any) -> Any:
    return shape * mp.log(rate * x) - rate * x - mp.log(x) - mp.loggamma(shape)


def beta_ln_pdf(a: Any, b: Any, x: Any) -> Any:
    return (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - mp.log(mp.beta(a, b))


def t_ln_pdf(dof: Any, location: Any, scale: Any, x: Any) -> Any:
    kernel = -(dof + 1) / 2 * mp.log1p(((x - location) / scale) ** 2 / dof)
    return kernel - mp.log(mp.beta(dof / 2, 0.5) * mp.sqrt(dof) * scale)


POSITIVE = (0.0, INF)
GAUSSIAN = "Gaussian::from_std_dev"
LAWS = {
    GAUSSIAN: Law(normal_ln_pdf, normal_tail),
    "StudentT::from_scale": Law(t_ln_pdf, t_tail),
    "Laplace::new": Law(lambda m, b, x: -abs(x - m) / b - mp.log(2 * b), laplace_tail),
    "Gamma::from_rate": Law(gamma_ln_pdf, lambda a, b, x, up: gamma_tail(a, b * x, up), POSITIVE),
    "InverseGamma::new": Law(
        lambda a, b, x: gamma_ln_pdf(a, b, 1 / x) - 2 * mp.log(x),
        lambda a, b, x, up: gamma_tail(a, b / x, not up),
        POSITIVE,
    ),
    "LogNormal::new": Law(
        lambda m, s, x: normal_ln_pdf(m, s, mp.log(x)) - mp.log(x),
        lambda m, s, x, up: normal_tail(m, s, mp.log(x), up),
        POSITIVE,
    ),
    "Beta::new": Law(beta_ln_pdf, lambda a, b, x, up: beta_tail(a, b, x, 1 - x, up), (0.0, 1.0)),
    "FisherF::new": Law(
        lambda m, n, x: (
            beta_ln_pdf(m / 2, n / 2, m * x / (n + m * x)) + mp.log(m * n / (n + m * x) ** 2)
        ),
        lambda m, n, x, up: beta_tail(m / 2, n / 2, m * x / (n + m * x), n / (n + m * x), up),
        POSITIVE,
    ),
}

# The parameters, the bounds, and points between them.
SETTINGS: list[tuple[str, list[float], list[float]]] = [
    (GAUSSIAN, [0.0, 1.0, 0.0, INF], [1e-20, 0.7, 30.0]),
    (GAUSSIAN, [0.3, 1.7, -1.0, 2.5], [-0.999999, 0.4, 2.4]),
    (GAUSSIAN, [0.0, 1.0, -10.0, 11.0], [-9.9, 0.1]),
    (GAUSSIAN, [0.0, 1.0, -1e9, 1.0], [-20.0, 0.3]),
    (GAUSSIAN, [-1000.0, 1.0, 0.0, INF], [1e-12, 1e-3, 0.4]),
    (GAUSSIAN, [3000.0, 3.0, -INF, 0.0], [-2e-3]),
    (GAUSSIAN, [-1000.0, 1.0, 0.0, 1e-6], [3e-7]),
    (GAUSSIAN, [-1000.0, 1.0, 0.0, 2e-3], [1.9e-3]),
    (GAUSSIAN, [0.0, 1.0, 1000.0, 1000.000001], [1000.0000004]),
    (GAUSSIAN, [0.0, 1.0, 39.0, INF], [39.02]),
    (GAUSSIAN, [-1e8, 1.0, 0.0, 1.0], [2e-8]),
    (GAUSSIAN, [0.0, 2.0, -3e-7, 7e-7], [1e-7]),
    (GAUSSIAN, [1.7e9, 0.1, 1.7e9 + 0.25, 1.7e9 + 1], [1.7e9 + 0.3]),
    *[
        (GAUSSIAN, [-a, 1.0, 0.0, w], [])
        for a in (0.1, 2.4, 2.6, 7.0)
        for w in (0.03, 0.3, 1.3, 6.0)
    ],
    ("StudentT::from_scale", [1.0, 0.0, 2.5, 0.0, INF], [1e-15, 0.2, 1e20]),
    ("StudentT::from_scale", [4.0, -1000.0, 1.0, 0.0, 1e-6], [2e-7]),
    ("StudentT::from_scale", [0.02, 0.0, 1.0, -3.0, 50.0], [0.01, 40.0]),
    ("StudentT::from_scale", [3.0, 0.0, 1.0, 1e150, INF], [3e150]),
    ("StudentT::from_scale", [1e4, -1000.0, 1.0, 0.0, INF], [1e-5, 0.3]),
    ("Laplace::new", [0.0, 1.0, -4e-7, 6e-7], [1e-7]),
    ("Laplace::new", [-1e6, 1.0, 0.0, 30.0], [1e-9, 20.0]),
    ("Gamma::from_rate", [2.5, 1.5, -1.0, 4.0], [1e-30, 3.9]),
    ("Gamma::from_rate", [0.01, 1.0, 1e-30, 1e-29], [4e-30]),
    ("Gamma::from_rate", [1.0, 1.0, 1001.0, INF], [1001.5]),
    ("Gamma::from_rate", [1000.0, 1.0, 0.0, 1e-6], [9.99e-7, 7e-7]),
    ("Gamma::from_rate", [3.0, 2.0, 1.0, 1.000001], [1.0000007]),
    ("InverseGamma::new", [3.0, 2.0, 0.0, 1e-3], [9.99e-4]),
    ("InverseGamma::new", [0.5, 2.0, 10.0, INF], [1e9]),
    ("LogNormal::new", [0.0, 0.1, 1e43, INF], [1.0001e43]),
    ("LogNormal::new", [0.5, 2.0, 0.0, 3.0], [1e-9, 2.0]),
    ("Beta::new", [0.5, 0.5, 0.9, 2.0], [0.91, 0.999999]),
    ("Beta::new", [300.0, 20.0, 0.0, 0.01], [0.0099]),
    ("FisherF::new", [3.0, 7.0, 2.0, 1e4], [2.001, 900.0]),
]


@cache
def tail(law: Law, parameters: tuple[Any, ...], x: Any, upper: bool) -> Any:
    if x <= law.support[0] or x >= law.support[1]:
        return mp.mpf((x <= law.support[0]) == upper)
    return law.tail(*parameters, x, upper)


def mass(law: Law, parameters: tuple[Any, ...], start: Any, end: Any) -> Any:
    """A difference of the smaller tails."""
    upper = bool(tail(law, parameters, start, False) > 0.5)
    return abs(tail(law, parameters, end, upper) - tail(law, parameters, start, upper))


def gaussian_moments(mean: Any, std_dev: Any, lower: Any, upper: Any) -> dict[str, Any]:
    total = mass(LAWS[GAUSSIAN], (mean, std_dev), lower, upper)
    ends = [(sign, (x - mean) / std_dev) for sign, x in ((1, lower), (-1, upper)) if mp.isfinite(x)]
    first, second = (sum(sign * z**k * mp.npdf(z) for sign, z in ends) / total for k in (0, 1))
    return {
        "mean": mean + std_dev * first,
        "variance": std_dev**2 * (1 + second - first**2),
        "entropy": mp.log(mp.sqrt(2 * mp.pi * mp.e) * std_dev * total) + second / 2,
    }


def cases_of(make: str, args: list[float], points: list[float]) -> Iterator[Case]:
    law, count = LAWS[make], len(args) - 2

    def ln_mass(*v: Any) -> Any:
        return mp.log(mass(law, v[:count], v[count], v[count + 1]))

    def ln_pdf(*v: Any) -> Any:
        return law.ln_pdf(*v[:count], v[-1]) - ln_mass(*v)

    def share(upper: bool, *v: Any) -> Any:
        part = (v[-1], v[count + 1]) if upper else (v[count], v[-1])
        return mass(law, v[:count], *part) / mp.exp(ln_mass(*v))

    def point(upper: bool, x: Any, *v: Any) -> Any:
        """Newton's method, from a point whose tail rounds to the goal."""
        for _ in range(2):
            step = (share(upper, *v[:-1], x) - v[-1]) / mp.exp(ln_pdf(*v[:-1], x))
            x += step if upper else -step
        return x

    def one(call: str, at: list[float], f: Callable[..., Any], scale: Scale = "relative") -> Case:
        return case(make, args, call, at, f, scale)

    def at_point(x: float) -> Iterator[Case]:
        upper = bool(share(False, *map(mp.mpf, [*args, x])) > 0.5)
        smaller = float(share(upper, *map(mp.mpf, [*args, x])))
        yield one("ln_pdf", [x], ln_pdf, "log")
        yield one("cdf", [x], lambda *v: share(False, *v))
        yield one("sf", [x], lambda *v: share(True, *v))
        yield one("ln_sf" if upper else "ln_cdf", [x], lambda *v: mp.log(share(upper, *v)))
        inverse = "inverse_sf" if upper else "quantile"
        yield one(inverse, [smaller], lambda *v: point(upper, mp.mpf(x), *v))

    def moment(name: str) -> Case:
        scale: Scale = "log" if name == "entropy" else "relative"
        return one(name, [], lambda *v: gaussian_moments(*v)[name], scale)

    yield one("ln_mass", [], ln_mass)
    for x in points:
        yield from at_point(x)
    if make == GAUSSIAN:
        yield from map(moment, ("mean", "variance", "entropy"))


if __name__ == "__main__":
    write("truncated.jsonl", (c for setting in SETTINGS for c in cases_of(*setting)))
