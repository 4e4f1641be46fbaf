"""The records of programs, their arguments and chains, reads, refused system calls, and open connections."""
import json
import shlex

import pytest

from box import PYTHON
from kernels import NO_LANDLOCK, NO_NOTIFICATION
from releases import json_lines
from wire import tunnel
from world import wait_for

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def names(records):
    return [record["exe"].rpartition("/")[2] for record in records]


def programs_behind(log, record):
    """What a reader of the log does: follows `pid` and `ppid` back through the exec records."""
    chain, pid = [], record.get("ppid", record["pid"])
    for earlier in reversed(log[:log.index(record)]):
        if earlier["kind"] == "exec" and pid and earlier.get("pid") == pid:
            chain.insert(0, earlier)
            pid = pid if earlier.get("op") == "replace" else earlier.get("ppid")
    return chain


def test_programs_and_their_parents(box):
    box.prepare("echo 'uname; (sleep 0; :); exec id' >job.sh; echo data >plain")
    box.ok("-c", "./plain; no-such-program; cd . && sh job.sh canary; true", env={"PATH": "/missing:" + box.env["PATH"]})
    outer, job, uname, sleep, replaced = records = box.log(kind="exec")
    assert names(records)[2:] == ["uname", "sleep", "id"], "calls that failed started nothing"
    assert "ppid" not in outer and job["ppid"] == outer["pid"] and job["path"] == str(box.work / "job.sh")
    assert uname["ppid"] == sleep["ppid"] == job["pid"], "a subshell started no program, so it is passed over"
    assert (replaced["op"], replaced["pid"], replaced["ppid"]) == ("replace", job["pid"], outer["pid"])
    assert {(record["verdict"], record["cwd"]) for record in records} == {("allow", str(box.work))}
    assert "canary" not in json.dumps(box.whole_log())


@pytest.mark.parametrize("values, kinds", [
    ([], {"exec", "change"}), (["none"], set()), (["reads"], {"exec", "change", "read"}),
    (["none,changes"], {"change"}), (["reads", "none", "args"], {"exec"}),
])
def test_what_is_recorded(box, values, kinds):
    box.prepare("echo x >old")
    box.ok(*(f"--record={value}" for value in values), "cp", "old", "new")
    assert {record["kind"] for record in box.whole_log()} - {"run"} == kinds


def test_the_setting(box):
    result = box.run("--record", "programs,arguments", "true")
    assert result.returncode == 125 and "programs, changes, args, reads or none" in result.stderr
    box.prepare("""mkdir .sandy; echo '{"record": "none"}' >.sandy/config.json""")
    assert box.run("true").returncode == 125, "a project cannot switch the record off unasked"
    box.prepare("sandy-net trust --yes")
    box.ok("true")
    assert box.log(kind="exec") == []


def test_what_cannot_be_recorded_is_said(box):
    assert "--record" not in box.run("touch", "file", under=NO_NOTIFICATION).stderr
    assert [record.get("op") for record in box.whole_log()] == ["start", "unrecorded", "end"]
    assert "reads are not recorded" in box.run("--record", "reads", "true", under=NO_NOTIFICATION).stderr
    box.ok("--record", "none", "true", under=NO_NOTIFICATION)
    box.ok("true")
    assert len(box.log(kind="run", op="unrecorded")) == 2


def test_arguments_are_masked(box):
    words = ["plain", "two words", "it's", "https://me:pa$$/w0rd@web.test/repo?sig=abc", "--password", "hunter two", TOKEN]
    script = shlex.join(["/bin/echo", *words]) + '; /bin/echo "<$API_KEY>" "$DEPLOY_TOKEN" "$(cat real)"'
    box.prepare("echo wholly-real-value >real")
    box.ok("--record", "args", "--secret", "API_KEY=web.test", "-c", script,
           env={"API_KEY": "wholly-real-value", "DEPLOY_TOKEN": "from the environment"})
    first, second = (shlex.split(record["args"]) for record in box.log(kind="exec", exe="/usr/bin/echo"))
    assert first == ["plain", "two words", "it's", "https://***@web.test/repo?***", "--password", "***", "***"]
    assert second == ["<***>", "***", "***"]
    assert "two words" in box.log(op="start")[0]["command"]
    text = json.dumps(box.whole_log())
    assert [secret for secret in ("w0rd", "sig=abc", "hunter", " two'", TOKEN, "wholly-real", "the environment") if secret in text] == []


