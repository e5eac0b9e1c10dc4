"""python -m benchmarks.studies [PART ...]"""

import argparse
import re
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import covstab
from benchmarks.studies import growing, interfaces, targets
from benchmarks.studies.additions import addition_cases
from benchmarks.studies.features import COVARIANCES, Shape
from tests.service.harness import Server

PARTS = [
    "scripts",
    "features",
    "additions",
    "presets",
    "cores",
    "replications",
    "growing",
    "estimates",
    "start",
]


def main():
    parser = argparse.ArgumentParser(description="Times whole studies. With no part named, it runs them all.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="a regular expression that a case's name must match")
    parser.add_argument("--dims", nargs="+", default=["10", "100", "1000"], help="or DIM,N,REPLICATIONS")
    parser.add_argument("--covariance", default="ar1", choices=COVARIANCES, help="of the features' model")
    parser.add_argument("--through", nargs="*", default=["cli", "http"], help="the interfaces besides Python")
    parser.add_argument("--seed", type=int, default=0, help="other matrices for the comparison with scripts")
    parser.add_argument("--replications", type=int, default=300, help="for the comparison across cores")
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an R with glassoFast")
    options = parser.parse_args()
    parts, wanted = set(options.parts or PARTS), re.compile(options.only).search
    if unknown := parts - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")

    for name in "quickstart", "portfolio":  # Compile and import before anything is timed.
        covstab.run(name, replications=16)
    with ExitStack() as stack:
        folder, server = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if "scripts" in parts:
            targets.against_scripts(wanted, options.rscript, options.seed)
        if "replications" in parts:
            targets.in_replications()
        if "growing" in parts:
            growing.a_tenth_more()
        if "estimates" in parts:
            growing.estimates((case.name, case.spec) for case in addition_cases(folder, wanted, options.seed))
        if "start" in parts:
            targets.at_the_start()
        if "cores" in parts or ("http" in options.through and parts & {"features", "additions", "presets"}):
            server = stack.enter_context(Server(folder))
            interfaces.over_http(server, "quickstart")
        if "cores" in parts:
            targets.across_cores(server, options.replications)
        if "features" in parts:
            shapes = [Shape.of(each, options.covariance) for each in options.dims]
            cases = interfaces.feature_cases(folder, shapes, wanted)
            interfaces.compare(cases, folder, "cli" in options.through, server)
        if "additions" in parts:
            cases = addition_cases(folder, wanted, options.seed)
            interfaces.compare(cases, folder, "cli" in options.through, server)
        if "presets" in parts:
            interfaces.compare(
                interfaces.preset_cases(folder, wanted), folder, "cli" in options.through, server
            )


if __name__ == "__main__":
    main()
