"""--allow-command: the list of programs that may run."""
import json
import re
import subprocess

import pytest

from box import PYTHON
from kernels import NO_LANDLOCK, NO_NOTIFICATION
from test_admin_policy import FILE, assert_stops, policy  # noqa: F401
from test_config import write

LOADER = re.search(r"/\S*/ld-\S+", subprocess.run(["ldd", "/bin/sh"], capture_output=True, text=True, check=True).stdout)[0]
# Linux 6.1 has no seal against executing a memory file. 8 is that flag, and 1 is MFD_CLOEXEC.
NO_EXEC_SEAL = ["without", "memfd_create:1=8/EINVAL", "memfd_create:1=9/EINVAL", "memfd_create:1=17/EINVAL", "--"]

RUN_FROM_MEMORY = """
import os, sys
fd = os.memfd_create("x", int(sys.argv[1]))
os.write(fd, open("/usr/bin/id", "rb").read())
os.fchmod(fd, 0o755)
os.execve(fd, ["id"], {})
"""


def allowing(*rules):
    return [word for rule in rules for word in ("--allow-command", rule)]


def refusals(box):
    return [record for record in box.log(kind="exec", verdict="deny") if "pid" in record]


def test_only_listed_programs_run(box):
    box.prepare("ln -s /usr/bin/id link; ln -s /usr/bin/ls lister")
    box.assert_refused(["id", "./link", "env id", "cp /usr/bin/id copy && ./copy", "cp /usr/bin/ls /tmp/ls && /tmp/ls"],
                       *allowing("sh", "ls", "cp", "env", "mv", "mkdir"),
                       allowed=["ls", "./lister", "env ls", "mkdir a b && : >a/f && mv a/f b/ && mv a b/"])


def test_the_list_holds_for_root(box):
    if not box.world.is_root:
        pytest.skip("the tests do not run as root")
    script = f"perl -e 'print 1'; id; {LOADER} /usr/bin/id; cp /usr/bin/id /tmp/perl; /tmp/perl"
    assert box.run(*allowing("sh", "perl", "cp"), "sh", "-c", script, as_user=False, env={"SANDY_HOME": str(box.folder / "state")}).stdout == "1"


def test_a_refusal_says_how_to_allow_it(box):
    result = box.run(*allowing("sh"), "sh", "-c", "id 2>own; echo $?")
    assert result.stdout == "126\n" and "blocked the program /usr/bin/id" in result.stderr
    assert (box.work / "own").read_text().splitlines()[:2] == [
        "sandy-net: blocked id: it is not among the allowed commands", "sandy-net:   to allow it: --allow-command id"]
    [record] = refusals(box)
    assert (record["exe"], record["reason"], record["fix"]) == ("/usr/bin/id", "not-allowed", "--allow-command id")
    first = box.run("--quiet", *allowing("sh"), "id")
    assert first.returncode == 126 and first.stderr.startswith("sandy-net: blocked id: ")
    assert box.run(*allowing("sh"), "no-such-program").returncode == 127


@pytest.mark.parametrize("kernel", [[], NO_EXEC_SEAL], ids=["today", "6.1"])
def test_the_kernel_refuses_what_the_file_guard_takes_for_allowed(box, kernel):
    """The guard goes by paths, and sees nothing wrong with these. Only the kernel's error appears."""
    box.prepare(f"""mkdir bin scripts; cp /usr/bin/true bin/tool
        echo '#!{LOADER} /usr/bin/echo' >scripts/through-loader; chmod +x scripts/*""")
    start = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"
    options = allowing("sh", "mv", "cp", "mkdir", PYTHON, "./bin/tool", "./scripts/")
    assert box.prepare("scripts/through-loader") == "scripts/through-loader\n"
    result = box.run(*options, PYTHON, "-c", start, "scripts/through-loader", under=kernel)
    assert result.stdout == "" and "Exec format error" in result.stderr
    result = box.run(*options, "sh", "-ec", "bin/tool; mv bin old; mkdir bin; cp /usr/bin/id bin/tool; old/tool 2>&- || bin/tool", under=kernel)
    assert (result.returncode, result.stdout) == (126, "") and "bin/tool: Permission denied" in result.stderr
    assert [record["exe"] for record in refusals(box)] == [f"{box.work}/old/tool"]


def test_the_dynamic_loader_runs_nothing_by_hand(box):
    box.assert_refused([f"{LOADER} /usr/bin/id", f"{LOADER} /usr/bin/ls"], *allowing("sh", "ls", LOADER), allowed=["ls"])
    assert "dynamic loader" in refusals(box)[0]["detail"]


