"""The list of runs, the filter by jail, whole days, and the newer kinds of record in the table and the summary."""
import csv
import io
import json
import re

import pytest

from terminal import Terminal
from test_log import FETCH, HOSTILE, records
from world import wait_for

A, B = "a" * 16, "b" * 16


def write_log(box, *made_up, name="made.log"):
    lines = [json.dumps({"v": 1, "ts": "2026-01-31T12:00:00.000Z", "run": A, **record}, separators=(",", ":")) for record in made_up]
    (box.work / name).write_text("".join(f"{line}\n" for line in lines))
    return name


def start(run, **more):
    return {"run": run, "kind": "run", "op": "start", **more}


def end(run, **more):
    return {"run": run, "kind": "run", "op": "end", "status": 0, **more}


def denial(host, **more):
    return {"kind": "net", "verdict": "deny", "host": host, "port": 443, "reason": "not-allowed", **more}


@pytest.fixture
def three_runs(box, web):
    box.ok("--name", "fetch", "--allow", "web.test", "-c", f"{FETCH.format('web.test')}; {FETCH.format('a.denied.test')}")
    box.run("--name", "fetch", "-c", f"{FETCH.format('b.denied.test')}; exit 3")
    box.ok("true")
    return [record["run"] for record in box.log(kind="run", op="start")]


def test_runs_are_listed_with_their_status_and_counts(box, three_runs):
    runs = records(box, "--runs")
    assert [(run["run"], run["name"], run["status"], run["allowed"], run["denied"]) for run in runs] == [
        (three_runs[0], "fetch", 0, 1, 1), (three_runs[1], "fetch", 3, 0, 1), (three_runs[2], three_runs[2][:8], 0, 0, 0)]
    assert {(run["project"], run["state"], run["partial"], run["level"]) for run in runs} == {(str(box.work), "ended", False, "standard")}
    assert runs[2]["command"] == "true" and runs[0]["bytes_down"] == box.log(op="close")[0]["bytes_down"]

    rows = list(csv.DictReader(io.StringIO(box.prepare("sandy-net log --runs --csv"))))
    assert [{key: cell for key, cell in row.items() if cell} for row in rows] == [
        {key: value if isinstance(value, str) else json.dumps(value) for key, value in run.items()} for run in runs]

    title, *lines = box.prepare("sandy-net log --runs").splitlines()
    assert len(lines) == 3 and title.index("COMMAND") == lines[2].rindex("true")
    assert re.match(rf"[\d-]{{10}} [\d:]{{8}} +{three_runs[1][:8]} +fetch +3 ", lines[1])


def test_filters_choose_runs_and_leave_their_rows_whole(box, three_runs):
    first, second, third = records(box, "--runs")
    assert records(box, "--runs --denied") == records(box, "--runs --jail fetch") == [first, second]
    assert records(box, "--runs --host web.test") == [first] and records(box, "--runs --run last") == [third]
    assert records(box, "--runs --since 2999-01-01") == []


def test_the_filter_by_jail(box, three_runs):
    assert records(box, "--jail fetch") == box.whole_log(run=three_runs[0]) + box.whole_log(run=three_runs[1])
    assert records(box, "--jail", three_runs[2][:8]) == box.whole_log(run=three_runs[2])
    assert records(box, "--jail fetch --run last") == box.whole_log(run=three_runs[1])
    assert [record["host"] for record in records(box, "--jail fetch --denied")] == ["a.denied.test", "b.denied.test"]
    assert re.findall(r"allow (\S+)", box.prepare("sandy-net learn --jail fetch")) == ["b.denied.test"]
    assert "b.denied.test" in box.prepare("sandy-net report -o - --jail fetch")
    assert "b.denied.test" not in box.prepare(f"sandy-net report -o - --jail {three_runs[2][:8]}")


def test_following_a_jail_that_has_yet_to_start(box):
    follower = box.spawn(["sandy-net", "log", "--follow", "--json", "--jail", "later", "--kind", "run"])
    box.ok("--name", "other", "true")
    box.ok("--name", "later", "true")
    assert [json.loads(follower.stdout.readline()) for _ in range(2)] == box.log(kind="run")[2:]


def test_a_running_jail_differs_from_a_killed_one(box):
    killed = box.shell("--name", "killed").process
    killed.kill()
    killed.wait()
    with box.shell("--name", "alive"):
        wait_for(lambda: "killed" not in box.prepare("sandy-net ps"), "the killed jail to be gone")
        assert [(run["name"], run["state"], run.get("status")) for run in records(box, "--runs")] == [
            ("killed", "unfinished", None), ("alive", "running", None)]


