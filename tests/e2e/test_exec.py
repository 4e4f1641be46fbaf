"""The options of `exec` that narrow nothing, and what holds for narrowed calls in the same way."""
import json
import signal
import socket
import subprocess

import pytest

from box import finish
from calls import Background, denied
from terminal import PROMPT, Terminal
from world import wait_for

plain_and_narrowed = pytest.mark.parametrize("options", [[], ["--deny", "other.test"]], ids=["plain", "narrowed"])
# The scripts spell the times as sums, so that only a running sleep has them in its arguments.
DAEMON = "(setsid sh -c 'exec sleep $((600 + 1))' </dev/null >/dev/null 2>&1 &)"


@pytest.fixture
def jail(box, web):
    with Background(box, "--allow", "web.test", "--env", "KEPT=1", "--env", "GONE=1") as started:
        yield started


@plain_and_narrowed
def test_directory_and_variables(box, jail, options):
    box.prepare("mkdir sub")
    shown = jail.ok("pwd; echo $KEPT,$GONE,$NEW,$MINE", *options, "--cwd", "sub", "--env", "NEW=a b", "--env", "MINE",
                    "--unset", "GONE", env={"MINE": "mine", "OTHER": "1"})
    assert shown == f"{box.work}/sub\n1,,a b,mine\n"
    assert jail.ok("echo $GONE,$NEW,$OTHER", *options, env={"OTHER": "1"}) == "1,,\n"


def test_a_variable_brings_no_real_secret_in(box):
    box.env["TOKEN"] = "the-real-value"
    with Background(box, "--secret", "TOKEN=a.test") as jail:
        stand_in, *passed = jail.ok("echo $TOKEN $COPY", "--env", "COPY=the-real-value").split()
        assert passed == [stand_in] != ["the-real-value"] and jail.ok("echo $TOKEN", "--env", "TOKEN") == f"{stand_in}\n"


@plain_and_narrowed
@pytest.mark.parametrize("words, status, error", [
    (["-c", "exit 125"], 125, None),
    (["-c", "exit 127"], 127, None),
    (["-c", "kill -9 $$"], 137, None),
    (["no-such-command"], 127, "no-such-command: command not found"),
    (["/etc/passwd"], 126, "Permission denied"),
    (["--cwd", "nowhere", "true"], 125, "nowhere in the jail: No such file"),
    (["--jail", "nobody", "true"], 125, "no jail named nobody"),
])
def test_the_result_tells_a_failure_from_no_start(jail, options, words, status, error):
    result = jail.run(*options, *words)
    report = result.report
    assert (result.returncode, report["status"], report["started"], report["timed_out"]) == (status, status, not error, False)
    assert report["denials"] == [] and report["ms"] >= 0
    assert (error in report["error"] and result.stderr.count(error) == 1) if error else "error" not in report


def test_the_command_cannot_redirect_its_result(box, jail):
    box.prepare("echo mine >~/notes")
    box.prepare("sandy-net exec --result out -c 'ln -sf ~/notes out'; sandy-net exec --result long -c 'seq 1000 >long'")
    assert (box.home / "notes").read_text() == "mine\n" and json.loads((box.work / "long").read_text())["status"] == 0
    refused = box.outside("sandy-net exec --result no/folder touch ran")
    assert refused.returncode == 125 and "--result no/folder" in refused.stderr and not (box.work / "ran").exists()


def test_a_result_on_a_descriptor_follows_what_is_there(box, jail):
    box.prepare("echo old >../log; sandy-net exec --result /dev/stdout echo new >>../log; sandy-net exec --result /dev/fd/5 true 5>>../log")
    old, new, *results = (box.home / "log").read_text().splitlines()
    assert (old, new, [json.loads(line)["status"] for line in results]) == ("old", "new", [0, 0])


@plain_and_narrowed
def test_a_terminal_that_nobody_reads_hangs_up(box, jail, options):
    assert box.prepare(f"{{ sandy-net exec {' '.join(options)} --tty yes </dev/null || echo $? >status; }} | head -1; cat status") == "y\n129\n"


@plain_and_narrowed
def test_overlapping_calls_get_their_own_denials(box, jail, options):
    def script(name):
        return (f"echo ready; read go; curl -s {name}.test; getent hosts both.test; touch /usr/both /usr/{name};"
                f"(sh -c 'curl -s orphan-{name}.test; echo' &) | cat")

    calls = {name: jail.start_ready(script(name), *options, "--result", f"../{name}", stdin=subprocess.PIPE) for name in "ab"}
    for call in calls.values():
        print(file=call.stdin, flush=True)
    for name, call in calls.items():
        finish(call)
        report = json.loads((box.home / name).read_text())
        assert denied(report, "host") == sorted([f"{name}.test", "both.test", f"orphan-{name}.test"])
        assert denied(report, "path") == sorted(["/usr/both", f"/usr/{name}"])
        assert all(record["call"] == report["call"] and record["fix"] for record in report["denials"])
        assert box.log(host=f"{name}.test", call=report["call"]) and box.log(path="/usr/both", call=report["call"])
    assert jail.run(*options, "curl", "-s", "web.test/hello").report["denials"] == []


def test_a_flood_of_denials_is_counted(jail):
    report = jail.run("-c", "curl -s 'same.test/[1-50]' 'h[1-400].test' >/dev/null").report
    assert report["denials"][0]["count"] == 50 and len(report["denials"]) + report["denials_omitted"] == 401


