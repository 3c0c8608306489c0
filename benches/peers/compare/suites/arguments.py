"""Batches as users hold them, and a Gaussian that scores one point."""

from collections.abc import Iterator
from itertools import product

from ..model import Cell, Comparison, Job, Suite, least
from ..sides import BATCH_NUMBERS

# Each holding, the one that it is timed beside, and the least ratio that it should reach.
HOLDINGS = (
    ("f32 rows", "rows", 1 / 1.3),
    ("f32 array", "array", 1 / 1.3),
    ("sliced array", "array", 0.0),
    ("vectors", "array", 0.0),
)


def holding_cells() -> Iterator[Cell]:
    works, sizes = ("density", "diagonal density", "statistics"), (2, 5, 13, 39, 100)
    for work, (holding, plain, target), dim in product(works, HOLDINGS, sizes):
        jobs = (Job("arguments", work, v, dim, BATCH_NUMBERS // dim) for v in (holding, plain))
        ours, theirs = map(least, jobs)
        yield Cell(f"{work}, {holding}", dim, [Comparison("dense f64", ours, theirs, target)])


def one_point_cells() -> Iterator[Cell]:
    for dim in (200, 450, 900):
        ours, theirs = (
            least(Job("arguments", "one point", v, dim)) for v in ("ln_pdf", "gradient")
        )
        comparison = Comparison("with the gradient", ours, theirs, 1 / 1.25)
        yield Cell("building and scoring", dim, [comparison])


SUITES = [
    Suite(
        "holdings",
        "f32, arrays and lists",
        "Time for a point, beside the same call on contiguous `f64` in the same order.",
        list(holding_cells()),
    ),
    Suite(
        "one-point",
        "One point for each matrix",
        "Building a Gaussian and scoring one point, as a Gaussian process does.",
        list(one_point_cells()),
    ),
]
