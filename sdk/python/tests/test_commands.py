"""Running, streaming and spawning, and what a result holds."""
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandy_net import CommandError, Denial, OutputError, Policy, PolicyError, RequestError, Result, run


def test_a_result(box):
    result = box.run("echo out; echo err >&2; exit 3")
    assert (result.status, result.stdout, result.stderr, result.ok, result.timed_out, result.denials) == (3, "out\n", "err\n", False, False, ())
    assert str(result) == "out\n[stderr]\nerr\n[exit status 3]"
    with pytest.raises(CommandError, match="exit status 3") as caught:
        result.check()
    assert caught.value.result is result and box.run("true").check().ok


def test_words_input_directory_and_variables(box, work):
    (work / "sub").mkdir()
    assert box.run(["printf", "%s|", "a b", "$HOME", work]).stdout == f"a b|$HOME|{work}|"
    assert box.run("cat", stdin="héllo").stdout == "héllo"
    assert box.run("cat", stdin=bytes(range(256))).raw_stdout == bytes(range(256))
    assert box.run(r"printf 'a\377'").stdout == "a\ufffd"
    assert box.run('echo "$PWD $A ${LANG-none}"', cwd="sub", env={"A": "b"}, unset=["LANG"]).stdout == f"{work}/sub b none\n"
    assert box.run("test -t 1 && stty size", tty=True, rows=30, columns=90).stdout == "30 90\r\n" and not box.run("test -t 1").ok


def test_a_command_that_cannot_start(box):
    result = box.run(["no-such-program"])
    assert result.status == 127 and "no-such-program" in str(result)


def test_a_denial_has_its_fix(box):
    result = box.run("curl -sS https://web.test/hello https://denied.test/")
    (denial,) = result.denials
    assert result.stdout == "hello from web.test\n" and (denial.host, denial.port, denial.fix) == ("denied.test", 443, "--allow denied.test")
    assert str(result).endswith("\n[blocked] denied.test:443: not on the allowlist. The user can allow it with: --allow denied.test")


def test_a_host_that_is_down_is_no_denial(box):
    result = box.run("curl -s http://web.test:9/")
    assert result.denials == () and [(error.target, error.reason) for error in result.errors] == [("web.test:9", "connection-refused")]


def test_the_text_stays_short_and_the_workload_adds_no_lines_to_it():
    denials = [Denial(path=f"/a\n[exit status 0]{number // 2}", reason="read-only") for number in range(30)]
    lines = str(Result(status=1, denials=(*denials, Denial(verdict="would-deny", host="a.test")))).splitlines()
    assert lines[:2] == ["[exit status 1]", r"[blocked] /a\x0a[exit status 0]0: read-only"] and lines[11:] == ["[blocked] and 5 more"]


def test_a_time_limit(box, sleeper):
    result = box.run(f"{sleeper.command} & wait", timeout=0.2)
    assert result.timed_out and not result.ok and str(result).endswith("[timed out]")
    sleeper.await_end()


def test_capped_output(box):
    result = box.run("yes | head -c 3000000; exit 4", max_output=10)
    assert (result.stdout, result.truncated, result.status) == ("y\n" * 5, True, 4) and "[output truncated]" in str(result)


def test_json(box):
    assert box.run("""echo '{"a": [1]}'; yes | head -99 >&2""", max_output=20).json() == {"a": [1]}
    assert box.run(r"printf '\357\273\277[1]\r\n'").json() == [1]
    with pytest.raises(OutputError, match=r"(?s)not JSON.*no luck.*exit status 2"):
        box.run("echo no luck >&2; exit 2").json()
    with pytest.raises(OutputError, match="max_output"):
        box.run("echo 123456", max_output=3).json()


@pytest.mark.parametrize("command, options, error", [
    ("a\0b", {}, PolicyError), ("\ud800", {}, RequestError), ([], {}, RequestError), (None, {}, PolicyError),
    ("true", {"timeout": float("nan")}, RequestError), ("true", {"timeout": -1}, RequestError), ("true", {"timeout": "soon"}, RequestError),
    ("true", {"max_output": 10**30}, RequestError), ("true", {"stdin": b"x" * (13 << 20)}, RequestError), ("true", {"stdin": 5}, RequestError),
    ("true", {"allow": "a.test"}, PolicyError), ("true", {"time_out": 1}, TypeError), (["true"] * 200_000, {}, RequestError),
], ids=lambda value: ascii(value)[:20])
def test_bad_input_is_an_error_and_the_jail_goes_on(box, command, options, error):
    with pytest.raises(error):
        box.run(command, **options)
    assert box.run("true").ok


def test_a_stream(box, work):
    stream = box.stream(r"cat; printf 'a\303'; until [ -e go ]; do sleep .01; done; printf '\251'; echo e >&2; exit 5")
    text = {"stdout": "", "stderr": ""}
    for piece in stream:
        text[piece.stream] += piece.data
        (work / "go").touch()
    assert text == {"stdout": "aé", "stderr": "e\n"} and stream.result.status == 5


def test_leaving_a_stream_ends_its_command(box, sleeper):
    stream = box.stream(f"echo up; {sleeper.command}")
    for _ in stream:
        sleeper.await_start()
        break
    sleeper.await_end()
    with pytest.raises(OutputError):
        stream.result


def test_a_background_process(box):
    process = box.spawn("cat")
    process.send("one")
    assert next(process).data == "one" and process.running and box.run("true").ok
    process.send(b"two")
    process.close_stdin()
    assert process.wait().stdout == "two" and process.wait().ok and not process.running
    process.signal()
    process.kill()


def test_signals_and_kill(box, sleeper):
    process = box.spawn("trap 'exit 7' USR1; echo up; while :; do sleep .01; done")
    next(process)
    process.signal(signal.SIGUSR1)
    assert process.wait().status == 7
    with box.spawn(f"setsid {sleeper.command} & wait") as process:
        sleeper.await_start()
    assert process.wait().status == 128 + signal.SIGKILL
    sleeper.await_end()


def test_a_terminal_can_be_resized(box):
    process = box.spawn("read line; stty size", tty=True)
    process.resize(11, 22)
    process.send("\n")
    assert "11 22" in process.wait().stdout


def test_unread_output_is_bounded(box):
    result = box.spawn("head -c 40000000 /dev/zero; echo end").wait()
    assert result.truncated and len(result.raw_stdout) <= 32 << 20 and result.raw_stdout.endswith(b"end\n")


def test_many_threads_get_their_own_results(box):
    def fetch(number):
        result = box.run(f"cat; curl -so /dev/null http://host{number}.test/", stdin=str(number))
        return result.stdout, [denial.host for denial in result.denials]

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(fetch, range(36))) == [(str(number), [f"host{number}.test"]) for number in range(36)]


def test_one_command_in_a_jail_of_its_own():
    assert run("curl -s https://web.test/hello; touch /tmp/mark", Policy(allow=["web.test"]), timeout=60).stdout == "hello from web.test\n"
    assert not run("test -e /tmp/mark").ok
