"""The bytes of a task's small result: a line of JSON and then raw arrays, never a pickle."""

import json
from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Coded(NamedTuple):
    """A long column of text, as places in a short list."""

    codes: NDArray[np.integer]
    texts: Sequence[str]


def pack(facts: object, /, **arrays: NDArray[Any]) -> bytes:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    header = json.dumps([facts, layout], default=lambda scalar: scalar.item()).encode()
    padding = b" " * (7 - len(header) % 8)  # So that the numbers are aligned.
    return b"".join([header, padding, b"\n", *(array.tobytes() for array in arrays.values())])


def unpack(saved: bytes) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The arrays are read-only views of `saved`."""
    offset, arrays = saved.index(b"\n") + 1, {}
    facts, layout = json.loads(saved[:offset])
    for name, (dtype, shape) in layout.items():
        arrays[name] = np.frombuffer(saved, dtype, prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return facts, arrays
