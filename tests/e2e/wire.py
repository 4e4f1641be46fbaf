"""Both ends of a connection, byte by byte, and the doors of the proxy."""
import ipaddress
import select
import socket
import ssl
import struct
from collections import namedtuple

from world import PATIENCE

Response = namedtuple("Response", "status head body")


class Wire(socket.socket):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.settimeout(PATIENCE)
        if self.type == socket.SOCK_STREAM:
            self.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def take(self, count):
        data = bytearray()
        while len(data) < count:
            more = self.recv(count - len(data))
            assert more, f"closed after {bytes(data[-200:])}"
            data += more
        return bytes(data)

    def until(self, end):
        data = b""
        while not data.endswith(end):
            data += self.take(1)
        return data

    def rest(self):
        return b"".join(iter(lambda: self.recv(1 << 20), b""))

    def head(self):
        return self.until(b"\r\n\r\n").decode("latin-1")

    def response(self):
        head = self.head()
        _, _, length = head.lower().partition("content-length: ")
        body = self.take(int(length.split()[0])) if length else b""
        return Response(int(head.split()[1]), head, body.decode())

    def chunks(self):
        """Returns the body and the trailers."""
        body = b""
        while size := int(self.until(b"\r\n"), 16):
            body += self.take(size)
            assert self.take(2) == b"\r\n"
        return body, b"".join(iter(lambda: self.until(b"\r\n"), b"\r\n"))

    def reset(self):
        self.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()


class Origin:
    """A server whose connections the test itself accepts."""

    def __init__(self, address="::", port=0):
        v6 = ":" in address
        self.socket = socket.create_server((address, port), backlog=1024, dualstack_ipv6=v6,
                                           family=socket.AF_INET6 if v6 else socket.AF_INET)
        self.socket.settimeout(PATIENCE)
        self.port = self.socket.getsockname()[1]

    def accept(self):
        return Wire(fileno=self.socket.accept()[0].detach())

    def saw_nothing(self):
        return not select.select([self.socket], [], [], 0)[0]


def authority(host, port):
    return f"[{host}]:{port}" if ":" in host and "[" not in host else f"{host}:{port}"


def socks_request(host, port, command=1):
    for family, kind in ((socket.AF_INET, 1), (socket.AF_INET6, 4)):
        try:
            address = bytes([kind]) + socket.inet_pton(family, host)
            break
        except (OSError, ValueError):
            address = bytes([3, len(host.encode())]) + host.encode()
    return bytes([5, command, 0]) + address + struct.pack("!H", port)


def via_connect(jail, host, port):
    wire = jail.connect()
    wire.sendall(f"CONNECT {authority(host, port)} HTTP/1.1\r\n\r\n".encode())
    return wire, wire.response().status


def via_socks(jail, host, port):
    wire = jail.connect()
    wire.sendall(b"\5\1\0")
    assert wire.take(2) == b"\5\0"
    wire.sendall(socks_request(host, port))
    return wire, {0: 200, 2: 403, 4: 502, 5: 502, 6: 504, 1: 503}[wire.take(10)[1]]


def via_capture(jail, host, port):
    """Looks the host up and connects, as a program that knows no proxy does."""
    try:
        address = str(ipaddress.ip_address(host))
    except ValueError:
        address = look_up(jail, host)[1]
    return (jail.connect((address, port)), 200) if address else (None, 403)


def dns_query(name, kind=1):
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b".") if label)
    return struct.pack("!6H", 7, 0x100, 1, 0, 0, 0) + labels + struct.pack("!xHH", kind, 1)


def read_answer(answer):
    """Returns the code, and the address or None."""
    return answer[3] & 15, socket.inet_ntoa(answer[-4:]) if answer[7] else None


def look_up(jail, name, kind=1):
    with jail.socket(kind=socket.SOCK_DGRAM) as wire:
        wire.sendto(dns_query(name, kind), ("127.0.0.1", 53))
        return read_answer(wire.recv(512))


def tunnel(jail, origin, host="web.test", via=via_connect):
    client, status = via(jail, host, origin.port)
    assert status == 200
    return client, origin.accept()


def ask(door, jail, origin, host):
    """Asks for a host through a door. Returns 200 only if bytes went both ways."""
    if door == "capture":
        try:
            return ask_through(via_capture, jail, origin, host)
        except (ConnectionResetError, BrokenPipeError):
            return 403
    return ask_through({"connect": via_connect, "socks5": via_socks}.get(door), jail, origin, host)


def ask_through(via, jail, origin, host):
    if not via:
        wire = jail.connect()
        wire.sendall(f"GET http://{authority(host, origin.port)}/ HTTP/1.1\r\n\r\n".encode())
    else:
        wire, status = via(jail, host, origin.port)
        if status != 200:
            return status
        wire.sendall(b"GET / HTTP/1.1\r\n\r\n")
    if origin.socket in select.select([origin.socket, wire], [], [], PATIENCE)[0]:
        with origin.accept() as server:
            server.head()
            server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    return wire.response().status


PROXY_DOORS = ["connect", "socks5", "http"]
DOORS = PROXY_DOORS + ["capture"]


def client_hello(name):
    """The first flight of a real TLS client."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    outgoing = ssl.MemoryBIO()
    try:
        context.wrap_bio(ssl.MemoryBIO(), outgoing, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError:
        return outgoing.read()
