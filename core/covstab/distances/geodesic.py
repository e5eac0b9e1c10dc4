"""The ground cost of the Fortet-Mourier distance: the shortest path under the density max(1, |z|)^(p - 1).

The path lies in the plane of its ends and the origin, so it depends only on their norms a <= b and the
angle theta between them. Inside the unit ball it is straight. Outside, the map z -> z^p / p of the complex
plane makes it straight. A path with parts of both kinds needs one root.
"""

import math

import numpy as np

from covstab.arrays import Array
from covstab.compiled import kernel
from covstab.distances.euclidean import euclidean_costs, norms

# Below this length (times p), a path across the unit sphere is straight to about 1e-11, which is also what
# the general formula loses there to cancellation.
_SHORT = 2e-5
_TOLERANCE = 1e-12
_MAX_NEWTON_STEPS = 100


def fortet_mourier_costs(x: Array, y: Array, order: float) -> Array:
    """The length of the shortest path from each x[i] to each y[j], for trusted finite float64 matrices."""
    costs = euclidean_costs(x, y)
    if order != 1:
        _bend(costs, _describe(x, order), _describe(y, order), float(order))
    return costs


def line_costs(x: Array, y: Array, order: float) -> Array:
    """The length of the path from x[i] to y[i], for scalars with x <= y."""

    def outwards(near: Array, far: Array) -> Array:
        inner, outer = np.maximum(near, 1), np.maximum(far, 1)
        outside = -(outer**order) * np.expm1(-order * np.log1p((outer - inner) / inner)) / order
        return np.clip(far, 0, 1) - np.clip(near, 0, 1) + outside

    return outwards(x, y) + outwards(-y, -x)


def _describe(points: Array, order: float) -> Array:
    """For each point: its norm, max(1, norm)^p, and the sine and cosine of half the angle to its horizon.

    The horizon is where a shortest path from the point touches the unit sphere.
    """
    norm = norms(points)
    power = np.maximum(norm, 1) ** order
    half_horizon = np.arccos(1 / power) / (2 * order)
    return np.column_stack([norm, power, np.sin(half_horizon), np.cos(half_horizon)])


@kernel()
def _bend(costs: Array, x: Array, y: Array, p: float) -> None:
    """Replace each Euclidean distance by the length of the shortest path."""
    for i in range(len(x)):
        for j in range(len(y)):
            chord = costs[i, j]
            a, b = min(x[i, 0], y[j, 0]), max(x[i, 0], y[j, 0])
            if b <= 1 or chord == 0:
                continue
            a_power, b_power = min(x[i, 1], y[j, 1]), max(x[i, 1], y[j, 1])
            rise = min(b - a, chord)
            # sin(theta / 2), from the chord: unlike a cosine, it is accurate for nearly equal points.
            sine = math.sqrt(min((chord - rise) / a * ((chord + rise) / b) / 4, 1.0)) if a > 0 else 0.0
            if a >= 1 and sine <= x[i, 2] * y[j, 3] + x[i, 3] * y[j, 2]:  # The horizons overlap.
                if p == 2:
                    cost = chord * math.sqrt(a_power / 2 + b_power / 2 - (chord / 2) ** 2)
                else:
                    radial = b_power * math.expm1(-p * math.log1p(rise / a))
                    across = 2 * math.sqrt(a_power) * math.sqrt(b_power) * math.sin(p * math.asin(sine))
                    cost = math.hypot(radial, across) / p
            elif p * chord < _SHORT:
                mean_height = (a + b) / 2 - 1 if a >= 1 else (b - 1) ** 2 / (2 * (b - a))
                cost = chord * (1 + (p - 1) * mean_height)
            else:
                cost = _through_ball(a, a_power, b_power, 2 * math.acos(sine), p)
            costs[i, j] = cost


@kernel()
def _through_ball(a: float, a_power: float, b_power: float, supplement: float, p: float) -> float:
    """The length of a path that is partly inside the unit ball, where supplement = pi - theta.

    Let phi be its angle to the inward radius at the first point that it has in the ball, of norm
    m = min(a, 1). By Clairaut's relation, with the constants w and k below,

        pi - theta = w0 phi + sum_i w_i asin(k_i sin phi),
        length / m = w0 cos phi + sum_i w_i sqrt(1 - (k_i sin phi)^2) / k_i.

    The first is increasing and concave in phi, so Newton's method climbs to the root from 0 unguarded.
    """
    m = min(a, 1.0)
    if a >= 1:
        w0, w1, k1, reach = 2 - 2 / p, 1 / p, 1 / a_power, a_power
    else:
        w0, w1, k1, reach = 1.0, 1 - 1 / p, a, 1.0
    w2, k2 = 1 / p, m / b_power
    phi = supplement / (w0 + w1 * k1 + w2 * k2)
    length = 0.0
    for _ in range(_MAX_NEWTON_STEPS):
        sin, cos = math.sin(phi), math.cos(phi)
        sin1, sin2 = k1 * sin, k2 * sin
        cos1, cos2 = math.sqrt((1 - sin1) * (1 + sin1)), math.sqrt((1 - sin2) * (1 + sin2))
        residual = supplement - w0 * phi - w1 * math.asin(sin1) - w2 * math.asin(sin2)
        step = residual / (w0 + cos * (w1 * k1 / max(cos1, abs(cos)) + w2 * k2 / max(cos2, abs(cos))))
        # The last term makes the length stationary at the root, so its error is of second order.
        length = m * w0 * cos + w1 * reach * cos1 + w2 * b_power * cos2 - m * sin * residual
        if residual <= 0 or m * residual * step <= _TOLERANCE * length:
            return length - m * cos * residual * step / 2
        phi = min(phi + step, math.pi)
    return length
