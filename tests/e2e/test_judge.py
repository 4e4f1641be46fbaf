"""What the control socket tells the page: verdicts on rules, and which question an answer is for."""
import json

from box import PYTHON
from test_compatibility_control import SEND_REQUESTS
from test_control import connect_and_await_question, verdicts
from world import wait_for


def send(box, **request):
    return json.loads(box.outside([PYTHON, "-Sc", SEND_REQUESTS, json.dumps(request)]).stdout)


def judge(box, rules, **more):
    def settled():
        found = send(box, op="judge", value=rules, **more)["rules"]
        return all(one["verdict"] != "pending" for one in found) and found
    return {one["rule"]: one for one in wait_for(settled, "the look-ups")}


def test_a_verdict_is_what_a_connection_gets(box, origin, dns):
    dns.addresses.update({"inside.a.test": ["10.1.2.3"], "blocked.a.test": ["198.51.100.7"]})
    with box.jail("--name", "dev", "--allow", "*.a.test localhost", "--deny", "no.a.test,some.a.test:22,198.51.100.0/24") as jail:
        expected = {"ok.a.test": "allow", "some.a.test": "partly", "no.a.test": "deny", "inside.a.test": "deny",
                    "blocked.a.test": "deny", "nx.a.test": "unresolved", "other.test": "unlisted"}
        found = judge(box, " ".join(expected))
        assert {rule: one["verdict"] for rule, one in found.items()} == expected
        assert not {"other.test", "no.a.test"} & set(dns.asked)
        assert verdicts(jail, origin, *expected) == [200, 200, 403, 403, 403, 502, 403]
        assert found["inside.a.test"]["fix"] == "--allow-private inside.a.test" and "198.51.100.0/24" in found["blocked.a.test"]["detail"]
        found = judge(box, "*.a.test *.x.a.test some.a.test:22 localhost *.b.test")
        assert [one["verdict"] for one in found.values()] == ["partly", "allow", "deny", "deny", "unlisted"]
        assert not send(box, op="judge", value="@absent")["ok"] and not send(box, op="judge", value=" ")["ok"]
        assert send(box, op="judge", value=" ".join(f"h{n}.test" for n in range(40)))["unjudged"] == 8


def test_rules_come_back_in_their_canonical_spelling(box):
    typed = {"HTTPS://Web.Test.:8443/": "web.test:8443", "bücher.test": "xn--bcher-kva.test", ".a.test:1-9": ".a.test:1-9",
             "[2001:DB8::]/32:443": "[2001:db8::]/32:443", "::ffff:192.0.2.1": "192.0.2.1", "*:22": "*:22", "a*.b.test": "a*.b.test"}
    (box.home / "groups.json").write_text(json.dumps({"groups": {"own": ["a.test", "*.b.test"]}}))
    with box.jail("--name", "dev", "--config", "~/groups.json"):
        for rules in (typed, typed.values()):
            assert list(judge(box, " ".join(rules))) == list(typed.values())
        assert list(judge(box, "@own")) == ["a.test", "*.b.test"]


def test_an_answer_with_an_id_goes_to_no_later_question(box, origin):
    with box.jail("--name", "dev", "--ask") as jail:
        connect_and_await_question(box, jail, origin, "a.test")
        [first] = send(box, op="status")["questions"]
        assert 0 < first["ms_left"] <= 60000
        assert send(box, op="answer", host="a.test", value="no", id=first["id"])["ok"]
        wire = connect_and_await_question(box, jail, origin, "a.test")
        assert "has ended" in send(box, op="answer", host="a.test", value="once", id=first["id"])["error"]
        [second] = send(box, op="status")["questions"]
        assert send(box, op="answer", host="a.test", value="once", id=second["id"])["ok"] and wire.response().status == 200
