import covstab
from covstab.spec.spec import load_spec


def test_under_bad_cells_the_tuned_rank_glasso_keeps_the_graph_that_the_sample_one_loses():
    risk = covstab.run(load_spec("bad-cells", sample_sizes=100), replications=8).risk
    means = risk.set_index(["estimator", "loss", "level"])["mean"]
    for rule in "cv", "ebic":
        sample, rank = means[f'glasso(lam="{rule}")'], means[f'glasso(lam="{rule}", scatter="rank")']
        assert rank["stein", 0] < 1.3 * sample["stein", 0]
        assert rank["stein", 0.05] < sample["stein", 0.05] / 3
        assert rank["edge_recall", 0.05] > 0.7
        assert sample["edge_recall", 0.05] < 0.1
