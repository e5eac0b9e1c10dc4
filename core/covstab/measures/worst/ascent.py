"""The search that `sensitivity` and `worst_rows` share: climb from several starts, then from the best."""

from collections.abc import Callable

import numpy as np

from covstab.arrays import Array

Respond = Callable[[Array], tuple[Array, Array]]
"""From a stack of states to their heights, and the states that are highest by the gradient at each.

A state is one or more unit vectors, shaped (vectors, dim). A height that does not exist is NaN.
"""

_SETTLED = 1e-5
"""A climb ends when two steps running gain less than this share of its height."""
_SHORTEST = 0.1
"""Or when its stride has shrunk to this."""
_STEPS_TO_SETTLE = 10
"""The lowest climbs are dropped while the steps that are left come to fewer than this for each."""


def unit(vectors: Array) -> Array:
    """The vectors at length 1. One of length 0 stays so."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1.0)


def ascend(respond: Respond, starts: Array, steps: int) -> tuple[float, Array]:
    """The greatest height found and its state, after at most about `steps` responses to one state each.

    A step goes `stride` times the way to the response. The stride grows while steps gain, since plain steps
    crawl along a ridge, and shrinks when they lose, since the height need not be convex.
    """
    states = starts.copy()
    heights, responses = respond(states)
    heights = np.nan_to_num(heights, nan=-np.inf)
    strides, idle = np.ones(len(states)), np.zeros(len(states))
    steps -= len(states)
    breadth = len(states)
    while steps > 0:
        leaders = np.argsort(-heights, kind="stable")[:breadth]
        is_climbing = (idle < 2) & (strides > _SHORTEST) & np.isfinite(heights)
        climbing = leaders[is_climbing[leaders]][:steps]
        if not len(climbing):
            break
        way = responses[climbing] - states[climbing]
        tried = unit(states[climbing] + strides[climbing, None, None] * way)
        reached, next_responses = respond(tried)
        gains, stride = reached - heights[climbing], strides[climbing]
        has_gained, is_level = gains > 0, np.abs(gains) <= _SETTLED * np.abs(reached)
        idle[climbing] = np.where(is_level, idle[climbing] + 1, 0)
        strides[climbing] = np.where(has_gained, 2 * stride, np.minimum(stride / 2, 1))
        moved = climbing[has_gained]
        states[moved], responses[moved] = tried[has_gained], next_responses[has_gained]
        heights[moved] = reached[has_gained]
        steps -= len(climbing)
        breadth = max(breadth * 3 // 4, min(breadth, steps // _STEPS_TO_SETTLE), 1)
    best = heights.argmax()
    return float(heights[best]), states[best]
