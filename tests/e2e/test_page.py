"""What the page of `report` and `ui` shows, in Chromium."""
import re

import pytest
from selenium.webdriver.common.keys import Keys

from page_server import connection, denial, made_run, run_id, save, started
from test_log import FETCH, HOSTILE
from wire import via_socks

WHAT = "#records td.what"
LONG = "long" * 15

INSTALL = [
    started(2, 0, "/usr/bin/npm"), started(3, 2, "/usr/bin/sh"), started(3, 2, "/usr/bin/node", op="replace", path="install.js"),
    started(4, 3, "/usr/bin/curl"), denial("evil.test", pid=4, exe="/usr/bin/curl", chain="npm > sh > node install.js > curl"),
    *connection("npm.test", 2048, 3 << 20, pid=2, exe="/usr/bin/npm"),
    *[started(pid, 2, "/usr/bin/cc") for pid in (5, 6, 7)], {"kind": "exec", "verdict": "allow", "exe": "/usr/bin/as", "count": 900},
    {"kind": "change", "verdict": "allow", "op": "create", "path": "/p/new.c", "exe": "/usr/bin/cc"},
    {"kind": "change", "verdict": "allow", "op": "remove", "path": "/p/cache", "count": 300},
    {"kind": "file", "verdict": "deny", "op": "write", "path": "/p/it's/.envrc", "reason": "held"},
    {"kind": "syscall", "verdict": "error", "op": "unshare", "reason": "namespace", "fix": "--allow-namespaces"},
    {"kind": "run", "op": "exec", "exe": "git", "call": 1}, started(8, 0, "/usr/bin/git", call=1),
    started(8, 0, "/usr/bin/git", call=1, verdict="deny", args="push", reason="denied", rule="git push"),
]
TWO_RUNS = made_run(1, *INSTALL, level="standard") + made_run(2, denial("evil.test"), *connection("npm.test"), within=run_id(1))


def process_tree(browser):
    return browser.execute_script("return [...document.querySelectorAll('.process')].map(e => e.dataset.depth + ' ' + e.lastChild.innerText)")


def test_a_report_of_real_runs(box, web, browser):
    box.ok("--name", "first", "--allow", "web.test", "-c",
           f"curl -sd 'some data' http://web.test/hello; {FETCH.format('tracker.test')}; touch /usr/planted; true")
    box.run("--name", "second", "--", "false")
    browser.report(box)
    assert "Every chain is intact" in browser.texts("#warnings")[0] and browser.texts("#summary h2") == ["2 attempts were blocked"]
    second, first = browser.rows("#runs")
    assert second[0].startswith("second ") and second[1:3] == ["false", f"project {box.home}/"] and second[4:7] == ["exit 1", "0", "0"]
    assert first[0].startswith("first ") and first[4:7] == ["exit 0", "2", "1"] and re.match(r"\d{4}-\d\d-\d\d \d\d:", first[3])

    browser.one("#runs tr:last-child .badge").click()
    browser.await_text("#run h2", "first")
    assert browser.texts("#denials .subject") == ["tracker.test:80", "/usr/planted"]
    assert browser.texts("#denials .copyable code") == [record["fix"] for record in box.log(verdict="deny")]
    [close] = box.log(op="close")
    assert browser.rows("#hosts")[0][:4] == ["web.test:80", f"{close['bytes_up']} B", f"{close['bytes_down']} B", "1"]
    assert all(any(bar.size["height"] for bar in browser.all(f".bars.{lane} span[title]")) for lane in ("connections", "denied"))
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.mark.release_only
def test_real_programs_files_calls_and_delegated_runs(box, web, browser):
    box.prepare("mkdir .vscode; echo 1 >.vscode/a.json")
    with box.shell("--delegate", "--allow", "web.test") as shell:
        assert shell.can(f"touch made; env sh -c '{FETCH.format('web.test')}; true'")
        assert shell.can(f"sandy-net run --name helper --deny web.test -c '{FETCH.format('web.test')}; true'")
        box.prepare(f"sandy-net exec --allow web.test -- sh -c '{FETCH.format('web.test')}; true'")
        browser.report(box, run=box.log()[0]["run"])
        assert "in this run itself" in browser.texts("#summary")[0] and "delegated had 1 denial" in browser.texts("#summary")[0]
        assert shell.can("echo 2 >.vscode/a.json")
    browser.report(box, run=box.log()[0]["run"])
    assert [line for line in process_tree(browser) if "sandy-net" not in line] == [
        "0 dash", "1 touch", "1 env", "2 dash", "3 curl→ web.test", "0 dashcall 1", "1 curl→ web.test"]
    assert ["created", "made", "touch"] in browser.rows("#changes")
    assert [[call[0], call[1], call[4]] for call in browser.rows("#calls")] == [["call 1", "sh", "1"]]
    assert "+2" in box.prepare(browser.texts("#denials .copyable code")[0])
    box.prepare(browser.texts("#held .copyable code")[0])
    assert (box.work / ".vscode/a.json").read_text() == "2\n"

    browser.one("#runs .badge").click()
    browser.await_text("#run h2", "helper")
    assert "Delegated by" in browser.texts("#facts")[0] and browser.texts("#denials .subject") == ["web.test:80"]
    assert process_tree(browser) == ["0 dash", "1 curl✕ web.test"]


