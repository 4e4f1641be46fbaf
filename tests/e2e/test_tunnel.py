"""Relaying, and the hosts named inside a tunnel."""
import os
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from box import KEPT_DESCRIPTORS, PYTHON, finish
from wire import Origin, client_hello, socks_request, tunnel, via_capture, via_connect, via_socks
from world import HOST, wait_for


@pytest.fixture
def jail(box):
    with box.jail("--allow", "web.test,*.ok.test") as running:
        yield running


def send_bytewise(wire, data):
    for byte in data:
        wire.sendall(bytes([byte]))
        time.sleep(0.0005)


def test_bytes_sent_early_are_kept(jail, origin):
    for request in (b"CONNECT web.test:%d HTTP/1.1\r\n\r\n" % origin.port,
                    b"\5\1\0" + socks_request("web.test", origin.port)):
        jail.connect().sendall(request + b"\0early")
        assert origin.accept().take(6) == b"\0early"


@pytest.mark.parametrize("via", [via_connect, via_socks, via_capture])
def test_server_speaks_first_and_half_close(jail, origin, via):
    client, server = tunnel(jail, origin, via=via)
    server.sendall(b"220 ready\r\n")
    assert client.until(b"\n") == b"220 ready\r\n"
    client.sendall(b"QUIT\r\n")
    client.shutdown(socket.SHUT_WR)
    assert server.rest() == b"QUIT\r\n"
    server.sendall(b"221 bye\r\n")
    server.close()
    assert client.rest() == b"221 bye\r\n"


@pytest.mark.parametrize("via", [via_connect, via_capture])
def test_a_server_may_speak_first_on_a_port_of_the_web(box, via):
    """There the handshake's last packet waits for the client's first bytes."""
    origin = Origin(HOST, 443)
    with origin.socket, box.jail("--allow", f"{HOST}:443") as jail:
        client, server = tunnel(jail, origin, HOST, via)
        server.sendall(b"SSH-2.0-x\r\n")
        assert client.until(b"\n") == b"SSH-2.0-x\r\n"


def test_origin_may_close_its_side_first(jail, origin):
    client, server = tunnel(jail, origin)
    server.shutdown(socket.SHUT_WR)
    assert client.rest() == b""
    client.sendall(b"\0still here")
    assert server.take(11) == b"\0still here"


@pytest.mark.parametrize("opening", [b"PING", b"GET key", b"get http://a.test/\r\n", b"*1\r\n",
                                     b"SSH-2.0-x\r\n", b"\x16\0\0\0\7\0\0\0"])
def test_other_protocols_are_not_held(jail, origin, opening):
    client, server = tunnel(jail, origin)
    client.sendall(opening)
    assert server.take(len(opening)) == opening


def send_and_close(wire, data):
    with wire:
        wire.sendall(data)


def test_every_byte_reaches_a_slow_reader(jail, origin):
    body = os.urandom(2 << 20)
    with ThreadPoolExecutor() as pool:
        for _ in range(100):
            client, server = tunnel(jail, origin)
            pool.submit(send_and_close, server, body)
            received = bytearray()
            while more := client.recv(128 << 10):
                received += more
                time.sleep(0.0005)
            assert received == body
            client.close()


def test_both_directions_at_once(jail, origin):
    up, down = b"\0" + os.urandom(20 << 20), os.urandom(20 << 20)
    client, server = tunnel(jail, origin)
    with ThreadPoolExecutor(4) as pool:
        pool.submit(client.sendall, up)
        pool.submit(server.sendall, down)
        arrived = pool.submit(server.take, len(up))
        assert client.take(len(down)) == down and arrived.result() == up


def send_until_blocked(wire):
    """Sends until the other side stops taking; returns how much that was."""
    wire.settimeout(0.2)
    sent = 0
    with pytest.raises(TimeoutError):
        while sent < 200 << 20:
            sent += wire.send(bytes(1 << 20))
    return sent


def test_back_pressure(jail, origin):
    client, server = tunnel(jail, origin)
    sent = send_until_blocked(server)
    server.close()
    assert len(client.rest()) == sent


def test_a_reset_is_passed_on_after_the_data(jail, origin):
    client, server = tunnel(jail, origin)
    server.sendall(b"partial")
    server.reset()
    assert client.take(7) == b"partial"
    with pytest.raises(ConnectionResetError):
        client.recv(1)


def test_killed_downloads_leave_nothing(jail, origin):
    idle = jail.descriptors() + KEPT_DESCRIPTORS
    pairs = [tunnel(jail, origin) for _ in range(50)]
    for _, server in pairs:
        server.setblocking(False)
        for _ in range(8):
            try:
                server.send(bytes(1 << 20))
            except BlockingIOError:
                pass
    for client, _ in pairs:
        client.take(1000)
        client.close()
    jail.await_descriptors(idle)

    def is_idle():
        before = jail.cpu_ticks()
        time.sleep(0.3)
        return jail.cpu_ticks() == before

    wait_for(is_idle, "the CPU to be idle")


def test_idle_tunnels_hold_no_pipe(jail, origin):
    idle = jail.descriptors()
    pairs = [tunnel(jail, origin) for _ in range(30)]
    for client, server in pairs:
        server.sendall(bytes(100000))
        client.take(100000)
    jail.await_descriptors(idle + 2 * len(pairs) + KEPT_DESCRIPTORS)


