"""--deny-command, --ask for commands, and `explain` for them."""
import json
import os
import signal

import pytest

from box import PYTHON, finish
from terminal import Terminal
from test_allow_command import LOADER, refusals
from test_doctor import NO_NAMESPACES
from world import wait_for

NO_PUSH = ["--deny-command", "git push"]


@pytest.fixture
def clone(box):
    """A repository whose remote is a folder in it, so that a push does no harm."""
    box.prepare("""git init -q -b main; git init -q --bare remote.git; git remote add origin "$PWD/remote.git"
        git commit -q --allow-empty -m first; git config push.default current; git config alias.up push""")


def pushed(box):
    return box.prepare("git -C remote.git for-each-ref --format='%(refname:short)'").split()


def test_a_rule_holds_however_the_program_is_reached(box, clone):
    box.prepare("printf '#!/bin/sh\\ngit push' >script; chmod +x script; ln -s /usr/bin/git link; cp /usr/bin/git copy")
    box.assert_refused([
        "git push", "/usr/bin/git -C . push origin main", "env A=1 git push", "echo push | xargs git", "./script", "git up",
        "bash -c 'exec -a git ./link push'", "bash -c 'exec -a git ./copy push'",
        "git -c alias.x=push x", "git -c 'alias.x=!git push' x", "/usr/lib/git-core/git-push", f"{LOADER} /usr/bin/git push",
        f"""{PYTHON} -c 'import subprocess; subprocess.run(["git", "push"], check=True)'""",
        f"""{PYTHON} -c 'import os; os.execve(os.open("/usr/bin/git", 0), ["git", "push"], os.environ)'""",
    ], *NO_PUSH, allowed=["git commit --allow-empty -m 'about a push'", "git status", "/bin/echo git push"])
    assert pushed(box) == []


def test_programs_are_known_under_other_names(box):
    box.prepare("""ln -s /usr/bin/id link; cp /usr/bin/id copy; mkdir bin; printf '#!/usr/bin/perl\\n' >script
        printf '#!/bin/sh\\n' >bin/deploy; chmod +x script bin/*; echo >module.py""")
    box.assert_refused(["./link", "./copy", "./script", "bin/deploy now", "sh bin/deploy now", f"{PYTHON} -m module a.txt", "sha1sum script"],
                       *[word for rule in ("id", "perl", "./bin/deploy now", "module *.txt", "sha*sum") for word in ("--deny-command", rule)],
                       allowed=["bin/deploy later", f"{PYTHON} -m module a.md", "md5sum script", "cat link"])


def test_one_file_that_is_many_commands(box):
    box.prepare("mkdir bin; cp /usr/bin/true bin/multi; ln -s multi bin/one; ln -s multi bin/two")
    box.assert_refused(["one"], "--deny-command", "one", allowed=["two"], env={"PATH": f"{box.work}/bin:{box.world.path}"})


def test_the_refusal_names_the_rule_once(box, clone):
    result = box.run(*NO_PUSH, "sh", "-c", "git push hunter2 2>own; echo $?")
    detail = "denied by the rule 'git push' from --deny-command"
    assert result.stdout == "126\n" and f"blocked the program /usr/bin/git: {detail}" in result.stderr
    assert (box.work / "own").read_text() == f"sandy-net: blocked git: {detail}\nsh: 1: git: Operation not permitted\n"
    [record] = box.log(verdict="deny")
    assert {"kind": "exec", "exe": "/usr/bin/git", "rule": "git push", "reason": "denied", "detail": detail}.items() <= record.items()
    assert "hunter2" not in json.dumps(box.log())


@pytest.mark.parametrize("stream", ["os.pipe()", "[end.detach() for end in socket.socketpair()]", "os.openpty()"])
def test_the_refusal_reaches_any_kind_of_standard_error(box, stream):
    program = f"""import os, socket, subprocess
ours, theirs = {stream}
subprocess.run(["env", "id"], stderr=theirs)
print(os.read(ours, 999).decode())"""
    assert box.ok("--deny-command", "id", PYTHON, "-c", program).startswith("sandy-net: blocked id: denied by the rule 'id'")


def test_a_full_standard_error_stalls_nothing(box):
    program = """import fcntl, os
ours, theirs = os.pipe()
os.write(theirs, bytes(fcntl.fcntl(theirs, fcntl.F_GETPIPE_SZ)))
os.dup2(theirs, 2)
try:
    os.execv("/usr/bin/id", ["id"])
except PermissionError:
    os.execv("/bin/echo", ["echo", "went on"])"""
    assert box.ok("--deny-command", "id", PYTHON, "-c", program) == "went on\n"


def test_long_argument_lists_are_read_whole(box):
    box.assert_refused(["/bin/echo $(seq 100000) last >/dev/null"], "--deny-command", "echo 1 last",
                       allowed=["/bin/echo last $(seq 100000) >/dev/null", "/bin/echo $(printf %0100000d 1) last >/dev/null"])


def test_it_holds_in_nested_namespaces(box):
    box.assert_refused(["bwrap --ro-bind / / --tmpfs /opt --ro-bind /usr/bin/id /opt/x /opt/x -u"], "--allow-namespaces",
                       "--deny-command", "id -u", allowed=["bwrap --ro-bind / / id"])


