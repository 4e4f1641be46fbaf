"""Chaining to corporate proxies."""
import json
import os
import subprocess

import pytest

import parents
from parents import ENCODED_PASSWORD, PASSWORD, USER
from test_capture import NO_PROXY_VARIABLES
from wire import DOORS, Origin, ask, via_connect
from world import HOST, NAME_SERVER, ORIGIN

LOGIN = f"{USER}:{ENCODED_PASSWORD}"
PARENTS = {
    "http": f"http://{LOGIN}@127.0.0.1:3130/",
    "https": f"https://{LOGIN}@127.0.0.1:3131",
    "socks5": f"socks5://{LOGIN}@{ORIGIN}:1080",
    "socks5h": f"socks5h://{USER}:{PASSWORD}@{ORIGIN}:1080",
}


@pytest.fixture(scope="module", autouse=True)
def servers(world, web, name_server):
    parents.start_basic_squid(world, 3128)
    parents.start_fronts(world, web, 3128, 3130, 3131)
    parents.start_socks(world, 1080)


@pytest.fixture
def no_outside_dns():
    subprocess.run(["ip", "route", "add", "unreachable", NAME_SERVER], check=True)
    yield
    subprocess.run(["ip", "route", "del", "unreachable", NAME_SERVER], check=True)


@pytest.mark.parametrize("kind", PARENTS)
def test_every_door_uses_the_parent(box, web, origin, dns, no_outside_dns, kind):
    with box.jail("--allow", "web.test", "--upstream-proxy", PARENTS[kind], "--upstream-ca", web.ca) as jail:
        for door in DOORS:
            assert (ask(door, jail, origin, "web.test"), ask(door, jail, origin, "denied.test")) == (200, 403)
    assert [record["via"] for record in box.log(op="open") if record["parent"]] == DOORS
    assert "denied.test" not in dns.asked


@pytest.mark.parametrize("kind", PARENTS)
def test_real_downloads(box, web, no_outside_dns, kind):
    (web.files / "large").write_bytes(os.urandom(5 << 20))
    script = f"""for url in http://web.test/large https://web.test/large; do for prefix in '' '{" ".join(NO_PROXY_VARIABLES)}'; do
        $prefix curl -fsS --cacert {web.ca} $url | cmp - {web.files}/large || exit; done; done"""
    box.ok("--allow", "web.test", "-c", script, env={"HTTPS_PROXY": PARENTS[kind], "SSL_CERT_FILE": web.ca})


@pytest.mark.parametrize("variable", ["https_proxy", "HTTP_PROXY", "ALL_PROXY", "SANDY_UPSTREAM_PROXY"])
def test_variables_of_the_host(box, origin, variable):
    env = {variable: f"{LOGIN}@127.0.0.1:3130", "NO_PROXY": "localhost, .ok.test"}
    with box.jail("--allow", "*", env=env) as jail:
        for door in ("connect", "http"):
            assert ask(door, jail, origin, "web.test") == ask(door, jail, origin, "a.ok.test") == 200
    assert {(record["host"], "parent" in record) for record in box.log(op="open")} == \
        {("web.test", True), ("a.ok.test", False)}


def test_none_turns_chaining_off(box, origin):
    with box.jail("--allow", "*", "--upstream-proxy", "none", env={"HTTPS_PROXY": "127.0.0.1:9"}) as jail:
        assert ask("connect", jail, origin, "web.test") == 200


def test_the_guard_still_refuses_private_literals(box):
    parent = Origin("127.0.0.1")
    with box.jail("--allow", "*", "--upstream-proxy", f"127.0.0.1:{parent.port}") as jail:
        for host in (HOST, "127.0.0.1", "localhost", "x.localhost"):
            assert via_connect(jail, host, 443)[1] == 403
    assert parent.saw_nothing()


