"""Contaminations that replace a share of whole rows."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import Several, Sweep
from covstab.matrices import outer
from covstab.models.answers import AnswerScale
from covstab.models.contaminations.base import Contamination, Coupling, Levels, Share, centre_of
from covstab.models.contaminations.cells import Outliers
from covstab.models.contaminations.hits import Hits, chance_of_any
from covstab.models.families import Freedom
from covstab.models.inputs import Tables
from covstab.models.populations import LocationScale, Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class ReplacedRows(Contamination):
    levels: Several[Share] = Field(description="The share of rows.")


def replace_rows(
    population: Population,
    replace: Callable[[Sample, Streams], Array],
    moments: tuple[Array, Array] | None = None,
) -> Coupling:
    """Mix a population with another law, whose mean and covariance are `moments` where those are known.

    `replace` gives a row of that law for each clean row. Each may depend on the row that it would replace.
    """

    def mixed_moments(level: float) -> tuple[Array, Array]:
        assert moments is not None
        mean, covariance = moments
        gap = mean - population.mean
        mixed = (1 - level) * population.covariance + level * covariance + level * (1 - level) * outer(gap)
        return population.mean + level * gap, mixed

    def spoil(clean: Sample, streams: Streams) -> Levels:
        hits, others = Hits(streams.child("chosen"), clean.shape[1], 1), replace(clean, streams)
        return lambda level: Sample(np.where(hits.at(level), others, clean.rows))

    def spoil_surely(clean: Sample, streams: Streams, level: float) -> tuple[float, Sample]:
        return level, Sample(replace(clean, streams))

    return Coupling(None if moments is None else mixed_moments, spoil, spoil_surely, chance_of_any)


class OutlierRows(ReplacedRows, Outliers):
    """Bad days or bad samples: every cell of a row is moved up or down, each at random."""

    kind: Literal["outlier_rows"]

    def couple(self, population: Population, tables: Tables) -> Coupling:
        return replace_rows(
            population,
            lambda clean, streams: self.moved(population, clean, streams),
            (population.mean, population.covariance + self.added_covariance(population)),
        )


class HeavyTails(ReplacedRows):
    """Rows are stretched away from the mean by the random factor that makes a normal row a Student t row."""

    kind: Literal["heavy_tails"]
    df: Sweep[Freedom] = Field([5.0], description="Degrees of freedom, above 2.")

    def couple(self, population: Population, tables: Tables) -> Coupling:
        (df,) = self.df

        def stretch(clean: Sample, streams: Streams) -> Array:
            centre = centre_of(population, clean)
            return centre + (clean.rows - centre) * streams.student_radius(clean.shape[1], df)

        return replace_rows(population, stretch, (population.mean, population.covariance * df / (df - 2)))


class CarelessRows(ReplacedRows):
    """Careless respondents: every cell of a row is a random answer within its column's range."""

    kind: Literal["careless_rows"]

    def couple(self, population: Population, tables: Tables) -> Coupling:
        whole = population.answer_scale()

        def answer(clean: Sample, streams: Streams) -> Array:
            if isinstance(population, LocationScale) and clean.base is not None:
                return whole.at(population.innovations.quantiles(clean.base))  # This tightens the brackets.
            scale = AnswerScale.of_rows(clean.rows) if clean.held_out else whole
            return scale.at(streams.uniform(*clean.shape[1:]))

        return replace_rows(population, answer, (whole.mean, np.diag(whole.variances)))
