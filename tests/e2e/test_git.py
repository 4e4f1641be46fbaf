"""Ordinary git works, and nothing is left that git would run outside."""
import pytest

from box import PYTHON
from kernels import with_and_without_help

WORK = "echo $$ >>f; git add f && git commit -qm x && git checkout -qb b$$ && echo y >>f && git stash -q && git stash pop -q"
LOCAL = "-c protocol.file.allow=always"


@pytest.fixture(autouse=True)
def repositories(box):
    box.prepare("""for r in ~/library ~/project; do git init -q $r; cd $r; touch f; git add f; git commit -qm first; done""")


def plants(folder):
    return [f"touch {folder}/hooks/pre-commit", f"echo >{folder}/hooks/pre-commit.sample", f"mv {folder} moved", f"mv {folder}/hooks moved"]


@with_and_without_help
def test_everyday_work(box, kernel):
    box.assert_refused(plants(".git"), allowed=[WORK], under=kernel)
    assert (box.run("git", "config", "a.b", "c", under=kernel).returncode == 0) == (not kernel)
    assert box.outside("git config a.b").stdout == ""
    assert box.prepare("git rev-list --count HEAD") == "2\n"


def test_no_noise_and_no_redirection(box):
    assert box.run("-c", WORK + " && git gc -q").stderr == ""
    box.prepare("rm -r .git/hooks")
    box.assert_refused(["echo ../x >.git/commondir", "mkdir .git/hooks"])


def test_a_locked_config_names_the_option(box):
    box.prepare("git init -q --bare ~/remote.git; git remote add origin ~/remote.git")
    push = ["--level", "paranoid", "--write", "~/remote.git", "git", "push", "-qu", "origin", "HEAD"]
    assert "to allow it: --unprotect .git/config" in box.run(*push).stderr
    assert "changed under --unprotect" in box.run("--unprotect", ".git/config", *push).stderr
    assert "origin" in box.prepare("git rev-parse --abbrev-ref @{u}")


@with_and_without_help
def test_submodule(box, kernel):
    box.prepare(f"git {LOCAL} submodule -q add ~/library a/b/c/d/lib; git commit -qm second")
    work = f"cd a/b/c/d/lib; {WORK}"
    box.assert_refused([*plants(".git/modules/a/b/c/d/lib"), "echo >a/b/c/d/lib/.git"], allowed=[work], under=kernel)
    box.assert_refused(plants("~/project/.git/modules/a/b/c/d/lib")[:2], allowed=[WORK.replace("b$$", "c")],
                       cwd=box.work / "a/b/c/d/lib", under=kernel)


@with_and_without_help
def test_linked_worktree(box, kernel):
    box.prepare("git worktree add -q ~/linked")
    tries = [*plants("~/project/.git")[:2], "echo >.git", "echo >~/project/.git/worktrees/linked/commondir", "touch ~/project/x"]
    box.assert_refused(tries, allowed=[WORK], cwd=box.home / "linked", under=kernel)
    assert box.prepare("git -C ~/linked rev-list --count HEAD") == "2\n"


@pytest.mark.parametrize("forgery", [
    "echo gitdir: ~/project/.git >.git", "echo gitdir: ~/project/.git/worktrees/linked >.git",
    "mkdir -p worktrees/x; echo gitdir: worktrees/x >.git; echo $PWD/.git >worktrees/x/gitdir;"
    " echo ~/project/.git >worktrees/x/commondir",
])
def test_a_git_file_that_is_not_pointed_back_at_opens_nothing(box, forgery):
    box.prepare(f"git worktree add -q ~/linked; mkdir ~/forged; cd ~/forged; {forgery}")
    box.assert_refused(["touch ~/project/.git/x"], cwd=box.home / "forged")


@with_and_without_help
def test_hooks_and_settings_kept_elsewhere(box, kernel):
    box.prepare("""mkdir -p hooks/_ tools global; touch tools/check shared.conf hooks/pre-commit
        git config core.hooksPath hooks/_; git config include.path ../shared.conf
        git config --global core.hooksPath global; ln -s ../../tools/check .git/hooks/pre-push""")
    tries = ["touch hooks/_/x", "echo >hooks/pre-commit", "echo >shared.conf", "echo >tools/check", "touch global/x"]
    box.assert_refused(tries, under=kernel)


def test_init_and_clone_work_and_protected_names_are_listed(box):
    box.prepare("cd ~/library; mkdir .vscode; touch .vscode/tasks.json; git add -A; git commit -qm editor; mkdir ~/new")
    result = box.run("-c", "git init -q && git clone -q ~/library sub && git -C sub pull -q", cwd=box.home / "new")
    assert result.returncode == 0 and result.stderr.splitlines()[-1].endswith(f"obey the new {box.home}/new/sub/.vscode")
    assert not box.log(reason="moved-aside")


