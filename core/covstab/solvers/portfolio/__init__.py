"""The Markowitz problem. Long-only, it is (27) in Chen, Xu and Zähle:

    minimise w' covariance w / 2  subject to  w' mean = target, sum(w) = 1, w >= 0

Active-set methods solve it in units of each asset's own risk. The few problems that defeat them, such as a
target within rounding of an end of its range, go to a slower method that is feasible by construction. Either
answer is accepted only if it meets the optimality conditions of the problem as it was given.
Short sales and caps are the business of `mandate` and `mandated`.

Throughout, `excess` is the mean less the target, and `eligible` marks the assets that can be held.
"""

from covstab.solvers.portfolio.single import Portfolio, markowitz
from covstab.solvers.portfolio.stack import Portfolios, markowitz_stack

__all__ = ["Portfolio", "Portfolios", "markowitz", "markowitz_stack"]