def test_one_run(box, browser):
    browser.report(box, save(box, TWO_RUNS), run_id(1))
    assert process_tree(browser) == [
        "0 npm→ npm.test", "1 sh", "2 node install.js", "3 curl✕ evil.test", "1 cc×3",
        "0 as×900counted only", "0 gitcall 1", "0 git pushrefusedcall 1"]
    assert browser.rows("#hosts") == [["npm.test:443", "2.0 KiB", "3.0 MiB", "1", "npm"]]
    assert browser.rows("#changes") == [["created", "new.c", "cc"], ["removed", "cache300 files in it", ""]]
    assert browser.texts("#held .copyable code") == ["sandy-net apply '/p/it'\\''s/.envrc'"]
    network, command, _ = browser.rows("#denials")
    assert network[2:] == ["npm › sh › node install.js › curl", "--allow evil.test Copy"]
    assert command[0].startswith("run /usr/bin/git push") and "call 1" in command[2] and command[3] == "No option overrides the rule git push"
    assert browser.texts("#failures .copyable code") == ["--allow-namespaces"]
    [call] = browser.rows("#calls")
    assert call[:2] == ["call 1", "git"] and call[3] == "1"
    assert browser.texts("#runs h2") == ["Delegated runs"] and [row[0] for row in browser.rows("#runs")] == ["↳ jail2 00000002 delegated by jail1"]

    browser.one("#processes button").click()
    assert len(browser.rows("#processes")) == 4
    browser.press("/", "evil")
    assert browser.texts(".process b") == ["npm", "sh", "node", "curl"]
    assert browser.texts("#hosts .aside") == ["The search matches 0 of 1."]


@pytest.mark.release_only
def test_runs_are_told_apart_everywhere(box, browser):
    lines = [made_run(number, denial("a.test"), *connection("b.test"), name="same", ends=False).splitlines(True) for number in (1, 2)]
    browser.report(box, save(box, "".join(line for pair in zip(*lines) for line in pair)))
    for section in ("#runs", "#denials", "#hosts", "#records", "#warnings"):
        badges = browser.execute_script(
            "return [...document.querySelectorAll(arguments[0] + ' .badge')].map(e => [e.innerText, getComputedStyle(e).borderLeftColor])", section)
        colours = {" ".join(name.split()): colour for name, colour in badges}
        assert sorted(colours) == ["same 00000001", "same 00000002"] and len({colour for _, colour in badges}) == len(set(colours.values())) == 2


