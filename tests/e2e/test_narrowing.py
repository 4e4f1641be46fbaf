"""`exec` with options that take something away."""
import subprocess

import pytest

from box import PYTHON, finish
from calls import Background, denied
from kernels import MOUNTS_ONLY, NO_NOTIFICATION, with_and_without_landlock
from world import wait_for

GET = "curl -sf {}/hello"
DIRECT = "curl -sf --noproxy '*' {}/hello"
SOCKS = "curl -sf -x socks5h://127.0.0.1:61080 {}/hello"
SERVERS = f"""exec {PYTHON} -c '
import os, socket, sys
servers = [socket.create_server(("127.0.0.1", 7000))]
for name in ("/tmp/sibling.sock", "sibling.sock", "\\0sibling"):
    servers.append(socket.socket(socket.AF_UNIX))
    servers[-1].bind(name)
    servers[-1].listen()
os.system("ipcmk -M 4096 >/dev/null")
terminal = os.openpty()
print(os.getpid(), flush=True)
sys.stdin.read()'"""


def connect(name):
    return f"""{PYTHON} -Sc 'import socket; socket.socket(socket.AF_UNIX).connect("{name}")'"""


def test_the_network_is_what_both_allow(box, web):
    with Background(box, "--allow", "a.test,b.test,c.test") as jail:
        through_every_door = [door.format("b.test") for door in (GET, DIRECT, SOCKS)] + ["getent hosts b.test"]
        jail.assert_narrows(through_every_door, "--allow", "a.test", allowed=[GET.format("a.test"), DIRECT.format("a.test")])
        jail.assert_narrows(through_every_door, "--deny", "b.test", allowed=[GET.format("c.test")])
        jail.assert_narrows([GET.format("a.test"), *through_every_door], "--no-network")
        for wider in ("*", "web.test"):
            report = jail.run("--allow", wider, "-c", GET.format("web.test")).report
            assert report["status"] and report["denials"][0]["detail"] == "not on the allowlist"
        [denial] = jail.run("--no-network", "-c", GET.format("a.test")).report["denials"]
        assert (denial["detail"], denial["exe"]) == ("not on this command's own allowlist", "/usr/bin/curl")
        assert "contradict" in jail.run("--no-network", "--allow", "a.test", "true").report["error"]


def test_a_rule_on_addresses_and_a_group(box, web):
    box.prepare("""echo '{"groups": {"mine": ["a.test"]}}' >../groups.json""")
    with Background(box, "--allow", "a.test,b.test", "--config", "../groups.json") as jail:
        jail.assert_narrows([GET.format("a.test")], "--deny", "0.0.0.0/0,::/0")
        jail.assert_narrows([GET.format("b.test")], "--allow", "@mine", allowed=[GET.format("a.test")])
        assert "no group '@other'" in jail.run("--allow", "@other", "true").report["error"]


def test_live_changes_hold_for_a_running_call(box, web):
    with Background(box) as jail:
        call = jail.start("while read host; do curl -so /dev/null -w '%{http_code}\\n' $host/hello; done", "--allow", "a.test", stdin=subprocess.PIPE)

        def status_of(host):
            print(host, file=call.stdin, flush=True)
            return call.stdout.readline().strip()

        assert status_of("a.test") == "403"
        box.prepare("sandy-net allow a.test b.test")
        assert (status_of("a.test"), status_of("b.test")) == ("200", "403")
        box.prepare("sandy-net deny a.test")
        assert status_of("a.test") == "403"


def test_inspection_and_secrets_hold(box, web, origins_trusted):
    box.env["KEY"] = "the-real-value"
    with Background(box, "--allow", "web.test,b.test", "--secret", "KEY=web.test", "--deny-request", "* web.test/private") as jail:
        script = 'echo $KEY; curl -sf -H "Authorization: $KEY" https://web.test/hello; curl -s https://web.test/private https://b.test/hello'
        result = jail.run("--allow", "web.test", "-c", script)
        assert "the-real-value" not in result.stdout
        assert [(record["kind"], record["host"]) for record in result.report["denials"]] == [("http", "web.test"), ("net", "b.test")]
    assert box.log(kind="http", path="/hello", status=200, call=result.report["call"])


