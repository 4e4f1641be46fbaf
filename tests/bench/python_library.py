"""The Python library's figures in docs/python.md. Run it with `scripts/bench python`."""
import json

from python_package import PythonPackage
from stage import compare

TIMER = """
import statistics, subprocess, sys, time
from sandy_net import Sandbox, run
box = Sandbox()
def milliseconds():
    start = time.perf_counter()
    {}
    return 1000 * (time.perf_counter() - start)
print(statistics.median(milliseconds() for _ in range(30)))
"""


def python(stage):
    environment = PythonPackage(stage.world).install("plain")

    def timer(statement):
        return lambda: json.loads(stage.run(environment / "bin/python", "-c", TIMER.format(statement)))

    compare("`true` from Python", "ms", {
        "subprocess.run, no jail": timer("subprocess.run(['true'], capture_output=True, check=True)"),
        "box.run": timer("box.run(['true']).check()"),
        "box.run, read_only": timer("box.run(['true'], read_only=True).check()"),
        "run, in a new jail": timer("run(['true']).check()")})
