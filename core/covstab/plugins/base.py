"""What all plugins share: where the code comes from, its label, and how it enters and leaves a spec.

Code is given as a Python object or named as an installed entry point. No text can stand for an object, so a
spec that came as JSON or YAML can run nothing but what was installed for that purpose.
"""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from math import isfinite
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    PlainSerializer,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from covstab.component import ByKind, Component, Named, digest
from covstab.errors import InputError, SpecError
from covstab.plugins.revision import revision_of

Kinds = TypeVar("Kinds")

_USE_ENTRY_POINTS = (
    "Python code cannot be sent or named in JSON or YAML; install it under the entry point group {group} "
    "and write {{kind: plugin, entry: NAME}}, or pass the object itself to covstab.run (docs/extending.md)"
)


@dataclass(frozen=True, eq=False)
class Code:
    """A user's object, wrapped so that nothing takes it for a part of the spec."""

    target: Any


def _is_code(value: object) -> bool:
    if isinstance(value, Component):
        return not type(value).__module__.startswith("covstab.")
    return isinstance(value, Code) or callable(value) or hasattr(value, "fit")


def _as_plugin(value: Any) -> Any:
    if _is_code(value):
        return {"kind": "plugin", "function": value}
    if isinstance(value, Mapping) and ("function" in value or "entry" in value):
        return {"kind": "plugin", **value}
    return value


WithPlugins = Annotated[ByKind[Kinds], BeforeValidator(_as_plugin)]
"""A union of kinds that has a `Plugin`, for which a bare function or object is short."""


def _is_scalar(value: object) -> bool:
    return isinstance(value, bool | int | str) or (isinstance(value, float) and isfinite(value))


def _shown(value: object) -> object:
    """A parameter as a label or JSON can hold it."""
    return value if _is_scalar(value) else name_of(value)


Params = Annotated[
    dict[str, Any],
    PlainSerializer(lambda params: {name: _shown(each) for name, each in params.items()}, when_used="json"),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": ["boolean", "number", "string"]}}),
]
Function = Annotated[Any, PlainSerializer(lambda code: name_of(code.target), when_used="json-unless-none")]


class Plugin(Named):
    kind: Literal["plugin"]
    entry: str | None = Field(None, max_length=200, description="The name of an installed entry point.")
    function: SkipJsonSchema[Function] = Field(None, exclude_if=lambda code: code is None)
    params: Params = Field({}, max_length=100, description="Keyword arguments.")

    group: ClassVar[str]
    """Of its entry points."""

    @abstractmethod
    def check_code(self) -> None:
        """Raise `InputError` if the code cannot be called as this kind of plugin."""

    @field_validator("entry")
    @classmethod
    def _installed(cls, entry: str | None) -> str | None:
        if entry is not None:
            _load(cls.group, entry)
        return entry

    @field_validator("function")
    @classmethod
    def _wrapped(cls, function: object) -> Code | None:
        if function is None or isinstance(function, Code):
            return function
        if not (_is_code(function) or isinstance(function, Component)):
            raise InputError(_USE_ENTRY_POINTS.format(group=cls.group))
        return Code(function)

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if (self.entry is None) == (self.function is None):
            raise InputError("give either entry, the name of an entry point, or in Python a function")
        if self.entry is not None and not all(map(_is_scalar, self.params.values())):
            raise InputError("each of an entry point's params must be a finite number, text, true or false")
        self.check_code()
        return self

    @property
    def target(self) -> Any:
        """The user's function or object."""
        return self.function.target if self.entry is None else _load(self.group, self.entry)

    def label_without(self, *hidden: str) -> str:
        return self.name or _with_arguments(self.entry or name_of(self.target), self.params)

    def fingerprint(self, *ignored: str) -> str:
        """With `revision` ignored it outlasts an edit, so that it can name a random stream."""
        settings = super().fingerprint("function", "params", *ignored)
        if "revision" in ignored:
            return digest(settings, self.entry or name_of(self.target), _with_arguments("", self.params))
        return digest(settings, self.revision)

    @property
    def revision(self) -> str:
        """Changes with the code, with all that it refers to, and with the parameters."""
        package = None if self.entry is None else _find(self.group, self.entry).dist
        return revision_of(self._unused_target(), self.params, package and package.version)

    def _unused_target(self) -> object:
        """The target without any state that earlier use has left in it."""
        return self.target


def refuse_code(spec: BaseModel) -> None:
    """Raise if a spec that is about to be sent holds Python objects."""
    for field, parts in spec:
        for position, part in enumerate(parts if isinstance(parts, list) else []):
            if isinstance(part, Plugin) and part.function is not None:
                raise SpecError((f"{field}[{position}]", _USE_ENTRY_POINTS.format(group=part.group)))


def name_of(target: object) -> str:
    """The same in every process, so without an address."""
    if isinstance(target, partial):
        return _with_arguments(name_of(target.func), target.keywords)
    if isinstance(target, Component):
        return target.label
    if isinstance(name := getattr(target, "__name__", None), str):
        return name
    class_name, text = type(target).__name__, " ".join(repr(target).split()).removesuffix("()")
    readable = text.startswith(class_name) and len(text) <= 100 and not {"<", "{"} & set(text)
    return text if readable else class_name


def _with_arguments(name: str, params: Mapping[str, object]) -> str:
    arguments = ", ".join(f"{key}={_shown(value)}" for key, value in params.items())
    return f"{name}({arguments})" if arguments else name


@cache
def _find(group: str, name: str) -> EntryPoint:
    installed = entry_points(group=group)
    if name not in installed.names:
        known = ", ".join(sorted(installed.names)) or "none"
        raise InputError(
            f"no such entry point in the group {group} (installed: {known}); "
            "install its package on the server and on every worker"
        )
    return installed[name]


def _load(group: str, name: str) -> Any:
    point = _find(group, name)
    try:
        return point.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"the entry point {name} is installed, but cannot be loaded: {error}") from error
