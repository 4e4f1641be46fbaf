"""`serve`: its protocol, its commands, and the life of its jail."""
import base64
import json
import os
import re
import select
import signal
from pathlib import Path

import jsonschema
import pytest

from box import KEPT_DESCRIPTORS
from footprint import family, footprint, kibibytes_of
from processes import await_end, state_of
from serve_client import SCHEMA, Server, line_of
from stress import amount
from test_capture import sshd  # noqa: F401
from test_doctor import NO_NAMESPACES
from test_levels import SOURCE
from test_macos_backend import mac  # noqa: F401
from world import wait_for

IS_SANITIZED = "sanitize" in os.environ["SANDY_BUILD"]  # whose allocator keeps what was freed


@pytest.fixture(params=["linux", "macos", "no-jail"])
def anywhere(request, box):
    """A server on each of the ways by which commands are started."""
    if request.param == "macos":
        request.getfixturevalue("mac")
    without_jail = request.param == "no-jail"
    with Server(box, *["--if-unavailable", "warn"] * without_jail, under=NO_NAMESPACES.split() * without_jail) as server:
        assert server.call("status")["jailed"] != without_jail
        yield server


def sleepers(server, seconds):
    def is_sleeper(pid):
        try:
            with open(f"/proc/{pid}/cmdline") as words:
                return words.read() == f"sleep\0{seconds}\0"
        except OSError:
            return False
    return [pid for pid in family(server.process.pid) if is_sleeper(pid)]


def await_sleepers(server, seconds, count=1):
    return wait_for(lambda: len(found := sleepers(server, seconds)) == count and found, "the command to start")


def test_the_schema_and_the_page_have_the_same_methods(box):
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    methods = SCHEMA["$defs"]["request"]["properties"]["method"]["enum"]
    page = (SOURCE / "docs/serve.md").read_text()
    with Server(box) as server:
        for method in methods:
            params = SCHEMA["$defs"][f"{method}.params"]
            params = SCHEMA["$defs"][params["$ref"].rpartition("/")[2]] if "$ref" in params else params
            taken = server.refusal(method, unknown=1)["message"].rpartition("it takes: ")[2].split(",")
            assert set(taken) == (set(params["properties"]) or {"none"})
            assert [word for word in [method, *params["properties"]] if f"`{word}" not in page] == []
        server.requests.clear()
        (box.work / "Makefile").write_text("test:\n\t@echo ok\n")
        box.prepare("git init -q; git commit -qm first --allow-empty")
        for example in re.findall(r"(?m)^    > (.*\n)", page):
            server.write(example.encode())
            assert server.result(json.loads(example)["id"]).get("status", 0) == 0


def test_a_command_and_its_result(anywhere, box):
    result = anywhere.run("echo out; echo err >&2; exit 3")
    assert {"started": True, "status": 3, "stdout": "out\n", "stderr": "err\n", "timed_out": False, "truncated": False,
            "denials": []}.items() <= result.items()
    assert anywhere.ok(["printf", "%s|", "a b", "$HOME", "é", ""]) == "a b|$HOME|é||"
    assert anywhere.run("kill -TERM $$")["status"] == 128 + signal.SIGTERM
    assert anywhere.ok("cat") == "" and anywhere.ok("cat", stdin="a\0b") == "a\0b"
    assert anywhere.ok("ls /proc/$$/fd; grep -c 'Sig[BI].*[1-9]' /proc/self/status; true").split() == ["0", "1", "2", "0"]
    anywhere.ok("mkdir sub")
    assert anywhere.ok('pwd; echo "$A ${LANG-gone}"', cwd="sub", env={"A": "b c"}, unset=["LANG"]) == f"{box.work}/sub\nb c gone\n"
    for params, status, cause in [({"command": ["absent"]}, 127, "not found"), ({"command": "true", "cwd": "absent"}, 125, "absent")]:
        result = anywhere.call("exec", **params)
        assert (result["started"], result["status"]) == (False, status) and cause in result["error"]
    assert anywhere.run("exit 125")["started"]


