"""PAC files."""
import json
import os
from pathlib import Path

import pytest

import parents
from parents import ENCODED_PASSWORD, USER
from processes import await_end, child_named
from wire import DOORS, Origin, ask, via_connect
from world import HOST, ORIGIN, SILENT, wait_for

SQUID = "one.corp.test:3150"
LOGIN = {"HTTPS_PROXY": f"{USER}:{ENCODED_PASSWORD}@two.corp.test:1"}


@pytest.fixture(scope="module", autouse=True)
def servers(world, name_server):
    parents.start_basic_squid(world, 3150)
    parents.start_socks(world, 1081)


def script(body):
    return f"function FindProxyForURL(url, host) {{\n{body}\n}}\n"


def jail_with(box, text, *options, **more):
    (box.work / "proxy.pac").write_bytes(text.encode() if isinstance(text, str) else text)
    return box.jail("--upstream-pac", "proxy.pac", "--allow", "*", *options, **more)


def refusal(jail, host="web.test", port=443):
    wire = jail.connect()
    wire.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\n\r\n".encode())
    answer = wire.response()
    assert answer.status == 502
    return answer.body


def routes(box):
    return [record.get("parent") for record in box.log(op="open")]


def test_it_chooses_the_route_for_every_door(box, origin):
    text = script(f"""if (dnsDomainIs(host, ".ok.test")) return "DIRECT";
        return host == "git.test" ? "SOCKS two.corp.test:1081" : "PROXY {SQUID}";""")
    with jail_with(box, text, "--no-proxy", "other.test", env=LOGIN) as jail:
        for host in ("web.test", "git.test", "a.ok.test", "other.test"):
            assert [ask(door, jail, origin, host) for door in DOORS] == [200] * 4
    assert routes(box) == [SQUID] * 4 + ["two.corp.test:1081"] * 4 + [None] * 8


def test_the_login_goes_only_to_proxies_of_its_own_domain(box):
    with jail_with(box, script('return "PROXY one.other.test:3150"'), env=LOGIN) as jail:
        assert "it wants a login" in refusal(jail)


@pytest.mark.waits
def test_routes_are_tried_in_order_and_a_dead_one_is_remembered(box, origin, dns):
    text = script(f"""dnsResolve("nx-counter.test");
        if (host == "git.test") return "PROXY 127.0.0.1:9; PROXY 127.0.0.1:10";
        return "QUIC a.test:1; PROXY nx.test:1; PROXY 127.0.0.1:9; PROXY {SILENT}:1; PROXY {SQUID}; DIRECT";""")
    with jail_with(box, text, env=LOGIN) as jail:
        assert ask("connect", jail, origin, "web.test") == 200
        dns.asked.clear()
        assert ask("connect", jail, origin, "web.test") == 200
        assert not {"nx.test", "nx-counter.test"} & set(dns.asked)
        assert "is not available" in refusal(jail, "git.test", origin.port)
        assert "answered 403" in refusal(jail, "banned.test", origin.port)
    assert routes(box) == [SQUID] * 2 and origin.saw_nothing()


def test_the_rules_speak_first_and_last(box, origin, dns):
    dns.addresses["inside.test"] = [HOST]
    text = script('dnsResolve("seen." + host); dnsResolve("denied.test"); return "DIRECT";')
    (box.work / "proxy.pac").write_text(text)
    with box.jail("--upstream-pac", "proxy.pac", "--allow", "web.test,inside.test", "--deny", "denied.test") as jail:
        for host, status in [("denied.test", 403), ("unlisted.test", 403), ("inside.test", 403), ("web.test", 200)]:
            assert [ask(door, jail, origin, host) for door in DOORS] == [status] * 4
    assert {name for name in dns.asked if name.startswith("seen.") or "denied" in name} == {"seen.web.test", "seen.inside.test"}


FAILURES = {
    "throws": ("missing();", "identifier 'missing' undefined (line 2)"),
    "loops": ("for (;;) try { for (;;); } catch (e) {}", "ran for more than 2 s"),
    "grows": ("for (var all = [];;) try { all.push(new ArrayBuffer(1 << 24)); } catch (e) {}", "more than 128 MiB"),
    "recurses": ("return FindProxyForURL(url, host) + 1;", "RangeError"),
    "asks": ("for (var n = 0;; n++) dnsResolve(n + '.localhost');", "looks up more than 64 names"),
    "forgets": ("return;", "returned undefined"),
    "babbles": ("return 'SOCKS4 a.test:1\\x1b';", "answered 'SOCKS4 a.test:1\\x1b'"),
}


