"""/etc/sandy/policy.json. The file is in a layer over /etc that only this test's namespace has."""
import json
import os
import socket
import stat
import subprocess
from pathlib import Path

import pytest

from test_config import SCHEMA, allowing, settings, write
from test_doctor import NO_NAMESPACES
from test_lenient import ServerInJail
from wire import DOORS, Origin, ask, look_up
from world import HOST, ORIGIN

FILE = Path("/etc/sandy/policy.json")


@pytest.fixture
def policy(box, world):
    if not world.is_root:
        pytest.skip("only root can make a file that belongs to root")
    script = f"""mkdir layer; mount -t tmpfs -o mode=755 layer layer; mkdir layer/upper layer/work
        mount -t overlay -o lowerdir=/etc,upperdir=layer/upper,workdir=layer/work etc /etc
        for file in {world.etc}/*; do [ ! -e "/etc/${{file##*/}}" ] || mount --bind "$file" "/etc/${{file##*/}}"; done"""
    subprocess.run(["sh", "-ec", script], cwd=world.folder(f"{box.folder.name}-etc"), check=True)
    subprocess.run(["rm", "-rf", FILE.parent], check=True)
    FILE.parent.mkdir(0o755)

    def install(content):
        FILE.write_text(content if isinstance(content, str) else json.dumps(content))
        FILE.chmod(0o644)

    yield install
    subprocess.run(["umount", "--lazy", "/etc"], check=True)


def assert_stops(box, *options, **more):
    """The launch is refused, and the message names the file."""
    result = box.run(*options, "echo", "ran", **more)
    assert (result.returncode, result.stdout) == (125, "") and str(FILE) in result.stderr, (options, result.stderr)
    return result.stderr


def assert_change_refused(box, command):
    result = box.outside(command)
    assert result.returncode == 125 and str(FILE) in result.stderr, (command, result.stderr)


def test_no_source_gets_past_the_ceiling(box, policy, origin, dns):
    policy({**allowing("own.test", deniedDomains=["no.ok.test"]), "ceiling": allowing("*.ok.test", "@github")})
    write(box, "../.sandy/config.json", {"groups": {"github": ["group.test"]}, **allowing("@github", "user.test")})
    write(box, ".sandy/network.conf", "project.test")
    box.prepare("sandy-net trust --yes")
    outside = ["group.test", "user.test", "project.test", "variable.test", "request.test", "any.test", "no.ok.test", ORIGIN]
    options = "--allow", "*", "--level", "permissive", "--ask", "--allow-request", "* request.test"
    with box.jail(*options, env={"SANDY_ALLOWED_DOMAINS": "variable.test"}) as jail:
        assert [ask(door, jail, origin, host) for door in DOORS for host in ("a.ok.test", "own.test", "any.test")] == [200, 200, 403] * 4
        assert [host for host in outside if ask("connect", jail, origin, host) != 403] == []
        assert look_up(jail, "lookup.test")[1] is None and box.prepare("sandy-net ask --json") == ""
    assert not set(dns.asked) & {*outside, "lookup.test"}
    assert all(str(FILE) in record["detail"] and "fix" not in record for record in box.log(verdict="deny"))
    assert f"{FILE} does not permit group.test, so that rule allows nothing" in jail.result.stderr
    assert "any.test\n" not in box.prepare("sandy-net learn")


def test_the_ceiling_allows_nothing_by_itself(box, policy, origin):
    policy({"ceiling": {"allowedDomains": ["*.ok.test"]}})
    with box.jail("--allow", "a.ok.test") as jail:
        assert [ask("connect", jail, origin, host) for host in ("a.ok.test", "b.ok.test")] == [200, 403]
    assert box.log(op="start")[0]["policy"]["administrator"] == str(FILE)
    assert json.loads(box.prepare("sandy-net check --json"))["ceiling"]["allow"] == ["*.ok.test"]
    explained = box.outside("sandy-net explain --allow b.test b.test")
    assert explained.returncode == 1 and str(FILE) in explained.stdout


