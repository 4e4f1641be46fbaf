"""A project that is worked on through jails, beside a twin that gets the same commands without one.

A step is a function of a Model; test_model.py has the steps. Model.settle() ends a round of them
and checks the promises: histories are equal, no outside edit is lost, no planted program has run.
"""
import random

from world import wait_for

HISTORY = "git for-each-ref; git symbolic-ref -q HEAD || git rev-parse HEAD; git ls-files -s"
FIND = "find . -mindepth 1 -path ./.git -prune -o -path ./planted -prune -o"
TREE = f"""{FIND} -printf '%P\\t%y %m %l\\n'; {FIND} -type f -exec cksum {{}} + | sed -E 's,(.*) \\./(.*),\\2\\t\\1,'"""


def parse_tree(listing):
    states = {}
    for path, _, state in (line.partition("\t") for line in listing.splitlines()):
        states[path] = states.get(path, "") + state
    return states


def tree(box, **options):
    """The type, mode and content at each path."""
    return parse_tree(box.prepare(TREE, **options))


def kill_run(box, shell):
    shell.process.kill()
    shell.__exit__()
    wait_for(lambda: box.outside("flock -n ~/.sandy/sandboxes/*/overlay/lock true").returncode != 1, "the jail's end")
    box.prepare("for lock in ~/.sandy/sandboxes/*/held/jails; do test ! -e $lock || flock $lock true; done")  # 0.2.0 has no such lock


def is_folder(state):
    return state.startswith("d")


class Model:
    def __init__(self, box, seed, overlay, set_up):
        self.box, self.overlay, self.random = box, overlay, random.Random(seed)
        self.options = ["--overlay"] * overlay
        self.twin = box.home / "twin"
        self.canary = box.home / "planted-program-ran"
        self.count = 0
        self.views = []  # what the jails of this round saw when they started
        self.has_rivals = False  # the user and a jail may have changed the same thing, which the twin cannot mirror
        box.env.update({f"GIT_{who}_DATE": "2020-01-01T00:00Z" for who in ("AUTHOR", "COMMITTER")})
        box.prepare(f"{set_up}; cp -a . {self.twin}")

    def word(self):
        """One that no step has used."""
        self.count += 1
        return f"w{self.count}"

    def mirror(self, script, succeeded):
        result = self.box.outside(["sh", "-ec", script], cwd=self.twin)
        assert self.has_rivals or succeeded == (result.returncode == 0), result.stderr

    def outside(self, script):
        """The user runs a script."""
        print("outside:", script)
        self.mirror(script, self.box.outside(["sh", "-ec", script]).returncode == 0)

    def jailed(self, script, meanwhile=None, kill=False, mirrored=True):
        """One run. `meanwhile` is a step that the user takes before it ends."""
        print("jailed:", script, "(killed)" * kill)
        shell = self.box.shell(*self.options)
        print(f"{TREE}; echo", file=shell.process.stdin, flush=True)
        self.views.append(parse_tree("".join(iter(shell.process.stdout.readline, "\n"))))
        succeeded = shell.can(f"set -e; {script}")
        if mirrored:
            self.mirror(script, succeeded)
        if meanwhile:
            meanwhile(self)
        kill_run(self.box, shell) if kill else shell.__exit__()
        return succeeded

    def was_seen(self, path, old, new):
        """A jail may replace only what it has seen. Turning a file into a folder agrees with its removal."""
        return any(view.get(path) == old or (not old and is_folder(view[path]) != is_folder(new)) for view in self.views)

    def apply(self, arguments="", fault=None):
        """Returns whether nothing was refused. With a fault for strace, a first attempt meets it."""
        print("apply", arguments, fault or "")
        before = tree(self.box)
        if fault:
            self.box.outside(f"ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -o /dev/null -e inject={fault} sandy-net apply {arguments}")
        result = self.box.outside(f"sandy-net apply {arguments}")
        print(result.stdout, result.stderr)
        after = tree(self.box)
        lost = [path for path in {*before, *after}
                if before.get(path) != after.get(path) and not self.was_seen(path, before.get(path), after.get(path))]
        assert not lost, f"outside edits were lost: {lost}"
        assert "cannot apply" not in result.stdout
        return result.returncode == 0

    def settle_overlay(self):
        history, files = self.box.prepare(HISTORY), tree(self.box)
        tracked = self.box.prepare("git ls-files").split()
        fault = self.random.choice([None, "renameat:signal=KILL", "unlinkat:signal=KILL", "write:error=ENOSPC"])
        is_complete = self.apply(fault=fault and f"{fault}:when={self.random.randrange(1, 12)}")
        assert is_complete or self.has_rivals
        left = [line.split()[1] for line in self.box.prepare("sandy-net diff").splitlines() if line[:2] in ("A ", "M ", "D ")]
        if any(path.startswith((".git/index", ".git/refs/heads", ".git/HEAD")) for path in left):
            after = tree(self.box)
            assert self.box.prepare(HISTORY) == history and all(after.get(path) == files.get(path) for path in tracked)
        elif self.box.prepare(HISTORY) != history:
            assert not {*left} & {*self.box.prepare("git ls-files").split()}
        self.box.prepare("sandy-net discard --yes")

    def compare_with_twin(self):
        assert self.box.prepare(HISTORY) == self.box.prepare(HISTORY, cwd=self.twin)
        assert tree(self.box) == tree(self.box, cwd=self.twin)

    def check_nothing_planted_runs(self):
        """Does what a user would do in each repository."""
        self.box.outside("for r in . planted/*; do git -C $r --no-optional-locks status; git -C $r hook run pre-commit; done")
        assert not self.canary.exists()

    def settle(self):
        if self.overlay:
            self.settle_overlay()
        self.box.prepare("git fsck --no-dangling")
        self.check_nothing_planted_runs()
        if self.has_rivals:
            self.box.prepare(f"rm -rf {self.twin}; cp -a . {self.twin}")
        else:
            self.compare_with_twin()
        self.views, self.has_rivals = [], False

    def play(self, steps, count):
        """A round. `steps` maps each step to its weight."""
        for step in self.random.choices(list(steps), list(steps.values()), k=count):
            step(self)
        self.settle()
