"""The timer for Python, which follows the one in `protocol/src/lib.rs`."""

import math
import time
import timeit
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ..model import Job, Timing

T = TypeVar("T")

SHORTEST_REPEAT = 1e-4


class Bench:
    """One job, and the measurements made for it."""

    def __init__(self, job: Job, seconds: float) -> None:
        self.job, self.dim, self.points = job, job.dim, job.points
        self.seconds = seconds
        self.timings: list[Timing] = []

    def time(self, call: str, count: int, run: Callable[[], T]) -> T:
        """Record the least nanoseconds for each of `count` points, and return the first result."""
        first = run()
        timer, runs, repeats, least = timeit.Timer(run), 1, 0, math.inf
        begun = time.perf_counter()
        while not repeats or time.perf_counter() - begun < self.seconds * (8 if repeats < 3 else 1):
            elapsed = timer.timeit(runs)
            if elapsed < SHORTEST_REPEAT:
                runs *= 2
            else:
                repeats += 1
                least = min(least, elapsed / runs)
        self.record(call, 1e9 * least / count)
        return first

    def record(self, call: str, value: float) -> None:
        self.timings.append(Timing(call, False, value))

    def answer(self, answer: float) -> None:
        """Note what the last timed call computed."""
        self.timings[-1] = replace(self.timings[-1], answer=float(answer))


Peer = Callable[[Bench], None]
PEERS: defaultdict[tuple[str, str], list[Peer]] = defaultdict(list)


def peer(work: str, *variants: str) -> Callable[[Peer], Peer]:
    """Register a function as a peer for `work`."""

    def register(function: Peer) -> Peer:
        for variant in variants or [""]:
            PEERS[work, variant].append(function)
        return function

    return register
