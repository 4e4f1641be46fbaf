"""`sandy-net run` inside a jail with --delegate."""
import json
import signal

import pytest

from box import PYTHON, finish
from calls import Background, denied
from kernels import with_and_without_landlock
from terminal import Terminal
from world import wait_for

CODES = "for host in a b c; do curl -so /dev/null -w '%{http_code} ' $host.test/hello; done"
ASK = f"""{PYTHON} -c '
import socket, sys
for request in sys.argv[1:]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as supervisor:
        supervisor.connect("\\0sandy-net-delegate")
        supervisor.send(request.encode())
        print(supervisor.recv(4096).decode() or "closed")' "$@" """


def delegated(box, outer, *inner, **more):
    return box.run("--delegate", *outer, "--", "sandy-net", "run", *inner, **more)


def test_without_the_option_the_error_names_it(box):
    refused = box.run("sandy-net", "run", "touch", "ran")
    assert refused.returncode == 125 and "--delegate" in refused.stderr and not (box.work / "ran").exists()
    assert delegated(box, [], "touch", "ran").returncode == 0 and (box.work / "ran").exists()
    assert "--delegate" in delegated(box, [], "sandy-net", "run", "true").stderr


@with_and_without_landlock
def test_the_policy_is_what_both_allow(box, web, kernel):
    box.env["SANDY_ALLOWED_DOMAINS"] = "a.test,b.test"
    script = "".join(f'sandy-net run {options} -c "$0"; echo;' for options in ("--allow a.test", "--allow '*'", "--allow '*' --deny a.test", ""))
    lines = box.ok("--delegate", "sh", "-c", script + "unshare -U true || echo no namespace", CODES, under=kernel).splitlines()
    assert lines == ["200 403 403 ", "200 200 403 ", "403 200 403 ", "403 403 403 ", "no namespace"]


def test_files(box):
    box.prepare("git init -q; mkdir out ~/data; echo content | tee secret >token")
    outer = ["--write", "~/data", "--hide", "token"]
    script = "for path in new out/new ~/data/new ~/cache /tmp/new; do touch $path 2>/dev/null && basename $(dirname $path); done; cat secret token"
    assert delegated(box, outer, "-c", script).stdout.split() == [".", "out", "home", "tmp", "content"]
    assert delegated(box, outer, "--write", "~/data", "--read", "out", "--hide", "secret",
                     "-c", script).stdout.split() == [".", "data", "home", "tmp"]
    assert delegated(box, outer, "--read-only", "--write", "out", "-c", script).stdout.split() == ["out", "tmp", "content"]


def test_asking_for_more_is_refused_by_name(box):
    box.prepare("git init -q; mkdir out")
    wishes = ["--allow c.test", "--allow b.test", "--allow *.other", "--allow a.test:22", "--write /usr", "--host-port 7000",
              "--unix-socket /run/other.sock", "--ssh-agent",
              "--unprotect .git", "--allow-private 10.0.0.0/8", "--allow-namespaces", "--level permissive", "--upstream-proxy none",
              "--delegate -- sandy-net run --allow a.test", "--delegate --read-only -- sandy-net run --write out"]
    with Background(box, "--delegate", "--allow", "a.test:80,b.test", "--deny", "b.test") as jail:
        for wish in wishes:
            result = jail.run("sandy-net", "run", *wish.split(), "--", "touch", "/tmp/ran")
            assert result.returncode == 125 and wish.split("run ")[-1].split()[0] in result.stderr, (wish, result.stderr)
        jail.ok("test ! -e /tmp/ran && sandy-net run --allow a.test --write out --level standard touch /tmp/ran")
    assert any("--allow c.test" in record["detail"] for record in box.log(op="delegate", reason="refused"))
    assert "refused a delegated run: --allow c.test" in jail.result.stderr


