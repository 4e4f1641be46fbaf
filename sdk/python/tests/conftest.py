"""These tests use the installed package, as an ordinary user in the test network. tests/e2e/test_python.py starts them."""
import os
import time
import uuid
from pathlib import Path

import pytest

from sandy_net import Policy, Sandbox

PATIENCE = int(os.environ.get("SANDY_TEST_PATIENCE", 30))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def is_running(words):
    def command_line(path):
        try:
            return path.read_bytes()
        except OSError:
            return b""

    wanted = "\0".join(words).encode() + b"\0"
    return any(command_line(path) == wanted for path in Path("/proc").glob("[0-9]*/cmdline"))


class Sleeper:
    """A command that never ends by itself, and that can be seen from outside the jail."""

    def __init__(self):
        self.words = ["sleep", f"600.{uuid.uuid4().int % 10**9}"]
        self.command = " ".join(self.words)

    def await_start(self):
        wait_for(lambda: is_running(self.words))

    def await_end(self):
        wait_for(lambda: not is_running(self.words))


@pytest.fixture
def sleeper():
    return Sleeper()


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    """A project in a home of its own, as the working directory."""
    (tmp_path / "project").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def box(work):
    with Sandbox(Policy(allow=["web.test"])) as made:
        yield made
