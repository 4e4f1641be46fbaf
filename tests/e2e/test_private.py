"""The private level: a home of the jail's own, with the user's toolchains and settings."""
import json
import shutil
from pathlib import Path

import pytest

from box import PYTHON
from kernels import with_and_without_help

PRIVATE = ["--level", "private"]


def write(box, files, mode=0o644):
    for name, text in files.items():
        (box.home / name).parent.mkdir(parents=True, exist_ok=True)
        (box.home / name).write_bytes(text.encode() if isinstance(text, str) else text)
        (box.home / name).chmod(mode)
    box.world.give_to_user(box.folder)


def put_on_path(box, *folders):
    box.env["PATH"] = ":".join([*(str(box.home / folder) for folder in folders), box.env["PATH"]])


@with_and_without_help
def test_the_home_is_the_jails_own_and_lasts(box, kernel):
    write(box, {"notes": "mine", ".config/tool/settings": "mine", ".cache/a": "mine"})
    with box.shell(*PRIVATE, under=kernel) as shell:
        write(box, {".later": "mine"})
        assert shell.can('test "$(ls -A ~)" = project')
        assert shell.can("mkdir -p ~/.config/tool ~/.aws; echo jails | tee ~/.config/tool/settings ~/.aws/credentials made")
    assert not box.log(verdict="deny") and box.prepare("cat ~/.config/tool/settings made") == "minejails\n"
    write(box, {".aws/credentials": "mine"})
    show = ["-c", "cat ~/.config/tool/settings ~/.aws/credentials || true"]
    assert box.ok(*PRIVATE, *show) == "jails\njails\n"
    assert box.ok(*PRIVATE, "--fresh-home", *show) == "" and box.ok(*show) == "mine"
    assert box.ok(*PRIVATE, "--read", "~/notes", "-c", "cat ~/notes") == "mine"
    box.prepare("sandy-net discard --home --yes")
    assert box.ok(*PRIVATE, *show) == ""


# Where each manager keeps a program and what that needs, and what its installer adds to .bashrc.
MANAGERS = {
    "nvm": (".nvm/versions/node/v20.0.0/bin/tool", ".nvm/versions/node/v20.0.0/lib/data",
            'export NVM_DIR="$HOME/.nvm"\n[ -s "$NVM_DIR/nvm.sh" ] && \\. "$NVM_DIR/nvm.sh"  # loads nvm\n',
            {".nvm/nvm.sh": 'AUTH_TOKEN=part-of-nvm; PATH=$NVM_DIR/versions/node/v20.0.0/bin:$PATH; test $AUTH_TOKEN = part-of-nvm'}),
    "pyenv": (".pyenv/shims/tool", ".pyenv/versions/3.12.0/lib/data", 'export PYENV_ROOT="$HOME/.pyenv"\nPATH="$PYENV_ROOT/shims:$PATH"\n', {}),
    "rustup": (".cargo/bin/tool", ".rustup/toolchains/stable/lib/data", '. "$HOME/.cargo/env"\n', {".cargo/env": 'PATH="$HOME/.cargo/bin:$PATH"'}),
    "mise": (".local/share/mise/shims/tool", ".local/share/mise/installs/node/20/data",
             'grep -q node ~/.config/mise/config.toml && PATH="$HOME/.local/share/mise/shims:$PATH"\n',
             {".config/mise/config.toml": '[tools]\nnode = "20"\n'}),
}


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_toolchain_runs_and_changes_only_in_the_layer(box, manager):
    program, data, start_up, more = MANAGERS[manager]
    write(box, {program: f"#!/bin/sh\ncat ~/{data}; echo changed >~/{data}\n", data: "installed\n", ".bashrc": start_up, **more}, 0o755)
    result = box.run(*PRIVATE, "bash", "-ec", ". ~/.bashrc; tool")
    assert (result.stdout, result.stderr) == ("installed\n", "")
    assert box.ok(*PRIVATE, "cat", box.home / data) == "changed\n" and (box.home / data).read_text() == "installed\n"


@pytest.mark.parametrize("first, second", [("private", "private"), ("private", "standard"), ("standard", "private")])
def test_jails_that_run_at_once_share_their_toolchains(box, first, second):
    write(box, {".nvm/a": "", "notes": "mine"})
    with box.shell("--level", first) as one, box.shell("--level", second) as two:
        assert one.can("echo 1 >~/.nvm/a; echo 1 >~/.login") and two.can("grep 1 ~/.nvm/a")
        assert two.can("grep 1 ~/.login") == (first == second)
        assert [shell.can("grep mine ~/notes") for shell in (one, two)] == [first == "standard", second == "standard"]
    assert "sandy-net:" not in one.result.stderr + two.result.stderr


