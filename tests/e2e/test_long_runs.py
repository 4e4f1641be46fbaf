"""Jails that are idle, suspended, or many."""
import contextlib
import http.client
import json
import os
import signal
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from box import finish
from kernels import NO_NOTIFICATION
from processes import child_named, state_of
from terminal import Terminal
from test_control import jails
from wire import ask
from world import PATIENCE, libc, wait_for

NO_INOTIFY = ["without", "inotify_init1/EMFILE", "--"]
NO_WATCHES = ["without", "inotify_add_watch/ENOSPC", "--"]


def processes_of(supervisor):
    return [supervisor, child_named(supervisor, "init"), child_named(supervisor, "guard")]


def watches_of(pid):
    """The watches of each inotify descriptor."""
    texts = []
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):  # it has been closed since
            texts.append(path.read_text())
    return [lines for text in texts if (lines := {line for line in text.splitlines() if line.startswith("inotify wd")})]


def await_watches(process, folder):
    inode = f" ino:{folder.stat().st_ino:x} "
    for name in ("init", "guard"):
        wait_for(lambda name=name: any(inode in line for lines in watches_of(child_named(process.pid, name)) for line in lines), "the watch")


def wake_ups(pid):
    return Path(f"/proc/{pid}/schedstat").read_text().split()[2]


def test_an_idle_jail_looks_at_no_file_and_has_one_inotify_instance(box):
    box.prepare("git init -q --template= r0; mkdir r0/.git/hooks; for i in $(seq 20); do cp -r r0 r$i; done")
    with box.shell() as shell:
        await_watches(shell.process, box.work / "r20/.git")
        _, init, guard = processes_of(shell.process.pid)
        # Only one instance has the same numbers for the same watches.
        wait_for(lambda: watches_of(init) == watches_of(guard) and len(watches_of(init)) == 1, "one set of watches")
        assert watches_of(shell.process.pid) == []

        def sleeps_through_a_tick():
            threads = [guard, *(path.name for path in Path(f"/proc/{init}/task").iterdir())]
            before = list(map(wake_ups, threads))
            time.sleep(0.6)
            return before == list(map(wake_ups, threads))

        wait_for(sleeps_through_a_tick, "init and the guard to sleep")


@pytest.mark.parametrize("under", [[], NO_INOTIFY, NO_WATCHES], ids=["events", "no-instance", "no-watches"])
def test_covers_return_in_a_folder_that_was_replaced(box, under):
    box.prepare("mkdir -p ~/a/b; echo x >~/a/b/kept; echo x >~/a/b/secret")
    with box.shell("--write", "~/a", "--hide", "~/a/b/secret", "--protect", "~/a/b/kept", under=under) as shell:
        if not under:
            await_watches(shell.process, box.home / "a/b")
        mounts = Path(f"/proc/{child_named(shell.process.pid, 'init')}/mountinfo")
        for old in ("first", "second"):
            box.prepare(f"cd ~/a; mv b {old}; mkdir b; echo x | tee b/kept b/secret b/open")
            wait_for(lambda: all(f" {box.home}/a/b/{name} " in mounts.read_text() for name in ("kept", "secret")), "the covers")
            assert shell.can("grep x ~/a/b/open") and not shell.can("grep x ~/a/b/secret")


@pytest.mark.parametrize("under", [[], NO_INOTIFY], ids=["events", "no-instance"])
def test_names_are_moved_aside_from_folders_made_during_the_run(box, under):
    with box.shell(under=[*under, *NO_NOTIFICATION]) as shell:
        if not under:
            await_watches(shell.process, box.work)
        for make in ("mkdir .claude; touch .claude/other .claude/settings.local.json",
                     "mv .claude old; mkdir new; touch new/other new/settings.json; mv new .claude",
                     "touch .claude/settings.json"):
            assert shell.can(make)
            wait_for(lambda: os.listdir(box.work / ".claude") == ["other"], "the name to be moved aside")


def test_a_guard_that_fell_behind_misses_nothing(box):
    with box.shell(under=NO_NOTIFICATION) as shell:
        await_watches(shell.process, box.work)
        guard = child_named(shell.process.pid, "guard")
        os.kill(guard, signal.SIGSTOP)
        assert shell.can("seq -f %0250g 1500 | xargs touch; touch .bashrc")
        os.kill(guard, signal.SIGCONT)
        wait_for(lambda: not (box.work / ".bashrc").exists(), "the name to be moved aside")


