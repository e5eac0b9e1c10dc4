import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.engine.forecast import Forecast
from covstab.engine.run import Run
from covstab.engine.scheduler import STALL_SECONDS, Scheduler, describe_holdup
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from tests.workers.toys import Toy, nothing, task


@given(st.floats(0, 20), st.floats(0, 0.9), st.floats(10, 1e6))
def test_neither_a_slow_start_nor_reused_work_bends_the_time_left(start, reused, duration):
    forecast = Forecast(0)
    for tick in range(1, 101):
        forecast.note(reused + (1 - reused) * tick / 1000, 4, start + duration * tick / 1000)
    assert forecast.seconds_left == pytest.approx(0.9 * duration)


def test_the_time_left_follows_the_cores_at_once():
    forecast = Forecast(0)
    for second in range(1, 11):
        forecast.note(second / 100, 1, second)
    forecast.note(0.2, 10, 11)
    assert forecast.seconds_left == pytest.approx(8)


def test_a_run_has_stalled_when_its_longest_task_is_long_overdue(monkeypatch):
    now = [0]
    with ThreadEngine(1) as engine:
        monkeypatch.setattr(engine, "wait", lambda timeout: [])
        run = Run(Toy([task("a", nothing, seconds=100)]), MemoryStore())
        scheduler = Scheduler(engine, lambda: now[0])
        scheduler.add(run)
        scheduler.step(0)
    now[0] = STALL_SECONDS + 299
    assert describe_holdup(1, (), scheduler.status(run).stalled_seconds) is None
    now[0] = STALL_SECONDS + 301
    assert describe_holdup(1, (), scheduler.status(run).stalled_seconds) == "no task has ended for 311 s"
