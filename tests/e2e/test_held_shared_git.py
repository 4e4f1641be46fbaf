"""Git in the jail and git outside share the index and the branches, but each has its own held files."""
import re

import pytest

from test_held import changes
from test_held_git import CLEAN, history  # noqa: F401
from test_outside_work import undo
from world import wait_for

pytestmark = pytest.mark.usefixtures("history")
COMMIT_OUTSIDE = "echo x >>f; git add -A; git commit -qm outside; git show --name-only --format="
WARNING = "outside would undo them"


def advice(stderr):
    return re.findall(r"first run:\n  (.*)", stderr)[-1]


@pytest.mark.parametrize("where", ["repository", "linked worktree", "beside another jail"])
def test_a_file_that_comes_back_is_real_and_stays_covered(box, where):
    if where == "linked worktree":
        box.prepare("git switch -q other; git worktree add -q ~/linked main")
        box.work = box.home / "linked"
    with box.shell() as shell:
        assert shell.can("git switch -q bare && test ! -e .envrc")
        other = box.shell() if where == "beside another jail" else shell
        assert shell.can("git switch -q main")
        wait_for(lambda: not (box.work / ".envrc").is_symlink(), "the other jail's mount")
        assert box.prepare(COMMIT_OUTSIDE) == "f\n"
        # With no call to tell the guard, only a mount can make these show the jail's copy.
        assert shell.can("echo jail >>.envrc") and other.can("grep jail .envrc")
        assert box.outside("grep jail .envrc").returncode == 1
        box.prepare("sandy-net discard --yes .envrc; sed -i 1s/.*/mine/ .envrc")
        if other is not shell:
            other.__exit__()
    assert "aside" not in shell.result.stderr and box.prepare("git status --porcelain; head -n1 .envrc") == " M .envrc\nmine\n"
    assert box.prepare("find ~/project/.git/hooks ! -type d ! -name '*.sample'") == ""


@pytest.mark.parametrize("prepare, options", [("rm -r .git/hooks", []), ("true", ["--allow-namespaces"])])
def test_where_an_added_file_is_a_placeholder_the_user_is_told(box, prepare, options):
    box.prepare(prepare)
    with box.shell(*options) as shell:
        assert shell.can("git switch -q bare") and (box.work / ".mcp.json").is_symlink()
        said = "".join(shell.process.stderr.readline() for _ in range(3))
        box.prepare(advice(said))
        assert WARNING in said and not (box.work / ".mcp.json").is_symlink()
        assert box.prepare(COMMIT_OUTSIDE) == "f\n"


def test_a_renamed_project_gets_its_files_back(box):
    with box.shell() as shell:
        assert shell.can("rm .envrc; echo jail >.mcp.json; mkdir .idea; test ! -e .envrc")
        box.prepare("mv ~/project ~/renamed")
    assert box.prepare(f"{CLEAN}; ls -A", cwd=box.home / "renamed") == ".envrc\n.git\n.vscode\nf\n"
    assert "found only under its" in shell.result.stderr
    box.prepare("mv ~/renamed ~/project", cwd=box.home)
    assert changes(box) == {".envrc": "deleted", ".mcp.json": "added"}


def test_a_switch_inside_is_not_undone_by_a_commit_outside(box):
    box.prepare("git switch -qc more; mkdir .idea; echo more >.idea/x; git add .; git commit -qm more; git switch -q main")
    with box.shell() as shell:
        for branch in ("other", "bare", "more", "main", "more", "bare"):
            assert shell.can(f"git switch -q {branch} && {CLEAN}")
            assert box.prepare(COMMIT_OUTSIDE) == "f\n"
    assert shell.result.stderr == "" and box.prepare("ls -A") == ".git\n.mcp.json\nf\n"


def test_a_branch_that_the_user_has_had_checked_out_passes(box):
    box.ok("true")
    for branch in ("seen", "unseen"):
        box.prepare(f"git switch -qc {branch}; echo {branch} | tee .envrc .vscode/settings.json; git commit -qam x")
        if branch == "seen":
            box.ok("git", "status")
    box.prepare("git switch -q main")
    assert WARNING in box.run("git", "switch", "-q", "unseen").stderr and len(changes(box)) == 2
    assert box.run("git", "switch", "-q", "seen").stderr == ""
    box.prepare(CLEAN)


@pytest.fixture
def colleague(box, history):  # noqa: F811
    box.prepare("git clone -q . ~/colleague; git remote add origin ~/colleague")
    box.ok("true")
    box.prepare("cd ~/colleague; echo theirs | tee .envrc .mcp.json; git rm -qr .vscode; git add .; git commit -qm theirs")


@pytest.mark.usefixtures("colleague")
def test_after_a_pull_the_run_says_what_to_apply(box):
    result = box.run("--quiet", "git", "pull", "-q", "origin", "main")
    assert advice(result.stderr) == "sandy-net apply .envrc .mcp.json .vscode/settings.json"
    box.prepare(advice(result.stderr))
    assert box.prepare(COMMIT_OUTSIDE) == "f\n"
    assert WARNING not in box.run("-c", "echo unstaged >>.envrc; git status").stderr


