"""Writes kalman.jsonl: filters and smoothers, by conditioning the dense joint Gaussian in mpmath.

A case's arguments are the start's mean and factor, the A's, the disturbance's mean and factor, the
H's, the noise's mean and factor, and the readings. The A's and the H's take turns. Its answer lists
each time's ln p, filtered mean and covariance, and then each time's smoothed mean, covariance and
lag covariance.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import mpmath as mp
import numpy as np
import promise
from numpy.typing import NDArray
from promise import Case

Array = NDArray[Any]

# A variance below this is the rounding of the model's own numbers, and stands for 0.
CERTAIN = mp.mpf("1e-26")


@dataclass(frozen=True)
class Model:
    name: str
    start: Array
    transitions: list[Array]
    disturbance: Array
    designs: list[Array]
    noise: Array
    times: int = 8
    # The size of each axis, which sets the tolerance where a moment is 0.
    units: Any = 1.0
    # Whether an ulp of A or H changes its moments by more than 1e-12 while axes are still vague.
    is_sensitive: bool = False


def exact(x: Any) -> Array:
    converted: Array = np.vectorize(mp.mpf, otypes=[object])(np.asarray(x, float))
    return converted


def ln_density(offset: Array, covariance: Array) -> Any:
    """On the subspace, with the pseudo-determinant."""
    values, vectors = mp.eigsy(mp.matrix(covariance.tolist()))
    coordinates = vectors.T * mp.matrix(offset.tolist())
    pairs = zip(values, coordinates, strict=True)
    return -sum(mp.log(2 * mp.pi * v) + z * z / v for v, z in pairs if v > CERTAIN) / 2


def joint_rows(model: Model, means: list[Array], move: Callable[[Array], Array]) -> Array:
    """Each time's state and readings, as a constant and loadings on all the standard normal sources.

    `move` is applied to each time's A and H.
    """
    mean, drift, offset = means
    sources = model.disturbance.shape[1] + model.noise.shape[1]
    width, used = 1 + model.start.shape[1] + model.times * sources, 1

    def term(constant: Array, factor: Array) -> Array:
        nonlocal used
        rows = np.zeros((len(constant), width))
        rows[:, 0], rows[:, used : used + factor.shape[1]] = constant, factor
        used += factor.shape[1]
        return exact(rows)

    state, rows = term(mean, model.start), []
    for t in range(model.times):
        design = move(model.designs[t % len(model.designs)])
        rows += [state, exact(design) @ state + term(offset, model.noise)]
        transition = move(model.transitions[t % len(model.transitions)])
        state = exact(transition) @ state + term(drift, model.disturbance)
    return np.vstack(rows)


def answers(joint: Array, y: Array, units: Array) -> tuple[Array, Array, Array]:
    """The values of a case, the scale of each, and that of its axes that are still vague."""
    (times, seen), dim = y.shape, len(units)
    centre, covariance, size = joint[:, 0], joint[:, 1:] @ joint[:, 1:].T, dim + seen
    values: list[Any] = []
    scales: list[float] = []
    vague_scales: list[float] = []

    def add(value: Any, scale: Any, vague_scale: Any) -> None:
        values.extend(np.ravel(value))
        scales.extend(np.asarray(scale, float).ravel())
        vague_scales.extend(np.ravel(vague_scale))

    def deviations(t: int) -> Array:
        return np.asarray(
            np.sqrt(np.abs(covariance.diagonal()[t * size :][:dim].astype(float))) + units
        )

    def vague(t: int) -> Array:
        return np.where(deviations(t) > 1e6 * units, deviations(t), 0)

    def add_covariance(t: int, u: int) -> None:
        block = covariance[t * size :, u * size :][:dim, :dim]
        vague_scale = np.outer(vague(t), units) + np.outer(units, vague(u))
        add(block, np.outer(deviations(t), deviations(u)), vague_scale)

    def add_moments(t: int) -> None:
        own = centre[t * size :][:dim]
        add(own, np.abs(own) + 4 * units, vague(t))
        add_covariance(t, t)

    for t in range(times):
        present = np.flatnonzero(~np.isnan(y[t]))
        at, readings = t * size + dim + present, [mp.mpf(x) for x in y[t, present]]
        ln_p = 0
        if len(at):
            ln_p = ln_density(np.array(readings) - centre[at], covariance[np.ix_(at, at)])
        add(ln_p, 4 + abs(ln_p), 0)
        for i, reading in zip(at, readings, strict=True):
            if covariance[i, i] > CERTAIN:
                gain = covariance[:, i] / covariance[i, i]
                centre = centre + gain * (reading - centre[i])
                covariance = covariance - np.outer(gain, covariance[i])
        add_moments(t)
    for t in range(times):
        add_moments(t)
        if t + 1 < times:
            add_covariance(t + 1, t)
    return np.array(values, object), np.array(scales), np.array(vague_scales)


def nudged(matrix: Array, rng: np.random.Generator) -> Array:
    """Each entry but the zeros, up or down an ulp."""
    moved = np.nextafter(matrix, rng.choice([-np.inf, np.inf], matrix.shape))
    return np.where(matrix == 0, matrix, moved)


def case(model: Model, rng: np.random.Generator) -> Case:
    (seen, dim), times = model.designs[0].shape, model.times
    units = np.ones(dim) * model.units
    mean, drift = (units * rng.integers(-8, 8, dim) / 8 for _ in range(2))
    offset = rng.integers(-8, 8, seen) / 8 * units.min().clip(max=1)
    joint = joint_rows(model, [mean, drift, offset], lambda matrix: matrix)

    # The data are of the size of the units, even if the start is vague.
    sources = rng.normal(size=len(joint.T))
    sources[0] = 1
    sources[1 : 1 + model.start.shape[1]] /= np.abs(model.start.T / units).max(axis=1).clip(min=1)
    y = (joint @ exact(sources)).astype(float).reshape(times, dim + seen)[:, dim:]
    y[rng.random(y.shape) < 0.15] = np.nan
    y[times // 2] = np.nan

    want, scales, vague_scales = answers(joint, y, units)
    change = np.zeros(len(want))
    for seed in range(promise.RANDOM_MOVES if model.is_sensitive else 0):
        move = partial(nudged, rng=np.random.default_rng(seed))
        moved, *_ = answers(joint_rows(model, [mean, drift, offset], move), y, units)
        change = np.maximum(change, np.abs(moved - want).astype(float))
    # The promise allows eight such changes. Only an axis that is still vague is given any, and at
    # most 1e-9 of its standard deviation.
    tolerances = 1e-12 * scales + np.minimum(8 * change, 1e-9 * vague_scales)

    arrays = [mean, model.start, np.vstack(model.transitions), drift, model.disturbance]
    arrays += [np.vstack(model.designs), offset, model.noise]
    readings = [["nan" if np.isnan(x) else x for x in row] for row in y.tolist()]
    return {
        "make": model.name,
        "args": [*(x.tolist() for x in arrays), readings],
        "call": "all",
        "at": [],
        "want": [float(f"{float(x):.14e}") for x in want],
        "tol": [float(f"{x:.0e}") for x in tolerances],
    }


def named() -> Iterator[Model]:
    array, eye, exactly = np.array, np.eye, np.zeros((1, 1))
    trend, shake, level = array([[1.0, 1], [0, 1]]), array([[0.5], [1]]), array([[1.0, 0]])
    tracker = Model("tracker", eye(2), [trend], shake, [level], eye(1))
    yield tracker
    yield replace(tracker, name="known start", start=np.zeros((2, 1)))
    yield replace(tracker, name="exact tracker", noise=exactly)
    yield replace(tracker, name="line", disturbance=np.zeros((2, 1)), noise=exactly)
    yield replace(tracker, name="vague tracker", start=1e10 * eye(2))
    yield replace(tracker, name="vague and exact", start=1e15 * eye(2), noise=exactly)
    yield Model(
        "vague, small units",
        1e10 * eye(2),
        [trend],
        1e-4 * shake,
        [level],
        1e-4 * eye(1),
        units=1e-4,
    )
    yield replace(
        tracker,
        name="two exact sensors",
        designs=[array([[1, 0.3], [3, 0.9]])],
        noise=np.zeros((2, 1)),
    )
    yield replace(
        tracker, name="one noise, two sensors", designs=[eye(2)], noise=array([[0.3], [0.7]])
    )

    arma = array([[0.6, 1, 0], [-0.2, 0, 1], [0, 0, 0]])
    yield Model("ARMA", eye(3), [arma], array([[1], [0.3], [0.02]]), [eye(1, 3)], exactly, times=20)
    summed = array([[1, 1, 0], [0, 0.7, 1], [0, 0, 0]])
    start = np.diag([1e10, 1, 1])
    yield Model(
        "ARIMA",
        start,
        [summed],
        array([[0], [1], [0.1]]),
        [array([[1.0, 1, 0]])],
        exactly,
        times=12,
    )

    season = np.zeros((5, 5))
    season[:2, :2], season[2, 2:], season[3, 2], season[4, 3] = trend, -1, 1, 1
    design, moves = array([[1.0, 0, 1, 0, 0]]), eye(5, 3) * [0.3, 0.1, 0.2]
    vague = partial(Model, is_sensitive=True)
    yield vague("vague season", 1e10 * eye(5), [season], moves, [design], eye(1), times=10)

    rows = [array([row]) for row in ([1, 0.3, 0.7], [1, 0.3, 0.7], [1, -2.1, 0.4], [1, 0.9, 1.3])]
    yield vague("vague regression", 1e10 * eye(3), [eye(3)], np.zeros((3, 1)), rows, eye(1))

    shares = array([[0.1, 0.3], [0.7, -0.6], [-0.8, 0.3]])
    mixing = array([[0.7, 0.2, 0.1], [0.2, 0.5, 0.3], [0.1, 0.3, 0.6]])
    design = array([[1, 0.2, 0], [1, 1, 1]])
    yield Model("conserved sum", shares, [mixing], shares, [design], array([[0.5], [0]]))

    units = array([1e9, 1e-9])
    scaled = trend * units[:, None] / units
    yield Model(
        "mixed units",
        np.diag(units),
        [scaled],
        shake * units[:, None],
        [level / units],
        eye(1),
        units=units,
    )


def drawn(rng: np.random.Generator, count: int) -> Iterator[Model]:
    def factor(rows: int) -> Array:
        return rng.normal(size=(rows, rows)).round(2) * (np.arange(rows) < rng.integers(rows + 1))

    for index in range(count):
        dim, seen = int(rng.integers(1, 5)), int(rng.integers(1, 4))
        turns = [0.9 * np.linalg.qr(rng.normal(size=(dim, dim)))[0].round(2) for _ in range(2)]
        designs = [rng.normal(size=(seen, dim)).round(1) for _ in range(3)]
        yield Model(
            f"drawn {index}", factor(dim), turns, factor(dim), designs, factor(seen), times=5
        )


if __name__ == "__main__":
    mp.mp.dps = 120
    generator = np.random.default_rng(1)
    models = [*named(), *drawn(generator, 24)]
    promise.write("kalman.jsonl", [case(model, generator) for model in models])
