"""Log-likelihoods with their gradients in the parameters, beside JAX."""

from dataclasses import replace

from ..model import PYTHON, Cell, Comparison, Job, Suite, least

SIZES = (3, 13, 39, 90, 200)


def cell(work: str, dim: int, points: int, target: float = 0, rank: int = 0) -> Cell:
    job = Job("gradients", work, dim=dim, points=points, parameters=(rank,))
    comparison = Comparison("JAX", least(job), least(replace(job, program=PYTHON)), target)
    return Cell(work, dim, [comparison], f"N = {points}" + (f", k = {rank}" if rank else ""))


WORKS = (
    "Gaussian, in the factor",
    "Gaussian, in the covariance",
    "Gaussian, from statistics",
    "t, in the factor",
)

SUITES = [
    Suite(
        "gradients",
        "Gradients in the parameters",
        "One step of a sampler: build the family, and take the log-likelihood and its gradient in "
        "every parameter. JAX is compiled, in double precision, on one thread. From statistics it "
        "is handed a root of the scatter, which bartlett finds once and keeps.",
        [
            *(cell(work, dim, 2000, 6 if dim < 100 else 3) for work in WORKS for dim in SIZES),
            *(cell(work, dim, 200, 6) for work in WORKS[::3] for dim in (13, 39, 90)),
            cell("one point, in the factor", 700, 1, 0.5),
            cell("one point, in the covariance", 700, 1),
            *(cell("diagonal Gaussian", dim, 2000) for dim in (13, 200)),
            *(cell("low-rank Gaussian", d, 2000, rank=k) for d, k in [(39, 5), (1000, 20)]),
            *(cell("Wishart", dim, 20) for dim in (3, 39)),
            *(cell("Dirichlet", dim, 2000) for dim in (3, 39)),
        ],
    )
]
