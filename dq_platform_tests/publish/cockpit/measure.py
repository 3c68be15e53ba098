"""Prints the figures of docs/cockpit.md: `python -m dq_platform_tests.publish.cockpit.measure`."""

import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from dq_platform.cycle.outputs import refresh_cockpit
from dq_platform_tests.publish.cockpit.lakes import store_year
from dq_platform_tests.support.clock import DAY, moment
from dq_platform_tests.support.estate import Estate

TRIES = 5


def writing_seconds(estate, path, *, is_changed):
    if is_changed:
        path.unlink(missing_ok=True)
    wall, processor = time.perf_counter(), time.process_time()
    with estate.building() as builder:
        refresh_cockpit(builder, path, moment(60 * DAY))
    return time.perf_counter() - wall, time.process_time() - processor


def opening_seconds(browser, address):
    with browser.new_page() as page:
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable")
        started = time.perf_counter()
        page.goto(address)
        page.wait_for_selector("[aria-busy]", state="detached")
        page.evaluate("() => new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        wall = time.perf_counter() - started
        metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
        return wall, metrics["ProcessTime"]


def main(estate):
    store_year(estate, runs=1_000_000)
    path = estate.folder / "cockpit.html"
    for is_changed in (True, False):
        wall, processor = min(writing_seconds(estate, path, is_changed=is_changed) for _ in range(TRIES))
        print(f"write, inputs changed={is_changed}: {wall:.2f} s, {processor:.2f} s of processor time")
    print(f"size: {path.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for view in ("now", "trends", "rules", "runs"):
            address = f"{path.as_uri()}#view={view}&days=365"
            wall, processor = min(opening_seconds(browser, address) for _ in range(TRIES))
            print(f"open {view}: {wall:.2f} s, {processor:.2f} s of processor time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Estate(Path(folder)))
