"""The commands, options, variables, keys, exit codes and JSON output of earlier releases still work.

What there is to test comes from the release's own help and schema. The tables only supply example values.
"""
import json
import re
from collections import namedtuple

import pytest

from releases import PER_RUN, WORDING, json_lines, keeps
from web import issue

Option = namedtuple("Option", "name placeholder default variable")
OPTION = re.compile(r"^  (--[a-z-]+)(?:\[=(\S+)\]| (\S+))?.*?(?:\(default (\S+)\))?$(?:\n +also \$(\w+))?", re.M)

# By option, or else by the placeholder that the help shows.
EXAMPLES = {
    "RULES": "a.test,*.b.test:443", "CIDR|NAME": "10.0.0.0/8", "SECONDS": "2.5", "N": "7", "N[:JAILPORT]": "8000:3000",
    "URL|none": "http://parent.test:3128", "LIST": "a.test", "FILE": "file", "RULE": "GET,HEAD a.test/x/**", "PATH": "folder",
    "VAR=RULES": "TOKEN=a.test", "VAR=FILE": "TOKEN=file", "VAR=CMD": "TOKEN=cat file", "VAR[=VALUE]": "A=b", "VAR": "A",
    "SIZE": "512M", "LEVEL": "paranoid", "fail|warn": "warn", "NAME": "claude", "net,file": "net", "[ADDR:]PORT": "127.0.0.1:3129",
    "TOKEN": "sixteen-or-more-bytes", "TIME": "2h", "GLOB": "*.test", "KIND": "net", "ID|last": "last", "PAGE": "page.html", "METHOD": "POST",
    "--os": "macos", "--config": "given.json", "--upstream-ca": "ca.pem", "--ca-cert": "ca.pem", "--ca-key": "ca.key",
    "--unix-socket": "fifo",
}
NEEDED_BY = {
    "--ca-cert": ["--ca-key=ca.key"], "--ca-key": ["--ca-cert=ca.pem"],
    "--secret-file": ["--secret=TOKEN=a.test"], "--secret-command": ["--secret=TOKEN=a.test"],
}


def help_of(box, release, *command):
    return box.prepare(" ".join(["sandy-net", *command, "--help"]), env=release.env if release else {})


def commands_of(box, release):
    commands = re.findall(r"(?m)^  ([a-z-]+) ", help_of(box, release))
    assert "run" in commands
    return commands


def options_of(box, release, command):
    text = help_of(box, release, command)
    options = [Option(name, optional or required, default, variable) for name, optional, required, default, variable in OPTION.findall(text)]
    assert len(options) == text.count("\n  --")
    return options


def example_of(option):
    return EXAMPLES.get(option.name) or EXAMPLES[option.placeholder]


def with_example(option):
    return f"{option.name}={example_of(option)}" if option.placeholder else option.name


def assert_same_json(box, old, words, env=(), changing=WORDING, statuses=(0,)):
    command = ["sh", "-c", 'exec sandy-net "$@" 7</dev/null', "sh", *words]  # 7 is for --control-fd
    before, now = box.outside(command, env={**dict(env), **old.env}), box.outside(command, env=env)
    assert before.returncode in statuses and before.stdout, (words, before.stderr)
    assert now.returncode == before.returncode, (words, now.stderr)
    assert keeps(json_lines(now.stdout), json_lines(before.stdout), changing), f"{words}\nbefore: {before.stdout}\nnow: {now.stdout}"
    return json_lines(now.stdout)


@pytest.fixture
def example_files(box):
    issue(box.work, "ca", "-addext", "keyUsage=keyCertSign", key="ec")
    box.world.give_to_user(box.work)
    box.prepare("""mkdir folder; mkfifo fifo; echo sixteen-or-more-bytes >file; echo '{"quiet": true}' >given.json""")
    box.env.update(TOKEN="sixteen-or-more-bytes", SSH_AUTH_SOCK=box.work / "fifo")


def test_every_command_takes_its_options(box, old):
    """With --help, a command checks its options and does nothing."""
    assert box.outside("sandy-net run --no-such-option --help").returncode == 125
    assert set(commands_of(box, old)) <= set(commands_of(box, None))
    for command in commands_of(box, old):
        options = options_of(box, old, command)
        result = box.outside(["sandy-net", command, *map(with_example, options), "-h"])
        assert result.returncode == 0, (command, result.stderr)
        listed = {(option.name, option.default, option.variable) for option in options_of(box, None, command)}
        assert {(option.name, option.default, option.variable) for option in options} <= listed, command


