"""How a spec names a file."""

from typing import Self

from pydantic import Field, model_validator

from covstab.data.options import ReadOptions


class DataSource(ReadOptions):
    """A file, and how to read it."""

    path: str | None = Field(None, min_length=1, description="A file, relative to the spec. Not over HTTP.")
    id: str | None = Field(None, min_length=1, description="An uploaded dataset.")
    name: str | None = Field(
        None, max_length=255, description="What tables call it. Default: the file's name."
    )

    @model_validator(mode="after")
    def _one_location(self) -> Self:
        if (self.path is None) == (self.id is None):
            raise ValueError("give either path (a file) or id (an uploaded dataset)")
        return self
