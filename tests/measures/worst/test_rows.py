import numpy as np
import pytest
from scipy import stats

import covstab
from covstab.errors import SpecError
from covstab.estimators.observed import Observed
from covstab.matrices import outer
from covstab.measures.losses import AnyLoss
from covstab.measures.losses.base import Loss, Reference
from covstab.measures.statistics import AnyStatistic
from covstab.measures.truth import Truth
from covstab.measures.worst.limits import limit_at
from covstab.measures.worst.rows import WorstRows
from covstab.models.populations import Empirical
from covstab.models.sample import Sample
from covstab.models.streams import Streams
from tests.examples import examples, spec
from tests.measures.worst.cases import GLASSO, ar1, directions, estimator_of, generic

LEVEL = 0.02


def worst_rows(**fields):
    return WorstRows.model_validate({"kind": "worst_rows", "levels": LEVEL, **fields})


def aim(population, estimator, n=1000, **fields):
    observed = Observed.of_population(population, center=False)
    return worst_rows(**fields).aim(population, observed, estimator_of(estimator), n, LEVEL, Streams("test"))


def on_the_ellipsoid(population, count):
    radius = np.sqrt(stats.chi2.ppf(0.99, population.dim))
    return radius * directions(count, population.dim) @ np.linalg.cholesky(population.covariance).T


def harms_to_the_limit(population, estimator, harm, offsets):
    scatters = (1 - LEVEL) * population.covariance + LEVEL * outer(offsets)
    scatters = np.vstack([population.covariance[None], scatters])
    fits = limit_at(estimator_of(estimator), population.mean, scatters, population.names)
    measure = worst_rows(harm=harm).harm
    if not isinstance(measure, Loss):
        points = measure.evaluate(fits)[0]
        return np.linalg.norm(points[1:] - points[0], axis=1)
    reference = Reference.of(Truth(population), population, Sample(np.zeros((1, 1, population.dim))), False)
    values = measure.score(fits, reference)[0]
    return {"lower": np.positive, "higher": np.negative, None: np.abs}[measure.better](values[1:] - values[0])


def moves_of_the_precision(population, estimator, offsets, n, replicates):
    """On rows that the search never saw."""

    def precision(rows):
        return (
            estimator_of(estimator).fit(Observed.of_sample(Sample(rows), False, population.names)).precision
        )

    rows = np.random.default_rng(1).multivariate_normal(
        population.mean, population.covariance, (replicates, n)
    )
    clean, moves = precision(rows.copy()), []
    for offset in offsets:
        rows[:, : round(LEVEL * n) : 2], rows[:, 1 : round(LEVEL * n) : 2] = offset, -offset
        moves.append(np.linalg.norm(precision(rows) - clean, axis=(1, 2)).mean())
    return np.array(moves)


@pytest.mark.parametrize("dim", [2, 3, 4])
@pytest.mark.parametrize("estimator", ["sample", GLASSO, "mtp2"], ids=str)
def test_it_is_within_five_percent_of_brute_force(estimator, dim):
    population = generic(dim, dim)
    offsets = on_the_ellipsoid(population, 2000)
    offsets[::4] *= np.linspace(0, 1, 500)[:, None]
    for harm in (
        *("precision", "correlation", "spectral_gap", "portfolio_weights", "stein", "symmetrized_stein"),
        *("spectral_precision", "max_covariance", "top_eigenvalue_error", "log_likelihood"),
        *("portfolio_variance", {"kind": "frobenius_precision", "target": "correlation"}),
    ):
        points = np.vstack([aim(population, estimator, harm=harm), offsets])
        harms = harms_to_the_limit(population, estimator, harm, points)
        assert harms[0] >= 0.95 * harms[1:].max() - 1e-9, harm


