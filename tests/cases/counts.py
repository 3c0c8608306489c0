"""Writes counts.jsonl: the count and simplex families, over the whole range of the promise.

`python counts.py ROUNDS SEED` writes another sample, of any size.
"""

import functools
import math
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
from mpmath import mpf
from mpmath.calculus.quadrature import GaussLegendre
from promise import Case, case, write

mpmath.mp.dps = 50

ROUNDS = 14
LEGENDRE = GaussLegendre(mpmath.mp).calc_nodes(4, 170)
NEGLIGIBLE = mpf("1e-22")
# Terms this near an end of the support are added one by one.
MARGIN = 100


@functools.lru_cache(maxsize=1 << 16)
def ln_gamma(x: Any) -> Any:
    return mpmath.loggamma(x)


def ln_choose(n: Any, k: Any) -> Any:
    return ln_gamma(n + 1) - ln_gamma(k + 1) - ln_gamma(n - k + 1)


def ln_beta(shapes: Sequence[Any]) -> Any:
    return sum(map(ln_gamma, shapes)) - ln_gamma(sum(shapes))


@dataclass
class Law:
    """A family of counts, by the textbook formulas."""

    ln_pmf: Callable[[Any], Any]
    first: int
    last: int
    mean: Any
    variance: Any


def poisson(rate: Any) -> Law:
    ln_rate = mpmath.log(rate)
    return Law(lambda k: k * ln_rate - rate - ln_gamma(k + 1), 0, 10**24, rate, rate)


def binomial(n: int, p: Any) -> Law:
    ln_p, ln_q = mpmath.log(p), mpmath.log1p(-p)
    return Law(lambda k: ln_choose(n, k) + k * ln_p + (n - k) * ln_q, 0, n, n * p, n * p * (1 - p))


def negative_binomial(r: Any, p: Any) -> Law:
    ln_p, ln_q, mean = mpmath.log(p), mpmath.log1p(-p), r * (1 - p) / p
    return Law(lambda k: ln_choose(k + r - 1, k) + r * ln_p + k * ln_q, 0, 10**24, mean, mean / p)


def hypergeometric(size: int, marked: int, n: int) -> Law:
    def ln_pmf(k: Any) -> Any:
        return ln_choose(marked, k) + ln_choose(size - marked, n - k) - ln_choose(size, n)

    mean = mpf(n) * marked / size
    variance = mean * (size - marked) * (size - n) / size / (size - 1)
    return Law(ln_pmf, max(0, n + marked - size), min(n, marked), mean, variance)


def beta_binomial(n: int, a: Any, b: Any) -> Law:
    def ln_pmf(k: Any) -> Any:
        return ln_choose(n, k) + ln_beta([a + k, b + (n - k)]) - ln_beta([a, b])

    mean = n * a / (a + b)
    return Law(ln_pmf, 0, n, mean, mean * b / (a + b) * (a + b + n) / (a + b + 1))


def midpoint_correction(term: Callable[[Any], Any], at: int) -> Any:
    """The sum of the terms from `at` on, less their integral from half a step before."""
    first, third, fifth = (
        mpmath.difference([term(at + i) for i in range(-half, half)], 2 * half - 1)
        for half in (1, 2, 3)
    )
    return first / 24 - 17 * third / 5760 + 367 * fifth / 967680


