"""A jail in the background, and calls in it."""
import itertools
import json
import subprocess
from pathlib import Path

from box import finish
from world import wait_for

numbers = itertools.count()


class Background:
    """Leaving the `with` block ends the jail."""

    def __init__(self, box, *options, **more):
        self.box = box
        self.process = box.start(*options, "-c", "echo ready; exec cat", stdin=subprocess.PIPE, **more)
        assert self.process.stdout.readline() == "ready\n", finish(self.process).stderr

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.result = finish(self.process)
        print(self.result.stderr)
        assert failure or self.result.returncode == 0, self.result.stderr

    def start(self, script, *options, **more):
        return self.box.spawn(["sandy-net", "exec", *options, "-c", script], **more)

    def start_ready(self, script, *options, **more):
        """For a script that prints a line once it is."""
        process = self.start(script, *options, **more)
        assert process.stdout.readline(), finish(process).stderr
        return process

    def run(self, *words, **more):
        """Returns how `exec` ended, with the object of --result as `report`."""
        path = self.box.home / f"result{next(numbers)}"
        result = self.box.outside(["sandy-net", "exec", "--result", path, *words], **more)
        result.report = json.loads(path.read_text())
        return result

    def ok(self, script, *options, **more):
        result = self.run(*options, "-c", script, **more)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def assert_narrows(self, refused, *options, allowed=()):
        """The shell commands in `refused` fail with the options, and then work without them."""
        def failing(commands, *words):
            script = "".join(f"({command}) </dev/null >&2 || echo {index}\n" for index, command in enumerate(commands))
            result = self.run(*words, "-c", script)
            print(result.stderr)
            assert result.returncode == 0
            return [commands[int(index)] for index in result.stdout.split()]

        assert failing([*refused, *allowed], *options) == list(refused)
        assert failing(refused) == [], "these fail without the options too"

    def sleepers(self, seconds):
        """Counts the processes of `sleep SECONDS`."""
        return int(self.ok(f"cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' ' | grep -o 'slee[p] {seconds} ' | wc -l"))

    def await_sleepers(self, seconds, count):
        wait_for(lambda: self.sleepers(seconds) == count, f"{count} processes of sleep {seconds}")

    def resources(self):
        """Of the supervisor and its children: the number of descriptors and of mounts."""
        pid = self.process.pid
        pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
        return [(len(list(Path(f"/proc/{each}/fdinfo").iterdir())), Path(f"/proc/{each}/mountinfo").read_text().count("\n")) for each in pids]


def denied(report, key):
    return sorted({record[key] for record in report["denials"] if key in record})
