"""Git in the jail can remove a whole submodule, linked worktree or nested repository, but no protected part of one."""
import re
from pathlib import Path

import pytest

from test_held import changes
from test_held_git import CLEAN, HISTORY
from test_outside_work import HOOK, undo

LOCAL = "-c protocol.file.allow=always"


@pytest.fixture(autouse=True)
def checkouts(box):
    box.prepare(f"""{HISTORY.format('')}; mkdir .claude; touch .bashrc .claude/settings.json; git add .; git commit -qm more
        git clone -q --bare . ~/library; git {LOCAL} submodule -q add ~/library lib; git commit -qm lib
        echo /trees >.git/info/exclude; git worktree add -q trees/one HEAD~""")


@pytest.mark.parametrize("command", ["git worktree remove trees/one", "cd trees/one; git worktree remove ."])
def test_a_worktree(box, command):
    result = box.run("-c", command)
    assert (result.returncode, result.stderr) == (0, "")
    assert box.prepare("ls -A trees; git worktree list | wc -l; git worktree prune -nv 2>&1") == "1\n"


def test_what_git_does_not_have_is_kept(box):
    box.prepare("echo mine >trees/one/.mcp.json")
    result = box.run("git", "worktree", "remove", "-f", "trees/one")
    assert result.returncode == 0 and Path(re.search("it is kept as (.*)", result.stderr)[1]).read_text() == "mine\n"


def test_a_worktree_that_the_jail_cannot_remove_stays_usable(box):
    box.prepare("git worktree add -q ~/linked; git worktree add -q ~/gone; rm -r ~/gone")
    assert box.run("git", "worktree", "remove", "../linked").returncode != 0
    box.ok("git", "worktree", "prune")
    assert box.prepare(f"cd ~/linked; {CLEAN}; ls ~/project/.git/worktrees") == "linked\none\n"


def test_git_rm_of_a_submodule(box):
    box.ok("-c", f"set -e; git rm -q lib; git commit -qm x; {CLEAN}")
    assert not (box.work / "lib").exists() and changes(box) == {".gitmodules": "modified"}


def test_deinit_and_back(box):
    box.prepare("cd lib; git rm -q .bashrc; git commit -qm x; cd ..; git commit -qam x")  # a locked name stays locked
    result = box.run("-c", f"set -e; git submodule -q deinit lib; test -z \"$(ls -A lib)\"; git {LOCAL} submodule -q update --init; {CLEAN}")
    assert result.returncode == 0 and "aside" not in result.stderr, result.stderr
    box.prepare(f"{CLEAN}; test -s lib/.envrc")


def test_a_link_file_that_is_made_again_is_checked(box):
    result = box.run("-c", "git submodule -q deinit lib; echo gitdir: ~/library >lib/.git")
    assert result.returncode == 0 and "to restore it" in result.stderr and not (box.work / "lib/.git").exists()


@pytest.mark.parametrize("removal", ["rm -rf build/", "git clean -qffd"])
def test_a_nested_repository_can_be_made_again_and_is_swept(box, removal):
    box.prepare("git init -q build/deps/x; echo mine >build/deps/x/.git/hooks/pre-push")
    again = f"""git init -q build/deps/x; cd build/deps/x; sleep 0.1
        git config core.fsmonitor 'touch ~/ran'; {HOOK.format('.git/hooks/pre-commit')}"""
    result = box.run("-c", f"set -e; {removal}; test ! -e build; {again}")
    assert result.returncode == 0, result.stderr
    assert (Path(re.search("it is kept as (.*)", result.stderr)[1]) / "pre-push").read_text() == "mine\n"
    box.prepare("git -C build/deps/x commit -qm x --allow-empty; test ! -e ~/ran")
    undo(box, result.stderr)
    box.prepare("git -C build/deps/x commit -qm x --allow-empty; test -e ~/ran")


def test_no_part_goes_alone(box):
    box.prepare("git init -q sub")
    box.assert_refused(["rm -r sub/.git", "rm -r .git/hooks", "rm -r lib/.bashrc", "rm lib/.git",
                        "git -C lib rm -q .bashrc", "rm trees/one/.git", "git worktree remove trees/one"],
                       "--protect", "trees/one/f")
    box.prepare("test -d sub/.git/hooks -a -f lib/.git -a -f lib/.bashrc -a -f trees/one/.git -a -f trees/one/f -a -f .git/worktrees/one/HEAD")


def test_only_gits_own_samples_are_dropped(box):
    box.prepare("git init -q sub; mkdir sub/.vscode; echo mine >sub/.vscode/launch.sample")
    kept, = re.findall("it is kept as (.*)", box.run("rm", "-rf", "sub").stderr)
    assert (Path(kept) / "launch.sample").read_text() == "mine\n"


@pytest.mark.parametrize("reference", ["git config core.hooksPath lib/.githooks", "git config include.path ../lib/.gitconfig",
                                       "ln -s lib/.bashrc .zshrc"])
def test_a_checkout_stays_if_something_outside_it_obeys_its_files(box, reference):
    box.prepare(f"mkdir lib/.githooks; touch lib/.gitconfig lib/.githooks/x; {reference}")
    assert box.run("rm", "-rf", "lib").returncode != 0
    box.prepare("test -f lib/.githooks/x -a -f lib/.gitconfig -a -f lib/.bashrc")


def test_a_checkout_goes_with_hooks_of_its_own(box):
    box.prepare("git config core.hooksPath .githooks; git -C lib config core.hooksPath .githooks; mkdir {.,lib,trees/one}/.githooks")
    box.ok("-c", "git worktree remove trees/one && rm -rf lib")


def test_moving_or_linking_into_a_checkout_leaves_its_files(box):
    box.prepare("git init -q sub; echo mine >sub/.envrc")
    result = box.run("-c", "set -e; mkdir d; mv f sub; mv d trees; ln -s ../x lib")
    assert (result.returncode, result.stderr) == (0, "")
    box.prepare("test -f sub/f -a -f sub/.envrc -a -f sub/.git/config -a -f trees/one/.git -a -f lib/.envrc")


@pytest.mark.parametrize("replace", ["mv other lib", "ln -s other lib", "mkdir lib; ln -s x lib; rm -r lib; mv other lib"])
def test_what_is_brought_in_its_place_is_checked(box, replace):
    result = box.run("-c", f"set -e; rm -rf lib; mkdir other; echo jail >other/.envrc; {replace}")
    assert result.returncode == 0 and "to restore it" in result.stderr and not (box.work / "lib/.envrc").exists()
