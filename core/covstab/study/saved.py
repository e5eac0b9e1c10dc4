"""The bytes of a task's small result: arrays and JSON, never a pickle."""

import io
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(facts: object, **arrays: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    buffer.write(json.dumps([facts, list(arrays)]).encode() + b"\n")
    for array in arrays.values():
        np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(saved: bytes) -> tuple[Any, dict[str, NDArray[Any]]]:
    buffer = io.BytesIO(saved)
    facts, names = json.loads(buffer.readline())
    return facts, {name: np.load(buffer) for name in names}
