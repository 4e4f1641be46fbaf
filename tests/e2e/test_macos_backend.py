"""The macOS back end, run on Linux with fakes for sandbox-exec and log. Nothing is confined."""
import json
import os
import signal
import subprocess

import pytest

from box import finish
from seatbelt import Profile
from test_capture import sshd  # noqa: F401
from world import wait_for

# Does just enough for the check that the back end makes from inside.
SANDBOX_EXEC = """#!/bin/sh
cp "$2" profile.sb; chmod 0 "$2"; shift 2
exec without listen/EPERM -- "$@"
"""
LOG = """#!/bin/sh
id=$(echo "$5" | grep -o 'sandy-net:[0-9a-f]*')
printf '{"eventMessage":"Sandbox: sandy-net(11) deny(1) file-read-data %s\\\\n%s"}\\n' ~/.sandy/sandboxes/*/"${id#*:}.sb" "$id"
until [ -e reports ]; do sleep 0.02; done
sed "s/RUN/$id/" reports; touch reported; exec sleep 60
"""

# These two report each refused open as Seatbelt would, but like `log stream` only from some time on.
TRACING_SANDBOX_EXEC = """#!/bin/sh
chmod 0 "$2"; shift 2
exec strace -DD -f -s 4096 -o trace -e trace=openat without listen/EPERM -- "$@"
"""
LATE_LOG = r"""#!/usr/bin/python3
import json, re, sys, time
print("Filtering the log data", flush=True)
time.sleep(0.3)
with open("trace") as trace:
    trace.read()
    line = ""
    while True:
        line += trace.readline()
        if not line.endswith("\n"):
            time.sleep(0.005)
            continue
        if refused := re.search(r'"(.*)", O_(RD|WR)ONLY.* EACCES', line):
            report = f"Sandbox: tool(12) deny(1) file-{'read' if refused[2] == 'RD' else 'write'}-data {refused[1]}"
            print(json.dumps({"eventMessage": report + "\n" + sys.argv[5].split('"')[1]}), flush=True)
            open("reported-" + refused[1].rpartition("/")[2], "w").close()
        line = ""
"""


@pytest.fixture
def mac(box):
    for name, script in (("sandbox-exec", SANDBOX_EXEC), ("log", LOG)):
        (box.work / name).write_text(script)
        (box.work / name).chmod(0o755)
    box.prepare("mkdir ~/bin; ln -s $(command -v sandy-net-fake-macos) ~/bin/sandy-net")
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"
    return box


@pytest.mark.parametrize("protocol", ["", "-p", '-x "socks5h:${http_proxy#*:}"'])
def test_the_token_works_with_each_protocol_and_bytes_are_copied(mac, web, protocol):
    data = os.urandom(3 << 20)
    (web.files / "big").write_bytes(data)
    mac.ok("--allow", "web.test", "-c", f"curl -fsS {protocol} -o got http://web.test/big && ! curl -fs {protocol} http://other.test/")
    assert (mac.work / "got").read_bytes() == data and mac.log(host="other.test", verdict="deny")


@pytest.mark.parametrize("proxy", ["http://", "socks5h://", "http://sandy-net:wrong@", "socks5h://sandy-net:wrong@"])
def test_without_the_token_nothing_passes(mac, origin, proxy):
    assert mac.run("--allow", "web.test", "-c", f'curl -fs -x "{proxy}${{http_proxy#*@}}" http://web.test:{origin.port}/').returncode in (22, 97)
    assert origin.saw_nothing() and ("wrong" not in proxy or mac.log(reason="bad-token"))


def test_the_profile_names_the_port_of_the_proxy(mac):
    port = mac.ok("-c", "echo ${http_proxy##*:}").strip()
    assert Profile((mac.work / "profile.sb").read_text()).allows("network-outbound", f"tcp localhost:{port}")


def test_ssh_goes_through_the_connect_helper(mac, sshd, repository):  # noqa: F811
    mac.env["GIT_SSH_COMMAND"] = f"ssh -i {mac.work}/key"
    clone = ["git", "clone", "-q", f"git.test:{repository}"]
    assert "--allow git.test:22" in mac.run("--allow", "git.test:443", *clone).stderr
    mac.ok("--allow", "git.test:22", *clone)
    assert (mac.work / "repo/file").exists() and mac.log(host="git.test", via="connect", op="close")


