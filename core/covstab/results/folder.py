"""Writes into a folder that may also hold the user's files.

One rule: a file is replaced or removed only if it is, byte for byte, one that covstab wrote there. The
folder's ledger holds their hashes. It is updated before each file appears, so a kill leaves it true.
"""

import hashlib
import json
import secrets
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from covstab.errors import InputError
from covstab.text import listed

LEDGER = ".covstab.json"

Content = bytes | Callable[[IO[bytes]], object]
"""A file's bytes, or a function that writes them."""


def claim(folder: Path, names: Iterable[str], origin: str | None = None) -> None:
    """Raise unless these files may be written. Call it before the work.

    `origin` identifies the input, for a folder that covstab chose: such a folder is kept for one input.
    """
    ledger = Ledger(folder)
    if origin is not None and ledger.origin != origin and any(map(ledger.owns, ledger.hashes)):
        raise InputError(
            f"{folder} holds the result of another input; remove it, or say where this one goes with --out"
        )
    taken = [name for name in names if (folder / name).is_symlink() or (folder / name).exists()]
    if foreign := [name for name in taken if not ledger.owns(name)]:
        raise InputError(
            f"saving in {folder} would replace {listed(foreign)}, which covstab did not write or which has "
            "been changed since; move what is there, or choose another folder (--out)"
        )


def write_files(
    folder: Path,
    files: Mapping[str, Content],
    origin: str | None = None,
    outdates: Container[str] | None = None,
) -> None:
    """Write them in their order. Then remove the earlier files that they outdate: by default, all of ours."""
    claim(folder, files, origin)
    folder.mkdir(parents=True, exist_ok=True)
    ledger = Ledger(folder)
    ledger.origin = origin
    written = {}
    for name, content in files.items():
        with _replacing(folder / name) as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                content(file)
            file.seek(0)
            written[name] = [_hash(file)]
            ledger.hashes[name] = ledger.hashes.get(name, []) + written[name]
            ledger.save()
    for name in ledger.hashes.keys() - written.keys():
        if (outdates is None or name in outdates) and ledger.owns(name):
            (folder / name).unlink()
    ledger.hashes = {
        name: ledger.hashes[name] for name in ledger.hashes if (folder / name).exists()
    } | written
    ledger.save()


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.origin: str | None = None
        self.hashes: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError, KeyError):  # With no ledger, no file counts as ours.
            stored = json.loads((folder / LEDGER).read_bytes())
            self.origin, self.hashes = stored["origin"], stored["files"]

    def owns(self, name: str) -> bool:
        path = self.folder / name
        if name not in self.hashes or path.name != name:  # A path could only come from a forged ledger.
            return False
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            return _hash(file) in self.hashes[name]

    def adopt(self, name: str) -> None:
        """Count the file, as it now is, among those that covstab wrote."""
        with (self.folder / name).open("rb") as file:
            self.hashes[name] = [_hash(file)]

    def save(self) -> None:
        with _replacing(self.folder / LEDGER) as file:
            file.write(json.dumps({"origin": self.origin, "files": self.hashes}).encode())


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """The file appears whole or not at all."""
    draft = path.with_name(f".covstab-{secrets.token_hex(8)}")
    try:
        with draft.open("x+b") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _hash(file: IO[bytes]) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
