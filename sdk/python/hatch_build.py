"""Puts the program into the wheel as a script, so that installers place it on PATH."""
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

REPOSITORY = Path(__file__).resolve().parents[2]


def compile_program() -> Path:
    # The installer's isolation would hide the system's own Python packages from the script.
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    build = subprocess.run([REPOSITORY / "scripts/release"], env={**environment, "SANDY_NO_INSTALL": "1"}, stdout=subprocess.PIPE, text=True)
    if build.returncode:
        raise SystemExit("Could not compile sandy-net; the reason is above. To package a program that you already have, "
                         "set SANDY_NET_BIN to its path.")
    return Path(build.stdout.splitlines()[-1])


def find_program() -> Path:
    named = os.environ.get("SANDY_NET_BIN")
    if not named:
        return compile_program()
    if not (os.path.isabs(named) and os.path.isfile(named) and os.access(named, os.X_OK)):
        raise SystemExit(f"SANDY_NET_BIN must be the absolute path of an executable file, but is {named}")
    return Path(named)


class ProgramHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            raise SystemExit("A source archive would lack the program's sources. Build a wheel, with --wheel.")
        program = find_program()
        build_data["shared_scripts"][str(program)] = "sandy-net"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
        for licence in (REPOSITORY / "LICENSE", program.with_name("LICENSES.txt")):
            if licence.exists():
                build_data["extra_metadata"][str(licence)] = licence.name
