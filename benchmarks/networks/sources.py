"""Sources of files whose network is known. They use nothing of covstab."""

import numpy as np


def precision_of(graph, dim, generator):
    """A precision matrix whose inverse has a unit diagonal."""
    precision = np.eye(dim)
    if graph in ("chain", "strong chain"):
        neighbours = 0.5 if graph == "chain" else 0.8
        precision = np.linalg.inv(neighbours ** np.abs(np.subtract.outer(range(dim), range(dim))))
        precision[np.abs(precision) < 1e-9] = 0
    elif graph == "hubs":
        # Stars of ten variables, in which each leaf correlates at 0.6 with its hub.
        loadings = np.r_[1, np.full(9, 0.6)]
        star = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
        precision = np.kron(np.eye(dim // 10), np.linalg.inv(star).round(9))
    elif graph == "random":
        # About three edges at each variable, of both signs, and nearly as strong as definiteness allows.
        joined = np.triu(generator.random((dim, dim)) < 3 / dim, 1)
        weights = joined * generator.uniform(0.5, 1, (dim, dim)) * generator.choice([-1, 1], (dim, dim))
        weights += weights.T
        precision += 0.85 * weights / -np.linalg.eigvalsh(weights)[0]
    sd = np.sqrt(np.linalg.inv(precision).diagonal())
    return precision * np.outer(sd, sd)


def autoregressive(latent, generator):
    series = latent.copy()
    for row in range(1, len(series)):
        series[row] = 0.7 * series[row - 1] + np.sqrt(1 - 0.7**2) * latent[row]
    return series


def student(latent, generator):
    return latent / np.sqrt(generator.chisquare(4, (len(latent), 1)) / 4)


def volatile(latent, generator):
    """Calm and wild spells that all columns share, as in daily returns."""
    spells = autoregressive(generator.standard_normal((len(latent), 1)), generator)
    return latent * np.exp(0.4 * spells)


def items(latent, generator, points=5):
    """Each item has its own cuts, so that many are skewed."""
    centres = generator.uniform(-0.8, 0.8, latent.shape[1])
    cuts = centres + 0.8 * (np.arange(points - 1) - (points - 2) / 2)[:, None]
    return 1.0 + (latent[:, None] > cuts).sum(axis=1)


def lopsided(latent, generator):
    """Four points, with about three quarters of each item's answers at its floor or at its ceiling."""
    cuts = generator.choice([-2.2, 0.6], latent.shape[1]) + 0.7 * np.arange(3)[:, None]
    return 1.0 + (latent[:, None] > cuts).sum(axis=1)


def counts(latent, generator):
    """From a tenth to two thirds of each column are zeros, and the rest have many values."""
    return np.floor(10 * np.expm1(latent - generator.uniform(-1.3, 0.4, latent.shape[1])).clip(0))


def mixed(latent, generator):
    return np.where(np.arange(latent.shape[1]) % 2, np.exp(latent), items(latent, generator))


ROWS = {
    "Gaussian": lambda latent, generator: latent,
    "t, 4 df": student,
    "Lognormal": lambda latent, generator: np.exp(latent),
    "AR(0.7)": autoregressive,
    "Volatile": volatile,
    "5-point": items,
    "Binary": lambda latent, generator: items(latent, generator, points=2),
    "Lopsided": lopsided,
    "Counts": counts,
    "Mixed": mixed,
}


def files(kind, graph, dim, n, count, seed):
    """Independent files of one source, each with the matrix of the source's true partial correlations."""
    generator = np.random.default_rng([seed, *f"{kind} {graph} {dim} {n}".encode()])
    precision = precision_of(graph, dim, generator)
    factor = np.linalg.cholesky(np.linalg.inv(precision))
    partials = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
    np.fill_diagonal(partials, 0)
    for _ in range(count):
        yield ROWS[kind](generator.standard_normal((n, dim)) @ factor.T, generator), partials
