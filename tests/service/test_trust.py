"""Nothing that the service imports from or trusts can be changed by another user."""

import os

import pytest

from covstab.errors import InputError
from covstab_client import Client
from covstab_service.state.disk import StateError
from covstab_service.state.folder import StateFolder

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def state(tmp_path):
    state = StateFolder(tmp_path / "state")
    with state.owned():
        state.token()
    return state


@pytest.mark.parametrize("name", [".", "token", "covstab.sqlite", "results", "tasks"])
def test_a_state_folder_that_everyone_can_write_to_is_refused(state, name):
    (state.path / name).chmod(0o777)
    with pytest.raises(StateError, match="chmod -R go-w"), state.owned():
        pass
    with pytest.raises(StateError, match="other users"):
        state.token()


@as_root
def test_a_token_of_another_user_is_refused(state):
    os.chown(state.path / "token", NOBODY, -1)
    with pytest.raises(StateError, match="another user"):
        state.token()


@as_root
def test_a_group_may_write_only_if_it_is_the_owners_own(state):
    state.path.chmod(0o770)
    assert state.token()
    os.chown(state.path, -1, NOBODY)
    with pytest.raises(StateError, match="other users"):
        state.token()


def test_a_client_follows_no_url_that_others_could_have_written(state, monkeypatch):
    monkeypatch.delenv("COVSTAB_URL", raising=False)
    (state.path / "url").write_text("http://127.0.0.1:1")
    state.path.chmod(0o777)
    with pytest.raises(InputError, match="other users"):
        Client(state=state.path)