def test_a_manager_can_rename_an_installed_version(box):
    write(box, {".rustup/toolchains/stable/lib/a": "old\n", ".pyenv/versions/3/a": "old\n"})
    rename = "import os; os.chdir(os.environ['HOME'] + '/.rustup'); os.mkdir('tmp'); os.rename('toolchains/stable', 'tmp/old')"
    box.ok(*PRIVATE, PYTHON, "-Sc", rename + "; os.rename('../.pyenv/versions', '../.pyenv/old')")
    assert box.ok(*PRIVATE, "-c", "cat ~/.rustup/tmp/old/lib/a ~/.pyenv/old/3/a") == "old\nold\n"
    assert (box.home / ".rustup/toolchains/stable").exists()


def test_a_nested_sandbox_cannot_uncover_the_users_home(box):
    write(box, {"notes": "mine"})
    tries = ["umount -l ~; grep mine ~/notes",
             "mkdir /tmp/a; mount --bind ~/.. /tmp/a || mount --rbind ~/.. /tmp/a; umount -l /tmp/a/home; grep mine /tmp/a/home/notes"]
    box.assert_refused([f"unshare -Urm sh -c '{command}'" for command in tries], *PRIVATE, "--allow-namespaces",
                       allowed=["unshare -Urm true"], grant=["--level", "standard"])


def test_go_builds_from_the_users_modules_and_installs(box):
    box.env["PATH"] += f":{Path(shutil.which('go')).parent}"
    module = "go/pkg/mod/lib.test/greet@v1.0.0"
    box.prepare(f"""mkdir -p ~/{module} ~/go/bin ~/go/src/other ~/go/pkg/mod/cache/download/lib.test/greet/@v; echo mine >~/go/src/other/a
        echo 'module lib.test/greet' | tee ~/{module}/go.mod >~/go/pkg/mod/cache/download/lib.test/greet/@v/v1.0.0.mod
        echo 'package greet' >~/{module}/a.go; echo h1:{"A" * 43}= >~/go/pkg/mod/cache/download/lib.test/greet/@v/v1.0.0.ziphash
        printf 'module app\\ngo 1.19\\nrequire lib.test/greet v1.0.0\\n' >go.mod; echo 'package app; import _ "lib.test/greet"' >a.go
        go env -w GOFLAGS=-mod=mod GOSUMDB=off GOPROXY=off""")
    output = box.ok(*PRIVATE, "-c", "go list -deps && touch ~/go/bin/new ~/go/pkg/mod/new && ls ~/go")
    assert output.split() == ["lib.test/greet", "app", "bin", "pkg"]
    assert not box.log(verdict="deny") and not (box.home / "go/bin/new").exists()


def test_git_keeps_the_identity_and_its_other_files(box):
    write(box, {"dots/gitconfig": '\ufeff[user]\r\n\tname = A B\r\n[github]\r\n\ttoken = abc\r\n[core]\r\n\texcludesFile = ~/dots/ignore\r\n'
                                  '[includeIf "gitdir:~/project/"]\r\n\tpath = ~/dots/work # mine\r\n',
                "dots/work": "[user]\n\temail = a@work.test\n", "dots/ignore": "*.tmp\n", "dots/other": "mine"})
    box.prepare("ln -s dots/gitconfig ~/.gitconfig; git init -q; touch a b.tmp")
    box.env = {name: value for name, value in box.env.items() if not name.startswith("GIT_")}
    box.env.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="http.extraHeader", GIT_CONFIG_VALUE_0="Authorization: Bearer abc12345")
    result = box.run(*PRIVATE, "-c", "git add . && git commit -qm first && git log --format='%an %ae' --name-only; "
                     "git config github.token; ls ~/dots")
    assert result.stdout.split() == ["A", "B", "a@work.test", "a", "ignore", "work"] and "without their secrets: ~/.gitconfig\n" in result.stderr
    assert box.ok(*PRIVATE, "--read", "~/.gitconfig", "git", "config", "github.token") == "abc\n"


@pytest.mark.parametrize("place", ["home/dots", "outside"])
def test_settings_in_a_linked_config_folder(box, place):
    write(box, {f"../{place}/git/config": "[user]\n\tname = A\n[github]\n\ttoken = mine\n"})
    box.prepare(f"ln -s ../{place} ~/.config")
    box.assert_refused(["git config github.token"], *PRIVATE, allowed=["git config user.name"])


def test_settings_inside_a_toolchain_lose_their_secrets(box):
    write(box, {".nvm/versions/node/v20/etc/npmrc": "fund=false\n//npm.pkg.test/:_authToken=mine\n"})
    assert box.ok(*PRIVATE, "-c", "cat ~/.nvm/versions/node/v20/etc/npmrc") == "fund=false\n"