@plain_and_narrowed
def test_a_timeout_ends_the_whole_tree_and_only_that(jail, options):
    sibling = jail.start_ready("echo ready; exec sleep $((600 + 2))")
    assert jail.run(*options, "--timeout", "60", "true").report["timed_out"] is False
    result = jail.run(*options, "--timeout", "0.5", "-c", f"{DAEMON}; sleep 600")
    assert (result.returncode, result.report["timed_out"]) == (124, True)
    assert (jail.sleepers(601), jail.sleepers(602)) == (0, 1)
    sibling.terminate()
    assert finish(sibling).returncode == 143


def test_a_command_cannot_suspend_its_timeout(jail):
    assert jail.run("--timeout", "0.2", "-c", "kill -STOP $PPID; sleep 600").returncode == 124


@pytest.mark.waits
def test_a_timeout_ends_what_ignores_term(jail):
    jail.start_ready(f"trap '' TERM; {DAEMON}; echo ready; sleep 600", "--timeout", "2").wait(timeout=30)
    assert jail.sleepers(601) == 0


@plain_and_narrowed
def test_the_death_of_exec_ends_the_tree(jail, options):
    call = jail.start_ready(f"{DAEMON}; echo ready; sleep 600", *options)
    jail.await_sleepers(601, 1)
    call.send_signal(signal.SIGKILL)
    jail.await_sleepers(601, 0)


def test_a_signal_right_after_the_start_reaches_the_command(box, jail):
    """strace holds `exec` back after each message, so the command runs before `exec` has gone on."""
    slow = ["strace", "-D", "-o", "/dev/null", "-e", "trace=sendmsg", "-e", "inject=sendmsg:delay_exit=100000"]
    call = box.spawn([*slow, "sandy-net", "exec", "-c", "trap 'exit 7' TERM; echo ready >&2; while :; do sleep 0.01; done"],
                     env={"ASAN_OPTIONS": "detect_leaks=0"}, stderr=(ends := socket.socketpair())[0])
    with ends[0], ends[1], ends[1].makefile() as lines:
        assert lines.readline() == "ready\n"
        call.terminate()
        assert finish(call).returncode == 7


def test_a_daemon_outlives_a_call_that_ends_by_itself(jail):
    jail.ok("setsid sh -c 'touch detached; exec sleep $((600 + 1))' >/dev/null 2>&1 & until [ -e detached ]; do sleep 0.01; done")
    jail.await_sleepers(601, 1)


@plain_and_narrowed
def test_background(box, jail, options):
    jail_options = " ".join(options)
    box.prepare(f"sandy-net exec --background {jail_options} -c 'sleep $((600 + 1)) & echo to the file' >../out")
    jail.await_sleepers(601, 1)
    wait_for(lambda: (box.home / "out").read_text() == "to the file\n", "the output")
    box.prepare(f"sandy-net exec --background {jail_options} sleep 602")  # though the test reads its pipes to the end
    assert (jail.sleepers(601), jail.sleepers(602)) == (1, 1)
    missing = box.outside(f"sandy-net exec --background {jail_options} no-such-command")
    assert (missing.returncode, missing.stderr) == (127, "sandy-net: no-such-command: command not found\n")


@plain_and_narrowed
def test_a_terminal_has_job_control_and_follows_the_size(box, jail, options):
    terminal = Terminal(box)
    terminal.type(f"stty -g; sandy-net exec {' '.join(options)} --tty --env PS1=in: bash --norc --noediting -i\n")
    modes = terminal.expect(r"[0-9a-f]+(:[0-9a-f]+){20,}\s").split()[-1]
    terminal.expect("in:")
    terminal.type("stty size; sh -c 'echo started-$((1 + 1)); exec sleep 600'\n")
    terminal.expect(r"24 80[\s\S]*started-2")
    terminal.type("\x1a")
    terminal.expect(r"Stopped[\s\S]*in:")
    terminal.resize(30, 100)
    terminal.type("until stty size | grep '30 10[0]'; do sleep 0.01; done; exec sh -c 'exit 7'\n")
    terminal.expect("30 100")
    assert terminal.last_status() == 7
    terminal.type("stty -g\n")
    assert modes in terminal.expect(PROMPT)


def test_a_terminal_for_a_caller_without_one(jail):
    assert jail.ok("test -t 0 && test -t 1 && tr a-z A-Z", "--tty", input="typed\n").split() == ["typed", "TYPED"]
    assert jail.run("test", "-t", "1").returncode == 1


def test_calls_leave_nothing_behind(box, jail):
    jail.ok("true", "--read-only")
    jail.ok("curl -s web.test/hello")
    before = jail.resources()
    box.prepare("for i in $(seq 8); do for options in '' --no-network '--read-only --hide .git'; do"
                " sandy-net exec $options curl -s denied.test >/dev/null & done; done; wait")
    wait_for(lambda: all(fds <= had + 2 and mounts == were for (fds, mounts), (had, were) in zip(jail.resources(), before)), "them to be released")
    wait_for(lambda: jail.ok("cat /proc/[0-9]*/comm | grep -c call-") == "1\n", "only this call")


@plain_and_narrowed
def test_stop_lets_a_call_clean_up(box, options):
    jailed = box.start("-c", "trap : TERM; echo ready; until [ -e cleaned ]; do sleep 0.01; done")
    assert jailed.stdout.readline()
    call = box.spawn(["sandy-net", "exec", *options, "-c", "trap 'touch cleaned; exit' TERM; echo ready; while :; do sleep 0.01; done"])
    assert call.stdout.readline()
    box.prepare("sandy-net stop")
    assert (box.work / "cleaned").exists()
