"""The jail ends with its sandbox and with its program."""
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sandy_net import ClosedError, Policy, Sandbox, find_binary


def start_program(text):
    return subprocess.Popen([sys.executable, "-W", "error", "-c", f"import os, sys; from sandy_net import *\n{text}"], text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)


def test_closing_ends_all_calls(box, sleeper):
    process, reviewer = box.spawn("cat"), box.delegate(Policy())
    with ThreadPoolExecutor() as threads:
        call = threads.submit(box.run, sleeper.command)
        sleeper.await_start()
        assert box.close() == 0 and box.close() == 0
        with pytest.raises(ClosedError):
            call.result()
    sleeper.await_end()
    assert not process.running
    with pytest.raises(ClosedError, match="closed"):
        reviewer.run("true")


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_jail_that_is_ended_from_outside(box, sleeper, how):
    status = box.status()
    process = box.spawn(sleeper.command)
    sleeper.await_start()
    if how == "stop":
        subprocess.run([find_binary(), "stop", "--yes", "--jail", status["name"]], check=True)
    else:
        os.kill(status["pid"], signal.SIGKILL)
    with pytest.raises(ClosedError, match="ended"):
        process.wait()
        box.run("true")
    sleeper.await_end()


def test_a_sandbox_that_is_dropped_ends(sleeper):
    process = Sandbox().spawn(sleeper.command)
    sleeper.await_start()
    del process
    sleeper.await_end()


def test_the_thread_that_started_it_may_end():
    with ThreadPoolExecutor() as threads:
        box = threads.submit(Sandbox).result()
    with box:
        assert box.run("true").ok


def test_a_program_that_forgets_to_close(sleeper, work):
    program = start_program(f"box = Sandbox(); box.spawn({sleeper.command!r}); input()")
    sleeper.await_start()
    assert program.communicate("\n") == ("", "") and program.returncode == 0
    assert '"op":"end"' in next(work.parent.glob(".sandy/sandboxes/*/audit.log")).read_text()
    sleeper.await_end()


def test_a_killed_program_whose_forked_child_lives_on(sleeper):
    program = start_program(f"""
import warnings; warnings.simplefilter("ignore", DeprecationWarning)
box = Sandbox()
if os.fork():
    box.run({sleeper.command!r})
try:
    box.run("true")
except ClosedError as error:
    print(error, flush=True)
print(input())""")
    assert "after the fork" in program.stdout.readline()
    sleeper.await_start()
    program.kill()
    sleeper.await_end()
    assert program.communicate("still here\n") == ("still here\n", "")


def test_ctrl_c_ends_the_command_and_leaves_the_jail(sleeper):
    program = start_program(f"""
with Sandbox() as box:
    try:
        box.run({sleeper.command!r})
    except KeyboardInterrupt:
        input()
        print(box.run("echo on").stdout, end="")""")
    sleeper.await_start()
    os.killpg(program.pid, signal.SIGINT)
    sleeper.await_end()
    assert program.communicate("\n") == ("on\n", "")
