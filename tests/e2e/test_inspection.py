"""TLS inspection with real clients and servers."""
import os
import shutil
import ssl
import subprocess

import pytest

from box import PYTHON
from secure import client_side, secure_tunnel
from test_capture import NO_PROXY_VARIABLES
from web import BAD_PORTS, H2_PORT, MUTUAL_PORT
from wire import tunnel, via_capture, via_connect, via_socks
from world import ORIGIN, wait_for

INSPECT = ["--inspect", "--allow", "web.test,git.test"]
pytestmark = pytest.mark.usefixtures("origins_trusted")

JAVA = """
import java.net.*; import java.net.http.*;
class Get { public static void main(String[] urls) throws Exception {
    var answer = HttpClient.newHttpClient().send(HttpRequest.newBuilder(URI.create(urls[0])).build(),
                                                 HttpResponse.BodyHandlers.ofString());
    System.out.print(answer.version() + " " + System.getProperty("mine") + " " + answer.body());
    System.out.write(new URL(urls[1]).openStream().readAllBytes()); System.out.flush();
}}"""

STRICT_PYTHON = """
import ssl, urllib.request, requests
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
assert requests.get("https://web.test/hello").ok
print(urllib.request.urlopen("https://web.test/hello", context=context).read().decode(), end="")"""


@pytest.mark.parametrize("version", ["1.1", "2"])
@pytest.mark.parametrize("door, curl", [("connect", "curl"), ("socks5", 'curl -x "socks5h${http_proxy#http}"'),
                                        ("capture", " ".join(NO_PROXY_VARIABLES) + " curl")])
def test_curl(box, door, curl, version):
    output = box.ok(*INSPECT, "-c", f"{curl} -fsS --http{version} -w '%{{http_version}}' 'https://web.test:{H2_PORT}/hello?key=hush'")
    assert output == "hello from web.test\n" + version
    [record] = box.log(kind="http")
    wanted = {"verdict": "allow", "via": door, "host": "web.test", "method": "GET", "path": "/hello", "status": 200,
              "bytes_up": 0, "bytes_down": 20}
    assert wanted.items() <= record.items() and "hush" not in str(box.log())


@pytest.mark.parametrize("version", ["1.1", "2"])
def test_large_bodies_arrive_whole(box, web, version):
    (web.files / "bulk").write_bytes(os.urandom(20 << 20))
    curl, url = f"curl -fsS --http{version}", f"https://web.test:{H2_PORT}"
    box.ok(*INSPECT, "-c", f"{curl} -T {web.files}/bulk {url}/uploads/{version} && {curl} {url}/uploads/{version} | cmp - {web.files}/bulk")
    assert [(record["bytes_up"], record["bytes_down"]) for record in box.log(kind="http")] == [(20 << 20, 0), (0, 20 << 20)]


def test_many_streams_at_once(box):
    assert "2000 succeeded" in box.ok(*INSPECT, "--", "h2load", "-n2000", "-c4", "-m200", f"https://web.test:{H2_PORT}/hello")
    assert len(box.log(kind="http", status=200)) == 2000


@pytest.mark.parametrize("level", ["standard", "paranoid"])
@pytest.mark.parametrize("command", [
    ["node", "-e", "fetch('https://web.test/hello').then(r => r.text()).then(t => process.stdout.write(t))"],
    [PYTHON, "-c", STRICT_PYTHON],
    ["env", "-i", "curl", "-fsS", "https://web.test/hello"],
], ids=["node", "python", "no variables"])
def test_clients_trust_the_ca_by_themselves(box, command, level):
    bundle = open("/etc/ssl/certs/ca-certificates.crt").read()
    assert box.ok(*INSPECT, "--level", level, "--", *command) == "hello from web.test\n"
    assert box.log(kind="http", path="/hello") and open("/etc/ssl/certs/ca-certificates.crt").read() == bundle


def test_git(box, repository):
    box.ok(*INSPECT, "--", "git", "clone", "-q", "https://git.test/repo.git")
    assert (box.work / "repo/file").exists() and box.log(method="POST", path="/repo.git/git-upload-pack")


