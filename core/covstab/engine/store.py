"""Saved tasks that last as long as the process."""

from collections import defaultdict


class MemoryStore(dict[str, bytes]):
    """A `TaskStore`."""

    def __init__(self) -> None:
        self._groups: defaultdict[str, set[str]] = defaultdict(set)

    def __setitem__(self, key: str, value: bytes) -> None:
        super().__setitem__(key, value)
        self._groups[key.partition("/")[0]].add(key)

    def keys_in(self, group: str) -> list[str]:
        return list(self._groups.get(group, ()))
