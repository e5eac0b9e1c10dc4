import threading
import time

import pytest

from covstab.engine import threads
from tests.workers.toys import Toy, run, task


@pytest.mark.parametrize(("memory", "at_once"), [(100, 4), (400, 2), (5000, 1)])
def test_no_more_threads_work_than_the_memory_allows(monkeypatch, memory, at_once):
    together, working, counts = threading.Barrier(at_once, timeout=30), [], []

    def work(shared):
        working.append(None)
        together.wait()
        time.sleep(0.01)
        counts.append(len(working))
        working.pop()
        return b"", None

    monkeypatch.setattr(threads, "available_memory", lambda: 1000)
    with threads.ThreadEngine(4) as engine:
        run(engine, Toy([task(str(number), work, memory=memory) for number in range(8)]))
    assert max(counts) == at_once
