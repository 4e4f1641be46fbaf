"""`ssh-config`, with the real ssh, scp, sftp and sshd."""
import json
import socket
import subprocess

import pytest

from box import PYTHON, finish
from entering import EnteredTerminal, Session, write
from world import wait_for


class Ssh:
    def __init__(self, box, *arguments, **options):
        self.box = box
        result = box.outside(["sandy-net", "ssh-config", *arguments], **options)
        assert result.returncode == 0, result.stderr
        write(box, {"ssh-config": result.stdout + "Host *\n    ForwardAgent yes\n"}, box.home)
        self.host = result.stdout.split()[1]
        self.options = ["-F", str(box.home / "ssh-config"), "-o", "BatchMode=yes"]

    def run(self, command, **options):
        result = self.box.outside(["ssh", *self.options, self.host, command], cwd="/", **options)
        assert result.returncode == 0, result.stderr
        return result.stdout


@pytest.fixture(autouse=True)
def jails_stopped(box):
    yield
    for line in box.prepare("sandy-net ps --json").splitlines():
        box.prepare(f"sandy-net stop --jail {json.loads(line)['name']}")


def test_ssh_starts_the_jail_and_opens_no_port(box):
    write(box, {".envrc": "export COLOUR=red\n"})
    write(box, {"notes": "mine"}, box.home)
    box.env["SANDY_HOME"] = str(box.home / "the state, 100%")
    listeners = box.prepare("ss -Hltu")
    ssh = Ssh(box, "--env", "GIVEN=it's $here")
    agent = box.folder / "agent"
    box.spawn(["ssh-agent", "-D", "-a", agent])
    wait_for(agent.exists, "the agent")
    shown = ssh.run('echo "$COLOUR|$GIVEN|$PWD|$HOME|$SSH_AUTH_SOCK"; cat ~/notes; env | grep KEY; cat >/tmp/note',
                    input="sent", env={"SSH_AUTH_SOCK": str(agent)})
    assert shown == f"red|it's $here|{box.work}|{box.home}|\n"
    assert ssh.run("cat /tmp/note") == box.prepare("sandy-net enter -- cat /tmp/note") == "sent"
    assert box.outside(["ssh", *ssh.options, ssh.host, "exit 7"]).returncode == 7
    assert box.prepare("ss -Hltu") == listeners


@pytest.mark.release_only
def test_sftp_and_scp_reach_a_branchs_running_jail(box):
    box.prepare("git init -q; git commit -qm first --allow-empty; head -c 3000000 /dev/urandom >~/data")
    ssh = Ssh(box, "fix/it")
    with Session(box, "fix/it", script="echo joined >/tmp/note"):
        box.prepare(f"sftp {' '.join(ssh.options)} -b - {ssh.host}; scp {' '.join(ssh.options)} {ssh.host}:data back; cmp data back",
                    input="put data\nget /tmp/note\n", cwd=box.home)
        assert (box.home / "note").read_text() == "joined\n" and ssh.run("git status --short") == "?? data\n"
        assert box.outside(["sftp", *ssh.options, "-b", "-", ssh.host], input=f"put {box.home}/note .bashrc\n").returncode == 1
    assert not (box.work / "data").exists()


@pytest.mark.release_only
def test_ports_are_forwarded_both_ways(box):
    ssh = Ssh(box)
    relay = ("import socket; s = socket.create_server(('127.0.0.1', 8000)); print('up', flush=True); "
             "s.accept()[0].send(socket.create_connection(('127.0.0.1', 9000)).recv(9))")
    with socket.create_server(("127.0.0.1", 8131)) as server:
        process = box.spawn(["ssh", *ssh.options, "-o", "ExitOnForwardFailure=yes", "-L", "8130:127.0.0.1:8000", "-R", "9000:127.0.0.1:8131",
                             ssh.host, f'{PYTHON} -Sc "{relay}"'], stdin=subprocess.DEVNULL)
        assert process.stdout.readline() == "up\n", finish(process).stderr
        with socket.create_connection(("127.0.0.1", 8130)) as client, server.accept()[0] as back:
            back.send(b"round")
            assert client.recv(9) == b"round"
    assert finish(process).returncode == 0


@pytest.mark.release_only
def test_a_server_that_an_editor_starts_outlasts_the_connection(box):
    """As VS Code does it: a script on standard input, and then a SOCKS port."""
    ssh = Ssh(box)
    write(box, {"page": "served"})
    script = f"""nohup {PYTHON} -um http.server -b 127.0.0.1 8000 >/tmp/said 2>&1 </dev/null &
        until grep -q Serving /tmp/said; do sleep 0.05; done"""
    assert box.outside(["ssh", "-T", *ssh.options, ssh.host], input=script).returncode == 0
    process = box.spawn(["ssh", "-TD", "8132", *ssh.options, ssh.host, "echo up; cat"], stdin=subprocess.PIPE)
    assert process.stdout.readline() == "up\n"
    assert box.prepare("curl -s --socks5 127.0.0.1:8132 http://127.0.0.1:8000/page") == "served"
    assert finish(process).returncode == 0


@pytest.mark.release_only
def test_a_forward_is_no_way_round_the_proxy(box, web):
    ssh = Ssh(box, "--allow", "npm.pkg.test")

    def answer(host):
        return box.outside(["ssh", *ssh.options, "-W", f"{host}:80", ssh.host], input=f"GET /absent HTTP/1.0\r\nHost: {host}\r\n\r\n").stdout

    assert "nginx" in answer("npm.pkg.test") and "nginx" not in answer("files.pkg.test")


def test_a_terminal_gets_the_prompt(box):
    """On a real system, sshd would give the terminal to the group tty."""
    group = box.world.etc / "group"
    before = group.read_text()
    group.write_text(before + "tty:x:5:\n")
    try:
        write(box, {".devcontainer.json": '{"remoteEnv": {"COLOUR": "red"}, "postAttachCommand": "echo once >>attached"}'})
        ssh = Ssh(box, "--name", "dev", "--shell", "bash")
        terminal = EnteredTerminal(box)
        terminal.type(f"ssh {' '.join(ssh.options)} sandy-dev\n")
        terminal.expect(r"\[dev\] ")
        assert terminal.ask('"$COLOUR $(stty size)"') == "red 24 80"
        wait_for(lambda: (box.work / "attached").exists(), "postAttachCommand")
    finally:
        group.write_text(before)
