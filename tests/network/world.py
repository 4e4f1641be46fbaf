"""The test network: this namespace is the "host", and a veth pair leads to the "internet".

Nothing here has a route to anywhere else. Servers and sandy-net run as an ordinary user.
"""
import contextlib
import ctypes
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

HOST, HOST6 = "198.51.100.2", "2001:db8:1::2"
ORIGIN, ORIGIN6 = "203.0.113.10", "2001:db8::10"
OTHER = "203.0.113.11"
NAME_SERVER = "203.0.113.53"
SILENT, SILENT6 = "203.0.113.99", "2001:db8::99"  # packets to these vanish

CLONE_NEWNET = 0x40000000
PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
PATIENCE = int(os.environ.get("SANDY_TEST_PATIENCE", 30))  # seconds until a wait counts as a hang
libc = ctypes.CDLL(None, use_errno=True)


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def configure(commands):
    subprocess.run(["ip", "-batch", "-"], input=commands, text=True, check=True)
    Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")


def open_network():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


class World:
    def __init__(self):
        assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], \
            "run this through tests/network/enter"
        self.build = Path(os.environ["SANDY_BUILD"])
        self.is_root = os.getuid() == 0
        self.uid, self.gid = (4242, 4242) if self.is_root else (os.getuid(), os.getgid())
        self.make_folder()
        self.make_network()
        self.make_etc()

    def make_folder(self):
        """Shows a fresh folder of the build at a short path that the test user can reach."""
        scratch = self.build / os.environ.get("SANDY_SCRATCH", "scratch")
        if scratch.exists():
            subprocess.run(["chmod", "-R", "u+rwx", scratch], check=True)
            subprocess.run(["rm", "-rf", scratch], check=True)  # too deep for shutil, after some tests
        scratch.mkdir()
        self.root = next(Path(place) for place in ("/srv", "/mnt", "/media")
                         if os.path.isdir(place) and not self.build.is_relative_to(place))
        subprocess.run(["mount", "--bind", scratch, self.root], check=True)
        subprocess.run(["mount", "-t", "tmpfs", "shm", "/dev/shm"], check=True)  # squid leaves files there
        self.bin = self.root / "bin"
        self.bin.mkdir()
        for program in [self.build / "sandy-net", *self.build.glob("tests/bin/*")]:
            shutil.copy(program, self.bin)
        if (self.build / "lib").exists():  # see tests/platforms/conda.sh
            shutil.copytree(self.build / "lib", self.root / "lib")
        self.path = f"{self.bin}:{PATH}"
        for program in ("node", "java"):
            if shutil.which(program) and not shutil.which(program, path=self.path):
                self.path += f":{self.show_installation(program)}"

    def show_installation(self, program):
        """A version manager installs in a home, which the test user may be unable to enter."""
        folder = Path(shutil.which(program)).resolve().parent
        shown = self.root / f"{program}-installation"
        shown.mkdir()
        subprocess.run(["mount", "--bind", "-o", "ro", folder.parent, shown], check=True)
        return shown / folder.name

    def make_network(self):
        self.host_network = open_network()
        assert libc.unshare(CLONE_NEWNET) == 0
        self.internet_network = open_network()
        configure(f"""link set lo up
            link add wan type veth peer name wan netns {os.getppid()}
            link set wan up
            addr add 198.51.100.1/24 dev wan
            addr add 2001:db8:1::1/64 dev wan nodad
            addr add {ORIGIN}/32 dev wan
            addr add {OTHER}/32 dev wan
            addr add {NAME_SERVER}/32 dev wan
            addr add {ORIGIN6}/128 dev wan nodad
            """.rstrip())
        assert libc.setns(self.host_network, CLONE_NEWNET) == 0
        configure(f"""link set lo up
            link set wan up
            addr add {HOST}/24 dev wan
            addr add {HOST6}/64 dev wan nodad
            route add 203.0.113.0/24 via 198.51.100.1
            route add 2001:db8::/64 via 2001:db8:1::1
            route add {SILENT}/32 dev wan
            route add {SILENT6}/128 dev wan
            neigh add {SILENT} lladdr 02:00:00:00:00:99 dev wan
            neigh add {SILENT6} lladdr 02:00:00:00:00:99 dev wan
            """.rstrip())

    def make_etc(self):
        self.etc = self.root / "etc"
        self.etc.mkdir()
        files = {
            "hosts": f"127.0.0.1 localhost\n::1 localhost\n127.0.1.1 {socket.gethostname()}\n",
            "resolv.conf": f"nameserver {NAME_SERVER}\noptions timeout:20 attempts:1\n",
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
            "passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n"
                      f"tester:x:{self.uid}:{self.gid}::{self.root}:/bin/sh\n",
            "group": f"root:x:0:\nnogroup:x:65534:\ntester:x:{self.gid}:\n",
        }
        for name, content in files.items():
            (self.etc / name).write_text(content)
            subprocess.run(["mount", "--bind", self.etc / name, f"/etc/{name}"], check=True)

    @contextlib.contextmanager
    def internet(self):
        """Sockets and processes made in here are on the internet side."""
        assert libc.setns(self.internet_network, CLONE_NEWNET) == 0
        try:
            yield
        finally:
            assert libc.setns(self.host_network, CLONE_NEWNET) == 0

    def as_user(self, command):
        become = ["--reuid", self.uid, "--regid", self.gid, "--clear-groups"] if self.is_root else []
        return [str(word) for word in
                ["setpriv", *become, "--inh-caps=-all", "--ambient-caps=-all", "--", *command]]

    def give_to_user(self, path):
        if self.is_root:
            subprocess.run(["chown", "-hR", f"{self.uid}:{self.gid}", path], check=True)

    def folder(self, name):
        path = self.root / name
        path.mkdir(parents=True)
        self.give_to_user(path)
        return path

    def serve(self, command, address, folder, environment=()):
        """Starts a real server as the user, in the current network, and waits until it listens."""
        self.give_to_user(folder)
        with open(folder / "output", "ab") as output:
            server = subprocess.Popen(self.as_user(command), cwd=folder, stdin=subprocess.DEVNULL,
                                      stdout=output, stderr=output,
                                      env={"PATH": self.path, "HOME": folder, **dict(environment)})

        def listens():
            assert server.poll() is None, (folder / "output").read_text()
            with socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as s:
                return s.connect_ex(address) == 0

        wait_for(listens, command[0])
        return server
