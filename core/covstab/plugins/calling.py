"""Calling a user's function with the arguments that it asks for, and checking what comes back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import Parameter, signature
from typing import Any

import numpy as np

from covstab.arguments import as_floats
from covstab.arrays import Array
from covstab.errors import InputError, StudyError

REPLICATE_ERRORS = ValueError, ArithmeticError
"""What an estimator or a loss raises to fail one replicate. Any other error stops the study."""

_VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


class Call:
    """A function whose parameters are matched with what covstab can give it.

    One that is named as in `usual` or `optional` gets that. Other required ones get the rest of `usual`.
    A `**kwargs` gets the user's `params`, and what is `among_keywords`.
    """

    def __init__(
        self,
        function: Any,
        label: str,
        params: Mapping[str, Any],
        usual: Sequence[str],
        optional: Sequence[str] = (),
        among_keywords: Sequence[str] = (),
    ) -> None:
        if not callable(function) or isinstance(function, type):
            raise InputError(f"{label} must be a function of ({', '.join(usual)})")
        self._function = function
        self._label = label
        self._params = params
        parameters = _parameters(function, usual)
        matched = dict(self._matched(parameters, usual, optional))
        self._positional = [
            matched.pop(name) for name in list(matched) if parameters[name].kind == Parameter.POSITIONAL_ONLY
        ]
        self._keywords = matched
        if any(parameter.kind == Parameter.VAR_KEYWORD for parameter in parameters.values()):
            self._keywords |= {name: name for name in among_keywords if name not in params}
        elif unknown := [name for name in params if name not in parameters]:
            raise InputError(f"{label} has no parameter {unknown[0][:100]!a}; take it out of params")

    def _matched(
        self, parameters: Mapping[str, Parameter], usual: Sequence[str], optional: Sequence[str]
    ) -> Iterator[tuple[str, str]]:
        """The function's name for each argument that it gets, and ours."""
        offered, spare = [*usual, *optional], [name for name in usual if name not in parameters]
        for name, parameter in parameters.items():
            if name in self._params or parameter.kind in _VARIADIC:
                continue
            if name in offered:
                yield name, name
            elif parameter.default is Parameter.empty:
                if not spare or parameter.kind == Parameter.KEYWORD_ONLY:
                    advice = f"give it in params, or name it as one of {', '.join(offered)}"
                    raise InputError(f"{self._label} needs a value for {name}; {advice}")
                yield name, spare.pop(0)

    def require(self, *names: str) -> None:
        """Raise unless it takes one of these."""
        if not any(map(self.takes, names)):
            raise InputError(f"{self._label} must have a parameter for {' or '.join(names)}")

    def takes(self, name: str) -> bool:
        return name in self._positional or name in self._keywords.values()

    def __call__(self, tolerated: tuple[type[Exception], ...] = (), /, **offered: Any) -> Any:
        """An error that is not `tolerated` stops the study."""
        keywords = {name: offered[given] for name, given in self._keywords.items()}
        try:
            return self._function(*(offered[name] for name in self._positional), **keywords, **self._params)
        except tolerated:
            raise
        except Exception as error:
            raise StudyError(f"{self._label} raised {reason_for(error)}") from error


def _parameters(function: Any, usual: Sequence[str]) -> Mapping[str, Parameter]:
    """A function of `*args`, or one with no signature, takes the usual ones in their order."""
    with suppress(ValueError):
        parameters = signature(function).parameters
        if [each.kind for each in parameters.values()][:1] != [Parameter.VAR_POSITIONAL]:
            return parameters
    unnamed = {name: Parameter(name, Parameter.POSITIONAL_ONLY) for name in usual}
    return unnamed | {"params": Parameter("params", Parameter.VAR_KEYWORD)}


def own_generators(shared: Iterator[np.random.Generator]) -> Iterator[np.random.Generator]:
    """Generators that users may keep and spawn from, which those of a stream do not allow."""
    for generator in shared:
        yield np.random.default_rng(generator.integers(2**63, size=4))


def checked_array(returned: object, shape: tuple[int, ...], what: str) -> Array:
    """What a function returned, if it is finite and has this shape."""
    if returned is None:
        raise InputError(f"{what} is missing: the function returned None")
    array = as_floats(returned, what)  # type: ignore[arg-type]
    if array.shape != shape:
        raise InputError(f"{what} must have the shape {shape}, not {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, but has NaN or infinity")
    return array


def reason_for(error: Exception) -> str:
    return str(error) if type(error) is InputError else f"{type(error).__name__}: {error}"
