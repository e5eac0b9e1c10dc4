"""Monte Carlo risk and stability of covariance and precision estimators.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from covstab.errors import (
    ConvergenceError,
    CovstabError,
    DataError,
    InputError,
    NoSolutionError,
    SpecError,
    StudyError,
)

if TYPE_CHECKING:
    from covstab.assessment import assess, assessment_spec
    from covstab.data import read_table
    from covstab.distances import fortet_mourier, wasserstein
    from covstab.solvers import Fit, glasso, glasso_path, mtp2
    from covstab.solvers.portfolio import Portfolio, markowitz
    from covstab.study.local import run
    from covstab.study.result import Result
    from covstab.study.spec import Spec

__version__ = "0.1.0"

__all__ = [
    "ConvergenceError",
    "CovstabError",
    "DataError",
    "Fit",
    "InputError",
    "NoSolutionError",
    "Portfolio",
    "Result",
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
    "read_table",
    "run",
    "wasserstein",
]

_MODULES = {
    "assessment": ("assess", "assessment_spec"),
    "data": ("read_table",),
    "distances": ("fortet_mourier", "wasserstein"),
    "solvers": ("Fit", "glasso", "glasso_path", "mtp2"),
    "solvers.portfolio": ("Portfolio", "markowitz"),
    "study.local": ("run",),
    "study.result": ("Result",),
    "study.spec": ("Spec",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            value = globals()[name] = getattr(import_module(f"covstab.{module}"), name)
            return value
    raise AttributeError(f"module 'covstab' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
