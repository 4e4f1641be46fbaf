"""Start-up and bulk throughput, as an ordinary user, with the contenders taking turns."""
import json
import statistics
import subprocess

from name_server import NameServer
from web import Web
from world import World

BUBBLEWRAP = "bwrap --unshare-all --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp true"
BULK_BYTES = 1 << 30
ROUNDS = 7


def report(title, unit, samples):
    """The first contender is the baseline."""
    print(f"\n{title}")
    baseline = statistics.median(next(iter(samples.values())))
    for name, values in samples.items():
        low, median, high = statistics.quantiles(values, n=4)
        print(f"  {name:22}{median:8.1f} {unit}   quartiles {low:.1f} to {high:.1f}   ratio {median / baseline:.2f}")


def take_turns(contenders, measure):
    samples = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, command in contenders.items():
            samples[name] += measure(command)
    return samples


def main():
    world = World()
    NameServer(world)
    with open(Web(world).files / "bulk", "wb") as bulk:
        bulk.truncate(BULK_BYTES)
    home, work = world.folder("home"), world.folder("home/project")

    def run(*command):
        return subprocess.check_output(world.as_user(command), cwd=work, env={"PATH": world.path, "HOME": home},
                                       stdin=subprocess.DEVNULL, text=True, timeout=120)

    def milliseconds(command):
        run("hyperfine", "-N", "--style=none", "--warmup=3", "--runs=30", "--export-json", home / "times", command)
        return [1000 * seconds for seconds in json.loads((home / "times").read_text())["results"][0]["times"]]

    def throughput(command):
        return [float(run(*command.split(), "-fsS", "-o/dev/null", "-w%{speed_download}", "web.test/bulk")) / 2**20]

    run("git", "init", "-q")
    report("Start to exit of `true`", "ms", take_turns(
        {"bubblewrap": BUBBLEWRAP, "sandy-net": "sandy-net run true"}, milliseconds))
    jailed = "sandy-net run --allow web.test curl"
    report("One download of 1 GiB", "MiB/s", take_turns(
        {"direct": "curl", "sandy-net CONNECT": f"{jailed} -p", "sandy-net HTTP": jailed,
         "sandy-net capture": f"{jailed} --noproxy *"}, throughput))


main()
