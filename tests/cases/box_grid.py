"""Writes box_grid.json: both sides of some boxes, under one-factor and autoregressive correlations.

Given its one factor, a vector's axes are independent, so the truth is an integral in one
dimension. An autoregression's is a recursion. A t adds an integral over its scale. Every
sum has positive terms, and is good to about 1e-10 of its value.
"""

import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from promise import nested, to_json
from scipy import special, stats

Array = NDArray[np.float64]
Truth = Callable[[Array, Array], Array]

INF = math.inf
NODES, WEIGHTS = np.polynomial.legendre.leggauss(10)
REACH = 13.0


def rule(cuts: Array) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights on the panels between `cuts`."""
    half = np.diff(cuts)[:, None] / 2
    return (cuts[:-1, None] + half * (1 + NODES)).ravel(), (half * WEIGHTS).ravel()


def pdf(x: Array) -> Array:
    return np.asarray(np.exp(-x * x / 2) / math.sqrt(2 * math.pi))


def sides(start: Any, end: Any) -> Array:
    """The standard Gaussian's mass inside an interval, and outside it."""
    below, above = special.ndtr(start), special.ndtr(-end)
    inside = np.where(start > 0, special.ndtr(-start) - above, special.ndtr(end) - below)
    return np.array([inside, below + above])


def one_factor(loadings: Array, lower: Array, upper: Array) -> Array:
    own = np.sqrt((1 - loadings) * (1 + loadings))
    steps = {
        (bound / loading, spread)
        for bounds in (lower, upper)
        for bound, loading, spread in zip(bounds, loadings, own, strict=True)
        if math.isfinite(bound) and spread < 0.5
    }
    near = [centre + spread * np.arange(-10, 11) for centre, spread in steps]
    cuts = np.concatenate([np.arange(-REACH, REACH + 0.1, 0.5), *near])
    z, weights = rule(np.unique(cuts.clip(-REACH, REACH)))
    inside, outside = sides(*((ends - np.outer(z, loadings)) / own for ends in (lower, upper)))
    before = np.cumprod(np.column_stack([np.ones_like(z), inside]), axis=1)
    return np.array([before[:, -1], (before[:, :-1] * outside).sum(axis=1)]) @ (weights * pdf(z))


def autoregression(rho: float, lower: Array, upper: Array) -> Array:
    """All axes have the same bounds. A slow chain can leave only from a layer beside one."""
    own, (low, high) = math.sqrt((1 - rho) * (1 + rho)), (lower[0], upper[0])
    start, end = max(low, -REACH), min(high, REACH)
    layer = (REACH * own + 8) * own * math.sqrt(len(lower))
    first = sides(low, high)
    if start >= end:
        return first
    is_slow = 2 * layer < end - start
    spans = [(start, start + layer), (end - layer, end)] if is_slow else [(start, end)]
    panel = min(2.5 * own, 1.0)
    rules = [rule(np.linspace(a, b, 2 + int((b - a) / panel))) for a, b in spans]
    x, weights = np.concatenate(rules, axis=1)
    kernel = pdf((x - rho * x[:, None]) / own) / own * weights
    exits = sides((low - rho * x) / own, (high - rho * x) / own)[1]
    stays, leaves = np.ones_like(x), np.zeros_like(x)
    for _ in lower[1:]:
        stays, leaves = kernel @ stays, exits + kernel @ leaves
    stay, leave = np.array([stays, leaves]) @ (weights * pdf(x))
    return np.array([first[0] - leave if is_slow else stay, first[1] + leave])


def mixed_over_scale(dof: float, truth: Truth, lower: Array, upper: Array) -> Array:
    if dof == INF:
        return truth(lower, upper)
    law = stats.chi(dof, scale=dof**-0.5)
    cuts = np.log(
        [*law.ppf([1e-18, 1e-13, 1e-9, 1e-6, 1e-4, 1e-2, 0.1, 0.5]), *law.isf([0.03, 1e-5, 1e-14])]
    )
    ln_scales, weights = rule(cuts)
    scales = np.exp(ln_scales)
    values = np.array([truth(s * lower, s * upper) for s in scales])
    return np.asarray((weights * scales * law.pdf(scales)) @ values)


def structures(dim: int, rho: float) -> Iterator[tuple[dict[str, Any], Truth]]:
    root = math.sqrt(rho)
    for loadings in (np.full(dim, root), np.resize([0.3, root, root, -root, 0.8], dim)):
        yield {"loadings": loadings.tolist()}, partial(one_factor, loadings)
    yield {"autocorrelation": rho}, partial(autoregression, rho)


def boxes(dim: int, structure: dict[str, Any]) -> Iterator[tuple[Array, Array]]:
    for low, high in [(-INF, 7.5), (-4, 4), (-INF, 2.5), (-INF, 0), (-1, 1)]:
        yield np.full(dim, float(low)), np.full(dim, float(high))
    # Axes with opposite loadings are far out in opposite directions.
    rising = np.array(structure.get("loadings", [1] * dim)) > 0
    yield np.where(rising, 4.5, -INF), np.where(rising, INF, -4.5)
    if "loadings" in structure:
        yield np.array([-1] + [-INF] * (dim - 1)), np.array([0.5] + [4.2] * (dim - 1))
        yield np.linspace(-2, -0.3, dim), np.linspace(0.9, 3, dim)


def cases() -> Iterator[dict[str, Any]]:
    correlations = (0.5, 0.95, 0.99, 1 - 1e-4, 1 - 1e-7, 1 - 1e-10)
    for (dim, dof), rho in product([(5, INF), (10, INF), (4, 3.0), (6, 30.0)], correlations):
        for structure, truth in structures(dim, rho):
            for lower, upper in boxes(dim, structure):
                inside, outside = mixed_over_scale(dof, truth, lower, upper)
                bounds = {"lower": lower.tolist(), "upper": upper.tolist()}
                assert abs(inside + outside - 1) < 1e-9
                yield {"dof": dof, **structure, **bounds, "inside": inside, "outside": outside}


if __name__ == "__main__":
    records = ({key: nested(to_json, value) for key, value in c.items()} for c in cases())
    lines = [json.dumps(record, separators=(",", ":")) for record in records]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
    print(f"box_grid.json: {len(lines)} boxes")
