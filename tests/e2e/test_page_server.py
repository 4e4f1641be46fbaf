"""The server of `ui`: whom it answers, and how it follows logs that change."""
import re

import pytest

from box import PYTHON
from page_server import connection, denial, made_run, run_id, save

FIRST, SECOND = made_run(1, denial("a.test"), denial("b.test")), made_run(2, denial("c.test"))
REWRITE = f"""{PYTHON} -Sc 'import sys; f = open("made.log", "r+"); text = f.read(); f.seek(0); f.write(text.replace(*sys.argv[1:]))'"""


def test_the_server_serves_only_its_own_page(box, ui):
    server = ui()
    ask, url = server.ask, server.parts
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", server.url)
    assert box.prepare(f"ss -Hltn sport = :{url.port}").split()[3::5] == [url.netloc]
    policy = ask(f"/?{url.query}").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    with box.jail("--name", "kept") as jail:
        stop = {"jail": "kept", "run": box.log()[0]["run"], "op": "stop"}
        paths = ("/", "/view", "/state", f"/view/{stop['run']}")
        for path, body in (*((path, None) for path in paths), ("/order", stop)):
            refused = [ask(path, body), ask(f"{path}?token={'0' * 32}", body), ask(f"{path}?{url.query}", body, Host=f"rebound.test:{url.port}"),
                       ask(f"{path}?{url.query}", body, Origin="http://127.0.0.1:1"), ask(f"{path}?{url.query}", body, Origin="null")]
            assert [response.status for response in refused] == [403] * 5
        assert [ask(f"/order?{url.query}", {**stop, **change}).status for change in ({"op": "exec"}, {"run": "other"}, {"jail": "../x"})] == [400] * 3
        assert jail.process.poll() is None
        assert [ask(f"{path}?{url.query}").status for path in paths] == [200] * 4
        assert ask(f"/order?{url.query}", {**stop, "op": "allow", "value": "a.test @github"}).status == 200
        assert server.get('/view/"<x')["details"] == []


@pytest.mark.parametrize("command, how, denied, is_broken", [
    (f"{REWRITE} b.test x.test", "edited", 3, True),
    (f"{REWRITE} b.test longer.test", "edited", 3, True),
    (f"touch -r made.log time; {REWRITE} b.test x.test; touch -r time made.log", "edited", 3, True),
    ("sed -i /b.test/d made.log", "replaced", 2, True),
    ("mv made.log backup; sed s/b.test/x.test/ backup >made.log", "replaced", 3, True),
    ("head -4 made.log >part; cat part >made.log", "shortened", 2, False),
    (": >made.log", "shortened", 0, False),
    ("cat forged >made.log", "edited", 3, False),
    ("touch made.log; chmod 400 made.log", None, 3, False),
    ("cat third >>made.log", None, 4, False),
    ("mv made.log made.log.1; cp third made.log", None, 4, False),
])
def test_a_log_that_changes(box, ui, command, how, denied, is_broken):
    save(box, made_run(1, denial("a.test"), denial("x.test")) + SECOND, "forged")
    save(box, made_run(3, denial("d.test")), "third")
    server = ui(save(box, FIRST + SECOND))
    assert server.settled_state()["changes"] == [] and server.get("/view")["all"]["denied"] == 3
    box.prepare(command)
    for _ in range(2):
        state, view = server.settled_state(), server.get("/view")
        assert [(change["how"], change["records"]) for change in state["changes"]] == [(how, 7)] * bool(how)
        assert view["all"]["denied"] == denied and any(one["kind"] == "damage" for one in view["findings"]) == is_broken


def test_a_log_that_is_removed_and_comes_back(box, ui):
    server = ui(save(box, FIRST))
    server.settled_state()
    box.prepare("rm made.log")
    state = server.settled_state()
    assert [change["how"] for change in state["changes"]] == ["removed"] and "cannot read made.log" in state["problem"]
    save(box, FIRST + SECOND)
    assert "problem" not in server.settled_state() and server.get("/view")["all"]["denied"] == 3


def test_rotation_is_no_edit(box, ui):
    server = ui()
    with box.shell("--log-size", "64K", "--log-keep", "1", "--record", "none"):
        for rules in (2, 2, 2, 12):  # the last rotates it more than once between two looks
            box.prepare(f"for rule in $(seq {rules}); do sandy-net allow $(seq -f h$rule-%g.{'x' * 60}.test 200); done")
            assert server.settled_state()["changes"] == []
            assert server.get("/view")["all"]["records"] == len(box.whole_log()) + len(box.whole_log("audit.log.1"))
    assert not any(record["op"] == "start" for record in box.log() + box.log("audit.log.1") if record["kind"] == "run")


def test_the_details_of_an_old_run_are_searched_for(box, ui):
    many = "".join(made_run(number) for number in range(2, 7000))
    server = ui(save(box, made_run(1, denial("a.test"), *connection("b.test", 7), level="permissive") + many))
    server.settled_state()
    view = server.get("/view")
    assert len(view["runs"]) + view["older_runs"] == 6999 and view["older_runs"] and view["runs"][-1]["level"] == "permissive"
    assert server.get(f"/view/{run_id(6999)}")["details"] and server.get(f"/view/{run_id(1)}")["searching"]
    server.settled_state()
    [(_, detail)] = server.get(f"/view/{run_id(1)}")["details"]
    assert (detail["records"], detail["denied"], detail["bytes_up"]) == (5, 1, 7)
