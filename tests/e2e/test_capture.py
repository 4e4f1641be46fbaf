"""Programs that know no proxy: name look-ups, captured connections, and real clients."""
import os
import socket
import struct
import subprocess
import tempfile

import pytest

from box import PYTHON
from kernels import NO_TPROXY
from wire import DOORS, ask, client_hello, dns_query, look_up, read_answer, tunnel, via_capture
from world import NAME_SERVER, ORIGIN, ORIGIN6

NO_ERROR, NO_SUCH_NAME = 0, 3
NO_PROXY_VARIABLES = ["env"] + [f"-u{case(name + '_proxy')}" for case in (str.upper, str.lower)
                                for name in ("http", "https", "all", "ftp", "grpc", "no")]

JAVA = """public class Fetch { public static void main(String[] url) throws Exception {
    System.out.print(System.getProperty("mine") + " ");
    java.net.URI.create(url[0]).toURL().openStream().transferTo(System.out); } }"""

CLIENTS = {
    "node": ["node", "-e", "fetch('https://%s/hello').then(r => r.text()).then(console.log)"],
    "python": [PYTHON, "-c", "import socket; s = socket.create_connection(('%s', 80));"
               "s.sendall(b'GET /hello HTTP/1.0\\r\\nHost: web.test\\r\\n\\r\\n'); print(s.makefile().read())"],
    "java": ["java", "Fetch.java", "http://%s/hello"],
    "static_client": ["static_client", "https://%s/hello"],
    "curl": ["curl", "-fsS", "https://%s/hello"],
}


@pytest.mark.parametrize("client", CLIENTS)
def test_clients_without_proxy_variables(box, web, dns, client):
    (box.work / "Fetch.java").write_text(JAVA)
    box.env.update(dict.fromkeys(["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CURL_CA_BUNDLE"], web.ca),
                   JAVA_TOOL_OPTIONS="-Dmine=kept")

    def run(host):
        return box.run("--allow", "web.test", *NO_PROXY_VARIABLES, *[word.replace("%s", host) for word in CLIENTS[client]])

    allowed = run("web.test")
    assert "hello from web.test" in allowed.stdout, allowed.stderr
    assert client != "java" or allowed.stdout.startswith("kept ")
    opened, = box.log(op="open", via="capture", host="web.test")
    assert client in opened["exe"] and opened["pid"] > 1

    denied = run("denied.test")
    assert denied.returncode != 0 and "--allow denied.test" in denied.stderr
    assert box.log(kind="dns", verdict="deny", host="denied.test") and "denied.test" not in dns.asked


def test_a_closed_connection_soon_gives_its_port_back(box, web):
    """IP_LOCAL_PORT_RANGE leaves the client one port, so that two connections do for 28,000."""
    script = """if True:
        import socket, time
        def fetch():
            with socket.socket() as client:
                client.setsockopt(socket.IPPROTO_IP, 51, (40000 << 16 | 40000).to_bytes(4, "little"))
                if client.connect_ex(("web.test", 80)):
                    return time.sleep(0.1)
                client.sendall(b"GET /hello HTTP/1.1\\r\\nHost: web.test\\r\\n\\r\\n")
                return client.recv(1000)
        assert fetch() and any(fetch() for _ in range(300))"""
    with socket.socket() as trial:
        try:
            trial.getsockopt(socket.IPPROTO_IP, 51)
        except OSError:
            pytest.skip("IP_LOCAL_PORT_RANGE needs Linux 6.3")
    box.ok("--allow", "web.test", PYTHON, "-c", script)


def test_c_ares(box):
    assert box.ok("--allow", "web.test", "ares_lookup", "web.test").startswith("29.164.")
    assert box.run("ares_lookup", "web.test").stdout == "Domain name not found\n"


def test_redis(box, world):
    with world.internet():
        world.serve(["redis-server", "--protected-mode", "no", "--save", ""], (ORIGIN, 6379), world.folder("redis"))
    ping = [*NO_PROXY_VARIABLES, "redis-cli", "-h", "db.test", "ping"]
    assert box.ok("--allow", "db.test:6379", *ping) == "PONG\n"
    denied = box.run("--allow", "db.test:443", *ping)
    assert "PONG" not in denied.stdout and "--allow db.test:6379" in denied.stderr


@pytest.fixture
def sshd(box, world):
    """A real sshd, and a system configuration that includes a file of root's."""
    folder = world.folder(f"sshd-{box.folder.name}")
    box.prepare(f"""mkdir ~/.ssh; ssh-keygen -qN '' -t ed25519 -f key; cp key.pub {folder}/authorized
        ssh-keygen -qN '' -t ed25519 -f {folder}/host; echo "git.test $(cat {folder}/host.pub)" >known""")
    (folder / "config").write_text(f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized\n"
                                   "StrictModes no\nPidFile none\nUsePAM no\n")
    system = world.etc / f"ssh-{box.folder.name}"
    (system / "ssh_config.d").mkdir(parents=True)
    (system / "ssh_config").write_text("Include /etc/ssh/ssh_config.d/*.conf\n")
    (system / "ssh_config.d/site.conf").write_text(f"UserKnownHostsFile {box.work}/known\n")
    subprocess.run(["mount", "--bind", system, "/etc/ssh"], check=True)
    with world.internet():
        server = world.serve(["/usr/sbin/sshd", "-De", "-f", folder / "config"], (ORIGIN, 22), folder)
    yield
    server.kill()
    server.wait()
    subprocess.run(["umount", "/etc/ssh"], check=True)


