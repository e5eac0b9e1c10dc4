"""Specs that several tests submit."""

from covstab.study.limits import Size
from covstab_service.state.jobs import Submission

SUBMISSION = Submission("{}", Size(cells=1, fits=1, tasks=1, memory_bytes=1), 2, frozenset())

NORMAL = {"kind": "normal", "dim": 4, "covariance": {"kind": "ar1", "rho": 0.5}}

# Unlike a normal model, it has to draw every row.
HEAVY = NORMAL | {"kind": "student_t", "df": 9}

TINY = {"replications": 20, "sample_sizes": [30], "models": [NORMAL], "estimators": [{"kind": "sample"}]}

BOTH_STAGES = {
    "seed": 3,
    "replications": 150,
    "sample_sizes": [40, 80],
    "models": [NORMAL],
    "contaminations": [{"kind": "outlier_cells", "levels": [0.02, 0.05], "size": 6}],
    "estimators": [{"kind": "sample"}, {"kind": "glasso", "lam": 0.1}, {"kind": "mtp2"}],
}

# Over a thousand small tasks, so that a kill lands in the middle on a machine of any speed.
MANY_TASKS = BOTH_STAGES | {"sample_sizes": list(range(40, 160)), "replications": 20, "block_size": 2}

ENDLESS = TINY | {"models": [HEAVY], "replications": 1_000_000, "sample_sizes": list(range(10_000, 10_100))}

CSV = "a,b,c\n" + "".join(
    f"{i * 7 % 11 - 5.5},{i * 5 % 13 / 4 - 1},{i * i % 17 / 8 - 1}\n" for i in range(60)
)


def bootstrap(**data):
    return TINY | {"models": [{"kind": "bootstrap", "data": data}]}
