"""What --agent shows, holds and shares. A shell plays the agent; test_agents.py has the real ones."""
import json
import re

import pytest

from agents import write_files
from test_levels import SOURCE

CLAUDE = ("--agent", "claude")
LEVELS = ["standard", "private", "paranoid"]


@pytest.fixture
def other(box):
    box.prepare("mkdir ~/other")
    return box.home / "other"


def held(box):
    changes = map(json.loads, box.prepare("sandy-net diff --json").splitlines())
    return {change["path"].replace(str(box.home), "~"): change["change"] for change in changes}


def edit_json(path, statement):
    read = "import json, os, sys; p = sys.argv[1]; d = json.load(open(p)) if os.path.exists(p) else {}"
    return f"""python3 -Sc '{read}; {statement}; json.dump(d, open(p, "w"))' {path}"""


@pytest.mark.parametrize("level", LEVELS)
def test_settings_are_there_and_the_users_login_and_transcripts_are_not(box, level):
    hook = {"hooks": {"Stop": "~/.claude/tools/stop.sh"}, "permissions": {"deny": ["Read(~/.claude/projects/**)"]}}
    own = {"mcpServers": {"local": {"command": "here"}}, "history": ["private"]}
    private = [".credentials.json", "history.jsonl", "projects/-other/a.jsonl", "new-kind-of-state/a"]
    write_files(box, {".claude/settings.json": hook, ".claude/tools/stop.sh": "script", ".claude/plugins/cache/market/plugin/1/file": "plugin",
                      ".agents/skills/linked/SKILL.md": "linked", "dotfiles/instructions": "instructions",
                      **{f".claude/{name}": "private" for name in private},
                      ".claude.json": {"mcpServers": {"all": {"command": "everywhere"}}, "primaryApiKey": "private",
                                       "projects": {str(box.work): own, f"{box.work}2": {"mcpServers": {"private": {"command": "x"}}}}}})
    box.prepare("cd ~/.claude; mkdir skills; ln -s ../../.agents/skills/linked skills; ln -s ../dotfiles/instructions CLAUDE.md")
    box.assert_refused([f"grep private ~/.claude/{name}" for name in private] + ["grep private ~/.claude.json", "grep -R private ~/.claude/",
                                                                                 "touch ~/.claude/plugins/cache/market/plugin/1/file"],
                       *CLAUDE, "--level", level,
                       allowed=["cd $CLAUDE_CONFIG_DIR; grep Stop settings.json && grep everywhere .claude.json && grep here .claude.json",
                                "grep instructions ~/.claude/CLAUDE.md", "grep script ~/.claude/tools/stop.sh",
                                "grep linked ~/.claude/skills/linked/SKILL.md", "grep plugin ~/.claude/plugins/cache/market/plugin/1/file",
                                "grep Stop /run/sandy-agent/settings.json", "mkdir -p ~/.claude/projects/new ~/.claude/plugins/cache/new"])
    assert held(box) == {}