def long_sum(law: Law, start: int, end: int, of_ln_mass: Callable[[Any], Any]) -> Any:
    """The sum over counts from `start` to the `end` of the support, by Euler and Maclaurin."""
    sign, length = (1 if end >= start else -1), abs(end - start)
    behind = start - law.first if sign > 0 else law.last - start

    @functools.cache
    def ln_mass(j: Any) -> Any:
        return law.ln_pmf(start + sign * j)

    def term(j: Any) -> Any:
        return of_ln_mass(ln_mass(j))

    def is_spent(j: Any, total: Any) -> bool:
        return bool(max(term(j), term(length)) * (length - j) < NEGLIGIBLE * total)

    def is_smooth(j: int) -> bool:
        if min(behind + j, length - j - MARGIN) < MARGIN:
            return False
        slope, next_slope = ln_mass(j) - ln_mass(j - 1), ln_mass(j + 1) - ln_mass(j)
        return bool(abs(slope) < 0.04 and abs(next_slope - slope) < 2e-4)

    total, j = mpf(0), 0
    while not is_smooth(j):
        total += term(j)
        if j == length or is_spent(j, total):
            return total
        j += 1
    total += midpoint_correction(term, j)
    left, right = j - mpf(0.5), length - MARGIN - mpf(0.5)
    while left < right:
        room = min(behind + left, (length - left) / 2, right - left)
        width = min(room, 4 * mpmath.sqrt(law.variance) + left)
        while abs(ln_mass(left + width) - ln_mass(left)) > 20:
            width /= 2
        total += width / 2 * sum(w * term(left + width * (1 + x) / 2) for x, w in LEGENDRE)
        left += width
        if is_spent(left, total):
            return total
    last_terms = sum(term(j) for j in range(length - MARGIN, length + 1))
    return total - midpoint_correction(term, length - MARGIN) + last_terms


Family = Callable[..., Law]


@functools.cache
def tails(family: Family, *inputs: Any) -> tuple[Any, Any]:
    """P(X <= k) and P(X > k), where k is the last input."""
    law, k = family(*inputs[:-1]), inputs[-1]
    if k < law.mean:
        lower = long_sum(law, k, law.first, mpmath.exp)
        if lower < 0.9:
            return lower, 1 - lower
    upper = long_sum(law, k + 1, law.last, mpmath.exp)
    return 1 - upper, upper


def ln_tail(held: Any, other: Any) -> Any:
    return mpmath.log(held) if held < other else mpmath.log1p(-other)


def entropy(law: Law) -> Any:
    middle = min(int(law.mean), law.last - 1)
    halves = [(middle, law.first), (middle + 1, law.last)]
    return sum(long_sum(law, *half, lambda x: -x * mpmath.exp(x)) for half in halves)


def size(rng: random.Random, low: float = 1e-2) -> float:
    """Log-uniform up to 1e18, with half of the draws at ordinary sizes."""
    high = rng.choice([1e3, 1e6, 1e18, 1e18])
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def count(rng: random.Random) -> int:
    return int(size(rng, 2)) + rng.randrange(3)


def probability(rng: random.Random) -> float:
    small = 10 ** rng.uniform(-15, 0)
    return rng.choice([rng.random(), rng.random(), small, 1 - small])


def scalar_arguments(rng: random.Random) -> Iterator[tuple[str, Family, list[Any]]]:
    yield "Poisson::new", poisson, [size(rng)]
    yield "Binomial::new", binomial, [count(rng), probability(rng)]
    successes, p = size(rng), probability(rng)
    p = max(p, (successes + 20) / (successes + 1e18))
    yield "NegativeBinomial::new", negative_binomial, [successes, p]
    population = count(rng)
    parts = [min(max(int(population * probability(rng)), 1), population - 1) for _ in range(2)]
    yield "Hypergeometric::new", hypergeometric, [population, *parts]
    yield "BetaBinomial::new", beta_binomial, [count(rng), size(rng), size(rng)]


def tail_cases(make: str, family: Family, args: list[Any], k: int) -> Iterator[Case]:
    """The four tails at `k`, and the quantile that lies halfway up its step."""

    def at_k(call: str, of_tails: Callable[[Any, Any], Any]) -> Case:
        return case(make, args, call, [k], lambda *x: of_tails(*tails(family, *x)), "relative")

    cdf, sf = at_k("cdf", lambda lower, _: lower), at_k("sf", lambda _, upper: upper)
    logs = [at_k("ln_cdf", ln_tail), at_k("ln_sf", lambda lower, upper: ln_tail(upper, lower))]
    yield from (c for c in [cdf, sf, *logs] if abs(c["want"]) > 1e-280)
    mass = mpmath.exp(family(*(mpf(x) if isinstance(x, float) else x for x in args)).ln_pmf(k))
    call, tail, sign = ("quantile", cdf, -1) if cdf["want"] < 0.5 else ("inverse_sf", sf, 1)
    if tail["want"] > 1e-280 and mass > 1e-280:
        at, tolerance = float(tail["want"] + sign * mass / 2), int(tail["tol"] / mass + 0.5)
        yield {"make": make, "args": args, "call": call, "at": [at], "want": k, "tol": tolerance}


