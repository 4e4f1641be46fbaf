"""Inspected HTTP/2, frame by frame."""
import contextlib

import pytest
from h2.events import StreamReset

from secure import h2_tunnel
from world import PATIENCE

INSPECT = ["--inspect", "--allow", "web.test,git.test"]
pytestmark = pytest.mark.usefixtures("origins_trusted")
CANCEL, REFUSED_STREAM = 8, 7


@pytest.fixture
def peers(box, web, origin):
    with box.jail(*INSPECT, "--deny-request", "DELETE web.test") as jail:
        yield h2_tunnel(jail, web, origin)


def test_a_refusal_costs_one_stream(peers):
    client, server = peers
    for request, status in [({"authority": "git.test"}, 421), ({"more": [("host", "git.test")]}, 421), ({"method": "DELETE"}, 403),
                            ({"method": "delete"}, 403), ({"more": [(f"x-{n}", "x" * 8000) for n in range(9)]}, 431)]:
        client.request(**request)
        assert client.status() == status
    client.request("/fine")
    assert dict(server.next("RequestReceived").headers)[":path"] == "/fine"


def test_a_refused_upload_is_called_off_only_when_it_goes_on_and_on(peers):
    client, _ = peers
    number, sent = client.request(method="DELETE", end=False), 0
    assert client.status() == 403
    while not isinstance(client.next("WindowUpdated", "StreamReset"), StreamReset):
        while client.h2.open_outbound_streams and (length := min(client.h2.local_flow_control_window(number), 16384)):
            client.h2.send_data(number, bytes(length))
            sent += length
        assert sent < 17 << 20
    assert sent >= 16 << 20


def test_interim_answers_and_trailers_pass(peers):
    client, server = peers
    number = client.request(method="POST", end=False)
    client.h2.send_data(number, b"up")
    client.h2.send_headers(number, [("sum", "1")], end_stream=True)
    client.flush()
    assert (server.next("DataReceived").data, server.next("TrailersReceived").headers) == (b"up", [("sum", "1")])
    server.answer(1, 103, end=False)
    server.answer(1, end=False)
    server.h2.send_headers(1, [("sum", "2")], end_stream=True)
    server.flush()
    assert client.next("InformationalResponseReceived") and client.status() == 200
    assert client.next("TrailersReceived").headers == [("sum", "2")]


def test_resets_pass_both_ways(peers):
    client, server = peers
    first, second = client.request(end=False), client.request()
    assert server.next("RequestReceived") and server.next("RequestReceived")
    client.h2.reset_stream(first, CANCEL)
    client.flush()
    assert server.next("StreamReset").stream_id == 1
    server.h2.reset_stream(3, REFUSED_STREAM)
    server.flush()
    reset = client.next("StreamReset")
    assert (reset.stream_id, reset.error_code) == (second, REFUSED_STREAM)


def test_an_origin_that_leaves(peers):
    client, server = peers
    client.request()
    server.next("RequestReceived")
    server.wire.close()
    data = b"".join(iter(lambda: read_or_end(client), b""))
    assert b"sandy-net could not serve" in data


def read_or_end(peer):
    with contextlib.suppress(OSError):
        return peer.wire.recv(1 << 16)
    return b""


def test_readers_that_stall_hold_up_only_their_own_streams(peers):
    client, server = peers
    client.h2.increment_flow_control_window(1 << 30)
    stalled = [client.request("/endless") for _ in range(10)]
    for number in stalled:
        server.answer(server.next("RequestReceived").stream_id, end=False)
    sent = 0
    while (open_ones := list(filter(server.h2.local_flow_control_window, stalled))) or server.has_input(0.5 if sent > 16 << 20 else PATIENCE):
        for number in open_ones:
            room = min(server.h2.local_flow_control_window(number), 16384)
            server.h2.send_data(number, bytes(room))
            server.flush()
            sent += room
        if not open_ones:
            server.receive()
        assert sent <= len(stalled) * ((2 << 20) + 65535)
    assert sent > 16 << 20
    other = client.request("/other")
    server.answer(server.next("RequestReceived").stream_id, end=False)
    server.h2.send_data(other, b"still flowing", end_stream=True)
    server.flush()
    assert client.next("StreamEnded").stream_id == other


def test_the_limits_are_announced(peers):
    client, _ = peers
    client.next("RemoteSettingsChanged")
    assert (client.h2.remote_settings.max_concurrent_streams, client.h2.remote_settings.max_header_list_size) == (100, 65536)


@pytest.mark.parametrize("flood", ["resets", "continuations"])
def test_a_flood_ends_the_connection(box, peers, flood):
    client, _ = peers
    with contextlib.suppress(OSError):
        for _ in range(3000 if flood == "resets" else 0):
            client.h2.reset_stream(client.request(), CANCEL)
        client.wire.sendall(b"\0\0\1\1\0\0\0\xff\1\x82" + b"\0\0\0\x09\0\0\0\xff\1" * 100)
    while read_or_end(client):
        pass
    [record] = box.log(reason="bad-request")
    assert ("resets" in record["detail"]) == (flood == "resets")
