"""What every loss offers, and what it is scored against."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

from pydantic import Field

from covstab.arrays import Array
from covstab.component import Component
from covstab.estimators.estimate import Estimate, Failures
from covstab.measures.truth import Target, Truth
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample, second_moment
from covstab.models.streams import Streams

Scores = tuple[Array, Failures]
Better = Literal["lower", "higher"] | None

_FIXED_STREAMS = Streams("reference")


@dataclass(frozen=True)
class Reference:
    """What a stack of replicates is scored against."""

    truth: Truth
    new_rows: Callable[[], tuple[Array, Array]]
    """The covariance of new rows, and their second moment about the clean sample's mean."""
    clean: Sample
    center: bool = True
    streams: Streams = _FIXED_STREAMS
    """For a loss that draws."""

    @classmethod
    def of(
        cls,
        truth: Truth,
        population: Population,
        clean: Sample,
        center: bool,
        streams: Streams = _FIXED_STREAMS,
    ) -> "Reference":
        @cache
        def new_rows() -> tuple[Array, Array]:
            new = clean.held_out() if clean.held_out else population
            offset = new.mean - clean.mean if center else new.mean
            return new.covariance, second_moment(offset, new.covariance)

        return cls(truth, new_rows, clean, center, streams)


class Loss(Component):
    @abstractmethod
    def score(self, estimate: Estimate, reference: Reference) -> Scores: ...

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        """Raise `InputError` if it means nothing for this model."""

    def details(self, estimate: Estimate, reference: Reference) -> dict[str, Array]:
        """Further arrays that the tables need, each with one entry of a fixed shape for each replicate."""
        return {}

    @property
    def chained(self) -> bool:
        """Whether a replicate's value needs the replicate before it, and so comes from `link`."""
        return False

    def link(self, details: Mapping[str, Array]) -> Array:
        """The values of all replicates of a chained loss, from their details."""
        raise NotImplementedError

    @property
    def better(self) -> Better:
        """Which way is better. None where the best is neither the least nor the greatest."""
        return "lower"


class Comparison(Loss):
    """A loss that compares the estimate with a known matrix."""

    target: Target = Field(
        "truth",
        description="`attractive` is the truth's projection on the MTP2 models. "
        "`correlation` compares the estimate's correlation matrix with the true one.",
    )

    @abstractmethod
    def compare(self, estimate: Estimate, truth: Estimate) -> Array: ...

    @property
    def needs_precision(self) -> bool:
        return True

    def score(self, estimate: Estimate, reference: Reference) -> Scores:
        truth = reference.truth.target(self.target, self.needs_precision)
        estimate = estimate.correlation if self.target == "correlation" else estimate
        failures = estimate.precision_failures if self.needs_precision else estimate.failures
        return self.compare(estimate, truth), failures
