"""Secrets that never enter the jail."""
import base64
import json
import re
import time
from pathlib import Path

import pytest

from box import PYTHON
from processes import memory_of
from secure import h2_tunnel, secure_tunnel
from web import H2_PORT, issue
from wire import tunnel
from world import ORIGIN, wait_for

REAL = "ghp_Zq7rT2mX9vK4wB8nL1cY5dH3jF6sG0pA"
SECRET = ["--secret", "TOKEN=web.test", "--allow", f"web.test,git.test,{ORIGIN}"]


def await_at_origin(web, text):
    """nginx logs a request after it has answered."""
    wait_for(lambda: text in (web.folder / "access.log").read_text(), f"{text} in the origin's log")


@pytest.fixture(autouse=True)
def token(box, origins_trusted):
    box.env["TOKEN"] = REAL
    yield
    assert REAL[4:] not in str(box.log())


def basic(password):
    return "Basic " + base64.b64encode(f"me:{password}".encode()).decode()


def test_a_stand_in_lasts_and_tells_nothing_about_the_value(box):
    def stand_in(*options, **more):
        return box.ok(*SECRET, *options, "printenv", "TOKEN", **more).strip()

    first = stand_in()
    assert re.fullmatch(r"ghp_\w{32}", first) and first != REAL
    assert stand_in("--level", "paranoid") == stand_in("--fresh-home", env={"TOKEN": "ghp_" + REAL[:3:-1]}) == first
    box.prepare("mkdir ~/other")
    assert stand_in(cwd=box.home / "other") not in (first, REAL)
    assert "horse" not in stand_in(env={"TOKEN": "horse-battery-staple"})
    box.prepare("truncate -s 5 ~/.sandy/sandboxes/project-*/stand-in-key")
    assert first != stand_in() == stand_in()


STARTUP_FILES = {
    "bash": (".bashrc", "export TOKEN={real}; COPY=https://me:{real}@web.test\n. ~/.more\nOTHER=$(cat ~/.token)",
             ".more", "declare -x TOKEN='an older value'"),
    "zsh": (".zshenv", "ZDOTDIR=$HOME/zsh", "zsh/.zshrc", 'export TOKEN="$(cat ~/.token)" COPY={real} OTHER=`cat ${{HOME}}/.token`'),
    "fish": (".config/fish/config.fish", "set -gx TOKEN (echo an older value)\nset OTHER (cat ~/.token)",
             ".config/fish/conf.d/a.fish", "set --export COPY {real}"),
}


@pytest.mark.parametrize("shell", STARTUP_FILES)
def test_a_start_up_file_cannot_bring_the_value_back(box, shell):
    names = [*STARTUP_FILES[shell], ".token", "{real}"]
    for name, text in zip(names[::2], names[1::2]):
        (box.home / name).parent.mkdir(parents=True, exist_ok=True)
        (box.home / name).write_text(text.format(real=REAL) + "\n")
    (box.home / ".local/share/fish/generated_completions").mkdir(parents=True)
    box.world.give_to_user(box.home)
    show = [shell, "-ic", "echo $TOKEN $COPY $OTHER"]
    assert box.outside(show).stdout.count(REAL) >= 2
    stand_in, shown = box.ok(*SECRET, "sh", "-c", 'echo $TOKEN; grep -rs "$0" ~; "$@"', REAL[4:], *show).splitlines()
    assert shown.count(stand_in) == 3 and REAL not in shown and stand_in != REAL


def test_a_start_up_file_in_the_project_is_not_replaced(box):
    box.prepare(f"git init -q; echo 'export TOKEN={REAL}' >bashrc; ln -s project/bashrc ~/.bashrc; git add .")
    result = box.run(*SECRET, "git", "diff", "--exit-code")
    assert result.returncode == 0 and "bashrc holds or sets a secret, and the jail can read it" in result.stderr


def test_encoded_copies_of_the_environment_stay_out(box):
    box.env["DIRENV_DIFF"] = "eJw"
    assert box.ok("-c", "echo $DIRENV_DIFF") == "eJw\n" and box.ok(*SECRET, "-c", "echo $DIRENV_DIFF") == "\n"


def test_the_host_gets_the_real_value(box, web, origin):
    with box.jail(*SECRET) as jail:
        stand_in = jail.environment["TOKEN"]
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(f"GET / HTTP/1.1\r\nHost: web.test\r\nX-Key: a {stand_in};{stand_in}\r\nAuthorization: {basic(stand_in)}\r\n"
                       "Accept-Encoding: gzip\r\n\r\n".encode())
        assert server.head() == (f"GET / HTTP/1.1\r\nHost: web.test\r\nX-Key: a {REAL};{REAL}\r\nAuthorization: {basic(REAL)}\r\n"
                                 "accept-encoding: identity\r\n\r\n")
        client, server = h2_tunnel(jail, web, origin)
        client.request(more=[("authorization", basic(stand_in)), ("x-key", stand_in)])
        assert server.next("RequestReceived").headers[4:6] == [("authorization", basic(REAL)), ("x-key", REAL)]
    assert not box.log(verdict="deny")