def test_changes_are_held_until_they_are_applied(box, other):
    write_files(box, {"dotfiles/settings.json": "{}", ".claude/commands/old.md": "old", ".claude.json": {"numStartups": 7}})
    box.prepare("ln -s ../dotfiles/settings.json ~/.claude/settings.json")
    result = box.run(*CLAUDE, "--fail-on-deny=file", "-c", f"""cd ~/.claude; echo '{{"a": 1}}' >new; mv new settings.json; rm commands/old.md
                     mkdir -p skills/s; echo skill >skills/s/SKILL.md
                     {edit_json(".claude.json", 'd.update(mcpServers={"m": {"command": "x"}}, other=1)')}""")
    assert result.returncode == 123 and f"held in the jail: {box.home}/.claude/settings.json (modified)" in result.stderr
    assert held(box) == {"~/.claude/settings.json": "modified", "~/.claude/commands/old.md": "deleted", "~/.claude/skills/s/SKILL.md": "added",
                         "~/.claude.json": "modified"}
    assert box.prepare("cat ~/.claude/settings.json ~/.claude/commands/old.md ~/.claude.json") == '{}old{"numStartups": 7}'
    assert box.ok(*CLAUDE, "--fail-on-deny=file", "-c", "cat ~/.claude/settings.json") == '{"a": 1}\n'
    assert box.ok(*CLAUDE, "-c", "cat ~/.claude/settings.json; ! grep -s mcpServers ~/.claude/.claude.json", cwd=other) == "{}"

    assert box.outside("sandy-net apply").returncode == 1 and len(held(box)) == 4
    box.prepare("sandy-net apply ~/.claude/settings.json ~/.claude/skills ~/.claude.json; sandy-net discard --yes")
    assert box.prepare("cat ~/dotfiles/settings.json ~/.claude/skills/s/SKILL.md") == '{"a": 1}\nskill\n' and held(box) == {}
    assert json.loads((box.home / ".claude.json").read_text()) == {"numStartups": 7, "mcpServers": {"m": {"command": "x"}}}
    assert box.ok(*CLAUDE, "-c", "cat ~/.claude/commands/old.md") == "old"


def test_the_users_later_edits_win(box):
    write_files(box, {".claude/settings.json": {"model": "a", "permissions": {"deny": ["x"]}}, ".claude/CLAUDE.md": "first",
                      ".claude/skills/gone/SKILL.md": "", ".claude/agents/gone.md": "", ".claude.json": {"mcpServers": {"gone": {"command": "x"}}}})
    box.ok(*CLAUDE, "-c", "cd ~/.claude; echo jail >CLAUDE.md;" + edit_json("settings.json", 'd["model"] = "b"'))
    write_files(box, {".claude/settings.json": {"model": "a", "permissions": {"deny": ["x", "y"]}}, ".claude/CLAUDE.md": "second",
                      ".claude.json": {}})
    box.prepare("rm -r ~/.claude/skills/gone ~/.claude/agents")
    refused = box.outside("sandy-net apply ~/.claude/CLAUDE.md")
    assert refused.returncode == 125 and "has changed since the jail got its copy" in refused.stderr

    result = box.run(*CLAUDE, "-c", "cd ~/.claude; grep -q second CLAUDE.md && ! find . | grep gone && ! grep gone .claude.json && cat settings.json")
    assert json.loads(result.stdout) == {"model": "b", "permissions": {"deny": ["x", "y"]}}
    assert result.stderr.count("that version wins") == 1 and box.prepare("cat ~/.sandy/sandboxes/*/moved-aside/*CLAUDE.md") == "jail\n"


@pytest.mark.parametrize("damage", ["rm -r rules; ln -s ~/target rules", "rm rules/a.md; mkdir rules/a.md", "chmod 0 rules/a.md rules .",
                                    "truncate -s 17M rules/large", "echo { >.claude.json", "ln -s ~/target plugins",
                                    "mkdir .sandy-new-held; rm .credentials.json; mkfifo .credentials.json .claude.json"])
def test_a_damaged_copy_keeps_no_setting_out_and_leads_nowhere(box, damage):
    write_files(box, {".claude/rules/a.md": "first", "target/a.md": "the user's"})
    box.ok(*CLAUDE, "-c", f"cd ~/.claude && {damage}")
    write_files(box, {".claude/rules/a.md": "second", ".claude/plugins/installed_plugins.json": "{}", ".claude.json": {"theme": "light"}})
    assert box.ok(*CLAUDE, "-c", "cd ~/.claude; grep -q light .claude.json && cat rules/a.md plugins/installed_plugins.json") == "second{}"
    assert box.prepare("cat ~/target/*") == "the user's"


