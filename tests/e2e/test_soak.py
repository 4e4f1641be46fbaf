"""Many connections of all kinds, good and bad, through one jail. tests/stress/traffic/ makes them."""
import contextlib
import json
import os
import socket
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest

from box import KEPT_DESCRIPTORS, descriptors_of
from stress import IS_FULL, Ledger, amount
from world import ORIGIN, wait_for

CONNECTIONS = amount(5_000, 200_000)
ORIGIN_PORT, PARENT_PORT = 7000, 7001
OPTIONS = ["--allow", "web.test,far.test,*.ok.test", "--log-size", "1G", "--quiet",
           "--upstream-proxy", f"{ORIGIN}:{PARENT_PORT}", "--no-proxy", "web.test,ok.test"]

# What a client may see while all is well. A captured connection can only be reset.
HEALTHY_OUTCOMES = {"denied": {"403"}, "origin-reset": {"broken", "502"}, "bad-name": {"502"}}


@pytest.fixture(scope="module", autouse=True)
def echo_server(world):
    with world.internet():
        server = world.serve(["traffic", "origin", ORIGIN_PORT], (ORIGIN, ORIGIN_PORT), world.folder("traffic"))
    yield
    server.kill()
    server.wait()


@pytest.fixture
def log_disk(box):
    folder = box.folder / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1G", "log", folder], check=True)
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextlib.contextmanager
def no_space_on(disk):
    def resize(blocks):
        return subprocess.run(["mount", "-o", f"remount,nr_blocks={blocks}", "--options-mode=ignore", disk]).returncode == 0

    size = os.statvfs(disk).f_blocks
    wait_for(lambda: resize(size - os.statvfs(disk).f_bfree), "a moment in which the log does not grow")
    yield
    assert resize(size)


@contextlib.contextmanager
def few_descriptors(box, process):
    def limit(soft):
        box.prepare(f"prlimit --pid {process.pid} --nofile={soft}:")

    limit(descriptors_of(process) + 24)
    yield
    limit("$(ulimit -Hn)")


@contextlib.contextmanager
def restarting_parent(box):
    """A parent proxy that is killed every 200 connections, and started again."""
    def keep_restarting():
        while not is_over.is_set():
            with box.world.internet():
                parent = box.spawn(["traffic", "parent", PARENT_PORT, 200], stdout=None, stderr=None)
            while parent.poll() is None and not is_over.wait(0.01):
                pass
            parent.kill()

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((ORIGIN, PARENT_PORT)) == 0

    is_over = threading.Event()
    restarter = threading.Thread(target=keep_restarting)
    restarter.start()
    try:
        wait_for(listens, "the parent proxy")
        yield
    finally:
        is_over.set()
        restarter.join()


class Soak:
    def __init__(self, box, shell):
        self.box, self.shell = box, shell
        self.denials = 0

    def mix(self, share, host="web.test", also=(), bad_names="dead" if IS_FULL else "nx"):
        """Makes a share of the connections, and returns how often each outcome came up for the sound ones."""
        count = int(CONNECTIONS * share)
        assert self.shell.can(f"BAD_NAMES={bad_names} traffic mix {host} {ORIGIN_PORT} {count} >outcomes")
        outcomes = {tuple(key.split("/")): times for key, times in json.loads((self.box.work / "outcomes").read_text()).items()}
        assert sum(outcomes.values()) == count
        sound, unexpected = Counter(), {}
        for (kind, door, outcome), times in outcomes.items():
            expected = {"broken"} if door == "capture" and kind in HEALTHY_OUTCOMES else HEALTHY_OUTCOMES.get(kind, {"ok"})
            if outcome not in expected | set(also):
                unexpected[kind, door, outcome] = times
            self.denials += times if kind == "denied" and outcome in expected else 0
            sound[outcome] += times if kind == "small" else 0
        print(count, "connections; the small ones:", dict(+sound))
        assert not unexpected
        return sound

    def resident_kib(self):
        return int(Path(f"/proc/{self.shell.process.pid}/status").read_text().partition("RssAnon:")[2].split()[0])


def logged_denials(log):
    with log.open() as lines:
        # A full disk tears the line that it cuts.
        records = (json.loads(line) for line in lines if '"verdict":"deny"' in line and line.endswith('"}\n'))
        return sum(record.get("count", 1) for record in records if record["kind"] == "net")


def test_soak(box, log_disk):
    log = log_disk / "audit.log"
    box.env["RES_OPTIONS"] = "timeout:2"  # for the dead names
    box.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"  # freed memory would look like growth
    ledger = Ledger(box)
    with box.shell(*OPTIONS, "--audit-log", log, under=ledger.prefix) as shell:
        soak = Soak(box, shell)
        idle = descriptors_of(shell.process)
        soak.mix(0.2, bad_names="dead")
        blocks, resident = ledger.held("supervisor"), soak.resident_kib()

        with restarting_parent(box):
            seen = soak.mix(0.15, "far.test", also=["502", "503", "broken", "ended early"])
        assert seen["ok"] and seen["502"]
        with no_space_on(log_disk):
            assert soak.mix(0.1, also=["503", "broken"])["503"]
        with few_descriptors(box, shell.process):
            seen = soak.mix(0.15, also=["503", "408", "broken"])
        assert seen["ok"] and seen["503"]
        soak.mix(0.4)

        wait_for(lambda: descriptors_of(shell.process) <= idle + KEPT_DESCRIPTORS, "the descriptors to be closed")
        print("descriptors", idle, descriptors_of(shell.process), "blocks", blocks, ledger.held("supervisor"), "KiB", resident, soak.resident_kib())
        # Each new kind of failure gets an entry in the log's tables.
        wait_for(lambda: ledger.held("supervisor") <= blocks + 300, "the memory to be freed")
        assert soak.resident_kib() <= resident + 16 * 1024

    assert shell.result.returncode == 0
    assert logged_denials(log) == soak.denials > CONNECTIONS / 6
    assert box.outside(["sandy-net", "log", "--verify", log]).returncode == 0


def test_a_flood_does_not_starve_a_tunnel(box):
    box.ok("--allow", "web.test", "traffic", "flood", "web.test", ORIGIN_PORT)
