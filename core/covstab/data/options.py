"""What a user can say about a file, in a spec, in Python, as flags or as query parameters."""

import codecs
from datetime import date, datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

MAX_BYTES = 2 * 1024**3

Values = Literal["observations", "prices", "returns"]
Suspicion = Literal[
    "price_like", "not_prices", "matrix", "codes", "lost_rows", "transposed", "totals", "jumps", "statistics"
]


def _as_text(value: object) -> object:
    """YAML turns 2010-01-04, -99.99 and the ticker 7203 into a date and numbers."""
    return str(value) if isinstance(value, date | int | float) and not isinstance(value, bool) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class ReadOptions(BaseModel):
    """How to read a table. What is left unset is told from the file, or asked for if that is ambiguous."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    values: Values = Field(
        default="observations", description="What the numbers are. Prices become returns, oldest first."
    )
    unit: Literal["fraction", "percent"] | None = Field(
        default=None, description="Whether a return of 5% is written as 0.05 or as 5."
    )
    columns: tuple[Text, ...] = Field(default=(), description="Keep only these variables, in this order.")
    exclude: tuple[Text, ...] = Field(default=(), description="Leave these columns out.")
    start: Text | None = Field(default=None, description="First date to keep: 2010, 2010-06 or 2010-06-30.")
    end: Text | None = Field(default=None, description="Last date to keep: 2010, 2010-06 or 2010-06-30.")
    transpose: bool = Field(default=False, description="The file's rows are the variables (genes in rows).")
    transform: Literal["none", "log", "log1p"] = Field(
        default="none",
        description="Take log(x) or log(1 + x). For log returns, use log.",
    )
    missing: tuple[Text, ...] = Field(
        default=(), description="Further words or numbers that mark a gap, such as -99.99."
    )
    accept: tuple[Suspicion, ...] = Field(
        default=(), description="Checks whose suspicion is unfounded. They warn and do not refuse."
    )
    sheet: Text | None = Field(default=None, description="The worksheet's name, or its number from 1.")
    table: int | None = Field(default=None, ge=1, description="Which of several stacked tables, from 1.")
    header: int | None = Field(
        default=None, ge=0, description="The line that holds the column names, from 1; 0 if there is none."
    )
    index: Text | None = Field(default=None, description="The column that holds the dates or row names.")
    separator: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = Field(
        default=None, description="What separates the fields of a text file."
    )
    decimal: Literal["point", "comma"] | None = Field(default=None, description="The decimal mark.")
    date_order: Literal["day_first", "month_first"] | None = Field(
        default=None, description="How to read a date such as 01/02/2024."
    )
    encoding: str | None = Field(
        default=None, description="A text file's encoding, if not UTF-8, UTF-16 or Windows-1252."
    )

    @field_validator("start", "end")
    @classmethod
    def _is_a_date(cls, value: str | None) -> str | None:
        if value is not None:
            try:
                datetime.strptime(value, {4: "%Y", 7: "%Y-%m"}.get(len(value), "%Y-%m-%d"))
            except ValueError:
                raise ValueError("write the date as 2010, 2010-06 or 2010-06-30") from None
        return value

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, value: str | None) -> str | None:
        try:
            return value and codecs.lookup(value).name
        except LookupError:
            raise ValueError("unknown encoding; examples are cp1250, cp1251 and shift_jis") from None

    @model_validator(mode="after")
    def _options_suit_values(self) -> Self:
        if self.values != "observations" and self.transform == "log1p":
            raise ValueError("for log returns, set `transform` to log")
        if self.unit and self.values != "returns":
            raise ValueError("`unit` is that of returns, so set `values` to returns")
        return self


DEFAULTS = ReadOptions()
