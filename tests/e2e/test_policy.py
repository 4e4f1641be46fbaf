"""One table of verdicts, through every door; and the dialler behind them."""
import pytest

from name_server import A
from wire import DOORS, PROXY_DOORS, Origin, ask, tunnel, via_connect, via_socks
from world import HOST, HOST6, ORIGIN, ORIGIN6, OTHER, SILENT, SILENT6, wait_for

VERDICTS = [
    ("--allow web.test", {"web.test": 200, "WEB.test.": 200, "a.web.test": 403, ORIGIN: 403}),
    ("--allow *.ok.test", {"a.ok.test": 200, "a.b.ok.test": 200, "ok.test": 403, "xok.test": 403}),
    ("--allow web.test:{port},denied.test:1-1023", {"web.test": 200, "denied.test": 403}),
    (f"--allow {ORIGIN},[{ORIGIN6}]:{{port}}", {ORIGIN: 200, ORIGIN6: 200, OTHER: 403}),
    ("--allow 203.0.113.0/24", {OTHER: 200, ORIGIN6: 403, "web.test": 403}),
    ("--allow * --deny *.ok.test", {"web.test": 200, OTHER: 200, "a.ok.test": 403}),
    ("--allow * --deny 203.0.113.0/28", {"web.test": 403, ORIGIN6: 200}),
    ("--allow bücher.test", {"xn--bcher-kva.test": 200, "bucher.test": 403}),
    ("--allow https://Web.test/", {"web.test": 200}),
]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("options, expected", VERDICTS, ids=[row[0] for row in VERDICTS])
def test_verdicts(box, origin, door, options, expected):
    with box.jail(*options.format(port=origin.port).split()) as jail:
        assert {host: ask(door, jail, origin, host) for host in expected} == expected
    assert origin.saw_nothing()


@pytest.mark.parametrize("rules", [None, "", " \t\n", ","])
def test_no_rule_means_no_network(box, origin, dns, rules):
    with box.jail(env={} if rules is None else {"SANDY_ALLOWED_DOMAINS": rules}) as jail:
        for door in DOORS:
            assert ask(door, jail, origin, "web.test") == ask(door, jail, origin, ORIGIN) == 403
    assert origin.saw_nothing() and not dns.asked


@pytest.mark.parametrize("door", DOORS)
def test_other_spellings_of_a_denied_host(box, origin, dns, door):
    spellings = ["bad.test", "BAD.test", "bad.test.", "bad.test..", "[bad.test]", OTHER,
                 "3405803787", "0313.0.0161.013", "0xcb.0.0x71.0xb", "0xCB00710B", "203.28939",
                 f"{OTHER}.", f"::ffff:{OTHER}", "::ffff:cb00:710b", f"64:ff9b::{OTHER}"]
    if door == "capture":
        spellings.remove("bad.test..")  # DNS cannot carry that
    with box.jail("--allow", "*", env={"SANDY_DENIED_DOMAINS": f"bad.test {OTHER}"}) as jail:
        assert {host: ask(door, jail, origin, host) for host in spellings} == \
            dict.fromkeys(spellings, 403)
        assert origin.saw_nothing() and not dns.asked
        assert ask(door, jail, origin, "web.test") == 200


@pytest.mark.parametrize("byte", "\0\n\r\x1b /@#")
def test_control_bytes_before_an_allowed_suffix(box, origin, dns, byte):
    with box.jail("--allow", "*.ok.test") as jail:
        assert via_socks(jail, f"bad.test{byte}.ok.test", origin.port)[1] == 403
    assert origin.saw_nothing() and not dns.asked
    assert box.log(reason="bad-host")


@pytest.fixture
def local():
    """A server on the host itself."""
    server = Origin()
    with server.socket:
        yield server


