"""Held files: the jail can change them, and the host's stay as they are."""
import json
import re
from pathlib import Path

import pytest

from kernels import NO_NOTIFICATION, with_and_without_landlock
from world import wait_for

TABLE = re.findall(r'\{"(.*?)", CLASS_(\w+), ".*?", (?:IN\("(.*?)"\))?', (Path(__file__).parents[2] / "files/protected_names.c").read_text())
EVERYTHING = "find . -path ./.git -prune -o -printf '%p %y %l\\n' -type f -exec cksum {} + | sort"


def changes(box):
    lines = box.prepare("sandy-net diff --json").splitlines()
    return {change["path"]: change["change"] for change in map(json.loads, lines) if change["held"]}


def kill_everything(box, shell):
    """The file guard too, so that nothing tidies up."""
    for child in Path(f"/proc/{shell.process.pid}/task/{shell.process.pid}/children").read_text().split():
        box.prepare(f"kill -STOP {shell.process.pid}; kill -KILL {child} || true")
    shell.process.kill()
    shell.__exit__()
    wait_for(lambda: box.outside("flock -n ~/.sandy/sandboxes/*/held/jails true").returncode == 0, "the jail's end")


@pytest.fixture(autouse=True)
def settings(box):
    box.prepare("mkdir .vscode; echo old | tee .envrc .vscode/a .vscode/b")


@with_and_without_landlock
def test_a_change_lasts_in_the_jail_until_it_is_applied(box, kernel):
    before = box.prepare(EVERYTHING)
    result = box.run("-c", "echo new >>.envrc; rm .vscode/a; echo new >.vscode/c; echo new >.mcp.json", under=kernel)
    expected = {".envrc": "modified", ".vscode/a": "deleted", ".vscode/c": "added", ".mcp.json": "added"}
    assert result.returncode == 0 and all(f"held in the jail: {path} ({how})" in result.stderr for path, how in expected.items())
    assert box.prepare(EVERYTHING) == before and changes(box) == expected
    assert box.ok("-c", "cat .envrc .mcp.json; ls .vscode", under=kernel) == "old\nnew\nnew\nb\nc\n"
    assert sorted((record["path"], record["verdict"]) for record in box.log(kind="file", reason="held")) == \
        sorted((f"{box.work}/{path}", "deny") for path in expected)
    assert box.prepare("sandy-net diff .envrc") == "M .envrc (held)\n@@ -1 +1,2 @@\n old\n+new\n"

    for unnamed in ("", "."):
        assert box.outside(f"sandy-net apply {unnamed}").returncode != 0 and box.prepare(EVERYTHING) == before
    box.prepare("sandy-net apply .vscode .mcp.json")
    assert box.prepare("cat .envrc .mcp.json; ls .vscode") == "old\nnew\nb\nc\n" and changes(box) == {".envrc": "modified"}
    box.prepare("sandy-net discard --yes")
    result = box.run("cat", ".envrc", under=kernel)
    assert (result.stdout, result.stderr, changes(box)) == ("old\n", "", {})


def test_every_name_in_the_table(box):
    box.prepare("rm -r .envrc .vscode")
    paths = {f"{folder}/{name}".strip("/").replace("*", "x"): kind for name, kind, folder in TABLE}
    assert len(paths) > 60 and {".zshenv", ".claude/skills", "mise.toml", ".codex"} <= set(paths)
    paths = {path: kind for path, kind in paths.items() if not any(other.startswith(f"{path}/") for other in paths)}
    commands = {path: f"mkdir -p $(dirname {path}) && echo new >{path}" for path in paths}
    held = [path for path in paths if paths[path] == "HELD"]
    box.assert_refused([commands[path] for path in paths if path not in held], allowed=[commands[path] for path in held])
    assert box.prepare("find . ! -type d") == "" and set(changes(box)) == set(held)


