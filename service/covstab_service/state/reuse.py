"""A job starts from copies of what earlier jobs have saved, so each job can be deleted on its own."""

import sqlite3
from collections import defaultdict
from typing import TYPE_CHECKING

from covstab_service.logs import log
from covstab_service.state.disk import is_disk_full
from covstab_service.state.folder import StateFolder
from covstab_service.state.tasks import SqliteTaskStore

if TYPE_CHECKING:
    from covstab.study.plan import Plan

_MOST_DONORS = 16
"""For one group. A job holds all that those before it had, so only jobs that overlapped in time differ."""


def reuse_earlier_jobs(state: StateFolder, id: str, plan: "Plan", store: SqliteTaskStore) -> None:
    for donor, groups in _donors(state, id, plan.groups).items():
        file = state.jobs.tasks_file(donor)
        try:
            if file.exists():  # A backup has none.
                store.copy_from(file, groups)
        except sqlite3.DatabaseError as error:
            if is_disk_full(error):
                raise
            log.warning("saved tasks are unreadable", extra={"job": donor, "error": str(error)})
    store.drop_other_summaries(plan)


def _donors(state: StateFolder, id: str, groups: set[str]) -> dict[str, list[str]]:
    """Enter a job's groups, and return the other jobs that have some of them, with which."""
    donors = defaultdict(list)
    execute = state.database.execute
    with state.database.transaction():
        for group in groups:
            execute("INSERT OR IGNORE INTO task_groups SELECT ?, id FROM jobs WHERE id = ?", group, id)
            holders = execute(
                "SELECT id FROM task_groups JOIN jobs ON id = job WHERE name = ? AND id != ?"
                " ORDER BY finished_at IS NULL DESC, finished_at DESC LIMIT ?",
                *(group, id, _MOST_DONORS),
            )
            for (donor,) in holders:
                donors[donor].append(group)
    return donors
