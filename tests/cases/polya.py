"""Divergences between Dirichlet-multinomials that are large and nearly equal.

The divergence is a sum over the classes of expectations under beta-binomials. A class whose count
is narrow has them from a Taylor series in its exact central moments, and a rare one from its masses.
"""

import random
from collections.abc import Iterator, Sequence
from typing import Any

import mpmath
from promise import Case, case, write

ORDER = 12
RARE = 100


def central_moments(n: int, a: Any, total: Any) -> list[Any]:
    factorial = [mpmath.ff(n, j) * mpmath.rf(a, j) / mpmath.rf(total, j) for j in range(ORDER + 1)]
    orders = range(ORDER + 1)
    raw = [sum(mpmath.stirling2(r, j) * factorial[j] for j in orders) for r in orders]
    return [
        sum(mpmath.binomial(r, j) * raw[j] * (-raw[1]) ** (r - j) for j in range(r + 1))
        for r in orders
    ]


def expected_gap(n: int, a: Any, total: Any, b: Any) -> Any:
    """E[ln Γ(k + a) - ln Γ(k + b)], for the count k of a class of concentration a."""
    mean = n * a / total
    if a > RARE:
        slopes = [mpmath.loggamma(mean + a) - mpmath.loggamma(mean + b)]
        slopes += [mpmath.psi(r, mean + a) - mpmath.psi(r, mean + b) for r in range(ORDER)]
        terms = enumerate(zip(slopes, central_moments(n, a, total), strict=True))
        return sum(slope * moment / mpmath.factorial(r) for r, (slope, moment) in terms)
    mass, result = mpmath.rf(total - a, n) / mpmath.rf(total, n), mpmath.mpf(0)
    for k in range(10 * RARE):
        result += mass * (mpmath.loggamma(k + a) - mpmath.loggamma(k + b))
        mass *= (k + a) * (n - k) / ((k + 1) * (n - k - 1 + total - a))
    return result


def divergence(n: int, own: Sequence[Any], _: int, other: Sequence[Any]) -> Any:
    def ln_constant(alpha: Sequence[Any]) -> Any:
        total = sum(alpha)
        return -mpmath.log(mpmath.rf(total, n)) - sum(map(mpmath.loggamma, alpha))

    with mpmath.workdps(200):
        gaps = (expected_gap(n, a, sum(own), b) for a, b in zip(own, other, strict=True))
        return ln_constant(own) - ln_constant(other) + sum(gaps)


def all_cases() -> Iterator[Case]:
    rng = random.Random(0)
    for size in (1e6, 1e8, 1e10, 1e13, 1e16, 1e18):
        for rare in ([], [0.7]):
            for gap in (1e-5, 1e-2):
                n = int(size * rng.uniform(0.2, 1))
                own = [size * rng.uniform(0.1, 1) for _ in range(rng.randint(2, 4))] + rare
                other = [a + gap * rng.gauss(0, 1) * a**0.5 for a in own]
                make = "DirichletMultinomial::new"
                yield case(make, [n, own], "kl_divergence", [n, other], divergence)


if __name__ == "__main__":
    write("polya.jsonl", all_cases())
