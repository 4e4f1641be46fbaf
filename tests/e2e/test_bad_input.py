"""Each kind of bad input costs one connection a clear refusal, and nothing else."""
import random

import pytest

from box import KEPT_DESCRIPTORS
from wire import client_hello, socks_request, tunnel, via_connect


@pytest.fixture
def jail(box, origin):
    """A jail with a tunnel that has to survive the test."""
    with box.jail("--allow", "web.test", under=["prlimit", "--nofile=64"]) as running:
        client, server = tunnel(running, origin)
        yield running
        server.sendall(b"alive")
        assert client.take(5) == b"alive"


@pytest.mark.parametrize("request_bytes, status", [
    (b"GET http://web.test/ HTTP/1.1\r\nX: " + b"a" * 70000 + b"\r\n\r\n", 431),
    (b"GET http://web.test/ HTTP/1.1\r\n" + b"X: y\r\n" * 200000, 431),
    (b"\x00\xff garbage", 400),
    (client_hello("web.test"), 400),
    (b"GET /relative HTTP/1.1\r\nHost: web.test\r\n\r\n", 400),
    (b"GET ftp://web.test/ HTTP/1.1\r\n\r\n", 400),
    (b"CONNECT web.test HTTP/1.1\r\n\r\n", 403),
], ids=range(7))
def test_bad_requests(jail, request_bytes, status):
    wire = jail.connect()
    wire.sendall(request_bytes)
    response = wire.response()
    assert response.status == status and response.body.startswith("sandy-net ")


def test_a_head_of_exactly_64_kib_passes(jail, origin):
    start = b"CONNECT web.test:%d HTTP/1.1\r\nX: " % origin.port
    for size, status in ((65536, 200), (65537, 431)):
        wire = jail.connect()
        wire.sendall(start.ljust(size - 4, b"a") + b"\r\n\r\n")
        assert wire.response().status == status


@pytest.mark.parametrize("sent, answer", [
    (b"\5\1\0" + socks_request("web.test", 80, command=2), b"\5\0\5\7"),
    (b"\5\1\0" + socks_request("web.test", 80, command=3), b"\5\0\5\7"),
    (b"\5\1\0\5\1\0\x09abcdef", b"\5\0\5\x08"),
    (b"\5\1\1", b"\5\xff"),
    (b"\4\1\0\x50\0\0\0\1\0web.test\0", b"\0\x5b"),
])
def test_socks_refusals(jail, sent, answer):
    wire = jail.connect()
    wire.sendall(sent)
    assert wire.rest().startswith(answer)


def test_random_bytes(jail):
    generator = random.Random(1)
    for start in (b"", b"\5", b"\5\1\0\5\1\0", b"GET ", b"CONNECT ") * 40:
        with jail.connect() as wire:
            wire.sendall(start + generator.randbytes(generator.randrange(1, 400)))
            wire.shutdown(1)
            assert b" 200 " not in wire.rest()


@pytest.mark.waits
def test_stalled_handshakes(box, jail, origin):
    silent, http, socks = (jail.connect() for _ in range(3))
    http.sendall(b"GET http://web.test/ HT")
    socks.sendall(b"\5\1\0\5\1")
    tls, server = tunnel(jail, origin)
    tls.sendall(client_hello("web.test")[:50])

    assert silent.response().status == http.response().status == 408
    assert socks.rest().startswith(b"\5\0\5\1")
    assert tls.rest().startswith(b"\x15") and server.rest() == b""
    assert len(box.log(reason="stalled")) == 3


@pytest.mark.waits
def test_running_out_of_descriptors(box, jail, origin):
    idle = jail.descriptors()
    held = []
    while (attempt := via_connect(jail, "web.test", origin.port))[1] == 200:
        held += [attempt[0], origin.accept()]
        assert len(held) < 64
    assert attempt[1] == 503
    held += [jail.connect() for _ in range(3)]  # now not even the client's socket is left
    assert via_connect(jail, "web.test", origin.port)[1] == 503
    held[-4].sendall(b"copied, for want of a pipe")
    assert held[-5].until(b"pipe")

    for wire in held:
        wire.close()
    jail.await_descriptors(idle + KEPT_DESCRIPTORS)
    tunnel(jail, origin)
    assert "Too many open files" in box.log(reason="overloaded")[0]["detail"]
