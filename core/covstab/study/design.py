"""A spec with its sweeps expanded and checked: the cells, scenarios, estimators and measures of a study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from covstab.component import Component, Named, digest
from covstab.errors import SpecError, within
from covstab.estimators.base import Estimator
from covstab.measures.losses.base import Loss
from covstab.measures.statistics import Statistic
from covstab.models.contaminations import Contamination
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.plugins.models import check_true_graphs
from covstab.spec.spec import Spec
from covstab.study.limits import Limits

NUMERICS_VERSION = 3
"""Raise it with any change to a task's result, so that saved tasks of two versions are never mixed."""

Part = TypeVar("Part", bound=Component)


@dataclass(frozen=True)
class Variant(Generic[Part]):
    """One combination of a component's sweeps, with a label that is unique in its table."""

    part: Part
    label: str
    identity: str
    """A hash of what it computes."""
    stream: str
    """The same without a file's content, so that changing some rows changes no draw."""
    field: str


@dataclass(frozen=True)
class Cell:
    """One model at one sample size."""

    model: Variant[Model]
    dim: int
    n: int
    replications: int
    """The most: `target_error` may stop it sooner."""

    @property
    def population(self) -> str:
        """Identifies the law of the rows."""
        return f"{self.model.identity}:{self.dim}"

    def __str__(self) -> str:
        return f"{self.model.label}, dim {self.dim}, n {self.n}"


@dataclass(frozen=True)
class Scenario:
    """One contamination at one positive level, or the clean model."""

    contamination: Variant[Contamination] | None = None
    level: float = 0.0

    @property
    def aimed(self) -> bool:
        return self.contamination is not None and self.contamination.part.aimed


class Design:
    """Everything that a task needs besides its own arguments. Scenario 0 is the clean model."""

    def __init__(self, spec: Spec, tables: Tables, limits: Limits) -> None:
        check_true_graphs(spec.models, spec.losses)
        self.spec = spec
        self.tables = tables
        self.recent_settings: dict[str, Any] = {}  # A worker's own cache, which goes when the design does.
        self.estimators: list[Variant[Estimator]] = expand("estimators", spec.estimators)
        self.losses: list[Variant[Loss]] = expand("losses", spec.losses)
        self._statistics: list[Variant[Statistic]] = expand("statistics", spec.statistics or [])
        self._statistics_by_dim: dict[int, list[Statistic]] = {}
        self.contaminations: list[Variant[Contamination]] = expand("contaminations", spec.contaminations)
        self.scenarios = [Scenario()] + [
            Scenario(each, level)
            for each in self.contaminations
            for level in sorted(set(each.part.levels) - {0})
        ]
        self.models: list[Variant[Model]] = expand("models", spec.models)
        self.cells = list({str(cell): cell for cell in self._cells(limits)}.values())
        self.key = digest(
            NUMERICS_VERSION,
            [spec.seed, spec.center, spec.edges],
            [(each.label, each.identity) for each in self.estimators],
            [(each.label, each.identity) for each in self.losses],
            [(each.label, each.identity) for each in self._statistics],
            [(each.label, each.identity, each.part.levels) for each in self.contaminations],
        )

    def statistics(self, dim: int) -> list[Statistic]:
        if dim not in self._statistics_by_dim:
            by_label: dict[str, Statistic] = {}
            for each in self._statistics:
                with within(each.field):
                    by_label |= {statistic.label: statistic for statistic in each.part.for_dim(dim)}
            self._statistics_by_dim[dim] = list(by_label.values())
        return self._statistics_by_dim[dim]

    def compares(self, dim: int) -> bool:
        """Whether samples of a vector statistic are compared, which is done in batches."""
        return len(self.scenarios) > 1 and any(statistic.size(dim) > 1 for statistic in self.statistics(dim))

    def draws_rows(self, cell: Cell) -> bool:
        """False where the sample's moments are drawn directly and nothing asks for its rows."""
        if not cell.model.part.draws_moments(cell.dim, cell.n):
            return True
        by_estimators = any(each.part.needs_rows for each in self.estimators)
        return by_estimators or any(each.part.needs_rows for each in self.contaminations)

    def stream_name(self, cell: Cell) -> str:
        return f"{self.spec.seed}/{cell.model.stream}:{cell.dim}/{cell.n}"

    def table_scenarios(self) -> Iterator[tuple[str, float, int]]:
        """Contamination, level and scenario, in the tables' order. Each contamination starts at level 0."""
        if not self.contaminations:
            yield "none", 0.0, 0
        for each in self.contaminations:
            yield each.label, 0.0, 0
            for index, scenario in enumerate(self.scenarios):
                if scenario.contamination is each:
                    yield each.label, scenario.level, index

    def _cells(self, limits: Limits) -> Iterator[Cell]:
        checked: set[str] = set()
        for model in self.models:
            for n in self.spec.sample_sizes:
                dim = model.part.dimension(self.tables, n)
                if dim is None:
                    raise SpecError((f"{model.field}.dim", "is required; give the number of variables"))
                limits.check("max_dim", f"{model.field}.dim", dim, "variables")
                cell = Cell(model, dim, n, self.spec.replications)
                if cell.population not in checked:
                    checked.add(cell.population)
                    self._check(cell)
                yield replace(cell, replications=model.part.replications(self.tables, n, cell.replications))

    def _check(self, cell: Cell) -> None:
        model = cell.model.part
        with within(cell.model.field):
            model.check(cell.dim, max(self.spec.sample_sizes), self.tables)
        dependants: list[Variant[Any]] = [*self.contaminations, *self.losses]
        for each in dependants:
            with within(each.field):
                each.part.check_for(model, cell.dim, self.tables)


