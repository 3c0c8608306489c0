"""Writes seasons.jsonl: a trend and a long season after a vague start.

The first readings are nearly collinear, so the state's mean passes through huge values. The
reference is the textbook's filter and de Jong's smoother, in decimals of 150 digits. The arguments
are those of kalman.py. The answer is the log-likelihood, and the smoothed mean and variances of the
first, the middle and the last time.
"""

import math
from decimal import Decimal, getcontext
from functools import partial
from typing import Any

import numpy as np
import promise
from promise import Case

from kalman import Array, nudged

getcontext().prec = 150


def exact(x: Any) -> Array:
    converted: Array = np.vectorize(Decimal, otypes=[object])(np.asarray(x, float))
    return converted


def answers(start: Array, a: Array, shake: Array, h: Array, noise: Array, y: Array) -> Array:
    """For independent noises, whose readings can be taken one at a time."""
    start, a, shake, h, noise = map(exact, (start, a, shake, h, noise))
    mean, p, q = exact(np.zeros(len(a))), start @ start.T, shake @ shake.T
    ln_p, times = Decimal(0), []
    for readings in y:
        updates: list[tuple[Any, ...]] = []
        times.append((mean, p, updates))
        for row, deviation, reading in zip(h, noise.diagonal(), readings, strict=True):
            if not np.isnan(reading):
                cross, error = p @ row, Decimal(reading) - row @ mean
                variance = row @ cross + deviation**2
                ln_p -= ((variance * Decimal(2 * math.pi)).ln() + error**2 / variance) / 2
                mean, p = mean + cross * error / variance, p - np.outer(cross, cross) / variance
                updates.append((row, cross / variance, error, variance))
        mean, p = a @ mean, a @ p @ a.T + q
    score, information = 0 * mean, 0 * p
    values: list[Decimal] = []
    for t, (mean, p, updates) in reversed(list(enumerate(times))):
        score, information = a.T @ score, a.T @ information @ a
        for row, gain, error, variance in reversed(updates):
            score = score + row * (error / variance - gain @ score)
            information = information - np.outer(row, gain @ information)
            information = information + np.outer(row / variance - information @ gain, row)
        if t in (0, len(y) // 2, len(y) - 1):
            values = [*(mean + p @ score), *(p - p @ information @ p).diagonal(), *values]
    return np.array([ln_p, *values])


def case(
    rng: np.random.Generator,
    harmonics: int,
    period: float,
    start: float,
    noises: list[float],
    phase: float = 0.0,
) -> Case:
    """The first sensor reads the level and the season, and any others a mix of those.

    The sensors read each harmonic at this `phase`. A value may err by 1e-12 of its scale, and by
    what an ulp of A and H would do.
    """
    dim, times = 2 + 2 * harmonics, max(round(1.1 * period), 40)
    a = np.eye(dim)
    a[0, 1] = 1
    for k in range(1, harmonics + 1):
        cos, sin = math.cos(2 * math.pi * k / period), math.sin(2 * math.pi * k / period)
        a[2 * k : 2 * k + 2, 2 * k : 2 * k + 2] = [[cos, sin], [-sin, cos]]
    h = np.tile([math.cos(phase), math.sin(phase)], (len(noises), dim // 2))
    h[:, :2] = [1, 0]
    h[1:, 0] = 0.5
    shake = np.eye(dim, 1) / 8
    y = rng.normal(size=(times, len(noises))).round(2)
    y[rng.random(y.shape) < 0.05] = np.nan
    model = [start * np.eye(dim), a, shake, h, np.diag(noises)]

    want = answers(model[0], a, shake, h, model[4], y)
    moved = (answers(model[0], nudged(a, rng), shake, nudged(h, rng), model[4], y) for _ in "abcd")
    change = np.max([np.abs(other - want).astype(float) for other in moved], axis=0)
    means, variances = np.abs(want[1:].astype(float)).reshape(3, 2, dim).transpose(1, 0, 2)
    scales = [abs(float(want[0])), *np.stack([means + np.sqrt(variances), variances], 1).flat]

    zeros = [0.0] * dim
    arrays = [zeros, model[0], a, zeros, shake, h, 0.0 * np.array(noises), model[4], y]
    return {
        "make": f"{harmonics} harmonics of {period}, from {start:g}, with noises {noises}",
        "args": [np.asarray(x).tolist() for x in arrays],
        "call": "all",
        "at": [],
        "want": [float(f"{float(x):.14e}") for x in want],
        "tol": [float(f"{x:.0e}") for x in 1e-12 * np.array(scales) + 8 * change],
    }


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    made = partial(case, generator)
    cases = [
        made(4, 365.25, 1e10, [1.0]),
        made(4, 365.25, 1e15, [1.0]),
        made(2, 52.18, 1e10, [0.3, 2.0]),
        made(4, 365.25, 1e10, [0.0]),
        made(3, 168, 1e10, [0.5, 0.0]),
        made(3, 52.18, 1e10, [0.0]),
        # The third harmonic is a quarter turn.
        made(4, 12, 1e10, [0.0]),
        made(4, 12, 1e15, [1.0]),
        # After a gap, a reading repeats an earlier one but for the rounding of A.
        *(made(5, 12, 1e15, noises) for noises in ([0.0], [0.01], [0.5, 1e-3]) for _ in "ab"),
        # H has a rounded cos(π/2).
        made(2, 24, 1e10, [1.0], math.pi / 2),
        made(2, 24, 1e15, [0.1], math.pi / 2),
        made(3, 52.18, 1e25, [1.0]),
    ]
    promise.write("seasons.jsonl", cases)
