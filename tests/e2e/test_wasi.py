"""--backend wasi, with real runtimes. test_backends.py has what it shares with the other back ends."""
import json
import shutil

import pytest

from backends import RUNTIMES, UNJAILED, Backend, compiled
from box import PYTHON
from kernels import NO_LANDLOCK, NO_NAMESPACES, NO_NOTIFICATION
from terminal import Terminal

pytestmark = pytest.mark.release_only
WASI = ["--backend", "wasi"]


@pytest.fixture(params=RUNTIMES + UNJAILED)
def wasi(request, box):
    return Backend(box, request.param)


@pytest.fixture(params=RUNTIMES)
def jailed(request, box):
    return Backend(box, request.param)


@pytest.fixture(params=UNJAILED)
def unjailed(request, box):
    return Backend(box, request.param)


def stand_in_runtime(box, script):
    """A program in wasmtime's place, to see what a runtime is given, and what one that is broken into can do."""
    (box.folder / "runtime").mkdir()
    (box.folder / "runtime/wasmtime").write_text(f"#!{PYTHON} -S\n{script}")
    (box.folder / "runtime/wasmtime").chmod(0o755)
    (box.work / "empty.wasm").write_bytes(b"\0asm\1\0\0\0")
    box.env["PATH"] = f"{box.folder}/runtime:{box.env['PATH']}"


def test_a_module_sees_only_the_granted_folders(box, wasi):
    box.prepare("mkdir ~/near; echo near >~/near/file; ln -s ~/near/file link; ln -s /etc/passwd system")
    unseen = ["read /etc/passwd", "read @/system", "read @/link", "read @/../near/file", "read /proc/self/environ", "variable NOT_GIVEN"]
    assert set(wasi.results(unseen, env={"NOT_GIVEN": "x"}).values()) == {"failed"}
    assert list(wasi.results([f"read {box.home}/near/file", "read /etc/passwd"], "--read", "~/near", "--read", "/etc").values()) == [
        "near", "root:x:0:0::/root:/bin/sh"]


def test_relative_paths_work_or_the_user_is_told(box, wasi):
    box.prepare("git init -q; mkdir sub")
    done = wasi.run(steps="write new", cwd=box.work / "sub")
    assert (box.work / "sub/new").exists() != ("only by absolute paths" in done.stderr)


def test_a_module_can_lie_outside_them(box, wasi):
    box.prepare("mkdir ~/tools; mv actor ~/tools/actor.wasm; echo beside >~/tools/file")
    assert box.ok(*WASI, box.home / "tools/actor.wasm", "read", box.home / "tools/file", under=wasi.under) == "failed\n"


def test_a_native_program_is_not_run(box, wasi):
    done = box.run(*WASI, "-c", "touch ran", under=wasi.under)
    assert done.returncode == 126 and "only WebAssembly modules" in done.stderr and not (box.work / "ran").exists()


def test_compiled_modules_are_kept_apart(box, jailed):
    jailed.results(["say once"])
    (cache,) = box.home.glob(".sandy/sandboxes/*/compiled-modules")
    assert not (box.home / ".cache").exists() and (jailed.name != "wasmer" or list(cache.rglob("*.bin")))


def test_the_network_goes_through_the_proxy(box, web):
    Backend(box, "wasmer")
    module = shutil.copy(compiled(box.world, "wasix_fetch.wasm"), box.work)
    assert box.ok(*WASI, "--allow", "web.test", module).endswith("hello from web.test\n")
    assert box.log(kind="net", verdict="allow", host="web.test", via="capture")
    assert box.run(*WASI, module).returncode == 3 and box.log(kind="dns", verdict="deny", host="web.test")
    assert box.run(*WASI, module, under=NO_NAMESPACES).returncode == 3
    refused = box.run(*WASI, "--allow", "web.test", module, under=NO_NAMESPACES)
    assert refused.returncode == 125 and "--allow is not available with --backend wasi on a machine" in refused.stderr


