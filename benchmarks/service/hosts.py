"""Separate hosts on one Linux machine, each with its own network, processes, mounts and name.

They hang on a bridge inside a network namespace that has no route out, so that even Ray's look for a route
to a public address, by which it learns its own, fails at once.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.service.harness import descendants, eventually

_INSIDE = "COVSTAB_BENCHMARK_ISOLATED"
_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
_BOOT = """
read _
hostname "$1" && mount --bind "$3" /etc/hosts && ip link set lo up || exit
ip address add "$2/24" dev eth0 && ip link set eth0 up || exit
shift 3
"$@"
"""


def isolate():
    """Start this program again in namespaces of its own. All hosts end when it does."""
    if _INSIDE not in os.environ:
        rights = ["--map-root-user"] if os.geteuid() else []
        os.execvpe("unshare", [*_UNSHARE, *rights, *sys.orig_argv], os.environ | {_INSIDE: "1"})
    ip("link set lo up")
    ip("link add switch type bridge")
    ip(f"address add {address_of(1)}/24 dev switch")
    ip("link set switch up")


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def address_of(number):
    return f"10.77.0.{number}"


class Host:
    """Runs one command, and has `folder` as its home. `number`, from 2 to 254, decides its address."""

    def __init__(self, number, folder, command, env):
        self.address = address_of(number)
        name = f"host{number}"
        folder.mkdir(exist_ok=True)
        (folder / "ray_bootstrap_config.yaml").write_text("{}")  # So that Ray asks no metadata service.
        (folder / "hosts").write_text(f"127.0.0.1 localhost\n{self.address} {name}\n")
        with (folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [*_UNSHARE, "--uts", "sh", "-c", _BOOT, "sh", name, self.address, folder / "hosts", *command],
                env=env | {"HOME": str(folder)},
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        pid = self._process.pid
        eventually(lambda: Path(f"/proc/{pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
        self._link = f"link{pid}"
        # A host that is replaced keeps its hardware address, which its neighbours remember.
        ip(f"link add {self._link} type veth peer name eth0 address 02:00:00:00:00:{number:02x} netns {pid}")
        ip(f"link set {self._link} up")
        self.reconnect()
        self._process.stdin.close()

    def cut(self):
        """Its packets are lost, and neither side is told."""
        ip(f"link set {self._link} nomaster")

    def reconnect(self):
        ip(f"link set {self._link} master switch")

    def freeze(self):
        for process in descendants(self._process.pid):
            with suppress(psutil.NoSuchProcess):
                process.suspend()

    def kill(self):
        self._process.kill()
        self._process.wait()
