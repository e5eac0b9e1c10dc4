"""What a client hears when a helper fails."""

import json
import os

import anyio
import pytest

from covstab.errors import InputError
from covstab_service.api.problems import reply_to
from covstab_service.helpers import Helpers
from covstab_service.settings import load_settings


def reply(function, *arguments):
    async def ask():
        helpers = Helpers(1, "error")
        try:
            await helpers.call(function, *arguments)
        except Exception as error:
            return await reply_to(None, error)
        finally:
            helpers.close()

    return json.loads(anyio.run(ask).body)


@pytest.mark.parametrize(
    ("call", "hint"),
    [((divmod, 1, 0), "ZeroDivisionError"), ((os._exit, 1), "crashed")],
    ids=["bug", "crash"],
)
def test_a_fault_of_the_server_is_a_500(call, hint):
    problem = reply(*call)
    assert problem["status"] == 500
    assert hint in problem["detail"]


def test_a_fault_of_the_input_is_a_422(monkeypatch):
    monkeypatch.setenv("COVSTAB_MAX_DIM", "many")
    with pytest.raises(InputError) as refusal:
        load_settings()
    problem = reply(load_settings)
    assert (problem["status"], problem["detail"]) == (422, str(refusal.value))
