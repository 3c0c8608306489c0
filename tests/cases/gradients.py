"""Writes gradients.jsonl: log-likelihoods, their gradients in the parameters, and the chain rules.

Every gradient is a central difference of the textbook's log-density, at 160 digits. A `call` names
a parameter, or is `ln_likelihood`, and `at` holds the data.
"""

import math
import random
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import mpmath as mp
from promise import Case, Scale, case, leaves, nested, refill, write

mp.mp.dps = 160
STEP = mp.mpf(10) ** -50

Real = Any
Rows = list[list[Any]]
Formula = Callable[..., Real]

rng = random.Random(1)


def slope(function: Formula, size: Real) -> Real:
    """The derivative at 0 of a function of a step, whose natural unit is `size`."""
    step = STEP * (abs(size) or 1)
    return (function(step) - function(-step)) / (2 * step)


def in_entries(function: Formula, value: Any) -> Any:
    """The derivatives in a number, or in each leaf of nested lists."""
    flat = leaves(value)

    def moved(index: int, step: Real) -> Real:
        return function(refill(value, [*flat[:index], flat[index] + step, *flat[index + 1 :]]))

    return refill(value, (slope(partial(moved, i), x) for i, x in enumerate(flat)))


def in_symmetric(function: Formula, matrix: Any) -> Rows:
    def moved(i: int, j: int, step: Real) -> Real:
        other = matrix.copy()
        other[i, j] += step / 2
        other[j, i] += step / 2
        return function(other)

    axes = range(matrix.rows)
    sizes = [mp.sqrt(matrix[i, i]) for i in axes]
    lower = [
        [slope(partial(moved, i, j), sizes[i] * sizes[j]) for j in axes[: i + 1]] for i in axes
    ]
    return [[lower[max(i, j)][min(i, j)] for j in axes] for i in axes]


def in_form(form: str, function: Formula, matrix: Any) -> Rows:
    """The gradient of a function of a matrix: in it, in its `inverse`, or in its `factor`."""
    if form == "inverse":
        return in_symmetric(lambda inverse: function(inverse**-1), matrix**-1)
    if form != "factor":
        return in_symmetric(function, matrix)

    def of_triangle(rows: Rows) -> Real:
        lower = mp.matrix(padded(rows))
        return function(lower * lower.T)

    triangle = [row[: i + 1] for i, row in enumerate(mp.cholesky(matrix).tolist())]
    return padded(in_entries(of_triangle, triangle))


def padded(triangle: Rows) -> Rows:
    return [row + [0.0] * (len(triangle) - len(row)) for row in triangle]


def dense(spd: Any) -> Any:
    if spd[0] == "inverse_cholesky":
        return dense(["cholesky", spd[1]]) ** -1
    if spd[0] == "inverse":
        return mp.matrix(spd[1]) ** -1
    return mp.matrix(spd[1]) * mp.matrix(spd[1]).T if spd[0] == "cholesky" else mp.matrix(spd)


def distances(centre: list[Real], matrix: Any, rows: Rows) -> list[Real]:
    inverse, result = (matrix**-1).tolist(), []
    for row in rows:
        offset = [x - m for x, m in zip(row, centre, strict=True)]
        result.append(mp.fdot(offset, [mp.fdot(line, offset) for line in inverse]))
    return result


def gaussian(mean: list[Real], covariance: Any, rows: Rows) -> Real:
    constant = len(rows) * mp.log(mp.det(2 * mp.pi * covariance))
    return -(constant + mp.fsum(distances(mean, covariance, rows))) / 2


def diagonal(mean: list[Real], variances: list[Real], rows: Rows) -> Real:
    return gaussian(mean, mp.diag(variances), rows)


def spherical(mean: list[Real], variance: Real, rows: Rows) -> Real:
    return diagonal(mean, [variance] * len(mean), rows)


def low_rank(mean: list[Real], factor: Rows, variances: list[Real], rows: Rows) -> Real:
    return gaussian(mean, mp.matrix(factor) * mp.matrix(factor).T + mp.diag(variances), rows)


