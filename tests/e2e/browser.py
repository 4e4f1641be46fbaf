"""Headless Chromium, run by the test user."""
import contextlib
import itertools

from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

from world import wait_for

PORT = 9515
browser_numbers = itertools.count()


class Browser(webdriver.Remote):
    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)

    def await_text(self, selector, text):
        wait_for(lambda: any(text in found for found in self.texts(selector)), f"{text} in {selector}")

    def rows(self, section):
        """The cells of a card's table, with each run of white space as one space."""
        return self.execute_script("""return [...document.querySelectorAll(arguments[0] + ' tbody tr')].filter(row => row.checkVisibility())
            .map(row => [...row.cells].map(cell => cell.innerText.trim().replace(/\\s+/g, ' ')))""", section)

    def button(self, selector, label):
        """Waits until it takes clicks."""
        return wait_for(lambda: self.execute_script("""return [...document.querySelectorAll(arguments[0] + ' button')]
            .find(e => e.innerText === arguments[1] && e.checkVisibility() && e.ariaDisabled !== 'true')""", selector, label), label)

    def press(self, *keys):
        ActionChains(self, duration=0).send_keys(*keys).perform()

    def centre(self, element):
        return self.execute_script("const r = arguments[0].getBoundingClientRect(); return [r.x + r.width / 2, r.y + r.height / 2]", element)

    def devtools(self, command, **parameters):
        return self.execute("devtools", {"cmd": command, "params": parameters})["value"]

    def point(self, x, y):
        self.devtools("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click_at(self, x, y, number=1):
        """On whatever is there, as a hand does. `number` is 2 for the second click of a double click."""
        self.point(x, y)
        for kind in ("mousePressed", "mouseReleased"):
            self.devtools("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=number)

    def resize(self, width, height):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def sticking_out(self):
        """The elements that reach beyond the window's sides, or beyond their card."""
        return self.execute_script("""return [...document.querySelectorAll('body *')].filter(e => {
            const own = e.getBoundingClientRect(), frame = (e.parentElement.closest('.card, #questions') ?? document.body).getBoundingClientRect();
            return own.width && !e.parentElement.closest('.badge, h1') && (own.left < frame.left || own.right > frame.right + 1);
        }).map(e => e.outerHTML.slice(0, 80))""")

    def load(self, url):
        """Also when only the part after # differs."""
        self.get("about:blank")
        self.get(url)
        self.one("main:not([hidden])")

    def report(self, box, options="", run=None):
        box.prepare(f"sandy-net report -o report.html {options}")
        self.load(f"file://{box.work}/report.html" + {None: "", "all": "#all"}.get(run, f"#run={run}"))

    def reset(self):
        """No test may leave an error of the script or a breach of the page's policy."""
        self.get("about:blank")
        self.point(0, 0)
        self.resize(1280, 900)
        self.prefer("light")
        assert [entry for entry in self.get_log("browser") if entry["source"] != "network"] == []


@contextlib.contextmanager
def open_browser(world):
    folder = world.folder(f"browser{next(browser_numbers)}")
    driver = world.serve(["chromedriver", f"--port={PORT}"], ("127.0.0.1", PORT), folder)
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--window-size=1280,1000", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(option)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    browser = Browser(f"http://127.0.0.1:{PORT}", options=options)
    browser.command_executor._commands["devtools"] = ("POST", "/session/$sessionId/goog/cdp/execute")
    try:
        browser.reset()
        yield browser
    finally:
        browser.quit()
        driver.terminate()
        driver.wait()
