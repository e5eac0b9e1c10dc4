"""Rows from a second model."""

from typing import Literal

from pydantic import Field

from covstab.arguments import Names, order_by_name
from covstab.arrays import Array
from covstab.errors import SpecError, within
from covstab.models.contaminations.base import Coupling
from covstab.models.contaminations.rows import ReplacedRows, replace_rows
from covstab.models.families import Model, Synthetic
from covstab.models.inputs import Tables
from covstab.models.kinds import AnyModel
from covstab.models.names import if_shared
from covstab.models.populations import Empirical, LocationScale, Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams


class Mixture(ReplacedRows):
    """Rows come from another model or file, such as a crisis period."""

    kind: Literal["mixture"]
    model: AnyModel = Field(description="The other model. It takes the dimension of the first.")

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        other = self.model
        with within("model"):
            if getattr(other, "dim_ratio", None):
                raise SpecError(("dim_ratio", "leave it out: a mixture takes the dimension of the model"))
            if (own := other.dimension(tables, 0)) not in (None, dim):
                raise SpecError(("", f"has {own} variables but the model has {dim}; make them agree"))
            if isinstance(other, Synthetic):
                other.check(dim, 0, tables, "mixture")
        with within("model.data" if other.table(tables) else "model"):
            self._order(model.names(tables), tables)

    def couple(self, population: Population, tables: Tables) -> Coupling:
        other = self.model.build(population.dim, tables, "mixture")
        order = self._order(if_shared(population.names, self.model.names(tables)), tables)
        if isinstance(order, list):
            other = _reordered(other, order)
        if isinstance(other, LocationScale) and isinstance(population, LocationScale):
            other = other.turned_towards(population)

        def replace(clean: Sample, streams: Streams) -> Array:
            return other.draw_beside(clean, streams).rows

        return replace_rows(population, replace, (other.mean, other.covariance))

    def _order(self, names: Names, tables: Tables) -> list[int] | slice:
        return order_by_name(self.model.names(tables), names, "the mixture's model", "the model")


def _reordered(population: Population, order: list[int]) -> Population:
    if isinstance(population, LocationScale):
        return population.reordered(order)
    assert population.rows is not None
    return Empirical(population.rows[:, order], [population.names[place] for place in order])
