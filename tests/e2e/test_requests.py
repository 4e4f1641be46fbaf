"""Request rules."""
import json
import re
import shlex
from pathlib import Path

import pytest

from secure import secure_tunnel
from web import H2_PORT
from wire import client_hello, tunnel
from world import ORIGIN, wait_for

pytestmark = pytest.mark.usefixtures("origins_trusted")
RULES = ["--allow-request", "GET,HEAD web.test/repos/me/**", "--deny-request", "* web.test/repos/me/private/**"]
WAYS = {
    "http/1.1": "https://web.test{}", "h2": f"https://web.test:{H2_PORT}{{}}", "plain": "http://web.test{}",
    "tunnelled": "-p http://web.test{}", "captured": "--noproxy '*' http://web.test{}",
    "h2c": "-p --http2-prior-knowledge http://web.test:8080{}",
}
CASES = [
    ("", "/repos/me/a?x=/..", None), ("-I", "/repos/me", None), ("", "/repos/%6de/caf%C3%A9", None),
    ("-d x", "/repos/me/a", "not-allowed"), ("", "/repos/merchant", "not-allowed"), ("", "/repos/ME/a", "not-allowed"),
    ("", "/repos/me/private/a", "denied"), ("", "/repos/me/%50rivate", "denied"),
    *[("", f"/repos/me/{path}", "ambiguous-request") for path in ("../you", "%2e%2E/you", "a%2fb", "/private", "private;a/b", "%252e", "a%00")],
    ("-H 'X-HTTP-Method-Override: DELETE'", "/repos/me/a", "ambiguous-request"),
    ("-H 'x_http_method_override: DELETE'", "/repos/me/a", "ambiguous-request"),
]


@pytest.mark.parametrize("way", WAYS)
def test_rules_hold_on_every_way(box, web, way):
    seen = web.folder / "access.log"
    before = len(seen.read_text().splitlines())
    script = "; ".join(f"curl -so /dev/null -w '%{{http_code}} ' --path-as-is {more} {WAYS[way].format(shlex.quote(path))}"
                       for more, path, _ in CASES)
    result = box.run(*RULES, "-c", script)
    assert result.stdout.split() == ["403" if reason else "404" for _, _, reason in CASES]
    assert [record["reason"] for record in box.log(kind="http", verdict="deny")] == [reason for _, _, reason in CASES if reason]
    wait_for(lambda: len(seen.read_text().splitlines()) - before >= 3, "nginx to log")
    assert len(seen.read_text().splitlines()) - before == 3
    assert re.search(r"--allow-request 'POST web.test(:\d+)?/repos/me/a'", result.stderr)


@pytest.mark.parametrize("way", ["http/1.1", "h2", "plain", "h2c"])
def test_a_refused_upload_gets_its_explanation(box, web, way):
    curl = f"curl -sS {WAYS[way].format('/repos/me/a')}"
    result = box.run(*RULES, "-c", f"head -c 20M /dev/zero | {curl} --data-binary @- && (sleep 0.1; echo late) | {curl} -T .")
    assert (result.returncode, result.stdout.count("--allow-request")) == (0, 2), result.stderr


def test_every_request_on_a_connection_is_judged(box, web, origin):
    with box.jail(*RULES) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET /repos/me/a HTTP/1.1\r\nHost: web.test\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"
                       b"GET /other HTTP/1.1\r\nHost: web.test\r\n\r\n")
        assert "h2c" not in server.head()
        server.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        assert (client.response().status, client.response().status, server.rest()) == (204, 403, b"")


def test_a_fragment_hides_nothing(box, web, origin):
    with box.jail(*RULES) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET https://web.test/repos/me/a#/../../you HTTP/1.1\r\nHost: web.test\r\n\r\n")
        assert (client.response().status, server.rest()) == (403, b"")


def test_only_the_rules_host_is_inspected(box):
    output = box.ok(*RULES, "--allow", "git.test", "-c", "curl -sv https://git.test/ https://web.test/ 2>&1 | grep issuer:")
    assert ["sandy-net" in line for line in output.splitlines()] == [False, True]


@pytest.mark.parametrize("opening", [b"SSH-2.0-OpenSSH\r\n", b"\0binary", b"CONNECT web.test:1 HTTP/1.1\r\n\r\n"])
def test_nothing_but_requests_reaches_a_host_with_rules(box, web, origin, opening):
    with box.jail("--allow", "web.test", "--deny-request", "POST web.test") as jail:
        for client, server in (tunnel(jail, origin), secure_tunnel(jail, web, origin, protocols=[])):
            client.sendall(opening[:3])
            client.sendall(opening[3:])
            assert server.rest() == b""
    assert len(box.log(reason="not-http")) == 2


@pytest.mark.parametrize("options", [
    f"--resolve web.test:443:{ORIGIN} --noproxy '*' https://web.test/hello", "--connect-to ::git.test: https://web.test/hello",
    "-p -H 'Host: web.test' http://git.test/hello", "-p --http2-prior-knowledge -H 'Host: web.test' http://git.test:8080/hello"])