def suspend(process):
    process.send_signal(signal.SIGSTOP)
    wait_for(lambda: state_of(process.pid) == "T", "the supervisor to stop")


def test_a_suspended_jail_is_listed_and_takes_rules(box, origin):
    box.prepare("mkdir ~/other")
    with box.jail("--name", "asleep") as asleep, box.jail("--name", "awake", cwd=box.home / "other") as awake:
        assert ask("connect", asleep, origin, "a.test") == 403
        wait_for(lambda: '"denied":1' in (box.home / ".sandy/jails/.asleep").read_text(), "the status to be saved")
        before = jails(box)["asleep"]
        suspend(asleep.process)
        listed = jails(box)
        assert {**listed["asleep"], "uptime": 0} == {**before, "state": "suspended", "uptime": 0} and listed["awake"]["state"] == "running"
        assert f"{box.work} (suspended)" in box.prepare("sandy-net ps")

        box.prepare("sandy-net allow b.test", cwd=box.home / "other")
        assert ask("connect", awake, origin, "b.test") == 200
        assert "bad rule" in box.outside("sandy-net allow '*.com'").stderr
        assert "once it resumes" in box.prepare("sandy-net allow a.test no.test 2>&1; sandy-net deny no.test")
        for command in ("reload", "exec true", "host-port 80"):
            result = box.outside(f"sandy-net {command}")
            assert result.returncode == 125 and f"kill -CONT {asleep.process.pid}" in result.stderr

        asleep.process.send_signal(signal.SIGCONT)
        wait_for(lambda: box.log(kind="policy", op="deny"), "the rules to arrive")
        assert [ask("connect", asleep, origin, host) for host in ("a.test", "no.test")] == [200, 403]
    assert os.listdir(box.home / ".sandy/jails") == []


def test_stop_after_ctrl_z(box):
    """Resumed in the background, the command reads the terminal and is stopped again."""
    terminal = Terminal(box)
    terminal.type("sandy-net run -c 'echo rea$((1))dy; exec cat'\n")
    terminal.expect("rea1dy")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert [jail["state"] for jail in jails(box).values()] == ["suspended"]
    box.prepare("sandy-net stop")
    assert jails(box) == {} and box.log(op="end")


def test_a_jail_that_is_killed_while_suspended_leaves_nothing(box):
    with box.shell() as shell:
        suspend(shell.process)
        box.prepare("sandy-net allow a.test")
        shell.process.kill()
    assert jails(box) == {} and os.listdir(box.home / ".sandy/jails") == []
    wait_for(lambda: "sandy-net allow" not in box.prepare("ps -eo args"), "the process with the rules to end")


def test_a_jail_that_answers_nothing_is_listed(box):
    seize, interrupt, detach = 0x4206, 0x4207, 17
    with box.shell("--name", "frozen") as shell:
        pid = shell.process.pid
        assert libc.ptrace(seize, pid, 0, 0) == libc.ptrace(interrupt, pid, 0, 0) == 0
        wait_for(lambda: state_of(pid) == "t", "the supervisor to stand still")
        listed = jails(box)["frozen"]
        assert libc.ptrace(detach, pid, 0, 0) == 0
        assert (listed["state"], listed["workspace"]) == ("unresponsive", str(box.work))


def test_the_page_steers_a_suspended_jail(box):
    server = box.spawn(["sandy-net", "ui"])
    url = urlsplit(server.stdout.readline().strip())

    def call(path, body=None):
        connection = http.client.HTTPConnection(url.netloc, timeout=PATIENCE)
        connection.request("POST" if body else "GET", f"{path}?{url.query}", body and json.dumps(body))
        return json.load(connection.getresponse())

    process = box.start("--name", "dev", "-c", "echo ready; exec sleep 600")
    process.stdout.readline()
    suspend(process)
    [jail] = call("/state")["jails"]
    assert jail["state"] == "suspended"
    for order in ({"op": "allow", "value": "a.test"}, {"op": "stop"}):
        call("/order", {"jail": "dev", "run": jail["run"], **order})
    assert finish(process).returncode == 143 and box.log(op="allow", rule="a.test")
    server.terminate()
    assert finish(server).returncode == 0


def test_a_suspended_jail_of_an_earlier_release_is_listed(box, old):
    process = box.start("--name", "dev", "-c", "echo ready; exec sleep 600", env=old.env)
    process.stdout.readline()
    suspend(process)
    assert json.loads(box.prepare("sandy-net ps --json"))["state"] == "suspended"
    box.prepare("sandy-net stop --jail dev")
