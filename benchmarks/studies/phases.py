"""Where a study's time goes, found by sampling the stack of the thread that runs its tasks."""

import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager

PHASES = ("sampling", "fitting", "scoring", "transport", "worst case", "tables", "overhead")

# The first of these functions or packages that is on the stack decides.
_MARKS = (
    ("bracket", "transport"),
    ("run_input_distance", "transport"),
    ("_distance", "transport"),
    ("run_sensitivity", "worst case"),
    ("run_aim", "worst case"),
    ("run_summary", "tables"),
    ("run_graph_summary", "tables"),
    ("covstab.models", "sampling"),
    ("fit", "fitting"),
    ("add", "scoring"),
    ("_fit", "sampling"),
)


def _phase():
    names = set()
    for frame in sys._current_frames().values():
        while frame:
            if "covstab" in frame.f_code.co_filename:
                names |= {frame.f_code.co_name, frame.f_globals.get("__package__")}
            frame = frame.f_back
    return next((phase for name, phase in _MARKS if name in names), "overhead")


@contextmanager
def phase_seconds():
    """Yields the seconds in each phase, complete on leaving. For a study on one worker."""
    seconds, done = Counter(), threading.Event()

    def sample():
        last = time.perf_counter()
        while not done.wait(0.0005):
            now = time.perf_counter()
            seconds[_phase()] += now - last
            last = now

    # Otherwise a short call that holds the GIL is counted with the next one that releases it.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield seconds
    finally:
        done.set()
        sampler.join()
        sys.setswitchinterval(interval)
