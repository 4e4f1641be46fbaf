"""What a process and all below it hold, for telling whether calls leave anything behind."""
import contextlib
import os
import time
from collections import namedtuple
from pathlib import Path

Footprint = namedtuple("Footprint", "processes descriptors mounts kibibytes")


def family(pid):
    """Those that end meanwhile may be left out."""
    try:
        children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    except (FileNotFoundError, ProcessLookupError):
        return []
    return [pid, *(each for child in children for each in family(child))]


def kibibytes_of(pid, field="RssAnon"):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"\n{field}:")[2].split()[0])


def measure(pid):
    pids = family(pid)
    return Footprint(len(pids), sum(len(os.listdir(f"/proc/{each}/fdinfo")) for each in pids),
                     sum(Path(f"/proc/{each}/mountinfo").read_text().count("\n") for each in pids), sum(map(kibibytes_of, pids)))


def footprint(pid):
    """Tries again while a process ends under it."""
    for _ in range(1000):
        with contextlib.suppress(OSError, IndexError):
            return measure(pid)
        time.sleep(0.01)
    return measure(pid)
