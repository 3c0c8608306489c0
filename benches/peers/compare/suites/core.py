"""The headline cells: the full Gaussian, its statistics, its prior and the Wisharts."""

from collections.abc import Iterator
from dataclasses import replace

from ..model import Cell, Comparison, Job, Suite
from ..sides import (
    BLAS,
    FASTEST,
    UNTUNED_SIZES,
    batch,
    buffered,
    fastest_call,
    hand_blas,
    owned,
)

SIZES = sorted((2, 3, 4, 8, 13, 32, 128, 512, *UNTUNED_SIZES))
WISHART_SIZES = (3, 5, 10, 21, 39, 50, 65, 100, 200, 300)
WISHART_WORKS = (
    "Wishart draw",
    "inverse Wishart draw",
    "Wishart density",
    "inverse Wishart density",
)

# Below this, a single call through Python times only the interpreter.
LEAST_SINGLE_BLAS = 64


def jobs() -> Iterator[tuple[str, Job]]:
    for title, work, variant in (
        ("batch density, columns", "density", "columns"),
        ("batch density, rows", "density", "rows"),
        ("batch density, from a precision", "density", "precision"),
        ("batch of draws", "draws", "columns"),
        ("statistics", "statistics", "columns"),
    ):
        yield from ((title, batch(work, variant, dim)) for dim in SIZES)
    for work in ("single density", "construction"):
        yield from ((work, Job("singles", work, dim=dim)) for dim in SIZES)
    for dim in (dim for dim in SIZES if dim <= 128):
        yield "Gibbs step", Job("singles", "Gibbs step", dim=dim, points=100 + 2 * dim)
    for work in WISHART_WORKS:
        yield from ((work, Job("wisharts", work, dim=dim)) for dim in WISHART_SIZES)


def target(job: Job) -> float:
    """Twice the fastest call, but where a peer is already near the hardware's limit."""
    large_statistics = job.work == "statistics" and job.dim >= 100
    tiny_call = job.work in ("construction", "single density") and job.dim <= 3
    return 1 if large_statistics or tiny_call else 2


def has_blas(job: Job) -> bool:
    return job.program == "batches" or (job.dim >= LEAST_SINGLE_BLAS and job.work != "Gibbs step")


def core_cell(title: str, job: Job, fixed: bool) -> Cell:
    comparisons = [Comparison(FASTEST, owned(job, fixed), fastest_call(job), target(job))]
    if has_blas(job):
        comparisons.append(Comparison(BLAS, buffered(job, fixed), hand_blas(job), 1))
    return Cell(title, job.dim, comparisons, "fixed" if fixed else "")


def avx2_cell(title: str, job: Job, fixed: bool) -> Cell:
    ours = owned(replace(job, simd="avx2"), fixed)
    comparison = Comparison(FASTEST, ours, fastest_call(job))
    return Cell(title, job.dim, [comparison], "fixed" if fixed else "")


SUITES = [
    Suite(
        "core",
        "The core cells",
        "Time for a point or a call, on one thread. A batch holds a million numbers. The fastest "
        "call is the best of statrs (fixed and dynamic sizes), rv, SciPy and `numpy.cov`, whether "
        "our size is fixed or not, and meets our call that returns its result. Hand BLAS writes "
        "into buffers, and meets our `_into` call. The Gibbs step is `forget`, `ln_predictive` "
        "and `observe`. Wishart draws are made dense, and Wishart densities factor a dense point.",
        [core_cell(title, job, fixed) for title, job in jobs() for fixed in (False, True)],
        {FASTEST: 5, BLAS: 2},
    ),
    Suite(
        "avx2",
        "Held to AVX2",
        "The core cells with `BARTLETT_SIMD=avx2`. The peers keep all that the processor offers.",
        [avx2_cell(title, job, fixed) for title, job in jobs() for fixed in (False, True)],
        {FASTEST: 3},
    ),
]
