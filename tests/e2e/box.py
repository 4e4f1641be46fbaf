"""A user's home and project, and ways to run sandy-net there."""
import json
import os
import shlex
import socket
import subprocess
from pathlib import Path

from wire import Wire
from world import PATIENCE, wait_for

PYTHON = "/usr/bin/python3"
SANITIZER_EXIT = 99
KEPT_DESCRIPTORS = 5  # two pipes for the next transfer, and a watch on files that starts late

# A workload that hands out sockets of the jail's network, so that a test can hold both ends.
PASS_SOCKETS_TO_TEST = """
import json, os, socket
test = socket.socket(fileno=0)
extra = "/run/sandy-ca/extra.pem"
test.sendall(json.dumps([dict(os.environ), os.path.exists(extra) and open(extra).read()]).encode() + b"\\n")
while order := test.recv(2):
    with socket.socket(*order) as made:
        socket.send_fds(test, [b"."], [made.fileno()])
"""

# Prints the commands that fail. "." stays the real folder while a copy covers its path.
EACH_IN_A_COPY = """
box=$PWD start=$1 prefix=$2
find . ! -uid "$(id -u)" -printf '%p is not given to the user\\n'
mount -t tmpfs tmp /tmp
for command in "${@:3}"; do
    mount -t tmpfs copy "$box"
    cp -a . "$box"
    (cd "$start" && exec setpriv --inh-caps=-all --ambient-caps=-all sh -c "$prefix"' sh -c "$0"' "$command") >&2 || echo "$command"
    umount -l "$box"
done
"""


