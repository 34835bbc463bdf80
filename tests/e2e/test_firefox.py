"""The report and the sweep's page in headless Firefox."""
import unittest

from firefox import Firefox, find_firefox
from pages import InEveryBrowser, PageTest, browser, click, text


def setUpModule():
    if not find_firefox():
        raise unittest.SkipTest("there is no Firefox on PATH")
    browser.start(Firefox())


def tearDownModule():
    browser.close()


class InFirefox(InEveryBrowser, PageTest):
    def test_the_theme(self):
        self.open("graph.dot")
        self.assertEqual(text("#verdict strong"), "10 cycles")
        click("#theme")
        self.assertEqual(browser.evaluate("getComputedStyle(document.body).backgroundColor"),
                         "rgb(13, 17, 23)")
