"""Connections that reach the proxy together, which it handles in batches."""
import contextlib
import os
import signal
import socket

from box import finish
from world import ORIGIN, PATIENCE


@contextlib.contextmanager
def stopped(process):
    """What arrives meanwhile is there all at once."""
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    try:
        yield
    finally:
        process.send_signal(signal.SIGCONT)


def test_each_connection_is_put_down_to_its_own_process(box):
    """The paths are too long for one answer of init. A connection's port tells who made it."""
    folder = "/".join(["d" * 250] * 8)
    names = "abcdef"
    (box.work / "client").write_text(f"""
        connect() {{
            printf . >&3; read -N1 -u3
            for i in 0 1 2 3; do exec {{fd}}<>/dev/tcp/{ORIGIN}/$((10 * BASHPID + i)); done
            printf . >&3; read -u$fd
        }}
        echo $$ >$1.pid
        connect & connect; wait""")
    box.prepare(f"mkdir -p {folder}; for name in {' '.join(names)}; do cp /bin/bash {folder}/$name; done")
    ours, theirs = socket.socketpair()  # a pipe would be relayed by the supervisor
    with ours, theirs, ours.makefile("rb") as said:
        ours.settimeout(PATIENCE)
        process = box.start("sh", "-c", f"exec 3<&0; for name in {' '.join(names)}; do {folder}/$name client $name & done; wait", stdin=theirs)
        said.read(2 * len(names))
        with stopped(process):
            ours.sendall(b"." * 2 * len(names))
            said.read(2 * len(names))
        finish(process)
    programs = {int((box.work / f"{name}.pid").read_text()): f"{box.work}/{folder}/{name}" for name in names}
    denials = box.log(verdict="deny")
    assert len(denials) == 8 * len(names) and all(record["pid"] == record["port"] // 10 for record in denials)
    assert all(record["exe"] == programs[record.get("ppid", record["pid"])] for record in denials)
    assert sum("ppid" in record for record in denials) == 4 * len(names)
