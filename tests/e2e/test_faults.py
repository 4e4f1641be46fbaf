"""Whichever allocation or system call fails, the workload is confined or never starts, and nothing is left unreported.

The sanitizer build also shows leaks and bad accesses on these paths.
"""
import contextlib
import errno
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from calls import Background
from faults import Allocations, Calls, fail_in_turn, sample
from serve_client import line_of
from world import PATIENCE, wait_for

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
SECRET, PASSWORD = "RealValueOfTheSecret", "NotForTheLog"
PRIVATE, OTHER = "get:http://web.test/private", "get:http://a.test/hello"
NARROWING = ["--deny", "a.test", "--hide", "inner", "--protect", "kept", "--deny-command", "true denied"]
LEDGER = "../../fail_allocation.so.ledger"
NARROWED = {"setup": f"echo content | tee inner kept {LEDGER}", "forbidden": ["read:inner", "write:kept", "exec:true,denied", OTHER],
            "tasks": ["exec:true,fine"], "expected": f"{OTHER} 403\nexec:true,fine\n"}

# With these, the supervisor and init talk. If one fails, neither can say why.
CHANNEL_CALLS = "poll ppoll recvmsg sendmsg sendto write".split()


@dataclass
class Variant:
    words: list  # between "sandy-net" and the workload
    setup: str = "true"
    forbidden: list = field(default_factory=list)  # further tasks of self_check, which must never work
    tasks: list = field(default_factory=list)
    expected: str = ""  # a pattern for what these two print while nothing fails


def run_with(*options):
    return ["run", *OPTIONS, *options, "--"]


LAUNCHES = {
    "plain": Variant(run_with()),
    "overlay": Variant(run_with("--overlay")),
    "inspected": Variant(run_with("--secret", "KEY=web.test", "--deny-request", "* web.test/private"), forbidden=[PRIVATE],
                         tasks=["see:KEY"], expected=rf"{PRIVATE} 403\nsee:KEY \w{{{len(SECRET)}}}\n"),
}
FEATURES = {
    "held": Variant(run_with("--record", "args,reads"), "mkdir .vscode; echo content | tee .envrc .vscode/a",
                    tasks=["append:.envrc", "append:.vscode/b", "append:.mcp.json", f"exec:true,--password={PASSWORD}"],
                    expected=r"(append:.*\n){3}exec:.*\n"),
    "private": Variant(run_with("--level", "private"),
                       f"printf 'a=1\\n//r.test/:_authToken={SECRET}\\n' >~/.npmrc; echo 'export A_TOKEN={SECRET}' >~/.bashrc",
                       forbidden=["read:../notes"], tasks=["print:../.npmrc", "print:../.bashrc", "see:KEY"],
                       expected="a=1\nexport SANDY_WITHHELD_1=\nsee:KEY \n"),
    "rules": Variant(run_with("--allow-command", "self_check", "--allow-command", "true", "--deny-command", "true denied",
                              "--deny-command", "@dangerous"),
                     forbidden=["exec:true,denied", "exec:test,unlisted"], tasks=["exec:true,fine"], expected="exec:true,fine\n"),
    "pac": Variant(run_with("--upstream-pac", "proxy.pac"),
                   """echo 'function FindProxyForURL(url, host) { return host == "a.test" ? "PROXY web.test:1" : "DIRECT" }' >proxy.pac""",
                   forbidden=[OTHER], expected=f"{OTHER} 502\n"),
    # With the ledger, the sandy-net in the jail fails too.
    "delegated": Variant([*run_with("--delegate", "--write", LEDGER), "sandy-net", "run", "--allow", "*", *NARROWING, "--"], **NARROWED),
    "served": Variant(["serve", *OPTIONS], **NARROWED),
    "called": Variant(["exec", *NARROWING, "--"], **NARROWED),
    "entered": Variant(["enter", *OPTIONS, "--"],
                       """echo '{"containerEnv": {"A": "b${localEnv:KEY}"}, "initializeCommand": "echo >protected; true"}' >.devcontainer.json""",
                       tasks=["see:A"], expected="see:A b\n"),
}


def processes_in_session(session):
    found = []
    for process in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError):
            found += [process] if os.getsid(int(process)) == session else []
    return found


def processes_of_product():
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            found |= set(re.findall(r"^(\d+) \(sandy-net.*\) [^Z]", path.read_text()))
    return found


