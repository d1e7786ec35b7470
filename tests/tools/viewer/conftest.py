import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import checked

expect.set_options(timeout=60_000)

EVENTFUL = {
    "duration": 45.0,
    "dispatch": "cover",
    "jobs.interval_s": 60.0,
    "jobs.detour_cost_per_s": 0.01,
}


@pytest.fixture(scope="session")
def runs(helsinki, tmp_path_factory):
    """Two rivals, each in many parts, whose ends fall on no second. One has an outage."""
    outage = checked({"events.outages": [{"rsu": 0, "start_s": 30, "end_s": 40}]})
    folders = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vectwin.bridge.recording.parquet.PART_BYTES", 20_000)
        for policy, more in (("greedy", outage), ("random", {})):
            folders.append(claim(tmp_path_factory.mktemp("runs") / f"[{policy}]", ""))
            run_scenario(helsinki.changed(EVENTFUL | more | {"offload": policy}), folders[-1])
    return folders


@pytest.fixture
def address_of():
    def read(process):
        for line in process.stderr:
            if found := re.search(r"http://\S+", line):
                return found.group()
        raise AssertionError("it ended without an address")

    return read


@pytest.fixture
def serve(launch, address_of):
    return lambda *folders: address_of(launch("view", *folders))


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu"]  # or it emulates one, which is slower than drawing without
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens an address. The test fails on a console error, or on a request to anywhere else."""
    faults, contexts = [], []

    def open_page(address, at_s=None, **options):
        contexts.append(
            chromium.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        )
        page, ours = contexts[-1].new_page(), (address, "data:")
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked.url))
        page.goto(address + ("" if at_s is None else f"#t={at_s}"))
        expect(page.locator(".pane").last).to_have_attribute("aria-busy", "false")
        return page

    yield open_page
    seen = list(faults)  # closing a page breaks off its requests
    for context in contexts:
        context.close()
    assert not seen
