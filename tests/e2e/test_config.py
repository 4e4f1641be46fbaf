"""Configuration files, trust, and the commands that look at them."""
import hashlib
import json
import os
from pathlib import Path

import pytest

from terminal import Terminal
from wire import ask

SCHEMA = Path(__file__).parents[2] / "docs/config.schema.json"


def write(box, name, content):
    path = box.work / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else (content if isinstance(content, str) else json.dumps(content)).encode())
    box.world.give_to_user(box.folder)
    return path


def allowing(*rules, **more):
    return {"network": {"allowedDomains": list(rules), **more}}


def settings(box, *options, **more):
    result = box.outside(["sandy-net", "check", "--json", *options], **more)
    assert result.returncode == 0, result.stderr
    return [(entry["option"], entry["value"]) for entry in json.loads(result.stdout)["settings"] if entry["option"] not in ("protect", "config")]


def test_lists_add_up_and_the_strongest_value_wins(box):
    write(box, "../.sandy/config.json", {**allowing("user.test", connectTimeout=1), "level": "paranoid", "quiet": True})
    write(box, ".sandy/config.json", allowing("project.test", connectTimeout=2))
    write(box, ".sandy/network.conf", "conf.test")
    write(box, "named.json", {**allowing("named.test", connectTimeout=3.5), "quiet": False})
    found = settings(box, "named.json", "--allow", "option.test", "--level=standard", env={"SANDY_ALLOWED_DOMAINS": "env.test"})
    assert [value for option, value in found if option == "allow"] == [f"{name}.test" for name in "user project conf named env option".split()]
    assert found[6:] == [("connect-timeout", "3.5"), ("level", "standard"), ("quiet", "false")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(box, encoding):
    write(box, "a.conf", "# note\r\n\r\n  A.test ,\thttps://b.test/ # why\r\nDENY c.test d.test\r\nallow e.test".encode(encoding))
    write(box, "b.json", json.dumps({**allowing(" f.test"), "level": " Paranoid "}, indent=1).replace("\n", "\r\n").encode(encoding))
    assert settings(box, "a.conf", "b.json") == [("allow", "A.test"), ("allow", "https://b.test/"), ("allow", "e.test"),
                                                 ("allow", "f.test"), ("deny", "c.test"), ("deny", "d.test"), ("level", "paranoid")]


@pytest.mark.parametrize("name, content, message", [
    ("f.json", '{"network": {"alowedDomains": []}}', "network.alowedDomains: unknown key; did you mean network.allowedDomains?"),
    ("f.json", '{"Netwrok": {}}', "did you mean network?"),
    ("f.json", '{"deniedDomains": []}', "did you mean network.deniedDomains?"),
    ("f.json", '{"quiet": true,\n"quiet": false}', "f.json:2:7: duplicate object key"),
    ("f.json", '{"network": {"deniedDomains": "a.test"}}', "network.deniedDomains: expected a list"),
    ("f.json", '{"network": {"deniedDomains": [7]}}', "expected a string"),
    ("f.json", '{"quiet": "yes"}', "quiet: expected true or false"),
    ("f.json", '{"network": {"deniedDomains": ["*.com"]}}', "network.deniedDomains: bad rule '*.com'"),
    ("f.json", '{"network": {"deniedDomains": ["@nope"]}}', "no group '@nope'"),
    ("f.json", '{\n// note\n}', "f.json:2: JSON allows no comments"),
    ("f.json", '{"env": ["a//b",\n]}', "f.json:2: JSON allows no trailing comma"),
    ("f.json", "```json\n{}\n```", "f.json:1: this looks like a Markdown fence"), ("f.json", " \n", "the file is empty"),
    ("f.json", "{\n\u201cquiet\u201d: true}", "f.json:2: JSON takes only straight"), ("f.json", "{\u00a0}", "no-break space"),
    ("f.json", "[" * 33, "deeper than 32"), ("f.json", "", "f.json:1"), ("f.json", "[]", "expected an object"),
    ("f.json", " " * (16 << 20) + "{}", "larger than 16 MiB"),
    ("f.json", '{"network": {"denyWrite": [{"host": "a.test"}]}}', "conditions are not supported"),
    ("f.json", '{"network": {"httpProxyPort": 8080}}', "filters by itself"),
    ("f.json", '{"network": {"deniedDomains": [""]}}', "not empty"),
    ("f.json", '{"filesystem": {"denyRead": ["$HOME/x"]}}', "only ~/ is expanded"),
    ("f.conf", "https://me:secret@a.test/", "it holds a login"), ("f.conf", '{"quiet": true}', "bad rule"),
    ("f.conf", "ok.test\ndeny\nbad.test", "f.conf:2: a rule must follow"),
    ("f.conf", "ok.test\n\ndney bad.test", "f.conf:3: 'dney' is neither"),
    ("f.conf", "a\0.test", "not text"), ("missing.json", None, "No such file"),
], ids=lambda value: str(value)[:40])
def test_mistakes_stop_the_launch_and_say_where(box, name, content, message):
    if content is not None:
        write(box, name, content)
    result = box.run("--config", name, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and message in result.stderr


@pytest.mark.release_only
def test_the_shipped_schema_is_the_loaders(box):
    schema = json.loads(box.prepare("sandy-net check --schema"))
    assert schema == json.loads(SCHEMA.read_text()), "run: build/sandy-net check --schema >docs/config.schema.json"

    def wrong_documents(section):
        for key, rule in section["properties"].items():
            yield from ({key: inner} for inner in (wrong_documents(rule) if "properties" in rule else [None]))

    for document in list(wrong_documents(schema))[1:]:
        write(box, "f.json", document)
        assert "expected" in box.outside("sandy-net check f.json").stderr, document


def test_settings_of_sandbox_runtime(box, origin):
    box.prepare("mkdir -p ~/papers ~/open out; echo x | tee ~/papers/f ~/open/f 'a*' ab .env; git init -q")
    write(box, "srt.json", {
        "network": {"allowedDomains": ["*.ok.test"], "deniedDomains": ["no.ok.test", "*:22"], "allowLocalBinding": True,
                    "deniedDomainReasons": {"no.ok.test": "ask Sam"}, "allowUnixSockets": [], "default": "deny"},
        "filesystem": {"denyRead": ["~", {"path": "a*", "literal": True}], "allowRead": [".", "~/open"],
                       "allowWrite": ["out", "missing", ".env"], "denyWrite": [".env"]},
        "credentials": {"envVars": [{"name": "KEY", "mode": "mask", "injectHosts": ["a.ok.test"]}]},
        "ripgrep": {"command": "rg"}, "enableWeakerNestedSandbox": False})
    allowed = ["touch out/x", "grep x ~/open/f", "grep x ab"]
    refused = ["touch x", "grep x ~/papers/f", "grep x 'a*'", "echo >.env", "printenv KEY", "echo >srt.json"]
    box.assert_refused(refused, "--config", "srt.json", allowed=allowed, env={"KEY": "secret"})
    with box.jail("--config", "srt.json", env={"KEY": "secret"}) as jail:
        assert [ask("connect", jail, origin, host) for host in ("a.ok.test", "no.ok.test")] == [200, 403]
    for remark in ("allowLocalBinding is ignored", "ripgrep is ignored", "KEY is withheld", "ask Sam"):
        assert remark in jail.result.stderr

    write(box, "srt.json", {"filesystem": {"denyRead": ["~"], "allowRead": ["."], "allowWrite": ["."]}})
    box.assert_refused(["ls ~/papers"], "--config", "srt.json", allowed=["touch y"])
    assert (box.work / "y").exists()


def test_an_untrusted_project_may_only_restrict(box):
    box.prepare("echo x >secret")
    write(box, ".sandy/config.json", {"filesystem": {"denyRead": ["secret"], "denyWrite": ["kept"]}})
    write(box, ".sandy/network.conf", "deny a.test")
    box.assert_refused(["grep x secret", "touch kept"], allowed=["touch other"])
    for more in ({"quiet": True}, {"filesystem": {"allowWrite": []}}, {"allowPty": True}, {"groups": {"github": ["a.test"]}}):
        write(box, ".sandy/config.json", more)
        result = box.run("echo", "ran")
        assert (result.returncode, result.stdout) == (125, "") and "sandy-net trust" in result.stderr


def test_trust_is_bound_to_path_and_content(box):
    write(box, ".sandy/network.conf", "web.test\n")
    assert "web.test" in box.run("true").stderr and box.outside("sandy-net trust").returncode == 125
    box.prepare("sandy-net trust --yes; sandy-net run true; cp -r ~/project ~/copy")
    assert box.run("true", cwd=box.home / "copy").returncode == 125
    box.prepare("echo '# a comment' >>.sandy/network.conf")
    assert box.run("true").returncode == 125

    terminal = Terminal(box)
    for answer, status in (("n", 125), ("y", 7)):
        terminal.type("sandy-net run -c 'exit 7'\n")
        terminal.expect(r"web.test(.|\n)*\[y/N\]")
        terminal.type(answer + "\n")
        assert terminal.last_status() == status
    box.ok("true")


def test_a_project_file_that_is_no_file(box):
    for make in ("mkfifo", "ln -s /dev/zero", "ln -s nowhere"):
        box.prepare(f"rm -rf .sandy; mkdir .sandy; {make} .sandy/network.conf")
        result = box.run("true")
        assert result.returncode == 125 and "network.conf" in result.stderr
    box.prepare("rm .sandy/network.conf; touch .sandy/network.conf; sandy-net run true")


def test_a_file_with_a_password_is_hidden(box):
    write(box, "plain.json", {"network": {"upstreamProxy": "proxy.test:1"}})
    write(box, "login.json", {"network": {"upstreamProxy": "me:hunter22@proxy.test:1"}})
    box.assert_refused(["echo >plain.json", "grep proxy login.json"], "--config", "plain.json", "--config", "login.json",
                       allowed=["grep proxy plain.json"])
    shown = box.prepare("sandy-net check login.json; sandy-net check --json login.json")
    assert shown.count("upstream-proxy") == 2 and "hunter22" not in shown


def test_init(box):
    box.prepare("""git init -q; git remote add a git@git.test:x.git; git remote add b https://me:pw@other.test:8443/y
        echo {} >package.json; touch Cargo.toml pom.xml; echo registry=https://hostile.test/ >.npmrc
        mkdir ~/.cargo; echo 'registry = "sparse+https://crates.pkg.test/"' >~/.cargo/config.toml""")
    box.env["npm_config_registry"] = "https://npm.pkg.test/"
    assert box.outside("sandy-net init").returncode == 125 and not (box.work / ".sandy").exists()
    proposal = box.prepare("sandy-net init --yes; sandy-net run true")
    assert proposal == (box.work / ".sandy/network.conf").read_text() and "# Maven\n# Your settings name no host" in proposal
    assert [value for _, value in settings(box)] == ["git.test", "other.test:8443", "npm.pkg.test", "crates.pkg.test", "private"]
    assert box.outside("sandy-net init --yes").returncode == 125


def test_init_approves_nothing_that_was_untrusted(box):
    write(box, ".sandy/config.json", allowing("*"))
    for result in (box.outside("sandy-net init --yes"), box.run("true")):
        assert result.returncode == 125 and "trust" in result.stderr


def test_agent(box):
    assert "@anthropic in --agent claude" in box.prepare("sandy-net explain --agent claude api.anthropic.com")
    assert "claude codex" in box.run("--agent", "other", "true").stderr


@pytest.mark.parametrize("subject, status, reason", [
    ("a.ok.test", 0, "allowed"), ("https://A.ok.test./x?y", 0, "allowed"), ("a.ok.test:22", 1, "denied"), ("b.test", 1, "not-allowed"),
    ("localhost", 1, "private-address"), ("./f", 0, "writable"), ("./.bashrc", 1, "protected"), ("./.envrc", 0, "held"), ("/usr/bin", 1, "read-only"),
    ("~/.sandy/x", 1, "hidden"), ("~/.cache/x", 0, "jail-only"),
])
def test_explain(box, subject, status, reason):
    write(box, "../.sandy/config.json", {"groups": {"mine": ["*.ok.test", "localhost"]}})
    result = box.outside(["sandy-net", "explain", subject, "--json", "--allow", "@mine", "--deny", "*:22"])
    assert (result.returncode, json.loads(result.stdout)["reason"]) == (status, reason)


def test_explain_lists_groups(box):
    write(box, "../.sandy/config.json", {"groups": {"mine": ["a.test"]}})
    names = [line.split(":")[0] for line in box.prepare("sandy-net explain").splitlines()]
    assert names == "@github @gitlab @anthropic @openai @gemini @opencode @mine".split()
    assert box.prepare("sandy-net explain @mine") == "@mine: a.test\n"


def test_check_warns(box):
    box.prepare("printf '//r.test/:_authToken=x\\nproxy=http://p.test' >~/.npmrc; ln -s /etc out; ln -s . in")
    report = box.prepare("sandy-net check --allow a.test", env={"GH_TOKEN": "x"})
    assert report.split()[:3] == ["allow", "a.test", "--allow"] and report.count("warning") == 4
    for subject in (".npmrc may hold a token", ".npmrc names a proxy", "GH_TOKEN looks", "out is a link"):
        assert subject in report
    assert "warning" not in box.prepare("rm out; sandy-net check --hide ~/.npmrc --unset GH_TOKEN", env={"GH_TOKEN": "x"})
    assert not os.path.exists(box.home / ".sandy/sandboxes")


def test_an_untrusted_hiding_grants_nothing(box):
    box.prepare("mkdir -p vendor ~/docs/a/secret; echo x | tee .env ~/docs/a/secret/f ~/docs/a/f")
    write(box, ".sandy/config.json", {"filesystem": {"denyRead": [".", "vendor"]}})
    write(box, "f.json", {"filesystem": {"denyRead": [".env", "~/docs", "~/docs/a/secret"], "read": ["vendor"],
                                         "allowRead": [".", "vendor", "~/docs/a"]}})
    tries = ["grep x .env", "touch vendor/x", "grep x ~/docs/a/secret/f"]
    box.assert_refused(tries, "--config", "f.json", allowed=["touch x", "grep x ~/docs/a/f"])


def test_a_parent_from_a_stronger_file_serves_every_door(box, origin):
    write(box, "../.sandy/config.json", {"network": {"upstreamProxy": "none"}, "failOnDeny": False})
    write(box, "f.json", allowing("a.test", parentProxy={"http": "127.0.0.1:9"}))
    with box.jail("--config", "f.json") as jail:
        assert ask("connect", jail, origin, "a.test") == ask("http", jail, origin, "a.test") == 502


def test_check_reads_the_ca_file(box):
    result = box.outside("sandy-net check --upstream-ca nowhere.pem")
    assert result.returncode == 125 and "nowhere.pem" in result.stderr
    box.prepare("sandy-net check --upstream-ca /etc/ssl/certs/ca-certificates.crt")


def test_the_trust_record_keeps_its_format(box):
    """Users have these stored, so later releases must go on reading them."""
    box.ok("true")
    write(box, ".sandy/network.conf", "a.test\n")
    assert box.run("true").returncode == 125
    folder, = box.home.glob(".sandy/sandboxes/*")
    (folder / "trust").write_text("sha256 " + hashlib.sha256(f"0 7 a.test\n{box.work}".encode()).hexdigest() + "\n")
    box.ok("true")