def test_another_name_for_the_server_is_no_way_around(box, options):
    assert box.run(*RULES, "--allow", f"git.test,{ORIGIN}", "-c", f"curl -fsS {options}").returncode != 0
    assert box.log(verdict="deny") and not box.log(kind="http", verdict="allow")
    assert "hello from" in box.ok("--allow", f"web.test,git.test,{ORIGIN}", "-c", f"curl -fsS {options}")


def test_the_recipe_to_fetch_but_not_push(box, web, repository):
    manual = (Path(__file__).parents[2] / "docs/inspection.md").read_text()
    recipe = shlex.split(re.search(r"sandy-net run (--allow-request.*?) -- ", manual.replace("\\\n", ""))[1].replace("git.example", "git.test"))
    box.prepare(f"git clone -q --bare {repository} {web.files}/pushed.git; git -C {web.files}/pushed.git config http.receivepack true")
    for port in (443, H2_PORT):
        script = f"git clone -q https://git.test:{port}/pushed.git {port}; cd {port}; git commit -q --allow-empty -m{port}; git fetch"
        box.ok(*recipe, "--", "sh", "-ec", script)
        assert box.run(*recipe, "--", "git", "-C", port, "push", "origin", f"HEAD:{port}").returncode != 0
        assert str(port) not in box.prepare(f"git -C {web.files}/pushed.git branch")
        box.ok("--inspect", "--allow", "git.test", "--", "git", "-C", port, "push", "origin", f"HEAD:{port}")
    assert len(box.log(verdict="deny", path="/pushed.git/git-receive-pack")) == 2


@pytest.mark.parametrize("options, reason", [
    (["--no-inspect", "web.test:443", *RULES], "cannot be exempt"), (["--no-inspect", "*", *RULES], "cannot be exempt"),
    (["--no-inspect", "a.ok.test", "--secret", "HOME=*.ok.test"], "the secret"), (["--deny-request", "PSOT web.test"], "is no method"),
    (["--deny-request", "GET /a"], "the host goes before"),
    (["--deny-request", "web.test/a"], "expected methods"), (["--deny-request", "GET web.test/a?b"], "never the query"),
    (["--deny-request", "GET web.test/a/../b"], "dot segment"), (["--deny-request", "* 203.0.113.0/24"], "not a block"),
])
def test_bad_rules_stop_the_launch(box, options, reason):
    result = box.run(*options, "true")
    assert result.returncode == 125 and reason in result.stderr


def test_a_wider_host_rule_is_pointed_out(box):
    assert "limits nothing" in box.run(*RULES, "--allow", "web.test", "true").stderr


def test_permissive_records_what_it_would_deny(box):
    assert box.ok(*RULES, "--level", "permissive", "--", "curl", "-fsS", "https://web.test/hello") == "hello from web.test\n"
    assert box.log(kind="http", verdict="would-deny", path="/hello")


def test_explain(box):
    verdicts = [box.outside(["sandy-net", "explain", *RULES, *words]).returncode for words in (
        ["https://web.test/repos/me/a"], ["--method", "PUT", "https://web.test/repos/me/a"], ["http://web.test/repos/me/private"])]
    assert verdicts == [0, 1, 1]
    explain = ["sandy-net", "explain", *RULES]
    assert box.outside([*explain, "--method", "PUT", "https://web.test/a?b"]).stdout.startswith("PUT web.test:443/a: denied")
    assert "is not a method" in box.outside([*explain, "--method", "get", "https://web.test/a"]).stderr
    assert "put https:// before" in box.outside([*explain, "web.test/repos"]).stderr


def test_a_reload_brings_rules_and_cuts_what_they_cannot_see(box, origin):
    settings = box.home / "settings.json"
    settings.write_text("{}")
    with box.jail("--allow", "web.test", "--config", settings):
        settings.write_text(json.dumps({"network": {"denyRequests": ["POST web.test"]}}))
        assert "need a restart" in box.outside("sandy-net reload").stderr
    settings.write_text("{}")
    with box.jail("--allow", "web.test", "--deny-request", "POST git.test", "--config", settings) as jail:
        client, server = tunnel(jail, origin)
        client.sendall(client_hello("web.test"))
        server.take(5)
        settings.write_text(json.dumps({"network": {"denyRequests": ["POST web.test"]}}))
        box.prepare("sandy-net reload")
        with pytest.raises(ConnectionResetError):
            client.recv(1)


def test_settings_of_sandbox_runtime(box):
    (box.home / "srt.json").write_text(json.dumps({"network": {
        "allowedDomains": ["git.test"], "tlsTerminate": {"excludeDomains": ["git.test"]}, "stripResponseHeaders": ["Server"],
        "allowRead": ["web.test/hello"], "allowWrite": ["web.test/open/**"], "denyWrite": ["web.test/open/shut"]}}))
    curl = "curl -so /dev/null -w '%{http_code}%header{server} '"
    script = "; ".join(f"{curl} {words}" for words in (
        "https://web.test/hello", "-XGET -dx https://web.test/hello", "-dx https://web.test/open/a", "https://web.test/open/shut",
        "-dx https://web.test/open/shut", "https://git.test/hello"))
    assert re.fullmatch(r"200 403 404 404 403 200nginx\S* ", box.ok("--config", "~/srt.json", "-c", script))