def test_output_of_any_bytes_and_size(anywhere):
    data = os.urandom(3 << 20)
    encoded = base64.b64encode(data).decode()
    assert anywhere.ok("cat", stdin=encoded, encoding="base64", max_output=len(data)) == encoded
    assert anywhere.ok("true", stdin=encoded, encoding="base64") == ""
    assert anywhere.ok(r"printf 'a\377\303\251\342\202\0\342\200\250'") == "a\ufffdé\ufffd\ufffd\0\u2028"
    result = anywhere.run("head -c 3000000 /dev/zero | tr '\\0' x; echo went on >&2")
    assert (result["stdout"], result["stdout_bytes"], result["truncated"], result["stderr"]) == ("x" * (1 << 20), 3000000, True, "went on\n")
    assert [anywhere.ok("printf aéé", max_output=most) for most in (0, 2, 3)] == ["", "a", "aé"]
    assert not anywhere.run("printf abc", max_output=3)["truncated"]


def test_a_spawned_command(anywhere):
    process = anywhere.spawn(r"read a; printf 'got %s \303' $a; read b; printf '\251\n'; cat >&2; exit 4")
    waiting = anywhere.start("wait", process=process)
    anywhere.call("send", process=process, data="one\n")
    anywhere.await_output(process, "got one ")
    anywhere.call("send", process=process, data="two\nrest", close=True)
    result = anywhere.result(waiting)
    assert (result["status"], anywhere.output(process), anywhere.output(process, "stderr")) == (4, "got one é\n", "rest")
    assert anywhere.heard("exit") == [result] == [anywhere.call("wait", process=process)]
    assert anywhere.refusal("send", process=process, data="late")["kind"] == "refused"
    assert anywhere.refusal("wait", process=process + 1)["kind"] == "params"

    capped = anywhere.spawn("cat", stdin="abcdef", max_output=4)
    assert anywhere.call("wait", process=capped)["truncated"] and anywhere.output(capped) == "abcd"
    assert not anywhere.call("wait", process=anywhere.spawn(["absent"]))["started"]

    deaf = anywhere.spawn("read a; exec <&-; exec sleep 60")
    assert "closed" in anywhere.refusal("send", process=deaf, data="\n" * (1 << 20))["message"]


def test_signals_time_limits_and_cancelling(anywhere):
    process = anywhere.spawn("trap 'echo caught; exit 7' USR1; echo ready; sleep 60 & wait")
    anywhere.await_output(process, "ready")
    anywhere.call("signal", process=process, signal="SIGUSR1")
    assert anywhere.call("wait", process=process)["status"] == 7

    process = anywhere.spawn("echo ready; exec sleep 60")
    anywhere.await_output(process, "ready")
    waiting = anywhere.start("wait", process=process)
    assert anywhere.call("cancel", id=waiting) == {"cancelled": True} and anywhere.error(waiting)["kind"] == "cancelled"
    assert anywhere.call("status")["calls"] == 1
    anywhere.call("signal", process=process, signal=9)
    result = anywhere.call("wait", process=process)
    assert (result["status"], result["started"], "error" in result) == (137, True, False)

    result = anywhere.run("sleep 60", timeout=0.05)
    assert (result["status"], result["timed_out"]) == (124, True)

    running = anywhere.start("exec", command="sleep 61 & sleep 61")
    pids = await_sleepers(anywhere, 61, 2)
    assert anywhere.call("cancel", id=running) == {"cancelled": True} and anywhere.error(running)["code"] == -32800
    list(map(await_end, pids))
    assert anywhere.call("cancel", id=running) == {"cancelled": False}


def test_a_terminal(anywhere):
    assert anywhere.ok("stty size; test -t 2 && echo err >&2", tty=True) == "24 80\r\nerr\r\n"
    assert anywhere.ok("wc -c", tty=True, stdin="abc") == "abc3\r\n"
    process = anywhere.spawn("stty size; read a; stty size; exec sleep 60", tty=True, rows=10, columns=20)
    anywhere.await_output(process, "10 20")
    anywhere.call("resize", process=process, rows=30, columns=40)
    anywhere.call("send", process=process, data="\n")
    anywhere.await_output(process, "30 40")
    anywhere.call("send", process=process, data="\x03")
    assert anywhere.call("wait", process=process)["status"] == 128 + signal.SIGINT


