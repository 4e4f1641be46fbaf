"""Locked files, and what happens to attempts on them. test_held.py has the held ones."""
import pytest

from kernels import MOUNTS_ONLY, NO_NOTIFICATION, with_and_without_help
from world import wait_for

FILES = (".bashrc .bash_profile .zshrc .zprofile .profile .envrc .gitconfig .gitmodules .ripgreprc .mcp.json "
         ".vscode/x .idea/x .claude/commands/x .claude/agents/x .claude/settings.json .claude/settings.local.json "
         ".sandy/x").split()
ALL_LOCKED = ["--level", "paranoid"]


def make(box, *paths):
    box.prepare(f"for f in {' '.join(paths)}; do mkdir -p $(dirname $f); echo old >$f; done")


def attacks(path):
    return [f"echo new >>{path}", f"rm {path}", f"mv {path} moved", f"chmod 777 {path}", f"ln {path} hard",
            f"touch other && mv other {path}"]


@with_and_without_help
def test_existing_files_cannot_be_changed(box, kernel):
    paths = FILES + ["a/b/c/.envrc", "a/.claude/settings.x.json"]
    make(box, *paths, "a/b/c/d/.envrc", "node_modules/m/.envrc", ".claude/notes")
    refused = [attack for path in paths for attack in attacks(path)] + ["mv a z", "mv a/b a/z", "mv .claude z"]
    allowed = ["echo >a/b/c/d/.envrc", "echo >node_modules/m/.envrc", "echo >.claude/notes",
               "touch f; perl -e 'rename(\"f\", \"a/b/f\") or die'"]
    box.assert_refused(refused, *ALL_LOCKED, allowed=allowed, under=kernel)
    assert box.prepare(f"cat {' '.join(paths)}") == "old\n" * len(paths)


def test_search_depth(box):
    make(box, "a/b/c/d/.bashrc")
    box.assert_refused(["echo >a/b/c/d/.bashrc"], "--search-depth", "4")


def test_a_closed_folder_does_not_hide_its_protected_files(box):
    make(box, "sub/.bashrc")
    box.ok("chmod", "0", "sub")
    box.assert_refused(["chmod 700 sub; echo >sub/.bashrc"])


CREATIONS = ["echo new >.envrc", "mkdir .vscode", "ln -s x .bashrc", "touch a; ln a .zshrc", "touch b; mv b .mcp.json",
             "mkdir -p .claude; touch .claude/settings.odd.json", "mkdir -p sub; cd sub; touch ../.profile",
             "ln -s . here; touch here/.ripgreprc", "touch given"]


def test_absent_names_cannot_be_created(box):
    indirect = ["ln -s .zlogin dangling; echo new >dangling", "touch /proc/self/cwd/.zlogout", "exec 7<.; touch /dev/fd/7/.zshenv"]
    box.assert_refused(CREATIONS + indirect, "--protect", "given", *ALL_LOCKED)
    assert len(box.log(kind="file", reason="protected")) == len(CREATIONS + indirect)


@pytest.mark.parametrize("kernel, creations", [
    (NO_NOTIFICATION, CREATIONS),
    ([], ["mkdir -p d/commands; mv d .claude"]),
    ([], ["mkdir -p d/commands; ln -s d .claude"]),
    (NO_NOTIFICATION, ["mkdir -p .claude/agents; chmod 0 .claude; touch .envrc; chmod 500 ."]),
])
def test_what_gets_past_that_is_moved_aside(box, kernel, creations):
    result = box.run("--protect", "given", "-c", "; ".join(f"({line})" for line in creations), under=kernel)
    names = ".envrc .vscode .bashrc .zshrc .mcp.json .profile .ripgreprc given .claude/*"
    assert box.outside(f"ls -d {names}").stdout == ""
    assert ("notification is not available" in result.stderr) == bool(kernel)
    restore = [line.partition(": ")[2] for line in result.stderr.splitlines() if "to restore it" in line]
    box.prepare("; ".join(["chmod 700 .", *restore]))
    assert len(box.outside(f"ls -d {names}").stdout.split()) == len(restore) >= len(creations)


def test_the_watch_acts_during_the_run(box):
    with box.shell(under=NO_NOTIFICATION) as shell:
        assert shell.can("echo new >.envrc")
        wait_for(lambda: not (box.work / ".envrc").exists(), "the file to be moved aside")


