"""A cell's rows of the tables on accuracy: risk, ranking and failures."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.graphical import Mtp2
from covstab.measures.brackets import mean_of
from covstab.measures.losses.base import Loss
from covstab.measures.losses.matrices import Divergence
from covstab.measures.ranking import rank
from covstab.models.families import Normal
from covstab.study.design import Cell, Design
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting

MOST_REASONS = 5


def accuracy_tables(setting: Setting, cell: Cell, scores: CellScores) -> dict[str, Iterable[Row]]:
    return {
        "risk": _risk_rows(setting, cell, scores),
        "ranking": _ranking_rows(setting.design, scores),
        "failures": _failure_rows(setting.design, scores),
    }


def _risk_rows(setting: Setting, cell: Cell, scores: CellScores) -> Iterator[Row]:
    design = setting.design
    for contamination, level, scenario in design.table_scenarios():
        for estimator, losses in zip(design.estimators, scores.losses[scenario], strict=True):
            for loss, values in zip(design.losses, losses, strict=True):
                risk = mean_of(values)
                gamma, bound = (
                    _mtp2_theory(setting, cell, estimator.part, loss.part) if scenario == 0 else (None, None)
                )
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": estimator.label,
                    "loss": loss.label,
                    "mean": risk.value,
                    "se": risk.se,
                    "replications": len(values),
                    "failed": len(values) - risk.replicates,
                    "gamma": gamma,
                    "bound": bound,
                }


def _mtp2_theory(
    setting: Setting, cell: Cell, estimator: Estimator, loss: Loss
) -> tuple[float | None, float | None]:
    """Gamma for the estimator and loss of SGJ Theorems 1 and 7, and the bound where their conditions hold."""
    if not (isinstance(estimator, Mtp2) and estimator.penalty == 0 and estimator.scatter == "sample"):
        return None, None
    if not (isinstance(loss, Divergence) and loss.kind == "symmetrized_stein"):
        return None, None
    covered = isinstance(cell.model.part, Normal) and not (
        setting.design.spec.center or setting.population.mean.any()
    )
    try:
        bound = setting.truth.mtp2_bound(loss.target, cell.n) if covered else None
        return setting.truth.gamma(loss.target), bound
    except NoSolutionError:
        return None, None


def _ranking_rows(design: Design, scores: CellScores) -> Iterator[Row]:
    for contamination, level, scenario in design.table_scenarios() if len(design.estimators) > 1 else ():
        for number, loss in enumerate(design.losses):
            if loss.part.better is None:
                continue
            sign = 1 if loss.part.better == "lower" else -1
            for place in rank(sign * scores.losses[scenario, :, number]):
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": design.estimators[place.estimator].label,
                    "loss": loss.label,
                    "rank": place.rank,
                    "mean": sign * place.mean,
                    "gap": place.gap.value,
                    "gap_se": place.gap.se,
                    "failed": place.failed,
                }


def _failure_rows(design: Design, scores: CellScores) -> Iterator[Row]:
    groups = defaultdict(list)
    for (scenario, estimator, measure, reason), count in scores.failures.items():
        first = scores.first_failures[scenario, estimator, measure, reason]
        groups[scenario, estimator, measure].append((-count, first, reason))
    for contamination, level, scenario in design.table_scenarios():
        for key in sorted(key for key in groups if key[0] == scenario):
            reasons = sorted(groups[key])
            if len(rest := reasons[MOST_REASONS:]) > 1:
                counts, firsts, _ = zip(*rest, strict=True)
                reasons[MOST_REASONS:] = [(sum(counts), min(firsts), f"{len(rest)} rarer reasons")]
            for count, first, reason in reasons:
                yield {
                    "contamination": contamination,
                    "level": level,
                    "estimator": design.estimators[key[1]].label,
                    "measure": key[2],
                    "reason": reason,
                    "failed": -count,
                    "first_replicate": first,
                }
