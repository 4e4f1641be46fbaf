"""`enter` with a devcontainer.json."""
import json
import re
import socket

import pytest

from box import PYTHON
from engines import IMAGE, use_engine
from entering import EnteredTerminal, Session, enter, output, write
from terminal import PROMPT
from world import wait_for

FILE = ".devcontainer/devcontainer.json"
STAGES = ["initialize", "onCreate", "updateContent", "postCreate", "postStart", "postAttach"]
LOGGING = {f"{stage}Command": f"echo {stage} >>stages; echo noise" for stage in STAGES}
COMMENTED = """// A comment, with a "quote
{
    "name": "a // b /* c */", /* more, */
    "containerEnv": {
        "URL": "https://pkg.test/\\"//", // the address
        "WHERE": "${localWorkspaceFolderBasename} ${containerWorkspaceFolder}",
        "LOCAL": "${localEnv:COLOUR} ${localEnv:ABSENT:a:b} [${localEnv:NPM_TOKEN}] ${OTHER}",
        "NUMBER": 3,
    },
    "remoteEnv": {"PATH": "${containerEnv:PATH}:/more", "AGAIN": "${containerEnv:NUMBER}", "COLOUR": null, /* last */ },
    "forwardPorts": [ ],
}
"""


def describe(box, **keys):
    write(box, {FILE: json.dumps(keys)})


def stages(box):
    """Those that have run since the last call."""
    path = box.work / "stages"
    found = path.read_text().split() if path.exists() else []
    path.unlink(missing_ok=True)
    return found


@pytest.mark.parametrize("content", [COMMENTED.encode(), COMMENTED.replace("\n", "\r\n").encode("utf-8-sig"), COMMENTED.encode("utf-16")],
                         ids=["plain", "bom-crlf", "utf-16"])
def test_comments_and_variables(box, content):
    write(box, {FILE: content})
    shown = output(box, 'printf "%s\\n" "$URL" "$WHERE" "$LOCAL" "$AGAIN" "${COLOUR-unset}" "$PATH"',
                   env={"COLOUR": "red", "NPM_TOKEN": "0123456789abc"})
    assert shown.splitlines() == ['https://pkg.test/"//', f"project {box.work}", "red a:b [] ${OTHER}", "3", "unset", f"{box.world.path}:/more"]


@pytest.mark.parametrize("content, said", [('// one\n{\n"a": }', "devcontainer.json:3:"), ("", "devcontainer.json:1"), ("[]", "expected an object"),
                                           ("{} /* open", "devcontainer.json:1"), ('{"postCreateCommand": [1]}', "postCreateCommand: expected"),
                                           ('{"remoteEnv": []}', "remoteEnv: expected"), ('{"remoteEnv": {"A=": ""}}', "name of a variable"),
                                           ("[" * 100000, "depth"), (" " * (1 << 20) + "{}", "larger than 1 MiB")], ids=range(9))
def test_a_broken_file_is_named(box, content, said):
    write(box, {FILE: content})
    result = enter(box, "-c", "true")
    assert result.returncode == 125 and said in result.stderr


def test_a_broken_file_leaves_the_last_good_one(box):
    describe(box, containerEnv={"COLOUR": "red"})
    output(box, "true")
    write(box, {FILE: "{"})
    result = enter(box, "-c", "echo $COLOUR")
    assert result.stdout == "red\n" and "last good" in result.stderr


@pytest.mark.release_only
def test_each_command_runs_as_often_as_specified(box):
    describe(box, **LOGGING)
    with Session(box):
        assert stages(box) == STAGES
        assert (output(box, "true"), stages(box)) == ("", ["postAttach"])
    describe(box, **LOGGING, remoteEnv={"NEW": "1"})
    assert (output(box, "true"), stages(box)) == ("", ["initialize", "postStart", "postAttach"])
    for options in (["--refresh"], ["--fresh-home"]):
        assert (output(box, "true", *options), stages(box)) == ("", STAGES)
    describe(box, **LOGGING, containerEnv={"NEW": "1"})
    assert (output(box, "true"), stages(box)) == ("", STAGES)


def test_a_failed_command_stops_the_rest_and_is_tried_again(box):
    describe(box, **{**LOGGING, "updateContentCommand": {"good": "true", "check": ["test", "-e", "mended"]}})
    result = enter(box, "-c", "echo ran")
    assert (result.returncode, result.stdout, stages(box)) == (125, "", STAGES[:2]) and "updateContentCommand: check exited with 1" in result.stderr
    box.prepare("touch mended")
    assert (output(box, "true"), stages(box)) == ("", ["initialize", *STAGES[3:]])


