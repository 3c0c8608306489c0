"""Our calls against their own smaller runs, and against the machine."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ..model import PYTHON, Cell, Comparison, Job, Results, Side, Suite, Timing, least
from ..sides import BATCH_WORKS, batch, buffered, without_answer

PEAK = Job("machine", "arithmetic")
CACHED = Job("machine", "reading", points=1_000_000)
MEMORY = Job("machine", "reading", points=50_000_000)


def thread_cells() -> Iterator[Cell]:
    def cell(job: Job, target: float, note: str = "") -> Cell:
        two = buffered(replace(job, threads=2))
        return Cell(job.work, job.dim, [Comparison("one thread", two, buffered(job), target)], note)

    for work in BATCH_WORKS:
        for dim in (32, 39, 65, 100, 300, 1000):
            # Normals come from the caller's generator in series, so draws have no target.
            yield cell(batch(work, "columns", dim), 0 if work == "draws" else 1.6)
        for dim, points in ((5, 10), (5, 1000), (39, 10)):
            yield cell(batch(work, "columns", dim, points), 0.9, f"N = {points:,}")


def growth_cells(program: str, target: float, *lengths: int) -> Iterator[Cell]:
    for work, dim, numbers in product(BATCH_WORKS, (5, 39, 300), lengths):
        job = replace(batch(work, "columns", dim, numbers // dim), program=program)
        shorter = without_answer(buffered(replace(job, points=job.points // 10)))
        comparison = Comparison("a tenth of the points", buffered(job), shorter, target)
        yield Cell(work, dim, [comparison], f"N = {job.points:,}")


def limit(flops: float, numbers: float, reading: Job) -> Side:
    """The time that the arithmetic alone, or the reading alone, would take at its peak rate."""

    def pick(results: Results) -> Timing:
        per_flop, per_byte = results[PEAK][0].value, results[reading][0].value
        return max(
            Timing(f"at {1 / per_flop:.1f} GFLOP/s", False, flops * per_flop),
            Timing(f"at {1 / per_byte:.1f} GB/s", False, 8 * numbers * per_byte),
            key=lambda timing: timing.value,
        )

    return Side((PEAK, reading), pick)


def hardware_cells() -> Iterator[Cell]:
    def cell(job: Job, bound: Side, note: str = "") -> Cell:
        return Cell(job.work, job.dim, [Comparison("the limit", buffered(job), bound)], note)

    for work in BATCH_WORKS:
        # A triangular product, with the mean; the density also sums squares, and stores one number.
        passes, stored = (3, 1) if work == "density" else (2, 0)
        for dim in (2, 8, 32, 128, 512, 1000):
            bound = limit(dim * (dim + passes), dim + stored, CACHED)
            yield cell(batch(work, "columns", dim), bound)
        job = batch(work, "columns", 5, 2_000_000)
        yield cell(job, limit(5 * (5 + passes), 5 + stored, MEMORY), "from memory")
    for dim in (32, 128, 512, 1000):
        yield cell(Job("singles", "construction", dim=dim), limit(dim**3 / 3, dim**2, CACHED))


BUILD = Comparison(
    "the budget",
    least(Job(PYTHON, "clean build")),
    Side((), lambda _: Timing("", False, 90)),
    target=1,
)

SUITES = [
    Suite(
        "threads",
        "Two threads",
        "A batch of a million numbers, or of N points, on two threads and on one. A small call "
        "should cost the same on both, to within the noise of a tenth.",
        list(thread_cells()),
    ),
    Suite(
        "growth",
        "Ten times the points",
        "Time for a point in a batch of N. A million numbers fit the last-level cache, and ten "
        "million come from memory.",
        list(growth_cells("batches", 10 / 11, 1_000_000, 10_000_000)),
    ),
    Suite(
        "scratch",
        "Scratch memory",
        "The most heap that a call holds, in a batch of N.",
        list(growth_cells("scratch", 1, 10_000_000)),
        unit="bytes",
    ),
    Suite(
        "hardware",
        "The fraction of the hardware's limit",
        "The limit is the longer of two times on one core, at rates measured in this run: the "
        "multiplications and additions that the work needs, or one pass over its data. A batch of "
        "a million numbers fits the last-level cache. Making normals is not counted.",
        list(hardware_cells()),
    ),
    Suite(
        "build",
        "A clean build",
        "A release build of `benches/peers/small` and all that it depends on, and its size.",
        [Cell("clean build", 3, [BUILD])],
        unit="s",
    ),
]
