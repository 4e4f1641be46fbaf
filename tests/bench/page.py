"""The page with a million records, in Chromium: scripts/bench page"""
import os
import subprocess
import sys
import time
from pathlib import Path

from stage import ROUNDS, cpu_seconds, report
from world import wait_for

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "e2e"))

# Milliseconds from an action until the frame after it.
TIME_ACTION = """
const [action, done] = arguments, began = performance.now();
const finish = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
if (action.startsWith('#')) {
  addEventListener('hashchange', finish, {once: true});
  location.hash = action;
} else {
  Object.assign(document.querySelector('#search'), {value: action}).dispatchEvent(new Event('input'));
  finish();
}"""


def run_id(number):
    return f"{number:08x}" * 2


def seconds(action):
    began = time.monotonic()
    action()
    return time.monotonic() - began


def await_text(browser, selector, text):
    """Without the tests' deadline, which a loaded machine can miss."""
    deadline = time.monotonic() + 300
    while not any(text in found for found in browser.texts(selector)):
        assert time.monotonic() < deadline, text
        time.sleep(0.05)


def measure_report(stage, browser):
    yield "write the report", seconds(lambda: stage.run("sandy-net", "report", "-o", "../report.html", "../long.log"))
    yield "open the report", seconds(lambda: browser.load(f"file://{stage.home}/report.html"))
    for name, action in (("search it", "host49 curl"), ("open a run in it", f"#run={run_id(99)}")):
        yield name, browser.execute_async_script(TIME_ACTION, action) / 1000


def measure_ui(stage, browser, peaks):
    def open_run(number):
        browser.execute_script("location.hash = arguments[0]", f"#run={run_id(number)}")
        await_text(browser, "#scope", "10,000 from")

    server = stage.start("sandy-net", "ui", "../long.log")
    url = server.stdout.readline().strip()
    first = seconds(lambda: browser.load(url))
    yield "ui: first view", first
    yield "ui: all read and verified", first + seconds(lambda: await_text(browser, "#warnings", "verified"))
    yield "ui: its CPU time for that", cpu_seconds(server)
    yield "ui: open a recent run", seconds(lambda: open_run(99))
    browser.execute_script("location.hash = '#all'")
    wait_for(lambda: "1,000,000" in browser.texts("#scope")[0], "all runs")
    yield "ui: open the oldest run", seconds(lambda: open_run(0))
    peaks.append(int(Path(f"/proc/{server.pid}/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024)
    server.terminate()
    server.wait()


def page(stage):
    from browser import open_browser  # here, so that the other measures can run without Selenium
    subprocess.run([sys.executable, HERE / "long_log.py", stage.home / "long.log", "1000000"], check=True)
    samples, peaks = {"log --verify": []}, []
    with open_browser(stage.world) as browser:
        for _ in range(min(ROUNDS, 3)):
            samples["log --verify"].append(seconds(lambda: stage.run("sandy-net", "log", "--verify", "../long.log")))
            for name, value in (*measure_report(stage, browser), *measure_ui(stage, browser, peaks)):
                samples.setdefault(name, []).append(value)
    report("The page with a million records", "s", samples)
    report("Its size", "MiB", {"the report": [os.path.getsize(stage.home / "report.html") / 2**20], "peak memory of ui": peaks})
