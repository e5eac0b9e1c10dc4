"""A cell's rows of the tables on accuracy: risk, ranking and failures, and what follows from them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from covstab.errors import NoSolutionError
from covstab.estimators.base import Estimator
from covstab.estimators.graphical import Mtp2
from covstab.measures.brackets import mean_of
from covstab.measures.losses.base import Loss
from covstab.measures.losses.matrices import Divergence
from covstab.measures.ranking import best_first, gaps_from, ranks
from covstab.measures.tails import tails_of
from covstab.models.families import Normal
from covstab.models.held_out import Split
from covstab.study.design import Cell, Design
from covstab.study.tasks.portfolios import portfolio_tables
from covstab.study.tasks.recommended import recommendation_tables
from covstab.study.tasks.sampled import SampledLoss, sampled_losses
from covstab.study.tasks.scores import CellScores, Row
from covstab.study.tasks.setting import Setting

MOST_REASONS = 5


def accuracy_tables(
    setting: Setting, cell: Cell, scores: CellScores
) -> dict[str, Iterable[Row] | Mapping[str, Any]]:
    design, losses = setting.design, sampled_losses(setting, cell.n, scores)
    tables: dict[str, Iterable[Row] | Mapping[str, Any]] = {
        "risk": _in_table_order(design, lambda scenario: _risk_rows(setting, cell, losses, scenario)),
        "ranking": _in_table_order(design, lambda scenario: _ranking_rows(design, losses, scenario)),
        "failures": _failure_rows(design, scores),
        **recommendation_tables(setting, cell.n, losses),
    }
    if isinstance(setting.population, Split):
        tables |= portfolio_tables(design, setting.population, cell.n, losses)
    return tables


def _in_table_order(design: Design, rows_of: Callable[[int], Iterable[Row]]) -> Iterator[Row]:
    """The clean scenario opens each contamination, and is worked out once."""
    rows = [list(rows_of(scenario)) for scenario in range(len(design.scenarios))]
    for contamination, level, scenario in design.table_scenarios():
        for row in rows[scenario]:
            yield {"contamination": contamination, "level": level} | row


def _risk_rows(setting: Setting, cell: Cell, losses: list[SampledLoss], scenario: int) -> Iterator[Row]:
    columns = [(loss, loss.errors(scenario), tails_of(loss.values[scenario])) for loss in losses]
    for index, estimator in enumerate(setting.design.estimators):
        for loss, errors, tails in columns:
            values = loss.values[scenario, index]
            risk = mean_of(values)
            gamma, bound = None, None
            if scenario == 0:
                gamma, bound = _mtp2_theory(setting, cell, estimator.part, loss.loss)
            yield {
                "estimator": estimator.label,
                "loss": loss.label,
                "mean": risk.value,
                "se": errors[index],
                "replications": len(values),
                "failed": len(values) - risk.replicates,
                "gamma": gamma,
                "bound": bound,
                "median": tails.medians[index],
                "heavy_tail": bool(tails.heavy[index]),
            }


def _mtp2_theory(
    setting: Setting, cell: Cell, estimator: Estimator, loss: Loss
) -> tuple[float | None, float | None]:
    """Gamma for the estimator and loss of SGJ Theorems 1 and 7, and the bound where their conditions hold."""
    if not isinstance(estimator, Mtp2) or estimator.lam != [0] or not estimator.uses_sample_scatter:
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


def _ranking_rows(design: Design, losses: list[SampledLoss], scenario: int) -> Iterator[Row]:
    for loss in losses:
        if loss.loss.better is None or len(design.estimators) < 2 or not loss.values.size:
            continue
        values = loss.sign * loss.values[scenario]
        parts, sampling = loss.sign * loss.parts(scenario), loss.sampling(scenario > 0)
        order, places = best_first(values).tolist(), ranks(parts, sampling)
        gaps, tails = gaps_from(order[0], parts, sampling), tails_of(values - values[order[0]])
        for index in order:
            yield {
                "estimator": design.estimators[index].label,
                "loss": loss.label,
                "rank": int(places[index]),
                "mean": mean_of(loss.values[scenario, index]).value,
                "gap": gaps.means[index],
                "gap_se": gaps.errors[index],
                "failed": int(np.isnan(values[index]).sum()),
                "median_gap": tails.medians[index],
                "heavy_tail": bool(tails.heavy[index]),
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
