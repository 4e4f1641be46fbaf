"""Files in and out, and reviewing changes."""
import errno
import os
import random

import pytest

from sandy_net import OutputError, Policy, RequestError, Sandbox


def test_text_and_bytes(box, work):
    box.write_file("new/dir/é.txt", "héllo\r\n")
    box.write_file(work / "new/dir/é.txt", b"more", append=True)
    assert (work / "new/dir/é.txt").read_bytes() == "héllo\r\nmore".encode() and box.read_file("new/dir/é.txt") == "héllo\r\nmore"
    assert box.read_bytes("new/dir/é.txt", offset=3, length=3) == b"llo"
    box.write_file("/tmp/script", "#!/bin/sh\necho ran", mode=0o755)
    box.write_file("empty", "")
    assert box.run(["/tmp/script"]).stdout == "ran\n" and box.read_bytes("empty") == b""


def test_a_file_larger_than_a_request(box, work):
    data = random.Random(1).randbytes(17 << 20)
    box.write_file("large", data, mode=0o400)
    assert (work / "large").read_bytes() == data and box.read_bytes("large") == data


def test_other_encodings_of_names_and_text(box, work):
    name = os.fsdecode(b"caf\xe9")
    box.write_file(name, "é".encode("utf-16"))
    (work / "dir").mkdir()
    (work / "link").symlink_to("dir")
    assert [(entry.name, entry.type, entry.target) for entry in box.list_dir()] == [(name, "file", None), ("dir", "directory", None),
                                                                                    ("link", "symlink", "dir")]
    assert box.read_file(name, "utf-16") == "é"
    with pytest.raises(OutputError, match="read_bytes"):
        box.read_file(name)


def test_files_are_those_of_the_jail(box, work):
    (work.parent / "notes").write_text("mine")
    (work / "link").symlink_to(work.parent / "notes")
    with pytest.raises(RequestError, match="link") as caught:
        box.read_file("link")
    assert caught.value.errno == errno.ENOENT
    with Sandbox(Policy.standard()) as wider:
        assert wider.read_file("link") == "mine"


def test_a_refused_write_has_its_denial(work):
    (work / "kept").write_text("old")
    with Sandbox(Policy(protect=["kept"])) as box, pytest.raises(RequestError, match=r"\[blocked\] .*kept") as caught:
        box.write_file("other", "new")
        box.write_file("kept", "new")
    assert caught.value.denials[0].reason == "protected" and (work / "kept").read_text() == "old" and (work / "other").exists()


def test_diff_apply_and_discard(work):
    (work / "a").write_text("old\n")
    with Sandbox(Policy(overlay=True)) as box:
        box.run("echo new >a; touch b c").check()
        diff = box.diff()
        assert [change.path for change in diff.changes] == ["a", "b", "c"] and "-old\n+new\n" in diff.patch
        assert (work / "a").read_text() == "old\n"
        outcome = box.apply("a")
        assert [change.path for change in outcome.applied] == ["a"] and (work / "a").read_text() == "new\n"
        (work / "b").write_text("mine")
        assert [change.path for change in box.apply("b").refused] == ["b"] and (work / "b").read_text() == "mine"
        box.discard()
        assert box.diff().changes == () and box.run("ls").stdout == "a\nb\n"


def test_a_held_file_is_applied_only_by_name(box, work):
    box.write_file(".envrc", "export A=1\n")
    assert [(change.path, change.held) for change in box.diff().changes] == [(".envrc", True)]
    assert box.apply().applied == () and not (work / ".envrc").exists()
    assert len(box.apply(".envrc").applied) == 1 and (work / ".envrc").read_text() == "export A=1\n"
