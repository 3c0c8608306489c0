"""Peers of the truncated Gaussians: SciPy, and R's tmvtnorm if it is installed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
from scipy import stats

from . import inputs
from .bench import Bench, peer


@peer("truncated draw")
def scalar(bench: Bench) -> None:
    means, rng = inputs.points(1, bench.points).ravel(), np.random.default_rng(1)
    start, end = ((bound - means) / 1.3 for bound in bench.job.parameters)
    bench.time(
        "SciPy, a mean for each draw",
        bench.points,
        lambda: stats.truncnorm.rvs(start, end, means, 1.3, random_state=rng),
    )
    bench.time(
        "SciPy, one mean",
        bench.points,
        lambda: stats.truncnorm.rvs(
            start[0], end[0], means[0], 1.3, bench.points, random_state=rng
        ),
    )


@peer("truncated sweep", "orthant", "two-sided")
def sweep(bench: Bench) -> None:
    dim = bench.dim
    if bench.job.variant == "two-sided":
        lower, upper = inputs.between(-2.0, -0.2, 13, dim), inputs.between(0.2, 2.0, 12, dim)
    else:
        positive = inputs.between(-1.0, 1.0, 14, dim) > 0
        lower, upper = np.where(positive, 0, -np.inf), np.where(positive, np.inf, 0)
    if not shutil.which("Rscript"):
        return
    numbers = np.concatenate([inputs.mean(dim), lower, upper, inputs.covariance(dim).ravel()])
    command = ["Rscript", str(Path(__file__).with_suffix(".R")), str(dim)]
    text = " ".join(map(str, numbers))
    reply = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    for line in reply.stdout.splitlines():
        call, nanoseconds = line.split("\t")
        bench.record(call, float(nanoseconds))
