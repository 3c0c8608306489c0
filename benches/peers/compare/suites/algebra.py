"""The operations that take a factor to a new one."""

from dataclasses import replace

from ..model import PYTHON, Cell, Comparison, Job, Suite, least

WORKS = (
    "marginal",
    "conditional",
    "affine",
    "propagate",
    "plus",
    "product",
    "update_linear",
    "kl_divergence",
    "factor of an inverse",
    "variances from a precision",
    "posterior",
    "matrix t density",
)


def cell(work: str, dim: int) -> Cell:
    job = Job("algebra", work, dim=dim)
    theirs = least(replace(job, program=PYTHON))
    return Cell(work, dim, [Comparison("the dense formula", least(job), theirs, 1)])


SUITES = [
    Suite(
        "algebra",
        "Gaussian algebra",
        "Half of the axes are kept, given or measured. The peer is the textbook's formula for the "
        "dense covariance in NumPy, and then its factor, or SciPy's matrix t.",
        [cell(work, dim) for work in WORKS for dim in (5, 21, 100, 300)],
    )
]