@with_and_without_landlock
def test_a_sibling_is_out_of_reach(box, kernel):
    with Background(box, under=kernel) as jail:
        sibling = jail.start(SERVERS, stdin=subprocess.PIPE)
        pid = int(sibling.stdout.readline())
        own = SERVERS.replace("sibling", "own").replace("sys.stdin.read()", 'socket.socket(socket.AF_UNIX).connect("own.sock")')
        jail.assert_narrows([
            "bash -c ': </dev/tcp/127.0.0.1/7000'",
            "curl -sm 1 --noproxy '' -x $http_proxy 127.0.0.1:7000; [ $? = 28 ]",
            connect("/tmp/sibling.sock"), connect("sibling.sock"), connect("\\0sibling"),
            f"grep -a sibling.sock /proc/{pid}/cmdline", f"ls /proc/{pid}/fd/6", "ipcs -m | grep 4096", "ls /dev/pts/0",
        ], "--deny", "other.test", allowed=[own])
        assert jail.ok("kill -9 -1; ls /proc/1/fd /proc/1/root/ 2>&1 | grep -c denied", "--no-network") == "2\n"
        assert finish(sibling).returncode == 0


def test_grants_go_with_the_network(box):
    server = box.spawn(["bash", "-c", f"cd ~; {SERVERS.replace('/tmp/', 'other-').replace('ipcmk', 'true')}"], stdin=subprocess.PIPE)
    assert server.stdout.readline()
    ways = ["bash -c ': </dev/tcp/127.0.0.1/7000'", connect(box.home / "sibling.sock")]
    with Background(box, "--host-port", "7000", "--unix-socket", "~/sibling.sock") as jail:
        jail.assert_narrows(ways, "--no-network")
        jail.assert_narrows(ways[:1], "--allow", "a.test", allowed=ways[1:])
        jail.assert_narrows(["touch file"], "--read-only", allowed=ways)


PROJECT = "git init -q; mkdir -p src/deep out; for file in file src/deep/code src/secret out/old; do echo content >$file; done"
WRITES = ["touch new", "echo more >>file", "chmod +x file", "touch -d 2001-01-01 file", "truncate -s 3 file",
          "mkdir folder", "rm src/deep/code", "touch ~/new"]


@with_and_without_landlock
def test_read_only(box, kernel):
    box.prepare(PROJECT)
    with Background(box, under=kernel) as jail:
        jail.ok("echo shared >/tmp/shared")
        jail.assert_narrows(WRITES, "--read-only", allowed=["cat file", "git status", "mkdir -p src", "grep shared /tmp/shared",
                                                            "echo own >/tmp/shared", "touch /tmp/own /dev/shm/own", "echo >/dev/null"])
        assert jail.ok("cat /tmp/shared; ls /tmp/own /dev/shm/own 2>/dev/null; true") == "shared\n"
        [denial] = jail.run("--read-only", "touch", "out/new").report["denials"]
        assert (denial["reason"], denial["fix"]) == ("read-only", "--write out")


@with_and_without_landlock
def test_write_keeps_only_what_it_names(box, kernel):
    box.prepare(f"{PROJECT}; ln -s .. out/up")
    with Background(box, under=kernel) as jail:
        jail.assert_narrows([*WRITES, "touch out/up/through", "ln file out/link"], "--write", "out", allowed=["touch out/new", "rm out/old"])
        assert (box.work / "out/new").exists()
        assert jail.run("--write", "/", "touch", ".git/hooks/pre-commit").report["denials"][0]["reason"] == "protected"
        for path, error in (("/usr", "--write /usr asks for more"), ("absent", "absent: No such file")):
            report = jail.run("--write", path, "true").report
            assert not report["started"] and error in report["error"]


def test_the_mounts_alone_are_the_barrier(box):
    """Without notification, this kernel's Landlock still keeps the sockets apart; without both, nothing does."""
    box.prepare(PROJECT)
    with Background(box, under=MOUNTS_ONLY) as jail:
        assert "not available on this machine" in jail.run("--read-only", "true").report["error"]
        jail.ok("true")
    with Background(box, under=NO_NOTIFICATION) as jail:
        if "not available on this machine" in jail.run("--read-only", "true").stderr:
            pytest.skip("this kernel's Landlock has no rules for sockets")
        jail.assert_narrows(["echo more >>src/deep/code", "mv src/deep src/moved && mv src/moved src/deep"], "--protect", "src/deep/code")
        jail.assert_narrows(WRITES, "--read-only")


@with_and_without_landlock
def test_hide_and_protect(box, kernel):
    box.prepare(f"{PROJECT}; ln -s src/secret link; echo content >out/a.key")
    with Background(box, under=kernel) as jail:
        jail.assert_narrows(["grep content src/secret", "grep content link", "grep content out/a.key", "echo more >>src/deep/code",
                             "touch absent", "mv src moved && mv moved src"],
                            "--hide", "link", "--hide", "**/*.key", "--protect", "src/deep", "--protect", "absent",
                            allowed=["grep content src/deep/code", "touch src/new", f"{PYTHON} -Sc 'import os; os.rename(\"src/new\", \"out/new\")'"])
        assert denied(jail.run("--protect", "src", "touch", "src/other").report, "reason") == ["protected"]
        assert "use --read-only" in jail.run("--protect", "/", "true").report["error"]


