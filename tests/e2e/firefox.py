"""Drives headless Firefox through Marionette, on loopback, with the methods of browser.Browser.

Its window cannot be as narrow as a phone, so each page is shown in a frame of the size asked for.
"""
import base64
import json
import os
import pathlib
import shutil
import socket
import subprocess
import tempfile
import time

PATIENCE = 120  # seconds
PREFERENCES = {
    "marionette.port": 0,  # any that is free
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.provider.mozilla.updateURL": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "general.smoothScroll": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue006", "Shift": "\ue008", "Control": "\ue009",
        "Escape": "\ue00c", "End": "\ue010", "Home": "\ue011", "ArrowLeft": "\ue012",
        "ArrowUp": "\ue013", "ArrowRight": "\ue014", "ArrowDown": "\ue015"}
NOTE_ERRORS = """window.errors = [],
    addEventListener("error", (event) => window.errors.push(event.message)),
    addEventListener("unhandledrejection", (event) => window.errors.push(`${event.reason}`))"""


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.folder = pathlib.Path(self.profile.name)
        (self.folder / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            [find_firefox(), "--headless", "--marionette", "--no-remote", "--profile", self.folder],
            env={**os.environ, "HOME": str(self.folder), "MOZ_HEADLESS_WIDTH": "1500",
                 "MOZ_HEADLESS_HEIGHT": "1200"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.connection = socket.create_connection(("127.0.0.1", self.wait_for_port()), PATIENCE)
        self.replies = self.connection.makefile("rb")
        self.receive()  # its greeting
        self.call("WebDriver:NewSession", capabilities={})
        self.call("WebDriver:SetWindowRect", width=1500, height=1200)

    def wait_for_port(self):
        note = self.folder / "MarionetteActivePort"
        deadline = time.monotonic() + PATIENCE
        while not (note.exists() and note.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise ConnectionError("Firefox has quit or hangs")
            time.sleep(0.1)
        return int(note.read_text())

    def close(self):
        try:
            self.call("Marionette:Quit", flags=["eForceQuit"])
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.replies.close()
            self.connection.close()
            self.profile.cleanup()

    def receive(self):
        length = b"".join(iter(lambda: self.replies.read(1).strip(b":"), b""))
        return json.loads(self.replies.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self.connection.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(f"{command}: {error['message']}")
        return result

    def evaluate(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return ({expression})")["value"]

    @property
    def errors(self):
        """Those since the page loaded. One before that leaves it hidden, and open_report fails."""
        return self.evaluate("window.errors")

    def settle(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def enter_frame(self, width, height):
        self.call("WebDriver:SwitchToFrame")
        self.evaluate(f"""Object.assign(document.querySelector("iframe"),
                                        {{width: {width}, height: {height}}}).offsetWidth""")
        self.call("WebDriver:SwitchToFrame", id=0)

    def open_report(self, page, dark=False, width=1440, height=1100):
        host = page.with_name("frame.html")
        host.write_text(f"""<!DOCTYPE html><body style="margin: 0">
            <iframe src="{page.name}" width={width} height={height}
                    style="border: 0; color-scheme: {'dark' if dark else 'light'}"></iframe>""")
        self.call("WebDriver:Navigate", url=host.resolve().as_uri())
        self.enter_frame(width, height)
        self.evaluate(NOTE_ERRORS)
        self.evaluate("window.focus()")
        self.evaluate("""new Promise(function wait(done) {
            document.getElementById("main")?.hidden ? setTimeout(wait, 20, done) : done() })""")
        self.settle()

    def resize(self, width, height):
        self.enter_frame(width, height)
        self.settle()
        self.settle()

    def act(self, kind, *actions):
        self.call("WebDriver:PerformActions",
                  actions=[{"type": kind, "id": kind, "actions": list(actions)}])

    def click(self, x, y):
        self.drag(x, y, x)

    def drag(self, x, y, to_x):
        self.act("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)},
                 {"type": "pointerDown", "button": 0},
                 {"type": "pointerMove", "x": round(to_x), "y": round(y)},
                 {"type": "pointerUp", "button": 0})
        self.call("WebDriver:ReleaseActions")  # so that two clicks are never a double click
        self.settle()

    def wheel(self, x, y, pixels, control=False):
        if control:
            self.act("key", {"type": "keyDown", "value": KEYS["Control"]})
        self.act("wheel", {"type": "scroll", "x": round(x), "y": round(y), "deltaX": 0,
                           "deltaY": pixels})
        self.call("WebDriver:ReleaseActions")
        self.settle()

    def press(self, *keys, shift=False):
        held = [{"type": "keyDown", "value": KEYS["Shift"]}] if shift else []
        self.act("key", *held, *({"type": kind, "value": KEYS.get(key, key)}
                                 for key in keys for kind in ("keyDown", "keyUp")))
        self.call("WebDriver:ReleaseActions")
        self.settle()

    def screenshot(self, path):
        picture = self.call("WebDriver:TakeScreenshot", full=False)["value"]
        path.write_bytes(base64.b64decode(picture))