def test_fish_can_save_its_variables(box):
    box.prepare("fish -c 'set -Ux A_TOKEN mine; set -U colour blue'")
    for _ in range(2):
        result = box.run(*PRIVATE, "--quiet", "fish", "-c", "echo $colour $A_TOKEN; set -U colour red")
        assert (result.stdout, result.stderr) == ("blue\n", "")
    assert not box.log(verdict="deny")


def test_what_path_leads_to(box):
    write(box, {"bin/own": "#!/bin/sh\necho own", "src/a/linked": "#!/bin/sh\necho linked", "src/a/.env": "mine",
                "src/b/bin/beside": "#!/bin/sh\ncat ~/src/b/lib/data", "src/b/lib/data": "beside\n", "src/b/.env": "mine",
                ".venvs/c/bin/whole": "#!/bin/sh\ncat ~/.venvs/c/data", ".venvs/c/data": "whole\n", ".venvs/c/pyvenv.cfg": "",
                ".local/share/d/login": "mine", ".aws/bin/hidden": "mine", "top": "mine"}, 0o755)
    box.prepare("mkdir ~/.local/bin; cd ~/.local/bin; ln -s ../../src/a/linked ~/.venvs/c/bin/whole ~/.aws/bin/hidden ~/src .; ln -s src/b ~/current")
    put_on_path(box, "bin", "current/bin", ".aws/bin", "")
    assert box.ok(*PRIVATE, "-c", "own; ~/.local/bin/linked; beside; ~/.local/bin/whole").split() == ["own", "linked", "beside", "whole"]
    box.assert_refused([f"grep mine ~/{name}" for name in ("src/a/.env", "src/b/.env", ".local/share/d/login", ".aws/bin/hidden", "top")]
                       + ["touch ~/bin/new"], *PRIVATE)


def test_a_jail_cannot_choose_what_the_next_run_shows(box):
    write(box, {"papers/tool": "mine", "papers/rc": "mine", ".bashrc": ". ~/project/rc\n. ~/project/linked\n"}, 0o755)
    put_on_path(box, "project/bin", "project/tools")
    box.ok(*PRIVATE, "-c", "ln -s ~/papers bin; mkdir tools; ln -s ~/papers/tool tools; echo '. ~/papers/rc' >rc; "
           "ln -s ~/papers/rc linked; ln -s / ~/.nvm")
    write(box, {".nvm/alias": "default"})
    box.assert_refused(["grep mine ~/papers/tool", "grep mine ~/papers/rc"], *PRIVATE, allowed=["grep default ~/.nvm/alias"])


@pytest.mark.parametrize("options", [["--hide", "node_modules"], ["--read", "."]])
def test_nor_can_a_clone_whose_links_this_jail_cannot_change(box, options):
    write(box, {"papers/a": "mine", "project/node_modules/b": "", "project/rc": ". ~/papers/a", ".bashrc": ". ~/project/rc"})
    box.prepare("ln -s ~/papers node_modules/.bin")
    put_on_path(box, "project/node_modules/.bin")
    box.assert_refused(["grep mine ~/papers/a"], *PRIVATE, *options)


def test_only_what_is_sourced_is_copied(box):
    write(box, {".bashrc": "show() { jq . ~/login.json; }\n. ~/a; true && . ~/b\nif true; then . ~/c; fi\nsource_if_there ~/d\n"
                           "for f in ~/e; do\n  test -r $f\n  . $f\ndone\n", **dict.fromkeys([*"abcde", "login.json"], "mine")})
    assert box.ok(*PRIVATE, "-c", "ls ~").split() == [*"abcde", "project"]


def test_a_sourced_path_may_have_spaces(box):
    write(box, {".bashrc": '. "$HOME/a 1"; source ~/b\\ 2\nC="$HOME/c  3"\n[ -r "$C" ] && . "$C"\nsh -c "true; . ~/d" "e"\n',
                **dict.fromkeys(["a", "a 1", "b 2", "c  3", "d"], "mine")})
    assert box.ok(*PRIVATE, "-c", "ls ~").splitlines() == ["a 1", "b 2", "c  3", "d", "project"]


def test_only_in_properties_does_an_exclamation_mark_start_a_comment(box):
    write(box, {".gradle/gradle.properties": " ! it's hunter2 \\\na=1\n", ".gitignore": "!kept\n"})
    assert box.ok(*PRIVATE, "-c", "cat ~/.gradle/gradle.properties ~/.gitignore") == "a=1\n!kept\n"


def test_git_keeps_a_first_include_and_a_long_alias(box):
    write(box, {".gitconfig": '\ufeff[include]\n\tpath = .more\n', ".more": '[alias]\n\ttwo = "!f() { \\\n\t\techo a ; echo b ; \\\n\t}; f"\n'})
    assert box.ok(*PRIVATE, "git", "two") == "a\nb\n"


