"""Contaminations that move every row a little.

Fresh noise of size s moves a row by s, where its law moves by about s^2, and the upper end of a bracket would
be that much too high. So noise is added only where no closer coupling is known.
"""

from collections.abc import Callable
from functools import cache
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from covstab.arrays import Array
from covstab.component import NonNegative, Several
from covstab.errors import within
from covstab.matrices import scales
from covstab.models.contaminations.base import Contamination, Coupling, Levels, sd_of
from covstab.models.families import Model, Synthetic
from covstab.models.innovations import GAUSSIAN, StudentDraws
from covstab.models.inputs import Tables
from covstab.models.names import if_shared
from covstab.models.parameters import AnyCovariance, Mean, Parameters, check_magnitude
from covstab.models.populations import LocationScale, Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from covstab.roots import Root, square_root


class Shift(Contamination):
    """Adds `level` times `mean` and `covariance` to those of the model, as in CXZ section 6."""

    kind: Literal["shift"]
    levels: Several[NonNegative] = Field(description="Multiples of the direction.")
    mean: Mean = Field(0.0, description="A number, a vector, values by name, or `{kind: random}`.")
    covariance: AnyCovariance | None = Field(None, description="See the covariances.")

    needs_rows = False

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if self.covariance is None and self.mean == 0:
            raise ValueError("give a mean or a covariance to shift by, such as covariance: {kind: identity}")
        return self

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        direction, names = self._direction(tables), model.names(tables)
        direction.check(dim, names)
        added = max(self.levels) * direction.margins(dim, names)
        with within("levels"):
            if isinstance(model, Synthetic):
                model.family.check(*model.parameters(tables).margins(dim) + added)
            else:
                LocationScale.check(*added)

    def couple(self, population: Population, tables: Tables) -> Coupling:
        direction = self._direction(tables)
        mean, covariance = direction.build(population.dim, if_shared(population.names, direction.own_names))
        if isinstance(population, LocationScale):
            return _same_draws(lambda level: population.shifted(level * mean, level * covariance))
        factor = square_root(covariance)

        def moments(level: float) -> tuple[Array, Array]:
            return population.mean + level * mean, population.covariance + level * covariance

        def spoil(clean: Sample, streams: Streams) -> Levels:
            noise = factor.apply(streams.normal(*clean.shape[1:]))
            return lambda level: Sample(np.sqrt(level) * noise + clean.rows + level * mean)

        return Coupling(moments, spoil)

    def _direction(self, tables: Tables) -> Parameters:
        return Parameters(self.mean, self.covariance, tables, "shift")


class Noise(Contamination):
    """Measurement error: independent Gaussian noise on every cell."""

    kind: Literal["noise"]
    levels: Several[NonNegative] = Field(
        description="The noise's standard deviation over that of the column."
    )

    needs_rows = False

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        with within("levels"):
            check_magnitude(max(self.levels) * model.magnitude(dim, tables))

    def couple(self, population: Population, tables: Tables) -> Coupling:
        def added(level: float) -> Array:
            return np.diag((level * population.sd) ** 2)

        def moments(level: float) -> tuple[Array, Array]:
            return population.mean, population.covariance + added(level)

        def add_noise(clean: Sample, streams: Streams) -> Levels:
            noise = streams.normal(*clean.shape[1:]) * sd_of(population, clean)
            return lambda level: Sample(level * noise + clean.rows)

        if not (isinstance(population, LocationScale) and population.elliptical):
            return Coupling(moments, add_noise)
        if population.innovations == GAUSSIAN:
            return _same_draws(lambda level: population.shifted(np.zeros(population.dim), added(level)))
        return Coupling(moments, _widen_student(population))


def _same_draws(at_level: Callable[[float], LocationScale]) -> Coupling:
    """The rows at each level are made from the draws behind the clean ones."""
    shifted = cache(at_level)

    def spoil(clean: Sample, streams: Streams) -> Levels:
        base = clean.base
        assert base is not None
        return lambda level: shifted(level).transform(base)

    return Coupling(lambda level: (shifted(level).mean, shifted(level).covariance), spoil)


def _widen_student(population: LocationScale) -> Callable[[Sample, Streams], Levels]:
    """Given its radius r, a t row is Gaussian, and stays so with noise.

    In units of sd it is U (r S) V z for normal draws z, where U S V is the SVD of the factor. Noise of size s
    turns r S into sqrt(r^2 S^2 + s^2).
    """
    if population.factor.is_diagonal:
        lengths = np.ones(population.dim)
        outwards, inwards = Root(population.sd), Root(lengths)
    else:
        standardised = population.factor.values / scales(population.covariance)[:, None]
        left, lengths, right = np.linalg.svd(standardised)
        outwards, inwards = Root(population.sd[:, None] * left), Root(right)

    def spoil(clean: Sample, streams: Streams) -> Levels:
        assert isinstance(clean.base, StudentDraws)
        turned, variances = inwards.apply(clean.base.normal.rows), np.square(clean.base.radii * lengths)
        return lambda level: Sample(population.mean + outwards.apply(np.sqrt(variances + level**2) * turned))

    return spoil
