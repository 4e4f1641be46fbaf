"""Unix sockets and FIFOs. The "host's" are servers that these tests start."""
import contextlib
import json
import os
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from box import PYTHON, finish
from kernels import MOUNTS_ONLY, NO_LANDLOCK, with_and_without_landlock
from world import wait_for

# Before Linux 5.19 the flag for killable waits, 32, is unknown.
NO_KILLABLE_WAITS = NO_LANDLOCK + ["without", "seccomp:1=40/EINVAL", "--"]
KINDS = (socket.SOCK_STREAM, socket.SOCK_SEQPACKET, socket.SOCK_DGRAM)

# The guard lets some calls of a lone thread continue, and needs a privilege to read an undumpable process.
for_each_kind_of_process = pytest.mark.parametrize("process", [[], ["THREADED=1", "UNDUMPABLE=1"]], ids=["plain", "threaded-undumpable"])


def connect(path):
    return f"{PYTHON} -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{path}\")'"


def listen(path, kind=socket.SOCK_STREAM):
    server = socket.socket(socket.AF_UNIX, kind)
    server.bind(str(path))
    if kind != socket.SOCK_DGRAM:
        server.listen()
    os.chmod(path, 0o777)
    return server


def arrivals(server):
    """The datagrams that wait, or a None for each connection."""
    found = []
    server.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            found.append(server.recv(99) if server.type == socket.SOCK_DGRAM else server.accept()[0].close())
    return found


def user(box, *words, process=()):
    """The command for a function of socket_users.py."""
    script = shutil.copy(Path(__file__).with_name("socket_users.py"), box.folder)
    return ["env", *process, PYTHON, "-S", str(script), *map(str, words)]


def result_in(shell, box, command):
    assert shell.can(f"{shlex.join(command)} >result"), finish(shell.process).stderr
    return json.loads((box.work / "result").read_text())


def guarded(box, *words, options=(), **more):
    return json.loads(box.ok(*options, "--", *user(box, *words, **more), under=NO_LANDLOCK))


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


@for_each_kind_of_process
@with_and_without_landlock
def test_a_socket_made_after_the_launch(box, kernel, process):
    paths = [box.folder / "stream", box.work / "packets", box.folder / "datagrams"]
    command = user(box, "every_call", *paths, process=process)
    with box.shell(under=kernel) as shell:
        servers = list(map(listen, paths, KINDS))
        assert result_in(shell, box, command) == ["EACCES"] * 6
    assert list(map(arrivals, servers)) == [[], [], []]
    assert "sockets" not in box.log(op="start")[-1].get("detail", "")

    grants = [word for path in paths for word in ("--unix-socket", path)]
    assert json.loads(box.ok(*grants, *command, under=kernel)) == ["ok"] * 6
    assert list(map(arrivals, servers)) == [[None], [None], [b"to", b"msg", b"mmsg"]]


def test_a_refusal_is_logged_and_explained(box):
    path = box.folder / "late one"
    with box.shell(under=NO_LANDLOCK) as shell:
        server = listen(path)
        listen(box.folder / "stale").close()
        assert not shell.can(f"ln -s '{path}' link; {connect('link')}") and not shell.can(connect(box.folder / "stale"))
    [record] = box.log(kind="file")
    assert (record["verdict"], record["op"], record["reason"], record["path"]) == ("deny", "connect", "host-socket", str(path))
    assert record["exe"] == os.path.realpath(PYTHON) and record["pid"] > 1
    assert "it is a Unix socket of the host" in shell.result.stderr and record["fix"] in shell.result.stderr
    box.ok(*shlex.split(record["fix"]), "-c", connect("link"), under=NO_LANDLOCK)
    assert arrivals(server) == [None]


@for_each_kind_of_process
def test_every_spelling_of_a_path(box, process):
    command = user(box, "every_spelling", box.work / "host", process=process)
    with box.shell(under=NO_LANDLOCK) as shell:
        server = listen(box.work / "host")
        assert result_in(shell, box, command) == ["EACCES"] and not arrivals(server)
        assert result_in(shell, box, user(box, "every_spelling_of_own", process=process)) == ["ok"]
    assert json.loads(box.ok("--unix-socket", "host", *command, under=NO_LANDLOCK)) == ["ok"]


