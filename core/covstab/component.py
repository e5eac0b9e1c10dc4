"""What the parts of a spec have in common: strict fields, sweeps, labels and an identity."""

import hashlib
import json
from collections.abc import Iterator
from difflib import get_close_matches
from functools import reduce
from itertools import product
from math import prod
from operator import or_
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from covstab.data.source import DataSource

Item = TypeVar("Item")


class _OneOrMany:
    """Marks a list that may be written as its only item."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(_as_list, handler(source))

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        many = handler(schema)
        return {"anyOf": [many["items"], many]}


class _Swept(_OneOrMany):
    """Marks a list that gives one variant of its component for each item."""


class _ByKind:
    """Marks a union told apart by `kind`, where `"mtp2"` is short for `{"kind": "mtp2"}`."""

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: {"kind": value} if isinstance(value, str) else value,
            handler(reduce(or_, _members(source))),
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        objects = handler(schema)
        return {"anyOf": [objects, {"type": "string", "enum": list(objects["discriminator"]["mapping"])}]}


def _members(kinds: Any) -> list[type]:
    """The classes of a union, which may extend another `ByKind`."""
    if get_origin(kinds) is Annotated:
        return _members(get_args(kinds)[0])
    return [member for each in get_args(kinds) for member in _members(each)] or [kinds]


def _as_list(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    return list(value) if isinstance(value, list | tuple | range) else [value]


Several = Annotated[list[Item], Field(min_length=1), _OneOrMany()]
Sweep = Annotated[list[Item], Field(min_length=1), _Swept()]
ByKind = Annotated[Item, Field(discriminator="kind"), _ByKind()]

Seed = Annotated[int, Field(ge=0, lt=2**63)]
# The caps keep squares of squares within float64.
Real = Annotated[float, Field(ge=-1e60, le=1e60)]
NonNegative = Annotated[float, Field(ge=0, le=1e60)]
Positive = Annotated[float, Field(gt=0, le=1e60)]


class Strict(BaseModel):
    """A frozen model that refuses NaN and names the likely spelling of an unknown field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_fields(cls, data: Any) -> Any:
        for field in data if isinstance(data, dict) else ():
            if field not in cls.model_fields:
                close = get_close_matches(str(field)[:100].lower(), cls.model_fields, n=1)
                hint = f"did you mean {close[0]}?" if close else f"use one of {', '.join(cls.model_fields)}"
                context = {"field": ascii(field).strip("'")[:100], "hint": hint}
                raise PydanticCustomError("bad_field", "unknown field; {hint}", context)
            annotation = cls.model_fields[field].annotation
            if bool not in (annotation, *get_args(annotation)) and _holds_bool(data[field]):
                raise PydanticCustomError("bad_field", "cannot be true or false", {"field": field})
        return data


def _holds_bool(value: object, depth: int = 2) -> bool:
    """Pydantic would take true for 1, and YAML reads `yes` and `on` as true."""
    if isinstance(value, list) and depth:
        return any(_holds_bool(item, depth - 1) for item in value)
    return isinstance(value, bool)


class Component(Strict):
    """A model, covariance, contamination, estimator, loss or statistic.

    A `Sweep` field lists values. `variants` yields a copy for each combination, in which every such list has
    one item, and only variants are ever asked to compute.
    """

    kind: str

    unlabelled: ClassVar[tuple[str, ...]] = ()
    """Fields that have a column of their own in the tables, and so stay out of the label."""
    leading: ClassVar[tuple[str, ...]] = ()
    """Fields that come first in the label, before inherited ones."""

    def count(self) -> int:
        """How many variants there are, without making them."""
        return prod(
            value.count() if isinstance(value, Component) else len(value) for _, value in self._varying()
        )

    def variants(self) -> Iterator[Self]:
        choices = {
            field: list(value.variants()) if isinstance(value, Component) else [[item] for item in value]
            for field, value in self._varying()
        }
        for values in product(*choices.values()):
            yield self.model_copy(update=dict(zip(choices, values, strict=True)))

    @property
    def label(self) -> str:
        """The kind with the parameters that differ from their defaults, such as `glasso(lam=0.1)`."""
        return self.label_without(*self.unlabelled)

    def label_without(self, *hidden: str) -> str:
        shown = [_show(field, value) for field, value in self.settings() if field not in hidden]
        arguments = ", ".join(filter(None, shown))
        return f"{self.kind}({arguments})" if arguments else self.kind

    def fingerprint(self, *ignored: str) -> str:
        """A hash of what a variant computes. A field added later, left at its default, does not change it."""
        settings = {
            field: _identify(value) for field, value in self.settings() if field not in ("name", *ignored)
        }
        return digest(self.kind, settings)

    def settings(self) -> Iterator[tuple[str, Any]]:
        """The fields that differ from their defaults."""
        for field in dict.fromkeys([*self.leading, *type(self).model_fields]):
            value = getattr(self, field)
            if field != "kind" and not self._is_default(field, value):
                yield field, value

    def _is_default(self, field: str, value: object) -> bool:
        return value == type(self).model_fields[field].default

    def _varying(self) -> Iterator[tuple[str, Any]]:
        for field, info in type(self).model_fields.items():
            value = getattr(self, field)
            swept = any(isinstance(mark, _Swept) for mark in info.metadata)
            if isinstance(value, Component) or (swept and value):
                yield field, value


class Named(Component):
    """A component whose label the user can choose."""

    name: str | None = Field(None, min_length=1, max_length=200, description="Its label in the tables.")

    def label_without(self, *hidden: str) -> str:
        return self.name or super().label_without(*hidden)


def unset_sweep(description: str) -> Any:
    """The default of a sweep that may be left out."""
    return Field([], description=description, exclude_if=lambda values: not values)


def digest(*parts: object) -> str:
    """A short hash of JSON values, the same on every machine."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=16).hexdigest()


def _identify(value: Any) -> Any:
    if isinstance(value, Component):
        return value.fingerprint()
    return value.id if isinstance(value, DataSource) else value


def _show(field: str, value: Any) -> str:
    if isinstance(value, Component):
        return value.label if field != "mean" else f"mean={value.label}"
    if isinstance(value, DataSource):
        return value.name or ""
    if isinstance(value, list):
        return _show(field, value[0]) if len(value) == 1 and not isinstance(value[0], list) else ""
    return f"{field}={value:.10g}" if isinstance(value, float) else f"{field}={json.dumps(value)}"
