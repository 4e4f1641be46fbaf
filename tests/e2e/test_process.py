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
    show = "grep -E '^(Sig(Ign|Blk)|Umask|Uid|Gid|Max open)' /proc/self/status /proc/self/limits"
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


def test_streams_carry_everything(box):
    box.prepare("""head -c 20000000 /dev/urandom >data
        cat data | sandy-net run cat | cmp - data
        sandy-net run cat <data >copy; cmp copy data""")
    assert box.prepare("sandy-net run -c 'echo 1; echo 2 >&2; echo 3 >/dev/stdout' 2>&1") == \
        "1\n2\n3\n"


@pytest.mark.parametrize("feed", ["seq 3 | {}", "seq 3 >f; {} <f", "seq 3 >f; exec <f; rm f; {}"])
def test_unread_input_stays_for_the_next_command(box, feed):
    commands = "{ sandy-net run true; sandy-net run -c 'read n; echo got $n'; cat; }"
    assert box.prepare(feed.format(commands)) == "got 1\n2\n3\n"


def test_an_input_file_stays_seekable(box):
    seek = f"{PYTHON} -c 'import os; print(os.lseek(0, 0, 2))'"
    assert box.prepare(f"f=$(mktemp); echo 1234 >$f; sandy-net run {seek} <$f; rm $f") == "5\n"


def test_closed_reader_gives_sigpipe(box):
    assert box.prepare("sandy-net run yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141\n"


def test_lost_output_is_reported(box):
    result = box.outside("ulimit -f 8; sandy-net run head -c 9000 /dev/zero >big")
    assert result.returncode == 125 and "cannot write standard output" in result.stderr


def test_closed_streams_do_not_become_the_log(box):
    box.prepare("sandy-net run echo forged <&- >&-")
    assert [record["op"] for record in box.log()] == ["start", "end"]
