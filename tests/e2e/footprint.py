"""What a process and all below it hold, for telling whether calls leave anything behind."""
import os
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


def footprint(pid):
    while True:
        pids = family(pid)
        try:
            return Footprint(len(pids), sum(len(os.listdir(f"/proc/{each}/fdinfo")) for each in pids),
                             sum(Path(f"/proc/{each}/mountinfo").read_text().count("\n") for each in pids), sum(map(kibibytes_of, pids)))
        except (OSError, IndexError):  # one has ended
            if family(pid) == pids and all("\nRssAnon:" in Path(f"/proc/{each}/status").read_text() for each in pids):
                raise