def t(dof: Real, location: list[Real], scale: Any, rows: Rows) -> Real:
    power = (dof + len(location)) / 2
    constant = mp.loggamma(power) - mp.loggamma(dof / 2) - mp.log(mp.det(dof * mp.pi * scale)) / 2
    return mp.fsum(constant - power * mp.log1p(q / dof) for q in distances(location, scale, rows))


def wishart(dof: Real, scale: Any, data: list[Any]) -> Real:
    dim, rate, total = scale.rows, scale**-1, 0
    ln_gamma = mp.fsum(mp.loggamma((dof - i) / 2) + i * mp.log(mp.pi) / 2 for i in range(dim))
    for y in map(dense, data):
        total += (dof - dim - 1) * mp.log(mp.det(y)) / 2 - mp.fdot(rate, y) / 2
    return total - len(data) * (dof * mp.log(mp.det(2 * scale)) / 2 + ln_gamma)


def inverse_wishart(dof: Real, scale: Any, data: list[Any]) -> Real:
    points = [dense(x) for x in data]
    ln_jacobian = -(scale.rows + 1) * mp.fsum(mp.log(mp.det(x)) for x in points)
    return wishart(dof, scale**-1, [(x**-1).tolist() for x in points]) + ln_jacobian


def dirichlet(shapes: list[Real], rows: Rows) -> Real:
    constant = mp.loggamma(mp.fsum(shapes)) - mp.fsum(map(mp.loggamma, shapes))
    logs = ([mp.log(x / mp.fsum(row)) for x in row] for row in rows)
    return mp.fsum(constant + mp.fdot([a - 1 for a in shapes], row) for row in logs)


def beta(a: Real, b: Real, data: list[Real]) -> Real:
    return dirichlet([a, b], [[x, 1 - x] for x in data])


def gamma(shape: Real, rate: Real, data: list[Real]) -> Real:
    constant = shape * mp.log(rate) - mp.loggamma(shape)
    return mp.fsum(constant + (shape - 1) * mp.log(x) - rate * x for x in data)


def inverse_gamma(shape: Real, scale: Real, data: list[Real]) -> Real:
    return gamma(shape, scale, [1 / x for x in data]) - 2 * mp.fsum(map(mp.log, data))


# Each family's log-likelihood, the position of its matrix, and each call's argument and form.
FAMILIES: dict[str, tuple[Formula, int | None, dict[str, tuple[int, str]]]] = {
    "MultivariateGaussian::from_covariance": (
        gaussian,
        1,
        {
            "mean": (0, ""),
            "covariance": (1, ""),
            "precision": (1, "inverse"),
            "factor": (1, "factor"),
        },
    ),
    "DiagonalGaussian::from_variances": (
        diagonal,
        None,
        {"mean": (0, ""), "variances": (1, ""), "precisions": (1, "inverse")},
    ),
    "SphericalGaussian::from_variance": (
        spherical,
        None,
        {"mean": (0, ""), "variance": (1, ""), "precision": (1, "inverse")},
    ),
    "LowRankGaussian::new": (
        low_rank,
        None,
        {"mean": (0, ""), "factor": (1, ""), "noise_variances": (2, "")},
    ),
    "MultivariateT::new": (
        t,
        2,
        {"dof": (0, ""), "location": (1, ""), "scale_matrix": (2, ""), "factor": (2, "factor")},
    ),
    "Wishart::from_scale": (
        wishart,
        1,
        {"dof": (0, ""), "scale": (1, ""), "rate": (1, "inverse"), "factor": (1, "factor")},
    ),
    "InverseWishart::new": (
        inverse_wishart,
        1,
        {"dof": (0, ""), "scale": (1, ""), "factor": (1, "factor")},
    ),
    "Dirichlet::new": (dirichlet, None, {"concentrations": (0, "")}),
    "Beta::new": (beta, None, {"a": (0, ""), "b": (1, "")}),
    "Gamma::from_rate": (gamma, None, {"shape": (0, ""), "rate": (1, ""), "scale": (1, "inverse")}),
    "InverseGamma::new": (inverse_gamma, None, {"shape": (0, ""), "scale": (1, "")}),
}


