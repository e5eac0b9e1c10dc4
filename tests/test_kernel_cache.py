import errno
import importlib
import os
import sys

import pytest
from numba.core import caching, config

from covstab import kernel_cache

SOURCES = {
    "__init__": "",
    "constants": "FACTOR = 2\n",
    "inner": "from covstab.compiled import subroutine\nfrom toy.constants import FACTOR\n"
    "@subroutine()\ndef scale(x): return FACTOR * x\n",
    "outer": "from covstab.compiled import kernel\nfrom toy.inner import scale\n"
    "@kernel()\ndef compute(x): return scale(x) + 1\n",
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs file modes")


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The folder of a package whose kernel reaches two other files."""
    (tmp_path / "toy").mkdir()
    for name, source in SOURCES.items():
        (tmp_path / "toy" / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    return tmp_path / "toy"


def run_afresh():
    """The kernel's answer and whether it was loaded, as in a new process."""
    kernel_cache._digest.cache_clear()
    try:
        compute = importlib.import_module("toy.outer").compute
        return compute(10), bool(compute.stats.cache_hits)
    finally:
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]


def test_a_change_in_any_file_that_the_kernel_reaches_compiles_it_again(toy):
    assert [run_afresh(), run_afresh()] == [(21, False), (21, True)]
    (toy / "constants.py").write_text("FACTOR = 3\n")
    assert [run_afresh(), run_afresh()] == [(31, False), (31, True)]
    assert len(list(toy.rglob("*.nbi"))) == 1


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_empty_file_is_replaced(toy, pattern):
    run_afresh()
    next(toy.rglob(pattern)).write_bytes(b"")
    assert [run_afresh(), run_afresh()] == [(21, False), (21, True)]


def test_a_full_disk_costs_only_the_cache(toy, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", refuse)
    assert [run_afresh(), run_afresh()] == [(21, False), (21, False)]


def test_a_lock_that_cannot_be_opened_is_done_without(toy):
    run_afresh()
    folder = next(toy.rglob("*.nbi")).parent
    (folder / "compile.lock").unlink(missing_ok=True)
    (folder / "compile.lock").mkdir()
    assert run_afresh() == (21, True)


def test_a_lock_that_is_never_released_is_done_without(toy, monkeypatch):
    run_afresh()
    monkeypatch.setattr(kernel_cache, "_LOCK_SECONDS", 0.01)
    kernel_cache._lock.cache_clear()
    with kernel_cache.FileLock(next(toy.rglob("*.nbi")).parent / "compile.lock"):
        assert run_afresh() == (21, True)


@posix
@pytest.mark.parametrize(("level", "mode"), [(0, 0o770), (0, 0o707), (1, 0o777)])
def test_nothing_is_loaded_from_where_others_can_write(toy, level, mode):
    run_afresh()
    next(toy.rglob("*.nbi")).parents[level].chmod(mode)
    assert [run_afresh(), run_afresh()] == [(21, False), (21, True)]  # The second from the user's own cache.


@posix
def test_nothing_is_loaded_from_another_users_folder(toy, monkeypatch):
    run_afresh()
    folder, other_user = next(toy.rglob("*.nbi")).parent, os.geteuid() + 1
    folder.rename(folder.with_name(f"kernels-{other_user}"))
    monkeypatch.setattr(os, "geteuid", lambda: other_user)
    assert [run_afresh(), run_afresh()] == [(21, False), (21, False)]