def test_live_changes_stay_under_it(box, policy, origin):
    policy({"ceiling": allowing("*.ok.test", hostPorts=[5432]), "network": {"deniedDomains": ["no.ok.test"]}})
    write(box, "f.json", {})
    with box.jail("--config", "f.json") as jail:
        for change in ("allow b.test", "allow no.ok.test", "host-port 8080", "reload --upstream-proxy 127.0.0.1:9"):
            box.prepare("sandy-net allow a.ok.test")
            assert_change_refused(box, f"sandy-net {change}")
        write(box, "f.json", allowing("b.test"))
        box.prepare("sandy-net host-port 5432; sandy-net allow '*'; sandy-net reload")
        assert [ask("connect", jail, origin, host) for host in ("b.ok.test", "b.test")] == [200, 403]

        policy("{")
        assert_change_refused(box, "sandy-net reload")
        assert [ask("connect", jail, origin, host) for host in ("b.ok.test", "b.test")] == [200, 403]
        policy({"ceiling": allowing("b.test")})
        box.prepare("sandy-net reload")
        assert [ask("connect", jail, origin, host) for host in ("b.ok.test", "b.test")] == [403, 200]


def test_a_ceiling_on_requests(box, policy, web, origins_trusted):
    policy({"ceiling": {"network": {"allowRequests": ["GET web.test/hello"]}}})
    script = "for more in https://web.test/hello https://web.test/other '-d x http://web.test/hello'; do curl -s $more; done"
    assert box.ok("--allow", "web.test", "-c", script).count(str(FILE)) == 2
    assert len(box.log(kind="http", verdict="allow")) == 1
    assert_stops(box, "--allow", "web.test", "--no-inspect", "web.test")


def test_a_ceiling_on_private_addresses(box, policy, dns):
    dns.addresses.update({"in.test": [HOST], "out.test": [HOST]})
    policy({"ceiling": {"network": {"allowPrivate": ["in.test"]}}})
    own = Origin(HOST)
    with own.socket, box.jail("--allow", f"in.test,out.test,{HOST}", "--allow-private", HOST) as jail:
        assert [ask("connect", jail, own, host) for host in ("in.test", "out.test", HOST)] == [200, 403, 403]
    assert all(str(FILE) in record["detail"] and "fix" not in record for record in box.log(verdict="deny"))


def test_ways_round_the_proxy_close_with_it(box, policy):
    with socket.create_server(str(box.home / "s"), family=socket.AF_UNIX):
        box.world.give_to_user(box.folder)
        write(box, "srt.json", {"network": {"allowUnixSockets": ["~"]}})
        ways = [["--unix-socket", "~/s"], ["--config", "srt.json"], ["--ssh-agent"], ["--host-port", "8080"], ["--trustd"],
                ["--allow", "a.test", "--upstream-proxy", "127.0.0.1:9"]]
        box.env["SSH_AUTH_SOCK"] = str(box.home / "s")
        policy({"ceiling": allowing("a.test")})
        for way in ways:
            assert_stops(box, *way)
        assert_stops(box, "--gpg-agent")
        assert_stops(box, "--device", "/dev/zero")
        assert_stops(box, "--allow", "a.test", env={"HTTPS_PROXY": "127.0.0.1:9"})
        policy({"ceiling": allowing("a.test", "127.0.0.1:9", allowUnixSockets=["~/s"], sshAgent=True, hostPorts=[8080], trustd=True)})
        box.ok(*[word for way in ways for word in way], "true")
    policy({"network": {"deniedDomains": ["*:22"]}})
    assert_stops(box, "--host-port", "22")
    box.ok("--host-port", "8080", "true")