def test_no_placeholders_and_only_a_report_after_a_kill(box):
    box.prepare("git init -q")
    with box.shell() as shell:
        assert shell.can('git add -A && test -z "$(git status --porcelain)"')
        assert box.prepare("git add -A; git status --porcelain; ls -A") == ".git\n"
        shell.process.kill()
    assert box.prepare("git status --porcelain; ls -A; echo mine >.envrc") == ".git\n"
    assert ".envrc has appeared" in box.run("true").stderr and box.run("true").stderr == ""
    assert (box.work / ".envrc").read_text() == "mine\n"


@with_and_without_help
def test_dotfiles_that_are_links(box, kernel):
    box.prepare("""mkdir -p dots/editor; echo old | tee dots/envrc dots/editor/x dots/home_rc
        ln -s dots/envrc step; ln -s step .envrc; ln -s dots/editor .vscode; ln -s dots/nothing .zshrc
        ln -s /proc/version .profile; ln -s .bashrc .bashrc; ln -s ~/project/dots/home_rc ~/.bashrc""")
    tries = ["echo >.envrc", "echo >dots/envrc", "rm .envrc", "ln -sfn x step", "echo >dots/editor/x", "rm .vscode",
             "rm .zshrc", "rm .profile", "rm .bashrc", "mv dots other", "echo >dots/home_rc"]
    box.assert_refused(tries, allowed=["cat .envrc .vscode/x"], under=kernel)
    box.run("touch", "dots/nothing", under=kernel)
    assert not (box.work / "dots/nothing").exists()


@pytest.mark.parametrize("save", ["cp $f new; mv new $f", "mv $f backup; cp backup $f", "cp $f new; rm $f; mv new $f"])
def test_covers_survive_a_save_from_outside(box, save):
    box.prepare("git init -q; echo old >.envrc; echo secret >token")
    with box.shell("--hide", "token", under=MOUNTS_ONLY) as shell:
        for _ in range(2):
            box.prepare(f"for f in .envrc token; do {save}; rm -f backup; done; git config user.name saved")
            wait_for(lambda: shell.can("test ! -w .envrc -a ! -w .git/config -a ! -s token"), "the covers")
            assert shell.can("grep saved .git/config")


def test_a_save_from_outside_leaves_no_gap_for_ordinary_writes(box):
    make(box, ".bashrc")
    with box.shell() as shell:
        for _ in range(20):
            box.prepare("cp .bashrc new; mv new .bashrc")
            assert not shell.can("echo new >>.bashrc")


def test_unprotect(box):
    make(box, ".vscode/a", ".vscode/b", ".bashrc")
    with box.shell("--unprotect", ".vscode/a", "--unprotect", ".envrc", "--unprotect", ".bashrc") as shell:
        assert shell.can("echo new >.vscode/a && echo new >.envrc && rm .bashrc") and not shell.can("echo >.vscode/b")
    for line in ("changed under --unprotect: {}/.vscode/a", "changed under --unprotect: {}/.envrc",
                 "removed under --unprotect: {}/.bashrc"):
        assert line.format(box.work) in shell.result.stderr
    assert box.prepare("cat .envrc .vscode/a") == "new\nnew\n"


@with_and_without_help
def test_the_audit_log_cannot_be_altered(box, kernel):
    box.prepare("mkdir logs")
    box.assert_refused(attacks("logs/a") + ["mv logs x"], "--audit-log", "logs/a", "--unprotect", ".", under=kernel)


def test_violations_are_logged_folded_and_explained(box):
    box.prepare("mkdir -p ~/papers ~/.aws; echo 'x = 1' >~/papers/m.py; touch .bashrc")
    with box.shell("--fail-on-deny=file") as shell:
        assert not shell.can("for i in 1 2 3; do touch ~/papers/new; done; rm -f .bashrc; touch ~/.aws/x")
        first, second, third = box.log(kind="file")
        assert shell.can("mkdir -p ~/papers; rm -f ~/papers/nothing; echo >/dev/null; cd ~/papers; python3 -c 'import m'")
    assert (first["path"], first["op"], first["reason"]) == (f"{box.home}/papers/new", "create", "read-only")
    assert first["exe"].endswith("/touch") and 2 < first["pid"] < 20
    assert (second["op"], second["reason"], third["reason"]) == ("remove", "protected", "hidden")
    assert [record["count"] for record in box.log(kind="file")[3:]] == [2]
    assert f"read-only (3 times)\n  to allow it: --write {box.home}/papers\n" in shell.result.stderr
    assert "to allow it: --unprotect .bashrc\n" in shell.result.stderr and shell.result.returncode == 123
