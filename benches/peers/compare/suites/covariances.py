"""Low-rank and degenerate Gaussians, and box probabilities."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ..model import PYTHON, Cell, Comparison, Job, Side, Suite, Timing, least

LOW_RANKS = [(5, 2), (39, 5), (100, 10), (1000, 20), (10_000, 50), (100_000, 20)]
DEGENERATE_RANKS = [(3, 2), (13, 12), (39, 10), (100, 50), (300, 299)]
BOXES = [(5, 1e-4), (5, 1e-6), (20, 1e-3), (20, 1e-5)]


def batch_cells(family: str, shapes: list[tuple[int, int]], target: float) -> Iterator[Cell]:
    for call, (dim, rank) in product(("density", "draws"), shapes):
        job = Job("covariances", f"{family} {call}", "columns", dim, max(10**6 // dim, 32), (rank,))
        columns, rows = least(job), least(replace(job, variant="rows"))
        theirs = least(replace(job, program=PYTHON, variant=""))
        comparisons = [
            Comparison("the peer", columns, theirs, target),
            Comparison("by columns", rows, columns, 1 / 1.3),
        ]
        yield Cell(job.work, dim, comparisons, f"k = {rank}")


def construction_cells() -> Iterator[Cell]:
    for dim, rank in LOW_RANKS:
        job = Job("covariances", "low-rank construction", dim=dim, parameters=(rank,))
        comparison = Comparison("the peer", least(job), least(replace(job, program=PYTHON)))
        yield Cell(job.work, dim, [comparison], f"k = {rank}")


def box_cells() -> Iterator[Cell]:
    for variant, (dim, tolerance) in product(("one-sided", "two-sided"), BOXES):
        job = Job("covariances", "box", variant, dim, parameters=(tolerance,))
        comparison = Comparison("SciPy", least(job), least(replace(job, program=PYTHON)), 2)
        yield Cell(f"{variant} box", dim, [comparison], f"± {tolerance:.0e}")


MEMORY = Comparison(
    "three factors",
    least(Job("low_rank_memory", "memory", dim=100_000, points=32, parameters=(20,))),
    Side((), lambda _: Timing("", False, 3 * 8 * 100_000 * 20)),
    target=1,
)

SUITES = [
    Suite(
        "low-rank",
        "Low-rank Gaussians",
        "SciPy has none, so the peer is Woodbury's formula in NumPy, which does half the arithmetic "
        "and loses its digits when the diagonal is small. Rows are set against our own columns.",
        [*construction_cells(), *batch_cells("low-rank", LOW_RANKS, 1)],
    ),
    Suite(
        "low-rank-memory",
        "The memory of a low-rank Gaussian",
        "The most heap that it holds, its copy of the factor and its batch scratch included.",
        [Cell("memory", 100_000, [MEMORY], "k = 20")],
        unit="bytes",
    ),
    Suite(
        "degenerate",
        "Degenerate Gaussians",
        "Points on a subspace of dimension k. Rows are set against our own columns.",
        list(batch_cells("degenerate", DEGENERATE_RANKS, 2)),
    ),
    Suite(
        "boxes",
        "Box probabilities",
        "The time to reach a tolerance, averaged over four seeds. bartlett stops when four "
        "standard errors are within it, and SciPy when three are.",
        list(box_cells()),
    ),
]