def test_the_parent_proxy(box, policy, world):
    with world.internet():
        parent = Origin()
    address = f"{ORIGIN}:{parent.port}"
    policy({"network": {"upstreamProxy": address}})
    write(box, "f.json", {"network": {"parentProxy": {"http": "127.0.0.1:9"}}})
    for options in (["--upstream-proxy", "none"], ["--no-proxy", "a.test"], ["--config", "f.json"]):
        assert_stops(box, *options)
    assert "hunter22" not in assert_stops(box, env={"SANDY_UPSTREAM_PROXY": "me:hunter22@127.0.0.1:9"})
    variables = {"NO_PROXY": "*", "https_proxy": "127.0.0.1:9", "HTTP_PROXY": f"http://me:pw@{address}"}
    with parent.socket, box.jail("--allow", "a.test", env=variables) as jail:
        jail.connect().sendall(b"CONNECT a.test:443 HTTP/1.1\r\n\r\n")
        with parent.accept() as wire:
            head = str(wire.head())
        assert "CONNECT a.test:443" in head and "bWU6cHc=" in head


def test_a_pac_file(box, policy):
    for name in ("mine", "theirs"):
        (box.work / name).write_text(f"throw '{name}'")
    for content in ({"network": {"upstreamProxy": "parent.test"}}, {"ceiling": allowing("a.test")}, allowing(deniedDomains=["a.test"])):
        policy(content)
        assert_stops(box, "--upstream-pac", "mine")
    box.ok("--upstream-pac", "none", "true")
    policy({"network": {"upstreamPac": "theirs"}})
    assert_stops(box)
    policy({"network": {"upstreamPac": str(box.work / "theirs")}, "ceiling": allowing("a.test")})
    for options in (["--upstream-pac", "mine"], ["--upstream-pac", "none"], ["--no-proxy", "a.test"]):
        assert_stops(box, *options)
    variables = {"NO_PROXY": "*", "https_proxy": "me:pw@parent.test"}
    assert "failed: theirs" in box.ok("--allow", "a.test", "curl", "-s", "http://a.test", env=variables)


def test_a_pac_file_may_look_up_names_beyond_the_ceiling(box, policy, dns):
    (box.work / "pac").write_text("throw [isResolvable('web.test'), isResolvable('no.ok.test')]")
    policy({"network": {"upstreamPac": str(box.work / "pac"), "deniedDomains": ["no.ok.test"]}, "ceiling": allowing("a.test")})
    assert "failed: true,false" in box.ok("--allow", "a.test", "curl", "-s", "http://a.test")
    assert "no.ok.test" not in dns.asked


def test_the_jails_own_servers_are_under_no_ceiling(box, policy):
    policy({"ceiling": allowing("a.test")})
    hosts = Origin("127.0.0.2")
    with box.jail("--allow", "*", "--allow-private", "127.0.0.2") as jail:
        assert ask("connect", jail, ServerInJail(jail), "127.0.0.2") == 200
        assert ask("connect", jail, hosts, "127.0.0.2") == 403
    assert [str(FILE) in record["detail"] for record in box.log(verdict="deny")] == [True]


def test_hidden_paths_stay_hidden(box, policy):
    box.prepare("git init -q; mkdir -p ~/vault/sub/open sub; echo x | tee ~/vault/f ~/vault/sub/f ~/vault/sub/open/f .env; ln -s vault/sub ~/link")
    policy({"filesystem": {"denyRead": [f"{box.home}/vault", ".env"], "allowRead": ["~/vault/sub/open"]}})
    box.assert_refused(["grep x ~/vault/f", "grep x .env"], "--write", "~", allowed=["grep x ~/vault/sub/open/f"])
    write(box, "f.json", {"filesystem": {"allowRead": ["~/vault"]}})
    for options in (["--read", "~/vault/sub"], ["--write", "~/vault/*"], ["--read", "~/link"], ["--read", ".env"], ["--config", "f.json"]):
        assert_stops(box, *options)
    assert_stops(box, cwd=box.home / "vault/sub")
    box.assert_refused(["grep x ../.env"], "--workspace", ".", cwd=box.work / "sub")
    for shown in ({"SSL_CERT_FILE": f"{box.home}/vault/f"}, {"SSL_CERT_DIR": str(box.home / "vault/sub")}):
        box.assert_refused([f"grep x {box.home}/vault/f", f"grep x {box.home}/vault/sub/f"], "--level", "paranoid", env=shown)
    assert str(FILE) in box.outside("sandy-net explain ~/vault/f").stdout


