"""Writes priors.jsonl: the log-normal, the uniform, the exponential and the Cauchy."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import mpmath as mp
from promise import Case, Scale, case, write

Real = Any
Formula = Callable[..., Real]

rng = random.Random(1)


def log_uniform(low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def normal_quantile(p: Real) -> Real:
    return mp.findroot(lambda z: mp.log(mp.ncdf(z) / p), -mp.sqrt(-2 * mp.log(2 * p)))


LOG_NORMAL: dict[str, Formula] = {
    "ln_pdf": lambda m, s, x: mp.log(mp.npdf(mp.log(x), m, s) / x),
    "cdf": lambda m, s, x: mp.ncdf((mp.log(x) - m) / s),
    "sf": lambda m, s, x: mp.ncdf((m - mp.log(x)) / s),
    "quantile": lambda m, s, p: mp.exp(m + s * normal_quantile(p)),
    "inverse_sf": lambda m, s, q: mp.exp(m - s * normal_quantile(q)),
    "mean": lambda m, s: mp.exp(m + s**2 / 2),
    "variance": lambda m, s: mp.expm1(s**2) * mp.exp(2 * m + s**2),
    "mode": lambda m, s: mp.exp(m - s**2),
    "entropy": lambda m, s: m + mp.log(2 * mp.pi * mp.e * s**2) / 2,
}

UNIFORM: dict[str, Formula] = {
    "ln_pdf": lambda a, b, _: -mp.log(b - a),
    "cdf": lambda a, b, x: (x - a) / (b - a),
    "sf": lambda a, b, x: (b - x) / (b - a),
    "quantile": lambda a, b, p: a + p * (b - a),
    "inverse_sf": lambda a, b, q: b - q * (b - a),
    "mean": lambda a, b: (a + b) / 2,
    "variance": lambda a, b: (b - a) ** 2 / 12,
    "entropy": lambda a, b: mp.log(b - a),
}

EXPONENTIAL: dict[str, Formula] = {
    "ln_pdf": lambda r, x: mp.log(r) - r * x,
    "cdf": lambda r, x: -mp.expm1(-r * x),
    "sf": lambda r, x: mp.exp(-r * x),
    "quantile": lambda r, p: -mp.log1p(-p) / r,
    "inverse_sf": lambda r, q: -mp.log(q) / r,
    "mean": lambda r: 1 / r,
    "variance": lambda r: r**-2,
}

CAUCHY: dict[str, Formula] = {
    "ln_pdf": lambda m, s, x: -mp.log(mp.pi * s * (1 + ((x - m) / s) ** 2)),
    "cdf": lambda m, s, x: mp.atan2(s, m - x) / mp.pi,
    "sf": lambda m, s, x: mp.atan2(s, x - m) / mp.pi,
    "quantile": lambda m, s, p: m - s * mp.cot(mp.pi * p),
    "inverse_sf": lambda m, s, q: m + s * mp.cot(mp.pi * q),
    "entropy": lambda _, s: mp.log(4 * mp.pi * s),
}


def ln_tail(tail: Formula, other: Formula, *inputs: Real) -> Real:
    value = tail(*inputs)
    return mp.log(value) if value < 0.5 else mp.log1p(-other(*inputs))


def member(make: str, law: dict[str, Formula], args: list[float], x: float) -> Iterator[Case]:
    p = log_uniform(*rng.choice([(0.01, 0.49), (1e-280, 0.01)]))
    calls = law | {
        "ln_cdf": partial(ln_tail, law["cdf"], law["sf"]),
        "ln_sf": partial(ln_tail, law["sf"], law["cdf"]),
    }
    for call, formula in calls.items():
        is_pointwise = call in ("ln_pdf", "cdf", "sf", "ln_cdf", "ln_sf")
        at = [x] if is_pointwise else [p] if call in ("quantile", "inverse_sf") else []
        scale: Scale = "log" if call in ("ln_pdf", "entropy") else "relative"
        made = case(make, args, call, at, formula, scale)
        if abs(made["want"]) > 1e-280:
            yield made


def all_cases() -> Iterator[Case]:
    for _ in range(12):
        m, s = rng.choice([0.0, rng.gauss(0, 3), rng.gauss(0, 40)]), log_uniform(1e-9, 8)
        z = rng.choice([rng.gauss(0, 1), rng.uniform(-50, 50)])
        yield from member("LogNormal::new", LOG_NORMAL, [m, s], math.exp(m + s * z))
        unit = log_uniform(1e-18, 1e18)
        low = rng.choice([0.0, -unit, unit * rng.gauss(0, 1), unit * 1e9])
        x = low + unit * rng.choice([rng.uniform(0, 1), 1e-5, 1 - 1e-5])
        yield from member("ContinuousUniform::new", UNIFORM, [low, low + unit], x)
        yield from member("Gamma::exponential", EXPONENTIAL, [unit], log_uniform(1e-9, 1e3) / unit)
        yield from member("StudentT::cauchy", CAUCHY, [m, unit], m + unit * z**5)
    yield from member("ContinuousUniform::new", UNIFORM, [-1.7e308, 1.6e308], 1.2e308)
    yield from member("ContinuousUniform::new", UNIFORM, [0.0, 1e100], 1e-250)
    yield case(
        "LogNormal::new", [400.0, 1e-170], "variance", [], LOG_NORMAL["variance"], "relative"
    )


if __name__ == "__main__":
    write("priors.jsonl", all_cases())
