import io
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covstab.engine.scheduler import Status
from covstab.study.limits import Limits
from covstab_service import rendering
from covstab_service.state import database
from covstab_service.state.disk import StateError
from covstab_service.state.folder import StateFolder
from covstab_service.state.tasks import STUDIES_KEPT, SqliteTaskStore
from tests.service.specs import CSV, SUBMISSION


@pytest.fixture
def version_1(tmp_path):
    """A state folder as the first release wrote it. Every later release must open it."""
    with closing(sqlite3.connect(tmp_path / "covstab.sqlite")) as connection:
        connection.executescript(Path(__file__).with_name("state_version_1.sql").read_text())
        (dataset,) = connection.execute("SELECT id FROM datasets").fetchone()
    (tmp_path / "datasets").mkdir()
    (tmp_path / "datasets" / dataset).write_text(CSV)
    return StateFolder(tmp_path)


def test_a_version_1_folder_opens(version_1):
    with version_1.owned():
        queued, cancelled, succeeded = version_1.jobs.page(10, None, None).items
        assert [job.state for job in (queued, cancelled, succeeded)] == ["queued", "cancelled", "succeeded"]
        assert (succeeded.progress.fraction, succeeded.size.core_seconds) == (1, None)
        assert version_1.datasets.page(10, None).items[0].summary["rows"] == 60
        assert version_1.plan(queued.id, Limits()).size.fits == queued.size.fits


def test_the_results_of_a_version_1_folder_still_download(version_1):
    archive = (Path(__file__).parents[1] / "results/result_format_1.zip").read_bytes()
    with version_1.owned():
        (job,) = version_1.jobs.page(10, None, "succeeded").items
        folder = version_1.jobs.folder(job.id)
        folder.mkdir()
        (folder / "result.zip").write_bytes(archive)
        names = ["report.html", "risk.csv", "spec.json", "result.zip"]
        assert set(names) <= set(rendering.list_files(folder))
        page, risk, _, same = (rendering.render(folder, name) for name in names)
    assert b"<svg" in page
    assert same == archive
    stored = pd.read_parquet(io.BytesIO(ZipFile(io.BytesIO(archive)).read("risk.parquet")))
    assert pd.read_csv(io.BytesIO(risk))["mean"].tolist() == pytest.approx(
        stored["mean"].tolist(), nan_ok=True
    )


def test_a_migration_is_applied_whole_or_not_at_all(version_1, monkeypatch):
    shipped, step = database.MIGRATIONS, "CREATE TABLE notes (text TEXT);"
    monkeypatch.setattr(database, "MIGRATIONS", (*shipped, f"{step} nonsense;"))
    with pytest.raises(StateError), version_1.owned():
        pass
    monkeypatch.setattr(database, "MIGRATIONS", (*shipped, step))
    with version_1.owned():
        assert version_1.database.execute("PRAGMA user_version").fetchone()[0] == len(shipped) + 1


def test_a_newer_folder_is_refused(version_1):
    version_1.database.execute("PRAGMA user_version = 999")
    with pytest.raises(StateError, match=r"format version 999.*upgrade covstab"), version_1.owned():
        pass


def test_a_folder_with_someones_own_files_is_not_adopted(tmp_path):
    (tmp_path / "tasks/mine").mkdir(parents=True)
    with pytest.raises(StateError, match="new folder"), StateFolder(tmp_path).owned():
        pass
    assert (tmp_path / "tasks/mine").exists()


@given(st.lists(st.sampled_from(["start", "advance", "succeed", "fail", "cancel"]), max_size=6))
def test_the_first_end_of_a_job_is_final(tmp_path, steps):
    state = StateFolder(tmp_path)
    jobs = state.jobs
    arguments = {
        "advance": [Status(1, 2, 0.5)],
        "succeed": [lambda file: file.write(b"zip")],
        "fail": ["why"],
    }
    ends = {"succeed": "succeeded", "fail": "failed", "cancel": "cancelled"}
    with state.owned():
        id = jobs.add(SUBMISSION, None, 1000).id
        for step in [*steps, "cancel"]:
            getattr(jobs, step)(id, *arguments.get(step, ()))
    expected = next((ends[step] for step in steps if step in ends), "cancelled")
    assert jobs.get(id).state == expected
    assert (jobs.folder(id) / "result.zip").exists() == (expected == "succeeded")


@given(st.dictionaries(st.text("abc0123", min_size=1), st.binary()))
def test_saved_tasks_come_back_as_they_were(tmp_path, saved):
    with closing(SqliteTaskStore(tmp_path / "tasks")) as store:
        for key, value in saved.items():
            store[key] = value
    with closing(SqliteTaskStore(tmp_path / "tasks")) as store:
        assert {key: store[key] for key in saved if key in store} == saved
        assert "other" not in store


def test_a_folder_keeps_the_tasks_of_its_last_few_studies_and_gives_back_the_room(tmp_path):
    def use(*groups):
        with closing(SqliteTaskStore(tmp_path / "tasks")) as store:
            store.keep_recent(groups)
            for group in groups:
                store[f"{group}/block"] = bytes(10**6 if group == "large" else 1)
            return {group for group in ("large", "a", "b", "c") if store.keys_in(group)}

    use("large")
    for _ in range(2 * STUDIES_KEPT):
        assert use("a") == {"large", "a"}
    assert use("a", "b") == use("b") == {"large", "a", "b"}
    assert use("c") == {"a", "b", "c"}
    assert (tmp_path / "tasks").stat().st_size < 10**5
