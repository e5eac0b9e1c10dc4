"""How many empty tasks a second the runner's loop schedules on Ray and saves to SQLite.

python -m benchmarks.service.scheduling
"""

import time
from pathlib import Path

from covstab.engine.driving import drive
from covstab_service.state.tasks import SqliteTaskStore
from covstab_workers import connect
from covstab_workers.child import Child
from tests.workers.toys import Toy, nothing, task

TASKS = 5000


def empty_tasks(count):
    return Toy(*([task(f"{count}/{number}", nothing)] for number in range(count)))


def measure(parent):
    engine, store = connect(None, Path.cwd()), SqliteTaskStore(Path("tasks.sqlite"))
    drive(empty_tasks(2000), engine, store)
    plan, began, cpu = empty_tasks(TASKS), time.perf_counter(), time.process_time()
    drive(plan, engine, store)
    parent.send((TASKS / (time.perf_counter() - began), (time.process_time() - cpu) / TASKS))


if __name__ == "__main__":
    from benchmarks.service import scheduling  # The child cannot import from __main__.

    with Child(scheduling.measure) as child:
        rate, cpu = child.receive()
    print(f"{rate:.0f} tasks a second; {1000 * cpu:.2f} ms of the driver's CPU for each")