def evaluate(make: str, call: str, *inputs: Any) -> Any:
    formula, matrix, calls = FAMILIES[make]
    values = [dense(x) if i == matrix else x for i, x in enumerate(inputs)]
    if call == "ln_likelihood":
        return formula(*values)
    index, form = calls[call]

    def function(value: Any) -> Real:
        return formula(*values[:index], value, *values[index + 1 :])

    def invert(value: Any) -> Any:
        return nested(lambda x: 1 / x, value)

    if index == matrix:
        return in_form(form, function, values[index])
    if form == "inverse":
        return in_entries(lambda inverse: function(invert(inverse)), invert(values[index]))
    return in_entries(function, values[index])


def member(make: str, args: list[Any], data: list[Any]) -> Iterator[Case]:
    for call in ["ln_likelihood", *FAMILIES[make][2]]:
        scale: Scale = "log" if call == "ln_likelihood" else "relative"
        yield case(make, args, call, [data], partial(evaluate, make, call), scale)


def normals(count: int) -> list[float]:
    return [rng.gauss(0, 1) for _ in range(count)]


def floats(matrix: Any) -> Rows:
    return [[float(x) for x in row] for row in matrix.tolist()]


def root(units: list[float], last: float) -> Any:
    """A dense factor with rows in these units, whose last pivot is `last` of its row."""
    rows = [[*normals(i), rng.uniform(0.5, 2)] for i in range(len(units))]
    rows[-1][-1] *= last
    return mp.diag(units) * mp.matrix(padded(rows))


def held(lower: Any, form: str) -> Any:
    if form == "cholesky":
        return [form, floats(lower)]
    matrix = lower * lower.T
    if form == "inverse_cholesky":
        return [form, floats(mp.cholesky(matrix**-1))]
    return [form, floats(matrix**-1)] if form == "inverse" else floats(matrix)


def draws(centre: list[float], factor: Any, count: int) -> Rows:
    offsets = (factor * mp.matrix(normals(factor.cols)) for _ in range(count))
    return [[float(m + x) for m, x in zip(centre, offset, strict=True)] for offset in offsets]


PLAIN, MIXED = [1.0, 1.0, 1.0], [1e-9, 1.0, 1e9]
FORMS = ["dense", "inverse", "cholesky", "inverse_cholesky"]

# The units, the mean in those units, the last pivot, and the last pivot of the data's own law.
SETTINGS = [
    (PLAIN, 1.0, 1.0, 1.0),
    (MIXED, 1.0, 1.0, 1.0),
    (PLAIN, 1e9, 1.0, 1.0),
    (MIXED, 1.0, 1e-5, 1e-5),
    (PLAIN, 1.0, 1e-5, 1.0),
    (MIXED, 1.0, 1e-5, 1.0),
]


def elliptical_cases() -> Iterator[Case]:
    dofs = iter([0.01, 1.0, 4.5, 30.0, 1e4, 1e8, 1e12, 1e18] * 3)
    for number, (units, size, last, own) in enumerate(SETTINGS):
        for turn, form in enumerate(FORMS):
            lower, mean = root(units, last), [u * size * rng.uniform(1, 2) for u in units]
            source = lower * mp.diag([1, 1, own / last])
            rows = draws(mean, source, [1, 3, 9][(number + turn) % 3])
            yield from member(
                "MultivariateGaussian::from_covariance", [mean, held(lower, form)], rows
            )
            yield from member("MultivariateT::new", [next(dofs), mean, held(lower, form)], rows)
        variances = [u * u * rng.uniform(0.5, 2) for u in units]
        yield from member("DiagonalGaussian::from_variances", [mean, variances], rows)
        yield from member("SphericalGaussian::from_variance", [mean, variances[1]], rows)
    outlying = [[1e200, -3e199, 2e180], [0.3, -1.1, 0.8], [1.7, 0.2, -0.6]]
    for rows in (outlying, outlying[:1]):
        args = [4.5, normals(3), held(root(PLAIN, 1.0), "dense")]
        with mp.workdps(600):
            yield from (
                c for c in member("MultivariateT::new", args, rows) if c["call"] != "location"
            )