def test_which_install_script_called_that_host(box, web):
    def package(name, script):
        folder = box.work / name
        folder.mkdir()
        (folder / "package.json").write_text(json.dumps({"name": name, "version": "1.0.0", "scripts": {"postinstall": script}}))
        (folder / "setup.js").write_text("require('http').get('http://denied.test/').on('error', () => {})")
        box.world.give_to_user(folder)

    package("fetches", "curl -s http://web.test/hello")
    package("reports", "node setup.js")
    box.prepare("npm pack --silent ./fetches ./reports; rm -r fetches reports; echo {} >package.json")
    box.ok("--allow", "web.test", "-c", "npm install --offline --no-audit --no-update-notifier ./*.tgz")
    opened, = box.log(op="open")
    denied = box.log(host="denied.test")[0]
    assert "npm" in opened["chain"] and opened["chain"].endswith("(in node_modules/fetches) > curl")
    assert denied["chain"].endswith("node node_modules/reports/setup.js")
    assert programs_behind(box.whole_log(), denied)[-1]["path"].endswith("/reports/setup.js")
    assert "node_modules/reports/setup.js" in box.outside("sandy-net log --denied").stdout


def test_the_chain_of_a_process_that_only_forked(box, web):
    box.prepare("echo '(exec 3<>/dev/tcp/web.test/80; echo GET / >&3; read <&3; echo >.git/hooks/x; :); :' >job.sh; git init -q")
    box.ok("--allow", "web.test", "bash", "job.sh")
    job, = box.log(kind="exec")
    for record in (*box.log(op="open"), *box.log(kind="file")):
        assert record["pid"] != record["ppid"] == job["pid"] and record["chain"] == "bash job.sh"
    assert len(box.log(chain="bash job.sh")) == 2


def test_each_script_behind_a_repeated_denial_is_named(box):
    box.prepare("echo 'curl -s \"denied.test/[1-40]\"; :' >often.sh; echo 'curl -s denied.test; :' >once.sh")
    box.ok("-c", "bash often.sh; bash once.sh")
    denials = box.log(verdict="deny")
    assert sum(record.get("count", 1) for record in denials) == 41 > len(denials)
    assert [record for record in denials if record.get("chain", "").endswith("bash once.sh > curl")]


def test_a_flood_is_counted_and_hides_nothing(box, web):
    """The smallest log, so that a short flood is like a long one in the usual log."""
    box.prepare("mkdir out; echo old >source.c; printf '#!/bin/sh\\ncurl -s $1; :' >fetch.sh; chmod +x fetch.sh")
    flood = "i=0; while [ $i -lt 700 ]; do /bin/true $i; : >out/a$i$0; : >out/b$i$0; i=$((i+1)); done"
    log = box.folder / "own.log"
    box.ok("--audit-log", log, "--log-size", "256K", "--log-keep", "1", "--record", "args", "--allow", "web.test", "-c", f"""
        curl -s first.test; mkfifo /tmp/go; sh -c '{flood}' x
        for i in $(seq 60); do ./fetch.sh; done
        sh -c 'read line </tmp/go; ./fetch.sh web.test/hello; :' waiting &
        sh -c '{flood}' y; echo >/tmp/go; wait; echo new >source.c; uname; curl -s last.test""")
    records = json_lines(log.read_text())
    assert len(records) < 120 and not log.with_suffix(".log.1").exists()
    assert [record["host"] for record in records if record.get("verdict") == "deny"] == ["first.test", "last.test"]
    assert len([record for record in records if record.get("op") == "folded"]) == 2

    def total(**wanted):
        return sum(record.get("count", 1) for record in records if wanted.items() <= record.items())

    assert total(kind="exec", exe="/usr/bin/true") == 1400 and total(kind="exec", exe=str(box.work / "fetch.sh")) == 61
    assert total(kind="change", op="create") == 2800 and total(kind="change", path=str(box.work / "out")) > 2700
    assert total(kind="change", path=str(box.work / "source.c")) == total(kind="exec", exe="/usr/bin/uname") == 1
    opened, = (record for record in records if record.get("op") == "open")
    chain = programs_behind(records, opened)
    assert names(chain)[-2:] == ["fetch.sh", "curl"] and chain[-3]["args"].endswith("waiting")
    assert opened["chain"].endswith(" > fetch.sh > curl") and len(chain) == opened["chain"].count(" > ") + 1
    assert box.outside(["sandy-net", "log", "--verify", log]).returncode == 0


