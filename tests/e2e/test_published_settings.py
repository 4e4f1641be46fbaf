"""Settings and lists that were written for other tools, and the limits on their size."""
import json
import os
import socket

import pytest

from box import PYTHON
from test_config import allowing, settings, write
from wire import ask

CLAUDE_SANDBOX = {
    "enabled": True, "autoAllowBashIfSandboxed": True, "allowUnsandboxedCommands": False, "excludedCommands": ["docker"],
    "filesystem": {"allowWrite": ["~/out", "/private/tmp", "/dev/null", "/dev/stdout"], "denyRead": ["./notes", "/Users/me/Library"]},
    "network": {"allowedDomains": ["a.test"], "allowUnixSockets": ["/absent/docker.sock"], "allowLocalBinding": True},
}


def connect_to(path):
    return f"""{PYTHON} -Sc 'import socket; socket.socket(socket.AF_UNIX).connect("{path}")'"""


@pytest.mark.parametrize("document", [CLAUDE_SANDBOX, {"model": "m", "env": {"A": "b"}, "hooks": {"Stop": []}, "sandbox": CLAUDE_SANDBOX}],
                         ids=["object", "file"])
def test_claude_codes_sandbox(box, document):
    box.prepare("mkdir ~/out ~/other; echo x >notes")
    write(box, "settings.json", document)
    box.assert_refused(["grep x notes", "touch ~/other/f"], "--config", "settings.json", allowed=["touch made ~/out/made", "echo >/dev/null"])
    assert (box.work / "made").exists() and (box.home / "out/made").exists()
    result = box.outside("sandy-net explain --config settings.json a.test")
    assert result.returncode == 0 and "excludedCommands is ignored" in result.stderr and "autoAllow" not in result.stderr


def test_claude_codes_permissions_and_paths(box):
    box.prepare("git init -q; mkdir -p sub/deep secrets; echo x | tee sub/deep/a.pem secrets/f notes sub/notes sub/.env kept ~/diary")
    write(box, ".claude/settings.json", {"sandbox": {"filesystem": {"denyRead": ["notes"]}}, "permissions": {
        "deny": ["Read(*.pem)", "Read(./.env)", "Read(/secrets/**)", f"Read(/{box.home}/diary)", "Edit(/kept)", "Bash(curl:*)", "WebFetch",
                 "WebFetch(domain:no.ok.test)"],
        "allow": ["WebFetch(domain:*.ok.test)", "Edit(~/**)", "Bash(ls)"], "defaultMode": "plan"}})
    options = "--config", "../.claude/settings.json"
    box.assert_refused([f"grep x {path}" for path in ("deep/a.pem", ".env", "../secrets/f", "../notes", "~/diary")] + ["echo >../kept"],
                       *options, allowed=["grep x notes", "touch ../made"], cwd=box.work / "sub")
    results = [box.outside(["sandy-net", "explain", *options, host], cwd=box.work / "sub") for host in ("a.ok.test", "no.ok.test")]
    assert [result.returncode for result in results] == [0, 1]
    assert "Edit(~/**) is ignored; list the paths in sandbox.filesystem.allowWrite" in results[0].stderr


def test_claude_codes_own_settings_start_at_its_folder(box):
    write(box, "../.claude/settings.json", {"sandbox": {"filesystem": {"allowWrite": ["."], "denyRead": [".env"]}}})
    assert settings(box, "~/.claude/settings.json") == [("write-if-present", "~/.claude/."), ("hide", "~/.claude/.env"), ("hide", ".env")]


def test_sockets_as_sandbox_runtime_lists_them(box):
    box.prepare("mkdir -p ~/run/folder/below ~/run/glob; touch ~/run/glob/plain.sock")
    run = box.home / "run"
    listeners = [socket.create_server(str(run / name), family=socket.AF_UNIX) for name in ("folder/below/s", "glob/a.sock", "glob/other")]
    box.world.give_to_user(box.folder)
    write(box, "srt.json", {"network": {"allowUnixSockets": ["/private/tmp/absent", "~/run/folder", "~/run/glob/*.sock", "~/.sandy"]}})
    box.assert_refused([connect_to(run / "glob/other")], "--config", "srt.json", grant=["--unix-socket", run / "glob/other"],
                       allowed=[connect_to(run / "folder/below/s"), connect_to(run / "glob/a.sock")])
    assert box.run("--unix-socket", "absent", "true").returncode == 125
    for listener in listeners:
        listener.close()


def test_the_remaining_keys_of_sandbox_runtime(box):
    write(box, "srt.json", {
        "default": "allow", "network": {"default": "deny", "allowPlaintextHeaderSet": False},
        "credentials": {"allowPlaintextInject": True, "envVars": [
            {"name": "WHOLE", "mode": "mask", "injectHosts": ["a.test"], "onExtractNoMatch": "deny"},
            {"name": "PART", "mode": "mask", "injectHosts": ["a.test"], "decode": "jwt", "maskClaims": ["sub"]}],
            "files": [{"path": {"path": "a*", "literal": True}, "mode": "mask", "extract": "(x)", "maskDuplicates": True}]}})
    env = {"WHOLE": "0123456789", "PART": "0123456789"}
    assert settings(box, "srt.json", env=env) == [("secret", "WHOLE=a.test"), ("hide", "a[*]"), ("unset", "PART")]
    said = box.outside("sandy-net check srt.json", env=env).stderr
    assert "srt.json: default is ignored" in said and "allowPlaintextInject is ignored" in said


