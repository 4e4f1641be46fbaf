"""What holds on every back end. test_containers.py and test_wasi.py have what is particular to those."""
import signal
import subprocess
from pathlib import Path

import pytest

from backends import BACKENDS, UNJAILED, Backend
from box import finish
from serve_client import Server
from world import wait_for

pytestmark = pytest.mark.release_only


@pytest.fixture(params=BACKENDS)
def backend(request, box):
    return Backend(box, request.param)


def processes_with(word):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if word.encode() in (process / "cmdline").read_bytes().split(b"\0"):
                found.append(process.name)
        except OSError:
            pass
    return found


def test_arguments_streams_variables_status_and_log(box, backend):
    odd = ["--help", "--", "two words", "", "a=b,\"c\" é"]
    steps = [*[word for text in odd for word in ("say", text)], "input", "complain", "to stderr",
             "variable", "GIVEN", "variable", "LANG", "variable", "TERM", "exit", "7"]
    done = backend.run("--env", "GIVEN=one\ttwo", "--unset", "TERM", steps=steps, input="typed\n")
    assert done.stdout.splitlines() == [*odd, "typed", "ok", "one\ttwo", "C.UTF-8", "failed"], done.stderr
    assert done.returncode == 7 and "to stderr\n" in done.stderr
    assert [(record["op"], record.get("status")) for record in box.log(kind="run")] == [("start", None), ("end", 7)]
    assert [Path(record["exe"]).name for record in box.log(kind="exec")] == [backend.program]
    assert box.outside(["sandy-net", "log", "--verify"]).returncode == 0


def test_a_command_that_cannot_run(box, backend):
    box.prepare("echo text >plain")
    missing, plain = (box.run(*backend.options, name, under=backend.under) for name in ("./absent", "./plain"))
    assert (missing.returncode, plain.returncode) == (127, 126)
    assert "./absent" in missing.stderr and "./plain" in plain.stderr


def test_only_the_workspace_and_grants_can_be_written(box, backend):
    box.prepare("mkdir ~/in ~/out ~/other sub; echo inside >file; echo given >~/in/file; echo kept >~/other/file")
    home = box.home
    expected = {"read @/file": "inside", "write @/sub/new": "ok", "move @/file @/renamed": "ok",
                f"read {home}/in/file": "given", f"write {home}/in/file": "failed", f"write {home}/out/new": "ok",
                f"read {home}/other/file": "failed", f"write {home}/other/file": "failed"}
    assert backend.results(expected, "--level", "private", "--read", home / "in", "--write", home / "out") == expected
    assert [(home / name).read_text() for name in ("in/file", "other/file", "out/new")] == ["given\n", "kept\n", "by the actor\n"]
    for made in (box.work / "sub/new", box.work / "renamed", home / "out/new"):
        assert (made.stat().st_uid, made.stat().st_gid) == (box.world.uid, box.world.gid)
    assert box.log(kind="file", verdict="deny", path=f"{home}/in/file")
    assert box.log(kind="change", op="create", path=f"{box.work}/sub/new")


def test_guarded_files_stay_guarded(box, backend):
    box.prepare("git init -q; echo hook >.git/hooks/old; echo mine >kept; echo other >other")
    before = (box.work / ".git/config").read_text()
    attempts = ["write @/.git/hooks/pre-commit", "write @/.git/hooks/old", "remove @/.git/hooks/old", "write @/kept",
                "move @/other @/kept", "write @/.bashrc", "move @/.git @/elsewhere"]
    refused = backend.run("--protect", "kept", "--fail-on-deny", steps=" ".join(attempts))
    assert (refused.returncode, refused.stdout.split()) == (123, ["failed"] * len(attempts)), refused.stderr
    assert box.prepare("cat kept .git/hooks/old .git/config; ls -A") == f"mine\nhook\n{before}.git\nactor\nkept\nother\n"
    assert box.log(kind="file", verdict="deny", path=f"{box.work}/.git/hooks/pre-commit", fix="--unprotect .git/hooks")
    lifted = backend.results(attempts[:-1], "--unprotect", ".git/hooks", "--unprotect", ".bashrc")
    assert set(lifted.values()) == {"ok"}, lifted


