"""Levels, the home layer, and the options that adjust them."""
import os
import re
from pathlib import Path

import pytest

from kernels import with_and_without_help
from wire import DOORS, ask
from world import HOST

SOURCE = Path(__file__).parents[2]


def published_credentials():
    section = (SOURCE / "docs/secrets.md").read_text().partition("## Hidden credentials")[2]
    return re.sub("#.*", "", section.split("```")[1]).split()


def test_the_published_list_is_the_real_one():
    table = (SOURCE / "files/secrets/credential_names.c").read_text()
    assert sorted(re.findall(r'"(.+?)",', table)) == sorted(published_credentials())


@with_and_without_help
def test_credentials_are_hidden(box, kernel):
    for index, name in enumerate(published_credentials()):
        secret = box.home / name / "key" if index % 2 or name in (".ssh", ".sandy") else box.home / name
        secret.parent.mkdir(parents=True, exist_ok=True)
        secret.write_text("secret")
    box.world.give_to_user(box.home)
    box.prepare("cd ~/.ssh; echo public >known_hosts; echo public >../real; ln -s ../real config; ln -s ~/.ssh ~/project/link")
    assert len(box.prepare("grep -rl secret ~").splitlines()) == len(published_credentials())
    assert box.ok("-c", "grep -Rs secret ~; cat ~/.ssh/config ~/.ssh/known_hosts; ls ~/.sandy", under=kernel) == "public\npublic\n"
    assert box.ok("--read", "~/.ssh", "cat", box.home / ".ssh/key") == "secret"


def test_a_history_starts_empty_and_can_be_written(box):
    box.prepare("echo secret | tee ~/.bash_history ~/.psql_history-shop ~/commands")
    result = box.run("-c", "cat ~/.*history* ~/commands; echo ls >>~/.bash_history; cat ~/.bash_history", env={"HISTFILE": box.home / "commands"})
    assert (result.stdout, result.stderr) == ("ls\n", "")
    assert box.ok("-c", "cat ~/.bash_history") == "" and box.prepare("cat ~/.bash_history") == "secret\n"
    assert box.ok("--read", "~/.bash_history", "-c", "cat ~/.bash_history") == "secret\n"


def test_zsh_saves_its_history_without_a_complaint(box):
    box.prepare("echo secret >~/.zsh_history")
    script = "HISTFILE=~/.zsh_history HISTSIZE=9 SAVEHIST=9; fc -R; print -s new; fc -ln 1; fc -AI"
    result = box.run("zsh", "-fic", script)
    assert (result.stdout, result.stderr) == ("new\n", "") and box.prepare(f"zsh -fic '{script}'") == "secret\nnew\n"


def test_an_agents_program_stays_and_a_grant_brings_its_folder_back(box):
    box.prepare("mkdir -p ~/.claude/local; echo secret >~/.claude/.credentials.json; cp /bin/true ~/.claude/local/claude")
    box.assert_refused(["grep secret ~/.claude/.credentials.json"], allowed=["~/.claude/local/claude"], grant=["--write", "~/.claude"])
    box.ok("true", env={"CLAUDE_CONFIG_DIR": box.home})


def test_variables(box):
    box.env.update(SSH_AUTH_SOCK="/tmp/agent", DOCKER_HOST="unix:///x", MINE="1", OTHER="2", XDG_RUNTIME_DIR="/x")
    show = ["-c", 'echo "$SSH_AUTH_SOCK$DOCKER_HOST,$MINE,$OTHER,$NEW"']
    assert box.prepare(show[1]) == "/tmp/agentunix:///x,1,2,\n" and box.ok(*show) == ",1,2,\n"
    assert box.ok("--unset", "MINE", "--env", "NEW=a=b", *show) == ",,2,a=b\n"
    assert box.ok("--level", "paranoid", "--env", "OTHER", *show) == ",,2,\n"
    assert box.ok("-c", "stat -c %a $XDG_RUNTIME_DIR") == "700\n"


@with_and_without_help
def test_home_layer(box, kernel):
    box.prepare("mkdir ~/.cache ~/papers; echo old >~/.cache/old; echo old >~/notes")
    box.assert_refused(["touch ~/papers/x", "echo new >~/notes", "rm ~/notes"],
                       allowed=["echo new >~/.cache/old", "mkdir -p ~/.npm/x ~/go"], under=kernel)
    assert box.prepare("cat ~/.cache/old; ls -A ~").split() == ["old", ".cache", ".sandy", "notes", "papers", "project"]
    assert box.ok("-c", "cat ~/.cache/old") == "new\n"
    assert box.ok("-c", "cat ~/.cache/old", cwd=box.home / "papers") == "old\n"
    assert box.ok("--fresh-home", "-c", "cat ~/.cache/old; echo fresh >~/.cache/old") == "old\n"
    assert box.outside("grep -rhs . ~/.sandy --include old").stdout == "new\n"

    assert "--yes" in box.outside("sandy-net discard --home").stderr
    box.prepare("sandy-net discard --home --yes")
    assert box.ok("-c", "cat ~/.cache/old") == "old\n"