def test_a_name_of_the_jails_that_the_host_takes_over(box):
    with box.shell(under=NO_LANDLOCK) as shell:
        assert result_in(shell, box, user(box, "every_spelling_of_own")) == ["ok"]
        (box.work / "own").unlink()
        with listen(box.work / "own") as server:
            assert not shell.can(connect("own")) and not arrivals(server)


def test_each_message_of_a_batch_is_checked(box):
    with listen(box.folder / "host", socket.SOCK_DGRAM) as server:
        assert guarded(box, "own_then_host", box.folder / "host") == [1, 2] and not arrivals(server)
        (box.work / "own").unlink()
        assert guarded(box, "own_then_host", box.folder / "host", options=["--unix-socket", box.folder / "host"]) == [1, 2, 3, 1]


@pytest.mark.parametrize("what", ["address", "shared-memory", "symlink", "descriptor", "shared-descriptor"])
def test_changing_the_call_while_it_is_checked(box, what):
    path = box.folder / "host"
    with listen(path, socket.SOCK_DGRAM) as server:
        assert "EACCES" in guarded(box, "change_during_call", what, path) and not arrivals(server)
        box.prepare("rm own link; rm -f next")
        guarded(box, "change_during_call", what, path, options=["--unix-socket", path])
        assert arrivals(server)


def test_a_socket_of_the_hosts_network_reaches_no_abstract_name(box):
    script = "import socket; socket.socket(fileno=0).sendto(b'x', '\\0host')"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as server, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as given:
        server.bind("\0host")
        given.connect("\0host")
        assert box.run(PYTHON, "-c", script, stdin=given, under=NO_LANDLOCK).returncode == 1 and not arrivals(server)
        assert box.outside([PYTHON, "-c", script], stdin=given).returncode == 0 and arrivals(server) == [b"x"]


@for_each_kind_of_process
@pytest.mark.parametrize("function", ["own_sockets", "errors", "connect_after_failed_bind", "blocking_calls", "broken_pipe"])
def test_guarded_calls_behave_as_without_a_jail(box, function, process):
    box.prepare("mkdir ~/plain")
    command = user(box, function, process=process)
    expected = box.outside(command, cwd=box.home / "plain")
    assert expected.returncode == 0, expected.stderr
    assert box.ok(*command, under=NO_LANDLOCK) == expected.stdout


@pytest.mark.parametrize("options", [["--overlay"], ["--level", "paranoid"]], ids=["overlay", "paranoid"])
def test_own_sockets_in_other_file_trees(box, options):
    shutil.copy(Path(__file__).with_name("socket_users.py"), box.work)
    box.ok(*options, PYTHON, "socket_users.py", "own_sockets", under=NO_LANDLOCK)


def test_closed_sockets_are_forgotten(box):
    box.ok(*user(box, "many_sockets"), under=["prlimit", "--nofile=128", *NO_LANDLOCK])


def test_the_guards_threads_keep_two_capabilities(box):
    script = "cat /proc/1/task/*/status | grep -c '^CapPrm:.0*81000$'; grep ^CapPrm /proc/self/status"
    assert box.ok("-c", script, under=NO_LANDLOCK).split() == ["3", "CapPrm:", "0" * 16]  # CAP_SYS_PTRACE and CAP_NET_ADMIN


def test_signals_reach_a_blocked_call(box):
    guarded(box, "signals")


@for_each_kind_of_process
def test_descriptors_and_credentials(box, process):
    """docs/files.md says when the receiver sees init's process id."""
    assert guarded(box, "descriptors_and_credentials", process=process) == (not process)


def test_exec_commands_are_guarded_too(box):
    def status(command):
        return box.outside(["sandy-net", "exec", "-c", command]).returncode

    box.ok("--detach", "--name", "dev", "socat", "UNIX-LISTEN:own,fork", "/dev/null", under=NO_LANDLOCK)
    try:
        wait_for(lambda: status(connect("own")) == 0, "the jail's own server")
        with listen(box.folder / "late") as server:
            assert status(connect(box.folder / "late")) == 1 and not arrivals(server)
        wait_for(lambda: box.log(reason="host-socket"), "the denial")
    finally:
        box.outside("sandy-net stop")


