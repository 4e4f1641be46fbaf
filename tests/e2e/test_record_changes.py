"""A `change` record is a file that the run really made, changed or removed."""
import os
import random
import shlex

import pytest

from box import PYTHON
from kernels import NO_LANDLOCK, NO_SYNCHRONOUS_WAKE_UP
from world import wait_for


def changes(box):
    records = box.log(kind="change")
    found = {os.path.relpath(record["path"], box.work): record["op"] for record in records}
    assert len(found) == len(records), "one record for each file"
    return found


def python(code):
    return f"{PYTHON} -Sc {shlex.quote(code)}"


@pytest.mark.parametrize("options, kernel", [([], []), (["--overlay"], []), ([], NO_LANDLOCK), (["--allow-namespaces"], [])],
                         ids=["plain", "overlay", "no-landlock", "nested"])
def test_what_counts(box, options, kernel):
    box.prepare("""mkdir full tree tree/sub moved; touch moved/unseen
        for file in appended edited replaced renamed removed mode opened back locked mapped late full/file tree/sub/file; do
            echo old >$file; touch -d yesterday $file; done; chmod -w locked""")
    script = f"""
        echo >made; echo >>appended; sed -i s/old/new/ edited; rm replaced; echo >replaced; mv renamed anew; rm removed
        chmod +x mode; ln -s made link; mkdir empty; rm -r tree; mv moved elsewhere
        mkdir -p staging/deep; echo >staging/deep/file; echo >staging/gone; rm staging/gone; mv staging final
        exec 3>>late; {python('''import ctypes, os
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
fd = os.open("mapped", os.O_RDWR)
address = libc.mmap(None, 4, 3, 1, fd, ctypes.c_long(0))
os.close(fd)
libc.usleep(50000)
ctypes.memset(address, 0, 1)''')}
        echo >temporary; rm temporary; mkdir -p a/b; rm -r a; : <>opened; mv back away; mv away back
        echo >/tmp/scratch; echo >~/in-the-home-layer
        true >locked; rmdir full; mkdir full; rm absent; echo >absent/file; ln -s x opened; mv -T full/file full
        echo >&3"""
    box.ok(*options, *(["unshare", "-Ucm"] if "--allow-namespaces" in options else []), "bash", "-c", script, under=kernel)
    assert changes(box) == {
        **dict.fromkeys(["made", "anew", "link", "empty", "elsewhere", "final/deep/file"], "create"),
        **dict.fromkeys(["appended", "edited", "replaced", "mode", "mapped", "late"], "change"),
        **dict.fromkeys(["renamed", "removed", "tree/sub/file", "moved"], "remove")}
    assert box.log(kind="change", path=str(box.work / "edited"))[0]["exe"].endswith("/sed")


def test_the_last_call_of_a_run(box):
    (box.folder / "out").mkdir()
    box.world.give_to_user(box.folder / "out")
    for number in range(5):
        box.ok("--write", box.folder / "out", "mkdir", box.folder / f"out/{number}")
    assert changes(box) == {f"../../out/{number}": "create" for number in range(5)}


def test_the_users_own_edits_are_not_the_runs(box):
    box.prepare("mkdir folder; touch folder/file; for file in untouched opened edited; do echo old >$file; done")
    with box.shell() as shell:
        assert shell.can(": <>opened; echo >edited; echo >made") and not shell.can("rmdir folder || rm absent")
        assert shell.can("setsid -w touch marker")
        wait_for(lambda: changes(box), "the guard to look at the calls so far")
        box.prepare("echo new >untouched; echo new >opened; rm -r folder edited made; touch absent mine")
    assert changes(box) == {"edited": "change", "made": "create", "marker": "create"}


def test_held_files(box):
    box.prepare("git init -q; mkdir .vscode; for file in .envrc .mcp.json .gitmodules .vscode/tasks.json; do echo old >$file; done")
    box.ok("--hold", "absent", "--hold", "brief", "-c", """echo >>.envrc; rm .mcp.json; : <>.gitmodules; echo >absent; echo >brief; rm brief
        sed -i s/old/new/ .vscode/tasks.json; echo >.vscode/new.json; git config alias.x '!x'; true >.git/hooks/locked || :""")
    assert changes(box) == {".envrc": "change", ".mcp.json": "remove", "absent": "create", ".vscode/tasks.json": "change",
                            ".vscode/new.json": "create", ".git/config": "change"}
    assert (box.work / ".envrc").read_text() == "old\n"


