"""Writes example_*.jsonl: the answers of the examples, by scikit-learn, statsmodels and SciPy."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import promise
from promise import Case
from scipy import special, stats
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import BayesianGaussianMixture
from statsmodels.tsa.statespace.structural import UnobservedComponents

DATA = Path(__file__).parents[2] / "examples" / "data"


def case(make: str, call: str, at: list[Any], want: Any, relative: float = 1e-9) -> Case:
    """Each entry has its own tolerance. An exact zero is judged on the scale of the others."""
    size = np.abs(want)
    tol = relative * np.where(size == 0, np.max(size), size)
    values = {"want": np.asarray(want).tolist(), "tol": promise.nested(short, tol.tolist())}
    return {"make": make, "args": [], "call": call, "at": at, **values}


def short(x: float) -> float:
    return float(f"{x:.2e}")


def mixture() -> Iterator[Case]:
    data = pd.read_csv(DATA / "penguins.csv").iloc[:, 2:6].dropna().to_numpy()
    (count, dim), components = data.shape, 6
    concentration, strength, dof = 0.01, 0.05, 6
    rate = 4 * np.diag([3.0, 1, 7, 400]) ** 2
    model = BayesianGaussianMixture(
        n_components=components,
        weight_concentration_prior_type="dirichlet_distribution",
        weight_concentration_prior=concentration,
        mean_prior=[45, 17, 200, 4200],
        mean_precision_prior=strength,
        degrees_of_freedom_prior=dof,
        covariance_prior=rate,
        reg_covar=0,
        tol=0,
        max_iter=150,
    )
    # No public argument sets the starting responsibilities.
    start = np.eye(components)[((data[:, 0] - 32) / 5).astype(int)]
    model._initialize_parameters = lambda *_, **__: model._initialize(data, start)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(data)

    # scikit-learn's bound leaves out the priors' normalisers, and every power of π.
    ln_gamma = special.gammaln
    of_wishart = dof / 2 * np.linalg.slogdet(rate / 2)[1] - sum(
        ln_gamma((dof - np.arange(dim)) / 2)
    )
    of_component = of_wishart + dim / 2 * np.log(strength) - ln_gamma(concentration)
    constant = components * of_component + ln_gamma(components * concentration)
    constant -= count * dim / 2 * np.log(2 * np.pi)
    yield case("mixture", "bounds", [], np.array(model.lower_bounds_) + constant, 1e-12)
    yield case("mixture", "concentrations", [], model.weight_concentration_)
    for k in range(components):
        covariance = model.covariances_[k]
        units = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
        yield case("mixture", "location", [k], model.means_[k])
        yield case("mixture", "covariance", [k], covariance) | {"tol": (1e-9 * units).tolist()}


def kalman() -> Iterator[Case]:
    model = UnobservedComponents(
        pd.read_csv(DATA / "co2.csv")["co2"].to_numpy(),
        "smooth trend",
        freq_seasonal=[{"period": 365.25 / 7, "harmonics": 3}],
        stochastic_freq_seasonal=[False],
        autoregressive=1,
    )
    # Its filter loses the digits of a vague start, so this one is only wide.
    mean, variances = np.eye(9)[0] * 315, np.array([10, 0.01, *[10] * 6, 0.043 / (1 - 0.86**2)])
    model.ssm.initialize_known(mean, np.diag(variances))
    model.ssm.tolerance = 0  # Otherwise it freezes the covariance once that has nearly settled.
    result = model.smooth([0.066, 1.1e-7, 0.043, 0.86])
    yield case("kalman", "ln_likelihood", [], result.llf_obs.sum())
    for t in (0, 10, 310, 1500, 2283):
        yield case("kalman", "level", [t], result.smoothed_state[0, t], 1e-10)
        yield case("kalman", "variance", [t], result.smoothed_state_cov[0, 0, t], 1e-6)


def autoregression() -> Iterator[Case]:
    table = pd.read_csv(DATA / "macrodata.csv")
    growth = 400 * np.log(table["realgdp"]).diff()
    series = np.column_stack([growth, table["infl"], table["tbilrate"]])[1:]
    noise, y = np.array([10.0, 5, 1]), series[6:]
    for lags in range(1, 7):
        quarters = range(6, len(series) + 1)
        rows = np.array([[1, *series[t - lags : t][::-1].ravel()] for t in quarters])
        x, latest = rows[:-1], rows[-1]
        start = np.zeros((1 + 3 * lags, 3))
        start[2, 1] = start[3, 2] = 1
        v = np.diag([100, *np.outer((0.3 / np.arange(1, lags + 1)) ** 2, 1 / noise).ravel()])
        marginal = stats.matrix_t(x @ start, np.eye(len(x)) + x @ v @ x.T, np.diag(noise), 3)
        yield case("autoregression", "ln_evidence", [lags], marginal.logpdf(y), 1e-11)

        precision = np.linalg.inv(v)
        after = np.linalg.inv(precision + x.T @ x)
        b = after @ (precision @ start + x.T @ y)
        residuals, moved = y - x @ b, b - start
        scale = np.diag(noise) + residuals.T @ residuals + moved.T @ precision @ moved
        widening = (1 + latest @ after @ latest) / (3 + len(y))
        yield case("autoregression", "location", [lags], latest @ b)
        yield case("autoregression", "scale_matrix", [lags], widening * scale)


def figures() -> Iterator[Case]:
    for k in (1, 2, 3, 6, 10):
        yield case("chi_squared", f"k = {k}", [0, 4.0], stats.chi2.pdf(4, k))
    for k in (1, 3, 10, 30, 100):
        yield case("chi_squared_scaled", f"k = {k}", [0, 1.5], k * stats.chi2.pdf(1.5 * k, k))
    for dof in (1, 2, 5, 10):
        yield case("student_t", f"ν = {dof}", [0, -2.5], stats.t.pdf(-2.5, dof))
    yield case("student_t", "Gaussian", [0, -2.5], stats.norm.pdf(-2.5))
    for a, b in ((1, 10), (3, 3), (5, 10), (10, 30)):
        for panel, function in enumerate((stats.f.pdf, stats.f.cdf)):
            yield case("fisher_f", f"F({a}, {b})", [panel, 2.5], function(2.5, a, b))


if __name__ == "__main__":
    for example in (mixture, kalman, autoregression, figures):
        promise.write(f"example_{example.__name__}.jsonl", example())