def test_the_records_go_to_the_outer_log(box, web):
    result = delegated(box, ["--allow", "a.test,b.test"], "--name", "worker", "--delegate", "--allow", "a.test", "--",
                       "sandy-net", "run", "--fail-on-deny", "-c", "curl -s a.test; touch /usr/new; true")
    assert result.returncode == 123 and "blocked a.test: not on this command's own allowlist" in result.stderr
    outer, middle, inner = box.log(op="start")
    assert "within" not in outer and (middle["within"], middle["name"], inner["within"]) == (outer["run"], "worker", middle["run"])
    assert {(record["run"], record["within"]) for record in box.log(verdict="deny") if "count" not in record} == {(inner["run"], middle["run"])}
    assert [(record["run"], record["status"]) for record in box.log(op="end")] == [(inner["run"], 0), (middle["run"], 123), (outer["run"], 123)]
    assert json.loads(box.prepare("sandy-net log --run last --json").splitlines()[0])["run"] == outer["run"]
    box.ok("true")
    assert "without an end" not in box.prepare("sandy-net log --verify")
    [log] = box.home.glob(".sandy/sandboxes/*/audit.log")
    log.write_text("".join(line for line in log.read_text().splitlines(True) if json.loads(line)["run"] != inner["run"]))
    assert "without an end" in box.outside("sandy-net log --verify").stdout


def test_its_chain_outlasts_a_rotation(box, web):
    assert delegated(box, ["--allow", "a.test", "--log-size", "64K"], "--allow", "a.test",
                     "curl", "-sH", "Connection: close", "a.test/hello?[1-200]").returncode == 0
    assert [record for record in box.log("audit.log*", op="continue") if "within" in record]
    box.prepare("sandy-net log --verify")


def test_it_nests_eight_deep(box):
    level = ["sandy-net", "run", "--delegate", "--"]
    assert box.ok("--delegate", *level * 8, "echo", "deep") == "deep\n"
    refused = box.run("--delegate", *level * 9, "echo", "deep")
    assert (refused.returncode, refused.stdout) == (125, "") and "nest at most 8 deep" in refused.stderr


def test_streams_variables_status_and_timeout(box):
    script = "mkdir sub; cd sub; MINE=1 GONE=1 sandy-net run --unset GONE --env NEW=2 -c 'cat; pwd; echo $MINE,$GONE,$NEW; exit 7'"
    result = box.run("--delegate", "-c", script, input="in\n")
    assert (result.returncode, result.stdout) == (7, f"in\n{box.work}/sub\n1,,2\n")
    assert delegated(box, [], "--timeout", "0.1", "sleep", "600").returncode == 124


@pytest.mark.parametrize("options", [[], ["--deny", "b.test"]], ids=["plain", "narrowed"])
def test_it_ends_with_its_parent(box, options):
    with Background(box, "--delegate") as jail:
        call = jail.start_ready("sandy-net run -c 'echo ready; exec sleep $((600 + 1))' & wait", *options)
        jail.await_sleepers(601, 1)
        call.send_signal(signal.SIGKILL)
        jail.await_sleepers(601, 0)
        wait_for(lambda: box.log(op="end"), "its last record")
        left = jail.start_ready("sandy-net run -c 'echo ready; exec sleep 600'", *options)
    assert finish(left).returncode == 125 and len(box.log(op="end")) == 3


@with_and_without_landlock
def test_a_narrowed_call_delegates_no_more_than_it_has(box, web, kernel):
    with Background(box, "--delegate", "--allow", "a.test,b.test", under=kernel) as jail:
        script = f"sandy-net run --allow '*' -c \"{CODES.replace('$', chr(92) + '$')}; touch new\""
        result = jail.run("--allow", "a.test", "--read-only", "-c", script)
        assert result.stdout == "200 403 403 " and denied(result.report, "host") == ["b.test", "c.test"] and not (box.work / "new").exists()
        result = jail.run("-c", script)
        assert result.stdout == "200 200 403 " and denied(result.report, "host") == ["c.test"] and (box.work / "new").exists()


def test_its_processes_count_against_the_parent(box):
    def sleepers(*outer):
        script = "import os, time\nfor count in range(60):\n    try: os.fork() or time.sleep(600)\n    except OSError: break\nprint(count)"
        return int(delegated(box, outer, PYTHON, "-Sc", script).stdout)

    assert sleepers("--pids", "30") < 30 < sleepers()


def test_the_socket_takes_no_other_request(box):
    requests = ['{"op":"allow","value":"*"}', '{"op":"disguise","value":"AAAA"}', '{"op":"call-records"}', '{"op":"call"}',
                '{"op":"call","narrowings":[7]}',
                '{"op":"call","narrowings":[{"write":["relative"]}]}', '{"op":"call","narrowings":[{"unprotect":["/"]}]}', "[]"]
    lines = box.ok("--delegate", "sh", "-c", ASK, "sh", *requests, "{", '{"op":"call","narrowings":[{}]}').splitlines()
    assert [json.loads(line)["ok"] for line in lines[:-2]] == [False] * len(requests)
    assert lines[-2:] == ["closed", '{"ok":true}']