@pytest.mark.parametrize("kind", ["JKS", "PKCS12"])
def test_java_keeps_its_own_cas_and_options(box, web, kind):
    (box.work / "Get.java").write_text(JAVA)
    box.prepare(f"keytool -importcert -noprompt -file {web.ca} -keystore store -storetype {kind} -storepass opensesame 2>&1")
    env = {"SSL_CERT_FILE": "", "JAVA_TOOL_OPTIONS": "-Dmine=kept -Djavax.net.ssl.trustStore=store -Djavax.net.ssl.trustStorePassword=opensesame"}
    box.prepare(f"openssl x509 -in {web.ca} -out $(openssl x509 -in {web.ca} -hash -noout).0")
    output = box.ok(*INSPECT, "--no-inspect", "git.test", "--", "java", "Get.java", f"https://web.test:{H2_PORT}/hello",
                    "https://git.test/hello", env={**env, "SSL_CERT_DIR": str(box.work)})
    assert output == "HTTP_2 kept hello from web.test\nhello from git.test\n"
    assert [record["host"] for record in box.log(kind="http")] == ["web.test"]


@pytest.mark.parametrize("has_own_store", [False, True])
def test_chromium(box, web, has_own_store):
    if has_own_store:
        box.prepare(f"mkdir -p ~/.pki/nssdb; certutil -d sql:$HOME/.pki/nssdb -A -n mine -t C,, -i {web.ca}")
        box.env.pop("SSL_CERT_FILE")
    page = "https://git.test/hello" if has_own_store else f"https://web.test:{H2_PORT}/hello"
    output = box.ok(*INSPECT, "--no-inspect", "git.test", "--", "chromium", "--headless", "--no-sandbox", "--dump-dom", page)
    assert "hello from" in output and bool(box.log(kind="http", path="/hello")) != has_own_store
    assert (box.home / ".pki").exists() == has_own_store


@pytest.mark.parametrize("client, output", [("grpc", "ALREADY_EXISTS said it all bye\n"), ("websocket", "welcome\n")])
@pytest.mark.waits
def test_streams_go_both_ways_also_after_idling(box, streams, client, output):
    assert box.ok(*INSPECT, "--connect-timeout", "2", "--", PYTHON, streams, client, "11") == output
    assert box.log(kind="http", verdict="allow", status=200 if client == "grpc" else 101)


def test_a_grpc_client_is_told_why(box, streams):
    result = box.run(*INSPECT, "--quiet", "--deny-request", "POST web.test/test.Echo/*", "--", PYTHON, streams, "grpc", "0")
    assert "PERMISSION_DENIED" in result.stderr and "denied by the rule" in result.stderr


def test_events_are_passed_on_one_by_one(box, web, origin):
    with box.jail(*INSPECT) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET /events HTTP/1.1\r\nHost: web.test\r\n\r\n")
        server.head()
        server.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n")
        client.head()
        for number in range(3):
            server.sendall(b"9\r\ndata: %d\n\n\r\n" % number)
            assert client.take(14) == b"9\r\ndata: %d\n\n\r\n" % number


@pytest.mark.parametrize("version", ["1.1", "2"])
@pytest.mark.parametrize("fault, reason, issuer", [("expired", "has expired", "test ca"), ("misnamed", "hostname mismatch", "test ca"),
                                                   ("selfsigned", "self-signed", "test selfsigned")])
def test_a_bad_origin_gets_no_request(box, web, fault, reason, issuer, version):
    result = box.run(*INSPECT, "--", "curl", "-sSk", f"--http{version}", "-w", "%{http_code}", f"https://web.test:{BAD_PORTS[fault]}/{fault}")
    [record] = box.log(reason="bad-certificate")
    assert result.stdout.endswith("502")
    assert all(reason in text and issuer in text for text in (result.stdout, result.stderr, record["detail"]))
    assert f"/{fault}" not in (web.folder / "access.log").read_text()


