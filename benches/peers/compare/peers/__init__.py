"""The sides that Python times. Every module here registers its own with `bench.peer`."""

import importlib
import pkgutil

from ..model import Job, Timing
from .bench import PEERS, Bench

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")


def run(job: Job, seconds: float) -> list[Timing]:
    bench = Bench(job, seconds)
    for function in PEERS[job.work, job.variant]:
        function(bench)
    return bench.timings
