"""How often the edge test is wrong, over independent files of one source."""

import numpy as np
from scipy.special import stdtr

from benchmarks.networks.sources import files
from covstab.measures.evidence import EdgeTest
from covstab.measures.strengths import strength_interval


def plain_bonferroni(rows):
    """The t test of each Pearson partial correlation, which is exact for independent Gaussian rows."""
    n, dim = rows.shape
    precision = np.linalg.inv(np.corrcoef(rows.T))
    partials = (precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal())))[
        np.triu_indices(dim, 1)
    ]
    p_values = 2 * stdtr(n - dim, -np.abs(partials) * np.sqrt((n - dim) / (1 - partials**2)))
    return p_values * len(p_values) <= 0.05


def rates(kind, graph, dim, n, count, seed=0):
    """Means over the files. A rate that the source or the sample size does not have is left out."""
    outcomes = [_outcome(rows, partials) for rows, partials in files(kind, graph, dim, n, count, seed)]
    return {name: np.mean([outcome[name] for outcome in outcomes]) for name in outcomes[0]}


def _outcome(rows, partials):
    n, dim = rows.shape
    evidence, truth = EdgeTest(rows).evidence, partials[np.triu_indices(dim, 1)]
    true, strengths = truth != 0, np.abs(partials).sum(axis=1)
    low, high = evidence.interval
    covered = (low <= truth) & (truth <= high)
    least, most = strength_interval(evidence)
    outcome = {
        "false edge": (evidence.trusted & ~true).any(),
        "covered": covered.mean(),
        "strengths covered": ((least <= strengths) & (strengths <= most)).mean(),
    }
    if true.any():
        outcome |= {"edges covered": covered[true].mean(), "found": evidence.trusted[true].mean()}
    if n > dim:
        plain = plain_bonferroni(rows)
        outcome["plain: false edge"] = (plain & ~true).any()
        if true.any():
            outcome["plain: found"] = plain[true].mean()
    return outcome
