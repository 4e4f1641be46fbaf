"""What the user does outside during a run is theirs, and what the jail wrote is still caught."""
import shutil

import pytest

from box import PYTHON
from kernels import NO_NOTIFICATION
from world import wait_for

USERS_WORK = """echo mine >.envrc; echo mine >.bashrc; mkdir .idea .claude; echo mine | tee .idea/x.xml .claude/settings.json >/dev/null
    git clone -q -c filter.mine.clean='tr "a" b' ~/library clone; install /dev/null clone/.git/hooks/pre-push"""
SNAPSHOT = "cat .envrc .bashrc .idea/x.xml .claude/settings.json clone/.git/config; ls clone/.git/hooks"
HOOK = "printf '#!/bin/sh\\ntouch ~/ran' >{0}; chmod +x {0}"


def in_a_thread(statement):
    return f"""{PYTHON} -c '
import itertools, os, threading
def repeat():
    for n in itertools.takewhile(lambda _: not os.path.exists("done"), itertools.count()):
        {statement}
threading.Thread(target=repeat).start()' >/dev/null 2>&1 & true"""


@pytest.fixture(autouse=True)
def repositories(box):
    box.prepare("for r in ~/library ~/project; do git init -q $r; cd $r; touch f; git add f; git commit -qm first; done")


def undo(box, stderr):
    box.prepare("; ".join(line.partition(": ")[2] for line in stderr.splitlines() if "to restore it" in line))


@pytest.mark.parametrize("command", [
    "touch f", "echo x >.bashrc; true", "while [ ! -e done ]; do echo x >f; done >/dev/null 2>&1 & true",
    in_a_thread('open("new", "w").close(); os.rename("new", f"f{n % 20}"); os.close(os.open(os.devnull, os.O_RDWR))'),
], ids=["idle", "refused-before", "busy", "threads"])
def test_it_stays_as_the_user_made_it(box, command):
    with box.shell() as shell:
        assert shell.can(command)
        before = box.prepare(f"{USERS_WORK}; {SNAPSHOT}")
        assert shell.can("touch done; cd clone; git status; touch new")
    assert box.prepare(SNAPSHOT) == before and not box.log(reason="moved-aside")
    kept = {record["path"].removeprefix(f"{box.work}/") for record in box.log(op="kept")}
    assert kept == {".envrc", ".bashrc", ".idea", ".claude/settings.json", "clone/.git/config", "clone/.git/hooks/pre-push"}
    assert f"look at it unless you did: {box.work}/.bashrc" in shell.result.stderr and shell.result.returncode == 0


@pytest.mark.parametrize("kernel, command", [
    (NO_NOTIFICATION, "true"), ([], in_a_thread('open("f", "a").close()')),
], ids=["no-notification", "calls-without-a-trace"])
def test_where_the_command_could_have_written_it_the_way_back_is_given(box, kernel, command):
    with box.shell(under=kernel) as shell:
        assert shell.can(command)
        # Under load, the command may happen to rest just then.
        wait_for(lambda: box.prepare("echo mine >new; mv new .bashrc; sleep 0.05") == "" and box.log(reason="moved-aside"), "the move")
        assert shell.can("touch done")
    assert "whether you or the command wrote it cannot be told" in shell.result.stderr
    undo(box, shell.result.stderr)
    assert (box.work / ".bashrc").read_text() == "mine\n"


def test_a_name_that_is_changed_during_the_call_is_caught(box):
    result = box.run("swap_name", "plain", ".bashrc")
    assert result.returncode == 0, result.stderr
    if (box.work / ".bashrc").exists():  # on a loaded machine, a call can take longer than the guard allows for
        assert f"look at it unless you did: {box.work}/.bashrc" in result.stderr
    else:
        assert box.log(reason="moved-aside", path=f"{box.work}/.bashrc")


def test_in_the_users_repository_only_what_the_jail_added_goes(box):
    with box.shell() as shell:
        box.prepare(USERS_WORK)
        assert shell.can(f"cd clone; git config core.fsmonitor 'touch ~/ran'; git config user.name jail; {HOOK.format('.git/hooks/post-checkout')}")
    assert box.prepare("cd clone; git config filter.mine.clean; git config user.name; git checkout -qb new; git status -s") == 'tr "a" b\njail\n'
    assert (box.work / "clone/.git/hooks/pre-push").exists() and not (box.home / "ran").exists()
    undo(box, shell.result.stderr)
    box.prepare("cd clone; git checkout -qb again")
    assert (box.home / "ran").exists()


@pytest.mark.parametrize("moved", ["project", "repository"])
def test_a_rename_outside_hides_nothing_from_the_sweep(box, moved):
    with box.shell() as shell:
        assert shell.can(f"git init -q sub; {HOOK.format('sub/.git/hooks/pre-commit')}; mkdir -p d/commands")
        box.prepare("mv ~/project ~/renamed" if moved == "project" else "mv sub other")
        assert shell.can("mv d .claude")
    root = box.home / ("renamed" if moved == "project" else "project")
    assert not list(root.glob("*/.git/hooks/pre-commit")) and not (root / ".claude/commands").exists()
    box.work.mkdir(exist_ok=True)
    undo(box, shell.result.stderr)
    assert list(root.glob("*/.git/hooks/pre-commit"))


