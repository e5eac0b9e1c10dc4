"""How quickly a warm server answers, idle and with every core busy.

python -m benchmarks.service.latency
"""

import http.client
import itertools
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
import psutil

from tests.service.harness import Server, alive, eventually, ray_workers
from tests.service.specs import BOTH_STAGES, ENDLESS, NORMAL, TINY

CLIENTS = 50
POLL_SECONDS = 5
SEEDS = itertools.count()  # So that no job reuses another.
# One replicate of this takes longer than anyone would wait for a cancel.
LONG_TASKS = TINY | {"models": [NORMAL | {"dim": 3000}], "sample_sizes": [4000], "estimators": ["mtp2"]}
GROWING = BOTH_STAGES | {"models": [NORMAL | {"dim": 40}], "replications": 2000}


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def tiny_jobs(server, count):
    def job():
        server.client.submit(TINY | {"seed": next(SEEDS)}).wait(progress=False)

    seconds = [timed(job) for _ in range(count)]
    return f"median {np.median(seconds):.3f} s, worst {max(seconds):.3f} s"


def polls(server, job, pause):
    def client(number):
        # Lighter than httpx, since the clients share the server's cores.
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)

        def poll():
            connection.request(
                "GET", f"/v1/jobs/{job.id}", headers={"Authorization": f"Bearer {server.token}"}
            )
            reply = connection.getresponse()
            assert reply.read() and reply.status == 200

        time.sleep(pause * number / CLIENTS)
        seconds, end = [], time.monotonic() + POLL_SECONDS
        while time.monotonic() < end:
            seconds.append(timed(poll))
            time.sleep(pause)
        return seconds

    with ThreadPoolExecutor(CLIENTS) as pool:
        ms = 1000 * np.concatenate(list(pool.map(client, range(CLIENTS))))
    median, p99 = np.percentile(ms, [50, 99])
    return f"{len(ms) / POLL_SECONDS:.0f} a second, median {median:.1f} ms, p99 {p99:.1f} ms"


def cancel(server, job):
    """Seconds until the workers that ran the job are dead or idle."""
    workers = ray_workers(server.processes())

    def busy(worker):
        try:
            return worker.cpu_percent(0.05) > 20
        except psutil.NoSuchProcess:
            return False

    return f"{timed(lambda: (job.cancel(), eventually(lambda: not any(map(busy, alive(workers)))))):.2f} s"


def growing(server):
    """The time of a job with a tenth more replications than a finished one, as a share of that one's."""

    def job(replications):
        return timed(
            lambda: server.client.submit(GROWING | {"replications": replications}).wait(progress=False)
        )

    first = job(GROWING["replications"])
    return f"{job(GROWING['replications'] * 11 // 10) / first:.2f} of {first:.1f} s"


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder, cores=psutil.cpu_count()) as server:
        tiny_jobs(server, 5)
        time.sleep(3)
        print("tiny job, idle server:", tiny_jobs(server, 20))
        print("a tenth more replications:", growing(server))
        too_large = TINY | {"replications": 10**12}
        print(f"refusing a spec: {timed(lambda: server.http.post('/v1/jobs', json=too_large)):.3f} s")
        sweep = server.client.submit(ENDLESS)
        eventually(lambda: sweep.refresh().progress.done)
        print("tiny job, behind a sweep:", tiny_jobs(server, 5))
        print(f"{CLIENTS} clients polling every 0.1 s:", polls(server, sweep, 0.1))
        print(f"{CLIENTS} clients polling without pause:", polls(server, sweep, 0))
        print("cancelling a sweep:", cancel(server, sweep))
        slow = server.client.submit(LONG_TASKS)
        time.sleep(3)
        print("cancelling long tasks:", cancel(server, slow))


if __name__ == "__main__":
    main()
