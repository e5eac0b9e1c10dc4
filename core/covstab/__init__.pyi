from .assessment import assess, assessment_spec
from .data import read_table
from .distances import fortet_mourier, wasserstein
from .errors import (
    ConvergenceError,
    CovstabError,
    DataError,
    InputError,
    NoSolutionError,
    SpecError,
    StudyError,
)
from .planning import SampleSizePlan, plan_sample_size
from .result import Result
from .running import run
from .solvers import Fit, glasso, glasso_path, mtp2
from .solvers.portfolio import Portfolio, markowitz
from .spec.spec import Spec

__version__: str

__all__ = [
    "ConvergenceError",
    "CovstabError",
    "DataError",
    "Fit",
    "InputError",
    "NoSolutionError",
    "Portfolio",
    "Result",
    "SampleSizePlan",
    "Spec",
    "SpecError",
    "StudyError",
    "assess",
    "assessment_spec",
    "fortet_mourier",
    "glasso",
    "glasso_path",
    "markowitz",
    "mtp2",
    "plan_sample_size",
    "read_table",
    "run",
    "wasserstein",
]