NODE = """
const net = require("net"), child = require("child_process").fork("child.js");
const server = net.createServer({pauseOnConnect: true}, peer => child.send("yours", peer));
server.listen("s", () => net.connect("s").on("data", data => { console.log(`${data}`); child.kill(); process.exit(); }));"""


@pytest.mark.parametrize("script, output", [
    ("ssh-keygen -qN '' -t ed25519 -f key; ssh-agent sh -c 'ssh-add -q key; ssh-add -l'", "ED25519"),
    ("printf 'url=https://git.test\\nusername=u\\npassword=kept\\n' | git credential-cache store; "
     "echo url=https://git.test | git credential-cache get", "password=kept"),
    (f"echo 'process.on(\"message\", (_, peer) => peer.end(\"passed on\"))' >child.js; echo '{NODE}' >main.js; node main.js", "passed on"),
    (f"{PYTHON} socket_users.py pool", "[1, 2]"),
    ("redis-server --port 0 --unixsocket r --save '' >log & until redis-cli -s r ping; do kill -0 $!; sleep 0.05; done", "PONG"),
], ids=["ssh-agent", "git", "node", "multiprocessing", "redis"])
def test_real_programs_under_the_guard(box, script, output):
    shutil.copy(Path(__file__).with_name("socket_users.py"), box.work)
    assert output in box.ok("sh", "-ec", script, under=NO_LANDLOCK)
    assert not box.log(reason="host-socket")


@pytest.mark.parametrize("kernel, cause", [
    (MOUNTS_ONLY, "listener"), (NO_KILLABLE_WAITS, "5.19"), (NO_LANDLOCK + ["without", "pidfd_getfd/EPERM", "--"], "pidfd_getfd"),
], ids=["no-listener", "no-killable-waits", "no-pidfd"])
def test_where_only_masks_are_left_it_is_said(box, kernel, cause):
    def check(under):
        checks = json.loads(box.outside([*under, "sandy-net", "doctor", "--json"]).stdout)["checks"]
        return next(check for check in checks if check["name"] == "host-sockets")

    with listen(box.folder / "early"), box.shell(under=kernel) as shell, listen(box.folder / "late"):
        assert not shell.can(connect(box.folder / "early")) and shell.can(connect(box.folder / "late"))
    assert "only as found at launch" in box.log(op="start")[-1]["detail"]
    lacking = check(kernel)
    assert not lacking["ok"] and cause in lacking["detail"] and lacking["cost"] and check(NO_LANDLOCK)["ok"]


@pytest.mark.parametrize("place", ["fifo", "../../fifo", "../papers/fifo"])
def test_fifos(box, place):
    box.prepare(f"mkdir ~/papers; mkfifo {place}")
    reader = os.open(box.work / place, os.O_RDONLY | os.O_NONBLOCK)
    assert box.run("-c", f"echo denied >{place}").returncode != 0
    box.ok("--unix-socket", place, "-c", f"echo granted >{place}")
    assert os.read(reader, 100) == b"granted\n"


@with_and_without_landlock
@pytest.mark.parametrize("level", ["standard", "paranoid"])
def test_ssh_agent(box, level, kernel):
    script = "ssh-keygen -qN '' -t ed25519 -f key; ssh-add -q key; sandy-net run --level $0 $1 ssh-add -l"
    assert "ED25519" in box.outside([*kernel, "ssh-agent", "sh", "-c", script, level, "--ssh-agent"]).stdout
    refused = box.outside([*kernel, "ssh-agent", "sh", "-c", script.partition("key; ssh-add -q key;")[2], level])
    assert refused.returncode == 2 and "connection to your authentication agent" in refused.stderr


def test_a_daemon_socket_comes_with_a_warning(box):
    with listen(box.folder / "docker.sock"):
        assert "a way round the proxy" in box.run("--unix-socket", box.folder / "docker.sock", "true").stderr
