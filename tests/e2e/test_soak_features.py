"""One jail through many inspected requests, programs, file changes, held files or delegated runs.

After a first round, which fills the caches, the others must leave no process, descriptor, mount or memory behind.
"""
import pytest

from box import KEPT_DESCRIPTORS
from footprint import footprint
from stress import Ledger, amount
from web import H2_PORT
from world import wait_for

SECRET = "RealValueOfTheSecret"
KEPT_BLOCKS = 2500  # the supervisor remembers up to a thousand programs that have ended


def soak(box, options, script, rounds, kept_blocks=KEPT_BLOCKS):
    """`script` must succeed in each round, whose number is $round. Its trace goes to the file `errors`."""
    def play(first, last):
        assert shell.can(f"for round in $(seq {first} {last}); do sh -ec \"$SCRIPT\" sh $round || exit; done"), \
            (box.work / "errors").read_text()[-2000:]

    def blocks():
        return {process: ledger.held(process) for process in ("supervisor", "guard")}

    def is_back():
        now = footprint(shell.process.pid)
        return (now.processes <= before.processes and now.mounts <= before.mounts and now.descriptors <= before.descriptors + KEPT_DESCRIPTORS
                and all(count <= held[process] + kept_blocks for process, count in blocks().items()))

    box.env["SCRIPT"] = f"round=$1; exec 2>errors; set -x; {script}"
    ledger = Ledger(box)
    with box.shell(*options, "--env", "SCRIPT", "--unset", "LD_PRELOAD", "--log-size", "1G", "--quiet", under=ledger.prefix) as shell:
        play(1, 1)
        before, held = footprint(shell.process.pid), blocks()
        play(2, rounds)
        print(before, held, "and then", footprint(shell.process.pid), blocks())
        wait_for(is_back, "the jail to be as after the first round")
    assert shell.result.returncode == 0
    assert box.outside("sandy-net log --verify").returncode == 0


def count(records):
    return sum(record.get("count", 1) for record in records)


@pytest.mark.parametrize("protocol", ["--http1.1", "--http2"])
def test_inspected_requests(box, web, origins_trusted, protocol):
    """In each round, 8 clients at once make 5 requests each with a secret, and others are denied or hang up."""
    rounds = amount(3, 500)
    box.env["TOKEN"] = SECRET
    url = f"https://web.test:{H2_PORT}"
    script = f"""
        for client in 1 2 3 4 5 6 7 8; do curl -sS {protocol} -H "Authorization: $TOKEN" '{url}/authorization?[1-5]' & done >answers
        test $(curl -sS {protocol} -o /dev/null -w '%{{http_code}}' {url}/private) = 403
        head -c 300000 /dev/zero | curl -s {protocol} --limit-rate 100k -m 0.05 -T - {url}/uploads/soak || true
        wait
        test $(grep -o "$TOKEN" answers | wc -l) = 40"""
    soak(box, ["--allow", "web.test", "--secret", "TOKEN=web.test", "--deny-request", "* web.test/private"], script, rounds)
    assert count(box.log(verdict="deny")) == rounds
    assert count(record for record in box.log(verdict="allow") if record.get("path", "").startswith("/authorization")) == 40 * rounds
    assert SECRET in (web.folder / "access.log").read_text() and SECRET not in str(box.whole_log())


def test_programs_and_changes(box):
    rounds = amount(5, 1000)
    script = """
        mkdir -p tree/deep
        for file in $(seq 20); do echo $round >tree/deep/$file; cat tree/deep/$file >tree/new; mv tree/new tree/$file; done
        if env true denied; then exit 1; fi
        mv tree moved; rm -r moved; echo $round >last"""
    soak(box, ["--record", "args,reads", "--deny-command", "true denied", "--deny-command", "@dangerous"], script, rounds)
    assert count(box.log(kind="exec", verdict="deny")) == rounds
    assert count(record for record in box.whole_log(kind="exec") if record.get("exe", "").endswith("/cat")) == 20 * rounds
    assert f"{box.work}/last" in [record.get("path") for record in box.log(kind="change")]


def test_held_files(box):
    """Names and settings repeat, since the file guard remembers each new name for 30 seconds, and up to 20,000 settings."""
    rounds = amount(5, 2000)
    box.prepare("git init -q; mkdir .vscode; echo old | tee .envrc .vscode/a")
    script = """
        echo $round >>.envrc; tail -n 1 .envrc >new; mv new .envrc; test $(cat .envrc) = $round
        rm -f .mcp.json; echo $round >new; mv new .mcp.json
        echo $round >.vscode/new; mv .vscode/new .vscode/a
        git config branch.b.description $((round % 10)); test $(git config branch.b.description) = $((round % 10))"""
    soak(box, [], script, rounds)
    assert box.prepare("cat .envrc .vscode/*; ls -A") == "old\nold\n.envrc\n.git\n.vscode\nerrors\n"
    assert box.ok("cat", ".envrc", ".mcp.json", ".vscode/a") == f"{rounds}\n" * 3


def test_delegated_runs(box, web):
    """In each round one is denied a host, one delegates in turn, one is refused, and one is killed."""
    rounds = amount(3, 1000)
    script = """
        sandy-net run --allow web.test --read-only self_check get:http://web.test/hello get:http://a.test/hello write:errors >answers &
        sandy-net run --delegate sandy-net run true
        if sandy-net run --allow git.test true; then exit 1; fi
        test -p /tmp/ready || mkfifo /tmp/ready
        sandy-net run -c 'echo ready; exec sleep 600' >/tmp/ready &
        read line </tmp/ready; kill -KILL $!
        wait
        test "$(cut -d' ' -f2 answers | xargs)" = 'ran 200 403'"""
    # Each run's denials are new ones in the log's table of repeats, which holds 10,000 of a kind.
    soak(box, ["--delegate", "--allow", "web.test,a.test"], script, rounds, KEPT_BLOCKS + 4 * rounds)
    assert count(box.log(kind="net", verdict="deny")) == count(box.log(op="delegate", reason="refused")) == rounds
    assert len([record for record in box.log(kind="run", op="end") if "within" in record]) == 4 * rounds
