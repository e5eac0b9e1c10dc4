"""Random streams that depend on a name and a replicate's number, and on nothing else."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array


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
        """Standard normal rows, shaped (replicates, n, dim)."""
        return self._fill("standard_normal", n, dim)

    def uniform(self, n: int, dim: int) -> Array:
        """Rows that are uniform on [0, 1), shaped (replicates, n, dim)."""
        return self._fill("random", n, dim)

    def standard_uniform(self, n: int, dim: int) -> Array:
        """The same with mean 0 and variance 1."""
        rows = self.uniform(n, dim)
        rows -= 0.5
        rows *= np.sqrt(12)
        return rows

    def student_radius(self, n: int, df: float) -> Array:
        """The factor that turns a normal row into a Student t row, shaped (replicates, n, 1)."""
        return np.sqrt(df / np.stack([generator.chisquare(df, n) for generator in self]))[:, :, None]

    def _fill(self, method: str, n: int, dim: int) -> Array:
        # Columns are contiguous, so that NumPy's inner loops are long even where dim is 2.
        columns = np.empty((len(self), dim, n))
        for generator, out in zip(self, columns, strict=True):
            getattr(generator, method)(out=out)
        return columns.mT


def fixed_generator(*name: object) -> np.random.Generator:
    """A generator for the random parts of a model, which every replicate shares."""
    return next(iter(Streams("/".join(map(str, name)))))
