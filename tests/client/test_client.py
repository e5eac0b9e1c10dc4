"""The real client against a real server."""

import io
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest

import covstab
from covstab_client import Client, ServiceError
from tests.service.harness import Server, assert_same_tables
from tests.service.specs import CSV, ENDLESS, NORMAL, TINY, bootstrap


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), max_dim=50) as server:
        yield server


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("COVSTAB_TOKEN", "COVSTAB_URL"):
        monkeypatch.delenv(name, raising=False)


def test_data_files_are_uploaded_and_give_the_tables_of_a_run_in_process(server, tmp_path, capsys):
    (tmp_path / "my table.csv").write_text(CSV)
    (spec := tmp_path / "study.json").write_text(json.dumps(bootstrap(path="my table.csv", exclude=["b"])))
    assert_same_tables(server.client.submit(spec).wait(), covstab.run(spec))
    assert "100%" in capsys.readouterr().err
    (dataset,) = server.client.datasets()
    assert (dataset.name, dataset.summary["names"]) == ("my table.csv", ["a", "c"])
    server.client.delete_dataset(dataset.id)
    assert list(server.client.datasets()) == []


def test_a_dataframe_or_an_array_is_uploaded(server):
    frame = pd.read_csv(io.StringIO(CSV))
    for data in ({"frame": frame, "exclude": ["b"]}, {"frame": frame.to_numpy()}):
        spec = bootstrap(**data)
        assert_same_tables(server.client.submit(spec).wait(progress=False), covstab.run(spec))
    assert server.client.upload(frame, name="mine").summary["names"] == ["a", "b", "c"]


def test_a_function_is_refused_with_a_pointer_to_entry_points_before_anything_is_uploaded(server):
    before = list(server.client.datasets())
    spec = bootstrap(frame=pd.read_csv(io.StringIO(CSV))[:50]) | {"estimators": [lambda rows: rows.T @ rows]}
    with pytest.raises(covstab.SpecError, match="entry point"):
        server.client.submit(spec)
    assert list(server.client.datasets()) == before


def test_refusals_become_the_errors_of_the_library(server, tmp_path):
    with pytest.raises(covstab.SpecError, match="max_dim") as refusal:
        server.client.submit(TINY | {"models": [NORMAL | {"dim": 51}]})
    assert refusal.value.problems[0][0].startswith("models[0]")
    with pytest.raises(covstab.DataError, match="cannot read"):
        server.client.upload(tmp_path / "absent.csv")
    (tmp_path / "empty.csv").touch()
    with pytest.raises(covstab.DataError, match=r"empty\.csv"):
        server.client.upload(tmp_path / "empty.csv")
    with pytest.raises(ServiceError, match="no job") as missing:
        server.client.job("what?#")
    assert missing.value.status == 404


def test_waiting_can_time_out_and_a_cancelled_job_has_no_result(server):
    job = server.client.submit(ENDLESS)
    with pytest.raises(TimeoutError):
        job.wait(0.1, progress=False)
    job.cancel()
    with pytest.raises(covstab.StudyError, match="cancelled"):
        job.wait()
    job.delete()
    assert job.id not in [each.id for each in server.client.jobs()]


def test_a_local_server_is_found_by_its_state_and_past_any_proxy(server, monkeypatch):
    monkeypatch.setenv("COVSTAB_STATE", str(server.state))
    monkeypatch.setenv("HTTP_PROXY", server.url)  # As a proxy it would answer 404.
    with Client() as client:
        assert client.validate(TINY).fits == 20
    with Client(token="wrong") as client, pytest.raises(ServiceError, match="token"):
        client.validate(TINY)


def test_the_local_token_is_not_sent_to_another_machine(server, monkeypatch):
    sent = []

    def answer(_, request, **__):
        sent.append(request)
        return httpx.Response(200, json={"items": [], "next_cursor": None}, request=request)

    monkeypatch.setattr(httpx.Client, "send", answer)
    with Client("https://covstab.invalid", state=server.state) as client:
        list(client.jobs())
    assert [request.headers.get("Authorization") for request in sent] == [None]


def test_a_lost_reply_does_not_submit_twice(server, monkeypatch):
    before, send, replies = len(list(server.client.jobs())), httpx.Client.send, []

    def lose_the_first(client, request, **options):
        replies.append(send(client, request, **options))
        if len(replies) == 1:
            raise httpx.ReadError("the connection broke")
        return replies[-1]

    monkeypatch.setattr(httpx.Client, "send", lose_the_first)
    job = server.client.submit(TINY)
    assert [reply.json()["id"] for reply in replies] == [job.id, job.id]
    assert len(list(server.client.jobs())) == before + 1


def test_it_tries_through_a_restart_but_not_for_ever(server):
    server.kill()
    with Client(server.url, patience=0.1) as hasty, pytest.raises(ServiceError, match="cannot reach"):
        hasty.validate(TINY)
    with ThreadPoolExecutor(1) as pool:
        submitting = pool.submit(server.client.submit, TINY)
        server.start()
        assert server.client.job(submitting.result().id).status.size.fits == 20