def test_daemons_stay_after_a_command_but_not_after_its_cancelling(box):
    with Server(box) as server:
        server.ok("mkfifo /tmp/up; setsid sh -c 'echo >/tmp/up; exec sleep 62' & read a </tmp/up")
        running = server.start("exec", command="setsid -f sleep 63; sleep 63")
        pids = await_sleepers(server, 63, 2)
        server.call("cancel", id=running)
        list(map(await_end, pids))
        await_sleepers(server, 62)


def test_bad_lines_get_errors_and_the_server_goes_on(box):
    cases = [
        (b"not json\n", None, -32700), (b'{"jsonrpc":"2.0","id":1,\n', None, -32700), (b"\0\xff\n", None, -32700),
        (line_of("exec", 2, command="\udc80"), 2, -32700), (line_of("status", 3).replace(b"status", b"\xff"), 3, -32700),
        (b"[" * 5000 + b"\n", None, -32700), (b"[" + line_of("status")[:-1] + b"]\n", None, -32600), (b"7\n", None, -32600),
        (b'{"id":4,"method":"status"}\n', 4, -32600), (b'{"jsonrpc":"2.0","id":5}\n', 5, -32600), (line_of("status", {}), None, -32600),
        (line_of("status", "x" * 257), None, -32600), (line_of("absent", "six"), "six", -32601),
        (b'{"jsonrpc":"2.0","id":7,"method":"exec","params":["true"]}\n', 7, -32602),
        (line_of("exec", 8, command=["a"] * 100000), 8, -32002), (line_of("exec", 9, command="true", max_output=1 << 30), 9, -32002),
        (line_of("exec", 10, command="cat", stdin="x" * (17 << 20)), 10, -32002),
        *((line_of("exec", 11, **params), 11, -32602) for params in [
            {}, {"command": []}, {"command": "a\0b"}, {"command": ["sandy-net:write_file", "a", "0", "replace", "-"]},
            *({"command": "touch ran", **more} for more in [
                {"no_netwrok": True}, {"timeout": 0}, {"timeout": "1"}, {"env": {"A=": ""}}, {"read_only": "yes"}, {"scope": 1},
                {"allow": ["not a/rule"]}, {"encoding": "latin-1"}, {"encoding": "base64", "stdin": "QQ==QQ=="}, {"cwd": "x" * 5000}])]),
    ]
    with Server(box) as server:
        for line, number, code in cases:
            server.write(line)
            assert server.error(number)["code"] == code, line[:200]
        assert not (box.work / "ran").exists()
        server.write(b"\xef\xbb\xbf" + line_of("exec", "a", command="touch ran", cwd=None).replace(b"\n", b"\r\n\r\n  \n"))
        assert server.result("a")["status"] == 0 and (box.work / "ran").exists()
        server.write(b'{"jsonrpc":"2.0","method":"absent"}\n{"jsonrpc":"2.0","method":"exec","params":{"command":"rm ran"}}\n')
        wait_for(lambda: not (box.work / "ran").exists(), "the request without an id")
        server.write(line_of("exec", 12, command="x" * (16 << 20))[:-1])
        assert "16 MiB" in server.error(12)["message"]  # before the line has ended
        server.write(b"\n")
        assert server.ok("wc -c", stdin="x" * ((16 << 20) - 200)) == f"{(16 << 20) - 200}\n"
    assert not server.answers


def test_requests_from_a_pipe_or_a_file_are_answered(box):
    (box.work / "requests").write_bytes(line_of("exec", command="echo hello")[:-1])
    for script in ("cat requests | sandy-net serve", "sandy-net serve <requests >answers && cat answers"):
        assert json.loads(box.prepare(script))["result"]["stdout"] == "hello\n"
    assert box.prepare("sandy-net serve") == ""


@pytest.mark.parametrize("options, cause", [
    (["--allow", "not a/rule"], "rule"), (["--detach"], "--detach"), (["--keep-fd", "3"], "--keep-fd"), (["make"], "no command"),
    (["--workspace", "absent"], "absent"), (["--secret", "ABSENT=a.test"], "ABSENT")])
def test_a_jail_that_cannot_start(box, options, cause):
    result = box.outside(["sandy-net", "serve", *options], input=line_of("status").decode())
    assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr


