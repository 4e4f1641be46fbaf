"""A resumed TLS session stands for a verification, and so must not outlast what that depended on."""
import json
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from secure import context_for
from web import issue
from wire import Origin, via_connect
from world import ORIGIN

INSPECT = ["--inspect", "--allow", f"web.test,git.test,{ORIGIN}"]
LEAF = ["-addext", "basicConstraints=CA:FALSE", "-addext", "subjectAltName=DNS:web.test"]
each_version = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])


class Site:
    """An origin with a CA of its own, which resumes any session that it is offered."""

    def __init__(self, box, origin, version):
        self.box, self.origin, self.version = box, origin, version
        self.settings = box.home / "settings.json"
        for name in ("ca", "other"):
            issue(box.work, name, "-addext", "keyUsage=keyCertSign")
        issue(box.work, "site", *LEAF, signer="ca")
        self.trust("ca.pem")
        self.show("site")

    def trust(self, name):
        self.settings.write_text(json.dumps({"network": {"upstreamCa": str(self.box.work / name)}}))

    def show(self, name):
        self.context = context_for(ssl.PROTOCOL_TLS_SERVER, ["http/1.1"])
        self.context.maximum_version = self.version
        self.context.load_cert_chain(self.box.work / f"{name}.pem", self.box.work / "site.key")

    def jail(self, *options):
        jail = self.box.jail(*INSPECT, "--config", self.settings, *options)
        self.client = context_for(ssl.PROTOCOL_TLS_CLIENT, ["http/1.1"])
        self.client.maximum_version = self.version
        self.client.load_verify_locations(cadata=jail.trusted)
        return jail

    def serve(self, origin, meanwhile):
        accepted = origin.accept()
        accepted.recv(1, socket.MSG_PEEK)
        meanwhile()
        try:
            with self.context.wrap_socket(accepted, server_side=True) as server:
                if not server.recv(1000):
                    return "no request"
                server.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
                return "resumed" if server.session_reused else "full"
        except OSError:
            return "no request"

    def fetch(self, jail, name="web.test", host=None, origin=None, session=None, meanwhile=lambda: None):
        """Returns the kind of the origin's handshake, or what the client was told instead."""
        origin = origin or self.origin
        wire, _ = via_connect(jail, host or name, origin.port)
        with ThreadPoolExecutor(1) as pool:
            served = pool.submit(self.serve, origin, meanwhile)
            with self.client.wrap_socket(wire, server_hostname=name, session=session) as client:
                client.sendall(f"GET / HTTP/1.1\r\nHost: {name}\r\n\r\n".encode())
                response = client.response()
                self.session, self.client_resumed = client.session, client.session_reused
        assert (response.status == 200) == (served.result() != "no request")
        return served.result() if response.status == 200 else response.body


@pytest.fixture
def site(box, origin, version):
    return Site(box, origin, version)


@each_version
def test_a_session_serves_one_name_at_one_place(site, world):
    with world.internet():
        elsewhere = Origin()
    with elsewhere.socket, site.jail() as jail:
        assert [site.fetch(jail) for _ in range(3)] == ["full", "resumed", "resumed"]
        assert "hostname mismatch" in site.fetch(jail, "git.test")
        assert [site.fetch(jail, host=ORIGIN) for _ in range(2)] == ["full", "resumed"]
        assert "hostname mismatch" in site.fetch(jail, "git.test", host=ORIGIN)
        assert site.fetch(jail, origin=elsewhere) == "full"
        assert site.fetch(jail) == "resumed"


@each_version
def test_a_live_change_ends_all_sessions(box, site):
    with site.jail() as jail:
        assert [site.fetch(jail) for _ in range(2)] == ["full", "resumed"]
        box.prepare("sandy-net allow other.test")
        assert [site.fetch(jail) for _ in range(2)] == ["full", "resumed"]
        site.trust("other.pem")
        box.prepare("sandy-net reload")
        assert "its certificate is not accepted" in site.fetch(jail, session=site.session)


