"""The project's one home layer, and what of the host's home and tools shows in the jail."""
import os
import signal
import subprocess

import pytest

from box import PYTHON, finish
from kernels import MOUNTS_ONLY, NO_EXECUTABLE_MEMORY
from world import wait_for

SNAPSHOT = "find . -printf '%p %y %m %l\\n' | sort; find . -type f -printf '%p %T@\\n' -exec cat {} + | sort"
OTHER_GROUP = 4343


def rename(source, target):
    """Unlike mv, this does not fall back on copying."""
    return f"{PYTHON} -Sc 'import os, sys; os.rename(*sys.argv[1:])' {source} {target}"


@pytest.mark.parametrize("kernel", [[], MOUNTS_ONLY, NO_EXECUTABLE_MEMORY], ids=["all-layers", "mounts-only", "init-in-binary"])
def test_jails_that_run_at_once_have_one_home(box, kernel):
    with box.shell(under=kernel) as first:
        assert not first.can("cat ~/.later") and first.can("echo login >~/.login")
        with box.shell(under=kernel) as second:
            assert second.can("grep -q login ~/.login && echo 2 >~/.later") and first.can("grep -q 2 ~/.later")
            assert first.can("flock ~/.login sleep 600 >/dev/null 2>&1 &")
            wait_for(lambda: not second.can("flock -n ~/.login true"), "the lock")
            assert "running jail" in box.outside("sandy-net discard --home --yes").stderr
            assert box.ok("--fresh-home", "-c", "cat ~/.login; true") == ""
    assert "home layer" not in first.result.stderr + second.result.stderr
    assert box.ok("-c", "cat ~/.later") == "2\n" and not (box.home / ".later").exists()


def test_a_jail_that_allows_namespaces_shares_the_home(box):
    with box.shell("--allow-namespaces") as first:
        assert first.can("echo 1 >~/.mine")
        result = box.run("--allow-namespaces", "-c", "bwrap --dev-bind / / sh -c 'echo 2 >>~/.mine'")
        assert (result.returncode, result.stderr) == (0, "") and first.can("test $(wc -l <~/.mine) = 2")


@pytest.mark.parametrize("users_folder", ["true", "mkdir ~/.claude"], ids=["absent", "present"])
def test_an_agent_shares_the_home_but_not_its_own_folder(box, users_folder):
    box.prepare(users_folder)
    login = "${CLAUDE_CONFIG_DIR:-$HOME/.claude}/.credentials.json"
    with box.shell() as plain:
        assert plain.can("ls -a ~/.claude; echo 1 >~/.mine")
        with box.shell("--agent", "claude") as agent:
            assert agent.can(f"grep 1 ~/.mine && echo 2 >~/.mine && echo login >{login}")
            assert plain.can("grep 2 ~/.mine") and not plain.can("grep -rs login ~/.claude")
            assert box.ok("-c", "cat ~/.mine; grep -rs login ~/.claude; true") == "2\n"
            assert box.ok("--agent", "claude", "-c", f"cat ~/.mine {login}") == "2\nlogin\n"
    assert "home layer" not in agent.result.stderr


def test_the_home_outlasts_the_jail_that_mounted_it(box):
    first = box.shell()
    with box.shell() as second:
        first.process.kill()
        finish(first.process)
        assert not second.can("cat ~/.third")
        second.process.send_signal(signal.SIGSTOP)
        third = box.run("-c", "echo 3 >~/.third")
        second.process.send_signal(signal.SIGCONT)
        assert third.returncode == 0 and "home layer" not in third.stderr and second.can("grep 3 ~/.third")


def test_jails_that_start_and_end_at_once_lose_nothing(box):
    count = "flock ~/.lock sh -c 'echo $(($(cat ~/.count) + 1)) >~/.new; mv ~/.new ~/.count'"
    box.prepare("echo 0 >~/.count")
    loops = [box.spawn(["sh", "-ec", 'for _ in 1 2 3 4 5; do sandy-net run -c "$0"; done', count]) for _ in range(6)]
    assert [(result.returncode, result.stderr) for result in map(finish, loops)] == [(0, "")] * len(loops)
    assert box.ok("-c", "cat ~/.count") == "30\n"


