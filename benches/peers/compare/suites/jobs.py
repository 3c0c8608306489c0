"""Whole Bayesian jobs, on the code of the examples."""

from collections.abc import Iterator
from dataclasses import replace

from ..model import PYTHON, RIVALS, Cell, Comparison, Job, Suite, least
from ..sides import BATCH_NUMBERS, owned


def cell(job: Job, peer: str, target: float, fixed: bool = False) -> Cell:
    theirs = least(replace(job, program=peer))
    comparison = Comparison("the usual tool", owned(job, fixed), theirs, target)
    return Cell(job.work, job.dim, [comparison], "fixed" if fixed else "")


def cells() -> Iterator[Cell]:
    # The parameters are the number of clusters, and how far their centres reach.
    yield cell(Job("jobs", "mixture round", "", 16, 100_000, (8, 2)), PYTHON, 3)
    for dim, fixed in ((2, False), (4, False), (4, True), (8, False), (16, False)):
        yield cell(Job("jobs", "Gibbs sweep", "", dim, 400, (4, 10)), RIVALS, 10, fixed)
    for dim in (4, 11, 32, 100, 300):
        job = Job("jobs", "regression statistics", "", dim, BATCH_NUMBERS // dim)
        yield cell(job, PYTHON, 1)


SUITES = [
    Suite(
        "jobs",
        "Whole jobs",
        "On one thread. A round of the variational mixture (100,000 points, 8 components) meets "
        "scikit-learn. A sweep of the Gibbs sampler (400 points, 4 clusters) meets the same "
        "sampler on rv, with its caches; both update a cluster only when a point moves, which is "
        "rare here. Regression statistics, for a row of D numbers, meet "
        "NumPy's QR.",
        list(cells()),
    )
]
