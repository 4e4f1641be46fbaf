"""The real coding agents, against mock APIs. They are slow, so the sanitizer's build leaves them out."""
import json
import os

import pytest

from agents import AGENTS, INSTRUCTIONS, Claude, Codex, show_agents, write_files
from model_apis import ModelApis
from tmux import Tmux
from world import wait_for

pytestmark = pytest.mark.release_only
KEY = "sk-a-key-for-the-mock-0123456789"


@pytest.fixture(scope="session")
def installation(world):
    return ModelApis(world), show_agents(world)


@pytest.fixture
def apis(box, installation):
    mocks, programs = installation
    box.env.update(mocks.environment, PATH=f"{programs}:{box.env['PATH']}", GEMINI_CLI_NO_RELAUNCH="true")
    box.prepare("git init -q; git init -q ~/other")
    for record in (mocks.seen, mocks.prompts, mocks.answers):
        record.clear()
    return mocks


def talk(box, agent, *command, options=(), **more):
    result = box.run("--agent", agent.name, *options, "--", *command, **more)
    assert result.returncode == 0 and "finished" in result.stdout, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)
def test_the_users_set_up_applies_and_a_session_resumes(box, apis, agent):
    """The deny rule is for `mkdir`. The two runs have different levels, and must not differ otherwise."""
    write_files(box, agent.files)
    box.env[agent.key] = KEY
    talk(box, agent, *agent.ask, agent.command.format("RUN<touch allowed>END"), options=["--level", "paranoid"])
    first = apis.prompts[-1]
    talk(box, agent, *agent.resume, "RUN<mkdir denied>END", options=["--level", "private"])
    for prompt in (first, apis.prompts[-1]):
        expected = [KEY, INSTRUCTIONS, "users-own-skill", "users_own_tool", "RUN<touch allowed>END"]
        assert [text for text in expected if text not in prompt] == []
    assert ("From the command: RUN" in first) == (agent.command != "{}")
    assert (box.work / "allowed").exists() and not (box.work / "denied").exists() and agent.refusal in apis.prompts[-1]
    assert box.log(kind="file", verdict="deny") == [] and box.prepare("sandy-net diff") == ""
    assert {record["host"] for record in box.log(verdict="deny")} <= set(agent.does_without)


def test_claude_has_one_login_and_a_transcript_for_each_project(box, apis):
    scopes = "user:inference user:profile"
    apis.answers.update({
        "platform.claude.com/v1/oauth/token": {"access_token": KEY, "refresh_token": "second", "expires_in": 36000, "scope": scopes},
        "api.anthropic.com/api/oauth/profile": {"account": {"uuid": "a", "email": "a@mail.test"}, "organization": {"uuid": "o"}}})
    box.ok("--agent", "claude", "claude", "auth", "login", env={"CLAUDE_CODE_OAUTH_REFRESH_TOKEN": "first", "CLAUDE_CODE_OAUTH_SCOPES": scopes})
    talk(box, Claude, *Claude.ask, "a private topic")
    talk(box, Claude, *Claude.resume, "hello", cwd=box.home / "other")
    assert KEY in apis.prompts[-1] and "a private topic" not in apis.prompts[-1]
    assert "a@mail.test" in box.ok("--agent", "claude", "-c", "claude auth status && claude auth logout", cwd=box.home / "other")
    assert not json.loads(box.run("--agent", "claude", "claude", "auth", "status").stdout)["loggedIn"]


def test_codex_has_one_login(box, apis):
    box.ok("--agent", "codex", "codex", "login", "--with-api-key", input=KEY)
    assert KEY[-5:] in box.ok("--agent", "codex", "-c", "codex login status 2>&1 && codex logout", cwd=box.home / "other")
    assert "Not logged in" in box.run("--agent", "codex", "codex", "login", "status").stderr


def test_the_agents_save_their_settings_and_those_are_held(box, apis):
    write_files(box, {"market/.claude-plugin/marketplace.json": {"name": "m", "owner": {"name": "o"}, "plugins": [{"name": "p", "source": "./p"}]},
                      "market/p/.claude-plugin/plugin.json": {"name": "p"}})
    box.ok("--agent", "claude", "-c", "claude plugin marketplace add ~/market && claude plugin install p@m --scope local"
           " && claude mcp add own -- true")
    box.ok("--agent", "codex", "codex", "mcp", "add", "own", "--", "true")
    changed = [box.work / ".claude/settings.local.json",
               *(box.home / name for name in (".claude/settings.json", ".claude.json", ".codex/config.toml"))]
    assert {box.work / json.loads(line)["path"] for line in box.prepare("sandy-net diff --json").splitlines()} == set(changed)
    assert not any(path.exists() for path in changed) and "p@m" in box.ok("--agent", "claude", "cat", ".claude/settings.local.json")
    box.prepare("sandy-net apply ~/.claude.json ~/.codex")
    assert box.prepare("claude mcp get own; codex mcp get own").lower().count("command: true") == 2


@pytest.mark.parametrize("agent", [Claude, Codex], ids=lambda agent: agent.name)
def test_the_agents_own_sandbox(box, apis, agent):
    """The jail alone would let the command write in the home."""
    box.env[agent.key] = KEY
    write_files(box, {".claude/settings.json": {"permissions": {"defaultMode": "default", "allow": ["Bash"]}, "sandbox": {"enabled": True}},
                      ".codex/config.toml": 'model = "gpt-5.2"\nsandbox_mode = "workspace-write"\napproval_policy = "never"\n'})
    command = [*agent.ask, "RUN<touch made ~/.outside>END"]
    assert "to allow it: --allow-namespaces" in talk(box, agent, *command).stderr and not (box.work / "made").exists()
    assert "--allow-namespaces" not in talk(box, agent, *command, options=["--allow-namespaces"]).stderr
    assert (box.work / "made").exists() and ".outside': Read-only file system" in apis.prompts[-1].replace("\u2019", "'")


@pytest.mark.parametrize("agent", [Claude, Codex], ids=lambda agent: agent.name)
def test_a_session_of_an_earlier_release_resumes(box, apis, agent, old):
    box.env[agent.key] = KEY
    talk(box, agent, *agent.ask, "an old topic", env={"PATH": old.env["PATH"].split(os.pathsep)[0] + os.pathsep + box.env["PATH"]})
    talk(box, agent, *agent.resume, "go on")
    assert "an old topic" in apis.prompts[-1] and (box.home / ".sandy/agents" / agent.name).exists()


def test_nothing_is_printed_over_claudes_screen(box, apis, web):
    box.env.update(CLAUDE_CODE_OAUTH_TOKEN=KEY, no_proxy="web.test")
    trusted = {"hasCompletedOnboarding": True, "projects": {str(box.work): {"hasTrustDialogAccepted": True}}}
    write_files(box, {**Claude.files, ".claude.json": trusted})
    prompt = "RUN<curl -so fetched http://web.test/hello>END"
    with Tmux(box, ["sandy-net", "run", "--agent", "claude", "--ask", "--", "claude", "--model", "sonnet", prompt]) as tmux:
        wait_for(lambda: "web.test" in box.outside("sandy-net ask --json").stdout, "the question")
        box.prepare("sandy-net ask web.test once")
        assert "sandy-net" not in tmux.expect("finished") and tmux.show("#{window_bell_flag}") == "1" and (box.work / "fetched").exists()
        tmux.call("send-keys", "/exit")
        tmux.expect("/exit")
        tmux.call("send-keys", "Enter")
        assert "wants to reach" not in tmux.expect("ended with 0")
