"""What inspection costs: at launch, for a new connection, and for a request."""
from contextlib import closing, contextmanager, nullcontext

from stage import PROXY, Shell, compare
from world import ORIGIN

PORTS = {"new": 9443, "old": 9442, "forgetful": 9441}
# The groups are named here and in tls_load, since a slow one in the machine's openssl.cnf would hide the proxy's cost.
NGINX = """
daemon off; master_process off; pid nginx.pid;
events {{ worker_connections 1024; }}
http {{
    access_log off;
    client_body_temp_path body; fastcgi_temp_path body; proxy_temp_path body; uwsgi_temp_path body; scgi_temp_path body;
    ssl_certificate {web}/site.pem; ssl_certificate_key {web}/site.key; ssl_ecdh_curve X25519:prime256v1;
    server {{ listen {new} ssl; ssl_protocols TLSv1.3; return 200 "hello from $host"; }}
    server {{ listen {old} ssl; ssl_protocols TLSv1.2; return 200 "hello from $host"; }}
    server {{ listen {forgetful} ssl; ssl_protocols TLSv1.3; ssl_session_tickets off; return 200 "hello from $host"; }}
}}
"""
# The floor: it decrypts, copies and encrypts, but reads no HTTP, looks for no process and logs nothing.
RELAY = "relay.ok.test"
HAPROXY = """
defaults
    mode tcp
    timeout connect 9s
    timeout client 99s
    timeout server 99s
listen connections
    bind {proxy}:{new} ssl crt {web}/both.pem curves X25519
    server web {origin}:{new} ssl ca-file {web}/ca.pem verifyhost web.test
listen requests
    bind {proxy}:{old} ssl crt {web}/both.pem
    server web {origin}:443 ssl ca-file {web}/ca.pem verifyhost web.test
"""


def inspected_start(stage):
    def first_launch():
        return stage.timer("sandy-net run --inspect true", 5, prepare="sh -c 'rm -f ~/.sandy/sandboxes/*/trust-stores'")

    compare("Start to exit of `true`", "ms", {
        "sandy-net": stage.timer("sandy-net run true", 30), "with --inspect": stage.timer("sandy-net run --inspect true", 30),
        "the first in a project": first_launch()})


@contextmanager
def serving(stage, command, configuration, address, network):
    folder = stage.world.root / f"tls-{command[0]}"
    folder.mkdir(exist_ok=True)
    (folder / "conf").write_text(configuration.format(web=stage.web.folder, origin=ORIGIN, proxy=PROXY, **PORTS))
    with network:
        server = stage.world.serve(command, address, folder)
    try:
        yield
    finally:
        server.kill()
        server.wait()


def origins(stage):
    return serving(stage, "nginx -p . -c conf -e stderr".split(), NGINX, (ORIGIN, PORTS["new"]), stage.world.internet())


def bare_relay(stage):
    with open("/etc/hosts", "a") as hosts:
        hosts.write(f"{PROXY} {RELAY}\n")
    both = stage.web.folder / "both.pem"
    both.write_text((stage.web.folder / "site.pem").read_text() + (stage.web.folder / "site.key").read_text())
    stage.world.give_to_user(stage.web.folder)
    return serving(stage, "haproxy -db -f conf".split(), HAPROXY, (PROXY, PORTS["new"]), nullcontext())


def inspected_connections(stage):
    def load(shell, count, kind="full", origin="new", host="web.test"):
        return [float(figure) for figure in shell.say(f"tls_load {kind} {count} {host} {PORTS[origin]}").split()]

    def pair(**how):
        return {"direct": lambda: load(bare, 1000, **how)[0], "inspected": lambda: load(jail, 1000, **how)[0]}

    def first_response_in_a_new_jail():
        with closing(stage.jail(*options)) as new:
            return load(new, 32)[1]

    options = ["--inspect", "--allow", ",".join(f"web.test:{port}" for port in PORTS.values())]
    with origins(stage), bare_relay(stage), closing(Shell(stage)) as bare, closing(stage.jail(*options)) as jail:
        compare("New TLS 1.3 connections, 32 at once", "/s", {**pair(), "haproxy, TLS only": lambda: load(bare, 1000, host=RELAY)[0]})
        compare("The same from clients that resume their sessions", "/s", pair(kind="resumed"))
        compare("The same to an origin with TLS 1.2", "/s", pair(origin="old"))
        compare("The same to an origin that resumes no session", "/s", pair(origin="forgetful"))
        compare("Until 32 clients that connect at once all have a response", "ms", {
            "direct": lambda: load(bare, 32)[1], "inspected": lambda: load(jail, 32)[1], "in a new jail": first_response_in_a_new_jail})


def inspected_requests(stage):
    def rate(shell, count, host):
        if_all_went_well = f"awk '/^finished/ {{rate = $4}} / {count} 2xx/ {{print rate; ok = 1}} END {{exit !ok}}'"
        return lambda: float(shell.say(f"h2load --h1 -c8 -n{count} https://{host}/hello | {if_all_went_well}"))

    peer = f"{PROXY}:{stage.peer('mitmproxy')[1]}"
    with bare_relay(stage), closing(Shell(stage)) as bare, closing(stage.jail("--inspect")) as jail:
        compare("Inspected keep-alive requests, on 8 connections", "/s", {
            "direct TLS": rate(bare, 20000, "web.test"), "sandy-net": rate(jail, 20000, "web.test"),
            "haproxy, TLS only": rate(bare, 20000, f"{RELAY}:{PORTS['old']}"), "mitmproxy": rate(bare, 400, peer)})
