"""Work on many files, and what agents really run, beside no jail and beside sandbox-runtime."""
import base64
import hashlib
import io
import json
import os
import subprocess
import tarfile
import time
from pathlib import Path

from stage import ROUNDS, compare

SOURCE = Path(__file__).parents[2]
PACKAGES, FILES_IN_PACKAGE, FILES_IN_CLONE = 200, 25, 5_000
REGISTRY = "https://web.test/npm/"


def tree_of(count):
    """Ten files to a folder, and the folders four deep."""
    return {f"{'/'.join(f'{number // 10:04}')}/file{number % 10}.c": f"{number:09}\n" * 100 for number in range(count)}


def write_archive(path, top, files):
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w", format=tarfile.GNU_FORMAT) as archive:
        folders = set()
        for name, content in files.items():
            for folder in reversed(Path(top, name).parents[:-1]):
                if folder not in folders:
                    folders.add(folder)
                    entry = tarfile.TarInfo(str(folder))
                    entry.type, entry.mode = tarfile.DIRTYPE, 0o755
                    archive.addfile(entry)
            entry = tarfile.TarInfo(f"{top}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content.encode()))


def in_new_project(stage, command, files):
    """A contender. Its files go at once, before they are written to the disk beside the next one."""
    def measure():
        top = stage.world.folder(f"home/work{time.monotonic_ns()}")
        for path in files:
            os.link(path, top / path.name)
        stage.run("git", "init", "-q", cwd=top)
        milliseconds = stage.timer(command, 1, top)()
        subprocess.run(["rm", "-rf", top], check=True)
        return milliseconds
    return measure


def unpacking(stage):
    prefixes = {"unjailed": "", "listener that continues": "listener continue", "listener that also looks": "listener look",
                "sandy-net": "sandy-net run", "sandy-net --no-watch": "sandy-net run --no-watch"}
    for count in (5_000, 50_000):
        archive = stage.home / f"{count}.tar"
        write_archive(archive, "packed", tree_of(count))
        compare(f"Unpacking {count} files", "ms", {
            name: in_new_project(stage, f"{prefix} tar -xf {archive.name}", [archive]) for name, prefix in prefixes.items()})


def publish_package(folder, number):
    """Each needs two more, so that npm learns of them level by level."""
    needed = {f"package{other}": "^1.0.0" for other in (2 * number + 1, 2 * number + 2) if other < PACKAGES}
    manifest = {"name": f"package{number}", "version": "1.0.0", "dependencies": needed}
    archive = folder / f"package{number}.tgz"
    files = {f"lib/{index // 10}/file{index}.js": f"exports.n{number} = {index};\n" * 100 for index in range(FILES_IN_PACKAGE - 1)}
    write_archive(archive, "package", {"package.json": json.dumps(manifest), **files})
    digest = base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()
    version = {**manifest, "dist": {"tarball": REGISTRY + archive.name, "integrity": f"sha512-{digest}"}}
    (folder / manifest["name"]).write_text(json.dumps(
        {"name": manifest["name"], "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}))


def serve_repository(stage):
    source = stage.world.folder("web/source")
    write_archive(source / "files.tar", "files", tree_of(FILES_IN_CLONE))
    stage.run("sh", "-ec", f"""tar -xf files.tar; git init -q -b main; git add files
        git -c user.name=bench -c user.email=bench@web.test commit -qm files
        git clone -q --bare . {stage.web.files}/work.git; git -C {stage.web.files}/work.git gc -q""", cwd=source)
    address = str(stage.web.folder / "cgi.sock")
    stage.world.serve(["fcgiwrap", "-s", f"unix:{address}"], address, stage.web.folder)


def compare_with_peers(stage, title, script, files=(), rounds=ROUNDS):
    """Each script ends in a check of its result."""
    path = stage.home / f"work{time.monotonic_ns()}.sh"
    path.write_text(f"set -e\n{script}\n")
    jailed = "sandy-net run --allow web.test"
    prefixes = {"unjailed": "", "sandy-net": jailed, "sandy-net --no-watch": f"{jailed} --no-watch", "srt": stage.srt}
    compare(title, "ms", {name: in_new_project(stage, f"{prefix} sh {path.name}", [path, *files])
                          for name, prefix in prefixes.items()}, rounds)


def npm_install(stage):
    registry = stage.world.folder("web/files/npm")
    for number in range(PACKAGES):
        publish_package(registry, number)
    compare_with_peers(stage, f"npm install of {PACKAGES} packages with {PACKAGES * FILES_IN_PACKAGE} files, from an empty cache", f"""
        echo {{}} >package.json
        npm install --registry {REGISTRY} --cafile {stage.web.ca} --cache .npm --no-audit --no-fund --no-update-notifier package0
        test -f node_modules/package{PACKAGES - 1}/package.json""")


def git_clone(stage):
    serve_repository(stage)
    compare_with_peers(stage, f"git clone of {FILES_IN_CLONE} files over HTTPS", f"""
        git -c http.sslCAInfo={stage.web.ca} clone -q https://web.test/work.git
        test -f work/files/{next(reversed(tree_of(FILES_IN_CLONE)))}""")


def compiling(stage):
    archive = stage.home / "base.tar"
    subprocess.run(["tar", "-cf", archive, "-C", SOURCE, "base"], check=True)
    compare_with_peers(stage, "Compiling base/", "tar -xf base.tar; cc -O2 -D_GNU_SOURCE -I. -c base/*.c; test -f map.o",
                       [archive], 2 * ROUNDS)


def work(stage):
    for measure in (npm_install, git_clone, compiling):
        measure(stage)