def test_git_over_ssh(box, sshd, repository):
    box.env["GIT_SSH_COMMAND"] = f"ssh -i {box.work}/key"
    clone = [*NO_PROXY_VARIABLES, "git", "clone", "-q", f"git.test:{repository}"]
    assert box.run("--allow", "git.test:443", *clone).returncode == 128
    box.ok("--allow", "git.test:22", *clone)
    assert (box.work / "repo/file").exists()


def test_what_the_resolver_answers(box, dns):
    with box.jail("--allow", "*.ok.test,port.test:5432", "--deny", "no.ok.test,a.ok.test:22") as jail:
        first, second = look_up(jail, "a.ok.test"), look_up(jail, "port.test")
        assert first[1].startswith("29.164.") and second[1] not in (first[1], None)
        assert look_up(jail, "A.OK.test") == first
        for kind in (28, 64, 65, 16, 15):  # AAAA, SVCB, HTTPS, TXT, MX
            assert look_up(jail, "a.ok.test", kind) == (NO_ERROR, None)
            assert look_up(jail, "data.denied.test", kind) == (NO_SUCH_NAME, None)
        assert look_up(jail, "no.ok.test") == look_up(jail, "1.0.18.198.in-addr.arpa", 12) == (NO_SUCH_NAME, None)
        assert look_up(jail, "app.localhost") == (NO_ERROR, "127.0.0.1")

        tcp = jail.connect(("127.0.0.1", 53))
        query = dns_query("a.ok.test")
        tcp.sendall(2 * (struct.pack("!H", len(query)) + query))
        assert [read_answer(tcp.take(int.from_bytes(tcp.take(2), "big"))) for _ in range(2)] == [first, first]
    assert not dns.asked
    assert {record["host"] for record in box.log(kind="dns")} == {"data.denied.test", "no.ok.test"}


def test_the_hosts_resolver_settings_do_not_show_through(box):
    script = f"""mkdir etc; cp /etc/passwd etc; cd etc; ln -s /run/resolver/resolv.conf resolv.conf
        echo '{ORIGIN} denied.test' >hosts; echo 'hosts: files resolve [!UNAVAIL=return]' >nsswitch.conf
        cd ..; mount --bind etc /etc
        getent hosts denied.test >/dev/null
        sandy-net run --allow web.test -c 'getent ahostsv4 web.test && ! getent hosts denied.test'"""
    result = box.outside(["unshare", "-Urm", "sh", "-ec", script])
    assert result.returncode == 0 and result.stdout.startswith("29.164."), result.stderr


def test_server_names_are_checked_here_too(box, origin):
    with box.jail("--allow", "web.test") as jail:
        for opening in (client_hello("denied.test"), b"GET / HTTP/1.1\r\nHost: denied.test\r\n\r\n"):
            client, server = tunnel(jail, origin, via=via_capture)
            client.sendall(opening)
            assert server.rest() == b""
    assert len(box.log(host="denied.test", via="capture", verdict="deny")) == 2


@pytest.mark.parametrize("address", [(NAME_SERVER, 53), (ORIGIN, 443), (ORIGIN6, 443)])
def test_other_udp_fails_at_once(box, dns, address):
    with box.jail("--allow", "*") as jail:
        wire = jail.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET, socket.SOCK_DGRAM)
        with pytest.raises(PermissionError):
            wire.sendto(dns_query("data.denied.test"), address)
    assert not dns.asked


def test_a_jailed_server_on_the_same_port_is_undisturbed(box, origin):
    with box.jail("--allow", "web.test") as jail:
        own = jail.socket()
        own.bind(("0.0.0.0", origin.port))
        own.listen()
        assert ask("capture", jail, origin, "web.test") == 200
        jail.connect(("127.0.0.1", origin.port))
        os.close(own.accept()[0].detach())


def test_a_message_sent_by_a_command_that_ends_at_once(box, origin):
    box.ok("--allow", "web.test", "bash", "-c", f"echo last words >/dev/tcp/web.test/{origin.port}")
    assert origin.accept().rest() == b"last words\n"


def test_fallback_without_tproxy(box, web, origin):
    with box.jail("--allow", f"web.test,port.test:{origin.port},[{ORIGIN6}]", under=NO_TPROXY) as jail:
        assert ask("capture", jail, origin, "port.test") == ask("capture", jail, origin, ORIGIN6) == 200
        assert ask("capture", jail, origin, ORIGIN) == 403
        with pytest.raises(ConnectionRefusedError):
            via_capture(jail, "web.test", 8080)
    assert "no nftables tproxy" in jail.result.stderr
    assert "hello" in box.ok("--allow", "web.test", *NO_PROXY_VARIABLES, "curl", "web.test/hello", under=NO_TPROXY)


def test_a_looked_up_address_works_at_every_door(box, origin):
    with box.jail("--allow", "web.test") as jail:
        address = look_up(jail, "web.test")[1]
        assert [ask(door, jail, origin, address) for door in DOORS] == [200] * len(DOORS)
    assert {record["host"] for record in box.log(kind="net")} == {"web.test"}


def test_the_users_ca_file_stays_readable(box):
    with tempfile.NamedTemporaryFile("w", dir="/tmp") as bundle:
        print("certificate", file=bundle, flush=True)
        os.chmod(bundle.name, 0o644)
        assert box.ok("-c", "cat $NODE_EXTRA_CA_CERTS", env={"NODE_EXTRA_CA_CERTS": bundle.name}) == "certificate\n"
