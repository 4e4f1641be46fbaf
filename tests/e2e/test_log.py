"""Reading the audit log."""
import csv
import io
import json
import re

import pytest

from terminal import Terminal
from wire import via_socks

FETCH = "curl -s http://{}/hello >/dev/null"
HOSTILE = "=cmd|' <img src=x onerror=alert(1)> \x1b[2J\u202e;+1 </script>"


def records(box, *options, **more):
    return [json.loads(line) for line in box.prepare(" ".join(["sandy-net log --json", *options]), **more).splitlines()]


@pytest.fixture
def two_runs(box, web):
    box.ok("--allow", "web.test", "-c", f"{FETCH.format('web.test')}; {FETCH.format('web.test')}; {FETCH.format('a.denied.test')}")
    box.run("-c", f"{FETCH.format('b.denied.test')}; touch /usr/planted")


def test_filters(box, two_runs):
    everything = box.whole_log()
    assert records(box) == everything
    second = everything[-1]["run"]
    denials = [record for record in everything if record.get("verdict") == "deny"]
    assert len(denials) == 3 and records(box, "--denied") == denials
    assert records(box, "--host '*.DENIED.test'") == denials[:2] and records(box, "--kind file,dns") == denials[2:]
    assert records(box, "--host a.denied.test:80") == denials[:1] and records(box, "--host '*:81'") == []
    assert records(box, "--since 2024-02-29 --until 2999-12-31") == everything
    assert records(box, "--run last") == records(box, "--run", second[:8]) == box.whole_log(run=second)
    assert records(box, "--since 2h") == everything and records(box, "--until 1d") == records(box, "--since 2999-01-01") == []
    assert records(box, "--denied --since", denials[1]["ts"], "--until", denials[1]["ts"]) == [denials[1]]


def test_which_logs(box, two_runs):
    box.prepare("mkdir ../other; cd ../other; sandy-net run true; sandy-net run --audit-log ~/own.log true")
    assert len(records(box, "--all-projects")) == len(records(box)) + 3 == len(box.whole_log())
    assert records(box, "--all-projects --run last")[0]["path"] == str(box.home / "other")
    assert records(box, "~/own.log") == records(box, "--audit-log ~/own.log") == records(box, "- <~/own.log") != []


@pytest.mark.parametrize("options, reason", [
    ("--since yesterday", "expected a time"), ("--kind nets", "run, net"), ("absent.log", "No such file"), (".", "directory"),
    ("--json --csv", "choose"), ("--verify --denied", "whole logs"), ("--verify", "no record"), ("--run last", "no run"),
    ("--run abc", "no run abc"), ("--summary --run abc", "no run abc"), ("--audit-log absent.log", "No such file"),
    ("--since 2026-02-29", "expected a time"), ("--until 2026-04-31", "expected a time"), (">/dev/full", "cannot write")])
def test_bad_requests(box, options, reason):
    result = box.outside(f"sandy-net log {options}")
    assert result.returncode == 125 and reason in result.stderr


def test_the_table_is_aligned_and_whole(box):
    long_name = ".".join(["x" * 60] * 3) + ".test"
    box.ok("--record", "none", "-c", f"{FETCH.format('a.test')}; {FETCH.format('a-longer-name.test')}")
    title, _, first, second, _ = box.prepare("sandy-net log").splitlines()
    assert title.index("NOTE") == first.index("not on the") == second.index("not on the") and "\x1b" not in first
    assert re.fullmatch(r"[\d-]{10} [\d:]{8} +\w{8} +deny +net +curl +a.test:80 +not on the allowlist", first)
    box.ok("-c", FETCH.format(long_name))
    assert f"{long_name}:80  not on the allowlist" in box.prepare("COLUMNS=40 sandy-net log")


def test_a_terminal_gets_colour_unless_no_color_is_set(box):
    box.ok("-c", FETCH.format("a.test"))
    terminal = Terminal(box)
    terminal.type("sandy-net log --denied; NO_COLOR=1 sandy-net log --denied\n")
    terminal.expect(re.escape("\x1b[1;31mdeny\x1b[0m"))
    terminal.expect("  deny  ")


def test_summary(box, two_runs):
    groups = {(group["group"], group["name"]): group for group in records(box, "--summary")}
    web, curl = groups["destination", "web.test:80"], groups["process", "/usr/bin/curl"]
    assert (web["allowed"], web["denied"], curl["allowed"], curl["denied"], groups["file", "/usr/planted"]["denied"]) == (2, 0, 2, 2, 1)
    assert web["bytes_down"] == sum(record["bytes_down"] for record in box.log(op="close")) and web["first"] <= web["last"]
    assert re.search(r"DESTINATION.*\na.denied.test:80 +0 +0 +1 (?s:.*)PROCESS", box.prepare("sandy-net log --summary"))
    assert len(list(csv.DictReader(io.StringIO(box.prepare("sandy-net log --summary --csv"))))) == len(groups)


