"""What the record of programs and changes costs, and what a flood leaves in the log."""
import json
import subprocess
from pathlib import Path

from stage import ROUNDS, compare

SOURCE = Path(__file__).parents[2]
PROGRAMS, FILES = 100_000, 300_000
FLOOD = f"""curl -s first.test
mkdir out; for folder in $(seq {FILES // 1000}); do mkdir out/$folder; (cd out/$folder; seq 1000 | xargs touch); done
seq {PROGRAMS} | xargs -P2 -n1 /bin/true
curl -s last.test"""


def record(stage):
    def each(title, command, runs, rounds, prepare="true"):
        compare(title, "ms", {f"--record {value}": stage.timer(f"sandy-net run --record {value} {command}", runs, top, prepare)
                              for value in ("none", "programs,changes", "args,reads")}, rounds)

    top = stage.world.folder("home/recorded")
    subprocess.run(["cp", "-r", SOURCE / "base", top], check=True)
    each("Compiling base/", "sh -c 'cc -O2 -D_GNU_SOURCE -I. -c base/*.c'", 1, 4 * ROUNDS)
    each("Start to exit of `true`", "true", 20, 2 * ROUNDS)
    each("Starting 1,000 programs", "sh -c 'seq 1000 | xargs -n1 /bin/true'", 1, ROUNDS)
    each("Making 10,000 files", "sh -c 'cd many; seq 10000 | xargs touch'", 1, ROUNDS, "sh -c 'rm -rf many; mkdir many'")


def flood(stage):
    log, peak = stage.home / "flood.log", stage.home / "peak"
    stage.run("/usr/bin/time", "-f", "%M", "-o", peak, "sandy-net", "run", "--quiet", "--record", "args", "--audit-log", log,
              "-c", FLOOD, cwd=stage.world.folder("home/flooded"))
    records = [json.loads(line) for line in log.read_text().splitlines()]

    def total(**wanted):
        return sum(each.get("count", 1) for each in records if wanted.items() <= each.items())

    counted = total(kind="exec", exe="/usr/bin/true"), total(kind="change"), total(verdict="deny")
    print(f"\nThe log of {PROGRAMS} programs, {FILES} files and 2 denials")
    print(f"  {len(records)} records in {log.stat().st_size >> 10} KiB, which count {counted}")
    print(f"  the largest process took {int(peak.read_text()) >> 10} MiB", flush=True)
    assert counted == (PROGRAMS, FILES, 2)