def test_a_held_file_that_git_replaces(box):
    box.prepare("git init -q; echo one >.envrc; git add .; git commit -qm one; echo second >.envrc; git commit -qam two")
    box.ok("git", "checkout", "-q", "HEAD~")
    assert {path: op for path, op in changes(box).items() if not path.startswith(".git/")} == {".envrc": "change"}


@pytest.mark.parametrize("options", [[], ["--no-network"]], ids=["plain", "narrowed"])
def test_the_changes_of_a_call_are_in_the_log_when_it_ends(box, options):
    box.prepare("echo x >source")
    with box.shell("--record", "reads") as shell:
        assert shell.can("echo >temporary")
        for name in ("first", "second"):
            box.prepare(shlex.join(["sandy-net", "exec", *options, "cp", "source", name]))
        assert [(record["call"], os.path.basename(record["path"])) for record in box.log(kind="change")] == [(1, "first"), (2, "second")]
        assert shell.can("rm temporary")
        box.outside("sandy-net exec --hide source cat source")
    assert changes(box) == {"first": "create", "second": "create"}
    assert [record["call"] for record in box.log(kind="exec", exe="/usr/bin/cp")] == [1, 2]
    assert [(record["call"], record["verdict"]) for record in box.log(kind="read")] == [(1, "allow"), (3, "deny")]


def test_a_delegated_run_has_its_own_programs_and_changes(box):
    box.ok("--delegate", "-c", "touch outer; sandy-net run -- mkdir inner")
    start = box.log(op="start")[1]
    assert [record["op"] for record in box.whole_log(run=start["run"])] == ["start", "spawn", "create", "end"]
    assert changes(box) == {"outer": "create", "inner": "create"} and box.outside("sandy-net log --verify").returncode == 0


def random_script(choose):
    def path():
        return "/".join(choose.choices("abc", k=choose.randint(1, 3)))

    steps = ["echo {n} >>{0}", "echo {n} >{0}", "rm {0}", "mkdir -p {0}", "mv -T {0} {1}", "mv -T {0} {1}", "rmdir {0}"]
    return "\n".join(choose.choice(steps).format(path(), path(), n=number) for number in range(120)) + "\ntrue"


@pytest.mark.parametrize("seed", range(4))
def test_random_steps_give_the_files_that_are_left(box, seed):
    box.ok("bash", "-c", random_script(random.Random(seed)))
    folders = {os.path.relpath(record["path"], box.work) for record in box.log(kind="change") if "detail" in record}
    left = {str(path.relative_to(box.work)): "create" for path in box.work.rglob("*") if path.is_file()}
    assert left and {path: op for path, op in changes(box).items() if path not in folders} == left
    assert all((box.work / folder).is_dir() for folder in folders)


@pytest.mark.parametrize("kernel", [[], NO_SYNCHRONOUS_WAKE_UP], ids=["synchronous", "older"])
def test_a_burst_of_new_files_is_recorded_exactly(box, kernel):
    """The file guard looks at new files in batches, and keeps a busy caller's entries in /proc open."""
    box.prepare("mkdir a ab closed; chmod 555 closed; ln -s ab link")
    box.ok("-c", python("""
import contextlib, os
for folder in ("a", "link", "closed", "."):
    os.chdir(os.path.join(os.environ["PWD"], folder))
    for name in [*map(str, range(70)), ".bashrc"]:
        with contextlib.suppress(OSError):
            open(name, "x").close()
os.rename("69", "renamed")
open("gone", "x").close()
os.remove("gone")
os.mkdir("last")
open("last/file", "x").close()
os.rename("last", "moved")"""), under=kernel)
    made = [f"{folder}{name}" for folder in ("a/", "ab/", "") for name in range(70)]
    assert changes(box) == dict.fromkeys({*made, "a/.bashrc", "ab/.bashrc", "renamed", "moved/file"} - {"69"}, "create")
    assert [record["path"] for record in box.log(verdict="deny")] == [str(box.work / ".bashrc")]


def test_processes_that_take_turns_are_told_apart(box):
    pids = box.ok("-c", python("""
import os
to_child, to_parent = os.pipe(), os.pipe()
own, other, name = (to_parent, to_child, "parent") if os.fork() else (to_child, to_parent, "child")
for number in range(20):
    open(f"{name}{number}", "x").close()
    os.write(other[1], b".")
    os.read(own[0], 1)
os.write(1, f"{name} {os.getpid()}\\n".encode())
if name == "parent":
    os.wait()"""))
    found = {(os.path.basename(record["path"]).rstrip("0123456789"), str(record["pid"])) for record in box.log(kind="change")}
    assert found == {tuple(line.split()) for line in pids.splitlines()} and len(changes(box)) == 40
