"""The constraints of a Markowitz portfolio, as losses and statistics take them."""

from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from covstab.component import Component, Real
from covstab.estimators.estimate import Estimate

if TYPE_CHECKING:
    from covstab.solvers.portfolio import Portfolios


class Mandated(Component):
    target: Real | None = Field(None, description="The required mean return. Default: minimum variance.")
    short: bool = Field(False, description="Allow negative weights.")
    max_weight: Annotated[float, Field(gt=0, le=1e6)] | None = Field(
        None, description="The largest size of one weight. Default: no cap."
    )

    def portfolios(self, estimate: Estimate) -> "Portfolios":
        return estimate.portfolios(self.target, self.short, self.max_weight)