@pytest.mark.parametrize("level", LEVELS)
def test_links_bring_no_secret_in(box, level):
    write_files(box, {".ssh/key": "private", ".config/gh/hosts.yml": "private", "notes": "private", ".claude/skills/s/SKILL.md": "skill"})
    box.prepare("ln -s ~/notes planted; cd ~/.claude; ln -s ../.ssh/key CLAUDE.md; ln -s ../.config rules\n"
                "ln -s ~/.ssh skills/keys; ln -s ~/project/planted b.md")
    box.assert_refused([f"grep private ~/.claude/{name}" for name in ("CLAUDE.md", "rules/gh/hosts.yml", "skills/keys/key", "b.md")],
                       *CLAUDE, "--level", level, allowed=["grep skill ~/.claude/skills/s/SKILL.md"])
    assert f"claude runs without {box.home}/.claude/CLAUDE.md: it is a link" in box.run(*CLAUDE, "--level", level, "true").stderr


@pytest.mark.parametrize("level", LEVELS)
def test_one_agent_may_share_anothers_settings_but_not_its_login(box, level):
    write_files(box, {".claude/CLAUDE.md": "text", ".claude/skills/s/SKILL.md": "text", ".claude/.credentials.json": "text"})
    box.prepare("mkdir -p ~/.codex/skills; cd ~/.codex; ln -s ~/.claude/CLAUDE.md AGENTS.md; ln -s ~/.claude/{skills/s,.credentials.json} skills")
    box.assert_refused(["grep text ~/.codex/skills/.credentials.json"], "--agent", "codex", "--level", level,
                       allowed=["grep text ~/.codex/AGENTS.md", "grep text ~/.codex/skills/s/SKILL.md"])


@pytest.mark.parametrize("level", LEVELS)
def test_options_apply_to_the_users_settings(box, level):
    write_files(box, {".claude/settings.json": "{}", ".claude/CLAUDE.md": "text", ".claude/skills/a/SKILL.md": "text",
                      ".claude/skills/b/SKILL.md": "text", ".claude/unknown/file": "text"})
    box.ok(*CLAUDE, "true")
    options = ["--hide", "~/.claude/CLAUDE.md", "--hide", "~/.claude/skills/a", "--protect", "~/.claude/settings.json", "--read", "~/.claude/unknown",
               "--level", level]
    box.assert_refused(["grep text ~/.claude/CLAUDE.md", "grep text ~/.claude/skills/a/SKILL.md", "echo >>~/.claude/settings.json"],
                       *CLAUDE, *options, allowed=["grep text ~/.claude/skills/b/SKILL.md", "grep text ~/.claude/unknown/file"])
    assert "CLAUDE.md: it is hidden" in box.run(*CLAUDE, *options, "true").stderr and held(box) == {}


def test_a_removed_extension_leaves_no_trace(box):
    write_files(box, {".gemini/extensions/gone/a": "", ".gemini/extensions/kept/a": ""})
    assert box.ok("--agent", "gemini", "-c", "cd ~/.gemini/extensions; mkdir own; echo */a") == "gone/a kept/a\n"
    box.prepare("rm -r ~/.gemini/extensions/gone")
    assert box.ok("--agent", "gemini", "-c", "ls ~/.gemini/extensions") == "kept\nown\n"


def test_a_removed_release_of_codex_is_not_current_any_more(box):
    daemon = "~/.codex/packages/app-server-daemon"
    box.prepare(f"mkdir -p {daemon}/releases/1")
    box.ok("--agent", "codex", "-c", f"ln -s releases/1 {daemon}/current")
    assert box.ok("--agent", "codex", "-c", f"ls {daemon}") == "current\nreleases\n"
    box.prepare(f"rmdir {daemon}/releases/1")
    assert box.ok("--agent", "codex", "-c", f"ls {daemon}") == "releases\n"


def test_a_large_directory_is_read_only(box):
    box.prepare("mkdir -p ~/dotfiles/skills ~/.claude; truncate -s 17M ~/dotfiles/skills/large; ln -s ../dotfiles/skills ~/.claude")
    box.assert_refused(["touch ~/.claude/skills/new"], *CLAUDE, "--level", "paranoid", allowed=["test -s ~/.claude/skills/large"])