def test_the_runs_of_an_earlier_release(box, old):
    box.prepare("sandy-net run --name early -c 'exit 4' || sandy-net run true", env=old.env)
    first, second = records(box, "--runs")
    assert (first["name"], first["status"], first["project"], second["command"]) == ("early", 4, str(box.work), "true")
    assert records(box, "--jail early") == box.log(run=first["run"])


def test_delegated_runs_belong_to_the_jail_around_them(box):
    box.run("--name", "outer", "--delegate", "--allow", "inner.test", "-c", f"sandy-net run -c '{FETCH.format('inner.test')}; exit 5'; touch made")
    box.run("--name", "other", "-c", FETCH.format("other.test"))
    assert [record["host"] for record in records(box, "--jail outer --denied")] == ["inner.test"]
    outer, inner = records(box, "--runs --jail outer")
    assert (outer["status"], outer["changes"], inner["within"], inner["status"], inner["denied"]) == (0, 1, outer["run"], 5, 1)
    assert {record["run"] for record in records(box, "--jail outer --run last")} == {outer["run"]}


def test_a_run_whose_start_is_gone_or_that_was_not_enforced_says_so(box):
    log = write_log(box, {"kind": "run", "op": "continue", "name": "long", "command": "make"}, denial("a.test", count=7),
                    end(A, status=137, reason="limit"), start(B, level="permissive", command="npm"))
    assert [(run["name"], run["partial"], run["denied"]) for run in records(box, "--runs --jail long", log)] == [("long", True, 7)]
    assert re.search(r"137 \(limit\).*\[no start\] make\n.*unfinished.*\[permissive\] npm", box.prepare(f"sandy-net log --runs {log}"))


@pytest.mark.release_only
def test_too_many_runs_are_counted_and_a_filter_still_finds_the_oldest(box):
    log = write_log(box, start(A), denial("a.test"), end(A), *(end(f"{number:016x}") for number in range(200000)))
    result = box.outside(f"sandy-net log --runs --csv {log} | wc -l")
    assert int(result.stdout) - 1 + int(re.search(r"oldest (\d+) runs", result.stderr)[1]) == 200001
    assert [run["run"] for run in records(box, "--runs --denied", log)] == [A]


def test_what_names_a_run_stays_text(box):
    log = write_log(box, start(A, name=HOSTILE, command=HOSTILE, project=HOSTILE, user=HOSTILE), start(HOSTILE))
    for options in ("", "--json", "--csv"):
        output = box.prepare(f"sandy-net log --runs {options} {log}")
        assert "onerror" in output and "\x1b" not in output and "\u202e" not in output
    assert next(csv.DictReader(io.StringIO(output)))["command"].startswith("'=cmd|")


@pytest.mark.parametrize("command, reason", [
    ("log --jail absent", "no jail absent"), ("log --runs --jail absent", "no jail absent"), ("learn --jail absent", "no jail absent"),
    ("report -o page --jail absent", "no jail absent"), ("log --jail 'a b'", "a name of up to"), ("log --jail a --run last - </dev/null", "a pipe"),
    ("log --runs --summary", "choose"), ("log --runs --follow", "choose"), ("log --ocsf --csv", "choose"), ("log --ocsf --runs", "choose"),
    ("log --verify --jail a", "whole logs"), ("log --verify --ocsf", "whole logs"), ("log --runs >/dev/full", "cannot write")])
def test_bad_requests(box, command, reason):
    result = box.outside(f"sandy-net {command}")
    assert result.returncode == 125 and reason in result.stderr


@pytest.fixture
def around_a_day(box):
    times = {"before": "30T23:59:59.999", "first": "31T00:00:00.000", "noon": "31T12:00:00.000", "last": "31T23:59:59.999"}
    return write_log(box, *(denial(f"{name}.test", ts=f"2026-01-{time}Z") for name, time in times.items()),
                     denial("after.test", ts="2026-02-01T00:00:00.000Z"))


def hosts_in(text):
    return set(re.findall(r"\b(before|first|noon|last|after)\.test", text))


@pytest.mark.parametrize("command", ["log", "log --summary", "log --ocsf", "learn", "report -o -"])
def test_one_date_means_that_whole_day(box, around_a_day, command):
    assert hosts_in(box.prepare(f"sandy-net {command} --since 2026-01-31 --until 2026-01-31 {around_a_day}")) == {"first", "noon", "last"}


