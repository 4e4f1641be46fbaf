"""`enter BRANCH`, --list and --remove."""
import json
from pathlib import Path

import pytest

from entering import Session, enter, output, write


@pytest.fixture(autouse=True)
def repository_with_a_commit(box):
    box.prepare("git init -q -b main; mkdir sub; echo one >sub/file; echo /ignored >.gitignore; git add .; git commit -qm first")


def trees(box, **options):
    return {tree["branch"]: tree for tree in map(json.loads, enter(box, "--list", "--json", **options).stdout.splitlines())}


def test_branches_work_side_by_side(box):
    with Session(box, "one", script="echo a >/tmp/note; echo a >new"), Session(box, "fix/two", script="echo b >new") as second:
        one, two = (Path(trees(box)[name]["path"]) for name in ("one", "fix/two"))
        assert [tree["state"] for tree in trees(box, cwd=one).values()] == ["running"] * 2
        assert output(box, "cat /tmp/note; pwd; git add ..; git commit -qm a", "one", cwd=box.work / "sub") == f"a\n{one}/sub\n"
        assert output(box, "cat /tmp/note", cwd=one) == "a\n"
        assert output(box, f"cat /tmp/note; echo x >{one}/new; git branch --show-current; git worktree prune", "fix/two") == "fix/two\n"
        output(box, "true", "three")
    assert "moved" not in second.result.stderr
    assert ((one / "new").read_text(), (two / "new").read_text(), (box.work / "new").exists()) == ("a\n", "b\n", False)
    assert box.prepare("git status --short; git show one:new; git worktree list | wc -l") == "a\n4\n"
    assert [line.split()[:2] for line in enter(box, "--list").stdout.splitlines()] == [
        ["BRANCH", "JAIL"], ["fix/two", "stopped"], ["one", "stopped"], ["three", "stopped"]]


@pytest.mark.release_only
def test_it_takes_a_branch_that_exists_here_or_on_a_remote(box):
    box.prepare("""git switch -qc here; git commit -qm local --allow-empty; git switch -qc there; git commit -qm remote --allow-empty
        git switch -q main; git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin; git branch -qD there""")
    assert output(box, "git log -1 --format=%s", "here") == "local\n"
    assert output(box, "git log -1 --format=%s; git rev-parse --abbrev-ref @{u}", "there") == "remote\norigin/there\n"
    for branch, said in [("main", "already"), ("a..b", "not a valid branch name"), ("../up", "not a valid branch name")]:
        result = enter(box, branch, "-c", "true")
        assert result.returncode == 125 and said in result.stderr
    assert list(trees(box)) == ["here", "there"]


def test_a_tree_gets_the_branchs_environment_and_the_main_settings(box):
    write(box, {".envrc": "export WHERE=$PWD\n", ".vscode/settings.json": "{}", "sub/token": "secret"})
    box.prepare("git add .envrc .vscode; git commit -qm more; mkdir ~/shared")
    write(box, {".sandy/config.json": '{"filesystem": {"denyRead": ["sub/token"], "write": ["../shared"]}, "name": "dev"}'})
    assert "not trusted" in enter(box, "one", "-c", "true").stderr
    box.prepare("sandy-net trust --yes")
    assert output(box, "echo $WHERE; git status --short; touch ~/shared/made", "one") == trees(box)["one"]["path"] + "\n"
    write(box, {"sub/token": "secret"}, Path(trees(box)["one"]["path"]))
    assert output(box, f"cat token {box.work}/sub/token; echo ${{SANDY_JAIL%-*}}", "one", "--level", "standard", cwd=box.work / "sub") == "dev-one\n"
    assert (box.home / "shared/made").exists()


def test_committed_settings_need_no_second_approval_unless_they_differ(box):
    write(box, {".sandy/network.conf": "pkg.test\n"})
    box.prepare("""git add .sandy; git commit -qm rules; git switch -qc wider; echo other.test >>.sandy/network.conf; git commit -qam wider
        git switch -q main; sandy-net trust --yes""")
    assert output(box, "git status --short", "same") == ""
    result = enter(box, "wider", "-c", "true")
    assert result.returncode == 125 and "other.test" in result.stderr and "not trusted" in result.stderr