@pytest.mark.parametrize("agent, variable, setting", [
    ("claude", "CLAUDE_CONFIG_DIR", "CLAUDE.md"), ("codex", "CODEX_HOME", "config.toml"),
    ("gemini", "GEMINI_CLI_HOME", ".gemini/GEMINI.md"), ("opencode", "XDG_CONFIG_HOME", "opencode/AGENTS.md")])
@pytest.mark.parametrize("place", ["elsewhere", "project/dotfiles"])
def test_a_variable_moves_the_users_directory(box, agent, variable, setting, place):
    write_files(box, {f"{place}/{setting}": "the user's"})
    assert box.ok("--agent", agent, "--level", "paranoid", "-c", f"cat ${variable}/{setting}; echo jail >${variable}/{setting}",
                  env={variable: str(box.home / place)}) == "the user's"
    assert (box.home / place / setting).read_text() == "the user's" and list(held(box).values()) == ["modified"]


@pytest.mark.parametrize("text, is_read", [
    ('\ufeff{"theme": "light"}\r\n', True),
    ('{"history": ["\\ud83d \\\\ud83d \\ud83d\\ude00 \\u0000"], "theme": "light"}', True),
    ('{"theme": "light"', False)])
def test_claudes_file_as_it_is_found(box, text, is_read):
    write_files(box, {".claude.json": text})
    result = box.run(*CLAUDE, "-c", "grep light ~/.claude/.claude.json")
    assert (result.returncode == 0, ".claude.json: it is not valid JSON" in result.stderr) == (is_read, not is_read)


def test_one_login_for_all_projects_and_transcripts_for_one(box, other):
    codex = ("--agent", "codex")
    with box.shell(*codex) as first, box.shell(*codex) as beside, box.shell(*codex, "--level", "paranoid", cwd=other) as second:
        assert first.can("cd ~/.codex; echo login >auth.json; mkdir sessions; echo talk >sessions/a")
        assert second.can("grep login ~/.codex/auth.json && echo refreshed >~/.codex/auth.json") and first.can("grep refreshed ~/.codex/auth.json")
        assert beside.can("grep talk ~/.codex/sessions/a") and not second.can("grep -Rs talk ~/.codex ~/.sandy /run/sandy-login")
    assert box.ok(*codex, "--fresh-home", "-c", "cd ~/.codex; cat sessions/a; echo replaced >new; mv new auth.json") == "talk\n"
    assert box.ok(*codex, "-c", "cat ~/.codex/auth.json; rm ~/.codex/auth.json", cwd=other) == "replaced\n"
    assert box.ok(*codex, "-c", "cat ~/.codex/auth.json 2>/dev/null || echo logged out") == "logged out\n"
    assert not (box.home / ".codex").exists()


@pytest.mark.parametrize("agent, log_in, show", [
    ("codex", "rm ~/.codex/auth.json; echo fresh >~/.codex/auth.json", "cat ~/.codex/auth.json"),
    ("claude", edit_json("~/.claude/.claude.json", 'd.update(primaryApiKey="fresh")'), "cat ~/.claude/.claude.json")], ids=["file", "key"])
def test_a_login_is_shared_before_its_run_ends(box, other, agent, log_in, show):
    with box.shell("--agent", agent) as shell:
        assert shell.can(log_in) and "fresh" in box.ok("--agent", agent, "-c", show, cwd=other) and shell.can(f"{show} | grep fresh")


def test_the_logins_keys_are_shared_and_no_others(box, other):
    file = "~/.claude/.claude.json"
    box.ok(*CLAUDE, "-c", edit_json(file, 'd.update(primaryApiKey="key", mcpServers={"m": {"command": "x"}})'))
    assert json.loads(box.ok(*CLAUDE, "-c", f"cat {file}; {edit_json(file, 'd.clear()')}", cwd=other)) == {"primaryApiKey": "key"}
    assert list(json.loads(box.ok(*CLAUDE, "-c", f"cat {file}"))) == ["mcpServers"]

    choice = {"security": {"auth": {"selectedType": "oauth-personal"}}}
    box.ok("--agent", "gemini", "--fail-on-deny=file", "-c", f"echo '{json.dumps(choice)}' >~/.gemini/settings.json")
    assert json.loads(box.ok("--agent", "gemini", "-c", "cat ~/.gemini/settings.json", cwd=other)) == choice


