"""Changing, asking, entering and stopping a running jail."""
import json
import os
import signal
import threading
from pathlib import Path

import pytest

from box import KEPT_DESCRIPTORS, PYTHON, finish
from terminal import Terminal
from test_config import allowing, write
from test_ports import connect_on_host, free_port
from wire import DOORS, Origin, ask, client_hello, tunnel, via_capture
from world import ORIGIN, wait_for


def verdicts(jail, origin, *hosts):
    return [ask("connect", jail, origin, host) for host in hosts]


def test_allow_and_deny(box, origin):
    with box.jail("--allow", "a.test") as jail:
        assert box.outside("sandy-net allow b.test '*.com'").returncode == 125
        assert verdicts(jail, origin, "b.test") == [403]
        box.prepare("sandy-net allow b.test c.test")
        assert [ask(door, jail, origin, "b.test") for door in DOORS] == [200] * 4
        (kept, kept_server), (cut, _), (fronted, fronted_server) = (tunnel(jail, origin, host) for host in ("a.test", "b.test", "a.test"))
        fronted.sendall(client_hello("c.test"))
        fronted_server.take(5)

        box.prepare("sandy-net deny b.test c.test")
        for wire in (cut, fronted):
            with pytest.raises(ConnectionResetError):
                wire.recv(1)
        kept_server.sendall(b"!")
        assert kept.take(1) == b"!"
        box.prepare(f"sandy-net deny {ORIGIN}")
        with pytest.raises(ConnectionResetError):
            kept.recv(1)
    assert [(record["op"], "reason" in record) for record in box.log(kind="policy")] == \
        [("allow", True), ("allow", False), ("deny", False), ("deny", False)]


def test_reload(box, origin):
    path = write(box, "f.json", allowing("a.test"))
    with box.jail("--config", "f.json") as jail:
        box.prepare("sandy-net allow live.test")
        path.write_text('{"network": {"allowedDomains": ["b.test",]}}')
        assert "a configuration file has changed" in jail.process.stderr.readline()
        broken = box.outside("sandy-net reload")
        assert broken.returncode == 125 and "f.json:1: JSON allows no trailing comma" in broken.stderr
        assert verdicts(jail, origin, "a.test", "b.test") == [200, 403]

        write(box, "f.json", {**allowing("b.test"), "level": "permissive"})
        assert "the change to level needs a restart" in box.outside("sandy-net reload").stderr
        assert verdicts(jail, origin, "a.test", "b.test", "live.test") == [403, 200, 200]

        write(box, "f.json", allowing("c.test"))
        jail.process.send_signal(signal.SIGUSR1)
        wait_for(lambda: len(box.log(op="reload")) == 3, "the reload")
        assert verdicts(jail, origin, "b.test", "c.test") == [403, 200]


def test_an_edit_ends_trust_before_a_reload(box, origin):
    write(box, ".sandy/network.conf", "a.test\n")
    box.prepare("sandy-net trust --yes")
    with box.jail() as jail:
        assert "sandy-net trust" in box.outside("echo b.test >>.sandy/network.conf; sandy-net reload").stderr
        box.prepare("sandy-net allow c.test")
        assert verdicts(jail, origin, "a.test", "b.test") == [200, 403]
        box.prepare("sandy-net trust --yes; sandy-net reload")
        assert verdicts(jail, origin, "b.test") == [200]


def test_reload_takes_a_new_parent(box, origin):
    office = Origin("127.0.0.1")
    with box.jail("--allow", "a.test", env={"HTTPS_PROXY": f"127.0.0.1:{office.port}"}) as jail:
        waiting = jail.connect()
        waiting.sendall(b"CONNECT a.test:%d HTTP/1.1\r\n\r\n" % origin.port)
        with office.accept():
            box.prepare("sandy-net reload --upstream-proxy none")
            assert waiting.response().status == 200 and origin.accept()


