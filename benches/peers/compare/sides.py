"""The sizes and the sides that several suites share."""

import math
from dataclasses import replace

from .model import PYTHON, RIVALS, Job, Side, least

BATCH_NUMBERS = 1_000_000
BATCH_WORKS = ("density", "draws", "statistics")

# Sizes that no kernel is tuned to.
UNTUNED_SIZES = (5, 11, 21, 39, 65, 100, 300, 1000)

FASTEST = "the fastest call"
BLAS = "hand BLAS"


def batch(work: str, variant: str, dim: int, points: int = 0) -> Job:
    """Our job on a batch, by default of a million numbers."""
    return Job("batches", work, variant, dim, points or BATCH_NUMBERS // dim)


def owned(job: Job, fixed: bool = False) -> Side:
    """Our call that returns its result."""
    return least(job, where=lambda timing: timing.fixed == fixed and not timing.is_into)


def buffered(job: Job, fixed: bool = False) -> Side:
    """Our `_into` call, where the work has one."""
    has_into = job.work in ("density", "draws")
    return least(job, where=lambda timing: timing.fixed == fixed and timing.is_into == has_into)


def peer_jobs(job: Job, variant: str = "") -> tuple[Job, Job]:
    """The same work for the peers, who take it in whichever layout and form suits them."""
    plain = replace(job, variant=variant, threads=1, simd="")
    return replace(plain, program=RIVALS), replace(plain, program=PYTHON)


def fastest_call(job: Job, variant: str = "") -> Side:
    return least(*peer_jobs(job, variant), where=lambda timing: not timing.is_blas)


def hand_blas(job: Job) -> Side:
    return least(*peer_jobs(job), where=lambda timing: timing.is_blas)


def without_answer(side: Side) -> Side:
    """For a baseline that computes something other than we do."""
    return Side(side.jobs, lambda r: replace(t, answer=math.nan) if (t := side.pick(r)) else None)
