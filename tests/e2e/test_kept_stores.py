"""The trust stores that one inspected run keeps for the next."""
import os
import re
import shutil

import pytest

from box import finish
from faults import Allocations, Calls, fail_in_turn
from web import issue
from world import wait_for

INSPECT = ["--inspect", "--allow", "web.test"]
SYSTEM = "/etc/ssl/certs/ca-certificates.crt"
LEAF = "openssl s_client -connect web.test:443 </dev/null 2>/dev/null | openssl x509 >/tmp/leaf"
# Each store must vouch for this run's leaf. The second line also checks the CA's own signature.
CHECK = f"""set -e; {LEAF}
    for file in {SYSTEM} $SSL_CERT_FILE $NODE_EXTRA_CA_CERTS; do
        openssl verify -x509_strict -check_ss_sig -no-CApath -CAfile $file /tmp/leaf >&2
    done
    certutil -d sql:$HOME/.pki/nssdb -A -n leaf -t ,, -i /tmp/leaf; certutil -d sql:$HOME/.pki/nssdb -V -e -u V -n leaf >&2
    openssl x509 -in $SSL_CERT_FILE -noout -subject -serial -pubkey"""
pytestmark = pytest.mark.usefixtures("origins_trusted")


def kept(box):
    return next(box.home.glob(".sandy/sandboxes/*/trust-stores"), None)


def identity(box):
    return kept(box) and (kept(box).stat().st_ino, kept(box).stat().st_ctime_ns)


def keep(box, *options, **more):
    """Launches until the stores are reused: nothing is kept while one of their sources is very fresh."""
    def is_reused():
        before = identity(box)
        box.ok(*INSPECT, *options, "true", **more)
        return before and identity(box) == before

    wait_for(is_reused, "kept stores")
    return identity(box)


def make_ca(box, name):
    """Returns a line that only its PEM has."""
    issue(box.home, name)
    box.world.give_to_user(box.home)
    return (box.home / f"{name}.pem").read_text().splitlines()[-3]


def test_each_run_has_its_own_ca_in_them(box):
    before = keep(box)
    first, second = (box.ok(*INSPECT, "-c", CHECK).splitlines() for _ in range(2))
    assert identity(box) == before and "sandy-net run CA" in first[0]
    assert not set(first[:2] + first[3:5]) & set(second)
    [earlier] = set(re.findall(rb"sandy-net run CA \w{8}", kept(box).read_bytes()))
    stores = f"{SYSTEM} /run/sandy-ca/* ~/.pki/nssdb/*"
    box.ok(*INSPECT, "-c", f"grep -q 'sandy-net run CA' {stores} && ! grep '{earlier.decode()}' {stores}")


@pytest.mark.release_only
def test_java_and_chromium_accept_them(box):
    before = keep(box)
    script = f"""set -e; {LEAF}; openssl x509 -in $SSL_CERT_FILE -noout -fingerprint -sha256
        keytool -list -alias ca0 -cacerts -storepass changeit
        chromium --headless --no-sandbox --dump-dom https://web.test/hello"""
    output = box.ok(*INSPECT, "-c", script)
    assert output.count(output.splitlines()[0].partition("=")[2]) == 2 and "hello from" in output
    assert identity(box) == before


def test_a_changed_ca_or_option_is_noticed(box):
    lines = {name: make_ca(box, name) for name in ("one", "two")}
    named = ["--upstream-ca", box.home / "named.pem"]

    def trusted(*options):
        bundle = box.ok(*INSPECT, *options, "-c", "cat $SSL_CERT_FILE")
        return [name for name, line in lines.items() if line in bundle]

    keep(box)
    for name in lines:
        box.prepare(f"cat ~/{name}.pem >~/named.pem")
        assert trusted(*named) == [name]
    assert trusted() == []
    for _ in range(2):
        lasting = box.prepare("sandy-net ca init --force >&2; openssl x509 -in $(sandy-net ca path) -noout -subject")
        assert box.ok(*INSPECT, "-c", CHECK).startswith(lasting)
    box.prepare("rm -r ~/.sandy/ca")
    assert "run CA" in box.ok(*INSPECT, "-c", CHECK)


