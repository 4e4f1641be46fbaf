"""Earlier releases, built from the git history. Run as a script, this builds them and prints the variables that name them."""
import fcntl
import json
import os
import shutil
import subprocess
from pathlib import Path

RELEASES = {
    "0.2.0": "9e0a4ea7dffb9199843d1a572e70944cad30b0d6",
}

SOURCE = Path(__file__).resolve().parents[2]
BUILD = """
git -C "$1" archive -o "$PWD/source.tar" "$2"
mkdir -p source
tar -xf source.tar -C source
llhttp=$1/build/llhttp  # where scripts/dependencies puts it, if the system has none
cmake -S source -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0 \\
    -DLLHTTP_SOURCES="$llhttp/src" -DLLHTTP_HEADERS="$llhttp/include" -DSANDY_LLHTTP="$llhttp"
cmake --build build --target sandy-net
mv build/sandy-net .
rm -rf source source.tar build
"""

# Fields whose wording may change, and fields that differ from one run to the next. Only their types are promised.
WORDING = {"detail", "cost"}
PER_RUN = {"ts", "run", "pid", "ms", "seq", "hash", "number", "uptime"}


def variable_of(version):
    return "SANDY_RELEASE_" + version.replace(".", "_")


def program_of(version):
    if prebuilt := os.environ.get(variable_of(version)):
        return Path(prebuilt)
    folder = SOURCE / "build/releases" / RELEASES[version]
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the tests of two builds run side by side
        if not (folder / "sandy-net").exists():
            result = subprocess.run(["sh", "-ec", BUILD, "sh", SOURCE, RELEASES[version]], cwd=folder, text=True,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            assert result.returncode == 0, (f"cannot build {version}, which needs the whole git history and a compiler; "
                                            f"{variable_of(version)} can name a binary instead\n{result.stdout}")
    return folder / "sandy-net"


class Release:
    """Pass `env=release.env` to a method of Box, and `sandy-net` is this release."""

    def __init__(self, world, version):
        folder = world.root / f"release-{version}"
        folder.mkdir()
        (folder / "real").mkdir()
        real = shutil.copy(program_of(version), folder / "real/sandy-net")
        # 0.2.0 aborts if its libuv, from 1.45 on, gets an io_uring.
        self.program = folder / "sandy-net"
        self.program.write_text(f'#!/bin/sh\nexec {world.bin}/without io_uring_setup -- {real} "$@"\n')
        self.program.chmod(0o755)
        self.env = {"PATH": f"{folder}:{world.path}"}
        assert subprocess.check_output([self.program, "--version"], text=True).split()[1] == version


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def keeps(new, old, changing=WORDING):
    """Whether a JSON value has all that an older one had. Objects may gain fields, and lists may gain items."""
    if type(new) is not type(old):
        return False
    if isinstance(old, dict):
        return all(key in new and (type(new[key]) is type(value) if key in changing else keeps(new[key], value, changing))
                   for key, value in old.items())
    if isinstance(old, list):
        rest = iter(new)
        return all(any(keeps(candidate, item, changing) for candidate in rest) for item in old)
    return new == old


if __name__ == "__main__":
    for name in RELEASES:
        print(f"{variable_of(name)}={program_of(name)}")
