"""The reader's words for the labels in the tables. They come from kinds and parameters alone."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from covstab.report.formats import exact_percent
from covstab.results.components import Components
from covstab.text import plain

Fields = Mapping[str, Any]

LONGEST_NAME = 70
CLEAN = "clean data"

_ESTIMATORS = {
    "sample": "the sample covariance",
    "diagonal": "variances alone",
    "bayes": "the Bayes rule",
    "ledoit_wolf": "Ledoit-Wolf shrinkage",
    "oas": "OAS shrinkage",
    "nonlinear_shrinkage": "nonlinear shrinkage",
    "factor": "the factor model",
    "equal_weight": "equal weights",
    "glasso": "the graphical lasso",
    "mtp2": "MTP2",
    "thresholded_mtp2": "thresholded MTP2",
    "trusted_edges": "the trusted edges",
}
_SCATTERS = {"rank": " on ranks", "polychoric": " on polychoric correlations"}
_LAM_RULES = {"cv": "cross-validated", "ebic": "EBIC"}
_CONTAMINATIONS = {
    "outlier_cells": "{share} of cells wrong",
    "outlier_rows": "{share} of rows wrong",
    "bad_prices": "{share} of prices wrong",
    "careless_rows": "{share} of rows answered at random",
    "heavy_tails": "{share} of rows heavy-tailed",
    "worst_rows": "{share} of rows placed to do most harm",
    "mixture": "{share} of rows from another source",
    "shift": "a shift of {level}",
    "noise": "noise of {level} standard deviations",
}
_MEASURES = {
    "stein": "Stein loss",
    "entropy": "entropy loss",
    "symmetrized_stein": "symmetrized Stein loss",
    "frobenius_covariance": "Frobenius error of the covariance",
    "frobenius_precision": "Frobenius error of the precision",
    "spectral_covariance": "spectral error of the covariance",
    "spectral_precision": "spectral error of the precision",
    "max_covariance": "largest error in the covariance",
    "max_precision": "largest error in the precision",
    "top_eigenvalue_error": "error of the top eigenvalue",
    "structure_accuracy": "share of entries rightly zero or not",
    "edge_precision": "share of found edges that are true",
    "edge_recall": "share of true edges found",
    "edge_specificity": "share of absent edges left out",
    "edge_mcc": "Matthews correlation of the edges",
    "log_likelihood": "log-likelihood of a new row",
    "portfolio_variance": "portfolio variance",
    "risk_ratio": "realised over predicted risk",
    "turnover": "turnover",
    "covariance": "covariance",
    "precision": "precision",
    "correlation": "correlation",
    "inverse_correlation": "inverse correlation",
    "mean_covariance": "mean with the covariance",
    "eigenvalues": "set of eigenvalues",
    "eigenvalue": "eigenvalue",
    "top_eigenvalue": "top eigenvalue",
    "spectral_gap": "spectral gap",
    "portfolio_value": "portfolio's optimal value",
    "portfolio_weights": "portfolio's weighting",
}
_TARGETS = {"attractive": " against the attractive part", "correlation": " on the correlations"}


class Words(dict[str, str]):
    """By label. One that is unknown, such as that of a plugin which is not installed, stands for itself."""

    def __missing__(self, label: str) -> str:
        return short(label)


class Names:
    def __init__(self, components: Components) -> None:
        self.estimators = _worded(components["estimators"], _estimator)
        self.losses = _worded(components["losses"], _measure, own="{} loss")
        self.statistics = _worded(components["statistics"], _measure)
        self._contaminations = components["contaminations"]
        self._remarks = _telling_apart(self._contaminations, lambda fields: fields["kind"])

    def scenario(self, contamination: str, level: float) -> str:
        """What follows "with" in a sentence."""
        if level == 0:
            return CLEAN
        return self._contamination(contamination, exact_percent(level), f"{level:.10g}")

    def level_axis(self, contamination: str) -> str:
        """What the level of a contamination measures, such as `share of cells wrong`."""
        kind = self._contaminations.get(contamination, {}).get("kind")
        if _CONTAMINATIONS.get(kind or "", "").startswith("{share}"):
            return self._contamination(contamination, "share", "")
        return f"level of {short(contamination)}"

    def _contamination(self, contamination: str, share: str, level: str) -> str:
        fields = self._contaminations.get(contamination, {})
        kind, name = fields.get("kind"), fields.get("name")
        if kind not in _CONTAMINATIONS:
            return f"{short(contamination)} at level {level}"
        if name and kind == "mixture":
            return f"{share} of rows from {short(contamination)}"
        words = _CONTAMINATIONS[kind].format(share=share, level=level)
        remark = short(contamination) if name else self._remarks[contamination]
        return f"{words} ({remark})" if remark else words


def short(text: object) -> str:
    """A user's name for something, on one line and of a length that a sentence can hold."""
    return plain(text, LONGEST_NAME)


