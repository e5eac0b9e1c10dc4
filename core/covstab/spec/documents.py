"""Spec files: YAML or JSON."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from covstab.errors import SpecError

MAX_BYTES = 64 * 1024**2
MAX_VALUES = 20_000_000


def read_document(path: Path) -> object:
    if path.stat().st_size > MAX_BYTES:
        raise SpecError(("", f"{path.name} is over {MAX_BYTES >> 20} MiB; keep large matrices in data files"))
    return parse_document(path.read_bytes(), path.name, is_json=path.suffix.lower() == ".json")


def parse_document(content: bytes, name: str, is_json: bool) -> object:
    try:
        if is_json:
            return json.loads(content, object_pairs_hook=_unique)
        document = yaml.load(content, _Loader)
        if _count_values(document, {}) > MAX_VALUES:
            raise ValueError(f"its aliases expand to more than {MAX_VALUES:,} values")
    except RecursionError:
        raise SpecError(("", f"{name} is nested too deeply")) from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SpecError(("", f"{name}{line}: {error.problem}")) from None
    except (ValueError, yaml.YAMLError) as error:
        raise SpecError(("", f"{name}: {str(error).splitlines()[0]}")) from None
    return document


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats(key for key, _ in pairs)
    return dict(pairs)


def _refuse_repeats(keys: Iterable[str]) -> None:
    """Both formats would keep the last value and drop the others in silence."""
    for key, count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the field {key} is given twice; keep one")


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        _refuse_repeats(key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode))
        return node


def _count_values(value: object, counted: dict[int, int]) -> int:
    if not isinstance(value, dict | list):
        return 1
    if id(value) not in counted:
        inner = value.values() if isinstance(value, dict) else value
        counted[id(value)] = 1 + sum(_count_values(item, counted) for item in inner)
    return counted[id(value)]
