import ipaddress
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner

import covstab
from covstab.engine.threads import ThreadEngine
from covstab.result import Result
from covstab_service.cli import main
from tests.service.harness import (
    COVSTAB,
    Cluster,
    alive,
    assert_same_tables,
    descendants,
    environment,
    eventually,
    fail_cell,
    saved_tasks,
    wait_for_tasks,
)
from tests.service.specs import BOTH_STAGES, ENDLESS, MANY_TASKS, TINY


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("COVSTAB_TOKEN", "COVSTAB_URL", "COVSTAB_RAY"):
        monkeypatch.delenv(name, raising=False)


def write(spec):
    Path("study.json").write_text(json.dumps(spec))
    return "study.json"


def invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_help_and_the_client_import_nothing_heavy():
    code = "import sys, covstab_client, covstab_service.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "ray", "fastapi", "numba"} & set(loaded.split())


def test_presets_are_listed_and_printed():
    assert "quickstart" in invoke("presets").stdout
    assert "estimators:" in invoke("presets", "quickstart").stdout


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["run", "nowhere.yaml"], "neither a file nor a preset"),
        (["run", "quickstart", "--replications", "0"], "replications"),
        (["run", "quickstart", "--ray", "ray://head"], "--ray: give HOST:PORT"),
        (["run", "quickstart", "--ray", "auto", "--local"], "not both"),
        (["run", "quickstart", "--seed", "x"], "--seed"),
        (["presets", "nothing"], "quickstart"),
        (["jobs", "--url", "head:8000"], "http://"),
    ],
)
def test_an_error_is_one_line_and_starts_nothing(tmp_path, arguments, hint):
    outcome = invoke(*arguments)
    (line,) = outcome.stderr.splitlines()
    assert outcome.exit_code != 0
    assert hint in line
    assert not list(tmp_path.iterdir())


def test_limits_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("COVSTAB_MAX_DIM", "3")
    assert "max_dim" in invoke("run", write(TINY)).stderr
    monkeypatch.setenv("COVSTAB_MAX_DIM", "many")
    assert "COVSTAB_MAX_DIM" in invoke("run", write(TINY)).stderr


def test_a_cluster_that_does_not_answer_is_named(no_ray):
    assert f"no Ray head answers at {no_ray}" in invoke("run", write(TINY), "--ray", no_ray).stderr


def test_a_local_run_takes_overrides_and_has_a_default_folder(tmp_path):
    assert invoke("run", write(TINY), "--local", "--replications", 5, "--seed", 2).exit_code == 0
    assert_same_tables(Result.load("results/study"), covstab.run(TINY | {"replications": 5, "seed": 2}))


def test_validate_only_gives_the_cost_and_writes_nothing(tmp_path):
    assert json.loads(invoke("run", "quickstart", "--validate-only").stdout)["core_seconds"] > 0
    assert not list(tmp_path.iterdir())


def test_a_users_file_or_another_specs_result_is_refused_before_the_work(tmp_path, monkeypatch):
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "study.json").write_text(json.dumps(TINY))
    assert invoke("run", "a/study.json").exit_code == 0
    assert invoke("run", "a/study.json", "--seed", 1).exit_code == 0
    Path("spec.json").write_text("mine")
    monkeypatch.setattr(ThreadEngine, "submit", None)
    assert "another input" in invoke("run", "b/study.json").stderr
    assert "would replace spec.json" in invoke("run", "b/study.json", "--out", ".").stderr
    assert Result.load("results/study").spec["seed"] == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "results", "spec.json"]


def test_a_failed_study_saves_its_other_cells_and_a_larger_one_reuses_them(monkeypatch):
    with monkeypatch.context() as patch:
        fail_cell(patch, n=40)
        outcome = invoke("run", write(TINY | {"sample_sizes": [30, 40]}))
    assert outcome.exit_code == 1
    assert "A partial result, of 1 of 2 cells" in outcome.stderr
    assert Result.load("results/study").partial

    grown = TINY | {"sample_sizes": [30, 40], "replications": 22}
    with mock.patch.object(ThreadEngine, "submit", autospec=True, side_effect=ThreadEngine.submit) as submit:
        assert invoke("run", write(grown)).exit_code == 0
    assert sum(call.args[1].work for call in submit.call_args_list) == 2 + 22
    assert_same_tables(Result.load("results/study"), covstab.run(grown))
    assert sum("/summary/" in key for _, key in saved_tasks("results/study/.covstab-tasks")) == 2


def test_a_short_study_needs_neither_ray_nor_fcntl():
    # On Windows, filelock has a way of its own.
    code = "import filelock, sys; sys.modules.update(fcntl=None, ray=None); import covstab_service.__main__"
    subprocess.run([sys.executable, "-c", code, "run", write(TINY)], env=environment(), check=True)
    assert Path("results/study/report.html").exists()


