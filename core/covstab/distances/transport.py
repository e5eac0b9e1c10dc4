"""Exact optimal transport, on the line and for a matrix of ground distances."""

import math
import warnings

import numpy as np

from covstab.arrays import Array
from covstab.distances.assignment import optimal_partners
from covstab.distances.samples import Sample
from covstab.errors import ConvergenceError

# Duality gaps, relative to the value: the one that ends the search, and the worst that is ever returned.
_GOOD_GAP = 1e-10
_WORST_GAP = 1e-7
_MAX_PIVOTS = 2_000_000_000


def transport_on_line(x: Sample, y: Sample, order: float) -> float:
    """The Wasserstein distance between scalars, for which it is optimal to match the quantiles."""
    x_order, y_order = x.points[:, 0].argsort(), y.points[:, 0].argsort()
    x_ends, y_ends = x.masses[x_order].cumsum(), y.masses[y_order].cumsum()
    ends = np.union1d(x_ends, y_ends)
    ends = ends[ends <= min(x_ends[-1], y_ends[-1])]
    sources, sinks = x_order[x_ends.searchsorted(ends)], y_order[y_ends.searchsorted(ends)]
    lengths = np.abs(x.points[sources, 0] - y.points[sinks, 0])
    return _norm(lengths, np.diff(ends, prepend=0) / ends[-1], order)


def transport(distances: Array, supply: Array, demand: Array, order: float = 1) -> float:
    """The least (sum of mass * distance^order)^(1 / order) over the plans that move `supply` to `demand`.

    A solver cannot tell apart costs that are tiny beside the largest. So where the duality gap shows that
    it failed, the distances that no optimal plan can use are capped, and it solves again on a finer scale.
    """
    cap = float(distances.max())
    while cap > 0:
        costs = np.minimum(distances, cap) / cap
        if order != 1:
            costs **= order
        rows, columns, flows, gap = _solve(costs, supply, demand)
        lengths = distances[rows, columns]
        value = flows @ costs[rows, columns]
        # A better plan differs from this one by cycles, each of which gives up at most this many routes.
        next_cap = float(lengths.max()) * (2 * min(costs.shape)) ** (1 / order)
        can_refine = next_cap < cap * 0.5 ** (1 / order)
        if value > 1e-200 and gap <= value * (_GOOD_GAP if can_refine else _WORST_GAP):
            return _norm(lengths, flows, order)
        if not can_refine:
            raise ConvergenceError(
                "the transport plan cannot be certified in float64, because a tiny share of the mass "
                "carries most of the cost; drop the points whose weights are negligible"
            )
        cap = next_cap
    return 0.0


def _solve(costs: Array, supply: Array, demand: Array) -> tuple[Array, Array, Array, float]:
    """The rows, columns and flows of an optimal plan for costs in [0, 1], and its duality gap."""
    if len(supply) == len(demand) and np.ptp(supply) == 0 == np.ptp(demand):
        # Augmenting paths use no tolerance, and no number larger than the optimal cost: there is no gap.
        return np.arange(len(supply)), optimal_partners(costs), supply, 0.0

    import ot  # Takes over a second.

    unit = math.ldexp(1, math.frexp(supply.sum())[1])  # POT's tolerance on the masses is absolute.
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # The result code says the same.
        plan, log = ot.emd(supply / unit, demand / unit, costs, numItermax=_MAX_PIVOTS, log=True)
    if log["result_code"] != 1:
        raise ConvergenceError(f"the network simplex found no optimal plan: {log['warning']}")
    rows, columns = plan.nonzero()
    flows = plan[rows, columns] * unit
    reduced = costs - log["u"][:, None]
    return rows, columns, flows, flows @ (reduced[rows, columns] - reduced.min(axis=0)[columns])


def _norm(lengths: Array, masses: Array, order: float) -> float:
    longest = lengths.max()
    return float(longest * (masses @ (lengths / longest) ** order) ** (1 / order)) if longest else 0.0
