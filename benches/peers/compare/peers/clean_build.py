"""The cost of building the package `small` from nothing."""

import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from .bench import Bench, peer

MANIFEST = Path(__file__).parents[2] / "small" / "Cargo.toml"


@cache
def build_once() -> tuple[float, int]:
    """Seconds, downloads apart, and the bytes of the program."""
    subprocess.run(["cargo", "fetch", "--quiet", "--manifest-path", MANIFEST], check=True)
    with tempfile.TemporaryDirectory() as target:
        command = ["cargo", "build", "--release", "--quiet", "--target-dir", target]
        start = time.perf_counter()
        subprocess.run([*command, "--manifest-path", str(MANIFEST)], check=True)
        return time.perf_counter() - start, Path(target, "release", "small").stat().st_size


@peer("clean build")
def clean_build(bench: Bench) -> None:
    seconds, size = build_once()
    bench.record(f"cargo build --release, {size / 1e6:.2f} MB", seconds)
