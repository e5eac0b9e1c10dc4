"""Kill a server's processes at random while it works, and check that every job ends with the right tables.

python -m benchmarks.service.soak [--kills 50] [--seed 0]
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import suppress

import psutil

import covstab
from tests.service.harness import Server, assert_same_tables, eventually, named, ray_workers, saved_tasks
from tests.service.specs import MANY_TASKS

TARGETS = {
    "worker": lambda server: ray_workers(server.processes()),
    "raylet": lambda server: named(server.processes(), "raylet"),
    "head": lambda server: named(server.processes(), "gcs_server"),
    "runner": lambda server: [server.runner()],
    "server": lambda server: [psutil.Process(server.process.pid)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, kills, jobs = random.Random(options.seed), Counter(), []

    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:

        def work_saved():
            """Keeps two jobs active, and returns their saved tasks. Each has a seed of its own."""
            while len(active := [job for job in jobs if job.status.active and job.refresh().active]) < 2:
                jobs.append(server.client.submit(MANY_TASKS | {"seed": len(jobs)}))
            return set().union(*(saved_tasks(server.state / "tasks" / job.id) for job in active))

        while kills.total() < options.kills:
            began, before = time.monotonic(), work_saved()
            # One kill in five does not wait for the server to recover from the last.
            if rng.random() < 0.8:
                eventually(lambda before=before: len(work_saved() - before) > 20)
            time.sleep(rng.uniform(0, 1))
            target = rng.choice(list(TARGETS))
            if not (candidates := [process for process in TARGETS[target](server) if process]):
                continue
            server.processes()
            with suppress(psutil.NoSuchProcess):
                rng.choice(candidates).kill()
                kills[target] += 1
                print(f"{kills.total():3} {target:7} after {time.monotonic() - began:5.1f} s", flush=True)
            if target == "server":
                server.process.wait()
                server.start()

        for seed, job in enumerate(jobs):
            expected = covstab.run(MANY_TASKS | {"seed": seed, "block_size": None})
            assert_same_tables(job.wait(progress=False), expected)
        assert len(list(server.client.jobs())) == len(jobs)
    print(f"{dict(kills)}: all {len(jobs)} jobs have the uninterrupted tables, and no process is left")


if __name__ == "__main__":
    main()
