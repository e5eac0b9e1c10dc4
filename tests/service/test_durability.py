"""Real processes are killed in the middle of a job, which must end with the uninterrupted tables."""

import resource
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import covstab
from tests.service.harness import (
    Cluster,
    Server,
    alive,
    assert_same_tables,
    eventually,
    named,
    ray_workers,
    wait_for_tasks,
)
from tests.service.specs import CSV, ENDLESS, MANY_TASKS, TINY


@pytest.fixture(scope="module")
def uninterrupted():
    return covstab.run(MANY_TASKS | {"block_size": None})


@pytest.fixture(scope="module")
def victim(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("victim")) as server:
        yield server


def advance(server, job):
    """Return once the job has saved more work, and still has some to do."""
    wait_for_tasks(server.state / "tasks" / job.id)
    assert job.refresh().state == "running"


def events(server, name):
    return [line for line in server.log.read_text().splitlines() if f'"event": "{name}"' in line]


def test_a_job_survives_the_death_of_a_worker_the_runner_the_head_and_the_server(victim, uninterrupted):
    job = victim.client.submit(MANY_TASKS)
    advance(victim, job)
    ray_workers(victim.processes())[0].kill()

    advance(victim, job)
    doomed = [victim.runner(), *victim.runner().children(recursive=True)]
    doomed[0].kill()
    eventually(lambda: not alive(doomed), 15)

    advance(victim, job)
    doomed = [victim.runner(), *victim.runner().children(recursive=True)]
    named(doomed, "gcs_server")[0].kill()
    eventually(lambda: not alive(doomed), 90)

    advance(victim, job)
    doomed = victim.processes()
    victim.kill()
    eventually(lambda: not alive(doomed), 15)
    victim.start()

    assert_same_tables(job.wait(progress=False), uninterrupted)
    job.delete()  # Or the next job would reuse its tasks.
    assert not list((victim.state / "tasks").iterdir())


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can limit the files of a running process")
def test_a_full_disk_refuses_new_work_and_holds_a_job_until_there_is_room(victim, uninterrupted):
    job = victim.client.submit(MANY_TASKS)
    advance(victim, job)
    writers = [psutil.Process(victim.process.pid), victim.runner()]
    usual = writers[0].rlimit(resource.RLIMIT_FSIZE)
    for process in writers:
        process.rlimit(resource.RLIMIT_FSIZE, (100, usual[1]))
    eventually(lambda: "disk is full" in (job.refresh().notice or ""))
    assert victim.http.get("/readyz").status_code == 503
    assert victim.http.post("/v1/jobs", json=TINY).status_code == 507
    assert victim.http.post("/v1/datasets", content=CSV).status_code == 507
    for process in writers:
        process.rlimit(resource.RLIMIT_FSIZE, usual)
    assert_same_tables(job.wait(progress=False), uninterrupted)
    assert next(victim.client.jobs()).id == job.id
    assert list(victim.client.datasets()) == []


def test_a_killed_helper_is_replaced(victim):
    victim.client.validate(TINY)
    for process in set(psutil.Process(victim.process.pid).children()) - {victim.runner()}:
        process.kill()
    assert victim.client.validate(TINY).fits == 20


def test_a_shutdown_answers_long_polls_and_leaves_nothing_running(victim):
    job = victim.client.submit(ENDLESS)
    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(victim.http.get, f"/v1/jobs/{job.id}", params={"wait": 60})
        eventually(lambda: job.refresh().progress.done)
        assert victim.stop() == 0
        assert polling.result().json()["state"] == "running"
    eventually(lambda: not alive(victim.seen), 15)


def test_on_a_cluster_a_late_node_gets_work_and_a_silent_node_loses_none(tmp_path, uninterrupted):
    with Cluster() as cluster, Server(tmp_path, cluster.env, ray=cluster.address) as server:
        job = server.client.submit(MANY_TASKS)
        eventually(lambda: job.refresh().notice == "the cluster has no workers")
        first = cluster.add_node()
        advance(server, job)
        for worker in ray_workers(first.children()):
            worker.suspend()  # It holds its task, so the job cannot end before the node does.
        second = cluster.add_node()
        advance(server, job)
        assert ray_workers(second.children())
        first.suspend()  # As if its link were cut: Ray would wait for minutes.
        eventually(lambda: "no answer from 127.0.0.1" in (job.refresh().notice or ""))
        assert "covstab_silent_nodes 1" in server.http.get("/metrics").text
        assert_same_tables(job.wait(progress=False), uninterrupted)
        assert not events(server, "runner died")
        processes = cluster.processes()
    eventually(lambda: not alive(processes), 15)
