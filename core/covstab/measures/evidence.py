"""Which edges to trust: a test of each partial correlation itself, so that no `lam` enters.

Columns are taken to be increasing functions of latent variables, whose network this is. Each pair gets the
usual t test, on as many independent Gaussian rows as the sample is worth to that pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from covstab.arrays import Array, Indices, Mask
from covstab.estimators.polychoric import Latent
from covstab.lazy import lazy
from covstab.matrices import above_diagonal
from covstab.measures import inflation
from covstab.measures.normal_scores import normal_scores
from covstab.measures.partials import Neighbours, Partials, given_all, given_neighbours

FALSE_EDGE_CHANCE = 0.05
FALSE_DISCOVERY_RATE = 0.05
Z_95 = NormalDist().inv_cdf(0.975)
_ROWS_FOR_EACH_COLUMN = 2
"""With fewer effective rows, a pair is conditioned on its neighbours and not on all other columns."""
_CLEAR_DEPENDENCE = 1.1


def edge_level(pairs: int) -> float:
    """The p-value up to which an edge is trusted, by Bonferroni's correction."""
    return FALSE_EDGE_CHANCE / pairs


def pair_matrix(of_pairs: Array, dim: int) -> Array:
    """The symmetric matrix with these entries above a diagonal of zeros."""
    upper = np.zeros((dim, dim))
    upper[np.triu_indices(dim, 1)] = of_pairs
    return upper + upper.T


@dataclass(frozen=True)
class Evidence:
    """Each array has one entry for each pair of variables, in the order of `np.triu_indices(dim, 1)`."""

    dim: int
    rows: int
    partial_correlations: Array
    """NaN where there is none."""
    given: Indices
    """How many variables the pair is conditioned on."""
    inflation: Array
    """How many of the rows are worth one independent Gaussian row."""
    dependent_rows: bool = False

    @lazy
    def effective_rows(self) -> Array:
        return np.maximum(self.rows - self.given, 0) / self.inflation

    @lazy
    def p_values(self) -> Array:
        return self._p_values_up_to(1)

    @lazy
    def q_values(self) -> Array:
        return _q_values(self.p_values)

    @lazy
    def discovered(self) -> Mask:
        """The pairs with a q-value of at most 5%."""
        return _q_values(self._p_values_up_to(FALSE_DISCOVERY_RATE)) <= FALSE_DISCOVERY_RATE

    @lazy
    def trusted(self) -> Mask:
        level = edge_level(len(self.given))
        return self._p_values_up_to(level) <= level

    @lazy
    def interval(self) -> tuple[Array, Array]:
        """Fisher's, at 95%. It is from -1 to 1 for a pair that cannot be tested."""
        low, high = np.full(len(self.given), -1.0), np.ones(len(self.given))
        centre = np.arctanh(self.partial_correlations[self._testable])
        reach = Z_95 / np.sqrt(self.effective_rows[self._testable] - 3)
        low[self._testable], high[self._testable] = np.tanh(centre - reach), np.tanh(centre + reach)
        return low, high

    @lazy
    def _testable(self) -> Mask:
        return (np.abs(self.partial_correlations) < 1) & (self.effective_rows > 3)

    @lazy
    def _t(self) -> Array:
        """0 for a pair that cannot be tested."""
        values = np.where(self._testable, self.partial_correlations, 0)
        return values * np.sqrt(np.maximum(self.effective_rows - 2, 0) / (1 - values**2))

    def _p_values_up_to(self, level: float) -> Array:
        """Larger ones may be given as 1. A t test is stricter than a normal one, which spares most pairs."""
        from scipy.special import stdtr

        among = np.abs(self._t) > -NormalDist().inv_cdf(level / 2)
        p_values = np.ones(len(among))
        p_values[among] = 2 * stdtr(self.effective_rows[among] - 2, -np.abs(self._t[among]))
        return p_values