def test_control_fd(box, origin):
    write(box, "f.json", allowing("first.test"))
    reader, writer = os.pipe()
    with box.jail("--config", "f.json", "--control-fd", reader, "--allow", "always.test", pass_fds=[reader]) as jail:
        os.write(writer, json.dumps(allowing("second.test")).encode() + b'\n{"bad": 1}\n')
        os.close(writer)
        wait_for(lambda: len(box.log(op="reload")) == 2, "both lines")
        box.prepare("sandy-net reload")
        assert verdicts(jail, origin, "first.test", "second.test", "always.test") == [403, 200, 200]
    assert "bad: unknown key" in jail.result.stderr and "restart" not in jail.result.stderr
    assert box.ok("--control-fd", reader, "-c", "ls /proc/$$/fd", pass_fds=[reader]).split() == list("012")
    assert "not an open descriptor" in box.run("--control-fd", "77", "true").stderr


def test_a_thousand_reloads_under_traffic(box, origin):
    write(box, "f.json", allowing("web.test", "@github", *[f"n{number}.test" for number in range(100)]))
    box.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    with box.jail("--config", "f.json", "--name", "j") as jail:
        def resident():
            return int(Path(f"/proc/{jail.process.pid}/statm").read_text().split()[1])

        def reload(times):
            box.prepare(f"""{PYTHON} -c 'import socket; s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
s.connect("../.sandy/jails/j")
for _ in range({times}): s.send(b"{{\\"op\\": \\"reload\\"}}"); assert b"true" in s.recv(999)'""")

        client, server = tunnel(jail, origin)
        reload(200)
        descriptors, pages = jail.descriptors(), resident()
        reloader = threading.Thread(target=reload, args=[1000])
        reloader.start()
        while reloader.is_alive():
            server.sendall(b"tick")
            assert client.take(4) == b"tick"
            for wire in tunnel(jail, origin):
                wire.close()
        jail.await_descriptors(descriptors + KEPT_DESCRIPTORS)
        assert resident() - pages < 1000 and len(box.log(op="reload")) == 1200 and not box.log(verdict="error")


def test_ports(box):
    database, port = Origin("127.0.0.1"), free_port()
    with box.jail() as jail:
        box.prepare(f"sandy-net host-port {database.port}; sandy-net publish {port}:3000")
        jail.connect(("127.0.0.1", database.port)).sendall(b"query")
        assert database.accept().take(5) == b"query"
        server = jail.socket()
        server.bind(("127.0.0.1", 3000))
        server.listen()
        assert connect_on_host(("127.0.0.1", port)) and server.accept()
        for command in (f"publish {port}", "host-port 3000"):
            assert "in use" in box.outside(f"sandy-net {command}").stderr


def questions(box):
    return [json.loads(line)["host"] for line in box.prepare("sandy-net ask --json").splitlines()]


def connect_and_await_question(box, jail, origin, host):
    wire = jail.connect()
    wire.sendall(f"CONNECT {host}:{origin.port} HTTP/1.1\r\n\r\n".encode())
    wait_for(lambda: host in questions(box), "the question")
    return wire


def test_answers(box, origin, dns):
    with box.jail("--ask", "--deny", "denied.test") as jail:
        assert verdicts(jail, origin, "denied.test") == [403]
        first, _ = connect_and_await_question(box, jail, origin, "a.test"), via_capture(jail, "a.test", origin.port)
        assert questions(box) == ["a.test"] and origin.saw_nothing() and not dns.asked
        box.prepare("sandy-net ask a.test once; sandy-net reload")
        assert first.response().status == 200 and origin.accept() and origin.accept()

        for host, answer, status in (("a.test", "no", 403), ("b.test", "run", 200), ("c.test", "always", 200)):
            wire = connect_and_await_question(box, jail, origin, host)
            box.prepare(f"sandy-net ask {host} {answer}")
            assert wire.response().status == status and (status == 403 or origin.accept())
        assert verdicts(jail, origin, "b.test", "c.test") == [200, 200]
        assert box.outside("sandy-net ask d.test always").returncode == 125
        box.prepare("sandy-net exec touch x")
    assert (box.work / ".sandy/network.conf").read_text() == "allow c.test\n"
    with box.jail() as jail:
        assert verdicts(jail, origin, "b.test", "c.test") == [403, 200]


