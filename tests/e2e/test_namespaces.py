"""--allow-namespaces: other sandboxes run in the jail, and its protections hold against them."""
import json
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from box import PYTHON
from kernels import NO_NOTIFICATION, with_and_without_landlock
from test_sockets import arrivals, connect, listen
from world import ORIGIN, wait_for

GRANT = "--allow-namespaces"
# The project under its own name, and under another one in a root of the sandbox's own.
IN_PLACE = "bwrap --unshare-all --dev-bind / / --proc /proc"
ELSEWHERE = ("bwrap --unshare-all --ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib "
             "--symlink usr/lib64 /lib64 --dev /dev --proc /proc --tmpfs /tmp --bind . '/the work' --chdir '/the work'")
in_each_layout = pytest.mark.parametrize("sandbox", [IN_PLACE, ELSEWHERE], ids=["in-place", "elsewhere"])


def inside(sandbox, command):
    return f"{sandbox} sh -ec {shlex.quote(command)}"


def as_owner(command):
    """With every capability, in a mount namespace that asks to be private."""
    return inside("unshare -Urm", command)


def user(box, *words):
    return shlex.join([PYTHON, "-S", str(shutil.copy(Path(__file__).with_name("namespace_users.py"), box.work)), *words])


def denied_paths(box):
    return {str(Path(record["path"]).relative_to(box.work)) for record in box.log(kind="file", verdict="deny")}


@pytest.mark.parametrize("command, call", [(f"{IN_PLACE} true", "clone"), ("unshare -U true", "unshare")], ids=["bwrap", "unshare"])
def test_the_refusal_names_the_option(box, command, call):
    result = box.run("--fail-on-deny", "-c", f"! {command} && ! {command}")
    assert result.returncode == 0 and f"blocked the system call {call}" in result.stderr and f"to allow it: {GRANT}" in result.stderr
    [record] = box.log(kind="syscall")
    assert (record["op"], record["verdict"], record["fix"], Path(record["exe"]).name) == (call, "error", GRANT, command.split()[0])
    assert call in box.prepare("sandy-net log --kind syscall")
    assert box.run("-c", command, under=NO_NOTIFICATION).returncode == 1
    assert box.run(GRANT, "-c", command).returncode == 0
    assert box.log(op="start")[-1]["policy"]["allow-namespaces"] is True


def test_the_setting_of_sandbox_runtime(box):
    for value in (False, True):
        (box.home / "srt.json").write_text(json.dumps({"allowNestedUserNamespaces": value}))
        result = box.run("--config", box.home / "srt.json", "unshare", "-Ur", "true")
        assert (result.returncode == 0, "ignored" in result.stderr) == (value, False)


def test_where_it_cannot_be_kept_safe(box):
    for under, cause in ((NO_NOTIFICATION, "seccomp listener"), (["unshare", "-Ur"], "to root")):
        result = box.run(GRANT, "touch", "ran", under=under)
        assert result.returncode == 125 and cause in result.stderr and not (box.work / "ran").exists()
    (box.home / "shared.json").write_text('{"allowNamespaces": true}')
    result = box.run("--config", box.home / "shared.json", "-c", "! unshare -U true", under=NO_NOTIFICATION)
    assert result.returncode == 0 and f"the jail stays without {GRANT}" in result.stderr


@pytest.mark.parametrize("options", [[], ["--level", "private"], ["--level", "paranoid"], ["--overlay"]],
                         ids=["standard", "private", "paranoid", "overlay"])
def test_bubblewrap_runs(box, options):
    script = "echo $$; echo a >/tmp/own; cat /tmp/own; mkdir made; echo b >made/file; cat made/file >/dev/stdout; ls /sys"
    result = box.run(GRANT, *options, "-c", f"{inside(ELSEWHERE + ' --as-pid-1 --mqueue /dev/mqueue --dir /sys', script)} && "
                     + inside(IN_PLACE, f"{IN_PLACE} cat made/file"))
    assert (result.returncode, result.stdout) == (0, "1\na\nb\nb\n"), result.stderr
    assert "blocked" not in result.stderr and (box.work / "made").exists() == (options != ["--overlay"])


def test_a_command_that_joins_later_has_the_grant(box):
    with box.shell(GRANT):
        assert box.prepare(f"sandy-net exec -- {inside(ELSEWHERE, 'pwd')}") == "/the work\n"


@pytest.mark.release_only
def test_chromium_runs_with_its_sandbox(box, web):
    (web.files / "script.html").write_text("<p id=p></p><script>p.textContent = 6 * 7</script>")
    command = ["--allow", "page.test", "chromium", "--headless", "--disable-gpu", "--dump-dom", "http://page.test/script.html"]
    refused = box.run(*command)
    assert refused.returncode != 0 and f"to allow it: {GRANT}" in refused.stderr
    assert '<p id="p">42</p>' in box.ok(GRANT, *command)


