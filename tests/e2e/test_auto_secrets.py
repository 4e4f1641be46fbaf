"""Stand-ins for well-known tokens, and for those in .npmrc. Every token here is made up."""
import base64
import json
import re

import pytest

from test_levels import SOURCE
from test_secrets import await_at_origin, basic

TAIL = "Zq7rT2mX9vK4wB8nL1cY5dH3jF6sG0pA"


def bound(box, *options, **env):
    hosts = {}
    for setting in json.loads(box.prepare(f"sandy-net check --json --auto-secrets {' '.join(options)}", env=env))["settings"]:
        if setting["option"] == "secret":
            name, _, host = setting["value"].partition("=")
            hosts.setdefault(name, []).append(host)
    return hosts


def test_the_published_table_is_the_real_one(box):
    rows = [[" ".join(re.findall(r"`(.+?)`", cell)).split() for cell in line.split("|")[1:5]]
            for line in (SOURCE / "docs/secrets.md").read_text().partition("| Variables | Prefixes |")[2].partition("\n\n")[0].splitlines()[2:]]
    assert len(rows) == len(re.findall(r'(?m)^    \{"', (SOURCE / "conf/known_tokens.c").read_text()))
    by_name = {name: hosts for names, _, hosts, _ in rows for name in names}
    assert bound(box, **dict.fromkeys(by_name, TAIL)) == {name: hosts for name, hosts in by_name.items() if hosts}
    by_prefix = {prefix: hosts for _, prefixes, hosts, _ in rows for prefix in prefixes}
    assert bound(box, **{f"A{n}": prefix + TAIL for n, prefix in enumerate(by_prefix)}) == {
        f"A{n}": hosts for n, hosts in enumerate(by_prefix.values())}
    moved = {names[0]: variable[0] for names, _, _, variable in rows if variable}
    assert bound(box, **dict.fromkeys(moved, TAIL), **dict.fromkeys(moved.values(), "https://own.test/v1")) == dict.fromkeys(moved, ["own.test:443"])


def test_a_token_works_at_its_host_only_and_allows_none(box, web, origins_trusted):
    real = "sk-ant-api03-" + TAIL
    box.env.update(ANTHROPIC_API_KEY=real, ANTHROPIC_BASE_URL="https://web.test")
    script = 'echo $ANTHROPIC_API_KEY; for host in web git; do curl -fsH "Authorization: $host $ANTHROPIC_API_KEY" https://$host.test/hello; done'
    refused = box.run("--auto-secrets", "-c", script)
    stand_in, = refused.stdout.splitlines()
    assert re.fullmatch(r"sk-ant-api03-\w{32}", stand_in) and stand_in != real and "blocked web.test" in refused.stderr
    box.ok("--auto-secrets", "--allow", "web.test,git.test", "-c", script)
    await_at_origin(web, f"web {real}")
    await_at_origin(web, f"git {stand_in}")
    assert [record["host"] for record in box.log(reason="secret-withheld")] == ["git.test"]
    assert box.log(op="start")[0]["policy"]["secret"] == ["ANTHROPIC_API_KEY=web.test:443"]


def test_the_users_own_options_win(box):
    env = {"GITHUB_TOKEN": "ghp_" + TAIL, "HF_TOKEN": TAIL, "OPENAI_API_KEY": "none"}
    assert bound(box, "--secret GITHUB_TOKEN=web.test --unset HF_TOKEN --env GROQ_API_KEY=" + TAIL, **env) == {
        "GITHUB_TOKEN": ["web.test"], "GROQ_API_KEY": ["api.groq.com"]}
    result = box.run("--auto-secrets", "true", env={**env, "HF_ENDPOINT": "*"})
    assert result.returncode == 125 and "HF_ENDPOINT names no host" in result.stderr


def test_without_a_token_nothing_is_inspected_and_a_reload_changes_nothing(box):
    assert box.ok("--auto-secrets", "-c", "echo $SSL_CERT_FILE") == "\n"
    with box.jail("--auto-secrets", env={"HF_TOKEN": TAIL}) as jail:
        result = box.outside("sandy-net reload")
        assert result.returncode == 0 and "restart" not in result.stdout + result.stderr and jail.trusted


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("level, kind", [("standard", "token"), ("private", "token"), ("private", "variable"), ("private", "password")])
def test_a_private_package_installs(box, web, registry, origins_trusted, level, kind):
    real = f"{level}{kind}{TAIL}"
    lines = {"token": [f'_authToken = "{real}"'], "variable": ["_authToken=${NPM_TOKEN}"],
             "password": ["username=me", f"_password={encoded(real)}"]}[kind]
    (box.home / ".npmrc").write_text(f"registry={registry}\r\naudit=false\r\nupdate-notifier=false\r\n"
                                     + "".join(f"//{host}.pkg.test/:{line}\r\n" for host in ("npm", "files") for line in lines))
    output = box.ok("--level", level, "--auto-secrets", "--allow", "*.pkg.test",
                    "-c", "echo {} >package.json; npm install greeter && cat ~/.npmrc; env",
                    env={"NPM_TOKEN": real} if kind == "variable" else {})
    assert "added 1 package" in output and real not in output and encoded(real) not in output and not box.log(verdict="deny")
    for request in ("npm.pkg.test GET /greeter", "files.pkg.test GET /greeter.tgz"):
        await_at_origin(web, f"{request} HTTP/1.1 " + (basic(real) if kind == "password" else f"Bearer {real}"))