def test_a_run_resumes_after_ctrl_c_and_after_a_kill_and_leaves_no_process(tmp_path):
    command, saved = [*COVSTAB, "run", write(MANY_TASKS), "--out", "out", "--ray", "embedded"], set()
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]:
        # One worker: a second could run cells ahead while the first loads the code for its first transport.
        with subprocess.Popen(command, env=environment(cores=1), stderr=subprocess.PIPE, text=True) as run:
            wait_for_tasks("out/.covstab-tasks", 80)
            processes = descendants(run.pid)
            assert "another run is writing" in invoke("run", "study.json", "--out", "out").stderr
            run.send_signal(number)
            assert "Traceback" not in run.stderr.read()
            assert run.wait() == status
        eventually(lambda processes=processes: not alive(processes), 15)
        # Only the blocks whose transport was still to come, of two cells at most, are computed again.
        assert len(saved - saved_tasks("out/.covstab-tasks")) <= 2 * 10
        saved = saved_tasks("out/.covstab-tasks")
    assert invoke("run", "study.json", "--out", "out", "--local").exit_code == 0
    assert_same_tables(Result.load("out"), covstab.run(MANY_TASKS | {"block_size": None}))


def test_one_ray_worker_gives_the_tables_of_a_run_in_process(tmp_path):
    (tmp_path / "random.py").write_text("raise SystemExit('a file of the user was imported')")
    command = [
        sys.executable,
        "-P",
        *COVSTAB[1:],
        "run",
        write(BOTH_STAGES),
        "--out",
        "out",
        "--ray",
        "embedded",
    ]
    subprocess.run(command, env=environment(cores=1), check=True, timeout=180)
    assert_same_tables(Result.load("out"), covstab.run(BOTH_STAGES))


def test_embedded_ray_binds_and_connects_on_loopback_alone(tmp_path):
    # In a network namespace with nothing but loopback, so that not even a failing run reaches anything.
    isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    traced = [
        *isolated,
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "bind,connect,sendto,sendmsg,sendmmsg",
        "-o",
        "trace",
    ]
    if not shutil.which("unshare") or subprocess.run([*traced, "true"], capture_output=True).returncode:
        pytest.skip("needs strace, ip, and the right to unshare the network")
    command = [*COVSTAB, "run", write(BOTH_STAGES), "--ray", "embedded"]
    subprocess.run([*traced, *command], env=environment(), check=True, timeout=300)
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', (tmp_path / "trace").read_text())
    assert len(found) > 10
    assert {
        each for each in found if not ipaddress.ip_address(each.removeprefix("::ffff:")).is_loopback
    } == set()


def test_the_job_commands_find_a_local_server_by_its_state(server, tmp_path):
    state = ["--state", server.state]
    assert invoke("token", *state).stdout.strip() == server.token
    assert json.loads(invoke("submit", write(TINY), "--validate-only", *state).stdout)["fits"] == 20
    id = invoke("submit", write(TINY), *state).stdout.strip()
    assert invoke("fetch", id, "--out", "out", *state).exit_code == 0
    assert (tmp_path / "out/risk.csv").read_bytes() == server.client.job(id).download("risk.csv")
    Path("spec.json").write_text("mine")
    for command in ("fetch", id), ("submit", "study.json"):
        assert "would replace spec.json" in invoke(*command, "--out", ".", *state).stderr
    assert next(server.client.jobs()).id == id
    assert re.search(rf"{id}  succeeded  100%", invoke("jobs", *state).stdout)

    id = invoke("submit", write(ENDLESS), *state).stdout.strip()
    assert invoke("cancel", id, *state).stdout == "cancelled\n"
    assert json.loads(invoke("jobs", id, "--json", *state).stdout)["state"] == "cancelled"
    assert invoke("fetch", id, *state).stderr.startswith(f"Error: job {id} was cancelled\n")
    assert "has finished no cell" in invoke("fetch", id, "--partial", *state).stderr
    assert invoke("fetch", "nothing", *state).stderr == "Error: there is no job 'nothing'\n"


def test_a_wrong_ray_token_is_one_line_that_names_the_fix():
    with Cluster() as cluster:
        command = [*COVSTAB, "run", write(TINY), "--ray", cluster.address]
        env = environment() | cluster.env | {"RAY_AUTH_TOKEN": "wrong"}
        errors = subprocess.run(command, env=env, capture_output=True, text=True).stderr
    assert "Traceback" not in errors
    assert re.fullmatch(r"Error: the Ray cluster .* RAY_AUTH_TOKEN .*", errors.splitlines()[-1])
