"""Writing and removing what sandy-net keeps."""
import os
import stat

import pytest

from box import finish
from terminal import Terminal

DENIED = "sandy-net run --quiet curl -s http://new.test/ >/dev/null"


def on_a_full_disk(box, folder, before, after):
    """Runs two scripts with a small disk at `folder`, which fills up between them."""
    script = f"""mount -t tmpfs -o size=256k small {folder}; cd {box.work}; {before}
                 cat /dev/zero >{folder}/filler 2>/dev/null || true; {after}"""
    result = box.outside(["unshare", "-Urm", "bash", "-ec", f"mkdir -p {folder}; {script}"])
    assert result.returncode == 0, result.stderr
    return result


def test_a_full_disk_leaves_the_rules_whole(box):
    box.prepare(DENIED)
    # The file's last page has room for a part of the new line.
    result = on_a_full_disk(box, box.work, "mkdir .sandy; printf 'deny old.test %4077s\\n' >.sandy/network.conf; cp -r .sandy ~/before",
                            """sandy-net learn --write --yes >/dev/null || echo $?; diff -r .sandy ~/before
                               rm filler; sandy-net learn --write --yes >/dev/null; sandy-net explain new.test >/dev/null""")
    assert result.stdout == "125\n" and "cannot write .sandy/network.conf: No space left on device" in result.stderr


@pytest.mark.parametrize("folder, command", [("project", "init --yes"), (".sandy", "ca init")])
def test_a_full_disk_leaves_no_partial_file(box, folder, command):
    result = on_a_full_disk(box, box.home / folder, "true",
                            f"sandy-net {command} >/dev/null || echo $?; ls -A ~/{folder}; rm ~/{folder}/filler; sandy-net {command} >/dev/null")
    assert result.stdout == "125\nfiller\n" and "No space left on device" in result.stderr


def test_a_full_disk_leaves_the_approval_whole(box):
    box.prepare("mkdir .sandy; echo a.test >.sandy/network.conf")
    result = on_a_full_disk(box, box.home / ".sandy", "sandy-net trust --yes",
                            """echo b.test >.sandy/network.conf; sandy-net trust --yes || echo $?
                               echo a.test >.sandy/network.conf; sandy-net trust""")
    assert result.stdout == "125\n" and "No space left on device" in result.stderr and "nothing in this project needs" in result.stderr


def test_symlinks_and_modes_are_kept(box):
    rules = box.home / "dotfiles/rules"
    box.prepare(f"""mkdir .sandy ~/dotfiles; echo a.test >{rules}; chmod 640 {rules}; ln -s {rules} .sandy/network.conf
                    sandy-net trust --yes; {DENIED}; sandy-net learn --write --yes; sandy-net run true""")
    assert (box.work / ".sandy/network.conf").is_symlink() and os.listdir(rules.parent) == ["rules"]
    assert rules.read_text().startswith("a.test\n") and "new.test" in rules.read_text() and stat.S_IMODE(rules.stat().st_mode) == 0o640


@pytest.mark.parametrize("setup, cause", [("ln -s ~/target .sandy/network.conf", "symlink to rules that you have approved"),
                                          ("ln ~/target .sandy/network.conf; chmod 444 ~/target", "Permission denied")])
def test_an_unapproved_symlink_or_a_read_only_file_is_not_written(box, setup, cause):
    box.prepare(f"mkdir .sandy; echo '# kept' >~/target; {setup}; {DENIED}")
    result = box.outside("sandy-net learn --write --yes")
    assert result.returncode == 125 and cause in result.stderr
    assert (box.work / ".sandy/network.conf").read_text() == "# kept\n"


def test_rules_added_at_once_are_all_kept(box):
    hosts = [f"host{number}.test" for number in range(6)]
    for host in hosts:
        box.run("--audit-log", f"~/{host}", "curl", f"http://{host}/")
    learners = [box.spawn(["sandy-net", "learn", "--write", "--yes", box.home / host]) for host in hosts]
    assert [finish(learner).returncode for learner in learners] == [0] * len(hosts)
    assert all(host in (box.work / ".sandy/network.conf").read_text() for host in hosts)
    box.ok("true")


def make_projects(box, *names, command="sandy-net run true", **more):
    for name in names:
        box.prepare(f"mkdir -p ~/{name}; cd ~/{name}; {command}", **more)


def states(box):
    return sorted(name.rpartition("-")[0] for name in os.listdir(box.home / ".sandy/sandboxes"))


def test_prune_lists_asks_and_removes(box):
    assert "nothing to remove" in box.outside("sandy-net prune").stderr
    make_projects(box, "here", "gone", command="sandy-net run -c 'mkdir -p ~/.a/b; chmod 0 ~/.a'")
    make_projects(box, "unlogged", command="sandy-net run --audit-log ~/own.log true")
    make_projects(box, "trusted", command="sandy-net init --yes")
    box.prepare("rm -r ~/gone ~/unlogged ~/trusted")
    listed = box.outside("sandy-net prune")
    assert listed.returncode == 125 and listed.stdout.splitlines() == [f"remove  {box.home}/{name}" for name in ("gone", "trusted", "unlogged")]
    terminal = Terminal(box)
    for answer, status, left in (("n", 125, ["gone", "here", "trusted", "unlogged"]), ("y", 0, ["here", "trusted", "unlogged"])):
        terminal.type("sandy-net prune ../gone\n")
        terminal.expect(r"\[y/N\]")
        terminal.type(answer + "\n")
        assert (terminal.last_status(), states(box)) == (status, left)
    box.prepare("sandy-net prune --yes")
    assert states(box) == ["here"]


