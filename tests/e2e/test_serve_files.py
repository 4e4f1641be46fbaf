"""The file methods of `serve`, and its diff, apply and discard."""
import base64
import json
import os

import pytest

from kernels import MOUNTS_ONLY, NO_EXECUTABLE_MEMORY
from serve_client import Server


def encoded(data):
    return base64.b64encode(data).decode()


def paths(changes):
    return [change["path"] for change in changes]


@pytest.mark.parametrize("kernel", [[], MOUNTS_ONLY, NO_EXECUTABLE_MEMORY], ids=["all-layers", "mounts-only", "init-by-exec"])
def test_writing_reading_and_listing(box, kernel):
    data = os.urandom(3 << 20)
    with Server(box, under=kernel) as server:
        server.call("write_file", path="a/b/blob", data=encoded(data), encoding="base64")
        assert (box.work / "a/b/blob").read_bytes() == data
        assert server.call("read_file", path="blob", cwd="a/b", encoding="base64") == {"data": encoded(data)}
        assert server.call("read_file", path="a/b/blob", encoding="base64", offset=5, length=7) == {"data": encoded(data[5:12])}
        server.call("write_file", path="a/run", data="#!/bin/sh\necho one\n", mode=0o755)
        server.call("write_file", path="a/run", data="echo é\n", append=True)
        assert server.ok("a/run") == "one\né\n"
        server.call("write_file", path="a/run", data="echo two")
        assert server.ok("a/run") == "two\n"
        server.call("write_file", path="/tmp/own", data="\0", mode=0o400)
        assert server.ok("cat /tmp/own; stat -c %a /tmp/own") == "\x00400\n"
        server.ok("ln -s run a/link; mkfifo a/pipe; touch -d @1234 a/run")
        entries = server.call("list_dir", path="a")["entries"]
        assert [(each["name"], each["type"]) for each in entries] == [("b", "directory"), ("link", "symlink"), ("pipe", "other"), ("run", "file")]
        assert entries[1]["target"] == "run" and entries[3] == {"name": "run", "type": "file", "size": 8, "mode": 0o755, "mtime": 1234}
        assert [each["name"] for each in server.call("list_dir")["entries"]] == ["a"]


def test_odd_files_and_names(box):
    box.prepare("mkdir folder; ln -s loop loop; truncate -s 1T huge; echo kept >fixed; chmod 444 fixed")
    with Server(box) as server:
        server.ok("mkfifo pipe")
        for path, reading, writing in [("pipe", "EINVAL", "EINVAL"), ("/dev/zero", "EINVAL", "EINVAL"), ("/dev/stdout", "EINVAL", "EINVAL"),
                                       ("folder", "EISDIR", "EISDIR"), ("loop", "ELOOP", "ELOOP"), ("fixed/a", "ENOTDIR", "ENOTDIR"),
                                       ("absent/", "ENOENT", "EISDIR"), ("x" * 300, "ENAMETOOLONG", "ENAMETOOLONG")]:
            assert server.refusal("read_file", path=path)["errno"] == reading
            assert server.refusal("write_file", path=path, data="x")["errno"] == writing
        assert server.refusal("write_file", path="fixed", data="x")["errno"] == "EACCES"
        assert server.refusal("list_dir", path="pipe")["errno"] == "ENOTDIR"
        assert server.refusal("read_file", path="absent")["message"] == "cannot read absent: No such file or directory"
        assert [server.refusal("read_file", **params)["kind"] for params in ({}, {"path": ""}, {"path_base64": "AA=="})] == ["params"] * 3
        assert server.refusal("read_file", path="huge")["kind"] == "limit"
        assert server.call("read_file", path="huge", offset=(1 << 40) - 2) == {"data": "\0\0"}
        assert "Pid:" in server.call("read_file", path="/proc/self/status")["data"]
        names = [b"$HOME", b"-rf", b"a\nb 'c'", b"~", b"\xff\xfe"]
        for name in names:
            server.call("write_file", path_base64=encoded(name), cwd="folder", data=encoded(name), encoding="base64")
        assert sorted(os.listdir(bytes(box.work / "folder"))) == names
        entries = server.call("list_dir", path="folder")["entries"]
        assert [each["name"] for each in entries] == [name.decode(errors="replace") for name in names]
        assert server.call("read_file", path_base64=entries[-1]["name_base64"], cwd="folder") == {"data": "\ufffd\ufffd"}


def test_no_path_leads_out_of_the_jail(box):
    box.prepare("""git init -q; mkdir ~/other ~/shared; echo diary | tee ~/other/notes ~/shared/notes
        ln -s ~/other/notes to_file; ln -s ~/other to_folder; ln -s ~/shared/notes to_shared; ln -s .git/hooks/pre-commit to_hook""")
    with Server(box, "--read", box.home / "shared") as server:
        for path in ("to_file", "to_folder/notes", "../other/notes", f"/proc/1/root{box.home}/other/notes"):
            assert server.refusal("read_file", path=path)["kind"] == "file"
            server.answer(server.start("write_file", path=path, data="changed"))
        assert server.call("read_file", path="to_shared") == {"data": "diary\n"}
        for path, real in [("to_shared", box.home / "shared/notes"), ("to_hook", box.work / ".git/hooks/pre-commit")]:
            assert str(real) in paths(server.refusal("write_file", path=path, data="changed")["denials"])
            assert box.log(kind="file", verdict="deny", path=str(real))
    assert box.prepare("cat ~/other/notes ~/shared/notes") == "diary\ndiary\n" and not (box.work / ".git/hooks/pre-commit").exists()
    with Server(box, "--write", box.home / "other") as server:
        server.call("write_file", path="to_file", data="changed")
    assert (box.home / "other/notes").read_text() == "changed" and (box.work / "to_file").is_symlink()


