"""How large a study is and may be. A spec past a limit is refused before anything is expanded."""

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from covstab.data.options import MAX_BYTES
from covstab.errors import SpecError


class Limits(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    max_dim: PositiveInt = Field(default=10_000, description="Variables in a model.")
    max_n: PositiveInt = Field(default=10_000_000, description="Rows in a sample.")
    max_replications: PositiveInt = Field(default=10_000_000, description="Replications.")
    max_fits: PositiveInt = Field(default=1_000_000_000, description="Fits in a study.")
    max_cells: PositiveInt = Field(default=20_000, description="Pairs of a model and a sample size.")
    max_variants: PositiveInt = Field(
        default=1_000, description="Estimators, contaminated levels, losses or statistics, after sweeps."
    )
    max_rows: PositiveInt = Field(default=2_000_000, description="Rows in the risk and stability tables.")
    max_task_bytes: PositiveInt = Field(default=16 * 1024**3, description="Estimated memory of one task.")
    max_data_bytes: PositiveInt = Field(default=MAX_BYTES, description="A file, after decompression.")

    def check(self, limit: str, field: str, amount: int, what: str) -> None:
        if amount > (most := getattr(self, limit)):
            asked = f"{amount:,}" if amount < 10**18 else "more than 10^18"
            raise SpecError((field, f"{asked} {what} is over the limit of {most:,} ({limit}); ask for less"))


class Size(BaseModel):
    """How much work a spec asks for."""

    cells: int = Field(description="Pairs of a model and a sample size.")
    fits: int
    tasks: int = Field(description="About how many.")
    memory_bytes: int = Field(description="An estimate of what the largest task needs on its worker.")
    core_seconds: float | None = Field(
        default=None, description="An estimate of the time on one core. With `target_error`, the most."
    )
