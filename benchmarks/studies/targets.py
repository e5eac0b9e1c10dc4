"""The headline ratios: against scripts, across cores, in the replications, and at the start."""

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
from threadpoolctl import threadpool_limits

import covstab
from benchmarks.studies import scripts
from benchmarks.studies.interfaces import ROUNDS, over_http, seconds
from covstab.spec.spec import load_spec
from tests.service.harness import COVSTAB

# The share of the replications that each baseline runs. Its time is scaled up from there.
BASELINES = {
    "gene-network": [("R and glassoFast", 0.05), ("scikit-learn and POT", 0.01)],
    "inverse-vs-sparse": [("scikit-learn and POT", 0.05)],
    "portfolio": [("CVXPY", 0.2)],
}


def against_scripts(wanted, rscript, seed):
    for name in filter(wanted, BASELINES):
        spec = _with_matrices(load_spec(name), seed)
        ours, experiment = seconds(covstab.run, spec, workers=1), scripts.Experiment(spec)
        for baseline, share in BASELINES[name]:
            count = round(share * spec.replications)
            if baseline.startswith("R "):
                if not rscript:
                    continue
                theirs = scripts.r_loop(experiment, count, rscript)
            else:
                with threadpool_limits(1):
                    script = scripts.cvxpy_script if baseline == "CVXPY" else scripts.sklearn_script
                    theirs = seconds(script, experiment, count)
            theirs *= spec.replications / count
            print(
                f"{name:18} {ours:6.2f} s   {baseline:21} {theirs:7.1f} s   ratio {theirs / ours:.1f}",
                flush=True,
            )


def _with_matrices(spec, seed):
    """The preset with other random matrices."""
    document = spec.model_dump(mode="json")
    for part in document["models"] + document["contaminations"]:
        part["covariance"]["seed"] = seed or part["covariance"]["seed"]
    return load_spec(document)


def across_cores(server, replications):
    """Two separate processes, with half the replications each, show what the machine allows."""
    spec = load_spec("gene-network", replications=replications)
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        list(pool.map(_on_one_core, [8, 8]))
        ways = {
            "in process on one core": lambda: _on_one_core(replications),
            "HTTP and Ray": lambda: over_http(server, spec),
            "two processes": lambda: list(pool.map(_on_one_core, [replications // 2] * 2)),
        }
        rounds = pd.DataFrame([{way: seconds(run) for way, run in ways.items()} for _ in range(ROUNDS)])
    rounds.loc["mean"] = rounds.mean()
    ratios = rounds.iloc[:, 1:].rdiv(rounds.iloc[:, 0], axis=0)
    print(rounds.join(ratios, rsuffix=": ratio").to_string(float_format="{:.2f}".format), flush=True)


def _on_one_core(replications):
    covstab.run("gene-network", replications=replications, workers=1)


_MEASURED_RUN = """
import json, resource, time, covstab
covstab.run("quickstart", replications=16)
start = time.perf_counter()
covstab.run("quickstart", replications={}, workers=1)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]))
"""


def in_replications():
    few, many = (
        json.loads(subprocess.check_output([sys.executable, "-c", _MEASURED_RUN.format(count)]))
        for count in (1000, 10_000)
    )
    print(
        f"quickstart with 1,000 replications {few[0]:.1f} s, with 10,000 {many[0]:.1f} s: "
        f"time ratio {many[0] / few[0]:.1f}, peak memory ratio {many[1] / few[1]:.2f}"
    )


def at_the_start():
    commands = {
        "covstab --help": [*COVSTAB, "--help"],
        "import covstab_client": [sys.executable, "-c", "import covstab_client"],
    }
    for name, command in commands.items():
        print(f"{name} {seconds(subprocess.run, command, check=True, capture_output=True):.2f} s")