@pytest.mark.parametrize("door", DOORS)
def test_guard_refuses_the_host_itself(box, dns, local, door):
    for address in ("127.0.0.1", "::1", "0.0.0.0", "::ffff:127.0.0.1", HOST, HOST6):
        dns.addresses["inside.test"] = [address]
        with box.jail("--allow", "*") as jail:
            assert ask(door, jail, local, "inside.test") == 403
        assert "--allow-private inside.test:" in jail.result.stderr
    with box.jail("--allow", "*") as jail:
        assert ask(door, jail, local, HOST) == 403
    assert local.saw_nothing()


@pytest.mark.parametrize("grant", ["--allow-private=127.0.0.0/8", "--allow-private=inside.test",
                                   "--allow=127.0.0.1"])
def test_guard_can_be_lifted(box, dns, local, grant):
    dns.addresses.update({"inside.test": ["127.0.0.1"], "other.test": [HOST]})
    with box.jail("--allow", "inside.test,other.test", grant) as jail:
        assert ask("connect", jail, local, "inside.test") == 200
        assert ask("connect", jail, local, "other.test") == 403


def test_allow_private_allows_nothing_by_itself(box, local):
    with box.jail("--allow-private", "127.0.0.0/8") as jail:
        assert ask("connect", jail, local, "127.0.0.1") == 403


def test_only_the_checked_address_is_dialled(box, dns, local):
    answers = iter([[ORIGIN]])
    dns.addresses["flip.test"] = lambda kind: next(answers, ["127.0.0.1"]) if kind == A else []
    dns.addresses["mixed.test"] = ["127.0.0.1", ORIGIN]
    with box.jail("--allow", "*") as jail:
        for name in ("flip.test", "flip.test", "mixed.test"):
            assert via_connect(jail, name, local.port)[1] == 502  # ORIGIN has no such port
    assert local.saw_nothing()
    assert dns.asked.count("flip.test") == 2  # A and AAAA, once


@pytest.mark.parametrize("door", PROXY_DOORS)
def test_failed_dials_are_not_denials(box, origin, dns, door):
    dns.addresses["silent.test"] = [SILENT]
    with box.jail("--allow", "*", "--connect-timeout", "1", "--fail-on-deny") as hasty:
        assert ask(door, hasty, origin, "silent.test") == 504
    with box.jail("--allow", "*", "--fail-on-deny") as jail:
        assert ask(door, jail, origin, "nx.test") == 502
        assert via_connect(jail, "web.test", 9)[1] == via_socks(jail, "web.test", 9)[1] == 502
    assert hasty.result.returncode == jail.result.returncode == 0 and "failed nx.test" in jail.result.stderr
    assert {record["reason"] for record in box.log(verdict="error")} == \
        {"lookup-failed", "timeout", "connection-refused"}


def test_dead_names_do_not_stall_the_rest(box, origin, dns):
    with box.jail("--allow", "*") as jail:
        for number in range(20):
            jail.connect().sendall(b"CONNECT dead%d.test:443 HTTP/1.1\r\n\r\n" % number)
        wait_for(lambda: len(set(dns.asked)) == 20, "all look-ups to be under way")
        assert ask("connect", jail, origin, "web.test") == 200
        assert not box.log(verdict="error")
    assert len(box.log(reason="timeout")) == 20


@pytest.mark.parametrize("addresses, winner",
                         [([SILENT6, ORIGIN], ORIGIN), ([ORIGIN6, SILENT], ORIGIN6)])
def test_address_families_race(box, origin, dns, addresses, winner):
    dns.addresses["web.test"] = addresses
    with box.jail("--allow", "web.test") as jail:
        tunnel(jail, origin)
    assert box.log(op="open", addr=winner)


@pytest.mark.parametrize("rule", ["*.com", "a..test", "web.test:0", "https://web.test/path", "a*"])
def test_a_bad_rule_stops_the_launch(box, rule):
    for result in (box.run("--allow", f"ok.test,{rule}", "touch", "ran"),
                   box.run("touch", "ran", env={"SANDY_DENIED_DOMAINS": rule})):
        assert result.returncode == 125 and f"'{rule}'" in result.stderr
    assert not (box.work / "ran").exists()
