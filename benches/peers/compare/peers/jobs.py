"""Whole jobs in scikit-learn and NumPy, on the inputs of `ours/src/bin/jobs.rs`."""

from functools import partial

import numpy as np
from sklearn.mixture import BayesianGaussianMixture

from . import inputs
from .bench import Bench, peer
from .inputs import Array

CONCENTRATION = 0.1
STRENGTH = 0.5


def one_round(model: BayesianGaussianMixture, data: Array) -> float:
    """The body of the loop in `fit`, without that call's checks and its last E step."""
    _, ln_shares = model._e_step(data)
    model._m_step(data, ln_shares)
    model._compute_lower_bound(ln_shares, None)
    return float(model.means_[0, 0])


@peer("mixture round")
def mixture_round(bench: Bench) -> None:
    dim, count, reach = bench.dim, int(bench.job.parameters[0]), bench.job.parameters[1]
    labels = np.arange(bench.points) % count
    centres = inputs.between(-reach, reach, 6, dim * count).reshape(count, dim)
    for points in inputs.layouts(dim, bench.points):
        data = points.copy(order="K")
        data += centres[labels]
        model = BayesianGaussianMixture(
            n_components=count,
            weight_concentration_prior_type="dirichlet_distribution",
            weight_concentration_prior=CONCENTRATION,
            mean_prior=inputs.mean(dim),
            mean_precision_prior=STRENGTH,
            degrees_of_freedom_prior=inputs.wishart_dof(dim),
            covariance_prior=inputs.covariance(dim),
            reg_covar=0,
        )
        model._check_parameters(data)
        model._initialize(data, np.eye(count)[labels])
        bench.answer(bench.time("scikit-learn", 1, partial(one_round, model, data)))


@peer("regression statistics")
def regression(bench: Bench) -> None:
    for rows in inputs.layouts(bench.dim, bench.points):
        factor = bench.time("NumPy", bench.points, partial(np.linalg.qr, rows, mode="r"))
        bench.answer(abs(np.asarray(factor)[-1, -1]))
