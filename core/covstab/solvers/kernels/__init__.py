"""The compiled solver. Read `members`, then `sweeps`, `column` and `check`.

Scaled to a unit diagonal, both estimators have the dual

    maximise log det W   subject to   lower <= W <= upper, entry by entry,

and the precision K is the inverse of the optimal W. K[i, j] is negative only where W[i, j] is at its lower
bound, and positive only where it is at its upper bound.

Sweeps take every short cut that pays (rough solves, float32, over-relaxation), because nothing rests on them:
a fit is accepted by `certify` alone.
"""