def test_what_wasmtime_is_given(box):
    stand_in_runtime(box, "import json, os, sys; print(json.dumps([sys.argv[1:], os.environ['GIVEN']]))")
    box.prepare("mkdir -p ~/in/below")
    given = box.ok(*WASI, "--read", "~/in", "--write", "~/in/below", "--env", "GIVEN=private", "empty.wasm", "--dir=/")
    assert json.loads(given) == [["run", "-Sinherit-env", "-Sinherit-network,allow-ip-name-lookup", f"--dir={box.home}/in",
                                  f"--dir={box.work}", f"--dir={box.work}::.", "--", f"{box.work}/empty.wasm", "--dir=/"], "private"]


TRIES = """
import os, socket
home = os.environ["HOME"]
for name, attempt in dict(workspace=lambda: open("new", "w"), read=lambda: open(home + "/private").read(),
                          write=lambda: open(home + "/private", "a"), connect=lambda: socket.create_connection(("web.test", 80)),
                          hook=lambda: open(".git/hooks/new", "w")).items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""


@pytest.mark.parametrize("machine", [[], NO_NAMESPACES], ids=["jailed", "unjailed"])
def test_the_runtime_itself_is_confined(box, web, machine):
    stand_in_runtime(box, TRIES)
    box.prepare("git init -q; echo text >~/private")
    done = box.run(*WASI, "empty.wasm", under=machine)
    assert done.stdout.split()[0] == "workspace" and not {"read", "connect", "hook"} & set(done.stdout.split()), done.stderr
    assert (box.home / "private").read_text() == "text\n" and ("write" in done.stdout) == (not machine), "the jail has its own home"
    assert ("the native jail cannot run here" in done.stderr) == bool(machine)
    assert ("without the native jail" in box.log(op="start")[0].get("detail", "")) == bool(machine)
    assert box.prepare("wasmtime").split() == ["workspace", "read", "write", "connect", "hook"]


def test_what_cannot_be_enforced_without_the_jail_is_refused(box, unjailed):
    box.prepare("mkdir sub")
    for kernel, options, said in [(NO_LANDLOCK, [], "user namespaces or Landlock"), (NO_NOTIFICATION, [], "seccomp notification"),
                                  ([], ["--read", "sub"], "sub is to be read-only")]:
        done = box.run(*WASI, *options, *unjailed.command("write @/ran"), under=NO_NAMESPACES + kernel)
        assert done.returncode == 125 and said in done.stderr and not (box.work / "ran").exists()


def test_a_terminal_without_the_jail(box, unjailed):
    terminal = Terminal(box)
    terminal.type(f"{' '.join(NO_NAMESPACES)} sandy-net run --backend wasi actor say ready input spin\n")
    terminal.expect("\nready")
    terminal.type("typed\n")
    terminal.expect(r"typed\s+typed")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("kill %1; wait -f %1; echo ended$?\n")
    terminal.expect(r"ended\d")


def test_errors_name_the_cause(box):
    def error(*options, **more):
        done = box.run(*WASI, *options, "empty.wasm", **more)
        assert done.returncode == 125
        return done.stderr

    assert "there is no wasmtime or wasmer on PATH" in error(under=["env", f"PATH={box.world.bin}"])
    stand_in_runtime(box, "")
    box.prepare("touch ~/file; mkdir ~/a::b bin; cp /bin/true bin/wasmtime")
    assert f"only folders, and {box.home}/file is none" in error("--read", "~/file")
    assert "because of the colon" in error("--read", "~/a::b")
    assert "--image is not available with --backend wasi" in error("--image", "x")
    assert "to enter is not available with --backend wasi" in box.outside(["sandy-net", "enter", *WASI]).stderr
    assert "a jail may have written it" in error(env={"PATH": f"{box.work}/bin:{box.env['PATH']}"})
