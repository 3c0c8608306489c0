"""Draws from truncated Gaussians."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ..model import PYTHON, Cell, Comparison, Job, Suite, least

INTERVALS = [(0, math.inf), (-1, 2), (0.5, 0.6), (8, math.inf), (50, 51)]


def cell(job: Job, peer: str, target: float, note: str) -> Cell:
    comparison = Comparison(peer, least(job), least(replace(job, program=PYTHON)), target)
    return Cell(job.work, job.dim, [comparison], note)


def scalar_cells() -> Iterator[Cell]:
    for lower, upper in INTERVALS:
        job = Job("truncation", "truncated draw", points=20_000, parameters=(lower, upper))
        yield cell(job, "SciPy", 3, f"from {lower} to {upper}")


def sweep_cells() -> Iterator[Cell]:
    for variant, dim in product(("orthant", "two-sided"), (5, 13, 30)):
        yield cell(Job("truncation", "truncated sweep", variant, dim), "tmvtnorm", 2, variant)


SUITES = [
    Suite(
        "truncated-draws",
        "A truncated Gaussian, built and drawn once",
        "SciPy's time is for one draw of a batch, with one mean or many, whichever is faster.",
        list(scalar_cells()),
    ),
    Suite(
        "truncated-sweeps",
        "A Gibbs sweep in a box",
        "The peer is R's tmvtnorm, if it is installed. Its time is for one sweep of a long chain.",
        list(sweep_cells()),
    ),
]
