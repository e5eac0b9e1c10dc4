"""Recognises a result that a folder already holds, where the folder's ledger does not say enough."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from covstab.component import Component
from covstab.errors import InputError
from covstab.results.archive import ARCHIVE, Archive
from covstab.results.files import archive_files
from covstab.results.folder import Ledger
from covstab.spec.spec import Spec, parse_spec

_DRAWN_AT_FORMAT_1 = [
    "report.html",
    *(
        f"{figure}.svg"
        for figure in (
            "network",
            "risk",
            "risk-n",
            "risk-dim",
            "risk-level",
            "distance",
            "risk-lam",
            "overlap-lam",
        )
    ),
]
_DRAWING_SECONDS = 600


def adopt_unlisted_result(folder: Path) -> None:
    """List the files of a result that was saved with no ledger, as format 1 was, or copied without it."""
    ledger = Ledger(folder)
    if ledger.hashes or (archive := _archive_in(folder)) is None:
        return
    for name, write in archive_files(archive).items():
        if (folder / name).is_file():
            write(expected := io.BytesIO())
            if _same_content(name, (folder / name).read_bytes(), expected.getvalue()):
                ledger.adopt(name)
    # Its drawings cannot be made again. They were written right after the archive.
    saved_at = (folder / ARCHIVE).stat().st_mtime
    for name in _DRAWN_AT_FORMAT_1 if archive.format == 1 else ():
        if (folder / name).is_file() and 0 <= (folder / name).stat().st_mtime - saved_at < _DRAWING_SECONDS:
            ledger.adopt(name)
    ledger.save()


def adopt_origin(folder: Path, spec: Spec, origin: str) -> None:
    """A result with no input on record comes from this one, if it has the same files or is the same study."""
    ledger = Ledger(folder)
    if ledger.origin is not None or (archive := _archive_in(folder)) is None:
        return
    try:
        earlier = parse_spec(archive.spec)
    except InputError:
        return
    if _paths(earlier) != _paths(spec) or earlier.title != spec.title:
        return
    if _paths(spec) or _same_study(earlier, spec):
        ledger.origin = origin
        ledger.save()


def _same_study(earlier: Spec, spec: Spec) -> bool:
    """By what they compute, since a stored spec spells out defaults that a new one may leave open."""
    theirs, ours = ([*each.models, *each.contaminations, *each.estimators] for each in (earlier, spec))
    if earlier.sample_sizes != spec.sample_sizes or [each.count() for each in theirs] != [
        each.count() for each in ours
    ]:
        return False
    return _fingerprints(theirs) == _fingerprints(ours)


def _fingerprints(parts: Sequence[Component]) -> list[str]:
    return [variant.fingerprint() for part in parts for variant in part.variants()]


def _same_content(name: str, found: bytes, expected: bytes) -> bool:
    """JSON has been written with other spacing."""
    if name.endswith(".json"):
        with suppress(ValueError):
            return bool(json.loads(found) == json.loads(expected))
    return found == expected


def _paths(spec: Spec) -> set[Path]:
    return {Path(source.path).resolve() for source in spec.sources() if source.path}


def _archive_in(folder: Path) -> Archive | None:
    try:
        return Archive.load(folder / ARCHIVE)
    except (FileNotFoundError, IsADirectoryError, InputError):
        return None
