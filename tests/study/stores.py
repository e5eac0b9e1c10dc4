"""Runs a study against a store that shows what was computed."""

from covstab.engine.driving import drive
from covstab.engine.store import MemoryStore
from covstab.engine.threads import ThreadEngine
from covstab.running import result_of


class Counting(MemoryStore):
    def __init__(self, saved=()):
        super().__init__()
        self.written = []
        for key, value in saved:
            super().__setitem__(key, value)

    def __setitem__(self, key, value):
        self.written.append(key)
        super().__setitem__(key, value)


class Watched(ThreadEngine):
    def __init__(self, workers=2):
        super().__init__(workers)
        self.tasks = []

    def submit(self, task, *arguments):
        self.tasks.append(task)
        return super().submit(task, *arguments)


def finish(plan, store, engine=None):
    progress = []
    with engine or ThreadEngine() as engine:
        drive(plan, engine, store, lambda done, total: progress.append((done, total)))
    assert progress[-1] == (plan.total, plan.total)
    return result_of(plan, store)