@pytest.mark.usefixtures("colleague")
@pytest.mark.parametrize("when", ["during", "after"])
def test_what_git_outside_takes_back_leaves_the_jail_too(box, when):
    box.prepare("echo mine >.envrc; git commit -qam mine; cd ~/colleague; git checkout HEAD~ .vscode; git commit -qm back")
    check = f"{CLEAN} && grep -x mine .envrc && test ! -s .mcp.json"
    with box.shell() as shell:
        assert shell.can("! git pull -q --rebase origin main && grep '<<<' .envrc")
        if when == "during":
            box.prepare("git rebase --abort")
            assert shell.can(check)
    if when == "after":
        box.prepare("git rebase --abort")
    result = box.run("-c", check)
    assert result.returncode == 0 and changes(box) == {}
    kept = re.search(r"the held one is kept as (.*\.envrc)", shell.result.stderr + result.stderr)[1]
    assert "<<<" in box.prepare(f"cat {kept}")


def test_unstaging_drops_no_held_change(box):
    box.ok("-c", "echo jail | tee -a .envrc .mcp.json; git add -A; git reset -q .mcp.json")
    box.prepare("git reset -q")
    assert changes(box) == {".envrc": "modified", ".mcp.json": "added"}


@pytest.mark.parametrize("prepare", ["true", "rm -r .git/info"])
def test_a_removed_untracked_file_is_not_committed_empty(box, prepare):
    box.prepare(f"{prepare}; mkdir .idea; echo mine | tee .mcp.json .idea/x")
    commit = "echo x >>f; git add -A; git commit -qm x; git show --name-only --format="
    assert box.ok("-c", f"set -e; git clean -qfd; {commit}") == "f\n"
    exclude = "echo /free >>.git/info/exclude; touch free"
    assert box.ok("-c", f"set -e; {CLEAN}; {exclude}; git clean -qfdx; touch free; {commit}") == "f\n"
    assert box.prepare("cat .mcp.json; git status --porcelain") == "mine\n?? .idea/\n?? .mcp.json\n"
    assert box.ok("-c", f"{CLEAN}; echo new >.mcp.json; {commit}") == ".mcp.json\nf\n"


def test_a_removed_tracked_file_with_edits_is_not_committed_empty(box):
    box.prepare("echo mine >.envrc")
    result = box.run("-c", "rm .envrc; git commit -qam x; git show --name-status --format=")
    assert result.stdout == "D\t.envrc\n" and "yours is away" in result.stderr and box.prepare("cat .envrc") == "mine\n"


@pytest.mark.parametrize("command", ["git reset -q --keep other", "git diff main other | git apply --index",
                                     "git sparse-checkout set none && test ! -e .vscode/settings.json"])
def test_an_unchanged_file_is_up_to_date_in_the_index(box, command):
    box.prepare("git status")
    box.ok("-c", command)
    box.prepare("git fsck --no-dangling")


@pytest.mark.parametrize("how", ["", "git update-index --index-version 4"])
def test_and_so_it_is_outside_afterwards(box, how):
    box.prepare(how)
    box.ok("-c", "git status; git diff-files --quiet")
    box.prepare("git diff-files --quiet; git fsck --no-dangling")


def test_a_changed_file_is_not_taken_for_up_to_date(box):
    edit = "cp -p .vscode/settings.json t; sed -i 1s/1/x/ .vscode/settings.json; touch -r t .vscode/settings.json; rm t"
    assert box.ok("-c", f"{edit}; git diff-files --name-only") == ".vscode/settings.json\n"


def test_git_mv_of_a_held_folder(box):
    box.ok("-c", f"set -e; git mv .vscode x; git commit -qm x; {CLEAN}; git mv x .idea; git commit -qm y; {CLEAN}")
    assert changes(box) == {".vscode/settings.json": "deleted", ".idea/settings.json": "added"}
    assert box.prepare("ls -A") == ".envrc\n.git\n.vscode\nf\n"


def test_git_mv_of_a_folder_with_held_files(box):
    box.prepare("mkdir -p a/.claude a/.vscode a/d; echo a | tee a/{.envrc,.claude/settings.json,.vscode/x,d/x,f}; git add .; git commit -qm a")
    box.ok("-c", f"set -e; git mv a b; git commit -qm b; {CLEAN}")
    held = [".claude/settings.json", ".envrc", ".vscode/x"]
    assert changes(box) == {f"a/{name}": "deleted" for name in held}
    assert box.prepare("find a b -type f | sort").split() == [f"a/{name}" for name in held] + [f"b/{name}" for name in [*held, "d/x", "f"]]


def test_a_repository_that_is_moved_out_of_a_held_folder_is_swept(box):
    arm = "git init -q .vscode/r; git -C .vscode/r config core.fsmonitor 'touch ~/ran'"
    result = box.run("-c", f"{arm}; perl -e 'rename(\".vscode\", \"x\") or die'")
    box.prepare("git -C x/r status; test ! -e ~/ran")
    undo(box, result.stderr)
    box.prepare("git -C x/r status; test -e ~/ran")


def test_remotes_are_removed_and_renamed_and_their_names_locked(box):
    box.prepare("for r in origin old f; do git remote add $r https://a.test/$r; done; git config branch.main.remote old")
    result = box.run("-c", "git remote remove origin && git remote rename old new")
    assert (result.returncode, result.stderr) == (0, "")
    assert box.prepare("git remote; git config branch.main.remote") == "f\nnew\nnew\n"
    box.assert_refused(["ln -s x origin", "git init -q --bare old.git"], allowed=["mkdir new", "git remote remove f"])
    assert box.prepare("git remote") == "f\nnew\n" and changes(box) == {".git/config": "modified"}
