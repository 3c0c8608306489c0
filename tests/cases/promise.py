"""What the case generators share: the tolerance of the accuracy promise, and the file format.

A value may err by 1e-12 times its scale, plus eight times the change that moving the
inputs by one ulp would cause.
"""

import json
import math
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import mpmath

mpmath.mp.dps = 80

Case = dict[str, Any]

# "log" is max(1, |value|), for log-densities, entropies and divergences.
# "relative" is |value|, for probabilities, their logs, quantiles and moments.
Scale = Literal["log", "relative"]

# Up to this many inputs are moved one at a time; more are moved together, at random.
FEW_INPUTS = 6
RANDOM_MOVES = 4


def nested(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply `function` to every leaf of nested lists."""
    if isinstance(value, list | tuple):
        return [nested(function, entry) for entry in value]
    return function(value)


def leaves(value: Any) -> list[Any]:
    """The leaves of nested lists, in order."""
    if isinstance(value, list | tuple):
        return [leaf for entry in value for leaf in leaves(entry)]
    return [value]


def refill(shape: Any, values: Iterable[Any]) -> Any:
    """Nested lists like `shape`, with `values` as their leaves."""
    supply = iter(values)
    return nested(lambda _: next(supply), shape)


def exact(value: Any) -> Any:
    """Nested lists with every float as an mpf. Integers stay integers."""
    return nested(lambda x: mpmath.mpf(x) if isinstance(x, float) else x, value)


def is_rounded(value: Any) -> bool:
    """Whether an input counts as uncertain by an ulp. Integers, 0 and infinity are exact."""
    return isinstance(value, float) and math.isfinite(value) and value != 0


def single_moves(inputs: list[Any]) -> Iterator[list[Any]]:
    """Each input in turn, one ulp nearer to zero, so that a probability stays one."""
    for i, value in enumerate(inputs):
        if is_rounded(value):
            yield [*inputs[:i], math.nextafter(value, 0), *inputs[i + 1 :]]


def random_moves(inputs: list[Any]) -> Iterator[list[Any]]:
    """All inputs up or down an ulp. Equal ones move alike, so that symmetry survives."""
    for seed in range(RANDOM_MOVES):
        rng = random.Random(seed)
        towards = {x: rng.choice([-math.inf, math.inf]) for x in inputs}
        yield [math.nextafter(x, towards[x]) if is_rounded(x) else x for x in inputs]


def reference(function: Callable[..., Any], inputs: Sequence[Any], scale: Scale) -> tuple[Any, Any]:
    """The value of `function(*inputs)` and its tolerance, as nested lists of one shape."""

    def evaluate(flat: list[Any]) -> Any:
        return function(*exact(refill(inputs, flat)))

    flat = leaves(inputs)
    value = evaluate(flat)
    if value is None:
        return "none", 0
    few = sum(map(is_rounded, flat)) <= FEW_INPUTS
    moves = single_moves(flat) if few else random_moves(flat)
    moved = [leaves(m) for m in map(evaluate, moves) if m is not None]

    def tolerance(index: int, entry: Any) -> float:
        if not mpmath.isfinite(entry):
            return 0
        changes = [abs(m[index] - entry) for m in moved if mpmath.isfinite(m[index])]
        change = sum(changes) if few else max(changes, default=0)
        size = max(1, abs(entry)) if scale == "log" else abs(entry)
        return float(f"{float(1e-12 * size + 8 * change):.2e}")

    return value, refill(value, (tolerance(*e) for e in enumerate(leaves(value))))


def case(
    make: str,
    args: Sequence[Any],
    call: str,
    at: Sequence[Any],
    function: Callable[..., Any],
    scale: Scale = "log",
) -> Case:
    """The case `make(*args).call(*at)`, whose true value is `function(*args, *at)`.

    `function` is given mpf numbers for floats. It returns a number, nested lists of
    numbers, or None for a moment that does not exist.
    """
    want, tol = reference(function, [*args, *at], scale)
    return {"make": make, "args": args, "call": call, "at": at, "want": want, "tol": tol}


def refusal(make: str, args: Sequence[Any]) -> Case:
    """The case that `make(*args)` returns an error."""
    return {"make": make, "args": args, "call": "construct", "at": [], "want": "error", "tol": 0}


def to_json(value: Any) -> Any:
    """A leaf as JSON holds it: the non-finite numbers are words."""
    if isinstance(value, str | int):
        return value
    number = float(value)
    return number if math.isfinite(number) else str(number)


def can_fail(case: Case) -> bool:
    """Whether some tolerance is below its value, or is no more than rounding beside 1."""
    wants, tolerances = leaves(case["want"]), leaves(case["tol"])
    pairs = zip(wants, tolerances * (len(wants) // len(tolerances)), strict=True)
    return any(
        isinstance(w, str) or t <= abs(w) or (w == 0 or t >= 1e-12) and t <= 1e-9 for w, t in pairs
    )


def write(name: str, cases: Iterable[Case]) -> None:
    """Write the `cases` that can fail to the file `name` beside this one."""
    records = [{key: nested(to_json, value) for key, value in c.items()} for c in cases]
    records = [record for record in records if can_fail(record)]
    lines = (json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    (Path(__file__).parent / name).write_text("".join(lines))
    print(f"{name}: {len(records)} cases")