OPERATIONS = [
    "echo new >$f", "echo new >t; mv t $f", "sed -i s/old/new/ $f", "rm -f $f; set -C; echo new >$f", "echo x >>$f; truncate -s 1 $f",
    "echo x >>$f; mv $f t; echo new >$f; cat t; rm t", "rm -f $f; (umask 027; echo x >$f); stat -c %a $f; chmod 755 $f",
    "echo y >t; mv -n t $f; rm -f t", "! mkdir $f; ! rmdir $f; ! (set -C; echo >$f)", "rm $f; ! rm $f; install -m 700 /etc/passwd $f",
]
FOLDER_OPERATIONS = [
    "mkdir -p $f/x/y; echo 1 >$f/x/y/z", "cd $f; echo 2 >n; mv n m; ln -s m l", "! rmdir $f; ! mkdir $f", "rm -r $f; mkdir $f; echo 3 >$f/a",
    "mv $f t; mkdir $f; cp t/a $f/c; rm -r t", "echo 4 >t; perl -e 'rename(\"t\", \"$ARGV[0]/t\") or die' $f",
]


@pytest.mark.parametrize("name, operations", [(".envrc", OPERATIONS), (".mcp.json", OPERATIONS), (".vscode/a", OPERATIONS),
                                              (".vscode", FOLDER_OPERATIONS), (".idea", FOLDER_OPERATIONS)])
def test_file_operations_give_what_they_give_outside(box, name, operations):
    show = "echo $?; find $f -type f -perm -100; grep -r . $f | sort"
    script = f"f={name}; " + "".join(f"(set -e; {step}) 2>/dev/null; {show}; " for step in operations)
    before = box.prepare(f"git init -q; git add .; git commit -qm first; cp -a . ~/twin; {EVERYTHING}")
    assert box.ok("-c", script) == box.prepare('sh -c "$script"', cwd=box.home / "twin", env={"script": script})
    assert box.prepare(EVERYTHING) == before
    box.prepare(f"sandy-net apply {name}")
    assert box.prepare(EVERYTHING) == box.prepare(EVERYTHING, cwd=box.home / "twin")


def test_an_untracked_file_that_the_jail_removes_never_leaves_the_host(box):
    with box.shell() as shell:
        assert shell.can("rm .envrc && test ! -s .envrc") and box.prepare("cat .envrc") == "old\n"
    assert changes(box) == {".envrc": "deleted"}
    box.prepare("sandy-net apply .envrc; test ! -e .envrc")


@pytest.mark.parametrize("when", ["during", "after"])
def test_the_users_version_wins_and_the_held_one_is_kept(box, when):
    save = "echo mine >t; mv t .envrc; echo mine | tee .vscode/a .vscode/c .mcp.json"
    with box.shell() as shell:
        assert shell.can("echo jail | tee .envrc .vscode/a .vscode/b .mcp.json")
        if when == "during":
            box.prepare(save)
            wait_for(lambda: shell.can("test $(cat .envrc .vscode/a .vscode/c .mcp.json | grep -c mine) = 4"), "the user's versions")
    if when == "after":
        box.prepare(save)
    result = box.run("cat", ".envrc", ".vscode/a", ".vscode/b", ".mcp.json")
    assert result.stdout == "mine\nmine\njail\nmine\n" and changes(box) == {".vscode/b": "modified"}
    kept = re.findall(r"the held one is kept as (.*)", shell.result.stderr + result.stderr)
    assert [Path(path).read_text() for path in kept] == ["jail\n"] * 3
    assert box.prepare("test ! -L .mcp.json; cat .envrc .vscode/* .mcp.json") == "mine\nmine\nold\nmine\nmine\n"


def test_a_file_of_the_user_in_the_place_of_a_folder_of_the_jail(box):
    box.ok("-c", "mkdir .vscode/d; echo jail >.vscode/d/x; echo jail >.vscode/e")
    box.prepare("echo mine >.vscode/d; mkdir .vscode/e; echo mine >.vscode/e/x")
    result = box.run("cat", ".vscode/d", ".vscode/e/x")
    assert result.stdout == "mine\nmine\n" and result.stderr.count("the held one is kept") == 2 and changes(box) == {}


def test_saves_from_outside_never_let_a_write_through(box):
    with box.shell() as shell:
        for number in range(20):
            box.prepare(f"echo {number} >t; mv t .envrc")
            assert shell.can(f"echo jail >>.envrc && grep -x {number} .envrc")
            assert box.prepare("cat .envrc") == f"{number}\n"


def test_a_descriptor_from_before_the_mount_does_not_reach_the_host(box):
    with box.shell() as shell:
        box.prepare("mkdir .idea; echo mine | tee .idea/a .mcp.json")
        assert not shell.can("cd .idea; echo jail >../.idea/first; echo jail >a")
        assert not shell.can("exec 3<.mcp.json; echo jail >.mcp.json; echo jail >/proc/self/fd/3")
        assert shell.can("cd .idea; echo jail >a")
    assert box.prepare("cat .idea/* .mcp.json") == "mine\nmine\n"


