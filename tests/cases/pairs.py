"""Writes pairs.jsonl: the Gaussian conjugate pairs, regression and the matrix t, by mpmath."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import promise
from matrix_formulas import (
    Elliptical,
    InverseWishart,
    JointPrior,
    Matrix,
    MatrixGaussian,
    Real,
    Stats,
    Wishart,
    ln_det,
    ln_multigamma,
    trace,
)
from mpmath import diag, digamma, eye, fsum, log, loggamma, matrix, mp, mpf, pi
from promise import Case

mp.dps = 150

Rows = list[list[Real]]
rng = random.Random(4)


class Pair:
    """A prior whose evidence follows from the normalisers before and after the data."""

    def after(self, rows: Rows, weights: list[Real]) -> Any:
        raise NotImplementedError

    def ln_normalizer(self) -> Real:
        raise NotImplementedError

    def responses(self, rows: Rows) -> int:
        return len(rows[0])

    def ln_evidence(self, rows: Rows, weights: list[Real]) -> Real:
        constant = fsum(weights) * self.responses(rows) * log(2 * pi) / 2
        return self.ln_normalizer() - self.after(rows, weights).ln_normalizer() - constant

    def posterior_ln_predictive(self, rows: Rows, weights: list[Real], x: list[Real]) -> Real:
        return self.after(rows, weights).ln_evidence([x], [mpf(1)])


@dataclass
class GaussianGamma(Pair):
    """Each rate belongs to the precision of an equal share of the axes."""

    location: list[Real]
    strength: Real
    shape: Real
    rates: list[Real]

    @property
    def group(self) -> int:
        return len(self.location) // len(self.rates)

    def totals(self, terms: list[Real]) -> list[Real]:
        return [fsum(terms[i : i + self.group]) for i in range(0, len(terms), self.group)]

    def ln_normalizer(self) -> Real:
        gammas = fsum(self.shape * log(rate) - loggamma(self.shape) for rate in self.rates)
        return gammas + len(self.location) * log(self.strength / (2 * pi)) / 2

    def after(self, rows: Rows, weights: list[Real]) -> "GaussianGamma":
        axes, stats = range(len(self.location)), Stats(rows, weights)
        nothing = Wishart(mpf(0), 0 * eye(len(axes)))
        full = JointPrior(matrix(self.location), self.strength, nothing).posterior(stats)
        gains = self.totals([full.spread.rate[i, i] / 2 for i in axes])
        rates = [rate + gain for rate, gain in zip(self.rates, gains, strict=True)]
        shape = self.shape + self.group * stats.weight / 2
        return GaussianGamma(list(full.location), full.strength, shape, rates)

    def distances(self, x: list[Real]) -> list[Real]:
        return self.totals([(a - b) ** 2 for a, b in zip(x, self.location, strict=True)])

    def ln_kernel(self, terms: Any) -> Real:
        """From r, ln r and r‖μ − m‖² for each precision, or from their means."""
        power = self.shape - 1 + mpf(self.group) / 2
        pairs = zip(terms, self.rates, strict=True)
        return fsum(power * ln_r - b * r - self.strength * q / 2 for (r, ln_r, q), b in pairs)

    def ln_pdf(self, mean: list[Real], precisions: list[Real]) -> Real:
        pairs = zip(precisions, self.distances(mean), strict=True)
        return self.ln_normalizer() + self.ln_kernel((r, log(r), r * q) for r, q in pairs)

    def means(self, x: list[Real]) -> Iterator[tuple[Real, Real, Real]]:
        for rate, q in zip(self.rates, self.distances(x), strict=True):
            r = self.shape / rate
            yield r, digamma(self.shape) - log(rate), r * q + self.group / self.strength

    def cross_entropy(self, other: "GaussianGamma") -> Real:
        return -other.ln_normalizer() - other.ln_kernel(self.means(other.location))

    def entropy(self) -> Real:
        return self.cross_entropy(self)

    def kl_divergence(self, *other: Any) -> Real:
        return self.cross_entropy(GaussianGamma(*other)) - self.entropy()

    def expected_ln_likelihood(self, x: list[Real]) -> Real:
        terms = fsum(self.group * ln_r - q for _, ln_r, q in self.means(x))
        return (terms - len(x) * log(2 * pi)) / 2


@dataclass
class KnownMean(Pair):
    mean: list[Real]
    dof: Real
    rate: Any

    def ln_normalizer(self) -> Real:
        return Wishart(self.dof, matrix(self.rate)).ln_normalizer()

    def after(self, rows: Rows, weights: list[Real]) -> "KnownMean":
        stats = Stats(rows, weights)
        apart = stats.centre - matrix(self.mean)
        rate = matrix(self.rate) + stats.spread + stats.weight * apart * apart.T
        return KnownMean(self.mean, self.dof + stats.weight, rate)


@dataclass
class KnownCovariance(Pair):
    location: Any
    spread: Any
    noise: Any

    def after(self, rows: Rows, weights: list[Real]) -> "KnownCovariance":
        stats = Stats(rows, weights)
        old, new = matrix(self.spread) ** -1, stats.weight * matrix(self.noise) ** -1
        spread = (old + new) ** -1
        location = spread * (old * matrix(self.location) + new * stats.centre)
        return KnownCovariance(location, spread, self.noise)

    def ln_evidence(self, rows: Rows, weights: list[Real]) -> Real:
        """Bayes' rule, at the posterior mean."""
        posterior = self.after(rows, weights)
        model = Elliptical(posterior.location, matrix(self.noise))
        fit = fsum(w * model.ln_pdf(x) for x, w in zip(rows, weights, strict=True))
        before = Elliptical(matrix(self.location), matrix(self.spread)).ln_pdf(list(model.location))
        return fit + before - Elliptical(model.location, posterior.spread).ln_normalizer()