def test_what_the_workload_chose_stays_text(box):
    with box.jail() as jail:
        via_socks(jail, HOSTILE.replace("/", ""), 80)
    box.run("--", "sh", "-c", 'cp /usr/bin/touch "./$0" && "./$0" "/usr/$0"', HOSTILE.replace("/", ""))
    for options in ("", "--summary", "--json", "--csv", "--summary --csv", "--summary --json"):
        output = box.prepare(f"sandy-net log {options}")
        assert "onerror" in output and "\x1b" not in output and "\u202e" not in output
        for delimiter in ",;" if "csv" in options else "":
            cells = [cell for row in csv.reader(io.StringIO(output), delimiter=delimiter) for cell in row]
            assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "+", "-", "@"))]
    assert next(csv.DictReader(io.StringIO(box.prepare("sandy-net log --csv --kind net"))))["host"].startswith("'=cmd|")


def test_a_log_of_which_only_a_rotated_file_is_left(box):
    box.ok("--audit-log", "~/own.log", "true")
    before = records(box, "--audit-log ~/own.log")
    box.prepare("mv ~/own.log ~/own.log.1")
    assert records(box, "--audit-log ~/own.log") == before != []


def test_torn_and_foreign_lines_are_skipped(box):
    box.ok("--audit-log", "~/own.log", "--record", "none", "true")
    path = box.home / "own.log"
    start, end = path.read_bytes().splitlines()
    path.write_bytes(b"\n".join([b"hello", b'{"a": 1}', b"x" * (3 << 20), b"\0\xff", start, start[:70] + end, end[:50]]))
    box.ok("--audit-log", "~/own.log", "true")
    result = box.outside("sandy-net log --json ~/own.log")
    assert [json.loads(line)["op"] for line in result.stdout.splitlines()] == ["start", "end", "start", "spawn", "end"]
    assert re.findall(r"own.log:(\d+): skipped", result.stderr) == ["1", "2", "3", "4", "6", "7"] and result.returncode == 0
    assert box.outside("sandy-net log --verify ~/own.log").returncode == 0


def test_a_log_from_before_chains_opens_whole(box):
    lines = ['{"v":1,"ts":"2026-12-25T12:00:00.000Z","run":"0123456789abcdef","kind":"run","op":"start","path":"/w","pid":7,"exe":"sh"}',
             '{"v":1,"ts":"2026-12-25T12:00:01.000Z","run":"0123456789abcdef","kind":"net","verdict":"deny","host":"old.test","port":443,'
             '"via":"connect","reason":"not-allowed","detail":"not on the allowlist","fix":"--allow old.test","later":{"a":[1.5e3,null]}}']
    (box.work / "old.log").write_text("\n".join(lines) + "\n")
    box.world.give_to_user(box.work)
    assert "allow old.test" in box.prepare("sandy-net learn old.log")
    box.ok("--audit-log", "old.log", "true")
    assert box.prepare("sandy-net log --json old.log").splitlines()[:2] == lines
    assert re.search("without a chain(?s:.*)intact: 3 records", box.prepare("sandy-net log --verify old.log"))


def test_follow_across_rotation(box, web):
    follower = box.spawn(["sandy-net", "log", "--follow", "--json"])
    seen = []
    for _ in range(3):
        box.ok("--log-size", "64K", "--log-keep", "2", "--allow", "web.test",
               "-c", "curl -sH 'Connection: close' 'http://web.test/[1-150]' >/dev/null")
        seen.append(json.loads(follower.stdout.readline()))
        while seen[-1]["op"] != "end":
            seen.append(json.loads(follower.stdout.readline()))
    assert sum(record["op"] == "open" for record in seen) == 450 and sum(record["op"] == "continue" for record in seen) >= 3
    assert len({(record["run"], record["seq"]) for record in seen}) == len(seen)
    follower.stdout.close()
    follower.wait(10)


def test_from_permissive_to_enforced(box, web, dns):
    script = f"set -e; curl -fsS http://web.test/hello; curl -fsS http://git.test:8080 || true; {FETCH.format('git.test')}"
    box.ok("-c", FETCH.format("earlier.test"))
    box.ok("--level", "permissive", "-c", script)
    lines = box.prepare("sandy-net learn").splitlines()
    assert [line.split()[1] for line in lines] == ["git.test:8080", "git.test:80", "web.test"] and all("wanted by curl" in line for line in lines)
    assert "give --yes" in box.outside("sandy-net learn --write").stderr and not (box.work / ".sandy").exists()
    box.prepare("sandy-net learn --write --yes")
    assert box.prepare("sandy-net learn") == ""
    box.ok("--fail-on-deny", "-c", script)


def test_learn_never_widens_or_unguards(box, dns):
    dns.addresses["intranet.test"] = ["10.1.2.3"]
    hosts = ["intranet.test", "10.1.2.4", "banned.test", "a.cdn.test", "b.cdn.test", "c.cdn.test", "web.test"]
    box.ok("--allow", "intranet.test", "--deny", "banned.test", "--allow-request", "POST web.test", "-c", ";".join(map(FETCH.format, hosts)))
    output = box.prepare("sandy-net learn --write --yes")
    for remark in ("--allow-private intranet.test", "--allow-private 10.1.2.4", "banned.test, wanted by curl, 1 time, has a deny rule",
                   "# *.cdn.test would replace", "--allow-request 'GET web.test/hello'"):
        assert remark in output
    assert [line.split()[1] for line in (box.work / ".sandy/network.conf").read_text().splitlines()] == hosts[3:6]
    assert json.loads(box.prepare("sandy-net learn --json").splitlines()[0])["private"]
