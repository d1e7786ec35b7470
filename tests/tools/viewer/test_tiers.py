"""The page of a run with classes and every place, against the run's table of steps."""

import polars as pl
import pytest
from playwright.sync_api import expect

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.result import Result
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.stages import STAGE, STAGES
from vectwin.twin.settings.parsing import checked

AT_S = 10
CHAIN = {
    "subtasks": [
        {"name": "<b>see", "gcycles": 0.2, "input_mbit": 1},
        {"name": "plan", "gcycles": 0.3, "result_mbit": 0.5},
    ],
    "edges": [{"from": "<b>see", "to": "plan", "mbit": 1}],
}
SYSTEM = {
    "offload": "random",
    "duration": 12,
    "tasks.rate_per_s": 0.4,
    "tasks.classes": [
        {"name": "<b>video", "result_mbit": 1, "deadline_s": 0.8},
        {"name": "route", "graph": CHAIN, "deadline_s": 2},
    ],
    **{f"{tier}.enabled": True for tier in ("backhaul", "cloud", "v2v")},
    "v2v.parked": 100,
}
SERVED = """item => [...item.querySelectorAll(".served")].map(
    ({ title, style }) => [title.split(":")[0], parseFloat(style.left), parseFloat(style.width)])"""


@pytest.fixture(scope="module")
def run(helsinki, tmp_path_factory):
    """In many parts, as a live run is."""
    folder = claim(tmp_path_factory.mktemp("tiers"), "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("vectwin.bridge.recording.parquet.PART_BYTES", 10_000)
        run_scenario(helsinki.changed(checked(SYSTEM)), folder)
    return Result(folder)


def recent_steps(run):
    """Of the tasks that have completed shortly before AT_S."""
    tasks = run.tasks.filter(pl.col("arrival_s").is_between(AT_S - 5, AT_S - 2), status="completed")
    steps = run.steps.with_columns(STAGE).drop_nulls("stage")
    return steps.join(tasks["task", "vehicle", "task_class", "deadline_s"], "task").sort("task")


def find(page, name):
    page.get_by_label("Find a vehicle or RSU").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#inspector h2")).to_contain_text(name)


def test_a_timeline_has_every_step_where_the_table_has_it(run, serve, visit):
    page, steps = visit(serve(run.folder), at_s=AT_S), recent_steps(run)
    chosen = steps.unique(["stage", "task_class"], keep="first", maintain_order=True)
    assert set(chosen["stage"]) == set(STAGES)
    for (task,), own in steps.join(chosen, "task", "semi").group_by("task"):
        find(page, own["vehicle"][0])
        item = page.get_by_title(f"Task {task}", exact=True).first
        kind, deadline_s = own["task_class", "deadline_s"].row(0)
        expect(item).to_contain_text(f"{kind}, due in {1000 * deadline_s:,.0f} ms")
        assert ("<b>see in " in item.inner_text()) == (kind == "route")
        drawn, own = sorted(item.evaluate(SERVED), key=lambda bar: bar[1]), own.sort("start_s")
        assert [name for name, *_ in drawn] == [STAGES[stage] for stage in own["stage"]]
        for (_, left, width), (start_s, end_s) in zip(
            drawn, own["start_s", "end_s"].rows(), strict=True
        ):
            expected = [100 * seconds / deadline_s for seconds in (start_s, end_s)]
            assert [left, left + width] == pytest.approx(expected, abs=0.01)
    expect(page.locator("b")).to_have_text(["vectwin"])


def test_an_export_shows_parked_lenders_and_the_new_links(run, call, visit, tmp_path):
    assert call("view", run.folder, "--export", "a.html").returncode == 0
    page = visit((tmp_path / "a.html").as_uri(), at_s=AT_S)
    before = page.locator("#panes").screenshot()
    for layer in ("parked", "sidelinks", "backhaul"):
        page.locator(f"[name={layer}]").uncheck()
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        before, after = page.locator("#panes").screenshot(), before
        assert before != after, layer

    lent = recent_steps(run).filter(pl.col("lender").str.starts_with("parked")).row(0, named=True)
    place = run.parked.filter(vehicle=lent["lender"])["x", "y"].row(0)
    find(page, lent["vehicle"])
    page.get_by_title(f"Task {lent['task']}", exact=True).get_by_text(lent["lender"]).first.click()
    expect(page.locator("#inspector h2")).to_have_text(f"Vehicle {lent['lender']}")
    item = page.get_by_title(f"Task {lent['task']}", exact=True)
    expect(item).to_contain_text(f"from {lent['vehicle']}")
    drawn_at = page.evaluate(
        "vehicle => viewer.panes[0].moment.locate({ vehicle })", lent["lender"]
    )
    assert drawn_at == page.evaluate("at => viewer.panes[0].camera.toScreen(at)", place)