@pytest.mark.release_only
def test_a_failure_before_the_jail_does_not_wait_for_input(box):
    server = Server(box, under=["strace", "-o", "/dev/null", "-e", "inject=fcntl:error=EIO:when=4"])  # after one for each stream
    assert server.await_exit() == 125 and "cannot watch for signals" in server.errors.read_text()


def test_the_default_level_is_private_and_settings_win(box):
    assert "(default private)" in box.prepare("echo diary >~/notes; sandy-net serve --help")
    key = {"SOME_API_KEY": "0123456789abcdef"}
    with Server(box, env=key) as server:
        assert {"protocol": 1, "level": "private", "workspace": str(box.work)}.items() <= server.call("status").items()
        assert server.run("cat ~/notes; env")["stdout"].count("diary") == 0 and "0123456789abcdef" not in server.ok("env")
        assert "restart" not in box.outside("sandy-net reload").stderr
    box.prepare("""echo '{"level": "standard"}' >~/.sandy/config.json""")
    with Server(box) as server:
        assert server.ok("cat ~/notes") == "diary\n"


@pytest.mark.parametrize("ending, status", [("kill", -9), ("terminate", 143), ("reader", 0), ("input", 0), ("stop", 0)])
def test_the_jail_ends(box, ending, status):
    server = Server(box)
    server.ok("pid=$(pgrep -x sandy-net-serve) && kill $pid && kill -STOP $pid")  # the workload then sees no end of its input
    process = server.spawn("trap '' TERM; setsid -f sleep 64; exec sleep 64")
    await_sleepers(server, 64, 2)
    pending = server.start("wait", process=process) if ending != "input" else None
    server.call("status")
    everything = family(server.process.pid)
    {"kill": server.process.kill, "terminate": server.process.terminate, "reader": server.process.stdout.close,
     "input": server.process.stdin.close, "stop": lambda: box.prepare("sandy-net stop")}[ending]()
    assert (server.process.wait(30) if ending == "reader" else server.await_exit()) == status
    list(map(await_end, everything))
    assert box.log(op="end") and box.prepare("sandy-net ps --json") == ""
    if ending in ("terminate", "stop"):
        assert server.error(pending)["kind"] == "ended" and server.heard("exit", process=process)


@pytest.mark.waits
def test_a_pending_request_does_not_keep_the_jail(box):
    server = Server(box)
    running = server.start("exec", command="sleep 600")
    assert server.end() == 0 and server.error(running)["kind"] == "ended"


@pytest.mark.waits
def test_a_request_is_answered_though_the_command_has_stopped_what_waits_for_it(box):
    with Server(box) as server:
        result = server.run("kill -STOP $PPID; exec sleep 600", timeout=0.5)
        assert result["timed_out"] and server.ok("echo alive") == "alive\n"


def test_the_jail_gets_no_terminal_of_the_client(box):
    master, terminal = os.openpty()
    os.fchmod(terminal, 0o666)
    reach = "test -c /dev/console && echo reached >/dev/console"
    with Server(box, stderr=terminal) as server:
        assert server.run(f"curl -s web.test; {reach}")["status"]
    box.ok("-c", reach, stderr=terminal)
    shown = b""
    while b"reached" not in shown:
        shown += os.read(master, 1 << 16)
    assert b"blocked web.test" in shown.partition(b"reached")[0]
    os.close(master)
    os.close(terminal)


def test_inside_a_jail_it_says_what_works_there(box):
    result = box.run("sandy-net", "serve")
    assert result.returncode == 125 and "--delegate" in result.stderr


def test_the_jails_own_time_limit_and_denials_set_the_exit_status(box):
    assert Server(box, "--timeout", "0.3").await_exit() == 124
    server = Server(box, "--fail-on-deny")
    server.run("curl -s http://web.test/")
    assert server.end() == 123


