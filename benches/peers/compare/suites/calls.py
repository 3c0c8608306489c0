"""The calls that no other suite times, and those that change running statistics."""

from collections.abc import Iterator
from dataclasses import replace

from ..model import PYTHON, Cell, Comparison, Job, Suite, least
from ..peers.calls import GROUPS
from ..sides import BATCH_NUMBERS

# Each small call, its size, the call that it is timed beside, and the most that it may cost of that.
SMALL_CALLS = (
    ("diagonal expected_ln_likelihood", 39, "diagonal ln_pdf", 2.0),
    ("full expected_ln_likelihood", 13, "full ln_pdf", 4.0),
    ("DiagonalStats::push_weighted", 39, "a Welford loop", 5.0),
    ("GaussianGamma::observe", 1, "GaussianWishart::observe", 1.1),
)


def other_cells() -> Iterator[Cell]:
    for work in GROUPS:
        for dim in (5, 200):
            job = Job("calls", work, dim=dim, points=200_000 // dim)
            theirs = least(replace(job, program=PYTHON))
            yield Cell(work, dim, [Comparison("NumPy", least(job), theirs, 0.5)])


def running_cells() -> Iterator[Cell]:
    def cell(name: str, ours: Job, theirs: Job, most: float) -> Cell:
        comparison = Comparison("the plain case", least(ours), least(theirs), 1 / most)
        return Cell(name, ours.dim, [comparison])

    for work, dim, beside, most in SMALL_CALLS:
        yield cell(work, Job("running", work, dim=dim), Job("running", beside, dim=dim), most)
    for dim in (2, 5, 13, 39, 100, 512):
        plain = Job("running", "batch", dim=dim, points=max(BATCH_NUMBERS // dim, 4 * dim))
        for variant, most in (("timestamps", 1.15), ("collinear", 6.0)):
            yield cell(f"a batch, {variant}", replace(plain, variant=variant), plain, most)
    for dim in (2, 8, 32, 100):
        plain = Job("running", "Gibbs step", dim=dim, points=max(200, 3 * dim))
        for variant in ("moving", "collinear"):
            yield cell(f"a Gibbs step, {variant}", replace(plain, variant=variant), plain, 1e9)


SUITES = [
    Suite(
        "calls",
        "The other calls",
        "Time for a call, beside the line of NumPy or SciPy that does its work. That is given "
        "dense matrices and factors ready made, and checks nothing. A batch has 200,000 numbers.",
        list(other_cells()),
    ),
    Suite(
        "running",
        "Small calls and running statistics",
        "Each beside a simpler call of ours, or the same call on well-conditioned rows near zero "
        "that go straight back.",
        list(running_cells()),
    ),
]
