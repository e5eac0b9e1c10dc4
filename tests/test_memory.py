import subprocess
import sys

import pytest

from covstab.memory import cgroup_limits


@pytest.mark.parametrize(
    ("line", "files", "limits"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "700"}, [700]),
        ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "900"}, [900]),
        ("1:cpu:/", {"memory.max": "5"}, []),
    ],
)
def test_the_limit_of_a_container_or_a_batch_job_is_found(tmp_path, line, files, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()} | {"proc/self/cgroup": line}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert list(cgroup_limits(tmp_path)) == limits


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce it")
def test_ulimit_bounds_the_memory():
    code = "from covstab.memory import available_memory; print(available_memory())"
    command = ["sh", "-c", 'ulimit -d 200000 && exec "$@"', "sh", sys.executable, "-c", code]
    assert 0 < int(subprocess.run(command, capture_output=True, check=True).stdout) < 200_000 * 1024
