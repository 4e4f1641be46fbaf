"""--no-watch: what still holds without the write notification, and what is refused together with it."""
import json

import pytest

from kernels import NO_LANDLOCK, NO_NOTIFICATION, with_and_without_landlock
from test_protection import CREATIONS, attacks, make
from world import wait_for

SAID = "with --no-watch, existing files stay protected"


@with_and_without_landlock
def test_existing_files_stay_protected(box, kernel):
    paths = [".bashrc", ".envrc", ".vscode/x", "a/b/.mcp.json", ".git/hooks/pre-commit", ".git/config", "given"]
    box.prepare("git init -q; echo secret >token")
    make(box, *paths[:5], "given")
    before = box.prepare(f"cat {' '.join(paths)}")
    refused = [attack for path in paths for attack in attacks(path)] + ["mv a z", "mv .git z", "grep secret token", "touch ~/../x"]
    box.assert_refused(refused, "--no-watch", "--protect", "given", "--hide", "token",
                       allowed=["touch new; git add new; git commit -qm new", "touch ~/.cached"], under=kernel)
    assert box.prepare(f"cat {' '.join(paths)}") == before and not (box.home / ".cached").exists()


def test_the_launch_and_the_log_say_what_is_lost(box):
    make(box, ".bashrc")
    script = "-c", "touch made .bashrc; unshare -U true; curl -s denied.test"
    assert SAID in box.run("--no-watch", "--quiet", *script).stderr
    [record] = box.whole_log(op="unrecorded")
    assert "--no-watch" in record["detail"] and not box.log(kind="change") and not box.log(kind="file")
    assert box.log(kind="exec", exe="/usr/bin/touch") and box.log(kind="syscall", op="unshare") and box.log(host="denied.test")
    assert SAID not in box.run("-c", "rm made; touch .bashrc").stderr
    assert box.log(kind="change") and box.log(kind="file", reason="protected")
    assert SAID in box.run("--no-watch", "true", under=NO_NOTIFICATION).stderr


def test_new_protected_names_and_hooks_are_moved_aside(box):
    hook = "git init -q new; echo true >new/.git/hooks/pre-commit; chmod +x new/.git/hooks/pre-commit; git -C new config core.pager harm"
    with box.shell("--no-watch", "--protect", "given", "--protect", "**/*.key") as shell:
        assert shell.can("echo new >.zlogin")
        wait_for(lambda: not (box.work / ".zlogin").exists(), "the file to be moved aside")
        shell.can("; ".join(f"({line})" for line in CREATIONS))
        assert shell.can(f"{hook}; touch new/my.key")
    names = ".envrc .vscode .bashrc .zshrc .mcp.json .profile .ripgreprc given .claude/* new/.git/hooks/pre-commit new/my.key"
    assert box.outside(f"ls -d {names}; git -C new config core.pager").stdout == ""
    assert "to restore it" in shell.result.stderr


def test_a_protected_file_that_you_remove_and_the_command_makes_anew_is_named(box):
    make(box, ".envrc", ".bashrc")
    with box.shell("--no-watch") as shell:
        box.prepare("rm .envrc")
        shell.can("echo new >.envrc")
    assert (box.work / ".envrc").exists()
    assert [record["path"] for record in box.log(op="kept")] == [str(box.work / ".envrc")] and ".envrc" in shell.result.stderr


def test_held_changes_wait_for_a_run_that_watches(box):
    make(box, ".envrc")
    box.ok("-c", "echo held >.envrc")
    assert box.ok("--no-watch", "cat", ".envrc") == "old\n" and box.ok("cat", ".envrc") == "held\n"
    verdicts = [box.outside(f"sandy-net explain --json {option} ./.envrc").stdout for option in ("", "--no-watch")]
    assert '"held"' in verdicts[0] and '"protected"' in verdicts[1]
    assert SAID in box.outside("sandy-net check --no-watch").stderr


def test_an_overlay_takes_the_writes(box):
    make(box, "folder/file", ".envrc")
    box.assert_refused(["echo >.envrc"], "--no-watch", "--overlay", allowed=["mv folder moved", "echo new >.bashrc"])
    assert not (box.work / "moved").exists()
    box.outside("sandy-net apply --yes")
    assert box.prepare("ls -A; cat moved/file") == ".envrc\nmoved\nold\n"


def test_command_rules_hold(box):
    box.assert_refused(["id -u"], "--no-watch", "--deny-command", "id -u", allowed=["id -g"])
    box.assert_refused(["id"], "--no-watch", "--allow-command", "sh", "--allow-command", "touch", allowed=["touch file"])


