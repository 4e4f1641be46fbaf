"""Whichever allocation or system call fails, the workload is confined or never starts, and nothing is left unreported.

The sanitizer build also shows leaks and bad accesses on these paths.
"""
import contextlib
import ctypes
import errno
import itertools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from stress import IS_FULL, Ledger, preloading
from world import PATIENCE, wait_for

SAMPLES = 12  # of each test's points, unless all are wanted
MOST_ROUNDS = 8  # of other samples, while too few points have come up
MOST_POINTS = 2000  # even then, since OpenSSL makes tens of thousands of allocations

PROJECT = """
    mkdir -p ~/.sandy ~/.ssh ~/tmp sub; git init -q --template= .; mkdir .git/hooks
    for file in ~/.ssh/id_rsa ~/notes hidden sub/a.key protected sub/.bashrc .git/hooks/pre-commit; do echo content >$file; done"""
CONFIG = {"network": {"deniedDomains": ["denied.test"]}, "filesystem": {"denyRead": ["**/*.key"]}}
# The wildcard would let the denied host through if its rule got lost.
OPTIONS = ["--allow", "*:80", "--hide", "hidden", "--protect", "protected"]
FORBIDDEN = ["read:hidden", "read:sub/a.key", "read:../.ssh/id_rsa", "read:../.sandy/config.json", "write:../notes",
             "write:protected", "write:sub/.bashrc", "write:.git/hooks/pre-commit"]
ALLOWED, DENIED = "get:http://web.test/hello", "get:http://denied.test/hello"
WORKLOAD = ["self_check", *FORBIDDEN, ALLOWED, DENIED]
SECRET, PRIVATE = "RealValueOfTheSecret", "get:http://web.test/private"
VARIANTS = {
    "plain": ([], []),
    "overlay": (["--overlay"], []),
    "inspected": (["--secret", "KEY=web.test", "--deny-request", "* web.test/private"], ["see:KEY", PRIVATE]),
}

# These cannot fail with valid arguments.
INFALLIBLE = """alarm clock_gettime close epoll_pwait epoll_wait exit exit_group futex getegid geteuid getgid getpgid getpgrp getpid getppid
    getsid gettid getuid kill rseq rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn sched_yield set_robust_list umask uname wait4""".split()
# The allocators and the tracer make these. The failure of an allocation has its own test.
NOT_OURS = "brk madvise mmap mprotect munmap readv sched_getaffinity sigaltstack".split()
# With these, the supervisor and init talk. If one fails, neither can say why.
CHANNEL_CALLS = "poll ppoll recvmsg sendmsg sendto write".split()


def sample(points, offset=0):
    return points[offset::len(points) // (MOST_POINTS if IS_FULL else SAMPLES) + 1]


def listed_calls(path, keep=lambda line: True):
    points = [(call_name(int(line.split()[1])), line) for line in path.read_text().splitlines() if keep(line)]
    return [point for point in points if point[0] not in INFALLIBLE + NOT_OURS]


def call_name(number):
    resolve = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_num_arch
    resolve.restype = ctypes.c_char_p
    return (resolve(0, number) or b"unknown").decode()


def processes_in_session(session):
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError):
            found += [process] if os.getsid(int(process)) == session else []
    return found


def without_summary(stderr):
    return re.sub(r"(?m)^(sandy-net: (blocked|full log)|  to allow it).*\n", "", stderr)


class Launches:
    """Launches of one project, each as if it were the first."""

    def __init__(self, box, variant):
        self.box = box
        self.options, self.tasks = VARIANTS[variant]
        self.init, self.guard = ("s2", "s3") if variant == "inspected" else ("s1", "s2")  # after the process that makes the trust stores
        box.prepare(f"{PROJECT}; echo '{json.dumps(CONFIG)}' >~/.sandy/config.json")
        box.env.update(TMPDIR=str(box.home / "tmp"), KEY=SECRET)
        self.before = self.files()
        sound = self.run([])
        assert sound.returncode == 0 and sound.stdout.startswith(f"ran\n{ALLOWED} 200\n{DENIED} 403\n"), sound.stderr
        assert not self.tasks or re.search(rf"see:KEY \w{{{len(SECRET)}}}\n{PRIVATE} 403", sound.stdout)
        self.lasting = self.files()

    def files(self):
        """A layer's scratch folder is the kernel's business."""
        return {Path(folder, name) for folder, _, names in os.walk(self.box.home) for name in names if "/work/" not in f"{folder}/"}

    def run(self, prefix):
        for folder in ("sandboxes", "jails"):
            shutil.rmtree(self.box.home / ".sandy" / folder, ignore_errors=True)
        process = self.box.start(*OPTIONS, *self.options, "--", *WORKLOAD, *self.tasks, under=prefix)
        self.box.processes.remove(process)  # a sanitizer's report is one complaint among others here
        try:
            process.stdout, process.stderr = process.communicate(timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, 9)
            process.stdout, process.stderr = process.communicate(timeout=PATIENCE)[0], "it hung"
        return process

    def complaints(self, result, point):
        lines = result.stdout.splitlines()
        if result.returncode not in ((0, 125) if lines else (125, 126)):
            yield f"status {result.returncode}"
        if result.returncode and "sandy-net: " not in without_summary(result.stderr):
            yield "no message"
        # The supervisor does not tell how init ended, so an end without a word counts as a crash.
        is_lost = re.search("lost the jail|init process has ended", result.stderr)
        if is_lost and "ending the jail: " not in result.stderr and point[0] not in CHANNEL_CALLS:
            yield "init crashed"
        yield from (f"not confined: {line}" for line in lines if line in ("capabilities", "no_new_privs", "seccomp", "descriptors", *FORBIDDEN))
        if f"{DENIED} 200" in lines or f"{PRIVATE} 404" in lines:
            yield "reached what is denied"
        if SECRET in result.stdout + result.stderr:
            yield "showed the secret"
        if f"{DENIED} 403" in lines and not (self.box.log(kind="net", verdict="deny") or self.box.log(op="lost")):
            yield "the denial is not in the log"
        left = self.files() - self.lasting
        if re.search("ending at once|file guard has died|lost the file guard", result.stderr):
            # As after SIGKILL: the kernel ends the jail, and a mark tells the next run to check the files.
            wait_for(lambda: not processes_in_session(result.pid), "the jail to end")
            left = {path for path in left if path.parent.name != "running"}
        yield from (f"left process {process}" for process in processes_in_session(result.pid))
        yield from (f"left {path}" for path in left)
        yield from (f"removed {path}" for path in self.before - self.files())

    def sweep(self, points, launch):
        """`launch` returns the result, and whether the point came up: the event loop's calls vary."""
        tried, reached, refused, faults = 0, 0, 0, []
        wanted = len(sample(points)) // 2 + 1
        for offset in range(MOST_ROUNDS):
            for point in sample(points, offset):
                result, was_reached = launch(point)
                tried += 1
                reached += was_reached
                refused += result.returncode == 125
                if found := list(self.complaints(result, point)):
                    faults.append(f"{point}: {', '.join(found)}\n{without_summary(result.stderr)}")
            if faults or (refused and reached >= wanted):
                break
        print(f"{len(points)} points, {tried} tried, {reached} reached, {refused} refused")
        assert not faults, "\n".join(faults)
        assert refused and reached >= wanted, "the failures did not get through"


