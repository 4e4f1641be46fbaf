"""log --ocsf against the published schema, which scripts/test installs into build/ocsf."""
import functools
import json
import random
import sys
from datetime import datetime

import pytest

from test_levels import SOURCE
from test_log import HOSTILE
from test_log_runs import write_log

VERSION = "1.7.0"


@functools.cache
def published():
    import jsonschema
    sys.path.append(str(SOURCE / "build/ocsf"))
    import ocsf_json_schema
    schema = ocsf_json_schema.get_ocsf_schema(version=VERSION)
    as_json_schema = ocsf_json_schema.OcsfJsonSchemaEmbedded(schema)

    @functools.cache
    def validator(name, profiles):
        return jsonschema.Draft202012Validator(as_json_schema.get_class_schema(class_name=name, profiles=list(profiles)))

    return schema, validator


def faults_of(event):
    """What JSON Schema finds, and what it cannot: captions that differ from their numbers, and deprecated attributes."""
    schema, validator = published()
    name, definition = next((name, one) for name, one in schema["classes"].items() if one["uid"] == event["class_uid"])
    faults = [f"{list(fault.path)}: {fault.message[:200]}" for fault in validator(name, tuple(event["metadata"]["profiles"])).iter_errors(event)]
    for key, value in event.items():
        attribute = definition["attributes"].get(key, {})
        caption = attribute.get("enum", {}).get(str(value), {}).get("caption")
        if "sibling" in attribute and value != 99 and event.get(attribute["sibling"]) != caption:
            faults.append(f"{key} {value} is called {caption}")
    if event["type_uid"] != 100 * event["class_uid"] + event["activity_id"] or event["metadata"]["version"] != VERSION:
        faults.append("wrong type or version")
    return faults + list(deprecated_in(event, definition))


def deprecated_in(value, definition):
    for key, inner in value.items():
        attribute = definition["attributes"].get(key, {})
        if "@deprecated" in attribute:
            yield f"{key} is deprecated"
        if isinstance(inner, dict) and "object_type" in attribute:
            yield from deprecated_in(inner, published()[0]["objects"][attribute["object_type"]])


def events(box, *options):
    output = box.prepare(" ".join(["sandy-net log --ocsf", *options]))
    found = [json.loads(line) for line in output.splitlines()]
    assert output.isascii() and [(event, faults) for event in found if (faults := faults_of(event))] == []
    return found


def test_a_real_run(box, web, origins_trusted):
    box.run("--name", "probe", "--allow", "web.test", "--inspect", "--deny-request", "PUT web.test/**", "-c", """
        curl -s https://web.test/hello; curl -s -X PUT https://web.test/x; curl -s http://denied.test; getent hosts other.test
        touch /usr/planted; unshare -U true; exit 3""")
    found, log = events(box), box.whole_log()
    assert [event["metadata"]["uid"] for event in found] == [record["hash"] for record in log]
    assert [event["time"] for event in found] == [round(1000 * datetime.fromisoformat(record["ts"]).timestamp()) for record in log]
    assert {(event["device"]["name"], event["actor"]["session"]["uid"], event["actor"]["user"]["name"]) for event in found} == {
        ("probe", log[0]["run"], log[0]["user"])}
    by_type = {event["type_name"]: event for event in found}

    refused = by_type["Network Activity: Refuse"]
    assert (refused["dst_endpoint"], refused["action"], refused["unmapped"]["fix"], refused["actor"]["process"]["file"]["path"]) == (
        {"hostname": "denied.test", "port": 80}, "Denied", "--allow denied.test", "/usr/bin/curl")
    closed = box.log(kind="net", op="close")[-1]
    assert by_type["Network Activity: Close"]["traffic"] == {"bytes_out": closed["bytes_up"], "bytes_in": closed["bytes_down"]}
    assert by_type["Network Activity: Open"]["dst_endpoint"] == {"hostname": "web.test", "ip": closed["addr"], "port": 443}
    get, put = by_type["HTTP Activity: Get"], by_type["HTTP Activity: Put"]
    assert (get["http_request"]["url"]["path"], get["http_response"]["code"]) == ("/hello", 200)
    assert (get["disposition"], put["disposition"]) == ("Allowed", "Blocked")
    assert by_type["DNS Activity: Query"]["query"]["hostname"] == "other.test"
    assert [event["file"]["path"] for event in found if event["class_uid"] == 1001 and event["action"] == "Denied"] == ["/usr/planted"]
    assert by_type["Kernel Activity: Invoke"]["kernel"]["system_call"] == "unshare"
    assert by_type["Application Lifecycle: Start"]["unmapped"]["policy"] == log[0]["policy"]
    assert (by_type["Application Lifecycle: Stop"]["status"], by_type["Application Lifecycle: Stop"]["status_code"]) == ("Failure", "3")
    assert events(box, "--denied") == [event for event in found if event["unmapped"].get("verdict") == "deny"]