def test_covers_come_back_when_files_are_replaced(box):
    box.prepare(f"{PROJECT}; echo content >src/token")
    with Background(box, "--hide", "src/token") as jail:
        call = jail.start("while read file; do grep -c content $file; done", "--hide", "file", "--protect", "src", stdin=subprocess.PIPE)

        def is_readable(file):
            print(file, file=call.stdin, flush=True)
            return call.stdout.readline() == "1\n"

        assert [is_readable(file) for file in ("src/secret", "src/token", "file")] == [True, False, False]
        for file in ("src/token", "file"):
            box.prepare(f"echo content >saved; mv saved {file}")
            wait_for(lambda file=file: not is_readable(file), f"{file} to be covered again")


@with_and_without_landlock
def test_held_files_stay_held(box, kernel):
    box.prepare(f"{PROJECT}; mkdir .vscode; for file in .envrc out/.envrc .vscode/settings.json; do echo content >$file; done")
    with Background(box, under=kernel) as jail:
        reader = jail.start_ready("echo ready; read go; cat .envrc; echo reader >>.envrc; chmod +x .envrc; rm .envrc",
                                  "--read-only", stdin=subprocess.PIPE)
        jail.ok("echo narrowed >>.envrc; echo new >.mcp.json; echo more >>.vscode/settings.json; git config user.name Narrowed", "--no-network")
        jail.ok("echo part >>out/.envrc", "--write", "out")
        assert finish(reader, "\n").stdout == "content\nnarrowed\n"
        assert jail.ok("cat .envrc out/.envrc .mcp.json; test ! -x .envrc").split() == ["content", "narrowed", "content", "part", "new"]
        jail.assert_narrows(["echo more >>.vscode/settings.json", "echo new >out/.mcp.json", "git config user.name Reader"], "--read-only")
    assert box.prepare("cat .envrc out/.envrc .vscode/settings.json; ls .mcp.json || true") == "content\n" * 3


def test_an_overlay_holds(box):
    box.prepare(PROJECT)
    with Background(box, "--overlay") as jail:
        jail.assert_narrows(["touch other"], "--write", "out", allowed=["echo changed >out/old"])
        assert jail.ok("cat out/old", "--read-only") == "changed\n"
    assert (box.work / "out/old").read_text() == "content\n" and "+changed" in box.prepare("sandy-net diff")


@pytest.mark.parametrize("options", [["--level", "private"], ["--level", "paranoid"], ["--allow-namespaces"], ["--pids", "50"]], ids=str)
def test_with_other_options_of_the_jail(box, web, options):
    box.prepare(PROJECT)
    with Background(box, "--allow", "a.test", *options) as jail:
        more = ["unshare -Ur true"] if "--allow-namespaces" in options else []
        jail.assert_narrows([GET.format("a.test"), "touch new", "touch ~/new", "grep content file", *more],
                            "--no-network", "--write", "out", "--hide", "file", allowed=["touch out/new /tmp/new"])


def test_a_workspace_in_tmp(box):
    folder = box.prepare("mktemp -d /tmp/work.XXXXXX").strip()
    box.prepare(f"{PROJECT}; echo content >token", cwd=folder)
    with Background(box, "--hide", "token", cwd=folder) as jail:
        script = "cat file token; touch out/new /tmp/own && ! touch new"
        assert jail.ok(script, "--write", "out", cwd=folder) == "content\n"
    box.prepare(f"ls {folder}/out/new; rm -rf {folder}")


def test_run_read_only(box):
    box.prepare(PROJECT)
    box.assert_refused(["touch new", "rm file"], "--read-only", "--write", "out", allowed=["cat file", "touch out/new /tmp/new"])


@pytest.mark.parametrize("options", [[], ["--overlay"]], ids=str)
def test_globs_match_what_only_the_jail_has(box, options):
    with Background(box, *options) as jail:
        jail.ok("mkdir deep; echo content | tee /tmp/a.key ~/b.key deep/c.key /tmp/d.txt")
        jail.assert_narrows(["grep content /tmp/a.key", "grep content ~/b.key", "grep content deep/c.key", "echo more >>/tmp/d.txt"],
                            "--hide", "/tmp/*.key", "--hide", "~/*.key", "--hide", "**/*.key", "--protect", "/tmp/*.txt",
                            allowed=["grep content /tmp/d.txt", "touch /tmp/other"])
        jail.ok("mkdir /tmp/many; cd /tmp/many; touch $(seq 1001)")
        assert "more than 1000 paths" in jail.run("--hide", "/tmp/many/*", "true").report["error"]
