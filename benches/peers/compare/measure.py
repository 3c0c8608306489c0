"""Builds the Rust programs, and puts every job to its program."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path

from . import peers
from .model import PYTHON, RIVALS, Job, Results, Timing

WORKSPACE = Path(__file__).parent.parent
SAVED_PEERS = WORKSPACE / "target" / "peer-times.json"


def build(jobs: Iterable[Job], fixed_sizes: bool) -> None:
    """Build only the programs that `jobs` need."""
    programs = {job.program for job in jobs}
    command = ["cargo", "build", "--release", "--quiet", "--package"]
    if RIVALS in programs:
        subprocess.run([*command, RIVALS], cwd=WORKSPACE, check=True)
    if binaries := [f"--bin={name}" for name in programs - {RIVALS, PYTHON}]:
        features = [] if fixed_sizes else ["--no-default-features"]
        subprocess.run([*command, "ours", *binaries, *features], cwd=WORKSPACE, check=True)


class Programs(ExitStack):
    """The running programs: one process for each binary, thread count and SIMD level."""

    def __init__(self) -> None:
        super().__init__()
        self.processes: dict[tuple[str, int, str], subprocess.Popen[str]] = {}

    def process(self, job: Job) -> "subprocess.Popen[str]":
        key = (job.program, job.threads, job.simd)
        if key not in self.processes:
            environment = os.environ | {"RAYON_NUM_THREADS": str(job.threads)}
            if job.simd:
                environment["BARTLETT_SIMD"] = job.simd
            binary = WORKSPACE / "target" / "release" / job.program
            pipe = subprocess.PIPE
            process = subprocess.Popen(binary, stdin=pipe, stdout=pipe, text=True, env=environment)
            self.processes[key] = self.enter_context(process)
        return self.processes[key]

    def run(self, job: Job, seconds: float) -> list[Timing]:
        if job.program == PYTHON:
            return peers.run(job, seconds)
        process = self.process(job)
        assert process.stdin and process.stdout
        request = (job.work, job.variant, job.dim, job.points, seconds, *job.parameters)
        print(*request, sep="\t", file=process.stdin, flush=True)
        timings: list[Timing] = []
        for line in process.stdout:
            if line == "\n":
                return timings
            call, fixed, value, answer = line.split("\t")
            timings.append(Timing(call, fixed == "true", float(value), float(answer)))
        raise SystemExit(f"{job.program} stopped at {job}")


def measure(jobs: list[Job], rounds: int, seconds: float) -> dict[Job, list[Timing]]:
    """Each call's least time over `rounds` passes.

    The jobs of one work and size run back to back, so that drift touches all sides alike.
    """
    ordered = sorted(jobs, key=lambda job: (job.work, job.dim, job.parameters))
    results: dict[Job, list[Timing]] = {}
    with Programs() as programs:
        for number in range(1, rounds + 1):
            for done, job in enumerate(ordered):
                if sys.stderr.isatty():
                    print(f"pass {number}: {done} of {len(jobs)}", end="  \r", file=sys.stderr)
                timings = programs.run(job, seconds)
                results[job] = [
                    replace(new, value=min(new.value, old.value))
                    for new, old in zip(timings, results.get(job, timings), strict=True)
                ]
    return results


def load_peers() -> dict[Job, list[Timing]]:
    """The peers' times from earlier runs."""
    saved = json.loads(SAVED_PEERS.read_text()) if SAVED_PEERS.exists() else []
    return {
        Job(**job | {"parameters": tuple(job["parameters"])}): [Timing(**t) for t in timings]
        for job, timings in saved
    }


def save_peers(results: Results) -> None:
    merged = load_peers() | {job: timings for job, timings in results.items() if job.is_peer}
    rows = [(asdict(job), [asdict(t) for t in timings]) for job, timings in merged.items()]
    SAVED_PEERS.parent.mkdir(exist_ok=True)
    SAVED_PEERS.write_text(json.dumps(rows))