def low_rank_cases() -> Iterator[Case]:
    """Ordinary noise, tiny noise on one axis and on all, mixed units, and a large mean."""
    ones = [1.0] * 4
    for units, noise, size, count in [
        (ones, ones, 1.0, 6),
        (ones, [1.0, 1e-7, 1.0, 1.0], 1.0, 6),
        (ones, [1.0, 1e-7, 1.0, 1.0], 1.0, 1),
        (ones, [1e-6] * 4, 1.0, 6),
        ([1e-9, 1.0, 1e3, 1e9], ones, 1.0, 2),
        (ones, ones, 1e9, 6),
    ]:
        mean = [u * size * rng.uniform(1, 2) for u in units]
        factor = [[u * x for x in normals(2)] for u in units]
        deviations = [u * s * rng.uniform(0.5, 2) for u, s in zip(units, noise, strict=True)]
        source = [f + s for f, s in zip(factor, mp.diag(deviations).tolist(), strict=True)]
        args = [mean, factor, [s * s for s in deviations]]
        yield from member("LowRankGaussian::new", args, draws(mean, mp.matrix(source), count))
    args = [normals(4), [normals(2) for _ in range(4)], [1e-12, 2e-12, 3e-12, 4e-12]]
    yield from member("LowRankGaussian::new", args, [normals(4) for _ in range(6)])


def wishart_cases() -> Iterator[Case]:
    settings = [(2.05, PLAIN, 1.0), (7.5, MIXED, 1.0), (7.5, PLAIN, 1e-4), (1e6, MIXED, 1.0)]
    for number, (dof, units, last) in enumerate(
        [*settings, (1e12, MIXED, 1.0), (1e12, PLAIN, 1.0)]
    ):
        lower = root(units, last)
        chis = [
            [math.sqrt(rng.gammavariate(max(dof - i, 1) / 2, 2)) for i in range(3)] for _ in FORMS
        ]
        bartletts = [mp.matrix(padded([[*normals(i), c[i]] for i in range(3)])) for c in chis]
        args = [dof, held(lower, FORMS[(number + 1) % 4])]
        data = [held(lower * a, form) for a, form in zip(bartletts, FORMS, strict=True)]
        yield from member("Wishart::from_scale", args, data)
        data = [held(lower * a**-1, form) for a, form in zip(bartletts, FORMS, strict=True)]
        yield from member("InverseWishart::new", args, data)


def positive_cases() -> Iterator[Case]:
    def gammas(shapes: list[float]) -> list[float]:
        return [max(rng.gammavariate(a, 1), 1e-200) for a in shapes]

    for shape, rate in [
        (0.01, 3.0),
        (0.7, 1e-9),
        (3.5, 1e18),
        (40.0, 0.3),
        (1e6, 2.0),
        (1e12, 1e3),
    ]:
        data = gammas([shape] * 5)
        yield from member("Gamma::from_rate", [shape, rate], [x / rate for x in data])
        yield from member("InverseGamma::new", [shape, rate], [rate / x for x in data])
    yield from member("Gamma::from_rate", [2.5, 1.0], [1e9, 3e9])
    yield from member("Gamma::from_rate", [0.01, 1e-20], [1e-300, 0.4])
    for shapes in [
        [0.7, 2.5, 4.0],
        [0.01, 0.02, 0.05],
        [1e12, 3e12, 2e6],
        [2.0, 1e12, 0.5],
        [0.01, 5.0, 0.02],
        [3.0, 1e18, 1e9],
    ]:
        rows = [[x / sum(row) for x in row] for row in map(gammas, [shapes] * 5)]
        yield from member("Dirichlet::new", [shapes], rows)
        shares = [min(x / (x + y), 1 - 1e-15) for x, y, _ in rows]
        yield from member("Beta::new", [*shapes[:2]], shares)
    yield from member(
        "Dirichlet::new", [[0.5, 0.2, 3.0]], [[0.3, 1e-310, 0.7], [0.2, 0.3, 0.5000004]]
    )


def factor_row(chart: str, y: list[Real]) -> list[Real]:
    """A row of the factor. Its last coordinate is the log of its diagonal entry, or of its length."""
    rest, row = mp.exp(y[-1]), []
    if chart == "from_unconstrained":
        return [*y[:-1], rest]
    for tanh, sech in map(tanh_and_sech, y[:-1]):
        row.append(rest * tanh)
        rest *= sech
    return [*row, rest]


