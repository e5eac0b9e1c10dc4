"""Exact optimal transport, on the line and for a matrix of ground distances."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from covstab.arrays import Array, Indices
from covstab.distances.assignment import optimal_partners
from covstab.distances.clouds import Cloud
from covstab.errors import ConvergenceError

# Duality gaps, relative to the value: the one that ends the search, and the worst that is ever returned.
_GOOD_GAP = 1e-10
_WORST_GAP = 1e-7
_MAX_PIVOTS = 2_000_000_000
_TINY_SHARE = (
    "the distance cannot be certified in float64, because it comes from a tiny share of the mass; "
    "drop the far points that have almost no weight"
)


class _Plan(NamedTuple):
    """The routes that carry mass, and by how much their cost may exceed the least."""

    rows: Indices
    columns: Indices
    flows: Array
    gap: float


def transport_on_line(x: Cloud, y: Cloud, order: float) -> float:
    """The Wasserstein distance between scalars, for which it is optimal to match the quantiles."""
    x_order, y_order = x.points[:, 0].argsort(), y.points[:, 0].argsort()
    x_ends, y_ends = _running_totals(x.masses[x_order], y.masses[y_order])
    ends = np.union1d(x_ends, y_ends)
    ends = ends[ends <= np.minimum(x_ends[-1], y_ends[-1])]
    sources, sinks = x_order[x_ends.searchsorted(ends)], y_order[y_ends.searchsorted(ends)]
    lengths = np.abs(x.points[sources, 0] - y.points[sinks, 0])
    steps = np.diff(ends, prepend=0)
    return _norm(lengths, (steps.real + steps.imag) / ends[-1].real, order)


def _running_totals(*sides: Array) -> Iterator[NDArray[np.complex128]]:
    """Sums that do not depend on the order of their terms, since a crumb of rounding may travel far.

    Each is whole units plus a fraction, held as a complex number, which NumPy sorts in that order.
    """
    unit, grain = 2 * math.ulp(sides[0].sum()), math.ulp(2.0 * max(map(len, sides)))
    for masses in sides:
        fractions, wholes = np.modf(masses / unit)
        fractions, carries = np.modf((np.rint(fractions / grain) * grain).cumsum())
        yield wholes.cumsum() + carries + 1j * fractions


def transport(distances: Array, supply: Array, demand: Array, order: float, dim: int) -> float:
    """The least (sum of mass * distance^order)^(1 / order) over the plans that move `supply` to `demand`.

    A solver cannot tell apart costs that are tiny beside the largest. So where the duality gap shows that
    it failed, the distances are capped and it solves again on a finer scale. Capping only lowers costs, so
    an optimal plan that uses no capped route is optimal without the cap.
    """
    # Augmenting paths beat the network simplex except on many points in few dimensions.
    is_assignment = len(supply) == len(demand) and np.ptp(supply) == 0 == np.ptp(demand)
    solve = _assignment if is_assignment and (dim >= 8 or len(supply) <= 200) else _network_simplex
    cap, too_low, doubling = float(distances.max()), 0.0, 2 ** (1 / order)
    while cap > 0:
        costs = np.minimum(distances, cap) / cap
        if order != 1:
            costs **= order
        rows, columns, flows, gap = solve(costs, supply, demand)
        lengths = distances[rows, columns]
        if lengths.max() > cap:
            too_low, cap = cap, cap * doubling
            continue
        value = flows @ costs[rows, columns]
        finer = float(lengths.max()) * doubling
        can_refine = too_low * doubling <= finer < cap / doubling**2
        if value > 1e-200 and gap <= value * (_GOOD_GAP if can_refine else _WORST_GAP):
            distance = _norm(lengths, flows, order)
            _check_resolved(distances, supply, rows, flows, distance, order)
            _check_resolved(distances.T, demand, columns, flows, distance, order)
            return distance
        if not can_refine:
            raise ConvergenceError(_TINY_SHARE)
        cap = finer
    return 0.0


def _assignment(costs: Array, supply: Array, _: Array) -> _Plan:
    """Augmenting paths use no tolerance, so they leave no gap."""
    return _Plan(np.arange(len(supply)), optimal_partners(costs), supply, 0.0)


def _network_simplex(costs: Array, supply: Array, demand: Array) -> _Plan:
    """An optimal plan for costs in [0, 1]."""
    import ot  # Takes over a second.

    # Rounding inside the solver would leave crumbs of mass to travel a long way. So it gets whole multiples
    # of 2^-53, which add up exactly, and a spare point on each side that brings the totals to exactly 1.
    total = math.fsum(supply)
    unit = 2 * math.ulp(total)
    sent, received = np.rint(supply / unit), np.rint(demand * (total / math.fsum(demand)) / unit)
    received[received.argmax()] += sent.sum() - received.sum()
    sent, received = (np.append(masses, 2.0**53 - masses.sum()) / 2.0**53 for masses in (sent, received))
    padded = np.pad(costs, (0, 1), constant_values=1)
    padded[-1, -1] = 0
    plan, log = ot.emd(sent, received, padded, numItermax=_MAX_PIVOTS, log=True)
    if log["result_code"] != 1:
        raise ConvergenceError(f"the network simplex found no optimal plan: {log['warning']}")

    rows, columns = plan[:-1, :-1].nonzero()
    flows = plan[rows, columns] * 2.0**53 * unit
    padded -= log["u"][:, None]
    reduced = padded[rows, columns]
    # Large potentials round small costs away, and the slack with them.
    slack = reduced - padded.min(axis=0)[columns] + np.spacing(np.abs(reduced))
    return _Plan(rows, columns, flows, slack.max() * flows[costs[rows, columns] > 0].sum())


def _check_resolved(
    distances: Array, masses: Array, owners: Indices, flows: Array, distance: float, order: float
) -> None:
    """Refuse if the mass that the plan rounded away would matter even on its way to the nearest point."""
    lost = np.abs(masses - np.bincount(owners, flows, len(masses)))
    if _norm(distances.min(axis=1), lost, order) > distance * _WORST_GAP ** (1 / order):
        raise ConvergenceError(_TINY_SHARE)


def _norm(lengths: Array, masses: Array, order: float) -> float:
    lengths, masses = lengths[masses > 0], masses[masses > 0]
    longest = lengths.max(initial=0)
    return float(longest * (masses @ (lengths / longest) ** order) ** (1 / order)) if longest else 0.0