def test_what_earlier_runs_left_gives_way_and_is_kept(box):
    write(box, {".bash_profile": "", ".profile": "echo profile", ".config/git/config": "[user]\nname = A\n"})
    box.ok(*PRIVATE, "-c", "echo jails >~/.nvm; mkdir ~/.npmrc")
    box.prepare("rm .bash_profile; mv .config/git git; ln -s ../git .config", cwd=box.home)
    write(box, {".nvm/a": "shown\n", ".npmrc": "a=1\n"})
    output = box.ok(*PRIVATE, "bash", "-lc", "git config user.name; cat ~/.nvm/a ~/.npmrc ~/.nvm.old1")
    assert output.split() == ["profile", "A", "shown", "a=1", "jails"]


def test_a_writable_home_keeps_its_comments_for_the_next_commit(box):
    write(box, {".inputrc": "# mine\n"})
    assert box.ok(*PRIVATE, "--write", ".", "cat", ".inputrc", cwd=box.home) == "# mine\n"


def test_hiding_holds_above_and_inside_what_is_shown(box):
    write(box, {".cargo/bin/a": "mine", ".nvm/a": "mine", ".nvm/b": "shown", ".npmrc": "a=mine", ".bashrc": ". ~/.aws/env", ".aws/env": "a=mine"})
    box.assert_refused([f"grep mine ~/{name}" for name in (".cargo/bin/a", ".nvm/a", ".npmrc", ".aws/env")],
                       *PRIVATE, "--hide", "~/.cargo", "--hide", "~/.nvm/a", "--hide", "~/.npmrc", allowed=["grep shown ~/.nvm/b"])


def test_the_home_follows_when_the_user_moves_a_toolchain(box):
    write(box, {"one/a": "1", "two/a": "2"})
    for change, expected in (("ln -s one .nvm", "1"), ("ln -sfn two .nvm", "2"), ("rm .nvm; mv one .nvm", "1"), ("mv .nvm one; ln -s two .nvm", "2")):
        box.prepare(change, cwd=box.home)
        assert box.ok(*PRIVATE, "-c", "cat ~/.nvm/a") == expected


def test_variables_are_removed_and_named(box):
    box.env.update(A_TOKEN="abc", B_TOKEN="def", DATABASE_URL="db://me:abc@db.test/", EDITOR="vi")
    write(box, {".bashrc": "export B_TOKEN=other C_TOKEN=ghi PAGER=less\n"})
    result = box.run(*PRIVATE, "--env", "B_TOKEN", "bash", "-c",
                     ". ~/.bashrc; echo ${A_TOKEN-no} $B_TOKEN ${C_TOKEN-no} ${DATABASE_URL-no} $EDITOR $PAGER")
    assert result.stdout == "no def no no vi less\n" and "look like secrets: A_TOKEN, DATABASE_URL\n" in result.stderr
    assert box.run(*PRIVATE, "--quiet", "true").stderr == ""


def test_a_file_that_cannot_be_read_as_text_stays_out(box):
    write(box, {".npmrc": "_authToken=abc".encode("utf-16")})
    result = box.run(*PRIVATE, "-c", "ls -A ~")
    assert result.stdout == "project\n" and ".npmrc is not text in UTF-8" in result.stderr


def test_where_the_layer_cannot_be_mounted(box):
    write(box, {".nvm/a": "shown\n", ".cargo/registry/a": "", "mounted/a": ""})
    result = box.outside(["unshare", "-Urm", "sh", "-ec", """mount -t tmpfs none ~/mounted
        sandy-net run --level private -c 'cat ~/.nvm/a; mkdir -p ~/.cargo/registry/b && echo made; touch ~/.nvm/b'"""])
    assert result.stdout == "shown\nmade\n" and "toolchains are read-only" in result.stderr and "Read-only" in result.stderr


def test_inspection_and_an_overlay_work_there(box, web, origins_trusted):
    write(box, {".pki/nssdb/key4.db": "mine"})
    script = "touch made; grep -r mine ~/.pki; curl -sS https://web.test/hello; sleep 0.1; test -s ~/.pki/nssdb/cert9.db"
    for _ in range(2):
        assert box.ok(*PRIVATE, "--inspect", "--overlay", "--allow", "web.test", "-c", script) == "hello from web.test\n"
    assert not (box.work / "made").exists()


@pytest.mark.parametrize("before, level", [({}, "private"), ({".sandy/config.json": '{"level": "paranoid"}'}, "paranoid"),
                                           ({"project/.sandy/config.json": '{"filesystem": {"denyRead": ["a"]}}'}, "standard")])
def test_init_proposes_it_unless_there_is_a_choice(box, before, level):
    write(box, before)
    assert ('"level": "private"' in box.prepare("sandy-net init --yes; sandy-net run true")) == (level != "paranoid")
    assert box.log(op="start")[0]["level"] == level
    assert all(json.loads((box.home / name).read_text()) == json.loads(text) for name, text in before.items())
