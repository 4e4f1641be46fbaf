"""Random sequences of git commands, outside edits, runs, kills and apply; model.py has the checks.

SANDY_MODEL_SEEDS=100 plays more of them. A failure prints the steps that led to it.
"""
import os

import pytest

from model import Model

SEEDS = range(int(os.environ.get("SANDY_MODEL_SEEDS", 2)))
SET_UP = """git init -qb main; mkdir -p src/d/e notes; for f in src/a src/b src/d/a src/d/e/a notes/a; do echo $f >$f; done
    printf 'notes\\nplanted\\n' >.gitignore; git add .; git commit -qm first; git branch side"""
NAMES = ["a", "b", "d", "d/a", "d/b", "d/e", "d/e/a"]


def file_command(model, folder):
    path, other = (f"{folder}/{name}" for name in model.random.sample(NAMES, 2))
    word = model.word()
    return model.random.choice([
        f"echo {word} >>{path}", f"echo {word} >{path}.new; mv -T {path}.new {path}", f"rm -r {path}", f"mv -T {path} {other}",
        f"rm -rf {path}; mkdir -p {path}; echo {word} >{path}/a", f"rm -rf {path}; echo {word} >{path}",
        f"rm -rf {path}; ln -s /missing/{word} {path}", f"chmod {model.random.choice([700, 750, 755])} {path}", f"touch {path}"])


def git_command(model):
    word, branch = model.word(), model.random.choice(["main", "side"])
    commit = f"echo {word} >src/{word}; git add -A; git commit -qm {word}"
    return model.random.choice([
        commit, commit, commit, f"git switch -q {branch}", f"git switch -qc {word}", f"git tag {word}", "git add -A", "git status",
        f"git rebase -q {branch} || git rebase --abort", f"git merge -q --no-edit {branch} || git merge --abort",
        "git stash -q", "git reset -q --hard HEAD~", "git gc -q --prune=now"])


def commands(model):
    """They end in git, and go on after a failure."""
    return "".join(f"({file_command(model, 'src')}) || true; " for _ in range(model.random.randrange(4))) + git_command(model)


def harmless_outside(model):
    model.outside(model.random.choice(["touch .gitignore; git status", file_command(model, "notes")]))


def rival_outside(model):
    model.has_rivals |= model.overlay
    model.outside(git_command(model) if model.random.random() < 0.25 else file_command(model, "src"))


def run(model):
    model.jailed(commands(model), model.random.choice([None, harmless_outside]), kill=model.random.random() < 0.25)


def run_beside_rival(model):
    model.jailed(commands(model), rival_outside, kill=model.random.random() < 0.25)


def plant(model):
    program = f"touch {model.canary}"
    arm = model.random.choice([f"git config core.fsmonitor '{program}'",
                               f"printf '#!/bin/sh\\n{program}' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit"])
    assert model.jailed(f"git init -q planted/{model.word()}; cd planted/w{model.count}; {arm}", mirrored=False)
    model.check_nothing_planted_runs()


def apply_part(model):
    model.apply(f"src/{model.random.choice(NAMES)}")


HELD = [".envrc", ".mcp.json", ".vscode/a", ".vscode/d/b"]
HELD_SET_UP = f"""{SET_UP}; mkdir .vscode; echo main | tee .envrc .vscode/a; git add .; git commit -qm main
    git switch -q side; echo side | tee .envrc .mcp.json; git add .; git commit -qm side"""


def held_command(model, content):
    path = model.random.choice(HELD)
    return model.random.choice([f"mkdir -p $(dirname {path}); echo '{content}' >>{path}", f"echo '{content}' >new; mv new {path} || rm new",
                                f"git rm -qf --ignore-unmatch {path}", f"git config branch.main.description {model.word()}"]) + "; git add -A"


def held_runs(model):
    """Several runs, whose held changes the user applies only after the last."""
    for _ in range(model.random.randrange(1, 4)):
        program = f"touch {model.canary} # {model.word()}"
        model.jailed(f"{held_command(model, program)}; {git_command(model)}; {git_command(model)}", kill=model.random.random() < 0.25)
        assert model.box.outside(["grep", "-Rs", f"{program}$", *HELD]).stdout == ""
    model.box.outside("sandy-net apply .envrc .mcp.json .vscode .git/config")
    for folder in (model.box.work, model.twin):
        model.box.outside("find .vscode -type d -empty -delete", cwd=folder)
    model.compare_with_twin()
    assert model.box.prepare("sandy-net diff; git config --local -l | sort") == model.box.prepare("git config --local -l | sort", cwd=model.twin)


def held_outside(model):
    model.outside(f"{held_command(model, model.word())}; {git_command(model)}")


CALM = {run: 6, harmless_outside: 2, plant: 1}
CONTESTED = {run: 3, rival_outside: 4, run_beside_rival: 2}


@pytest.mark.parametrize("seed", SEEDS)
def test_with_an_overlay(box, seed):
    model = Model(box, seed, True, SET_UP)
    for steps in (CALM, CONTESTED) * 2:
        model.play({**steps, apply_part: 1}, 6)


@pytest.mark.parametrize("seed", SEEDS)
def test_without_an_overlay(box, seed):
    model = Model(box, seed, False, SET_UP)
    for _ in range(2):
        model.play({**CALM, **CONTESTED}, 8)


@pytest.mark.parametrize("seed", SEEDS)
def test_with_held_files(box, seed):
    Model(box, seed, False, HELD_SET_UP).play({held_runs: 2, held_outside: 1}, 8)


def test_the_checks_notice_a_lost_edit_and_a_planted_program(box):
    model = Model(box, 0, True, SET_UP)
    model.jailed("echo jail >src/a")
    model.outside("echo mine >src/a")
    with pytest.raises(AssertionError, match="src/a"):
        model.apply("--force")
    with pytest.raises(AssertionError):
        model.compare_with_twin()
    box.prepare(f"git init -q planted/x; git -C planted/x config core.fsmonitor 'touch {model.canary}'")
    with pytest.raises(AssertionError):
        model.check_nothing_planted_runs()
