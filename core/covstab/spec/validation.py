"""Pydantic's errors, in the user's own field names and with what to change."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from covstab.data.source import DataSource
from covstab.errors import SpecError

MOST_PROBLEMS = 10
Parsed = TypeVar("Parsed", bound=BaseModel)


def parse(model: type[Parsed], document: Mapping[str, Any]) -> Parsed:
    try:
        return model.model_validate(dict(document))
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:MOST_PROBLEMS]
        raise SpecError(*(_explain(problem, document) for problem in problems)) from None


def _explain(problem: ErrorDetails, document: object) -> tuple[str, str]:
    path, context = _field_path(problem["loc"], document), problem.get("ctx", {})
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must", 1)
    match problem["type"]:
        case "bad_field":
            path.append(f".{context['field']}")
        case "union_tag_invalid":
            path.append(".kind")
            message = f"unknown kind {context['tag'][:50]!a}; use one of {context['expected_tags']}"
        case "union_tag_not_found":
            path.append(".kind")
            message = "is required; say which kind this is"
        case "missing":
            message = "is required; add it"
        case "extra_forbidden":
            fields = [name for name in DataSource.model_fields if name != "frame"]
            message = f"unknown field; use one of {', '.join(fields)}"
        case "model_attributes_type" | "model_type":
            message = "must be an object with named fields"
    return "".join(path).removeprefix("."), message


def _field_path(location: tuple[int | str, ...], value: Any) -> list[str]:
    """Pydantic's location, less what the user never wrote: tags of unions, and lists around single values."""
    path, tagged = [], False
    for step in location:
        kind = value.get("kind") if isinstance(value, Mapping) else value
        if step == "plugin" and not isinstance(kind, str):  # A function needs no kind.
            kind = step
        if isinstance(step, str) and (
            step.startswith("<") or (not tagged and isinstance(kind, str) and step == kind)
        ):
            tagged = True
        elif isinstance(step, str):
            path.append(f".{step}")
            value, tagged = value.get(step) if isinstance(value, Mapping) else None, False
        elif isinstance(value, list | tuple):
            path.append(f"[{step}]")
            value, tagged = value[step], False
    return path