def test_other_periods(box, around_a_day):
    def hosts(period):
        result = box.outside(f"sandy-net log {period} {around_a_day}")
        assert result.returncode == 0
        return hosts_in(result.stdout), result.stderr

    assert hosts("--since 2026-01-31T11:00 --until 2026-01-31") == ({"noon", "last"}, "")
    assert hosts("--since 2026-01-30 --until 2026-01-31") == ({"before", "first"}, "")  # as in 0.2.0
    found, warning = hosts("--since 2026-02-01 --until 2026-01-31")
    assert not found and "is after --until" in warning
    terminal = Terminal(box)
    terminal.type(f"sandy-net log --until 2026-01-31 {around_a_day}\n")
    terminal.expect("stops where that day begins")


@pytest.fixture
def newer_kinds(box):
    return write_log(
        box, {"kind": "exec", "verdict": "allow", "pid": 3, "ppid": 2, "exe": "/usr/bin/cc", "args": "-c 'a b.c'"},
        {"kind": "exec", "verdict": "allow", "exe": "/usr/bin/cc", "count": 99},
        {"kind": "exec", "verdict": "deny", "exe": "/usr/bin/git", "reason": "denied", "fix": "--allow-command git", "call": 4},
        {"kind": "change", "verdict": "allow", "op": "create", "path": "/w/a.o"},
        {"kind": "change", "verdict": "allow", "op": "remove", "path": "/w/tmp", "count": 5},
        {"kind": "read", "verdict": "allow", "path": "/w/a.c", "exe": "/usr/bin/cc"},
        {"kind": "read", "verdict": "deny", "path": "/h/.ssh/id", "exe": "/usr/bin/cat", "reason": "hidden", "fix": "--read /h/.ssh/id"},
        {"kind": "syscall", "verdict": "error", "op": "unshare", "exe": "/usr/bin/bwrap", "fix": "--allow-namespaces"},
        {"kind": "from-a-later-release", "verdict": "allow"}, denial("a.test", exe="/usr/bin/curl", chain="sh > npm > curl"))


def test_the_table_shows_the_newer_kinds(box, newer_kinds):
    table = box.prepare(f"sandy-net log {newer_kinds}")
    for row in (r"exec +cc +/usr/bin/cc -c 'a b.c' +pid 3, parent 2", r"exec +cc +/usr/bin/cc +more times: 99",
                r"deny +exec +git +/usr/bin/git +denied, call 4", r"change +create /w/a.o",
                r"read +cc +/w/a.c", r"syscall +bwrap +unshare", r"a.test:443 +not-allowed, from sh > npm > curl"):
        assert re.search(row, table), row


def test_the_summary_has_the_newer_kinds_in_groups_of_their_own(box, newer_kinds):
    groups = {(group["group"], group["name"]): (group["allowed"], group["denied"], group["failed"])
              for group in records(box, "--summary", newer_kinds)}
    assert groups == {
        ("destination", "a.test:443"): (0, 1, 0), ("process", "/usr/bin/curl"): (0, 1, 0), ("process", "/usr/bin/cat"): (0, 1, 0),
        ("process", "/usr/bin/bwrap"): (0, 0, 1), ("program", "/usr/bin/cc"): (100, 0, 0), ("program", "/usr/bin/git"): (0, 1, 0),
        ("created", "/w/a.o"): (1, 0, 0), ("removed", "/w/tmp"): (5, 0, 0), ("read", "/w/a.c"): (1, 0, 0), ("read", "/h/.ssh/id"): (0, 1, 0),
        ("syscall", "unshare"): (0, 0, 1)}
    table = box.prepare(f"sandy-net log --summary {newer_kinds}")
    assert re.search(r"PROGRAM.*\n/usr/bin/git +0 +1 .*--allow-command git\n/usr/bin/cc +100 +0 ", table)
    run, = records(box, "--runs", newer_kinds)
    assert (run["programs"], run["changes"], run["reads"], run["denied"], run["allowed"]) == (100, 6, 1, 3, 0)


def test_a_long_list_of_changes_is_cut_only_in_the_table(box):
    log = write_log(box, *({"kind": "change", "verdict": "allow", "op": "change", "path": f"/w/{number}"} for number in range(100)))
    table = box.prepare(f"sandy-net log --summary {log}")
    assert table.count("/w/") == 40 and "and 60 more" in table and len(records(box, "--summary", log)) == 100
