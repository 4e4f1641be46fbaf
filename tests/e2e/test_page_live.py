"""Steering jails from the page of `ui`, in Chromium."""
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from box import finish
from page_server import connection, denial, made_run, save
from test_control import connect_and_await_question, questions, verdicts
from test_long_runs import suspend
from wire import tunnel
from world import wait_for

pytestmark = pytest.mark.release_only  # test_page_server.py and test_judge.py have the same paths in C

QUESTION = "#question-list li"


def open_jail(box, browser, server, name):
    [start] = [record for record in box.log(op="start") if record["name"] == name]
    browser.load(f"{server.url}#run={start['run']}")
    browser.await_text("#controls label", f"Rule for {name}")


def send_rule(browser, rule, label):
    browser.one("#rule").clear()
    browser.one("#rule").send_keys(rule)
    browser.button("#controls", label).click()
    return wait_for(lambda: "Asking" not in (text := " ".join(browser.texts("#outcome")[0].split())) and text, "the outcome")


def places(browser):
    return browser.execute_script(f"return [...document.querySelectorAll('{QUESTION}')].map(e => e.getBoundingClientRect().toJSON())")


def test_an_answer_goes_only_to_the_question_under_the_pointer(box, browser, ui, origin):
    with box.jail("--ask") as jail:
        wires = {host: connect_and_await_question(box, jail, origin, host) for host in ("a.test", "b.test")}
        browser.load(ui().url)
        spot = browser.centre(browser.button(f"{QUESTION}:first-child", "Allow once"))
        before = places(browser)
        assert "a.test" in browser.texts(QUESTION)[0]
        browser.click_at(*spot)
        browser.click_at(*spot, number=2)
        assert wires["a.test"].response().status == 200

        # Long after the answer, and with a further question, nothing has moved.
        connect_and_await_question(box, jail, origin, "c.test")
        browser.await_text(f"{QUESTION}:nth-child(3)", "c.test")
        wait_for(lambda: int(browser.texts(f"{QUESTION}:nth-child(3) .countdown")[0].split()[0]) <= 56, "time to pass")
        assert places(browser)[:2] == before and "Answered: allow once" in browser.texts(QUESTION)[0]
        browser.click_at(*spot)
        assert questions(box) == ["b.test", "c.test"] and len(box.log(op="answer")) == 1

        # Once the pointer has left, the rows move up. A click in that very moment does nothing.
        browser.execute_script("""new MutationObserver(() => document.querySelector('#question-list button').click())
            .observe(document.querySelector('#question-list'), {childList: true})""")
        browser.point(1, 1)
        wait_for(lambda: len(places(browser)) == 2, "the answered row to go")
        browser.button(f"{QUESTION}:first-child", "Refuse").click()
        assert wires["b.test"].response().status == 403
        assert [(record["host"], record["detail"]) for record in box.log(op="answer")] == [("a.test", "once"), ("b.test", "no")]


def test_a_question_is_seen_wherever_the_user_is(box, browser, ui, origin, dns):
    dns.addresses["b.test"] = ["10.1.2.3"]
    browser.resize(390, 700)
    with box.jail("--ask", "--name", "one") as one, box.jail("--ask", "--name", "two") as two:
        browser.load(ui(save(box, made_run(1, *[denial(f"h{number}.test") for number in range(30)]))).url)
        browser.execute_script("scrollTo(0, 1500)")
        page = browser.current_window_handle
        browser.switch_to.new_window("tab")
        wires = [jail.connect() for jail in (one, two)]
        for wire in wires:
            wire.sendall(f"CONNECT b.test:{origin.port} HTTP/1.1\r\n\r\n".encode())

        def title():
            return next((tab["title"] for tab in browser.devtools("Target.getTargets")["targetInfos"] if tab["title"].startswith("(2) ")), "")

        first = wait_for(title, "the title of the hidden tab")
        assert f" s: allow b.test:{origin.port} in " in first
        wait_for(lambda: int(title().split()[1]) < int(first.split()[1]), "the countdown")
        browser.close()
        browser.switch_to.window(page)

        assert browser.execute_script("return scrollY") == 1500 and browser.sticking_out() == []
        assert all(0 <= place["top"] and place["bottom"] <= 700 for place in places(browser))
        names = [text.split()[0] for text in browser.texts(QUESTION)]
        assert sorted(names) == ["one", "two"] and all(text.endswith(" s left") for text in browser.texts(".countdown"))

        browser.press("q", Keys.TAB, Keys.TAB)
        wait_for(lambda: browser.press(Keys.ENTER, Keys.ENTER) or box.log(op="answer"), "the row to take keys, now that it is seen")
        browser.await_text("#answer-warnings", "the address guard refuses it: 10.1.2.3")
        assert wires[["one", "two"].index(names[0])].response().status == 403 and len(box.log(op="answer")) == 1
        box.prepare(f"sandy-net ask --jail {names[1]} b.test no")
        browser.await_text(QUESTION, "No longer waiting")
        assert browser.title == "sandy-net"


