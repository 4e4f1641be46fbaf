import itertools
import json
import shutil
import signal
import subprocess
import zlib

import pytest

from box import PYTHON, Box
from name_server import NameServer
from page_server import PageServer
from releases import RELEASES, Release
from web import Web
from wire import Origin
from world import ORIGIN, World

pytest.register_assert_rewrite("model")
box_numbers = itertools.count()

# A background job starts with these ignored, and would hand that down to the shells under test.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    signal.signal(number, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--part", metavar="K/N", default="1/1", help="run the Kth of N parts, each drawn from all files")


def pytest_collection_modifyitems(config, items):
    part, _, count = config.getoption("part").partition("/")
    if not (part.isdigit() and count.isdigit() and 1 <= int(part) <= int(count)):
        raise pytest.UsageError("--part takes K/N, with K from 1 to N")
    items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) % int(count) == int(part) - 1]


@pytest.fixture(scope="session")
def world():
    return World()


@pytest.fixture(scope="session")
def name_server(world):
    return NameServer(world)


@pytest.fixture
def dns(name_server):
    name_server.asked.clear()
    name_server.addresses.clear()
    return name_server


@pytest.fixture(scope="session")
def web(world):
    return Web(world)


@pytest.fixture(scope="session")
def repository(world, web):
    """repo.git, served by git-http-backend."""
    script = """
        git init -q -b main source; cd source; echo content >file; git add file
        git -c user.name=t -c user.email=t@git.test commit -qm first
        git clone -q --bare . ../repo.git"""
    subprocess.run(world.as_user(["sh", "-ec", script]), cwd=web.files, check=True,
                   env={"PATH": world.path, "HOME": web.folder})
    address = str(web.folder / "cgi.sock")
    world.serve(["fcgiwrap", "-s", f"unix:{address}"], address, web.folder)
    return web.files / "repo.git"


@pytest.fixture(scope="session")
def registry(web):
    """An npm registry with the package `greeter`, whose tarball is on another host."""
    package = web.files / "package"
    (package / ".vscode").mkdir(parents=True)
    manifest = {"name": "greeter", "version": "1.0.0"}
    (package / "package.json").write_text(json.dumps(manifest))
    (package / "index.js").write_text("module.exports = 'greetings'\n")
    (package / ".vscode/settings.json").write_text("{}")
    subprocess.run(["tar", "czf", "greeter.tgz", "package"], cwd=web.files, check=True)
    version = {**manifest, "dist": {"tarball": "https://files.pkg.test/greeter.tgz"}}
    (web.files / "greeter").write_text(json.dumps(
        {"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}))
    return "https://npm.pkg.test/"


@pytest.fixture(scope="session")
def streams(world, web):
    """Starts the gRPC and WebSocket servers, and returns the script that holds their clients."""
    import streams as stream_servers  # here, so that the other tests can run without gRPC
    script = shutil.copy(stream_servers.__file__, web.folder)
    with world.internet():
        world.serve([PYTHON, script, "serve"], (ORIGIN, stream_servers.WEBSOCKET_PORT), web.folder)
    return script


@pytest.fixture(scope="session", params=RELEASES)
def old(request, world):
    """Each earlier release in turn."""
    return Release(world, request.param)


@pytest.fixture
def origins_trusted(box, web):
    box.env["SSL_CERT_FILE"] = str(web.ca)


@pytest.fixture
def box(world, dns):
    made = Box(world, f"box{next(box_numbers)}")
    yield made
    made.close()


@pytest.fixture
def origin(world):
    with world.internet():
        made = Origin()
    with made.socket:
        yield made


@pytest.fixture(scope="module")
def chromium(world):
    from browser import open_browser  # here, so that the other tests can run without Selenium
    with open_browser(world) as made:
        yield made


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.reset()


@pytest.fixture
def ui(box):
    """Starts `sandy-net ui` with some arguments."""
    servers = []

    def start(*arguments):
        servers.append(PageServer(box, arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