def test_every_option_and_variable_of_run_gives_the_same_settings(box, old, example_files):
    for option in options_of(box, old, "run"):
        check = ["check", "--json", *NEEDED_BY.get(option.name, [])]
        report, = assert_same_json(box, old, [*check, with_example(option)], changing={"warnings"})
        assert option.name in [setting["source"] for setting in report["settings"]]
        if option.variable:
            report, = assert_same_json(box, old, check, env={option.variable: example_of(option)}, changing={"warnings"})
            assert option.variable in str(report["settings"])


def test_the_variables_of_the_proxy(box, old, web):
    variables = {option.variable for option in options_of(box, old, "proxy")} - {option.variable for option in options_of(box, old, "run")}
    assert variables == {"SANDY_PROXY_TOKEN"}, "add the others to this test"
    proxy = box.spawn(["sandy-net", "proxy", "--listen", "0", "--allow", "web.test"], env={"SANDY_PROXY_TOKEN": "sixteen-or-more-bytes"})
    address = proxy.stderr.readline().split()[-1]
    fetch = "curl -so /dev/null -w '%{http_code} ' http://web.test/hello -x"
    assert box.prepare(f"{fetch} me:sixteen-or-more-bytes@{address}; {fetch} {address}") == "200 407 "


@pytest.mark.parametrize("options", ["", "--inspect --agent claude --level paranoid"])
def test_the_variables_that_a_workload_gets(box, old, options):
    def variables(env):
        return set(box.prepare(f"sandy-net run {options} env -u PATH -u _", env=env).splitlines())

    before = variables(old.env)
    assert any(line.startswith("https_proxy=") for line in before) and before <= variables({})


# By key, or else by type.
KEY_EXAMPLES = {
    "array": ["a.test"], "boolean": True, "object": {}, "number": 7, "string": "file",
    "allowPrivate": ["10.0.0.0/8"], "hostPorts": [5432], "publish": ["8000:3000"], "deniedResolvedAddresses": ["10.0.0.0/8"],
    "upstreamProxy": "parent.test:1", "http": "parent.test:2", "https": "parent.test:3", "upstreamCa": "ca.pem",
    "caCert": "ca.pem", "caKey": "ca.key", "allowRequests": ["GET a.test/x"], "denyRequests": ["PUT a.test"],
    "stripResponseHeaders": ["set-cookie"], "groups": {"mine": ["a.test"]}, "deniedDomainReasons": {"a.test": "ask Sam"},
    "token": "sixteen-or-more-bytes", "hosts": ["TOKEN=a.test"], "secrets.files": ["TOKEN=file"], "commands": ["TOKEN=cat file"],
    "memory": "512M", "logSize": "1M", "level": "paranoid", "ifUnavailable": "warn", "agent": "codex", "env": ["A=b"], "unset": ["A"],
    "default": "deny", "failOnDeny": "net", "envVars": [{"name": "TOKEN", "mode": "deny"}],
    "credentials.files": [{"path": "file", "mode": "deny"}], "ambiguousRequestTarget": "refuse", "allowUnixSockets": ["fifo"],
    "write": ["folder"], "read": ["file"], "noInspect": ["b.test"],
}
KEYS_ALWAYS_REFUSED = {"httpProxyPort", "socksProxyPort", "mitmProxy"}


def example_config(section, path=""):
    config = {}
    for key, rule in section["properties"].items():
        kind = rule["type"] if isinstance(rule["type"], str) else rule["type"][-1]
        if "properties" in rule:
            config[key] = example_config(rule, f"{path}{key}.")
        elif key not in KEYS_ALWAYS_REFUSED:
            config[key] = next(KEY_EXAMPLES[name] for name in (path + key, key, kind) if name in KEY_EXAMPLES)
    return config


