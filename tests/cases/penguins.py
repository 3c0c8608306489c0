"""Writes penguins.jsonl: the answers of the example `posterior`, by mpmath and SciPy."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import promise
from matrix_formulas import JointPrior, Stats, Wishart
from mpmath import diag, log, matrix, mpf
from promise import Case
from scipy.stats import invwishart

TABLE = Path(__file__).parents[2] / "examples" / "data" / "penguins.csv"
COLUMNS = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g")
RATE = diag([3**2, 1, 7**2, 400**2])
PRIOR = JointPrior(matrix([45, 17, 200, 4200]), mpf("0.05"), Wishart(mpf(6), RATE))

Rows = list[list[Any]]


def read() -> dict[str, Rows]:
    species: dict[str, Rows] = {}
    for row in csv.DictReader(TABLE.read_text().splitlines()):
        if row[COLUMNS[0]] != "NA":
            species.setdefault(row["species"], []).append([mpf(row[c]) for c in COLUMNS])
    return species


def bill_correlation(posterior: JointPrior) -> tuple[list[float], float]:
    """The interval from a million draws, and a tolerance for one from 20,000.

    The 2.5% point of 20,000 near-Gaussian draws has a standard error of 0.019 of their standard
    deviation. The tolerance is six of those.
    """
    scale = np.array(posterior.spread.rate.tolist(), dtype=float)
    draws = invwishart(float(posterior.spread.dof), scale).rvs(1_000_000, random_state=1)
    correlations = draws[:, 0, 1] / np.sqrt(draws[:, 0, 0] * draws[:, 1, 1])
    return list(np.quantile(correlations, [0.025, 0.975])), round(0.114 * correlations.std(), 4)


def leave_one_out(species: dict[str, Rows]) -> int:
    """Refits the bird's own species from its other birds each time."""
    whole = {name: PRIOR.posterior(Stats(rows)) for name, rows in species.items()}
    correct = 0
    for name, rows in species.items():
        for i, bird in enumerate(rows):
            fits = whole | {name: PRIOR.posterior(Stats(rows[:i] + rows[i + 1 :]))}
            scores = {key: log(fit.strength) + fit.ln_predictive(bird) for key, fit in fits.items()}
            correct += scores[name] == max(scores.values())
    return correct


def cases() -> Iterator[Case]:
    def case(group: str, call: str, want: Any, tol: Any) -> Case:
        return {"make": group, "args": [], "call": call, "at": [], "want": want, "tol": tol}

    species = read()
    pooled = [bird for rows in species.values() for bird in rows]
    for name, rows in (*species.items(), ("all", pooled)):
        posterior, evidence = PRIOR.posterior(Stats(rows)), PRIOR.ln_evidence(rows)
        yield case(name, "birds", len(rows), 0)
        yield case(name, "location", posterior.location.tolist(), list(1e-12 * posterior.location))
        yield case(name, "ln_evidence", evidence, 1e-12 * abs(evidence))
        yield case(name, "bill_correlation", *bill_correlation(posterior))
    yield case("all", "leave_one_out", leave_one_out(species), 0)


if __name__ == "__main__":
    promise.write("penguins.jsonl", cases())
