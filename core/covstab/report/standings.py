"""The estimators of the focus by the loss that decides, in the reader's units."""

import pandas as pd

from covstab.lazy import lazy
from covstab.report.formats import percent, rounded, with_error
from covstab.report.names import CLEAN
from covstab.report.view import TableRow, View

WORST_CASE = "the worst fault for each"


class Standings:
    """For a result with a risk. A portfolio's variance over a file of returns is shown as its volatility."""

    def __init__(self, view: View) -> None:
        self.view = view
        risk = view.focused("risk")
        losses = risk["loss"].unique().tolist()
        ranked = [loss for loss in losses if view.parameter("losses", loss, "better")]
        self.loss: str = (ranked or losses)[0]
        self.better: str | None = view.parameter("losses", self.loss, "better")
        ranking = view.focused("ranking")
        self.ranking = ranking[ranking["loss"] == self.loss].dropna(subset="mean")
        self.candidates = view.focused("candidates")
        portfolios = view.focused("portfolios")
        portfolios = portfolios[portfolios["loss"] == self.loss]
        self.is_volatility = view.holds_portfolios and not portfolios.empty
        risk = risk[risk["loss"] == self.loss]
        if self.is_volatility:
            self.noun, self.unit = "volatility", per_period(portfolios["periods_per_year"].iloc[0])
            counts = risk[["estimator", "scenario", "failed", "replications", "heavy_tail"]]
            scores = portfolios.merge(counts).rename(columns={"volatility": "mean"})
        else:
            self.noun, self.unit = view.names.losses[self.loss], ""
            scores = risk.assign(low=risk["mean"] - 2 * risk["se"], high=risk["mean"] + 2 * risk["se"])
        self.scores = scores
        self._by_key = {(row.estimator, row.scenario): row for row in scores.itertuples()}

    def score(self, estimator: str, scenario: str = CLEAN) -> TableRow:
        """With `mean`, `low`, `high`, `median`, `heavy_tail`, `failed` and `replications`."""
        return self._by_key[estimator, scenario]

    def show(self, value: float) -> str:
        return percent(value) if self.is_volatility else rounded(value)

    def show_with_error(self, score: TableRow, unit: str = "", interval: bool = True) -> str:
        """A volatility has an `interval`, and any other score a standard error."""
        if not self.is_volatility:
            return with_error(score.mean, score.se)
        if interval and score.high > score.low:
            return f"{percent(score.mean)}{unit} ({percent(score.low)} to {percent(score.high)})"
        return percent(score.mean) + unit

    @lazy
    def order(self) -> list[str]:
        """The recommended one first, and those that cannot be ranked last."""
        ranked = self.ranking.loc[self.ranking["scenario"] == CLEAN, "estimator"]
        return list(dict.fromkeys([*self.candidates["estimator"], *ranked, *self.view.estimators]))

    @lazy
    def can_compare(self) -> bool:
        return not self.ranking.empty and self.scores["replications"].max() > 1

    def best(self, scenario: str) -> list[str]:
        """Those of rank 1, the best mean first."""
        rows = self.ranking[(self.ranking["scenario"] == scenario) & (self.ranking["rank"] == 1)]
        return rows["estimator"].tolist()

    @lazy
    def places(self) -> dict[str, str]:
        """A few words for each estimator that is still in the race."""
        if not self.can_compare:
            return {}
        places = dict.fromkeys(self.best(CLEAN), "tied on clean data")
        if self.candidates.empty:
            return places | {self.order[0]: "first on clean data"}
        as_good = self.candidates.loc[self.candidates["as_good"], "estimator"]
        return places | dict.fromkeys(as_good, "as good") | {self.order[0]: "recommended"}

    def worst_scenario(self, estimator: str) -> str:
        """Clean data, if nothing else did it more harm.

        A study's only scenario is taken in any case, and so is the first for a loss that does not rank.
        """
        strongest = self.view.strongest
        if strongest and (self.better is None or len(strongest) == self.view.most_levels == 1):
            return strongest[0]
        chosen = self.candidates[self.candidates["estimator"] == estimator]
        if len(chosen):
            return self.view.scenario(*chosen[["worst_contamination", "worst_level"]].iloc[0])
        scores = self.scores[self.scores["estimator"] == estimator]
        return scores.sort_values("mean", ascending=self.better == "lower")["scenario"].iloc[-1]

    @lazy
    def worst_words(self) -> str:
        """What `worst_scenario` gives, for a heading or a legend."""
        scenarios = {self.worst_scenario(estimator) for estimator in self.order}
        return scenarios.pop() if len(scenarios) == 1 and CLEAN not in scenarios else WORST_CASE


def clearly_better(ranking: pd.DataFrame, estimator: str) -> str | None:
    """The best in the ranking of one loss and scenario, if this estimator is clearly behind it."""
    is_behind = (ranking["rank"] > 1) & (ranking["gap"] > 2 * ranking["gap_se"])
    return ranking["estimator"].iloc[0] if is_behind[ranking["estimator"] == estimator].any() else None


def per_period(periods_per_year: float) -> str:
    """The unit of a volatility. A file with no dates has no years."""
    return " a year" if periods_per_year > 0 else " per row"
