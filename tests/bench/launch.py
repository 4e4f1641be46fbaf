"""A launch in an empty project, and the memory of a jail that does nothing."""
from pathlib import Path

from stage import BUBBLEWRAP, compare, report, tasks_of

JAILS = 10


def start(stage):
    layer = stage.world.folder("floor")
    compare("Start to exit of `true`", "ms", {
        "bubblewrap": stage.timer(BUBBLEWRAP, 30),
        "sandy-net": stage.timer("sandy-net run true", 30),
        "its CPU time": stage.timer("sandy-net run true", 30, figures=("user", "system")),
        "the kernel's part alone": stage.timer(f"launch_floor {layer} true", 30, prepare=(
            f"sh -c 'cd {layer}; chmod -R u+rwx .; rm -rf work; mkdir -p upper work'")),
        "sandy-net --version": stage.timer("sandy-net --version", 30),
        "srt": stage.timer(f"{stage.srt} true", 2)})


def mebibytes(shells, *fields):
    """Of each shell's process and its children, which for a jail are the supervisor, the file guard and init."""
    processes = [shell.process for shell in shells]
    pids = [process.pid for process in processes]
    pids += [pid for process in processes for task in tasks_of(process) for pid in (task / "children").read_text().split()]
    lines = [line.split() for pid in pids for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()]
    return sum(int(line[1]) for line in lines if line[0][:-1] in fields) / 1024


def idle(stage):
    if not stage.world.is_root:
        return print("\nMemory is left out: only root can see it in a process that is not dumpable")
    jails, srt = [stage.jail()], stage.srt_jail()
    sizes = {"sandy-net": mebibytes(jails, "Pss"), "without mapped files": mebibytes(jails, "Pss_Anon", "Pss_Shmem")}
    jails += [stage.jail() for _ in range(JAILS - 1)]
    sizes |= {f"each of {JAILS} jails": mebibytes(jails, "Pss") / JAILS, "srt": mebibytes([srt], "Pss")}
    report("Idle memory (PSS)", "MiB", {name: [size] for name, size in sizes.items()})
    for shell in (*jails, srt):
        shell.close()
