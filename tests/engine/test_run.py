"""Parts that wait for their own results, and that fail alone."""

import pytest

from covstab.engine.driving import drive, follow
from covstab.engine.run import MOST_FAILED_PARTS
from covstab.engine.store import MemoryStore
from covstab.engine.task import EngineRestarted
from covstab.engine.threads import ThreadEngine
from covstab.engine.workload import Part, Spared, Wait
from covstab.errors import InputError, StudyError
from tests.workers.toys import nothing, task


class Parts:
    """Each keyword is a part: a function of the store that yields its steps."""

    shared, total, seconds = None, 10, 10.0

    def __init__(self, **parts):
        self._parts = parts

    def parts(self, store, cores):
        return (Part(label, iter(steps(store))) for label, steps in self._parts.items())


def echo(shared, *values):
    return b"".join(values), None


def fail(shared, error):
    raise error


@pytest.fixture
def engine():
    with ThreadEngine(1) as engine:
        yield engine


def test_a_part_decides_from_its_own_results_while_the_others_go_on(engine):
    def doubling(store):
        value = b"x"
        while len(value) < 8:
            key = f"doubled/{len(value)}"
            yield [task(key, echo, value, value)]
            yield Wait((key,))
            value = store[key]

    store = MemoryStore()
    drive(Parts(doubling=doubling, other=lambda _: [[task("other", nothing)]]), engine, store)
    assert store == {"doubled/1": b"xx", "doubled/2": b"xxxx", "doubled/4": b"x" * 8, "other": b""}
    assert list(store).index("other") < list(store).index("doubled/4")


@pytest.mark.parametrize(("error", "kind"), [(InputError("why"), InputError), (OSError("why"), StudyError)])
def test_a_failed_task_takes_down_what_needs_it_and_nothing_else(engine, error, kind):
    bad = task("bad", fail, error)
    plan = Parts(
        first=lambda _: [[bad, task("after", echo, reads=("bad",))]],
        waiting=lambda _: [[bad], Wait(("bad",)), [task("never", nothing)]],
        healthy=lambda _: [[task("a", echo, b"a")], [task("b", echo, b"b", reads=("a",))]],
    )
    store = MemoryStore()
    with pytest.raises(kind, match=r"^first failed: why; waiting failed: why$"):
        drive(plan, engine, store)
    assert store == {"a": b"a", "b": b"ba"}


def test_a_run_gives_up_when_very_many_parts_fail(engine):
    def doomed(number):
        return lambda _: [[task(str(number), fail, OSError())]]

    parts = {f"part{number}": doomed(number) for number in range(2 * MOST_FAILED_PARTS)}
    store = MemoryStore()
    with pytest.raises(StudyError, match="more failed too"):
        drive(Parts(**parts, last=lambda _: [[task("last", nothing)]]), engine, store)
    assert not store


def test_after_an_engines_restart_a_run_goes_on_from_its_store(engine, monkeypatch):
    store, wait, calls, restarts = MemoryStore(), engine.wait, [], []

    def counted(shared, key):
        calls.append(key)
        return b"", None

    def steps(store):
        for key in "ab":
            yield Spared(1, 5.0) if key in store else [task(key, counted, key, seconds=5.0)]
            yield Wait((key,))

    def restart_once(timeout):
        if "a" in store and not restarts:
            restarts.append(wait(10))
            raise EngineRestarted
        return wait(timeout)

    monkeypatch.setattr(engine, "wait", restart_once)
    *_, last = follow(Parts(only=steps), engine, store)
    assert calls == ["a", "b", "b"]
    assert (last.done, last.fraction) == (2, 1)
