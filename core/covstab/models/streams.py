"""Random streams that depend on a name and a replicate's number, and on nothing else."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from covstab.arrays import Array

_RUN_DRAWS, _RUN_REPLICATES = 1 << 14, 64
"""Small replicates are drawn in runs of at most this size, which hides the cost of seeding a generator."""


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
        return self._draw((dim, n), _fill_normal).mT

    def uniform(self, n: int, dim: int) -> Array:
        """The same, uniform on [0, 1)."""
        return self._draw((dim, n), lambda generator, out: generator.random(out=out)).mT

    def signs(self, n: int, dim: int) -> Array:
        """The same, of 1 and -1."""
        return self._draw((dim, n), _fill_signs).mT

    def chi_square(self, df: float | Array, count: int) -> Array:
        """Shaped (replicates, count). `df` is a number, or one for each of the draws."""
        return 2 * self._draw((count,), lambda generator, out: generator.standard_gamma(df / 2, out=out))

    def student_radius(self, n: int, df: float) -> Array:
        """The factor that turns a normal row into a Student t row, shaped (replicates, n, 1)."""
        return np.sqrt(df / self.chi_square(df, n))[:, :, None]

    def _draw(self, shape: tuple[int, ...], fill: Callable[[np.random.Generator, Array], object]) -> Array:
        """An array for each replicate. Runs of them share a generator, on a grid that the shape fixes."""
        run = min(max(_RUN_DRAWS // max(prod(shape), 1), 1), _RUN_REPLICATES)
        first, skipped = divmod(self.replicates[0], run)
        generators = Streams(self.name, range(first, self.replicates[-1] // run + 1))
        draws = np.empty((len(generators) * run, *shape))
        for index, generator in enumerate(generators):
            fill(generator, draws[index * run : (index + 1) * run])
        return draws[skipped : skipped + len(self)]


def _fill_normal(generator: np.random.Generator, out: Array) -> None:
    """Box and Muller's method, which takes half the time of `standard_normal` where NumPy vectorises it.

    A pair is r (cos a, sin a). With t = tan(a / 2) that is r (2 / (1 + t^2) - 1, 2 t / (1 + t^2)).
    """
    flat = out.reshape(-1)
    for start in range(0, len(flat), _RUN_DRAWS):  # Each piece stays in the cache.
        piece = flat[start : start + _RUN_DRAWS]
        half = (len(piece) + 1) // 2
        first, second = generator.random((2, half))
        radius, tangent = np.sqrt(-2 * np.log(1 - first)), np.tan(np.pi * second)
        scaled = 2 * radius / (1 + tangent * tangent)
        np.subtract(scaled, radius, out=piece[:half])
        piece[half:] = (scaled * tangent)[: len(piece) - half]


def _fill_signs(generator: np.random.Generator, out: Array) -> None:
    bits = np.unpackbits(np.frombuffer(generator.bytes(out.size // 8 + 1), np.uint8), count=out.size)
    out[:] = (2 * bits.view(np.int8) - 1).reshape(out.shape)


def fixed_generator(*name: object) -> np.random.Generator:
    """A generator for the random parts of a model, which every replicate shares."""
    return next(iter(Streams("/".join(map(str, name)))))