def test_programs_changes_and_reads(box):
    box.prepare("echo text >old")
    box.ok("--record", "args,reads", "-c", "cp old 'new one'; rm old; true")
    found = events(box, "--kind exec,change,read")
    shell, copy = [event for event in found if event["type_name"] == "Process Activity: Launch"][:2]
    assert (copy["process"]["cmd_line"], copy["process"]["working_directory"]) == ("/usr/bin/cp old 'new one'", str(box.work))
    assert copy["actor"]["process"] == copy["process"]["parent_process"] == {"pid": shell["process"]["pid"]}
    assert {(event["activity_name"], event["file"]["name"], event["actor"]["process"]["name"]) for event in found if "file" in event} == {
        ("Read", "old", "cp"), ("Create", "new one", "cp"), ("Delete", "old", "rm")}


def test_the_traffic_of_a_long_connection_adds_up(box):
    where = {"host": "a.test", "port": 443}
    log = write_log(box, {"kind": "progress", **where, "open_up": 70000, "open_down": 5},
                    {"kind": "net", "verdict": "allow", "op": "close", **where,
                     "bytes_up": 70010, "bytes_down": 25, "open_up": 70000, "open_down": 5})
    during, closed = events(box, log)
    assert (during["activity_name"], during["traffic"]) == ("Traffic", {"bytes_out": 70000, "bytes_in": 5})
    assert (closed["traffic"], closed["cumulative_traffic"]) == ({"bytes_out": 10, "bytes_in": 20}, {"bytes_out": 70010, "bytes_in": 25})


def test_following(box):
    follower = box.spawn(["sandy-net", "log", "--follow", "--ocsf", "--kind", "policy"])
    with box.shell("--name", "live"):
        box.prepare("sandy-net allow new.test")
        event = json.loads(follower.stdout.readline())
    assert (event["entity"]["name"], event["device"]["name"], faults_of(event)) == ("new.test", "live", [])


def test_any_record_gives_a_valid_event(box):
    """Fields come and go at random, as they do in counted records, and hold what a workload or an editor could put there."""
    texts = [HOSTILE, "", "/usr/bin/x", "a/", "::1", "203.0.113.1", "\\xff\"", "\U0001f600", 7, None, [], {"a": 1}]
    numbers = [0, 1, 443, 70000, 2 ** 40, 2 ** 70, -1, 1.5, "x", None]
    values = {
        "verdict": ["allow", "deny", "would-deny", "error", "new"], "method": ["GET", "PATCH", "PROPFIND", "get"],
        "op": ["start", "end", "open", "close", "create", "change", "write", "remove", "rename", "link", "chmod", "connect", "lost", HOSTILE],
        "reason": ["held", "unconfined", "denied"],
        **dict.fromkeys(["run", "host", "addr", "parent", "path", "rule", "detail", "fix", "exe"], texts),
        **dict.fromkeys(["args", "cwd", "chain", "name", "command", "user"], texts),
        **dict.fromkeys(["port", "status", "pid", "ppid", "bytes_up", "bytes_down", "open_up", "ms", "count", "seq", "call"], numbers)}
    kinds = ["run", "net", "dns", "http", "file", "policy", "syscall", "exec", "change", "read", "progress", "later"]
    choose = random.Random(1)
    made_up = [{"kind": kind, **{key: choose.choice(options) for key, options in values.items() if choose.random() < share}}
               for kind in kinds for share in (0, *[0.3, 0.9] * 12)]
    found = events(box, write_log(box, *made_up))
    assert len(found) == len(made_up) and {event["class_uid"] for event in found} == {0, 1001, 1003, 1007, 3004, 4001, 4002, 4003, 6002, 6008}


@pytest.mark.parametrize("damage", [
    {"activity_name": "Close"}, {"device": {}}, {"dst_endpoint": {"ip": "x"}}, {"surplus": 1}, {"proxy": {"name": "x"}}])
def test_a_wrong_event_is_noticed(box, damage):
    event, = events(box, write_log(box, {"kind": "net", "verdict": "allow", "op": "open", "host": "a.test"}))
    assert faults_of({**event, **damage})