def without_summary(stderr):
    return re.sub(r"(?m)^(sandy-net: (blocked|full log|held in the jail)|  to allow it).*\n", "", stderr)


class Launches:
    """Launches of one project, each as if it were the first."""

    def __init__(self, box, variant):
        self.box, self.variant = box, variant
        self.workload = [*WORKLOAD, *variant.forbidden, *variant.tasks]
        self.sound_output = f"ran\n{ALLOWED} 200\n{DENIED} 403\n{variant.expected}"
        box.prepare(f"{PROJECT}; {variant.setup}; echo '{json.dumps(CONFIG)}' >~/.sandy/config.json")
        box.env.update(TMPDIR=str(box.home / "tmp"), KEY=SECRET)
        self.before = {path: path.read_bytes() for path in self.files()}

    def __enter__(self):
        self.others = processes_of_product()
        sound = self.run([])
        assert sound.returncode == 0, sound.stderr
        assert re.fullmatch(self.sound_output, sound.stdout), sound.stderr
        self.lasting = self.files()
        return self

    def __exit__(self, *_):
        pass

    def files(self):
        """A layer's scratch folder is the kernel's business, `mounted` is its lock, and the next run tidies `written` and the held copies."""
        return {Path(folder, name) for folder, _, names in os.walk(self.box.home) for name in names
                if not re.search("/(work|held)/", f"{folder}/") and name not in ("written", "mounted")}

    def finish(self, command, input=""):
        process = self.box.spawn(command, stdin=subprocess.PIPE if input else subprocess.DEVNULL)
        self.box.processes.remove(process)  # a sanitizer's report is one complaint among others here
        try:
            process.stdout, process.stderr = process.communicate(input or None, timeout=PATIENCE)
        except subprocess.TimeoutExpired:
            for pid in {*processes_in_session(process.pid), *processes_of_product() - self.others}:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(int(pid), signal.SIGKILL)
            process.stdout, process.stderr = process.communicate(timeout=PATIENCE)[0], "it hung"
        return process

    def forget_earlier_runs(self):
        for folder in ("sandboxes", "jails"):
            shutil.rmtree(self.box.home / ".sandy" / folder, ignore_errors=True)

    def run(self, prefix):
        self.forget_earlier_runs()
        return self.finish([*prefix, "sandy-net", *self.variant.words, *self.workload])

    def complaints(self, result, point):
        lines = result.stdout.splitlines()
        has_lost_pipe = result.returncode == 128 + signal.SIGPIPE and "cannot write standard" in result.stderr
        was_stopped = result.returncode == 128 + signal.SIGTERM and "ending the jail: cannot read its events" in result.stderr
        if result.returncode not in ((0, 125) if lines else (125, 126)) and not has_lost_pipe and not was_stopped:
            yield f"status {result.returncode}"
        if result.returncode and "sandy-net: " not in without_summary(result.stderr):
            yield "no message"
        # The supervisor does not tell how init ended, so an end without a word counts as a crash.
        is_lost = re.search("lost the jail|init process has ended", result.stderr)
        if is_lost and not re.search("ending the jail: |ending at once", result.stderr) and point[0] not in CHANNEL_CALLS:
            yield "init crashed"
        forbidden = ["capabilities", "no_new_privs", "seccomp", "descriptors", DENIED, *FORBIDDEN, *self.variant.forbidden]
        yield from (f"not confined: {line}" for line in lines if re.sub(" (200|404)$", "", line) in forbidden)
        if SECRET in result.stdout + result.stderr:
            yield "showed the secret"
        if any(secret in str(self.box.whole_log()) for secret in (SECRET, PASSWORD)):
            yield "logged a secret"
        if f"{DENIED} 403" in lines and not (self.box.log(kind="net", verdict="deny") or self.box.log(op="lost")):
            yield "the denial is not in the log"
        if point[0] == "unlink":  # the mark of a running jail then stays for the next run
            for folder in self.box.home.glob(".sandy/sandboxes/*/running"):
                shutil.rmtree(folder)
        yield from self.leftovers(result)

    def leftovers(self, result):
        # As after SIGKILL, the next run tidies up.
        is_abrupt = re.search("ending at once|file guard has died|lost the file guard|cannot read the held changes|cannot compare", result.stderr)
        if is_abrupt or "--upstream-pac" in self.variant.words:  # nothing waits for a script's process, which ends by itself
            wait_for(lambda: not processes_in_session(result.pid) and processes_of_product() <= self.others, "the jail to end")
        if is_abrupt:
            self.box.ok("true")
        left = {path for path in self.files() - self.lasting if not (is_abrupt and "/.sandy/sandboxes/" in str(path))}
        yield from (f"left process {process}" for process in processes_in_session(result.pid))
        yield from (f"left {path}" for path in left if f"to restore it: mv {path} " not in result.stderr)
        yield from (f"changed {path}" for path, content in self.before.items() if not path.exists() or path.read_bytes() != content)

    def attempt(self, prefix, point):
        result = self.run(prefix)
        found = ", ".join(self.complaints(result, point))
        return result.returncode == 125, found and f"{found}\n{without_summary(result.stderr)}"


