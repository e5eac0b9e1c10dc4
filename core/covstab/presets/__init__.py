"""Specs that ship with the package."""

from pathlib import Path

from covstab.errors import InputError

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.yaml"))


def path(name: str) -> Path:
    if name not in names():
        raise InputError(f"there is no preset {name}; use one of {', '.join(names())}")
    return _FOLDER / f"{name}.yaml"


def text(name: str) -> str:
    return path(name).read_text(encoding="utf-8")


def description(name: str) -> str:
    """One line: the preset's title."""
    import yaml

    return yaml.safe_load(text(name))["title"]