def test_an_npmrc_that_a_jail_can_write_binds_nothing(box):
    box.prepare("echo '//web.test/:_authToken=${MINE}' >.npmrc")
    assert bound(box, MINE=TAIL) == bound(box, MINE=TAIL, NPM_CONFIG_USERCONFIG=box.work / ".npmrc") == {}
    box.prepare("cp .npmrc ~")
    assert bound(box, MINE=TAIL) == {"MINE": ["web.test:443"]}


def test_a_writable_npmrc_is_locked(box):
    box.prepare("mkdir ~/dots; touch ~/dots/npmrc; ln -s dots/npmrc ~/.npmrc")
    box.assert_refused(["echo a >>~/.npmrc"], "--auto-secrets", "--write", "~/dots", allowed=["touch ~/dots/other"])


@pytest.mark.parametrize("place, options", [("dots", ["--hide", "~/.bashrc"]), ("project", [])])
def test_a_hidden_or_writable_start_up_file_still_leads_to_a_token(box, place, options):
    box.env["HF_TOKEN"] = TAIL
    box.prepare(f"mkdir ~/dots; echo '. ~/.exports' >~/{place}/rc; ln -s {place}/rc ~/.bashrc; echo A=$HF_TOKEN >~/.exports")
    box.assert_refused([f"grep {TAIL} ~/.exports"], "--auto-secrets", *options, allowed=["grep $HF_TOKEN ~/.exports"])


@pytest.mark.parametrize("level", ["standard", "private"])
def test_a_token_in_the_projects_start_up_file_gets_one_warning(box, level):
    box.prepare(f"echo HF_TOKEN={TAIL} >rc; ln -s project/rc ~/.bashrc")
    assert box.run("--auto-secrets", "--level", level, "true", env={"HF_TOKEN": TAIL}).stderr.count("rc holds or sets a secret") == 1


def test_a_start_up_file_may_mention_a_large_folder(box):
    box.prepare("mkdir ~/pictures; cd ~/pictures; touch {1..1001}; echo 'show() { feh ~/pictures/*; }' >~/.bashrc")
    assert box.ok("--secret", "MINE=web.test", "echo", "started", env={"MINE": TAIL}) == "started\n"


def test_a_local_servers_placeholder_is_no_token(box):
    local = {"ANTHROPIC_BASE_URL": "http://localhost:1234"}
    assert bound(box, **local, ANTHROPIC_AUTH_TOKEN="lmstudio", ANTHROPIC_API_KEY=TAIL).keys() == {"ANTHROPIC_API_KEY"}


def test_at_the_private_level_an_agent_gets_a_stand_in_for_its_key(box):
    result = box.run("--level", "private", "--agent", "claude", "-c", "echo $ANTHROPIC_API_KEY ${HF_TOKEN-none}",
                     env={"ANTHROPIC_API_KEY": "sk-ant-api03-" + TAIL, "HF_TOKEN": TAIL})
    assert re.fullmatch(r"sk-ant-api03-\w{32} none\n", result.stdout) and TAIL not in result.stdout and "secrets: HF_TOKEN\n" in result.stderr


def test_a_secret_in_an_agents_settings_gets_a_warning(box):
    def warned(*options):
        return re.findall(r"(\S+) seems to hold a secret", box.run("--agent", "claude", *options, "true", env={"MINE": TAIL}).stderr)

    (box.home / ".claude").mkdir()
    (box.home / ".claude/settings.json").write_text(json.dumps({"env": {"A": TAIL, "B_TOKEN": "${B_TOKEN}"}, "apiKeyHelper": "~/key.sh"}))
    (box.home / ".claude.json").write_text(json.dumps({"mcpServers": {"a": {"env": {"A_TOKEN": "abc"}}}}))
    box.world.give_to_user(box.home)
    assert warned() == [] and warned("--level", "private") == [f"{box.home}/.claude.json"]
    assert warned("--secret", "MINE=web.test") == [f"{box.home}/.claude/settings.json"]
