"""--overlay, diff, apply and discard."""
import itertools
import json

import pytest

from terminal import Terminal

SET_UP = """mkdir -p dir/sub again tofile; echo old | tee edit gone mode dir/sub/f again/f again/g todir tofile/f same
    ln -s edit link"""
CHANGES = """echo new >>edit; rm -r gone dir tofile todir again; chmod 755 mode; touch same; ln -sfn /etc link
    mkdir -p new/deep todir again; echo new | tee new/deep/f tofile todir/f again/g 'odd\nname'"""
SNAPSHOT = "find . -printf '%p %y %m %l\\n' | sort; find . -type f | sort | xargs -d '\\n' grep -Hs '' || true"


def changes(box):
    return {(line["change"], line["path"]) for line in map(json.loads, box.prepare("sandy-net diff --json").splitlines())}


@pytest.fixture
def expected(box):
    """Leaves changes waiting, and returns what the same commands do to a plain folder."""
    box.prepare(SET_UP)
    before = box.prepare(SNAPSHOT)
    result = box.run("--overlay", "-c", CHANGES)
    assert result.returncode == 0 and "changes wait" in result.stderr and box.prepare(SNAPSHOT) == before
    return box.prepare(f"mkdir ~/twin; cd ~/twin; ({SET_UP}\n{CHANGES}) >/dev/null; {SNAPSHOT}")


def test_diff_and_apply(box, expected):
    shown = box.prepare("sandy-net diff")
    for part in ("M edit\n@@ -1 +1,2 @@\n old\n+new\n", "D again/f\n", "D dir/\n", "A odd\\x0aname\n", "+link to /etc\n",
                 "M mode (mode 100644 to 100755)\n"):
        assert part in shown
    assert "same" not in shown
    box.prepare("sandy-net apply")
    assert box.prepare(SNAPSHOT) == expected and changes(box) == set()


def test_apply_some_and_discard_the_rest(box, expected):
    assert box.prepare("sandy-net apply new/deep/f ./edit --yes") == "M edit\nA new/\nA new/deep/\nA new/deep/f\n"
    assert ("deleted", "gone") in changes(box) and ("modified", "edit") not in changes(box)
    assert box.outside("sandy-net discard").returncode == box.outside("sandy-net apply nothing").returncode == 125
    terminal = Terminal(box)
    terminal.type("sandy-net discard\ny\n")
    assert terminal.last_status() == 0 and changes(box) == set() and (box.work / "gone").exists()


def test_a_second_run_continues_and_none_runs_beside_it(box, expected):
    with box.shell("--overlay") as shell:
        assert shell.can("grep new edit")
        for command in ("run --overlay true", "apply", "discard --yes"):
            assert "running jail" in box.outside(f"sandy-net {command}").stderr


def test_files_changed_on_the_host_are_refused(box, expected):
    box.prepare("echo mine | tee edit gone tofile/later again/later")
    result = box.outside("sandy-net apply")
    assert result.returncode == 1 and "M edit (refused" in result.stdout
    assert box.prepare("cat edit gone tofile/later again/later new/deep/f") == "mine\n" * 4 + "new\n"
    box.prepare("sandy-net apply --force")
    assert box.prepare(SNAPSHOT) == expected


def test_an_overlay_as_version_0_1_stored_it(box):
    box.prepare("echo old | tee edit stale; sandy-net run true")
    layer = next(box.home.glob(".sandy/sandboxes/*")) / "overlay"
    box.prepare(f"mkdir -p {layer}/upper {layer}/work/work; chmod 0 {layer}/work/work; cd {layer}/upper; echo new | tee edit stale")
    status = (box.work / "edit").stat()
    state = f"{status.st_mode:o} {status.st_ino} {status.st_ctime_ns // 10**9}.{status.st_ctime_ns % 10**9}"
    box.prepare(f"cat >{layer}/baseline", input="\0".join(["Medit", state, "Mstale", "100644 1 1.0", ""]))
    assert box.ok("--overlay", "cat", "edit") == "new\n"
    assert "M stale (refused" in box.outside("sandy-net apply").stdout and box.prepare("cat edit stale") == "new\nold\n"


def test_apply_follows_no_link_out(box):
    box.prepare("mkdir out ~/elsewhere; ln -s ~/elsewhere link")
    box.ok("--overlay", "-c", "echo x >out/f; rm link; mkdir link; echo x >link/f")
    box.outside("rmdir out; ln -s ~/elsewhere out; sandy-net apply out/f; sandy-net apply --force")
    assert box.prepare("ls ~/elsewhere; cat link/f") == "x\n"


@pytest.mark.parametrize("call", ["renameat", "unlinkat", "fsync"])
def test_apply_can_be_run_again_after_a_crash(box, expected, call):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    for crashes in itertools.count():
        if box.outside(f"strace -o /dev/null -e inject={call}:signal=KILL:when={2 + crashes} sandy-net apply").returncode == 0:
            break
        assert crashes < 40
    assert crashes and box.prepare(SNAPSHOT) == expected


def test_protected_paths_are_skipped(box):
    box.prepare("git init -q; echo old >.envrc")
    box.assert_refused(["echo >.git/config", "touch .bashrc", "touch .git/hooks/x"], "--overlay")
    box.ok("--overlay", "--unprotect", ".envrc", "-c", """echo new >.envrc; ln -s .bashrc l; echo new >l
        mkdir -p d/commands; ln -s d .claude; git init -q sub; git -C sub config core.fsmonitor x; touch sub/.git/hooks/x""")
    assert box.outside("sandy-net apply").returncode == 1
    assert box.outside("cat .envrc sub/.git/hooks/x; ls -d .bashrc .claude; git -C sub config core.fsmonitor;"
                       "git -C sub config core.bare").stdout == "old\nfalse\n"
    box.outside("sandy-net apply --unprotect .envrc")
    assert box.prepare("cat .envrc") == "new\n"


def test_files_that_the_user_moved_in_are_refused(box):
    box.prepare("mkdir out keep d d2; echo mine | tee out/old keep/thesis d/f d2/f")
    box.ok("--overlay", "-c", "rm -r out; echo jail >d/f; mkdir closed; chmod 0 closed")
    box.prepare("mv keep out/; mv d d.old; mv d2 d; sandy-net diff")
    assert box.outside("sandy-net apply").returncode == 1
    assert box.prepare("cat out/keep/thesis d/f") == "mine\nmine\n"


def test_applied_files_can_change_again_and_deleted_ones_stay_away(box):
    box.prepare("echo 0 | tee a b")
    box.ok("--overlay", "-c", "echo 1 | tee a b")
    box.prepare("sandy-net apply a; rm b")
    assert box.outside("sandy-net apply b").returncode == 1 and not (box.work / "b").exists()
    box.ok("--overlay", "-c", "echo 2 >a")
    assert box.prepare("sandy-net apply a; cat a") == "M a\n2\n"