def test_the_password_shows_nowhere(box, web):
    url = PARENTS["http"]
    env = {"https_proxy": url, "SANDY_UPSTREAM_PROXY": url, "npm_config_proxy": url, "PROXY_PASS": PASSWORD,
           "FLAGS": f"-p {PASSWORD}", "QUERY": f"?password={PASSWORD}&x",
           "MAVEN_OPTS": f"-Dhttps.proxyPassword={PASSWORD} -Xmx1g"}
    result = box.run("--allow", "*", f"--upstream-proxy={url}", "-c",
                     "env; cat /proc/*/cmdline /proc/*/environ; curl -v https://banned.test http://web.test", env=env)
    assert "npm_config_proxy=http://127.0.0.1:61080" in result.stdout and "MAVEN_OPTS holds" in result.stderr
    for text in (result.stdout, result.stderr, str(box.log())):
        assert PASSWORD not in text and ENCODED_PASSWORD not in text and "bWU6" not in text


FAILURES = [
    ("127.0.0.1:9", "web.test", "127.0.0.1:9 is not available"),
    ("nx.test:3128", "web.test", "nx.test:3128 is not available"),
    ("127.0.0.1:3130", "web.test", "127.0.0.1:3130 answered 407 and offers Basic"),
    ("me:wrong@127.0.0.1:3130", "web.test", "did not accept the user and password"),
    (PARENTS["http"], "banned.test", "127.0.0.1:3130 answered 403"),
    (PARENTS["http"], "nx.test", "127.0.0.1:3130 answered 50"),
    (PARENTS["https"], "web.test", "unable to get local issuer certificate"),
    (f"socks5://me:wrong@{ORIGIN}:1080", "web.test", "did not accept the user and password"),
    (PARENTS["socks5"], "nx.test", "answered SOCKS reply"),
]


@pytest.mark.parametrize("parent, host, message", FAILURES)
def test_failures_are_named_and_never_go_direct(box, origin, parent, host, message):
    with box.jail("--allow", "*", "--upstream-proxy", parent) as jail:
        wire = jail.connect()
        wire.sendall(f"CONNECT {host}:{origin.port} HTTP/1.1\r\n\r\n".encode())
        answer = wire.response()
        assert answer.status == 502 and message in answer.body
        assert 200 not in [ask(door, jail, origin, host) for door in DOORS]
    assert origin.saw_nothing() and message in jail.result.stderr
    assert [message in record["detail"] for record in box.log(verdict="error")] == [True] * 5


def test_https_parent_must_have_the_right_name(box, web):
    result = box.run("--allow", "*", "--upstream-proxy", "https://localhost:3131", "--upstream-ca", web.ca,
                     "curl", "https://web.test")
    assert "hostname mismatch" in result.stderr


def test_an_unknown_scheme_is_named(box):
    parent = Origin("127.0.0.1")
    with box.jail("--allow", "*", "--upstream-proxy", f"{LOGIN}@127.0.0.1:{parent.port}") as jail:
        wire = jail.connect()
        wire.sendall(b"CONNECT web.test:443 HTTP/1.1\r\n\r\n")
        with parent.accept() as server:
            server.head()
            server.sendall(b"HTTP/1.1 407 No\r\nProxy-Authenticate: Digest\r\n\r\n")
        assert "offers Digest: sandy-net can log in only with Basic, Negotiate or NTLM" in wire.response().body
    assert box.log(reason="parent-login", status=407)


def test_negotiate(box, world, web, origin):
    logged_in = parents.start_kerberos_squid(world, 3129)
    options = ["--allow", "web.test", "--upstream-proxy", "parent.test:3129"]
    for first in ("connect", "http"):
        with box.jail(*options, env=logged_in) as jail:
            assert [ask(door, jail, origin, "web.test") for door in [first, *DOORS]] == [200] * 5
    assert "hello" in box.ok(*options, "curl", "-fsS", "-d", "first request", "http://web.test/hello", env=logged_in)
    with box.jail(*options, env={**logged_in, "KRB5CCNAME": str(box.folder / "none")}) as jail:
        assert ask("connect", jail, origin, "web.test") == 502
    assert "wants a Negotiate login" in jail.result.stderr and "klist" in jail.result.stderr
    # A login after the launch counts, and so does a logout.
    for cache in (f"FILE:{box.home}/tickets", f"DIR:{box.home}/collection"):
        later = {**logged_in, "KRB5CCNAME": cache}
        with box.jail(*options, env=later) as jail:
            for command, status in [("true", 502), ("echo secret | kinit me", 200), ("kdestroy", 502), ("echo secret | kinit me", 200)]:
                box.prepare(command, env=later)
                assert ask("connect", jail, origin, "web.test") == status, (cache, command)


