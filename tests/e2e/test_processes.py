"""The three processes of a run: what each can touch and holds, and what happens when one dies."""
import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from box import finish
from kernels import NO_EXECUTABLE_MEMORY, NO_LANDLOCK, NO_NOTIFICATION
from processes import await_end, child_named, memory_of
from stress import preloading
from world import PATIENCE, wait_for

CALLS = set("execve execveat clone ptrace process_vm_writev unshare setns ioctl socket personality".split())
FILES = set("read-key read-workspace write-workspace write-home write-settings truncate create chmod rename remove".split())
HOOK = "new/.git/hooks/pre-commit"
PLANT = f"git init -q new; echo harm >{HOOK}; chmod +x {HOOK}"


def intrude(box, kernel=()):
    """What code in each process could do before and after its confinement, and the run's result."""
    box.prepare("mkdir -p ~/.ssh ~/.sandy; echo {} >~/.sandy/config.json; touch file empty ~/notes ~/.ssh/id_rsa")
    result = box.run("curl", "-s", "http://denied.test/", under=[*kernel, *preloading(box, "libintruder")])
    assert result.returncode == 0, result.stderr
    able = {}
    for moment, what in re.findall(r"(?m)^(\w+ (?:before|after)): (.*)$", result.stderr):
        able.setdefault(moment, set()).add(what)
    if box.world.build.name == "sanitize":  # for its leak check
        for moment in ("supervisor after", "guard after"):
            able[moment] -= {"ptrace", "clone"}
    assert able["supervisor before"] == able["guard before"] == CALLS | FILES | {"connect", "tried"}
    return able, result


@pytest.mark.parametrize("kernel", [[], NO_NOTIFICATION], ids=["listener", "no-listener"])
def test_the_supervisor_has_no_files_and_the_guard_no_network(box, kernel):
    able, _ = intrude(box, kernel)
    assert able["supervisor after"] == {"connect", "tried"}
    assert able["guard after"] == FILES | {"tried"}


def test_without_landlock_the_log_and_doctor_say_what_the_supervisor_can_do(box):
    able, _ = intrude(box, NO_LANDLOCK)
    assert "read-key" in able["supervisor after"] and not able["supervisor after"] & CALLS
    assert "supervisor can open" in box.log(op="start")[0]["detail"]
    assert "supervisor can open" in box.outside([*NO_LANDLOCK, "sandy-net", "doctor"]).stdout
    assert "supervisor can open" not in box.outside(["sandy-net", "doctor"]).stdout


def test_an_unlisted_call_fails_and_is_recorded(box):
    box.ok("curl", "-s", "http://denied.test/")
    assert not box.log(op="unlisted-call")
    _, result = intrude(box)
    for process in ("supervisor", "file guard"):
        text = f"the {process} was refused the system call personality"
        assert text in result.stderr and len(box.log(op="unlisted-call", verdict="error", detail=text)) == 1


@pytest.mark.parametrize("kernel", [[], NO_EXECUTABLE_MEMORY], ids=["static", "fallback"])
def test_only_the_supervisor_holds_the_parents_password(box, kernel):
    if not box.world.is_root:
        pytest.skip("only root can read the memory of a process that is not dumpable")
    password = b"PasswordOfTheParent"
    with box.jail(env={"HTTPS_PROXY": f"http://me:{password.decode()}@parent.test:3128"}, under=kernel) as jail:
        pids = {"supervisor": jail.process.pid, **{name: child_named(jail.process.pid, name) for name in ("init", "guard")}}
        assert [name for name, pid in pids.items() if any(password in part for part in memory_of(pid))] == ["supervisor"]
        has_libraries = ".so" in Path(f"/proc/{pids['init']}/maps").read_text()
        assert has_libraries == (bool(kernel) or box.world.build.name == "sanitize")


def test_a_jail_starts_under_a_small_limit_on_file_sizes(box):
    assert box.prepare("ulimit -f 64; sandy-net run -- bash -c 'ulimit -f'") == "64\n"


def start_waiting(box, script="true"):
    process = box.start("-c", f"{script}; echo ready; read line", stdin=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    return process, child_named(process.pid, "init"), child_named(process.pid, "guard")


@pytest.mark.parametrize("victim, status, message", [
    ("supervisor", -signal.SIGKILL, "the supervisor has died"),
    ("guard", 125, "the file guard has died"),
    ("init", 125, "init process has ended"),
])
def test_when_one_dies_the_jail_ends_and_the_user_is_told(box, victim, status, message):
    process, init, guard = start_waiting(box)
    os.kill({"supervisor": process.pid, "guard": guard, "init": init}[victim], signal.SIGKILL)
    for pid in (init, guard, process.pid):
        await_end(pid)
    result = finish(process)
    assert result.returncode == status and message in result.stderr
    assert [record.get("reason") for record in box.log(op="end")] == {"supervisor": [], "guard": ["guard-lost"], "init": [None]}[victim]
    assert ("was killed" in box.run("true").stderr) == (victim != "init")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT, signal.SIGXCPU])
def test_no_signal_after_the_commands_end_skips_the_sweep(box, number):
    process, init, guard = start_waiting(box, PLANT)
    os.kill(guard, signal.SIGSTOP)
    print(file=process.stdin, flush=True)
    wait_for(lambda: not Path(f"/proc/{init}").exists(), "the jail to be reaped")
    for _ in range(2):
        os.killpg(process.pid, number)
    assert (box.work / HOOK).exists()
    os.kill(guard, signal.SIGCONT)
    assert finish(process).returncode == 0 and not (box.work / HOOK).exists()


@pytest.mark.parametrize("word", ["--enter-jail", "--file-guard"])
def test_the_inner_processes_cannot_be_started_by_hand(box, word):
    assert box.outside(["sandy-net", word]).returncode == 125


def test_connections_that_wait_together_each_get_their_own_process(box):
    """More than one look-up holds. Each client gives its pid as the port that it asks for."""
    count = 11
    client = r"exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'CONNECT denied.test:%s HTTP/1.1\r\n\r\n' $BASHPID >&3; echo sent; read -u3"
    ours, theirs = socket.socketpair()  # a pipe would be relayed by the supervisor, which is stopped
    with ours, theirs, ours.makefile() as lines:
        ours.settimeout(PATIENCE)
        process = box.start("bash", "-c", f"echo ready; read; for _ in {{1..{count}}}; do ({client}) & done; wait", stdin=theirs, stdout=theirs)
        assert lines.readline() == "ready\n"
        os.kill(process.pid, signal.SIGSTOP)
        ours.send(b"\n")
        assert [lines.readline() for _ in range(count)] == ["sent\n"] * count
        os.kill(process.pid, signal.SIGCONT)
        assert finish(process).returncode == 0
    denials = box.log(kind="net", verdict="deny")
    assert len(denials) == count and all(record["pid"] == record["port"] and record["exe"].endswith("/bash") for record in denials)