def test_a_library_that_the_jail_can_write_is_not_preloaded(box):
    box.prepare("echo 'int unused;' | cc -shared -xc -o own.so -")
    box.assert_refused(["LD_PRELOAD=$PWD/own.so ls"], *allowing("sh", "ls"), allowed=["LD_PRELOAD=libm.so.6 ls"])


@pytest.mark.parametrize("kernel", [[], NO_EXEC_SEAL], ids=["today", "6.1"])
def test_no_memory_file_can_be_executed(box, kernel):
    assert "uid=" in box.ok(PYTHON, "-c", RUN_FROM_MEMORY, "0", under=kernel)
    for flags, error in [(0, "Function not implemented"), (12, "Function not implemented"), (8, "Operation not permitted|Invalid argument")]:
        result = box.run(*allowing(PYTHON), PYTHON, "-c", RUN_FROM_MEMORY, flags, under=kernel)
        assert result.stdout == "" and re.search(error, result.stderr), result.stderr


@pytest.mark.parametrize("options", [[], ["--overlay"]], ids=["direct", "overlay"])
def test_an_allowed_program_cannot_be_replaced(box, options):
    box.prepare("mkdir ~/.bin; for name in tool linked ~/.bin/own; do cp /usr/bin/echo $name; done; ln linked other-name")
    box.assert_refused(["cp /usr/bin/id tool", "cp /usr/bin/id new && mv new tool", "ln tool again", "cp /usr/bin/id ~/.bin/own"],
                       *options, *allowing("sh", "cp", "mv", "ln", "./tool", "./linked", "~/.bin/own"),
                       allowed=['[ "$(./tool a)$(~/.bin/own b)" = ab ]', "cp /usr/bin/id ~/.bin/other",
                                'cp /usr/bin/id other-name && [ "$(./linked a)" = a ]'])


def test_a_program_planted_on_the_path_gets_no_right(box):
    box.prepare("mkdir ~/.bin ~/.tools; cp /usr/bin/echo ~/.tools/ls")
    options = allowing("sh", "cp", "ls")
    box.env["PATH"] = f"{box.home}/.bin:{box.env['PATH']}"
    box.ok(*options, "cp", "/usr/bin/id", box.home / ".bin/ls")
    assert "uid=" in box.ok("ls")
    assert "uid=" not in box.run(*options, "sh", "-c", "~/.bin/ls").stdout
    assert "stood for another file" in refusals(box)[0]["detail"]
    # What the user has put on the path counts.
    assert box.ok(*options, "ls", "mine", env={"PATH": f"{box.home}/.tools:{box.world.path}"}) == "mine\n"


def test_rules_with_words_globs_and_folders(box):
    box.prepare("git init -q; mkdir out")
    box.assert_refused(["git tag", "/usr/lib/git-core/git tag", "echo | /usr/bin/head -n1", "/usr/bin/sum /dev/null"],
                       *allowing("sh", "git status", "head -c*", "sha*sum", "cp", "./out/"),
                       allowed=["git -C . status -s", "head -c1 /dev/null", "sha256sum /dev/null", "cp /usr/bin/id out/ && out/id"])
    assert "only with other arguments, as in 'git status'" in refusals(box)[0]["detail"]


def test_a_script_brings_its_interpreter_for_itself_alone(box):
    box.prepare(f"""printf '#!/usr/bin/env perl\\nprint "a"' >a; printf '#!{PYTHON}\\nprint("b")' >b
        mkdir more; printf '#!/bin/bash\\ntrue' >more/c; chmod +x a b more/c""")
    box.assert_refused(["perl -e 1", f"{PYTHON} -c 1", "/usr/bin/env true", "more/c"], *allowing("sh", "./a", "./b", "./more/"),
                       allowed=["./a", "./b"])
    assert refusals(box)[-1]["detail"].startswith("its interpreter /bin/bash is not") and refusals(box)[-1]["fix"] == "--allow-command bash"


@pytest.mark.release_only
def test_real_programs_find_their_helpers(box, repository, registry, web, origins_trusted):
    box.ok("--allow", "git.test", *allowing("git clone"), "git", "clone", "-q", "https://git.test/repo.git", env={"GIT_SSL_CAINFO": str(web.ca)})
    assert (box.work / "repo/file").exists()
    box.prepare("echo {} >package.json; echo 'int main(void) { return 0; }' >main.c")
    box.ok("--allow", "*.pkg.test", *allowing("npm install"), "npm", "install", "--registry", registry, "--cafile", web.ca, "greeter")
    assert (box.work / "node_modules/greeter/index.js").exists()
    box.ok(*allowing("cc", "as", "ld"), "cc", "main.c")
    assert refusals(box) == []


