"""Reads one reference case a line, and prints SciPy's answer.

That is a number, `error` for an exception, or `absent` for a family or a call that it lacks.
"""

import json
import resource
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

# Some sums over a support of billions would otherwise take all the memory there is.
MEMORY_LIMIT = 2 << 30


def diagonal_gaussian(mean: Any, variances: Any) -> Any:
    diagonal = np.broadcast_to(variances, np.shape(mean))
    return stats.multivariate_normal(mean, stats.Covariance.from_diagonal(diagonal))


def truncated_gaussian(mean: float, std_dev: float, lower: float, upper: float) -> Any:
    return stats.truncnorm((lower - mean) / std_dev, (upper - mean) / std_dev, mean, std_dev)


FAMILIES: dict[str, Callable[..., Any]] = {
    "Gaussian::from_std_dev": stats.norm,
    "Laplace::new": stats.laplace,
    "LogNormal::new": lambda mean_ln, std_dev_ln: stats.lognorm(std_dev_ln, scale=np.exp(mean_ln)),
    "ContinuousUniform::new": lambda low, high: stats.uniform(low, high - low),
    "Gamma::exponential": lambda rate: stats.expon(scale=1 / rate),
    "StudentT::cauchy": stats.cauchy,
    "Truncated::Gaussian::from_std_dev": truncated_gaussian,
    "Gamma::from_rate": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "ChiSquared::new": stats.chi2,
    "InverseGamma::new": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "Beta::new": stats.beta,
    "StudentT::from_scale": stats.t,
    "FisherF::new": stats.f,
    "GaussianInverseGamma::new": stats.normal_inverse_gamma,
    "DiscreteUniform::new": lambda low, high: stats.randint(low, high + 1),
    "Bernoulli::new": stats.bernoulli,
    "Poisson::new": stats.poisson,
    "Binomial::new": stats.binom,
    "NegativeBinomial::new": stats.nbinom,
    "Hypergeometric::new": stats.hypergeom,
    "BetaBinomial::new": stats.betabinom,
    "Dirichlet::new": stats.dirichlet,
    "Multinomial::new": lambda n, weights: stats.multinomial(n, weights / weights.sum()),
    "DirichletMultinomial::new": lambda n, alpha: stats.dirichlet_multinomial(alpha, n),
    "MultivariateGaussian::from_covariance": stats.multivariate_normal,
    "MultivariateGaussian::from_precision": lambda mean, precision: stats.multivariate_normal(
        mean, stats.Covariance.from_precision(precision)
    ),
    "DiagonalGaussian::from_variances": diagonal_gaussian,
    "SphericalGaussian::from_variance": diagonal_gaussian,
    "MultivariateT::new": lambda dof, location, scale: stats.multivariate_t(location, scale, dof),
    "MatrixGaussian::new": stats.matrix_normal,
    "MatrixT::new": lambda dof, location, rows, columns: stats.matrix_t(
        location, rows, columns, dof
    ),
    "DegenerateGaussian::from_covariance": lambda mean, covariance: stats.multivariate_normal(
        mean, covariance, allow_singular=True
    ),
    "Wishart::from_scale": stats.wishart,
    "InverseWishart::new": stats.invwishart,
}

METHODS = {
    "ln_pdf": "logpdf",
    "pdf": "pdf",
    "ln_pmf": "logpmf",
    "pmf": "pmf",
    "cdf": "cdf",
    "sf": "sf",
    "ln_cdf": "logcdf",
    "ln_sf": "logsf",
    "quantile": "ppf",
    "inverse_sf": "isf",
    "mean": "mean",
    "variance": "var",
    "entropy": "entropy",
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ln_gamma": special.gammaln,
    "digamma": special.digamma,
    "trigamma": lambda x: special.polygamma(1, x),
    "ln_beta": special.betaln,
    "ln_multivariate_gamma": lambda dim, a: special.multigammaln(a, dim),
}


def argument(value: Any) -> Any:
    if isinstance(value, list):
        return np.array(value)
    return float(value) if isinstance(value, str) else value


def answer(make: str, args: list[Any], call: str, at: list[Any]) -> float | str:
    if make == "special" and call in FUNCTIONS:
        return float(FUNCTIONS[call](*at))
    if make not in FAMILIES or call not in METHODS:
        return "absent"
    method = getattr(FAMILIES[make](*map(argument, args)), METHODS[call], None)
    return "absent" if method is None else float(np.squeeze(method(*map(argument, at))))


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    warnings.simplefilter("ignore")
    print("ready", flush=True)
    for line in sys.stdin:
        try:
            print(answer(**json.loads(line)), flush=True)
        except Exception:  # noqa: BLE001 - whatever SciPy raises is its answer
            print("error", flush=True)


if __name__ == "__main__":
    main()
