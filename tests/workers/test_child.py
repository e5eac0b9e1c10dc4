import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.service.harness import ROOT, alive, descendants, eventually

FAMILY = """
import subprocess, time

def start_a_daemon(parent):
    subprocess.Popen(["sleep", "600"])
    parent.send("started")
    time.sleep(600)

def main():
    from covstab_workers.child import Child

    with Child(start_a_daemon) as child:
        child.receive()
        print(child.pid, flush=True)
        child.receive()
"""


@pytest.mark.parametrize("victims", ["parent", "child", "parent child", "child cleaner", "parent cleaner"])
def test_nothing_outlives_a_kill(tmp_path, victims):
    (tmp_path / "family.py").write_text(FAMILY)
    search_path = os.pathsep.join([".", os.environ.get("PYTHONPATH", str(ROOT))])
    command = [sys.executable, "-c", "import family; family.main()"]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": search_path}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, **options) as parent:
        family = {
            "parent": psutil.Process(parent.pid),
            "child": psutil.Process(int(parent.stdout.readline())),
        }
        (family["cleaner"],) = set(family["parent"].children()) - {family["child"]}
        everyone, scratch = descendants(parent.pid), Path(family["child"].cwd())
        for signal in (psutil.Process.suspend, psutil.Process.kill):  # So that none sees another die.
            for name in victims.split():
                signal(family[name])
    assert len(everyone) == 3
    eventually(lambda: not alive(everyone), 15)
    if victims == "parent cleaner":
        scratch.rmdir()
    assert not scratch.exists()