class Regression(Pair):
    """A row of data is the regressors, and then the responses."""

    def __init__(self, coefficients: Any, rows: Any, dof: Real, scale: Any) -> None:
        self.b, self.v = matrix(coefficients), matrix(rows)
        self.noise = InverseWishart(dof, matrix(scale))

    def responses(self, rows: Rows) -> int:
        return self.noise.dim

    def ln_normalizer(self) -> Real:
        given = MatrixGaussian(self.b, self.v, eye(self.noise.dim))
        return given.ln_normalizer() + self.noise.ln_normalizer()

    def after(self, rows: Rows, weights: list[Real]) -> "Regression":
        k, w, old = self.v.rows, diag(weights), self.v**-1
        x, y = matrix(rows)[:, :k], matrix(rows)[:, k:]
        v = (old + x.T * w * x) ** -1
        b = v * (old * self.b + x.T * w * y)
        gain = (y - x * b).T * w * (y - x * b) + (b - self.b).T * old * (b - self.b)
        return Regression(b, v, self.noise.dof + fsum(weights), self.noise.rate + gain)

    def posterior_coefficients(self, rows: Rows, weights: list[Real]) -> Any:
        return self.after(rows, weights).b.tolist()

    def ln_pdf(self, coefficients: Rows, noise: Rows) -> Real:
        given = MatrixGaussian(self.b, self.v, matrix(noise))
        return given.ln_pdf(coefficients) + self.noise.ln_pdf(noise)

    def cross_entropy(self, other: "Regression") -> Real:
        (k, p), apart, inverse = (self.b.rows, self.b.cols), self.b - other.b, other.v**-1
        distance = self.noise.dof * trace(self.noise.rate**-1 * apart.T * inverse * apart)
        logs = k * p * log(2 * pi) + p * ln_det(other.v) + k * self.noise.mean_ln_det()
        given = logs + p * trace(inverse * self.v) + distance
        return given / 2 + self.noise.cross_entropy(other.noise)

    def entropy(self) -> Real:
        return self.cross_entropy(self)

    def kl_divergence(self, *other: Any) -> Real:
        return self.cross_entropy(Regression(*other)) - self.entropy()


class MatrixT:
    def __init__(self, dof: Real, location: Rows, rows: Rows, columns: Rows) -> None:
        self.m, self.u, self.v = matrix(location), matrix(rows), matrix(columns)
        self.n, self.p = self.u.rows, self.v.rows
        self.before, self.power = (dof + self.p - 1) / 2, (dof + self.n + self.p - 1) / 2

    def ln_normalizer(self) -> Real:
        gammas = ln_multigamma(self.power, self.p) - ln_multigamma(self.before, self.p)
        logs = self.n * self.p * log(pi) + self.p * ln_det(self.u) + self.n * ln_det(self.v)
        return gammas - logs / 2

    def ln_pdf(self, x: Rows) -> Real:
        apart: Matrix = matrix(x) - self.m
        spread = eye(self.n) + self.u**-1 * apart * self.v**-1 * apart.T
        return self.ln_normalizer() - self.power * ln_det(spread)

    def entropy(self) -> Real:
        halves = [mpf(i) / 2 for i in range(self.p)]
        gaps = fsum(digamma(self.power - h) - digamma(self.before - h) for h in halves)
        return self.power * gaps - self.ln_normalizer()