def test_prune_keeps_what_may_be_wanted(box):
    make_projects(box, "renamed", command="sandy-net run --overlay touch work")
    make_projects(box, "applied", command="sandy-net run --overlay touch work; sandy-net apply --yes")
    make_projects(box, "disk/unmounted", "running")
    make_projects(box, "held", command="sandy-net run touch .envrc")
    with box.jail(cwd=box.home / "running"):
        box.prepare("cd; mv renamed new; rm -r applied held disk/unmounted running; mkdir .sandy/sandboxes/unknown-1")
        lines = box.prepare("sandy-net prune --yes").splitlines()
        assert states(box) == ["held", "renamed", "running", "unknown", "unmounted"]
        for name, reason in (("renamed", "never reached the project"), ("unmounted", "may not be mounted"), ("running", "is running")):
            assert [line for line in lines if line.startswith("keep") and f"/{name} (" in line and reason in line]
        box.prepare("cd; mv new renamed; cd renamed; sandy-net diff | grep work; cd; mv renamed new; sandy-net prune --yes --force disk")
        assert states(box) == ["held", "renamed", "running", "unknown"]
        box.prepare("sandy-net prune --yes --force")
        assert states(box) == ["running", "unknown"]


def test_prune_reads_the_state_of_earlier_releases(box, old):
    make_projects(box, "here", "'gone \"é\"'", env=old.env)
    make_projects(box, "renamed", command="sandy-net run --overlay touch work", env=old.env)
    box.prepare("rm -r ~/gone*; mv ~/renamed ~/new; sandy-net prune --yes")
    assert states(box) == ["here", "renamed"]


def read_only_tree(top):
    return f"mkdir -p {top}/a/b; touch {top}/a/b/file; chmod 555 {top}/a/b; chmod 0 {top}/a"


@pytest.mark.parametrize("options, script", [
    ([], "true"),
    (["--overlay"], "true"),
    (["--fresh-home"], read_only_tree("~/go")),
    ([], read_only_tree("~/go")),
    (["--overlay"], read_only_tree("made")),
    (["--agent", "claude"], read_only_tree("$CLAUDE_CONFIG_DIR")),
    ([], read_only_tree(".vscode")),
    ([], f"git init -q new; {read_only_tree('new/.git/hooks/pre-commit')}"),
])
def test_the_state_can_be_removed_after_a_run(box, options, script):
    for _ in range(2):
        box.ok(*options, "-c", f"{script}; true")
    box.prepare("rm -rf ~/.sandy")


def test_the_state_can_be_removed_after_a_killed_run(box):
    jailed = box.start("--overlay", "-c", f"{read_only_tree('~/go')}; {read_only_tree('made')}; echo ready; exec sleep 600")
    assert jailed.stdout.readline() == "ready\n"
    jailed.kill()
    finish(jailed)  # the file guard keeps the streams open until it is done
    box.prepare("rm -rf ~/.sandy")


def test_the_state_can_be_removed_after_other_commands(box):
    box.prepare("sandy-net doctor >/dev/null || true; sandy-net ca init; sandy-net run --detach --name dev sleep 600; sandy-net stop")
    box.prepare("rm -rf ~/.sandy")


@pytest.mark.parametrize("options", [[], ["--level", "private"]])
def test_the_home_layer_is_searched_only_after_a_write_to_it(box, options):
    box.ok(*options, "-c", "mkdir ~/made")
    [made] = (box.home / ".sandy").glob("sandboxes/*/home/0/*/made")
    made.chmod(0o555)
    box.ok(*options, "-c", "touch file /tmp/file 2>/dev/null")
    assert made.stat().st_mode & 0o777 == 0o555
    box.ok(*options, "-c", "touch ~/file")
    assert made.stat().st_mode & 0o777 == 0o755


def test_making_the_state_removable_follows_no_symlink(box):
    box.prepare("mkdir -p ~/papers/inner; chmod 555 ~/papers/inner ~/papers")
    box.ok("-c", "ln -s ~/papers ~/.link")
    assert box.prepare("stat -c %a ~/papers ~/papers/inner") == "555\n555\n"


def test_a_read_only_folder_among_held_files_is_no_change(box):
    box.prepare("mkdir -p .vscode/a; touch .vscode/a/file; chmod 555 .vscode/a")
    for _ in range(2):
        assert box.run("touch", "made").stderr == ""
    assert box.outside("sandy-net diff").stdout == ""
    box.prepare("rm -rf ~/.sandy")