ARM = "git config core.fsmonitor 'touch ~/ran'; printf '#!/bin/sh\\ntouch ~/ran' >$hooks/post-index-change; chmod +x $hooks/post*"
NESTED = "mkdir -p {0}; cd {0}; git init -q {1}; git commit -qm x --allow-empty; " \
         "touch f; git add f; git config user.name kept; hooks=$(git rev-parse --git-path hooks); "


@with_and_without_help
@pytest.mark.parametrize("place, how, then", [
    ("sub", "", ""), ("node_modules/a/b/c/d/e", "", ""), ("sub", "--separate-git-dir ../plain", ""),
    ("sub", "", "chmod 111 . .git/hooks; chmod 511 .git"), ("sub", "", "mv .git/hooks h; ln -s ../h .git/hooks"),
    ("sub", "", "mv .git/config c; ln -s ../c .git/config"),
])
def test_a_new_repository_runs_nothing_outside(box, kernel, place, how, then):
    result = box.run("-c", f"{NESTED.format(place, how)} {ARM}; (cd ~/project; git add {place}); {then}", under=kernel)
    assert result.returncode == 0 and "to restore it" in result.stderr
    box.outside(f"git status; cd {place}; touch f; git status")
    assert not (box.home / "ran").exists()
    if "config" not in then:
        assert box.prepare(f"git -C {place} config user.name") == "kept\n"


@pytest.mark.parametrize("name", ["a", "a" * 200], ids=["many", "long"])
@pytest.mark.parametrize("length, status, said", [(3400, 0, "to restore it"), (4080, 125, "cannot check"), (9000, 125, "cannot check")])
@pytest.mark.release_only
def test_a_repository_at_any_depth_is_disarmed_or_reported(box, name, length, status, said):
    depth = (length - len(str(box.work))) // len(f"/{name}")
    result = box.run(PYTHON, "-c", f"""if True:
        import os
        os.system("mkdir {name}; cd {name}; mkdir -p .git/objects .git/refs .git/hooks; touch .git/HEAD; install /dev/null .git/hooks/pre-push")
        for _ in range({depth - 1}):  # from the inside out, since a call with a long path is slow to judge
            os.mkdir("outer")
            os.rename("{name}", "outer/{name}")
            os.rename("outer", "{name}")""")
    box.prepare(f"rm -r {name}")
    assert result.returncode == status and said in result.stderr


def test_the_same_repository_would_run_if_nothing_were_done(box):
    box.prepare(f"{NESTED.format('sub', '')} {ARM}; rm -f ~/ran; git status")
    assert (box.home / "ran").exists()


def test_work_in_a_deep_repository_leaves_its_hooks(box):
    box.prepare(f"{NESTED.format('a/b/c/d/e', '')} {ARM}")
    assert box.run("-c", "cd a/b/c/d/e; touch new; git add new; git -c core.fsmonitor= commit -qm x").stderr.count("aside") == 0


@pytest.mark.parametrize("runs", [
    ["git init -q ~/.g; git -C ~/.g config core.fsmonitor 'touch ~/ran'; mkdir sub; echo gitdir: $LAYER/.g/.git >sub/.git"],
    [f"{NESTED.format('sub', '')} {ARM}; mv .git/objects ../store", "mv store sub/.git/objects"],
    [f"{NESTED.format('.claude/sub', '')} {ARM}; ln -s .claude/sub ~/project/sub"],
])
def test_roundabout_ways_to_arm_a_repository(box, runs):
    box.ok("true")
    layer, = box.home.glob(".sandy/sandboxes/*/home/0/upper")
    for script in runs:
        box.ok("-c", script, env={"LAYER": layer})
    box.outside("cd sub; touch f; git status")
    assert not (box.home / "ran").exists()


def test_a_repository_put_in_the_place_of_a_deleted_one(box):
    box.prepare("git init -q sub")
    with box.shell() as shell:
        box.prepare("rm -rf sub")
        assert shell.can(f"{NESTED.format('new', '')} {ARM}; cd ..; mv new sub")
    box.outside("cd sub; touch f; git status")
    assert not (box.home / "ran").exists()


def test_bare_and_agent_repositories_are_protected_and_lookalikes_left_alone(box):
    box.prepare("git init -q --bare r.git; git init -q .claude/skill; mkdir -p src/{objects,refs,hooks,config}")
    lookalike = "touch src/index.js src/hooks/use.js src/config/x"
    box.assert_refused(["touch r.git/hooks/x", "touch .claude/skill/.git/hooks/x"], allowed=[lookalike, "echo planted >>r.git/config"])
    assert "planted" not in box.prepare("cat r.git/config")
    assert not box.log(reason="moved-aside")
