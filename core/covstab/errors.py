"""The errors that covstab raises. Each message names the cause and, where there is one, the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class CovstabError(ValueError):
    """Base of every error that is about the user's problem and not about the machine."""

    partial: Any = None
    """The `Result` of a study's other cells, if this stopped only some."""


class InputError(CovstabError):
    """An argument is malformed: a wrong shape, NaN, a negative weight."""


class DataError(InputError):
    """A file cannot be read, is ambiguous, or does not hold what it was declared to hold."""


class SpecError(InputError):
    """A spec is invalid or over a limit. `problems` pairs each field's path with what to change."""

    def __init__(self, *problems: tuple[str, str]) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(f"{field}: {message}" if field else message for field, message in self.problems)


class NoSolutionError(CovstabError):
    """The input is well formed, but the estimate or the portfolio that it asks for does not exist."""


class ConvergenceError(CovstabError):
    """A solver could not certify its answer, so none is returned."""


class StudyError(RuntimeError):
    """A study stopped because one of its tasks could not be completed."""

    partial: Any = None
    """The `Result` of a study's other cells, if this stopped only some."""


@contextmanager
def within(field: str) -> Iterator[None]:
    """Attribute an input error to a field of the spec, or to a path below that field."""
    try:
        yield
    except SpecError as error:
        problems = [(f"{field}.{inner}" if inner else field, message) for inner, message in error.problems]
        raise SpecError(*problems) from None
    except InputError as error:
        raise SpecError((field, str(error))) from None
