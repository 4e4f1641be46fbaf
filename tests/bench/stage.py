"""Where the benchmark runs, the contenders that it runs there, and how it reports."""
import json
import os
import resource
import statistics
import subprocess
from pathlib import Path

from name_server import NameServer
from web import Web
from world import ORIGIN, World

ROUNDS = int(os.environ.get("SANDY_BENCH_ROUNDS", 5))
BUBBLEWRAP = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true"
BULK_BYTES = 1 << 30
PROXY = "127.0.0.1"
PEERS = {  # port, command, configuration
    "haproxy": (3001, "haproxy -db -f conf", "global\n maxconn 6000\ndefaults\n mode tcp\n option splice-request\n option splice-response\n"
                f" timeout connect 9s\n timeout client 99s\n timeout server 99s\nlisten one\n bind {PROXY}:3001\n server web {ORIGIN}:80\n"),
    "tinyproxy": (3002, "tinyproxy -d -c conf", f"Port 3002\nListen {PROXY}\nMaxClients 500\nLogLevel Critical\nTimeout 99\n"),
    "squid": (3003, "squid -N -f conf", f"http_port {PROXY}:3003\nhttp_access allow all\ncache deny all\naccess_log none\n"
              "cache_log /dev/null\npid_filename none\npinger_enable off\n"),
    "mitmproxy": (3004, f"mitmdump -qk -p 3004 --listen-host {PROXY} -m reverse:https://web.test --set stream_large_bodies=1m", ""),
    "relay": (3005, f"relay 3005 {ORIGIN}", ""),
    "CONNECT relay": (3006, f"relay 3006 {ORIGIN} connect", ""),
}


def compare(title, unit, contenders, rounds=ROUNDS):
    """Each contender is a function that returns one sample. They take turns, and the first is the baseline."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, measure in contenders.items():
            samples[name].append(measure())
    report(title, unit, samples)


def report(title, unit, samples):
    print(f"\n{title}")
    baseline = statistics.median(next(iter(samples.values())))
    for name, values in samples.items():
        median = statistics.median(values)
        print(f"  {name:26}{median:10.2f} {unit:6} from {min(values):.2f} to {max(values):.2f}   ratio {median / baseline:.2f}", flush=True)


def tasks_of(process):
    return Path(f"/proc/{process.pid}/task").iterdir()


def cpu_seconds(process):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks_of(process)) / 1e9


def kibibytes(process):
    """The proportional set size of a process and its children, such as the supervisor and init."""
    pids = [process.pid, *(pid for task in tasks_of(process) for pid in (task / "children").read_text().split())]
    return sum(int(Path(f"/proc/{pid}/smaps_rollup").read_text().partition("\nPss:")[2].split()[0]) for pid in pids)


class Shell:
    """A shell that lasts, in a jail or not, so that a measure holds no launch."""

    def __init__(self, stage, *under, cwd=None):
        self.process = stage.start(*under, "sh", cwd=cwd)
        self.say("echo")

    def say(self, command):
        """Returns the first line of the output."""
        print(f"{command} || exit", file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"{command} failed"
        return line

    def close(self):
        self.process.communicate(timeout=60)


class Stage:
    def __init__(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
        self.world = World()
        Path("/proc/sys/net/ipv4/tcp_tw_reuse").write_text("1")
        NameServer(self.world)
        self.web = Web(self.world)
        with open(self.web.files / "bulk", "wb") as bulk:
            bulk.truncate(BULK_BYTES)
        with open("/etc/hosts", "a") as hosts:  # or the name server, which is in Python, would be measured
            hosts.write(f"{ORIGIN} web.test\n")
        self.home, self.work = self.world.folder("home"), self.world.folder("home/project")
        self.env = {"PATH": self.world.path, "HOME": self.home, "SSL_CERT_FILE": self.web.ca}
        self.run("git", "init", "-q")
        (self.home / ".srt-settings.json").write_text(json.dumps({
            "network": {"allowedDomains": ["web.test"], "deniedDomains": []}, "filesystem": {"denyRead": [], "allowWrite": ["."], "denyWrite": []}}))
        self.srt = self.world.folder("srt") / "node_modules/.bin/srt"
        subprocess.run(["mount", "--bind", self.world.build / "srt", self.world.root / "srt"], check=True)
        self.srt_work = self.world.folder("home/for-srt")
        self.peers = {}

    def start(self, *command, cwd=None):
        return subprocess.Popen(self.world.as_user(command), cwd=cwd or self.work, env=self.env,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, *command, cwd=None):
        process = self.start(*command, cwd=cwd)
        output = process.communicate(timeout=300)[0]
        assert process.returncode == 0, command
        return output

    def jail(self, *options):
        return Shell(self, "sandy-net", "run", "--allow", "web.test", *options)

    def srt_jail(self):
        return Shell(self, self.srt, cwd=self.srt_work)

    def peer(self, name):
        """Returns its process and its port."""
        port, command, configuration = PEERS[name]
        if name not in self.peers:
            folder = self.world.root / name
            folder.mkdir(exist_ok=True)
            (folder / "conf").write_text(configuration)
            self.peers[name] = self.world.serve(command.split(), (PROXY, port), folder)
        return self.peers[name], port

    def stop_peers(self):
        while self.peers:
            process = self.peers.popitem()[1]
            process.kill()
            process.wait()

    def timer(self, command, runs, cwd=None, prepare="true", figures=("median",)):
        """A contender: the median milliseconds of a command, or the sum of other figures of hyperfine."""
        def measure():
            self.run("hyperfine", "-N", "--style=none", f"--runs={runs}", f"--prepare={prepare}",
                     "--export-json", self.home / "times", command, cwd=cwd)
            [result] = json.loads((self.home / "times").read_text())["results"]
            return 1000 * sum(result[figure] for figure in figures)
        return measure