def test_each_jail_hides_and_shows_by_its_own_options(box):
    box.prepare("mkdir -p ~/.aws ~/.tool ~/.out; echo secret | tee ~/.aws/key ~/.tool/token")
    with box.shell("--read", "~/.aws", "--hide", "~/.tool/token", "--write", "~/.out") as first:
        box.assert_refused(["grep secret ~/.aws/key"], allowed=["grep secret ~/.tool/token", "touch ~/.out/second"])
        assert first.can("grep secret ~/.aws/key && touch ~/.out/first") and not first.can("grep secret ~/.tool/token")
    assert os.listdir(box.home / ".out") == ["first"]


def test_a_later_jail_sees_the_hosts_home_as_it_is_now(box):
    box.prepare("mkdir ~/.config; echo old >~/.toolrc")
    with box.shell() as first:
        assert first.can("grep old ~/.toolrc") and not first.can("ls ~/.config/new") and not first.can("ls ~/.config/gh")
        box.prepare("cd; echo new | tee .saved .config/new; mv .saved .toolrc; mkdir .config/gh; echo secret >.config/gh/token")
        assert box.ok("-c", "cat ~/.toolrc ~/.config/new; ls ~/.config/gh") == "new\nnew\n"


def test_a_later_jail_gets_the_certificates_of_inspection(box):
    with box.shell() as first:
        assert not first.can("ls ~/.pki")
        assert "cert9.db" in box.ok("--inspect", "-c", "ls ~/.pki/nssdb")


def test_a_jail_that_cannot_share_says_so_and_its_layer_is_merged(box):
    with box.shell() as first:
        assert first.can("mkdir ~/.tool; echo 1 | tee ~/.tool/first ~/.both")
        apart = box.run("-c", "sleep 0.02; mkdir ~/.tool; echo 2 | tee ~/.tool/second ~/.both ~/.outdated",
                        under=["unshare", "-Ucpf", "--mount-proc"])
        assert apart.returncode == 0 and "cannot share" in apart.stderr and "another container" in apart.stderr
        assert first.can("grep 1 ~/.both")
    box.prepare("echo user >~/.outdated")
    merged = box.run("-c", "cat ~/.tool/* ~/.both ~/.outdated")
    assert merged.stdout == "1\n2\n2\nuser\n" and "home/1/replaced" in merged.stderr
    assert box.prepare("cat ~/.sandy/sandboxes/*/home/1/replaced/.both") == "1\n" and box.run("true").stderr == ""


def test_a_merge_keeps_the_older_files_of_both_homes(box):
    private = ["--level", "private"]
    with box.shell() as first:
        assert first.can("echo usual >~/.both")
        box.ok(*private, "-c", "echo private >~/.both; sleep 0.02")
        for options in ([], private):
            box.ok(*options, "-c", "echo newer >~/.both", under=["unshare", "-Ucpf", "--mount-proc"])
    assert [box.ok(*options, "-c", "cat ~/.both") for options in ([], private)] == ["newer\n"] * 2
    assert box.prepare("find ~/.sandy/sandboxes/*/home/1/replaced -name '*.both' -exec cat {} + | sort") == "private\nusual\n"


def test_a_launch_does_not_open_what_a_jail_has_linked_as_pnpms_settings(box):
    box.prepare("mkfifo ../../fifo")
    box.ok("ln", "-s", "../../fifo", "pnpm-workspace.yaml")
    writer = box.spawn(["sh", "-c", "echo ready; echo waited >../../fifo"])
    assert writer.stdout.readline() == "ready\n"
    box.ok("true")
    assert box.prepare("timeout 10 cat ../../fifo") == "waited\n"


def test_read_only_folders_stay_so_until_the_last_jail_ends(box):
    with box.shell() as reader:
        box.ok("-c", "mkdir -p ~/.a/b; chmod 555 ~/.a")
        assert box.prepare("stat -c %a ~/.sandy/sandboxes/*/home/0/upper/.a") == "555\n"
    assert reader.result.returncode == 0
    box.prepare("rm -rf ~/.sandy")


def test_a_lone_jail_knows_that_it_is_the_last(box):
    """The sweep runs while init is still exiting, so this takes several tries."""
    box.prepare("""for _ in $(seq 15); do
        sandy-net run -c 'mkdir -p ~/.a/b; chmod 555 ~/.a'
        test $(stat -c %a ~/.sandy/sandboxes/*/home/0/upper/.a) = 755
    done""")


NEXT_TICK = "sleep 0.02"  # of the clock that dates files, which moves at least every 10 ms


