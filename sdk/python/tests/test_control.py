"""Live rules, questions and denials, and the description for a model."""
import queue

import pytest
from conftest import wait_for

from sandy_net import Policy, PolicyError, Sandbox


def reaches(box, host):
    return box.run(["curl", "-s", f"http://{host}/hello"]).stdout == f"hello from {host}\n"


def test_live_rules(box):
    assert not reaches(box, "git.test")
    box.allow("git.test", "a.ok.test")
    assert reaches(box, "git.test")
    box.deny("git.test")
    assert not reaches(box, "git.test") and reaches(box, "a.ok.test")
    with pytest.raises(PolicyError, match=r"a\*b"):
        box.allow("a*b/")


def test_questions(caplog):
    answers = {"once.ok.test": True, "run.ok.test": "run", "no.ok.test": False, "odd.ok.test": "yes"}
    asked = []

    def decide(question):
        asked.append((question.host, question.port, box.run("true").ok))
        return answers[question.host]

    with Sandbox(on_question=decide) as box:
        assert [reaches(box, host) for host in [*answers, "raises.ok.test", "once.ok.test", "run.ok.test"]] == [
            True, True, False, False, False, True, True]
    assert asked == [(host, 80, True) for host in [*answers, "raises.ok.test", "once.ok.test"]]
    assert "'yes'" in caplog.text and "KeyError" in caplog.text


def test_a_question_can_be_answered_later():
    questions = queue.Queue()
    with Sandbox(on_question=questions.put) as box:
        process = box.spawn("curl -so /dev/null http://web.test/; curl -s http://web.test/hello")
        first = questions.get(timeout=30)
        box.answer(first, "once")
        second = questions.get(timeout=30)
        with pytest.raises(PolicyError):
            box.answer(first, "no")
        box.answer(second.host, "once")
        assert process.wait().stdout == "hello from web.test\n"


def test_an_answer_that_is_refused_is_reported(caplog):
    def decide(question):
        box.answer(question, "no")
        return True

    with Sandbox(on_question=decide) as box:
        assert not reaches(box, "web.test")
        wait_for(lambda: "about web.test was refused" in caplog.text)


def test_denials_are_heard_and_can_fail_the_run():
    denials = queue.Queue()
    box = Sandbox(Policy(fail_on_deny=True), on_denial=denials.put)
    assert not reaches(box, "denied.test")
    assert denials.get(timeout=30).fix == "--allow denied.test" and box.close() == 123
    assert Sandbox(Policy(fail_on_deny=True)).close() == 0


def test_programs_are_those_of_the_jail(work, monkeypatch):
    (work.parent / "tools/bin").mkdir(parents=True)
    (work.parent / "tools/bin/yq").write_text("#!/bin/sh\ntouch ran")
    (work.parent / "tools/bin/yq").chmod(0o755)
    monkeypatch.setenv("PATH", f"{work.parent}/tools/bin:/usr/bin")
    with Sandbox() as box, Sandbox(Policy.paranoid()) as strict:
        assert box.programs(["yq", "git", "absent", "$(touch ran)"]) == {"yq": f"{work.parent}/tools/bin/yq", "git": "/usr/bin/git"}
        assert "yq" in box.describe() and "tools" not in strict.programs().get("yq", "")
    assert not (work / "ran").exists()


def test_the_description_follows_the_policy(work):
    with Sandbox(Policy(hide=[".env"], env={"TOKEN": "hunter2"})) as box:
        assert box.describe().splitlines()[:3] == [f"Commands run in a sandbox, in {work}.", "Network: none.",
                                                   f"Files, writable: {work}, /tmp. Hidden: .env."]
        box.allow("web.test")
        box.deny("git.test")
        text = box.describe()
    assert "Network, only: web.test. Refused: git.test." in text and "git (version control)" in text and "hunter2" not in text and len(text) < 900


def test_command_rules_and_questions_about_commands():
    asked = []

    def decide(question):
        asked.append((question.kind, question.rule))
        return "tag" in question.command

    with Sandbox(Policy(deny_command=["git --version"]), on_question=decide) as box:
        result = box.run("git --version")
        assert not result.ok and result.denials[0].kind == "exec" and "[blocked] /usr/bin/git" in str(result)
        assert box.run("git --version tag").ok and asked == [("command", "git --version")] * 2
        assert "Refused commands: git --version." in box.describe()


def test_a_jail_that_allows_few_commands_can_be_described():
    with Sandbox(Policy(allow_command=["git"])) as box:
        assert box.run(["git", "--version"]).ok and not box.run(["ls"]).ok
        box.write_file("file", "text")
        text = box.describe()
        assert "Only these commands may run: git." in text and "curl" not in text


def test_refused_programs_are_not_offered(box):
    assert "curl" in box.describe().partition("Programs:")[2]
    offered = box.delegate(Policy(deny_command=["curl"])).describe().partition("Programs:")[2]
    assert "git" in offered and "curl" not in offered
    assert "Programs:" not in box.delegate(Policy(deny_command=["sh"])).describe()