class Box:
    def __init__(self, world, name):
        self.world = world
        self.folder = world.root / name
        self.home = self.folder / "home"
        self.work = self.home / "project"
        self.work.mkdir(parents=True)
        world.give_to_user(self.folder)
        self.processes = []
        self.env = {
            "PATH": world.path, "HOME": str(self.home), "LANG": "C.UTF-8", "TERM": "xterm",
            **{f"GIT_{who}_{what}": "tester" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")},
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}:print_stacktrace=1",
        }

    def spawn(self, command, env=(), as_user=True, **options):
        options = {"cwd": self.work, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "text": True, "errors": "surrogateescape",
                   "start_new_session": True, **options}
        process = subprocess.Popen(self.world.as_user(command) if as_user else list(map(str, command)),
                                   env={**self.env, **dict(env)}, **options)
        self.processes.append(process)
        return process

    def outside(self, command, input=None, **options):
        """Runs a command, or a shell script, as the user and without a jail."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        command = ["bash", "-c", command] if isinstance(command, str) else command
        return finish(self.spawn(command, **options), input)

    def prepare(self, script, **options):
        result = self.outside(["bash", "-ec", script], **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def start(self, *arguments, under=(), **options):
        return self.spawn([*under, "sandy-net", "run", *arguments], **options)

    def run(self, *arguments, under=(), **options):
        return self.outside([*under, "sandy-net", "run", *arguments], **options)

    def ok(self, *arguments, **options):
        """Runs something that must succeed, and returns its output."""
        result = self.run(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def shell(self, *options, **more):
        return Shell(self.start(*options, "sh", stdin=subprocess.PIPE, **more))

    def assert_refused(self, refused, *options, allowed=(), grant=None, **more):
        """In one jail, the shell commands in `refused` fail, and then those in `allowed` work.

        A mistyped command fails too, so each refused one must also work without a jail, or,
        if `grant` is given, in a jail with those further options.
        """
        assert refused
        with self.shell(*options, **more) as shell:
            assert [command for command in refused if shell.can(command)] == [], "the jail let these through"
            assert [command for command in allowed if not shell.can(command)] == [], "the jail refused these"
        if grant:
            with self.shell(*options, *grant, **more) as shell:
                assert [command for command in refused if not shell.can(command)] == [], "these fail with the grant too"
        else:
            self.assert_work_without_a_jail(refused, **more)

    def assert_work_without_a_jail(self, commands, under=(), cwd=None, **more):
        """Each shell command gets a copy of this box, so it changes nothing. Sockets in the copy are dead."""
        result = self.outside(["unshare", "-Ucm", "--keep-caps", "bash", "-ec", EACH_IN_A_COPY, "bash",
                               cwd or self.work, shlex.join(map(str, under)), *commands], cwd=self.folder, **more)
        assert (result.returncode, result.stdout) == (0, ""), f"these fail without a jail too:\n{result.stdout}\n{result.stderr}"

    def tolerate_leaks_in(self, library):
        """The confined supervisor can read the list only because a variable of the C library names it too."""
        (self.folder / "leaks").write_text(f"leak:{library}\n")
        self.env.update(HOSTALIASES=str(self.folder / "leaks"), LSAN_OPTIONS=f"suppressions={self.folder}/leaks:print_suppressions=0")

    def jail(self, *options, **more):
        return Jail(self, options, more)

    def whole_log(self, name="audit.log", **wanted):
        records = [json.loads(line) for path in self.home.glob(f".sandy/sandboxes/*/{name}")
                   for line in path.read_text().splitlines()]
        return [record for record in records if wanted.items() <= record.items()]

    def log(self, name="audit.log", **wanted):
        """Programs, changes and reads that went ahead, and progress, come only when their `kind` is asked for."""
        return [record for record in self.whole_log(name, **wanted) if "kind" in wanted or not is_activity(record)]

    def close(self):
        reports = []
        for process in self.processes:
            if process.poll() is None:
                process.kill()
            if process.wait() == SANITIZER_EXIT:
                reports.append(process.args)
            for stream in (process.stdin, process.stdout, process.stderr):
                if stream:
                    stream.close()
        assert not reports, "a sanitizer stopped these"


def is_activity(record):
    return (record["kind"] in ("exec", "change", "read", "progress") and record.get("verdict", "allow") == "allow"
            or record.get("op") in ("folded", "unrecorded"))


def finish(process, input=None):
    out, err = process.communicate(input, timeout=2 * PATIENCE)
    assert process.returncode != SANITIZER_EXIT, err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def descriptors_of(process):
    """fd/ of a process that is not dumpable belongs to root. fdinfo/ needs only the capabilities that tests/network/enter keeps."""
    return len(os.listdir(f"/proc/{process.pid}/fdinfo"))


class Shell:
    """A jailed shell that runs one command at a time. Leaving the `with` block sets `result`."""

    def __init__(self, process):
        self.process = process
        assert self.can("true")

    def can(self, command):
        print(f"({command}) </dev/null >&2; echo $?", file=self.process.stdin, flush=True)
        status = self.process.stdout.readline()
        assert status, self.process.stderr.read()
        assert status != "127\n", f"a program was not found: {command}"
        return status == "0\n"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.result = finish(self.process)
        print(self.result.stderr)


class Jail:
    """A running jail. Leaving the `with` block ends it, and sets `result`."""

    def __init__(self, box, options, more):
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.process = box.start(*options, "--", PYTHON, "-Sc", PASS_SOCKETS_TO_TEST, stdin=theirs,
                                     **more)
        self.channel.settimeout(PATIENCE)
        with self.channel.makefile() as lines:
            greeting = lines.readline()
        assert greeting, finish(self.process).stderr
        self.environment, self.trusted = json.loads(greeting)
        self.proxy = ("127.0.0.1", int(self.environment["http_proxy"].rpartition(":")[2]))
        self.wires = []

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for wire in self.wires:
            wire.close()
        self.channel.close()
        self.result = finish(self.process)
        print(self.result.stderr)
        assert failure or self.result.returncode in (0, 123), self.result.stderr

    def socket(self, family=socket.AF_INET, kind=socket.SOCK_STREAM):
        self.channel.send(bytes([family, kind]))
        self.wires.append(Wire(fileno=socket.recv_fds(self.channel, 1, 1)[1][0]))
        return self.wires[-1]

    def connect(self, address=None):
        address = address or self.proxy
        wire = self.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
        wire.connect(address)
        return wire

    def descriptors(self):
        return descriptors_of(self.process)

    def cpu_ticks(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    def await_descriptors(self, most):
        wait_for(lambda: self.descriptors() <= most, f"at most {most} descriptors")
