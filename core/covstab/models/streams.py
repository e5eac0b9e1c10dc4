"""Random streams that depend on a name and a replicate's number, and on nothing else."""

import hashlib
from collections.abc import Callable, Iterator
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
        for seed in self._seeds():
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
        from covstab.models.draws import fill_normal

        return self._fill(fill_normal, n, dim)

    def uniform(self, n: int, dim: int, *, start: float = 0.0, width: float = 1.0) -> Array:
        """Rows that are uniform on [start, start + width), shaped (replicates, n, dim)."""
        from covstab.models.draws import fill_uniform

        return self._fill(fill_uniform, n, dim, start, width)

    def standard_uniform(self, n: int, dim: int) -> Array:
        """The same with mean 0 and variance 1."""
        return self.uniform(n, dim, start=-(3**0.5), width=12**0.5)

    def student_radius(self, n: int, df: float) -> Array:
        """The factor that turns a normal row into a Student t row, shaped (replicates, n, 1)."""
        return np.sqrt(df / np.stack([generator.chisquare(df, n) for generator in self]))[:, :, None]

    def _seeds(self) -> Iterator[bytes]:
        for replicate in self.replicates:
            yield hashlib.blake2b(f"{self.name}#{replicate}".encode(), digest_size=32).digest()

    def _fill(self, kernel: Callable[..., None], n: int, dim: int, *parameters: float) -> Array:
        words = np.frombuffer(b"".join(self._seeds()), ">u8").astype(np.uint64).reshape(-1, 4)
        words[:, 3] |= 1
        # Columns are contiguous, so that NumPy's inner loops are long even where dim is 2.
        columns = np.empty((len(self), dim * n))
        kernel(words, columns, *parameters)
        return columns.reshape(-1, dim, n).mT


def fixed_generator(*name: object) -> np.random.Generator:
    """A generator for the random parts of a model, which every replicate shares."""
    return next(iter(Streams("/".join(map(str, name)))))
