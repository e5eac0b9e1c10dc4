import numpy as np
import pytest

import covstab
from covstab.measures.ranking import best_first, ranks
from covstab.measures.sampling import Independent
from covstab.measures.tails import tails_of
from tests.examples import spec


def ranks_of(losses):
    return ranks(losses[:, :, None], Independent()).tolist()


def test_replicates_are_paired_and_frequent_failure_comes_last():
    generator = np.random.default_rng(0)
    shared, own = 100 * generator.standard_normal(200), generator.standard_normal((4, 200))
    losses = shared + own + np.array([[1], [0], [0], [-5]])
    losses[3, :100] = np.nan  # The best where it exists, but it fails half of the time.
    assert ranks_of(losses) == [3, 1, 1, 4]
    assert best_first(losses)[2:].tolist() == [0, 3]


@pytest.mark.parametrize("count", [2, 60])
def test_one_of_many_equals_keeps_rank_1_in_95_percent_of_studies(count):
    generator = np.random.default_rng(count)
    kept = [np.equal(ranks_of(generator.standard_normal((count, 20))), 1) for _ in range(3000 // count)]
    assert np.mean(kept) >= 0.95


def test_losing_most_replicates_is_no_fault_in_the_lower_mean():
    losses = np.array([[1.0] * 100, [0.9] * 97 + [50.0] * 3])
    assert ranks_of(losses)[0] == 1


def test_enormous_losses_do_not_buy_a_tie_and_are_flagged():
    flagged = []
    for seed in range(12):
        study = spec(
            seed=seed,
            replications=100,
            sample_sizes=12,
            models=[{"kind": "normal", "dim": 10}],
            estimators=["sample", "ledoit_wolf"],
            losses=["stein"],
        )
        result = covstab.run(study, workers=1)
        assert result.ranking.set_index("estimator")["rank"].to_dict() == {"ledoit_wolf": 1, "sample": 2}
        risk, values = result.risk.iloc[0], result.replicates.query("estimator == 'sample'")["value"]
        assert risk["median"] == pytest.approx(values.median())
        flagged.append(risk["heavy_tail"])
    assert sum(flagged) >= 9


def test_tails_are_heavy_where_the_variance_is_infinite_and_seldom_elsewhere():
    generator = np.random.default_rng(0)
    for count in 100, 3000:
        assert tails_of(1 / generator.chisquare(2, (200, count))).heavy.mean() > 0.85
        assert tails_of(generator.exponential(size=(200, count))).heavy.mean() < 0.01
        assert not tails_of(1.0 * (generator.random((200, count)) < 0.02)).heavy.any()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_median_leaves_out_failures():
    medians = tails_of(np.array([[4, np.nan, 1, 2, 9], [np.nan] * 5])).medians
    assert np.array_equal(medians, [3, np.nan], equal_nan=True)
