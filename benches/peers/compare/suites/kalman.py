"""Kalman filters and smoothers, and EM over missing entries."""

from dataclasses import replace

from ..model import PYTHON, RIVALS, Cell, Comparison, Job, Suite, least


def step(variant: str, dim: int) -> Cell:
    job = Job("kalman", "filter step", variant, dim, 500)
    peer = replace(job, program=RIVALS)
    default = least(peer, where=lambda timing: "Joseph" in timing.call)
    comparisons = [
        Comparison("its default", least(job), default, 1),
        Comparison("its fastest", least(job), least(peer)),
    ]
    return Cell(f"step, {variant}", dim, comparisons)


def series(work: str, variant: str, dim: int) -> Cell:
    job = Job("kalman", work, variant, dim, 500)
    theirs = least(replace(job, program=PYTHON))
    comparison = Comparison("statsmodels", least(job), theirs, 2 if dim <= 16 else 1)
    return Cell(f"{work}, {variant}", dim, [comparison])


def em_round(dim: int, count: int, patterns: int) -> Cell:
    job = Job("kalman", "EM round", "", dim, count, (patterns,))
    comparison = Comparison("NumPy", least(job), least(replace(job, program=PYTHON)), 3)
    return Cell(f"EM round, {patterns} patterns in {count} rows", dim, [comparison])


SUITES = [
    Suite(
        "kalman-step",
        "A Kalman step at a fixed size",
        "One prediction and one update of D states by D/2 readings, beside adskalman's covariance "
        "form. Ours also gives the likelihood.",
        [step(variant, dim) for variant in ("dense", "singular") for dim in (*range(2, 10), 13)],
    ),
    Suite(
        "kalman",
        "Whole series with gaps",
        "For each of 500 times, at a dynamic size, with 5% of the readings missing. The smoother "
        "and the path draw include their filter.",
        [
            series(work, variant, dim)
            for work in ("filter", "smoother", "path draw")
            for variant in ("dense", "season", "ARMA")
            for dim in (4, 6, 8, 13, 16, 48)
        ],
    ),
    Suite(
        "missing",
        "EM over missing entries",
        "For each row, with a fifth of the entries missing. NumPy's rows are grouped by pattern "
        "beforehand, and ours are not.",
        [
            em_round(dim, count, patterns)
            for count, patterns in ((50_000, 10), (50_000, 300), (2000, 2000))
            for dim in (6, 20, 60)
        ],
    ),
]
