"""The Seatbelt profile, evaluated against the tables of the tests for Linux."""
import json
import re
from pathlib import Path

import pytest

from seatbelt import Profile, on_a_mac
from test_levels import SOURCE, published_credentials
from test_protection import FILES, make


def print_profile(box, *options, **more):
    return box.outside(["sandy-net", "profile", "--os", "macos", *options], **more)


def profile(box, *options, **more):
    result = print_profile(box, *options, **more)
    assert result.returncode == 0, result.stderr
    return Profile(result.stdout)


def credentials_of_macos():
    return (SOURCE / "docs/macos.md").read_text().split("```")[1].strip().splitlines()


def test_only_the_workspace_and_grants_can_be_written(box):
    box.prepare("mkdir ~/granted ~/granted2 ~/project2")
    rules = profile(box, "--write", "~/granted")
    writable = [box.work / "new", box.work / "a/b/c", box.home / "granted/x", "/dev/null"]
    others = [box.home / "x", box.home / ".zshrc", box.home / "granted2/x", box.home / "project2/x",
              "/etc/hosts", "/usr/bin/x", "/tmp/x", "/dev/disk0"]
    assert [path for path in writable + others if rules.writes(path)] == writable
    assert rules.reads("/etc/hosts") and rules.reads(box.home / "x") and not rules.reads("/tmp/x") and not rules.reads("/var/folders/x")
    assert not rules.reads("/dev/ttys001")


def test_credentials_are_hidden(box):
    table = (SOURCE / "jail/darwin/backend.c").read_text().partition("credentials[] = {")[2].partition("};")[0]
    assert re.findall(r'"(.+?)"', table) == credentials_of_macos()
    box.prepare("mkdir ~/.ssh ~/.claude.json'*' ~/'.*history*'; touch ~/.ssh/{known_hosts,key}; ln -s ~/.ssh link")
    rules = profile(box)
    paths = [box.home / name / below for name in published_credentials() + credentials_of_macos() for below in ("", "key")]
    assert not [path for path in [*paths, box.work / "link/key"] if rules.reads(path) or rules.writes(path)]
    assert rules.reads(box.home / ".ssh/known_hosts") and profile(box, "--read", "~/.ssh").reads(box.home / ".ssh/key")


def test_the_private_level_is_refused_by_name(box):
    result = box.outside("sandy-net profile --os macos --level private")
    assert result.returncode == 125 and "--level private is not available" in result.stderr


def test_existing_files_are_protected_and_pinned(box):
    box.prepare("git init -q")
    paths = FILES + ["a/b/c/.envrc", "a/.claude/settings.x.json", ".git/hooks/pre-commit"]
    make(box, *paths, ".claude/notes")
    rules = profile(box)
    assert not [path for path in paths + [".git/config", ".git/hooks/new"] if rules.writes(box.work / path) or not rules.reads(box.work / path)]
    assert not [path for path in paths + ["a", "a/b", ".claude", ".git", ""] if rules.renames(box.work / path)]
    assert rules.writes(box.work / ".claude/notes") and rules.writes(box.work / ".git/index") and rules.renames(box.work / "a/other")


def test_absent_files_are_protected_in_any_spelling(box):
    rules = profile(box, "--hide", "later")
    assert not [name for name in FILES + [name.upper() for name in FILES] + ["later", "LaTeR/x"] if rules.writes(box.work / name)]
    assert rules.writes(box.work / "xbashrc") and rules.writes(box.work / ".bashrc2") and not rules.reads(box.work / "Later")
    assert profile(box, "--unprotect", ".envrc").writes(box.work / ".envrc")


@pytest.mark.parametrize("name", ['a") (allow default) ("', "back\\slash\\", "dot.star*[x]+(y)|$^{1}?", "caf\u00e9 ;x", "new\nline"])
def test_a_path_is_only_a_path(box, name):
    (box.home / name).mkdir()
    box.world.give_to_user(box.home)
    rules = profile(box, cwd=box.home / name)
    assert rules.writes(box.home / name / "file") and not rules.writes(box.home / name / ".envrc")
    assert not rules.writes(box.home / "file") and not rules.allows("network-outbound", "tcp example.test:443")


def test_paranoid(box):
    rules = profile(box, "--level", "paranoid")
    assert rules.reads("/usr/bin/true") and rules.writes(box.work / "x")
    assert not [path for path in (box.home / "x", "/Users/other/x", "/Volumes/disk", "/System/Volumes/Data/Users") if rules.reads(path)]


def test_the_network_is_the_proxy_and_the_grants(box):
    box.prepare("python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"../granted\")'")
    rules = profile(box, "--allow", "example.test", "--host-port", "5432", "--publish", "8080", "--unix-socket", "~/granted")
    open_ports = [port for port in [*range(1, 10000), 61079, 61080] if rules.allows("network-outbound", f"tcp localhost:{port}")]
    assert open_ports == [5432, 8080, 61080] and rules.allows("network-outbound", on_a_mac(box.home / "granted"))
    closed = ["tcp example.test:443", "udp localhost:53", "udp localhost:61080", "/private/var/run/mDNSResponder", "/private/var/run/docker.sock"]
    assert not [subject for subject in closed if rules.allows("network-outbound", subject)]
    assert [port for port in open_ports if rules.allows("network-bind", f"tcp localhost:{port}")] == [8080]


