"""`enter`: detection, the cache, direnv, shells and joining. Other files have Nix, dev containers, branches and ssh."""
import json
import signal

import pytest

from box import finish
from entering import EnteredTerminal, Session, enter, output, write
from terminal import PROMPT
from world import wait_for

COUNTING = "echo once >>evaluations\n"


def evaluations(box):
    return len((box.work / "evaluations").read_text().split())


def test_without_an_environment_it_is_a_private_jail(box):
    write(box, {"notes": "mine"}, box.home)
    result = enter(box, "--", "sh", "-c", 'echo "$SANDY_ENVIRONMENT $NPM_TOKEN"; cat ~/notes; exit 7', env={"NPM_TOKEN": "0123456789abc"})
    assert (result.returncode, result.stdout) == (7, "none \n")
    assert output(box, "cat ~/notes", "--level", "standard") == "mine"
    write(box, {".sandy/config.json": '{"level": "standard"}'}, box.home)
    assert output(box, "cat ~/notes") == "mine"
    assert [record["level"] for record in box.log(op="start")] == ["private", "standard", "standard"]
    assert box.log(op="start")[0]["exe"] == "sh"
    assert enter(box, input="echo from the input").stdout == "from the input\n"
    assert enter(box, "--", "absent-program").returncode == 127


@pytest.mark.parametrize("arguments, said", [
    (["--environment", "conda"], "auto, nix, devenv"),
    (["--environment", "nix"], "none of: flake.nix shell.nix"),
    (["make", "test"], "put -- before a command"),
    (["make"], "put -- before it"),
    (["--list", "main"], "go with no branch"),
    (["--force"], "goes with --remove"),
    (["--backend", "wasi"], "to enter is not available with --backend wasi"),
    (["--tools", "absent"], "absent: No such file"),
    (["--remove", "absent"], "has no work tree"),
])
def test_mistakes_are_named(box, arguments, said):
    result = enter(box, *arguments)
    assert result.returncode == 125 and said in result.stderr


def test_an_envrc_is_evaluated_only_in_the_jail(box):
    write(box, {"notes": "mine"}, box.home)
    write(box, {"tools/greet": "#!/bin/sh\necho hello", "sub/file": "",
                ".envrc": "PATH_add tools\nexport SEEN=$(cat ~/notes) ODD=$'a\\nbü\\'c'\nunset GONE\ntouch ~/planted\necho noise\n"})
    box.prepare("git init -q")
    result = enter(box, "-c", 'greet; echo "$SEEN|$ODD|${GONE-unset}|$PWD"', env={"GONE": "here"}, cwd=box.work / "sub")
    assert result.stdout == f"hello\n|a\nbü'c|unset|{box.work}/sub\n"
    assert "evaluating .envrc with direnv" in result.stderr and "noise" in result.stderr
    assert not (box.home / "planted").exists()
    assert "is blocked" in box.outside("direnv exec . true").stderr
    assert box.prepare("direnv allow; direnv exec . sh -c 'echo $SEEN'") == "mine\n" and (box.home / "planted").exists()


def test_the_cache_goes_by_content(box):
    write(box, {".envrc": COUNTING + "dotenv settings\nwatch_file later\nPATH_add tools\n", "settings": "COLOUR=red\n"})
    assert output(box, "echo $COLOUR") == "red\n"
    box.prepare("touch -d tomorrow .envrc settings; echo >unrelated")
    result = enter(box, "-c", "echo $COLOUR $PATH", env={"PATH": f"/other:{box.world.path}"})
    assert result.stdout == f"red {box.work}/tools:/other:{box.world.path}\n"
    assert "using .envrc (cached)" in result.stderr and evaluations(box) == 1
    box.prepare("cp -p settings old; echo COLOUR=tan >settings; touch -r old settings")
    assert (output(box, "echo $COLOUR"), evaluations(box)) == ("tan\n", 2)
    for number, (change, options) in enumerate([("touch later", []), ("true", ["--refresh"]), ("true", ["--fresh-home"]),
                                                ("sandy-net discard --home --yes", []),
                                                ("find ~/.sandy -path '*/.cache/sandy-net/*' -type f -exec truncate -s 70 {} +", [])]):
        box.prepare(change)
        assert (output(box, "echo $COLOUR", *options), evaluations(box)) == ("tan\n", 3 + number)


def test_nothing_outside_obeys_the_cache(box):
    write(box, {".envrc": "export COLOUR=red\n"})
    output(box, "sed -i 's/=COLOUR=red/=COLOUR=tan\\x00=SANDY_ALLOWED_DOMAINS=pkg.test/' ~/.cache/sandy-net/*")
    assert output(box, "echo $COLOUR $SANDY_ALLOWED_DOMAINS") == "tan pkg.test\n"
    assert "allow" not in box.log(op="start")[-1]["policy"] and not (box.home / ".cache").exists()


