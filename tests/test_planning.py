import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import covstab
from benchmarks.networks.sources import files
from covstab.measures.evidence import EdgeTest
from covstab_service.cli import main


@pytest.fixture(scope="module")
def pilot():
    """So large that its fit is nearly the source's own network."""
    return next(files("Lognormal", "chain", 6, 20_000, 1, seed=0))[0]


def recall_in_new_files(n):
    drawn = files("Lognormal", "chain", 6, n, 300, seed=1)
    return np.mean(
        [EdgeTest(rows).evidence.trusted[true[np.triu_indices(6, 1)] != 0] for rows, true in drawn]
    )


def test_files_of_the_planned_size_reach_the_goal_and_much_smaller_ones_do_not(pilot):
    plan = covstab.plan_sample_size(pilot, above=0.2, workers=1)
    assert plan.sought_edges == 5
    assert plan.table.query("check").iloc[-1][["n", "recall"]].tolist() == [
        plan.n,
        pytest.approx(0.85, abs=0.05),
    ]
    assert recall_in_new_files(round(0.75 * plan.n)) < 0.8 <= recall_in_new_files(plan.n)


def test_the_command_saves_the_table(pilot, tmp_path):
    pd.DataFrame(pilot[:500], columns=list("abcdef")).to_csv(tmp_path / "pilot.csv", index=False)
    options = ["--method", "ebic", "--replications", "10", "--out", str(tmp_path / "out")]
    outcome = CliRunner().invoke(main, ["plan", str(tmp_path / "pilot.csv"), *options])
    table = pd.read_csv(tmp_path / "out" / "sample_sizes.csv")
    assert f"It takes {table['n'].iloc[-1]} rows until glasso with EBIC selects 80%" in outcome.output
    assert table["recall"].iloc[0] < 0.8 <= table["recall"].iloc[-1]


def test_a_larger_lam_gives_weaker_edges_which_take_more_rows(pilot):
    plans = [covstab.plan_sample_size(pilot[:500], lam=lam, replications=5, workers=1) for lam in (0.1, 0.3)]
    assert 2 * plans[0].n < plans[1].n


def test_a_goal_that_means_nothing_is_refused(pilot):
    with pytest.raises(covstab.DataError, match=r"no fitted edge is above 0\.9; the strongest is 0\.4"):
        covstab.plan_sample_size(pilot[:2000], above=0.9)
    with pytest.raises(covstab.DataError, match="no edges"):
        covstab.plan_sample_size(np.random.default_rng(0).standard_normal((50, 5)))
    with pytest.raises(covstab.InputError, match="recall"):
        covstab.plan_sample_size(pilot, recall=80)
