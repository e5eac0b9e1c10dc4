"""A study's time through Python, the command line and HTTP, beside its plain loop, worst gap first."""

import json
import subprocess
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
from covstab.study.spec import load_spec
from tests.service.harness import COVSTAB


@dataclass(frozen=True)
class Case:
    name: str
    spec: dict
    plain: Callable | None = None


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def feature_cases(folder, dims, wanted):
    for feature in (each for dim in dims for each in features(dim) if wanted(each.name)):
        yield Case(feature.name, feature.spec(folder), feature.plain_loop())


def preset_cases(folder, wanted):
    specs = {f"preset {name}": load_spec(name) for name in presets.names()}
    generator = np.random.default_rng(0)
    returns = 0.01 * (generator.standard_normal((2000, 20)) + generator.standard_normal((2000, 1)))
    np.save(folder / "prices.npy", np.exp(returns.cumsum(axis=0)))
    specs["assess 20 prices"] = covstab.assessment_spec(folder / "prices.npy", values="prices")
    return [Case(name, spec.model_dump(mode="json")) for name, spec in specs.items() if wanted(name)]


def measure(case, folder, command_line, server):
    """Python runs on one core, as the plain loop does. The command line and the server use both."""
    with phase_seconds() as phases:
        row = {"case": case.name, "python": seconds(covstab.run, case.spec, workers=1)}
    if case.plain:
        with threadpool_limits(1):
            row["plain"] = case.plain()
        row["speedup"] = row["plain"] / row["python"]
    if command_line:
        (folder / "spec.json").write_text(json.dumps(case.spec))
        command = [*COVSTAB, "run", folder / "spec.json", "--out", folder / "out"]
        row["cli"] = seconds(subprocess.run, command, check=True, capture_output=True)
    if server:
        row["http"] = seconds(lambda: server.client.submit(case.spec).wait(progress=False))
    return row | {phase: f"{phases[phase] / max(phases.total(), 1e-9):.0%}" for phase in PHASES}


def compare(cases, folder, command_line, server):
    table = pd.DataFrame(
        [measure(case, folder, command_line, server) for case in tqdm(list(cases), disable=None)]
    )
    if "speedup" in table:
        table = table.sort_values("speedup")
    if len(table):
        print(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""), flush=True)
