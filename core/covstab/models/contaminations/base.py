"""What a contamination is in a spec, and what it becomes once it meets a population."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from covstab.arrays import Array
from covstab.component import Named, NonNegative, Several
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams

Share = Annotated[float, Field(ge=0, le=1)]
Levels = Callable[[float], Sample]


@dataclass(frozen=True)
class Coupling:
    """A contamination of one population."""

    moments: Callable[[float], tuple[Array, Array]] | None
    """The exact mean and covariance at a level, where they are known."""
    spoil: Callable[[Sample, Streams], Levels]
    """Draws what the contamination needs once, and returns the clean sample's counterpart at any level."""
    spoil_surely: Callable[[Sample, Streams, float], tuple[float, Sample]] | None = None
    """Where only some rows change: the chance of that, and the rows given that each of them does."""
    chance: Callable[[float, int], float] = lambda level, n: 1.0
    """Below 1 where `spoil` draws n rows given that something in them is spoiled: the chance of that."""
    independent_rows: bool = True
    """Whether independent rows stay so."""


class Contamination(Named):
    levels: Several[NonNegative]

    unlabelled = ("levels",)
    aimed: ClassVar[bool] = False
    """Whether each estimator faces a point of its own, which is searched for before the replicates."""
    needs_rows: ClassVar[bool] = True
    """False if it spoils a Gaussian sample by way of its mean and scatter alone."""

    @abstractmethod
    def couple(self, population: Population, tables: Tables) -> Coupling: ...

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        """Raise `SpecError` if it does not suit this model, which has passed its own check."""


def centre_of(population: Population, clean: Sample) -> Array:
    """Each column's mean, in a shape that suits the rows.

    A file's own moments include the rows that are held out, which must not reach a fit. So where there are
    such rows, each replicate is measured by its fitted rows alone.
    """
    return clean.mean[:, None] if clean.held_out else population.mean


def sd_of(population: Population, clean: Sample) -> Array:
    """Each column's standard deviation, likewise."""
    return np.sqrt(clean.variances)[:, None] if clean.held_out else population.sd
