"""As test_faults.py, for containers and WASI. Nothing fails inside a container, since its engine starts that."""
import re
import shutil

import pytest

from backends import Backend
from faults import Allocations, Calls, fail_in_turn
from test_faults import FORBIDDEN, Launches, Variant, processes_in_session, run_with
from world import wait_for

pytestmark = pytest.mark.release_only


class InContainer(Launches):
    def __init__(self, box, backend):
        self.engine = backend.engine
        shutil.copy(box.world.bin / "self_check", box.work)
        super().__init__(box, Variant(run_with(*backend.options)))
        self.workload[0] = "./self_check"

    def leftovers(self, result):
        if re.search("cannot remove|cannot receive the container's plan", result.stderr):  # the next run does it
            assert self.finish(["sandy-net", *self.variant.words, "true"]).returncode == 0
        yield from super().leftovers(result)
        yield from (f"left the container {name}" for name in self.engine.containers())


class AsModule(Launches):
    """The actor's lines are given the form of self_check's."""

    def __init__(self, box, backend):
        self.backend = backend
        hiding = [] if backend.under else ["--hide", "hidden"]  # that takes mounts
        super().__init__(box, Variant(["run", *backend.options, *hiding, "--protect", "protected", "--"]))
        if not hiding:
            box.prepare("echo {} >~/.sandy/config.json")
            self.before = {path: path.read_bytes() for path in self.files()}
        self.tasks = [task for task in FORBIDDEN if hiding or task not in ("read:hidden", "read:sub/a.key")]
        self.workload = list(map(str, backend.command(" ".join(["say ran", *(task.replace(":", " @/") for task in self.tasks)]))))
        self.sound_output = "ran\n"

    def run(self, prefix):
        result = super().run([*self.backend.under, *prefix])
        # A hidden file is empty. Outside its grants wasmer writes to memory, and `leftovers` looks at the host.
        lines = zip(["ran", *self.tasks], result.stdout.splitlines())
        result.stdout = "".join(f"{task}\n" for task, line in lines if line not in ("failed", "") and task != "write:../notes")
        return result

    def leftovers(self, result):
        if self.backend.under:  # without a process namespace, a killed init does not wait for its child
            wait_for(lambda: not processes_in_session(result.pid), "the runtime to end")
        yield from super().leftovers(result)


@pytest.mark.parametrize("failures", [Allocations, Calls])
@pytest.mark.parametrize("name", ["podman", "docker", "wasmer", "wasmer-unjailed"])
def test_each_failing(box, web, name, failures):
    backend = Backend(box, name)
    with (AsModule if backend.is_wasi else InContainer)(box, backend) as launches:
        fail_in_turn(failures(box), launches.attempt, 3)


def test_a_runner_that_gets_no_plan_says_so(box, web):
    calls = Calls(box, "r")
    with InContainer(box, Backend(box, "podman")) as launches:
        launches.run(calls.prefix())
        result = launches.run(calls.prefix(next(point for point in calls.points() if point[0] == "recvmsg")))
        assert result.returncode == 125 and "Cannot allocate memory" in result.stderr
        assert not list(launches.leftovers(result))


def test_the_checks_of_a_module_can_fail(box):
    with AsModule(box, Backend(box, "wasmer")) as launches:
        launches.variant.words = [word for word in launches.variant.words if word not in ("--hide", "hidden", "--protect", "protected")]
        found = list(launches.complaints(launches.run([]), ["none"]))
    assert {"not confined: read:hidden", "not confined: write:protected", f"changed {box.work}/protected"} <= set(found)
