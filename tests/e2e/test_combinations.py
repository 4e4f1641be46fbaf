"""Every pair of values of the main options occurs in some run. SANDY_TEST_SEED=7 gives other runs."""
import itertools
import json
import os
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import parents
from box import finish
from engines import use_engine
from footprint import family
from processes import await_end
from world import ORIGIN, wait_for

SECRET = "RealValueOfTheSecret"
LOGIN = f"{parents.USER}:{parents.ENCODED_PASSWORD}"
DOORS = {"connect": "https://{}", "plain": "http://{}", "captured": "--noproxy '*' https://{}",
         "socks": "-x socks5h://127.0.0.1:61080 https://{}"}
CHOICES = {
    "door": list(DOORS),
    "parent": ["none", f"http://{LOGIN}@{ORIGIN}:3148", f"socks5h://{LOGIN}@{ORIGIN}:1088"],
    "level": ["standard", "private", "paranoid"],
    "call": ["none", "plain", "narrowed"],
    "backend": ["native", "podman", "docker"],
    "limit": ["none", "--pids=200", "--cpus=1"],
    **{flag: [False, True] for flag in ("inspect", "secret", "live", "ask", "overlay", "held", "delegate", "no-watch")},
}


def is_possible(case):
    """A container refuses these by name, which test_containers.py checks."""
    return case.get("backend", "native") == "native" or not (case.get("overlay") or case.get("delegate") or case.get("call") == "narrowed")


def pairs_of(case):
    return set(itertools.combinations(case.items(), 2))


def all_pairs():
    values = [(name, value) for name in CHOICES for value in CHOICES[name]]
    return {pair for pair in itertools.combinations(values, 2) if pair[0][0] != pair[1][0] and is_possible(dict(pair))}


def make_cases(seed):
    """Each is the best of some random ones that hold a pair which is still missing."""
    chance, missing, cases = random.Random(seed), all_pairs(), []
    while missing:
        wanted = dict(min(missing, key=str))
        tried = ({**{name: chance.choice(values) for name, values in CHOICES.items()}, **wanted} for _ in range(200))
        cases.append(max(filter(is_possible, tried), key=lambda case: len(pairs_of(case) & missing)))
        missing -= pairs_of(cases[-1])
    return cases


CASES = make_cases(int(os.environ.get("SANDY_TEST_SEED", "1")))


def name_of(case):
    return "-".join(name if value is True else value.partition(":")[0].strip("-") for name, value in case.items() if value not in (False, "none"))


@pytest.fixture(scope="module", autouse=True)
def servers(world, web, name_server):
    parents.start_basic_squid(world, 3148)
    parents.start_socks(world, 1088)


def options_of(box, web, case):
    options = ["--level", case["level"], "--upstream-proxy", case["parent"], "--deny", "denied.test"]
    options += [f"--{flag}" for flag in ("inspect", "ask", "overlay", "delegate", "no-watch") if case[flag]]
    options += [] if case["live"] or case["ask"] else ["--allow", "web.test"]
    options += ["--secret", "KEY=web.test"] if case["secret"] else []
    options += [case["limit"]] if case["limit"] != "none" else []
    options += ["--read", Path(shutil.which("sandy-net", path=box.env["PATH"])).parent] if case["delegate"] else []
    return options + (use_engine(box, case["backend"]).options if case["backend"] != "native" else [])


def script_of(case):
    door = DOORS[case["door"]]
    script = f"""curl -sfH "Authorization: $KEY" {door.format("web.test/hello")}
        curl -sf {door.format("denied.test/hello")} || echo refused
        echo "$KEY" >made; {"echo changed >>.envrc" if case["held"] else ":"}; echo done"""
    return shlex.join(["sandy-net", "run", "--allow", "*", "-c", script]) if case["delegate"] else script


def answer_the_question(box):
    wait_for(lambda: box.prepare("sandy-net ask --json"), "the question")
    box.prepare("sandy-net ask web.test run")


def test_the_cases_hold_every_pair():
    assert set().union(*map(pairs_of, CASES)) == all_pairs() and len(CASES) < 30


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_a_combination(box, web, origins_trusted, case):
    box.prepare("git init -q; echo mine >.envrc; mkdir ~/tmp")
    box.env.update(TMPDIR=str(box.home / "tmp"), **({"KEY": SECRET} if case["secret"] else {}))
    jailed = box.start(*options_of(box, web, case), "sh", stdin=subprocess.PIPE)
    print("echo ready", file=jailed.stdin, flush=True)
    assert jailed.stdout.readline() == "ready\n", finish(jailed).stderr
    if case["live"]:
        box.prepare("sandy-net allow web.test")

    worker = jailed
    if case["call"] == "none":
        print(script_of(case), file=jailed.stdin, flush=True)
    else:
        narrowing = ["--allow", "web.test,denied.test", "--write", "."] if case["call"] == "narrowed" else []
        worker = box.spawn(["sandy-net", "exec", "--result", "../result", *narrowing, "-c", script_of(case)])
    if case["ask"] and not case["live"]:
        answer_the_question(box)
    assert [worker.stdout.readline() for _ in range(3)] == ["hello from web.test\n", "refused\n", "done\n"]
    if worker is not jailed:
        assert finish(worker).returncode == 0
        assert "denied.test" in [record.get("host") for record in json.loads((box.home / "result").read_text())["denials"]]
    processes = family(jailed.pid)
    ended = finish(jailed)
    assert ended.returncode == 0, ended.stderr

    [opened] = box.log(op="open", host="web.test")
    assert (("parent" in opened), ("within" in opened), ("call" in opened)) == (case["parent"] != "none", case["delegate"], case["call"] != "none")
    assert box.log(verdict="deny", host="denied.test") and SECRET not in str(box.log())
    assert bool(box.log(kind="http", path="/hello", status=200)) == (case["inspect"] or case["secret"])
    box.prepare("sandy-net log --verify")

    for pid in processes:
        await_end(pid)
    assert (box.work / ".envrc").read_text() == "mine\n"
    assert sorted(path.name for path in box.work.iterdir()) == [".envrc", ".git"] + ([] if case["overlay"] else ["made"])
    assert SECRET not in box.prepare("cat made 2>/dev/null || sandy-net diff")
    assert not [*box.home.glob(".sandy/jails/*"), *box.home.glob("tmp/*"), *box.home.glob(".sandy/sandboxes/*/containers/*")]
    assert case["backend"] == "native" or not use_engine(box, case["backend"]).containers()
