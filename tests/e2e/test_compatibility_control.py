"""A jail that was started before an upgrade can be steered after it, and so can a new jail by an earlier release."""
import json
import os

import pytest

from box import PYTHON, finish
from releases import PER_RUN, json_lines, keeps
from test_control import connect_and_await_question
from test_ports import connect_on_host, free_port
from wire import Origin, ask
from world import wait_for


@pytest.fixture(params=["old-jail", "old-client"])
def jail_env(request, box, old):
    """The variables for starting a jail. Everything else in the box uses the other release."""
    if request.param == "old-jail":
        return old.env
    today = {"PATH": box.env["PATH"]}
    box.env.update(old.env)
    return today


def test_live_changes(box, origin, jail_env):
    def verdicts():
        return [ask("connect", jail, origin, host) for host in ("a.test", "b.test", "c.test")]

    database, port = Origin("127.0.0.1"), free_port()
    box.prepare("echo a.test >rules")
    with box.jail("--config", "rules", env=jail_env) as jail, database.socket:
        assert verdicts() == [200, 403, 403]
        box.prepare("sandy-net allow b.test; sandy-net deny a.test; echo c.test >>rules; sandy-net reload --upstream-proxy none")
        assert verdicts() == [403, 200, 200]

        box.prepare(f"sandy-net host-port {database.port}; sandy-net publish {port}:3000")
        jail.connect(("127.0.0.1", database.port)).sendall(b"query")
        assert database.accept().take(5) == b"query"
        server = jail.socket()
        server.bind(("127.0.0.1", 3000))
        server.listen()
        assert connect_on_host(("127.0.0.1", port)) and server.accept()
        refused = box.outside(f"sandy-net publish {port}")
        assert refused.returncode == 125 and "in use" in refused.stderr


def test_exec_and_stop(box, jail_env):
    box.env["TOKEN"] = "the-real-value"
    jailed = box.start("--name", "dev", "--env", "WHERE=jail", "--secret", "TOKEN=a.test", "-c", "echo $TOKEN; exec sleep 600", env=jail_env)
    stand_in = jailed.stdout.readline()
    result = box.outside(["sandy-net", "exec", "--jail", "dev", "-c", "cat; echo $WHERE the-real-value; pwd >&2; exit 9"], input="in\n")
    assert (result.returncode, result.stdout, result.stderr) == (9, f"in\njail {stand_in}", f"{box.work}\n")
    assert box.outside("sandy-net exec no-such-command").returncode == 127

    command = box.spawn(["sandy-net", "exec", "-c", "echo ready; sleep 600"])
    assert command.stdout.readline() == "ready\n"
    command.terminate()
    assert finish(command).returncode == 143

    box.prepare("sandy-net stop --jail dev")
    assert finish(jailed).returncode == 143 and box.prepare("sandy-net ps --json") == ""


def test_answers(box, origin, jail_env):
    with box.jail("--ask", env=jail_env) as jail:
        for answer, status in (("no", 403), ("run", 200)):
            wire = connect_and_await_question(box, jail, origin, "a.test")
            box.prepare(f"sandy-net ask a.test {answer}")
            assert wire.response().status == status


SEND_REQUESTS = """import socket, sys
control = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
control.connect("../.sandy/jails/dev")
for request in sys.argv[1:]:
    control.send(request.encode())
    print(control.recv(1 << 16).decode())"""
REQUESTS = [{"op": "status"}, {"op": "allow", "value": "b.test"}, {"op": "deny", "value": "*.com"}, {"op": "reload"},
            {"op": "answer", "host": "a.test", "value": "no"}, {"op": "no-such-op"}]


def test_json_of_the_socket_and_of_its_clients(box, old):
    def outputs(env):
        with box.shell("--ask", "--name", "dev", env=env) as shell:
            assert shell.can("curl -s http://a.test/ >/dev/null &")
            wait_for(lambda: "a.test" in box.prepare("sandy-net ask --json"), "the question")
            listed = box.prepare("sandy-net ps --json; sandy-net ask --json", env=env)
            return json_lines(listed + box.outside([PYTHON, "-c", SEND_REQUESTS, *map(json.dumps, REQUESTS)]).stdout)

    before, now = outputs(old.env), outputs({})
    assert len(now) == len(before) == 2 + len(REQUESTS)
    assert keeps(now, before, PER_RUN | {"error"}), (before, now)


def test_no_jail_can_steer_another(box, jail_env):
    with box.shell("--name", "dev", env=jail_env):
        os.link(box.home / ".sandy/jails/dev", box.work / "linked")
        status = [PYTHON, "-c", SEND_REQUESTS.replace("../.sandy/jails/dev", "linked"), '{"op": "status"}']
        assert json.loads(box.outside(status).stdout)["ok"]
        jailed = box.run("--unix-socket", "linked", *status)
        assert "control.connect" not in jailed.stderr and '"name"' not in jailed.stdout