def whole(text: object) -> str:
    """One from a table, which is left whole if at all possible, since the reader may look it up."""
    return plain(text, 250)


def bare(name: str) -> str:
    """For a list or a legend, where an article would be in the way."""
    return name.removeprefix("the ") if name.startswith(tuple(_ESTIMATORS.values())) else name


def distinct(names: list[str]) -> list[str]:
    """Those that would read the same are numbered."""
    shown: dict[str, None] = {}
    repeats = Counter[str]()
    for first in names:
        name = first
        while name in shown:
            repeats[first] += 1
            name = f"{first} #{repeats[first] + 1}"
        shown[name] = None
    return list(shown)


def name_paths(estimators: Mapping[str, Fields]) -> Words:
    """Names for estimators that each stand for several, which differ in `lam` alone."""
    return _worded(
        {label: {**fields, "lam": None, "name": None} for label, fields in estimators.items()}, _estimator
    )


def _estimator(fields: Fields) -> str | None:
    if fields.get("name") or fields["kind"] not in _ESTIMATORS:
        return None
    remarks = []
    if (lam := fields.get("lam")) in _LAM_RULES:
        remarks.append(_LAM_RULES[lam])
    elif lam or (lam == 0 and fields["kind"] == "glasso"):
        remarks.append(f"lam {lam:.4g}")
    if fields.get("half_life"):
        remarks.append(f"half-life {fields['half_life']:.10g}")
    if fields.get("scaled"):
        remarks.append("scaled")
    words = _ESTIMATORS[fields["kind"]] + _SCATTERS.get(fields.get("scatter", ""), "")
    return f"{words} ({', '.join(remarks)})" if remarks else words


def _measure(fields: Fields) -> str | None:
    if fields.get("name") or fields["kind"] not in _MEASURES:
        return None
    words, target = _MEASURES[fields["kind"]], fields.get("target")
    if fields.get("index"):
        return f"eigenvalue no. {fields['index']}"
    if isinstance(target, float):
        return f"{words} at a return of {target:.10g}"
    return words + _TARGETS.get(target or "", "")


def _worded(described: Mapping[str, Fields], word: Callable[[Fields], str | None], own: str = "{}") -> Words:
    """Where `word` has nothing to say, the label is the name, in the frame `own`."""
    remarks, names = _telling_apart(described, word), []
    for label, fields in described.items():
        words = word(fields)
        if words is None:
            names.append(own.format(short(label)))
        else:
            names.append(short(f"{words} ({remarks[label]})") if remarks[label] else words)
    return Words(zip(described, distinct(names), strict=True))


def _telling_apart(described: Mapping[str, Fields], word: Callable[[Fields], str | None]) -> dict[str, str]:
    """For each label, the parameters in which it differs from others that have the same words."""
    namesakes = defaultdict(list)
    for label, fields in described.items():
        namesakes[word(fields) or label].append(label)
    remarks = {}
    for labels in namesakes.values():
        differing = [
            field
            for field in dict.fromkeys(field for label in labels for field in described[label])
            if field not in ("levels", "name")
            and len({repr(described[each].get(field)) for each in labels}) > 1
        ]
        for label in labels:
            shown = (_parameter(field, described[label].get(field)) for field in differing)
            remarks[label] = ", ".join(filter(None, shown))
    return remarks


def _parameter(field: str, value: object) -> str:
    words = field.replace("_", " ")
    if isinstance(value, bool):
        return words if value else ""
    if isinstance(value, dict):
        return f"{words} {value.get('kind', '')}".strip()
    return f"{words} {value:.10g}" if isinstance(value, int | float) else ""
