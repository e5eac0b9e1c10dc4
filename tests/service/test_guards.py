"""What the API refuses, on a server whose jobs stay queued."""

import gzip
import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from tests.service.harness import COVSTAB, Server, eventually
from tests.service.specs import CSV, NORMAL, TINY, bootstrap

LIMITS = {
    "max_body_bytes": 300_000,
    "max_upload_bytes": 100_000,
    "max_data_bytes": 200_000,
    "max_queued_jobs": 5,
}


@pytest.fixture(scope="module")
def stalled(tmp_path_factory, no_ray):
    with Server(tmp_path_factory.mktemp("stalled"), ray=no_ray, **LIMITS) as server:
        yield server


@pytest.fixture
def http(stalled):
    yield stalled.http
    for job in list(stalled.client.jobs()):
        job.cancel()
        job.delete()


def refusal(reply, status):
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status
    return reply.json()["detail"]


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer wrong", b"Basic dG9rZW4=", "Bearer é".encode()])
def test_every_v1_route_needs_the_token(http, header):
    paths = http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path.startswith("/v1") for method in paths[path]]
    assert len(routes) == 12
    for method, path in routes:
        reply = http.request(method, path, headers={"Authorization": header}, params={"limit": "x"})
        refusal(reply, 401)
        assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_a_wrong_method_is_told_the_right_ones(http):
    reply = http.put("/v1/jobs")
    refusal(reply, 405)
    assert reply.headers["Allow"] == "POST, GET"


def test_only_its_owner_can_read_the_state(stalled):
    for path in (stalled.state, stalled.state / "token", stalled.state / "covstab.sqlite"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077


@pytest.mark.parametrize(
    ("change", "field", "hint"),
    [
        ({"replicatons": 5}, "replicatons", "replications"),
        ({"estimators": [{"kind": "glasso", "lam": -1}]}, "estimators[0].lam", "0"),
        ({"estimators": [{"kind": "glasso", "lam": float("nan")}]}, "estimators[0].lam", "finite"),
        ({"replications": 10**12}, "replications", "max_replications"),
        ({"sample_sizes": [10**12]}, "sample_sizes", "max_n"),
        ({"models": [NORMAL | {"dim": 10**9}]}, "models[0]", "max_dim"),
        (bootstrap(path="table.csv"), "models[0].data.path", "upload"),
        (bootstrap(id="../token"), "models[0].data", "no dataset"),
    ],
)
def test_a_bad_spec_is_refused_by_field_and_not_stored(http, change, field, hint):
    reply = http.post("/v1/jobs", content=json.dumps(TINY | change))
    assert hint in refusal(reply, 422)
    assert reply.json()["errors"][0]["field"].startswith(field)
    assert http.get("/v1/jobs").json()["items"] == []


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        (b"", "body.json"),
        (b"\xff\xfe\xfd", "body.json"),
        (b"[1]", "mapping"),
        (b'{"seed": 1, "seed": 2}', "twice"),
        (b'{"\\ud800": 1}', ""),
        (b'{"seed": ' + b"9" * 5000 + b"}", "body.json"),
        (b"[" * 40 + b"]" * 40, "max_nesting"),
        (b"[" * 100_000 + b"]" * 100_000, "nested"),
    ],
    ids=range(8),
)
def test_a_body_that_is_no_spec_is_refused(http, body, hint):
    assert hint in refusal(http.post("/v1/jobs", content=body), 422)


@pytest.mark.parametrize(
    ("path", "limit"), [("/v1/jobs", "max_body_bytes"), ("/v1/datasets", "max_upload_bytes")]
)
def test_a_long_body_is_refused_whether_or_not_it_declares_its_length(stalled, http, path, limit):
    body = b" " * (LIMITS[limit] + 1)
    assert limit in refusal(http.post(path, content=body), 413)
    assert limit in refusal(http.post(path, content=iter([body])), 413)
    assert not list((stalled.state / "uploads").iterdir())


def test_an_upload_is_bounded_after_decompression_and_must_be_a_table(stalled, http):
    before = http.get("/v1/datasets").json()
    refusal(http.post("/v1/datasets", content=gzip.compress(b"a,b\n" + b"1,2\n" * 10**6)), 422)
    detail = refusal(http.post("/v1/datasets", params={"name": "notes.txt"}, content=b"just words"), 422)
    assert "notes.txt" in detail
    assert str(stalled.state) not in detail
    assert http.get("/v1/datasets").json() == before


def test_an_upload_takes_reading_options(http):
    reply = http.post("/v1/datasets", params={"name": "t.csv", "columns": ["c", "a"]}, content=CSV)
    assert reply.status_code == 201
    assert reply.json()["summary"]["names"] == ["c", "a"]
    assert http.get(reply.headers["Location"]).json() == reply.json()
    assert "separator" in refusal(http.post("/v1/datasets", params={"separator": "x"}, content=CSV), 422)


