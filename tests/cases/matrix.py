"""Writes matrix_range.jsonl: the vector and matrix families across the range of the promise."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np
import promise
from matrix_formulas import (
    Elliptical,
    InverseWishart,
    JointPrior,
    MatrixGaussian,
    Stats,
    Wishart,
    dense,
)
from mpmath import diag, eye, matrix
from numpy.typing import NDArray
from promise import Case

Array = NDArray[np.float64]

CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "MultivariateGaussian::from_covariance": lambda m, c: Elliptical(matrix(m), dense(c)),
    "MultivariateGaussian::from_precision": lambda m, p: Elliptical(matrix(m), dense(p) ** -1),
    "MultivariateGaussian::from_information": lambda h, p: Elliptical(
        dense(p) ** -1 * matrix(h), dense(p) ** -1
    ),
    "DiagonalGaussian::from_variances": lambda m, v: Elliptical(matrix(m), diag(v)),
    "DiagonalGaussian::from_precisions": lambda m, p: Elliptical(matrix(m), diag(p) ** -1),
    "SphericalGaussian::from_variance": lambda m, v: Elliptical(matrix(m), eye(len(m)) * v),
    "SphericalGaussian::from_precision": lambda m, p: Elliptical(matrix(m), eye(len(m)) / p),
    "MultivariateT::new": lambda dof, m, s: Elliptical(matrix(m), dense(s), dof),
    "MatrixGaussian::new": lambda m, u, v: MatrixGaussian(matrix(m), dense(u), dense(v)),
    "Wishart::from_scale": lambda dof, s: Wishart(dof, dense(s) ** -1),
    "Wishart::from_rate": lambda dof, r: Wishart(dof, dense(r)),
    "InverseWishart::new": lambda dof, s: InverseWishart(dof, dense(s)),
    "GaussianWishart::new": lambda m, k, dof, r: JointPrior(matrix(m), k, Wishart(dof, dense(r))),
    "GaussianInverseWishart::new": lambda m, k, dof, s: JointPrior(
        matrix(m), k, InverseWishart(dof, dense(s))
    ),
    "GaussianStats::from_rows": Stats,
    "GaussianStats::from_weighted_rows": Stats,
}
MOMENTS = ("mean", "mode", "variance", "covariance", "scatter", "posterior_location")

# Degrees of freedom, above the least that a family allows.
EXCESSES = (0.01, 0.7, 4.5, 37.0, 2.5e3, 1e6, 1e10, 1e14, 1e18)

rng = np.random.default_rng(1933)


@dataclass(frozen=True)
class Regime:
    """A way for a covariance and a mean to be hard."""

    condition: float = 8.0
    unit_spread: float = 3.0
    unit: float = 1.0
    # The size of the mean, in standard deviations.
    offset: float = 1.0


REGIMES = (
    Regime(),
    Regime(unit_spread=1e18),
    Regime(condition=1e5),
    Regime(condition=1e9, unit_spread=1e6),
    Regime(offset=1e9),
    Regime(unit=1e-60),
    Regime(unit=1e60),
)


class Model:
    """A random mean and covariance in a regime, from which a case takes its arguments."""

    def __init__(self, dim: int, regime: Regime) -> None:
        self.dim = dim
        units = regime.unit * regime.unit_spread ** rng.permutation(np.linspace(-0.5, 0.5, dim))
        rotation = np.linalg.qr(rng.normal(size=(dim, dim)))[0]
        spectrum = rng.uniform(1, 2) * regime.condition ** -np.linspace(0, 1, dim)
        self.units: Array = units
        self.root: Array = units[:, None] * rotation * np.sqrt(spectrum)
        self.mean: Array = regime.offset * units * rng.normal(size=dim)

    def point(self, spread: float = 1.0) -> Array:
        point: Array = self.mean + spread * self.root @ rng.normal(size=self.dim)
        return point

    def rows(self, count: int, spread: float = 1.0) -> Array:
        return np.array([self.point(spread) for _ in range(count)])

    def spd(self, factor: float = 1.0, wobble: float = 0.0, inverted: bool = False) -> list[Any]:
        """`factor` times the covariance, moved by a relative `wobble`, or else its inverse.

        It is held at random as itself, as its inverse, or as a factor.
        """
        root = matrix((self.root @ near_identity(self.dim, wobble)).tolist())
        value = root * root.T * factor
        form = rng.choice(["dense", "inverse", "cholesky"], p=[0.45, 0.4, 0.15])
        if inverted != (form == "inverse"):
            value = value**-1
        if form == "cholesky":
            return ["cholesky", floats(mpmath.cholesky(value, tol=0))]
        return floats(value) if form == "dense" else ["inverse", floats(value)]


def near_identity(dim: int, wobble: float) -> Array:
    below = np.tril(rng.normal(size=(dim, dim)), -1)
    factor: Array = wobble * below + np.diag(np.exp(wobble * rng.normal(size=dim)))
    return factor


def floats(a: Any) -> list[list[float]]:
    return [[float(x) for x in row] for row in a.tolist()]


def case(make: str, args: list[Any], call: str, *at: Any) -> Case:
    def plain(values: Any) -> list[Any]:
        return [v.tolist() if isinstance(v, np.ndarray | np.generic) else v for v in values]

    def value(*inputs: Any) -> Any:
        build, rest = CONSTRUCTORS[make], inputs[len(args) :]
        method = getattr(build(*inputs[: len(args)]), call)
        return method(build(*rest)) if call == "kl_divergence" else method(*rest)

    scale: promise.Scale = "relative" if call in MOMENTS else "log"
    return promise.case(make, plain(args), call, plain(at), value, scale)


def models(*dims: int) -> Iterator[Model]:
    return (Model(dim, regime) for dim in dims for regime in REGIMES)


def models_with_dofs() -> Iterator[tuple[Model, float]]:
    """Every regime with every size of the degrees of freedom, at dimensions that take turns."""
    dims = itertools.cycle((2, 1, 3, 2, 4))
    return ((Model(next(dims), r), excess) for excess in EXCESSES for r in REGIMES)


def algebra(make: str, args: list[Any], model: Model) -> Iterator[Case]:
    if model.dim > 1:
        x, axes = model.point(), rng.permutation(model.dim)[: rng.integers(1, model.dim)]
        yield case(make, args, "marginal_ln_pdf", axes, x[axes])
        yield case(make, args, "conditional_ln_pdf", axes, x[axes], np.delete(x, axes))
        a, shift = rng.normal(size=(len(axes), model.dim)) / model.units, rng.normal(size=len(axes))
        yield case(make, args, "affine_ln_pdf", a, shift, a @ x + shift)


def full_gaussians() -> Iterator[Case]:
    args: list[Any]
    for model in models(1, 2, 4):
        for form, inverted in (("covariance", False), ("precision", True)):
            make = f"MultivariateGaussian::from_{form}"
            args = [model.mean, model.spd(inverted=inverted)]
            yield case(make, args, "ln_pdf", model.point(rng.choice([1, 1e4])))
            yield case(make, args, "entropy" if inverted else "ln_normalizer")
            wobble = rng.choice([1e-5, 0.5])
            other = model.point(wobble), model.spd(wobble=wobble, inverted=inverted)
            yield case(make, args, "kl_divergence", *other)
            yield from algebra(make, args, model)
        yield case(make, args, "covariance")
        make = "MultivariateGaussian::from_information"
        args = [[float(h) for h in dense(args[1]) * matrix(model.mean.tolist())], args[1]]
        yield case(make, args, "mean")
        yield case(make, args, "ln_pdf", model.point())
    # Larger sizes take other kernels.
    for model in (*models(9), Model(18, REGIMES[3])):
        for form, inverted in (("covariance", False), ("precision", True)):
            args = [model.mean, model.spd(inverted=inverted)]
            yield case(f"MultivariateGaussian::from_{form}", args, "ln_pdf", model.point())


def structured_gaussians() -> Iterator[Case]:
    for model in models(1, 6):
        variances = model.units**2 * rng.uniform(0.5, 2, model.dim)
        for make, spread in (
            ("DiagonalGaussian::from_variances", variances),
            ("DiagonalGaussian::from_precisions", 1 / variances),
            ("SphericalGaussian::from_variance", variances.max()),
            ("SphericalGaussian::from_precision", 1 / variances.max()),
        ):
            args = [model.mean, spread]
            yield case(make, args, "ln_pdf", model.point())
            yield case(make, args, rng.choice(["entropy", "ln_normalizer"]))
            yield case(make, args, "kl_divergence", model.point(), spread * rng.uniform(0.5, 2))


def students() -> Iterator[Case]:
    for model, dof in models_with_dofs():
        make, args = "MultivariateT::new", [dof, model.mean, model.spd()]
        yield case(make, args, "ln_pdf", model.point(rng.choice([1, 1e3, 1e12])))
        yield case(make, args, "entropy")
        yield case(make, args, "covariance" if dof > 2 and model.dim == 3 else "ln_normalizer")
        if model.dim > 2:
            yield from algebra(make, args, model)


def matrix_gaussians() -> Iterator[Case]:
    for regime, (n, p) in itertools.product(REGIMES, ((3, 2), (1, 3), (2, 4))):
        rows, columns = Model(n, regime), Model(p, REGIMES[rng.integers(3)])
        mean = np.outer(rows.mean, columns.mean)
        x = mean + rows.root @ rng.normal(size=(n, p)) @ columns.root.T
        make, args = "MatrixGaussian::new", [mean, rows.spd(), columns.spd()]
        yield case(make, args, "ln_pdf", x)
        yield case(make, args, rng.choice(["entropy", "ln_normalizer"]))
        yield case(make, args, "kl_divergence", x, rows.spd(3, 0.3), columns.spd(0.4, 0.3))


def wisharts() -> Iterator[Case]:
    makes = itertools.cycle(("Wishart::from_scale", "InverseWishart::new", "Wishart::from_rate"))
    for model, excess in itertools.chain(models_with_dofs(), models_with_dofs()):
        for make in (next(makes),) if model.dim > 2 else (next(makes), next(makes)):
            dof, inverse = model.dim - 1 + excess, make.startswith("Inverse")
            # The relative spread of a draw, and the size of the parameter that centres it.
            wobble = min(0.4, dof**-0.5)
            size, inverted = (dof if inverse else 1 / dof), make.endswith("rate")
            args = [dof, model.spd(size, inverted=inverted)]
            yield case(make, args, "ln_pdf", model.spd(wobble=rng.choice([wobble, wobble, 0.4])))
            other = dof + rng.choice([0, 3, dof]), model.spd(size, wobble, inverted)
            match rng.integers(4):
                case 0:
                    yield case(make, args, "entropy")
                case 1:
                    yield case(make, args, rng.choice(["mean_ln_det", "ln_normalizer"]))
                case 2:
                    yield case(make, args, "kl_divergence", *other)
                case _:
                    moments = ["mean", "mode", "variance"][: 3 if excess > 4 else 2]
                    yield case(make, args, rng.choice(moments))


def joint_priors() -> Iterator[Case]:
    makes = itertools.cycle(("GaussianWishart::new", "GaussianInverseWishart::new"))
    for (model, excess), make in zip(models_with_dofs(), makes, strict=False):
        dof, strength = model.dim - 1 + excess, rng.choice([0.01, 1.7, excess])
        wobble, near = min(0.4, dof**-0.5), model.point(strength**-0.5)
        args = [model.mean, strength, dof, model.spd(dof)]
        precision = make == "GaussianWishart::new"
        yield case(make, args, "ln_pdf", near, model.spd(wobble=wobble, inverted=precision))
        yield case(make, args, rng.choice(["entropy", "ln_normalizer"]))
        yield case(
            make, args, "kl_divergence", near, 1.5 * strength, dof + 2, model.spd(dof, wobble)
        )
        calls = ["mean_marginal_ln_pdf", "ln_predictive", "expected_ln_likelihood"]
        yield case(make, args, rng.choice(calls), model.point())

        data = model.rows(rng.choice([1, 2, 6]))
        weights = [rng.uniform(0.1, 2, len(data)) * rng.choice([1e-3, 1, 1e9])]
        weighted = weights[: int(len(data) > model.dim)]
        yield case(make, args, "ln_evidence", data, *weighted)
        calls = ["posterior_ln_predictive", "observed_ln_predictive"]
        yield case(make, args, rng.choice(calls), data, model.point())


def surprised_priors() -> Iterator[Case]:
    """Priors centred far from the data, or far vaguer than the data's spread."""
    for dim, count, (offset, vagueness) in itertools.product(
        (1, 3), (1, 2, 7), ((1e4, 1), (1e9, 1), (1, 1e-4), (1, 1e-12), (1, 1e12))
    ):
        model = Model(dim, Regime(offset=offset))
        make, data = "GaussianWishart::new", model.rows(count)
        args = [rng.normal(size=dim), 0.3, dim + 1.5, model.spd(vagueness, 0.4)]
        yield case(make, args, "ln_evidence", data)
        yield case(make, args, "posterior_location", data)
        for call in ("posterior_ln_predictive", "observed_ln_predictive"):
            yield case(make, args, call, data, model.point())


def statistics() -> Iterator[Case]:
    for model in models(1, 3):
        data, weights = model.rows(9), 10 ** rng.uniform(-6, 6, 9)
        for call in ("mean", "scatter"):
            yield case("GaussianStats::from_rows", [data], call)
            yield case("GaussianStats::from_weighted_rows", [data, weights], call)


if __name__ == "__main__":
    groups = (
        full_gaussians,
        structured_gaussians,
        students,
        matrix_gaussians,
        wisharts,
        joint_priors,
        surprised_priors,
        statistics,
    )
    promise.write("matrix_range.jsonl", (c for group in groups for c in group()))
