"""The searches at launch and at exit leave unchanged folders out, and still find all that a full one would."""
import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from box import finish
from kernels import NO_NOTIFICATION
from test_outside_work import HOOK, undo
from world import wait_for

IN_ACCESS = 1
NEAR, DEEP = "a1/b1/c1", "a1/b1/c1/d/e"  # within the launch's search, and past it
KEEPING_TIMES = "t=$(stat -c %y {0}); {1}; touch -d \"$t\" {0}"
PLANT = KEEPING_TIMES.format(NEAR, f"echo old >{NEAR}/.bashrc")
CHANGE = f"echo new >{NEAR}/.bashrc"
CACHES = ".sandy/sandboxes/*/folder-cache"


@contextmanager
def listings_of(folder):
    """Gives a function that tells whether anyone has listed the folder since it was last called."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(folder), IN_ACCESS) >= 0
        yield lambda: bool(events.read(4096))


@contextmanager
def mounted(kind, folder):
    source = [kind]
    if kind in ("xfs", "btrfs"):
        if os.getuid() or not os.path.exists("/dev/loop-control") or not shutil.which(f"mkfs.{kind}"):
            pytest.skip(f"{kind} takes root, a loop device and mkfs.{kind}")
        source = ["-o", "loop", folder.parent / f"{kind}.image"]
        subprocess.run(["truncate", "-s", "300M", source[-1]], check=True)
        subprocess.run([f"mkfs.{kind}", "-q", source[-1]], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["mount", "-t", kind, *source, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "-l", folder], check=True)


class Tree:
    """A project with enough folders for a cache, one of which nothing ever changes."""

    def __init__(self, box):
        self.box = box
        box.prepare(f"mkdir -p a{{0..3}}/b{{0..3}}/c{{0..7}} {DEEP}; touch file")

    def is_listed_by(self, action, folder="a0/b0/c0"):
        with listings_of(self.box.work / folder) as was_listed:
            self.result = action()
            return was_listed()

    def run_lists(self, *options, folder="a0/b0/c0"):
        return self.is_listed_by(lambda: self.box.ok(*options, "-c", "echo >file"), folder)

    def fill_cache(self):
        """Anew, so that it has each folder as it is now, and only once the newest is a tick old."""
        def is_filled():
            self.box.prepare(f"rm -rf ~/{CACHES}")
            return self.run_lists() and not self.run_lists(folder=DEEP) and not self.run_lists(folder=NEAR)
        self.box.prepare(f"touch {NEAR} {DEEP}")
        wait_for(is_filled, "a cache")

    def with_cache(self, action):
        assert not self.is_listed_by(action), "the cache was not used"
        return self.result


@pytest.fixture
def tree(box):
    kind = box.prepare("stat -f -c %T .").strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs", "tmpfs"):
        pytest.skip(f"there is no folder cache on {kind}")
    return Tree(box)


def assert_protected(tree, command=CHANGE, *options):
    assert tree.with_cache(lambda: tree.box.run(*options, "-c", command)).returncode != 0
    tree.box.prepare(command)


def by_a_killed_jail(box):
    with box.shell() as shell:
        assert shell.can(PLANT)
        shell.process.kill()


@pytest.mark.parametrize("plant", [
    lambda box: box.prepare(PLANT), lambda box: box.ok("-c", PLANT), by_a_killed_jail,
    lambda box: box.prepare(f"cp -a a1 new; echo old >new/b1/c1/.bashrc; touch -r {NEAR} new/b1/c1; mv a1 old; mv new a1"),
], ids=["outside", "earlier jail", "killed jail", "folders replaced"])
def test_a_launch_protects_what_came_since_the_last(box, tree, plant):
    tree.fill_cache()
    plant(box)
    assert_protected(tree)


def test_a_launch_protects_what_a_running_jail_made(box, tree):
    tree.fill_cache()
    with box.shell() as shell:
        box.ok("-c", "echo >file")
        assert shell.can(PLANT)
        assert_protected(tree)
    assert_protected(tree)


def test_what_is_found_once_is_found_each_time(box, tree):
    box.prepare("""mkdir a2/b0/c0/.claude a2/b1/c0/closed; touch a2/b0/c0/.claude/settings.json a2/b0/c1/.zshrc; chmod 0 a2/b1/c0
        git init -q a2/b2/c0; git init -q --bare a2/b3/c0; ln -s /etc a3/b0/c0/link""")
    tree.fill_cache()
    tries = ["echo >a2/b0/c0/.claude/settings.json", "echo >a2/b0/c1/.zshrc", "chmod 700 a2/b1/c0",
             "touch a2/b2/c0/.git/hooks/x", "touch a2/b3/c0/hooks/x"]
    result = tree.with_cache(lambda: box.run("--level", "paranoid", "-c", "; ".join(f"({line}) && echo '{line}'" for line in tries)))
    assert result.stdout == "" and "Read-only" in result.stderr
    box.prepare("; ".join(tries))
    checked = tree.with_cache(lambda: box.outside("sandy-net check"))
    assert "a3/b0/c0/link" in checked.stdout + checked.stderr


def test_a_deeper_search_does_not_go_by_a_shallower_one(box, tree):
    box.prepare("mkdir -p a2/b0/c0/d; echo old >a2/b0/c0/d/.bashrc")
    tree.fill_cache()
    assert box.run("--search-depth", "4", "-c", "echo >a2/b0/c0/d/.bashrc").returncode != 0
    box.ok("-c", "echo >a2/b0/c0/d/.bashrc")


def test_a_new_mount_is_searched_each_time(box, tree):
    tree.fill_cache()
    with mounted("tmpfs", box.work / NEAR):
        box.world.give_to_user(box.work / NEAR)
        assert tree.run_lists(folder=NEAR) and tree.run_lists(folder=NEAR)
        box.prepare(PLANT)
        assert_protected(tree)


@pytest.mark.parametrize("kind, is_cached", [("tmpfs", True), ("ramfs", False)])
def test_only_known_file_systems_have_a_cache(box, kind, is_cached):
    with mounted(kind, box.work):
        box.world.give_to_user(box.work)
        tree = Tree(box)
        assert [tree.run_lists() for _ in range(4)][-1] != is_cached
        assert bool(list(box.home.glob(f"{CACHES}/*"))) == is_cached


@pytest.mark.release_only
@pytest.mark.parametrize("kind", ["xfs", "btrfs"])
def test_other_disk_formats(box, kind):
    with mounted(kind, box.work):
        box.world.give_to_user(box.work)
        tree = Tree(box)
        tree.fill_cache()
        box.prepare(PLANT)
        assert_protected(tree)


def test_no_jail_reaches_the_cache(box, tree):
    tree.fill_cache()
    [folder] = box.home.glob(CACHES)
    files = sorted(folder.iterdir())
    assert len(files) == 2
    box.assert_refused([f"touch {folder}/new", *(f"{verb} {file}" for file in files for verb in ("echo >>", "rm"))], "--write", box.home)


@pytest.mark.release_only
def test_a_missing_damaged_or_foreign_cache_gives_a_full_search(box, tree):
    box.prepare("cp -a . ../other")
    wait_for(lambda: box.ok("-c", "echo >file", cwd=box.home / "other") == "" and
             len(list(box.home.glob(".sandy/sandboxes/other-*/folder-cache/*"))) == 2, "another project's cache")
    for harm in ("rm $f", ": >$f", "truncate -s -1 $f", "printf x | dd of=$f bs=1 seek=2000 conv=notrunc", "chmod g+w $f",
                 "ln $f ~/link-$kind", "mv $f ~/$kind; ln -s ~/$kind $f", "rm $f; mkfifo $f", "cp ../../other-*/folder-cache/$kind* $f"):
        for kind in ("launch", "exit"):
            wait_for(lambda: not tree.run_lists(), "the cache to be made again")
            box.prepare(f"cd ~/.sandy/sandboxes/project-*/folder-cache; kind={kind}; f=$(ls $kind*); {harm}")
            assert tree.run_lists(), (harm, kind)


def test_a_cache_that_cannot_be_saved_stops_nothing(box, tree):
    tree.fill_cache()
    box.prepare(f"cd ~/{CACHES}; rm *; chmod 500 .")
    assert tree.run_lists() and tree.run_lists()
    box.prepare(f"chmod 700 ~/{CACHES}")
    assert "writable" in box.outside("ulimit -f 1; sandy-net explain ./file").stdout and not list(box.home.glob(f"{CACHES}/*"))
    assert "writable" in box.outside("sandy-net explain ./file").stdout and list(box.home.glob(f"{CACHES}/*"))


@pytest.mark.parametrize("options, kernel", [([], []), ([], NO_NOTIFICATION), (["--no-watch"], [])],
                         ids=["watched", "no-notification", "no-watch"])
def test_the_exit_finds_what_the_jail_wrote(box, tree, options, kernel):
    box.prepare("git init -q a2/b0/c0/old; git init -q a2/b1/c0/old; git init -q a2/b2/c0/old; ln a2/b2/c0/old/.git/config linked")
    tree.fill_cache()
    script = "; ".join([
        KEEPING_TIMES.format(DEEP, f"git init -q {DEEP}"), HOOK.format(f"{DEEP}/.git/hooks/pre-commit"),
        HOOK.format("a2/b0/c0/old/.git/hooks/pre-commit"), "echo 'pager = harm' >>a2/b1/c0/old/.git/config",
        "echo 'pager = harm' >>linked", "echo gitdir: /harm >a3/b0/c0/.git", "touch a3/b1/c0/.envrc",
        "git init -q a3/b2/c0", HOOK.format("a3/b2/c0/.git/hooks/pre-commit"), "chmod 0 a3/b2"])
    result = tree.with_cache(lambda: box.run(*options, "-c", script, under=kernel))
    armed = "find a? -name pre-commit -o -type f -name .git; grep -l harm a2/b1/c0/old/.git/config || true"
    assert result.returncode == 0 and box.prepare(armed) == ""
    named = {record["path"].removeprefix(f"{box.work}/") for record in box.log(kind="file")}
    assert {"a3/b1/c0/.envrc", "a2/b2/c0/old/.git/config"} <= named
    undo(box, result.stderr)
    assert len(box.prepare(armed).split()) == 5


def test_the_exit_finds_a_name_that_was_changed_during_the_call(box, tree):
    tree.fill_cache()
    assert tree.with_cache(lambda: box.run("-c", f"cd {NEAR}/d; swap_name plain e/.zed")).returncode == 0
    assert box.log(op="create", path=f"{box.work}/{DEEP}/.zed")


def test_the_exit_finds_what_no_call_of_the_jail_named(box, tree):
    """Another run saves the cache meanwhile, with the new repository's folders in it."""
    tree.fill_cache()
    shell = box.shell()
    assert shell.can("echo >file")
    box.prepare(f"git init -q {DEEP}; cd {DEEP}; {HOOK.format('.git/hooks/pre-commit')}; rm -r ~/{CACHES}")
    wait_for(lambda: not tree.run_lists(), "a new cache")
    assert not box.log(op="kept")
    tree.with_cache(lambda: finish(shell.process))
    assert box.log(op="kept", path=f"{box.work}/{DEEP}/.git/hooks/pre-commit")


