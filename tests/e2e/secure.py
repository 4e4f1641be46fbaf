"""Both ends of an inspected connection, byte by byte and frame by frame."""
import select
import ssl
from concurrent.futures import ThreadPoolExecutor

import h2.config
import h2.connection

from wire import Wire, via_connect
from world import PATIENCE


class SecureWire(ssl.SSLSocket):
    take, until, rest, head, response, chunks = Wire.take, Wire.until, Wire.rest, Wire.head, Wire.response, Wire.chunks


def context_for(side, protocols):
    context = ssl.SSLContext(side)
    context.sslsocket_class = SecureWire
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    if protocols:
        context.set_alpn_protocols(protocols)
    return context


def client_side(jail, wire, name, protocols=("http/1.1",)):
    """Trusts only the jail's own bundle, as strictly as Python 3.13 does."""
    context = context_for(ssl.PROTOCOL_TLS_CLIENT, protocols)
    context.load_verify_locations(cadata=jail.trusted)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    jail.wires.append(context.wrap_socket(wire, server_hostname=name, suppress_ragged_eofs=False))
    return jail.wires[-1]


def server_side(web, origin, protocols):
    context = context_for(ssl.PROTOCOL_TLS_SERVER, protocols)
    context.load_cert_chain(web.folder / "site.pem", web.folder / "site.key")
    return context.wrap_socket(origin.accept(), server_side=True)


def secure_tunnel(jail, web, origin, host="web.test", protocols=("http/1.1",), via=via_connect, name=None):
    wire, status = via(jail, host, origin.port)
    assert status == 200
    with ThreadPoolExecutor(1) as pool:
        server = pool.submit(server_side, web, origin, protocols)
        return client_side(jail, wire, name or host, protocols), server.result()


class Peer:
    """One end of an HTTP/2 connection. It gives credit only when told to."""

    def __init__(self, wire, is_client):
        self.wire = wire
        self.events = []
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(
            client_side=is_client, header_encoding="utf-8", validate_outbound_headers=False))
        self.h2.initiate_connection()
        self.flush()

    def flush(self):
        self.wire.sendall(self.h2.data_to_send())

    def receive(self):
        data = self.wire.recv(1 << 16)
        assert data, self.events
        self.events += self.h2.receive_data(data)
        self.flush()

    def has_input(self, seconds):
        return select.select([self.wire], [], [], seconds)[0]

    def next(self, *kinds):
        self.flush()
        while not (found := [event for event in self.events if type(event).__name__ in kinds]):
            assert self.has_input(PATIENCE), self.events
            self.receive()
        self.events.remove(found[0])
        return found[0]

    def request(self, path="/", method="GET", authority="web.test", more=(), end=True):
        number = self.h2.get_next_available_stream_id()
        self.h2.send_headers(number, [(":method", method), (":scheme", "https"), (":authority", authority),
                                      (":path", path), *more], end_stream=end)
        self.flush()
        return number

    def status(self):
        return int(dict(self.next("ResponseReceived").headers)[":status"])

    def answer(self, number, status=200, more=(), end=True):
        self.h2.send_headers(number, [(":status", str(status)), *more], end_stream=end)
        self.flush()


def h2_tunnel(jail, web, origin):
    client, server = secure_tunnel(jail, web, origin, protocols=["h2"])
    return Peer(client, True), Peer(server, False)