def test_the_schema_only_grows(box, old):
    before, now = (json.loads(box.prepare("sandy-net check --schema", env=env)) for env in (old.env, {}))

    def accepted(rule, path):
        kinds = rule.get("type", [])
        inner = {**rule.get("properties", {}), **({"[]": rule["items"]} if "items" in rule else {})}
        return {(path, kind) for kind in ([kinds] if isinstance(kinds, str) else kinds)}.union(
            *(accepted(part, f"{path}.{key}") for key, part in inner.items()))

    assert (".network.allowedDomains.[]", "string") in accepted(before, "") <= accepted(now, "")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_configuration_with_every_key_gives_the_same_settings(box, old, example_files, encoding):
    config = example_config(json.loads(box.prepare("sandy-net check --schema", env=old.env)))
    (box.work / "all.json").write_text(json.dumps(config), encoding)
    report, = assert_same_json(box, old, ["check", "--json", "all.json"], changing={"warnings"})
    assert len(report["settings"]) > 40


@pytest.mark.parametrize("status, script", [
    (0, "sandy-net --version && sandy-net help && sandy-net -h && sandy-net run -- true"),
    (42, "sandy-net run -c 'exit 42'"), (143, "sandy-net run -c 'kill $$'"),
    (123, "sandy-net run --fail-on-deny curl -s http://denied.test"), (124, "sandy-net run --timeout 0.01 sleep 60"),
    (125, "sandy-net run --no-such-option"), (125, "sandy-net no-such-command"), (125, "sandy-net stop"),
    (126, "sandy-net run /etc/hosts"), (127, "sandy-net run no-such-command"),
    (1, "sandy-net explain denied.test"), (125, "sandy-net check absent.json"), (125, "sandy-net log --verify /dev/null"),
    (1, "sandy-net run --audit-log log true && sed -i s/standard/paranoid/ log && sandy-net log --verify log"),
    (1, "sandy-net run --overlay touch file && echo mine >file && sandy-net apply"),
    (1, "without unshare/EPERM mount/EPERM -- sandy-net doctor"),
    (0, "sandy-net init --yes && sandy-net trust --yes && sandy-net run true && sandy-net report -o page && test -s page"),
    (0, "sandy-net profile --os macos | grep -q 'deny default'"),
])
def test_exit_status(box, old, status, script):
    for name, env in (("before", old.env), ("now", {})):
        result = box.outside(f"mkdir {name}; cd {name}; {script}", env=env)
        assert result.returncode == status, (name, result.stderr)


# By command. Those of a running jail are in test_compatibility_control.py.
JSON_EXAMPLES = {
    "check": ["--allow @github"],
    "explain": ["", "@github", "a.test", "a.test --allow *.ok.test,a.test", "localhost --allow *", "./file", "./.git/hooks/x", "/usr", "~/.ssh/key",
                "https://a.test/x --method POST --allow a.test --inspect"],
    "diff": [""],
    "log": ["", "--summary", "--denied --run last --kind net --host *.test --since 1h", "--verify edited.log"],
    "learn": [""],
    "ca": ["show"],
    "doctor": ["web.test"],
    "ps": [], "ask": [],
}


def test_json_output(box, old, web):
    with_json = [command for command in commands_of(box, old) if "\n  --json " in help_of(box, old, command)]
    box.prepare("""git init -q; echo old | tee edited removed; sandy-net ca init
        sandy-net run --overlay --allow web.test -c 'curl -s web.test/hello denied.test; touch /usr/x added; echo >edited; rm removed'
        sed s/denied.test/others.test/ ~/.sandy/sandboxes/*/audit.log >edited.log""", env=old.env)
    for command in with_json:
        wording = WORDING | {"check": {"warnings"}, "doctor": {"fix"}}.get(command, set())
        for words in JSON_EXAMPLES[command]:
            assert_same_json(box, old, [command, "--json", *words.split()], changing=wording, statuses=(0, 1))
    assert box.prepare("sandy-net log --csv").startswith(box.prepare("sandy-net log --csv", env=old.env).partition("\n")[0])


def test_records_keep_their_fields(box, old, web, origins_trusted):
    script = """curl -s https://web.test/hello; curl -s -X PUT https://web.test/hello; curl -s http://denied.test; curl -s http://web.test:9
        getent hosts unknown.test; touch /usr/x; exit 3"""
    logs = []
    for env in (old.env, {}):
        box.run("--audit-log", "../log", "--inspect", "--allow", "web.test", "--deny-request", "PUT web.test", "-c", script, env=env)
        logs.append(json_lines(box.prepare("cat ../log; rm ../log")))
    before, now = logs
    assert {record["kind"] for record in before} == {"run", "net", "http", "dns", "file"}
    changing = WORDING | PER_RUN | {"bytes_up", "bytes_down", "addr"}
    assert [record for record in before if not keeps(now, [record], changing)] == []