@pytest.mark.parametrize("case", ["other host", "no TLS", "by address", "in the URL"])
def test_elsewhere_it_stays_a_stand_in_and_is_logged(box, web, origin, case):
    host = "git.test" if case == "other host" else "web.test"
    with box.jail(*SECRET) as jail:
        stand_in = jail.environment["TOKEN"]
        client, server = tunnel(jail, origin) if case == "no TLS" else secure_tunnel(
            jail, web, origin, ORIGIN if case == "by address" else host, name=host)
        head = f"GET /?{stand_in} HTTP/1.1\r\n" if case == "in the URL" else f"GET / HTTP/1.1\r\nAuthorization: {basic(stand_in)}\r\n"
        client.sendall(f"{head}Host: {host}\r\n\r\n".encode())
        assert server.head().startswith(head)
    assert box.log(reason="secret-withheld") and re.search("withheld a secret from GET .*the stand-in for TOKEN", jail.result.stderr)


@pytest.mark.parametrize("framing", ["length", "chunks", "close", "h2"])
def test_an_echo_gets_the_stand_in_back_however_it_is_split(box, web, origin, framing):
    def echo(cut):
        pieces = [REAL[:cut].encode(), f"{REAL[cut:]} gh".encode()]
        if framing == "h2":
            client, server = h2_tunnel(jail, web, origin)
            client.request()
            server.answer(server.next("RequestReceived").stream_id, more=[("x-echo", REAL)], end=False)
            for piece in pieces:
                server.h2.send_data(1, piece, end_stream=piece is pieces[-1])
                server.flush()
            head = client.next("ResponseReceived").headers
            client.next("StreamEnded")
            return str(head), b"".join(getattr(event, "data", b"") for event in client.events)
        client, server = secure_tunnel(jail, web, origin)
        client.sendall(b"GET / HTTP/1.1\r\nHost: web.test\r\n\r\n")
        server.head()
        field = {"length": f"Content-Length: {len(REAL) + 3}", "chunks": "Transfer-Encoding: chunked", "close": "A: b"}[framing]
        server.sendall(f"HTTP/1.1 200 {REAL}\r\nX-Echo: {REAL}\r\n{field}\r\n\r\n".encode())
        head = client.head()
        for piece in pieces:
            server.sendall(b"%x\r\n%s\r\n" % (len(piece), piece) if framing == "chunks" else piece)
            time.sleep(0.02)
        if framing == "chunks":
            server.sendall(f"0\r\nX-Last: {REAL}\r\n\r\n".encode())
            body, trailers = client.chunks()
            return head + trailers.decode(), body
        server.close()
        return head, client.take(len(REAL) + 3)

    with box.jail(*SECRET) as jail:
        stand_in = jail.environment["TOKEN"]
        for cut in (1, 4, 5, len(REAL) - 1):
            head, body = echo(cut)
            assert stand_in in head and REAL not in head and body.decode() == f"{stand_in} gh"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_an_echo_of_basic_credentials(box, web, user):
    echoed = box.ok(*SECRET, "-c", f"curl -fsS -u {user}:$TOKEN https://web.test:{H2_PORT}/authorization").split()[1]
    login = base64.b64decode(echoed).decode("latin-1")
    assert login.startswith(f"{user}:ghp_") and not any(login.startswith(REAL[at:at + 4], len(user) + 1 + at) for at in range(4, len(REAL) - 3))
    await_at_origin(web, base64.b64encode(f"{user}:{REAL}".encode()).decode())


@pytest.mark.parametrize("client", ["grpc", "websocket"])
def test_streams_are_masked_and_do_not_stall(box, streams, client):
    stand_in, output = box.ok(*SECRET, "-c", f"echo $TOKEN; {PYTHON} {streams} {client} 0").splitlines()
    assert output.endswith(stand_in)


def test_one_secret_inside_another(box):
    both = f"{REAL}:AndTheRestOfIt"
    script = 'echo $COPY; curl -sH "Authorization: $BOTH" https://web.test/authorization'
    output = box.ok(*SECRET, "--secret", "BOTH=web.test", "-c", script, env={"BOTH": both, "COPY": both})
    assert len(set(output.splitlines())) == 1 and "TheRest" not in output


