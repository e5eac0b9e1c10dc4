import pytest
from click.testing import CliRunner

from covstab_service.cli import main
from covstab_service.state.folder import StateFolder
from tests.service.specs import SUBMISSION


@pytest.fixture
def state(tmp_path):
    """The folder of a running server, with a dataset, a finished job and a queued one."""
    state = StateFolder(tmp_path / "state")
    with state.owned():
        (tmp_path / "upload").write_text("a,b")
        state.datasets.add(tmp_path / "upload", "abc", "table.csv", "{}")
        state.jobs.succeed(state.jobs.add(SUBMISSION, None, 9).id, lambda file: file.write(b"zip"))
        state.jobs.add(SUBMISSION, None, 9)
        yield state


def back_up(state, target):
    return CliRunner().invoke(main, ["backup", str(target), "--state", str(state)], catch_exceptions=False)


def test_a_server_can_start_from_a_backup(state, tmp_path):
    assert back_up(state.path, tmp_path / "new/backup").exit_code == 0
    restored = StateFolder(tmp_path / "new/backup")
    with restored.owned():
        assert restored.jobs.page(9, None, None) == state.jobs.page(9, None, None)
        (finished,) = restored.jobs.page(9, None, "succeeded").items
        assert (restored.jobs.folder(finished.id) / "result.zip").read_bytes() == b"zip"
        assert restored.datasets.get("abc") == state.datasets.get("abc")
        assert (restored.path / "datasets/abc").read_text() == "a,b"


def test_a_backup_lists_nothing_whose_file_was_deleted_meanwhile(state, tmp_path):
    for file in (*state.path.glob("results/*/result.zip"), state.path / "datasets/abc"):
        file.unlink()
    back_up(state.path, tmp_path / "backup")
    restored = StateFolder(tmp_path / "backup")
    assert restored.jobs.counts() == {"queued": 1}
    assert restored.datasets.page(9, None).items == []


def test_a_backup_replaces_nothing_and_invents_nothing(state, tmp_path):
    assert "name a new folder" in back_up(state.path, tmp_path).stderr
    assert "not a server's state folder" in back_up(tmp_path / "absent", tmp_path / "backup").stderr
    assert [path.name for path in tmp_path.iterdir()] == ["state"]