def test_a_script_that_fails_refuses_and_says_why(box, origin):
    text = script("".join(f'if (host == "{name}.test") {{ {body} }} ' for name, (body, _) in FAILURES.items()) + "return null;")
    with jail_with(box, text) as jail:
        for name, (_, message) in FAILURES.items():
            assert message.replace("\\", "") in refusal(jail, f"{name}.test", origin.port).replace("\\", "")
        assert origin.saw_nothing() and ask("connect", jail, origin, "web.test") == 200
    assert len(box.log(reason="pac-failed")) == len(FAILURES) and "the PAC file proxy.pac" in jail.result.stderr


@pytest.mark.parametrize("text, message", [("\n<html>", "SyntaxError"), ("", "no function FindProxyForURL")])
def test_a_file_that_is_no_script(box, text, message):
    with jail_with(box, text) as jail:
        assert message in refusal(jail)


CHECKS = [
    'url == "https://web.test:81/" && host == "web.test"',
    'isPlainHostName("a") && !isPlainHostName("a.b") && !isPlainHostName("::1")',
    'dnsDomainIs("a.b.c", ".b.c") && !dnsDomainIs("b.c", ".b.c") && dnsDomainLevels("a.b.c") == 2',
    'localHostOrDomainIs("a", "a.b") && localHostOrDomainIs("a.b", "a.b") && !localHostOrDomainIs("a.c", "a.b")',
    'shExpMatch("a.b/c", "*.?/*") && !shExpMatch("axb", "a.b") && shExpMatch("b1", "(a|b)[0-9]")',
    f'dnsResolve(host) == "{ORIGIN}" && dnsResolve("nx.test") === null && dnsResolve(null) === null',
    'isResolvable(host) && !isResolvable("nx.test") && !isResolvable("v6.test") && isResolvableEx("v6.test")',
    'isInNet(host, "203.0.0.0", "255.255.0.0") && !isInNet(host, "10.0.0.0", "255.0.0.0") && !isInNet("nx.test", "0.0.0.0", "0.0.0.0")',
    'isInNetEx("v6.test", "2001:db8::/32") && isInNetEx("10.1.2.3", "10.0.0.0/8") && !isInNetEx("10.1.2.3", "::/0")',
    f'myIpAddress() == "{HOST}" && myIpAddressEx().split(";").includes("{HOST}") && dnsResolveEx("v6.test") == "2001:db8::1"',
    'sortIpAddressList("10.0.0.2;::2;9.0.0.1") == "::2;9.0.0.1;10.0.0.2" && convert_addr("1.0.0.2") == 0x1000002',
    'new Date().getTimezoneOffset() == -180',
    # From here on it is Tuesday, 31 December 2030, 22:30:10 in GMT, and three hours later locally.
    '(function (Real) { Date = function () { return new Real("2030-12-31T22:30:10Z"); }; return true; })(Date)',
    'weekdayRange("WED") && weekdayRange("TUE", "GMT") && weekdayRange("SAT", "WED") && !weekdayRange("THU", "TUE")',
    'dateRange(1) && dateRange("DEC", "GMT") && dateRange(2031) && dateRange(1, "JAN") && !dateRange(2, "JAN")',
    'dateRange("NOV", "FEB") && dateRange(24, "DEC", 2, "JAN") && !dateRange(2, 30) && !dateRange(1, "JAN", 2020, 31, "DEC", 2030)',
    'timeRange(1) && timeRange(22, 2) && !timeRange(2, 22) && timeRange(22, 0, 22, 30, "GMT") && !timeRange(1, 0, 0, 1, 30, 9)',
]


def test_the_standard_functions(box, dns):
    dns.addresses["v6.test"] = ["2001:db8::1"]
    text = script("".join(f"if (!({check})) throw 'check {number}';\n" for number, check in enumerate(CHECKS)) + "throw 'all hold';")
    with jail_with(box, text, env={"TZ": "EAST-3"}) as jail:
        assert "all hold" in refusal(jail, port=81)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(box, origin, encoding):
    text = ("// Zürich’s office\n" + script('return " direct ;"')).replace("\n", "\r\n") + "\x1a"
    with jail_with(box, text.encode(encoding)) as jail:
        assert ask("connect", jail, origin, "web.test") == 200


