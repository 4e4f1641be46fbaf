"""The installed sandy-net in a guest's login session, outside the namespaces of the test network."""
import functools
import http.server
import os
import shutil
import ssl
import subprocess
import threading
from pathlib import Path

import pytest

BUILD = Path(__file__).parents[2] / "build"
PATIENCE = int(os.environ["SANDY_TEST_PATIENCE"])
SCOPE = ["systemd-run", "--user", "--scope", "--quiet"]
PLACES = {
    "session": [],
    "scope": SCOPE,
    "delegated": [*SCOPE, "--property=Delegate=yes"],
    "terminal": [*SCOPE, "sh", "-c", '"$@"; exit', "sh"],  # a scope that a shell shares
}
LIMITS = {
    "--memory=100M": ("memory.max", "104857600"),
    "--cpus=0.5": ("cpu.max", "50000 100000"),
    "--pids=20": ("pids.max", "20"),
}
ENTER_OWN_GROUP = "cd /sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
# The origin is on the guest's loopback, which a client would otherwise look for in the jail.
THROUGH_PROXY = ["env", "-u", "no_proxy", "-u", "NO_PROXY"]

in_every_place = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES.keys())


def run(*command, **variables):
    return subprocess.run(command, env={**os.environ, **variables}, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=PATIENCE)


def output_of(*command, **variables):
    result = run(*command, **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(autouse=True)
def project(request, monkeypatch):
    folder = Path.home() / request.node.name
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(scope="module")
def origin():
    """An HTTPS server with repo.git. Gives its address and its certificate."""
    folder = Path.home() / "origin"
    output_of("sh", "-ec", f"""git init -q {folder}; cd {folder}; echo content >file; git add file
        git -c user.name=t -c user.email=t@git.test commit -qm first
        git clone -q --bare . repo.git; git -C repo.git update-server-info
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=origin \\
            -addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate""")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}", str(folder / "certificate")
        server.shutdown()


def test_the_main_job(origin, project):
    assert os.getuid() != 0 and "/session-" in Path("/proc/self/cgroup").read_text()
    address, certificate = origin
    clone = ["sandy-net", "run", "--", *THROUGH_PROXY, f"GIT_SSL_CAINFO={certificate}", "git", "clone", f"https://{address}/repo.git"]
    denied = run(*clone, SANDY_ALLOWED_DOMAINS="other.test")
    assert denied.returncode == 128 and "403" in denied.stderr
    output_of(*clone, SANDY_ALLOWED_DOMAINS=address)
    assert (project / "repo/file").read_text() == "content\n"


def test_the_release_file_alone_inspects(origin, project):
    program = shutil.copy(*BUILD.glob("release/dist/sandy-net-linux-*"), project.parent)
    assert {Path(line.split()[0]).name.partition(".so")[0] for line in output_of("ldd", program).splitlines()} <= \
        {"linux-vdso", "ld-linux-x86-64", "libc", "libm"}
    address, certificate = origin
    jailed = [program, "run", "--inspect", "--allow", address, "--", *THROUGH_PROXY]
    result = run(*jailed, "curl", "-fsv", f"https://{address}/file", SSL_CERT_FILE=certificate)
    assert result.stdout == "content\n" and "issuer:" in result.stderr and "issuer: CN=origin" not in result.stderr, result.stderr
    assert "/file" in output_of(program, "log", "--json")


def limits_in_jail(place, options, **variables):
    files = " ".join(LIMITS[option][0] for option in options)
    result = run(*place, "sandy-net", "run", *options, "-c", f"{ENTER_OWN_GROUP}; cat {files}", **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


@in_every_place
@pytest.mark.parametrize("option", LIMITS)
def test_a_limit_alone(place, option):
    assert limits_in_jail(place, [option]) == [LIMITS[option][1]]


@in_every_place
def test_all_limits_are_in_the_one_group(place):
    assert limits_in_jail(place, LIMITS) == [value for _, value in LIMITS.values()]


def test_the_limits_bite():
    forks = run("sandy-net", "run", "--pids=4", "-c", "for i in 1 2 3 4 5 6; do sleep 600 & echo $i; done")
    assert forks.stdout.split() == list("123") and "its --pids limit" in forks.stderr
    hungry = ["python3", "-c", "b'x' * (100 << 20)"]
    assert run("sandy-net", "run", "--memory=50M", *hungry).returncode == 137
    output_of("sandy-net", "run", "--memory=500M", *hungry)


@in_every_place
def test_limits_outlast_a_reload_of_systemd(place):
    script = f"{ENTER_OWN_GROUP}; echo started; read line; cat memory.max pids.max"
    with subprocess.Popen([*place, "sandy-net", "run", "--memory=100M", "--pids=20", "-c", script],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jail:
        assert jail.stdout.readline() == "started\n"
        output_of("systemctl", "--user", "daemon-reload")
        output_of(*SCOPE, "--property=CPUQuota=90%", "true")  # makes systemd go over the neighbours
        assert jail.communicate("\n", PATIENCE)[0].split() == ["104857600", "20"]


def test_a_limit_around_the_run_still_holds():
    outer = [*PLACES["delegated"], "--property=TasksMax=77"]
    assert output_of(*outer, "sandy-net", "run", "--pids=20", "-c", f"{ENTER_OWN_GROUP}; cat ../pids.max") == "77\n"


def test_busctl_is_found_in_path():
    """As on NixOS. in-guest has put a copy in /opt/elsewhere."""
    without_the_usual = ["unshare", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec",
                         'mount --bind /dev/null /usr/bin/busctl; exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh"]
    assert "no cgroup can be made" in run(*without_the_usual, "sandy-net", "run", "--pids=20", "true").stderr
    assert limits_in_jail(without_the_usual, ["--pids=20"], PATH="/opt/elsewhere:/usr/bin") == ["20"]


def test_a_busctl_that_a_workload_made_is_not_run(project):
    output_of("sandy-net", "run", "-c", r"printf '#!/bin/sh\ntouch ran\n' >busctl; chmod +x busctl")
    path = f"{project}:/usr/bin"
    assert limits_in_jail([], ["--pids=20"], PATH=path) == ["20"] and not (project / "ran").exists()
    output_of("busctl", PATH=path)
    assert (project / "ran").exists()


def test_one_home(project):
    """A second jail joins the first one's layer, sees a file that the first has missed, and renames a folder."""
    tool = Path.home() / ".one-home"
    (tool / "old").mkdir(parents=True)
    script = f"cat {tool}/later; echo login >{tool}/login; echo ready; read go; ls {tool}"
    first = subprocess.Popen(["sandy-net", "run", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    assert first.stdout.readline() == "ready\n"
    (tool / "later").write_text("later\n")
    script = f"cd {tool}; cat login later; perl -e 'rename(q(old), q(new)) or die $!'"
    assert output_of("sandy-net", "run", "-c", script) == "login\nlater\n"
    assert first.communicate("\n", timeout=PATIENCE)[0] == "later\nlogin\nnew\n"