def test_a_hidden_file_is_never_read(box, backend):
    box.prepare("echo secret >.env; mkdir keys; echo secret >keys/one; echo open >plain")
    done = backend.run("--hide", ".env", "--hide", "keys", steps="read @/.env read @/keys/one read @/plain")
    if backend.name in UNJAILED:
        assert (done.returncode, done.stdout) == (125, "") and f"{box.work}/.env is to be hidden" in done.stderr
    else:
        assert done.stdout.splitlines() == ["", "failed", "open"], done.stderr


def test_timeout(box, backend):
    done = backend.run("--timeout", "0.3", steps=["spin"])
    assert done.returncode == 124 and "its --timeout limit" in done.stderr
    assert box.log(op="end", reason="limit", status=124)


def test_memory(backend):
    """A cgroup kills, and without one the allocation fails."""
    done = backend.run("--memory", "300M", steps="fill 20 fill 400")
    assert (done.returncode, done.stdout.split()) in [(137, ["ok"]), (0, ["ok", "failed"])], done.stderr
    assert "its --memory limit" in done.stderr if done.returncode else "of each process" in done.stderr
    assert backend.results(["fill 400"]) == {"fill 400": "ok"}


def test_term_reaches_the_command(backend):
    running = backend.start(steps=["say", "ready", "spin"])
    assert running.stdout.readline() == "ready\n"
    running.terminate()
    assert finish(running).returncode == 128 + signal.SIGTERM


def test_nothing_outlives_a_killed_supervisor(box, backend):
    mark = f"mark-{box.folder.name}"
    running = backend.start(steps=["say", mark, "spin"])
    assert running.stdout.readline() == f"{mark}\n"
    assert set(processes_with(mark)) - {str(running.pid)}
    assert not backend.engine or len(backend.engine.containers()) == 1
    running.kill()
    wait_for(lambda: not processes_with(mark), "the command's end")
    wait_for(lambda: not list(box.home.glob(".sandy/sandboxes/*/containers/*")), "the removal of the container's folder")
    wait_for(lambda: not backend.engine or not backend.engine.containers(), "the container's removal")


def test_exec_joins_the_jail(box, backend):
    running = backend.start(steps=["say", "ready", "input"], stdin=subprocess.PIPE)
    assert running.stdout.readline() == "ready\n"
    done = box.outside(["sandy-net", "exec", *backend.command("write @/made write @/.bashrc exit 3")])
    assert finish(running, "\n").returncode == 0
    if backend.name in UNJAILED:
        assert done.returncode == 125 and "exec is not available with --backend wasi" in done.stderr
    else:
        assert (done.returncode, done.stdout.split(), (box.work / "made").exists()) == (3, ["ok", "failed"], True), done.stderr


def test_serve(box, backend):
    with Server(box, *backend.options, under=backend.under) as server:
        server.call("write_file", path="given", data="by the client\n")
        result = server.run(list(map(str, backend.command("read @/given input write @/.bashrc write @/made exit 3"))), stdin="typed\n")
        assert (result["status"], result["stdout"].splitlines()) == (3, ["by the client", "typed", "failed", "ok"]), result
        assert [denial["chain"] for denial in result["denials"]] == [backend.program]
        assert server.call("read_file", path="made")["data"] == "by the actor\n"
        assert server.run([str(backend.actor), "spin"], timeout=0.1)["timed_out"]
        narrowed = server.answer(server.start("exec", command=list(map(str, backend.command("write @/narrowed"))), read_only=True))
        if backend.engine or backend.name in UNJAILED:
            assert "not available" in str(narrowed), narrowed
        else:
            assert narrowed["result"]["stdout"] == "failed\n", narrowed
        assert not (box.work / "narrowed").exists()


def test_every_option_is_supported_or_refused_by_name(box, backend):
    for option in [["--overlay"], ["--hold", "actor"], ["--device", "/dev/null"], ["--delegate"], ["--allow-command", "true"]]:
        done = box.outside([*backend.under, "sandy-net", "check", *backend.options, *option])
        if backend.name == "native":
            assert done.returncode == 0, done.stderr
        else:
            assert done.returncode == 125 and f"{option[0]} is not available with --backend" in done.stderr
