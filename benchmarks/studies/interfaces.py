"""A study's time through Python, the command line and HTTP, beside its plain loop, worst gap first."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

import covstab
from benchmarks.studies.features import features
from benchmarks.studies.phases import PHASES, phase_seconds
from covstab import presets
from covstab.spec.spec import load_spec
from tests.service.harness import COVSTAB

ROUNDS, PATIENCE = 3, 4
"""A case is timed this often, or for about this many seconds."""


@dataclass(frozen=True)
class Case:
    name: str
    spec: dict
    plain: Callable | None = None


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def over_http(server, spec):
    """The job is then deleted, so that no later one reuses its tasks."""
    job = server.client.submit(spec)
    job.wait(progress=False)
    job.delete()


def feature_cases(folder, shapes, wanted):
    for feature in (each for shape in shapes for each in features(shape) if wanted(each.name)):
        yield Case(feature.name, feature.spec(folder), feature.plain_loop(folder))


def write_prices(folder):
    """Twenty assets over 33 years of days."""
    generator = np.random.default_rng(0)
    returns = 0.01 * (generator.standard_normal((8300, 20)) + generator.standard_normal((8300, 1)))
    np.save(folder / "prices.npy", np.exp(returns.cumsum(axis=0)))
    return folder / "prices.npy"


def preset_cases(folder, wanted):
    specs = {f"preset {name}": load_spec(name) for name in presets.names()}
    specs["assess 20 prices"] = covstab.assessment_spec(write_prices(folder), values="prices")
    return [Case(name, spec.model_dump(mode="json")) for name, spec in specs.items() if wanted(name)]


def measure(case, folder, command_line, server):
    """Python runs on one core, as the plain loop does. The command line and the server use both."""
    start, ours, plain = time.perf_counter(), [], []
    with phase_seconds() as phases:  # Watching slows it a little, so this run is not timed.
        covstab.run(case.spec, workers=1)
    # The two take turns and each keeps its best time, since the machine's speed drifts.
    while not ours or (len(ours) < ROUNDS and time.perf_counter() - start < PATIENCE):
        ours.append(seconds(covstab.run, case.spec, workers=1))
        with threadpool_limits(1):
            plain.append(case.plain() if case.plain else np.nan)
    row = {"case": case.name, "python": min(ours), "plain": min(plain), "speedup": min(plain) / min(ours)}
    if command_line:
        (folder / "spec.json").write_text(json.dumps(case.spec))
        command = [*COVSTAB, "run", folder / "spec.json", "--out", tempfile.mkdtemp(dir=folder)]
        row["cli"] = seconds(subprocess.run, command, check=True, capture_output=True)
    if server:
        row["http"] = seconds(over_http, server, case.spec)
    return row | {phase: f"{phases[phase] / max(phases.total(), 1e-9):.0%}" for phase in PHASES}


def compare(cases, folder, command_line, server):
    table = pd.DataFrame(
        [measure(case, folder, command_line, server) for case in tqdm(list(cases), disable=None)]
    )
    if len(table):
        table = table.sort_values("speedup", kind="stable").dropna(axis=1, how="all")
        print(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""), flush=True)
