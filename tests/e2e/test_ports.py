"""--host-port and --publish."""
import pytest

from wire import Origin, Wire
from world import HOST


def free_port():
    probe = Origin()
    with probe.socket:
        return probe.port


def connect_on_host(address):
    wire = Wire()
    wire.connect(address)
    return wire


@pytest.mark.parametrize("inside", ["127.0.0.1", "::1"])
@pytest.mark.parametrize("outside", ["127.0.0.1", "::1"])
def test_host_port(box, inside, outside):
    granted, other = Origin(outside), Origin(outside)
    with box.jail("--host-port", granted.port) as jail:
        request = b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
        jail.connect((inside, granted.port)).sendall(request)
        assert granted.accept().take(len(request)) == request
        with pytest.raises(ConnectionRefusedError):
            jail.connect((inside, other.port))
    assert box.log(via="host-port", op="open", port=granted.port) and other.saw_nothing()


@pytest.mark.parametrize("family, inside", [(2, "127.0.0.1"), (2, "0.0.0.0"), (10, "::1")])
def test_publish(box, family, inside):
    port = free_port()
    with box.jail("--publish", f"{port}:3000") as jail:
        server = jail.socket(family)
        server.bind((inside, 3000))
        server.listen()
        with connect_on_host(("127.0.0.1", port)) as browser, server.accept()[0] as accepted:
            accepted.sendall(b"page")
            assert browser.take(4) == b"page"
        for elsewhere in ((HOST, port), ("127.0.0.1", 3000)):
            with pytest.raises(ConnectionRefusedError):
                connect_on_host(elsewhere)


def test_publish_before_the_server_is_up(box):
    port = free_port()
    with box.jail("--publish", port), pytest.raises(ConnectionResetError):
        connect_on_host(("127.0.0.1", port)).recv(1)
    assert box.log(via="publish", reason="connection-refused")


def test_port_in_use(box):
    taken = Origin("127.0.0.1")
    for options, cause in ((["--publish", taken.port], "Address already in use"),
                           (["--publish", "4000:80", "--host-port", "80"], "in use by --host-port"),
                           (["--host-port", "53"], "sandy-net itself"), (["--publish", "x"], "1 to 65535")):
        result = box.run(*options, "echo", "ran")
        assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr
