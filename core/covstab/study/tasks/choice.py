"""Which estimator to use: of those tied for best on clean data, the one whose worst loss is least."""

from collections.abc import Iterator, Sequence

import numpy as np

from covstab.arrays import Array
from covstab.measures.ranking import SOLVER_TOLERANCE, best_first, gaps_from, ranks
from covstab.measures.sampling import mean_values
from covstab.study.design import Design
from covstab.study.tasks.sampled import SampledLoss
from covstab.study.tasks.scores import Row


class Choice:
    """Arrays have an entry for each estimator. `estimator` is the chosen one."""

    def __init__(self, loss: SampledLoss) -> None:
        self.loss = loss
        self._clean, self._clean_sampling = loss.sign * loss.parts(0), loss.sampling(contaminated=False)
        self._ranks = ranks(self._clean, self._clean_sampling)
        self._tied = self._ranks == self._ranks.min()
        self._scenarios = [_worst_scenario(own) for own in loss.sign * loss.values.swapaxes(0, 1)]
        parts = {scenario: loss.sign * loss.parts(scenario) for scenario in set(self._scenarios)}
        self._worst = np.stack([parts[scenario][each] for each, scenario in enumerate(self._scenarios)])
        self._worst_sampling = loss.sampling(contaminated=any(self._scenarios))
        tied = np.flatnonzero(self._tied)
        self._safest_first = tied[best_first(self._worst[tied].sum(axis=2))].tolist()
        self._best_first = best_first(self._clean.sum(axis=2)).tolist()
        self.estimator: int = self._safest_first[0]
        self._clean_gaps = gaps_from(self.estimator, self._clean, self._clean_sampling)
        self._worst_gaps = gaps_from(self.estimator, self._worst, self._worst_sampling)
        self._as_good = self._tied & ~self._worst_gaps.beaten

    def row(self, design: Design) -> Row:
        """The choice, and how far it is ahead of the runner-up in what decided it."""
        if len(self._safest_first) > 1:
            sureness = "safest" if self._as_good.sum() == 1 else "tied"
            others, gaps = self._safest_first[1:], self._worst_gaps
        else:
            sureness = "clear" if len(self._best_first) > 1 else "unopposed"
            others, gaps = [each for each in self._best_first if each != self.estimator], self._clean_gaps
        return {
            "estimator": design.estimators[self.estimator].label,
            "loss": self.loss.label,
            "sureness": sureness,
            "candidates": len(self._tied),
            "tied": int(self._tied.sum()),
            "as_good": int(self._as_good.sum()),
            "runner_up": design.estimators[others[0]].label if others else None,
            "margin": gaps.means[others[0]] if others else None,
            "margin_se": gaps.errors[others[0]] if others else None,
        }

    def candidate_rows(self, design: Design) -> Iterator[Row]:
        """Those that are tied, the safest first, and then the others, the best first."""
        values = self.loss.values
        errors = {scenario: self.loss.errors(scenario) for scenario in {0, *self._scenarios}}
        for each in dict.fromkeys(self._safest_first + self._best_first):
            scenario = self._scenarios[each]
            worst = design.scenarios[scenario]
            mean, worst_mean = mean_values(values[[0, scenario], each])
            yield {
                "estimator": design.estimators[each].label,
                "loss": self.loss.label,
                "recommended": each == self.estimator,
                "rank": int(self._ranks[each]),
                "as_good": bool(self._as_good[each]),
                "mean": mean,
                "se": errors[0][each],
                "gap": self._clean_gaps.means[each],
                "gap_se": self._clean_gaps.errors[each],
                "failed": int(np.isnan(values[0, each]).sum()),
                "worst_contamination": worst.contamination.label if worst.contamination else None,
                "worst_level": worst.level,
                "worst_mean": worst_mean,
                "worst_se": errors[scenario][each],
                "worst_gap": self._worst_gaps.means[each],
                "worst_gap_se": self._worst_gaps.errors[each],
                "worst_failed": int(np.isnan(values[scenario, each]).sum()),
            }


def choose(losses: Sequence[SampledLoss]) -> Choice | None:
    """By the first loss that ranks. There is no choice without one, or if no estimator has a value."""
    deciding = next((each for each in losses if each.loss.better), None)
    if deciding is None or np.isnan(deciding.values[0]).all():
        return None
    return Choice(deciding)


def _worst_scenario(losses: Array) -> int:
    """Where one estimator fails clearly most often, or else has its highest mean. Rounding harms no one."""
    worst = int(best_first(losses)[-1])
    unharmed = np.allclose(losses[worst], losses[0], rtol=SOLVER_TOLERANCE, atol=0, equal_nan=True)
    return 0 if unharmed else worst
