"""The cost of a call through `sandy-net serve`, and what many calls leave behind: scripts/bench calls many_calls"""
import json
import os
import statistics
import sys
import time
from pathlib import Path

from stage import compare

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from footprint import family, footprint  # noqa: E402

PROGRAM = "/usr/bin/true"
CALLS = 200
NARROWINGS = {"plain": {}, "no_network": {"no_network": True}, "read_only": {"read_only": True},
              "both": {"no_network": True, "read_only": True}}
BARE = f"""
import os, resource, time, statistics
def once():
    start = time.perf_counter()
    os.waitpid(os.posix_spawn({PROGRAM!r}, ["true"], os.environ), 0)
    return time.perf_counter() - start
print(1000 * statistics.median(once() for _ in range({CALLS})))
print(1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) / {CALLS})
"""


class Client:
    def __init__(self, stage):
        self.process = stage.start("sandy-net", "serve", "--quiet", "--allow", "web.test")
        self.call("status")
        self.lasting = family(self.process.pid)

    def send(self, method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.process.stdin, flush=True)

    def receive(self):
        answer = json.loads(self.process.stdout.readline())
        assert answer["result"].get("status", 0) == 0, answer

    def call(self, method, **params):
        start = time.perf_counter()
        self.send(method, **params)
        self.receive()
        return 1000 * (time.perf_counter() - start)

    def timer(self, method, **params):
        return lambda: statistics.median(self.call(method, **params) for _ in range(CALLS))

    def cpu_ms(self):
        """Of all its processes, and of those that they have reaped."""
        fields = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15] for pid in self.lasting]
        return sum(int(ticks) for each in fields for ticks in each) * 1000 / os.sysconf("SC_CLK_TCK")

    def cpu_timer(self, method, **params):
        def measure():
            before = self.cpu_ms()
            self.timer(method, **params)()
            return (self.cpu_ms() - before) / CALLS
        return measure

    def settled_footprint(self):
        for _ in range(500):
            if len(family(self.process.pid)) == len(self.lasting):
                break
            time.sleep(0.01)
        self.call("status")
        return footprint(self.process.pid)

    def close(self):
        self.process.communicate(timeout=60)


def leftovers(stage, name):
    client = Client(stage)
    client.call("exec", command=[PROGRAM], **NARROWINGS[name])
    taken = {"after 1 call": client.settled_footprint()}
    for _ in range(10_000):
        client.call("exec", command=[PROGRAM], **NARROWINGS[name])
    taken["after 10,000"] = client.settled_footprint()
    for _ in range(100):
        client.send("exec", command=["sleep", "2"], **NARROWINGS[name])
    for _ in range(100):
        client.receive()
    taken["after 100 at once"] = client.settled_footprint()
    client.close()
    print(f"\nWhat serve and its jail hold: {name}")
    for when, held in taken.items():
        print(f"  {when:26}{held.processes} processes, {held.descriptors} descriptors, {held.mounts} mounts, {held.kibibytes} KiB", flush=True)


def calls(stage):
    client = Client(stage)
    client.call("write_file", path="small", data="x" * 1000)
    compare(f"Start to exit of {PROGRAM}, and file methods on 1 kB", "ms", {
        "bare": lambda: float(stage.run(sys.executable, "-Sc", BARE).split()[0]),
        **{f"exec, {name}": client.timer("exec", command=[PROGRAM], **narrowing) for name, narrowing in NARROWINGS.items()},
        "read_file": client.timer("read_file", path="small"), "write_file": client.timer("write_file", path="small", data="x" * 1000)})
    compare("CPU time for it, in all of sandy-net's processes", "ms", {
        "bare": lambda: float(stage.run(sys.executable, "-Sc", BARE).split()[1]),
        **{f"exec, {name}": client.cpu_timer("exec", command=[PROGRAM], **narrowing) for name, narrowing in NARROWINGS.items()}})
    client.close()


def many_calls(stage):
    leftovers(stage, "plain")
    leftovers(stage, "both")
