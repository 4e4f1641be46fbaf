"""apply keeps what the user did outside, brings commits whole, and survives kills and a full disk."""
import itertools
import json

import pytest

from model import HISTORY, kill_run, tree

FILES = "mkdir -p d/sub other; for f in f g d/f d/sub/f other/f; do echo $f >$f; done; ln -s f link"
REPOSITORY = f"{FILES}; echo out >.gitignore; git add .; git commit -qm first"
COMMIT = "echo jail | tee -a f d/new; git rm -q g; git add .; git commit -qm second"


def overlay(box, script):
    return box.ok("--overlay", "--", "sh", "-ec", script)


def waiting(box):
    """Each waiting path, and whether it conflicts."""
    return {line["path"]: line["conflict"] for line in map(json.loads, box.prepare("sandy-net diff --json").splitlines())}


def apply(box, arguments=""):
    return box.outside(f"sandy-net apply {arguments}")


RIVALS = {  # in the jail, then outside, then in a second run
    "edit, then removal": ("echo jail >f", "echo mine >f", "rm f"),
    "edit, then rename": ("echo jail >f", "echo mine >f", "echo more >>f; rm f; mkdir f"),
    "removal, then edit": ("rm f", "echo mine >f", "echo jail >f"),
    "edit, then removal of the folder": ("echo jail >d/f", "echo mine >d/f", "rm -r d"),
    "a file in a removed folder": ("rm -r other; rm -r d", "echo mine >d/sub/later", "true"),
    "a file in a replaced folder": ("rm -r d; mkdir d", "echo mine >d/later", "echo jail >d/later"),
    "a folder in the place of a new file": ("echo jail >new", "mkdir new; echo mine >new/f", "true"),
    "a file in the place of a new folder": ("mkdir new; echo jail >new/f", "echo mine >new", "true"),
    "a removed file": ("echo jail >f", "rm f", "echo more >>f"),
    "a removed folder": ("echo jail >d/new", "rm -r d", "true"),
    "a renamed folder": ("echo jail >d/f", "mv d d.old; mv other d", "true"),
    "a mode": ("echo jail >f", "chmod +x f", "true"),
    "a folder's mode": ("chmod 750 d", "chmod 700 d", "true"),
    "a symlink": ("ln -sf g link", "ln -sf d/f link", "rm link"),
    "a copy that was equal at first": ("touch f", "echo mine >f", "true"),
}


@pytest.mark.parametrize("when", ["between", "during", "after a kill"])
@pytest.mark.parametrize("case", RIVALS)
def test_what_the_user_did_outside_survives(box, case, when):
    first, outside, second = RIVALS[case]
    box.prepare(FILES)
    before = tree(box)
    shell = box.shell("--overlay")
    assert shell.can(first)
    if when == "after a kill":
        kill_run(box, shell)
    elif when == "between":
        shell.__exit__()
    box.prepare(outside)
    if when == "during":
        shell.__exit__()
    mine = tree(box)
    overlay(box, f"{second}; echo jail >control")
    apply(box)
    after = tree(box)
    touched = {path for path in {*before, *mine} if before.get(path) != mine.get(path)}
    assert touched and {path: after.get(path) for path in touched} == {path: mine.get(path) for path in touched}
    assert "control" in after


def test_what_only_the_user_changed_is_no_change_and_the_next_run_sees_it(box):
    box.prepare(FILES)
    overlay(box, "touch f d/temporary other/temporary; rm d/temporary other/temporary; echo jail >g")
    box.prepare("echo mine >f; chmod 700 d; rm -r other; touch g; cp g copy; mv copy g")
    assert waiting(box) == {"g": False}
    assert overlay(box, "cat f; echo jail >>f") == "mine\n"
    assert box.prepare("sandy-net apply; cat f g; stat -c %a d; test ! -e other") == "M f\nM g\nmine\njail\njail\n700\n"


def test_a_folder_keeps_the_users_mode_and_gets_the_jails_file(box):
    box.prepare(FILES)
    overlay(box, "echo jail >d/new")
    assert box.prepare("chmod 700 d; sandy-net apply; stat -c %a d; ls -A d") == "A d/new\n700\nf\nnew\nsub\n"