def test_the_agents_key_at_the_paranoid_level(box):
    box.env.update(ANTHROPIC_API_KEY="own-key-0123456789", OPENAI_API_KEY="another agent's")
    show = ("--level", "paranoid", "-c", "echo $ANTHROPIC_API_KEY$OPENAI_API_KEY")
    assert box.ok(*CLAUDE, *show) == "own-key-0123456789\n" and box.ok(*CLAUDE, "--unset", "ANTHROPIC_API_KEY", *show) == "\n"
    assert box.ok(*CLAUDE, "--secret", "ANTHROPIC_API_KEY=api.anthropic.com", *show) not in ("own-key-0123456789\n", "\n")
    box.ok(*CLAUDE, "-c", "echo login >~/.claude/.credentials.json")
    assert box.ok(*CLAUDE, *show) == "\n"


def test_a_diff_that_waits_for_its_reader_holds_up_no_launch(box):
    box.ok(*CLAUDE, "-c", "seq 100000 >~/.claude/CLAUDE.md")
    assert "CLAUDE.md" in box.spawn(["sandy-net", "diff"]).stdout.readline()
    box.ok(*CLAUDE, "true")


@pytest.mark.parametrize("options", [["--write", "~"], ["--overlay"], ["--workspace", "~/.claude/skills"]], ids=lambda options: options[0])
def test_wherever_the_jail_can_write_the_login_stays_hidden_and_settings_apply(box, options):
    write_files(box, {".claude/settings.json": "{}", ".claude/.credentials.json": "private", ".claude/skills/s": ""})
    script = "cat $CLAUDE_CONFIG_DIR/settings.json; echo jail >$CLAUDE_CONFIG_DIR/settings.json; cat ~/.claude/.credentials.json || true"
    assert box.ok(*CLAUDE, *options, "-c", script, cwd=box.home / ".claude/skills" if "--workspace" in options else box.work) == "{}"
    assert (box.home / ".claude/settings.json").read_text() == "{}"


def test_looking_changes_nothing(box):
    write_files(box, {".claude/settings.json": "{}"})
    box.prepare("sandy-net check --agent claude")
    assert "held" in box.prepare("sandy-net explain --agent claude ~/.claude/settings.json")
    assert "not on the host" in box.prepare("sandy-net explain --agent claude ~/.claude/projects")
    assert not list(box.home.glob(".sandy/**/claude"))


def test_the_documents_tables_are_right(box):
    rows = [re.findall(r"`(.*?)`", line) for line in (SOURCE / "docs/agents.md").read_text().splitlines() if line.startswith("| `")]
    groups = {row[0]: row[-1] for row in rows if row[0].startswith("@")}
    assert len(groups) == 4 and {f"{group}: {hosts}" for group, hosts in groups.items()} <= set(box.prepare("sandy-net explain").splitlines())
    variables = {row[0]: row[1].split() for row in rows if re.fullmatch(r"[a-z]+", row[0])}
    folders = [(row[0], row[2].replace("*", "any").split()) for row in rows if row[0].startswith("~")]
    assert len(variables) == len(folders) == 4
    for (agent, names), (folder, settings) in zip(variables.items(), folders, strict=True):
        write_files(box, {f"{folder[2:]}/{name}": "{}" for name in settings})
        script = f"printenv {' '.join(names)}; cd {folder}; cat {' '.join(settings)}"
        shown = box.ok("--agent", agent, "--level", "paranoid", "-c", script, env=dict.fromkeys(names, "x"))
        assert shown == "x\n" * len(names) + "{}" * len(settings)