@pytest.mark.parametrize("kernel", [[], NO_LANDLOCK], ids=["landlock", "no-landlock"])
def test_reads(box, kernel):
    box.prepare("""mkdir ~/.ssh; echo key >~/.ssh/id_rsa; echo x >~/notes; echo x >source; ln -s source link
        echo x >token; echo x >unreadable; chmod 0 unreadable; echo x >written""")
    script = "cat source link source ~/notes /etc/passwd missing unreadable token ~/.ssh/id_rsa ~/.ssh/absent; ls; echo >written"
    result = box.run("--record", "reads", "--hide", "token", "--fail-on-deny=file", "-c", script, under=kernel)
    assert [(record["verdict"], record["path"], record.get("fix")) for record in box.log(kind="read")] == [
        ("allow", str(box.work / "source"), None), ("allow", str(box.home / "notes"), None),
        ("deny", str(box.work / "token"), None), ("deny", str(box.home / ".ssh/id_rsa"), f"--read {box.home}/.ssh/id_rsa")]
    assert result.returncode == 123 and f"blocked read {box.home}/.ssh/id_rsa: it is hidden" in result.stderr
    assert box.ok("--read", box.home / ".ssh/id_rsa", "cat", box.home / ".ssh/id_rsa") == "key\n"


@pytest.mark.parametrize("level", ["private", "paranoid"])
def test_a_read_of_what_the_level_leaves_out(box, level):
    box.prepare("echo x >~/notes")
    box.run("--level", level, "--record", "reads", "cat", box.home / "notes", box.home / "absent")
    denial, = box.log(kind="read", verdict="deny")
    assert denial["path"] == str(box.home / "notes")
    assert box.ok("--level", level, *shlex.split(denial["fix"]), "cat", box.home / "notes") == "x\n"


@pytest.mark.parametrize("kernel", [[], NO_LANDLOCK], ids=["landlock", "no-landlock"])
def test_refused_system_calls_are_named(box, kernel):
    result = box.run("--fail-on-deny", "-c", "probe; probe", under=kernel)
    assert (result.returncode, result.stdout) == (0, "all refused\n" * 2)
    records = box.log(kind="syscall")
    fixes = {record["op"]: record.get("fix") for record in records}
    assert len(fixes) == len(records) and {record["verdict"] for record in records} == {"error"}
    assert {name: fixes[name] for name in ("mount", "unshare", "fsopen", "bpf", "keyctl", "ioctl")} == {
        **dict.fromkeys(["mount", "unshare", "fsopen"], "--allow-namespaces"), **dict.fromkeys(["bpf", "keyctl", "ioctl"])}
    assert not {"clone3", "io_uring_setup", "socket"} & fixes.keys()
    assert "blocked the system call mount" in result.stderr and "to allow it: --allow-namespaces" in result.stderr


def test_system_calls_are_refused_without_a_listener_and_beside_namespaces(box):
    assert box.ok("probe", under=NO_NOTIFICATION) == "all refused\n"
    passed = {line.partition(":")[0] for line in box.run("--allow-namespaces", "probe").stdout.splitlines()}
    assert "chroot" in passed and not {"bpf", "keyctl", "ioctl", "reboot", "open_by_handle_at"} & passed
    assert not box.log(kind="syscall", fix="--allow-namespaces")


def test_probing_stays_quiet(box):
    keyring = "import ctypes; ctypes.CDLL('libkeyutils.so.1').keyctl_get_keyring_ID(-3, 0)"
    result = box.run("--fail-on-deny", "-c", f"node -e 'require(\"fs\").promises.stat(\".\")' && {PYTHON} -c {shlex.quote(keyring)}")
    assert (result.returncode, result.stderr) == (0, "")
    assert [(record["op"], record["reason"]) for record in box.log(kind="syscall")] == [("keyctl", "has-fallback")]


@pytest.mark.waits
def test_the_bytes_of_an_open_connection(box, origin):
    def sent(*filters):
        rows = json_lines(box.outside(["sandy-net", "log", "--summary", "--json", *filters]).stdout)
        return {row["bytes_up"] for row in rows if row["name"].startswith("web.test")}

    with box.jail("--allow", "web.test") as jail:
        client, server = tunnel(jail, origin)
        for _ in range(10):
            client.sendall(bytes(30000))
            server.take(30000)
        wait_for(lambda: sent() == {300000}, "the upload in the log")
        client.sendall(bytes(7))
        server.take(7)
    assert box.log(op="close")[0]["bytes_up"] == 300007
    assert sent() == sent("--kind", "net") == {300007}
    assert sum(record.get("bytes_up", 0) for record in box.whole_log()) == 300007, "a script that adds them up is still right"
