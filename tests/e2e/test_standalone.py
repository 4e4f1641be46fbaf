"""sandy-net proxy."""
import pytest

from box import finish
from stress import preloading
from wire import Wire, tunnel
from world import HOST, wait_for

TOKEN = "0123456789abcdef"


class Proxy:
    def __init__(self, box, *options, under=(), **more):
        self.process = box.spawn([*under, "sandy-net", "proxy", "--allow", "web.test", *options], **more)
        self.address = next(line for line in self.process.stderr if "listening on" in line).split()[-1]

    def connect(self):
        host, port = self.address.split(":")
        wire = Wire()
        wire.connect((host, int(port)))
        return wire

    def is_closed(self):
        try:
            self.connect().close()
        except ConnectionError:
            return True


def test_filters_on_loopback(box, web):
    proxy = Proxy(box, "--listen", "0")
    assert proxy.address.startswith("127.0.0.1:")
    assert box.prepare(f"curl -sx {proxy.address} web.test/hello") == "hello from web.test\n"
    assert "blocked denied.test" in box.prepare(f"curl -sx {proxy.address} denied.test")
    proxy.process.terminate()
    assert finish(proxy.process).returncode == 0 and box.log(verdict="deny")


def test_it_is_confined_like_a_supervisor(box):
    proxy = Proxy(box, "--listen", "0", under=preloading(box, "libintruder"))
    box.prepare(f"curl -sx {proxy.address} denied.test")
    assert box.outside(["cat", f"/proc/{proxy.process.pid}/environ"]).returncode == 1
    proxy.process.terminate()
    told = finish(proxy.process).stderr
    assert "supervisor after: connect" in told and "supervisor after: execve" not in told


def test_it_says_when_it_cannot_be_confined(box):
    proxy = Proxy(box, "--listen", "0", under=["without", "seccomp/EPERM", "--"])
    assert "cannot confine" in proxy.process.stderr.readline()
    assert "blocked denied.test" in box.prepare(f"curl -sx {proxy.address} denied.test")


@pytest.mark.parametrize("way", ["-x http://", "-px http://", "-x socks5h://"])
def test_token(box, web, way):
    proxy = Proxy(box, "--listen", f"{HOST}:0", env={"SANDY_PROXY_TOKEN": TOKEN})
    for login, works in ((f"any:{TOKEN}@", True), (f"{TOKEN}@", True), ("any:wrong@", False), ("", False)):
        result = box.outside(f"curl -fsS {way}{login}{proxy.address} web.test/hello")
        assert (result.returncode == 0) == works, login
    assert box.log(reason="bad-token") and TOKEN not in str(box.log())


@pytest.mark.parametrize("options, cause", [
    (f"--listen {HOST}:0", "needs a token"), ("--listen 0.0.0.0:0", "needs a token"), ("--token short", "16"),
    ("--listen 3999 --upstream-proxy localhost:3999", "itself"), ("--publish 80", "an option of run"),
])
def test_refusals(box, options, cause):
    result = box.outside(f"sandy-net proxy {options}")
    assert result.returncode == 125 and cause in result.stderr


def test_drains_on_sigterm(box, origin):
    proxy = Proxy(box, "--listen", "0")
    client, server = tunnel(proxy, origin)
    idle = proxy.connect()
    proxy.process.terminate()
    wait_for(proxy.is_closed, "the port to close")
    assert idle.rest() == b""
    with client, server:
        server.sendall(b"still")
        assert client.take(5) == b"still"
    assert finish(proxy.process).returncode == 0
