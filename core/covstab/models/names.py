"""Vectors in a spec that name their variables."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from covstab.arguments import Names
from covstab.component import Component, Real


class NamedValues(Component):
    """A value for each variable. A mapping from names to values, or a pandas Series, is short for it."""

    kind: Literal["named"]
    names: list[str] = Field(min_length=1, description="The variables.")
    values: list[Real] = Field(min_length=1, description="Their values, in the same order.")

    @model_validator(mode="after")
    def _one_value_each(self) -> Self:
        if not len(self.values) == len(self.names) == len(set(self.names)):
            raise ValueError("give each name once, with one value")
        return self


def keep_names(vector: Any) -> Any:
    """Spell out a mapping or a Series as `NamedValues`. Pydantic would read a Series as a bare list."""
    if not hasattr(vector, "items"):
        return vector.tolist() if hasattr(vector, "tolist") else vector
    if isinstance(vector, Mapping) and isinstance(vector.get("kind"), str):
        return vector
    names, values = [name for name, _ in vector.items()], [value for _, value in vector.items()]
    if names == list(range(len(names))):  # The index that pandas gives to values without names.
        return values
    return {"kind": "named", "names": [str(name) for name in names], "values": values}


def form_of(vector: Any) -> str:
    """Picks one member of a union, so that an error speaks of that one alone."""
    if isinstance(vector, Mapping | Component):
        return "<object>"
    return "<list>" if isinstance(vector, list | tuple) else "<number>"


def if_shared(names: Names, own: Names) -> Names:
    """A population's names if a checked input has the same ones. If not, they are stand-ins such as v1."""
    return names if set(names or ()) == set(own or ()) else None
