"""How many rows a network takes. It only runs ordinary studies, of the model `fitted`."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10
from statistics import NormalDist
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from covstab.arrays import Array
from covstab.component import Seed, Strict
from covstab.data import load_dataset
from covstab.data.source import DataSource, Origin, located
from covstab.engine.threads import ThreadEngine
from covstab.errors import DataError
from covstab.measures.evidence import edge_level
from covstab.measures.fitted import network_estimator
from covstab.measures.losses.structure import edges_above
from covstab.measures.truth import Truth
from covstab.running import run_plan
from covstab.spec.spec import parse_spec
from covstab.spec.validation import parse
from covstab.study.plan import Plan

FEWEST_ROWS, MOST_ROWS = 10, 100_000
_MEASURES = ("recall", "precision", "specificity", "mcc")
_FINDERS = {"trusted": "the edge test trusts", "ebic": "glasso with EBIC selects"}


class Goal(Strict):
    above: Annotated[float, Field(ge=0, lt=1)]
    recall: Annotated[float, Field(gt=0, lt=1)]
    method: Literal["trusted", "ebic"]
    lam: Annotated[float, Field(gt=0, lt=1)] | None
    replications: Annotated[int, Field(ge=2)] | None
    seed: Seed


@dataclass(frozen=True)
class SampleSizePlan:
    n: int | None
    """The rows that reach the goal, as checked on new files. None if `MOST_ROWS` do not."""
    table: pd.DataFrame
    """For each n: recall, precision, specificity and mcc, each with its se. `check` marks the new files."""
    goal: Goal
    edges: int
    """Of the fit that is taken as the truth."""
    sought_edges: int
    """Those of them that are above the goal's size."""

    def summary(self) -> str:
        goal = self.goal
        aim = f"{_FINDERS[goal.method]} {100 * goal.recall:g}% of those"
        if self.n is None:
            answer = f"Even {MOST_ROWS:,} rows are too few for it to hold that {aim}."
        else:
            checked = self.table[self.table["check"]].iloc[-1]
            answer = (
                f"It takes {self.n:,} rows until {aim}, on average. In {checked['files']} new files of that "
                f"size it was {checked['recall']:.1%} ± {checked['recall_se']:.1%}."
            )
        curve = self.table.loc[~self.table["check"], ["n", *_MEASURES]]
        return (
            f"The network fitted to the file has {self.edges:,} edges, and {self.sought_edges:,} of them "
            f"have a partial correlation above {goal.above:g} in size.\n{answer}\n\n"
            f"{curve.to_string(index=False, float_format='{:.3f}'.format, na_rep='-')}\n\n"
            "This takes the fit as the truth. A fit shrinks its edges, so real ones may be easier to find."
        )


def plan_sample_size(
    data: Origin,
    *,
    above: float = 0.1,
    recall: float = 0.8,
    method: Literal["trusted", "ebic"] = "trusted",
    lam: float | None = None,
    replications: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    **options: Any,
) -> SampleSizePlan:
    """The n at which `method` finds the share `recall` of the edges whose size is above `above`.

    Files are simulated from glasso's fit to `data`, with its own margins. `lam` is that fit's penalty on the
    correlations, which by default EBIC chooses. `replications` is the number of files of each size. `options`
    say how to read the data, as in `read_table`.
    """
    asked = {"above": above, "recall": recall, "method": method, "lam": lam}
    goal = parse(Goal, asked | {"replications": replications, "seed": seed})
    studies = _Studies(parse(DataSource, located(data) | options), goal, workers)
    edges, sought = studies.true_edges()
    curve = _curve(studies, _first_guess(sought, studies.dim, goal.recall), goal.recall)
    n, tables = _crossing(curve, goal.recall), [curve.assign(check=False)]
    while n is not None:
        # The curve chose n, so only files that it has not seen can confirm it.
        tables.append(studies.measure([n], seed=seed ^ 1).assign(check=True))
        if tables[-1]["recall"].iloc[0] >= goal.recall:
            break
        n = _rounded_up(1.1 * n) if n < MOST_ROWS else None
    return SampleSizePlan(n, pd.concat(tables, ignore_index=True), goal, edges, len(sought))


