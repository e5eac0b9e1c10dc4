"""Partial correlations with no penalty: given all other variables, or given the neighbours of the pair."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from covstab.arrays import Array, Indices
from covstab.estimators.definite import is_definite
from covstab.matrices import scales, unit_diagonal

_RIDGE = 1e-9
"""Lets a column that repeats another be inverted. The two then have a partial correlation of 1."""
_NOTABLE = 3.0
"""In standard errors. A pair that stands out so far gets a regression of its own."""


@dataclass(frozen=True)
class Partials:
    values: Array
    """Shaped (dim, dim), and NaN where there is none."""
    given: Indices
    """For each pair above the diagonal, how many variables it is conditioned on."""
    weights: Array
    """Row i makes the residual of variable i, scaled to variance 1."""


def given_all(correlation: Array) -> Partials | None:
    """None if the matrix is indefinite."""
    dim, ridged = len(correlation), _ridged(correlation)
    if not is_definite(ridged):
        return None
    precision = np.linalg.inv(ridged)
    weights = precision / scales(precision)[:, None]
    return Partials(-unit_diagonal(precision), np.full(dim * (dim - 1) // 2, dim - 2), weights)


def given_neighbours(correlation: Array, neighbours: "Neighbours") -> Partials:
    """For a sparse graph.

    A pair is conditioned on the neighbours of both ends, so a common cause is missed only if both miss it.
    For most pairs that is nearly the correlation of their own two residuals, which costs far less.
    """
    from scipy.sparse import csr_array

    dim, ridged = len(correlation), _ridged(correlation)
    weights = np.array(
        [_residual_weights(ridged, [variable, *neighbours.of[variable]]) for variable in range(dim)]
    )
    sparse = csr_array(weights)
    values = sparse @ (sparse @ ridged).T
    counts = np.array([len(each) for each in neighbours.of])
    given = np.minimum(counts[:, None] + counts, dim - 2)
    notable = values**2 * neighbours.rows > _NOTABLE**2
    for variable, own in enumerate(neighbours.of):
        notable[variable, own] = notable[own, variable] = True
    first, second = np.nonzero(np.triu(notable, 1))
    families = [
        [*neighbours.of_pair(i, j), i, j] for i, j in zip(first.tolist(), second.tolist(), strict=True)
    ]
    values[first, second] = values[second, first] = _of_last_two(ridged, families)
    given[first, second] = [len(family) - 2 for family in families]
    return Partials(values, given[np.triu_indices(dim, 1)], weights)


class Neighbours:
    """Each variable's predictors, by forward selection. `rows` is the effective size of the sample."""

    def __init__(self, correlation: Array, rows: float) -> None:
        from scipy.special import stdtrit

        self.rows = rows
        self._correlation = _ridged(correlation)
        freedom = rows - 2 - np.arange(int(rows / 4) if rows > 4 else 0)
        # Each step must explain as large a share of the variance as one variable would by chance.
        self._needed = 1 / (1 + freedom / stdtrit(freedom, 0.5 / len(correlation)) ** 2)
        self.of = [self._select(variable, variable) for variable in range(len(correlation))]

    def of_pair(self, first: int, second: int) -> list[int]:
        """Each end's neighbours are chosen without the other end, or they would be chosen to flatter it."""
        found: set[int] = set()
        for variable, other in (first, second), (second, first):
            found.update(self._select(variable, other) if other in self.of[variable] else self.of[variable])
        return sorted(found)

    def _select(self, variable: int, barred: int) -> list[int]:
        correlation = self._correlation
        covariances, variances = correlation[variable].copy(), correlation.diagonal().copy()
        variances[[variable, barred]] = np.inf
        factor = np.empty((len(self._needed), len(correlation)))  # Cholesky's, pivoting on the chosen.
        chosen: list[int] = []
        for step, share in enumerate(self._needed):
            explained = covariances**2 / variances
            best = int(explained.argmax())
            if explained[best] < share * covariances[variable]:
                break
            root = variances[best] ** 0.5
            factor[step] = (correlation[best] - factor[:step, best] @ factor[:step]) / root
            covariances -= covariances[best] / root * factor[step]
            variances -= factor[step] ** 2
            variances[best] = np.inf
            chosen.append(best)
        return chosen


def _ridged(correlation: Array) -> Array:
    return correlation + _RIDGE * np.eye(len(correlation))


def _residual_weights(correlation: Array, family: list[int]) -> Array:
    """Of the first variable, given as many of the others as leave the matrix definite."""
    while not is_definite(block := correlation[np.ix_(family, family)]):
        family = family[:-1]
    column = np.linalg.inv(block)[0]
    weights = np.zeros(len(correlation))
    weights[family] = column / np.sqrt(column[0])
    return weights


def _of_last_two(correlation: Array, families: Sequence[list[int]]) -> Array:
    """In each family, the partial correlation of the last two given the rest. NaN if it is indefinite."""
    values = np.full(len(families), np.nan)
    for place, family in enumerate(families):
        picks = np.array(family)
        with suppress(np.linalg.LinAlgError):
            shared, own = np.linalg.cholesky(correlation[picks[:, None], picks])[-1, -2:]
            values[place] = shared / np.hypot(shared, own)
    return values