def test_a_url_is_fetched_when_first_needed(box, web, origin):
    (web.files / "large.pac").write_text("// padding\n" * 30000 + script(f'return "PROXY {SQUID}"'))
    server = Origin("127.0.0.1")
    answers = [(b"503 Busy\r\n\r\n", 502), (b"302 Found\r\nLocation: https://web.test/large.pac\r\n\r\n", 200)]
    with box.jail("--upstream-pac", f"http://localhost:{server.port}/wpad.dat?a", "--upstream-ca", web.ca, "--allow", "*", env=LOGIN) as jail:
        assert server.saw_nothing()
        for port, (answer, status) in zip((443, origin.port), answers):
            wire = jail.connect()
            wire.sendall(b"CONNECT web.test:%d HTTP/1.1\r\n\r\n" % port)
            with server.accept() as peer:
                assert peer.head().startswith("GET /wpad.dat?a HTTP/1.1\r\n")
                peer.sendall(b"HTTP/1.1 " + answer)
            assert wire.response().status == status
        assert via_connect(jail, "git.test", origin.port)[1] == 200 and server.saw_nothing()
    assert routes(box) == [SQUID] * 2 and "cannot be fetched: the server answered 503" in jail.result.stderr


@pytest.mark.parametrize("body", [b"\r\n%s", b"Transfer-Encoding: chunked\r\n\r\n3c\r\n%s\r\n0\r\n\r\n"])
def test_a_relative_redirect_and_bodies_without_a_length(box, origin, body):
    server = Origin("127.0.0.1")
    with box.jail("--upstream-pac", f"http://127.0.0.1:{server.port}/a/b", "--allow", "*") as jail:
        wire = jail.connect()
        wire.sendall(b"CONNECT web.test:%d HTTP/1.1\r\n\r\n" % origin.port)
        for path, answer in [("/a/b", b"301 Moved\r\nLocation: c\r\n\r\n"), ("/a/c", b"200 OK\r\n" + body % script('return ""').ljust(60).encode())]:
            with server.accept() as peer:
                assert peer.head().startswith(f"GET {path} ")
                peer.sendall(b"HTTP/1.1 " + answer)
        assert wire.response().status == 200


def test_an_https_url_is_verified(box, web):
    with box.jail("--upstream-pac", "https://web.test/large.pac", "--allow", "*") as jail:
        assert "unable to get local issuer certificate" in refusal(jail)


def test_more_hosts_at_once_than_processes(box, origin):
    with jail_with(box, script('return isResolvable(host) ? "DIRECT" : "PROXY nx.test:1"')) as jail:
        wires = [jail.connect() for _ in range(40)]
        for number, wire in enumerate(wires):
            wire.sendall(b"CONNECT n%d.test:%d HTTP/1.1\r\n\r\n" % (number // 2, origin.port))
        assert [wire.response().status for wire in wires] == [200] * 40


def test_the_script_is_confined_and_holds_up_nobody(box, origin, dns):
    with jail_with(box, script('dnsResolve(host); return "DIRECT"'), env=LOGIN) as jail:
        jail.connect().sendall(b"CONNECT dead.test:443 HTTP/1.1\r\n\r\n")
        wait_for(lambda: "dead.test" in dns.asked, "the script's look-up")
        starter = child_named(jail.process.pid, "pac")
        runner = child_named(starter, "pac")
        status = Path(f"/proc/{runner}/status").read_text()
        assert "Seccomp:\t2" in status and "NoNewPrivs:\t1" in status and os.listdir(f"/proc/{runner}/fdinfo") == ["0"]
        assert ask("connect", jail, origin, "web.test") == 200
    for pid in (starter, runner):
        await_end(pid)


def test_the_key_is_relative_to_its_file_and_the_jail_cannot_change_the_script(box, origin):
    (box.work / ".sandy").mkdir()
    (box.work / "proxy.pac").write_text(script("throw 'found'"))
    (box.work / ".sandy/config.json").write_text(json.dumps({"network": {"upstreamPac": "proxy.pac"}}))
    box.world.give_to_user(box.work)
    box.prepare("git init -q; mkdir below; sandy-net trust --yes")
    with box.jail("--allow", "*", cwd=box.work / "below") as jail:
        assert "found" in refusal(jail)
    with box.jail("--allow", "*", "--upstream-pac", "none") as jail:
        assert ask("connect", jail, origin, "web.test") == 200
    assert "found" in box.outside("sandy-net doctor web.test").stdout
    box.assert_refused(["echo >>proxy.pac"])


@pytest.mark.parametrize("value, cause", [("absent.pac", "No such file"), ("ftp://a.test/p", "http://"), ("/dev/zero", "larger than 4 MiB"),
                                          ("http://me:secret@a.test/p", "takes no login")])
def test_bad_values_stop_the_launch(box, value, cause):
    result = box.run("--upstream-pac", value, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr and "secret" not in result.stderr
