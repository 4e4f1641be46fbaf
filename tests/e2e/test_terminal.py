"""Keys, job control and full-screen programs, typed into a real shell."""
import os
import signal

import pytest

from box import PYTHON
from terminal import PROMPT, Terminal
from world import PATIENCE

PROGRAM = """
import os, signal, sys
count = 0
def interrupted(*_):
    global count
    count += 1
    os.write(2, b"interrupt %d\\n" % count)
signal.signal(signal.SIGINT, interrupted)
signal.signal(signal.SIGWINCH, lambda *_: os.write(2, b"size %d %d\\n" % os.get_terminal_size(2)))
print("READY", file=sys.stderr)
for line in open("/dev/tty"):
    print("got", line.strip(), "after", count, file=sys.stderr)
"""

WAYS = {
    "direct": "sandy-net run {}",
    "pipeline": "sandy-net run {} | (trap '' INT; cat)",
    "script": "bash -c 'trap : INT; sandy-net run {}; exit'",
    "redirected": "sandy-net run {} </dev/null",
}


@pytest.fixture
def terminal(box):
    (box.work / "program.py").write_text(PROGRAM)
    made = Terminal(box)
    yield made
    os.close(made.master)


@pytest.mark.parametrize("way", WAYS)
def test_keys_resize_and_job_control(terminal, way):
    terminal.type(WAYS[way].format(f"{PYTHON} program.py") + "\n")
    terminal.expect("READY")
    terminal.type("first\n")
    terminal.expect("got first after 0")
    terminal.type("\x03")
    terminal.expect("interrupt 1")
    terminal.resize(30, 100)
    terminal.expect("size 100 30")

    for _ in range(2):
        terminal.type("\x1a")
        terminal.expect("Stopped")
        assert terminal.last_status() == 148
        terminal.type("fg\nsecond\n")
        terminal.expect("got second after 1")
    terminal.type("\x04")
    assert terminal.last_status() == 0


@pytest.mark.parametrize("loop", ["{}", "bash -c '{}'"])
@pytest.mark.parametrize("redirection", ["", "</dev/null"])
def test_ctrl_c_ends_a_loop(terminal, loop, redirection):
    body = f'sandy-net run -c "echo $i$i; exec sleep 60" {redirection}'
    terminal.type(loop.format(f"for i in 7 8; do {body}; done") + "\n")
    terminal.expect("77")
    terminal.type("\x03")
    assert terminal.last_status() == 130


def test_a_background_job_stops_when_it_reads(terminal):
    terminal.type(f"set -b; sandy-net run {PYTHON} program.py &\n")
    terminal.expect("Stopped")
    terminal.type("fg\nline\n")
    terminal.expect("got line")


def test_a_pager_keeps_the_terminal(terminal):
    terminal.type("sandy-net run yes | { read -r a; echo $a$a$a; read -r b </dev/tty; echo $b$b; }\n")
    terminal.expect("yyy")
    terminal.type("key\n")
    terminal.expect("keykey")


def test_a_script_has_the_terminal_again_afterwards(terminal):
    terminal.type("bash -c 'for _ in $(seq 10); do sandy-net run true; done; echo $((6 * 7)); read a; echo $a$a'\n")
    terminal.expect("42")
    terminal.type("key\n")
    terminal.expect("keykey")


def test_interactive_shell_with_its_own_jobs(terminal):
    terminal.type("PS1='jail$((1 + 1))> ' SHELL=/bin/bash sandy-net run bash --norc\n")
    assert "job control" not in terminal.expect("jail2> ")
    terminal.type(f"{PYTHON} program.py\n")
    terminal.expect("READY")
    terminal.type("\x1a")
    terminal.expect("Stopped(.|\n)*jail2> ")
    terminal.type("kill -9 %1; wait; tty; exit 3\n")
    terminal.expect("/dev/console")
    assert terminal.last_status() == 3


def test_full_screen_program_that_suspends_itself(box, terminal):
    (box.work / "screen.py").write_text("""if True:
        import curses, os, signal
        def main(screen):
            curses.raw()
            screen.addstr("SCREEN")
            while (key := screen.getkey()) != "q":
                if key == "\\x1a":
                    os.kill(0, signal.SIGTSTP)
                screen.addstr("key:%d;" % ord(key[0]))
        curses.wrapper(main)""")
    terminal.type(f"sandy-net run {PYTHON} screen.py\n")
    terminal.expect("SCREEN")
    terminal.type("\x03")
    terminal.expect("key:3;")
    terminal.type("\x1a")
    terminal.expect("Stopped(.|\n)*" + PROMPT)
    terminal.type("fg\n")
    terminal.expect("key:26;")
    terminal.type("q")
    assert terminal.last_status() == 0


@pytest.mark.parametrize("kernel", ["", "without landlock_create_ruleset --"])
def test_the_terminal_cannot_be_made_to_signal_the_shell(box, terminal, kernel):
    (box.work / "async.py").write_text("""if True:
        import contextlib, fcntl, os, struct, termios, time
        fd = os.open("/dev/tty", os.O_RDONLY)
        fcntl.fcntl(fd, fcntl.F_SETSIG, 9)
        with contextlib.suppress(OSError):
            fcntl.fcntl(fd, fcntl.F_SETFL, os.O_ASYNC)
        fcntl.ioctl(fd, termios.FIOASYNC, struct.pack("i", 1))
        print("ARMED", flush=True)
        time.sleep(60)""")
    terminal.type(f"{kernel} sandy-net run {PYTHON} async.py &\n")
    terminal.expect("ARMED")
    terminal.type("echo $((6 * 7)); kill %1; wait; echo $((6 * 8))\n")
    terminal.expect("42(.|\n)*48")

    shell, = box.processes
    terminal.type(f"{PYTHON} async.py &\n")
    terminal.expect("ARMED")
    terminal.type("true\n")
    assert shell.wait(PATIENCE) == -signal.SIGKILL, "without a jail, the same program kills the shell"
