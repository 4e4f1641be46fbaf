"""Builds the Python library's wheel from a copy of its sources, and installs it for the test user."""
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parents[2]
PYTHON = "/usr/bin/python3"


class PythonPackage:
    def __init__(self, world):
        self.world = world
        self.folder = world.folder("python")
        installed = next(folder for folder in (world.build, world.build.parent) if (folder / "python").exists())
        self.tools = self.show(next(installed.glob("python/lib/*/site-packages")), "tools")
        self.uv = self.show(installed / "package-managers/uv/bin", "uv") / "uv"
        self.clone = self.folder / "clone"
        shutil.copytree(SOURCE / "sdk/python", self.clone / "sdk/python", ignore=shutil.ignore_patterns("__pycache__", ".*"))
        for name in ("CMakeLists.txt", "LICENSE"):
            shutil.copy(SOURCE / name, self.clone)
        world.give_to_user(self.clone)
        # The build takes its back end from the pinned tools, and the program under test instead of compiling one.
        self.offline_build = {"PYTHONPATH": self.tools, "SANDY_NET_BIN": world.bin / "sandy-net"}
        self.run(PYTHON, "-m", "hatchling", "build", "-t", "wheel", "-d", self.folder, cwd=self.clone / "sdk/python", **self.offline_build)
        (self.wheel,) = self.folder.glob("*.whl")

    def show(self, installed, name):
        """The test user may be unable to enter the checkout."""
        (self.folder / name).mkdir()
        subprocess.run(["mount", "--bind", "-o", "ro", installed, self.folder / name], check=True)
        return self.folder / name

    def run(self, *command, cwd=None, **env):
        subprocess.run(self.world.as_user(command), cwd=cwd or self.folder, check=True,
                       env={"PATH": self.world.path, "HOME": self.folder, "UV_OFFLINE": "1", **env})

    def install(self, name):
        """Returns a new virtual environment with only the wheel in it."""
        self.run(self.uv, "venv", "-q", "--python", PYTHON, name)
        self.run(self.uv, "pip", "install", "-q", "--python", name, self.wheel)
        return self.folder / name
