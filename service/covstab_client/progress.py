"""The progress bar of `Job.wait` and `covstab run`."""

import sys
from typing import Any, Self

from tqdm import tqdm

_FORMAT = "{percentage:3.0f}%|{bar:30}| {elapsed} gone{postfix}"


class ProgressBar:
    """It appears with the first `show`. In a log, as against a terminal, it is seldom redrawn."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        self._bar: Any = None

    def show(self, fraction: float, seconds_left: float | None, notice: str | None = None) -> None:
        if not self._enabled:
            return
        remarks = [] if seconds_left is None else [f"{tqdm.format_interval(seconds_left)} to go"]
        if notice:
            remarks.append(notice)
        if self._bar is None:
            pause = 0.1 if sys.stderr.isatty() or "ipykernel" in sys.modules else 5
            self._bar = tqdm(
                total=1, initial=fraction, postfix=notice, bar_format=_FORMAT, miniters=0, mininterval=pause
            )
        self._bar.set_postfix_str(", ".join(remarks), refresh=False)
        self._bar.n = fraction
        self._bar.update(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
