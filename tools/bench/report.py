#!/usr/bin/env python3
"""Measures the HTML report of a large run in headless Chromium, and prints a Markdown table.

Frame times are CPU times of the page's main thread. There is no GPU, so they include the pixels.
"""
import argparse
import json
import pathlib
import subprocess
import tempfile

from browser import Browser
from measure import cpu_seconds

RUN = ["eytzinger", "-m", "takehome", "-p", "queries=8448", "--scheduler", "list"]
FRAMES = 40

# Each frame, a small turn of the wheel pans the view, one way and then the other.
PAN = """(async () => {
  for (let frame = 0; frame < %d; frame++) {
    const event = new WheelEvent("wheel", {deltaX: frame %% 2 ? 7 : -7, cancelable: true});
    document.getElementById("timeline").dispatchEvent(event);
    await new Promise(requestAnimationFrame);
  }
})()""" % FRAMES


def thread_seconds(browser: Browser) -> float:
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return float(next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime"))


def measure_page(browser: Browser, page: pathlib.Path) -> None:
    browser.call("Performance.enable")
    browser.open_report(page)
    print(f"| CPU to open it | {thread_seconds(browser):.2f} s |")
    for zoom in 1, 8, 64, 512:
        began = thread_seconds(browser)
        browser.evaluate(PAN)
        spent = 1000 * (thread_seconds(browser) - began) / FRAMES
        print(f"| A frame at {zoom}× zoom | {spent:.1f} ms |")
        browser.press(*"+++")
    if browser.errors:
        raise SystemExit(f"the page failed: {browser.errors}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vliw", default="build/vliw")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        page = pathlib.Path(folder, "report.html")
        began = cpu_seconds()
        result = json.loads(
            subprocess.check_output([args.vliw, "report", *RUN, "--json", "-o", str(page)]))
        spent = cpu_seconds() - began
        operations = sum(engine["ops"] for engine in result["engines"].values())
        print(f"| Report of {operations:,} operations | |\n|---|--:|")
        print(f"| CPU to compile, run and write it | {spent:.2f} s |")
        print(f"| Size | {page.stat().st_size / 1e6:.1f} MB |")
        browser = Browser()
        try:
            measure_page(browser, page)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
