"""The continuous families in mpmath, by textbook formulas.

Each is a gamma or a beta under a change of variable, so two cores supply all the tails. A core
is a law of u, the log of the gamma or of the beta's odds.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count, pairwise
from typing import Any

import mpmath as mp

Real = Any
Tails = tuple[Real, Real]

PRECISION = 1e-45
# Continued fractions are slow near the mode of a core whose shapes exceed this.
LARGE_SHAPE = 500


def fraction(first: Real, terms: Iterator[tuple[Real, Real]]) -> Real:
    """first + a1/(b1 + a2/(b2 + ...)), by Lentz's method."""
    value, c, d = first, first, 0
    for a, b in terms:
        c, d = b + a / c, 1 / (b + a * d)
        value *= c * d
        if abs(c * d - 1) < PRECISION:
            break
    return value


@cache
def legendre_rule() -> list[tuple[Real, Real]]:
    return list(zip(*mp.gauss_quadrature(24, "legendre01"), strict=True))


class Core:
    """A log-concave law of u."""

    least_shape: Real
    mode: Real
    width: Real

    def ln_density(self, u: Real) -> Real:
        raise NotImplementedError

    def tails_by_fraction(self, u: Real) -> Tails:
        raise NotImplementedError

    def tails(self, u: Real) -> Tails:
        """The lower and the upper tail."""
        if mp.isinf(u):
            return (0, 1) if u < 0 else (1, 0)
        distance = (u - self.mode) / self.width
        if self.least_shape < LARGE_SHAPE or abs(distance) > 8:
            return self.tails_by_fraction(u)
        step = self.width if distance > 0 else -self.width
        smaller = self.width * sum(
            (end - start)
            * weight
            * mp.exp(self.ln_density(u + step * (start + (end - start) * node)))
            for start, end in pairwise([0, 1, 3, 6, 14])
            for node, weight in legendre_rule()
        )
        return (1 - smaller, smaller) if distance > 0 else (smaller, 1 - smaller)

    def solve(self, goal: Tails, u: Real) -> Real:
        """The u with these tails, by Newton's method from a `u` nearby."""
        side = int(goal[1] < goal[0])
        for _ in range(100):
            tail = self.tails(u)[side]
            step = mp.log(tail / goal[side]) * tail / mp.exp(self.ln_density(u))
            u += step if side else -step
            if abs(step) < 1e-12 * min(1, self.width):
                return u
        raise ArithmeticError("no convergence")

    def below_peak(self, drop: float, direction: int) -> Real:
        """Roughly the u, on one side of the mode, where the log-density has fallen by `drop`."""
        level = self.ln_density(self.mode) - drop
        low, high = -60.0, 12.0
        for _ in range(20):
            middle = (low + high) / 2
            u = self.mode + direction * mp.exp(middle)
            low, high = (middle, high) if self.ln_density(u) > level else (low, middle)
        return u


class GammaCore(Core):
    def __init__(self, a: Real) -> None:
        self.a = self.least_shape = mp.mpf(a)
        self.mode, self.width, self.constant = mp.log(a), 1 / mp.sqrt(a), mp.loggamma(a)

    def ln_density(self, u: Real) -> Real:
        return self.a * u - mp.exp(u) - self.constant

    def tails_by_fraction(self, u: Real) -> Tails:
        """DLMF 8.9.1 and 8.9.2."""
        a, x, kernel = self.a, mp.exp(u), mp.exp(self.ln_density(u))
        if x > a + 4:
            terms = ((m * (a - m), x - a + 1 + 2 * m) for m in count(1))
            upper = kernel / fraction(x - a + 1, terms)
            return 1 - upper, upper
        terms = (((-(a + m // 2) if m % 2 else m // 2) * x, a + m) for m in count(1))
        lower = kernel / fraction(a, terms)
        return lower, 1 - lower


class BetaCore(Core):
    def __init__(self, a: Real, b: Real) -> None:
        self.a, self.b, self.least_shape = mp.mpf(a), mp.mpf(b), min(a, b)
        self.mode, self.width = mp.log(self.a / b), mp.sqrt(1 / self.a + 1 / self.b)
        self.constant = ln_beta(self.a, self.b)

    def ln_density(self, u: Real) -> Real:
        return self.a * u - (self.a + self.b) * mp.log(1 + mp.exp(u)) - self.constant

    def tails_by_fraction(self, u: Real) -> Tails:
        """DLMF 8.17.22."""
        mirrored = mp.exp(u) > (self.a + 1) / (self.b + 1)
        a, b = (self.b, self.a) if mirrored else (self.a, self.b)
        x = mp.sigmoid(-u if mirrored else u)

        # The fraction's even part: its single terms can be tiny long before it converges.
        def odd(m: int) -> Real:
            return -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))

        def even(m: int) -> Real:
            return m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))

        terms = ((-odd(m - 1) * even(m), 1 + even(m) + odd(m)) for m in count(1))
        tail = mp.exp(self.ln_density(u)) / (a * fraction(1 + odd(0), terms))
        return (1 - tail, tail) if mirrored else (tail, 1 - tail)


def ln_beta(a: Real, b: Real) -> Real:
    return mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)


