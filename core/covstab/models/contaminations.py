"""Ways to spoil a model. Each is coupled with the clean rows, and a higher level adds to a lower one."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from covstab.arrays import Array
from covstab.component import ByKind, Named, NonNegative, Positive, Several, Sweep
from covstab.errors import SpecError, within
from covstab.matrices import outer
from covstab.models.families import Freedom
from covstab.models.files import FromFile
from covstab.models.inputs import Tables
from covstab.models.kinds import AnyModel
from covstab.models.parameters import AnyCovariance, Mean, build_mean, check_parameters
from covstab.models.populations import Empirical, LocationScale, Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.roots import square_root
from covstab.text import listing

Share = Annotated[float, Field(ge=0, le=1)]
Levels = Callable[[float], Sample]


@dataclass(frozen=True)
class Coupling:
    """A contamination of one population."""

    moments: Callable[[float], tuple[Array, Array]]
    """The exact mean and covariance at a level."""
    spoil: Callable[[Sample, Streams], Levels]
    """Draws what the contamination needs once, and returns the clean sample's counterpart at any level."""
    spoil_surely: Callable[[Sample, Streams, float], tuple[float, Sample]] | None = None
    """Where only some rows change: the chance of that, and the rows given that each of them does."""
    chance: Callable[[float, int], float] = lambda level, n: 1.0
    """Below 1 where `spoil` draws n rows given that something in them is spoiled: the chance of that."""


class Contamination(Named):
    levels: Several[NonNegative]

    unlabelled = ("levels",)
    aimed: ClassVar[bool] = False
    """Whether each estimator faces a point of its own, which is searched for before the replicates."""

    @abstractmethod
    def couple(self, population: Population, tables: Tables) -> Coupling: ...

    def check(self, dim: int, names: tuple[str, ...] | None, tables: Tables) -> None:
        """Raise `SpecError` if it does not fit a model of this dimension, with these columns."""


class Shift(Contamination):
    """Adds `level` times `mean` and `covariance` to those of the model, as in CXZ section 6."""

    kind: Literal["shift"]
    levels: Several[NonNegative] = Field(description="Multiples of the direction.")
    mean: Mean = Field(0.0, description="A number, a vector, or `{kind: random}`.")
    covariance: AnyCovariance | None = Field(None, description="See the covariances.")

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if self.covariance is None and self.mean == 0:
            raise ValueError("give a mean or a covariance to shift by, such as covariance: {kind: identity}")
        return self

    def check(self, dim: int, names: tuple[str, ...] | None, tables: Tables) -> None:
        check_parameters(self.mean, self.covariance, dim, tables)

    def couple(self, population: Population, tables: Tables) -> Coupling:
        dim = population.dim
        mean = build_mean(self.mean, dim, "shift")
        covariance = self.covariance.build(dim, tables, "shift") if self.covariance else np.zeros((dim, dim))
        if not isinstance(population, LocationScale):
            return _add_gaussian(population, mean, covariance, np.sqrt)
        shifted = cache(lambda level: population.shifted(level * mean, level * covariance))

        def spoil(clean: Sample, streams: Streams) -> Levels:
            base = clean.base
            assert base is not None
            return lambda level: shifted(level).transform(base)

        return Coupling(lambda level: (shifted(level).mean, shifted(level).covariance), spoil)


class Noise(Contamination):
    """Measurement error: independent Gaussian noise on every cell."""

    kind: Literal["noise"]
    levels: Several[NonNegative] = Field(
        description="The noise's standard deviation over that of the column."
    )

    def couple(self, population: Population, tables: Tables) -> Coupling:
        return _add_gaussian(population, np.zeros(population.dim), np.diag(population.sd**2), float)


def _add_gaussian(
    population: Population, mean: Array, covariance: Array, spread: Callable[[float], float]
) -> Coupling:
    factor = square_root(covariance)

    def spoil(clean: Sample, streams: Streams) -> Levels:
        noise = factor.apply(streams.normal(*clean.shape[1:]))

        def at_level(level: float) -> Sample:
            rows = spread(level) * noise
            rows += clean.rows
            if mean.any():
                rows += level * mean
            return Sample(rows)

        return at_level

    return Coupling(
        lambda level: (
            population.mean + level * mean,
            population.covariance + spread(level) ** 2 * covariance,
        ),
        spoil,
    )