def test_the_newer_version_of_a_file_is_seen(box):
    files = "~/.toolrc ~/.config/tool/rc ~/.created ~/.removed ~/.kept"
    box.prepare("mkdir -p ~/.config/tool; echo old | tee ~/.toolrc ~/.config/tool/rc ~/.removed ~/.kept ~/.stays-removed")
    box.ok("-c", f"echo jail | tee {files}; rm ~/.removed ~/.stays-removed")
    box.prepare(f"{NEXT_TICK}; echo user | tee ~/.toolrc ~/.config/tool/rc ~/.created ~/.removed")
    result = box.run("-c", f"cat {files}; test ! -e ~/.stays-removed")
    assert (result.returncode, result.stdout, result.stderr) == (0, "user\n" * 4 + "jail\n", "")
    assert box.prepare("cd ~/.sandy/sandboxes/*/home/0/replaced; cat .toolrc .config%tool%rc .created") == "jail\n" * 3
    box.ok("-c", "echo again >~/.toolrc")
    assert box.ok("-c", "cat ~/.toolrc") == "again\n"


def test_a_newer_version_that_cannot_be_shown_is_named(box):
    box.prepare("mkdir ~/.tool; echo old | tee ~/.toolrc ~/.tool/rc ~/.db")
    with box.shell() as first:
        assert first.can("rm -r ~/.tool; mkdir ~/.tool; echo jail | tee ~/.toolrc ~/.tool/rc ~/.db ~/.db-wal")
        box.prepare(f"{NEXT_TICK}; echo user | tee ~/.toolrc ~/.tool/rc ~/.db")
        result = box.run("-c", "cat ~/.toolrc")
        assert result.stdout == "jail\n" and "newer version of ~/.db, ~/.tool/rc, ~/.toolrc\n" in result.stderr
    result = box.run("-c", "cat ~/.toolrc ~/.tool/rc ~/.db")
    assert result.stdout == "user\njail\njail\n" and "newer version of ~/.db, ~/.tool/rc\n" in result.stderr


@pytest.mark.parametrize("setup, env, layered, kept", [
    ("mkdir -p go/{pkg,src}", {}, ["go/pkg/mod", "go/bin/x"], ["go/src"]),
    ("mkdir -p dev/{go/src,other}", {"GOPATH": "~/dev/go:/x"}, ["dev/go/pkg/mod"], ["dev/go/src", "dev/other"]),
    ("mkdir -p dev/{rust,other}", {"CARGO_HOME": "~/dev/rust/"}, ["dev/rust/registry"], ["dev/other"]),
    ("mkdir -p big/{cache,films}; ln -s big/cache .cache", {}, [".cache/uv"], ["big/films"]),
    ("mkdir -p .config/go big/{mod,films}; echo GOMODCACHE=$HOME/big/mod >.config/go/env", {}, ["big/mod/x"], ["big/films"]),
], ids=["go", "GOPATH", "CARGO_HOME", "symlink", "go-env"])
def test_the_folders_of_tools_are_in_the_layer(box, setup, env, layered, kept):
    box.prepare(f"cd; {setup}")
    env = {name: value.replace("~", str(box.home)) for name, value in env.items()}
    box.assert_refused([f"mkdir ~/{path}/x" for path in kept], allowed=[f"mkdir -p ~/{path}" for path in layered], env=env)
    assert len(box.log(verdict="deny")) == len(kept) and not [path for path in layered if (box.home / path).exists()]
    box.ok("-c", "cd; ls " + " ".join(layered), env=env, cwd=box.work)


TOOLCHAIN = """mkdir -p {0}/{{bin,lib/deep,empty}}; cd {0}; echo tool >bin/tool; chmod 755 bin/tool; ln -s ../bin/tool lib/link
    echo lib >lib/deep/file; chmod 444 lib/deep/file; chmod 555 lib/deep; echo gone >gone""".format


@pytest.mark.parametrize("options, top", [([], "~/.tools"), (["--overlay"], "~/project")], ids=["home", "overlay"])
def test_a_folder_of_the_host_can_be_renamed(box, options, top):
    box.prepare(TOOLCHAIN(f"{top}/v1") + f"; mkdir {top}/trash" + ("; chmod u+w lib/deep" if options else ""))
    host = box.prepare(f"cd {top}; {SNAPSHOT}")
    with box.shell(*options) as shell:
        assert shell.can(f"cd {top}/v1; rm gone; mkdir -p new/sub; chmod 555 new; ({SNAPSHOT}) >/tmp/before")
        assert shell.can(rename(f"{top}/v1", f"{top}/trash/v2"))
        assert shell.can(f"cd {top}/trash/v2; ({SNAPSHOT}) | cmp - /tmp/before")
    assert box.ok(*options, "-c", f"cd {top}; ls -A . trash; cat trash/v2/lib/link").split() == [".:", "trash", "trash:", "v2", "tool"]
    assert box.prepare(f"cd {top}; {SNAPSHOT}") == host and not box.log(verdict="deny")
    if options:
        assert box.prepare("sandy-net apply >/dev/null; ls -A; cat trash/v2/lib/deep/file") == "trash\nlib\n"


