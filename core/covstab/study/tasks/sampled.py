"""One loss of a cell, with what its standard errors need."""

import numpy as np

from covstab.arrays import Array
from covstab.measures.sampling import FittedRows, HeldOutRows, Independent, Sampling
from covstab.models.held_out import Split
from covstab.study.tasks.scores import CellScores
from covstab.study.tasks.setting import Setting


class SampledLoss:
    def __init__(self, setting: Setting, n: int, scores: CellScores, index: int) -> None:
        self.label = setting.design.losses[index].label
        self.loss = setting.design.losses[index].part
        self.sign = -1 if self.loss.better == "higher" else 1
        """Times this, lower is better."""
        first = 1 if self.loss.chained else 0  # It has no value without a replicate before.
        self.values = scores.losses[:, :, index, first:]
        """Shaped (scenario, estimator, replicate)."""
        self._population = setting.population
        self._n = n
        self._scores = scores
        self._shares = scores.details.get((0, 0, f"{self.label}/shares"))

    def detail(self, scenario: int, name: str) -> Array:
        """Of every estimator, as it was drawn."""
        estimators = range(self.values.shape[1])
        return np.stack([self._scores.details[scenario, each, f"{self.label}/{name}"] for each in estimators])

    def parts(self, scenario: int) -> Array:
        """The losses as `measures.sampling` takes them."""
        values = self.values[scenario, :, :, None]
        if self._shares is None:
            return values
        parts = self._scores.mixed(self.detail(0, "parts"), self.detail(scenario, "parts"), scenario)
        return np.where(np.isnan(values), np.nan, parts)

    def sampling(self, contaminated: bool) -> Sampling:
        if not isinstance(self._population, Split):
            return Independent(self.loss.chained)
        if self._shares is None:
            return FittedRows(self._population, self._n)
        is_variance = self.loss.kind == "portfolio_variance"
        return HeldOutRows(self._population, self._n, self._shares, contaminated, is_variance)

    def errors(self, scenario: int) -> Array:
        """The standard error of each estimator's mean."""
        return self.sampling(scenario > 0).errors(self.parts(scenario))


def sampled_losses(setting: Setting, n: int, scores: CellScores) -> list[SampledLoss]:
    return [SampledLoss(setting, n, scores, index) for index in range(len(setting.design.losses))]
