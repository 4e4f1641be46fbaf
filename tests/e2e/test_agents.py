"""The real coding agents, against mock APIs. They are slow, so the sanitizer's build leaves them out."""
import json

import pytest

from agents import AGENTS, INSTRUCTIONS, Claude, show_agents, write_files
from model_apis import ModelApis

pytestmark = pytest.mark.release_only
KEY = "sk-a-key-for-the-mock-0123456789"


@pytest.fixture(scope="module")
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
    talk(box, agent, *agent.resume, "RUN<mkdir denied>END")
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
