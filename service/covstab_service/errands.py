"""What helpers check for the HTTP process: specs and uploads."""

from itertools import chain
from pathlib import Path
from typing import Any

from covstab.data.options import ReadOptions
from covstab.errors import DataError, SpecError
from covstab.spec.documents import parse_document
from covstab.spec.spec import find_sources, parse_spec
from covstab_service.settings import Settings
from covstab_service.state.folder import StateFolder
from covstab_service.state.jobs import Submission


def import_ahead() -> None:
    import covstab.result  # noqa: F401


def check_spec(body: bytes, is_yaml: bool, settings: Settings) -> Submission:
    from covstab.study.plan import Plan

    state = StateFolder(settings.state)
    document = parse_document(body, "body.yaml" if is_yaml else "body.json", is_json=not is_yaml)
    _check_nesting(document, settings.max_nesting)
    spec = parse_spec(document)
    for field, _, source in find_sources(spec):
        if source.path is not None:
            fix = "upload the file to /v1/datasets, and give its id"
            raise SpecError((f"{field}.path", f"the server reads no paths; {fix}"))
    plan = Plan(spec, state.datasets.locate, settings.limits)
    datasets = frozenset(source.id for source in spec.sources() if source.id)
    return Submission(spec.model_dump_json(), plan.size, plan.total, datasets)


def describe_upload(file: Path, name: str, options: ReadOptions, max_bytes: int) -> str:
    from covstab.data import describe

    try:
        return describe(file, options, max_bytes=max_bytes).model_dump_json()
    except DataError as error:
        raise DataError(f"{name}: {error}".replace(str(file), "the file")) from None


def _check_nesting(document: Any, limit: int) -> None:
    level = [document]
    for _ in range(limit + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = list(chain.from_iterable(c.values() if isinstance(c, dict) else c for c in containers))
    raise SpecError(("", f"the spec is nested more than {limit} deep (max_nesting)"))