def test_init_still_guards_sockets_on_an_older_kernel(box):
    with box.shell("--no-watch", under=NO_LANDLOCK) as shell:
        box.spawn(["socat", "UNIX-LISTEN:late.sock,fork", "/dev/null"])
        wait_for(lambda: box.outside("socat /dev/null UNIX-CONNECT:late.sock").returncode == 0, "the server")
        assert not shell.can("socat /dev/null UNIX-CONNECT:late.sock")
    assert box.log(reason="host-socket")


@with_and_without_landlock
def test_a_commands_own_limits_on_files_are_watched(box, kernel):
    with box.shell("--no-watch", "--delegate", under=kernel) as shell:
        assert box.outside("sandy-net exec --result ../result --protect absent touch absent").returncode == 1
        assert [each["reason"] for each in json.loads((box.home / "result").read_text())["denials"]] == ["protected"]
        assert not shell.can("sandy-net run --read-only touch absent") and not (box.work / "absent").exists()
        assert not shell.can("sandy-net run --no-watch true") and shell.can("sandy-net run touch absent")
        box.prepare("sandy-net exec --no-network touch .bashrc")
        # What the guard hears of one command must not clear what another writes unheard.
        box.prepare("sandy-net exec --write . git init -q new")
        assert shell.can("git -C new config core.pager harm")
    assert box.outside("ls .bashrc; git -C new config core.pager").stdout == ""


@pytest.mark.parametrize("options, said", [
    (["--record", "changes"], "--record: the record of changes is not available with --no-watch"),
    (["--record", "args,reads"], "the record of reads is not available with --no-watch"),
    (["--fail-on-deny"], "--fail-on-deny=net,exec"),
    (["--allow-namespaces"], "--allow-namespaces is not available with --no-watch"),
    (["--backend", "wasi"], "--no-watch is not available with --backend wasi"),
], ids=lambda value: value[0] if isinstance(value, list) else "")
def test_what_needs_the_notification_is_refused_by_name(box, options, said):
    result = box.run("--no-watch", *options, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and said in result.stderr, result.stderr


def test_the_rest_of_those_options_works(box):
    result = box.run("--no-watch", "--record", "reads,none,args", "--fail-on-deny=net,exec", "-c", "curl -s denied.test; true")
    assert result.returncode == 123 and box.log(kind="exec", exe="/usr/bin/curl")[0]["args"]
    (box.home / "shared.json").write_text('{"allowNamespaces": true}')
    assert "stays without --allow-namespaces" in box.run("--no-watch", "--config", box.home / "shared.json", "true").stderr


def test_a_project_needs_approval_for_it(box):
    box.prepare("""mkdir .sandy; echo '{"filesystem": {"noWatch": true}}' >.sandy/config.json""")
    result = box.run("touch", ".bashrc")
    assert result.returncode and SAID not in result.stderr and "sandy-net trust" in result.stderr
    box.prepare("sandy-net trust --yes")
    result = box.run("touch", ".bashrc")
    assert result.returncode == 0 and SAID in result.stderr


def test_it_changes_nothing_on_macos(box):
    plain, unwatched = (box.outside(f"sandy-net profile --os macos {option}") for option in ("", "--no-watch"))
    assert plain.stdout and (unwatched.stdout, unwatched.stderr) == (plain.stdout, plain.stderr)


def test_a_run_that_changes_nothing_protected_names_nothing(box):
    box.prepare("git init -q; echo old >.envrc")
    result = box.run("--no-watch", "--audit-log", "own.log", "-c", "touch new; git add new; git commit -qm new")
    assert result.returncode == 0 and result.stderr.count("sandy-net:") == 1, result.stderr


def test_another_jail_takes_no_held_file_off_the_host_meanwhile(box):
    box.prepare("git init -q; echo old >.envrc; git add .envrc; git commit -qm first")
    with box.shell() as holding:
        with box.shell("--no-watch") as unwatched:
            assert holding.can("rm .envrc; touch other; git status")
            assert not unwatched.can("echo harm >.envrc") and (box.work / ".envrc").read_text() == "old\n"
        assert holding.can("echo again >.envrc; rm .envrc; touch other")
        wait_for(lambda: not (box.work / ".envrc").exists(), "the file to be taken away")
    assert (box.work / ".envrc").read_text() == "old\n"


def test_what_goes_into_another_jails_placeholder_is_moved_aside(box):
    box.prepare("git init -q")
    with box.shell() as holding, box.shell("--no-watch") as unwatched:
        assert holding.can("mkdir .vscode") and unwatched.can("echo harm >.vscode/tasks.json")
        wait_for(lambda: box.log(reason="moved-aside", path=str(box.work / ".vscode")), "the move")
    assert not (box.work / ".vscode/tasks.json").exists()
