"""The vector and matrix families by their textbook formulas, which 80 digits make safe."""

from dataclasses import dataclass
from typing import Any

from mpmath import det as determinant
from mpmath import digamma, e, eye, fsum, log, loggamma, matrix, mpf, pi

Real = Any
Matrix = Any


def dense(argument: list[Any]) -> Matrix:
    """A positive-definite argument: rows, `["inverse", argument]` or `["cholesky", rows]`."""
    match argument:
        case ["inverse", inner]:
            return dense(inner) ** -1
        case ["cholesky", rows]:
            return matrix(rows) * matrix(rows).T
    return matrix(argument)


def ln_det(a: Matrix) -> Real:
    return log(determinant(a))


def trace(a: Matrix) -> Real:
    return fsum(a[i, i] for i in range(a.rows))


def inverse_form(a: Matrix, x: Matrix) -> Real:
    """xᵀ a⁻¹ x."""
    return (x.T * a**-1 * x)[0]


def block(a: Matrix, rows: list[int], columns: list[int]) -> Matrix:
    return matrix([[a[i, j] for j in columns] for i in rows])


def ln_multigamma(a: Real, dim: int) -> Real:
    return dim * (dim - 1) * log(pi) / 4 + fsum(loggamma(a - mpf(i) / 2) for i in range(dim))


@dataclass
class Elliptical:
    """The multivariate t, or with `dof` None the Gaussian."""

    location: Matrix
    scale: Matrix
    dof: Real = None

    def ln_normalizer(self) -> Real:
        dim, dof = self.scale.rows, self.dof
        if dof is None:
            return -(dim * log(2 * pi) + ln_det(self.scale)) / 2
        gammas = loggamma((dof + dim) / 2) - loggamma(dof / 2)
        return gammas - (dim * log(dof * pi) + ln_det(self.scale)) / 2

    def ln_pdf(self, x: list[Real]) -> Real:
        distance = inverse_form(self.scale, matrix(x) - self.location)
        if self.dof is None:
            return self.ln_normalizer() - distance / 2
        return self.ln_normalizer() - (self.dof + len(x)) / 2 * log(1 + distance / self.dof)

    def entropy(self) -> Real:
        if self.dof is None:
            return mpf(self.scale.rows) / 2 - self.ln_normalizer()
        half = (self.dof + self.scale.rows) / 2
        return half * (digamma(half) - digamma(self.dof / 2)) - self.ln_normalizer()

    def mean(self) -> list[Real]:
        return list(self.location)

    def covariance(self) -> Any:
        return (self.scale * (1 if self.dof is None else self.dof / (self.dof - 2))).tolist()

    def kl_divergence(self, other: "Elliptical") -> Real:
        ratio = other.scale**-1 * self.scale
        distance = inverse_form(other.scale, self.location - other.location)
        return (trace(ratio) - ratio.rows - ln_det(ratio) + distance) / 2

    def marginal(self, axes: list[int]) -> "Elliptical":
        return Elliptical(block(self.location, axes, [0]), block(self.scale, axes, axes), self.dof)

    def marginal_ln_pdf(self, axes: list[int], x: list[Real]) -> Real:
        return self.marginal(axes).ln_pdf(x)

    def conditional_ln_pdf(self, given: list[int], values: list[Real], x: list[Real]) -> Real:
        others = [axis for axis in range(self.scale.rows) if axis not in given]
        joint = self.marginal_ln_pdf(given + others, values + x)
        return joint - self.marginal_ln_pdf(given, values)

    def affine_ln_pdf(self, rows: list[list[Real]], shift: list[Real], x: list[Real]) -> Real:
        a = matrix(rows)
        image = Elliptical(a * self.location + matrix(shift), a * self.scale * a.T, self.dof)
        return image.ln_pdf(x)


@dataclass
class MatrixGaussian:
    location: Matrix
    rows: Matrix
    columns: Matrix

    def ln_normalizer(self) -> Real:
        n, p = self.rows.rows, self.columns.rows
        return -(n * p * log(2 * pi) + p * ln_det(self.rows) + n * ln_det(self.columns)) / 2

    def ln_pdf(self, x: list[list[Real]]) -> Real:
        apart = matrix(x) - self.location
        return self.ln_normalizer() - trace(self.columns**-1 * apart.T * self.rows**-1 * apart) / 2

    def entropy(self) -> Real:
        return mpf(self.rows.rows * self.columns.rows) / 2 - self.ln_normalizer()

    def kl_divergence(self, other: "MatrixGaussian") -> Real:
        spread = trace(other.rows**-1 * self.rows) * trace(other.columns**-1 * self.columns)
        return spread / 2 - other.ln_pdf(self.location.tolist()) - self.entropy()


@dataclass
class Wishart:
    dof: Real
    rate: Matrix

    @property
    def dim(self) -> int:
        return int(self.rate.rows)

    def ln_normalizer(self) -> Real:
        half = self.dof / 2
        return half * (ln_det(self.rate) - self.dim * log(2)) - ln_multigamma(half, self.dim)

    def ln_kernel(self, y: Matrix, ln_det_y: Real) -> Real:
        return ((self.dof - self.dim - 1) * ln_det_y - trace(self.rate * y)) / 2

    def ln_pdf(self, y: list[Any]) -> Real:
        return self.ln_normalizer() + self.ln_kernel(dense(y), ln_det(dense(y)))

    def mean_ln_det(self) -> Real:
        digammas = fsum(digamma((self.dof - i) / 2) for i in range(self.dim))
        return digammas + self.dim * log(2) - ln_det(self.rate)

    def cross_entropy(self, other: "Wishart") -> Real:
        mean = self.dof * self.rate**-1
        return -other.ln_normalizer() - other.ln_kernel(mean, self.mean_ln_det())

    def entropy(self) -> Real:
        return self.cross_entropy(self)

    def kl_divergence(self, other: "Wishart") -> Real:
        return self.cross_entropy(other) - self.cross_entropy(self)

    def mean(self) -> Any:
        return (self.dof * self.rate**-1).tolist()

    def mode(self) -> Any:
        excess = self.dof - self.dim - 1
        return (excess * self.rate**-1).tolist() if excess > 0 else None

    def variance(self) -> Any:
        s, axes = self.rate**-1, range(self.dim)
        return [[self.dof * (s[i, j] ** 2 + s[i, i] * s[j, j]) for j in axes] for i in axes]


