"""The ways in which one piece of work can be asked for."""

from collections.abc import Iterator
from itertools import product

from ..model import Cell, Comparison, Job, Side, Suite
from ..sides import (
    BATCH_WORKS,
    FASTEST,
    UNTUNED_SIZES,
    batch,
    buffered,
    fastest_call,
    owned,
    without_answer,
)

PLAIN = "the plain call"
VIEWS = ("row-major view", "block of a matrix", "every other entry")


def near(title: str, ours: Side, plain: Side, dim: int) -> Cell:
    """Two forms should be within 1.3 times of each other, from D = 8."""
    bounds = (1 / 1.3, 1.3) if dim >= 8 else (0, float("inf"))
    return Cell(title, dim, [Comparison(PLAIN, ours, plain, *bounds)])


def form_cells() -> Iterator[Cell]:
    variants = {"density": "precision", "draws": "precision", "statistics": "weighted"}
    for work, variant in variants.items():
        for other in ("rows", variant):
            for dim in sorted((8, *UNTUNED_SIZES)):
                ours, plain = (buffered(batch(work, v, dim)) for v in (other, "columns"))
                if other == "weighted":
                    plain = without_answer(plain)
                yield near(f"{work}, {other}", ours, plain, dim)
    for dim in UNTUNED_SIZES:
        ours, plain = (owned(Job("singles", "single density", v, dim)) for v in ("precision", ""))
        yield near("single density, precision", ours, plain, dim)


def view_cells() -> Iterator[Cell]:
    for work in BATCH_WORKS:
        for view in VIEWS:
            for dim in (5, 21, 100):
                ours, plain = (buffered(batch(work, v, dim)) for v in (view, "columns"))
                yield Cell(f"{work}, {view}", dim, [Comparison(PLAIN, ours, plain)])


def length_cells() -> Iterator[Cell]:
    for work, dim, points in product(BATCH_WORKS, (5, 11, 65), (1, 10, 1000, 1_000_000)):
        # The peers' temporaries for a million large points would run to gigabytes.
        if dim * points > 20_000_000 or (work, points) == ("statistics", 1):
            continue
        job = batch(work, "columns", dim, points)
        for side in (owned,) if work == "statistics" else (owned, buffered):
            comparison = Comparison(FASTEST, side(job), fastest_call(job), 1)
            note = f"N = {points:,}" + (", into a buffer" if side is buffered else "")
            yield Cell(work, dim, [comparison], note)


def structure_cells() -> Iterator[Cell]:
    for work in ("density", "draws"):
        for structure in ("diagonal", "spherical", "t"):
            for dim in (2, 5, 11, 39, 100, 300):
                job = batch(work, structure, dim)
                comparison = Comparison(FASTEST, owned(job), fastest_call(job, structure), 2)
                yield Cell(f"{structure} {work}", dim, [comparison])
    for work in ("matrix Gaussian density", "matrix Gaussian draw"):
        for rows, columns in ((3, 2), (11, 5), (39, 21), (100, 65), (300, 100)):
            job = Job("wisharts", work, dim=rows, points=columns)
            comparison = Comparison(FASTEST, owned(job), fastest_call(job), 2)
            yield Cell(work, rows, [comparison], f"by {columns}")


SUITES = [
    Suite(
        "forms",
        "Rows, precisions and weights",
        "Each form beside our own plain call: by columns, from a covariance, with no weights.",
        list(form_cells()),
    ),
    Suite(
        "views",
        "Strided views",
        "Views of foreign memory beside our own call on a contiguous matrix of columns.",
        list(view_cells()),
    ),
    Suite(
        "lengths",
        "Short and long batches",
        "Time for a point in a batch of N, at a dynamic size. A loop over statrs at a fixed size "
        "allocates nothing, so its like is our `_into` call.",
        list(length_cells()),
    ),
    Suite(
        "structures",
        "Diagonal, spherical, t and matrix Gaussian",
        "Time for a point in a batch of a million numbers, or for one matrix, at a dynamic size.",
        list(structure_cells()),
    ),
]
