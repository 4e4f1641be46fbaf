"""nginx on the internet side, for every name: files, git over smart HTTP, and TLS."""
import subprocess
import time

from world import ORIGIN

NAMES = ["web.test", "git.test", "*.pkg.test", "denied.test", "*.ok.test"]
H2_PORT, MUTUAL_PORT = 8443, 8444
BAD_PORTS = {"expired": 8445, "misnamed": 8446, "selfsigned": 8447}

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 8192; }}
http {{
    log_format hosts '$host $request $http_authorization';
    access_log access.log hosts;
    client_body_temp_path body; fastcgi_temp_path body; proxy_temp_path body;
    uwsgi_temp_path body; scgi_temp_path body;
    client_max_body_size 0;
    sendfile on;
    keepalive_requests 100000000;
    {other_servers}
    server {{
        listen 80; listen [::]:80;
        listen 443 ssl; listen [::]:443 ssl;
        listen 8080 http2;
        listen {h2_port} ssl http2;
        ssl_certificate {folder}/site.pem;
        ssl_certificate_key {folder}/site.key;
        root {folder}/files;
        location = /hello {{ return 200 "hello from $host\\n"; }}
        location = /authorization {{ return 200 $http_authorization; }}
        location /uploads/ {{ dav_methods PUT; create_full_put_path on; }}
        location ~ \\.git/ {{
            include /etc/nginx/fastcgi_params;
            fastcgi_param SCRIPT_FILENAME {git_programs}/git-http-backend;
            fastcgi_param GIT_PROJECT_ROOT {folder}/files;
            fastcgi_param GIT_HTTP_EXPORT_ALL "";
            fastcgi_param PATH_INFO $uri;
            fastcgi_pass unix:{folder}/cgi.sock;
        }}
    }}
}}
"""

OTHER_SERVER = """
    server {{
        listen {port} ssl http2;
        ssl_certificate {name}.pem;
        ssl_certificate_key {name}.key;
        {more}
        return 200 "hello from $host\\n";
    }}"""


def issue(folder, name, *options, key="ec", signer=None, is_expired=False):
    """Writes NAME.pem and NAME.key."""
    def openssl(*arguments):
        subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)

    signing = ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"] if signer else []
    openssl("req", "-x509", "-newkey", key, *(["-pkeyopt", "ec_paramgen_curve:P-256"] if key == "ec" else []), "-nodes",
            "-days", "2", "-subj", f"/CN=test {name}", "-keyout", f"{name}.key", "-out", f"{name}.pem", *options,
            *(["-addext", "authorityKeyIdentifier=none"] if is_expired else signing))
    if is_expired:  # only a self-signed certificate can be signed anew
        openssl("x509", "-in", f"{name}.pem", "-out", "signed-anew", "-days", "0", *(signing or ["-key", f"{name}.key"]))
        (folder / "signed-anew").rename(folder / f"{name}.pem")
        time.sleep(1.1)  # from 3.4, openssl takes no end before the start


def make_certificates(folder):
    names = ",".join([f"DNS:{name}" for name in NAMES] + [f"IP:{ORIGIN}", "IP:127.0.0.1"])
    leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext"]
    issue(folder, "ca", "-addext", "keyUsage=keyCertSign")
    issue(folder, "site", *leaf, f"subjectAltName={names}", signer="ca")
    issue(folder, "expired", *leaf, f"subjectAltName={names}", signer="ca", is_expired=True)
    issue(folder, "misnamed", *leaf, "subjectAltName=DNS:other.test", signer="ca")
    issue(folder, "selfsigned", *leaf, f"subjectAltName={names}")


def other_servers():
    mutual = "ssl_verify_client on; ssl_client_certificate ca.pem;"
    return OTHER_SERVER.format(port=MUTUAL_PORT, name="site", more=mutual) + "".join(
        OTHER_SERVER.format(port=port, name=name, more="") for name, port in BAD_PORTS.items())


class Web:
    def __init__(self, world):
        self.world = world
        self.folder = world.folder("web")
        self.files = world.folder("web/files")
        self.ca = self.folder / "ca.pem"
        make_certificates(self.folder)
        git_programs = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        (self.folder / "nginx.conf").write_text(
            CONFIG.format(folder=self.folder, git_programs=git_programs, h2_port=H2_PORT, other_servers=other_servers()))
        with world.internet():
            world.serve(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"],
                        (ORIGIN, 443), self.folder)

    def hosts_seen(self):
        return {line.split()[0] for line in (self.folder / "access.log").read_text().splitlines()}