def test_with_a_protected_glob_every_name_counts(box, tree):
    box.prepare("touch a2/b0/c0/key.pem")
    tree.fill_cache()
    box.prepare("mv a2/b0 away")
    box.ok("--protect", "a2/**/*.pem", "-c", "mv away a2/b0")
    assert box.log(reason="moved-aside", path=f"{box.work}/a2/b0/c0/key.pem")


def test_an_overlay_starts_from_the_same_listing(box, tree):
    def listing():
        box.ok("--overlay", "true")
        [path] = box.home.glob(".sandy/sandboxes/*/*/listing")
        return path.read_bytes()[16:]  # after the time of the start

    box.prepare(f"touch {NEAR}/old a2/b0/c0/f; mkdir a3/b0/c0/store.git; echo one >a3/b0/c0/store.git/index")
    wait_for(lambda: not tree.is_listed_by(listing), "a cache")
    for change in (KEEPING_TIMES.format(NEAR, f"mv {NEAR}/old {NEAR}/new"), "chmod 750 a2/b1/c1", "mv a2/b0 a3/moved",
                   "echo two >a3/b0/c0/store.git/index", "chmod 0 a2/b2"):
        before = tree.result
        box.prepare(change)
        cached = tree.with_cache(listing)
        box.prepare(f"rm ~/{CACHES}/overlay-*")
        assert tree.is_listed_by(listing) and cached == tree.result != before, change


@pytest.mark.parametrize("outside, status", [("true", 0), (f"rm {NEAR}/f", 1)], ids=["untouched", "removed"])
def test_apply_knows_what_happened_in_a_folder_that_was_not_listed(box, tree, outside, status):
    box.prepare(f"echo old >{NEAR}/f")
    tree.fill_cache()
    wait_for(lambda: not tree.is_listed_by(lambda: box.ok("--overlay", "true"), NEAR), "a cache")
    with box.shell("--overlay") as shell:
        assert shell.can(f"echo new >{NEAR}/f")
        box.prepare(outside)
    assert box.outside("sandy-net apply").returncode == status
    assert box.outside(f"cat {NEAR}/f").stdout == ("" if status else "new\n")