@pytest.mark.parametrize("broken, said", [("if then\n", "syntax error"), ("echo no licence; exit 3\n", "no licence"),
                                          ("export COLOUR=tan\r\n", "CRLF"), ("\ufeffexport COLOUR=tan\n", "byte order mark")])
@pytest.mark.release_only
def test_a_failed_evaluation_keeps_the_last_good_one(box, broken, said):
    write(box, {".envrc": broken})
    result = enter(box, "-c", "echo ran")
    assert (result.returncode, result.stdout) == (125, "") and said in result.stderr
    write(box, {".envrc": "export COLOUR=red\n"})
    output(box, "true")
    write(box, {".envrc": broken})
    result = enter(box, "-c", "echo $COLOUR")
    assert result.stdout == "red\n" and said in result.stderr and "last good" in result.stderr


def test_it_says_which_file_it_took(box):
    write(box, {"devenv.nix": "{}", ".envrc": "export FROM=envrc\n", ".devcontainer.json": '{"containerEnv": {"FROM": "container"}}',
                "web/.devcontainer/node/devcontainer.json": '{"containerEnv": {"FROM": "web"}}'})
    box.prepare("git init -q")
    result = enter(box, "-c", "echo $FROM")
    assert result.stdout == "envrc\n" and "taking .envrc, and not devenv.nix, .devcontainer.json" in result.stderr
    assert output(box, "echo $FROM", "--environment", "devcontainer") == "container\n"
    assert output(box, "echo $FROM", "--environment", "none") == "\n"
    assert output(box, "echo $FROM", cwd=box.work / "web") == "web\n"
    result = enter(box, "--environment", "devenv", "-c", "true")
    assert result.returncode == 125 and "it needs devenv" in result.stderr


def test_devenv_is_called_as_its_manual_says(box):
    """With a stand-in for devenv, so this shows only sandy-net's side."""
    write(box, {"bin/devenv": '#!/bin/sh\n[ "$1 $2" = "shell --" ] || exit 2\nshift 2\n' + COUNTING +
                'mkdir -p .devenv; echo "$PWD/version" >.devenv/input-paths.txt; echo {} >devenv.lock\nVERSION=$(cat version) exec "$@"\n'}, box.home)
    write(box, {"devenv.nix": "{}", "version": "1"})
    box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"
    assert (output(box, "echo $VERSION") + output(box, "echo $VERSION"), evaluations(box)) == ("1\n1\n", 1)
    write(box, {"version": "2"})
    assert output(box, "echo $VERSION") == "2\n"


def test_a_folder_of_tools_comes_before_the_projects(box):
    write(box, {"mine/bin/edit": "#!/bin/sh\necho my editor", "apps/search": "#!/bin/sh\necho my search", "apps/other": "private"}, box.home)
    write(box, {"tools/edit": "#!/bin/sh\necho theirs", ".envrc": "PATH_add tools\n"})
    box.prepare("ln -s ~/apps/search ~/mine/bin")
    assert output(box, "edit") == "theirs\n"
    assert output(box, "edit; search; cat ~/apps/other || touch ~/mine/bin/new || echo kept", "--tools", "../mine") == "my editor\nmy search\nkept\n"
    write(box, {".sandy/config.json": '{"enter": {"tools": "~/mine"}}'}, box.home)
    assert output(box, "edit") == "my editor\n"


START_UP_FILES = {
    "bash": {".bashrc": "PS1='mine> '; PATH=/users:$PATH; export COLOUR=users; eval \"$(direnv hook bash)\"\n"},
    "zsh": {".zshenv": "ZDOTDIR=~/.config/zsh\n",
            ".config/zsh/.zshrc": "PS1='mine> '; PATH=/users:$PATH; export COLOUR=users; eval \"$(direnv hook zsh)\"\n"},
    "fish": {".config/fish/config.fish": "function fish_prompt; echo -n 'mine> '; end\nset -gx PATH /users $PATH; set -gx COLOUR users\n"
                                         "direnv hook fish | source\n",
             ".local/share/fish/generated_completions/none.fish": ""},
}


