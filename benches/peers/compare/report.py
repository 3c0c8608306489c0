"""Turns measurements into ratios, and ratios into Markdown."""

import math
import platform
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from statistics import geometric_mean

from .measure import WORKSPACE
from .model import Cell, Comparison, Results, Suite, Timing

# Two answers are the same if they agree to this relative error.
AGREEMENT = 1e-9


@dataclass(frozen=True)
class Outcome:
    """One comparison, measured."""

    cell: Cell
    comparison: Comparison
    ours: Timing
    theirs: Timing

    @property
    def ratio(self) -> float:
        # Two calls that both allocate nothing are level.
        return self.theirs.value / self.ours.value if self.ours.value else 1.0

    @property
    def answers_differ(self) -> bool:
        ours, theirs = self.ours.answer, self.theirs.answer
        known = not (math.isnan(ours) or math.isnan(theirs))
        return known and not math.isclose(ours, theirs, rel_tol=AGREEMENT)

    @property
    def counts(self) -> bool:
        return not (self.comparison.needs_digits and self.answers_differ)

    @property
    def misses(self) -> bool:
        return self.counts and not self.comparison.target <= self.ratio <= self.comparison.ceiling


def outcomes(suite: Suite, results: Results) -> list[Outcome]:
    found = []
    for cell in suite.cells:
        for comparison in cell.comparisons:
            ours, theirs = comparison.ours.pick(results), comparison.theirs.pick(results)
            if ours and not theirs:
                raise SystemExit(f"{cell.work} ({cell.label}) has no {comparison.baseline}")
            if ours and theirs:
                found.append(Outcome(cell, comparison, ours, theirs))
    return found


def baselines(measured: list[Outcome]) -> list[str]:
    return list(dict.fromkeys(outcome.comparison.baseline for outcome in measured))


def figure(value: float) -> str:
    """Three digits, or all those before the point."""
    return f"{value:,.0f}" if value >= 99.95 or value == 0 else f"{value:#.3g}"


def table(heading: list[str], rows: Iterable[list[str]]) -> list[str]:
    return ["| " + " | ".join(row) + " |" for row in (heading, ["---"] * len(heading), *rows)]


def columns(outcome: Outcome) -> list[str]:
    ratio = figure(outcome.ratio) + (" †" if outcome.answers_differ else "")
    theirs = outcome.theirs
    return [
        f"{figure(outcome.ours.value)} `{outcome.ours.call}`",
        f"{figure(theirs.value)} {theirs.call}{', fixed' if theirs.fixed else ''}",
        f"**{ratio}**" if outcome.misses else ratio,
    ]


def section(suite: Suite, measured: list[Outcome]) -> list[str]:
    """A suite's table, and a list of the cells that miss their targets."""
    by_cell = [found for cell in suite.cells if (found := [o for o in measured if o.cell is cell])]
    width = max(map(len, by_cell), default=0)
    heading = ["Work", suite.size_heading]
    for place in range(width):
        names = baselines([found[place] for found in by_cell if place < len(found)])
        heading += [f"Ours, {suite.unit}", f"Against {' or '.join(names)}, {suite.unit}", "Ratio"]
    rows = [
        [found[0].cell.work, found[0].cell.label]
        + [text for outcome in found for text in columns(outcome)]
        + ["", "", ""] * (width - len(found))
        for found in by_cell
    ]
    lines = [f"## {suite.title}", "", suite.description, "", *table(heading, rows), ""]
    if differing := [outcome for outcome in measured if outcome.answers_differ]:
        lines += ["† The answers differ:", "", *map(difference, differing), ""]
    if missed := [outcome for outcome in measured if outcome.misses]:
        lines += ["Short of the target:", "", *map(miss, missed), ""]
    return lines


def difference(outcome: Outcome) -> str:
    cell, ours, theirs = outcome.cell, outcome.ours, outcome.theirs
    answers = f"ours is {ours.answer:.12g}, and that of {theirs.call} is {theirs.answer:.12g}"
    return f"- {cell.work} ({cell.label}): {answers}"


def miss(outcome: Outcome) -> str:
    cell, comparison = outcome.cell, outcome.comparison
    target = f"{comparison.target:.3g}"
    if math.isfinite(comparison.ceiling):
        target += f" to {comparison.ceiling:.3g}"
    ratio = f"{figure(outcome.ratio)} against {comparison.baseline}"
    return f"- {cell.work} ({cell.label}): {ratio}, for a target of {target}"


def summary(suites: list[tuple[Suite, list[Outcome]]]) -> list[str]:
    """The geometric mean of each suite against each of its baselines."""
    rows = []
    for suite, measured in suites:
        for name in baselines(measured):
            counted = [o for o in measured if o.comparison.baseline == name and o.counts]
            if not counted:
                continue
            mean, target = geometric_mean(o.ratio for o in counted), suite.mean_targets.get(name)
            shown = f"**{figure(mean)}**" if target and mean < target else figure(mean)
            missed = f"{sum(o.misses for o in counted)} of {len(counted)}"
            worst = figure(min(o.ratio for o in counted))
            rows.append([f"`{suite.name}`", name, shown, str(target or ""), worst, missed])
    heading = ["Suite", "Against", "Geometric mean", "Its target", "Least", "Cells short"]
    return ["## Summary", "", *table(heading, rows), ""]


def setting() -> str:
    """The processor, and the version of everything timed."""
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    processor = model[1] if model else platform.processor()
    level = next((f" ({flag})" for flag in ("avx512f", "avx2") if flag in text.split()), "")
    rustc = subprocess.check_output(["rustc", "--version"], text=True).split()[1]
    lock = (WORKSPACE / "Cargo.lock").read_text()
    crates = re.findall(r'name = "(statrs|rv)"\nversion = "(.*)"', lock)
    tools = [("rustc", rustc), *crates, ("SciPy", version("scipy")), ("NumPy", version("numpy"))]
    return f"{processor}{level}; " + ", ".join(" ".join(tool) for tool in tools) + "."


def markdown(suites: list[tuple[Suite, list[Outcome]]]) -> str:
    lines = [
        "# Timings",
        "",
        f"Written by `benches/peers/run` on {setting()}",
        "A ratio is the baseline's figure over ours: above 1, we are ahead. Bold misses a target.",
        "",
        *summary(suites),
    ]
    for suite, measured in suites:
        lines += section(suite, measured)
    return "\n".join(lines)