def test_always_approves_nothing_that_was_untrusted(box, origin):
    write(box, ".sandy/network.conf", "deny x.test\n")
    with box.jail("--ask") as jail:
        connect_and_await_question(box, jail, origin, "a.test")
        assert "not trusted" in box.outside("echo '*' >>.sandy/network.conf; sandy-net ask a.test always").stderr
    assert box.run("true").returncode == 125


def test_asking_in_another_terminal_only(box, origin):
    own, other = Terminal(box), Terminal(box)
    own.type(f"sandy-net run --ask curl -s http://a.test:{origin.port} &\n")
    own.expect("wants to reach a.test")
    own.type("sandy-net ask\n")
    own.expect("can use this terminal")
    other.type("sandy-net ask\n")
    other.expect(r"curl wants to reach a.test(.|\n)*\? ")
    other.type("o\n")
    origin.accept().close()
    assert other.last_status() == 0


@pytest.mark.waits
def test_no_answer_means_no(box, origin):
    with box.jail("--ask") as jail:
        wire = connect_and_await_question(box, jail, origin, "a.test")
        wire.settimeout(120)
        assert wire.response().status == 403 and questions(box) == []


def jails(box):
    return {jail["name"]: jail for jail in map(json.loads, box.prepare("sandy-net ps --json").splitlines())}


@pytest.fixture
def detached(box, web):
    started = box.run("--detach", "--name", "dev", "--allow", "web.test", "--env", "WHERE=jail", "-c",
                      "trap 'echo stopped; exit' TERM; echo hello; touch /tmp/mark; sleep 600 & wait")
    assert (started.returncode, started.stdout) == (0, "")
    yield Path(started.stderr.split()[-1])
    box.outside("sandy-net stop --jail dev")


def test_detach_ps_and_stop(box, detached):
    box.prepare("sandy-net exec curl -s web.test/hello denied.test")
    jail = jails(box)["dev"]
    assert (jail["allowed"], jail["denied"], jail["workspace"]) == (1, 1, str(box.work)) and "dev " in box.prepare("sandy-net ps")
    twin = box.run("--detach", "--name", "dev", "true")
    assert twin.returncode == 125 and "running already" in twin.stderr and "dev" in jails(box)
    box.prepare("sandy-net stop")
    assert jails(box) == {} and detached.read_text().startswith("hello\n") and "stopped\n" in detached.read_text()


def test_exec(box, detached):
    result = box.outside(["sandy-net", "exec", "-c", "cat; echo $WHERE; pwd >&2; exit 9"], input="in\n")
    assert (result.returncode, result.stdout, result.stderr) == (9, "in\njail\n", f"{box.work}\n")
    box.prepare("sandy-net exec probe; sandy-net exec ls /tmp/mark; sandy-net exec touch free; echo old >~/in")
    assert box.outside("sandy-net exec touch .bashrc").returncode == 1
    assert box.prepare("sandy-net exec -c 'cat; echo new >/proc/self/fd/0; true' <~/in") == "old\n"
    assert (box.home / "in").read_text() == "old\n" and box.outside("sandy-net exec nothing").returncode == 127
    assert box.prepare("sandy-net exec -c 'ls /proc/$$/fd'").split() == list("012")

    process = box.spawn(["sandy-net", "exec", "-c", "echo ready; sleep 600"])
    process.stdout.readline()
    process.terminate()
    assert finish(process).returncode == 143 and "dev" in jails(box)