def test_a_rule_gets_the_verdict_as_it_now_is(box, browser, ui, origin, dns):
    dns.addresses["inside.test"] = ["10.1.2.3"]
    with box.jail("--name", "steered", "--deny", "*.no.test") as jail, box.jail("--name", "other") as other:
        assert verdicts(jail, origin, "web.test") == [403]
        open_jail(box, browser, ui(), "steered")
        browser.button("#denials", "Allow now…").click()
        browser.press(Keys.ENTER)
        browser.await_text("#outcome", "Nothing was changed")
        browser.click_at(*browser.centre(browser.button("#controls", "Deny")), number=2)
        assert verdicts(jail, origin, "web.test") == [403]
        browser.button("#controls", "Allow").click()
        browser.await_text("#outcome .pill.allow", "allowed")
        assert verdicts(jail, origin, "web.test") + verdicts(other, origin, "web.test") == [200, 403]

        assert "refused a.no.test (exactly this name, on any port): the deny rule '*.no.test'" in send_rule(browser, "a.no.test", "Allow")
        assert "refused inside.test" in send_rule(browser, "inside.test", "Allow")
        assert browser.texts("#outcome .copyable code") == ["--allow-private inside.test"]
        assert "refused web.test" in send_rule(browser, "web.test", "Deny")
        assert verdicts(jail, origin, "a.no.test", "inside.test", "web.test") == [403] * 3

        outcome = send_rule(browser, "HTTPS://Nx.Test:8443/ api,test", "Allow")
        assert "Added 3 allow rules to steered" in outcome and "allowed, but unreachable nx.test:8443 (exactly this name, on port 8443" in outcome
        assert "api (exactly this name, which has no dot" in outcome
        for rule, error in (("web.test/path", "bad rule 'web.test/path'"), ("ok.test *.com", "too wide"), ("@absent", "no group"), (" ", "no rule")):
            outcome = send_rule(browser, rule, "Allow")
            assert outcome.startswith("Error: ") and error in outcome
        assert verdicts(jail, origin, "ok.test") == [403]


def test_a_suspended_jail_is_steered_and_stopped(box, browser, ui):
    sleeper = box.start("--name", "sleeper", "--audit-log", "~/elsewhere.log", "-c", "echo ready; exec sleep 60")
    sleeper.stdout.readline()
    suspend(sleeper)
    browser.load(ui().url)
    browser.await_text("#runs", "suspended")
    browser.one("#runs .badge").click()
    browser.await_text("#records", "start")
    outcome = send_rule(browser, "A.test.", "Allow")
    assert "apply once it resumes" in outcome and "verdict unknown a.test" in outcome
    browser.button("#controls", "Stop the jail").click()
    assert "Stop sleeper" in browser.switch_to.alert.text
    browser.switch_to.alert.accept()
    assert finish(sleeper).returncode == 128 + signal.SIGTERM
    browser.await_text("#run h2", "exit 143")
    assert not browser.one("#controls").is_displayed()


def test_a_page_without_its_server_is_stale(box, browser, ui, origin):
    with box.jail("--ask", "--name", "dev") as jail:
        connect_and_await_question(box, jail, origin, "a.test")
        server = ui()
        open_jail(box, browser, server, "dev")
        browser.button(QUESTION, "Allow once")
        assert browser.texts("#state") == ["Live"] and browser.texts("#warnings .pill") == ["verified"]
        server.process.send_signal(signal.SIGSTOP)
        browser.await_text("#state", "Stale")
        server.process.send_signal(signal.SIGCONT)
        browser.await_text("#state", "Live")

        server.stop()
        browser.await_text("#state", "Stale")
        since = browser.texts("#stale b")[0]
        assert since.startswith("Stale since 20") and browser.title.startswith(f"Stale since {since[-13:-1]}")
        assert "was running" in browser.texts("#run h2")[0] and not browser.texts("#warnings .pill") and not browser.one("#do-allow").is_enabled()
        assert browser.texts(".countdown") == ["May no longer be waiting"] and not browser.all(f"{QUESTION} [aria-disabled=false]")
        ui("--port", str(server.parts.port))
        browser.await_text("#stale", "Another sandy-net ui has this port")
        assert browser.texts("#stale b") == [since]
        browser.one("#back").click()
        browser.await_text("#summary", "This cannot be loaded now")


