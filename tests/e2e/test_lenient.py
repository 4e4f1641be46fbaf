"""Servers and clients that bend HTTP, and work without the jail."""
import ipaddress
from concurrent.futures import ThreadPoolExecutor

import pytest

from box import PYTHON, finish
from secure import h2_tunnel, secure_tunnel, server_side
from web import BAD_PORTS
from wire import PROXY_DOORS, ask, look_up, tunnel, via_connect

STATUS = b"HTTP/1.1 200 OK\r\n"
LENGTH = b"Content-Length: 2\r\n\r\nok"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"
CHUNKS = b"2\r\nok\r\n0\r\n\r\n"

# What the server sends, the fields that the client gets, and whether the connection may be used again.
ANSWERS = [
    (STATUS + b"Content-Length: 99\r\n" + CHUNKED + CHUNKS, CHUNKED, False),
    (STATUS + CHUNKED + b"2 ;a=b\r\nok\r\n0 ; c = \"d\r\n\r\n", CHUNKED, True),
    (STATUS + CHUNKED + b"2\nok\n0\n\n", CHUNKED, False),
    (STATUS + b"Transfer-Encoding: chunked\r\n" + CHUNKED + CHUNKS, CHUNKED, False),
    (STATUS + b"X-A : b\r\n" + LENGTH, b"X-A: b\r\nContent-Length: 2", True),
    (STATUS + b"Transfer-Encoding: identity\r\n" + LENGTH, b"Content-Length: 2", False),
    (STATUS + b"Content-Length: 2\r\n" + LENGTH, b"Content-Length: 2", False),
    (STATUS + b"X-A: b\r\n\tc\r\n" + LENGTH, b"X-A: b c\r\nContent-Length: 2", False),
    (b"HTTP/1.1 200OK\r\n" + LENGTH, b"Content-Length: 2", True),
    (STATUS + b"X A: b\r\n" + LENGTH, b"Content-Length: 2", False),
    (b"HTTP/1.1 200 OK\nContent-Length: 2\n\nok", b"Content-Length: 2", True),
    (STATUS + b"X-A: %s\r\n" % (b"a" * 70000) + LENGTH, b"X-A: %s\r\nContent-Length: 2" % (b"a" * 70000), True),
]


def test_curl_accepts_these_answers_with_and_without_the_jail(box, origin):
    fetch = ["curl", "-fsS", *[f"http://web.test:{origin.port}/"] * len(ANSWERS)]
    for start in (box.spawn, lambda command: box.start("--allow", "web.test", *command)):
        client = start([*fetch, "-H", "Connection: close"])
        for answer, _, _ in ANSWERS:
            with origin.accept() as server:
                server.head()
                server.sendall(answer.replace(b"OK", b"OK\r\nConnection: close", 1))
        result = finish(client)
        assert (result.stdout, result.stderr) == ("ok" * len(ANSWERS), "")


@pytest.mark.parametrize("way", ["proxy", "tunnel", "inspected"])
def test_answers_are_passed_on_in_clean_form(box, web, origin, origins_trusted, way):
    request = f"GET http://web.test:{origin.port}/ HTTP/1.1\r\n\r\n".encode()
    with box.jail("--allow", "web.test", *["--inspect"] * (way == "inspected")) as jail:
        for answer, fields, is_reused in ANSWERS:
            client, server = {"proxy": lambda: (jail.connect(), None), "tunnel": lambda: tunnel(jail, origin),
                              "inspected": lambda: secure_tunnel(jail, web, origin)}[way]()
            client.sendall(request)
            with server or origin.accept() as server:
                server.head()
                server.sendall(answer)
                head = client.head().encode()
                assert head.split(b"\r\nConnection:")[0].strip() == STATUS + fields.strip(), answer
                assert (client.chunks()[0] if fields == CHUNKED else client.take(2)) == b"ok"
                if is_reused:
                    client.sendall(request)
                    assert server.head()
                else:
                    assert server.rest() == b""


def test_a_head_may_end_with_the_connection(box, origin):
    fetch = ["curl", "-s", "-o", "/dev/null", "-w", "%{http_code} %header{x-a} %{exitcode}", f"http://web.test:{origin.port}/"]

    def outcome(client, fields):
        with origin.accept() as server:
            server.head()
            server.sendall(STATUS + fields)
        return finish(client).stdout

    for fields, expected in (b"X-A: b\r\n", "200 b 0"), (b"X-A: b\r\nContent-Length: 2\r\n", "200 b 18"):
        assert outcome(box.spawn(fetch), fields) == outcome(box.start("--allow", "web.test", *fetch), fields) == expected
    assert outcome(box.start("--allow", "web.test", *fetch), b"X-A: b") == "502  0"


def test_http2_values_are_trimmed_and_invalid_response_fields_dropped(box, web, origin, origins_trusted):
    with box.jail("--inspect", "--allow", "web.test") as jail:
        client, server = h2_tunnel(jail, web, origin)
        for peer in (client, server):
            peer.h2.config.normalize_outbound_headers = False
        client.request(more=[("x-a", "b ")])
        assert dict(server.next("RequestReceived").headers)["x-a"] == "b"
        server.answer(1, more=[("x-a", " b\t "), ("x-b", "c\x01"), ("x-c", "d")])
        assert client.next("ResponseReceived").headers == [(":status", "200"), ("x-a", "b"), ("x-c", "d")]
        client.request(more=[("x-b", "c\x01")])
        assert client.next("StreamReset").stream_id == 3


def get(wire, url, method="GET", fields=""):
    wire.sendall(f"{method} {url} HTTP/1.1\r\n{fields}\r\n".encode())
    return wire.response()


