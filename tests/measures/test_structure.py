import numpy as np
import pytest
from sklearn import metrics

from covstab.estimators.estimate import Estimate
from covstab.matrices import symmetrized
from covstab.measures.losses.structure import Structure

PAIRS = np.triu_indices(7, 1)


def graph(partials):
    precision = np.eye(7)
    precision[PAIRS] = precision[PAIRS[::-1]] = -partials
    return Estimate(np.zeros((1, 7)), symmetrized(np.linalg.inv(precision))[None], "abcdefg")


@pytest.mark.parametrize("seed", range(5))
def test_the_losses_are_scikit_learns(seed):
    generator = np.random.default_rng(seed)
    sizes = generator.choice([0, 0, 0.05, -0.15], 21)
    true, selected = sizes != 0, generator.random(21) < 0.1 * seed

    def loss(kind, **options):
        return Structure(kind=kind, **options).compare(graph(0.1 * selected), graph(sizes))[0]

    assert loss("edge_mcc") == pytest.approx(metrics.matthews_corrcoef(true, selected))
    assert loss("edge_specificity") == metrics.recall_score(~true, ~selected)
    assert loss("edge_recall") == metrics.recall_score(true, selected)
    assert loss("edge_recall", above=0.1) == metrics.recall_score(sizes < 0, selected)


def test_only_recall_takes_a_size():
    with pytest.raises(ValueError, match="only edge_recall"):
        Structure(kind="edge_precision", above=0.1)
