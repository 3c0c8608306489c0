"""Writes mixture_fits.jsonl: scikit-learn's EM on the penguins, from a given start."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import promise
from promise import Case
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from examples import DATA, case

WEIGHTS = [0.5, 0.2, 0.3]
MEANS = [[39.0, 18.0, 190.0, 3600.0], [49.0, 18.0, 196.0, 3900.0], [47.0, 15.0, 217.0, 5000.0]]
VARIANCE = 1e5
ROUNDS = 25


def fits(kind: str) -> Iterator[Case]:
    data = pd.read_csv(DATA / "penguins.csv").iloc[:, 2:6].dropna().to_numpy()
    unit = {"full": np.eye(4), "diag": np.ones(4), "spherical": np.array(1.0)}[kind]
    model = GaussianMixture(
        len(WEIGHTS),
        covariance_type=kind,
        weights_init=WEIGHTS,
        means_init=MEANS,
        precisions_init=np.stack([unit / VARIANCE] * len(WEIGHTS)),
        reg_covar=0,
        tol=0,
        max_iter=ROUNDS,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(data)

    # scikit-learn records the mean log-likelihood before each round.
    path = len(data) * np.array([*model.lower_bounds_[1:], model.score(data)])
    cases = [
        case(kind, "ln_likelihoods", [], path, 1e-12),
        case(kind, "weights", [], model.weights_),
    ]
    for k, spread in enumerate(model.covariances_):
        covariance = spread if kind == "full" else spread * np.eye(4)
        cases += [
            case(kind, "mean", [k], model.means_[k]),
            case(kind, "covariance", [k], covariance),
        ]
    return (one | {"args": [WEIGHTS, MEANS, VARIANCE, ROUNDS]} for one in cases)


if __name__ == "__main__":
    kinds = ("full", "diag", "spherical")
    promise.write("mixture_fits.jsonl", (one for kind in kinds for one in fits(kind)))
