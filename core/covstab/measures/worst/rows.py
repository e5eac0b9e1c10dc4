"""The `worst_rows` contamination."""

from typing import TYPE_CHECKING, Annotated, Literal, get_args

from pydantic import Field

from covstab.arrays import Array
from covstab.component import ByKind, Several, Sweep
from covstab.errors import SpecError, within
from covstab.estimators.base import Estimator
from covstab.estimators.observed import Observed
from covstab.matrices import outer
from covstab.measures.losses import AnyLoss
from covstab.measures.statistics import AnyStatistic, Statistic, WholeMatrix
from covstab.measures.worst.aimed import Aimed
from covstab.measures.worst.attack import Attack
from covstab.measures.worst.ellipsoid import Ellipsoid
from covstab.measures.worst.search import worst_place
from covstab.models.contaminations.base import Coupling, Share, centre_of
from covstab.models.contaminations.rows import replace_rows
from covstab.models.families import Model
from covstab.models.inputs import Tables
from covstab.models.populations import Population
from covstab.models.sample import Sample
from covstab.models.streams import Streams

if TYPE_CHECKING:
    AnyHarm = AnyStatistic | AnyLoss
else:  # One flat union: the JSON schema of a nested one repeats the inner union for each kind.
    AnyHarm = ByKind[get_args(AnyStatistic)[0] | get_args(AnyLoss)[0]]


class WorstRows(Aimed):
    """Rows are replaced by the mean plus or minus the offset that does each estimator most harm."""

    kind: Literal["worst_rows"]
    levels: Several[Share] = Field(description="The share of rows.")
    harm: AnyHarm = Field(
        WholeMatrix(kind="precision"), description="The statistic to move, or the loss to worsen."
    )
    size: Sweep[Annotated[float, Field(gt=0, le=1e6)]] = Field(
        [1.0], description="The reach, in multiples of the Mahalanobis radius that holds 99% of clean rows."
    )

    def check_for(self, model: Model, dim: int, tables: Tables) -> None:
        if isinstance(self.harm, Statistic):
            with within("harm"):
                if self.harm.for_dim(dim) != [self.harm]:
                    raise SpecError(("index", "is required; say which eigenvalue to move"))

    def aim(
        self,
        population: Population,
        observed: Observed,
        estimator: Estimator,
        n: int,
        level: float,
        streams: Streams,
    ) -> Array:
        """The offset from the mean."""
        ellipsoid = Ellipsoid(population, self.size[0])
        attack = Attack(population, observed, ellipsoid, self.harm, n, level, streams)
        return ellipsoid.root @ worst_place(attack, estimator, seconds=4 + population.dim / 50)

    def couple_to(self, population: Population, point: Array) -> Coupling:
        def replace(clean: Sample, streams: Streams) -> Array:
            return centre_of(population, clean) + streams.child("sign").signs(clean.shape[1], 1) * point

        return replace_rows(population, replace, (population.mean, outer(point)))
