"""A log that can be relied on: chains, numbers, rotation and floods."""
import hashlib
import json
import re
import signal

import pytest

from box import finish
from wire import via_connect
from world import wait_for

DENIALS = "curl -s 'http://host[1-{}].test/' >/dev/null"
SMALL = ["--log-size", "64K", "--log-keep", "1"]


def verify(box, *files):
    return box.outside(["sandy-net", "log", "--verify", *files])


def read(box, *options):
    return [json.loads(line) for line in box.outside(["sandy-net", "log", "--json", *options]).stdout.splitlines()]


def test_the_first_record(box):
    env = {"USER": "tester", "HTTPS_PROXY": "http://me:hunter2hunter2@parent.test:3128", "TOKEN": "hunter3hunter3"}
    box.ok("--allow", "a.test", "--deny", "b.test", "--env", "KEY=hunter4", "--secret", "TOKEN=a.test",
           "--secret-command", "TOKEN=echo hunter5hunter5", "--", "true", "--password=hunter6", env=env)
    start = box.log()[0]
    assert {"user": "tester", "uid": box.world.uid, "exe": "true", "path": str(box.work), "number": 1, "level": "standard"}.items() <= start.items()
    assert {"allow": ["a.test"], "deny": ["b.test"], "env": ["KEY"], "parent": "parent.test:3128"}.items() <= start["policy"].items()
    assert "hunter" not in str(start)


def test_the_chain_is_as_the_manual_says(box):
    box.ok("--audit-log", "own.log", "-c", DENIALS.format(2))
    previous = ""
    for number, line in enumerate((box.work / "own.log").read_text().splitlines(), 1):
        previous = hashlib.sha256((previous + line.rpartition(',"hash":')[0]).encode()).hexdigest()[:32]
        assert (json.loads(line)["seq"], json.loads(line)["hash"]) == (number, previous)


@pytest.mark.parametrize("damage, status, finding", [
    ("", 0, "intact: 15 records of 3 runs"),
    ("7s/host1/hostX/", 1, r"own.log:7: run \w+: record 2 has been edited"),
    ("7s/,.seq.*/}/", 1, r"own.log:7: .* record 2 has been edited"),
    ("15s/{/[/", 1, r"own.log:15: a record has been edited"),
    ("7,10s/$/x/", 1, r"own.log:7: a record has been edited"),
    ("11,15s/,.seq.*/}/", 1, r"own.log:11: .*without a chain"),
    ("7d", 1, r"own.log:7: .* record 2 is missing"),
    ("6d", 1, r"own.log:6: .* record 1 is missing"),
    ("7{h;d};8G", 1, r"own.log:7: .* record 2 is reordered"),
    ("7p", 1, r"own.log:8: .* repeated"),
    ("6,10d", 1, "run number 2 is missing"),
    ("1,5d", 1, "run number 1 is missing"),
    ("14,15d", 0, r"unfinished: run \w+: .*intact up to record 3"),
])
def test_verify(box, damage, status, finding):
    for _ in range(3):
        box.ok("--audit-log", "own.log", "--record", "none", "-c", DENIALS.format(3))
    box.prepare(f"sed -i '{damage}' own.log")
    result = verify(box, "own.log")
    assert result.returncode == status and re.search(finding, result.stdout.splitlines()[0]), result.stdout


def test_a_killed_run_is_unfinished_and_a_failed_one_is_whole(box):
    assert box.run("--write", "absent", "true").returncode == 125
    process = box.start("-c", "echo; sleep 60")
    process.stdout.readline()
    process.send_signal(signal.SIGKILL)
    process.wait()
    result = verify(box)
    assert result.returncode == 0 and result.stdout.count("unfinished: run") == 1


def test_runs_share_a_log_through_rotations(box, web):
    script = "curl -sH 'Connection: close' 'http://web.test/[1-150]' >/dev/null"
    runs = [box.start("--log-size", "64K", "--log-keep", "30", "--allow", "web.test", "-c", script) for _ in range(6)]
    assert [finish(run).returncode for run in runs] == [0] * 6
    records = read(box)
    assert sum(record["op"] == "open" for record in records) == 900
    assert [record["number"] for record in records if record["op"] == "start"] == [1, 2, 3, 4, 5, 6]
    assert verify(box).stdout.startswith("intact")
    files = sorted(box.home.glob(".sandy/sandboxes/*/audit.log*"))
    assert verify(box, *files).stdout.startswith("intact") and verify(box, files[0]).returncode == 0
    files[3].unlink()
    assert verify(box).returncode == 1


def test_size_is_bounded_and_numbers_go_on(box, web):
    box.ok(*SMALL, "--allow", "web.test", "-c", "curl -sH 'Connection: close' 'http://web.test/[1-600]' >/dev/null")
    box.ok(*SMALL, "true")
    files = list(box.home.glob(".sandy/sandboxes/*/audit.log*"))
    assert len(files) == 2 and all(file.stat().st_size < 66 << 10 and file.stat().st_mode & 0o777 == 0o600 for file in files)
    result = verify(box)
    assert result.returncode == 0 and "rotated away" in result.stdout and read(box, "--run", "last")[0]["number"] == 2