def test_services_that_lead_out_are_closed(box):
    rules = profile(box)
    services = ["coreservices.launchservicesd", "dnssd.service", "trustd.agent", "SecurityServer", "pasteboard.1", "coreservices.appleevents"]
    assert not [name for name in services if rules.allows("mach-lookup", f"com.apple.{name}")]
    assert not [name for name in ("appleevent-send", "lsopen", "job-creation", "signal", "process-info-pidinfo") if rules.allows(name, "others")]
    assert rules.allows("mach-lookup", "com.apple.system.opendirectoryd.libinfo") and not rules.allows("system-fcntl", "80")
    assert not rules.allows("file-ioctl", str(0x80017472))  # TIOCSTI


@pytest.mark.parametrize("settings, options, is_open", [
    ({}, [], False), ({}, ["--trustd"], True), ({"network": {"trustd": True}}, [], True),
    ({"enableWeakerNetworkIsolation": True}, [], True), ({"enableWeakerNetworkIsolation": False}, [], False)])
def test_trustd_is_opened_on_request_and_with_a_warning(box, settings, options, is_open):
    (box.work / "settings.json").write_text(json.dumps(settings))
    result = print_profile(box, "--config", "settings.json", *options)
    rules = Profile(result.stdout)
    assert rules.allows("mach-lookup", "com.apple.trustd.agent") == ("past the proxy" in result.stderr) == is_open
    assert not rules.allows("mach-lookup", "com.apple.SecurityServer")


def test_trustd_changes_nothing_on_linux(box):
    with_it, without = box.run("--trustd", "env"), box.run("env")
    assert (with_it.returncode, with_it.stderr, with_it.stdout) == (0, "", without.stdout) and "SSL_CERT_FILE" not in without.stdout


def test_sysctls_that_runtimes_need(box):
    rules = profile(box)
    needed = ["kern.sysv.semmns", "kern.grade_cputype", "kern.proc.pid.123", "kern.proc.pgrp.123", "hw.ncpu"]
    names = needed + ["kern.procargs2", "kern.proc.all", "kern.proc.uid.501", "kern.bootargs"]
    assert [name for name in names if rules.allows("sysctl-read", name)] == needed
    assert [name for name in names if rules.allows("sysctl-write", name)] == ["kern.grade_cputype"]


def test_the_only_shared_memory_is_that_of_openmp(box):
    rules = profile(box)
    names = ["/__KMP_REGISTERED_LIB_123", "/__KMP_REGISTERED_LIB_123x", "/x/__KMP_REGISTERED_LIB_123", "/PostgreSQL.123"]
    for operation in ("write-create", "read-data", "write-unlink"):
        assert [name for name in names if rules.allows(f"ipc-posix-shm-{operation}", name)] == names[:1]


def connects(rules, path):
    return rules.allows("network-outbound", on_a_mac(path))


def test_sockets_work_in_the_workspace_but_those_of_the_host_do_not(box):
    box.prepare("git init -q; mkdir run docs ~/granted; python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind(\"run/host\")'")
    rules = profile(box, "--write", "~/granted", "--hide", "hidden", "--read", "docs")
    own = [box.work / "new", box.work / "run/new"]
    others = [box.work / name for name in ("run/host", "hidden/new", "docs/new", ".git/fsmonitor--daemon.ipc", "../granted/new", "../project2")]
    assert [path for path in own + others if connects(rules, path)] == own
    assert [path for path in own + others[-2:] if rules.allows("network-bind", on_a_mac(path))] == own
    assert not rules.renames(box.work / "run/host") and not rules.renames(box.work / "run") and rules.renames(box.work / "run/new")
    assert connects(profile(box, "--unix-socket", "run/host"), box.work / "run/host")


def test_some_workspaces_get_no_sockets(box):
    (box.work / "read-only.json").write_text(json.dumps({"filesystem": {"allowWrite": []}}))
    assert connects(profile(box), box.work / "new") and connects(profile(box, "--write", "."), box.work / "new")
    assert not connects(profile(box, "--level", "paranoid"), box.work / "new")
    assert not connects(profile(box, "--config", "read-only.json"), box.work / "new")
    for folder in (box.home, Path("/var/tmp")):
        rules = profile(box, "--write", ".", cwd=folder)
        assert rules.writes(folder / "new") and not connects(rules, folder / "new")


@pytest.mark.parametrize("option", [["--overlay"], ["--memory", "1G"], ["--cpus", "1"], ["--pids", "9"], ["--publish", "1:2"],
                                    ["--allow-namespaces"], ["--device", "x"], ["--gpu"], ["--gpg-agent"], ["--keep-fd", "3"]], ids=" ".join)
def test_options_without_an_equivalent_are_refused_by_name(box, option):
    result = print_profile(box, *option)
    assert (result.returncode, result.stdout) == (125, "") and option[0] in result.stderr and "macOS" in result.stderr
