"""Plain HTTP through the proxy."""
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


@pytest.fixture
def client(box):
    with box.jail("--allow", "web.test,*.ok.test") as jail:
        yield jail.connect()


@pytest.fixture
def send(client, origin):
    def send_request(method="GET", fields="", body=b"", host="web.test", version="1.1"):
        head = f"{method} http://{host}:{origin.port}/p?q HTTP/{version}\r\n{fields}\r\n"
        client.sendall(head.encode() + body)
    return send_request


def test_host_comes_from_the_url_and_hop_by_hop_fields_go(client, origin, send):
    send(fields="Host: denied.test\r\nConnection: X-Hop, Content-Length\r\nX-Hop: 1\r\nTE: x\r\n"
                "Proxy-Authorization: x\r\nProxy-Connection: keep-alive\r\nKeep-Alive: 5\r\n"
                "Upgrade: x\r\nX-Empty:\r\nX-Kept:  yes \r\nContent-Length: 0\r\n",
         host="user:secret@web.test")
    server = origin.accept()
    assert server.head() == (f"GET /p?q HTTP/1.1\r\nHost: web.test:{origin.port}\r\nX-Empty: \r\n"
                             "X-Kept: yes\r\nContent-Length: 0\r\n\r\n")
    server.sendall(b"HTTP/1.1 200 \r\nConnection: X-Hop\r\nX-Hop: 1\r\nContent-Length: 0\r\n\r\n")
    assert client.head() == "HTTP/1.1 200 \r\nContent-Length: 0\r\nConnection: keep-alive\r\n\r\n"


def test_every_request_on_a_connection_is_judged(client, origin, send):
    for host in ("web.test", "web.test", "a.ok.test", "denied.test"):
        send(host=host)
    for requests in (2, 1):
        server = origin.accept()
        for _ in range(requests):
            server.head()
            server.sendall(OK)
            assert client.response().body == "ok"
        assert server.rest() == b""
    refusal = client.response()
    assert refusal.status == 403 and "X-Proxy-Error: blocked-by-allowlist\r\n" in refusal.head
    assert f"--allow denied.test:{origin.port}" in refusal.body
    assert origin.saw_nothing()


def test_client_stays_when_the_origin_closes(client, origin, send):
    for _ in range(3):
        send()
        with origin.accept() as server:
            server.head()
            server.sendall(OK.replace(b"OK\r\n", b"OK\r\nConnection: close\r\n"))
        assert client.response().body == "ok"


def test_chunks_stream_both_ways(client, origin, send):
    send("POST", "Transfer-Encoding: chunked\r\n", b"3;x=y\r\nabc\r\n")
    server = origin.accept()
    server.head()
    assert server.take(8) == b"3\r\nabc\r\n"
    client.sendall(b"2\r\nde\r\n0\r\nX-Sum: 1\r\nHost: denied.test\r\n\r\n")
    assert server.chunks() == (b"de", b"X-Sum: 1\r\n")

    server.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nfirst\r\n")
    client.head()
    assert client.take(10) == b"5\r\nfirst\r\n"
    server.sendall(b"4\r\nlast\r\n0\r\n\r\n")
    assert client.chunks() == (b"last", b"")


def test_large_bodies(client, origin, send):
    body = os.urandom(8 << 20)
    with ThreadPoolExecutor() as pool:
        pool.submit(send, "PUT", f"Content-Length: {len(body)}\r\n", body)
        server = origin.accept()
        server.head()
        assert server.take(len(body)) == body
        pool.submit(server.sendall, b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
                                    b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body))
        client.head()
        assert client.chunks()[0] == body


def test_100_continue(client, origin, send):
    send("PUT", "Expect: 100-continue\r\nContent-Length: 4\r\n")
    server = origin.accept()
    assert "Expect: 100-continue" in server.head()
    server.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
    assert client.head() == "HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"body")
    assert server.take(4) == b"body"
    server.sendall(OK)
    assert client.response().body == "ok"


def test_early_answer_ends_the_connection(client, origin, send):
    send("PUT", "Content-Length: 1000\r\n")
    server = origin.accept()
    server.head()
    server.sendall(b"HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
    assert "Connection: close" in client.head() and client.rest() == b""


@pytest.mark.parametrize("method, status", [("HEAD", 200), ("GET", 204), ("GET", 304)])
def test_answers_without_a_body(client, origin, send, method, status):
    send(method)
    server = origin.accept()
    for field in [b"Content-Length: 0"] if status == 204 else [b"Content-Length: 50", b"Transfer-Encoding: chunked", b"X: y"]:
        server.head()
        server.sendall(b"HTTP/1.1 %d X\r\n%s\r\n\r\n" % (status, field))
        assert field.decode() in client.head()
        send(method)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_body_that_ends_with_the_connection(client, origin, send, version):
    send(version=version)
    with origin.accept() as server:
        assert f" HTTP/{version}\r\n" in server.head()
        server.sendall(b"HTTP/1.0 200 OK\r\n\r\nto the end")
    assert "Connection: close" in client.head() and client.rest() == b"to the end"


def test_upgrade(client, origin, send):
    send(fields="Connection: keep-alive, Upgrade\r\nUpgrade: websocket\r\n")
    server = origin.accept()
    assert "Upgrade: websocket\r\nConnection: Upgrade\r\n" in server.head()
    server.sendall(b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n\x81")
    assert "Upgrade: websocket" in client.head() and client.take(1) == b"\x81"
    client.sendall(b"\x82frame")
    assert server.take(6) == b"\x82frame"


def test_a_declined_upgrade_opens_no_tunnel(client, origin, send):
    send(fields="Connection: Upgrade\r\nUpgrade: websocket\r\n")
    send(host="denied.test")
    server = origin.accept()
    server.head()
    server.sendall(OK)
    assert [client.response().status for _ in range(2)] == [200, 403]
    assert server.rest() == b""


@pytest.mark.parametrize("fields", [
    "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
    "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n",
    "Content-Length: 1\r\nContent-Length: 1\r\n",
    "Content-Length: +1\r\n",
    "Content-Length : 1\r\n",
    "Transfer-Encoding: gzip, chunked\r\n",
    "Transfer-Encoding: identity\r\n",
    "X: a\r\n Content-Length: 1\r\n",
    "X: a\nContent-Length: 1\r\n",
    "X: a\rContent-Length: 1\r\n",
    ": nameless\r\n",
])
def test_ambiguous_framing_gets_400(client, origin, send, fields):
    send("POST", fields, b"0\r\n\r\n")
    assert client.response().status == 400 and origin.saw_nothing()


@pytest.mark.parametrize("answer", [b"", b"garbage\r\n\r\n", b"HTTP/1.1 101 Unasked\r\n\r\n",
                                    b"HTTP/1.1 200 OK\r\nContent-Length: x\r\n\r\n",
                                    b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"])
def test_bad_answers_get_502(client, origin, send, answer):
    send()
    with origin.accept() as server:
        server.head()
        server.sendall(answer)
    assert client.response().status == 502


def test_a_client_that_leaves_frees_the_origin(client, origin, send):
    send()
    server = origin.accept()
    server.head()
    client.close()
    assert server.rest() == b""


def test_the_body_goes_on_after_an_early_yes(client, origin, send):
    send("PUT", "Content-Length: 10\r\n", b"12345")
    server = origin.accept()
    server.head()
    server.sendall(b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n")
    assert client.response().status == 202
    client.sendall(b"67890")
    assert server.take(10) == b"1234567890"
