"""How a spec names its data: a file, an uploaded dataset, or a table in memory."""

import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self, TypeAlias

from pydantic import (
    Field,
    PlainValidator,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from covstab.data.options import ReadOptions
from covstab.errors import DataError

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

Frame: TypeAlias = "pd.DataFrame | NDArray[Any]"
Origin: TypeAlias = "str | PathLike[str] | Frame"


def is_frame(value: object) -> bool:
    """A DataFrame or an array. Neither can exist before its library is imported, so this imports nothing."""
    kinds = (("pandas", "DataFrame"), ("numpy", "ndarray"))
    return any(isinstance(value, getattr(sys.modules.get(library), kind, ())) for library, kind in kinds)


def located(origin: Origin) -> dict[str, Any]:
    """The field of a `DataSource` that says where the data are."""
    if isinstance(origin, str | PathLike):
        return {"path": str(Path(origin).expanduser().absolute())}
    return {"frame": origin}


class HeldFrame:
    """A table in memory. Two are equal if they hold the same object, since tables have no hash."""

    def __init__(self, table: Frame) -> None:
        self.table = table

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HeldFrame) and other.table is self.table

    def __hash__(self) -> int:
        return id(self.table)

    def __repr__(self) -> str:
        return f"<{type(self.table).__name__} of shape {self.table.shape}>"


def _held(value: Any) -> HeldFrame | None:
    if value is None or isinstance(value, HeldFrame):
        return value
    if not is_frame(value):
        raise ValueError("must be a pandas DataFrame or a NumPy array, given from Python")
    return HeldFrame(value)


class DataSource(ReadOptions):
    """A file, and how to read it."""

    path: str | None = Field(None, min_length=1, description="A file, relative to the spec. Not over HTTP.")
    id: str | None = Field(None, min_length=1, description="An uploaded dataset.")
    frame: SkipJsonSchema[Annotated[HeldFrame | None, PlainValidator(_held)]] = Field(None, exclude=True)
    name: str | None = Field(
        None, max_length=255, description="What tables call it. Default: the file's name."
    )

    @property
    def origin(self) -> Origin:
        """What the readers take."""
        if self.frame is not None:
            return self.frame.table
        if self.path is None:
            raise DataError("an id names a dataset on a server; to run here, give a path")
        return Path(self.path).expanduser()

    @property
    def title(self) -> str:
        return self.name or (Path(self.path).name if self.path else "data")

    def options(self) -> dict[str, Any]:
        """The reading options that differ from their defaults, as JSON values."""
        dumped = self.model_dump(mode="json", exclude_defaults=True)
        return {name: value for name, value in dumped.items() if name in ReadOptions.model_fields}

    @model_validator(mode="before")
    @classmethod
    def _bare_frame(cls, value: Any) -> Any:
        return {"frame": value} if is_frame(value) else value

    @model_validator(mode="after")
    def _one_location(self) -> Self:
        if sum(location is not None for location in (self.path, self.id, self.frame)) != 1:
            raise ValueError("give either path (a file) or id (an uploaded dataset)")
        return self

    # A return type would replace the fields in the JSON schema.
    @model_serializer(mode="wrap")
    def _dump(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo):  # type: ignore[no-untyped-def]
        fields = dump(self)
        if self.frame is None:
            return fields
        return fields | ({"id": "in-memory"} if info.mode_is_json() else {"frame": self.frame.table})
