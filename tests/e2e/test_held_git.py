"""Git gives the same results in the jail as outside, also across held files."""
import pytest

from kernels import with_and_without_landlock
from test_held import changes, kill_everything

HISTORY = """git init -qb main {}; mkdir .vscode; seq 300 | tee .envrc .vscode/settings.json f >/dev/null; git add .; git commit -qm first
    git switch -qc other; echo other | tee -a .envrc .vscode/settings.json .vscode/tasks.json; chmod +x .envrc; git add .; git commit -qm other
    git switch -qc bare main; git rm -qr .envrc .vscode; echo bare >.mcp.json; git add .; git commit -qm bare
    git switch -q main; echo main >>f; git commit -qam main"""
CLEAN = 'test -z "$(git status --porcelain)"'


@pytest.fixture
def history(box):
    box.prepare(HISTORY.format(""))


@with_and_without_landlock
def test_switch_and_rebase(box, history, kernel):
    steps = ["switch -q other", "switch -q bare", "switch -q main", "switch -q bare", "switch -q other", "switch -q main", "rebase -q other"]
    for script in ["; ".join(f"git {step}; {CLEAN}" for step in steps), "git switch -q bare", "git switch -q main"]:
        result = box.run("-c", f"set -e; {script}; {CLEAN}", under=kernel)
        assert (result.returncode, result.stderr) == (0, "")
        box.prepare(CLEAN)
    assert box.prepare("tail -qn1 .envrc .vscode/settings.json f") == "other\nother\nmain\n"


def test_replacing_a_file_does_not_touch_the_hosts(box, history):
    identify = "stat -c '%i %z' .envrc .vscode/settings.json"
    box.ok("-c", PLANT.replace("tasks", "settings"))
    before = box.prepare(identify)
    with box.shell() as shell:
        assert shell.can("git switch -q planted") and box.prepare(identify) == before


@pytest.mark.parametrize("how, then", [("", "git gc -q --aggressive"), ("--object-format=sha256", "git gc -q"),
                                       ("", "git -c repack.useDeltaBaseOffset=false repack -qadf"),
                                       ("", "git tag -a v1 -m v1 other; git branch -qD other; git gc -q")])
def test_packed_history_passes(box, how, then):
    wanted = box.prepare(f"{HISTORY.format(how)}; git rev-parse other; {then}").split()[-1]
    for commit in (wanted, "bare", "main~"):
        assert box.run("git", "checkout", "-q", commit).stderr == ""
        box.prepare(CLEAN)


@pytest.mark.parametrize("how", ["pull -q --no-rebase --no-edit", "pull -q --rebase"])
def test_a_pulled_change_is_held_and_never_reverted(box, history, how):
    box.prepare("git clone -q . ~/colleague; git remote add origin ~/colleague")
    box.ok("true")
    box.prepare("cd ~/colleague; echo theirs | tee .vscode/settings.json .mcp.json; git rm -q .envrc; git add .; git commit -qm theirs")
    box.ok("-c", f"set -e; echo 1 >>f; git commit -qam mine; git {how} origin main; {CLEAN}")
    box.ok("-c", f"set -e; {CLEAN}; echo 2 >>f; git add -A; git commit -qm later")
    assert box.prepare("git diff --name-only origin/main HEAD") == "f\n"
    assert changes(box) == {".envrc": "deleted", ".mcp.json": "added", ".vscode/settings.json": "modified"}
    box.prepare(f"sandy-net apply .envrc .mcp.json .vscode; {CLEAN}")


PLANT = "git switch -qc planted; echo planted | tee .envrc .vscode/tasks.json; git add -A; git commit -qm x; git switch -q main"


@pytest.mark.parametrize("between", ["exit", "kill", "move", "overlay", "parent", "old release"])
def test_a_commit_of_a_jail_never_passes(box, history, between):
    if between == "old release":
        box.ok("-c", PLANT)
        box.prepare("rm -r ~/.sandy/prior-commits")
    elif between == "overlay":
        box.ok("--overlay", "-c", PLANT)
        box.outside("sandy-net apply; sandy-net discard --yes")
    elif between == "parent":
        box.prepare("mkdir ~/elsewhere")
        box.ok("--write", "~/project", "-c", f"cd ~/project; {PLANT}", cwd=box.home / "elsewhere")
    else:
        shell = box.shell()
        assert shell.can(PLANT)
        kill_everything(box, shell) if between == "kill" else shell.__exit__()
    if between == "move":
        box.prepare("mv ~/project ~/moved")
        box.work = box.home / "moved"
    box.prepare("git gc -q")
    assert box.ok("-c", "git switch -q planted; cat .envrc") == "planted\n"
    assert box.outside("grep -r planted .envrc .vscode").stdout == ""
    assert changes(box) == {".envrc": "modified", ".vscode/tasks.json": "added"}


