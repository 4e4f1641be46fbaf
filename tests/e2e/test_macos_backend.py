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
until [ -e reports ]; do sleep 0.02; done
sed "s/RUN/$id/" reports; touch reported; exec sleep 60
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
               "mach-lookup com.apple.trustd\nRUN", "file-read-data /of/another\nsandy-net:0"]
    lines = ["Filtering the log data"] + [json.dumps({"eventMessage": f"Sandbox: my tool(12) deny(1) {report}"}) for report in reports]
    (mac.work / "reports").write_text("\n".join(lines) + "\n")
    with mac.shell():
        wait_for((mac.work / "reported").exists, "the reports")
    assert [record["reason"] for record in mac.log(exe="my tool", pid=12)] == ["protected", "hidden", "no-proxy", "not-offered"]
