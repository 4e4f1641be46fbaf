"""Repositories that the launch does not find: what the jail arms is caught, and the user's settings stay."""
import pytest

from test_outside_work import HOOK, undo

DEEP = "a/b/c/d/e"
COMMIT = f"git -C {DEEP} commit -qm x --allow-empty"
LAYOUTS = {
    "hooksPath": ("mkdir tools; git config core.hooksPath tools", "tools/pre-commit"),
    "global": ("mkdir tools; git config --global core.hooksPath tools", "tools/pre-commit"),
    "link": ("mkdir tools; touch tools/check; ln -s ../../tools/check .git/hooks/pre-commit", "tools/check"),
    "linked folder": ("mkdir tools; rm -r .git/hooks; ln -s ../tools .git/hooks", "tools/pre-commit"),
}


@pytest.fixture(autouse=True)
def repository(box):
    box.prepare(f"git init -q {DEEP}")


def runs_outside(box):
    box.outside(COMMIT)
    return (box.home / "ran").exists()


@pytest.mark.parametrize("layout, script", [
    *[(layout, HOOK.format(hook)) for layout, hook in LAYOUTS.values()],
    (LAYOUTS["link"][0], f"mkdir new; {HOOK.format('new/check')}; rm -r tools; mv new tools"),
    (LAYOUTS["link"][0], f"ln tools/check other; {HOOK.format('other')}; rm other"),
    ("touch shared; git config include.path ../shared", "git config -f shared core.fsmonitor 'touch ~/ran'"),
], ids=[*LAYOUTS, "moved in", "hard link", "include"])
def test_what_git_would_run_from_the_work_tree_is_moved_aside(box, layout, script):
    box.prepare(f"cd {DEEP}; {layout}")
    result = box.run("-c", f"cd {DEEP}; {script}")
    assert result.returncode == 0 and not runs_outside(box)
    undo(box, result.stderr)
    assert runs_outside(box)


def test_under_an_overlay_it_is_not_applied(box):
    box.prepare(f"cd {DEEP}; {LAYOUTS['hooksPath'][0]}")
    box.ok("--overlay", "-c", f"cd {DEEP}; touch free; {HOOK.format('tools/pre-commit')}")
    assert box.outside("sandy-net apply").returncode == 1
    assert (box.work / DEEP / "free").exists() and not runs_outside(box)
    box.prepare(f"sandy-net apply --unprotect {DEEP}/tools")
    assert runs_outside(box)


@pytest.mark.parametrize("layout, hook", [LAYOUTS["hooksPath"], LAYOUTS["link"]], ids=["hooksPath", "link"])
def test_the_users_own_edit_of_a_hook_stays(box, layout, hook):
    box.prepare(f"cd {DEEP}; {layout}; install /dev/null {hook}")
    with box.shell() as shell:
        assert shell.can(f"cd {DEEP}; touch f tools/other; chmod -R u+w .")
        box.prepare(f"cd {DEEP}; {HOOK.format(hook)}")
    assert "aside" not in shell.result.stderr and runs_outside(box)


@pytest.mark.parametrize("place, first", [
    (DEEP, "git config core.pager jail"), (DEEP, "printf '[core]\\npager = jail\\n' >>.git/config"),
    (DEEP, "sed -i 's/bare.*/pager = jail/' .git/config"), (".", "git init -q; git config core.pager jail; sleep 0.1"),
], ids=["git", "append", "sed", "new repository"])
def test_settings_that_the_user_adds_after_the_jail_stay(box, place, first):
    with box.shell() as shell:
        assert shell.can(f"cd {place}; {first}")
        box.prepare(f"cd {place}; git config filter.one.clean mine; git config filter.one.required true")
        assert shell.can(f"cd {place}; git config core.editor jail")
        box.prepare(f"cd {place}; git config filter.two.clean other; git config filter.two.required true")
    listed = box.prepare(f"git -C {place} config --local -l")
    assert listed.count("filter.") == 4 and "jail" not in listed
    assert "not seen to set filter.clean" in shell.result.stderr


@pytest.mark.parametrize("script", [
    "cp config new; exec 3>>new; echo 'vcs = jail' >&3; mv new config; echo 'uploadpack = jail' >&3",
    "exec 3>>config; cp config new; mv -n new config; echo 'uploadpack = jail' >&3",
    "git config -f config a.b c; ln config other; echo '[remote \"r\"] uploadpack = jail' >>other; rm other",
    "git config -f config remote.r.uploadpack jail",
], ids=["open before the rename", "failed rename", "hard link", "renamed section"])
def test_a_setting_of_the_jail_is_not_taken_for_the_users(box, script):
    box.prepare(f"git -C {DEEP} remote add r https://a.test/r")
    with box.shell() as shell:
        assert shell.can(f"cd {DEEP}/.git; {script}")
        box.prepare(f"cd {DEEP}; git remote rename r other")
    assert "jail" not in box.prepare(f"cat {DEEP}/.git/config")
    undo(box, shell.result.stderr)
    assert "jail" in box.prepare(f"cat {DEEP}/.git/config")


def test_moving_a_file_among_the_users_hooks_leaves_those(box):
    hooks = "a/b/c/d/e/.git/hooks"
    box.prepare(f"git init -q a/b/c/d/e; install -m755 /dev/null {hooks}/pre-push")
    result = box.run("-c", f"set -e; install -m755 /dev/null pre-commit; mv pre-commit {hooks}")
    assert result.returncode == 0 and "to restore it" in result.stderr
    box.prepare(f"test -x {hooks}/pre-push -a ! -e {hooks}/pre-commit")
