"""What an earlier release stored opens whole, and today's build can go on writing to it."""
import json

import pytest

from releases import PER_RUN, WORDING, json_lines, keeps

SNAPSHOT = "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs -d '\\n' grep -Hs '' || true"


def test_settings_and_trust(box, old, web):
    box.prepare("""mkdir ~/.sandy .sandy; git init -q; git remote add origin https://git.test/repo.git
        echo '{"groups": {"mine": ["a.ok.test"]}}' >~/.sandy/config.json
        sandy-net init --yes
        sandy-net run --level permissive curl -s web.test/hello; sandy-net learn --write --yes
        echo '{"network": {"allowedDomains": ["@mine"]}}' >.sandy/config.json""", env=old.env)
    assert box.run("true").returncode == 125
    box.prepare("sandy-net trust --yes", env=old.env)
    assert box.ok("-c", "for host in git.test web.test a.ok.test; do curl -fs $host/hello; done").count("hello") == 3

    box.prepare("sandy-net run curl -s b.ok.test; sandy-net learn --write --yes")
    assert box.ok("-c", "curl -fs web.test/hello b.ok.test/hello").count("hello") == 2
    box.prepare("echo other.test >>.sandy/network.conf")
    assert box.run("true").returncode == 125


@pytest.mark.parametrize("place", [[], ["--audit-log", "../own.log"]], ids=["project", "named"])
def test_a_rotated_log(box, old, web, place):
    def fill(env):
        box.ok(*place, "--log-size", "64K", "--allow", "web.test", "-c",
               "curl -s denied.test -H 'Connection: close' 'http://web.test/[1-130]' >/dev/null", env=env)
        return len([*box.home.glob(".sandy/sandboxes/*/audit.log*"), *box.home.glob("own.log*")])

    def log(*words, env=()):
        return box.outside(["sandy-net", "log", *place, *words], env=env)

    files = fill(old.env)
    before = json_lines(log("--json", env=old.env).stdout)
    assert files > 1 and len(before) > 260 and json_lines(log("--json").stdout) == before
    assert log("--verify").stdout.startswith(f"intact: {len(before)} records")

    assert fill({}) > files
    now = json_lines(log("--json").stdout)
    assert now[:len(before)] == before and [record["number"] for record in now if record.get("op") == "start"] == [1, 2]
    assert log("--verify").stdout.startswith(f"intact: {len(now)} records")
    assert place or len(box.log("violations.log", host="denied.test")) == 2

    box.prepare("sed -i s/denied.test/others.test/ $(find ~ -name '*.log.[0-9]' | sort | tail -1)")
    assert log("--verify").returncode == 1


def test_a_moved_state_folder(box, old):
    box.env["SANDY_HOME"] = str(box.folder / "state")
    box.ok("-c", "echo kept >~/.mine", env=old.env)
    assert box.ok("-c", "cat ~/.mine") == "kept\n" and box.prepare("sandy-net log --verify").startswith("intact")
    assert len(list(box.folder.glob("state/sandboxes/*"))) == 1 and not (box.home / ".sandy").exists()


def test_a_lasting_ca(box, old, web, origins_trusted):
    shown = box.prepare("sandy-net ca init; cp $(sandy-net ca path) ca.pem; sandy-net ca show --json", env=old.env)
    assert keeps(json.loads(box.prepare("sandy-net ca show --json")), json.loads(shown))
    fetch = ["--inspect", "--allow", "web.test", "curl", "-fsS", "--capath", "/none", "--cacert", "ca.pem", "https://web.test/hello"]
    assert box.ok(*fetch) == "hello from web.test\n"
    box.prepare("sandy-net ca init --force; cmp ca.pem ~/.sandy/ca.old-*/ca.pem")
    assert box.run(*fetch).returncode == 60


def test_an_agents_login(box, old):
    box.ok("--agent", "claude", "-c", "echo login >$CLAUDE_CONFIG_DIR/credentials", env=old.env)
    box.ok("--agent", "claude", "-c", "echo refreshed >>$CLAUDE_CONFIG_DIR/credentials")
    assert box.ok("--agent", "claude", "-c", "cat $CLAUDE_CONFIG_DIR/credentials") == "login\nrefreshed\n"


