"""What each label in the tables stands for, so that nothing has to be read from a label's text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from covstab.component import Component
from covstab.errors import SpecError
from covstab.measures.losses.base import Loss
from covstab.spec.spec import parse_spec
from covstab.study.design import Design, expand

Components = dict[str, dict[str, dict[str, Any]]]
"""By the spec's field and then by label: `kind`, and each parameter with the one value that it has there."""

_FIELDS = ("models", "contaminations", "estimators", "losses", "statistics")
_SMALLEST_SPEC = {"sample_sizes": 1, "models": ["normal"], "estimators": ["sample"]}


def describe_components(design: Design) -> Components:
    swept = {field: getattr(design, field) for field in _FIELDS if field != "statistics"}
    found = {field: _describe((each.label, each.part) for each in own) for field, own in swept.items()}
    dims = dict.fromkeys(cell.dim for cell in design.cells)
    return found | {
        "statistics": _describe((each.label, each) for dim in dims for each in design.statistics(dim))
    }


def rebuild_components(spec: Mapping[str, Any]) -> Components:
    """For format 1, which stored the spec alone. A plugin that is not installed is left out."""
    found = {}
    for field in _FIELDS:
        parts = []
        for entry in spec[field] or []:
            with suppress(SpecError):
                alone = parse_spec(_SMALLEST_SPEC | {field: [entry]}).with_sources(_named)
                parts += getattr(alone, field)
        found[field] = _describe((each.label, each.part) for each in expand(field, parts))
    return found


def _named(source: Any) -> Any:
    return source.model_copy(update={"name": source.title, "id": source.id or source.path})


def _describe(labelled: Iterable[tuple[str, Component]]) -> dict[str, dict[str, Any]]:
    described = {}
    for label, part in labelled:
        # The spec has the fields that can be large.
        fields = part.model_dump(mode="json", exclude={"covariance", "mean", "model"})
        for field, values in fields.items():
            if field != "levels" and isinstance(values, list) and len(values) == 1:
                fields[field] = values[0]
        if isinstance(part, Loss):
            fields["better"] = part.better
        described[label] = fields
    return described