@dataclass
class Law:
    """A family at given parameters. X, or |X - centre|, is a monotone function of the core's u."""

    core: Core
    to_point: Callable[[Real], Real]
    to_core: Callable[[Real], Real]
    # du/dx.
    slope: Callable[[Real], Real]
    summaries: dict[str, Real]
    centre: Real = None

    def ln_pdf(self, x: Real) -> Real:
        x, share = (x, 1) if self.centre is None else (abs(x - self.centre), 0.5)
        return self.core.ln_density(self.to_core(x)) + mp.log(share * abs(self.slope(x)))

    def tails(self, x: Real) -> Tails:
        if self.centre is not None:
            smaller = self.core.tails(self.to_core(abs(x - self.centre)))[1] / 2
            return (smaller, 1 - smaller) if x < self.centre else (1 - smaller, smaller)
        lower, upper = self.core.tails(self.to_core(x))
        return (lower, upper) if self.slope(x) > 0 else (upper, lower)

    def point_with(self, tails: Tails, near: Real) -> Real:
        lower, upper = tails
        if self.centre is not None:
            goal = (abs(lower - upper), 2 * min(tails))
            u = self.core.solve(goal, self.to_core(abs(near - self.centre)))
            return self.centre + mp.sign(lower - upper) * self.to_point(u)
        goal = tails if self.slope(near) > 0 else (upper, lower)
        return self.to_point(self.core.solve(goal, self.to_core(near)))


def power_law(
    core: Core, scale: Real, power: float, centre: Real = None, /, **summaries: Real
) -> Law:
    """The law of scale * exp(power * u)."""
    return Law(
        core,
        lambda u: scale * mp.exp(power * u),
        lambda x: mp.log(x / scale) / power,
        lambda x: 1 / (power * x),
        summaries,
        centre,
    )


def moment(value: Callable[[], Real], order: Real, defined_above: int, finite_above: int) -> Real:
    """`value()`, infinity or None, by how many moments a heavy tail leaves."""
    if order > finite_above:
        return value()
    return mp.inf if order > defined_above else None


def gaussian(mean: Real, std_dev: Real) -> Law:
    entropy = mp.log(2 * mp.pi * mp.e * std_dev**2) / 2
    scale = std_dev * mp.sqrt(2)
    return power_law(
        GammaCore(0.5), scale, 0.5, mean, mean=mean, variance=std_dev**2, entropy=entropy
    )


def laplace(location: Real, scale: Real) -> Law:
    entropy = 1 + mp.log(2 * scale)
    return power_law(GammaCore(1), scale, 1, location, variance=2 * scale**2, entropy=entropy)


def gamma(a: Real, rate: Real) -> Law:
    return power_law(
        GammaCore(a),
        1 / rate,
        1,
        mean=a / rate,
        variance=a / rate**2,
        mode=(a - 1) / rate if a >= 1 else None,
        mean_ln=mp.digamma(a) - mp.log(rate),
        entropy=a - mp.log(rate) + mp.loggamma(a) + (1 - a) * mp.digamma(a),
        ln_normalizer=a * mp.log(rate) - mp.loggamma(a),
    )


def inverse_gamma(a: Real, scale: Real) -> Law:
    return power_law(
        GammaCore(a),
        scale,
        -1,
        mean=moment(lambda: scale / (a - 1), a, 0, 1),
        variance=moment(lambda: scale**2 / ((a - 1) ** 2 * (a - 2)), a, 1, 2),
        mode=scale / (a + 1),
        mean_ln=mp.log(scale) - mp.digamma(a),
        entropy=a + mp.log(scale) + mp.loggamma(a) - (1 + a) * mp.digamma(a),
    )


def beta(a: Real, b: Real) -> Law:
    n, psi = a + b, mp.digamma
    summaries = {
        "mean": a / n,
        "variance": a * b / (n**2 * (n + 1)),
        "mode": (a - 1) / (n - 2) if min(a, b) >= 1 and n > 2 else None,
        "mean_ln": psi(a) - psi(n),
        "entropy": ln_beta(a, b) - (a - 1) * psi(a) - (b - 1) * psi(b) + (n - 2) * psi(n),
        "ln_normalizer": -ln_beta(a, b),
    }
    return Law(
        BetaCore(a, b),
        mp.sigmoid,
        lambda x: mp.log(x / (1 - x)),
        lambda x: 1 / (x * (1 - x)),
        summaries,
    )


def student_t(dof: Real, location: Real, scale: Real) -> Law:
    ln_normalizer = -ln_beta(mp.mpf(0.5), dof / 2) - mp.log(scale * mp.sqrt(dof))
    return power_law(
        BetaCore(0.5, dof / 2),
        scale * mp.sqrt(dof),
        0.5,
        location,
        mean=moment(lambda: location, dof, 1, 1),
        variance=moment(lambda: scale**2 * dof / (dof - 2), dof, 1, 2),
        entropy=(dof + 1) / 2 * (mp.digamma((dof + 1) / 2) - mp.digamma(dof / 2)) - ln_normalizer,
        ln_normalizer=ln_normalizer,
    )


def fisher_f(m: Real, n: Real) -> Law:
    a, b, psi = m / 2, n / 2, mp.digamma
    digammas = (1 - a) * psi(a) - (1 + b) * psi(b) + (a + b) * psi(a + b)
    return power_law(
        BetaCore(a, b),
        n / m,
        1,
        mean=moment(lambda: n / (n - 2), n, 0, 2),
        variance=moment(lambda: 2 * n**2 * (m + n - 2) / (m * (n - 2) ** 2 * (n - 4)), n, 2, 4),
        mode=(m - 2) / m * n / (n + 2) if m >= 2 else None,
        entropy=mp.log(n / m) + ln_beta(a, b) + digammas,
        ln_normalizer=a * mp.log(m / n) - ln_beta(a, b),
    )