def test_the_socket_is_out_of_every_jails_reach(box, detached):
    assert (box.home / ".sandy/jails/dev").stat().st_mode & 0o777 == 0o600
    assert box.ok("-c", "ls ~/.sandy; sandy-net ps --json") == ""
    box.prepare("ln ~/.sandy/jails/dev linked")
    script = "import socket; s = socket.socket(1, 5); s.connect('linked'); s.send(b'{\"op\": \"stop\"}'); assert s.recv(99)"
    assert box.run("--unix-socket", "linked", PYTHON, "-c", script).returncode == 1 and "dev" in jails(box)
    box.outside([PYTHON, "-c", script])
    wait_for(lambda: not jails(box), "the same request from outside to stop the jail")


def test_dead_jails_clean_themselves_up_and_several_need_a_name(box):
    with box.shell("--name", "a") as first, box.shell():
        assert "2 running jails" in box.outside("sandy-net reload").stderr
        first.process.kill()
        first.process.wait()
        with box.shell("--name", "a"):
            assert len(jails(box)) == 2
    assert jails(box) == {} and not list((box.home / ".sandy/jails").iterdir())


def test_an_answer_does_not_override_a_later_deny_rule(box, origin):
    with box.jail("--ask") as jail:
        first = jail.connect()
        first.sendall(b"CONNECT a.test:9 HTTP/1.1\r\n\r\n")
        second = connect_and_await_question(box, jail, origin, "a.test")
        box.prepare(f"sandy-net deny a.test:{origin.port}; sandy-net ask a.test once")
        assert (first.response().status, second.response().status) == (502, 403)


def test_a_piped_config_is_not_lost_at_a_reload(box, origin):
    reader, writer = os.pipe()
    os.fchmod(reader, 0o644)
    os.write(writer, b"deny a.test")
    os.close(writer)
    with box.jail("--allow", "a.test", "--config", f"/dev/fd/{reader}", pass_fds=[reader]) as jail:
        assert box.outside("sandy-net reload").returncode == 125 and verdicts(jail, origin, "a.test") == [403]


def test_reloads_say_what_they_cannot_do(box, origin):
    write(box, "f.json", {"network": {"deniedDomains": ["a.test"]}})
    reader, writer = os.pipe()
    with box.jail("--allow", "a.test", "--config", "f.json", "--control-fd", reader, pass_fds=[reader]) as jail:
        os.write(writer, b"null\n")
        wait_for(lambda: box.log(op="reload", reason="invalid"), "the refusal")
        assert verdicts(jail, origin, "a.test") == [403]
        write(box, "f.json", {"network": {"upstreamProxy": "me:secret@127.0.0.1:9"}})
        assert "can read the password" in box.outside("sandy-net reload").stderr
        os.write(writer, b'{"filesystem": {"denyWrite": ["x"]}}\n')
        wait_for(lambda: len(box.log(op="reload")) == 3, "the last line")
    assert "the change to protect needs a restart" in jail.result.stderr


def test_ask_refuses_a_terminal_that_exec_gave_to_the_jail(box, detached):
    terminal = Terminal(box)
    terminal.type("sandy-net exec true; sandy-net ask\n")
    terminal.expect("can use this terminal")


@pytest.mark.parametrize("log", [[], ["--audit-log", "~/own.log"]])
def test_stop_prints_the_summary_of_its_run(box, log):
    def stop(*options):
        jailed = box.start(*log, "-c", "curl -s http://a.test/ http://a.test/ >/dev/null; touch /usr/x 2>/dev/null; echo ready; exec sleep 600")
        assert jailed.stdout.readline() == "ready\n"
        stopped = box.outside(["sandy-net", "stop", *options])
        assert (stopped.returncode, stopped.stdout) == (0, "")
        return stopped.stderr, finish(jailed).stderr

    box.run(*log, "curl", "http://earlier.test/")
    printed, by_the_run = stop()
    assert printed == by_the_run and "(2 times)" in printed and "--allow a.test" in printed and "/usr/x" in printed
    assert stop("--quiet")[0] == ""