@cache
def tanh_and_sech(y: Real) -> tuple[Real, Real]:
    return mp.tanh(y), mp.sech(y)


def places(chart: str, dim: int) -> list[list[int]]:
    """The coordinates of each row. The index -1 stands for the log of a unit length."""
    if chart == "from_unconstrained":
        return [[i * (i + 1) // 2 + j for j in range(i + 1)] for i in range(dim)]
    if chart == "correlation_from_unconstrained":
        return [[*(i * (i - 1) // 2 + j for j in range(i)), -1] for i in range(dim)]
    return [[*(dim + i * (i - 1) // 2 + j for j in range(i)), i] for i in range(dim)]


def chain(chart: str, call: str, dim: int, y: list[Real], a: list[Real], z: list[Real]) -> Any:
    """The gradient of aᵀLz, or of the log-density at a of the Gaussian of mean z and factor L."""
    coordinates = [[[*y, mp.mpf(0)][k] for k in row] for row in places(chart, dim)]
    lower = [factor_row(chart, row) for row in coordinates]
    gradient: dict[int, Real] = {}

    def linear(i: int, row: list[Real]) -> Real:
        return a[i] * mp.fdot(factor_row(chart, row), z)

    def density(i: int, row: list[Real]) -> Real:
        rows = [*lower[:i], factor_row(chart, row), *lower[i + 1 :]]
        solved: list[Real] = []
        for line, x, mean in zip(rows, a, z, strict=True):
            solved.append((x - mean - mp.fdot(line[:-1], solved)) / line[-1])
        return -mp.log(rows[i][-1]) - mp.fdot(solved, solved) / 2

    for i, row in enumerate(places(chart, dim)):
        function = partial(linear if call == "linear" else density, i)
        gradient |= dict(zip(row, in_entries(function, coordinates[i]), strict=True))
    return [gradient[k] for k in range(len(y))]


def chain_cases() -> Iterator[Case]:
    """At Stan's start, where every coordinate is uniform on (-2, 2)."""
    for prefix in ["", "correlation_", "scaled_correlation_"]:
        chart = f"{prefix}from_unconstrained"
        for call, dim in [("linear", 50), ("density", 20)]:
            length = 1 + max(map(max, places(chart, dim)))
            y, a, z = ([round(rng.uniform(-2, 2), 4) for _ in range(n)] for n in (length, dim, dim))
            yield case(
                f"Spd::{chart}", [dim, y], call, [a, z], partial(chain, chart, call), "relative"
            )


def factor_case(make: str, args: list[Any], data: list[Any]) -> Case:
    return case(make, args, "factor", [data], partial(evaluate, make, "factor"), "relative")


def uneven_cases() -> Iterator[Case]:
    """The factor of a matrix held by its inverse: with one axis far out, and from Stan's start."""
    models: list[tuple[Any, list[float]]] = []
    for far in [1e-9, 1e6, 1e9]:
        models += [(held(root(PLAIN, 1.0), form), [1, 1, far]) for form in FORMS[1::2]]
    for dim in [8, 12]:
        rows = [[*(rng.uniform(-2, 2) for _ in range(i)), rng.uniform(-2, 2)] for i in range(dim)]
        lower = padded([[*row[:-1], math.exp(row[-1])] for row in rows])
        models.append((["inverse_cholesky", lower], [1] * dim))
    for matrix, sizes in models:
        dim = len(sizes)
        mean, spread = [0.0] * dim, mp.diag(sizes)
        for count in [1, dim + 2]:
            rows = draws(mean, spread, count)
            yield factor_case("MultivariateGaussian::from_covariance", [mean, matrix], rows)
            yield factor_case("MultivariateT::new", [1e20, mean, matrix], rows)
        data = [held(spread * root([1.0] * dim, 1.0), "cholesky") for _ in range(2)]
        for make in ["Wishart::from_scale", "InverseWishart::new"]:
            yield factor_case(make, [dim + 1.5, matrix], data)


if __name__ == "__main__":
    groups = [elliptical_cases, low_rank_cases, wishart_cases, positive_cases, chain_cases]
    groups.append(uneven_cases)
    write("gradients.jsonl", (c for group in groups for c in group()))
