"""python -m benchmarks.assessment.speed [--release COVSTAB] [--prices FILE ...] [--rows FILE ...] [--genes]

Times the whole command `covstab assess --local`, report included, beside that of another installation.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def measure(command, environment, file, *flags):
    """The seconds and the peak gigabytes of one run."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*command, "assess", file, *flags, "--local", "--out", folder],
            env=environment,
            stdout=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command[0]} failed on {file}")
        return time.perf_counter() - start, usage.ru_maxrss / 2**20


def genes(seed, rows=200, dim=2000):
    """Five broad factors and forty modules."""
    generator = np.random.default_rng(seed)
    broad = generator.standard_normal((rows, 5)) @ generator.normal(0, 0.25, (5, dim))
    modules = generator.standard_normal((rows, 40))[:, generator.integers(40, size=dim)]
    levels = broad + modules * generator.uniform(0.3, 1, dim) + generator.standard_normal((rows, dim))
    return 8 + levels * generator.lognormal(0, 0.3, dim)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--release", help="the `covstab` command of another installation")
    parser.add_argument("--prices", nargs="*", default=[], help="files of prices")
    parser.add_argument("--rows", nargs="*", default=[], help="files of observations")
    parser.add_argument("--genes", action="store_true", help="also 200 made-up rows of 2,000 genes, alone")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    ours = [sys.executable, "-m", "covstab_service"], os.environ
    theirs = [arguments.release], {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as folder:
        small, wide = Path(folder, "small.npy"), Path(folder, "genes.npy")
        np.save(small, np.cumprod(1 + (genes(0, 300, 5) - 8) / 100, axis=0))
        for program in (ours, theirs) if arguments.release else (ours,):
            measure(*program, small, "--prices")  # It compiles.
        for case in [(file, "--prices") for file in arguments.prices] + [(file,) for file in arguments.rows]:
            seconds, gigabytes = measure(*ours, *case)
            line = f"{Path(case[0]).name:30} {seconds:6.1f} s {gigabytes:5.2f} GB"
            if arguments.release:
                before, _ = measure(*theirs, *case)
                line += f"   the other {before:6.1f} s   ratio {before / seconds:.1f}"
            print(line, flush=True)
        if arguments.genes:
            np.save(wide, genes(arguments.seed))
            print("{:30} {:6.1f} s {:5.2f} GB".format("200 rows of 2,000 genes", *measure(*ours, wide)))


if __name__ == "__main__":
    main()