@pytest.mark.parametrize("agent, variable, login, transcript, record", [
    ("claude", "CLAUDE_CONFIG_DIR", ".credentials.json", "projects/p/ID.jsonl", '{"type": "summary"}\n{"cwd": "HERE"}'),
    ("codex", "CODEX_HOME", "auth.json", "sessions/2026/rollout-ID.jsonl", '{"payload": {"cwd": "HERE"}}')], ids=["claude", "codex"])
def test_an_agents_state_is_shared_out_among_its_projects(box, old, agent, variable, login, transcript, record):
    projects = {"1" * 36: box.work, "2" * 36: box.home / "project2"}
    box.prepare("mkdir ~/project2")
    for session, project in projects.items():
        path = transcript.replace("ID", session)
        box.ok("--agent", agent, "-c", f"""cd ${variable}; mkdir -p $(dirname {path}) skills; echo '{record.replace("HERE", str(project))}' >{path}
               echo {session} >>history.jsonl; echo login >{login}; echo skill >skills/s""", env=old.env, cwd=project)
    logins = "login\n"
    for session, project in projects.items():
        script = f"cd ${variable}; find . -name '*[12].jsonl'; cat history.jsonl skills/s {login}; echo refreshed >>{login}"
        assert box.ok("--agent", agent, "-c", script, cwd=project) == f"./{transcript.replace('ID', session)}\n{session}\nskill\n{logins}"
        logins += "refreshed\n"


def test_an_agents_keys_and_settings(box, old):
    keys = {"primaryApiKey": "key", "mcpServers": {"old": {"command": "x"}}, "projects": {str(box.work): {"a": 1}, "/other": {"a": 2}}}
    box.ok("--agent", "claude", "-c", f"""cd $CLAUDE_CONFIG_DIR; echo '{json.dumps(keys)}' >.claude.json
           echo '{{"model": "old"}}' >settings.json""", env=old.env)
    box.prepare("""mkdir ~/.claude; echo '{"theme": "own"}' >~/.claude/settings.json""")
    del keys["projects"]["/other"]
    assert json.loads(box.ok("--agent", "claude", "-c", "cat $CLAUDE_CONFIG_DIR/.claude.json")) == keys
    assert json.loads(box.ok("--agent", "claude", "-c", "cat /run/sandy-agent/settings.json")) == {"model": "old", "theme": "own"}


# Layers record a removed file and a replaced directory in ways of their own.
SET_UP = "mkdir -p removed/sub replaced; echo old | tee edited gone mode removed/sub/f replaced/f; ln -s edited link"
CHANGES = """echo new >>edited; rm -r gone removed replaced; chmod 755 mode; ln -sfn mode link
    mkdir -p added/deep replaced; echo new | tee added/deep/f replaced/g 'odd\nname'"""
LATER_CHANGES = "echo later | tee -a edited added/deep/f gone; rm replaced/g"


def without_a_jail(box, *scripts):
    return box.prepare("cd $(mktemp -dp ~); chmod --reference ~/project .; (" + "\n".join(scripts) + f") >/dev/null; {SNAPSHOT}")


def test_a_home_layer(box, old):
    box.prepare(f"mkdir ~/.cache; cd ~/.cache; {SET_UP}")
    box.ok("-c", f"cd ~/.cache; {CHANGES}", env=old.env)
    assert box.ok("-c", f"cd ~/.cache; {SNAPSHOT}") == without_a_jail(box, SET_UP, CHANGES)
    box.ok("-c", f"cd ~/.cache; {LATER_CHANGES}")
    assert box.ok("-c", f"cd ~/.cache; {SNAPSHOT}") == without_a_jail(box, SET_UP, CHANGES, LATER_CHANGES)
    box.prepare("sandy-net discard --home --yes")
    assert box.ok("-c", "cat ~/.cache/edited") == "old\n"


def test_a_home_layer_in_use_by_the_earlier_release(box, old):
    with box.shell(env=old.env) as earlier, box.shell() as today:
        assert earlier.can("echo 1 >~/.mine") and today.can("sleep 0.02; echo 2 >~/.mine") and earlier.can("grep 1 ~/.mine")
    with box.shell(env=old.env):
        assert "running jail" in box.outside("sandy-net discard --home --yes").stderr
    assert "cannot share" in today.result.stderr and "0.2.0" in today.result.stderr
    assert box.ok("-c", "cat ~/.mine") == "2\n" and box.prepare("cat ~/.sandy/sandboxes/*/home/1/replaced/.mine") == "1\n"


