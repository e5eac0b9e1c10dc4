"""Print the edge test's error rates, in percent, as a Markdown table."""

import argparse

from benchmarks.networks.rates import rates
from benchmarks.networks.sources import ROWS

COLUMNS = ("false edge", "covered", "edges covered", "strengths covered", "found")
COLUMNS += ("plain: false edge", "plain: found")

CASES = [
    *((kind, graph, 20, 300) for kind in ROWS for graph in ("empty", "random")),
    *((kind, "strong chain", 20, 1000) for kind in ("t, 4 df", "5-point", "Lopsided", "Counts", "Mixed")),
    *((kind, "chain", 10, 60) for kind in ("Gaussian", "t, 4 df", "AR(0.7)", "5-point")),
    *(("Gaussian", graph, 200, 150) for graph in ("empty", "random", "chain", "hubs")),
    *((kind, graph, 200, 150) for kind in ("t, 4 df", "AR(0.7)", "5-point") for graph in ("empty", "hubs")),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--files", type=int, default=400, help="for each source")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

print("| Rows | Graph | dim | n |", " | ".join(name.capitalize() for name in COLUMNS), "|")
print("| --- " * (4 + len(COLUMNS)) + "|")
for case in CASES:
    found = rates(*case, options.files, options.seed)
    cells = [*map(str, case), *(f"{100 * found[name]:.1f}" if name in found else "" for name in COLUMNS)]
    print("|", " | ".join(cells), "|", flush=True)
