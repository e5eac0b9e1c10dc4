"""The progress bar of `Job.wait` and `covstab run`."""

import sys
from typing import Any, Self

from tqdm import tqdm


class ProgressBar:
    """It appears with the first `show`. In a log, as against a terminal, it is seldom redrawn."""

    def __init__(self, enabled: bool = True) -> None:
        self._enabled = enabled
        self._bar: Any = None

    def show(self, done: int, total: int, notice: str | None = None) -> None:
        if not self._enabled:
            return
        if self._bar is None:
            watched = sys.stderr.isatty() or "ipykernel" in sys.modules
            # What a resumed study had done before counts as `initial`, so that it does not inflate the rate.
            self._bar = tqdm(
                total=total, initial=done, unit=" fits", miniters=0, mininterval=0.1 if watched else 5
            )
        self._bar.set_postfix_str(notice or "", refresh=False)
        self._bar.update(done - self._bar.n)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