def test_inspection(mac, web, origins_trusted):
    assert mac.ok("--allow-request", "GET web.test/**", "-c", "curl -so /dev/null -w %{http_code} -d x https://web.test/") == "403"


@pytest.mark.parametrize("words, status", [(["-c", "exit 7"], 7), (["-c", "kill -9 $$"], 137), (["absent"], 127),
                                           (["--timeout", "0.2", "sleep", "60"], 124)])
def test_exit_status(mac, words, status):
    assert mac.run(*words).returncode == status and mac.log(op="end", status=status)


@pytest.mark.parametrize("script", ['shift 2; exec "$@"', "exit 71"])
def test_the_command_does_not_run_unless_it_is_confined(mac, script):
    (mac.work / "sandbox-exec").write_text(f"#!/bin/sh\n{script}\n")
    result = mac.run("echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and "Seatbelt has not confined" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_ends_with_the_supervisor(mac, number):
    (mac.work / "log").write_text("#!/bin/sh\n")
    process = mac.start("-c", "echo $TMPDIR; sleep 60 & sleep 60")
    scratch = os.path.dirname(process.stdout.readline())
    process.send_signal(number)
    finish(process)  # the sleepers hold its output open
    assert os.path.exists(scratch) == (number == signal.SIGKILL)
    subprocess.run(["rm", "-rf", scratch], check=True)


def test_live_changes(mac, web):
    with mac.shell() as shell:
        assert not shell.can("curl -fs http://web.test/hello")
        mac.prepare("sandy-net allow web.test")
        assert shell.can("curl -fs http://web.test/hello")


def test_denials_come_from_the_system_log(mac):
    reports = [f"file-write-create {mac.work}/.envrc\nRUN", f"file-read-data {mac.home}/.ssh/key\nRUN", "network-outbound remote:*:443\nRUN",
               "mach-lookup com.apple.pasteboard.1\nRUN", "file-read-data /of/another\nsandy-net:0"]
    lines = ["Filtering the log data"] + [json.dumps({"eventMessage": f"Sandbox: my tool(12) deny(1) {report}"}) for report in reports]
    (mac.work / "reports").write_text("\n".join(lines) + "\n")
    with mac.shell():
        wait_for((mac.work / "reported").exists, "the reports")
    assert [record["reason"] for record in mac.log(exe="my tool", pid=12)] == ["protected", "hidden", "no-proxy", "not-offered"]


def test_the_first_denial_is_recorded_and_the_test_denials_are_not(mac):
    (mac.work / "sandbox-exec").write_text(TRACING_SANDBOX_EXEC)
    (mac.work / "log").write_text(LATE_LOG)
    mac.prepare("mkdir ~/.ssh; touch ~/.ssh/key; chmod 0 ~/.ssh/key")
    result = mac.run("--timeout", "20", "-c", "cat ~/.ssh/key; until [ -e reported-key ]; do sleep 0.02; done")
    assert result.returncode == 0 and "gaps" not in result.stderr and list(mac.work.glob("reported-*.sb"))
    assert [record["path"] for record in mac.log(verdict="deny")] == [f"{mac.home}/.ssh/key"]
    assert not list(mac.home.glob(".sandy/sandboxes/*/*.sb"))


@pytest.mark.parametrize("script, warning", [("exit 1", "cannot read the system's log"),
                                             pytest.param("exec sleep 60", "may have gaps", marks=pytest.mark.waits)])
def test_without_the_system_log_the_command_runs_after_a_warning(mac, script, warning):
    assert mac.run("true").stderr == ""
    (mac.work / "log").write_text(f"#!/bin/sh\n{script}\n")
    result = mac.run("--timeout", "2.5", "echo", "ran")
    assert (result.returncode, result.stdout) == (0, "ran\n") and warning in result.stderr


@pytest.mark.parametrize("status", [0, 1])
def test_a_failure_after_trustd_was_refused_gets_advice(mac, status):
    (mac.work / "reports").write_text(json.dumps({"eventMessage": "Sandbox: gh(12) deny(1) mach-lookup com.apple.trustd.agent\nRUN"}) + "\n")
    result = mac.run("-c", f"until [ -e reported ]; do sleep 0.02; done; exit {status}")
    assert ("--trustd" in result.stderr) == bool(status) and mac.log(exe="gh", fix="--trustd")


def environment(mac, *options, **more):
    return dict(line.split("=", 1) for line in mac.ok(*options, "env", **more).splitlines())


@pytest.mark.parametrize("level", ["standard", "paranoid"])
def test_claude_code_and_xcrun_get_places_that_they_can_write(mac, level):
    hosts = {"CLAUDE_CODE_TMPDIR": "/tmp/claude-501", "xcrun_db": "/var/folders/ab/cd/T/xcrun_db"}
    mac.ok("--level", level, "-c", 'mkdir "$CLAUDE_CODE_TMPDIR/claude" && touch "$xcrun_db"')
    variables = environment(mac, "--level", level, env=hosts)
    rules = Profile((mac.work / "profile.sb").read_text())
    for name, path in hosts.items():
        assert rules.writes(variables[name] + "-x") or rules.writes(variables[name] + "/x")
        assert not rules.writes(path)
    assert os.path.exists(variables["xcrun_db"]) == (level == "standard")


def test_without_trustd_programs_are_pointed_at_a_bundle(mac):
    names = ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "GODEBUG"]

    def values(*options, **more):
        variables = environment(mac, *options, **more)
        return [variables.get(name) for name in names]

    go = "x509sslcertoverrideplatform=1"
    assert values("--level", "paranoid") == ["/etc/ssl/cert.pem"] * 5 + [go]
    assert Profile((mac.work / "profile.sb").read_text()).allows("file-read-data", "/private/etc/ssl/cert.pem")
    assert values("--trustd") == [None] * 6
    assert values(env={"SSL_CERT_FILE": "/own", "GODEBUG": "x=1"}) == ["/own", None, None, None, None, f"{go},x=1"]
    assert values("--env", "PIP_CERT=/own", "--unset", "GODEBUG") == ["/etc/ssl/cert.pem", None, None, "/own", None, None]
    inspected = values("--trustd", "--inspect")
    assert inspected[0].endswith("/bundle.pem") and inspected[-1] == go


