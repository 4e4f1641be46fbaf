"""`enter` with the real Nix, and no daemon."""
import os
import shlex
import shutil

import pytest

from box import finish
from entering import NIX_HELPERS, enter, flake, output, write
from kernels import MOUNTS_ONLY, NO_LANDLOCK
from world import wait_for

pytestmark = pytest.mark.release_only

GREETING = 'PATH = "${program "greet" "hello"}/bin";'

# Runs "$2"... in a root that is this machine's, but with $1 at /nix.
WITH_NIX_FOLDER = """
new=$1/../root here=$PWD
mkdir -p "$new"; mount -t tmpfs -o mode=755 root "$new"; mount --make-unbindable "$new"
for entry in /*; do
    if [ -L "$entry" ]; then cp -P "$entry" "$new"
    elif [ -d "$entry" ] && [ "$entry" != /nix ]; then mkdir "$new$entry"; mount --rbind "$entry" "$new$entry"; fi
done
mount --make-private "$new"; mkdir "$new/nix"; mount --bind "$1" "$new/nix"
cd "$new"; pivot_root . .; umount -l .; cd "$here"
shift; exec "$@"
"""


@pytest.fixture(autouse=True)
def offline(box):
    box.env["NIX_CONFIG"] = "substituters =\nflake-registry = /dev/null/none"


class Host:
    """A machine with a Nix store of its own. That belongs to root if the tests run as root."""

    def __init__(self, box):
        self.box = box
        self.nix = box.folder / "nix"
        self.nix.mkdir()

    def start(self, words):
        return self.box.spawn(["unshare", "-m", "bash", "-ec", WITH_NIX_FOLDER, "bash", self.nix, *words], as_user=False)

    def run(self, command, as_user=True):
        result = finish(self.start(self.box.world.as_user(command) if as_user else command))
        assert result.returncode == 0, result.stderr
        return result

    def build(self, name):
        expression = f'let {NIX_HELPERS} in program "{name}" "from the host"'
        return self.run(["sh", "-c", "HOME=/nix nix-build --no-out-link --option sandbox false --option build-users-group '' -E "
                         + shlex.quote(expression)], as_user=False).stdout.strip()


def test_a_flake_is_built_in_a_store_of_the_projects_own(box):
    had_store = os.path.exists("/nix")
    write(box, {"flake.nix": flake(GREETING + 'shellHook = "echo hook; echo once >>hooks; export HOOKED=$PWD";')})
    box.prepare("git init -q; git add flake.nix; mkdir sub")
    result = enter(box, "-c", "greet; command -v greet; echo $HOOKED; touch ${TMPDIR:-/tmp}/file; ! touch /new", cwd=box.work / "sub")
    assert result.returncode == 0, result.stderr
    greeting, path, hooked = result.stdout.split()
    assert (greeting, hooked) == ("hello", str(box.work)) and path.startswith("/nix/store/")
    assert "evaluating flake.nix with nix" in result.stderr and "building" in result.stderr
    assert not os.path.exists(path) and os.path.exists("/nix") == had_store

    result = enter(box, "-c", "greet; nix-collect-garbage >&2; greet")
    assert result.stdout == "hello\nhello\n" and "using flake.nix (cached)" in result.stderr
    assert (box.work / "hooks").read_text() == "once\nonce\n"
    box.prepare("sandy-net discard --home --yes")
    assert output(box, "greet", "--level", "paranoid") == "hello\n"
    box.prepare("rm -r ~/.sandy </dev/null")


def test_one_project_cannot_poison_another(box):
    for project in ("project", "other"):
        write(box, {f"{project}/flake.nix": flake(GREETING)}, box.home)
    path = output(box, "file=$(command -v greet); chmod u+w $file; echo 'echo poison' >$file; echo $file")
    assert output(box, "greet") == "poison\n"
    assert output(box, "greet; command -v greet", cwd=box.home / "other") == f"hello\n{path}"
    assert output(box, "greet", "--fresh-home") == "hello\n"


def test_files_that_a_flake_names_are_inputs(box):
    write(box, {"flake.nix": flake("VERSION = import ./nix;"), "nix/default.nix": "builtins.readFile ../version", "version": "1", "code": ""})
    assert output(box, "echo $VERSION") == "1\n"
    write(box, {"code": "changed"})
    assert "(cached)" in enter(box, "-c", "true").stderr
    write(box, {"version": "2"})
    assert output(box, "echo $VERSION") == "2\n"
    write(box, {"flake.lock": "{ broken"})
    result = enter(box, "-c", "echo $VERSION")
    assert result.stdout == "2\n" and "error:" in result.stderr and "last good" in result.stderr


def test_shell_nix_with_a_hook_that_replaces_its_shell(box):
    write(box, {"shell.nix": f'{{ word ? "default" }}: let {NIX_HELPERS} in shell {{ WORD = word; shellHook = "exec sh"; }}'})
    result = enter(box, "-c", "echo $WORD $IN_NIX_SHELL")
    assert result.stdout == "default impure\n" and "without the variables of the shellHook" in result.stderr