def test_a_rename_moves_nothing_that_is_hidden(box):
    box.prepare("mkdir -p ~/.cargo/bin ~/.config/gh; echo secret | tee ~/.cargo/credentials ~/.config/gh/token")
    box.assert_refused([rename("~/.cargo", "~/.a"), rename("~/.config", "~/.b"), rename("~/.cargo/credentials", "~/.c")],
                       allowed=[rename("~/.cargo/bin", "~/.d")])
    assert box.outside("grep -rs secret ~/.sandy").stdout == ""


def test_a_rename_that_finds_no_room_loses_nothing(box):
    box.prepare(TOOLCHAIN("~/.tool") + "; head -c 2M /dev/zero >lib/large; mkdir ~/../state")
    script = f"cd ~/.tool; ({SNAPSHOT}) >/tmp/before; ! {rename('~/.tool', '~/.moved')} && ({SNAPSHOT}) | cmp - /tmp/before; ls -A ~"
    result = box.outside(["unshare", "-Urm", "sh", "-ec", 'mount -t tmpfs -o size=1m small $SANDY_HOME; sandy-net run -c "$0"', script],
                         env={"SANDY_HOME": box.folder / "state"})
    assert result.stdout == ".tool\nproject\n" and "cross-device" in result.stderr and "differ" not in result.stderr


@pytest.fixture
def regroup(box):
    if not box.world.is_root:
        pytest.skip("only root can give files to another group")
    return lambda path, owner="": subprocess.run(["chown", "-hR", f"{owner}:{OTHER_GROUP}", path], check=True)


@pytest.mark.parametrize("options, top", [([], ".tool"), (["--overlay"], "project/tool")], ids=["home", "overlay"])
def test_files_of_another_group_can_be_changed(box, regroup, options, top):
    box.prepare(f"mkdir -p ~/{top}/{{a/b,c,d,e/f}}; cd ~/{top}; echo old | tee a/b/file mode moved linked d/gone e/f/g; ln -s mode link")
    regroup(box.home / top)
    host = box.prepare(f"cd ~/{top}; {SNAPSHOT}")
    at = f"~/{top}"
    result = box.run(*options, "sh", "-ec", f"""echo new >>{at}/a/b/file; chmod 700 {at}/mode; mkdir -p {at}/c/new
        mv {at}/moved {at}/link {at}/c; ln {at}/linked {at}/second; rm {at}/d/gone; {rename(f'{at}/e', f'{at}/renamed')}""")
    assert result.returncode == 0 and "another owner" not in result.stderr, result.stderr
    assert box.prepare(f"cd {at}; {SNAPSHOT}") == host
    check = f"cd {at}; cat a/b/file c/moved second renamed/f/g; readlink c/link; stat -c %a mode; ls -A d"
    expected = "old new old old old mode 700".split()
    assert box.ok(*options, "-c", check).split() == expected
    if options:
        assert box.prepare(f"sandy-net apply >/dev/null; {check}").split() == expected


def test_a_folder_of_another_group_that_is_in_use_says_what_to_do(box, regroup):
    box.prepare("mkdir -p ~/.tool/sub")
    regroup(box.home / ".tool")
    result = box.run("-c", "cd ~/.tool/sub; touch new")
    assert result.returncode == 1 and "Run the command again" in result.stderr and f"chown -R 4242:4242 {box.home}/.tool" in result.stderr
    box.ok("-c", "cd ~/.tool/sub; touch new")


def test_an_overlay_on_a_project_that_a_group_shares(box, regroup):
    box.prepare("git init -q; mkdir -p src/deep unused; echo old >src/deep/file; git add .; git commit -qm first")
    regroup(box.work)
    assert box.run("--overlay", "true").stderr == ""
    box.ok("--overlay", "sh", "-ec", "cd src/deep; echo new >>file; touch added; git add .; git commit -qm second")
    assert box.prepare("rmdir unused; sandy-net apply >/dev/null; git status -s; git log --format=%s; ls") == "second\nfirst\nsrc\n"