def scalar_cases(rng: random.Random, make: str, family: Family, args: list[Any]) -> Iterator[Case]:
    law = family(*(mpf(x) if isinstance(x, float) else x for x in args))
    yield case(make, args, "mean", [], lambda *x: family(*x).mean, "relative")
    yield case(make, args, "variance", [], lambda *x: family(*x).variance, "relative")
    yield case(make, args, "entropy", [], lambda *x: entropy(family(*x)))
    for reach in (2, rng.choice([12, 36, 300])):
        distance = rng.uniform(-reach, reach) * (mpmath.sqrt(law.variance) + 0.5)
        k = min(max(int(law.mean + distance), law.first), law.last - 1, 10**19)
        ln_pmf = case(make, args, "ln_pmf", [k], lambda *x: family(*x[:-1]).ln_pmf(x[-1]))
        yield ln_pmf
        if ln_pmf["want"] > -640:
            yield case(
                make,
                args,
                "pmf",
                [k],
                lambda *x: mpmath.exp(family(*x[:-1]).ln_pmf(x[-1])),
                "relative",
            )
        yield from tail_cases(make, family, args, k)


def normalised(weights: Sequence[Any]) -> list[Any]:
    return [w / sum(weights) for w in weights]


def mean_ln(alpha: Sequence[Any]) -> list[Any]:
    return [mpmath.digamma(a) - mpmath.digamma(sum(alpha)) for a in alpha]


def ln_dirichlet_kernel(alpha: Sequence[Any], logs: Sequence[Any]) -> Any:
    return mpmath.fdot([a - 1 for a in alpha], logs) - ln_beta(alpha)


def dirichlet_kl(alpha: Sequence[Any], beta: Sequence[Any]) -> Any:
    return ln_dirichlet_kernel(alpha, mean_ln(alpha)) - ln_dirichlet_kernel(beta, mean_ln(alpha))


def ln_moment(alpha: Sequence[Any], powers: Sequence[Any]) -> Any:
    return ln_beta([a + g for a, g in zip(alpha, powers, strict=True)]) - ln_beta(alpha)


def ln_orderings(counts: Sequence[Any]) -> Any:
    return ln_gamma(sum(counts) + 1) - sum(ln_gamma(k + 1) for k in counts)


def ln_multinomial(_: int, weights: Sequence[Any], counts: Sequence[int]) -> Any:
    return ln_orderings(counts) + mpmath.fdot(counts, map(mpmath.log, normalised(weights)))


def ln_polya(_: int, alpha: Sequence[Any], counts: Sequence[int]) -> Any:
    return ln_orderings(counts) + ln_moment(alpha, counts)


def categorical_kl(first: Sequence[Any], second: Sequence[Any]) -> Any:
    pairs = zip(normalised(first), normalised(second), strict=True)
    return sum(p * mpmath.log(p / q) for p, q in pairs)


def multinomial_entropy(n: int, weights: Sequence[Any]) -> Any:
    """For two classes, where it is the binomial's."""
    return entropy(binomial(n, normalised(weights)[0]))


def jittered(rng: random.Random, values: Sequence[float]) -> list[float]:
    """Each value moved by about its square root."""
    return [x * math.exp(rng.gauss(0, 1.5) / math.sqrt(1 + x)) for x in values]


