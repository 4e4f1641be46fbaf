"""The build with its libraries linked in, which users copy to systems that are laid out differently."""
import re
import subprocess

import pytest


@pytest.fixture
def program(world):
    if "SANDY_STATIC:BOOL=ON" not in (world.build / "CMakeCache.txt").read_text():
        pytest.skip("this build uses shared libraries")
    return world.bin / "sandy-net"


def read_elf(program, option):
    return subprocess.run(["readelf", "--wide", option, program], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_only_glibc_is_dynamic(program):
    needed = set(re.findall(r"Shared library: \[(lib\w+)", read_elf(program, "--dynamic")))
    assert "libc" in needed and needed <= {"libc", "libm"}


def test_kerberos_cannot_bind_to_the_linked_openssl(program):
    """Where Kerberos uses the system's libcrypto, a mix of the two would crash."""
    symbols = read_elf(program, "--dyn-syms")
    assert "dlopen" in symbols and not re.findall(r" (?:EVP|CRYPTO|OPENSSL|SSL)_\w+", symbols)


@pytest.mark.parametrize("system, bundle", [
    ("arch", "ssl/certs/ca-certificates.crt"), ("rhel", "pki/tls/certs/ca-bundle.crt"),
    ("fedora", "pki/ca-trust/extracted/pem/tls-ca-bundle.pem"), ("suse", "ssl/ca-bundle.pem"), ("none", "ssl/unknown.pem"),
])
def test_the_systems_certificates_are_found(box, web, system, bundle):
    """Debian's places are empty here, and OpenSSL's own folder with them."""
    script = f"""cp -a /etc/hosts /etc/resolv.conf /etc/nsswitch.conf /etc/passwd /etc/group etc
        install -Dm644 {web.ca} etc/{bundle}
        mount --bind etc /etc; mount -t tmpfs empty /usr/lib/ssl
        exec "$@" """
    (box.work / "etc").mkdir()
    command = ["sandy-net", "run", "--inspect", "--allow", "web.test", "curl", "-fsS", "https://web.test/hello"]
    process = box.spawn(["unshare", "--mount", "sh", "-ec", script, "sh", *box.world.as_user(command)], as_user=False)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode == 0) == (system != "none"), errors
    assert ("unable to" in errors) == (system == "none"), errors