class OutlierCells(Contamination):
    """Bad ticks or bad probes: single cells are moved up or down."""

    kind: Literal["outlier_cells"]
    levels: Several[Share] = Field(description="The share of cells.")
    size: Sweep[Positive] = Field([6.0], description="The move, in standard deviations of the column.")

    def couple(self, population: Population, tables: Tables) -> Coupling:
        step, dim = self.size[0] * population.sd, population.dim

        def draw(clean: Sample, streams: Streams) -> tuple[Array, Array]:
            """For each cell, the level from which it is moved, and its value then."""
            signed = streams.uniform(*clean.shape[1:], start=-1.0, width=2.0)
            moved = np.copysign(step, signed, out=np.empty_like(signed))
            moved += clean.rows
            return np.abs(signed, out=signed), moved

        def spoil(clean: Sample, streams: Streams) -> Levels:
            thresholds, moved = draw(clean, streams)
            return lambda level: Sample(np.where(thresholds <= level, moved, clean.rows))

        def spoil_surely(clean: Sample, streams: Streams, level: float) -> tuple[float, Sample]:
            thresholds, moved = draw(clean, streams)
            # The chance that a row's first bad cell is among its first 1, 2, ... columns.
            reached = np.cumsum(level * (1 - level) ** np.arange(dim))
            first = np.searchsorted(reached, reached[-1] * streams.child("first").uniform(clean.shape[1], 1))
            hit = (np.arange(dim) == first) | ((np.arange(dim) > first) & (thresholds <= level))
            return reached[-1], Sample(np.where(hit, moved, clean.rows))

        return Coupling(
            lambda level: (population.mean, population.covariance + np.diag(level * step**2)),
            spoil,
            spoil_surely,
        )


class ReplacedRows(Contamination):
    """A contamination that replaces a share of whole rows."""

    levels: Several[Share] = Field(description="The share of rows.")


def _replace_rows(
    population: Population, mean: Array, covariance: Array, replace: Callable[[Sample, Streams], Array]
) -> Coupling:
    """Mix a population with the law of `replace`, which has the given mean and covariance."""
    gap = mean - population.mean

    def moments(level: float) -> tuple[Array, Array]:
        mixed = (1 - level) * population.covariance + level * covariance + level * (1 - level) * outer(gap)
        return population.mean + level * gap, mixed

    def spoil(clean: Sample, streams: Streams) -> Levels:
        thresholds, others = streams.child("chosen").uniform(clean.shape[1], 1), replace(clean, streams)
        return lambda level: Sample(np.where(thresholds < level, others, clean.rows))

    return Coupling(moments, spoil, lambda clean, streams, level: (level, Sample(replace(clean, streams))))


class OutlierRows(ReplacedRows):
    """Bad days or bad samples: every cell of a row is moved up or down, each at random."""

    kind: Literal["outlier_rows"]
    size: Sweep[Positive] = Field([6.0], description="The move, in standard deviations of the column.")

    def couple(self, population: Population, tables: Tables) -> Coupling:
        step = self.size[0] * population.sd
        return _replace_rows(
            population,
            population.mean,
            population.covariance + np.diag(step**2),
            lambda clean, streams: (
                clean.rows + np.copysign(step, streams.uniform(*clean.shape[1:], start=-1.0, width=2.0))
            ),
        )


class HeavyTails(ReplacedRows):
    """Rows are stretched away from the mean by the random factor that makes a normal row a Student t row."""

    kind: Literal["heavy_tails"]
    df: Sweep[Freedom] = Field([5.0], description="Degrees of freedom, above 2.")

    def couple(self, population: Population, tables: Tables) -> Coupling:
        (df,), mean = self.df, population.mean
        return _replace_rows(
            population,
            mean,
            population.covariance * df / (df - 2),
            lambda clean, streams: mean + (clean.rows - mean) * streams.student_radius(clean.shape[1], df),
        )


class Mixture(ReplacedRows):
    """Rows come from another model or file, such as a crisis period."""

    kind: Literal["mixture"]
    model: AnyModel = Field(description="The other model. It takes the dimension of the first.")

    def check(self, dim: int, names: tuple[str, ...] | None, tables: Tables) -> None:
        with within("model"):
            if getattr(self.model, "dim_ratio", None):
                raise SpecError(("dim_ratio", "leave it out: a mixture takes the dimension of the model"))
            if (own := self.model.dimension(tables, 0)) not in (None, dim):
                raise SpecError(("", f"has {own} variables but the model has {dim}; make them agree"))
            self.model.check(dim, 0, tables)
            columns = tables[self.model.data.id].names if isinstance(self.model, FromFile) else names
            if missing := sorted(set(names or ()) - set(columns or ())):
                raise SpecError(("data", f"needs the model's columns, but lacks {listing(missing)}"))

    def couple(self, population: Population, tables: Tables) -> Coupling:
        other = self.model.build(population.dim, tables, "mixture")
        if isinstance(other, Empirical) and set(other.names) == set(population.names):
            other = Empirical(
                other.rows[:, [other.names.index(name) for name in population.names]], population.names
            )

        def replace(clean: Sample, streams: Streams) -> Array:
            if (
                isinstance(other, LocationScale)
                and isinstance(population, LocationScale)
                and other.innovations is population.innovations
                and clean.base is not None
            ):
                return other.transform(clean.base).rows  # The same draws give a tighter bracket.
            return other.draw_independent(streams, clean.shape[1]).rows

        return _replace_rows(population, other.mean, other.covariance, replace)


AnyContamination = ByKind[Shift | Noise | OutlierCells | OutlierRows | HeavyTails | Mixture]