def simplex_cases(rng: random.Random) -> Iterator[Case]:
    common = size(rng)
    classes = range(rng.choice([2, 3, 5]))
    alpha = [rng.choice([size(rng), common * rng.uniform(0.3, 1)]) for _ in classes]
    point = normalised(jittered(rng, alpha))
    other = rng.choice([jittered(rng, alpha), [size(rng) for _ in classes]])
    trials = count(rng)
    counts = [int(k) for k in jittered(rng, [trials * p for p in point])]
    make = "Dirichlet::new"
    yield case(
        make,
        [alpha],
        "ln_pdf",
        [point],
        lambda a, x: ln_dirichlet_kernel(a, [mpmath.log(p) for p in normalised(x)]),
    )
    yield case(make, [alpha], "entropy", [], lambda a: -ln_dirichlet_kernel(a, mean_ln(a)))
    yield case(make, [alpha], "ln_normalizer", [], lambda a: -ln_beta(a))
    yield case(make, [alpha], "mean_ln", [], mean_ln, "relative")
    yield case(make, [alpha], "kl_divergence", [other], dirichlet_kl)
    powers = [rng.choice([0.0, size(rng), -a * rng.random()]) for a in alpha]
    yield case(make, [alpha], "ln_product_moment", [powers], ln_moment)
    yield case("Multinomial::new", [sum(counts), alpha], "ln_pmf", [counts], ln_multinomial)
    yield case("DirichletMultinomial::new", [sum(counts), alpha], "ln_pmf", [counts], ln_polya)
    yield case("Categorical::new", [alpha], "kl_divergence", [other], categorical_kl)
    pair = [trials, alpha[:2]]
    yield case("Multinomial::new", pair, "entropy", [], multinomial_entropy)
    yield case(
        "DirichletMultinomial::new", pair, "entropy", [], lambda n, a: entropy(beta_binomial(n, *a))
    )
    batch = [jittered(rng, [trials * p for p in point]) for _ in range(3)]
    yield case(make, [alpha], "ln_evidence", [batch], multinomial_evidence)


def multinomial_evidence(alpha: Sequence[Any], batch: Sequence[Sequence[Any]]) -> Any:
    totals = [sum(column) for column in zip(*batch, strict=True)]
    return sum(map(ln_orderings, batch)) + ln_moment(alpha, totals)


def poisson_evidence(shape: Any, rate: Any, counts: Sequence[int], exposures: Sequence[Any]) -> Any:
    def ln_integral(a: Any, b: Any) -> Any:
        return ln_gamma(a) - a * mpmath.log(b)

    pairs = zip(counts, exposures, strict=True)
    constant = sum(k * mpmath.log(t) - ln_gamma(k + 1) for k, t in pairs)
    posterior = ln_integral(shape + sum(counts), rate + sum(exposures))
    return constant + posterior - ln_integral(shape, rate)


def rate_cases(rng: random.Random) -> Iterator[Case]:
    shape, rate = size(rng), size(rng)
    exposures = [rng.uniform(0.1, 1) for _ in range(3)]
    counts = [int(k) for k in jittered(rng, [rate * t for t in exposures])]
    prior = [shape, shape / rate]
    yield case("GammaPoisson::new", prior, "ln_evidence", [counts, exposures], poisson_evidence)
    other = rng.choice([*jittered(rng, [rate]), size(rng)])
    yield case(
        "Poisson::new", [rate], "kl_divergence", [other], lambda a, b: a * mpmath.log(a / b) + b - a
    )
    p, q = probability(rng), probability(rng)
    yield case(
        "Bernoulli::new",
        [p],
        "kl_divergence",
        [q],
        lambda p, q: categorical_kl([p, 1 - p], [q, 1 - q]),
    )


def all_cases(rounds: int = ROUNDS, seed: int = 0) -> Iterator[Case]:
    rng = random.Random(seed)
    for _ in range(rounds):
        for make, family, args in scalar_arguments(rng):
            yield from scalar_cases(rng, make, family, args)
        yield from simplex_cases(rng)
        yield from rate_cases(rng)


if __name__ == "__main__":
    write("counts.jsonl", all_cases(*map(int, sys.argv[1:])))