@pytest.mark.parametrize("flood", ["http://flood.test/[1-3000]", "http://flood[1-3000].test/"])
def test_a_flood_is_counted_and_pushes_nothing_out(box, flood):
    box.ok(*SMALL, "-c", f"curl -s http://evidence.test/ '{flood}' >/dev/null")
    records = read(box)
    assert (records[0]["op"], read(box, "--kind", "net")[0]["host"]) == ("start", "evidence.test") and len(records) < 100
    for log in (records, box.log("violations.log")):
        assert sum(record.get("count", 1) for record in log if record.get("verdict") == "deny") == 3001
    assert verify(box).returncode == 0


def test_records_that_could_not_be_written_are_reported(box, origin):
    with box.jail("--allow", "web.test") as jail:
        box.prepare(f"prlimit --pid {jail.process.pid} --fsize=2000:unlimited")
        while via_connect(jail, "web.test", origin.port)[1] == 200:
            pass
        assert via_connect(jail, "denied.test", 80)[1] == 403
        box.prepare(f"prlimit --pid {jail.process.pid} --fsize=unlimited")
        assert via_connect(jail, "web.test", origin.port)[1] == 200
    assert [record["count"] for record in read(box, "--host", "denied.test")] == [1]
    result = verify(box)
    assert result.returncode == 0 and "could not be written" in result.stdout


def test_a_record_that_lacks_only_its_newline_counts_once(box):
    log = box.home / "own.log"
    with box.shell("--audit-log", log) as shell:
        assert shell.can("for _ in $(seq 10); do /bin/true; done")  # from here on, process numbers have two digits
        before = log.stat().st_size
        assert not shell.can("curl -s https://a.test/")
        box.prepare(f"prlimit --pid {shell.process.pid} --fsize={2 * log.stat().st_size - before - 1}:")
        assert not shell.can("curl -s https://b.test/")
        assert log.read_text().endswith('"}')
        box.prepare(f"prlimit --pid {shell.process.pid} --fsize=unlimited")
        assert not shell.can("curl -s https://c.test/")
    assert [(record["host"], record.get("count", 1)) for record in read(box, "--denied", log)] == [(f"{name}.test", 1) for name in "abc"]
    assert verify(box, log).returncode == 0


def test_a_log_in_the_workspace_is_out_of_reach_also_when_rotated(box):
    options = ["--audit-log", "logs/own.log", *SMALL, "--log-keep", "2"]
    box.prepare("mkdir logs; yes | head -c 70000 >logs/own.log")
    attempts = [f"{verb} logs/own.log{age}" for verb in ("echo >>", "rm", "mv -t /tmp") for age in ("", ".1")]
    box.assert_refused([*attempts, "echo >logs/own.log.2", "mv logs moved"], *options)
    assert (box.work / "logs/own.log.1").stat().st_size == 70000 and verify(box, "logs/own.log").returncode == 0


def test_no_run_rotates_a_log_that_another_jail_guards(box):
    options = ["--audit-log", "own.log", *SMALL]
    with box.shell(*options) as first:
        first.can("curl -s http://evidence.test/")
        box.prepare("yes '' | head -c 70000 >>own.log")
        assert "keeps growing" in box.run(*options, "true").stderr
    assert read(box, "--audit-log", "own.log", "--host", "evidence.test") and verify(box, "own.log").returncode == 0


def test_no_history_can_be_planted_where_a_reader_looks(box):
    box.assert_refused([f"echo >own.log.{age}" for age in range(1, 5)], "--audit-log", "own.log", *SMALL)
    box.prepare("mkfifo own.log.1")
    assert read(box, "--audit-log", "own.log")


def test_numbers_go_on_when_their_runs_are_rotated_away(box, web):
    with box.shell(*SMALL, "--allow", "web.test") as busy, box.shell(*SMALL):
        box.ok(*SMALL, "true")
        busy.can("curl -sH 'Connection: close' 'http://web.test/[1-400]' >/dev/null")
        box.ok(*SMALL, "true")
    assert [record["number"] for record in read(box) if record.get("op") == "start"] == [4] and verify(box).returncode == 0


def test_counts_are_written_while_the_run_lasts(box):
    with box.shell() as shell:
        shell.can("curl -s 'http://flood.test/[1-40]' >/dev/null")
        wait_for(lambda: sum(record.get("count", 1) for record in box.log(host="flood.test")) == 40, "all of the count")


def test_learn_says_what_it_cannot_know(box, web):
    box.ok(*SMALL, "--level", "permissive", "-c", """curl -sH 'Connection: close' 'http://web.test/[1-400]' >/dev/null
        curl -s 'http://web.test:[8001-8020]/' >/dev/null""")
    result = box.outside("sandy-net learn")
    assert "allow" not in result.stdout and "too many ports" in result.stdout and "violations.log" in result.stderr