def test_an_https_url_is_fetched_over_verified_tls(box, web, origins_trusted):
    with box.jail("--allow", "web.test") as jail:
        wire = jail.connect()
        for url in ("https://web.test/hello", "https://web.test:443/hello", "http://web.test/hello"):
            assert get(wire, url).body == "hello from web.test\n"
        assert get(wire, "https://web.test/hello").status == 200
        assert get(wire, "http://web.test:443/hello").status == 400  # nginx's, so not sent on the TLS connection
        assert get(jail.connect(), "https://denied.test/hello").status == 403
        for port in BAD_PORTS.values():
            refusal = get(jail.connect(), f"https://web.test:{port}/")
            assert refusal.status == 502 and "certificate is not accepted" in refusal.body
    assert [record["port"] for record in box.log(op="open", via="http")][:3] == [443, 80, 443]


def test_an_https_url_meets_request_rules_and_gets_its_secret(box, web, origin, origins_trusted):
    real = "Zq7rT2mX9vK4wB8nL1cY5dH3"
    with box.jail("--secret", "TOKEN=web.test", "--allow", "web.test", "--deny-request", "DELETE web.test",
                  env={"TOKEN": real}) as jail:
        stand_in = jail.environment["TOKEN"]
        assert get(jail.connect(), "https://web.test/", "DELETE").status == 403
        assert get(jail.connect(), "https://web.test/authorization", fields=f"Authorization: {stand_in}\r\n").body == stand_in
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(get, jail.connect(), f"https://web.test:{origin.port}/", fields=f"X-Key: {stand_in}\r\n")
            server = server_side(web, origin, ["http/1.1"])
            assert f"X-Key: {real}\r\n" in server.head()
            server.sendall(STATUS + b"Transfer-Encoding: gzip, chunked\r\n\r\n" + CHUNKS)
            assert "could hide a secret" in answer.result().body


@pytest.mark.parametrize("protocol, status", [(b"websocket", "101"), (b"other", "502")])
def test_an_https_url_with_a_secret_upgrades_only_to_a_websocket(box, web, origin, origins_trusted, protocol, status):
    with box.jail("--secret", "TOKEN=web.test", "--allow", "web.test", env={"TOKEN": "Zq7rT2mX9vK4wB8nL1cY5dH3"}) as jail:
        client = jail.connect()
        client.sendall(b"GET https://web.test:%d/ HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n" % origin.port)
        server = server_side(web, origin, ["http/1.1"])
        server.head()
        server.sendall(b"HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: %s\r\n\r\n" % protocol)
        assert client.head().split()[1] == status


@pytest.mark.parametrize("coding", [b"br", b"zstd"])
def test_no_transfer_coding_carries_a_secret_past_the_mask(box, web, origin, origins_trusted, coding):
    with box.jail("--secret", "TOKEN=web.test", "--allow", "web.test", env={"TOKEN": "Zq7rT2mX9vK4wB8nL1cY5dH3"}) as jail:
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET / HTTP/1.1\r\nHost: web.test\r\nTE: %s, trailers\r\n\r\n" % coding)
        assert [line for line in server.head().lower().splitlines() if line.startswith("te:")] == ["te: trailers"]
        server.sendall(STATUS + b"Transfer-Encoding: %s, chunked\r\n\r\n" % coding + CHUNKS)
        assert "could hide a secret" in client.response().body


class ServerInJail:
    def __init__(self, jail):
        self.socket = jail.socket()
        self.socket.bind(("0.0.0.0", 0))
        self.socket.listen()
        self.port = self.socket.getsockname()[1]

    def accept(self):
        return type(self.socket)(fileno=self.socket.accept()[0].detach())


@pytest.mark.parametrize("rules", ["web.test", "*"])
def test_the_proxy_leads_loopback_to_the_jails_own_servers(box, rules):
    with box.jail("--allow", rules, "--fail-on-deny") as jail:
        server = ServerInJail(jail)
        for host in ("127.0.0.2", "localhost", "app.localhost"):
            assert [ask(door, jail, server, host) for door in PROXY_DOORS] == [200] * 3
        assert not box.log(kind="net")
        assert via_connect(jail, "127.0.0.2", 9)[1] == via_connect(jail, *jail.proxy)[1] == 403
    assert len(box.log(kind="net", verdict="deny")) == 2


def test_real_clients_fetch_a_server_in_the_jail(box):
    script = """if True:
        import http.server, subprocess, threading, urllib.request
        server = http.server.HTTPServer(("0.0.0.0", 8000), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        print(urllib.request.urlopen("http://127.0.0.2:8000/file").read().decode(), flush=True)
        subprocess.run(["curl", "-fsS", "http://127.0.0.2:8000/file"], check=True)"""
    (box.work / "file").write_text("mine")
    assert box.ok(PYTHON, "-c", script) == "mine\nmine"


def test_a_looked_up_address_is_public_and_none_that_a_rule_names(box):
    with box.jail("--allow", "web.test") as jail:
        usual = look_up(jail, "web.test")[1]
        refused = box.outside(["sandy-net", "allow", usual])
        assert refused.returncode and "stands for web.test" in refused.stderr
        box.prepare("sandy-net allow 203.0.113.10")
    assert ipaddress.ip_address(usual).is_global
    for option in ("--allow", "--deny"):
        with box.jail("--allow", "web.test", option, f"{ipaddress.ip_network((usual, 8), False)}") as jail:
            other = look_up(jail, "web.test")[1]
        assert ipaddress.ip_address(other).is_global and other[:3] != usual[:3]
