"""The models whose rows come from a user's file."""

from typing import Annotated, Literal

from pydantic import Field

from covstab.data.source import DataSource
from covstab.errors import SpecError
from covstab.models.families import Model
from covstab.models.held_out import Split
from covstab.models.inputs import Tables
from covstab.models.populations import Empirical, Population


class FromFile(Model):
    data: DataSource = Field(description="The file.")

    def dimension(self, tables: Tables, n: int) -> int:
        return len(tables[self.data.id].names)


class Bootstrap(FromFile):
    """Rows drawn from a file with replacement. The truth is the covariance of the whole file."""

    kind: Literal["bootstrap"]

    def check(self, dim: int, n: int, tables: Tables) -> None:
        pass

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        table = tables[self.data.id]
        return Empirical(table.values, table.names)


class Holdout(FromFile):
    """n rows of a file to fit on, and other rows for the held-out losses to score on."""

    kind: Literal["holdout"]
    test_rows: Annotated[int, Field(ge=2, le=10**9)] = Field(250, description="Rows to score on, at most.")
    blocks: bool | None = Field(
        None, description="Fit on consecutive rows and score on the next. Default: for dated rows and prices."
    )

    def check(self, dim: int, n: int, tables: Tables) -> None:
        rows = len(tables[self.data.id].values)
        if n > rows - 2:
            raise SpecError(("data", f"has {rows} rows, so use sample sizes of at most {rows - 2}, not {n}"))

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        table = tables[self.data.id]
        return Split(
            table.values, table.names, self.test_rows, table.ordered if self.blocks is None else self.blocks
        )