def test_jails_that_run_together_share_their_changes(box):
    before = box.prepare(EVERYTHING)
    with box.shell() as first:
        with box.shell() as second:
            assert first.can("echo 1 | tee -a .envrc .vscode/a .mcp.json") and second.can("echo 2 | tee -a .envrc .vscode/a .mcp.json")
            assert box.ok("cat", ".mcp.json") == "1\n2\n"
        assert first.can("echo 3 | tee -a .envrc .vscode/a .mcp.json")
    assert box.prepare(EVERYTHING) == before and "aside" not in first.result.stderr + second.result.stderr
    assert box.ok("cat", ".envrc", ".vscode/a", ".mcp.json") == "old\n1\n2\n3\n" * 2 + "1\n2\n3\n"


def test_apply_and_discard_while_a_jail_runs(box):
    with box.shell() as shell:
        assert shell.can("echo new | tee .envrc .vscode/a .mcp.json opencode.json")
        box.prepare("sandy-net apply .envrc .mcp.json; sandy-net discard --yes .vscode opencode.json")
        assert shell.can("grep old .vscode/a && test ! -s opencode.json && echo later | tee -a .envrc .mcp.json")
    assert box.prepare("cat .envrc .mcp.json .vscode/a; ls") == "new\nnew\nold\n"
    assert changes(box) == {".envrc": "modified", ".mcp.json": "modified"}


@pytest.mark.parametrize("then", ["run true", "diff"])
def test_a_kill_loses_nothing(box, then):
    before = box.prepare(f"git init -q; git add .; git commit -qm first; {EVERYTHING}")
    shell = box.shell()
    assert shell.can("rm .envrc && test ! -e .envrc && mkdir .idea && echo new | tee .mcp.json .idea/x .vscode/a")
    kill_everything(box, shell)
    assert box.outside("grep -Rs new . --exclude-dir .git").stdout == ""
    box.prepare(f"sandy-net {then}")
    assert box.prepare(EVERYTHING) == before
    assert changes(box) == {".envrc": "deleted", ".mcp.json": "added", ".idea/x": "added", ".vscode/a": "modified"}


@pytest.mark.parametrize("options, kernel", [(["--level", "paranoid"], []), (["--protect", ".envrc", "--protect", ".vscode/b"], []),
                                             (["--read", ".envrc", "--hide", ".vscode/b"], []), ([], NO_NOTIFICATION)])
def test_what_keeps_them_locked(box, options, kernel):
    box.ok("-c", "echo held | tee .envrc .vscode/a")
    box.assert_refused(["echo >.envrc", "echo >.vscode/a"], *options, allowed=["grep old .envrc && grep old .vscode/a"], under=kernel)
    assert box.ok("cat", ".envrc", ".vscode/a") == "held\nheld\n"


def test_hold_and_globs_cover_new_files(box):
    box.prepare("mkdir -p ci a/b; echo old | tee Makefile .env.old")
    options = ["--hold", "Makefile", "--hold", "ci", "--hold", "**/*.sh", "--protect", ".env.*", "--protect", "**/*.pe[m]"]
    held = ["Makefile", "ci/new", "new.sh", "a/b/new.sh"]
    box.assert_refused(["echo >.env.old", "echo >.env.local", "echo >a/b/new.pem", "echo >ci/new.pem"], *options,
                       allowed=[f"echo new >{path}" for path in [*held, "free"]])
    assert set(changes(box)) == set(held) and box.prepare("grep -rl new .") == "./free\n"
    assert box.ok(*options, "cat", *held) == "new\n" * len(held)
    assert json.loads(box.prepare("sandy-net explain --json --hold ci ./ci/x"))["reason"] == "held"


@pytest.mark.parametrize("option", ["--protect", "--hold"])
@pytest.mark.parametrize("script, kernel", [("mkdir t; echo >t/new.sh; sleep 0.2; mv t a/b", []), ("mkdir a/b; echo >a/b/new.sh", NO_NOTIFICATION)])
def test_a_match_that_gets_past_the_guard_is_moved_aside(box, option, script, kernel):
    box.prepare("mkdir a; touch a/old.sh")
    assert "to restore it" in box.run(option, "a/**/*.sh", "-c", f"{script}; touch a/b/free", under=kernel).stderr
    assert box.prepare("find a -type f | sort") == "a/b/free\na/old.sh\n"