def test_denials_belong_to_their_call_and_rules_change(box, web):
    fetch = "curl -fsS -o/dev/null http://{}/".format
    (web.files / "index.html").write_text("hello")
    with Server(box) as server:
        server.ok("mkfifo /tmp/one /tmp/two")
        first = server.start("exec", command=f"echo >/tmp/one; {fetch('web.test')}; read a </tmp/two")
        second = server.start("exec", command=f"read a </tmp/one; {fetch('other.test')}; echo >/tmp/two")
        for number, host in [(first, "web.test"), (second, "other.test")]:
            assert [(each["host"], each["fix"]) for each in server.result(number)["denials"]] == [(host, f"--allow {host}")]
            assert server.heard("denial", host=host)
        assert server.refusal("allow", rules=["web.test", "not a/rule"])["kind"] == "refused" and server.run(fetch("web.test"))["status"]
        server.call("allow", rules=["web.test", "other.test"])
        server.ok(fetch("web.test"))
        server.call("deny", rules=["web.test"])
        assert server.run(fetch("web.test"))["denials"][0]["rule"] == "web.test"
        assert {"allow": ["web.test", "other.test"], "deny": ["web.test"]}.items() <= server.call("status").items()


def test_questions(box, web):
    (web.files / "index.html").write_text("hello")
    with Server(box, "--ask") as server:
        for answer, works in [("no", False), ("once", True), ("run", True)]:
            running = server.start("exec", command="curl -fsS http://web.test/")
            question = server.await_notification("question", host="web.test", port=80)
            assert question["exe"].endswith("curl")
            assert server.refusal("answer", host="web.test", answer="run", id=question["id"] - 1)["kind"] == "refused"
            server.call("answer", host="web.test", answer=answer, id=question["id"] if works else None)
            assert (server.result(running)["status"] == 0) == works and len(server.heard("question")) == 1
            server.notifications.clear()
        server.ok("curl -fsS http://web.test/")
        assert "no question" in server.refusal("answer", host="web.test", answer="once")["message"]


def test_scopes_only_narrow(box, web):
    (web.files / "index.html").write_text("hello")
    box.prepare("mkdir out; echo secret >token")

    def abilities(**params):
        attempts = {"web": "curl -fs http://web.test/", "other": "curl -fs http://other.test/", "write": "touch a", "out": "touch out/a",
                    "token": "grep secret token"}
        return server.ok("; ".join(f"{command} >/dev/null 2>&1 && echo {name}" for name, command in attempts.items()) + "; true", **params).split()

    with Server(box, "--allow", "web.test,other.test") as server:
        worker = server.call("delegate", allow=["web.test"], write=["out"])["scope"]
        reviewer = server.call("delegate", scope=worker, read_only=True, hide=["token"])["scope"]
        assert abilities(no_network=False, deny=[]) == ["web", "other", "write", "out", "token"]
        assert abilities(allow=[], write=[]) == ["token"]
        assert abilities(scope=worker) == ["web", "out", "token"]
        assert abilities(scope=worker, allow=["other.test"]) == ["out", "token"]
        for scope, more, name in [(worker, {"allow": ["other.test"]}, "other.test"), (reviewer, {"write": ["out"]}, "out"),
                                  (None, {"allow": ["third.test"]}, "third.test")]:
            refusal = server.refusal("delegate", scope=scope, **more)
            assert refusal["kind"] == "refused" and name in refusal["message"]
        assert server.refusal("allow", rules=["other.test"], scope=worker)["kind"] == "params"
        server.call("write_file", path="out/b", data="b", scope=worker)
        assert server.refusal("write_file", path="b", data="b", scope=worker)["denials"]
        server.call("release", scope=worker)
        assert server.refusal("exec", command="true", scope=worker)["kind"] == "params"
        assert abilities(scope=reviewer) == ["web"]
        assert server.call("read_file", path="token", scope=reviewer)["data"] == "" != server.call("read_file", path="token")["data"]
        for _ in range(13):
            reviewer = server.call("delegate", scope=reviewer, deny=["a.test"])["scope"]
        assert server.refusal("delegate", scope=reviewer, deny=["a.test"])["kind"] == "limit"
        assert abilities(scope=reviewer, no_network=True) == []


def test_command_rules_leave_the_workload_and_the_file_methods_alone(box):
    with Server(box, "--allow-command", "cat") as server:
        server.call("write_file", path="a", data="text")
        assert server.call("read_file", path="a", allow_command=[]) == {"data": "text"} and server.ok(["cat", "a"]) == "text"
        assert not server.run(["cat", "a"], allow_command=[])["started"]
    with Server(box, "--deny-command", "rm a", "--ask") as server:
        for answer, is_kept in [("no", True), ("once", False)]:
            running = server.start("exec", command="rm a")
            question = server.await_notification("question", kind="command")
            server.call("answer", host=question["host"], id=question["id"], answer=answer)
            assert bool(server.result(running)["denials"]) == is_kept == (box.work / "a").exists()
            server.notifications.clear()