def test_the_home_layers_of_concurrent_runs_become_one(box, old):
    box.prepare(f"mkdir ~/.cache; cd ~/.cache; {SET_UP}")
    own = "mkdir -p added/{0}/sub; echo {0} >added/{0}/sub/f; chmod 755 added; echo {0} >{0}".format
    with box.shell(env=old.env) as first, box.shell(env=old.env) as second, box.shell(env=old.env) as third:
        assert first.can(f"cd ~/.cache; {own('first')}") and second.can(f"cd ~/.cache; {CHANGES}")
        assert third.can(f"cd ~/.cache; {own('third')}; chmod 555 added/third")
    expected = without_a_jail(box, SET_UP, own("first"), CHANGES, own("third"))
    for _ in range(2):
        result = box.run("-c", f"cd ~/.cache; {SNAPSHOT}")
        assert (result.stdout, result.stderr) == (expected, "")


@pytest.mark.parametrize("later", [[], [LATER_CHANGES]], ids=["as-stored", "continued"])
def test_an_overlay(box, old, later):
    box.prepare(SET_UP)
    box.ok("--overlay", "-c", CHANGES, env=old.env)
    before = json_lines(box.prepare("sandy-net diff --json", env=old.env))
    now = json_lines(box.prepare("sandy-net diff --json"))
    assert len(now) == len(before) > 10 and keeps(now, before)
    for script in later:
        box.ok("--overlay", "-c", script)
    box.prepare("sandy-net apply")
    assert box.prepare(SNAPSHOT) == without_a_jail(box, SET_UP, CHANGES, *later) and box.prepare("sandy-net diff --json") == ""


def test_an_overlay_still_knows_what_changed_on_the_host(box, old):
    box.prepare("echo old | tee applied stale waiting")
    box.prepare("sandy-net run --overlay -c 'echo new | tee applied stale waiting'; sandy-net apply applied; echo mine >stale", env=old.env)
    assert box.outside("sandy-net apply").returncode == 1 and box.prepare("cat applied stale waiting") == "new\nmine\nnew\n"
    assert [line["path"] for line in json_lines(box.prepare("sandy-net diff --json"))] == ["stale"]
    box.prepare("sandy-net discard --yes")
    assert box.ok("--overlay", "cat", "stale") == "mine\n"


def test_what_a_killed_run_left_behind(box, old):
    with box.shell("--name", "dev", env=old.env) as shell:
        assert shell.can("echo kept >~/.mine")
        shell.process.kill()
    box.prepare("echo mine >.envrc")
    result = box.run("--name", "dev", "-c", "cat ~/.mine")
    assert (result.returncode, result.stdout) == (0, "kept\n") and ".envrc has appeared" in result.stderr
    assert box.prepare("sandy-net log --verify").count("unfinished: run") == 1


def test_programs_and_changes_leave_the_earlier_output_as_it_was(box, old, web):
    def outputs(env):
        box.ok("--audit-log", "../own.log", "--allow", "web.test", "-c",
               "curl -s web.test/hello denied.test >page; touch /usr/planted; cp page copy; rm page copy; touch new", env=env)
        commands = ["log --summary --json", "log --denied --json", "log --kind net --json", "log --csv", "log --denied", "learn"]
        shown = [box.prepare(f"sandy-net {command} ../own.log", env=env) for command in commands]
        box.prepare("rm new; mv ../own.log ../last.log")
        return *map(json_lines, shown[:3]), *(text.splitlines() for text in shown[3:])

    summary, denials, connections, csv, table, rules = zip(outputs(old.env), outputs({}))
    varying = WORDING | PER_RUN | {"first", "last"}
    assert keeps(summary[1], summary[0], varying) and keeps(denials[1], denials[0], varying) and keeps(connections[1], connections[0], varying)
    groups = {row["group"] for row in summary[0]}
    assert len([row for row in summary[1] if row["group"] in groups]) == len(summary[0])
    assert [len(pair[0]) for pair in (denials, connections, table)] == [len(pair[1]) for pair in (denials, connections, table)]
    assert csv[1][0].startswith(csv[0][0] + ",") and rules[0] == rules[1]
    assert [line.split()[3:7] for line in table[0]] == [line.split()[3:7] for line in table[1]]
    assert box.prepare("sandy-net log --verify ../last.log", env=old.env).startswith("intact")