@pytest.mark.release_only
def test_a_filter_is_stated_and_is_no_all_clear(box, browser):
    log = save(box, made_run(1, denial("a.test"), *connection("b.test")) + made_run(2, *connection("b.test")))

    def shown(options, run="all"):
        browser.report(box, options, run)
        return "\n".join(browser.texts("#summary > *")), " ".join(browser.texts("#scope")[0].split()), bool(browser.all("#summary .allow"))

    summary, scope, is_green = shown(f"{log} --host 'b.*' --kind net")
    assert summary == "Nothing was blocked among the records that match the filter\nThe filter leaves out 1 denial." and not is_green
    assert "Filter --host 'b.*' --kind net Range all time Records 4 of 9" in scope
    assert browser.texts("#denials .aside") == ["None among the records that match the filter."]
    assert "The runs that it delegated had 1 denial" in shown(f"{save(box, TWO_RUNS, 'two.log')} --run {run_id(1)}", None)[0]
    assert "leaves out 1 denial of this run" in shown(f"{log} --host b.test", run_id(1))[0]

    for options, period in (("--since 2030-01-01", "from 2030-01-01 00:00:00 UTC"),
                            ("--since 2026-09-22 --until 2026-09-20", "from 2026-09-22 00:00:00 until 2026-09-20 00:00:00 UTC")):
        summary, scope, is_green = shown(f"{log} {options}")
        assert summary.startswith("No records match the filter") and "the log has 9 records, with 1 denial, from 2026-09-21" in summary
        assert f"Filter {options} Range {period}" in scope
        assert not is_green and not browser.texts("#warnings li") and not browser.one("#totals").is_displayed()

    assert shown(save(box, "", "empty.log"))[0].startswith("No records\nThe log has none")
    assert shown("")[0].startswith("No records\nNo log was found")
    assert "--jail jail2" in shown(f"{log} --jail jail2", None)[1] and "jail2" in browser.texts("#run h2")[0]
    assert shown(save(box, made_run(1, *connection("b.test")), "clean.log"))[::2] == ("Nothing was blocked", True)
    assert shown(save(box, made_run(1, level="unconfined"), "open.log"))[::2] == ("No denial is recorded, but see the warnings", False)


def test_gaps_and_unenforced_runs_come_first(box, browser):
    browser.report(box, save(box, made_run(1) + made_run(3, denial("a.test", verdict="would-deny"), level="permissive")))
    damage, unenforced = browser.texts("#warnings li")
    assert "run number 2 is missing" in damage and "was permissive" in unenforced
    assert browser.texts("#summary h2") == ["1 attempt would have been blocked"]
    assert browser.one("#warnings").location["y"] < browser.one("#totals").location["y"]
    assert "is an audit log" in box.outside("sandy-net report -o made.log").stderr


def test_what_the_workload_chose_stays_text(box, browser):
    with box.jail() as jail:
        via_socks(jail, HOSTILE.replace("/", ""), 80)
    box.run("--", "touch", "/usr/<!--<script>")
    box.run("--inspect", "--allow-request", "POST web.test", "--", "curl", "-g", "http://web.test/</script><img/src=x>@SCRIPT@")
    browser.report(box)
    shown = "\n".join(browser.texts(WHAT))
    assert all(part in shown for part in ("<img src=x onerror=alert(1)>", "<!--<script>", "</script><img/src=x>@SCRIPT@", "\\xe2\\x80\\xae"))
    assert not browser.all("img")

    fields = ("host", "path", "exe", "args", "chain", "fix", "detail", "rule", "reason", "op", "call")
    for text in (HOSTILE, "\u202e" * 2000):  # the second is cut, among its escapes
        events = [{**dict.fromkeys(fields[kind != "net":], text), "kind": kind, "verdict": verdict, "pid": 2}
                  for kind in ("exec", "net", "change", "read") for verdict in ("allow", "deny", "error")]
        log = save(box, made_run(1, *events[:None if text == HOSTILE else 3], name=text, project=text, command=text, user=text, within=text))
        for run in ("all", None):
            browser.report(box, log, run)
            shown = browser.texts("main")[0] + browser.title
            assert not browser.all("img") and "\u202e" not in shown and "\x1b" not in shown and "\\xe2\\x80\\xae" in shown


