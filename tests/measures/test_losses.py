import numpy as np
import pytest
from scipy.stats import multivariate_normal

import covstab
from covstab.estimators.estimate import Estimate
from covstab.measures.losses import AnyLoss
from covstab.measures.losses.base import Reference
from covstab.measures.truth import Truth
from covstab.models.populations import LocationScale
from tests.examples import build, examples, spec

inv, norm = np.linalg.inv, np.linalg.norm
TRUE = inv(np.array([[2.0, -1, 0], [-1, 2, 0.5], [0, 0.5, 1]]))
FITTED = inv(np.array([[3.0, -1, -0.2], [-1, 2, 0], [-0.2, 0, 2]]))
RATIOS = np.linalg.eigvals(inv(FITTED) @ TRUE).real
WEIGHTS = inv(FITTED).sum(axis=0) / inv(FITTED).sum()

EXPECTED = {
    "stein": np.mean(RATIOS - np.log(RATIOS) - 1),
    "entropy": np.mean(1 / RATIOS + np.log(RATIOS) - 1),
    "symmetrized_stein": np.mean((RATIOS - 1) ** 2 / (2 * RATIOS)),
    "frobenius_covariance": norm(FITTED - TRUE),
    "frobenius_precision": norm(inv(FITTED) - inv(TRUE)),
    "spectral_covariance": norm(FITTED - TRUE, 2),
    "spectral_precision": norm(inv(FITTED) - inv(TRUE), 2),
    "max_covariance": np.abs(FITTED - TRUE).max(),
    "max_precision": 1.0,
    "top_eigenvalue_error": norm(FITTED, 2) - norm(TRUE, 2),
    "structure_accuracy": 5 / 9,
    "edge_precision": 1 / 2,
    "edge_recall": 1 / 2,
    "edge_specificity": 0.0,
    "edge_mcc": -1 / 2,  # One edge is right, one false and one missed.
    # These six points have the true second moment.
    "log_likelihood": multivariate_normal(cov=FITTED).logpdf(np.sqrt(3) * np.linalg.cholesky(TRUE).T).mean(),
    "portfolio_variance": WEIGHTS @ TRUE @ WEIGHTS,
    "turnover": 0.0,  # Until it is linked to the replicate before.
    "risk_ratio": np.sqrt(WEIGHTS @ TRUE @ WEIGHTS / (WEIGHTS @ FITTED @ WEIGHTS)),
}


def score(entry):
    reference = Reference(Truth(LocationScale(np.zeros(3), TRUE)), lambda: (TRUE, TRUE), None)
    values, failures = build(AnyLoss, entry).score(Estimate(np.zeros((1, 3)), FITTED[None], "abc"), reference)
    assert not failures
    return values[0]


@pytest.mark.parametrize("kind", [entry["kind"] for entry in examples(AnyLoss)])
def test_every_loss_is_its_definition(kind):
    assert score(kind) == pytest.approx(EXPECTED[kind], rel=1e-9)


def test_a_loss_can_target_the_attractive_part_or_the_correlations():
    def correlation(matrix):
        return matrix / np.sqrt(np.outer(np.diag(matrix), np.diag(matrix)))

    attractive = score({"kind": "frobenius_covariance", "target": "attractive"})
    assert attractive == pytest.approx(norm(FITTED - covstab.mtp2(TRUE).covariance))
    scaled = score({"kind": "frobenius_precision", "target": "correlation"})
    assert scaled == pytest.approx(norm(inv(correlation(FITTED)) - inv(correlation(TRUE))))


def test_the_scaled_diagonal_attains_the_minimax_risk_with_and_without_centring():
    for center, freedom in (False, 8), (True, 7):
        study = spec(
            replications=4000,
            sample_sizes=8,
            center=center,
            models=[{"kind": "normal", "dim": 10, "covariance": "diagonal"}],
            estimators=[{"kind": "diagonal", "scaled": True}],
        )
        row = covstab.run(study).risk.iloc[0]
        assert abs(row["mean"] - (np.sqrt(freedom / (freedom - 2)) - 1)) < 3 * row.se


def test_theorem_1_is_reported_only_under_its_corrected_condition():
    models = [
        {"kind": "normal", "dim": 3},
        {"kind": "normal", "covariance": {"kind": "matrix", "values": TRUE.tolist()}},
    ]
    study = spec(
        center=False,
        sample_sizes=[632, 633],
        models=models,
        estimators=["mtp2"],
        losses=["symmetrized_stein"],
    )
    risk = covstab.run(study).risk  # 576 log 3 = 632.8, and the second truth is no M-matrix.
    assert risk.bound.notna().tolist() == [False, True, False, False]
    assert risk.bound[1] == pytest.approx(28 * np.sqrt(2 * np.log(3) / 633))
    assert risk.gamma[2] == pytest.approx(1 / (1 - TRUE[0, 1] / np.sqrt(TRUE[0, 0] * TRUE[1, 1])))