@pytest.mark.parametrize("option, kernel, cause", [
    ("--allow-command", NO_LANDLOCK, "Landlock"),
    ("--allow-command", NO_NOTIFICATION, "seccomp notification"),
    ("--deny-command", NO_NOTIFICATION, "seccomp notification"),
])
def test_a_kernel_that_cannot_enforce_it_runs_nothing(box, option, kernel, cause):
    assert box.ok("echo", "ran", under=kernel) == "ran\n"
    result = box.run(option, "echo", "echo", "ran", under=kernel)
    assert (result.returncode, result.stdout) == (125, "") and f"{option} is not available without {cause}" in result.stderr


@pytest.mark.parametrize("command, message", [
    ("sandy-net run --allow-namespaces --allow-command true true", "--allow-command is not available with --allow-namespaces"),
    ("sandy-net-fake-macos run --allow-command true true", "--allow-command is not available on macOS"),
    ("sandy-net-fake-macos run --deny-command id true", "--deny-command is not available on macOS"),
    ("sandy-net run --allow-command @dangerous true", "that group is for --deny-command"),
])
def test_what_cannot_hold_is_refused_by_name(box, command, message):
    result = box.outside(command)
    assert result.returncode == 125 and message in result.stderr


def test_a_project_needs_trust_to_allow_but_not_to_deny(box):
    box.prepare("git init -q; mkdir sub; cp /usr/bin/echo tool")
    write(box, ".sandy/config.json", {"denyCommands": ["./tool no"]})
    assert [box.run("../tool", word, cwd=box.work / "sub").returncode for word in ("yes", "no")] == [0, 126]
    write(box, ".sandy/config.json", {"allowCommands": ["./tool"]})
    result = box.run(*allowing("sh"), "./tool")
    assert result.returncode == 125 and "sandy-net trust" in result.stderr
    box.prepare("sandy-net trust --yes")
    assert [box.run(program, cwd=box.work / "sub").returncode for program in ("../tool", "id")] == [0, 126]


def test_the_administrators_list_holds_whatever_the_user_gives(box, policy):  # noqa: F811
    policy({"denyCommands": ["ls -l"], "ceiling": {"allowCommands": ["sh", "ls", "git status"]}})
    box.prepare("mkdir ~/.bin; cp /usr/bin/id ~/.bin/ls")
    box.assert_refused(["id", "/bin/ls -l", "~/.bin/ls"], "--ask", allowed=["/bin/ls"], env={"PATH": f"{box.home}/.bin:{box.world.path}"})
    assert all(str(FILE) in record["detail"] and "fix" not in record for record in refusals(box))
    assert box.run(*allowing("~/.bin/ls"), box.home / ".bin/ls").returncode == 126
    assert box.run(*allowing("sh", "git status -s"), "sh", "-c", "ls").returncode == 126
    for rule in ("id", "git", "/usr/bin/"):
        assert "ceiling.allowCommands" in assert_stops(box, *allowing(rule))


def test_check_lists_the_files_and_warns(box):
    box.prepare("printf '#!/bin/sh\\n' >build; chmod +x build; mkdir out")
    report = json.loads(box.outside(["sandy-net", "check", "--json", *allowing("git", "./build", "./out/", "absent")]).stdout)
    roles = {program["path"]: program["role"] for program in report["programs"]}
    assert {"/usr/bin/git": "program", "/usr/lib/git-core/": "helpers", "/usr/bin/dash": "interpreter"}.items() <= roles.items()
    assert "loader" in roles.values()
    assert [re.match(r"--allow-command '(.*)' (\w+)", warning).groups() for warning in report["warnings"]] == [
        ("./build", "is"), ("./out/", "covers"), ("absent", "finds")]
    assert "may be executed: /usr/bin/git  (program of 'git')" in box.prepare("sandy-net check --allow-command git")


def test_no_back_end_drops_the_administrators_list(box, policy):  # noqa: F811
    policy({"ceiling": {"allowCommands": ["echo"]}})
    assert box.ok("echo", "ran") == "ran\n"
    result = box.outside("sandy-net-fake-macos run echo ran")
    assert (result.returncode, result.stdout) == (125, "") and f"the command rules of {FILE} are not available" in result.stderr