def test_a_forged_object_does_not_pass(box, history):
    script = """set -e; place() { echo .git/objects/$(git rev-parse $1 | sed 's,..,&/,'); }
        echo planted >.envrc; git add .envrc; forged=$(git write-tree); cp -f $(place $forged) $(place other^{tree})"""
    box.ok("-c", script)
    assert box.prepare("git show other:.envrc") == "planted\n"
    assert changes(box) == {".envrc": "modified"}


def test_old_content_passes_only_at_its_own_path_and_removal_only_with_its_branch(box, history):
    box.ok("-c", "set -e; git show bare:.mcp.json >.vscode/settings.json; git rm -q .envrc; git commit -qam x")
    assert changes(box) == {".envrc": "deleted", ".vscode/settings.json": "modified"}


def test_a_planted_git_file_does_not_shift_the_path(box, history):
    box.prepare("mkdir sub; cp .envrc sub; git add .; git commit -qm sub")
    box.ok("-c", "echo gitdir: ../.git >sub/.git; git show other:.envrc >sub/.envrc; chmod +x sub/.envrc")
    assert changes(box) == {"sub/.envrc": "modified"}


def test_old_content_passes_in_submodules_and_linked_worktrees(box, history):
    box.prepare("git clone -q --bare . ~/library; git -c protocol.file.allow=always submodule -q add ~/library lib")
    box.prepare("git worktree add -q ~/linked other")
    box.ok("git", "-C", "lib", "switch", "-q", "other")
    box.prepare(f"cd lib; {CLEAN}")
    box.ok("git", "switch", "-q", "bare", cwd=box.home / "linked")
    assert box.prepare("ls -A ~/linked") == ".git\n.mcp.json\nf\n"


def test_an_uncommitted_edit_is_not_replaced(box, history):
    box.prepare("echo mine >.envrc")
    box.ok("git", "switch", "-qf", "other")
    assert box.prepare("cat .envrc") == "mine\n" and changes(box) == {".envrc": "modified"}


def test_what_a_switch_replaced_comes_back_with_the_next(box, history):
    box.ok("true")
    box.prepare("echo newer >.envrc; git add .; git commit -qm newer")
    for branch in ("other", "main", "bare", "main"):
        box.ok("git", "switch", "-q", branch)
        box.prepare(CLEAN)


@pytest.mark.parametrize("content, is_alone, last", [("git show other:.envrc >new; chmod +x new", False, "other"),
                                                     ("echo unknown >new", False, "300"), ("echo unknown >new", True, "unknown")])
def test_a_file_that_appears_where_the_jail_removed_one(box, history, content, is_alone, last):
    other = None if is_alone else box.shell()
    with box.shell() as shell:
        assert shell.can("rm .envrc; test ! -e .envrc")
        box.prepare(f"{content}; mv new .envrc")
    if other:
        other.__exit__()
    assert bool(box.log(reason="moved-aside", op="create")) == (last == "300")
    assert box.prepare("tail -n1 .envrc") == f"{last}\n"


def test_a_switch_outside_is_not_reverted_by_a_commit_inside(box, history):
    with box.shell() as shell:
        assert shell.can("touch .envrc")
        for branch in ("other", "bare", "main"):
            box.prepare(f"git switch -q {branch}")
            assert shell.can("echo x >>f; git add -A; git commit -qm x")
            assert box.prepare("git show --name-only --format=") == "f\n"