def vector(length: int, centre: float = 0.0) -> list[float]:
    return [centre + round(rng.uniform(-2, 2), 3) for _ in range(length)]


def table(count: int, length: int, centre: float = 0.0) -> list[list[float]]:
    return [vector(length, centre) for _ in range(count)]


def positives(length: int, size: float = 1.0) -> list[float]:
    return [size * round(rng.uniform(0.3, 3), 3) for _ in range(length)]


def definite(dim: int, size: float = 1.0) -> list[list[float]]:
    root = matrix(table(dim, dim + 2))
    return [[size * round(float(x), 3) for x in row] for row in (root * root.T + eye(dim)).tolist()]


def case(make: str, formulas: Any, args: list[Any], call: str, *at: Any) -> Case:
    def value(*inputs: Any) -> Any:
        return getattr(formulas(*inputs[: len(args)]), call)(*inputs[len(args) :])

    return promise.case(make, args, call, at, value)


def updates(ask: Any, rows: Rows, x: list[float]) -> Iterator[Case]:
    weights = positives(len(rows))
    yield ask("ln_evidence", rows, weights)
    yield ask("posterior_ln_predictive", rows, weights, x)


# Degrees of freedom, where the data lie, where the prior expects them, and how firmly.
SETTINGS = [
    (0.02, 0.0, 0.0, 1e-2),
    (3.7, 0.0, 0.0, 2.5),
    (3.7, 1e9, 1e9, 0.4),
    (3.7, 1e9, 0.0, 1e-20),
    (3.7, 0.0, 1e9, 1e-20),
    (1e6, 0.0, 0.0, 1e6),
    (1e18, 0.0, 0.0, 0.7),
    (1e18, 1e9, 1e9, 1e18),
]


def gaussians(dim: int, dof: float, centre: float, guess: float, strength: float) -> Iterator[Case]:
    rows, x, location = table(4, dim, centre), vector(dim, centre), vector(dim, guess)
    for make, groups in (("DiagonalGaussianGamma", dim), ("SphericalGaussianGamma", 1)):
        args = [location, strength, dof / 2, positives(groups, dof)]
        ask = partial(case, make, GaussianGamma, args)
        yield from updates(ask, rows, x)
        if dim > 1 and centre == guess:
            yield ask("ln_pdf", x, positives(groups))
            yield ask("entropy")
            yield ask("ln_normalizer")
            yield ask("expected_ln_likelihood", x)
            yield ask("kl_divergence", x, 1.5 * strength, 0.6 * dof, positives(groups, dof))
    args = [location, dim - 1 + dof, definite(dim, dof)]
    yield from updates(partial(case, "KnownMean", KnownMean, args), rows, x)
    args = [location, definite(dim, 1 / strength), definite(dim)]
    yield from updates(partial(case, "KnownCovariance", KnownCovariance, args), rows, x)


def regressions(dof: float, centre: float, guess: float, strength: float) -> Iterator[Case]:
    k, p, make = 3, 2, "MatrixGaussianInverseWishart"

    def prior() -> list[Any]:
        coefficients = [vector(p, guess), *table(k - 1, p)]
        return [coefficients, definite(k, 1 / strength), p - 1 + dof, definite(p, dof)]

    ask = partial(case, make, Regression, prior())
    x, *rows = ([1.0, *vector(k - 1), *vector(p, centre)] for _ in range(8))
    yield from updates(ask, rows, x)
    yield ask("posterior_coefficients", rows, positives(7))
    # Two rows all but fix two directions, and leave the third to the light ones.
    yield ask("posterior_coefficients", rows, [1.0, 0.5, 1e24, 2.0, 1.0, 1e16, 0.7])
    if centre == guess == 0:
        yield ask("ln_pdf", table(k, p), definite(p))
        yield ask("entropy")
        yield ask("kl_divergence", *prior())


def cases() -> Iterator[Case]:
    for setting in SETTINGS:
        yield from gaussians(1, *setting)
        yield from gaussians(3, *setting)
        yield from regressions(*setting)
    for dof in (0.02, 3.7, 1e6, 1e18):
        for n, p in ((1, 1), (2, 4), (5, 2)):
            args = [dof, table(n, p), definite(n), definite(p, dof)]
            ask = partial(case, "MatrixT::new", MatrixT, args)
            yield ask("ln_pdf", table(n, p))
            yield ask("entropy")


if __name__ == "__main__":
    promise.write("pairs.jsonl", cases())
