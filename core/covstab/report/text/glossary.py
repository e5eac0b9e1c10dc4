"""What the page's terms mean, for a reader who did not write the spec."""

from collections.abc import Iterator

from covstab.report.text.parts import Remark
from covstab.report.view import View

_KINDS = {
    "symmetrized_stein": "A divergence between the estimate and its target, per variable. It has no units.",
    "top_eigenvalue_error": "The largest eigenvalue of the estimated covariance, less the true one.",
    "log_likelihood": "How well the fit, as a Gaussian law, predicts a row that it has not seen.",
    "portfolio_variance": "The variance, on new rows, of the estimate's optimal portfolio.",
    "risk_ratio": "That portfolio's standard deviation on new rows, over the one that the estimate predicts.",
    "portfolio_weights": "The optimal weights. Moving 10% from one asset to another is a distance of 0.14.",
    "portfolio_value": "Half the variance that the estimate predicts for its optimal portfolio.",
    "outlier_cells": "Wrong cells: single values are moved by several standard deviations.",
    "outlier_rows": "Wrong rows: every value of a row is moved by several standard deviations.",
    "bad_prices": "Wrong prices: one is off by a factor, tenfold by default, and the next is right again.",
    "careless_rows": "Every value of a row is a random answer within its column's range.",
    "worst_rows": "Rows are replaced by the point that does each estimator most harm.",
    "shift": "The level times a fixed mean and covariance is added to those of the model.",
    "heavy_tails": "A share of the rows is stretched, as a Student t row is from a normal one.",
    "equal_weight": "The baseline whose portfolio holds the same amount of every asset.",
    "ledoit_wolf": "The sample covariance, pulled towards a multiple of the identity.",
    "nonlinear_shrinkage": "The sample covariance with each eigenvalue corrected on its own.",
    "factor": "A few principal components, and what stands out in the rest.",
    "glasso": "A fit that keeps only the clearer links between variables.",
    "mtp2": "The likeliest covariance with no negative partial correlation. It needs no tuning.",
}
_SCATTERS = {
    "rank": Remark("on ranks", "It starts from the ranks of the values, which outliers barely move."),
    "polychoric": Remark(
        "polychoric", "It starts from the correlations of the scales behind ordinal answers."
    ),
}
_OF_DISTANCES = (
    Remark(
        "move, distance",
        "The Kantorovich distance between a statistic's laws with and without contamination.",
    ),
    Remark(
        "input distance",
        "The size of a contamination: the Fortet-Mourier distance of order 2 between rows' laws.",
    ),
    Remark("slope", "The move per unit of input distance."),
    Remark("sensitivity", "The largest slope that any small contamination can have, as n grows."),
)


def terms(view: View) -> Iterator[Remark]:
    """Those that this result uses."""
    used = [
        fields
        for name, described in view.archive.components.items()
        if name != "models"
        for fields in described.values()
    ]
    kinds, scatters = {fields["kind"] for fields in used}, {fields.get("scatter") for fields in used}
    yield Remark("risk", "The mean of a loss over the replicates, each of which is one fit to one sample.")
    yield from (Remark(kind, meaning) for kind, meaning in _KINDS.items() if kind in kinds)
    yield from (remark for scatter, remark in _SCATTERS.items() if scatter in scatters)
    if "glasso" in kinds:
        yield Remark("lam", "The penalty of the graphical lasso. A larger one leaves fewer edges.")
    if view.has("stability"):
        yield from _OF_DISTANCES


def recommended(view: View) -> str:
    """What the recommended estimator is."""
    if view.recommendation is None:
        return ""
    label = view.recommendation.estimator
    kind, scatter = (view.parameter("estimators", label, field) for field in ("kind", "scatter"))
    meanings = [_KINDS.get(kind), _SCATTERS[scatter].text if scatter in _SCATTERS else None]
    return " ".join(filter(None, meanings))
