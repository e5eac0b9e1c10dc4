"""Files whose rows are split into those to fit on and those to score on.

The rows are dealt into a few groups, and each loss is kept group by group. The file's own sampling error is
then read from how much the groups disagree.
"""

from abc import abstractmethod
from math import ceil

import numpy as np

from covstab.arrays import Array, Indices
from covstab.lazy import lazy
from covstab.models.inputs import Table
from covstab.models.populations import Empirical
from covstab.models.sample import PickedSample
from covstab.models.streams import Streams, fixed_generator

GROUPS = 10
MOST_GROUPS = 20


class SplitSample(PickedSample):
    """Rows to fit on, with the `new` ones to score on. `groups` has one entry for each row of the file."""

    def __init__(self, table: Array, fitted: Indices, scored: Indices, groups: Indices, count: int) -> None:
        new = PickedSample(table, scored)
        super().__init__(table, fitted, lambda: new)
        self.new = new
        self._fitted_groups = groups[fitted]
        self._scored_groups = groups[scored]
        self._count = count

    def by_group(self, row_losses: Array) -> Array:
        """What each group adds to the mean loss of a replicate's held-out rows."""
        return self._parts_of_mean(row_losses, self._scored_groups)

    @lazy
    def shares(self) -> Array:
        """Each group's share of the held-out rows and of the fitted rows, shaped (replicates, 2, groups)."""
        both = self._scored_groups, self._fitted_groups
        return np.stack([self._parts_of_mean(np.ones(groups.shape), groups) for groups in both], axis=1)

    def _parts_of_mean(self, values: Array, groups: Indices) -> Array:
        replicates, rows = groups.shape
        places = groups + self._count * np.arange(replicates)[:, None]
        sums = np.bincount(places.ravel(), values.ravel(), replicates * self._count)
        return sums.reshape(replicates, self._count) / rows


class Split(Empirical):
    """n rows of a file to fit on, and at most `test_rows` others to score on."""

    independent_rows = False

    def __init__(self, table: Table, test_rows: int) -> None:
        super().__init__(table.values, table.names, table.returns)
        self.table = table
        self._test_rows = test_rows

    def scored_rows(self, n: int) -> int:
        return min(self._test_rows, len(self.rows) - n)

    def label(self, row: int) -> str:
        """What the file calls a row, such as its date."""
        return str(row + 1 if self.table.labels is None else self.table.labels[row])

    @abstractmethod
    def spans(self, n: int) -> tuple[int, int]:
        """How many of the file's rows can be fitted on, and how many can be scored on."""

    def fit_weight(self, n: int) -> float:
        """The variance that rows add through fits that are scored on other groups, if a row moves the fits as
        much as its own score. It is relative to the variance of the scores."""
        return 1.0

    def shows_fit_effects(self, n: int, replications: int) -> bool:
        """Whether the replicates tell what a group does to the fits from what it does to the scores."""
        return False


class Blocks(Split):
    """Consecutive rows from a random start, and then the next ones. The groups are stretches of time."""

    ordered = True

    def draw(self, streams: Streams, n: int) -> SplitSample:
        picks = self.starts(streams, n)[:, None] + np.arange(n + self.scored_rows(n))
        _, span = self.spans(n)
        groups = ((np.arange(len(self.rows)) - n) * GROUPS // span).clip(0, GROUPS - 1)
        return SplitSample(self.rows, picks[:, :n], picks[:, n:], groups, GROUPS)

    def starts(self, streams: Streams, n: int) -> Indices:
        choices = len(self.rows) - n - self.scored_rows(n) + 1
        return np.array([generator.integers(choices) for generator in streams])

    def spans(self, n: int) -> tuple[int, int]:
        return len(self.rows) - self.scored_rows(n), len(self.rows) - n

    def fit_weight(self, n: int) -> float:
        fitted, scored = self.spans(n)
        # In a long series most fits lie in the same stretch as the rows that score them.
        beyond_the_stretch = min((n + self.scored_rows(n)) * GROUPS / scored, 1)
        return beyond_the_stretch * scored / fitted


class Walk(Blocks):
    """Each replicate starts one holding period after the one before, and the first after the last."""

    def starts(self, streams: Streams, n: int) -> Indices:
        hold = self.scored_rows(n)
        return np.array(streams.replicates) % count_windows(len(self.rows), n, hold) * hold

    def spans(self, n: int) -> tuple[int, int]:
        hold = self.scored_rows(n)
        scored = count_windows(len(self.rows), n, hold) * hold
        return n + scored - hold, scored


class RandomSplits(Split):
    """Each replicate fits on whole groups, taken in a random order, and is scored on random other rows."""

    def draw(self, streams: Streams, n: int) -> SplitSample:
        total, count = len(self.rows), count_groups(len(self.rows), n)
        members = np.array_split(fixed_generator(streams.name, "groups").permutation(total), count)
        groups = np.empty(total, dtype=np.intp)
        for group, rows in enumerate(members):
            groups[rows] = group
        picks = self.picks(streams, n, members)
        return SplitSample(self.rows, picks[:, :n], picks[:, n:], groups, count)

    def picks(self, streams: Streams, n: int, members: list[Indices]) -> Indices:
        """For each replicate, its n rows to fit on and then those to score on."""
        picks = np.empty((len(streams), n + self.scored_rows(n)), dtype=np.intp)
        for own, generator in zip(picks, streams, strict=True):
            groups = generator.permutation(len(members))
            order = np.concatenate([generator.permutation(members[group]) for group in groups])
            own[:n], own[n:] = order[:n], generator.choice(order[n:], len(own) - n, replace=False)
        return picks

    def spans(self, n: int) -> tuple[int, int]:
        return len(self.rows), len(self.rows)

    def shows_fit_effects(self, n: int, replications: int) -> bool:
        total = len(self.rows)
        folds, passes = count_folds(total, n), count_passes(total, n)
        return passes > 1 and replications >= passes * folds


class Rotation(RandomSplits):
    """Passes of folds, each of which holds out every row. From pass to pass the groups change partners."""

    def picks(self, streams: Streams, n: int, members: list[Indices]) -> Indices:
        total, folds = len(self.rows), count_folds(len(self.rows), n)
        picks = np.empty((len(streams), total), dtype=np.intp)
        for own, replicate in zip(picks, streams.replicates, strict=True):
            turn, fold = divmod(replicate, folds)
            order = np.concatenate([members[group] for group in _round_robin(len(members), turn)])
            own[:] = np.roll(order, n - fold * total // folds)
        return picks


def count_windows(total: int, n: int, hold: int) -> int:
    """The whole holding periods after the first n rows, or one short one."""
    return max((total - n) // hold, 1)


def count_folds(total: int, n: int) -> int:
    return ceil(total / (total - n))


def count_groups(total: int, n: int) -> int:
    """Two for each fold, within bounds."""
    return min(max(2 * count_folds(total, n), GROUPS), MOST_GROUPS)


def count_passes(total: int, n: int) -> int:
    """The passes after which folds would repeat."""
    groups = count_groups(total, n)
    return groups - 1 if groups >= 2 * count_folds(total, n) else 1


def _round_robin(count: int, turn: int) -> list[int]:
    """An even number of groups, two by two, so that in `count - 1` turns each meets every other once."""
    circle = count - 1
    order = [circle, turn % circle]
    for step in range(1, count // 2):
        order += [(turn + step) % circle, (turn - step) % circle]
    return order