def test_a_squid_list_and_stars_inside_names(box, origin):
    write(box, "squid.txt", ".ok.test   # comment\r\ndeny .no.ok.test\n")
    verdicts = {"ok.test": 200, "a.b.ok.test": 200, "took.test": 403, "no.ok.test": 403, "a.no.ok.test": 403,
                "svc.eu.cloud.test": 200, "svc.cloud.test": 403, "svc.a.b.cloud.test": 403, "api-2.cloud.test": 200}
    with box.jail("--config", "squid.txt", "--allow", "svc.*.cloud.test,api-*.cloud.test") as jail:
        assert {host: ask("connect", jail, origin, host) for host in verdicts} == verdicts


@pytest.mark.parametrize("content, message", [
    ({"sandbox": {"network": {"alowedDomains": []}}}, "sandbox.network.alowedDomains: unknown key; did you mean network.allowedDomains?"),
    ({"sandbox": {}, "network": {"deniedDomains": ["a.test"]}}, 'network: in Claude Code\'s settings this belongs inside "sandbox"'),
    ({"sandbox": {"network": {"httpProxyPort": 8080}}}, "sandbox.network.httpProxyPort: sandy-net filters by itself"),
    ({"permissions": {"deny": ["WebFetch(domain:*.com)"]}}, "permissions.deny: bad rule"),
    ({"filesystem": {"allowWrite": ["$TMPDIR"]}}, "filesystem.allowWrite: $TMPDIR: only ~/ is expanded"),
    ("# a blocklist\n0.0.0.0 ads.test\n", ":2: this is a line of a hosts file"),
], ids=lambda value: str(value)[:30])
def test_what_cannot_be_honoured_names_the_key(box, content, message):
    write(box, "settings", content)
    result = box.run("--config", "settings", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and message in result.stderr


@pytest.mark.parametrize("make, message", [
    (lambda: '{"ripgrep": {"args": [' + "{}," * 5_000_000 + "{}]}}", "more than 210,000 values"),
    (lambda: json.dumps(allowing("a " * 1_000_000)), "more than 200,000 entries"),
    (lambda: json.dumps({"groups": {"g": ["a.test"] * 1000}, **allowing("@g " * 1000)}), "more than 200,000 entries"),
    (lambda: json.dumps({"filesystem": {"denyRead": ["x"] * 10_001}}), "filesystem.denyRead: more than 10,000 entries"),
    (lambda: json.dumps({"secrets": {"hosts": ["V" * 1_000_000 + "=" + "a," * 100_000]}}), "more than 48 MiB"),
], ids=["objects", "words", "groups", "paths", "long"])
def test_a_huge_file_is_refused_in_little_memory(box, make, message):
    write(box, "huge", make())
    # A sanitizer reserves terabytes, so there only the message is checked.
    limit = [] if "sanitize" in os.environ["SANDY_BUILD"] else ["prlimit", f"--data={200 << 20}"]
    result = box.run("--config", "huge", "true", under=limit)
    assert result.returncode == 125 and message in result.stderr, result.stderr[:300]


def test_a_long_blocklist_loads_whole(box):
    write(box, "list", "*\n" + "".join(f"deny h{number}.test\n" for number in range(210_000)))
    assert box.ok("--config", "list", "curl", "-so", "/dev/null", "-w", "%{http_code}", "http://h209999.test/") == "403"
    assert box.log(host="h209999.test")[0]["rule"] == "h209999.test"


def test_spaces_and_marks_that_editors_leave(box, origin):
    box.prepare("echo x >notes")
    write(box, "f.json", {"filesystem": {"denyRead": [" notes "]}})
    write(box, "../token", "\ufeff0123456789 \r\n \r\n")
    box.assert_refused(["grep x notes"], "--config", "f.json", "--secret", "T=a.test", "--secret-file", "T=~/token", allowed=["test ${#T} = 10"])
    write(box, "lines", "\ufeff" + json.dumps(allowing("a.test")) + "\r\n")
    with open(box.work / "lines") as lines, box.jail("--control-fd", lines.fileno(), pass_fds=[lines.fileno()]) as jail:
        assert ask("connect", jail, origin, "a.test") == 200


def test_a_hidden_root_with_the_system_reopened(box):
    box.prepare("echo x >~/diary")
    write(box, "srt.json", {"filesystem": {"denyRead": ["/"], "allowRead": [".", "/usr", "/bin", "/lib", "/lib64", "/etc"],
                                           "allowWrite": [".", "~/.sandy"]}})
    box.assert_refused(["grep x ~/diary"], "--config", "srt.json", allowed=["/bin/sh -c 'touch made'"])