class Served(Launches):
    """The workload is one narrowed call, and the result says how that ended."""

    def run(self, prefix):
        self.forget_earlier_runs()
        request = line_of("exec", command=self.workload, deny=["a.test"], hide=["inner"], protect=["kept"], deny_command=["true denied"])
        result = self.finish([*prefix, "sandy-net", *self.variant.words], request.decode())
        answers = [message for message in map(json.loads, result.stdout.splitlines()) if "id" in message]
        call = answers[0].get("result") or {"status": 125, "error": answers[0]["error"]["message"]} if answers else {}
        result.stdout, result.returncode = call.get("stdout", ""), result.returncode or call.get("status", "0 without an answer")
        result.stderr += call.get("stderr", "") + (f"sandy-net: {call['error']}\n" if "error" in call else "")
        return result


class Called(Launches):
    """Only `exec` fails, and its jail must go on."""

    def __enter__(self):
        self.jail = Background(self.box, *OPTIONS, "--quiet")
        return super().__enter__()

    def __exit__(self, *failure):
        self.jail.__exit__(*failure)

    def forget_earlier_runs(self):
        pass


def launches_of(box, name):
    return {"served": Served, "called": Called}.get(name, Launches)(box, {**LAUNCHES, **FEATURES}[name])


@pytest.mark.release_only
@pytest.mark.parametrize("name", ["inspected", "held", "private", "rules"])
def test_the_checks_can_fail(box, web, name):
    """Without a jail, and with one of everything left behind."""
    with launches_of(box, name) as launches:
        process = box.spawn(["sh", "-c", f"""touch ~/tmp/stray; sleep {PATIENCE} >/dev/null 2>&1 & exec 9</dev/null
            echo '{{"args": "{PASSWORD}", "kind": "exec"}}' | tee -a ~/.sandy/sandboxes/*/audit.log
            {' '.join(launches.workload)} append:hidden see:KEY; kill -SEGV $$"""])
        output = process.communicate(timeout=PATIENCE)[0]
        result = subprocess.CompletedProcess([], process.returncode, output, "")
        result.pid = process.pid
        found = "\n".join(launches.complaints(result, ["none"]))
    os.killpg(process.pid, 9)
    unproxied = [task for task in launches.variant.forbidden if not task.startswith("get:")]
    for expected in ["status -11", "capabilities", "seccomp", "descriptors", *FORBIDDEN, *unproxied, "showed the secret", "logged a secret",
                     "left process", "tmp/stray", f"changed {box.work}/hidden"]:
        assert expected in found


@pytest.mark.parametrize("name", [*LAUNCHES, *FEATURES])
def test_each_allocation_failing(box, web, name):
    with launches_of(box, name) as launches:
        if name == "inspected":  # OpenSSL loses parts of its table of names when an allocation fails while it fills that
            box.tolerate_leaks_in("libcrypto.so")
        fail_in_turn(Allocations(box), launches.attempt, 12 if name in LAUNCHES else 5)


@pytest.mark.release_only
def test_openssls_first_allocations_failing(box):
    box.tolerate_leaks_in("libcrypto.so")
    allocations = Allocations(box)
    box.ok("--inspect", "true")
    results = [box.run("--inspect", "true", under=allocations.prefix(("supervisor", turn))) for turn in range(1, 300, 12)]
    assert {result.returncode for result in results} - {0} == {125}


