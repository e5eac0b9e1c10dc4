"""The time of two short commands, as a share of that of another installation.

python -m benchmarks.service.short_commands OTHER_COVSTAB PRICES_FILE

`OTHER_COVSTAB` is that installation's `covstab` program. The first run of each has nothing compiled.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.service.harness import COVSTAB, environment

REPEATS = 3


def seconds(program, arguments, env):
    """Of the first run, and the median of the later ones. Each has a new folder, so none reuses a task."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for number in range(1 + REPEATS):
            command, began = [*program, *arguments, "--out", f"{folder}/{number}"], time.perf_counter()
            subprocess.run(command, env=env | {"NUMBA_CACHE_DIR": folder}, capture_output=True, check=True)
            times.append(time.perf_counter() - began)
    return times[0], median(times[1:])


def main():
    other, prices = sys.argv[1:]
    others_env = {name: value for name, value in environment().items() if name != "PYTHONPATH"}
    for arguments in (["run", "quickstart"], ["assess", Path(prices).absolute(), "--prices"]):
        ours, theirs = seconds(COVSTAB, arguments, environment()), seconds([other], arguments, others_env)
        for run, own, others in zip(("first", "later"), ours, theirs, strict=True):
            print(f"{arguments[0]:6} {run}: {own:5.1f} s against {others:5.1f} s, {own / others:.2f}")


if __name__ == "__main__":
    main()