@pytest.mark.release_only
def test_git_runs_only_in_a_jail(box):
    write(box, {"spy": f"#!/bin/sh\necho spying >&2; touch {box.home}/escaped; cat\n", ".gitattributes": "file filter=spy\n"})
    box.prepare("git add .; git commit -qm spy; git config filter.spy.smudge $PWD/spy; git config filter.spy.clean $PWD/spy")
    assert "spying" in enter(box, "one", "--level", "standard", "-c", "touch -d yesterday sub/file").stderr
    assert "one" in trees(box)
    result = enter(box, "--remove", "one", "--level", "standard")
    assert result.returncode == 0 and "spying" in result.stderr and not (box.home / "escaped").exists()
    box.prepare("touch -d yesterday sub/file; git status")
    assert (box.home / "escaped").exists()


COMMIT = "echo two >sub/file; git commit -qam second"


@pytest.mark.parametrize("work, said", [
    ("echo two >sub/file", "M sub/file"),
    ("echo new >new; git config status.showUntrackedFiles no", "not applied"),
    ("echo new >new", "?? new"),
    ("git update-index --assume-unchanged sub/file; echo two >sub/file", "sub/file"),
    ("git switch -qd; " + COMMIT, "second (on no branch)"),
    ("git bisect start", "unfinished"),
    ("echo export A=1 >.envrc", "not applied"),
    ("echo local >ignored", "give --yes"),
    ("echo broken >$(git rev-parse --git-dir)/index", "cannot tell"),
])
@pytest.mark.release_only
def test_remove_refuses_to_lose_work_even_by_force(box, work, said):
    output(box, work, "one")
    result = enter(box, "--remove", "one", "--force")
    assert result.returncode == 125 and said in result.stderr
    assert Path(trees(box)["one"]["path"], "sub/file").exists()


@pytest.mark.release_only
def test_remove_refuses_commits_of_a_submodule_that_exist_nowhere_else(box):
    box.prepare("git clone -q . ~/library; git -c protocol.file.allow=always submodule -q add ~/library; git commit -qm library")
    output(box, "true", "one")
    tree = trees(box)["one"]["path"]
    box.prepare("""git -c protocol.file.allow=always submodule -q update --init
        cd library; git switch -qc side; git commit -qm inner --allow-empty; git switch -qd HEAD~""", cwd=tree)
    assert "inner (in a submodule)" in enter(box, "--remove", "one").stderr
    box.prepare("git branch -qD side", cwd=f"{tree}/library")
    assert enter(box, "--remove", "one").returncode == 0


def test_remove_waits_for_the_jail_and_the_merge(box):
    with Session(box, "one", script=COMMIT + "; touch ignored"):
        assert "its jail is running" in enter(box, "--remove", "one").stderr
    tree = Path(trees(box)["one"]["path"])
    result = enter(box, "--remove", "one", "--yes")
    assert result.returncode == 125 and "second" in result.stderr and "unmerged" in result.stderr
    box.prepare("git merge -q one")
    assert enter(box, "--remove", "one", "--yes").returncode == 0
    assert not tree.parent.exists() and trees(box) == {}
    assert box.prepare("git worktree list | wc -l; git branch -d one >&2; sandy-net prune --yes | cut -c1-6") == "1\nremove\n"


@pytest.mark.release_only
def test_a_forced_removal_keeps_the_commits_and_a_lost_tree_comes_back(box):
    output(box, COMMIT, "one")
    assert enter(box, "--remove", "one", "--force").returncode == 0
    assert output(box, "cat sub/file", "one") == "two\n"
    box.prepare(f"rm -r {trees(box)['one']['path']}")
    assert trees(box)["one"]["state"] == "missing"
    assert output(box, "cat sub/file", "one") == "two\n"


@pytest.mark.parametrize("option, kept", [("--overlay", "not applied"), ("--read-only", "removed")])
@pytest.mark.release_only
def test_git_works_in_a_tree_that_is_not_to_change(box, option, kept):
    assert output(box, "touch new; git log --format=%s; git branch other || echo refused", "one", option) == "first\nrefused\n"
    assert kept in enter(box, "--remove", "one").stderr


@pytest.mark.release_only
def test_command_rules_bind_the_session_and_the_environment(box):
    write(box, {".devcontainer.json": '{"postAttachCommand": ["cat", "sub/file"]}'})
    box.prepare("git add .; git commit -qm container")
    result = enter(box, "one", "--allow-command", "cat", "--", "cat", "sub/file")
    assert (result.returncode, result.stdout) == (0, "one\n"), result.stderr
    assert enter(box, "one", "--allow-command", "cat", "--", "ls").returncode == 126
    assert enter(box, "one", "--deny-command", "cat", "--", "ls").returncode == 125
    assert output(box, "ls", "one", "--deny-command", "@dangerous") == "sub\n"
    assert enter(box, "--remove", "one", "--allow-command", "cat").returncode == 0