def test_secrets_in_a_request_reach_the_jail_as_stand_ins(box):
    with Server(box, "--secret", "TOKEN=web.test", env={"TOKEN": "real-value-0123456789"}) as server:
        stand_in, *others = server.ok('echo $TOKEN real-value-0123456789 $A', env={"A": "real-value-0123456789"}).split()
        assert stand_in != "real-value-0123456789" and others == [stand_in] * 2


def test_on_macos_narrowing_is_refused_by_name_and_the_rest_works(mac, web):  # noqa: F811
    (web.files / "index.html").write_text("hello")
    server = Server(mac, "--secret", "TOKEN=api.test", env={"TOKEN": "real-value-0123456789"})
    for method, params, key in [("exec", {"command": "touch ran", "no_network": True}, "no_network"), ("delegate", {"write": []}, "write"),
                                ("write_file", {"path": "ran", "data": "", "hide": ["a"]}, "hide")]:
        refusal = server.refusal(method, **params)
        assert refusal["kind"] == "unavailable" and refusal["message"].startswith(key) and "macOS" in refusal["message"]
    assert not (mac.work / "ran").exists()
    assert [each["host"] for each in server.run("curl -fs http://web.test/")["denials"]] == ["web.test"]
    server.call("allow", rules=["web.test"])
    assert server.ok(["curl", "-fs", "http://web.test/"]) == "hello" and mac.log(op="exec", exe="curl")
    assert "real-value" not in server.ok("echo real-value-0123456789")
    server.call("write_file", path="a/b", data="text")
    assert server.call("read_file", path="a/b") == {"data": "text"} and server.call("list_dir", path="a")["entries"][0]["name"] == "b"
    server.spawn("sleep 65; true")
    [pid] = await_sleepers(server, 65)
    server.process.kill()
    await_end(pid)


def test_over_ssh(box, sshd):  # noqa: F811
    remote = ["ssh", "-T", "-i", "key", "-o", "UserKnownHostsFile=known", "git.test", "env", f"HOME={box.home}", f"PATH={box.env['PATH']}"]
    data = base64.b64encode(os.urandom(1 << 20)).decode()
    with Server(box, "--workspace", box.work, under=remote) as server:
        assert server.ok("pwd") == f"{box.work}\n"
        server.call("write_file", path="blob", data=data, encoding="base64")
        assert server.ok("cat blob", encoding="base64") == data
        assert server.run("curl -s http://web.test/")["denials"][0]["host"] == "web.test"
    server = Server(box, "--workspace", box.work, under=remote)
    server.start("exec", command="sleep 600")
    supervisor = server.call("status")["pid"]
    server.process.kill()
    await_end(supervisor)


@pytest.mark.release_only
def test_a_client_that_stops_reading_costs_bounded_memory(box):
    def fill_input():
        """Returns how many requests went in."""
        for sent in range(10000):
            try:
                os.write(server.process.stdin.fileno(), line_of("status", "unread", **{"x" * 3000: 1}))
            except BlockingIOError:
                return sent
        pytest.fail("serve takes requests without end")

    box.prepare("git init -q")
    with Server(box) as server:
        quiet = server.spawn("until [ -e go ]; do sleep 0.02; done; for n in $(seq 1000); do true >.git/hooks/$n; done 2>&-; touch flooded")
        loud = server.spawn(["yes"])
        os.set_blocking(server.process.stdin.fileno(), False)
        wait_for(lambda: not fill_input() and state_of(server.process.pid) == "S" and not fill_input(), "serve to stop reading")
        (box.work / "go").touch()
        wait_for((box.work / "flooded").exists, "the denials")
        assert kibibytes_of(server.process.pid, "VmHWM") < 32 << 10
        while not select.select([], [server.process.stdin], [], 0)[1]:
            server.receive()
        os.set_blocking(server.process.stdin.fileno(), True)
        server.call("signal", process=loud, signal="KILL")
        assert server.call("wait", process=quiet)["status"] == 0
        server.run("touch .git/hooks/last")
        denials = server.heard("denial")
        assert len(denials) + sum(each.get("dropped", 0) for each in denials) == 1001 > len(denials)