def test_what_the_layer_holds_cannot_stop_or_mislead_the_next_run(box):
    box.ok("-c", "ln -s / ~/.aws; touch ~/later; mkdir ~/.netrc")
    box.prepare("mkdir ~/.aws ~/later; echo secret | tee ~/.aws/key ~/.netrc")
    assert box.ok("-c", "cat ~/.aws/key ~/.netrc; ls /bin/sh") == "/bin/sh\n"


def test_caches_where_the_layer_cannot_be_mounted(box):
    box.prepare("mkdir -p ~/mounted ~/.config ~/.aws; echo secret >~/.aws/key; echo mine >~/.config/x; ln -s .config ~/.l")
    result = box.outside(["unshare", "-Urm", "sh", "-ec", """mount -t tmpfs none ~/mounted
        sandy-net run -c 'echo kept >~/.cache/x; touch ~/.new; touch ~/.config/y || echo refused'
        sandy-net run -c 'cat ~/.cache/x ~/.l/x; ls ~/.aws'"""])
    assert result.stdout == "refused\nkept\nmine\n" and "cannot mount a layer" in result.stderr
    assert not (box.home / ".cache").exists() and not (box.home / ".new").exists()


def test_paranoid(box):
    box.prepare("mkdir ~/papers ~/tools; echo x >~/.bashrc; echo tool >~/tools/x")
    seen = box.ok("--level", "paranoid", "--read", "~/tools", "-c", "touch made /tmp/x ~/.x; ls -A ~; cat ~/tools/x; ls /var")
    assert seen.split() == [".x", "project", "tools", "tool", "tmp"] and (box.work / "made").exists()
    box.assert_refused(["test -e /root", f"ls {box.world.bin}"], "--level=paranoid")
    assert "Read-only file system" in box.run("--level=paranoid", "touch", "/x").stderr


@pytest.mark.parametrize("level", ["standard", "paranoid"])
def test_nixos_system_stays_readable(box, level):
    box.prepare(f"""unshare -Urm sh -ec 'mount -t tmpfs none /run; ln -s /usr/share /run/current-system
        sandy-net run --level {level} ls /run/current-system/doc'""")


def test_permissive(box, origin):
    box.prepare("echo secret >~/.netrc")
    with box.jail("--level", "permissive", "--deny", "denied.test", "--fail-on-deny=file") as jail:
        for door in DOORS:
            assert [ask(door, jail, origin, host) for host in ("web.test", "denied.test", HOST)] == [200, 403, 403]
    assert jail.result.stderr.startswith("sandy-net: the level is permissive")
    assert "would block web.test" in jail.result.stderr and len(box.log(verdict="would-deny", host="web.test")) == 4
    assert box.ok("--level", "permissive", "-c", "cat ~/.netrc") == ""


@pytest.mark.parametrize("folder", ["~", "/", "~/.."])
def test_a_wide_working_directory_is_not_made_writable(box, folder):
    result = box.outside(f"cd {folder}; sandy-net run -c 'touch ~/.bashrc ~/project/x ~/../x'")
    made = "ls -A ~/.. ~/project ~ | grep -c -e x$ -e bashrc || true"
    assert "too wide" in result.stderr and result.stderr.count("cannot touch") >= 2 and box.prepare(made) == "0\n"
    assert box.prepare(f"touch ~/.bashrc ~/project/x ~/../x; {made}") == "3\n"


def test_a_wide_working_directory_on_request(box):
    box.prepare("cd; echo secret >.netrc; touch .profile")
    tries = ["touch .profile", "touch .bashrc", "grep secret .netrc", "ls .sandy/sandboxes"]
    box.assert_refused(tries, "--write", ".", allowed=["touch x"], cwd=box.home)
    assert (box.home / "x").exists()


@with_and_without_help
def test_the_more_specific_path_wins_and_at_a_tie_the_stricter(box, kernel):
    box.prepare("mkdir -p ~/a/b/c/d tie .sandy/sub; echo x | tee ~/a/b/f ~/a/b/c/f tie/f")
    options = "--write ~/a --hide ~/a/b --read ~/a/b/c --write ../a/b/c/d --write tie --read tie --write .sandy/sub".split()
    allowed = ["touch ~/a/x", "cat ~/a/b/c/f", "touch ~/a/b/c/d/x", "cat tie/f"]
    refused = ["cat ~/a/b/f", "touch ~/a/b/x", "touch ~/a/b/c/x", "touch tie/x", "touch .sandy/sub/x"]
    box.assert_refused(refused, *options, allowed=allowed, under=kernel)
    assert (box.home / "a/b/c/d/x").exists()


