"""Finds the sandy-net program, and makes the command line that starts it here or through a launcher."""
from __future__ import annotations

import functools
import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from ._errors import BinaryNotFoundError
from ._policy import as_words

NAME = "sandy-net"
DOCTOR_SECONDS = 60


def is_program(path: str | Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


@functools.cache
def packaged_binary() -> str | None:
    """The installer has recorded where it put the wheel's script, also if that directory is not on PATH."""
    site = Path(__file__).parent.parent
    recorded = [site / file for package in metadata.distributions(name=NAME, path=[str(site)])
                for file in package.files or () if file.name == NAME]
    # With --target, pip moves the script after it has written the record.
    return next((os.path.normpath(path) for path in [site / "bin" / NAME, *recorded] if is_program(path)), None)


def find_binary() -> str:
    """The path of the program: `SANDY_NET_BIN`, else the package's own, else the one on `PATH`."""
    if named := os.environ.get("SANDY_NET_BIN"):
        if not (found := shutil.which(named)):
            raise BinaryNotFoundError(f"SANDY_NET_BIN is {named!r}, which is not an executable file. Correct or unset it")
    elif not (found := packaged_binary() or shutil.which(NAME)):
        raise BinaryNotFoundError("the sandy-net program is neither in this package nor on PATH. "
                                  "Install the package from its wheel, or set SANDY_NET_BIN")
    return os.path.abspath(found)


def command_line(arguments: Sequence[str], launcher: Sequence[str] | None, binary: str | os.PathLike[str] | None) -> list[str]:
    if not launcher:
        return [os.path.abspath(shutil.which(binary) or binary) if binary else find_binary(), *arguments]
    prefix = as_words("launcher", launcher)
    words = [os.fspath(binary or NAME), *arguments]
    # ssh joins its arguments, and a shell on the other side splits them again.
    through_shell = "ssh" in map(os.path.basename, prefix)
    return [*prefix, *(map(shlex.quote, words) if through_shell else words)]


@dataclass(frozen=True)
class Availability:
    """True if a jail can run. Otherwise `reason` says why not, and what to do."""

    available: bool
    reason: str | None = None

    def __bool__(self) -> bool:
        return self.available


def available(*, launcher: Sequence[str] | None = None, binary: str | os.PathLike[str] | None = None) -> Availability:
    """Tries a jail, here or through `launcher`."""
    try:
        doctor = subprocess.run(command_line(["doctor", "--json"], launcher, binary), stdin=subprocess.DEVNULL, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=DOCTOR_SECONDS)
    except (BinaryNotFoundError, OSError, subprocess.TimeoutExpired) as error:
        return Availability(False, str(error))
    try:
        report = json.loads(doctor.stdout.splitlines()[-1])
        if report["available"]:
            return Availability(True)
        failed = [check for check in report["checks"] if not check["ok"]]
    except (ValueError, LookupError, TypeError):
        return Availability(False, doctor.stderr.strip() or f"`sandy-net doctor` gave no report, and exited with {doctor.returncode}")
    return Availability(False, "\n".join(": ".join(str(check[key]) for key in ("name", "detail", "cost", "fix") if key in check) for check in failed))
