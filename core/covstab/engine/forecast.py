"""How long a run still needs, from the core time that its estimated seconds have cost so far."""

from collections import deque


class Forecast:
    """It forgets the first third of the time spent, which held imports, compiling and reused work."""

    def __init__(self, now: float) -> None:
        self.seconds_left: float | None = None
        self._noted_at = now
        self._core_seconds = 0.0
        self._history: deque[tuple[float, float]] = deque()
        """The core seconds spent and the fraction reached, at moments when tasks ended."""

    def note(self, fraction: float, cores: int, now: float) -> None:
        """Call this when tasks have ended, with the fraction of the estimated seconds that is behind."""
        self._core_seconds += cores * (now - self._noted_at)
        self._noted_at = now
        history = self._history
        if not history or self._core_seconds > 1.01 * history[-1][0]:
            history.append((self._core_seconds, fraction))
        while len(history) > 1 and history[1][0] < self._core_seconds / 3:
            history.popleft()
        core_seconds_then, fraction_then = history[0]
        if cores and fraction > fraction_then:
            cost = (self._core_seconds - core_seconds_then) / (fraction - fraction_then)
            self.seconds_left = cost * (1 - fraction) / cores
