import numpy as np

from covstab.models.contaminations import AnyContamination
from covstab.models.kinds import AnyModel
from tests.examples import DIM, TABLES, build, examples

PARAMETERS = {
    "mean": [0.1, 0.2, -0.3, 0],
    "covariance": {"kind": "matrix", "values": (0.1 + 0.2 * np.eye(4)).tolist()},
}
MODELS = [entry if "data" in entry else entry | PARAMETERS for entry in examples(AnyModel)]
CONTAMINATIONS = examples(AnyContamination, levels=[0.1])


def population_of(model, dim=DIM):
    return build(AnyModel, model).build(dim, TABLES)


def coupling_of(contamination, population):
    return build(AnyContamination, {"levels": 0.1} | contamination).couple(population, TABLES)


def assert_moments(rows, mean, covariance):
    """Every first and second moment is within five of its standard errors."""
    products = (rows - mean)[:, :, None] * (rows - mean)[:, None, :]
    for values, expected in (rows, mean), (products, covariance):
        assert (np.abs(values.mean(axis=0) - expected) <= 5 * values.std(axis=0) / len(rows) ** 0.5).all()


def write_table(path, rows, names):
    np.savetxt(path, rows, delimiter=",", header=",".join(names), comments="")
    return {"path": str(path)}
