"""Mixtures, on groups that overlap and on groups that lie apart."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ..model import PYTHON, RIVALS, Cell, Comparison, Job, Suite, least

# The covariance, D, K, N, and the target beside scikit-learn.
MODELS = [
    ("full", 2, 5, 50_000, 10),
    ("full", 7, 10, 20_000, 10),
    ("full", 16, 8, 20_000, 10),
    ("full", 70, 6, 10_000, 3),
    ("diagonal", 5, 6, 50_000, 10),
    ("diagonal", 16, 32, 20_000, 10),
    ("diagonal", 39, 200, 10_000, 3),
    ("diagonal", 120, 48, 10_000, 1.5),
    ("spherical", 13, 10, 20_000, 10),
]

# Centres lie about four fifths of this many standard deviations apart.
GROUPS = {"overlapping": 2.0, "separated": 25.0}


def cells() -> Iterator[Cell]:
    for variant, dim, count, points, target in MODELS:
        for groups, distance in GROUPS.items():
            base = Job("mixtures", "", variant, dim, points, (count, distance / math.sqrt(dim)))
            note = f"{variant}, K = {count}, {groups}"
            peers = [
                ("mixture density", "scikit-learn", PYTHON, target),
                ("mixture E-step", "scikit-learn", PYTHON, target),
            ]
            if variant != "spherical" and dim >= 16:
                least_ratio = 1 if variant == "full" else 0.6
                peers.append(("statistics from responsibilities", "products", PYTHON, least_ratio))
            if variant == "full":
                peers.append(("mixture responsibilities", "linfa-clustering", RIVALS, 2))
            for work, name, program, ratio in peers:
                job = replace(base, work=work)
                theirs = least(replace(job, program=program))
                yield Cell(work, dim, [Comparison(name, least(job), theirs, ratio)], note)


def own_cells() -> Iterator[Cell]:
    for variant, dim, count in (("full", 2, 5), ("full", 16, 8), ("diagonal", 39, 200)):
        for work in ("mixture density", "mixture E-step"):
            job = Job("mixtures", work, variant, dim, 100_000, (count, 2 / math.sqrt(dim)))
            comparison = Comparison("one thread", least(replace(job, threads=2)), least(job), 1.6)
            yield Cell(f"{work}, two threads", dim, [comparison], f"{variant}, K = {count}")
    for variant, dim in (("full", 4), ("full", 16), ("full", 39), ("full", 100), ("diagonal", 39)):
        job = Job("mixtures", "weighted statistics", variant, dim, 1_000_000 // dim, (1, 0))
        sparse = least(replace(job, parameters=(100, 0)))
        comparison = Comparison("no weight 0", sparse, least(job), 2.5)
        yield Cell("statistics, 99% of the weights 0", dim, [comparison], variant)


SUITES = [
    Suite(
        "mixtures",
        "Mixtures",
        "For each point, on one thread. The E-step includes the statistics. The products are a "
        "`dsyrk` for each full component, or one `dgemm` by [x, x²] for all the diagonal ones.",
        list(cells()),
    ),
    Suite(
        "mixture-scaling",
        "Mixtures beside themselves",
        "For each point: what a second thread gains, and what weights of zero save.",
        list(own_cells()),
    ),
]