class InverseWishart(Wishart):
    """The inverse of a Wishart draw, whose rate is this family's scale."""

    def ln_pdf(self, y: list[Any]) -> Real:
        return super().ln_pdf(["inverse", y]) - (self.dim + 1) * ln_det(dense(y))

    def mean_ln_det(self) -> Real:
        return -super().mean_ln_det()

    def cross_entropy(self, other: Wishart) -> Real:
        uninverted = Wishart(self.dof, self.rate).cross_entropy(other)
        return uninverted + (self.dim + 1) * self.mean_ln_det()

    def mean(self) -> Any:
        excess = self.dof - self.dim - 1
        return (self.rate / excess).tolist() if excess > 0 else None

    def mode(self) -> Any:
        return (self.rate / (self.dof + self.dim + 1)).tolist()

    def variance(self) -> Any:
        s, axes, m = self.rate, range(self.dim), self.dof - self.dim
        divisor = m * (m - 1) ** 2 * (m - 3)
        return [
            [((m + 1) * s[i, j] ** 2 + (m - 1) * s[i, i] * s[j, j]) / divisor for j in axes]
            for i in axes
        ]


class Stats:
    """The total weight, the mean and the centred scatter of rows of data."""

    def __init__(self, rows: list[list[Real]], weights: list[Real] | None = None) -> None:
        pairs = list(zip(weights or [mpf(1)] * len(rows), map(matrix, rows), strict=True))
        self.weight = fsum(w for w, _ in pairs)
        self.centre = sum((w * x for w, x in pairs), 0 * pairs[0][1]) / self.weight
        outer = (w * (x - self.centre) * (x - self.centre).T for w, x in pairs)
        self.spread = sum(outer, 0 * eye(len(rows[0])))

    def mean(self) -> list[Real]:
        return list(self.centre)

    def scatter(self) -> Any:
        return self.spread.tolist()


@dataclass
class JointPrior:
    """The Gaussian–Wishart, or the Gaussian–inverse-Wishart if `spread` is an inverse Wishart."""

    location: Matrix
    strength: Real
    spread: Wishart

    @property
    def is_inverse(self) -> bool:
        return isinstance(self.spread, InverseWishart)

    def mean_ln_det_precision(self) -> Real:
        return Wishart(self.spread.dof, self.spread.rate).mean_ln_det()

    def ln_normalizer(self) -> Real:
        return self.spread.dim * log(self.strength / (2 * pi)) / 2 + self.spread.ln_normalizer()

    def ln_pdf(self, mean: list[Real], y: list[Any]) -> Real:
        covariance = dense(y if self.is_inverse else ["inverse", y]) / self.strength
        return Elliptical(self.location, covariance).ln_pdf(mean) + self.spread.ln_pdf(y)

    def entropy(self) -> Real:
        given = self.spread.dim * log(2 * pi * e / self.strength) - self.mean_ln_det_precision()
        return given / 2 + self.spread.entropy()

    def mean_distance(self, x: Matrix) -> Real:
        """E (x − μ)ᵀ Λ (x − μ)."""
        distance = inverse_form(self.spread.rate, x - self.location)
        return self.spread.dim / self.strength + self.spread.dof * distance

    def kl_divergence(self, other: "JointPrior") -> Real:
        offset = self.spread.dim * (1 + log(other.strength / self.strength))
        given = other.strength * self.mean_distance(other.location) - offset
        return given / 2 + self.spread.kl_divergence(other.spread)

    def expected_ln_likelihood(self, x: list[Real]) -> Real:
        constant = self.mean_ln_det_precision() - len(x) * log(2 * pi)
        return (constant - self.mean_distance(matrix(x))) / 2

    def student(self, inflation: Real) -> Elliptical:
        dof = self.spread.dof - self.spread.dim + 1
        return Elliptical(self.location, self.spread.rate * inflation / dof, dof)

    def mean_marginal_ln_pdf(self, x: list[Real]) -> Real:
        return self.student(1 / self.strength).ln_pdf(x)

    def ln_predictive(self, x: list[Real]) -> Real:
        return self.student(1 + 1 / self.strength).ln_pdf(x)

    def posterior(self, stats: Stats) -> "JointPrior":
        strength, apart = self.strength + stats.weight, stats.centre - self.location
        share = stats.weight / strength
        rate = self.spread.rate + stats.spread + self.strength * share * apart * apart.T
        spread = type(self.spread)(self.spread.dof + stats.weight, rate)
        return JointPrior(self.location + share * apart, strength, spread)

    def ln_evidence(self, rows: list[list[Real]], weights: list[Real] | None = None) -> Real:
        stats = Stats(rows, weights)
        constant = stats.weight * self.spread.dim * log(2 * pi) / 2
        return self.ln_normalizer() - self.posterior(stats).ln_normalizer() - constant

    def posterior_location(self, rows: list[list[Real]]) -> list[Real]:
        return list(self.posterior(Stats(rows)).location)

    def posterior_ln_predictive(self, rows: list[list[Real]], x: list[Real]) -> Real:
        return self.posterior(Stats(rows)).ln_predictive(x)

    observed_ln_predictive = posterior_ln_predictive
