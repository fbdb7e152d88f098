"""Playwright drives only its own build of Firefox, so Marionette drives the system's."""

import os
import shlex
import shutil
import sys

import pytest
from marionette_driver import Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

from tests.paths import ROOT
from tests.studio.restartable import Restartable
from tests.studio.test_browser import COIN, TEA

pytestmark = pytest.mark.slow


class Firefox(Marionette):
    def until(self, condition):
        passing = NoSuchElementException, StaleElementException
        return Wait(self, timeout=180, interval=0.2, ignored_exceptions=passing).until(lambda _: condition())

    def find(self, selector, text=""):
        """Once the page has settled and shows it."""
        script = """return document.body?.ariaBusy === "false" && [...document.querySelectorAll(arguments[0])]
            .find((each) => each.checkVisibility() && each.textContent.includes(arguments[1]))"""
        return self.until(lambda: self.execute_script(script, [selector, text]))

    def click(self, selector, text=""):
        self.until(lambda: self.find(selector, text).click() or True)

    def save(self, button, name):
        self.click(button)
        self.find("#saving input").clear()
        self.find("#saving input").send_keys(name + Keys.ENTER)
        self.find("#message", f"{name}.")


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr")) and not os.environ.get("CI"):
        pytest.skip("firefox-esr is not on PATH")
    prefs = {
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
        "ui.prefersReducedMotion": 1,
        "dom.ipc.processPrelaunch.enabled": False,
    }
    driver = Firefox(
        bin=program,
        port=0,
        headless=True,
        prefs=prefs,
        workspace=str(tmp_path),
        gecko_log=str(tmp_path),
        startup_timeout=180,
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1366, height=768)
        yield driver
    finally:
        driver.cleanup()


def test_the_main_route_a_reload_a_second_tab_and_a_restart(firefox, copy, tmp_path):
    system = shlex.join([sys.executable, "-S", str(ROOT / "examples" / "vending.py")])
    with Restartable(copy("vending.rpoo"), "--sut", system) as studio:
        firefox.navigate(studio.address)
        for label in (COIN, TEA):
            firefox.find("#search").send_keys(label + Keys.ENTER)
        firefox.click("[data-panel=purpose]")
        firefox.click("[aria-label='Keep serve(tea)']")
        firefox.click("[data-panel=tests]")
        firefox.click("#generate")
        firefox.find("#graph .centre", "PASS in 3")
        firefox.click("#select")
        firefox.click("#suite-job a")
        suite = tmp_path / "vending.json"
        firefox.until(lambda: suite.exists() and "serve(tea)" in suite.read_text())
        firefox.click("[data-panel=run]")
        firefox.click("#run-cases")
        firefox.find("#verdicts h2 .verdict", "PASS")
        firefox.click("[data-panel=hand]")
        firefox.click("#start-test")
        firefox.click("#instruction button", "coin()")
        firefox.click("[data-panel=play]")

        firefox.refresh()
        firefox.find("#length", "2 events")
        first, second = firefox.current_window_handle, firefox.open(type="tab")["handle"]
        firefox.switch_to_window(second)
        firefox.navigate(studio.address)
        firefox.find("#length", "0 events")
        firefox.switch_to_window(first)

        studio.restart()
        firefox.save("#save-scenario", "kept")
        assert (tmp_path / "kept.scenario").read_text() == f"{COIN}\n{TEA}\n"
        firefox.click("[data-panel=hand]")
        firefox.save("#save-recording", "begun")
        assert "user:machine.coin()" in (tmp_path / "begun.trace").read_text()
        firefox.click("[data-panel=run]")
        firefox.find("#verdicts h2 .verdict", "PASS")
