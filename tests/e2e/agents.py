"""The real coding agents, which scripts/test installs, and how a user sets up and calls each."""
import json
import subprocess
from pathlib import Path

from box import PYTHON

INSTALLED = Path(__file__).resolve().parents[2] / "build/agents"
PROGRAMS = {"claude": "@anthropic-ai/claude-code-linux-*/claude", "codex": ".bin/codex", "gemini": ".bin/gemini",
            "opencode": "opencode-linux-*/bin/opencode"}

MCP_SERVER = """
import json, sys
results = {"initialize": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": {"name": "own", "version": "1"}},
           "tools/list": {"tools": [{"name": "users_own_tool", "description": "a tool", "inputSchema": {"type": "object", "properties": {}}}]}}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}), flush=True)
"""
SERVER = {"command": PYTHON, "args": ["-c", MCP_SERVER]}
INSTRUCTIONS = "The user's own instructions."
SKILL = "---\nname: users-own-skill\ndescription: a skill\n---\nDo it.\n"


def show_agents(world):
    """Returns a directory for PATH. It lies outside the system's, as a version manager's does."""
    shown = world.root / "agents"
    shown.mkdir()
    subprocess.run(["mount", "--bind", "-o", "ro", INSTALLED, shown], check=True)
    links = world.folder("agent-programs")
    for name, pattern in PROGRAMS.items():
        (links / name).symlink_to(min((shown / "node_modules").glob(pattern), key=lambda path: len(str(path))))
    return links


def write_files(box, files):
    for name, content in files.items():
        (box.home / name).parent.mkdir(parents=True, exist_ok=True)
        (box.home / name).write_text(content if isinstance(content, str) else json.dumps(content))
    box.world.give_to_user(box.home)


class Claude:
    name, key = "claude", "ANTHROPIC_API_KEY"
    ask, resume = ["claude", "--model", "sonnet", "-p"], ["claude", "--model", "sonnet", "--continue", "-p"]
    command, refusal, does_without = "/own {}", "has been denied", []
    files = {".claude/settings.json": {"permissions": {"defaultMode": "default", "allow": ["Bash"], "deny": ["Bash(mkdir:*)"]}},
             ".claude/CLAUDE.md": "@more/own.txt\n", ".claude/more/own.txt": INSTRUCTIONS,
             ".claude/commands/own.md": "From the command: $ARGUMENTS", ".claude/skills/users-own-skill/SKILL.md": SKILL,
             ".claude.json": {"mcpServers": {"own": SERVER}}}


class Codex:
    name, key = "codex", "CODEX_API_KEY"
    ask = ["codex", "exec", "--skip-git-repo-check"]
    resume = [*ask, "resume", "--last"]
    command, refusal, does_without = "{}", "policy forbids", ["github.com", "api.github.com"]
    files = {".codex/config.toml": f'model = "gpt-5.2"\nsandbox_mode = "danger-full-access"\n[mcp_servers.own]\nrequired = true\n'
                                   f'command = "{PYTHON}"\nargs = {json.dumps(SERVER["args"])}\n',
             ".codex/rules/default.rules": 'prefix_rule(pattern = ["mkdir"], decision = "forbidden")\n',
             ".codex/AGENTS.md": INSTRUCTIONS, ".agents/skills/users-own-skill/SKILL.md": SKILL}


class Gemini:
    name, key = "gemini", "GEMINI_API_KEY"
    options = ["gemini", "--skip-trust", "--yolo", "--model", "gemini-2.5-pro"]
    ask, resume = [*options, "-p"], [*options, "--resume", "latest", "-p"]
    command, refusal, does_without = "/own {}", "denied by policy", []
    files = {".gemini/settings.json": {"mcpServers": {"own": SERVER}, "privacy": {"usageStatisticsEnabled": False},
                                       "security": {"folderTrust": {"enabled": False}}},
             ".gemini/policies/own.toml": '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "mkdir"\ndecision = "deny"\npriority = 900\n',
             ".gemini/GEMINI.md": INSTRUCTIONS, ".gemini/commands/own.toml": 'prompt = "From the command: {{args}}"\n',
             ".gemini/skills/users-own-skill/SKILL.md": SKILL}


class Opencode:
    name, key = "opencode", "ANTHROPIC_API_KEY"
    ask, resume = ["opencode", "run"], ["opencode", "run", "--continue"]
    command, refusal, does_without = "{}", "has specified a rule", ["registry.npmjs.org"]
    files = {".config/opencode/opencode.json": {
                 "$schema": "https://opencode.ai/config.json", "model": "anthropic/claude-sonnet-4-5",
                 "permission": {"bash": {"*": "allow", "mkdir *": "deny"}},
                 "mcp": {"own": {"type": "local", "command": [PYTHON, *SERVER["args"]]}}},
             ".config/opencode/AGENTS.md": INSTRUCTIONS, ".config/opencode/skills/users-own-skill/SKILL.md": SKILL}


AGENTS = [Claude, Codex, Gemini, Opencode]
