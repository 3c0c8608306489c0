"""Writes continuous.jsonl: the continuous scalar families, the joint priors and `special`.

An argument multiplies the number of cases and changes the seed, for a sweep: `scalar.py 20`.
"""

import math
import random
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import continuous_laws as laws
import mpmath as mp
from continuous_laws import Law, Real, Tails, ln_beta
from promise import Case, Scale, case, exact, write

SWEEP = int(sys.argv[1]) if len(sys.argv) > 1 else 1
LEAST_TAIL = 1e-280
rng = random.Random(SWEEP)

Draw = Callable[[], float]


def log_uniform(low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def shape() -> float:
    """From 1e-2 to 1e18, with extra weight where the algorithms change and on round values."""
    if rng.random() < 0.1:
        return rng.choice([0.01, 0.5, 1.0, 2.0, 3.0, 10.0, 50.0, 100.0, 1e18])
    low, high = rng.choice([(1e-2, 2), (0.3, 200), (10, 1e5), (1e4, 1e18)])
    return log_uniform(low, high)


def unit() -> float:
    return log_uniform(*rng.choice([(0.1, 10), (1e-18, 1e18)]))


def location() -> float:
    return rng.choice([0.0, 0.0, rng.gauss(0, 3), rng.gauss(0, 1e4)])


FAMILIES: dict[str, tuple[Callable[..., Law], list[Draw]]] = {
    "Gaussian::from_std_dev": (laws.gaussian, [location, unit]),
    "Gaussian::from_variance": (lambda m, v: laws.gaussian(m, mp.sqrt(v)), [location, unit]),
    "Gaussian::from_precision": (lambda m, r: laws.gaussian(m, r**-0.5), [location, unit]),
    "Laplace::new": (laws.laplace, [location, unit]),
    "Gamma::from_rate": (laws.gamma, [shape, unit]),
    "Gamma::from_scale": (lambda a, s: laws.gamma(a, 1 / s), [shape, unit]),
    "Gamma::from_dof": (lambda k, r: laws.gamma(k / 2, r / 2), [shape, unit]),
    "ChiSquared::new": (lambda k: laws.gamma(k / 2, mp.mpf(0.5)), [shape]),
    "InverseGamma::new": (laws.inverse_gamma, [shape, unit]),
    "InverseChiSquared::new": (lambda k: laws.inverse_gamma(k / 2, mp.mpf(0.5)), [shape]),
    "InverseChiSquared::from_variance": (
        lambda k, v: laws.inverse_gamma(k / 2, k * v / 2),
        [shape, unit],
    ),
    "Beta::new": (laws.beta, [shape, shape]),
    "StudentT::from_scale": (laws.student_t, [shape, location, unit]),
    "StudentT::from_squared_scale": (
        lambda k, m, v: laws.student_t(k, m, mp.sqrt(v)),
        [shape, location, unit],
    ),
    "FisherF::new": (laws.fisher_f, [shape, shape]),
}


@lru_cache(64)
def law_of(make: str, *args: Real) -> Law:
    return FAMILIES[make][0](*args)


@lru_cache(64)
def tails_of(make: str, *inputs: Real) -> Tails:
    return law_of(make, *inputs[:-1]).tails(inputs[-1])


def ln_pdf(make: str, *inputs: Real) -> Real:
    return law_of(make, *inputs[:-1]).ln_pdf(inputs[-1])


def summary(make: str, name: str, *args: Real) -> Real:
    return law_of(make, *args).summaries[name]


def tail(make: str, side: int, *inputs: Real) -> Real:
    return tails_of(make, *inputs)[side]


def ln_tail(make: str, side: int, *inputs: Real) -> Real:
    tails = tails_of(make, *inputs)
    return mp.log(tails[side]) if tails[side] < 0.5 else mp.log1p(-tails[1 - side])


def quantile(make: str, side: int, near: float, *inputs: Real) -> Real:
    *args, p = inputs
    return law_of(make, *args).point_with((1 - p, p) if side else (p, 1 - p), mp.mpf(near))


def draw_point(make: str, law: Law) -> float | None:
    """A point at the centre, in the bulk, in a tail, or beyond the tails that floats hold."""
    drop = log_uniform(*rng.choice([(1e-4, 0.3), (0.3, 6), (0.3, 6), (6, 640), (640, 1e6)]))
    side = rng.choice([-1, 1])
    # At large shapes, a point many times the mode is far beyond any such drop.
    remote = law.core.mode + side * log_uniform(0.05, 600)
    offset = law.to_point(remote if rng.random() < 0.15 else law.core.below_peak(drop, side))
    x = float(offset if law.centre is None else law.centre + rng.choice([-1, 1]) * offset)
    resolved = law.centre is None or abs(x - law.centre) > 1e-13 * abs(x)
    inside = make != "Beta::new" or x < 1
    return x if 1e-305 < abs(x) < 1e305 and resolved and inside else None


def point_cases(make: str, args: list[float], x: float) -> Iterator[Case]:
    yield case(make, args, "ln_pdf", [x], partial(ln_pdf, make))
    tails = tails_of(make, *exact([*args, x]))
    for side, (name, inverse) in enumerate([("cdf", "quantile"), ("sf", "inverse_sf")]):
        if tails[side] > LEAST_TAIL:
            yield case(make, args, name, [x], partial(tail, make, side), "relative")
        if tails[1 - side] > LEAST_TAIL:
            yield case(make, args, f"ln_{name}", [x], partial(ln_tail, make, side), "relative")
        p = float(tails[side])
        if LEAST_TAIL < p < 1 - 1e-9 and abs(p - 0.5) > 1e-12:
            yield case(make, args, inverse, [p], partial(quantile, make, side, x), "relative")


def family_cases(make: str) -> Iterator[Case]:
    draws = FAMILIES[make][1]
    # A family has more regimes for each shape that it has.
    for index in range(SWEEP * [6, 18, 54][draws.count(shape)]):
        x = None
        while x is None:
            args = [draw() for draw in draws]
            law = law_of(make, *exact(args))
            x = draw_point(make, law)
        yield from point_cases(make, args, x)
        for name in law.summaries if index % 2 == 0 else []:
            scale: Scale = "log" if name in ("entropy", "ln_normalizer") else "relative"
            yield case(make, args, name, [], partial(summary, make, name), scale)


def gaussian_kl(m: Real, s: Real, m2: Real, s2: Real) -> Real:
    return mp.log(s2 / s) + (s**2 + (m - m2) ** 2) / (2 * s2**2) - 0.5


def laplace_kl(m: Real, b: Real, m2: Real, b2: Real) -> Real:
    return mp.log(b2 / b) + (abs(m - m2) + b * mp.exp(-abs(m - m2) / b)) / b2 - 1


def gamma_kl(a: Real, r: Real, a2: Real, r2: Real) -> Real:
    shapes = (a - a2) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(a2)
    return shapes + a2 * mp.log(r / r2) + a * (r2 - r) / r


def beta_kl(a: Real, b: Real, a2: Real, b2: Real) -> Real:
    ln_x, ln_y = (mp.digamma(s) - mp.digamma(a + b) for s in (a, b))
    return ln_beta(a2, b2) - ln_beta(a, b) + (a - a2) * ln_x + (b - b2) * ln_y


def joint_kl(*inputs: Real) -> Real:
    m, k, a, r, m2, k2, a2, r2 = inputs
    return gamma_kl(a, r, a2, r2) + (k2 / k - 1 - mp.log(k2 / k) + k2 * a / r * (m - m2) ** 2) / 2


JOINT: list[Draw] = [location, unit, shape, unit]
DIVERGENCES: dict[str, tuple[Callable[..., Real], list[Draw]]] = {
    "Gaussian::from_std_dev": (gaussian_kl, [location, unit]),
    "Laplace::new": (laplace_kl, [location, unit]),
    "Gamma::from_rate": (gamma_kl, [shape, unit]),
    "InverseGamma::new": (gamma_kl, [shape, unit]),
    "ChiSquared::new": (lambda k, k2: gamma_kl(k / 2, 1, k2 / 2, 1), [shape]),
    "InverseChiSquared::new": (lambda k, k2: gamma_kl(k / 2, 1, k2 / 2, 1), [shape]),
    "Beta::new": (beta_kl, [shape, shape]),
    "GaussianGamma::new": (joint_kl, JOINT),
    "GaussianInverseGamma::new": (joint_kl, JOINT),
}


def divergence_cases(make: str) -> Iterator[Case]:
    """Unrelated pairs, near pairs, and pairs that share some parameters."""
    function, draws = DIVERGENCES[make]
    for _ in range(16 * SWEEP):
        args = [draw() for draw in draws]
        nudge = log_uniform(1e-10, 0.3)
        near = [x * math.exp(rng.gauss(0, nudge)) for x in args]
        far = [draw() for draw in draws]
        mixed = [rng.choice(pair) for pair in zip(args, far, strict=True)]
        yield case(make, args, "kl_divergence", rng.choice([near, far, mixed]), function)


def lopsided_divergence_cases() -> Iterator[Case]:
    """Betas near 1, where the terms of the large shape and of the total nearly cancel."""
    for _ in range(16 * SWEEP):
        args = [log_uniform(1, 30), log_uniform(0.01, 0.02)]
        yield case("Beta::new", args, "kl_divergence", [log_uniform(1e3, 1e18), args[1]], beta_kl)


def joint_cases(make: str, marginal: Callable[..., Law], power: float) -> Iterator[Case]:
    """The mean's deviation is the second variable to the `power`, over the root of the strength."""

    def density(m: Real, k: Real, a: Real, b: Real, mean: Real, spread: Real) -> Real:
        return marginal(a, b).ln_pdf(spread) + mp.log(mp.npdf(mean, m, spread**power / mp.sqrt(k)))

    def entropy(_: Real, k: Real, a: Real, b: Real) -> Real:
        known = marginal(a, b).summaries
        return known["entropy"] + mp.log(2 * mp.pi * mp.e / k) / 2 + power * known["mean_ln"]

    for _ in range(16 * SWEEP):
        m, k, a, b = args = [draw() for draw in JOINT]
        yield case(make, args, "entropy", [], entropy)
        if spread := draw_point(make, marginal(*exact([a, b]))):
            mean = rng.gauss(m, 2 * spread**power / math.sqrt(k))
            yield case(make, args, "ln_pdf", [mean, spread], density)


def gamma_fit(data: list[Real]) -> list[Real]:
    mean = mp.fsum(data) / len(data)
    gap = mp.log(mean) - mp.fsum(map(mp.log, data)) / len(data)
    u = mp.findroot(lambda u: mp.log((u - mp.digamma(mp.exp(u))) / gap), -mp.log(gap), tol=1e-70)
    return [mp.exp(u), mp.exp(u) / mean]


def beta_fit(start: list[float], data: list[Real]) -> list[Real]:
    mean_logs = [mp.fsum(mp.log(abs(end - x)) for x in data) / len(data) for end in (0, 1)]
    shapes = mp.matrix(start)
    for _ in range(200):
        total = sum(shapes)
        pairs = zip(shapes, mean_logs, strict=True)
        gradient = mp.matrix([mp.digamma(s) - mp.digamma(total) - ln for s, ln in pairs])
        hessian = mp.diag([mp.psi(1, s) for s in shapes]) - mp.psi(1, total) * mp.ones(2)
        step = mp.lu_solve(hessian, gradient)
        size = max(abs(d) / s for d, s in zip(step, shapes, strict=True))
        shapes -= step / max(1, 2 * size)
        if size < 1e-15:
            return list(shapes)
    raise ArithmeticError("no convergence")


def fit_cases() -> Iterator[Case]:
    for _ in range(10 * SWEEP):
        a, b, scale, size = shape(), shape(), unit(), rng.randint(2, 6)
        gammas = [(rng.gammavariate(a, 1), rng.gammavariate(b, 1)) for _ in range(size)]
        if min(map(min, gammas)) < 1e-250:
            continue
        data = [g * scale for g, _ in gammas]
        yield case("Gamma::fit", [data], "parameters", [], gamma_fit, "relative")
        data = [g / (g + h) for g, h in gammas]
        if max(data) < 1 - 1e-13 and max(data) - min(data) > 1e-13 * max(data):
            fit = partial(beta_fit, beta_fit([a, b], exact(data)))
            yield case("Beta::fit", [data], "parameters", [], fit, "relative")


def special_cases() -> Iterator[Case]:
    def ln_multivariate_gamma(dim: int, a: Real) -> Real:
        steps = mp.fsum(mp.loggamma(a - i / 2) for i in range(dim))
        return dim * (dim - 1) / 4 * mp.log(mp.pi) + steps

    def multivariate_digamma(dim: int, a: Real) -> Real:
        return mp.fsum(mp.digamma(a - i / 2) for i in range(dim))

    def ln_binomial(n: int, k: int) -> Real:
        return mp.loggamma(n + 1) - mp.loggamma(k + 1) - mp.loggamma(n - k + 1)

    for _ in range(16 * SWEEP):
        x = rng.choice([shape(), shape(), -log_uniform(1e-2, 1e3)])
        dim, k = int(log_uniform(1, 3000)), int(shape())
        yield case("special", [], "ln_gamma", [x], lambda x: mp.re(mp.loggamma(x)))
        yield case("special", [], "digamma", [x], mp.digamma)
        yield case("special", [], "trigamma", [x], partial(mp.psi, 1), "relative")
        yield case("special", [], "ln_beta", [shape(), shape()], ln_beta)
        yield case("special", [], "ln_binomial", [k + int(shape()), k], ln_binomial)
        for function in (ln_multivariate_gamma, multivariate_digamma):
            yield case("special", [], function.__name__, [dim, (dim - 1) / 2 + shape()], function)


def all_cases() -> Iterator[Case]:
    for make in FAMILIES:
        yield from family_cases(make)
    for make in DIVERGENCES:
        yield from divergence_cases(make)
    yield from joint_cases("GaussianGamma::new", laws.gamma, -0.5)
    yield from joint_cases("GaussianInverseGamma::new", laws.inverse_gamma, 0.5)
    yield from fit_cases()
    yield from special_cases()
    yield from lopsided_divergence_cases()


if __name__ == "__main__":
    write("continuous.jsonl", all_cases())
