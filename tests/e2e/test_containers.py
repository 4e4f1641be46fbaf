"""--backend docker and podman, with real engines. test_backends.py has what they share with the other back ends."""
import os
import signal
import socket
import subprocess

import pytest

from backends import ENGINES
from box import finish
from engines import IMAGE, use_engine
from kernels import NO_NAMESPACES
from terminal import PROMPT, Terminal
from world import HOST, ORIGIN, PATIENCE, wait_for

pytestmark = pytest.mark.release_only


@pytest.fixture(params=ENGINES)
def engine(request, box):
    return use_engine(box, request.param)


@pytest.fixture
def docker(box):
    return use_engine(box, "docker")


@pytest.fixture
def podman(box):
    return use_engine(box, "podman")


def run_folders(box):
    return list(box.home.glob(".sandy/sandboxes/*/containers/*"))


def wrap_client(box, engine, script):
    """Puts a script in front of the real client, which it finds as $real."""
    folder = box.home / "wrapper"
    folder.mkdir(exist_ok=True)
    real = box.prepare(f"command -v {engine.name}").strip()
    (folder / engine.name).write_text(f'#!/bin/bash\nreal={real}\n{script}\nexec "$real" "$@"\n')
    (folder / engine.name).chmod(0o755)
    return {"PATH": f"{folder}:{box.env['PATH']}"}


def test_it_is_the_image_with_no_privilege(box, engine):
    box.env.update(NOT_GIVEN="x", USER="tester")
    script = """greet; echo $FROM_IMAGE ${NOT_GIVEN-unset} ${container-unset} $https_proxy; id -un; umask; pwd; ls -A ~
        grep -E '^(Cap|NoNewPrivs|Seccomp:)' /proc/self/status | cut -f2 | sort -u | xargs
        touch /opt/new 2>&1; ls /usr/bin/python3 2>&1; echo own >/tmp/file; cat /tmp/file"""
    seen = box.ok(*engine.options, "--unset", "container", "-c", script, umask=0o027).splitlines()
    assert seen == ["from the image", "yes unset unset http://127.0.0.1:61080", "tester", "0027", str(box.work), "project",
                    "0000000000000000 1 2", "touch: /opt/new: Read-only file system",
                    "ls: /usr/bin/python3: No such file or directory", "own"]
    assert (engine.containers(), run_folders(box)) == ([], [])


def test_the_only_way_out_is_the_proxy(box, engine, web, dns):
    with socket.create_server(("0.0.0.0", 0)) as on_host:
        port = on_host.getsockname()[1]
        refused = ["curl -fsS http://denied.test/hello", "curl -fsS --noproxy '*' http://denied.test/hello",
                   f"curl -fsS --noproxy '*' http://{ORIGIN}/hello", f"busybox nc {HOST} {port} -e true",
                   f"busybox nc 127.0.0.1 {port} -e true"]
        allowed = ["curl -fsS http://web.test/hello", "curl -fsS --noproxy '*' http://web.test/hello",
                   "curl -fsS -x socks5h://127.0.0.1:61080 http://web.test/hello"]
        with box.shell(*engine.options, "--allow", "web.test") as shell:
            assert [command for command in refused + allowed if shell.can(command)] == allowed
        assert "denied.test" not in str(dns.asked)
        box.assert_work_without_a_jail(refused)
    assert [(record["via"], record["exe"]) for record in box.log(op="open", host="web.test")] == [
        ("http", "/bin/curl"), ("capture", "/bin/curl"), ("socks5", "/bin/curl")]
    assert box.log(kind="net", verdict="deny", host="denied.test") and box.log(kind="dns", verdict="deny", host="denied.test")


