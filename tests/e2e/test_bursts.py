"""Connections that reach the proxy together, which it handles in batches."""
import contextlib
import os
import signal
import socket

from box import finish
from wire import via_connect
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
    """The paths are too long for one answer of init. A connection's port, and a look-up's name, tell who made it."""
    folder = "/".join(["d" * 250] * 8)
    names = "abcdef"
    (box.work / "client").write_text(f"""
        connect() {{
            printf . >&3; read -N1 -u3
            for i in 0 1 2 3; do exec {{fd}}<>/dev/tcp/{ORIGIN}/$((10 * BASHPID + i)); done
            exec 4<>/dev/udp/127.0.0.1/53
            printf '\\7\\7\\1\\0\\0\\1\\0\\0\\0\\0\\0\\0\\5p%04d\\0\\0\\1\\0\\1' $BASHPID >&4
            printf . >&3; read -u$fd; read -N1 -u4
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
    denials, look_ups = box.log(kind="net", verdict="deny"), box.log(kind="dns")
    assert len(denials) == 8 * len(names) and all(record["pid"] == record["port"] // 10 for record in denials)
    assert len(look_ups) == 2 * len(names) and all(record["host"] == f"p{record['pid']:04}" for record in look_ups)
    assert all(record["exe"] == programs[record.get("ppid", record["pid"])] for record in denials + look_ups)
    assert sum("ppid" in record for record in denials) == 4 * len(names)


def connect_together(jail, origin, count):
    assert via_connect(jail, "web.test", origin.port)[1] == 200  # so that the name is known
    with stopped(jail.process):
        clients = [jail.connect() for _ in range(count)]
        for client in clients:
            client.sendall(b"CONNECT web.test:%d HTTP/1.1\r\n\r\n" % origin.port)
    return [client.response().status for client in clients]


def verify(box, log):
    return box.outside(["sandy-net", "log", "--verify", log])


def test_when_the_log_fills_in_a_burst_only_those_pass_that_it_holds(box, origin):
    log = box.home / "own.log"
    with box.jail("--allow", "web.test", "--audit-log", log) as jail:
        box.prepare(f"prlimit --pid {jail.process.pid} --fsize={log.stat().st_size + 3000}:unlimited")
        statuses = connect_together(jail, origin, 40)
        whole_lines = [line for line in log.read_text().splitlines() if line.endswith('"}')]
        assert set(statuses) == {200, 503} and sum('"op":"open"' in line for line in whole_lines) == 1 + statuses.count(200)
        box.prepare(f"prlimit --pid {jail.process.pid} --fsize=unlimited")
        assert via_connect(jail, "web.test", origin.port)[1] == 200
    result = verify(box, log)
    assert result.returncode == 0 and "could not be written" in result.stdout


def test_a_burst_keeps_to_the_size_of_a_log_file_and_loses_no_record(box, origin):
    log, size = box.home / "own.log", 64 << 10
    with box.jail("--allow", "web.test", "--audit-log", log, "--log-size", size, "--log-keep", 20) as jail:
        assert connect_together(jail, origin, 220) == [200] * 220
    files = [file.read_text() for file in box.home.glob("own.log*")]
    assert len(files) > 1 and all(len(text) - len(text.splitlines(True)[-1]) < size for text in files)
    assert [sum(text.count(f'"op":"{op}"') for text in files) for op in ("open", "close")] == [221, 221]
    assert verify(box, log).returncode == 0