def test_the_forms_of_a_command(box):
    box.prepare("git init -q; mkdir sub")
    describe(box, remoteEnv={"WORD": "word"}, onCreateCommand=["touch", "$WORD ${localWorkspaceFolderBasename}"], updateContentCommand="mkfifo pipe",
             postCreateCommand={"reader": "cat pipe >heard", "writer": ["sh", "-c", "echo $WORD >pipe"], "empty": []}, postStartCommand="")
    assert output(box, "cat ../heard '../$WORD project'", cwd=box.work / "sub") == "word\n"


def test_a_shell_does_not_wait_for_a_server(box):
    describe(box, postCreateCommand="echo postCreate >>stages", postStartCommand="touch serving; exec sleep 100")
    terminal = EnteredTerminal(box)
    terminal.type("sandy-net enter --name dev --shell bash\n")
    terminal.expect(r"\[dev\] ")
    assert stages(box) == ["postCreate"]
    wait_for((box.work / "serving").exists, "the server")
    terminal.type("exit\n")
    terminal.expect(PROMPT)


def test_nothing_acts_on_the_host(box):
    write(box, {"notes": "mine"}, box.home)
    describe(box, initializeCommand="touch ~/planted ran", mounts=[f"source={box.home},target=/host,type=bind"], runArgs=["--privileged"],
             privileged=False, features={"node": {}}, build={"dockerfile": "Dockerfile"}, remoteUser="root", forwardPorts=["db:5432"],
             customizations={"vscode": {}}, **{"odd\x1b[2J": 1})
    result = enter(box, "--yes", "-c", "ls /host ~/notes")
    assert result.stdout == "" and (box.work / "ran").exists() and not (box.home / "planted").exists()
    assert re.findall(r"not applied: ([^;\n]*)", result.stderr) == ["features, build", "mounts", "runArgs", "remoteUser", "odd\\x1b[2J",
                                                                    'forwardPorts "db:5432"']


def test_ports_are_forwarded_once_approved(box):
    describe(box, forwardPorts=[8123, "localhost:8124", 8125, 8123], portsAttributes={"8125": {"requireLocalPort": True}})
    serve = f"{PYTHON} -Sc 'import os, socket; s = socket.create_server((\"127.0.0.1\", 8123)); os.fork() or s.accept()[0].send(b\"hello\")'"
    with Session(box, script=serve) as session, pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", 8123))
    assert "not approved" in session.result.stderr
    with Session(box, "--yes", script=serve), socket.create_connection(("127.0.0.1", 8123)) as client:
        assert client.recv(9) == b"hello"
    with socket.create_server(("127.0.0.1", 8124)), socket.create_server(("127.0.0.1", 8125)):
        said = enter(box, "-c", "true").stderr
    assert "8123 is at localhost:8123" in said and re.search(r"8124 is at localhost:(?!8124)", said) and "8125 is not forwarded" in said
    describe(box, forwardPorts=[8123, 5432])
    assert "not approved" in enter(box, "-c", "true").stderr


def test_an_image_is_never_dropped_in_silence(box):
    describe(box, image="tools:1", containerEnv={"COLOUR": "red"})
    result = enter(box, "-c", "true", under=["env", f"PATH={box.world.bin}"])
    assert result.returncode == 125 and "the image tools:1 needs podman or docker" in result.stderr
    result = enter(box, "--backend", "native", "-c", "echo $COLOUR")
    assert result.stdout == "red\n" and "not applied: image" in result.stderr


@pytest.mark.release_only
@pytest.mark.parametrize("engine, options", [("podman", []), ("docker", ["--backend", "docker"])])
def test_an_image_runs_in_a_container(box, engine, options):
    use_engine(box, engine)
    describe(box, image=f"${{localEnv:ABSENT:{IMAGE}}}", remoteEnv={"PATH": "${containerEnv:PATH}:/more"}, postCreateCommand="greet >~/made")
    with Session(box, *options) as session:
        assert output(box, "cat ~/made; echo $FROM_IMAGE $PATH; test ! -e /usr/bin/python3") == \
            "from the image\nyes /bin:/opt/tools:/more\n"
        terminal = EnteredTerminal(box)
        terminal.type("SHELL=/bin/bash sandy-net enter\n")
        terminal.expect(r"\[project-\w+\] \$ ")
        assert terminal.ask("$(greet)") == "from the image"
        terminal.type("exit\n")
        terminal.expect(PROMPT)
    assert f"running the image {IMAGE} with {engine}" in session.result.stderr
