"""Finding the processes of a run, and looking into them."""
from pathlib import Path

from world import wait_for


def child_named(supervisor, name):
    children = Path(f"/proc/{supervisor}/task/{supervisor}/children").read_text().split()
    [found] = [int(pid) for pid in children if Path(f"/proc/{pid}/comm").read_text() == f"sandy-net-{name}\n"]
    return found


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "gone"


def await_end(pid):
    wait_for(lambda: state_of(pid) in ("gone", "Z"), f"process {pid} to end")


def memory_of(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if line.split()[1].startswith("rw") and end - start <= 64 << 20:
                memory.seek(start)
                yield memory.read(end - start)