def test_validate_only_sizes_a_spec_in_json_or_yaml_and_stores_nothing(http):
    query = {"validate_only": True}
    size = http.post("/v1/jobs", params=query, json=TINY).json()
    assert (size["cells"], size["fits"]) == (1, 20)
    assert size["memory_bytes"] > 0
    as_yaml = {"content": yaml.dump(TINY), "headers": {"Content-Type": "application/yaml"}}
    assert http.post("/v1/jobs", params=query, **as_yaml).json() == size
    assert http.get("/v1/jobs").json()["items"] == []


def test_the_limits_admit_real_use(http):
    spec = TINY | {"replications": 1_000_000, "models": [NORMAL | {"dim": 5000}]}
    assert http.post("/v1/jobs", params={"validate_only": True}, json=spec).json()["fits"] == 1_000_000


def test_one_idempotency_key_makes_one_job_even_at_once(http):
    def submit(spec):
        return http.post("/v1/jobs", json=spec, headers={"Idempotency-Key": "k"})

    with ThreadPoolExecutor(8) as pool:
        assert len({reply.json()["id"] for reply in pool.map(submit, [TINY] * 8)}) == 1
    assert "another spec" in refusal(submit(TINY | {"seed": 1}), 409)
    assert len(http.get("/v1/jobs").json()["items"]) == 1


def test_the_queue_is_bounded_and_its_list_is_paged(http):
    ids = [http.post("/v1/jobs", json=TINY).json()["id"] for _ in range(5)]
    assert "max_queued_jobs" in refusal(http.post("/v1/jobs", json=TINY), 429)
    first = http.get("/v1/jobs", params={"limit": 3}).json()
    http.post(f"/v1/jobs/{ids[0]}/cancel")
    assert http.post("/v1/jobs", json=TINY).status_code == 201
    second = http.get("/v1/jobs", params={"limit": 3, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["items"] + second["items"]] == ids[::-1]
    assert second["next_cursor"] is None
    assert [job["id"] for job in http.get("/v1/jobs", params={"state": "cancelled"}).json()["items"]] == ids[
        :1
    ]


def test_an_active_job_has_no_results_and_keeps_itself_and_its_data(http):
    dataset = http.post("/v1/datasets", content=CSV).headers["Location"]
    job = http.post("/v1/jobs", json=bootstrap(id=dataset.rpartition("/")[2])).headers["Location"]
    assert "no cell" in refusal(http.get(f"{job}/results?partial=true"), 409)
    for reply in (http.get(f"{job}/results/risk.csv"), http.delete(job), http.delete(dataset)):
        refusal(reply, 409)
    http.post(f"{job}/cancel")
    assert http.delete(dataset).status_code == 204
    refusal(http.get(dataset), 404)


def test_a_long_poll_ends_with_its_time_or_its_job(http):
    job = http.post("/v1/jobs", json=TINY).headers["Location"]
    with ThreadPoolExecutor(1) as pool:
        polling = pool.submit(http.get, job, params={"wait": 60}, timeout=50)
        assert http.get(job, params={"wait": 0.3}).json()["state"] == "queued"
        assert not polling.done()
        http.post(f"{job}/cancel")
        assert polling.result().json()["state"] == "cancelled"


def test_without_ray_the_server_is_healthy_and_says_why_it_is_not_ready(http):
    eventually(lambda: "no Ray head answers" in refusal(http.get("/readyz"), 503))
    assert "no Ray head answers" in http.post("/v1/jobs", json=TINY).json()["notice"]


def test_a_second_server_on_the_same_state_is_refused(stalled):
    command = [*COVSTAB, "serve", "--port", "0", "--state", stalled.state]
    second = subprocess.run(command, env=stalled.env, capture_output=True, text=True, timeout=120)
    assert second.returncode == 1
    assert second.stderr.startswith("Error: another server is using")
    assert (stalled.state / "url").read_text().strip() == stalled.url


def test_schemathesis_finds_no_server_error_and_no_departure_from_the_schema(stalled, http, tmp_path):
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
        "response_schema_conformance,ignored_auth,use_after_free,ensure_resource_availability"
    )
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{stalled.url}/openapi.json", "--header", f"Authorization: Bearer {stalled.token}"),
        *("--checks", checks, "--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "1"),
        *("--suppress-health-check", "all", "--request-timeout", "120"),
        *("--exclude-path", "/readyz"),  # It answers 503 by design while there is no Ray.
    ]
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = 0')
    fuzzed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, env=stalled.env | {"NO_PROXY": "*"}
    )
    assert fuzzed.returncode == 0, fuzzed.stdout + fuzzed.stderr
    assert '"level": "error"' not in stalled.log.read_text()