@pytest.mark.parametrize("options, env, cause", [
    (["--upstream-proxy", "ftp://me:secret@a.test"], {}, "socks5"),
    (["--allow", "web.test"], {"HTTPS_PROXY": "http://me:secret@a.test:x"}, "HTTPS_PROXY"),
    (["--upstream-ca", "/nowhere.pem"], {}, "nowhere.pem"), (["--upstream-proxy", "a.test", "--no-proxy", "a!"], {}, "'a!'"),
])
def test_bad_settings_stop_the_launch(box, options, env, cause):
    result = box.run(*options, "echo", "ran", env=env)
    assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr and "secret" not in result.stderr


@pytest.mark.parametrize("kind", PARENTS)
def test_inspection_through_a_parent(box, web, origins_trusted, no_outside_dns, kind):
    (web.files / "large").write_bytes(os.urandom(5 << 20))
    script = f"for port in 443 8443; do curl -fsS https://web.test:$port/large | cmp - {web.files}/large || exit; done"
    box.ok("--inspect", "--allow", "web.test", "--upstream-proxy", PARENTS[kind], "-c", script)
    assert len([record for record in box.log(kind="http", status=200) if record["parent"]]) == 2


def test_variables_as_desktops_export_them(box, origin):
    env = {"all_proxy": f"socks://{LOGIN}@{ORIGIN}:1080/", "NO_PROXY": "10.*,172.16.*,203.0.*,localhost;<local>"}
    with box.jail("--allow", "*", env=env) as jail:
        assert ask("connect", jail, origin, "web.test") == ask("connect", jail, origin, ORIGIN) == 200
    assert ["parent" in record for record in box.log(op="open")] == [True, False] and not jail.result.stderr


def test_a_bad_variable_stops_only_what_needs_it(box, origin):
    env = {"all_proxy": "socks4://me:long-secret@a.test", "NO_PROXY": "ok.test", "COPY": "long-secret"}
    assert "long-secret" not in box.ok("env", env=env)
    with box.jail("--allow", "*.ok.test", env=env) as jail:
        assert ask("connect", jail, origin, "a.ok.test") == 200
        assert "all_proxy" in box.outside("sandy-net allow web.test").stderr
    with box.jail("--allow", "web.test", env={**env, "https_proxy": PARENTS["http"]}) as jail:
        assert [ask(door, jail, origin, "web.test") for door in ("connect", "http")] == [200, 502]
    assert "all_proxy: not a proxy URL" in jail.result.stderr and "long-secret" not in jail.result.stderr + str(box.log())


@pytest.mark.parametrize("save", ["cp {} cas/company.crt", "openssl x509 -in {} -outform der -out cas/company.cer",
                                  "iconv -t utf-16 {} >cas/company.pem"])
def test_upstream_ca_repeats_and_takes_a_folder(box, web, origin, save):
    other = str(web.folder / "selfsigned.pem")
    box.prepare(f"mkdir -p cas/old; echo notes >cas/README; mkfifo cas/fifo; cp {other} cas; {save.format(web.ca)}")
    (box.work / "given.json").write_text(json.dumps({"network": {"upstreamCa": [other]}}))
    options = ["--allow", "web.test", "--upstream-proxy", PARENTS["https"], "--config", "given.json"]
    with box.jail(*options, "--upstream-ca", "cas", "--upstream-ca", other) as jail:
        assert ask("connect", jail, origin, "web.test") == 200
        box.prepare("sandy-net reload")  # by now the supervisor is confined
        assert ask("connect", jail, origin, "web.test") == 200
        box.prepare("rm cas/company.*; sandy-net reload")
        assert ask("connect", jail, origin, "web.test") == 502


def test_the_jail_cannot_add_to_a_folder_of_cas(box, web):
    box.prepare(f"mkdir cas; cp {web.ca} cas")
    box.assert_refused(["touch cas/mine.pem"], "--upstream-ca", "cas", allowed=["touch mine.pem"])
