"""The audit log, the summary and --fail-on-deny."""
import json
import re
import stat

from wire import client_hello, tunnel, via_connect, via_socks
from world import ORIGIN, wait_for

DENIED = "curl -s http://denied.test/ >/dev/null"


def test_records_of_a_run(box, origin):
    with box.jail("--allow", "web.test", "--deny", "*.bad.test") as jail:
        client, server = tunnel(jail, origin)
        client.sendall(b"\0up")
        server.sendall(b"down!")
        assert (server.take(3), client.take(5)) == (b"\0up", b"down!")
        client.close()
        server.close()
        wait_for(lambda: box.log(op="close"), "the end of the tunnel")
        via_socks(jail, "a.bad.test", 25)
        assert box.log(verdict="deny"), "a denial is logged before the client hears of it"

    start, opened, closed, denied, end = records = box.log()
    assert len({record["run"] for record in records}) == 1
    assert all(record["v"] == 1 and re.fullmatch(r"[\d-]{10}T[\d:]{8}\.\d{3}Z", record["ts"])
               for record in records)
    assert (start["kind"], start["op"], start["path"]) == ("run", "start", str(box.work))
    assert {"kind": "net", "verdict": "allow", "host": "web.test", "port": origin.port,
            "addr": ORIGIN, "via": "connect", "rule": "web.test"}.items() <= opened.items()
    assert (closed["bytes_up"], closed["bytes_down"]) == (3, 5) and "ms" in closed
    assert (denied["reason"], denied["rule"], denied["via"]) == ("denied", "*.bad.test", "socks5")
    assert (end["op"], end["status"]) == ("end", 0)
    assert box.log("violations.log") == [denied]


def test_where_the_log_lives(box):
    box.ok("true")
    folder, = (box.home / ".sandy/sandboxes").iterdir()
    assert re.fullmatch("project-[0-9a-f]{12}", folder.name)
    assert stat.S_IMODE((folder / "audit.log").stat().st_mode) == 0o600

    box.ok("true", env={"SANDY_HOME": str(box.folder / "state")})
    assert list(box.folder.glob(f"state/sandboxes/{folder.name}/audit.log"))

    box.ok("--audit-log", box.folder / "own.log", "curl", "-s", "denied.test")
    lines = (box.folder / "own.log").read_text().splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["run", "exec", "net", "run"]
    assert len(box.log()) == 2


def test_no_log_no_run(box):
    for path in (box.folder / "missing/log", "/dev/full"):
        result = box.run("--audit-log", path, "touch", "ran")
        assert result.returncode == 125 and str(path) in result.stderr
    assert not (box.work / "ran").exists()


def test_nothing_passes_while_the_log_is_full(box, origin):
    with box.jail("--allow", "web.test") as jail:
        box.prepare(f"prlimit --pid {jail.process.pid} --fsize=1000")
        statuses = [via_connect(jail, "web.test", origin.port)[1] for _ in range(8)]
        assert statuses[0] == 200 and statuses[-1] == 503
    assert "cannot write the audit log" in jail.result.stderr


def test_summary(box):
    result = box.run("-c", f"{DENIED}; {DENIED}; curl -s 'http://[2001:db8::7]:81/' >/dev/null")
    assert result.stdout == ""
    assert result.stderr.startswith(
        "sandy-net: blocked denied.test:80: not on the allowlist (2 times)\n"
        "  to allow it: --allow denied.test\n"
        "sandy-net: blocked [2001:db8::7]:81: not on the allowlist\n"
        "  to allow it: --allow '[2001:db8::7]:81'\n")
    assert box.run("true").stderr == box.run("--quiet", "-c", DENIED).stderr == ""


def test_summary_stays_short(box):
    result = box.run("-c", "curl -s 'http://host[1-100].test/' >/dev/null")
    assert "and 88 more" in result.stderr and len(box.log(verdict="deny")) == 100


def test_fail_on_deny(box):
    assert box.run("--fail-on-deny", "true").returncode == 0
    assert box.run("--fail-on-deny", "-c", DENIED).returncode == 123
    assert box.run("--fail-on-deny=net", "-c", f"{DENIED}; exit 7").returncode == 7
    assert box.run("--fail-on-deny=file", "-c", DENIED).returncode == 0
    assert "write --fail-on-deny=net" in box.run("--fail-on-deny", "net", "--", "true").stderr


def test_bytes_of_the_workload_are_escaped(box):
    with box.jail() as jail:
        via_socks(jail, 'a\x1b[2J\n"\u202e\x9b.test', 80)
    assert 'a\\x1b[2J\\x0a"\\xe2\\x80\\xae\\xc2\\x9b.test' in jail.result.stderr
    assert box.log(reason="bad-host")[0]["host"].isascii()


def test_failures_do_not_crowd_denials_out_of_the_summary(box):
    result = box.run("--allow", "web.test", "-c", f"curl -s 'http://web.test:[1-13]/' >/dev/null; {DENIED}")
    assert "--allow denied.test" in result.stderr and "and 2 more" in result.stderr


def test_a_url_in_the_place_of_a_host_is_not_logged(box):
    with box.jail() as jail:
        via_connect(jail, "[http://me:secret@web.test/p?secret]", 80)
    assert box.log(kind="net") and "secret" not in str(box.log()) + jail.result.stderr


def test_a_url_as_the_socks_host_or_tls_name_is_not_logged(box, origin):
    urls = ["https://me:secret@web.test/", "me:secret@web.test", "me%3Asecret%40web.test", "me:secret", "web.test#secret"]
    for number, url in enumerate(urls):
        with box.jail("--allow", "web.test") as jail:
            assert via_socks(jail, url, 80)[1] == 403
            client, _ = tunnel(jail, origin)
            client.sendall(client_hello("x" * len(url)).replace(b"x" * len(url), url.encode()))
            assert client.rest().startswith(b"\x15"), "a TLS alert"
        assert sum(record.get("count", 1) for record in box.log(reason="bad-host")) == 2 * (number + 1)
        assert "secret" not in str(box.log()) + jail.result.stderr, url
    with box.jail() as jail:
        via_socks(jail, "secret!.test", 80)
    assert box.log(host="secret!.test"), "other invalid hosts are logged"
