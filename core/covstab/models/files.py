"""The models whose rows come from a user's file."""

from typing import Annotated, Literal

from pydantic import Field

from covstab.data.source import DataSource
from covstab.errors import SpecError
from covstab.models.families import Model
from covstab.models.held_out import (
    Blocks,
    RandomSplits,
    Rotation,
    Walk,
    count_folds,
    count_passes,
    count_windows,
)
from covstab.models.inputs import Tables
from covstab.models.populations import Empirical, Population

RowCount = Annotated[int, Field(ge=2, le=10**9)]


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
        return Empirical(table.values, table.names, table.returns)


class HeldOut(FromFile):
    """A model that fits on n rows of a file, and gives the losses on new rows other ones."""

    # More replicates do not lessen the file's own error, which `target_error` cannot see.
    can_stop_early = False

    def check(self, dim: int, n: int, tables: Tables) -> None:
        rows = self._count_rows(tables)
        if n > rows - 2:
            raise SpecError(("data", f"has {rows} rows, so use sample sizes of at most {rows - 2}, not {n}"))

    def _count_rows(self, tables: Tables) -> int:
        return len(tables[self.data.id].values)


class Holdout(HeldOut):
    """n random rows of a file to fit on, and other rows for the held-out losses to score on."""

    kind: Literal["holdout"]
    test_rows: RowCount = Field(250, description="Rows to score on, at most.")
    blocks: bool | None = Field(
        None, description="Fit on consecutive rows and score on the next. Default: for dated rows and prices."
    )

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        table = tables[self.data.id]
        blocks = table.ordered if self.blocks is None else self.blocks
        return Blocks(table, self.test_rows) if blocks else RandomSplits(table, self.test_rows)


class Folds(HeldOut):
    """Cross-validation: each fold fits on n rows of a file, and is scored on all the others."""

    kind: Literal["folds"]

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        return Rotation(tables[self.data.id], self._count_rows(tables))

    def replications(self, tables: Tables, n: int, requested: int) -> int:
        """Whole passes over the file, and no more than are different."""
        rows = self._count_rows(tables)
        folds = count_folds(rows, n)
        return folds * min(max(requested // folds, 1), count_passes(rows, n))


class WalkForward(HeldOut):
    """Fit on n consecutive rows, score on the next `hold`, and step on by that many, through the file."""

    kind: Literal["walk_forward"]
    hold: RowCount = Field(63, description="Rows that each fit is held for, and scored on.")

    def build(self, dim: int, tables: Tables, role: str = "model") -> Population:
        return Walk(tables[self.data.id], self.hold)

    def replications(self, tables: Tables, n: int, requested: int) -> int:
        return count_windows(self._count_rows(tables), n, self.hold)
