"""Changing the policy of a jail that inspects, while transfers are open."""
import json
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from secure import client_side, h2_tunnel, secure_tunnel, server_side
from wire import Origin, ask, via_connect

REAL = "ghp_Zq7rT2mX9vK4wB8nL1cY5dH3jF6sG0pA"
INSPECT = ["--inspect", "--allow", "web.test"]

pytestmark = pytest.mark.usefixtures("origins_trusted")
each_change = pytest.mark.parametrize("change", ["allow other.test", "deny other.test", "reload"])


def configure(box, **network):
    path = box.home / "settings.json"
    path.write_text(json.dumps({"network": network}))
    return path


def send_request(client, server, path="/", fields=""):
    """Returns the head that the origin got."""
    client.sendall(f"GET {path} HTTP/1.1\r\nHost: web.test\r\n{fields}\r\n".encode())
    return server.head()


def answer(client, server, fields=""):
    server.sendall(f"HTTP/1.1 200 OK\r\n{fields}Content-Length: 0\r\n\r\n".encode())
    return client.response()


@each_change
def test_http1_goes_on(box, web, origin, change):
    with box.jail(*INSPECT) as jail:
        client, server = secure_tunnel(jail, web, origin)
        send_request(client, server, "/before")
        box.prepare(f"sandy-net {change}")
        server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nab")
        assert client.head().startswith("HTTP/1.1 200") and client.take(2) == b"ab"
        box.prepare(f"sandy-net {change}")
        server.sendall(b"cd")
        assert client.take(2) == b"cd"
        send_request(client, server, "/after")
        assert answer(client, server).status == 200
    assert [(record["path"], record["rule"]) for record in box.log(kind="http")] == [("/before", "web.test"), ("/after", "web.test")]


@each_change
def test_http2_goes_on(box, web, origin, change):
    rule = "GET web.test/open/**"
    with box.jail("--allow-request", rule) as jail:
        client, server = h2_tunnel(jail, web, origin)
        client.request("/open/a")
        waiting = server.next("RequestReceived").stream_id
        box.prepare(f"sandy-net {change}")
        server.answer(waiting, 201)
        assert client.status() == 201
        client.request("/shut")
        assert client.status() == 403
    assert [record["rule"] for record in box.log(kind="http", verdict="allow")] == [rule]


@each_change
def test_a_tls_handshake_goes_on(box, web, origin, change):
    with box.jail(*INSPECT) as jail, ThreadPoolExecutor(1) as pool:
        wire, _ = via_connect(jail, "web.test", origin.port)
        client = pool.submit(client_side, jail, wire, "web.test")
        accepted = origin.accept()
        accepted.recv(1, socket.MSG_PEEK)  # the proxy's ClientHello, which gets no answer yet
        box.prepare(f"sandy-net {change}")
        secure_tunnel(jail, web, origin)  # another handshake is the first to use the CAs as read anew
        server = server_side(web, SimpleNamespace(accept=lambda: accepted), ["http/1.1"])
        send_request(client.result(), server)
        assert answer(client.result(), server).status == 200


def test_a_reload_changes_the_rules_of_an_open_connection(box, web, origin):
    fields = "X-First: 1\r\nX-Second: 2\r\n"
    with box.jail(*INSPECT, "--config", configure(box, stripResponseHeaders=["X-First"])) as jail:
        client, server = secure_tunnel(jail, web, origin)
        send_request(client, server, "/private")
        head = answer(client, server, fields).head
        assert "X-First" not in head and "X-Second" in head

        send_request(client, server)
        configure(box, stripResponseHeaders=["X-Second"], denyRequests=["GET web.test/private"])
        box.prepare("sandy-net reload; sandy-net allow other.test")
        head = answer(client, server, fields).head
        assert "X-First" in head and "X-Second" not in head
        client.sendall(b"GET /private HTTP/1.1\r\nHost: web.test\r\n\r\n")
        refused = client.response()
        assert refused.status == 403 and "'GET web.test/private' from" in refused.body and "settings.json" in refused.body


def test_a_failed_reload_keeps_the_old_policy(box, web, origin):
    with box.jail(*INSPECT, "--config", configure(box, stripResponseHeaders=["X-First"])) as jail:
        client, server = secure_tunnel(jail, web, origin)
        send_request(client, server)
        configure(box, upstreamCa="missing.pem")
        assert "missing.pem" in box.outside("sandy-net reload").stderr
        head = answer(client, server, "X-First: 1\r\nX-Second: 2\r\n").head
        assert "X-First" not in head and "X-Second" in head


def test_a_denial_cuts_an_inspected_transfer(box, web, origin):
    with box.jail(*INSPECT) as jail:
        client, server = secure_tunnel(jail, web, origin)
        send_request(client, server, "/cut")
        box.prepare("sandy-net deny web.test")
        server.suppress_ragged_eofs = False
        with pytest.raises(ssl.SSLError, match="EOF"):
            server.recv(1)
    assert box.log(verdict="deny", rule="web.test") and box.log(kind="http", path="/cut")


@each_change
def test_a_secret_stays_masked(box, web, origin, change):
    box.env["TOKEN"] = REAL
    with box.jail(*INSPECT, "--secret", "TOKEN=web.test") as jail:
        stand_in = jail.environment["TOKEN"]
        client, server = secure_tunnel(jail, web, origin)
        send_request(client, server)
        server.sendall(f"HTTP/1.1 200 OK\r\nContent-Length: {len(REAL)}\r\n\r\n{REAL[:20]}".encode())
        client.head()
        box.prepare(f"sandy-net {change}")
        server.sendall(REAL[20:].encode())
        assert client.take(len(REAL)).decode() == stand_in
        assert REAL in send_request(client, server, fields=f"X-Key: {stand_in}\r\n")
        assert box.prepare("sandy-net exec printenv TOKEN").strip() == stand_in


class Parent(Origin):
    """A parent proxy that grants each CONNECT and then plays the origin itself."""

    def accept(self):
        wire = super().accept()
        self.connect_head = wire.head()
        wire.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return wire


def test_a_tunnel_outlives_its_parent_setting(box, web, origin):
    parent = Parent("127.0.0.1")
    name = f"127.0.0.1:{parent.port}"
    with parent.socket, box.jail(*INSPECT, "--upstream-proxy", f"http://me:word@{name}") as jail, ThreadPoolExecutor(1) as pool:
        box.prepare("sandy-net allow other.test")
        accepted = pool.submit(server_side, web, parent, ["http/1.1"])
        client = client_side(jail, via_connect(jail, "web.test", 443)[0], "web.test")
        server = accepted.result()
        assert "Basic bWU6d29yZA==" in parent.connect_head
        for change in ("reload", "reload --upstream-proxy none", "allow third.test"):
            send_request(client, server)
            box.prepare(f"sandy-net {change}")
            assert answer(client, server).status == 200
        assert ask("http", jail, origin, "other.test") == 200
    assert {record["host"]: record.get("parent") for record in box.log(op="close")} == {"web.test": name, "other.test": None}
