"""--timeout, --memory, --cpus and --pids."""
import os
from pathlib import Path

import pytest

from box import PYTHON

HUNGRY = [PYTHON, "-c", "b'x' * (300 << 20)"]
FORKS = ["-c", "for i in 1 2 3 4 5 6 7 8; do sleep 5 & echo $i; done"]
NO_CGROUP = ["without", "mkdir:1=493/EACCES", "--"]  # 493 is 0755, the mode of a group


@pytest.fixture
def delegated(box):
    """A prefix that runs a command in v1 groups of the user's own, below those of the tests."""
    own = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().split())
    groups = [Path(f"/sys/fs/cgroup/{name}{path}/sandy-test-{os.urandom(4).hex()}")
              for names, path in own.items() for name in names.split(",") if name in ("memory", "cpu", "pids")]
    if len(groups) < 3 or not all(os.access(group.parent, os.W_OK) for group in groups):
        pytest.skip("needs cgroup v1 trees that this user may write to")
    for group in groups:
        group.mkdir()
        box.world.give_to_user(group)
    yield ["sh", "-ec", "".join(f"echo $$ >{group}/cgroup.procs;" for group in groups) + 'exec "$@"', "sh"]
    for group in groups:
        group.rmdir()  # fails if sandy-net has left one behind


@pytest.mark.waits
def test_timeout(box):
    polite = box.run("--timeout", "3", "-c", "trap 'echo term; exit' TERM; sleep 60 & wait")
    assert (polite.returncode, polite.stdout) == (124, "term\n") and "its --timeout limit" in polite.stderr
    assert box.run("--timeout", "0.5", "-c", "trap '' TERM; kill -STOP $$; sleep 600").returncode == 124
    assert box.run("--timeout", "60", "-c", "exit 3").returncode == 3
    assert len(box.log(op="end", reason="limit", status=124)) == 2


def test_memory_by_cgroup(box, delegated):
    result = box.run("--memory", "100M", *HUNGRY, under=delegated)
    assert (result.returncode, result.stderr) == (137, "sandy-net: the command ran into its --memory limit\n")
    assert box.run("--memory", "1G", *HUNGRY, under=delegated).returncode == 0


def test_pids_by_cgroup(box, delegated):
    result = box.run("--pids", "4", *FORKS, under=delegated)
    assert result.stdout.split() == list("123") and "its --pids limit" in result.stderr


def test_cpus_by_cgroup(box, delegated):
    show = "cat /sys/fs/cgroup/cpu$(sed -En 's/.*:cpu(,cpuacct)?://p' /proc/self/cgroup)/cpu.cfs_quota_us"
    assert box.ok("--cpus", "0.5", "-c", show, under=delegated) == "50000\n"


def test_without_a_cgroup(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    memory = box.run("--memory", "100M", *HUNGRY, under=NO_CGROUP)
    assert "MemoryError" in memory.stderr and "of each process" in memory.stderr
    pids = box.run("--pids", "4", *FORKS, under=NO_CGROUP)
    assert pids.stdout.split() == list("123") and "no cgroup" in pids.stderr
    cpus = box.run("--cpus", "0.5", "nproc", under=NO_CGROUP)
    assert cpus.stdout == "1\n" and "whole CPUs" in cpus.stderr


def test_no_limit_at_all_is_an_error(box):
    if not box.world.is_root:
        pytest.skip("only root is exempt from the limit on processes")
    result = box.run("--pids", "4", "echo", "ran", under=NO_CGROUP, as_user=False)
    assert (result.returncode, result.stdout) == (125, "") and "root obeys no other limit" in result.stderr
