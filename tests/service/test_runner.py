"""The runner's and the supervisor's decisions, with threads standing in for Ray."""

import json
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

import pytest

import covstab
from covstab.engine.threads import ThreadEngine
from covstab.result import Result
from covstab.study import design
from covstab_service import errands, rendering, supervisor
from covstab_service.runner import Runner, RunnerStatus
from covstab_service.settings import Settings
from covstab_service.state.folder import StateFolder
from covstab_workers.child import ChildDiedError
from tests.service.harness import assert_same_tables, eventually, fail_cell, saved_tasks
from tests.service.specs import CSV, ENDLESS, TINY, bootstrap


class Threads(ThreadEngine):
    cores = 1

    def tend(self):
        pass


class Bench:
    def __init__(self, folder, engine):
        self.settings = Settings(state=folder / "state", max_running_jobs=1)
        self.state = StateFolder(self.settings.state)
        self.jobs = self.state.jobs
        self.engine = engine

    def submit(self, spec):
        return self.jobs.add(errands.check_spec(json.dumps(spec).encode(), False, self.settings), None, 9).id

    def run_until(self, condition):
        self.runner = Runner(self.settings, self.engine, lambda status: None)
        eventually(lambda: self.runner.turn() or condition())

    def result(self, id):
        return Result.load(self.jobs.folder(id))

    def finish(self, spec):
        """The job's id, and the number of fits that it made."""
        id = self.submit(spec)
        with mock.patch.object(self.engine, "submit", wraps=self.engine.submit) as submit:
            # Until the runner lets go of the job, its tasks are still in SQLite's open log.
            self.run_until(lambda: not self.jobs.get(id).active and not self.runner._jobs)
        return id, sum(call.args[0].work for call in submit.call_args_list)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Threads(1) as engine:
        bench = Bench(tmp_path, engine)
        with bench.state.owned():
            yield bench


def test_a_small_job_passes_a_queue_of_sweeps(bench):
    first, second, small = map(bench.submit, (ENDLESS, ENDLESS, TINY))
    bench.run_until(lambda: not bench.jobs.get(small).active)
    assert [bench.jobs.get(id).state for id in (first, second, small)] == ["running", "queued", "succeeded"]


def test_a_job_that_fails_says_why_and_the_next_goes_on(bench, tmp_path):
    (tmp_path / "table").write_text(CSV)
    bench.state.datasets.add(tmp_path / "table", "abc", "table.csv", "{}")
    doomed, healthy = bench.submit(bootstrap(id="abc")), bench.submit(TINY)
    (bench.state.path / "datasets/abc").write_text("")
    bench.run_until(lambda: not bench.jobs.get(healthy).active)
    assert (bench.jobs.get(doomed).state, bench.jobs.get(healthy).state) == ("failed", "succeeded")
    assert "models[0].data" in bench.jobs.get(doomed).error


def test_tasks_saved_under_other_numerics_are_not_used(bench, monkeypatch):
    spec = TINY | {"sample_sizes": list(range(30, 40))}
    id = bench.submit(spec)
    with monkeypatch.context() as patch:
        patch.setattr(design, "NUMERICS_VERSION", 0)
        patch.setattr(bench.engine, "submit", garbled(bench.engine.submit))
        patch.setattr(ThreadEngine, "window", 1)
        bench.run_until(lambda: len(saved_tasks(bench.state.tasks / id)) >= 1)
    bench.run_until(lambda: not bench.jobs.get(id).active)
    assert_same_tables(bench.result(id), covstab.run(spec))


def test_a_job_reuses_any_that_the_server_holds_and_outlives_it(bench):
    first, fits = bench.finish(TINY)
    assert fits == 20
    grown = TINY | {"replications": 22, "sample_sizes": [30, 40]}
    second, fits = bench.finish(grown)
    assert fits == 2 + 22
    assert_same_tables(bench.result(second), covstab.run(grown))
    bench.jobs.delete(first)
    third, fits = bench.finish(grown)
    assert fits == 0
    for id in second, third:
        bench.jobs.delete(id)
    assert not list(bench.state.tasks.iterdir())
    assert bench.finish(TINY)[1] == 20


def test_a_failed_job_leaves_its_other_cells_and_their_tasks(bench, monkeypatch):
    spec = TINY | {"sample_sizes": [30, 40]}
    with monkeypatch.context() as patch:
        fail_cell(patch, n=30)
        failed, _ = bench.finish(spec)
    assert bench.jobs.get(failed).state == "failed"
    partial = Result.load(rendering.collect_partial(failed, bench.settings))
    assert partial.missing_cells[0] in bench.jobs.get(failed).error
    assert set(partial.risk["n"]) == {40}
    assert bench.finish(spec)[1] == 20


def test_damaged_tasks_of_an_earlier_job_fail_no_later_one(bench):
    first, _ = bench.finish(TINY)
    bench.jobs.tasks_file(first).write_bytes(b"not a database" * 100)
    second, fits = bench.finish(TINY)
    assert (bench.jobs.get(second).state, fits) == ("succeeded", 20)


def test_a_fault_in_drawing_fails_no_job_and_hides_no_table(bench, monkeypatch):
    monkeypatch.setattr(Result, "files", lambda _: 1 / 0)
    id, _ = bench.finish(TINY)
    assert bench.jobs.get(id).state == "succeeded"
    assert "risk.csv" in rendering.list_files(bench.jobs.folder(id))
    assert rendering.render(bench.jobs.folder(id), "risk.csv").startswith(b"model,")


def test_a_stall_shows_in_the_notice_and_without_nodes_in_readiness(bench):
    watching = supervisor.Supervisor(bench.settings, bench.jobs, lambda: None)
    watching.status = RunnerStatus(cores=2, stalled={"a": 40})
    assert (watching.notice("a"), watching.notice("b")) == ("no task has ended for 40 s", None)
    assert (watching.stalled_seconds, watching.obstacle()) == (40, None)
    watching.status = RunnerStatus(cores=0, stalled={"a": 40})
    assert watching.obstacle() == "the cluster has no workers"


def garbled(submit):
    return lambda task, *inputs: submit(replace(task, function=lambda *_: (b"old", None)), *inputs)


def test_a_job_that_keeps_killing_the_runner_fails_and_a_bystander_does_not(bench, monkeypatch):
    poison, bystander = bench.submit(TINY), bench.submit(TINY)

    class Dying(nullcontext):
        pid = 0

        def __init__(self, *_):
            super().__init__(self)
            self.statuses = [
                RunnerStatus(handling=frozenset([poison])),
                RunnerStatus(handling=frozenset([bystander])),
            ]

        def receive(self):
            if not self.statuses:
                raise ChildDiedError
            return self.statuses.pop()

        def close(self):
            pass

    monkeypatch.setattr(supervisor, "Child", Dying)
    watching = supervisor.Supervisor(bench.settings, bench.jobs, lambda: None)
    watching.start()
    eventually(lambda: not bench.jobs.get(poison).active)
    watching.stop()
    assert "killed the runner" in bench.jobs.get(poison).error
    assert watching.restarts >= supervisor.STRIKES
    assert bench.jobs.get(bystander).active
