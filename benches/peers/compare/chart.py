"""Draws the ratios of the core suite."""

from pathlib import Path
from statistics import geometric_mean

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator

from .report import Outcome, baselines

# Okabe and Ito's palette, which survives colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
MARKERS = "os^Dv<>"


def kind(outcome: Outcome) -> str:
    """The work without its variant, so that one line stands for rows, columns and both forms."""
    return outcome.cell.work.split(",")[0].removeprefix("inverse ")


def panel(axes: Axes, measured: list[Outcome], kinds: list[str]) -> None:
    for index, name in enumerate(kinds):
        ratios: dict[int, list[float]] = {}
        for outcome in measured:
            if kind(outcome) == name:
                ratios.setdefault(outcome.cell.size, []).append(outcome.ratio)
        axes.plot(
            list(ratios),
            [geometric_mean(values) for values in ratios.values()],
            color=COLOURS[index % len(COLOURS)],
            marker=MARKERS[index % len(MARKERS)],
            linestyle="-" if index < len(COLOURS) else "--",
            markersize=4,
            linewidth=1.3,
            label=name,
        )
    axes.axhline(1, color="0.35", linewidth=1)
    axes.set(xscale="log", yscale="log", xlabel="dimension")
    steps = [step * 10.0**power for power in range(-1, 4) for step in (1, 2, 5)]
    for axis, label in ((axes.xaxis, "{x:g}"), (axes.yaxis, "{x:g}×")):
        axis.set_major_locator(FixedLocator(steps))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(label)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)


def draw(measured: list[Outcome], path: Path) -> None:
    """One panel a baseline. A point is the geometric mean of the cells of one work and size."""
    names, kinds = baselines(measured), list(dict.fromkeys(map(kind, measured)))
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        against = [outcome for outcome in measured if outcome.comparison.baseline == name]
        panel(axes, against, kinds)
        mean = geometric_mean(outcome.ratio for outcome in against)
        axes.set_title(f"Against {name}: geometric mean {mean:.1f}×", fontsize=11)
    panels[0].set_ylabel("bartlett's speed-up, on one thread")
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "bartlett"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