def test_a_layer_gives_no_more_access_to_another_users_files(box, regroup):
    box.prepare("mkdir ~/.theirs; cd ~/.theirs; echo old | tee closed open private; chmod 666 open; chmod 600 private")
    regroup(box.home / ".theirs", owner=4343)
    with box.shell() as shell:
        refused = ["echo >~/.theirs/closed", "chmod 666 ~/.theirs/closed", "touch ~/.theirs/new", "cat ~/.theirs/private"]
        assert [command for command in refused if shell.can(command) or box.outside(command).returncode == 0] == []
        assert shell.can("echo new >>~/.theirs/open") and not shell.can("cat ~/.theirs/private")


def with_private_folders(box, script):
    """Runs a script with a /run and a /tmp that it may fill."""
    result = box.outside(["unshare", "-Ucm", "--keep-caps", "sh", "-ec", """mount -t tmpfs run /run; mount -t tmpfs tmp /tmp
        exec setpriv --inh-caps=-all --ambient-caps=-all bash -ec "$0" """, f"own=/run/user/$(id -u); mkdir -p $own; {script}"])
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("setup, entry", [
    ("mkdir $own/shells; ln -s ~/.versions/20 $own/shells/1", "$own/shells/1/bin"),
    ("ln -s ~/.versions/20 /tmp/default; ln -s /tmp/default $own/1", "$own/1/bin/"),
    ("mkdir /tmp/shims; ln -s ~/.versions/20/bin/node /tmp/shims", "/tmp/shims"),
], ids=["link", "chain", "folder"])
def test_path_leads_to_the_same_program(box, setup, entry):
    box.prepare("mkdir -p ~/.versions/20/bin; cd ~/.versions/20/bin; printf '#!/bin/sh\\necho chosen' >node; chmod +x node")
    script = f"{setup}; touch $own/other /tmp/other; PATH={entry}:$PATH; node; sandy-net run -c 'node; find /run/user /tmp -name other'"
    assert with_private_folders(box, script) == "chosen\nchosen\n"


def test_path_shows_nothing_that_is_hidden_or_that_a_jail_chose(box):
    script = """mkdir -p /tmp/a/bin $own/keys; touch /tmp/a/bin/found $own/keys/found
        ln -s $own/keys planted; ln -s $PWD/planted $own/link
        try() { PATH=$1:$PATH sandy-net run "${@:2}" -c 'find /run/user /tmp -name found | wc -l'; }
        try /tmp/a/bin; try /tmp/a/bin --hide /tmp/a; try /tmp/a/bin --level paranoid; try $own/link; try /tmp:$own"""
    assert with_private_folders(box, script).split() == ["1", "0", "0", "0", "0"]


@pytest.mark.parametrize("level", ["standard", "paranoid"])
@pytest.mark.parametrize("place", ["/etc/ssh/elsewhere", "{box}/elsewhere", "/dev/shm/elsewhere"])
def test_ssh_accepts_an_included_link_to_a_file_of_root(box, level, place):
    if not box.world.is_root:
        pytest.skip("only root can make a file of root")
    place = place.format(box=box.folder)
    script = f"""mount -t tmpfs ssh /etc/ssh; mount -t tmpfs shm /dev/shm; cd /etc/ssh; chmod 755 .; mkdir ssh_config.d {place}
        echo 'Include /etc/ssh/ssh_config.d/*.conf' >ssh_config; echo 'Port 2222' >{place}/real
        ln -s real {place}/link; ln -s {place}/link ssh_config.d/site.conf; cd {box.work}; exec "$@" """
    ask = box.world.as_user(["sandy-net", "run", "--level", level, "ssh", "-G", "git.test"])
    result = box.outside(["unshare", "-m", "sh", "-ec", script, "sh", *ask], as_user=False)
    assert "port 2222\n" in result.stdout, result.stderr


def test_ssh_accepts_settings_that_are_a_link_to_a_file_of_root(box):
    if not box.world.is_root:
        pytest.skip("only root can make a file of root")
    (box.folder / "store").write_text("Port 2222\n")
    (box.folder / "passwd").write_text(f"tester:x:{box.world.uid}:{box.world.gid}::{box.home}:/bin/sh\n")
    box.prepare("mkdir ~/.ssh; ln -s ../../store ~/.ssh/config")
    result = box.outside(["unshare", "-m", "sh", "-ec", f'mount --bind {box.folder}/passwd /etc/passwd; exec "$@"', "sh",
                          *box.world.as_user(["sandy-net", "run", "ssh", "-G", "git.test"])], as_user=False)
    assert "port 2222\n" in result.stdout, result.stderr
