"""The scalar, count and simplex families, beside statrs and rand_distr."""

from collections.abc import Iterator
from dataclasses import replace

from ..model import RIVALS, Cell, Comparison, Job, Suite, least
from ..sides import without_answer

# A family, the range of its points, and its parameters. Families that change algorithm with the
# size of their parameters appear on both sides of the change.
ONE_DIMENSIONAL: list[tuple[str, tuple[float, float], tuple[float, ...]]] = [
    ("Gaussian", (-5, 7), (1, 2)),
    ("Laplace", (-7, 9), (1, 2)),
    ("LogNormal", (0.2, 20), (0.7, 0.8)),
    ("ContinuousUniform", (-3, 5), (-3, 5)),
    ("Gamma", (0.001, 3), (0.6, 1.5)),
    ("Gamma", (0.2, 8), (3.5, 1.5)),
    ("Gamma", (70, 130), (150, 1.5)),
    ("InverseGamma", (0.1, 3), (3.5, 1.5)),
    ("ChiSquared", (0.5, 20), (7,)),
    ("InverseChiSquared", (0.05, 1), (7,)),
    ("Beta", (0.01, 0.99), (0.6, 0.8)),
    ("Beta", (0.02, 0.9), (2.5, 4.5)),
    ("Beta", (0.3, 0.5), (80, 120)),
    ("StudentT", (-7, 9), (5, 1, 2)),
    ("StudentT", (-5, 7), (60, 1, 2)),
    ("FisherF", (0.1, 5), (5, 12)),
    ("DiscreteUniform", (-10, 90), (-10, 90)),
    ("Bernoulli", (0, 2), (0.3,)),
    ("Binomial", (0, 14), (20, 0.3)),
    ("Binomial", (255, 345), (1000, 0.3)),
    ("Poisson", (0, 12), (4.5,)),
    ("Poisson", (250, 350), (300,)),
    ("NegativeBinomial", (0, 30), (4.5, 0.3)),
    ("Hypergeometric", (2, 13), (60, 22, 20)),
    ("Hypergeometric", (95, 145), (5000, 1500, 400)),
    ("BetaBinomial", (0, 30), (30, 2.5, 4.5)),
]

# The peers have none of these, so each is timed beside its nearest relative, with no target.
RELATIVES = {"BetaBinomial": "Binomial", "DirichletMultinomial": "Multinomial"}

NOT_IN_RAND_DISTR = ("Laplace", "NegativeBinomial", "Multinomial")


def jobs(work: str) -> Iterator[tuple[str, Job]]:
    """Each family's job, and its parameters in words."""
    for family, bounds, parameters in ONE_DIMENSIONAL:
        words = ", ".join(f"{value:g}" for value in parameters)
        yield f"{family}({words})", Job("scalars", work, family, parameters=bounds + parameters)
    for classes in (5, 100):
        job = Job("scalars", work, dim=classes, points=200, parameters=(2,))
        yield "Categorical", replace(job, variant="Categorical", parameters=(0, classes, 2))
        if work in ("ln_pdf", "sample"):
            yield "Dirichlet, α near 2", replace(job, variant="Dirichlet")
            yield "Dirichlet, α near 0.3", replace(job, variant="Dirichlet", parameters=(0.3,))
            for family in ("Multinomial", "DirichletMultinomial"):
                yield f"{family}, 200 trials", replace(job, variant=family)


def cell(title: str, job: Job, baseline: str, target: float, needs_digits: bool = False) -> Cell:
    theirs = replace(job, program=RIVALS)
    if job.variant in RELATIVES:
        parameters = (*job.parameters[:3], 0.4) if job.dim == 1 else job.parameters
        theirs = replace(theirs, variant=RELATIVES[job.variant], parameters=parameters)
        side = without_answer(least(theirs))
        return Cell(title, job.dim, [Comparison("the nearest family", least(job), side)])
    side = least(theirs, where=lambda timing: timing.call.startswith(baseline))
    comparison = Comparison(baseline, least(job), side, target, needs_digits=needs_digits)
    return Cell(title, job.dim, [comparison])


def draw_cell(title: str, job: Job) -> Cell:
    return cell(title, job, "statrs" if job.variant in NOT_IN_RAND_DISTR else "rand_distr", 1 / 1.1)


SUITES = [
    Suite(
        "scalar-densities",
        "Scalar, count and simplex densities",
        "Time for `ln_pdf` or `ln_pmf`, at points spread over the bulk of the distribution.",
        [cell(title, job, "statrs", 1) for title, job in jobs("ln_pdf")],
        {"statrs": 2},
    ),
    Suite(
        "scalar-tails",
        "Scalar tails and quantiles",
        "Time for a call. A cell counts only if statrs has the digits: if its answers match ours.",
        [
            cell(f"{work}, {title}", job, "statrs", 0, needs_digits=True)
            for work in ("cdf", "quantile")
            for title, job in jobs(work)
        ],
        {"statrs": 1.5},
    ),
    Suite(
        "scalar-draws",
        "Scalar, count and simplex draws",
        "Time for a draw from Xoshiro256++, beside rand_distr, or statrs where it has no sampler.",
        [draw_cell(title, job) for title, job in jobs("sample")],
    ),
]
