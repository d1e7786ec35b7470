"""How soon a run shows in Chromium, and how smoothly it plays: `python .../timing.py RUN...`."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

FRAMES_PER_S = """async () => {
  const started = performance.now(), from = viewer.clock.tick;
  let frames = 0;
  for (; performance.now() < started + 10000; frames++) await new Promise(requestAnimationFrame);
  return viewer.clock.tick > from ? frames / 10 : 0;
}"""


def timed(browser, run):
    """Seconds from the command to the first full picture, and then frames a second."""
    page, started = browser.new_page(viewport={"width": 1280, "height": 800}), time.perf_counter()
    command = [Path(sys.executable).with_name("vectwin"), "view", run, "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            page.goto(re.search(r"http://\S+", server.stderr.readline()).group())
            page.wait_for_selector(".pane[aria-busy=false]")
            return time.perf_counter() - started, page.evaluate(FRAMES_PER_S)
        finally:
            page.close()
            server.kill()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for folder in sys.argv[1:]:
            opened_s, frames = zip(*(timed(chromium, folder) for _ in range(3)), strict=True)
            print(f"{folder}: opens in {median(opened_s):.1f} s, {median(frames):.0f} frames/s")