def test_exec_brings_no_real_value_in(box):
    with box.jail(*SECRET) as jail:
        assert box.prepare('sandy-net exec -- printf %s/ "" "a$TOKEN"') == f"/a{jail.environment['TOKEN']}/"


@pytest.mark.parametrize("source", ["variable", "file", "command", "option"])
def test_the_value_is_nowhere_in_the_jail(box, web, source):
    (box.work / "token").write_text(REAL + "\n")
    options = {"variable": [], "file": ["--secret-file", "TOKEN=token"], "option": ["--env", f"TOKEN={REAL}"],
               "command": ["--secret-command", "TOKEN=cat project/token", "--hide", "token"]}[source]
    if source in ("variable", "option"):
        (box.work / "token").unlink()
    env = {"TOKEN": REAL if source == "variable" else "something else", "COPY": f"https://me:{REAL}@web.test"}
    look = f"env; cat token /proc/*/environ /proc/*/cmdline; echo {REAL}; curl -sH \"Authorization: {source} $TOKEN\" https://web.test/authorization"
    output = box.ok(*SECRET, *options, "-c", look, env=env)
    assert "COPY=https://me:ghp_" in output and REAL[4:] not in output
    await_at_origin(web, f"{source} {REAL}")


def test_init_holds_neither_the_value_nor_the_key(box):
    if not box.world.is_root:
        pytest.skip("only root can read the memory of a process that is not dumpable")
    issue(box.work, "ca", "-addext", "keyUsage=keyCertSign")
    box.world.give_to_user(box.work)
    key = (box.work / "ca.key").read_text().splitlines()[1:-1]
    private = base64.b64decode("".join(key))[36:68]
    source = []
    if box.world.build.name == "sanitize":  # ASan keeps a copy of the environment
        (box.home / "token").write_text(box.env.pop("TOKEN"))
        source = ["--secret-file", "TOKEN=~/token"]
    with box.jail(*SECRET, *source, "--ca-cert", "ca.pem", "--ca-key", "ca.key") as jail:
        init = Path(f"/proc/{jail.process.pid}/task/{jail.process.pid}/children").read_text().split()[0]
        for traces in ([REAL[4:].encode()], [key[1].encode(), private, private[::-1]]):
            holds = [any(trace in part for part in memory_of(pid) for trace in traces) for pid in (jail.process.pid, init)]
            assert holds == [True, False]


@pytest.mark.parametrize("options, reason", [
    (["--secret", "ABSENT=web.test"], "is not set"), (["--secret", "TERM=web.test"], "8 to 8192 bytes"), (["--secret", "TOKEN"], "and its hosts"),
    (["--secret-file", "TOKEN=file"], "has no hosts"), ([*SECRET, "--secret-file", "TOKEN=absent"], "No such file"),
    ([*SECRET, "--secret-command", "TOKEN=echo $TOKEN; false"], "command failed"),
    ([*SECRET, "--secret-command", "TOKEN=echo $TOKEN; echo Host: x"], "one line"),
])
def test_a_bad_secret_stops_the_launch(box, options, reason):
    result = box.run(*options, "true")
    assert result.returncode == 125 and reason in result.stderr and REAL not in result.stderr


@pytest.mark.parametrize("options", [
    ["--secret", f"TOKEN={REAL}"], ["--secret", f"UNSET={REAL}"], ["--secret", f"{REAL}=web.test"], [*SECRET, "--secret-file", f"TOKEN={REAL}"],
    ["--secret-command", f"{REAL}=true"], [*SECRET, "--allow-request", f"GET git.test/bot{REAL}/**"]])
def test_a_value_in_the_wrong_place_stays_out_of_the_log(box, options):
    result = box.run(*options, "echo", "ran")
    assert (result.returncode, result.stdout) == (125, "") and result.stderr
    assert box.log(reason="setup-failed") and REAL[4:].lower() not in str(box.log()).lower()
    box.ok(*SECRET, "true")
    assert box.log(op="start")[-1]["policy"]["secret"] == ["TOKEN=web.test"]


@pytest.mark.parametrize("hosts", [{"injectHosts": ["web.test"]}, {}])
def test_masked_variables_of_sandbox_runtime(box, web, hosts):
    (box.home / "srt.json").write_text(json.dumps({
        "credentials": {"envVars": [{"name": "TOKEN", "mode": "mask", **hosts}, {"name": "ABSENT", "mode": "mask"}]},
        "network": {"allowedDomains": ["web.test"], "tlsTerminate": {}}}))
    assert REAL not in box.ok("--config", "~/srt.json", "-c", f'curl -fsH "Authorization: srt{len(hosts)} $TOKEN" https://web.test/authorization')
    await_at_origin(web, f"srt{len(hosts)} {REAL}")
