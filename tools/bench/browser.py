"""Drives headless Chromium through its DevTools protocol, over pipes, for tests and benchmarks."""
import base64
import json
import os
import pathlib
import select
import shutil
import subprocess
import tempfile
from typing import Any

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--hide-scrollbars",
         "--disable-dev-shm-usage", "--disable-smooth-scrolling", "--remote-debugging-pipe"]
PATIENCE = 120  # seconds
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}
CONTROL, SHIFT = 2, 8


def find_chromium() -> str:
    for name in ("chromium", "chromium-browser", "google-chrome"):
        if path := shutil.which(name):
            return path
    raise FileNotFoundError("there is no chromium on PATH")


class Browser:
    """One tab. It notes every request that the page makes, and every error that it reports."""

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = FLAGS + [f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # it refuses to start as root otherwise
        # Chromium reads from descriptor 3 and writes to 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", find_chromium(),
             *flags], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.process.stdin and self.process.stdout
        self.commands, self.replies = self.process.stdin, self.process.stdout
        self.unread = b""
        self.last_id = 0
        self.loaded = False
        self.session: dict[str, str] = {}
        self.requests: list[str] = []
        self.errors: list[Any] = []
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self) -> None:
        self.commands.close()  # which tells it to quit
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.replies.close()
            self.profile.cleanup()

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            ready = select.select([self.replies], [], [], PATIENCE)[0]
            chunk = os.read(self.replies.fileno(), 1 << 20) if ready else b""
            if not chunk:
                raise ConnectionError("Chromium has quit or hangs")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        event = message.get("method")
        if event == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif event in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"):
            self.errors.append(message["params"])
        self.loaded |= event == "Page.loadEventFired"
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        request = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(request).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, awaitPromise=True,
                          returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"].get("description"))
        return reply["result"].get("value")

    def settle(self) -> None:
        """Wait until what is pending has been drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def open_report(self, page: pathlib.Path, dark: bool = False, width: int = 1440,
                    height: int = 1100, scale: float = 1, touch: bool = False) -> None:
        """Open a report or a sweep's page. With `touch`, as a phone does."""
        self.call("Emulation.setTouchEmulationEnabled", enabled=touch)
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=touch)
        self.call("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}])
        self.requests, self.errors, self.loaded = [], [], False
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.loaded:
            self.receive()
        while not self.errors and self.evaluate("document.getElementById('main')?.hidden"):
            self.settle()
        self.settle()

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.settle()

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def click(self, x: float, y: float) -> None:
        self.drag(x, y, x)

    def drag(self, x: float, y: float, to_x: float) -> None:
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", to_x, y, button="left")
        self.mouse("mouseReleased", to_x, y, button="left", clickCount=1)
        self.settle()

    def wheel(self, x: float, y: float, pixels: float, control: bool = False) -> None:
        self.mouse("mouseWheel", x, y, deltaX=0, deltaY=pixels, modifiers=CONTROL * control)
        self.settle()

    def touch(self, *fingers: tuple[float, float, float, float]) -> None:
        """Each finger goes from one point to another, (x, y, to_x, to_y), and then all lift."""
        steps = 6 if any(finger[:2] != finger[2:] for finger in fingers) else 0
        for step in range(steps + 1):
            part = step / max(steps, 1)
            points = [{"id": i, "x": x + part * (to_x - x), "y": y + part * (to_y - y)}
                      for i, (x, y, to_x, to_y) in enumerate(fingers)]
            self.call("Input.dispatchTouchEvent", type="touchMove" if step else "touchStart",
                      touchPoints=points)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def press(self, *keys: str, shift: bool = False) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, modifiers=SHIFT * shift,
                          text=text if kind == "keyDown" else "",
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def screenshot(self, path: pathlib.Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