def test_a_changed_system_bundle_is_noticed(box):
    one, two = make_ca(box, "one"), make_ca(box, "two")
    box.prepare("cp ~/one.pem ~/system.pem")
    under = ["unshare", "-Ucm", "--keep-caps", "sh", "-c",
             f'mount --bind ~/system.pem {SYSTEM} && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh"]
    keep(box, under=under)
    assert one in box.ok(*INSPECT, "cat", SYSTEM, under=under)
    box.prepare("cat ~/two.pem >~/system.pem; touch -r ~/one.pem ~/system.pem")
    bundle = box.ok(*INSPECT, "cat", SYSTEM, under=under)
    assert two in bundle and one not in bundle


def test_changes_to_the_users_java_and_nss_stores_are_noticed(box):
    make_ca(box, "one")
    box.ok(*INSPECT, "--upstream-ca", box.home / "one.pem", "-c", "cp /run/sandy-ca/java.jks with-one")
    box.ok(*INSPECT, "-c", "cp /run/sandy-ca/java.jks store")
    box.env["JAVA_TOOL_OPTIONS"] = "-Djavax.net.ssl.trustStore=store"
    holders = "grep -l 'test one' /run/sandy-ca/java.jks ~/.pki/nssdb/cert9.db | wc -l"
    for count, change in enumerate(["cat with-one >store", "mkdir -p ~/.pki/nssdb; certutil -d sql:$HOME/.pki/nssdb -A -n mine -t C,, -i ~/one.pem"]):
        keep(box)
        assert int(box.ok(*INSPECT, "-c", holders)) == count
        box.prepare(change)
        assert int(box.ok(*INSPECT, "-c", holders)) == count + 1
    before = keep(box)
    box.ok(*INSPECT, "-c", CHECK)
    assert identity(box) == before


def test_a_warning_is_given_each_time(box):
    box.env["JAVA_TOOL_OPTIONS"] = "-Djavax.net.ssl.trustStore=/etc/passwd"
    assert all("cannot read Java's trust store" in box.run(*INSPECT, "true").stderr for _ in range(2))


def test_damaged_or_old_ones_are_made_again(box):
    keep(box)
    sound = kept(box).read_bytes()
    middle = len(sound) // 3
    for damaged in (b"", sound[:50], sound[:-1], sound[:middle] + b"\0" + sound[middle + 1:], sound[:40] + b"\xff" * 8 + sound[48:]):
        kept(box).write_bytes(damaged)
        before = identity(box)
        box.ok(*INSPECT, "curl", "-fsS", "https://web.test/hello")
        assert identity(box) != before
    os.utime(kept(box), (0, 0))
    box.ok(*INSPECT, "true")
    assert kept(box).stat().st_mtime > 0


def test_launches_at_once_and_a_killed_ones_draft(box):
    keep(box)
    path = kept(box)
    path.rename(path.with_name("trust-stores.new"))
    launches = [box.start(*INSPECT, "curl", "-fsS", "https://web.test/hello") for _ in range(4)]
    assert [finish(launch).stdout for launch in launches] == ["hello from web.test\n"] * 4
    keep(box)
    assert list(path.parent.glob("trust-stores*")) == [path]


@pytest.mark.release_only
@pytest.mark.parametrize("is_kept", [False, True])
@pytest.mark.parametrize("failures", [Allocations, lambda box: Calls(box, "s")], ids=["allocations", "calls"])
def test_a_failure_spoils_no_later_launch(box, failures, is_kept):
    measure = [*INSPECT, "-c", f"wc -c {SYSTEM} /run/sandy-ca/*; certutil -d sql:$HOME/.pki/nssdb -L | sort"]

    def attempt(prefix, _):
        if not is_kept:
            kept(box).unlink()
        failed = box.run(*INSPECT, "true", under=prefix)
        later = box.ok(*measure)
        return failed.returncode == 125, later != whole and later

    box.tolerate_leaks_in("libcrypto.so")  # when one of its allocations fails
    keep(box)
    whole = box.ok(*measure)
    fail_in_turn(failures(box), attempt, 6)


def test_a_small_limit_on_files_only_prevents_keeping(box):
    keep(box)
    size = kept(box).stat().st_size
    kept(box).unlink()
    assert box.ok(*INSPECT, "-c", CHECK, under=["prlimit", f"--fsize={size * 3 // 4}"]) and not kept(box)


def test_no_jail_reaches_them_and_prune_does(box):
    keep(box)
    path = kept(box)
    box.assert_refused([f"cat {path} >/dev/null", f"echo >>{path}", f"rm {path}"], *INSPECT, "--write", box.home)
    shutil.rmtree(box.work)
    box.prepare("sandy-net prune --yes --force", cwd=box.home)
    assert not path.exists()