def test_inspection_and_secrets(box, engine, web, origins_trusted):
    real = f"ghp_{engine.name}T2mX9vK4wB8nL1cY5dH3jF6sG0pA"
    script = """echo $TOKEN; curl -fsS -o /dev/null -H "Authorization: $TOKEN" https://web.test/hello
        env -u SSL_CERT_FILE -u CURL_CA_BUNDLE curl -fsS https://web.test/hello
        curl -s -o /dev/null -w '%{http_code}\\n' -X PUT https://web.test/uploads/x; read -r _"""
    box.prepare("""mkdir ~/.docker; echo '{"proxies": {"default": {"httpProxy": "http://me:a-private-value@proxy.test"}}}' >~/.docker/config.json""")
    env = {"TOKEN": real, **wrap_client(box, engine, "env >~/variables")}
    running = box.start(*engine.options, "--allow", "web.test", "--secret", "TOKEN=web.test", "--deny-request", "PUT web.test/**",
                        "--env", "GIVEN=a-private-value", "-c", script, env=env, stdin=subprocess.PIPE)
    stand_in, *rest = [running.stdout.readline().strip() for _ in range(3)]
    assert rest == ["hello from web.test", "403"] and stand_in.startswith("ghp_") and stand_in != real
    known_to_engine = engine.call("inspect", *engine.containers()) + (box.home / "variables").read_text()
    assert real not in known_to_engine and "a-private-value" not in known_to_engine
    assert finish(running, "\n").returncode == 0
    wait_for(lambda: real in (web.folder / "access.log").read_text(), "the real token at the origin")
    assert box.log(kind="http", verdict="deny", method="PUT")


def test_git_ports_sockets_and_live_rules(box, engine, web):
    box.prepare("git init -q")
    with socket.create_server(("127.0.0.1", 0)) as on_host, socket.socket(socket.AF_UNIX) as agent:
        port = on_host.getsockname()[1]
        agent.bind(str(box.home / "agent"))
        agent.listen()
        agent.settimeout(PATIENCE)
        box.world.give_to_user(box.home / "agent")
        with box.shell(*engine.options, "--host-port", port, "--publish", "8099:80", "--unix-socket", box.home / "agent") as shell:
            assert not shell.can("curl -fsSO http://web.test/hello")
            box.prepare("sandy-net allow --yes web.test")
            assert shell.can("curl -fsSO http://web.test/hello && httpd")
            assert shell.can("git add hello && git -c user.name=t -c user.email=t@git.test commit -qm inside")
            assert box.prepare("curl -fsS http://127.0.0.1:8099/hello; git log --format=%s") == "hello from web.test\ninside\n"
            assert shell.can(f"nc 127.0.0.1 {port} -e true") and on_host.accept()
            assert shell.can("curl -s --unix-socket ~/agent http://localhost/ &") and agent.accept()


def test_denied_commands(box, engine):
    box.prepare("git init -q; mkdir folder")
    rules = ["--deny-command", "git status", "--deny-command", "greet", "--deny-command", "rmdir"]
    refused = ["git status", "cp /bin/git /tmp/other; /tmp/other status", "greet", "/bin/rmdir folder"]
    with box.shell(*engine.options, *rules) as shell:
        assert [command for command in [*refused, "git --version", "/bin/ls"] if shell.can(command)] == ["git --version", "/bin/ls"]
    assert [record["rule"] for record in box.log(kind="exec", verdict="deny")] == ["git status", "git status", "greet", "rmdir"]
    assert box.run(*engine.options, *rules, "git", "status").returncode == 126
    box.ok(*engine.options, "-c", " && ".join(f"({command})" for command in refused))


def test_any_name_can_be_a_workspace(box, engine):
    odd = box.home / 'a "b",readonly=c:d é'
    box.prepare('mkdir -p "$0/.git/hooks" "$0/sub"; git init -q "$0"'.replace("$0", "$ODD"), env={"ODD": str(odd)})
    assert box.ok(*engine.options, "-c", "touch new && ! touch ../.git/hooks/x && pwd", cwd=odd / "sub") == f"{odd}/sub\n"
    assert (odd / "sub/new").exists()


def test_a_terminal(box, engine):
    terminal = Terminal(box)
    terminal.type(f"stty -g >before; sandy-net run {' '.join(engine.options)} --env 'PS1=inner> '\n")
    terminal.expect("\ninner> ")
    terminal.type("tty; stty size </dev/tty\n")
    terminal.expect(r"/dev/pts/0\r\n24 80\r\ninner> ")
    terminal.type("sh -c 'trap \"stty size\" WINCH; echo ready$?; while :; do sleep 0.05; done'\n")
    terminal.expect("ready0")
    terminal.resize(30, 100)
    terminal.expect("30 100")
    terminal.type("\x1a")
    terminal.expect("(?s)Stopped.*inner> ")
    terminal.type("sh -c 'echo again$?; exec sleep 600'\n")
    terminal.expect("again0")
    terminal.type("\x03")
    terminal.expect("inner> ")
    terminal.type("exec sh -c 'exit 5'\n")
    assert terminal.last_status() == 5
    terminal.type("stty -g | cmp - before\n")
    assert terminal.last_status() == 0