def test_size_limits(box):
    box.prepare("mkdir .idea; truncate -s 17M .idea/large")
    result = box.run("touch", ".idea/x")
    assert result.returncode == 1 and "too large to be held" in result.stderr
    assert "too large to be held" in box.run("truncate", "-s", "17M", ".vscode/large").stderr
    assert box.outside("sandy-net apply .vscode").returncode == 125
    box.prepare("sandy-net discard --yes")
    assert box.ok("ls", ".vscode") == "a\nb\n"


def test_links_in_a_held_folder_are_never_followed(box):
    box.prepare("mkdir .vscode/d ~/papers; echo old >.vscode/d/x; echo mine >~/papers/x")
    box.ok("-c", "rm -r .vscode/d .vscode/a; ln -s ~/papers .vscode/d; ln -s ~/papers/x .vscode/a")
    assert "mine" not in box.prepare("sandy-net diff")
    box.prepare("echo newer | tee .vscode/a .vscode/d/x")
    assert box.ok("cat", ".vscode/a", ".vscode/d/x") == "newer\nnewer\n" and box.prepare("cat ~/papers/*") == "mine\n"


@pytest.mark.parametrize("options", [[], ["--overlay"]])
def test_what_links_in_a_held_folder_lead_to_is_held(box, options):
    box.prepare("""mkdir -p .claude/hooks/deep scripts skill; echo old | tee t.json scripts/x scripts/y far free
        ln -s ../t.json .vscode/tasks.json; ln -s ../absent .vscode/launch.json; ln -s .. .vscode/top; ln -s loop .vscode/loop
        ln -s scripts step; ln -s ../../../step/x .claude/hooks/deep/x; ln -s ../../skill .claude/hooks; ln -s ../far skill""")
    targets = "t.json absent scripts/x skill/new far"
    box.ok(*options, "-c", f"echo new | tee {targets} scripts/y free .vscode/a && ! rm step")
    if options:
        box.outside("sandy-net apply")
    else:
        box.assert_refused(["mv scripts moved"])
    assert box.prepare("grep -rl new . | sort").split() == ["./free", "./scripts/y"]
    box.prepare(f"sandy-net apply {targets}")
    assert box.prepare("cat .vscode/{tasks,launch}.json .claude/hooks/{deep/x,skill/new,skill/far}") == "new\n" * 5


def test_the_store_is_out_of_reach(box):
    box.ok("-c", "echo new >.envrc")
    find = "find /run ~/.sandy -name jails -o -name base 2>/dev/null || true"
    assert box.ok("-c", find) == "" and "/base" in box.prepare(find)


def test_under_an_overlay_they_wait_there_until_named(box):
    box.ok("--overlay", "-c", "echo new | tee .envrc .vscode/a .mcp.json free")
    bare = box.outside("sandy-net apply")
    assert bare.returncode == 1 and box.prepare("grep -rl new .") == "./free\n"
    assert "M .envrc (skipped: held; name it to apply it)" in bare.stdout and "--unprotect" not in bare.stdout
    box.prepare("sandy-net apply .envrc .vscode .mcp.json")
    assert box.prepare("cat .envrc .vscode/a .mcp.json") == "new\n" * 3


def test_an_agents_own_state_in_the_home_stays_writable(box):
    box.prepare("mkdir ~/.codex ~/.cursor; echo old | tee ~/.codex/config.toml ~/.cursor/hooks.json")
    box.ok("--write", "~/.codex", "-c", "set -e; echo new | tee ~/.codex/history ~/.codex/config.toml ~/.cursor/hooks.json")
    assert box.prepare("cat ~/.codex/history ~/.codex/config.toml ~/.cursor/hooks.json") == "new\nold\nold\n"


def test_a_write_that_adds_nothing_pins_nothing(box):
    box.prepare("mkdir -p dist docs/out")
    box.assert_refused(["touch docs/x"], "--write", ".", "--write", "dist", "--read", "docs", "--write", "docs/out",
                       allowed=["rm -rf dist && mkdir dist", "touch docs/out/x"])