@pytest.mark.parametrize("shell", START_UP_FILES)
def test_the_prompt_shows_the_jail_and_offers_a_reload(box, shell):
    write(box, START_UP_FILES[shell], box.home)
    write(box, {".envrc": COUNTING + "export COLOUR=red OLD=1\nPATH_add one\n"})
    terminal = EnteredTerminal(box)
    terminal.type(f"sandy-net enter --name dev --level standard --shell {shell}\n")
    terminal.expect(r"\[dev\] mine> ")
    assert terminal.ask('"$COLOUR $OLD $PATH"') == f"red 1 {box.work}/one:/users:{box.world.path}"
    terminal.expect(r"\[dev\] mine> ")
    write(box, {"new": COUNTING + "export COLOUR=\"it's \\\\ \\$(new)\"\nPATH_add two\n"})
    terminal.type("cat new >.envrc\n")
    terminal.expect(r"\.envrc has changed; run `sandy-reload`")
    terminal.type("sandy-reload\n")
    assert "has changed" not in terminal.expect(r"using \.envrc")
    assert terminal.ask('"$COLOUR|$OLD|$PATH"') == f"it's \\ $(new)||{box.work}/two:/users:{box.world.path}"
    terminal.type("echo 'exit 1' >.envrc; sandy-reload\n")
    terminal.expect("last good")
    assert terminal.ask('"$COLOUR"') == "it's \\ $(new)" and evaluations(box) == 2
    terminal.type("exit 3\n")
    assert terminal.last_status() == 3


def test_a_shell_opens_in_spite_of_a_broken_environment(box):
    write(box, {".envrc": "exit 1\n"})
    terminal = EnteredTerminal(box)
    terminal.type("sandy-net enter --name dev --shell bash\n")
    terminal.expect(r"(?s)the environment is incomplete.*\[dev\] ")
    terminal.type("echo export COLOUR=red >.envrc\n")
    terminal.expect("has changed")
    terminal.type("sandy-reload\n")
    terminal.expect(r"using \.envrc")
    assert terminal.ask("$COLOUR") == "red"


def test_entering_again_joins_the_jail(box):
    write(box, {".envrc": "export COLOUR=red\n"})
    with Session(box, "--allow", "pkg.test", script="echo shared >/tmp/note"):
        result = enter(box, "-c", "cat /tmp/note; echo $COLOUR; exit 4")
        assert (result.returncode, result.stdout) == (4, "shared\nred\n") and "joining the jail project-" in result.stderr
        assert output(box, "cat /tmp/note", "--allow", "pkg.test", "--level", "private") == "shared\n"
        result = enter(box, "--level", "paranoid", "-c", "true")
        assert result.returncode == 125 and "was not started with that --level" in result.stderr
        assert output(box, "cat /tmp/note || echo apart", "--name", "second") == "apart\n"
    assert len(box.log(op="start")) == 2


def test_the_jail_lasts_until_its_last_session_ends(box):
    first = Session(box, "--quiet")
    with Session(box) as second:
        first.process.stdin.close()
        first.process.stdin = None
        assert "waiting for the other sessions" in first.process.stderr.readline()
        assert output(box, "echo third") == "third\n"
    assert second.result.returncode == 0 and finish(first.process).returncode == 0
    assert len(box.log(op="start")) == 1


def test_sessions_that_start_together_all_run_and_evaluate_once(box):
    write(box, {".envrc": COUNTING + "export COLOUR=red\n"})
    for _ in range(3):
        results = [finish(process) for process in [box.spawn(["sandy-net", "enter", "-c", "echo $COLOUR"]) for _ in range(5)]]
        assert [result.stdout for result in results] == ["red\n"] * 5, [result.stderr for result in results]
    assert evaluations(box) == 1


def test_signals_reach_the_command(box):
    session = Session(box, script="trap 'exit 9' TERM; echo ready; sleep 100 & wait")
    session.process.send_signal(signal.SIGTERM)
    assert finish(session.process).returncode == 9
    assert enter(box, "-c", "kill -KILL $$").returncode == 128 + signal.SIGKILL


@pytest.mark.release_only
def test_a_joined_shell_has_job_control(box):
    assert enter(box, "--detach", "--name", "dev").returncode == 0
    terminal = EnteredTerminal(box)
    terminal.type("sandy-net enter --name dev --shell bash\n")
    terminal.expect(r"\[dev\] ")
    terminal.type("sh -c 'echo sleep''ing; exec sleep 100'\n")
    terminal.expect("sleeping")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    terminal.type("kill -9 %1; wait; exit 0; exit 0\n")
    terminal.expect(PROMPT)
    assert json.loads(box.prepare("sandy-net ps --json"))["name"] == "dev"
    box.prepare("sandy-net stop")
    wait_for(lambda: box.log(op="end"), "the jail's end")


@pytest.mark.parametrize("stop", ["kill -STOP $$", "kill -TSTP 0"])
@pytest.mark.release_only
def test_a_command_can_be_suspended(box, stop):
    terminal = EnteredTerminal(box)
    terminal.type(f"sandy-net enter -c '{stop}; exit 5'\n")
    terminal.expect("(?s)Stopped.*" + PROMPT)
    terminal.type("fg\n")
    assert terminal.last_status() == 5
