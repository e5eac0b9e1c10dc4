"""A hash of what a function or an object computes, which is the same in every process.

It follows the user's own code into all that it refers to, and stops at installed libraries. It errs towards
changing, which costs a rerun, where a missed change would return another function's numbers.
"""

import dis
import hashlib
import inspect
import random
import sys
import sysconfig
from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from pickle import PickleBuffer
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import numpy as np

_CODE_FIELDS = (
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount"),
)


_SHARED_GENERATORS = np.random.normal.__self__, random.random.__self__  # type: ignore[attr-defined]
"""Each process seeds these anew. SciPy's distributions hold NumPy's even if they never use it."""
_MADE_AT_RUN_TIME = 1 << 9
"""The flag of a class that is not built into the interpreter or an extension."""

Seen = MutableMapping[int, tuple[int, object]]
"""By id, the number of each object met so far, and the object, which keeps its id from being reused."""


def revision_of(*values: object) -> str:
    return _hash(values, {})


def _hash(root: object, seen: Seen) -> str:
    """A walk without recursion, since the functions of a large package refer to each other very deeply."""
    hasher, waiting = hashlib.blake2b(digest_size=16), [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, bytes | bytearray | PickleBuffer):
            token = hashlib.blake2b(bytes(value)).hexdigest()
        elif value is None or type(value) in (bool, int, float, complex, str):
            token = ascii(value)
        elif isinstance(value, set | frozenset):
            token = str(sorted(_hash(each, ChainMap({}, seen)) for each in value))
        elif id(value) in seen:
            token = f"object {seen[id(value)][0]}"
        else:
            if not isinstance(value, tuple | CodeType):  # Python shares these or not, as it likes.
                seen[id(value)] = len(seen), value
            parts = list(_parts(value))
            waiting += parts
            token = f"{type(value).__name__} of {len(parts)}"
        hasher.update(f"{token}\n".encode())
    return hasher.hexdigest()


def _parts(value: Any) -> Iterator[object]:
    """What a value is made of."""
    if type(value) in (list, tuple):
        yield from value
    elif type(value) in (dict, MappingProxyType):
        yield from value.items()
    elif type(value) is np.ndarray:
        yield from (str(value.dtype), value.shape)
        yield value.tolist() if value.dtype.hasobject else value.tobytes()
    elif isinstance(value, CodeType):
        yield from (getattr(value, field) for field in _CODE_FIELDS)
    elif isinstance(value, FunctionType):
        yield from _function_parts(value)
    elif isinstance(value, type):
        yield from _class_parts(value)
    elif isinstance(value, ModuleType):
        yield from _module_parts(value)
    elif not any(value is generator for generator in _SHARED_GENERATORS):
        yield type(value)
        yield from _instance_parts(value)


def _function_parts(function: FunctionType) -> Iterator[object]:
    namespace = function.__globals__
    installed = _is_installed(namespace.get("__file__"))
    if installed and _is_in_library(function):
        yield from (sys.modules[function.__module__], function.__qualname__)
        return
    # What is left of a library's functions was made at run time, and may wrap one of the user's.
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The cell is empty.
            yield cell.cell_contents
    if installed:
        return
    for instruction in _instructions(function.__code__):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME") and instruction.argval in namespace:
            yield namespace[instruction.argval]
    yield from _imported_inside(function)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _imported_inside(function: FunctionType) -> Iterator[ModuleType]:
    """The user's own modules that a function imports when it is called."""
    instructions = [each for each in _instructions(function.__code__) if each.opname != "EXTENDED_ARG"]
    for at, instruction in enumerate(instructions):
        if instruction.opname != "IMPORT_NAME":
            continue
        level, wanted = instructions[at - 2].argval, instructions[at - 1].argval
        with suppress(ImportError, ValueError):
            name = resolve_name("." * level + instruction.argval, function.__globals__.get("__package__"))
            top = find_spec(name.partition(".")[0])
            if top and top.origin not in ("built-in", "frozen") and not _is_installed(top.origin):
                __import__(name, fromlist=wanted or ())  # As the function will, with any submodules.
                yield import_module(name)


def _class_parts(cls: type) -> Iterator[object]:
    yield cls.__qualname__
    if not cls.__flags__ & _MADE_AT_RUN_TIME or _is_in_library(cls):
        yield sys.modules.get(cls.__module__)
        return
    yield cls.__bases__
    for name, member in vars(cls).items():
        bookkeeping = name == "_abc_impl" or (name.startswith("__") and not inspect.isroutine(member))
        if not bookkeeping:
            yield name, member


def _module_parts(module: ModuleType) -> Iterator[object]:
    if _is_library(module):
        package = sys.modules.get(module.__name__.partition(".")[0])
        yield from (module.__name__, str(vars(package or module).get("__version__")))
        yield _source_digest(getattr(module, "__file__", None))
    else:
        yield from sorted((name, each) for name, each in vars(module).items() if not name.startswith("__"))


def _instance_parts(value: Any) -> Iterator[object]:
    if isinstance(value, property):
        yield value.fget
    elif isinstance(value, cached_property):
        yield value.func
    elif isinstance(value, staticmethod | classmethod):
        yield value.__func__
    elif "__wrapped__" in getattr(value, "__dict__", ()) and _is_in_library(type(value)):
        yield value.__wrapped__  # A cache or a compiler, whose own state changes no result.
    else:
        try:
            reduced = value.__reduce_ex__(4)
        except Exception:  # A lock or an open file, which has no content that could be compared.
            yield getattr(value, "__dict__", None)
            return
        if isinstance(reduced, str):
            yield reduced
        else:
            yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)


def _is_in_library(named: FunctionType | type) -> bool:
    """Whether a library defines it at the top of a module, or in a class there."""
    module = sys.modules.get(named.__module__)
    return module is not None and _is_library(module) and _is_found_in(module, named.__qualname__)


def _is_found_in(module: ModuleType, qualified_name: str) -> bool:
    return "<" not in qualified_name and qualified_name.partition(".")[0] in vars(module)


def _is_library(module: ModuleType) -> bool:
    if module.__name__ == "__main__":  # A debugger or a notebook may lend it a file of its own.
        return False
    if (file := vars(module).get("__file__")) is None:
        return module.__name__.partition(".")[0] in sys.stdlib_module_names
    return _is_installed(file)


@cache
def _is_installed(file: str | None) -> bool:
    """Whether a file is part of Python, of an installed package or of covstab."""
    if file is None:
        return False
    path = Path(file).resolve()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    python, covstab = Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1]
    return path.is_relative_to(python) or path.is_relative_to(covstab)


@cache
def _source_digest(file: str | None) -> bytes | None:
    """A package that is reinstalled after an edit often keeps its version."""
    if file is None or not file.endswith(".py") or not Path(file).is_file():
        return None
    return hashlib.blake2b(Path(file).read_bytes()).digest()
