"""Files whose rows are split into those to fit on and those to score on."""

from collections.abc import Sequence

import numpy as np

from covstab.arrays import Array
from covstab.models.populations import Empirical
from covstab.models.sample import PickedSample, Sample
from covstab.models.streams import Streams


class Split(Empirical):
    """n rows of a file to fit on, and other rows to score on. In a time series, those come next."""

    independent_rows = False

    def __init__(self, rows: Array, names: Sequence[str], test_rows: int, blocks: bool) -> None:
        super().__init__(rows, names)
        self._test_rows = test_rows
        self._blocks = blocks

    def draw(self, streams: Streams, n: int) -> Sample:
        total = len(self.rows)
        size = min(n + self._test_rows, total)
        choices = [
            generator.integers(total - size + 1) + np.arange(size)
            if self._blocks
            else generator.choice(total, size, replace=False)
            for generator in streams
        ]
        fitted, held_out = np.split(np.array(choices), [n], axis=1)
        return PickedSample(self.rows, fitted, lambda: PickedSample(self.rows, held_out))
