"""Policies, safe defaults, and finding the program."""
import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from sandy_net import BinaryNotFoundError, Policy, PolicyError, Sandbox, StartError, available, find_binary, run

NO_NAMESPACES = ["without", "unshare/EPERM", "mount/EPERM", "--"]


def configure(work, settings):
    (work.parent / ".sandy").mkdir(exist_ok=True)
    (work.parent / ".sandy/config.json").write_text(json.dumps(settings))


def test_a_field_for_each_option_of_run():
    options = set(re.findall(r"(?m)^  --([\w-]+)", subprocess.check_output([find_binary(), "run", "--help"], text=True)))
    assert {field.name.replace("_", "-") for field in dataclasses.fields(Policy)} == options | {"no-network"}


def test_each_shape_of_option_arrives(work):
    policy = Policy(allow=iter(["a.test", "b.test"]), hide=[Path("--odd name")], connect_timeout=0.1 + 0.2, pids=500, log_size=10**7,
                    inspect=True, fail_on_deny=True, env={"A": "b=c d"}, overlay=False)
    assert subprocess.run([find_binary(), "check", *policy.arguments()], capture_output=True).returncode == 0
    assert sorted(policy.arguments()) == ["--allow=a.test", "--allow=b.test", "--connect-timeout=0.3", "--env=A=b=c d", "--fail-on-deny",
                                          "--hide=--odd name", "--inspect", "--log-size=10000000", "--pids=500", "--quiet"]
    assert dataclasses.replace(policy) == policy and "b=c" not in repr(policy) and "a.test" in repr(policy)


@pytest.mark.parametrize("fields, words", [
    ({"allow": "api.test"}, r"write allow=\[...\]"), ({"overlay": "false"}, "True or False"), ({"read_only": None}, "True or False"),
    ({"memory": ["1G"]}, "not list"), ({"hide": [None]}, "not NoneType"), ({"name": "a\0b"}, "NUL"), ({"timeout": True}, "not bool"),
])
def test_a_value_of_the_wrong_type(fields, words):
    with pytest.raises(PolicyError, match=words):
        Policy(**fields)


@pytest.mark.parametrize("policy, options, words", [
    (Policy(allow=["a b/c*"]), {}, "--allow"), (Policy(write=["absent"]), {}, "absent"), (Policy(detach=True), {}, "--detach"),
    (None, {"workspace": "absent"}, "workspace .*absent"), (None, {"workspace": ""}, "empty"),
])
def test_a_jail_that_cannot_start_says_why(work, policy, options, words):
    with pytest.raises(StartError, match=words):
        run("touch made", policy, **options)
    assert not (work / "made").exists()


def test_the_defaults_are_safe(work, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-proj-made-up-for-a-test")
    (work.parent / "notes").write_text("my notes")
    look = f"env; cat {work.parent}/notes; curl -s http://web.test/hello"
    signs = ["sk-proj-made-up", "my notes", "hello from"]
    assert [sign for sign in signs if sign in run(look).stdout] == []
    assert all(sign in run(look, Policy.standard(allow=["web.test"])).stdout for sign in signs)


def test_a_secret_gets_a_stand_in(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "made-up-for-a-test")
    result = run('echo "$API_TOKEN"; curl -fsSH "Authorization: $API_TOKEN" https://web.test/hello',
                 Policy(allow=["web.test"], secret=["API_TOKEN=web.test"]))
    stand_in, answer = result.stdout.splitlines()
    assert len(stand_in) == len("made-up-for-a-test") and stand_in != "made-up-for-a-test" and answer == "hello from web.test"


def test_the_summary_goes_to_the_logger_on_request(caplog):
    run("curl -s http://one.test/")
    run("curl -s http://two.test/", Policy(quiet=False))
    assert "one.test" not in caplog.text and "--allow two.test" in caplog.text


@pytest.mark.parametrize("level", ["permissive", "standard", "private", "paranoid"])
def test_presets_are_the_levels(level):
    with Sandbox(getattr(Policy, level)()) as box:
        assert box.status()["level"] == level


@pytest.mark.parametrize("configured, level", [("permissive", "private"), ("standard", "private"), ("paranoid", "paranoid")])
def test_a_configuration_file_can_only_raise_the_level(work, configured, level):
    configure(work, {"level": configured})
    with Sandbox() as box:
        assert box.status()["level"] == level


def test_nothing_runs_unjailed_unless_the_program_asks(work, caplog):
    configure(work, {"ifUnavailable": "warn"})
    here = {"launcher": NO_NAMESPACES, "binary": find_binary()}
    answer = available(**here)
    assert not answer and "namespace" in answer.reason
    with pytest.raises(StartError, match="not permitted"):
        run("touch made", **here)
    assert not (work / "made").exists()
    with Sandbox(Policy(if_unavailable="warn"), **here) as box:
        assert box.run("touch made").ok and "no sandbox" in box.describe()
    assert (work / "made").exists() and re.search("(?i)without|unconfined", caplog.text)


def test_available():
    assert available() and available().reason is None
    assert "absent" in available(binary="/absent").reason
    assert "exited with 1" in available(launcher=["false"]).reason


def test_where_the_program_is_found(work, monkeypatch):
    own = os.path.join(sys.prefix, "bin/sandy-net")
    monkeypatch.setenv("PATH", "/usr/bin")
    assert find_binary() == own
    (work / "other").symlink_to(own)
    monkeypatch.setenv("SANDY_NET_BIN", "./other")
    assert find_binary() == str(work / "other")
    monkeypatch.setenv("SANDY_NET_BIN", "/absent")
    with pytest.raises(BinaryNotFoundError, match="SANDY_NET_BIN"):
        Sandbox()
    with pytest.raises(BinaryNotFoundError, match="no-such-launcher"):
        Sandbox(launcher=["no-such-launcher"])


def test_a_launcher_may_print_a_greeting(caplog):
    assert run("echo hi", launcher=["sh", "-c", 'echo Welcome; exec "$@"', "sh"], binary=find_binary()).stdout == "hi\n"
    assert "Welcome" in caplog.text


def test_another_protocol_is_refused():
    server = """read line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocol":2,"version":"9"}}'; cat >/dev/null"""
    with pytest.raises(StartError, match="protocol 2"):
        Sandbox(launcher=["sh", "-c", server])


def test_a_workspace_elsewhere(work):
    other = work.parent / "an other"
    other.mkdir()
    assert run("pwd; touch made", workspace="../an other").stdout == f"{other}\n" and (other / "made").exists()