@each_version
def test_a_session_that_was_offered_before_a_change_is_verified_again(box, site):
    def reload():
        box.prepare("sandy-net reload")

    with site.jail() as jail:
        assert [site.fetch(jail), site.fetch(jail, meanwhile=reload), site.fetch(jail)] == ["full", "resumed", "full"]
        site.trust("other.pem")
        assert "issued by /CN=test ca" in site.fetch(jail, meanwhile=reload)


def sign_briefly(folder, name, signer, seconds):
    """`openssl ca` is the one command that takes an end in seconds in every version."""
    end = int(time.time()) + seconds
    (folder / "index").write_text("")
    (folder / "ca.conf").write_text("[ca]\ndefault_ca=it\n[it]\ndatabase=index\nnew_certs_dir=.\nrand_serial=yes\ndefault_md=sha256\n"
                                    "policy=any\ncopy_extensions=copy\n[any]\ncommonName=supplied\n")
    extensions = LEAF if name == "site" else ["-addext", "basicConstraints=CA:TRUE"]
    for arguments in (["req", "-new", "-key", f"{name}.key", "-subj", f"/CN=test {name}", *extensions, "-out", "request"],
                      ["ca", "-batch", "-notext", "-config", "ca.conf", "-in", "request", "-cert", f"{signer}.pem", "-keyfile", f"{signer}.key",
                       "-enddate", time.strftime("%y%m%d%H%M%SZ", time.gmtime(end)), "-out", "brief.pem"]):
        subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)
    return end


@pytest.mark.waits
@pytest.mark.parametrize("version, expiring", [(ssl.TLSVersion.TLSv1_2, "site"), (ssl.TLSVersion.TLSv1_3, "middle")])
def test_a_session_ends_with_any_certificate_of_its_chain(box, site, expiring):
    issue(box.work, "middle", signer="ca")
    with site.jail() as jail:
        if expiring == "middle":
            issue(box.work, "site", *LEAF, signer="middle")
        for seconds in (3, 12, 48):  # longer only if this machine was too slow
            end = sign_briefly(box.work, expiring, "ca", seconds)
            below = (box.work / "site.pem").read_text() if expiring == "middle" else ""
            (box.work / "chain.pem").write_text(below + (box.work / "brief.pem").read_text())
            site.show("chain")
            before = [site.fetch(jail) for _ in range(3)]
            if time.time() < end - 1:
                break
        assert before == ["full", "resumed", "resumed"]
        time.sleep(max(0, end + 1.1 - time.time()))
        assert "certificate has expired" in site.fetch(jail)


@pytest.mark.waits
@pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_3])
def test_a_clients_session_ends_with_the_inspecting_ca(box, site):
    issue(box.work, "middle", signer="other")
    end = sign_briefly(box.work, "middle", "other", 25)
    box.world.give_to_user(box.work)
    with site.jail("--ca-cert", "brief.pem", "--ca-key", "middle.key") as jail:
        site.client.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        site.fetch(jail)
        site.fetch(jail, session=site.session)
        assert site.client_resumed
        time.sleep(max(0, end + 1.1 - time.time()))
        with pytest.raises(ssl.SSLCertVerificationError, match="expired"):
            site.fetch(jail, session=site.session)


@each_version
def test_a_failed_handshake_drops_the_session(site):
    with site.jail() as jail:
        assert [site.fetch(jail) for _ in range(2)] == ["full", "resumed"]
        working, site.context = site.context, context_for(ssl.PROTOCOL_TLS_SERVER, [])
        assert "TLS with it failed" in site.fetch(jail)
        site.context = working
        assert site.fetch(jail) == "full"


@each_version
def test_a_client_resumes_only_with_the_name_and_run_that_it_knows(box, site):
    issue(box.work, "site", *LEAF[:-1], "subjectAltName=DNS:web.test,DNS:git.test", signer="ca")
    site.show("site")
    with site.jail() as jail:
        site.fetch(jail)
        first = site.session
        site.fetch(jail, session=first)
        assert site.client_resumed
        site.fetch(jail, "git.test", session=first)
        assert not site.client_resumed
    with box.jail(*INSPECT, "--config", site.settings) as jail:
        site.client.load_verify_locations(cadata=jail.trusted)
        site.fetch(jail, session=first)
        assert not site.client_resumed
