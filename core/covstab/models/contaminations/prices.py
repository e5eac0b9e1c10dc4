"""Wrong prices that revert, as they show in returns."""

from math import log
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from covstab.arrays import Array
from covstab.component import Several, Sweep
from covstab.errors import SpecError
from covstab.matrices import diagonal
from covstab.models.contaminations.base import Contamination, Coupling, Levels, Share
from covstab.models.contaminations.hits import Hits, chance_of_any
from covstab.models.families import Model
from covstab.models.inputs import Returns, Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class BadPrices(Contamination):
    """A share of prices is wrong by a factor. The next price is right again, so two returns change."""

    kind: Literal["bad_prices"]
    levels: Several[Share] = Field(description="The share of prices.")
    factor: Sweep[Annotated[float, Field(ge=1e-9, le=1e9)]] = Field(
        [10.0], description="The wrong price over the right one."
    )
    returns: Literal["simple", "log"] | None = Field(
        None, description="What the rows are. Default: as the file was read, and log for a simulated model."
    )

    @model_validator(mode="after")
    def _changes_prices(self) -> Self:
        if 1 in self.factor:
            raise ValueError("a factor of 1 leaves every price as it is; use 10 for a misplaced point")
        return self

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        table = model.table(tables)
        if table is not None and not (self.returns or table.returns):
            advice = "set the file's `values` to prices or returns, or use outlier_cells for other data"
            raise SpecError(("", f"bad_prices needs returns, but the model holds observations; {advice}"))

    def couple(self, population: Population, tables: Tables) -> Coupling:
        returns, (factor,), dim = self._returns_of(population), self.factor, population.dim

        def spoil(clean: Sample, streams: Streams) -> Levels:
            # These are the prices between two returns, so that every wrong one reverts within the sample.
            hits = Hits(streams, clean.shape[1] - 1, dim)

            def at_level(level: float) -> Sample:
                wrong = hits.at(level)
                jumps = np.zeros_like(clean.rows, dtype=np.int8)
                jumps[:, :-1] += wrong
                jumps[:, 1:] -= wrong
                return Sample(_with_jumps(clean.rows, jumps, factor, returns))

            return at_level

        def spoil_surely(clean: Sample, streams: Streams, level: float) -> tuple[float, Sample]:
            share = _share_of_returns(level)
            hit = Hits(streams, clean.shape[1], dim, in_each_row=True).at(share)
            jumps = np.where(hit, streams.child("sign").signs(clean.shape[1], dim), 0).astype(np.int8)
            return chance_of_any(share, dim), Sample(_with_jumps(clean.rows, jumps, factor, returns))

        return Coupling(
            lambda level: _moments(population, _share_of_returns(level), factor, returns),
            spoil,
            spoil_surely,
            chance=lambda level, n: chance_of_any(level, (n - 1) * dim),
            independent_rows=False,
        )

    def _returns_of(self, population: Population) -> Returns:
        known = population.returns
        if self.returns is None:
            assert known is not None
            return known
        return Returns(self.returns == "log", known.scale if known else 1.0)


def _share_of_returns(level: float) -> float:
    """A return changes if just one of its two prices is wrong."""
    return 2 * level * (1 - level)


def _with_jumps(rows: Array, jumps: NDArray[np.int8], factor: float, returns: Returns) -> Array:
    """`jumps` is 1 for a return that ends at a wrong price, -1 for one that starts there, and otherwise 0."""
    if returns.log:
        return rows + jumps * (returns.scale * log(factor))
    growth = np.array([1 / factor - 1, 0, factor - 1])[jumps + 1]
    return rows + growth * (returns.scale + rows)


def _moments(population: Population, share: float, factor: float, returns: Returns) -> tuple[Array, Array]:
    """Of a row in which each cell jumps with the chance `share`, as often up as down."""
    mean, covariance = population.mean, population.covariance
    if returns.log:
        return mean, covariance + share * (returns.scale * log(factor)) ** 2 * np.eye(len(mean))
    # Each gross return is multiplied by an independent 1 + growth.
    growths = np.array([1 / factor - 1, factor - 1])
    mean_growth = share * growths.mean()
    variance_of_growth = share * np.square(growths).mean() - mean_growth**2
    gross = returns.scale + mean
    added = variance_of_growth * (diagonal(covariance) + gross**2)
    return mean + mean_growth * gross, (1 + mean_growth) ** 2 * covariance + np.diag(added)