def test_another_home_moves_no_denial(box, policy, world):
    """The account's home is the root of the test's files."""
    box.prepare("echo x >../../kept")
    policy({"filesystem": {"denyRead": [f"~/{box.folder.name}/kept"]}, "auditLog": f"~/{box.folder.name}/all.log"})
    box.assert_refused(["grep x ../../kept"])
    assert (box.folder / "all.log").exists()
    netrc = world.root / ".netrc"
    netrc.write_text("x")
    box.ok("grep", "x", netrc)
    policy({"ceiling": {"filesystem": {"read": []}}})
    assert box.run("grep", "x", netrc).returncode == 1
    netrc.unlink()


def test_protected_paths_stay_protected(box, policy):
    box.prepare("mkdir -p ci/jobs keys; touch ci/jobs/a .bashrc")
    policy({"filesystem": {"denyWrite": ["ci", "keys/*.pem"]}})
    for path in ("ci", "ci/jobs", ".", "keys/new.pem", "c?"):
        assert_stops(box, "--unprotect", path)
    result = box.run("--unprotect", ".bashrc", "--write", "ci/jobs", "-c", "echo >.bashrc && ! echo >ci/jobs/a")
    assert result.returncode == 0 and str(FILE) in result.stderr and "to allow it" not in result.stderr


def test_a_ceiling_on_files(box, policy):
    box.prepare("mkdir -p ~/cache/a ~/other ~/docs sub; ln -s ../other ~/cache/link; ln -s other ~/planted")
    policy({"ceiling": {"filesystem": {"write": ["~/cache", "~/planted"], "read": ["~/do*"], "unprotect": [".bashrc"]}}})
    write(box, "srt.json", {"filesystem": {"allowWrite": ["~/other"]}})
    for options in (["--write", "~/other"], ["--write", "~/cache/*"], ["--write", "~/planted"], ["--write", "~/docs"], ["--read", "~/other"],
                    ["--config", "srt.json"], ["--unprotect", ".zshrc"], ["--workspace", "~", "--write", "~"]):
        assert_stops(box, *options)
    assert_stops(box, "--write", ".", cwd=box.home)
    box.ok("--write", "~/cache/a", "--write", "sub", "--read", "~/docs", "--read", "~/cache", "--unprotect", ".bashrc", "touch", "../cache/a/f")
    assert (box.home / "cache/a/f").exists()


def test_single_values_can_only_be_tightened(box, policy):
    log = box.folder / "all.log"
    policy({"auditLog": str(log), "level": "standard", "env": ["SITE=a"], "network": {"inspect": True},
            "ceiling": {"limits": {"timeout": 600}, "agent": ["claude"], "network": {"ask": False}}})
    write(box, "f.json", {"network": {"inspect": False}})
    for options in (["--audit-log", "/dev/null"], ["--log-size", "64K"], ["--level", "permissive"], ["--timeout", "601"], ["--ask"],
                    ["--agent", "codex"], ["--env", "SITE=b"], ["--unset", "SITE"], ["--config", "f.json"], ["--no-inspect", "a.test"]):
        assert_stops(box, *options)
    assert ("timeout", "600") in settings(box)
    assert box.ok("--level", "paranoid", "--timeout", "60", "--agent", "claude", "printenv", "SITE") == "a\n"
    assert "paranoid" in log.read_text() and "start" in box.prepare("sandy-net log --json")


def test_no_run_without_a_jail(box, policy):
    policy({})
    assert_stops(box, "--if-unavailable", "warn", under=NO_NAMESPACES.split())
    policy({"ceiling": {"ifUnavailable": "warn"}})
    box.ok("--if-unavailable", "warn", "true", under=NO_NAMESPACES.split())


def test_every_key_can_be_bounded(box, policy):
    def keys(section, path=()):
        for name, rule in section["properties"].items():
            if "properties" in rule:
                yield from keys(rule, (*path, name))
            elif not rule.get("description", "from ").startswith(("from ", "in /etc")):
                yield (*path, name)

    unbounded = []
    for path in keys(json.loads(SCHEMA.read_text())):
        document = []
        for name in reversed(path):
            document = {name: document}
        policy({"ceiling": document})
        result = box.outside("sandy-net explain @github")
        assert result.returncode == 0 or "allows nothing" in result.stderr, result.stderr
        unbounded += [path[-1]] * bool(result.returncode)
    assert set(unbounded) == {"deniedDomains", "deniedDomainReasons", "denyRequests", "stripResponseHeaders", "denyRead", "denyWrite", "hold",
                              "groups", "unset", "denyCommands"}