def check_size(spec: Spec, limits: Limits) -> None:
    """Refuse a spec that is too large, by counting its sweeps and not expanding them."""
    if not (spec.losses or spec.statistics or spec.edges):
        raise SpecError(("losses", "there is nothing to measure; ask for a loss or a statistic"))
    limits.check("max_replications", "replications", spec.replications, "replications")
    limits.check("max_n", "sample_sizes", max(spec.sample_sizes), "rows")
    cells = sum(model.count() for model in spec.models) * len(spec.sample_sizes)
    limits.check("max_cells", "models", cells, "pairs of a model and a sample size")
    counts = {
        "estimators": sum(each.count() for each in spec.estimators),
        "contaminations": sum(each.count() * len(each.levels) for each in spec.contaminations),
        "losses": sum(each.count() for each in spec.losses),
        "statistics": sum(each.count() for each in spec.statistics or []),
    }
    for field, count in counts.items():
        limits.check("max_variants", field, count, f"variants of {field}")
    fitted = cells * counts["estimators"] * (counts["contaminations"] + 1)
    limits.check("max_fits", "replications", fitted * spec.replications, "fits")
    limits.check("max_rows", "models", fitted * (counts["losses"] + counts["statistics"]), "table rows")


def expand(field: str, parts: Sequence[Part]) -> list[Variant[Part]]:
    """All variants in order. A repeat is dropped, and different variants with one label are numbered."""
    variants: dict[tuple[str, str], Variant[Part]] = {}
    namesakes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for position, swept in enumerate(parts):
        # Models that differ in dim alone share a label, since dim has its own column.
        own = [(part, part.fingerprint("dim")) for part in swept.variants()]
        several = len({fingerprint for _, fingerprint in own}) > 1
        for part, fingerprint in own:
            label = part.label
            if several and isinstance(part, Named) and part.name:
                label += f": {part.model_copy(update={'name': None}).label}"
            number = namesakes[label].setdefault(fingerprint, len(namesakes[label]) + 1)
            label += f" #{number}" if number > 1 else ""
            apart = "dim", "dim_ratio", "levels"
            identity, stream = part.fingerprint(*apart), part.fingerprint(*apart, "data", "revision")
            variant = Variant(part, label, identity, stream, f"{field}[{position}]")
            variants.setdefault((label, str(getattr(part, "dim", ""))), variant)
    return list(variants.values())
