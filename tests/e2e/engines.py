"""Rootless podman and a Docker daemon of the tests' own, each with a small image made from a local tree."""
import atexit
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from world import PATIENCE, wait_for

IMAGE = "localhost/sandy-test:1"
DOCKER_FILES = Path(__file__).parents[2] / "build/docker"  # see need_container_engines in scripts/lib.sh
IMAGE_SETTINGS = ["ENV PATH=/bin:/opt/tools", "ENV FROM_IMAGE=yes", "ENV https_proxy=http://wrong.test:1", "USER 77",
                  'ENTRYPOINT ["/bin/false"]']

# The daemon gets its own /run and /etc/docker, and sees only cgroups that lie below the tests' own.
START_DOCKER = """
for group in "$@"; do echo $$ >"$group/cgroup.procs"; done
exec unshare --mount --net --cgroup sh -ec '
    mount -t tmpfs run /run
    [ ! -d /opt ] || mount -t tmpfs opt /opt
    if [ -e /sys/fs/cgroup/cgroup.procs ]; then
        umount -l /sys/fs/cgroup; mount -t cgroup2 cgroup /sys/fs/cgroup
    else
        mount -t tmpfs cgroup /sys/fs/cgroup
        for names in $(cut -d: -f2 /proc/self/cgroup | grep -v =); do
            mkdir /sys/fs/cgroup/$names; mount -t cgroup -o $names $names /sys/fs/cgroup/$names
        done
        for line in $(grep -o "^[0-9]*:[a-z_]*,[^:]*" /proc/self/cgroup); do
            for name in $(echo ${line#*:} | tr , " "); do ln -s ${line#*:} /sys/fs/cgroup/$name; done
        done
    fi
    exec dockerd --config-file "$PWD/daemon.json" --data-root "$PWD/data" --host "unix://$PWD/socket" --group tester \\
        --iptables=false --bridge=none --ip-forward=false --userland-proxy=false --exec-opt native.cgroupdriver=cgroupfs'
"""


def copy_with_libraries(program, tree):
    listed = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
    for library in re.findall(r"(/\S+) \(0x", listed):
        (tree / library[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, tree / library[1:])
    shutil.copy(program, tree / "bin")


@functools.cache
def image_archive(world):
    """Busybox, curl and git. Under the sanitizers, init is the whole binary and needs its libraries too."""
    tree = world.root / "image"
    for folder in ("bin", "etc", "opt/tools"):
        (tree / folder).mkdir(parents=True)
    for program in ["busybox", "curl", "git"] + ["sandy-net"] * (world.build.name == "sanitize"):
        copy_with_libraries(shutil.which(program, path=world.path), tree)
    for applet in subprocess.check_output([tree / "bin/busybox", "--list"], text=True).split():
        if not (tree / "bin" / applet).exists():
            (tree / "bin" / applet).symlink_to("busybox")
    (tree / "opt/tools/greet").write_text("#!/bin/sh\necho from the image\n")
    (tree / "opt/tools/greet").chmod(0o755)
    subprocess.run(["tar", "cf", world.root / "image.tar", "-C", tree, "."], check=True)
    return world.root / "image.tar"


class Engine:
    """`env` leads a client to this engine alone, and `options` lead sandy-net to it."""

    def __init__(self, world, name):
        if not world.is_root:
            pytest.skip("an engine needs a range of user ids, which only root can give the test network")
        self.world, self.name = world, name
        self.folder = world.folder(name)
        self.options = ["--backend", name, "--image", IMAGE]
        self.env = {}
        self.start()
        self.call("import", *[f"--change={setting}" for setting in IMAGE_SETTINGS], image_archive(world), IMAGE)

    def call(self, *words):
        done = subprocess.run(self.world.as_user([self.name, *words]), cwd=self.folder, capture_output=True, text=True,
                              env={"PATH": self.world.path, "HOME": str(self.folder), **self.env}, stdin=subprocess.DEVNULL,
                              timeout=2 * PATIENCE)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def containers(self):
        return self.call("ps", "--all", "--format", "{{.Names}}").split()


class Podman(Engine):
    def start(self):
        for name in ("subuid", "subgid"):
            (self.world.etc / name).write_text("tester:1000000:65536\n")
            subprocess.run(["mount", "--bind", self.world.etc / name, f"/etc/{name}"], check=True)
        (self.folder / "containers.conf").write_text(
            '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n')
        self.env.update(CONTAINERS_CONF=str(self.folder / "containers.conf"),
                        XDG_RUNTIME_DIR=str(self.world.folder("podman/run")),
                        XDG_DATA_HOME=str(self.world.folder("podman/data")))
        os.chmod(self.env["XDG_RUNTIME_DIR"], 0o700)


class Docker(Engine):
    def start(self):
        programs = self.folder / "programs"
        programs.mkdir()
        subprocess.run(["mount", "--bind", "-o", "ro", DOCKER_FILES / "usr", programs], check=True)
        self.env = {"PATH": f"{programs}/bin:{self.world.path}", "DOCKER_HOST": f"unix://{self.folder}/socket"}
        (self.folder / "daemon.json").write_text(f'{{"deprecated-key-path": "{self.folder}/key.json"}}')
        self.groups = self.make_cgroups()
        with open(self.folder / "output", "wb") as output:
            self.daemon = subprocess.Popen(["sh", "-ec", START_DOCKER, "sh", *self.groups], cwd=self.folder,
                                           env={"PATH": f"{programs}/sbin:{self.env['PATH']}"},
                                           stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        atexit.register(self.stop)
        wait_for(self.listens, "dockerd")

    def listens(self):
        said = (self.folder / "output").read_text()
        assert self.daemon.poll() is None, said
        return "API listen on" in said

    @staticmethod
    def make_cgroups():
        own = [line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().split()]
        name = f"sandy-test-{os.urandom(4).hex()}"
        groups = [Path(f"/sys/fs/cgroup/{names}{path}/{name}") for names, path in own
                  if "=" not in names and (names or len(own) == 1)]
        for group in groups:
            group.mkdir()
            for setting in ("cpuset.cpus", "cpuset.mems"):
                if len(own) > 1 and (group / setting).exists():
                    (group / setting).write_text((group.parent / setting).read_text())
        return groups

    def stop(self):
        self.daemon.terminate()
        self.daemon.wait(PATIENCE)
        subprocess.run(["find", *self.groups, "-depth", "-type", "d", "-delete"], check=True)


@functools.cache
def engine_named(world, name):
    return {"podman": Podman, "docker": Docker}[name](world, name)


def use_engine(box, name):
    """Starts that engine if it is not running yet, and points the box at it."""
    engine = engine_named(box.world, name)
    box.env.update(engine.env)
    return engine
