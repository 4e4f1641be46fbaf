"""The page of `report` and `ui`, in Chromium."""
import http.client
import json
import re
import signal
from urllib.parse import urlsplit

import pytest
from selenium.webdriver.common.keys import Keys

from box import finish
from browser import open_browser
from test_log import FETCH, HOSTILE
from wire import via_connect, via_socks

WHAT = "#records tbody td:nth-child(6)"


@pytest.fixture(scope="module")
def chromium(world):
    with open_browser(world) as made:
        yield made


@pytest.fixture
def browser(chromium):
    chromium.get_log("browser")
    yield chromium
    chromium.get("about:blank")


@pytest.fixture
def ui(box, web):
    server = box.spawn(["sandy-net", "ui"])
    yield server.stdout.readline().strip()
    server.send_signal(signal.SIGTERM)
    assert finish(server).returncode == 0


def open_report(box, browser, options=""):
    box.prepare(f"sandy-net report -o report.html {options}")
    browser.get(f"file://{box.work}/report.html")


def test_report(box, web, browser):
    box.ok("--allow", "web.test", "-c", f"curl -sd 'some data' http://web.test/hello; {FETCH.format('tracker.test')}; touch /usr/planted; true")
    open_report(box, browser)
    assert "Every chain is intact" in browser.texts("#warnings")[0]
    assert browser.texts("#totals dd")[:2] == ["2", "1"] and browser.texts("#senders .name") == ["web.test:80"]
    assert browser.texts("#hosts td") == ["tracker.test:80", "1", "curl", "not-allowed"]
    assert browser.texts("#files td") == ["/usr/planted", "1", "touch", "read-only"]
    assert all(any(bar.size["height"] for bar in browser.all(f".bars .{verdict}")) for verdict in ("allow", "deny"))

    browser.one("body").send_keys("/")
    browser.switch_to.active_element.send_keys("TEST curl")
    assert browser.texts(WHAT) == ["tracker.test:80", "web.test:80", "web.test:80"]
    browser.switch_to.active_element.send_keys(Keys.TAB)
    browser.switch_to.active_element.send_keys("d")
    assert browser.texts(WHAT) == ["tracker.test:80"]
    assert browser.get_log("browser") == [] and browser.execute_script("return performance.getEntriesByType('resource')") == []

    open_report(box, browser, "--kind file")
    assert browser.texts(WHAT) == ["create /usr/planted"]


def test_a_blocked_host_shows_every_reason_and_program(box, web, browser):
    box.ok("-c", FETCH.format("web.test"))
    box.run("--deny", "web.test", "-c", f"{FETCH.format('web.test')}; cp /usr/bin/curl other; ./other -s http://web.test/")
    open_report(box, browser)
    assert browser.texts("#hosts td div") == ["curl", "other", "not-allowed", "denied"]
    box.run("-c", "for name in a b c; do mv other $name; ./$name -s http://web.test/; mv $name other; done")
    open_report(box, browser)
    assert browser.texts("#hosts td div")[:4] == ["curl", "other", "a", "and more"]


def test_gaps_and_unenforced_runs_come_first(box, web, browser):
    for level in ("standard", "standard", "permissive"):
        box.ok("--level", level, "--audit-log", "own.log", "-c", FETCH.format("web.test"))
    box.prepare("sed -i 4,6d own.log")
    open_report(box, browser, "own.log")
    damage, unenforced = browser.texts("#warnings li")
    assert "run number 2 is missing" in damage and "was permissive" in unenforced
    assert browser.one("#warnings").location["y"] < browser.one("#totals").location["y"]
    assert "is an audit log" in box.outside("sandy-net report -o own.log").stderr


def test_what_the_workload_chose_stays_text(box, browser):
    with box.jail() as jail:
        via_socks(jail, HOSTILE.replace("/", ""), 80)
    box.run("--", "touch", "/usr/<!--<script>")
    box.run("--inspect", "--allow-request", "POST web.test", "--", "curl", "-g", "http://web.test/</script><img/src=x>@SCRIPT@")
    open_report(box, browser)
    shown = "\n".join(browser.texts(WHAT))
    assert all(part in shown for part in ("<img src=x onerror=alert(1)>", "<!--<script>", "</script><img/src=x>@SCRIPT@", "\\xe2\\x80\\xae"))
    assert not browser.all("img") and browser.get_log("browser") == []


def test_answering_lets_a_held_connection_through(box, browser, ui):
    browser.get(ui)
    run = box.start("--ask", "--name", "asker", "--", "curl", "-fsS", "http://web.test/hello")
    browser.await_text("#questions li", "curl in asker wants to reach web.test:80")
    assert run.poll() is None
    browser.button("#questions", "Allow once").send_keys(Keys.ENTER)
    assert finish(run).stdout == "hello from web.test\n"
    browser.await_text(WHAT, "web.test:80")
    assert browser.get_log("browser") == []


def test_allow_deny_and_stop(box, browser, ui, origin):
    browser.get(ui)
    sleeper = box.start("--name", "sleeper", "--audit-log", "~/elsewhere.log", "sleep", "60", cwd=box.home / "project")
    browser.await_text(WHAT, "start")
    browser.button("#jails", "Stop").click()
    browser.switch_to.alert.accept()
    assert finish(sleeper).returncode == 128 + signal.SIGTERM
    with box.jail("--name", "steered") as jail:
        rule = browser.one("#jails input[aria-label$=steered]")
        rule.send_keys("web.test")
        for label, message, status in (("Allow", "now allows", 200), ("Deny", "now denies", 403)):
            browser.button("#jails", label).click()
            browser.await_text("#message", message)
            assert via_connect(jail, "web.test", origin.port)[1] == status
        rule.send_keys("/path")
        browser.button("#jails", "Allow").click()
        browser.await_text("#message", "bad rule")


def test_the_server_serves_only_its_own_page(box, ui):
    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(url.netloc, timeout=10)
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        return connection.getresponse()

    url = urlsplit(ui)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", ui)
    assert box.prepare(f"ss -Hltn sport = :{url.port}").split()[3::5] == [url.netloc]
    policy = ask(f"/?{url.query}").getheader("Content-Security-Policy")
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
    with box.jail("--name", "kept") as jail:
        stop = {"jail": "kept", "run": box.log()[0]["run"], "op": "stop"}
        for path, body in (("/", None), ("/view", None), ("/state", None), ("/order", stop)):
            refused = [ask(path, body), ask(f"{path}?token={'0' * 32}", body), ask(f"{path}?{url.query}", body, Host=f"rebound.test:{url.port}"),
                       ask(f"{path}?{url.query}", body, Origin="http://127.0.0.1:1"), ask(f"{path}?{url.query}", body, Origin="null")]
            assert [response.status for response in refused] == [403] * 5
        assert [ask(f"/order?{url.query}", {**stop, **change}).status for change in ({"op": "exec"}, {"run": "other"}, {"jail": "../x"})] == [400] * 3
        assert jail.process.poll() is None
        assert [ask(f"{path}?{url.query}").status for path in ("/", "/view", "/state")] == [200] * 3
        assert ask(f"/order?{url.query}", {**stop, "op": "allow", "value": "a.test"}).status == 200
