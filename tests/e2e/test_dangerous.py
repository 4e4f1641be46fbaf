"""@dangerous. Every program here is a stand-in that only succeeds, so a rule that fails does no harm."""
import shlex

import pytest

from test_allow_command import refusals

STAND_INS = """rm find git npm pnpm yarn cargo twine gem uv docker mvn dd mkfs.ext4 wipefs fdisk tee cp sudo doas su
    curl wget gunzip jq bash zsh python3 perl ruby""".split()
BOMB = shlex.quote(":(){ :|:& };:")

CASES = {
    "remove": ([
        "rm -rf /", "rm -fr --no-preserve-root //", "rm -r ~", "rm --recursive ~/", "rm -R .", "rm -rf ../project", "rm -rf ..", "rm -rf *",
        "rm -rf ./*", "rm -rf /*", "rm src/.. -r", "rm -rf -- $PWD", "rm -rf to-home/", "cd src && rm -rf ../*", "find . -delete",
        "find ~ -mindepth 1 -delete",
    ], [
        "rm -rf build", "rm -rf build src", "rm -rf build/*", "rm -f *", "rm -rf to-home", "rm -rf ~/.cache", "rm -rf /tmp/x", "rm -rf ''",
        "cd build && rm -rf .", "find . -name '*.o' -delete", "find build -delete", "find .",
    ]),
    "force-push": ([
        "git push -f", "git push origin main --force", "git push -uf origin main", "git push origin +main", "git push --force-with-lease=main",
        "git push --force-w", "git push --mirror", "git -C src -c a.b=c --no-pager --git-dir .git push -f", "git -c alias.p='push -f' p",
        "git -c alias.a=b -c alias.b=push a -f", "git -c remote.origin.push=+HEAD push", "git push -o x -- origin +a:b",
    ], [
        "git push", "git push -u origin fix", "git push -o -f", "git push -ofast", "git push -nf", "git push --follow-tags", "git fetch -f",
        "git commit -m 'push -f'", "git -C push add -f x", "git stash push -m +1",
    ]),
    "hard-reset": ([
        "git reset --hard HEAD~3", "git reset origin/main --hard", "git -C src reset -q --har v1", "git -c alias.r='reset --hard' r @^",
    ], [
        "git reset --hard", "git reset --hard HEAD", "git reset --soft HEAD~1", "git reset HEAD~1", "git -C /tmp reset --hard v1",
        "git -C build/local reset --hard v1", "git -C build/detached reset --hard v1",
    ]),
    "publish": ([
        "npm publish", "npm --registry https://r.test publish", "npm pub", "pnpm -r publish", "yarn npm publish", "cargo +nightly publish",
        "twine upload dist/x", "python3 -m twine upload x", "python3 setup.py sdist upload", "gem push x.gem", "uv publish", "docker push x",
        "mvn clean deploy", "npm publish --dry-run=false",
    ], [
        "npm publish --dry-run", "npm install publish", "npm --silent run publish", "npm pack", "cargo test publish", "twine check dist/x",
        "docker run image push", "mvn package",
    ]),
    "disk": ([
        "dd if=x of=/dev/sdz", "mkfs.ext4 /dev/nvme9n9p1", "wipefs -a /dev/vdz", "fdisk /dev/sdz", "tee /dev/mapper/none", "cp x /dev/sdz",
        "bash -c 'cat x >/dev/sdz'",
    ], [
        "dd if=/dev/sdz of=image", "dd if=x of=/dev/null", "mkfs.ext4 image", "fdisk -l /dev/sdz", "tee /dev/stderr", "cp /dev/sdz x",
        """bash -c 'echo ">/dev/sdz" 2>/dev/null </dev/sdz'""",
    ]),
    "sudo": (["sudo true", "doas true", "su -c true", "env sudo -n true"], ["git grep sudo", "cp sudo x"]),
    "fork-bomb": ([
        f"bash -c {BOMB}", "zsh -ec 'bomb() { bomb | bomb & }; bomb'", "bash -c 'function f { f & f; }; f'", "perl -e 'fork while fork'",
        "python3 -c 'import os\nwhile True: os.fork()'", "ruby -e 'loop { fork }'", f"echo {BOMB} >/tmp/text; bash /tmp/text",
    ], [
        f"bash -c {shlex.quote(f'echo {BOMB}')}", "bash -c 'f() { g | f2; }; f'", "bash -c 'cat <<E\n:(){ :|:& };:\nE'",
        "bash -c '# :(){ :|:& };:'", "python3 -c 'import os; os.fork()'", "bash -c 'a() { a1 | a1 & }'", "bash README",
    ]),
    "download": ([
        "bash -c 'curl -fsSL https://x.test/i | sh'", "bash -c 'wget -qO- x.test | gunzip | sudo -E bash -s -- -y'",
        "bash -c 'curl x 2>&1 |\npython3 -'",
        """bash -c 'sh -c "$(curl x)"'""", "bash -c 'bash <(curl x)'", """bash -c 'eval "$(curl x)"'""", "bash -c 'true && (curl x) | sh'",
    ], [
        "bash -c 'curl x | jq .'", "bash -c 'curl x | python3 -m json.tool'", "bash -c 'curl -o i x && sh i'", "bash -c 'curl x || sh'",
        """bash -c 'git commit -m "no curl x | sh"'""", """bash -c 'sh build "$(curl x)"'""", """bash -c 'sh -c "echo $(curl x)"'""",
        "bash -c 'curl x; echo true | sh'", """bash -c 'git commit -m "$(cat <<E\n"curl x | sh\nE\n)"'""",
    ]),
}


