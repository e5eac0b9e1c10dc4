"""Lets a task that runs in a thread be stopped between two fits."""

from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)


def stop_if_asked() -> None:
    signal = stop_signal.get()
    if signal is not None and signal.is_set():
        raise CancelledError
