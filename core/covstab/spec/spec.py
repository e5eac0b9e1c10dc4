"""The spec of a study, and how to get one from a dict, a file or a preset."""

from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from covstab import presets
from covstab.component import Seed, Several, Strict
from covstab.data.source import DataSource
from covstab.errors import SpecError
from covstab.measures.losses.matrices import Divergence, Norm
from covstab.measures.statistics import AnyStatistic, Spectrum, WholeMatrix
from covstab.spec.documents import read_document
from covstab.spec.kinds import AnyContamination, AnyEstimator, AnyLoss, AnyModel
from covstab.spec.validation import parse


class Spec(Strict):
    """A Monte Carlo study: every model, sample size, contamination and estimator, in every combination."""

    version: Literal[1] = Field(1, description="Of this format.")
    title: str | None = Field(None, max_length=200, description="The heading of the report.")
    description: str | None = Field(None, max_length=5000, description="Shown under the heading.")
    seed: Seed = Field(0, description="Decides every random draw.")
    replications: int = Field(
        100, ge=1, description="Samples drawn for each row of the tables. With `target_error`, the most."
    )
    target_error: Annotated[float, Field(gt=0, lt=1)] | None = Field(
        None,
        description="A cell stops once each standard error is within this share of its mean or distance.",
    )
    sample_sizes: Several[Annotated[int, Field(ge=1)]] = Field(description="Rows in a sample, n.")
    center: bool = Field(
        True, description="false: the mean is known to be zero. The divisor is n either way."
    )
    models: list[AnyModel] = Field(min_length=1, description="What the clean rows are drawn from.")
    contaminations: list[AnyContamination] = Field([], description="Level 0 is always included.")
    estimators: list[AnyEstimator] = Field(min_length=1, description="What is fitted.")
    losses: list[AnyLoss] = Field(
        [Divergence(kind="symmetrized_stein"), Norm(kind="frobenius_precision")],
        description="For the risk table. Default: `symmetrized_stein` and `frobenius_precision`.",
    )
    statistics: list[AnyStatistic] | None = Field(
        None,
        description="For the stability table. Default: `covariance`, `precision` and `top_eigenvalue` "
        "if there are contaminations, else none.",
    )
    edges: bool = Field(False, description="Also test each edge, and make the tables on graphs.")
    block_size: Annotated[int, Field(ge=1)] | None = Field(
        None, description="Replicates in a task. It changes no number. Default: sized to their cost."
    )

    def with_default_statistics(self) -> "Spec":
        if self.statistics is not None:
            return self
        usual = [
            WholeMatrix(kind="covariance"),
            WholeMatrix(kind="precision"),
            Spectrum(kind="top_eigenvalue"),
        ]
        return self.model_copy(update={"statistics": usual if self.contaminations else []})

    def sources(self) -> list[DataSource]:
        return [source for _, _, source in find_sources(self)]

    def with_sources(self, replace: Callable[[DataSource], DataSource]) -> "Spec":
        return _replace_sources(self, replace)


def find_sources(owner: BaseModel, path: str = "") -> Iterator[tuple[str, BaseModel, DataSource]]:
    """Each file in a spec, with the path of its field and the component that names it."""
    for field, value in owner:
        if isinstance(value, DataSource):
            yield path + field, owner, value
        elif isinstance(value, Strict):
            yield from find_sources(value, f"{path}{field}.")
        elif _holds_components(value):
            for position, item in enumerate(value):
                yield from find_sources(item, f"{path}{field}[{position}].")


def _holds_components(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Strict)


def _replace_sources(value: Any, replace: Callable[[DataSource], DataSource]) -> Any:
    if isinstance(value, DataSource):
        return replace(value)
    if isinstance(value, Strict):
        return value.model_copy(update={field: _replace_sources(inner, replace) for field, inner in value})
    return [_replace_sources(item, replace) for item in value] if _holds_components(value) else value


def parse_spec(document: object) -> Spec:
    """Validate a spec. A `SpecError` names each field as the user wrote it."""
    if not isinstance(document, Mapping):
        raise SpecError(("", "a spec must be a mapping with sample_sizes, models and estimators"))
    return parse(Spec, document)


def load_spec(source: Spec | Mapping[str, Any] | str | PathLike[str], **overrides: object) -> Spec:
    """A spec from itself, a dict, a YAML or JSON file, or a preset's name. Overrides of None are ignored."""
    overrides = {field: value for field, value in overrides.items() if value is not None}
    if isinstance(source, Spec):
        return parse_spec(dict(source) | overrides) if overrides else source
    if not isinstance(source, str | PathLike):
        return parse_spec({**source, **overrides} if isinstance(source, Mapping) else source)
    path = Path(source)
    if not path.is_file():
        if source not in presets.names():
            raise SpecError(("", f"{source} is neither a file nor a preset ({', '.join(presets.names())})"))
        path = presets.path(str(source))
    document = read_document(path)
    spec = parse_spec(document | overrides if isinstance(document, dict) else document)
    return spec.with_sources(
        lambda data: (
            data.model_copy(update={"path": str(path.parent / Path(data.path).expanduser())})
            if data.path
            else data
        )
    )
