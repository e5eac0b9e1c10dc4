import json
import stat
from collections import defaultdict
from pathlib import Path

import psutil
import pytest

from covstab.errors import InputError, StudyError
from covstab_workers import worker
from covstab_workers.child import Child
from covstab_workers.cluster import RETRIES
from tests.workers import toys
from tests.workers.toys import Toy, task


@pytest.fixture(scope="module")
def on_ray():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "2")
        child = Child(toys.hold_engine)

    def call(scenario, *arguments):
        child.send((scenario, arguments))
        return child.receive()

    with child:
        yield call


@pytest.mark.parametrize("count", [4, 100_000], ids=["inline", "object store"])
def test_a_task_gets_the_saved_and_bulky_results_of_others(on_ray, count):
    stage = [task("a", toys.draw, count), task("b", toys.add_up, reads=("a",), takes=("a",))]
    assert on_ray(toys.run, Toy(stage, shared=2))["b"] == f"drawn {count * (count - 1)}".encode()


def test_a_worker_keeps_the_shared_value_between_tasks(on_ray):
    store = on_ray(toys.run, Toy([task(str(i), toys.remember) for i in range(20)], shared=[]))
    seen = defaultdict(list)
    for pid, length in map(bytes.split, store.values()):
        seen[pid].append(int(length))
    assert all(sorted(lengths) == list(range(1, len(lengths) + 1)) for lengths in seen.values())


def test_blas_has_one_thread_whatever_the_environment_says(on_ray):
    assert set(on_ray(toys.run, Toy([task("a", toys.count_threads)]))["a"]) <= {1}


def test_large_tasks_declare_their_memory_and_none_waits_for_a_node_that_does_not_exist(on_ray):
    sizes = {"small": 1000, "large": 300_000_000, "huge": 2**50}
    store = on_ray(toys.run, Toy([task(key, toys.declared_memory, memory=sizes[key]) for key in sizes]))
    assert int(store["small"]) == 0
    assert sizes["large"] <= int(store["large"]) <= int(store["huge"]) <= psutil.virtual_memory().total


def test_a_task_whose_worker_dies_is_run_again(on_ray, tmp_path):
    assert on_ray(toys.run, Toy([task("a", toys.crash, tmp_path / "log", 1)])) == {"a": b"survived"}


def test_a_task_that_always_crashes_fails_its_study_alone(on_ray, tmp_path):
    doomed = Toy([task("a", toys.crash, tmp_path / "log", 1000)])
    healthy = Toy([task(str(i), toys.nothing) for i in range(50)])
    error, store = on_ray(toys.run_together, doomed, healthy)
    assert error.startswith("the toy failed: its worker crashed")
    assert len((tmp_path / "log").read_text()) == RETRIES + 1
    assert len(store) == 50


def test_a_users_error_is_passed_on_and_not_retried(on_ray, tmp_path):
    error = on_ray(toys.run, Toy([task("a", toys.refuse, tmp_path / "log")]))
    assert (type(error), str(error)) == (InputError, "the toy failed: lam is negative")
    assert (tmp_path / "log").read_text() == "x"


def test_a_refused_allocation_fails_the_study_with_the_reason(on_ray):
    error = on_ray(toys.run, Toy([task("a", toys.exhaust_memory)]))
    assert isinstance(error, StudyError)
    assert "Unable to allocate" in str(error)


def test_cancelling_stops_a_task_that_heeds_no_signal(on_ray, tmp_path):
    assert not psutil.pid_exists(on_ray(toys.cancel_once_started, tmp_path / "pid"))
    assert on_ray(toys.run, Toy([task("a", toys.nothing)])) == {"a": b""}


def test_a_worker_refuses_the_tasks_of_another_version():
    with pytest.raises(RuntimeError, match=r"install 0\.0\.0 on every node"):
        worker.execute(toys.nothing, "0.0.0", "study", b"")


def test_nothing_that_the_driver_or_a_worker_trusts_is_open_to_others(on_ray):
    for folders in (on_ray(toys.trusted)[0], on_ray(toys.run, Toy([task("a", toys.trusted)]))["a"]):
        home, *search_path = map(Path, json.loads(folders))
        assert stat.S_IMODE(home.stat().st_mode) == 0o700
        assert not [folder for folder in search_path if folder.is_relative_to(home)]