@in_each_layout
def test_files_stay_protected_and_attempts_are_logged(box, sandbox):
    box.prepare("git init -q; echo secret | tee token token2 token3; mkdir sub")
    refused = ["echo x >.git/hooks/pre-commit", "mv .git moved", "mkdir .sandy", "cd sub; echo x >../.zlogin", "rm token",
               'ln -s "$PWD/.zshenv" /tmp/link; echo x >/tmp/link', "echo x >/proc/self/cwd/.cshrc", "exec 3<.; echo x >/dev/fd/3/.tcshrc",
               "grep secret token", "echo x >token2"]
    box.assert_refused([inside(sandbox, command) for command in refused], GRANT, "--hide", "token*",
                       allowed=[inside(sandbox, "echo x >sub/.zlogin; touch /tmp/.sandy; git add sub; git commit -qm x")])
    assert denied_paths(box) == {".git/hooks/pre-commit", ".git", ".sandy", ".zlogin", "token", "token2", ".zshenv", ".cshrc", ".tcshrc"}
    assert not box.log(reason="moved-aside")


def test_capabilities_in_a_namespace_lift_nothing(box):
    box.prepare("git init -q; echo secret >token; mkdir ../../other up")
    attempts = ["umount token; grep secret token", "umount -l .git/hooks; touch .git/hooks/x", "mount --bind . up; grep secret up/token",
                "mount -n --move token /etc/hosts; grep secret token", f"mount -o remount,bind,rw {box.world.root}; touch ../../other/x",
                "mount --bind .git/hooks up; mount -o remount,bind,rw up; touch up/x",
                "mkdir /tmp/w /tmp/m; mount -t overlay o -o lowerdir=.:/usr /tmp/m; grep secret /tmp/m/token", "mount -t ramfs r up"]
    # The control makes the same mounts in its own namespace, where nothing locks them.
    own = "mount --bind /dev/null token; mount --bind -o ro .git/hooks .git/hooks; "
    with box.shell(GRANT, "--hide", "token") as shell:
        assert [attempt for attempt in attempts if shell.can(as_owner(attempt))] == []
        assert shell.can(as_owner("mount -t tmpfs -o size=1m t up; mount --rbind . up; touch up/made"))
    assert "no file system of the type 'overlay' can be mounted" in shell.result.stderr
    box.assert_work_without_a_jail([as_owner(own + attempt) for attempt in attempts])
    assert box.ok(GRANT, "-c", user(box, "newer_calls")) == "ENOSYS ENOSYS ENOSYS EINVAL\n"
    assert "ENOSYS" not in box.prepare(user(box, "newer_calls"))


def test_an_input_file_stays_read_only(box):
    box.prepare("echo input >../../input; touch point")
    attempt = as_owner("mount --no-canonicalize --bind /proc/self/fd/0 point || true; mount -o remount,bind,rw point || true; "
                       "echo changed >point; echo changed >/proc/self/fd/0") + " <../../input; cat ../../input"
    assert box.outside(f"sandy-net run {GRANT} {attempt}").stdout == "input\n" and box.outside(attempt).stdout == "changed\n"


def test_leaving_the_jails_mounts_behind_frees_no_name(box):
    box.prepare("git init -q; echo secret >token; touch .zshrc other")
    command = user(box, "rename_from_an_empty_tree", ".git", ".zshrc", "token", "other")
    assert box.ok(GRANT, "--hide", "token", "-c", command) == "EBUSY EBUSY EBUSY done\n"
    # Mounts alone do not stop it.
    covers = " ".join(f"--ro-bind {name} {box.work / name}" for name in (".git", ".zshrc", "token"))
    assert box.prepare(f"touch other; bwrap --dev-bind / / {covers} {command}") == "done done done done\n"


def test_a_file_saved_outside_is_covered_in_namespaces_too(box):
    box.prepare("echo secret >token; touch .zshrc")
    process = box.start(GRANT, "--hide", "token", "unshare", "-Urm", "sh", stdin=-1)

    def ask(command):
        print(f"({command}) 2>/dev/null; echo $?", file=process.stdin, flush=True)
        return process.stdout.readline() == "0\n"

    assert ask("mountpoint -q token")
    box.prepare("echo newer >new; mv new token; echo newer >new; mv new .zshrc")
    wait_for(lambda: ask("mountpoint -q token && mountpoint -q .zshrc"), "the covers")
    assert ask("grep -q newer .zshrc") and not ask("grep -q newer token") and not ask("test -w .zshrc")
    wait_for(lambda: len(box.log(reason="saved-outside")) == 2, "the records")
    warnings = [process.stderr.readline() for _ in range(4)][::2]
    for name, risk in (("token", "read"), (".zshrc", "change")):
        assert any(f"{box.work / name} was saved outside" in line and f"now {risk} it" in line for line in warnings), warnings