def test_a_detached_container_takes_calls_and_stops(box, podman):
    box.prepare(f"sandy-net run --detach --name kept {' '.join(podman.options)} sleep 600")
    assert box.prepare("sandy-net exec --tty --env GIVEN=x sh -c 'tty; echo $GIVEN $FROM_IMAGE'").split() == ["/dev/pts/0", "x", "yes"]
    box.prepare("sandy-net stop --yes")
    wait_for(lambda: not run_folders(box) and not podman.containers(), "the container's removal")


def test_a_job_in_the_background_reads_no_keys(box, podman):
    terminal = Terminal(box)
    terminal.type(f"sandy-net run {' '.join(podman.options)} -c 'echo ready$?; read -r line; echo \"got $line.\"' &\n")
    terminal.expect("ready0")
    terminal.type("echo for the shell $?\n")
    terminal.expect("for the shell 0")
    terminal.type("fg\n")
    terminal.expect("read -r line")
    terminal.type("keys\n")
    assert "shell" not in terminal.expect(r"got keys\.")


def test_lines_reach_a_command_in_a_pipeline(box, podman):
    terminal = Terminal(box)
    terminal.type(f"sandy-net run {' '.join(podman.options)} -c 'echo ready$? >&2; cat' | wc -l\n")
    terminal.expect("ready0\r\n")
    terminal.type("one\ntwo\n\x04")
    assert terminal.expect(PROMPT) == f"one\r\ntwo\r\n2\r\n{PROMPT}"


def test_saving_a_guarded_file_outside_ends_the_jail(box, engine):
    box.prepare("git init -q")
    for change, said in [("git config user.name other", f"the protected {box.work}/.git/config was saved outside"),
                         ("echo secret >.env", f"the hidden {box.work}/.env was saved outside")][:2 if engine.name == "podman" else 1]:
        running = box.start(*engine.options, "--hide", ".env", "-c", "echo ready; sleep 600")
        assert running.stdout.readline() == "ready\n"
        box.prepare(change)
        done = finish(running)
        assert done.returncode == 125 and said in done.stderr


def test_a_guarded_symlink_is_refused(box, podman):
    box.prepare("echo secret >~/key; ln -s ~/key .bashrc")
    done = box.run(*podman.options, "cat", ".bashrc")
    assert (done.returncode, done.stdout) == (125, "") and f"{box.work}/.bashrc is a protected symlink" in done.stderr
    box.prepare("rm .bashrc; echo shared >settings; ln -s settings .bashrc")
    assert box.ok(*podman.options, "--unprotect", ".bashrc", "cat", ".bashrc") == "shared\n"
    assert run_folders(box) == []


@pytest.mark.parametrize("script, said", [
    ('set -- "${@/--network=none/--network=host}"; set -- "${@/--sysctl=*/--label=x}"', "has given the container a network"),
    ('set -- "${@/--cap-drop=ALL/--label=x}"', "has left the container with capabilities"),
    ('set -- "${@/--init=false/--pid=host}"; set -- "${@/--pid=private/--label=x}"', "process 1 of the container"),
    ('set -- "${@/,readonly/}"', "writable"),
    ('cd ~/project; mv .git/hooks old; mkdir .git/hooks', "is not the file that was planned"),
], ids=["network", "capabilities", "processes", "read-only", "replaced"])
def test_init_checks_what_the_engine_made(box, podman, script, said):
    box.prepare("git init -q")
    done = box.run(*podman.options, "touch", "ran", env=wrap_client(box, podman, f'if [ "$1" = run ]; then {script}; fi'))
    assert done.returncode == 125 and said in done.stderr and not (box.work / "ran").exists()
    assert (podman.containers(), run_folders(box)) == ([], [])


def test_podman_under_the_name_docker(box, podman):
    box.prepare("mkdir ~/bin; ln -s $(command -v podman) ~/bin/docker")
    box.ok("--backend", "docker", "--image", IMAGE, "touch", "made", env={"PATH": f"{box.home}/bin:{box.env['PATH']}"})
    assert (box.work / "made").stat().st_uid == box.world.uid