@pytest.mark.parametrize("beside_another", [False, True])
def test_harmless_settings_reach_the_host(box, history, beside_another):
    box.prepare("git init -q --bare ~/remote.git; git config alias.mine status; echo '# a note' >>.git/config; cp -a . ~/twin")
    script = """set -e; git remote add origin ~/remote.git; git remote add up https://a.test/r.git; git push -qu origin HEAD
        git branch -m renamed; git config user.name 'A "B" #1'; git branch -qD other"""
    other = box.shell() if beside_another else None
    result = box.run("--write", "~/remote.git", "-c", script)
    assert (result.returncode, result.stderr) == (0, "")
    box.prepare(script, cwd=box.home / "twin")
    listing = "git config --local -l | sort; grep note .git/config"
    assert box.prepare(listing) == box.prepare(listing, cwd=box.home / "twin") and changes(box) == {}
    if other:
        assert other.can("git config core.pager x && git config remote.up.url") and box.outside("git config core.pager").stdout == ""
        other.__exit__()


def test_husky_works_inside_only(box, history):
    install = """git config core.hooksPath .husky/_; git config user.name jail; mkdir -p .husky/_
        printf '#!/bin/sh\\ntouch ran' >.husky/_/pre-commit; chmod +x .husky/_/pre-commit"""
    assert "held in the jail: .git/config" in box.run("-c", install).stderr
    box.prepare("git config user.email outside; git commit -qm x --allow-empty; test ! -e ran")
    assert box.prepare("git config user.name") == "jail\n"
    assert box.ok("-c", "git commit -qm x --allow-empty; rm ran; git config user.email") == "outside\n"
    assert "+\thookspath = .husky/_" in box.prepare("sandy-net diff .git/config").lower()
    box.prepare("sandy-net apply .git/config .husky; git commit -qm x --allow-empty; rm ran")
    box.ok("-c", "echo >>.husky/_/pre-commit")
    assert changes(box) == {".husky/_/pre-commit": "modified"}


def test_other_settings_stay_held(box, history):
    box.prepare("git remote add origin https://a.test/r; git config core.hooksPath mine; git init -q --bare ~/remote.git")
    before = box.prepare("cat .git/config")
    layer = "$(echo ~/.sandy)/sandboxes/x/home/0/upper/r"
    settings = ["core.fsmonitor x", "core.worktree /", "include.path x", "remote.a.url helper::x", "remote.b.url ./new", f"remote.c.url {layer}",
                "remote.d.url link", "remote.e.url /proc/self/cwd/new", "remote.f.url new/../../remote.git", "branch.main.remote a",
                "--unset core.hooksPath", "--remove-section remote.origin"]
    box.ok("-c", "set -e; ln -s ~/remote.git link; mkdir new origin; " + "; ".join(f"git config {setting}" for setting in settings))
    assert box.prepare("cat .git/config") == before and changes(box) == {".git/config": "modified"}


def test_submodule_update_and_sparse_checkout(box, history):
    local = "-c protocol.file.allow=always"
    box.prepare("git clone -q . ~/library")
    box.ok("-c", f"set -e; git {local} submodule -q add ~/library lib; git commit -qm lib; {CLEAN}; git sparse-checkout set .vscode")
    assert changes(box) == {".gitmodules": "added"}
    assert box.prepare("git config submodule.lib.active; git config core.sparseCheckout") == "true\ntrue\n"


def test_a_hidden_tracked_file_is_not_emptied(box, history):
    box.prepare("""mkdir -p private/deep; echo example | tee .env.example private/deep/tool; chmod +x private/deep/tool; git add .; git commit -qm x
        echo secret | tee -a .env.example .env.local private/key""")
    hide = ["--hide", "**/.env.*", "--hide", "private"]
    result = box.run(*hide, "-c", "echo x >>f; git commit -qam x; cat .env.*; find private -type f")
    assert result.stdout == "example\nprivate/deep/tool\n" and "staged version" in result.stderr
    assert box.prepare("git show --name-only --format=") == "f\n"
    assert box.ok(*hide, "--hide", ".git", "cat", ".env.example") == ""


def test_an_old_symlink_passes_only_if_it_stays_in_its_directory(box, history):
    box.prepare("""git switch -qc links; cd .vscode; mkdir d; ln -s ../settings.json d/in; ln -s settings.json in
        ln -s ../f tasks.json; ln -s ../../f d/out; ln -s "$PWD/../f" absolute; git add .; git commit -qm links; git switch -q main""")
    box.ok("-c", "git switch -q links; echo jail >f")
    assert changes(box) == dict.fromkeys([".vscode/tasks.json", ".vscode/d/out", ".vscode/absolute"], "added")
    box.prepare("test -L .vscode/in -a -L .vscode/d/in; ! grep -R jail .vscode")