def test_a_killed_run_applies_without_force(box):
    box.prepare(FILES)
    shell = box.shell("--overlay")
    assert shell.can("echo jail | tee f g new; rm -r d")
    kill_run(box, shell)
    box.prepare("echo mine >g")
    assert [path for path, conflicts in waiting(box).items() if conflicts] == ["g"]
    assert apply(box).returncode == 1 and box.prepare("cat f g new; test ! -e d") == "jail\nmine\njail\n"


def test_an_edit_made_while_apply_copies_survives(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    box.prepare(FILES)
    overlay(box, "echo jail | tee f g")
    result = box.outside("""strace -o ../trace -e inject=fsync:signal=STOP:when=1 sh -c 'echo $$ >../pid; exec sandy-net apply' &
        until grep -qs 'stopped by' ../trace; do sleep 0.01; done; echo mine >g; kill -CONT $(cat ../pid); wait $!""")
    assert "M g (refused: changed on the host just now)" in result.stdout and box.prepare("cat f g") == "jail\nmine\n"


def test_times_and_setgid_are_kept(box):
    listing = "find . -mindepth 1 -printf '%p %m %T@\\n' | sort"
    box.prepare(f"{FILES}; chmod g+s . d")
    inside = overlay(box, f"""mkdir -p new/deep d/new other/shared; chmod 3775 other/shared; echo jail | tee f new/deep/f >/dev/null
        ln -sf g link; touch -hd 2001-02-03 f g link new/deep/f new/deep new; {listing}""")
    box.prepare("sandy-net apply")
    assert box.prepare(listing) == inside and "./new/deep 2755 " in inside


def test_a_file_gets_no_setuid_or_setgid_bit(box):
    assert overlay(box, "echo >tool; chmod 6755 tool; stat -c %a tool") == "6755\n"
    assert box.prepare("sandy-net apply; stat -c %a tool") == "A tool\n755\n"


@pytest.mark.parametrize("during", [False, True])
@pytest.mark.parametrize("init", ["", "; git config index.version 4", "--object-format=sha256"])
def test_a_commit_arrives_after_git_status(box, init, during):
    refresh = "old=$(cksum <.git/index); touch -d 2001-02-03 other/f; git status -s; test \"$old\" != \"$(cksum <.git/index)\""
    box.prepare(f"git init -qb main {init}; {REPOSITORY}; git add -N $(touch planned; echo planned)")
    with box.shell("--overlay") as shell:
        assert shell.can(COMMIT)
        box.prepare(refresh if during else "true")
    box.prepare("true" if during else refresh)
    inside = overlay(box, HISTORY)
    assert box.prepare(f"sandy-net apply >&2; git fsck >&2; git status -s; {HISTORY}") == inside


@pytest.mark.parametrize("outside", ["git gc -q", "echo mine >other/f; git stash -q; git stash pop -q", "echo mine >out",
                                     "git branch mine; git switch -q mine; git switch -q main; git branch -qD mine"])
def test_a_commit_arrives_beside_other_work(box, outside):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    inside = overlay(box, f"{{ {COMMIT}; echo jail >out; }} >&2; {HISTORY}")
    box.prepare(outside)
    assert apply(box).returncode == ("out" in outside)
    assert box.prepare(f"git fsck >&2; {HISTORY}") == inside and box.prepare("cat d/new") == "jail\n"


@pytest.mark.parametrize("inside, outside", [
    (COMMIT, "echo mine >f"),
    (COMMIT, "echo mine >other/f; git add other"),
    (COMMIT, "git commit -q --allow-empty -m mine"),
    (COMMIT, "git switch -qc mine"),
    (f"{COMMIT}; git branch both", "git branch both; git pack-refs --all"),
    ("rm -rf .git f", "git commit -q --allow-empty -m mine"),
])
def test_no_part_of_a_commit_arrives_if_one_conflicts(box, inside, outside):
    box.prepare(f"mkdir -p a/b/c/d; cd a/b/c/d; git init -qb main; {REPOSITORY}")  # too deep to be protected, so it can be removed
    overlay(box, f"cd a/b/c/d; {inside}; echo jail >out")
    box.prepare(f"cd a/b/c/d; {outside}")
    everything = "cd a/b/c/d; find . ! -name out -type f -exec cksum {} + -o -type d -print | sort"
    before = box.prepare(everything)
    result = apply(box)
    assert result.returncode == 1 and "refused: belongs with" in result.stdout
    assert box.prepare(everything) == before and box.prepare("cat a/b/c/d/out") == "jail\n"


@pytest.mark.parametrize("inside, outside", [
    ("mv notes moved", "echo mine >moved"),
    ("mv notes moved; echo jail >notes", "echo mine >moved"),
    ("mv notes moved; git add .; git commit -qm second", "git commit -q --allow-empty -m mine"),
])
def test_a_moved_file_keeps_its_old_name_while_the_new_one_is_refused(box, inside, outside):
    box.prepare(f"git init -qb main; {REPOSITORY}; echo notes >notes; touch -d 2020-01-01 notes; touch out")
    overlay(box, f"{inside}; rm out")
    box.prepare(outside)
    assert apply(box).returncode == 1
    assert box.prepare("cat notes") == "notes\n" and not (box.work / "out").exists()
    assert apply(box, "--force").returncode == 0 and box.prepare("cat moved") == "notes\n"


def test_the_history_can_be_taken_without_a_conflicting_file(box):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    overlay(box, COMMIT)
    box.prepare("echo mine >f")
    assert box.prepare("sandy-net apply .git/refs >&2; sandy-net apply >&2 || git log --format=%s; git status -s") == "second\nfirst\n M f\n"


def test_commits_on_both_sides_can_be_merged(box):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    overlay(box, COMMIT)
    box.prepare("""echo mine >other/f; git commit -qam mine; sandy-net run --overlay -- git bundle create - main >../jail.bundle
        git pull --no-rebase --no-edit ../jail.bundle main; sandy-net discard --yes""")
    assert box.prepare("git status -s; cat other/f d/new") == "mine\njail\n"


def test_gc_in_the_jail_removes_no_object_that_the_user_needs(box):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    loose = box.prepare("git commit-tree -m unreachable HEAD^{tree}").strip()
    overlay(box, f"{COMMIT}; git gc -q --prune=now; ! git cat-file -e {loose}")
    assert box.prepare(f"git branch rescued {loose}; sandy-net apply >&2; git fsck >&2; git log --format=%s rescued main | sort") == \
        "first\nsecond\nunreachable\n"


def test_a_run_after_an_outside_commit_does_not_undo_it(box):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    overlay(box, "touch f; git status")
    box.prepare("echo mine >g; git commit -qam mine")
    overlay(box, "echo jail >f; git add f; git commit -qm jail")
    assert box.prepare("sandy-net apply >&2; git status -s; git show HEAD:g HEAD:f") == "mine\njail\n"


@pytest.mark.parametrize("fault, stride", [("renameat:signal=KILL", 1), ("unlinkat:signal=KILL", 9), ("write:error=ENOSPC", 7),
                                           ("renameat:error=ENOSPC", 5)])
@pytest.mark.release_only
def test_the_repository_is_valid_wherever_apply_stops(box, fault, stride):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    box.prepare(f"git init -qb main; {REPOSITORY}; ln d/f d/twin")
    inside = overlay(box, f"""{{ {COMMIT}; git pack-refs --all; git switch -qc topic; rm -r d; echo file >d; git add .; git commit -qm third
        git init -q --template= nested; }} >&2; {HISTORY}""")
    for stops in itertools.count():
        result = box.outside(f"strace -o /dev/null -e inject={fault}:when={2 + stops * stride}+ sandy-net apply")
        if result.returncode == 0:
            break
        assert stops < 20, result.stdout
        assert ".sandy-net-apply" not in box.prepare("git fsck >&2; git rev-parse main HEAD; git --no-optional-locks status -suall")
        assert not list(box.work.glob(".git/logs/**/.sandy-net-apply/[!.]*")), "a newer git would read these as reflogs"
    assert stops and box.prepare(f"{HISTORY}; git status -s; find -name .sandy-net-apply") == inside + "?? nested/\n"


def test_a_full_disk_changes_nothing_of_a_commit(box):
    script = f"""mount -t tmpfs -o size=1m none .; cd $PWD; git init -qb main; {REPOSITORY}
        sandy-net run --overlay -- sh -ec '{COMMIT}; head -c 300k /dev/urandom >large; git add large; git commit -qm large' >&2
        head -c 400k /dev/zero >out; sandy-net apply | grep -c 'No space left' >&2; git status -s; git log --format=%s
        rm out; sandy-net apply >&2; git status -s; git log --format=%s"""
    result = box.outside(["unshare", "-Urm", "bash", "-ec", script])
    assert result.stdout == "first\nlarge\nsecond\nfirst\n", result.stderr


@pytest.mark.parametrize("files, call", [(1, "fsync"), (100, "syncfs")])
def test_nothing_is_replaced_or_dropped_before_it_is_on_the_disk(box, files, call):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    box.prepare(f"echo old | tee $(seq {files})")
    overlay(box, f"echo jail | tee $(seq {files})")
    failing = f"strace -o /dev/null -e inject={call}:error=EIO"
    assert "Input/output error" in box.outside(f"{failing}:when=1 sandy-net apply").stdout and box.prepare("cat * | uniq") == "old\n"
    assert "cannot write" in box.outside(f"{failing}:when=2 sandy-net apply").stderr
    assert box.prepare("cat * ~/.sandy/sandboxes/*/overlay/upper/1 | uniq; sandy-net apply") == "jail\n"


def test_discard_removes_what_a_killed_apply_left(box):
    box.prepare(FILES)
    before = tree(box)
    overlay(box, "echo jail | tee f d/f")
    box.outside("strace -o /dev/null -e inject=fsync:signal=KILL:when=2 sandy-net apply")
    assert tree(box) != before
    box.prepare("sandy-net discard --yes")
    assert tree(box) == before


@pytest.mark.parametrize("first, second", itertools.permutations(["config", "HEAD", "refs"], 2))
def test_a_repository_cannot_be_armed_in_parts(box, first, second):
    parts = {"config": "printf '[alias]\\nx = !touch ~/ran\\n' >config", "HEAD": "echo 'ref: refs/heads/main' >HEAD", "refs": "mkdir refs objects"}
    for name in (first, second, *parts.keys() - {first, second}):
        overlay(box, f"mkdir -p a/b/c/d/e; cd a/b/c/d/e; {parts[name]}")
        apply(box)
    box.outside("git -C a/b/c/d/e x")
    assert not (box.home / "ran").exists()
    box.prepare("sandy-net apply --unprotect a; git -C a/b/c/d/e x; test -e ~/ran")


def test_diff_and_apply_start_no_program(box):
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    box.prepare(f"git init -qb main; {REPOSITORY}")
    overlay(box, COMMIT)
    for command in ("diff", "apply"):
        assert box.prepare(f"strace -fo ../trace -e trace=execve,execveat sandy-net {command} >&2; grep -c execve ../trace") == "1\n"


def test_a_commit_that_an_earlier_release_left_waiting(box, old):
    box.prepare(f"git init -qb main; {REPOSITORY}")
    inside = box.ok("--overlay", "-c", f"{{ {COMMIT}; }} >&2; {HISTORY}", env=old.env)
    overlay(box, "true")
    assert box.prepare(f"touch -d 2001-02-03 other/f; git status >&2; sandy-net apply >&2; git status -s; {HISTORY}") == inside


@pytest.mark.parametrize("killed", [False, True])
def test_outside_edits_survive_what_an_earlier_release_did_not_record(box, old, killed):
    box.prepare(FILES)
    shell = box.shell("--overlay", env=old.env)
    assert shell.can("echo jail >f; touch g; rm -r d; mkdir d")
    kill_run(box, shell) if killed else shell.__exit__()
    box.prepare("echo mine | tee f g d/later")
    overlay(box, "rm f g; echo jail >control")
    assert apply(box).returncode == 1 and box.prepare("cat f g d/later control") == "mine\n" * 3 + "jail\n"