class _Studies:
    """Those of one file and one goal, at any sample sizes."""

    def __init__(self, source: DataSource, goal: Goal, workers: int | None) -> None:
        self._source, self._goal, self._workers = source, goal, workers
        self._dataset = load_dataset(source.origin, source)
        self.dim = self._dataset.rows.shape[1]
        if self.dim < 3:
            raise DataError(f"a plan needs a network of at least 3 columns, not {self.dim}")

    def true_edges(self) -> tuple[int, Array]:
        """How many there are, and the sizes of those that are sought."""
        design = self._plan([FEWEST_ROWS], 0).design
        truth = Truth(design.models[0].part.build(self.dim, design.tables)).exact
        sizes, above = np.abs(truth.partial_correlations), self._goal.above
        if not truth.edges.any():
            raise DataError(
                "the network fitted to the file has no edges; use more rows, or give a smaller lam"
            )
        if sizes.max() <= above:
            raise DataError(f"no fitted edge is above {above:g}; the strongest is {sizes.max():.3f}")
        if truth.edges.all():
            raise DataError("the network fitted to the file joins every pair, so give a larger lam")
        return int(truth.edges.sum()), sizes[edges_above(truth, above)]

    def measure(self, sizes: Iterable[int], seed: int | None = None) -> pd.DataFrame:
        plan = self._plan(sorted(sizes), self._goal.seed if seed is None else seed)
        with ThreadEngine(self._workers) as engine:
            risk = run_plan(plan, engine).risk
        table = pd.DataFrame({"n": plan.spec.sample_sizes, "files": plan.spec.replications})
        for measure in _MEASURES:
            rows = risk[risk["loss"].str.startswith(f"edge_{measure}")].set_index("n")
            table[measure], table[f"{measure}_se"] = table["n"].map(rows["mean"]), table["n"].map(rows["se"])
        return table

    def _plan(self, sizes: list[int], seed: int) -> Plan:
        goal, glasso = self._goal, network_estimator(self._dataset.rows)
        model = {"kind": "fitted", "data": self._source}
        if goal.lam is not None:
            fixed = {"lam": [goal.lam], "standardize": True, "penalize_diagonal": False}
            model["estimator"] = glasso.model_copy(update=fixed)
        spec = parse_spec(
            {
                "seed": seed,
                "replications": goal.replications or int(np.clip(1500 / self.dim, 5, 100)),
                "sample_sizes": sizes,
                "models": [model],
                "estimators": ["trusted_edges" if goal.method == "trusted" else glasso],
                "losses": [
                    {"kind": "edge_recall", "above": goal.above},
                    *(f"edge_{measure}" for measure in _MEASURES[1:]),
                ],
            }
        )
        return Plan(spec, read={self._source: self._dataset})


def _first_guess(sizes: Array, dim: int, recall: float) -> float:
    """The Gaussian rows with which the test finds half the time the weakest edge that must be found."""
    needed = NormalDist().inv_cdf(edge_level(dim * (dim - 1) // 2) / 2)
    return float((needed / np.arctanh(np.quantile(sizes, 1 - recall))) ** 2)


def _curve(studies: _Studies, guess: float, recall: float) -> pd.DataFrame:
    """Around the guess, and then further out until it crosses the goal or reaches a limit."""
    curve = studies.measure({_rounded_up(guess * factor) for factor in (0.25, 0.5, 0.75, 1, 1.5, 2)})
    while True:
        assured, sizes = _assured_recall(curve), curve["n"]
        if assured[-1] < recall and sizes.max() < MOST_ROWS:
            further = 1.5 * sizes.max()
        elif assured[0] >= recall and sizes.min() > FEWEST_ROWS:
            further = sizes.min() / 2
        else:
            return curve
        curve = pd.concat([curve, studies.measure([_rounded_up(further)])]).sort_values("n")


def _crossing(curve: pd.DataFrame, recall: float) -> int | None:
    """The n from which the curve stays above the goal."""
    assured, sizes = _assured_recall(curve), curve["n"].to_numpy()
    short = np.flatnonzero(assured < recall)
    if not len(short):
        return int(sizes[0])
    if short[-1] == len(sizes) - 1:
        return None
    around = slice(short[-1], short[-1] + 2)
    return _rounded_up(np.exp(np.interp(recall, assured[around], np.log(sizes[around]))))


def _assured_recall(curve: pd.DataFrame) -> Array:
    """Less two standard errors, so that the check seldom fails. It is 0 where every fit failed."""
    return (curve["recall"] - 2 * curve["recall_se"]).fillna(0).to_numpy()


def _rounded_up(n: float) -> int:
    """To two digits, and within the limits."""
    n = min(max(n, FEWEST_ROWS), MOST_ROWS)
    unit = 10 ** (floor(log10(n)) - 1)
    return ceil(n / unit) * unit