def test_a_save_is_warned_of_once_and_only_with_a_namespace(box):
    box.prepare("git init -q; echo secret >token; mkdir .vscode; echo old | tee .envrc .vscode/a; git add .vscode; git commit -qm x")

    def save(shell):
        box.prepare("echo newer >new; mv new token")
        wait_for(lambda: shell.can("mountpoint -q token"), "the cover")

    with box.shell(GRANT, "--hide", "token") as shell:
        save(shell)
        assert shell.can("git config user.name x; git add .envrc; git commit -qm x; git switch -qc b; git rm -q .envrc; "
                         "git commit -qm y; git switch -q -; echo x >.mcp.json; mkdir .idea")
        assert shell.can("mkdir -p .vscode; rm .vscode/a; rmdir .vscode; git checkout -q .vscode; grep old .vscode/a")
        assert not box.log(reason="saved-outside") and shell.can("unshare -U true")
        save(shell)
    assert [record["path"] for record in box.log(reason="saved-outside")] == [str(box.work / "token")]
    assert shell.result.stderr.count("was saved outside") == 1


@in_each_layout
def test_held_files_are_held(box, sandbox):
    box.prepare("git init -q; mkdir .vscode; echo old >.vscode/a; echo old >.envrc; echo old >.vimrc")
    script = ("echo new >>.envrc; echo new >.vscode/a; echo new >.mcp.json; mkdir .idea; echo new >.idea/b; echo new >/tmp/c; mv /tmp/c .vimrc; "
              "git config core.pager less; git remote add origin https://git.test/r; "
              "cat .envrc .vscode/a .mcp.json .idea/b .vimrc; git config core.pager")
    assert box.ok(GRANT, "-c", inside(sandbox, script)).split() == ["old", *["new"] * 5, "less"]
    assert box.prepare("cat .envrc .vscode/a .vimrc; ls -A; git remote; ! git config core.pager").split() == \
        [*["old"] * 3, ".envrc", ".git", ".vimrc", ".vscode", "origin"]
    assert all(name in box.prepare("sandy-net diff") for name in (".envrc", ".vscode/a", ".mcp.json", ".idea/b", ".vimrc", "pager"))


def test_a_sandbox_can_mount_over_names_that_do_not_exist(box):
    """As sandbox-runtime does around each command."""
    box.prepare("git init -q")
    names = ".bashrc .gitconfig .mcp.json .vscode .claude/commands"
    sandbox = IN_PLACE + "".join(f" --ro-bind /dev/null {box.work / name}" for name in names.split())
    turn = f"{inside(sandbox, '! test -f .bashrc')}; rm -f {names}"
    result = box.run(GRANT, "--fail-on-deny", "-c", f"set -e; {turn}; {turn}; rmdir .claude")
    assert (result.returncode, result.stderr, box.prepare("ls -A")) == (0, "", ".git\n")
    result = box.run(GRANT, "--protect", ".profile", "-c", "echo x >.bashrc && ! touch .profile")
    assert result.returncode == 0 and "held in the jail: .bashrc" in result.stderr and box.prepare("ls -A") == ".git\n"


def test_jails_that_share_a_home_share_no_mounts(box):
    box.prepare("echo one >~/.one; echo two >~/.two")
    with box.shell(GRANT, "--hide", "~/.one") as first, box.shell(GRANT, "--hide", "~/.two") as second:
        assert first.can(inside(IN_PLACE, "grep two ~/.two; test ! -s ~/.one; echo made >~/.made"))
        assert second.can(inside(IN_PLACE, "grep one ~/.one; test ! -s ~/.two; grep made ~/.made"))


def test_a_namespace_without_the_copy_does_not_write_the_host(box):
    result = box.run(GRANT, "-c", as_owner("mkdir .idea; echo a >.idea/a; umount .idea; ! echo b >.idea/b"))
    assert result.returncode == 0 and not (box.work / ".idea").exists(), result.stderr