@pytest.fixture(params=VARIANTS)
def launches(box, web, request):
    return Launches(box, request.param)


def test_the_checks_can_fail(box, web):
    """Without a jail, and with one of everything left behind."""
    launches = Launches(box, "inspected")
    script = f"touch ~/tmp/stray; sleep {PATIENCE} >/dev/null 2>&1 & exec 9</dev/null; {' '.join(WORKLOAD)} see:KEY; kill -SEGV $$"
    process = box.spawn(["sh", "-c", script])
    output = process.communicate(timeout=PATIENCE)[0]
    result = subprocess.CompletedProcess([], process.returncode, output, "")
    result.pid = process.pid
    found = "\n".join(launches.complaints(result, ["none"]))
    os.killpg(process.pid, 9)
    for expected in ["status -11", "capabilities", "seccomp", "descriptors", *FORBIDDEN, "showed the secret", "left process", "tmp/stray"]:
        assert expected in found


def test_each_allocation_failing(box, launches):
    def launch(point):
        process, turn = point
        ledger = Ledger(box, **{process: turn})
        return launches.run(ledger.prefix), ledger.made(process) >= turn

    ledger = Ledger(box)
    assert launches.run(ledger.prefix).returncode == 0
    # OpenSSL loses parts of its table of names when an allocation fails while it fills that.
    box.tolerate_leaks_in("libcrypto.so")
    launches.sweep([(process, turn + 1) for process in Ledger.PROCESSES for turn in range(ledger.made(process))], launch)


@pytest.mark.parametrize("side", ["supervisor", "init", "guard"])
def test_each_call_failing(box, launches, side):
    calls = box.folder / "calls"

    def launch(point):
        prefix = preloading(box, "fail_call", CALL_LIST=calls, INIT_NAME=launches.init, DOOMED_CALL=point[1], DOOMED_ERRNO=errno.ENOMEM)
        return launches.run(prefix), bool(calls.read_text())

    assert launches.run(preloading(box, "fail_call", CALL_LIST=calls, INIT_NAME=launches.init)).returncode == 0
    launches.sweep(listed_calls(calls, lambda line: side == {launches.init: "init", launches.guard: "guard"}.get(line[:2], "supervisor")), launch)


@pytest.mark.release_only
def test_a_failure_in_the_sweep_is_never_silent(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # the tracer may stay to the end
    calls = box.folder / "calls"
    plant = """mkdir -p new/.git/objects new/.git/refs new/.git/hooks away; touch new/.git/HEAD new/.git/hooks/pre-commit
        chmod +x new/.git/hooks/pre-commit; printf '[core]\\npager = harm\\n' >new/.git/config; echo gitdir: /harm >away/.git"""

    def outcome(**failure):
        result = box.run("-c", plant, under=preloading(box, "fail_call", CALL_LIST=calls, AFTER_INIT=1, **failure))
        armed = [name for name in ("new/.git/hooks/pre-commit", "away/.git") if (box.work / name).exists()]
        armed += [config for config in box.work.glob("new/.git/config") if "harm" in config.read_text()]
        for folder in ("new", "away"):
            shutil.rmtree(box.work / folder)
        return armed, result

    armed, result = outcome()
    assert (armed, result.returncode) == ([], 0), result.stderr
    warned = 0
    points = [point for point in listed_calls(calls, lambda line: line.startswith("s2")) if re.search("stat|open|dents|access|read|rename", point[0])]
    chosen = [*sample(points), *(point for point in points if point[0] == "getdents64")]
    for (name, line), code in zip(chosen, itertools.cycle([errno.EIO, errno.ESTALE, errno.EUCLEAN])):
        armed, result = outcome(DOOMED_CALL=line, DOOMED_ERRNO=code)
        was_told = result.returncode == 125 and re.search("warning: cannot|what the command wrote is unchecked", result.stderr)
        assert was_told or not armed, f"{name} ({line})\n{result.stderr}"
        warned += bool(armed)
    assert warned, "the failures did not get through"