@pytest.mark.parametrize("content, message", [
    ("", "policy.json:1"), ("[]", "expected an object"), ('{"ceiling": []}', "ceiling: expected an object"),
    ('{"ceiling": {"network": {"alowedDomains": []}}}', "ceiling.network.alowedDomains: unknown key; did you mean"),
    ('{"ceiling": {"network": {"allowedDomains": ["*.com"]}}}', "ceiling.network.allowedDomains: bad rule"),
    ('{"ceiling": {"network": {"allowedDomains": ["@mine"]}}}', "no group '@mine'"),
    ('{"auditLog": "all.log"}', "must start with /"), ('{"filesystem": {"denyRead": ["$HOME/x"]}}', "only ~/ is expanded"),
], ids=lambda value: value[:30])
def test_an_invalid_file_stops_the_launch(box, policy, content, message):
    write(box, "../.sandy/config.json", {"groups": {"mine": ["a.test"]}})
    policy(content)
    assert message in assert_stops(box)


@pytest.mark.parametrize("damage, repair", [
    ("chmod g+w policy.json", "chmod g-w policy.json"), ("chown {uid} policy.json", "chown 0 policy.json"), ("chmod 777 .", "chmod 1777 ."),
    ("chmod 600 policy.json", "chmod 644 policy.json"), ("chmod 700 .", "chmod 755 ."),
    ("mv policy.json kept; ln -s {box}/p policy.json", "ln -sf kept policy.json"),
    ("mv policy.json {box}/p; ln -s {box}/p policy.json", "mv {box}/p policy.json"),
])
def test_a_file_that_users_can_write_or_not_read_stops_the_launch(box, policy, damage, repair):
    policy({})
    for script, is_sound in ((damage, False), (repair, True)):
        subprocess.run(script.format(uid=box.world.uid, box=box.folder), shell=True, cwd=FILE.parent, check=True)
        box.ok("true") if is_sound else assert_stops(box)
        assert is_sound or box.outside("sandy-net proxy --listen 0").returncode == 125


def test_only_that_file_has_a_ceiling(box):
    assert not os.path.lexists(FILE), "the tests need a machine without a policy"
    write(box, "f.json", {"ceiling": {}})
    assert "ceiling: only" in assert_stops(box, "--config", "f.json")


def test_the_documented_example(box, policy):
    page = (SCHEMA.parent / "organisation.md").read_text()
    policy(page[page.index("{"):page.index("\n    }") + 6])
    assert [box.outside(f"sandy-net explain --allow '*' {host}").returncode for host in ("git.corp.example", "other.example")] == [0, 1]


def test_variables_show_nothing_beyond_the_ceiling(box, policy):
    box.prepare("mkdir ~/papers ~/.nvm; echo x | tee ~/papers/f ~/.nvm/f ~/diary")
    env = {"PATH": f"{box.home}/papers:{box.env['PATH']}", "SSL_CERT_FILE": f"{box.home}/diary"}
    reads = ["grep x ~/papers/f", "grep x ~/diary"]
    policy({"level": "private"})
    box.ok("-c", " && ".join(reads), env=env)
    policy({"level": "private", "ceiling": {"filesystem": {"read": ["~/.nvm"]}}})
    box.assert_refused(reads, allowed=["grep x ~/.nvm/f"], env=env)
    assert f"papers is not shown: the ceiling of {FILE}" in box.run("true", env=env).stderr