@pytest.mark.parametrize("source", ["nothing", "--upstream-ca", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO"])
def test_whom_the_proxy_trusts(box, web, source):
    box.env.pop("SSL_CERT_FILE")
    result = box.run(*INSPECT, *([source, web.ca] if source[0] == "-" else []), "--", "curl", "-sS", "https://web.test/hello",
                     env={source: str(web.ca)})
    assert ("--upstream-ca" if source == "nothing" else "hello from") in result.stdout


def test_the_cas_that_origins_are_checked_by_cannot_be_changed(box, web):
    shutil.copy(web.ca, box.work / "trusted.pem")
    box.world.give_to_user(box.work)
    box.assert_refused(["echo >>trusted.pem"], *INSPECT, "--upstream-ca", "trusted.pem")


def test_a_pinned_client_is_exempt_only_on_request(box, web):
    pinned = f"curl -fsS --capath /none --cacert {web.ca} https://web.test/hello"
    result = box.run(*INSPECT, "-c", f"{pinned} || {pinned} || {pinned}")
    assert result.returncode != 0 and "--no-inspect web.test" in result.stderr and len(box.log(reason="client-tls")) == 3
    assert box.ok(*INSPECT, "--no-inspect", "web.test", "-c", pinned) == "hello from web.test\n"
    assert not box.log(kind="http")
    for forbidding in (["--deny-request", "PUT web.test"], ["--secret", "KEY=web.test"]):
        said = box.run(*INSPECT, *forbidding, "-c", pinned, env={"KEY": "SomeValueOfIt"}).stderr
        assert "may pin certificates" in said and "--no-inspect" not in said


def test_a_client_certificate_passes_an_exemption(box, web):
    curl = f"curl -fsS --cert {web.folder}/site.pem --key {web.folder}/site.key https://web.test:{MUTUAL_PORT}/hello"
    assert box.run(*INSPECT, "-c", curl).returncode != 0
    assert box.ok(*INSPECT, "--no-inspect", f"web.test:{MUTUAL_PORT}", "-c", curl) == "hello from web.test\n"


@pytest.mark.parametrize("head", ["GET / HTTP/1.1\r\nHost: git.test", "GET https://git.test/ HTTP/1.1\r\nHost: web.test"])
def test_another_host_in_the_tunnel_is_misdirected(box, web, origin, head):
    with box.jail(*INSPECT) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(f"{head}\r\n\r\n".encode())
        assert (client.response().status, server.rest()) == (421, b"")
    assert box.log(reason="misdirected", verdict="deny", status=421)


def test_another_server_name_is_misdirected(box, origin):
    with box.jail(*INSPECT) as jail:
        wire, server = tunnel(jail, origin)
        client = client_side(jail, wire, "git.test")
        client.sendall(b"GET / HTTP/1.1\r\nHost: git.test\r\n\r\n")
        assert (client.response().status, server.rest()) == (421, b"")


@pytest.mark.parametrize("via", [via_connect, via_socks, via_capture])
@pytest.mark.parametrize("name", [ORIGIN, "web.test"])
def test_a_tunnel_to_an_address(box, web, origin, via, name):
    with box.jail(*INSPECT, "--allow", ORIGIN) as jail:
        client, server = secure_tunnel(jail, web, origin, ORIGIN, via=via, name=name)
        client.sendall(f"GET /x HTTP/1.1\r\nHost: {name}\r\n\r\n".encode())
        assert server.head().startswith("GET /x") and client.getpeercert()["subjectAltName"][0][1] == name


def test_other_protocols_pass_inside_tls_and_beside_it(box, web, origin):
    with box.jail(*INSPECT) as jail:
        for client, server in (secure_tunnel(jail, web, origin, protocols=["imap"]), tunnel(jail, origin)):
            server.sendall(b"* OK\r\n")
            assert client.take(6) == b"* OK\r\n"
            client.sendall(b"a LOGOUT\r\n")
            assert server.take(10) == b"a LOGOUT\r\n"


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_cut_answer_does_not_look_whole(box, web, origin, is_cut):
    with box.jail(*INSPECT) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET / HTTP/1.1\r\nHost: web.test\r\n\r\n")
        server.head()
        server.sendall(b"HTTP/1.1 200 OK\r\n\r\nbody")
        assert client.until(b"body")
        if is_cut:
            server.close()
            with pytest.raises(ssl.SSLError, match="EOF|eof"):
                client.recv(1)
        else:
            server.unwrap()
            assert client.recv(1) == b""


def test_behind_a_parent_that_inspects_too(box, web):
    """The company's proxy is a second sandy-net, with a CA of its own."""
    company = {"SANDY_HOME": str(box.home / "company")}
    ca = box.prepare("sandy-net ca init; sandy-net ca path", env=company).strip()
    parent = box.spawn(["sandy-net", "proxy", *INSPECT, "--listen", "0"], env=company)
    address = parent.stderr.readline().split()[-1]
    box.env.pop("SSL_CERT_FILE")
    fetch = [*INSPECT, "--upstream-proxy", f"http://{address}", "--", "curl", "-sS", f"https://web.test:{H2_PORT}/hello"]
    assert "issued by /O=sandy-net/CN=sandy-net CA" in box.ok(*fetch)
    assert box.ok("--upstream-ca", ca, *fetch) == "hello from web.test\n"
    wait_for(lambda: subprocess.run(["grep", "-rq", '"path":"/hello"', box.home / "company/sandboxes"]).returncode == 0, "its record")


def test_nothing_is_inspected_by_default(box, web):
    assert "test ca" in box.ok("--allow", "web.test", "-c", "curl -fsSv https://web.test/hello 2>&1 | grep issuer:")
    assert not box.log(kind="http")
    box.assert_refused(["test -e /run/sandy-ca"], grant=INSPECT)