class EdgeTest:
    """The test of one sample, shaped (n, dim), with at least 2 columns."""

    def __init__(self, rows: Array) -> None:
        self._rows = normal_scores(rows)
        self.latent = Latent(self._rows)
        self._columns = _standardised(self.latent.scores)
        self.evidence = self._test_given_all() or self._weigh(self._given_neighbours(self.latent), basis=None)

    def on_part(self, picks: Indices) -> Evidence:
        """The test on some of the rows, at a fraction of its cost, since each is worth what it was in all."""
        whole, latent = self.evidence, Latent(self._rows[picks])
        partials = None
        if (whole.given == whole.dim - 2).all() and _are_enough(len(picks), whole):
            partials = given_all(latent.correlation)
        partials = partials or self._given_neighbours(latent)
        values = above_diagonal(partials.values)
        return replace(whole, rows=len(picks), partial_correlations=values, given=partials.given)

    def _test_given_all(self) -> Evidence | None:
        """None if the rows are too few for that, or are worth too little."""
        dim, n = self._columns.shape
        partials = given_all(self.latent.correlation) if n > _ROWS_FOR_EACH_COLUMN * dim else None
        if partials is None:
            return None
        evidence = self._weigh(partials, basis=np.linalg.qr(self._columns.T).Q.T)
        return evidence if _are_enough(n, evidence) else None

    def _given_neighbours(self, latent: Latent) -> Partials:
        # Neighbours are chosen on the scores themselves, whose matrix is semidefinite.
        columns = _standardised(latent.scores)
        n = columns.shape[1]
        neighbours = Neighbours(columns @ columns.T / n, n / self._plain_inflation)
        return given_neighbours(latent.correlation, neighbours)

    @lazy
    def _plain_dependence(self) -> Array:
        return inflation.for_dependence(self._columns)

    @lazy
    def _plain_inflation(self) -> float:
        """Of a typical correlation, as opposed to a partial one."""
        return float(np.median(above_diagonal(inflation.for_tails(self._columns) * self._plain_dependence)))

    def _weigh(self, partials: Partials, basis: Array | None) -> Evidence:
        dim, n = self._columns.shape
        residuals = _standardised(partials.weights @ self.latent.scores)
        if self.latent.ordinal.any():
            margins = inflation.for_items(self.latent, partials)
        else:
            margins = inflation.for_tails(residuals, basis)
        dependence = inflation.for_dependence(residuals, basis)
        if basis is None:  # Choosing neighbours favours those that leave a residual less autocorrelated.
            dependence = np.maximum(dependence, self._plain_dependence)
        values, factors = above_diagonal(partials.values), above_diagonal(margins * dependence)
        dependent_rows = bool(np.median(dependence) > _CLEAR_DEPENDENCE)
        return Evidence(dim, n, values, partials.given, factors, dependent_rows)


def clearly_negative_edges(rows: Array, names: Sequence[str]) -> list[tuple[str, str, float]]:
    """The trusted edges that MTP2 cannot have, strongest first, with their partial correlations."""
    if len(names) < 2:
        return []
    evidence = EdgeTest(rows).evidence
    values, (first, second) = evidence.partial_correlations, np.triu_indices(len(names), 1)
    negative = sorted(np.flatnonzero(evidence.trusted & (values < 0)), key=lambda pair: values[pair])
    return [(names[first[pair]], names[second[pair]], float(values[pair])) for pair in negative]


def _q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's: the least share of false discoveries at which each pair is one."""
    order = p_values.argsort()
    shares = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty_like(shares)
    q_values[order] = np.minimum.accumulate(shares[::-1])[::-1]
    return q_values


def _are_enough(rows: int, evidence: Evidence) -> bool:
    return bool(rows / np.median(evidence.inflation) > _ROWS_FOR_EACH_COLUMN * evidence.dim)


def _standardised(centred: Array) -> Array:
    sd = np.sqrt(np.vecdot(centred, centred) / centred.shape[1])[:, None]
    return np.divide(centred, sd, out=np.zeros_like(centred), where=sd > 0)
