"""nginx on the internet side, for every name: files, git over smart HTTP, and TLS."""
import subprocess

from world import ORIGIN

NAMES = ["web.test", "git.test", "*.pkg.test", "denied.test", "*.ok.test"]

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 4096; }}
http {{
    log_format hosts '$host $request';
    access_log access.log hosts;
    client_body_temp_path body; fastcgi_temp_path body; proxy_temp_path body;
    uwsgi_temp_path body; scgi_temp_path body;
    client_max_body_size 0;
    sendfile on;
    server {{
        listen 80; listen [::]:80;
        listen 443 ssl; listen [::]:443 ssl;
        listen 8080 http2;
        ssl_certificate {folder}/site.pem;
        ssl_certificate_key {folder}/site.key;
        root {folder}/files;
        location = /hello {{ return 200 "hello from $host\\n"; }}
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


def make_certificates(folder):
    def request(name, *options):
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-nodes", "-days", "2",
                        "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN=test {name}",
                        "-keyout", f"{name}.key", "-out", f"{name}.pem", *options],
                       cwd=folder, check=True, capture_output=True)

    names = ",".join([f"DNS:{name}" for name in NAMES] + [f"IP:{ORIGIN}", "IP:127.0.0.1"])
    request("ca", "-addext", "keyUsage=keyCertSign")
    request("site", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", f"subjectAltName={names}",
            "-addext", "basicConstraints=CA:FALSE")


class Web:
    def __init__(self, world):
        self.world = world
        self.folder = world.folder("web")
        self.files = world.folder("web/files")
        self.ca = self.folder / "ca.pem"
        make_certificates(self.folder)
        git_programs = subprocess.check_output(["git", "--exec-path"], text=True).strip()
        (self.folder / "nginx.conf").write_text(
            CONFIG.format(folder=self.folder, git_programs=git_programs))
        with world.internet():
            world.serve(["nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"],
                        (ORIGIN, 443), self.folder)

    def hosts_seen(self):
        return {line.split()[0] for line in (self.folder / "access.log").read_text().splitlines()}