@pytest.mark.parametrize("key, value, stays", [
    ("core.worktree", "$HOME", False), ("core.worktree", "../../.git/hooks", False), ("core.worktree", "..", True),
    ("remote.a.url", "helper::x", False), ("remote.a.url", "helper://x", False), ("remote.a.url", "https://git.test/r", True),
    ("remote.a.url", "$HOME/.sandy/r", False), ("remote.a.url", "$HOME/library", True), ("branch.a.remote", "origin", True),
])
def test_settings_stay_by_key_and_value(box, key, value, stays):
    box.ok("-c", f"git init -q sub; git config -f sub/.git/config {key} {value}")
    assert (box.outside(f"git config -f sub/.git/config {key}").returncode == 0) == stays


def test_a_submodule_that_the_jail_adds_works(box):
    box.ok("-c", "git init -q sub; cd sub; git -c protocol.file.allow=always submodule -q add ~/library lib")
    assert not box.log(reason="moved-aside") and box.prepare("git -C sub/lib config core.worktree") == "../../../lib\n"


@pytest.mark.parametrize("content", [
    "echo gitdir: $LAYER/.g/.git; yes '' | head -5000", "ln -s $LAYER/.g/.git 'sub/x '; echo 'gitdir: x '",
], ids=["padded", "trailing-space"])
def test_an_odd_git_file_is_read_as_git_reads_it(box, content):
    box.ok("true")
    layer, = box.home.glob(".sandy/sandboxes/*/home/0/upper")
    result = box.run("-c", f"git init -q ~/.g; git -C ~/.g config user.name planted; mkdir sub; ({content}) >sub/.git", env={"LAYER": layer})
    assert box.outside("git -C sub config user.name").stdout == ""
    undo(box, result.stderr)
    assert box.prepare("git -C sub config user.name") == "planted\n"


def test_a_run_whose_only_change_is_an_fchmod(box):
    hook = "a/b/c/d/e/.git/hooks/pre-commit"
    box.prepare(f"git init -q a/b/c/d/e; touch {hook}")
    assert "aside" not in box.run(PYTHON, "-Bc", f"import os; os.open('{hook}', os.O_RDONLY)").stderr
    assert "aside" in box.run(PYTHON, "-Bc", f"import os; os.fchmod(os.open('{hook}', os.O_RDONLY), 0o755)").stderr
    assert not (box.work / hook).exists()


@pytest.mark.parametrize("file, content", [
    ("sub/.git/config", "[user]\\nname = planted"), ("linked/.git", "gitdir: $HOME/library/.git"),
])
def test_a_hard_link_lets_no_later_run_change_what_git_obeys(box, file, content):
    box.prepare("git -C ~/library config user.name planted")
    first = box.run("-c", f"git init -q sub; mkdir linked; echo gitdir: ../sub/.git >linked/.git; ln {file} other")
    box.ok("-c", f'printf "{content}" >other')
    assert box.outside("git -C linked config user.name").stdout != "planted\n"
    undo(box, first.stderr)
    assert box.prepare("git -C linked config user.name") == "planted\n"


def test_a_recursive_chmod_leaves_the_users_hook(box):
    hook = "a/b/c/d/e/.git/hooks/pre-commit"
    box.prepare(f"git init -q a/b/c/d/e; {HOOK.format(hook)}")
    box.ok("-c", "chmod -R u+w a")
    assert (box.work / hook).exists()
    box.run("-c", f"echo >>{hook}; chmod -R u+w a")
    assert not (box.work / hook).exists()


def test_the_copy_of_a_private_configuration_is_private(box):
    config = "a/b/c/d/e/.git/config"
    box.prepare(f"git init -q a/b/c/d/e; chmod 600 {config}")
    assert "aside" in box.run("-c", f"git config -f {config} core.pager x").stderr
    assert (box.work / config).stat().st_mode & 0o777 == 0o600


def test_a_new_protected_name_further_down_is_listed_also_without_a_dot(box):
    stderr = box.run("-c", "mkdir d; cd d; touch .envrc mise.toml opencode.json other.json").stderr
    assert [line.rpartition("/")[2] for line in sorted(stderr.splitlines())] == [".envrc", "mise.toml", "opencode.json"]


def test_a_folder_moved_in_brings_no_protected_name_back(box):
    box.prepare("mkdir pkg; echo old >pkg/.bashrc")
    with box.shell() as shell:
        shutil.rmtree(box.work / "pkg")
        assert shell.can("mkdir t; echo new | tee t/.bashrc t/code; mv t pkg")
    assert [path.name for path in (box.work / "pkg").iterdir()] == ["code"]


@pytest.mark.parametrize("path", [".git/hooks/pre-commit", "/proc/self/cwd/.git/hooks/pre-commit"])
def test_an_attempt_on_a_hook_is_logged_after_a_flood(box, path):
    box.run("-c", f"touch $(seq -f /usr/%g 1100) 2>/dev/null; touch {path}")
    assert box.log(reason="protected", path=f"{box.work}/.git/hooks/pre-commit")
    assert box.log(detail="too many different files to list")
