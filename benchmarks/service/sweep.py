"""The runner's peak memory for a million small fits over a thousand cells, and for a tenth of that.

python -m benchmarks.service.sweep
"""

import tempfile
import time

from tests.service.harness import Server
from tests.service.specs import NORMAL, TINY


def sweep(cells):
    return {
        "replications": 250,
        "sample_sizes": list(range(30, 30 + cells // 10)),
        "models": [NORMAL | {"dim": list(range(3, 13))}],
        "contaminations": [{"kind": "outlier_cells", "levels": [0.02], "size": 6}],
        "estimators": ["sample", {"kind": "glasso", "lam": 0.1}],
    }


def measure(cells):
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        server.client.submit(TINY).wait(progress=False)
        runner, peak, began = server.runner(), 0, time.monotonic()
        job = server.client.submit(sweep(cells))
        while job.refresh(wait=0.05).active:
            peak = max(peak, runner.memory_info().rss)
        assert job.state == "succeeded", job.status.error
        size, seconds = job.status.size, time.monotonic() - began
    print(f"{size.fits:,} fits, {size.cells} cells: {seconds:.1f} s, runner {peak / 1e6:.0f} MB")
    return peak


if __name__ == "__main__":
    tenth, whole = measure(100), measure(1000)
    print(f"ratio {whole / tenth:.2f}")
