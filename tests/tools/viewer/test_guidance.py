"""The page and the report of a guided run, against its tables."""

import polars as pl
import pytest
from playwright.sync_api import expect

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.report.writing import write_report
from vectwin.tools.runs.result import Result
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import checked

GUIDED = {"dispatch": "service", "duration": 45, "events.outages": {"rsu": 1, "start_s": 25}}
COLOUR_AT = """at => {
    const canvas = document.querySelector(".pane canvas");
    const [left, top] = viewer.panes[0].camera.toScreen(at);
    return [...canvas.getContext("2d").getImageData(left, top, 1, 1).data.slice(0, 3)];
}"""
FRAME = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def run(helsinki, tmp_path_factory):
    folder = claim(tmp_path_factory.mktemp("guided"), "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vectwin.tools.runs.run.fit_value_tables", lambda scenario: b"")
        patch.setattr("vectwin.bridge.recording.parquet.PART_BYTES", 20_000)
        run_scenario(helsinki.changed(checked(GUIDED)), folder)
    return Result(folder)


def test_the_page_shows_a_street_go_dark_and_why_a_vehicle_turned(run, helsinki, serve, visit):
    roads, (before, after) = helsinki.map.roads, (run.service.filter(slot=s) for s in (200, 300))
    darkened = (before["miss_rate"] < 0.19) & (after["miss_rate"] > 0.46)
    place = roads.middles[(roads.length_m * darkened.to_numpy()).argmax()].tolist()
    page, colours = visit(serve(run.folder), at_s=29), []
    page.evaluate("at => (c => (c.zoom(6), c.centre(...at)))(viewer.panes[0].camera)", place)
    for key in ("+", "ArrowRight", "s"):
        page.keyboard.press(key)
        page.evaluate(FRAME)
        colours.append(page.evaluate(COLOUR_AT, place))
    served, dark, plain = colours
    assert served in ([0xC2, 0xE2, 0xF5], [0xFD, 0xF0, 0xB8])
    assert dark == [0xEA, 0x6A, 0x58] != plain

    turned = run.reroutes.filter("accepted", slot=300, reason="outage").row(0, named=True)
    page.get_by_label("Find a vehicle or RSU").fill(turned["vehicle"])
    page.keyboard.press("Enter")
    expect(page.locator("#inspector")).to_contain_text("0:30 avoids an outage")
    expect(page.locator("#inspector")).to_contain_text(f", {abs(turned['saved_misses']):.0f} ")


def test_the_report_has_the_map_and_every_reroute_by_its_reason(run, tmp_path):
    write_report(run.folder, out=tmp_path)
    assert (tmp_path / "figures/service-map.png").exists()
    table, taken = pl.read_csv(tmp_path / "tables/reroutes.csv"), run.reroutes.filter("accepted")
    assert dict(table["reason", "reroutes"].rows()) == dict(taken["reason"].value_counts().rows())
    assert table["detour_s"].sum() == pytest.approx(run.summary["dispatch"]["detour_s"])