BY_HAND = f"""{PYTHON} -c '
import os, socket, struct, sys
supervisor = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
supervisor.connect("\\0sandy-net-delegate")
supervisor.send(sys.argv[1].encode())
supervisor.recv(4096)
call = socket.socket(fileno=socket.recv_fds(supervisor, 1, 1)[1][0])
request = os.memfd_create("request")
os.write(request, "".join(item + "\\0" for item in sys.argv[2:]).encode())
os.lseek(request, 0, 0)
for number, fd in ((0, 0), (1, 1), (2, 2), (4, request)):
    socket.send_fds(call, [struct.pack("i", number)], [fd])
while call.recv(4096):
    continue' """


def test_a_request_by_hand_gets_no_more(box, web):
    """It leaves out all that `run` adds, and so asks for what its parent has."""
    script = BY_HAND + """'{"op":"call","narrowings":[{}]}' a/bin/sh a-c "a$0" """
    inner = f"echo [$TOKEN]; {CODES}; touch new"
    with Background(box, "--delegate", "--allow", "a.test,b.test", "--env", "TOKEN=kept") as jail:
        assert jail.ok("echo $TOKEN; touch old") == "kept\n"
        result = jail.run("--unset", "TOKEN", "--allow", "a.test", "--read-only", "sh", "-c", script, inner)
    assert result.stdout.startswith("[]\n200 ") and result.stdout.count("200") == 1 and not (box.work / "new").exists()


def test_a_configuration_file(box, web):
    (box.work / "worker.json").write_text('\ufeff{"groups": {"mine": ["b.test"]}, "network": {"allowedDomains": ["@mine"]}}\r\n')
    assert delegated(box, ["--allow", "a.test,b.test"], "--config", "worker.json", "-c", CODES).stdout == "403 200 403 "


def test_a_shell_in_it_has_job_control(box):
    terminal = Terminal(box)
    terminal.type("sandy-net run --delegate sandy-net run bash --norc -ic 'echo flags $-'\n")
    assert "m" in terminal.expect(r"flags [a-zA-Z]+\s").split()[-1]


def test_a_run_counts_though_its_caller_has_hung_up(box):
    script = """
import socket
calls = []
while len(calls) < 70:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as supervisor:
        supervisor.connect("\\0sandy-net-delegate")
        supervisor.send(b'{"op":"call","narrowings":[{}]}')
        if b"at once" in supervisor.recv(4096):
            break
        calls.append(socket.recv_fds(supervisor, 1, 1))
print(len(calls))"""
    assert box.ok("--delegate", PYTHON, "-Sc", script) == "64\n"


def test_a_flood_hides_no_denial_from_fail_on_deny(box, web):
    options = ["--quiet", "--fail-on-deny=file", "-c"]
    assert delegated(box, [], *options, "curl -s a.test; true").returncode == 0
    assert delegated(box, [], *options, "curl -s 'h[1-400].test'; touch /usr/new; true").returncode == 123


def test_what_is_only_recorded_is_not_called_blocked(box, web):
    result = delegated(box, ["--level", "permissive", "--quiet"], "--allow", "a.test", "curl", "-sf", "a.test/hello")
    assert result.returncode == 0 and "would block a.test" in result.stderr and "blocked a.test" not in result.stderr


def test_a_worker_can_be_kept_from_the_home(box):
    script = "cat file; touch ~/.gitconfig 2>/dev/null || echo refused"
    box.prepare("echo content >file")
    assert delegated(box, [], "--read-only", "-c", script).stdout == "content\nrefused\n"
    assert delegated(box, [], "-c", script).stdout == "content\n"


@with_and_without_landlock
@pytest.mark.parametrize("options", [[], ["--allow-namespaces"]], ids=str)
def test_its_denials_count_for_the_call_that_started_it(box, web, kernel, options):
    with Background(box, "--delegate", *options, under=kernel) as jail:
        assert denied(jail.run("sandy-net", "run", "curl", "-s", "a.test").report, "host") == ["a.test"]
