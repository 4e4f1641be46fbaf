"""Real parent proxies."""
import shutil
import subprocess
from pathlib import Path

from world import ORIGIN

USER, PASSWORD, ENCODED_PASSWORD = "me", "a@b:c!", "a%40b%3Ac%21"

SQUID = """
http_port {port}
{authentication}
acl users proxy_auth REQUIRED
acl banned dstdomain banned.test
acl web_port port 80
http_access deny !users
http_access deny banned
http_access deny CONNECT web_port
http_access allow all
cache deny all
access_log none
cache_log stdio:/dev/stderr
pid_filename none
pinger_enable off
netdb_filename none
visible_hostname parent
"""

KERBEROS = """
[libdefaults]
default_realm = CORP.TEST
dns_canonicalize_hostname = false
rdns = false
[realms]
CORP.TEST = {{
kdc = {address}
database_name = {folder}/database
key_stash_file = {folder}/stash
}}
"""


def start_squid(world, port, authentication, environment=()):
    folder = world.folder(f"squid{port}")
    (folder / "squid.conf").write_text(SQUID.format(port=port, authentication=authentication))
    with world.internet():
        world.serve(["squid", "-N", "-n", f"test{port}", "-f", folder / "squid.conf"], (ORIGIN, port),
                    folder, environment)


def start_basic_squid(world, port):
    passwords = world.root / "squid-passwords"
    digest = subprocess.check_output(["openssl", "passwd", "-apr1", PASSWORD], text=True)
    passwords.write_text(f"{USER}:{digest}")
    start_squid(world, port, f"auth_param basic program /usr/lib/squid/basic_ncsa_auth {passwords}")


def start_ntlm_squid(world, port, scheme):
    """Takes NTLM for CORP\\me, under the scheme "ntlm" or "negotiate"."""
    helper = shutil.copy(Path(__file__).with_name("ntlm_helper.py"), world.root)
    digest = subprocess.check_output(["openssl", "dgst", "-md4", "-provider", "legacy", "-binary"], input=PASSWORD.encode("utf-16-le"))
    start_squid(world, port, f"auth_param {scheme} program /usr/bin/python3 -S {helper} CORP {USER} {digest.hex()}")


def start_kerberos_squid(world, port):
    """Returns the environment of a user who has logged in to the realm."""
    folder = world.folder("kdc")
    (folder / "krb5.conf").write_text(KERBEROS.format(address=ORIGIN, folder=folder))
    environment = {"KRB5_CONFIG": str(folder / "krb5.conf"), "KRB5_KDC_PROFILE": str(folder / "krb5.conf"),
                   "KRB5CCNAME": str(folder / "tickets"), "KRB5RCACHEDIR": str(folder)}

    def shell(script):
        subprocess.run(world.as_user(["sh", "-ec", script]), cwd=folder, check=True,
                       env={"PATH": world.path, **environment})

    shell("""kdb5_util create -s -P master; kadmin.local addprinc -pw secret me
        kadmin.local addprinc -randkey HTTP/parent.test; kadmin.local ktadd -k keytab HTTP/parent.test""")
    with world.internet():
        world.serve(["krb5kdc", "-n"], (ORIGIN, 88), folder, environment)
    shell("echo secret | kinit me")
    start_squid(world, port, "auth_param negotiate program /usr/lib/squid/negotiate_kerberos_auth"
                             f" -s GSS_C_NO_NAME -k {folder}/keytab", environment)
    return environment


def start_socks(world, port):
    with world.internet():
        world.serve(["microsocks", "-p", port, "-u", USER, "-P", PASSWORD], (ORIGIN, port), world.folder(f"socks-{port}"))


def start_fronts(world, web, squid_port, plain_port, tls_port):
    """Makes squid appear on the host's loopback, as it is and behind TLS."""
    folder = world.folder("fronts")
    listen = {plain_port: "TCP-LISTEN:{},", tls_port: f"OPENSSL-LISTEN:{{}},verify=0,cert={web.folder}/site.pem,"
                                                      f"key={web.folder}/site.key,"}
    for port, address in listen.items():
        world.serve(["socat", address.format(port) + "bind=127.0.0.1,fork", f"TCP:{ORIGIN}:{squid_port}"],
                    ("127.0.0.1", port), folder)
