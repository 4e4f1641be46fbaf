"""Which CA inspects, and what is asked of it."""
import json
import os
import re
import signal
from pathlib import Path

import pytest

from box import finish
from secure import client_side
from web import issue
from wire import tunnel
from world import wait_for

pytestmark = pytest.mark.usefixtures("origins_trusted")
INSPECT = ["--inspect", "--allow", "web.test"]
AS_CA = ["-addext", "keyUsage=critical,keyCertSign", "-addext", "basicConstraints=critical,CA:TRUE"]
VERIFY = """openssl s_client -showcerts -connect web.test:443 </dev/null 2>/dev/null >chain
    openssl verify -x509_strict -purpose sslserver -verify_hostname web.test -CAfile {} -untrusted chain chain
    openssl x509 -in chain -noout -text; openssl x509 -in chain -noout -checkend 90000 || true"""


def check_leaf(output, issuer):
    assert all(part in output for part in ("chain: OK", "P-256", issuer, "will expire")), output


def test_a_run_makes_its_own(box):
    outputs = [box.ok(*INSPECT, "-c", VERIFY.format("$SSL_CERT_FILE")) for _ in range(2)]
    check_leaf(outputs[0], "sandy-net run CA")
    assert len({line for output in outputs for line in output.splitlines() if "Issuer:" in line}) == 2
    keys = "grep -rls 'PRIVATE KEY' ~"
    assert box.outside(keys).stdout == "" and box.outside(f"sandy-net ca init; {keys}").stdout == f"{box.home}/.sandy/ca/ca.key\n"


@pytest.mark.parametrize("key", ["rsa:2048", "ec"])
@pytest.mark.parametrize("is_intermediate", [False, True])
def test_the_companys_own(box, key, is_intermediate):
    issue(box.work, "root", *AS_CA, key=key)
    issue(box.work, "middle", *AS_CA, key=key, signer="root")
    box.world.give_to_user(box.work)
    box.prepare("cat root.pem >>middle.pem")
    name = "middle" if is_intermediate else "root"
    options = [*INSPECT, "--ca-cert", f"{name}.pem", "--ca-key", f"{name}.key"]
    check_leaf(box.ok(*options, "-c", VERIFY.format("root.pem")), f"test {name}")
    attempts = [f"grep KEY {name}.key", f"mv {name}.key moved", f"echo >>{name}.pem"]
    box.assert_refused(attempts, *options, allowed=["curl -fsS https://web.test/hello"])


@pytest.mark.parametrize("certificate, key, reason", [
    ("good.pem", "other.key", "does not match"), ("expired.pem", "expired.key", "has expired"),
    ("below.pem", "below.key", "has expired"), ("other.pem", "other.key", "is not a CA"), ("good.pem", "locked.key", "is encrypted"),
    ("good.key", "good.key", "not a list of certificates"), ("good.pem", "good.pem", "holds no private key"),
    ("absent.pem", "good.key", "No such file"), ("good.pem", None, "go together"),
])
def test_an_unusable_ca_stops_the_launch(box, certificate, key, reason):
    issue(box.work, "good", *AS_CA)
    issue(box.work, "other", "-addext", "basicConstraints=CA:FALSE")
    issue(box.work, "expired", *AS_CA, is_expired=True)
    issue(box.work, "below", *AS_CA, signer="expired")
    box.world.give_to_user(box.work)
    box.prepare("cat expired.pem >>below.pem; openssl pkey -in good.key -aes128 -passout pass:secret -out locked.key")
    options = [*INSPECT, "--ca-cert", certificate, *(["--ca-key", key] if key else [])]
    for result in (box.run(*options, "touch", "ran"), box.outside(["sandy-net", "check", *options])):
        assert result.returncode == 125 and reason in result.stderr, result.stderr
    assert not (box.work / "ran").exists()


def test_a_lasting_one(box):
    assert "ca init" in box.outside("sandy-net ca path").stderr and "ca init" in box.outside("sandy-net proxy --inspect").stderr
    path = box.prepare("sandy-net ca init; sandy-net ca path; cp $(sandy-net ca path) lasting.pem").strip()
    shown = json.loads(box.prepare("sandy-net ca show --json"))
    assert shown["path"] == path == str(box.home / ".sandy/ca/ca.pem")
    assert shown["sha256"] == box.prepare(f"openssl x509 -in {path} -outform der | sha256sum").split()[0]
    assert (box.home / ".sandy/ca/ca.key").stat().st_mode & 0o777 == 0o600
    check_leaf(box.ok(*INSPECT, "-c", VERIFY.format("lasting.pem")), "sandy-net CA")
    box.assert_refused(["cat ~/.sandy/ca/ca.key"], *INSPECT)

    assert box.outside("sandy-net ca init").returncode == 125
    box.prepare("sandy-net ca init --force; cmp lasting.pem ~/.sandy/ca.old-*/ca.pem")
    assert json.loads(box.prepare("sandy-net ca show --json"))["sha256"] != shown["sha256"]


def test_leaves_are_kept_but_not_without_bound(box, origin):
    def serial(name):
        wire, server = tunnel(jail, origin)
        with server, client_side(jail, wire, name) as client:
            return client.getpeercert()["serialNumber"]

    with box.jail("--inspect", "--allow", "web.test,*.ok.test") as jail:
        long_name = "a" * 63 + ".ok.test"
        first = serial(long_name)
        assert serial(long_name) == first
        for number in range(256):
            serial(f"{number}.ok.test")
        assert serial(long_name) != first


def test_making_the_trust_stores_cannot_spin_for_ever(box):
    box.prepare("mkfifo ~/libnss3.so")
    box.env["LD_LIBRARY_PATH"] = str(box.home)
    launch = box.start("--inspect", "echo", "ran")
    children = Path(f"/proc/{launch.pid}/task/{launch.pid}/children")
    [maker] = map(int, wait_for(lambda: children.read_text().split()[1:], "the process that makes them, after init"))
    wait_for(lambda: re.search(r"Max cpu time +10 +10 ", Path(f"/proc/{maker}/limits").read_text()), "its limit")
    os.kill(maker, signal.SIGKILL)  # as that limit would
    result = finish(launch)
    assert (result.returncode, result.stdout) == (125, "") and "cannot prepare the CA" in result.stderr


def test_a_configured_random_generator_is_used(box):
    settings = "openssl_conf=a\n[a]\nrandom=b\n[b]\nrandom={}\ncipher=AES-256-CTR\n"
    for name, status in (("CTR-DRBG", 0), ("NO-SUCH-DRBG", 125)):
        (box.work / "random.cnf").write_text(settings.format(name))
        result = box.run("--inspect", "true", env={"OPENSSL_CONF": str(box.work / "random.cnf")})
        assert result.returncode == status and ("cannot make a CA" in result.stderr) == bool(status), result.stderr


def test_openssls_configuration_is_read_before_the_workload_can_change_it(box):
    (box.work / "odd.cnf").write_text("openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nMaxProtocol=TLSv1.1\n")
    box.prepare("touch used.cnf")
    box.env["OPENSSL_CONF"] = str(box.work / "used.cnf")
    script = "cat odd.cnf >used.cnf; env -u OPENSSL_CONF curl -sS https://web.test/hello"
    assert box.ok(*INSPECT, "-c", script) == "hello from web.test\n"
    assert box.ok(*INSPECT, "-c", f"{script} || echo $?") == "35\n"  # curl's status for a failed handshake
