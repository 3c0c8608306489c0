"""Times bartlett beside its peers, and prints the ratios as Markdown."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from . import chart, measure, report, suites
from .model import Suite


def arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benches/peers/run", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(names)} (default: all)")
    add("--work", default="", metavar="REGEX", help="only the rows whose work matches")
    add("--size", type=int, nargs="+", metavar="D", help="only these sizes")
    add("--saved-peers", action="store_true", help="reuse the peers' times from earlier runs")
    add("--dynamic-only", action="store_true", help="do not compile or time our fixed sizes")
    add("--rounds", type=int, default=2, help="passes over all the cells (default: 2)")
    add("--seconds", type=float, default=0.015, help="for a call in a pass (default: 0.015)")
    add("--out", type=Path, metavar="FOLDER", help="write timings.md and speed.svg there")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(names):
        parser.error(f"no suite is named {', '.join(unknown)}")
    return options


def select(every: list[Suite], options: argparse.Namespace) -> list[Suite]:
    chosen = []
    for suite in every:
        cells = [
            cell
            for cell in suite.cells
            if re.search(options.work, cell.work) and cell.size in (options.size or [cell.size])
        ]
        if cells and suite.name in (options.suites or [suite.name]):
            chosen.append(replace(suite, cells=cells))
    return chosen


def main() -> None:
    every = suites.discover()
    options = arguments([suite.name for suite in every])
    chosen = select(every, options)
    if not chosen:
        raise SystemExit("no cell matches")

    results = measure.load_peers() if options.saved_peers else {}
    jobs = list(dict.fromkeys(job for s in chosen for job in s.jobs() if job not in results))
    measure.build(jobs, fixed_sizes=not options.dynamic_only)
    results |= measure.measure(jobs, options.rounds, options.seconds)
    measure.save_peers(results)

    measured = [(suite, report.outcomes(suite, results)) for suite in chosen]
    text = report.markdown(measured)
    print(text)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        (options.out / "timings.md").write_text(text)
        for suite, outcomes in measured:
            if suite.name == "core":
                chart.draw(outcomes, options.out / "speed.svg")


main()