@with_and_without_help
def test_globs(box, kernel):
    box.prepare("mkdir -p a/b closed '[id]'; echo x | tee .env a/b/.env a/k.pem closed/.env keep.txt '[id]/f' free; chmod 0 closed")
    options = ["--hide", "**/.env", "--hide", "~/project/*/*.pe?", "--protect", "*.txt", "--hide", "[id]"]
    tries = ["grep x .env", "grep x a/b/.env", "grep x a/k.pem", "echo >keep.txt", "grep x '[id]/f'", "mv a/b a/c",
             "chmod 700 closed; grep x closed/.env"]
    box.assert_refused(tries, *options, allowed=["grep x free"], under=kernel)


@pytest.mark.release_only
def test_many_files_and_globs_take_one_walk(box):
    box.prepare("echo x >seed")
    for number in range(250):
        folder = box.work / f"deep/a/b/c/d{number}"
        folder.mkdir(parents=True)
        (folder / f"hidden.{number % 15}").write_text("secret")
        for name in range(999):
            os.link(folder / "0", folder / str(name)) if name else (folder / "0").touch()
    globs = [f"--hide=**/*.{number}" for number in range(15)]
    trace = box.folder / "trace"
    box.env["ASAN_OPTIONS"] += ":detect_leaks=0"
    assert box.ok(*globs, "-c", "cat deep/a/b/c/*/hidden.*", under=["strace", "-o", trace, "-e", "openat"]) == ""
    assert trace.read_text().count('"d17"') == 1


def test_no_link_widens_access(box):
    box.prepare("mkdir ~/.ssh ~/bin; echo secret >~/.ssh/key; ln -s ~/bin out; ln -s ~/.ssh keys; ln -s ~/.profile log")
    for option, path in (("--write", "out"), ("--read", "keys/key"), ("--audit-log", "log"), ("--write", "o*")):
        result = box.run(option, path, "true")
        assert result.returncode == 125 and "a link that a jail can change" in result.stderr
    box.assert_refused(["touch out/x", "cat keys/key"])


@pytest.mark.parametrize("options, cause", [
    ("--write missing", "No such file"), ("--read ~/.sandy", "never sees"), ("--hide .", "hidden from the jail"),
    ("--level strict", "paranoid"), ("--memory 512", "512M"), ("--unix-socket .", "not a Unix socket"),
    ("--ssh-agent", "SSH_AUTH_SOCK"), ("--hide */../x", "'..'"),
])
def test_bad_file_options(box, options, cause):
    result = box.run(*options.split(), "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and cause in result.stderr


def test_real_builds_cause_no_denials(box, web, registry):
    box.prepare("""git init -q; echo {} >package.json; echo 'int main(void) { return 0; }' >main.c
        printf 'cmake_minimum_required(VERSION 3.18)\\nproject(x C)\\nadd_executable(x main.c)' >CMakeLists.txt""")
    build = box.run("-c", "cmake -B build -G Ninja && cmake --build build && build/x")
    assert (build.returncode, build.stderr) == (0, "")
    install = box.run("npm", "install", "--no-audit", "--no-update-notifier", "--registry", registry, "greeter",
                      env={"SANDY_ALLOWED_DOMAINS": "*.pkg.test", "npm_config_cafile": web.ca})
    assert install.returncode == 0 and not box.log(verdict="deny")
    assert install.stderr == f"sandy-net: programs outside the jail may obey the new {box.work}/node_modules/greeter/.vscode\n"


def test_globs_below_a_folder_that_cannot_be_listed(box):
    box.prepare("echo secret >b.pem; chmod 311 ~/..")
    box.assert_refused(["grep secret b.pem"], "--hide", "*.pem", "--protect", "*.lock", allowed=["touch x"])


def test_credentials_that_are_linked_or_moved(box):
    box.prepare("mkdir -p ~/.ssh ~/dots/gh ~/gpg; echo secret | tee ~/dots/{id,gh/hosts,credentials.toml,.zsh_history} ~/gpg/key")
    box.prepare("ln -s ../dots/id ~/.ssh/id")
    box.assert_refused([f"grep secret ~/{path}" for path in ("dots/id", "dots/gh/hosts", "gpg/key", "dots/credentials.toml", "dots/.zsh_history")],
                       env={**dict.fromkeys(["XDG_CONFIG_HOME", "CARGO_HOME", "ZDOTDIR"], box.home / "dots"), "GNUPGHOME": box.home / "gpg"})


def test_settings_in_writable_dot_folders(box):
    box.prepare("mkdir -p ~/.claude ~/.config/git; touch ~/.config/git/config")
    tries = ["echo >~/.config/git/config", "touch .env"]
    writes = ["touch ~/.claude/notes", "touch ~/.claude/settings.json", "mkdir ~/.claude/commands"]
    box.assert_refused(tries, "--write", "~/.claude", "--write", "~/.config", "--hide", ".env", allowed=writes)
    assert box.prepare("ls ~/.claude") == "notes\n"


def test_a_commit_keeps_hidden_settings_that_the_project_tracks(box):
    box.prepare("git init -q; mkdir agent; echo rules >agent/rules; git add .; git commit -qm first")
    box.prepare("echo secret >agent/login; ln -s project/agent ~/.codex")
    assert box.ok("-c", "git status --short; cat agent/*") == "rules\n"