def test_what_is_sent_just_before_the_end_arrives(box, origin):
    box.ok("--allow", "web.test", PYTHON, "-c", f"""if True:
        import os, socket
        s = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[2])))
        s.sendall(b"CONNECT web.test:{origin.port} HTTP/1.1\\r\\n\\r\\n")
        s.recv(100)
        s.sendall(bytes(50000))
        os._exit(0)""")
    assert origin.accept().rest() == bytes(50000)


def in_records(hello, size):
    body = hello[5:]
    pieces = [body[at:at + size] for at in range(0, len(body), size)]
    return b"".join(hello[:3] + struct.pack("!H", len(piece)) + piece for piece in pieces)


@pytest.mark.parametrize("send", [socket.socket.sendall, send_bytewise])
@pytest.mark.parametrize("record_size", [16384, 7])
def test_server_name_however_split(box, jail, origin, send, record_size):
    for name in ("a.ok.test", None):
        hello = in_records(client_hello(name), record_size)
        client, server = tunnel(jail, origin)
        send(client, hello)
        assert server.take(len(hello)) == hello

    client, server = tunnel(jail, origin)
    send(client, in_records(client_hello("denied.test"), record_size))
    assert client.rest() == b"\x15\3\3\0\2\2\x31"  # the alert access_denied
    assert server.rest() == b""
    assert box.log(host="denied.test", verdict="deny")


@pytest.mark.parametrize("prefix", [b"\x16\3\1\0\0", b"\x15\3\1\0\2\1\x5a", b"\x14\3\3\0\1\1"])
def test_no_record_may_come_before_the_hello(jail, origin, prefix):
    client, server = tunnel(jail, origin)
    client.sendall(prefix + client_hello("denied.test"))
    assert server.rest() == b""


@pytest.mark.parametrize("send", [socket.socket.sendall, send_bytewise])
def test_every_host_in_a_tunnel_is_judged(jail, origin, send):
    client, server = tunnel(jail, origin)
    for host in (b"web.test", b"a.ok.test:8080"):
        request = b"POST /x HTTP/1.1\r\nHost: %s\r\nTE: trailers\r\nContent-Length: 2\r\n\r\nhi" % host
        send(client, request)
        assert server.take(len(request)) == request
        server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
        assert client.response().body == "ok"
    send(client, b"GET / HTTP/1.1\r\nHost: denied.test\r\n\r\n")
    assert client.response().status == 403
    assert server.rest() == b""


@pytest.mark.parametrize("request_bytes", [
    b"GET http://denied.test/ HTTP/1.1\r\nHost: web.test\r\n\r\n",
    b"GET / HTTP/1.1\r\nHost: web.test\r\nHost: denied.test\r\n\r\n",
    b"\r\n\r\nGET / HTTP/1.1\r\nHost: denied.test\r\n\r\n",
    b"get  /  http/1.1\nHost: denied.test\n\n",
    b"ODD / HTTP/1.1\r\nHost: denied.test\r\n\r\n",
    b"GET http://denied.test/\r\n\r\n",
    b"CONNECT denied.test:443 HTTP/1.1\r\n\r\n",
    b"GET /" + b"x" * 100000 + b" HTTP/1.1\r\nHost: denied.test\r\n\r\n",
], ids=lambda request: repr(request[:30]))
def test_odd_requests_in_a_tunnel_do_not_pass_unread(jail, origin, request_bytes):
    client, server = tunnel(jail, origin)
    server.sendall(b"\0")  # even if the server has spoken first
    client.take(1)
    client.sendall(request_bytes)
    assert b"denied.test" not in server.rest()
    assert client.response().status in (400, 403, 431)


def test_urgent_data_does_not_stop_the_relay(jail, origin):
    client, server = tunnel(jail, origin)
    client.sendall(b"\0")
    server.take(1)
    for sender, receiver in ((client, server), (server, client)):
        sender.send(b"!", socket.MSG_OOB)
        sender.sendall(b"after")
        sender.shutdown(socket.SHUT_WR)
        assert receiver.rest() == b"after"


def test_a_reset_is_noticed_while_the_client_is_not_being_read(jail, origin):
    idle = jail.descriptors() + KEPT_DESCRIPTORS
    pairs = [tunnel(jail, origin) for _ in range(10)]
    send_until_blocked(pairs[0][0])
    for client, server in pairs[1:]:
        client.shutdown(socket.SHUT_WR)
        assert server.rest() == b""
    for client, _ in pairs:
        client.reset()
    jail.await_descriptors(idle)


UPLOAD = """import socket, sys
s = socket.create_connection(("web.test", int(sys.argv[1])))
s.settimeout(0.3)
sent = 0
try:
    while True: sent += s.send(bytes(1 << 20))
except TimeoutError: print(sent, flush=True)"""


@pytest.mark.waits
def test_an_upload_outlasts_the_workload_while_it_moves(box, origin):
    process = box.start("--allow", "web.test", PYTHON, "-c", UPLOAD, origin.port)
    server, sent = origin.accept(), int(process.stdout.readline())
    for _ in range(6):
        sent -= len(server.take(200000))
        time.sleep(0.5)
    assert len(server.rest()) == sent and finish(process).stderr == ""


def test_an_upload_that_stands_still_is_reported_and_reset(box, origin):
    result = box.run("--allow", "web.test", PYTHON, "-c", UPLOAD, origin.port)
    assert "before all that it sent had been taken" in result.stderr
    with pytest.raises(ConnectionResetError):
        origin.accept().rest()


def test_a_target_in_utf_8(jail, origin):
    client, server = tunnel(jail, origin)
    request = "GET /\u00e9?q=\u00fc HTTP/1.1\r\nX: \u00e9\r\n\r\n".encode()
    client.sendall(request)
    assert server.take(len(request)) == request
