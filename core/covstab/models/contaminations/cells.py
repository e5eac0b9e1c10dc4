"""Outliers in single cells."""

from typing import Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import Positive, Several, Sweep
from covstab.errors import within
from covstab.models.contaminations.base import Contamination, Coupling, Levels, Share, sd_of
from covstab.models.contaminations.hits import Hits, chance_of_any
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.models.parameters import check_magnitude
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class Outliers(Contamination):
    """A contamination that moves cells up or down, each at random."""

    size: Sweep[Positive] = Field([6.0], description="The move, in standard deviations of the column.")

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        with within("size"):
            check_magnitude(self.size[0] * model.magnitude(dim, tables))

    def moved(self, population: Population, clean: Sample, streams: Streams) -> Array:
        """The rows with every cell moved."""
        rows = streams.child("sign").signs(*clean.shape[1:]) * (self.size[0] * sd_of(population, clean))
        rows += clean.rows
        return rows

    def added_covariance(self, population: Population) -> Array:
        """By moving every cell."""
        return np.diag((self.size[0] * population.sd) ** 2)


class OutlierCells(Outliers):
    """Bad ticks or bad probes: single cells are moved up or down."""

    kind: Literal["outlier_cells"]
    levels: Several[Share] = Field(description="The share of cells.")

    def couple(self, population: Population, tables: Tables) -> Coupling:
        def moments(level: float) -> tuple[Array, Array]:
            return population.mean, population.covariance + level * self.added_covariance(population)

        def spoil(clean: Sample, streams: Streams, in_each_row: bool = False) -> Levels:
            hits = Hits(streams, *clean.shape[1:], in_each_row=in_each_row)
            moved = self.moved(population, clean, streams)
            return lambda level: Sample(np.where(hits.at(level), moved, clean.rows))

        def spoil_surely(clean: Sample, streams: Streams, level: float) -> tuple[float, Sample]:
            return chance_of_any(level, population.dim), spoil(clean, streams, in_each_row=True)(level)

        return Coupling(
            moments, spoil, spoil_surely, chance=lambda level, n: chance_of_any(level, n * population.dim)
        )
