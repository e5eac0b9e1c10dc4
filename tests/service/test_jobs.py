"""Studies through real HTTP and real Ray."""

import io
import json

import numpy as np
import pandas as pd
import psutil
import pytest

import covstab
from tests.service.harness import assert_same_tables, eventually
from tests.service.specs import BOTH_STAGES, CSV, ENDLESS, HEAVY, TINY, bootstrap


@pytest.fixture(scope="module")
def finished(server):
    job = server.client.submit(BOTH_STAGES)
    job.wait(progress=False)
    return job


def test_the_sample_covariance_has_its_exact_risk(server):
    dim, n = 5, 40
    covariance = 0.6 ** np.abs(np.subtract.outer(np.arange(dim), np.arange(dim)))
    spec = TINY | {
        "seed": 1,
        "replications": 4000,
        "sample_sizes": [n],
        "center": False,
        "models": [{"kind": "normal", "covariance": {"kind": "matrix", "values": covariance.tolist()}}],
        "losses": ["symmetrized_stein"],
    }
    (row,) = server.client.submit(spec).wait(progress=False).risk.itertuples()
    # n S is Wishart, so the inverse of S has the mean n / (n - dim - 1) times the precision.
    exact = (n / (n - dim - 1) - 1) / 2
    assert row.se < 0.02 * exact
    assert abs(row.mean - exact) < 3 * row.se


def test_ray_gives_the_tables_of_a_run_in_process(finished):
    assert_same_tables(finished.result(), covstab.run(BOTH_STAGES))


def test_the_block_size_changes_no_number(server):
    spec = BOTH_STAGES | {"seed": 4}  # So that it reuses no other job.
    other = server.client.submit(spec | {"block_size": 7}).wait(progress=False)
    assert_same_tables(other, covstab.run(spec))


def test_a_job_with_plain_requests(server):
    dataset = server.http.post("/v1/datasets", params={"name": "mine.csv"}, content=CSV).json()
    reply = server.http.post("/v1/jobs", json=bootstrap(id=dataset["id"]))
    assert reply.status_code == 201
    location = reply.headers["Location"]
    job = eventually(
        lambda: (job := server.http.get(location, params={"wait": 60}).json())["finished_at"] and job
    )
    assert (job["state"], job["error"]) == ("succeeded", None)
    assert job["progress"]["done"] == job["progress"]["total"] > 0
    risk = pd.read_csv(io.BytesIO(server.http.get(f"{location}/results/risk.csv").content))
    assert set(risk["dim"]) == {3}
    assert server.http.get(f"{location}/spec").json()["replications"] == 20
    assert server.http.delete(f"/v1/datasets/{dataset['id']}").status_code == 204
    assert server.http.delete(location).status_code == 204
    assert server.http.get(location).status_code == 404
    assert not list(server.state.glob(f"results/{job['id']}"))


def test_every_listed_file_is_served_and_may_load_nothing(server, finished):
    assert {"risk.csv", "risk.json", "stability.csv", "report.html", "result.zip"} <= set(finished.files())
    for name in finished.files():
        reply = server.http.get(f"/v1/jobs/{finished.id}/results/{name}")
        assert reply.status_code == 200
        assert reply.content == finished.download(name)
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    assert finished.download("replicates.parquet") == finished.result().render("replicates.parquet")
    assert not list(server.state.glob("results/*/*.parquet"))


@pytest.mark.parametrize("name", ["nothing.csv", "..%2F..%2Ftoken", "%2E%2E", "%00"])
def test_no_other_file_is_served(server, finished, name):
    assert server.http.get(f"/v1/jobs/{finished.id}/results/{name}").status_code == 404


def test_cancelling_a_finished_job_changes_nothing(finished):
    assert finished.cancel().state == "succeeded"


def test_a_small_job_overtakes_a_sweep_which_can_then_be_cancelled(server):
    sweep = server.client.submit(ENDLESS)
    eventually(lambda: sweep.refresh().progress.estimated_finish)
    assert sweep.status.progress.estimated_finish > sweep.status.started_at
    assert sweep.status.progress.seconds_left > 60
    assert len(server.client.submit(TINY).wait(progress=False).risk) == 2
    assert sweep.refresh().state == "running"
    assert sweep.cancel().state == sweep.cancel().state == "cancelled"
    sweep.delete()
    assert not (server.state / "tasks" / sweep.id).exists()


def test_a_running_or_cancelled_job_gives_its_finished_cells_marked_as_partial(server):
    first = TINY | {"models": [HEAVY], "replications": 2000}
    job = server.client.submit(first | {"sample_sizes": [30, *range(10**6, 10**6 + 9)]})
    path = f"/v1/jobs/{job.id}/results"
    listing = eventually(lambda: server.http.get(path, params={"partial": True}).json().get("files"))
    assert "risk.csv" in listing
    for _ in "running", "cancelled":
        assert "partial" in server.http.get(f"{path}/risk.csv").json()["detail"]
        assert server.http.get(f"{path}/risk.csv?partial=true").headers["Covstab-Partial"] == "true"
        result = job.result(partial=True)
        assert (result.partial, len(result.missing_cells)) == (True, 9)
        pd.testing.assert_frame_equal(result.risk, covstab.run(first).risk)
        job.cancel()


def test_readiness_and_metrics_need_no_token(server, finished):
    anonymous = {"Authorization": ""}
    assert server.http.get("/readyz", headers=anonymous).json() == {"status": "ready", "cores": 2}
    metrics = server.http.get("/metrics", headers=anonymous).text
    assert 'covstab_jobs{state="succeeded"}' in metrics
    assert 'route="/v1/jobs/{id}"' in metrics
    assert finished.id not in metrics


def test_the_docs_load_nothing_from_elsewhere_and_their_examples_run(server):
    assert "://" not in server.http.get("/docs").text
    paths = server.http.get("/openapi.json").json()["paths"]
    table = paths["/v1/datasets"]["post"]["requestBody"]["content"]["text/csv"]["example"]
    assert server.http.post("/v1/datasets", content=table).status_code == 201
    spec = paths["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]["example"]
    assert len(server.client.submit(spec).wait(progress=False).stability)


def test_logs_are_json_and_never_hold_the_token(server, finished):
    server.http.get(f"/v1/jobs/{server.token}", params={"token": server.token})
    log = server.log.read_text()
    assert server.token not in log
    events = [json.loads(line) for line in log.splitlines()]
    assert any(event["event"] == "job accepted" and event["job"] == finished.id for event in events)


def test_the_http_process_has_not_loaded_ray(server):
    if not psutil.LINUX:
        pytest.skip("only Linux lists a process's libraries")
    assert not [each for each in psutil.Process(server.process.pid).memory_maps() if "_raylet" in each.path]
