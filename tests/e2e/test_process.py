"""The jailed command behaves like the bare one."""
import json
import os
import signal
import subprocess

import pytest

from box import PYTHON, finish
from world import wait_for


def test_arguments_arrive_byte_for_byte(box):
    words = ["", "a b", "'\"", "line\nbreak", "!", "--allow", "$HOME", "*", os.fsdecode(b"\xff")]
    output = box.ok("--", PYTHON, "-c", "import sys, json; print(json.dumps(sys.argv[1:]))", *words)
    assert json.loads(output) == words


def test_shell_forms(box):
    assert box.ok("-c", "echo $((1 + 2))") == "3\n"
    assert box.ok(input="echo $0", env={"SHELL": "/bin/bash"}) == "/bin/bash\n"


@pytest.mark.parametrize("command, status", [
    (["-c", "exit 0"], 0), (["-c", "exit 42"], 42), (["-c", "kill -TERM $$"], 143),
    (["-c", "kill -KILL $$"], 137), (["/etc/hosts"], 126), (["no-such-command"], 127),
    (["--no-such-option"], 125), (["--allow"], 125), (["--quiet=no", "true"], 125),
])
def test_exit_status(box, command, status):
    assert box.run(*command).returncode == status


def test_a_mistyped_option_is_named(box):
    assert "did you mean --allow?" in box.run("--alow", "a.test", "true").stderr


def test_inherited_state_is_the_users(box):
    setup = "trap '' INT CHLD; umask 027; ulimit -Sn 500; exec"
    show = "grep -E '^(Sig(Ign|Blk)|Cpus_allowed|Umask|Uid|Gid|Max open)' /proc/self/status /proc/self/limits"
    assert box.prepare(f"{setup} sandy-net run {show}") == box.prepare(f"{setup} {show}")


@pytest.mark.parametrize("name", ["HUP", "INT", "QUIT", "TERM", "USR2", "ALRM", "WINCH"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signals_arrive_once(box, name, send):
    process = box.start(PYTHON, "-uc", f"""if True:
        import signal as s
        s.pthread_sigmask(s.SIG_BLOCK, [s.SIG{name}])
        print("ready")
        s.sigwait([s.SIG{name}])
        exit(8 if s.sigtimedwait([s.SIG{name}], 0.05) else 7)""")
    process.stdout.readline()
    send(process.pid, signal.Signals[f"SIG{name}"])
    assert finish(process).returncode == 7


def is_running(marker):
    return subprocess.run(["pgrep", "-f", marker], stdout=subprocess.DEVNULL).returncode == 0


def test_nothing_outlives_a_killed_supervisor(box):
    mounts = open("/proc/self/mountinfo").read()
    process = box.start("-c", "setsid sleep 4711 & echo ready; sleep 4711")
    process.stdout.readline()
    assert is_running("sleep 4711")
    process.kill()
    process.wait()
    wait_for(lambda: not is_running("sleep 4711"), "the jail to end")
    assert open("/proc/self/mountinfo").read() == mounts
    assert box.prepare("ss -Hltn sport = 61080; sandy-net ps --json; find ~/.sandy/jails ~/project -type s") == ""


def test_a_daemon_ends_with_the_workload(box):
    box.ok("-c", "setsid sh -c 'trap \"\" TERM HUP; touch up; sleep 4712' & "
                 "until [ -e up ]; do sleep 0.01; done")
    assert not is_running("sleep 4712")


@pytest.mark.parametrize("folder", ["/nowhere", "/tmp/" + "x" * 195])
def test_odd_tmpdir(box, folder):
    assert box.ok("mktemp", env={"TMPDIR": folder}).startswith("/tmp/")


def test_setsid_works_where_it_would_without_the_jail(box):
    box.prepare(f"sandy-net run {PYTHON} -c 'import os; os.setsid()'; true")


ID_CALLS = """
import errno, os
user, group, file = os.getuid(), os.getgid(), os.open(".", os.O_RDONLY)
for other in (-1, 77):
    for call in (lambda: os.chown(".", other, group), lambda: os.lchown(".", user, other), lambda: os.fchown(file, other, -1),
                 lambda: os.chown(".", -1, other, dir_fd=file), lambda: os.setresuid(user, user, other),
                 lambda: os.setresgid(other, group, group), lambda: os.setreuid(user, other), lambda: os.setregid(other, group),
                 lambda: os.setuid(max(other, 0) or user), lambda: os.setgid(max(other, 0) or group)):
        try:
            print(call())
        except OSError as error:
            print(errno.errorcode[error.errno])
"""


def test_an_id_that_is_not_mapped_gives_the_error_that_it_gives_outside(box):
    expected = "None\n" * 10 + "EPERM\n" * 10
    assert box.ok(PYTHON, "-c", ID_CALLS) == expected
    if box.world.is_root:  # otherwise the tests themselves run in a user namespace
        assert box.outside([PYTHON, "-c", ID_CALLS]).stdout == expected


@pytest.mark.parametrize("under, prefix, owner", [([], "fakeroot", "77"), (["unshare", "-Ur"], "", "0")], ids=["fakeroot", "root"])
def test_an_archive_of_another_owner_unpacks(box, under, prefix, owner):
    box.prepare("echo x >f; tar cf a.tar --owner 77 --group 77 f; rm f")
    as_root = {"as_user": False} if under and box.world.is_root else {"under": under}
    script = f"cp a.tar /tmp; cd /tmp; {prefix} sh -ec 'tar xf a.tar; stat -c %u f'"
    assert box.ok("--read", box.work, "-c", script, **as_root) == f"{owner}\n"