@pytest.mark.parametrize(
    ("estimator", "known"), [("sample", 2.845), (GLASSO, 0.819), ("mtp2", 2.50)], ids=str
)
@pytest.mark.parametrize("dim", [30, 100])
def test_it_beats_the_best_of_200_random_points(estimator, known, dim):
    points = np.vstack([aim(ar1(dim), estimator), on_the_ellipsoid(ar1(dim), 200)])
    harms = harms_to_the_limit(ar1(dim), estimator, "precision", points)
    assert harms[0] > 1.1 * harms[1:].max()
    assert harms[0] >= known


@pytest.mark.parametrize("estimator", [GLASSO | {"scatter": "rank"}, "ledoit_wolf"], ids=str)
@pytest.mark.parametrize(("dim", "replicates", "least"), [(3, 30, 0.95), (30, 2, 1.0)])
def test_an_estimator_with_no_derivative_is_searched_as_well(estimator, dim, replicates, least):
    population = ar1(dim)
    points = np.vstack([aim(population, estimator, n=200), on_the_ellipsoid(population, 200)])
    moves = moves_of_the_precision(population, estimator, points, 200, replicates)
    assert moves[0] > least * moves[1:].max()


def test_a_users_function_faces_its_own_worst_point():
    def trusts_the_third(rows):
        return np.diag([1, 1, rows[:, 2].var(), 1])

    study = spec(
        models=[{"kind": "normal", "dim": 4}],
        sample_sizes=[200],
        contaminations=[{"kind": "worst_rows", "levels": 0.05}],
        estimators=[trusts_the_third],
    )
    result = covstab.run(study, workers=1)
    points = result.table("worst_points")
    assert (points.variable[0], points.share.sum()) == ("v3", pytest.approx(1))
    assert points.sds[0] == pytest.approx(np.sqrt(stats.chi2.ppf(0.99, 4)), rel=0.02)
    assert result.stability.sensitivity.isna().all()


@pytest.mark.parametrize("size", [1, 3])
def test_the_point_is_within_the_radius_of_99_percent_of_the_rows(size):
    rows = np.random.default_rng(0).standard_t(4, size=(2000, 3)) @ [[1, 0.5, 0], [0, 1, 2], [0, 0, 30]]
    population = Empirical(rows - rows.mean(axis=0), ["a", "b", "c"])
    precision, point = np.linalg.inv(population.covariance), aim(population, "sample", size=size)
    distances = np.sqrt(np.vecdot(population.rows @ precision, population.rows))
    assert np.sqrt(point @ precision @ point) == pytest.approx(size * np.quantile(distances, 0.99))


def test_both_signs_are_drawn_so_the_mean_stays():
    population, point = generic(3, 0, mean=5), np.array([1.0, -2.0, 0.5])
    coupling, streams = worst_rows().couple_to(population, point), Streams("test")
    spoiled = coupling.spoil(population.draw_independent(streams, 40_000), streams.child("spoil"))(0.3)
    mean, covariance = coupling.moments(0.3)
    assert mean == pytest.approx(population.mean)
    assert spoiled.mean[0] == pytest.approx(mean, abs=0.03)
    assert spoiled.covariance[0] == pytest.approx(covariance, abs=0.05)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("n", [3, 40])
def test_every_measure_can_be_the_harm_even_where_fits_fail(n):
    population = generic(4, 0)
    precision = np.linalg.inv(population.covariance)
    for harm in [*examples(AnyStatistic), *examples(AnyLoss)]:
        harm |= {"index": 2} if harm["kind"] == "eigenvalue" else {}
        point = aim(population, "sample", n=n, harm=harm)
        assert point @ precision @ point <= stats.chi2.ppf(0.99, 4) * (1 + 1e-9), harm


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("eigenvalue", "harm.index.*is required"),
        ({"kind": "eigenvalue", "index": 9}, "at most"),
        ("size", "harm"),
    ],
)
def test_a_harm_that_means_nothing_is_refused(harm, message):
    with pytest.raises(SpecError, match=message):
        covstab.run(spec(contaminations=[{"kind": "worst_rows", "levels": LEVEL, "harm": harm}]))
