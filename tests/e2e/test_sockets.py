"""Unix sockets and FIFOs. The "host's" are servers that these tests start."""
import os
import socket

import pytest

from box import PYTHON
from kernels import NO_LANDLOCK, with_and_without_landlock
from world import libc


def connect(path):
    return f"{PYTHON} -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"


def listen(path):
    server = socket.socket(socket.AF_UNIX)
    server.bind(str(path))
    server.listen()
    os.chmod(path, 0o777)
    return server


@with_and_without_landlock
def test_the_hosts_need_a_grant(box, kernel):
    box.prepare("mkdir -p a/b/c/d/e ~/papers ~/.state")
    paths = [box.folder / "s", box.work / "s", box.work / "a/b/c/d/e/s", box.home / "papers/s", box.home / ".state/s"]
    servers = [listen(path) for path in paths]
    tries = [connect(path) for path in paths]
    box.assert_refused(tries, grant=[f"--unix-socket={path}" for path in paths], under=kernel)
    for granted in paths:
        with box.shell("--unix-socket", granted, under=kernel) as shell:
            assert [path for path in paths if shell.can(connect(path))] == [granted]
    assert all(server.accept() for server in servers)


@with_and_without_landlock
def test_the_jails_own_work(box, kernel):
    (box.work / "own.py").write_text("""if __name__ == "__main__":
        import multiprocessing, socket
        for path in ("here", "/tmp/there", "\\0abstract"):
            server = socket.socket(socket.AF_UNIX); server.bind(path); server.listen()
            socket.socket(socket.AF_UNIX).connect(path)
        print(multiprocessing.Manager().list("ok"))""")
    assert box.ok("-c", f"{PYTHON} own.py; mkfifo f; echo fifo >f & cat f", under=kernel) == "['o', 'k']\nfifo\n"


def test_a_socket_made_after_the_launch(box):
    """SECURITY.md states this gap of older kernels."""
    has_socket_control = libc.syscall(444, None, 0, 1) >= 9
    for name, kernel, reachable in (("new", [], not has_socket_control), ("old", NO_LANDLOCK, True)):
        with box.shell(under=kernel) as shell, listen(box.folder / name):
            assert shell.can(connect(box.folder / name)) == reachable
    assert "only as found at launch" in box.log(op="start")[-1]["detail"]


@pytest.mark.parametrize("place", ["fifo", "../../fifo", "../papers/fifo"])
def test_fifos(box, place):
    box.prepare(f"mkdir ~/papers; mkfifo {place}")
    reader = os.open(box.work / place, os.O_RDONLY | os.O_NONBLOCK)
    assert box.run("-c", f"echo denied >{place}").returncode != 0
    box.ok("--unix-socket", place, "-c", f"echo granted >{place}")
    assert os.read(reader, 100) == b"granted\n"


@pytest.mark.parametrize("level", ["standard", "paranoid"])
def test_ssh_agent(box, level):
    script = "ssh-keygen -qN '' -t ed25519 -f key; ssh-add -q key; sandy-net run --level $0 $1 ssh-add -l"
    assert "ED25519" in box.outside(["ssh-agent", "sh", "-c", script, level, "--ssh-agent"]).stdout
    refused = box.outside(["ssh-agent", "sh", "-c", script.partition("key; ssh-add -q key;")[2], level])
    assert refused.returncode == 2 and "connection to your authentication agent" in refused.stderr


def test_a_daemon_socket_comes_with_a_warning(box):
    with listen(box.folder / "docker.sock"):
        assert "a way round the proxy" in box.run("--unix-socket", box.folder / "docker.sock", "true").stderr