@pytest.mark.release_only
def test_the_keyboard_reaches_a_run_and_copies_its_fix(box, browser):
    browser.report(box, save(box, TWO_RUNS), "all")
    browser.press("j", "j", "k", Keys.ENTER)
    browser.await_text("#run h2", "jail1")
    for _ in range(5):
        browser.press(Keys.TAB)
        if browser.switch_to.active_element.get_attribute("aria-label") == "Copy --allow evil.test":
            break
    assert browser.switch_to.active_element.value_of_css_property("outline-style") == "solid"
    browser.press(Keys.ENTER)
    browser.await_text("#toast", "Copied --allow evil.test")
    browser.press("/")
    browser.switch_to.active_element.send_keys(Keys.CONTROL, "v")
    assert browser.one("#search").get_attribute("value") == "--allow evil.test"

    browser.press(Keys.ESCAPE, "u")
    browser.one("#back[hidden]")
    assert browser.switch_to.active_element.text.startswith("jail1")
    browser.press("/", "TEST jail2")
    assert browser.texts(WHAT) == ["npm.test:443", "npm.test:443", "evil.test:443"]
    browser.one("#verdict").send_keys("d")
    assert browser.texts(WHAT) == ["evil.test:443"]


# Each text's contrast with the colours under it, as WCAG defines that.
CONTRASTS = """
const paint = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
const luminance = (colours) => {
  for (paint.fillStyle of colours) paint.fillRect(0, 0, 1, 1);
  const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(v => v <= 10 ? v / 3294 : ((v / 255 + .055) / 1.055) ** 2.4);
  return .2126 * r + .7152 * g + .0722 * b + .05;
};
return [...document.querySelectorAll('body *')].filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.data?.trim())).map(e => {
  const under = [];
  for (let at = e; at; at = at.parentElement) under.unshift(getComputedStyle(at).backgroundColor);
  return [luminance(under), luminance([...under, getComputedStyle(e).color]), e.innerText];
});"""


@pytest.mark.release_only
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_can_be_read(box, browser, scheme):
    browser.prefer(scheme)
    for run in ("all", run_id(1)):
        browser.report(box, save(box, TWO_RUNS + made_run(4, level="permissive", ends=False)), run)
        measured = browser.execute_script(CONTRASTS)
        assert len(measured) > 100 and all((text > ground) == (scheme == "dark") for ground, text, _ in measured)
        assert [words for ground, text, words in measured if max(ground / text, text / ground) < 4.5] == []


@pytest.mark.release_only
def test_narrow_windows(box, browser):
    long = [denial(f"{LONG}.{LONG}.test", exe=f"/{LONG}", detail=LONG * 2), *connection(f"{LONG}.{LONG}.test", 1 << 40, exe=f"/{LONG}"),
            *[started(pid + 1, pid, f"/{LONG}", args=LONG) for pid in range(20, 40)],
            {"kind": "change", "verdict": "allow", "op": "change", "path": f"/{LONG}/{LONG}", "exe": f"/{LONG}"}]
    log = save(box, made_run(1, *INSTALL, *long, name=LONG, project=f"/{LONG}/{LONG}", command=LONG) + made_run(3, within=run_id(1)))
    for run in ("all", run_id(1)):
        browser.report(box, log, run)
        for width in (390, 600, 900, 1200):
            browser.resize(width, 800)
            assert browser.sticking_out() == [], width


def test_a_flood_hides_neither_a_denial_nor_bytes(box, browser):
    flood = [{"kind": "file", "verdict": "deny", "op": "create", "path": f"/usr/{number}", "count": 2} for number in range(10100)]
    hosts = [record for number in range(600) for record in connection(f"h{number}.test", 1024)]
    browser.report(box, save(box, made_run(1, *flood, denial("late.test"), *hosts)))
    assert browser.texts("#denials .subject")[0] == "late.test:443" and browser.texts("#summary h2") == ["20,201 attempts were blocked"]
    assert "19,200 more did not fit" in browser.texts("#denials .aside")[0] and "were sent 100.0 KiB" in browser.texts("#hosts .aside")[0]
    assert browser.execute_script("return document.querySelectorAll('tr').length") < 100
    browser.button("#hosts", "Show more").click()
    assert len(browser.rows("#hosts")) == 210
