"""The measures of docs/performance.md. Arguments name the ones to take; by default all."""
import subprocess
import sys
from pathlib import Path

from calls import calls, many_calls
from command_rules import refusals, rules
from inspected import inspected_connections, inspected_requests, inspected_start
from large_trees import large_cache, large_exit, large_launch
from launch import idle, start
from page import page
from record import flood, record
from python_library import python
from environments import enter
from other_backends import backends
from stage import PROXY, ROUNDS, Shell, Stage, compare, report
from tunnels import bulk, connections, download, memory
from typescript_library import typescript
from work import unpacking, work

SOURCE = Path(__file__).parents[2]


def make_repository(stage, name, files):
    """Ten files to a folder, and the folders four deep."""
    top = stage.world.folder(f"home/{name}")
    for number in range(files):
        folder = top.joinpath(*f"{number // 10:04}")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"file{number % 10}.c").write_text("x" * 1000)
    stage.world.give_to_user(top)
    stage.run("git", "init", "-q", cwd=top)
    return top


def inspection(stage):
    inspected_requests(stage)
    bare, jail, peer = Shell(stage), stage.jail("--inspect"), f"{PROXY}:{stage.peer('mitmproxy')[1]}"
    compare("One inspected download", "MiB/s", {
        "direct TLS": download(bare, "https://web.test/bulk"), "sandy-net": download(jail, "https://web.test/bulk"),
        "mitmproxy": download(bare, f"-k --http1.1 -r 0-99999999 https://{peer}/bulk")})
    bare.close(), jail.close()


def overlay(stage):
    for files in (10_000, 100_000):
        top = make_repository(stage, f"listed{files}", files)
        compare(f"Start to exit of `true` with --overlay, among {files} files", "ms", {
            "sandy-net": stage.timer("sandy-net run true", 5, top), "sandy-net --overlay": stage.timer("sandy-net run --overlay true", 5, top)})
    for files in (1_000, 10_000):
        plain, jailed = (make_repository(stage, f"{name}{files}", files) for name in ("plain", "jailed"))
        for top, under in ((plain, []), (jailed, ["sandy-net", "run", "--overlay", "--"])):
            stage.run("sh", "-c", "for f in */*/*/*/*; do seq -f \"line %g of $f\" 100 >$f; done; git add .", cwd=top)
            stage.run(*under, "sh", "-c", "find . -name '*.c' -exec sed -i '30s/$/ edited/;70d' {} +", cwd=top)
        compare(f"Showing {files} changed files of 100 lines", "ms", {
            "git diff": stage.timer("git diff", 3, plain), "sandy-net diff": stage.timer("sandy-net diff", 3, jailed)})
        report("Applying them", "ms", {"sandy-net apply": [stage.timer("sandy-net apply", 1, jailed)()]})


def log(stage):
    def usage(option):
        report = stage.run("sh", "-c", f"/usr/bin/time -f '%U %S %M' sandy-net {option} ../long.log 2>&1 >/dev/null").split()[-3:]
        return float(report[0]) + float(report[1]), int(report[2]) / 1024

    subprocess.run([sys.executable, SOURCE / "tests/bench/long_log.py", stage.home / "long.log", "1000000"], check=True)
    options = ["log", "log --json", "log --csv", "log --summary", "log --runs", "log --ocsf", "log --verify", "report -o ../report.html"]
    samples = {option: [usage(option) for _ in range(min(ROUNDS, 3))] for option in options}
    for column, (title, unit) in enumerate([("CPU time for a million records", "s"), ("Peak memory for them", "MiB")]):
        report(title, unit, {option: [sample[column] for sample in taken] for option, taken in samples.items()})


MEASURES = {measure.__name__: measure for measure in (start, bulk, connections, inspection, memory, unpacking, work, overlay, log, page,
                                                      record, flood, calls, many_calls, python, typescript,
                                                      enter, backends, refusals, rules, large_launch, large_exit, large_cache, idle,
                                                      inspected_start, inspected_connections)}
chosen = [MEASURES[name] for name in sys.argv[1:] or MEASURES]
the_stage = Stage()
for measure in chosen:
    measure(the_stage)