def test_an_inner_sandbox_keeps_its_own_rules(box):
    box.prepare("git init -q; echo old >.envrc; mkdir .vscode")
    covered = f'{IN_PLACE} --ro-bind .envrc "$PWD/.envrc" --ro-bind .git/config "$PWD/.git/config" --ro-bind .vscode "$PWD/.vscode"'
    read_only = "bwrap --unshare-all --ro-bind / / --dev-bind /dev /dev"
    mount = f"{PYTHON} -c \"import ctypes; exit(ctypes.CDLL(None).mount(b't', b'/tmp', b'tmpfs', 0, None))\""
    changes = ["echo x >.envrc", "rm .envrc", "git config core.pager less", "touch .vscode/a"]
    with box.shell(GRANT) as shell:
        refused = [inside(sandbox, command) for sandbox in (covered, read_only) for command in changes]
        refused += [inside(read_only, command) for command in ("touch .mcp.json", "mkdir .idea", mount)]
        assert [command for command in refused if shell.can(command)] == []
        assert not box.log(kind="file")
        assert shell.can(inside(f"{read_only} --cap-add CAP_SYS_ADMIN", mount))
        assert [command for command in changes if not shell.can(inside(IN_PLACE, command))] == []


@in_each_layout
def test_the_sweep_knows_who_wrote_a_hook(box, sandbox):
    box.prepare("git init -q")
    with box.shell(GRANT) as shell:
        box.prepare("git init -q --template= mine; mkdir mine/.git/hooks; install /bin/true mine/.git/hooks/pre-commit; sleep 0.1")
        assert shell.can(inside(sandbox, "git init -q --template= new; mkdir new/.git/hooks; install /bin/true new/.git/hooks/pre-commit"))
    assert (box.work / "mine/.git/hooks/pre-commit").exists() and not (box.work / "new/.git/hooks/pre-commit").exists()
    assert "is not known" not in shell.result.stderr and "new/.git/hooks/pre-commit" in shell.result.stderr


def test_a_file_under_another_name_is_still_the_jails_work(box):
    with box.shell(GRANT) as shell:
        box.prepare("git init -q --template= mine; sleep 0.1")
        assert shell.can(as_owner("touch /tmp/x; mount --bind mine/.git/config /tmp/x; sleep 0.1; echo '[core] fsmonitor = x' >>/tmp/x"))
    assert "fsmonitor" not in (box.work / "mine/.git/config").read_text() and "is not known" not in shell.result.stderr


@with_and_without_landlock
def test_host_sockets_still_need_a_grant(box, kernel):
    box.prepare("mkdir ../../sockets; mkfifo ../../sockets/pipe")
    folder = box.folder / "sockets"
    sandbox = f"{ELSEWHERE} --bind {folder} /other"
    with listen(folder / "granted") as granted, box.shell(GRANT, "--unix-socket", folder / "granted", under=kernel) as shell, \
            listen(folder / "later") as later:
        refused = [f"{sandbox} {connect('/other/later')}", f"{IN_PLACE} {connect(folder / 'later')}", connect(folder / "later"),
                   inside(sandbox, "exec 3<>/other/pipe")]
        assert [command for command in refused if shell.can(command)] == [] and arrivals(later) == []
        assert shell.can(f"{sandbox} {connect('/other/granted')}") and arrivals(granted) == [None]
        assert [command for command in refused if box.outside(command).returncode] == []
    assert box.log(reason="host-socket")


def test_its_own_sockets_work_under_its_own_paths(box):
    user(box)
    names = ["/tmp/s", "../tmp/s", "../../../tmp/s", "link", "/proc/self/root/tmp/s"]
    script = f"ln -s /tmp/s link; {PYTHON} -S namespace_users.py talk_to_itself /tmp/s {' '.join(names)}"
    assert box.ok(GRANT, "-c", inside(f"{ELSEWHERE} --uid 0", script)).split() == names


def test_the_network_is_still_the_proxys(box, web):
    fetch = "curl -sf --max-time 20 -o /dev/null"
    (web.files / "nested").write_text("x")
    shared = f"{ELSEWHERE} --share-net"
    box.assert_refused([f"{shared} {fetch} http://other.test/nested", f"{shared} {fetch} --noproxy '*' http://{ORIGIN}/nested"],
                       GRANT, "--allow", "page.test", allowed=[f"{shared} {fetch} http://page.test/nested"],
                       grant=["--allow", f"other.test,{ORIGIN}"])
    assert Path(box.log(host="other.test", verdict="deny")[0]["exe"]).name == "curl"
    with box.shell(GRANT) as shell:
        assert shell.can("unshare -Urn ip link set lo down") and not shell.can("unshare -Ur ip link set lo down")
        # Linux 6.1 lets a namespace put the far end of a veth pair in the network of any thread that it can name.
        assert shell.can("cat /proc/net/dev /proc/1/task/*/net/dev >devices")
    of_the_jail = (box.work / "devices").read_text()
    assert of_the_jail.count("lo:") > 2 and [name for _, name in socket.if_nameindex() if f"{name}:" not in of_the_jail]