def test_git_stores_the_password_of_a_host_but_not_the_token(mac, web, repository):
    mac.env["GIT_CONFIG_PARAMETERS"] = "'user.name=kept'"
    mac.prepare(f"git config --global credential.helper 'store --file {mac.work}/stored'; git config --global http.sslCAInfo {web.ca}")
    fetch = "git ls-remote https://me:password@git.test/repo.git"
    assert mac.ok("--allow", "git.test", "-c", f"{fetch} >/dev/null && git config user.name") == "kept\n"
    assert (mac.work / "stored").read_text() == "https://me:password@git.test\n"
    mac.ok("--allow", "git.test", "-c", f"unset GIT_CONFIG_PARAMETERS; {fetch}")
    assert "//sandy-net:" in (mac.work / "stored").read_text()


@pytest.mark.parametrize("agent, users, jails", [("claude", ".claude", "$CLAUDE_CONFIG_DIR"), ("gemini", ".gemini", "$GEMINI_CLI_HOME/.gemini")])
def test_an_agent_finds_its_directory_without_a_mount(mac, agent, users, jails):
    mac.prepare(f"mkdir -p ~/{users}/skills; echo own >~/{users}/a.md; truncate -s 17M ~/{users}/skills/large")
    script = f"cd {jails}; cat a.md; echo jail >a.md; test -s skills/large && echo login | tee .credentials.json oauth_creds.json"
    assert mac.ok("--agent", agent, "-c", script) == "own\nlogin\n"
    kept = mac.prepare(f"cat ~/{users}/a.md; find ~/.sandy/logins/*/files -type f -exec cat {{}} +; sandy-net diff | grep -c held")
    assert kept == "own\nlogin\n1\n"