def test_a_refusal_counts_as_a_denial(box):
    options = ["--deny-command", "id", "sh", "-c", "id; true"]
    assert [box.run(flag, *options).returncode for flag in ("--fail-on-deny", "--fail-on-deny=exec", "--fail-on-deny=net,file")] == [123, 123, 0]


def test_it_is_never_dropped_with_the_jail(box):
    result = box.run("--if-unavailable", "warn", "--deny-command", "id", "id", under=NO_NAMESPACES.split())
    assert (result.returncode, result.stdout) == (125, "") and "--deny-command needs a jail" in result.stderr


@pytest.mark.parametrize("rule, cause", [
    ("", "starts with a program"), ("--force", "starts with a program"), ("git 'push", "not closed"), ("curl,wget", "once for each"),
    ("curl | sh", "one program"), ("@danger", "force-push"), ("@dangerous x", "no further words"), ("git\npush", "one line"),
    ("git\u00a0push", "invisible"), ("\u201cgit push\u201d", "typographic"), ("Bash(git push:*)", "as in 'git push'"), ("/*/git", "last part"),
    ("~root/x", "only ~/"), ("x" * 5000, "at most"),
])
def test_a_mistyped_rule_is_an_error(box, rule, cause):
    result = box.run(f"--deny-command={rule}", "true")
    assert result.returncode == 125 and "--deny-command" in result.stderr and cause in result.stderr


def questions(box):
    return [json.loads(line) for line in box.outside("sandy-net ask --json").stdout.splitlines()]


def await_question(box):
    wait_for(lambda: questions(box), "a question")
    return questions(box)[0]


def test_a_person_approves_or_refuses(box, clone):
    script = "for name in a b c d; do git push -q origin main:$name; done; echo done"
    jail = box.start("--ask", *NO_PUSH, "sh", "-c", script)
    for name, answer in [("a", "once"), ("b", "no"), ("c", "run")]:
        question = await_question(box)
        expected = {"kind": "command", "exe": "/usr/bin/git", "command": f"git push -q origin main:{name}", "rule": "git push"}
        assert expected.items() <= question.items()
        assert "once, run or no" in box.outside(["sandy-net", "ask", question["host"], "always"]).stderr
        box.prepare(f"sandy-net ask {question['host']} {answer}")
    assert "not approved when asked" in finish(jail).stderr and pushed(box) == ["a", "c", "d"]
    assert [record["detail"] for record in box.log(op="answer", rule="git push")] == ["once", "no", "run"]
    assert len(refusals(box)) == 1


def test_a_question_stalls_no_other_process_and_ends_with_its_own(box):
    with box.shell("--ask", "--deny-command", "id") as shell:
        assert shell.can("id & echo $! >pid")
        host = await_question(box)["host"]
        assert shell.can("touch file && ls file") and shell.can("kill $(cat pid)")
        wait_for(lambda: not questions(box), "the question's end")
        assert "no question" in box.outside(["sandy-net", "ask", host, "once"]).stderr
        assert shell.can("id &")
        await_question(box)
    assert shell.result.returncode == 0 and "uid=" not in shell.result.stderr


def test_a_script_is_asked_about_once_on_another_terminal(box):
    box.prepare("printf '#!/usr/bin/env sh\\necho deployed' >deploy; chmod +x deploy")
    jail = box.start("--ask", "--deny-command", "deploy", "./deploy", "it \033[2Jnow")
    await_question(box)
    terminal = Terminal(box)
    terminal.type("sandy-net ask\n")
    terminal.expect(r"deploy 'it \\x1b\[2Jnow'(.|\n)*\? ")
    terminal.type("o\n")
    assert finish(jail).stdout == "deployed\n"


def test_no_answer_lifts_the_list_of_allowed_programs(box):
    result = box.run("--ask", "--allow-command", "sh", "--deny-command", "id", "sh", "-c", "id")
    assert result.returncode == 126 and "not among the allowed" in result.stderr


def test_ending_the_run_ends_its_questions(box):
    jail = box.start("--ask", "--deny-command", "id", "id")
    await_question(box)
    os.kill(jail.pid, signal.SIGTERM)
    assert finish(jail).returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("words, status, said", [
    (["--", "git", "push", "origin"], 1, "git push origin: denied: by the rule 'git push' from --deny-command\n"),
    (["git", "push"], 1, "denied"),
    (["git commit -m 'about a push'"], 0, "git commit -m 'about a push': allowed: no rule denies it\n"),
    (["-c", "cd src && A=1 git push >log 2>&1"], 1, "git push: denied"),
    (["-c", "echo 'git push' # git push"], 0, "allowed"),
    (["--ask", "--", "git", "push"], 1, "you would be asked"),
    (["--allow-command", "git", "id"], 1, "id: denied: it is not among the allowed commands; to allow it: --allow-command id\n"),
    (["--allow-command", "git", "--", "git", "log"], 0, "allowed: by the rule 'git' from --allow-command"),
    (["--json", "git push"], 1, '{"verdict":"deny","reason":"denied","rule":"git push","source":"--deny-command",'),
    (["--allow", "a.test", "a.test"], 0, "a.test:443: allowed"),
    (["./some file"], 0, "writable"),
])
def test_explain(box, words, status, said):
    result = box.outside(["sandy-net", "explain", *NO_PUSH, *words])
    assert result.returncode == status and said in result.stdout, result
