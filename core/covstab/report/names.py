"""Short names for the estimators of a study, and the `lam` paths among them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from covstab.report.words import distinct
from covstab.text import listed, plain

_CALL = re.compile(r"(.*\b(?:glasso|mtp2))(?:\(([^()]*)\))?( #\d+)?", re.DOTALL)
_LAM = re.compile(r"lam=(\d+(?:\.\d+)?(?:e[+-]\d+)?)")
_RANK = 'scatter="rank"'
_SWITCHES = ("standardize=true", "penalize_diagonal=false")
_ABBREVIATIONS = {_RANK: "rank", _SWITCHES[0]: "std", _SWITCHES[1]: "free diag"}


class _Label(NamedTuple):
    head: str
    arguments: list[str]
    tail: str

    @classmethod
    def parse(cls, label: str) -> "_Label":
        if (call := _CALL.fullmatch(label)) is None:
            return cls(label, [], "")
        return cls(call[1], call[2].split(", ") if call[2] else [], call[3] or "")

    @property
    def lam(self) -> float:
        return next((float(found[1]) for found in map(_LAM.fullmatch, self.arguments) if found), 0.0)

    def without(self, hidden: Sequence[str], lam: bool = False) -> str:
        kept = [each for each in self.arguments if each not in hidden and not (lam and _LAM.fullmatch(each))]
        arguments = ", ".join(_ABBREVIATIONS.get(each, each) for each in kept)
        return self.head + (f"({arguments})" if arguments else "") + self.tail


class EstimatorNames:
    """A switch that every estimator of a kind has is said once, in `note`, and not in each name."""

    def __init__(self, labels: Sequence[str]) -> None:
        parsed = {label: _Label.parse(label) for label in labels}
        shared: dict[str, list[str]] = {}
        for each in parsed.values():
            shared[each.head] = [one for one in shared.get(each.head, _SWITCHES) if one in each.arguments]
        self.short = distinct({label: each.without(shared[each.head]) for label, each in parsed.items()})
        """By label. Everything else here is by short name."""
        own = {self.short[label]: each for label, each in parsed.items()}
        self.lam = {name: each.lam for name, each in own.items()}
        self.rank_based = {name for name, each in own.items() if _RANK in each.arguments}
        members = defaultdict(list)
        for name, each in own.items():
            members[each.without(shared[each.head], lam=True)].append(name)
        families = distinct({family: family for family in members})
        self.paths = {families[family]: names for family, names in members.items() if len(names) > 1}
        self.family = {name: name for name in own} | {
            name: family for family, names in self.paths.items() for name in names
        }
        notes = [f"Every {plain(head)} has {listed(held)}." for head, held in shared.items() if held][:3]
        shown = {one for each in own.values() for one in each.arguments if one not in shared[each.head]}
        notes += [
            f'"{short}" is short for {full}.' for full, short in _ABBREVIATIONS.items() if full in shown
        ]
        self.note = " ".join(notes)
        self._scatter_aside = {name: each.without([_RANK]) for name, each in own.items()}

    def twin(self, name: str) -> str | None:
        """The estimator that differs from this one in its scatter alone."""
        same = self._scatter_aside[name]
        return next(
            (other for other, key in self._scatter_aside.items() if key == same and other != name), None
        )
