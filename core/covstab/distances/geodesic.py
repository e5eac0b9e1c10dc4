"""The ground cost of the Fortet-Mourier distance: the shortest path under the density max(1, |z|)^(p - 1).

The path lies in the plane of its ends and the origin, so it depends only on their norms a <= b and the
angle theta between them. Inside the unit ball it is straight. Outside, the map z -> z^p / p of the complex
plane makes it straight. A path with parts of both kinds needs one root.
"""

import math

import numpy as np

from covstab.arrays import Array
from covstab.compiled import kernel, subroutine
from covstab.distances.euclidean import euclidean_costs, norms

# Below this length (times p), a path across the unit sphere is straight to about 1e-11, which is also what
# the general formula loses there to cancellation.
_SHORT = 2e-5
_TOLERANCE = 1e-12
_MAX_NEWTON_STEPS = 100


def fortet_mourier_costs(x: Array, y: Array, order: float) -> Array:
    """The length of the shortest path from each x[i] to each y[j], for trusted finite float64 matrices."""
    chords = euclidean_costs(x, y)
    if order == 1:
        return chords
    x_norms, y_norms = norms(x), norms(y)
    if x_norms.max(initial=0) <= 1 and y_norms.max(initial=0) <= 1:
        return chords
    ends = _describe(x_norms, order), _describe(y_norms, order)
    costs = np.full_like(chords, np.nan)
    if order == 2:
        _fill_at_order_two(costs, chords, *ends)
    if np.isnan(costs).any():
        _fill_the_rest(costs, chords, *ends, float(order))
    return costs


def line_costs(x: Array, y: Array, order: float) -> Array:
    """The length of the path from x[i] to y[i], for scalars with x <= y."""

    def outwards(near: Array, far: Array) -> Array:
        inner, outer = np.maximum(near, 1), np.maximum(far, 1)
        outside = -(outer**order) * np.expm1(-order * np.log1p((outer - inner) / inner)) / order
        return np.clip(far, 0, 1) - np.clip(near, 0, 1) + outside

    return outwards(x, y) + outwards(-y, -x)


def _describe(norm: Array, order: float) -> Array:
    """A column for each point: norm, max(1, norm)^p, and sine and cosine of half the angle to its horizon.

    The horizon is where a shortest path from the point touches the unit sphere.
    """
    power = np.maximum(norm, 1) ** order
    half_horizon = np.arccos(1 / power) / (2 * order)
    return np.stack([norm, power, np.sin(half_horizon), np.cos(half_horizon)])


@kernel()
def _fill_the_rest(costs: Array, chords: Array, x: Array, y: Array, p: float) -> None:
    """Replace each NaN in `costs` by the length of the shortest path."""
    for i in range(x.shape[1]):
        for j in range(y.shape[1]):
            if not math.isnan(costs[i, j]):
                continue
            chord = chords[i, j]
            a, b = min(x[0, i], y[0, j]), max(x[0, i], y[0, j])
            a_power, b_power = min(x[1, i], y[1, j]), max(x[1, i], y[1, j])
            sine = _half_angle_sine(a, b, chord) if a > 0 else 0.0
            if b <= 1 or chord == 0:
                cost = chord
            elif a >= 1 and sine <= x[2, i] * y[3, j] + x[3, i] * y[2, j]:  # The horizons overlap.
                radial = b_power * math.expm1(-p * math.log1p(min(b - a, chord) / a))
                across = 2 * math.sqrt(a_power) * math.sqrt(b_power) * math.sin(p * math.asin(sine))
                cost = math.hypot(radial, across) / p
            elif p * chord < _SHORT:
                mean_height = (a + b) / 2 - 1 if a >= 1 else (b - 1) ** 2 / (2 * (b - a))
                cost = chord * (1 + (p - 1) * mean_height)
            else:
                cost = _through_ball(a, a_power, b_power, 2 * math.acos(sine), p)
            costs[i, j] = cost


@subroutine(forceinline=True)
def _half_angle_sine(a: float, b: float, chord: float) -> float:
    """sin(theta / 2), from the chord: unlike a cosine, it is accurate for nearly equal points."""
    rise = min(b - a, chord)
    return math.sqrt(min((chord - rise) / a * ((chord + rise) / b) / 4, 1.0))


@subroutine()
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


@kernel(fastmath={"contract"})
def _fill_at_order_two(costs: Array, chords: Array, x: Array, y: Array) -> None:
    """The same lengths for p = 2, by arithmetic and square roots alone, so that the loop is vectorised.

    The equation of `_through_ball` is then pi - theta = phi + (phi1 + phi2) / 2, where
    sin(phi_i) = k_i sin(phi). With each angle held as its cosine and sine, sums of angles are products.
    The first guess is exact if k1 = k2. A pair that three Newton steps do not settle is left as NaN.
    """
    for i in range(x.shape[1]):
        norm, power, horizon_sin, horizon_cos = x[0, i], x[1, i], x[2, i], x[3, i]
        for j in range(y.shape[1]):
            chord = chords[i, j]
            a, b = min(norm, y[0, j]), max(norm, y[0, j])
            a_power, b_power = min(power, y[1, j]), max(power, y[1, j])
            sine = _half_angle_sine(a, b, chord)
            goal_cos, goal_sin = 2 * sine * sine - 1, 2 * sine * math.sqrt((1 - sine) * (1 + sine))
            m = min(a, 1.0)
            k1, k2 = m / a_power, m / b_power
            cos, sin = goal_cos + (k1 + k2) / 2, goal_sin
            length = error = 0.0
            for _ in range(3):
                scale = 1 / math.sqrt(cos * cos + sin * sin)
                cos, sin = cos * scale, sin * scale
                cos1, cos2 = math.sqrt(1 - (k1 * sin) ** 2), math.sqrt(1 - (k2 * sin) ** 2)
                mid_cos, mid_sin = cos1 + cos2, (k1 + k2) * sin
                rest_cos, rest_sin = goal_cos * cos + goal_sin * sin, goal_sin * cos - goal_cos * sin
                residual = (rest_sin * mid_cos - rest_cos * mid_sin) / math.sqrt(mid_cos**2 + mid_sin**2)
                step = residual * cos1 * cos2 / (cos1 * cos2 + cos * (k1 * cos2 + k2 * cos1) / 2)
                length = (
                    m * cos + (a_power * cos1 + b_power * cos2) / 2 - m * residual * (sin + cos * step / 2)
                )
                error = abs(residual) * (abs(step) + abs(residual))
                cos, sin = cos - step * sin, sin + step * cos
            settled = (error <= _TOLERANCE * min(length, 1e3)) & (sin >= 0) & (2 * chord >= _SHORT)
            outside = (a >= 1) & (sine <= horizon_sin * y[3, j] + horizon_cos * y[2, j])
            around = chord * math.sqrt(a_power / 2 + b_power / 2 - (chord / 2) ** 2)
            costs[i, j] = chord if b <= 1 else around if outside else length if settled else math.nan
