"""Command rules of one call, and of a delegated run."""
import json

import pytest

from box import PYTHON, finish
from calls import Background, denied
from kernels import LANDLOCK_ABI, NO_NOTIFICATION
from test_allow_command import LOADER, RUN_FROM_MEMORY, allowing
from test_deny_command import await_question

SWAP = "mv bin old && mkdir bin && cp /usr/bin/id bin/tool && bin/tool"


@pytest.mark.parametrize("options", [[], ["--allow-namespaces"], ["--overlay"]], ids=["plain", "namespaces", "overlay"])
def test_a_call_has_its_own_rules(box, options):
    box.prepare("cp /usr/bin/true tool")
    with Background(box, *options) as jail:
        jail.assert_narrows(["id", "cp /usr/bin/ls copy && ./copy", f"{LOADER} /usr/bin/id", "ls -l", "cp /usr/bin/true tool",
                             f"{PYTHON} -c '{RUN_FROM_MEMORY}' 0"],
                            *allowing("sh", "ls", "cp", PYTHON, "./tool"), "--deny-command", "ls -l", allowed=["ls", "./tool"])
        jail.assert_narrows(["id"], "--deny-command", "id", allowed=["ls"])


@pytest.mark.parametrize("options", [[], ["--no-network"], ["--write", "."], allowing("sh", "id", "mv", "mkdir", "cp", "./bin/")],
                         ids=["plain", "narrowed", "write", "wider"])
def test_the_jails_rules_hold_for_every_call(box, options):
    box.prepare("mkdir bin; cp /usr/bin/true bin/tool")
    with Background(box, *allowing("sh", "bash", "cat", "mv", "mkdir", "cp", "./bin/tool"), "--deny-command", "mkdir no") as jail:
        jail.ok("bin/tool", *options)
        assert [jail.run(*options, "-c", text).returncode for text in ("id", "mkdir no", "cp /usr/bin/id bin/tool", SWAP)] == [126, 126, 1, 126]
        assert jail.run(*options, "-c", "bin/tool").returncode == 126


def test_a_call_gets_its_refusals(box):
    box.prepare("mkdir sub; cp /usr/bin/true sub/tool")
    with Background(box, "--workspace", ".") as jail:
        for _ in range(2):
            result = jail.run("--deny-command", "id", "-c", "id; true")
            assert denied(result.report, "rule") == ["id"] and "the rule 'id' from this call's --deny-command" in result.stderr
        result = jail.run(*allowing("ls"), "id")
        assert (result.returncode, result.report["started"]) == (126, False) and denied(result.report, "fix") == ["--allow-command id"]
        assert jail.run("--workspace", "..", *allowing("./tool"), "./tool", cwd=box.work / "sub").returncode == 0
        assert "not closed" in box.outside(["sandy-net", "exec", "--deny-command", "'", "true"]).stderr


def test_a_calls_path_does_not_choose_the_program(box):
    box.prepare("cp /usr/bin/id ls")
    with Background(box) as jail:
        assert "uid=" in jail.run("--env", f"PATH={box.work}", "ls").stdout
        assert jail.run("--env", f"PATH={box.work}", *allowing("ls"), "ls").returncode == 126


def test_a_person_can_lift_the_jails_rule_but_not_the_calls(box):
    with Background(box, "--ask", "--deny-command", "id") as jail:
        assert jail.run("--deny-command", "id", "id").returncode == 126
        call = jail.start("id", "--read-only")
        box.prepare(f"sandy-net ask {await_question(box)['host']} once")
        assert "uid=" in finish(call).stdout


def test_without_notification_the_call_is_refused(box):
    with Background(box, under=NO_NOTIFICATION) as jail:
        result = jail.run("--deny-command", "id", "id")
        cause = "--deny-command is not available without seccomp" if LANDLOCK_ABI >= 9 else "cannot keep it from the sockets"
        assert result.returncode == 125 and cause in result.stderr
        assert jail.run("id").returncode == 0


def test_a_delegated_run_can_only_take_away(box):
    def run(*words):
        return box.run("--delegate", *allowing("sandy-net", "sh", "ls", "cat", "git status"), "--deny-command", "ls -R", "sandy-net", "run", *words)

    assert [run(*allowing("sh", "ls"), "sh", "-c", text).returncode for text in ("ls", "cat /dev/null", "ls -R")] == [0, 126, 126]
    assert [run(program).returncode for program in ("ls", "id")] == [0, 126]
    assert run("--fail-on-deny=exec", "--deny-command", "ls", "sh", "-c", "ls; true").returncode == 123
    for rule in ("id", "git", "ls -R"):
        result = run(*allowing(rule), "ls")
        assert result.returncode == 125 and f"--allow-command '{rule}' asks for more" in result.stderr
    inner = ["--delegate", *allowing("sandy-net", "ls"), "sandy-net", "run"]
    assert [run(*inner, *words).returncode for words in (["ls"], ["cat", "/dev/null"], [*allowing("cat"), "cat"])] == [0, 126, 125]
    assert any("within" in record for record in box.log(kind="exec", verdict="deny"))


def test_serve_takes_the_rules_and_asks(box):
    server = box.spawn(["sandy-net", "serve", "--level", "standard", "--ask", "--deny-command", "id"], stdin=-1)

    def send(number, method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}), file=server.stdin, flush=True)

    def receive(key, value):
        return next(message for message in map(json.loads, server.stdout) if message.get(key) == value)

    send(1, "exec", command=["ls"], allow_command=[])
    assert receive("id", 1)["result"]["denials"][0]["reason"] == "not-allowed"
    send(2, "exec", command="id -u")
    question = receive("method", "question")["params"]
    assert (question["kind"], question["command"]) == ("command", "id -u")
    send(3, "answer", host=question["host"], answer="once")
    assert receive("id", 2)["result"]["status"] == 0
    assert finish(server).returncode == 0
