"""The slow method, for the portfolios that the active-set methods cannot certify."""

import numpy as np

from covstab.arrays import Array
from covstab.solvers.portfolio.optimality import certified_values, risks_of

_MAX_ROUNDS = 200


def mix_corners(covariance: Array, excess: Array) -> tuple[Array, float]:
    """Weights and their certified value, by column generation over the corners of the feasible set.

    A corner is an asset whose mean is the target, or the mix of one above and one below that meets it. With
    their risk exposures as the columns of E, the best mix is proportional to the u >= 0 that minimises
    |E u|^2 + rho^2 (sum(u) - 1)^2, whatever rho > 0. Non-negative least squares finds that at any rank.
    """
    from scipy.optimize import nnls

    above, below, level = np.flatnonzero(excess > 0), np.flatnonzero(excess < 0), np.flatnonzero(excess == 0)
    first = np.concatenate([level, np.repeat(above, len(below))])
    second = np.concatenate([level, np.tile(below, len(above))])
    spread = excess[first] - excess[second]
    first_share = np.where(spread > 0, -excess[second] / spread, 1)
    second_share = np.where(spread > 0, excess[first] / spread, 0)

    def at_corners(per_asset: Array) -> Array:
        return first_share * per_asset[first] + second_share * per_asset[second]

    risks, exposures = risks_of(covariance), factorise(covariance)[0]
    corner_risks = at_corners(risks)
    chosen, mix = corner_risks.argmin(axis=0, keepdims=True), np.ones(1)
    for _ in range(_MAX_ROUNDS):
        weights = np.bincount(first[chosen], mix * first_share[chosen], len(risks)).astype(np.float64)
        weights += np.bincount(second[chosen], mix * second_share[chosen], len(risks))
        value = certified_values(covariance[None], excess[None], weights[None])[0]
        if not np.isnan(value):
            break
        marginal, rho = covariance @ weights, risks @ weights
        gains = (marginal @ weights - at_corners(marginal)) / corner_risks
        # Each asset's best corner, since the best few overall would all share one asset.
        ranked = np.flatnonzero(gains > 0)
        ranked = ranked[np.argsort(-gains[ranked])]
        best = [ranked[np.unique(side[ranked], return_index=True)[1]] for side in (first, second)]
        chosen = np.unique(np.concatenate([chosen[mix > 0], *best]))
        columns = exposures[:, first[chosen]] * first_share[chosen]
        columns += exposures[:, second[chosen]] * second_share[chosen]
        columns = np.vstack([np.ones(len(chosen)), columns / rho])
        lengths = np.linalg.norm(columns, axis=0)
        try:
            mix = nnls(columns / lengths, np.eye(1, len(columns))[0], maxiter=30 * len(chosen))[0] / lengths
        except (RuntimeError, ValueError):  # Out of iterations, or out of float64's range.
            break
        mix /= mix.sum()
    return weights, value


def factorise(covariance: Array) -> tuple[Array, float]:
    """F with F'F = covariance, less any negative part, and the least eigenvalue of the correlation matrix."""
    risks = risks_of(covariance)
    units = np.where(risks > 0, risks, 1)
    eigenvalues, vectors = np.linalg.eigh(covariance / units / units[:, None])
    return np.sqrt(np.maximum(eigenvalues, 0))[:, None] * vectors.T * risks, eigenvalues[0]
