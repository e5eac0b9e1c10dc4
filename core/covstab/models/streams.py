"""Random streams that depend on a name and a replicate's number, and on nothing else."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array

_DRAWS_TOGETHER = 4096
"""Small replicates are drawn about this many numbers at a time, which hides the cost of seeding."""


@dataclass(frozen=True)
class Streams:
    """One independent generator for each replicate. Iterating again gives the same draws."""

    name: str
    replicates: range = range(1)

    def __len__(self) -> int:
        return len(self.replicates)

    def __iter__(self) -> Iterator[np.random.Generator]:
        # Building a generator for each replicate would cost more than a small replicate does.
        bits = np.random.PCG64DXSM(0)
        generator = np.random.Generator(bits)
        for replicate in self.replicates:
            seed = hashlib.blake2b(f"{self.name}#{replicate}".encode(), digest_size=32).digest()
            bits.state = {
                "bit_generator": "PCG64DXSM",
                "state": {"state": int.from_bytes(seed[:16]), "inc": int.from_bytes(seed[16:]) | 1},
                "has_uint32": 0,
                "uinteger": 0,
            }
            yield generator

    def child(self, name: object) -> "Streams":
        return Streams(f"{self.name}/{name}", self.replicates)

    def normal(self, n: int, dim: int) -> Array:
        """Standard normal rows, shaped (replicates, n, dim).

        Columns are contiguous, so that NumPy's inner loops are long even where dim is 2.
        """
        return self._draw((dim, n), np.random.Generator.standard_normal).mT

    def uniform(self, n: int, dim: int) -> Array:
        """The same, uniform on [0, 1)."""
        return self._draw((dim, n), np.random.Generator.random).mT

    def signs(self, n: int, dim: int) -> NDArray[np.int8]:
        """The same, of 1 and -1."""
        heads = self._draw((dim, n), lambda generator, shape: generator.integers(2, size=shape, dtype=bool))
        return 2 * heads.astype(np.int8).mT - 1

    def chi_square(self, df: Array) -> Array:
        """One draw for each of the degrees of freedom, shaped (replicates, len(df))."""
        return self._draw(df.shape, lambda generator, shape: generator.chisquare(df, shape))

    def student_radius(self, n: int, df: float) -> Array:
        """The factor that turns a normal row into a Student t row, shaped (replicates, n, 1)."""
        return np.sqrt(df / self._draw((n, 1), lambda generator, shape: generator.chisquare(df, shape)))

    def _draw(
        self, shape: tuple[int, ...], draw: Callable[[np.random.Generator, tuple[int, ...]], NDArray[Any]]
    ) -> NDArray[Any]:
        """An array for each replicate. Runs of them share a generator, on a grid that the shape fixes."""
        run = max(_DRAWS_TOGETHER // max(prod(shape), 1), 1)
        first, skipped = divmod(self.replicates[0], run)
        generators = Streams(self.name, range(first, self.replicates[-1] // run + 1))
        runs = [draw(generator, (run, *shape)) for generator in generators]
        joined = runs[0] if len(runs) == 1 else np.concatenate(runs)
        return joined[skipped : skipped + len(self)]


def fixed_generator(*name: object) -> np.random.Generator:
    """A generator for the random parts of a model, which every replicate shares."""
    return next(iter(Streams("/".join(map(str, name)))))