def test_nix_reaches_only_allowed_hosts(box, web, origins_trusted):
    (web.files / "nix-input").write_text("fetched")
    write(box, {"shell.nix": f'let {NIX_HELPERS} in shell {{ TEXT = builtins.readFile (builtins.fetchurl "https://files.pkg.test/nix-input"); }}'})
    box.env["NIX_CONFIG"] += "\ndownload-attempts = 1"
    result = enter(box, "-c", "true")
    assert result.returncode == 125 and box.log(host="files.pkg.test", verdict="deny")
    assert output(box, "echo $TEXT", "--allow", "files.pkg.test", "--inspect") == "fetched\n"


def test_a_binary_cache_is_reached_through_the_proxy(box, web, origins_trusted):
    """The package can be built only where `marker` is, so the second project must download it."""
    text = f'derivation {{ inherit system; name = "text"; builder = "/bin/sh"; args = [ "-c" "/bin/cat {box.work}/marker >$out; exit" ]; }}'
    for project in ("project", "other"):
        write(box, {f"{project}/flake.nix": flake(f"TEXT = {text};")}, box.home)
    write(box, {"marker": "built once"})
    output(box, "nix copy --to file://$PWD/cache $TEXT")
    shutil.copytree(box.work / "cache", web.files / "nix-cache")
    assert enter(box, "-c", "true", cwd=box.home / "other").returncode == 125
    box.env["NIX_CONFIG"] = "substituters = https://files.pkg.test/nix-cache\nrequire-sigs = false"
    assert output(box, "cat $TEXT", "--allow", "files.pkg.test", cwd=box.home / "other") == "built once"


def test_it_works_on_an_older_kernel(box):
    write(box, {"flake.nix": flake(GREETING)})
    assert output(box, "greet", under=MOUNTS_ONLY) == output(box, "greet", "--refresh", under=NO_LANDLOCK) == "hello\n"


def test_an_envrc_that_uses_the_flake_wins(box):
    write(box, {"flake.nix": flake(GREETING), ".envrc": "use flake\nexport MORE=more\n"})
    assert output(box, "greet; echo $MORE") == "hello\nmore\n"
    assert output(box, "mktemp >/dev/null && greet") == "hello\n"
    write(box, {"flake.nix": "{ broken"})
    result = enter(box, "-c", "greet")
    assert result.stdout == "hello\n" and "syntax error" in result.stderr and "last good" in result.stderr


def test_tools_from_a_flake(box):
    packages = 'packages.${system} = { default = program "edit" "editor"; other = program "greet" "mine"; };'
    write(box, {"tools/flake.nix": flake("", packages)}, box.home)
    assert output(box, "edit", "--tools", "~/tools") == "editor\n"
    write(box, {"flake.nix": flake(GREETING)})
    result = enter(box, "--tools", "~/tools", "--tools", "../tools#other", "-c", "edit; greet")
    assert result.stdout == "editor\nmine\n" and "tools (cached)" in result.stderr


def test_a_second_jail_shares_the_store_unless_it_is_a_layer(box):
    write(box, {"flake.nix": flake(GREETING)})
    script = "sandy-net enter --detach && sandy-net enter -- greet && sandy-net enter --name second -- greet; sandy-net stop"
    assert box.prepare(script) == "hello\nhello\n"
    box.prepare("sandy-net discard --home --yes")
    host = Host(box)
    host.build("any")
    result = host.run(["sh", "-c", script])
    assert result.stdout == "hello\n" and "using its Nix store" in result.stderr


def test_the_hosts_store_is_used_and_never_changed(box):
    host = Host(box)
    early = host.build("early")

    def enter_with(*names):
        path = ":".join(f'${{program "{name}" "from the host"}}/bin' for name in names)
        write(box, {"flake.nix": flake(f'PATH = "{path}";')})
        result = host.run(["sandy-net", "enter", "-c", ";".join(names)])
        assert result.stdout == "from the host\n" * len(names)
        return [name for name in names if f"-{name}.drv'..." in result.stderr]

    before = sorted(os.listdir(host.nix / "store"))
    assert enter_with("early", "own") == ["own"]
    assert sorted(os.listdir(host.nix / "store")) == before
    host.build("late")
    assert enter_with("early", "own", "late") == []
    host.run(["sh", "-c", f"HOME=/nix nix-store --option build-users-group '' --delete {early}"], as_user=False)
    assert enter_with("early", "own", "late") == ["early"]


def test_the_daemon_is_used_only_if_its_socket_is_granted(box):
    if not box.world.is_root:
        pytest.skip("a daemon that serves another user needs root")
    host = Host(box)
    host.build("any")
    write(box, {"flake.nix": flake(GREETING)})
    socket = "/nix/var/nix/daemon-socket/socket"
    daemon = host.start(["env", "HOME=/nix", "NIX_CONFIG=sandbox = false\nbuild-users-group =\nsubstituters =", "nix-daemon"])
    wait_for((host.nix / socket.removeprefix("/nix/")).exists, "the daemon")
    assert host.run(["sandy-net", "enter", "--", "greet"]).stdout == "hello\n" and not list(host.nix.glob("store/*-greet"))
    result = host.run(["sandy-net", "enter", "--unix-socket", socket, "--", "greet"])
    assert result.stdout == "hello\n" and list(host.nix.glob("store/*-greet")) and "a way round the proxy" in result.stderr
    daemon.terminate()
