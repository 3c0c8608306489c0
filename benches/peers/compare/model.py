"""What a suite is made of: jobs that are measured, and cells that compare their results."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

RIVALS = "rivals"
PYTHON = "python"


@dataclass(frozen=True)
class Job:
    """One request to one program: `RIVALS`, `PYTHON`, or a binary of the package `ours`."""

    program: str
    work: str
    variant: str = ""
    dim: int = 1
    points: int = 1
    parameters: tuple[float, ...] = ()
    threads: int = 1
    simd: str = ""

    @property
    def is_peer(self) -> bool:
        return self.program in (RIVALS, PYTHON)


@dataclass(frozen=True)
class Timing:
    """One timed call of a job. The value is in nanoseconds, unless its suite says otherwise."""

    call: str
    fixed: bool
    value: float
    answer: float = math.nan

    @property
    def is_into(self) -> bool:
        return "_into" in self.call

    @property
    def is_blas(self) -> bool:
        return self.call.startswith("BLAS")


Results = Mapping[Job, list[Timing]]


@dataclass(frozen=True)
class Side:
    """One side of a comparison: the jobs that it needs, and the timing that it takes from them."""

    jobs: tuple[Job, ...]
    pick: Callable[[Results], Timing | None]


def least(*jobs: Job, where: Callable[[Timing], bool] = lambda _: True) -> Side:
    """The fastest of the calls of `jobs` that `where` admits."""

    def pick(results: Results) -> Timing | None:
        timings = (timing for job in jobs for timing in results[job] if where(timing))
        return min(timings, key=lambda timing: timing.value, default=None)

    return Side(jobs, pick)


@dataclass(frozen=True)
class Comparison:
    """The ratio `theirs / ours`, which meets its target if it lies from `target` to `ceiling`."""

    baseline: str
    ours: Side
    theirs: Side
    target: float = 0.0
    ceiling: float = math.inf
    # Leaves the cell out of the mean and the targets if the peer's answer differs from ours.
    needs_digits: bool = False


@dataclass(frozen=True)
class Cell:
    """One row of a table. It is left out if our side has no such call, as at most fixed sizes."""

    work: str
    size: int
    comparisons: list[Comparison]
    note: str = ""

    @property
    def label(self) -> str:
        return f"{self.size}, {self.note}" if self.note else str(self.size)


@dataclass(frozen=True)
class Suite:
    """One table."""

    name: str
    title: str
    description: str
    cells: list[Cell]
    mean_targets: dict[str, float] = field(default_factory=dict)
    size_heading: str = "D"
    unit: str = "ns"

    def jobs(self) -> Iterator[Job]:
        for cell in self.cells:
            for comparison in cell.comparisons:
                yield from comparison.ours.jobs
                yield from comparison.theirs.jobs