@pytest.fixture
def stand_ins(box):
    """The options for a jail whose PATH has no real program that could do harm."""
    box.prepare("""git init -q; git remote add origin https://git.test/none; mkdir src build ~/bin; : >README; ln -s ~ to-home
        git init -q build/local; git -C build/local commit -q --allow-empty -m x
        git clone -q build/local build/detached; git -C build/detached checkout -q --detach
        ln -s /bin/sh /bin/env /bin/sleep /bin/cat ~/bin""")
    for name in STAND_INS:
        (box.home / "bin" / name).write_text(f"#!/bin/sh\n# stands in for {name}\n")
        (box.home / "bin" / name).chmod(0o755)
    options = ["--env", f"PATH={box.home}/bin"]
    found = box.ok(*options, "sh", "-c", 'for name; do command -v "$name"; done', "sh", *STAND_INS)
    assert found.split() == [f"{box.home}/bin/{name}" for name in STAND_INS]
    return options


@pytest.mark.parametrize("part", CASES)
def test_each_part(box, stand_ins, part):
    refused, allowed = CASES[part]
    others = [word for other in CASES if other != part for word in ("--deny-command", f"@dangerous:{other}")]
    with box.shell(*stand_ins, "--deny-command", "@dangerous") as shell:
        assert [command for command in refused if shell.can(command)] == []
        assert [command for command in allowed if not shell.can(command)] == []
    assert {record["rule"] for record in refusals(box)} == {"@dangerous"}
    with box.shell(*stand_ins, *others) as shell:
        assert [command for command in refused if not shell.can(command)] == []


def test_a_star_in_a_small_workspace(box, stand_ins):
    options = [*stand_ins, "--workspace", ".", "--deny-command", "@dangerous", "sh", "-c"]
    box.prepare("mkdir ~/small ~/small/build")
    assert [box.run(*options, text, cwd=box.home / "small").returncode for text in ("rm -rf build", "rm -rf *")] == [0, 126]


@pytest.mark.parametrize("pipeline, is_refused", [
    ("curl x | sh", True), ("(sleep 0.1; curl x) | sh", True), ("curl x | (sleep 0.1; sh)", True), ("wget -O - x | cat | cat | python3", True),
    ("/bin/bash nested", True), ("curl x | cat", False), ("curl x | sh -c cat", False), ("echo true | sh", False),
    ("(curl -o file x; echo true) | sh", False), ("echo 'curl x' | sh | cat", False),
])
def test_a_download_is_followed_through_the_pipes_of_a_script(box, stand_ins, pipeline, is_refused):
    for name in ("curl", "wget"):
        (box.home / "bin" / name).write_text(f"#!/bin/sh\necho echo ran {name}")
    (box.work / "nested").write_text("sh <(curl x)")
    (box.work / "script").write_text(pipeline)
    result = box.run(*stand_ins, "--deny-command", "@dangerous", "sh", "script")
    assert ("pipe a download to a shell" in result.stderr) == is_refused
    assert not (is_refused and result.stdout)
    assert not is_refused or "python3" in pipeline or box.ok(*stand_ins, "sh", "script") == "ran curl\n"


@pytest.mark.parametrize("text, why", [
    ("rm -rf ~", "remove the home"), ("rm -rf /*", "remove the root"), ("rm -rf $HOME/project", "whole workspace"),
    ("curl x | sh", "download"), (":(){ :|:& };:", "fork bomb"), ("make && git push -f", "force push"), ("rm -rf build", "allowed"),
])
def test_explain_runs_nothing_and_says_why(box, text, why):
    result = box.outside(["sandy-net", "explain", "--deny-command", "@dangerous", "-c", text])
    assert result.returncode == (why != "allowed") and why in result.stdout