def test_an_edit_shows_and_counts_stay_right(box, browser, ui):
    browser.load(ui(save(box, made_run(1, denial("a.test"), denial("b.test"), *connection("c.test")))).url)
    assert browser.texts("#warnings .pill") == ["verified"] and browser.texts("#totals dd")[:2] == ["2", "1"]
    box.prepare("sed -i /b.test/d made.log")
    browser.await_text("#warnings", "record 3 is missing")
    assert browser.texts("#warnings .pill") == ["damage", "damage"]
    assert "made.log was replaced after it had been read" in browser.texts("#warnings")[0]
    assert browser.texts("#totals dd")[:2] == ["1", "1"] and browser.texts("#denials .subject") == ["a.test:443"]


def test_an_open_upload_counts(box, browser, ui, origin):
    with box.jail("--allow", "web.test", "--name", "dev") as jail:
        client, server = tunnel(jail, origin)
        for _ in range(389):  # 3.0 MiB, with or without the last 64 KiB, which need not be logged yet
            client.sendall(bytes(8 << 10))
            server.take(8 << 10)
        open_jail(box, browser, ui(), "dev")
        browser.await_text("#totals", "3.0 MiB")
        assert browser.rows("#hosts")[0][1:4] == ["3.0 MiB", "0 B", "1 1 open"]
        client.close()
        server.close()
        wait_for(lambda: browser.rows("#hosts")[0][3] == "1", "the end of the connection")
        assert browser.rows("#hosts")[0][1] == "3.0 MiB" and browser.texts("#totals dd")[2] == "3.0 MiB"


def test_rows_keep_their_places_under_the_pointer(box, browser, ui):
    browser.load(ui(save(box, made_run(1, denial("a.test")))).url)
    x, y = browser.centre(browser.one("#runs .badge"))
    browser.point(x, y)
    with open(box.work / "made.log", "a") as log:
        log.write(made_run(2))

    def names_while_aiming():
        browser.point(x, y + 1)
        browser.point(x, y)
        return browser.texts("#runs .badge b")

    assert wait_for(lambda: len(names := names_while_aiming()) == 2 and names, "the second run") == ["jail1", "jail2"]
    browser.point(1, 1)
    wait_for(lambda: browser.texts("#runs .badge b") == ["jail2", "jail1"], "the newest to come first")


def test_a_jail_of_an_earlier_release(box, browser, ui, origin, old):
    with box.jail("--ask", "--name", "dev", env=old.env) as jail:
        wire = connect_and_await_question(box, jail, origin, "a.test")
        browser.load(f"{ui().url}#run={box.log()[0]['run']}")
        browser.button(QUESTION, "For this run").click()
        assert wire.response().status == 200
        outcome = send_rule(browser, "B.test", "Allow")
        assert "Added 1 allow rule to dev, but it gave no verdict" in outcome and "verdict unknown b.test" in outcome
        assert browser.texts("#processes .aside")[0].startswith("No program is recorded.")


def test_questions_about_commands(box, browser, ui):
    browser.resize(390, 700)
    run = box.start("--ask", "--deny-command", "id", "-c", f"id -u; id '<img src=x>' {'long ' * 300}")
    browser.load(ui().url)
    browser.await_text(QUESTION, "wants to run")
    assert browser.texts(f"{QUESTION} button") == ["Allow once", "For this run", "Refuse"] and "id -u" in browser.title
    browser.button(QUESTION, "Allow once").click()
    assert run.stdout.readline() == f"{box.world.uid}\n"
    browser.await_text(f"{QUESTION}.waiting", "scroll to read them all")
    assert "'<img src=x>'" in browser.texts(f"{QUESTION}.waiting")[0] and not browser.all("img") and browser.sticking_out() == []
    browser.button(f"{QUESTION}.waiting", "Refuse").click()
    assert finish(run).returncode == 126
    browser.await_text("#denials .subject", "/usr/bin/id")