@pytest.mark.release_only
def test_pending_requests_share_a_limit_on_their_output(box):
    with Server(box) as server:
        most = 32 << 20
        running = [server.start("exec", command=f"head -c {most} /dev/zero; touch {n}; exec sleep 600", max_output=most) for n in range(12)]
        wait_for(lambda: len(os.listdir(box.work)) == 12, "the output")
        assert kibibytes_of(server.process.pid, "VmHWM") < 300 << 10
        assert "fewer at once" in server.refusal("read_file", path="/etc/passwd")["message"]
        for number in running:
            server.call("cancel", id=number)
            server.error(number)
        assert server.call("read_file", path="/etc/passwd")["data"]


@pytest.mark.release_only
def test_the_limits_on_calls_and_waits(box):
    with Server(box) as server:
        server.write(line_of("spawn", "each", command=["sleep", "600"]) * 512)
        assert (server.call("status")["calls"], server.heard("exit")) == (512, [])
        assert server.refusal("list_dir")["kind"] == "limit"
        server.write(line_of("wait", "each", process=1) * 4096)
        assert server.refusal("wait", process=1)["kind"] == "limit"
        server.process.stdout.close()
        server.process.stdout = open(os.devnull)


@pytest.mark.release_only
def test_no_call_is_lost_while_init_is_behind(box):
    """Fewer than a hundred orders fit into init's socket."""
    with Server(box) as server:
        server.call("status")
        init, = (pid for pid in family(server.process.pid) if re.search(r"(?m)^NSpid:\t\d+\t1$", Path(f"/proc/{pid}/status").read_text()))
        box.prepare(f"kill -STOP {init}")
        requests = [server.start("spawn", command=["true"]) for _ in range(150)]
        while b"\n" in server.unread or select.select([server.process.stdout], [], [], 0.2)[0]:
            server.receive()
        box.prepare(f"kill -CONT {init}")
        assert {server.call("wait", process=server.result(request)["process"])["status"] for request in requests} == {0}


@pytest.mark.release_only
def test_unread_input_and_few_descriptors(box):
    with Server(box) as server:
        processes = [server.spawn(["sleep", "60"]) for _ in range(5)]
        for process in processes[:4]:
            server.start("send", process=process, data="x" * (15 << 20))
        assert "64 MiB" in server.refusal("send", process=processes[4], data="x" * (15 << 20))["message"]
        for process in processes:
            server.call("signal", process=process, signal="KILL")
    with Server(box, under=["prlimit", "--nofile=128", "--"]) as server:
        processes = [server.spawn(["cat"]) for _ in range(40)]
        for process in processes:
            server.call("send", process=process, close=True)
        results = [server.call("wait", process=process) for process in processes]
        assert {result["status"] for result in results} == {0, 125}
        server.ok("true")


@pytest.mark.parametrize("narrowing", [{}, {"no_network": True, "read_only": True}], ids=["plain", "narrowed"])
def test_many_calls_leave_nothing_behind(box, narrowing):
    def hundred_at_once():
        processes = [server.spawn(["cat"], **narrowing) for _ in range(100)]
        for process in processes:
            server.start("send", process=process, data=f"<{process}>")
        for process in processes:
            server.await_output(process, f"<{process}>")
        assert server.call("status")["calls"] == 100
        for process in processes:
            server.start("send", process=process, close=True)
        assert {server.call("wait", process=process)["status"] for process in processes} == {0}
        server.notifications.clear()

    def is_back():
        now = footprint(server.process.pid)
        has_same = (now.processes, now.mounts) == (before.processes, before.mounts)
        return has_same and now.descriptors <= before.descriptors + KEPT_DESCRIPTORS and now

    with Server(box) as server:
        server.call("status")
        processes = len(family(server.process.pid))
        server.run("touch a", **narrowing)
        wait_for(lambda: len(family(server.process.pid)) == processes, "the call's processes to end")
        server.call("status")
        before = footprint(server.process.pid)
        hundred_at_once()
        for _ in range(amount(30, 10_000)):
            server.ok(["true"], **narrowing)
        after = wait_for(is_back, f"the footprint to be {before} again")
        assert IS_SANITIZED or after.kibibytes < before.kibibytes + 4096
