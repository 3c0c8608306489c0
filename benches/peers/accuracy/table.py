"""Prints the table of docs/accuracy.md.

The argument is the folder in which the library's tests have written their answers.
"""

import json
import math
import select
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PEERS = {
    "SciPy": [sys.executable, str(HERE / "scipy_answers.py")],
    "statrs": [str(HERE.parent / "target/release/accuracy")],
}
SECONDS_PER_CASE = 1
TOTAL = "**All**"

Case = dict[str, Any]

# The cases of the worked examples belong to no one family, and the fits and the seasons are not
# from mpmath. docs/kalman.md reports on the seasons.
LEFT_OUT = ("example_", "penguins", "mixture_fits", "seasons")

# Files whose cases have a row of their own, since their calls are not those of the family in `make`.
OWN_ROWS = {"gradients": "gradient", "kalman": "KalmanSmoother", "truncated": "Truncated"}

# Constructors that the peers lack, in terms of one that they have. Each costs one or two
# roundings of the inputs, which the tolerance allows for.
EQUIVALENTS: dict[str, tuple[str, Callable[..., list[Any]]]] = {
    "Gaussian::from_variance": ("Gaussian::from_std_dev", lambda m, v: [m, v**0.5]),
    "Gaussian::from_precision": ("Gaussian::from_std_dev", lambda m, r: [m, r**-0.5]),
    "Gamma::from_scale": ("Gamma::from_rate", lambda a, s: [a, 1 / s]),
    "Gamma::from_dof": ("Gamma::from_rate", lambda k, r: [k / 2, r / 2]),
    "InverseChiSquared::new": ("InverseGamma::new", lambda k: [k / 2, 0.5]),
    "InverseChiSquared::from_variance": ("InverseGamma::new", lambda k, v: [k / 2, k * v / 2]),
    "StudentT::from_squared_scale": ("StudentT::from_scale", lambda k, m, v: [k, m, v**0.5]),
}


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for entry in value:
            yield from leaves(entry)
    else:
        yield value


def error(case: Case, got: Any) -> float:
    """The error of `got`, as a multiple of the case's tolerance."""

    def entry_error(got: Any, want: Any, tol: float) -> float:
        if got == want:
            return 0
        if isinstance(got, str) or isinstance(want, str) or tol == 0:
            return math.inf
        return float(abs(got - want) / tol)

    wants, gots, tols = (list(leaves(v)) for v in (case["want"], got, case["tol"]))
    if len(gots) != len(wants):
        return math.inf
    return max(map(entry_error, gots, wants, tols * len(wants)))


def question(case: Case) -> str | None:
    """The case as the peers read it, if it has plain arguments and one number as its answer."""
    make, args, call, at = (case[key] for key in ("make", "args", "call", "at"))
    words = {leaf for leaf in leaves([args, at]) if isinstance(leaf, str)}
    if words - {"inf", "-inf"} or not isinstance(case["want"], int | float):
        return None
    # A conjugate pair is named without a constructor, and no peer has one.
    if "::" not in make and make != "special":
        return None
    if make in EQUIVALENTS:
        make, convert = EQUIVALENTS[make]
        args = convert(*args)
    return json.dumps({"make": make, "args": args, "call": call, "at": at})


def ask(command: list[str], questions: list[str]) -> list[float | str]:
    """A peer's answers. One that runs out of time is stopped, and started again."""
    answers: list[float | str] = []
    while len(answers) < len(questions):
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
            assert peer.stdin and peer.stdout and peer.stdout.readline() == "ready\n"
            for line in questions[len(answers) :]:
                print(line, file=peer.stdin, flush=True)
                in_time = select.select([peer.stdout], [], [], SECONDS_PER_CASE)[0]
                reply = peer.stdout.readline().strip() if in_time else ""
                is_number = reply not in ("", "error", "absent") and math.isfinite(float(reply))
                answers.append(float(reply) if is_number else reply or "no reply")
                if not reply:
                    break
            peer.kill()
    return answers


def short(ratio: float) -> str:
    if ratio < 0.01:
        return "<0.01"
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0e}".replace("e+0", "e").replace("e+", "e")


def cells(errors: list[float]) -> str:
    """How many cases pass, and the worst finite error, with the number that have none."""
    if not errors:
        return "– | –"
    finite = [e for e in errors if math.isfinite(e)]
    text = short(max(finite)) if finite else "–"
    lost = len(errors) - len(finite)
    return f"{sum(e <= 1 for e in errors)}/{len(errors)} | {text}{f' ({lost})' if lost else ''}"


def read(file: Path) -> Iterator[Case]:
    prefix = f"{OWN_ROWS[file.stem]}::" if file.stem in OWN_ROWS else ""
    for case in map(json.loads, file.read_text().splitlines()):
        yield case | {"make": prefix + case["make"]}


def main() -> None:
    files = sorted(Path(sys.argv[1]).glob("*.jsonl"))
    cases = [case for file in files if not file.name.startswith(LEFT_OUT) for case in read(file)]
    errors: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def record(side: str, case: Case, got: Any) -> None:
        for row in (case["make"].split("::")[0], TOTAL):
            errors[row][side].append(error(case, got))

    for case in cases:
        record("bartlett", case, case["got"])
    asked = [(case, line) for case in cases if (line := question(case))]
    for side, command in PEERS.items():
        answers = ask(command, [line for _, line in asked])
        for (case, _), got in zip(asked, answers, strict=True):
            if got != "absent":
                record(side, case, got)

    sides = ["bartlett", *PEERS]
    print("| Family | " + " | ".join(f"{side} passes | worst" for side in sides) + " |")
    print("|---|" + "--:|" * 2 * len(sides))
    for row in [*sorted(errors.keys() - {TOTAL}), TOTAL]:
        label = row if row == TOTAL else f"`{row}`"
        print(f"| {label} | " + " | ".join(cells(errors[row][side]) for side in sides) + " |")


if __name__ == "__main__":
    main()
