"""Headless Chromium, run by the test user."""
import contextlib

from selenium import webdriver
from selenium.webdriver.common.by import By

from world import wait_for

PORT = 9515


class Browser(webdriver.Remote):
    def all(self, selector):
        return self.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return wait_for(lambda: self.all(selector), selector)[0]

    def texts(self, selector):
        return self.execute_script("return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)

    def await_text(self, selector, text):
        wait_for(lambda: any(text in found for found in self.texts(selector)), f"{text} in {selector}")

    def button(self, selector, label):
        self.await_text(f"{selector} button", label)
        return next(button for button in self.all(f"{selector} button") if button.text == label)


@contextlib.contextmanager
def open_browser(world):
    folder = world.folder("browser")
    driver = world.serve(["chromedriver", f"--port={PORT}"], ("127.0.0.1", PORT), folder)
    options = webdriver.ChromeOptions()
    for option in ("--headless", "--no-sandbox", "--window-size=1280,1000", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(option)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    browser = Browser(f"http://127.0.0.1:{PORT}", options=options)
    try:
        yield browser
    finally:
        browser.quit()
        driver.terminate()