def test_no_container_outlives_all_of_sandy_net(box, engine):
    """With the runner dead too, the engine removes the container, and the next launch its folder."""
    running = box.start(*engine.options, "-c", "echo ready; sleep 600")
    assert running.stdout.readline() == "ready\n" and len(engine.containers()) == 1
    os.killpg(running.pid, signal.SIGKILL)
    wait_for(lambda: not engine.containers(), "the container's removal")
    assert len(run_folders(box)) == 1
    box.ok(*engine.options, "true")
    assert run_folders(box) == []


def test_a_supervisor_killed_before_the_container_starts(box, docker):
    box.prepare("mkfifo ~/reached ~/go")
    env = wrap_client(box, docker, 'if [ "$1" = run ]; then echo >~/reached; read -r _ <~/go; fi')
    running = box.start(*docker.options, "touch", "ran", env=env)
    box.prepare("cat ~/reached")
    running.kill()
    box.prepare("echo >~/go")
    wait_for(lambda: not run_folders(box) and not docker.containers(), "the container's removal")
    assert not (box.work / "ran").exists()


def test_the_engine_sets_the_limits(box, docker):
    script = "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_quota_us; for i in $(seq 20); do sleep 60 & echo $i; done"
    done = box.run(*docker.options, "--cpus", "0.5", "--pids", "10", "-c", script)
    assert done.stdout.split()[0] == "50000" and done.stdout.split()[-1] == "9" and "its --pids limit" in done.stderr


def test_where_the_file_guard_cannot_read_calls(box, docker):
    """As under Yama, where the container does not descend from sandy-net."""
    box.prepare("git init -q")
    unreadable = ["without", "process_vm_readv/EPERM", "--"]
    done = box.run(*docker.options, "-c", "touch .bashrc && ! touch .git/hooks/x", under=unreadable)
    assert done.returncode == 0 and "notification is not available" in done.stderr
    assert not (box.work / ".bashrc").exists()
    with_rules = box.run(*docker.options, "--deny-command", "git", "true", under=unreadable)
    assert with_rules.returncode == 125 and "--deny-command is not available" in with_rules.stderr


def test_errors_name_the_cause(box, engine):
    def error(*options, **more):
        done = box.run(*options, "true", **more)
        assert done.returncode == 125
        return done.stderr

    backend = ["--backend", engine.name]
    assert f"--backend {engine.name} needs --image" in error(*backend)
    assert "--image is not available without --backend" in error("--image", IMAGE)
    assert "an image's name" in error(*backend, "--image=--privileged")
    assert "--pids below 8" in error(*engine.options, "--pids", "2")
    assert f"{engine.name} pull localhost/absent" in error(*backend, "--image", "localhost/absent")
    assert f"there is no {engine.name} on PATH" in error(*engine.options, under=["env", f"PATH={box.world.bin}"])
    box.prepare(f"mkdir bin; cp /bin/true bin/{engine.name}")
    assert "a jail may have written it" in error(*engine.options, env={"PATH": f"{box.work}/bin:{box.env['PATH']}"})
    nowhere = {"DOCKER_HOST": f"unix://{box.folder}/none", "CONTAINER_HOST": f"unix://{box.folder}/none"}
    assert "the engine does not answer" in error(*engine.options, env=nowhere)
    assert run_folders(box) == []


def test_without_user_namespaces_it_is_suggested_and_works(box, docker):
    native = box.run("touch", "ran", under=NO_NAMESPACES)
    assert native.returncode == 125 and "--backend docker --image NAME" in native.stderr and not (box.work / "ran").exists()
    assert box.ok(*docker.options, "--if-unavailable", "warn", "greet", under=NO_NAMESPACES) == "from the image\n"


def test_an_agent_keeps_its_settings(box, podman):
    box.prepare("mkdir ~/.claude; echo notes >~/.claude/CLAUDE.md")
    agent = [*podman.options, "--agent", "claude"]
    assert box.ok(*agent, "-c", "cat ~/.claude/CLAUDE.md; echo kept >~/.claude/state") == "notes\n"
    assert box.ok(*agent, "-c", "cat ~/.claude/state") == "kept\n" and not (box.home / ".claude/state").exists()