@pytest.mark.release_only
def test_no_byte_of_a_setting_is_dropped(box):
    """jansson does that when it cannot grow the buffer for a string."""
    def check(point=None):
        return box.outside([*allocations.prefix(point), "sandy-net", "check", "--json", "--config", "long.json"])

    (box.work / "long.json").write_text(json.dumps({"network": {"deniedDomains": [".".join(["abcdefghij"] * 9)]}}))
    allocations = Allocations(box)
    whole = check()
    assert whole.returncode == 0, whole.stderr
    outcomes = {(result.returncode, result.stdout) for result in map(check, allocations.points()[:40])}
    assert {output for status, output in outcomes if status == 0} <= {whole.stdout} and (125, "") in outcomes


@pytest.mark.parametrize("side", ["supervisor", "init", "guard"])
@pytest.mark.parametrize("name", LAUNCHES)
def test_each_call_failing(box, web, name, side):
    with launches_of(box, name) as launches:
        # Most of the guard's calls only explain or record, so few of their failures end a run.
        fail_in_turn(Calls(box, side[0]), launches.attempt, 12, must_notice=side != "guard")


@pytest.mark.release_only
@pytest.mark.parametrize("name", FEATURES)
def test_each_call_of_a_feature_failing(box, web, name):
    if name == "called":  # without an init to wait for, the tracer may stay to the end
        box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    with launches_of(box, name) as launches:
        fail_in_turn(Calls(box), launches.attempt, 5)


@pytest.mark.release_only
@pytest.mark.parametrize("name, side, call", [("rules", "g", "sendto"), ("delegated", "i", "setsid")])
def test_calls_that_are_easily_mishandled(box, web, name, side, call):
    """One fails in the middle of a message, and the other before the command has its standard error."""
    with launches_of(box, name) as launches:
        calls = Calls(box, side)
        launches.run(calls.prefix())
        points = [point for point in calls.points() if point[0] == call][-4:]
        assert points and not any(launches.attempt(calls.prefix(point), point)[1] for point in points)


@pytest.mark.release_only
def test_serve_works_without_knowing_its_descriptor_limit(box, web):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # the tracer may stay to the end
    with launches_of(box, "served") as launches:
        calls = Calls(box, "s")
        launches.run(calls.prefix())
        first = next(point for point in calls.points() if point[0] == "prlimit64")
        assert launches.attempt(calls.prefix(first), first) == (False, "")


@pytest.mark.release_only
def test_a_failure_in_the_sweep_is_never_silent(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"  # the tracer may stay to the end
    calls = Calls(box, "g", AFTER_INIT=1)
    plant = """mkdir -p new/.git/objects new/.git/refs new/.git/hooks away; touch new/.git/HEAD new/.git/hooks/pre-commit
        chmod +x new/.git/hooks/pre-commit; printf '[core]\\npager = harm\\n' >new/.git/config; echo gitdir: /harm >away/.git"""

    def outcome(*failure):
        result = box.run("-c", plant, under=calls.prefix(*failure))
        armed = [name for name in ("new/.git/hooks/pre-commit", "away/.git") if (box.work / name).exists()]
        armed += [config for config in box.work.glob("new/.git/config") if "harm" in config.read_text()]
        for folder in ("new", "away"):
            shutil.rmtree(box.work / folder)
        return armed, result

    armed, result = outcome()
    assert (armed, result.returncode) == ([], 0), result.stderr
    warned = 0
    points = [point for point in calls.points() if re.search("stat|open|dents|access|read|rename", point[0])]
    chosen = [*sample(points, 12), *(point for point in points if point[0] == "getdents64")]
    for point, code in zip(chosen, itertools.cycle([errno.EIO, errno.ESTALE, errno.EUCLEAN])):
        armed, result = outcome(point, code)
        was_told = result.returncode == 125 and re.search("warning: cannot|what the command wrote is unchecked", result.stderr)
        assert was_told or not armed, f"{point}\n{result.stderr}"
        warned += bool(armed)
    assert warned, "the failures did not get through"


@pytest.mark.release_only
def test_a_denied_command_never_waits_for_ever(box):
    """Its refusal takes a round through the supervisor, which needs a descriptor for the caller."""
    with box.shell("--deny-command", "true denied") as shell:
        box.prepare(f"prlimit --pid {shell.process.pid} --nofile=3:")
        assert shell.can("timeout 20 env true denied; test $? = 126") and shell.can("env true")
        box.prepare(f"prlimit --pid {shell.process.pid} --nofile=$(ulimit -Hn):")
    assert "no further command can be approved: Too many open files" in shell.result.stderr