def test_a_write_that_fails_leaves_the_old_content(box):
    box.prepare("echo old >plain; echo old >linked; ln linked twin; echo old >~/single")
    with Server(box, "--write", box.home / "single", under=["prlimit", "--fsize=1000000", "--"]) as server:
        for path in ("plain", "linked", "../single"):
            for append in (False, True):
                assert server.refusal("write_file", path=path, data="x" * 2000000, append=append, mode=0o700)["errno"] == "EFBIG"
                assert (box.work / path).read_text() == "old\n" and not (box.work / path).stat().st_mode & 0o100
            server.call("write_file", path=path, data="n")
        assert server.refusal("write_file", path="new", data="x" * 2000000)["errno"] == "EFBIG"
    assert box.prepare("cat plain twin ~/single; ls -A") == "nnnlinked\nplain\ntwin\n"


def test_held_changes_while_the_jail_lives(box):
    box.prepare("git init -q; echo old >.envrc; mkdir .vscode; echo old >.vscode/tasks.json")
    box.ok("--overlay", "touch", "of-another-run")
    with Server(box) as server:
        running = server.spawn("cat")
        for path in (".envrc", ".vscode/tasks.json", ".mcp.json"):
            server.call("write_file", path=path, data="new\n")
        assert server.ok("cat .envrc .vscode/tasks.json .mcp.json") == "new\n" * 3 and box.prepare("cat .envrc .vscode/*") == "old\n" * 2
        shown = server.call("diff")
        assert sorted(paths(shown["changes"])) == [".envrc", ".mcp.json", ".vscode/tasks.json"] and "-old\n+new\n" in shown["patch"]
        assert server.call("apply") == {"applied": [], "refused": [], "restarted": False}
        assert paths(server.call("apply", paths=[".envrc"])["applied"]) == [".envrc"] and (box.work / ".envrc").read_text() == "new\n"
        assert server.call("discard", paths=[".vscode"]) == {"restarted": False}
        assert server.call("read_file", path=".vscode/tasks.json") == {"data": "old\n"}
        assert paths(server.call("diff")["changes"]) == [".mcp.json"]
        assert [server.refusal(method, paths=["absent"])["kind"] for method in ("apply", "discard")] == ["refused"] * 2
        assert server.refusal("discard", paths=[])["kind"] == "params"
        server.call("discard")
        assert server.call("diff") == {"changes": [], "patch": "", "truncated": False} and not server.heard("exit", process=running)
    assert box.prepare("sandy-net diff") == "A of-another-run\n"


def test_a_diff_of_a_mounted_overlay_is_that_of_the_command(box):
    box.prepare("git init -q; mkdir gone; echo old | tee changed later both gone/file")
    with Server(box, "--overlay") as server:
        server.ok("echo new | tee changed both added; rm -r gone; ln -s changed link")
        box.prepare("echo mine >both")
        assert paths(server.call("diff", paths=["changed"])["changes"]) == ["changed"]
        server.call("write_file", path="later", data="new\n")
        shown = server.call("diff")
    assert [change["path"] for change in shown["changes"] if change["conflict"]] == ["both"]
    assert shown["patch"] == box.prepare("sandy-net diff") and len(shown["changes"]) == 7
    assert shown["changes"] == [json.loads(line) for line in box.prepare("sandy-net diff --json").splitlines()]


def test_apply_and_discard_restart_a_jail_with_an_overlay(box, web):
    (web.files / "index.html").write_text("hello")
    box.prepare("mkdir folder; echo old | tee changed both dropped folder/file")
    with Server(box, "--overlay", "--allow", "other.test", "--timeout", "600") as server:
        name = server.call("status")["name"]
        scope = server.call("delegate", read_only=True)["scope"]
        server.call("allow", rules=["web.test"])
        box.prepare("sandy-net deny other.test")
        server.ok("echo new | tee changed both dropped; rm -r folder; git init -q made; echo evil >made/.git/hooks/post-commit; true")
        box.prepare("echo mine >both")

        running = server.spawn("cat")
        assert f"process {running}" in server.refusal("apply")["message"] and (box.work / "changed").read_text() == "old\n"
        server.call("send", process=running, close=True)
        server.call("wait", process=running)

        refusal = server.refusal("discard", paths=["folder/file"])
        assert "discard that directory" in refusal["message"] and refusal["restarted"]
        assert server.call("discard", paths=["dropped", "folder"]) == {"restarted": True}
        applying, following = server.start("apply"), server.start("exec", command="cat changed both dropped folder/file")
        outcome = server.result(applying)
        assert "changed" in paths(outcome["applied"]) and paths(outcome["refused"]) == ["both"] and outcome["refused"][0]["reason"]
        assert server.result(following)["stdout"] == "new\nnew\nold\nold\n"
        assert box.prepare("cat changed both dropped folder/file") == "new\nmine\nold\nold\n"
        assert (box.work / "made/.git/HEAD").exists() and not (box.work / "made/.git/hooks/post-commit").exists()

        server.ok("curl -fs http://web.test/ && ! curl -fs http://other.test/")
        assert server.run("touch a", scope=scope)["status"] and server.call("status")["name"] == name
        assert paths(server.call("apply", force=True)["applied"]) == ["both"]
        server.ok("echo again >changed")
        assert [change["conflict"] for change in server.call("diff")["changes"]] == [False]
        server.call("discard")
        assert server.ok("cat changed both") == "new\nnew\n"
        running = server.start("apply")  # the end of the input does not cut it short
    assert server.answers[running]["result"]["applied"] == []