@pytest.mark.parametrize("level", ["standard", "private"])
def test_no_copy_is_made_of_a_hidden_file(box, policy, level):
    box.prepare("""printf '[user]\\nname = mark\\n' >~/.gitconfig; mkdir -p ~/.nvm/mark; echo 'export A=mark' >~/.bashrc
        printf 'init-author-name=mark\\n//r.test/:_authToken=0123456789abcdef\\n' >~/.npmrc""")
    policy({"filesystem": {"denyRead": ["~/.gitconfig", "~/.npmrc", "~/.bashrc", "~/.nvm"]}, "secrets": {"auto": True}})
    box.assert_refused([f"grep mark ~/{name}" for name in (".gitconfig", ".npmrc", ".bashrc")] + ["ls ~/.nvm/mark"], "--level", level)
    write(box, "f.json", {"secrets": {"auto": False}})
    assert_stops(box, "--config", "f.json")


def test_grants_can_be_bounded(box, policy):
    node = box.home / "node"
    os.mknod(node, stat.S_IFCHR, os.makedev(1, 5))  # another /dev/zero
    node.chmod(0o666)
    kept, other = socket.socketpair()
    with kept, other:
        number = str(kept.fileno())
        for ceiling, permitted, options in [
            ({"allowNamespaces": False}, {"allowNamespaces": True}, ["--allow-namespaces"]),
            ({"devices": []}, {"devices": [str(node)]}, ["--device", node]),
            ({"devices": []}, {"devices": [str(node)]}, ["--write", node]),
            ({"keepFds": []}, {"keepFds": [number]}, ["--keep-fd", number]),
            ({"allowedDomains": []}, {"allowedDomains": [], "keepFds": [number]}, ["--keep-fd", number]),
            ({"level": "private"}, {"level": "standard"}, ["--level", "standard"]),
        ]:
            policy({"ceiling": ceiling})
            assert_stops(box, *options, pass_fds=[kept.fileno()])
            policy({"ceiling": permitted})
            box.ok(*options, "true", pass_fds=[kept.fileno()])
    policy({"ceiling": {"devices": [], "allowedDomains": []}})
    assert_stops(box, "--gpu")
    assert box.prepare("sandy-net run cat <(echo piped)") == "piped\n"


def test_no_watch_can_be_forbidden(box, policy):
    for settings_that_forbid in ({"ceiling": {"noWatch": False}}, {"filesystem": {"denyWrite": ["deploy"]}},
                                 {"auditLog": str(box.home / "audit.log")}, {"record": ["changes"]}):
        policy(settings_that_forbid)
        assert_stops(box, "--no-watch")
    policy({"filesystem": {"denyWrite": ["deploy"]}, "ceiling": {"noWatch": True}})
    box.ok("--no-watch", "true")


def test_an_agent_gets_no_copy_of_hidden_settings(box, policy):
    box.prepare("mkdir ~/.claude; echo mark >~/.claude/CLAUDE.md")
    search = "--agent", "claude", "-c", "grep -rq mark $CLAUDE_CONFIG_DIR"
    for hidden, status in (([], 0), (["~/.claude"], 1), (["~/.claude/*.md"], 1)):
        policy({"filesystem": {"denyRead": hidden}})
        assert box.run(*search).returncode == status


def test_entering_stays_under_the_ceiling(box, policy):
    policy({"ceiling": {"publish": [8123], "read": ["~/tools"], "env": ["CI"]}})
    box.prepare("mkdir ~/tools ~/other")
    for port, tools, status in [(8123, "~/tools", 0), (8124, "~/tools", 125), (8123, "~/other", 125)]:
        write(box, ".devcontainer.json", {"forwardPorts": [port]})
        result = box.outside(["sandy-net", "enter", "--yes", "--tools", tools, "--", "true"])
        assert (result.returncode, str(FILE) in result.stderr) == (status, status != 0), result.stderr


def test_what_it_records_stays_on(box, policy):
    box.ok("--record", "none", "touch", "first")
    policy({"record": ["changes"]})
    box.ok("--record", "none", "touch", "second")
    assert [record["path"] for record in box.log(kind="change")] == [str(box.work / "second")] and not box.log(kind="exec")
    policy({"ceiling": {"record": ["reads"]}})
    assert [box.run("--record", value, "true").returncode for value in ("reads", "args", "none")] == [0, 125, 125]
