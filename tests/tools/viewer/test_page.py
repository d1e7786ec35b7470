"""The page in real Chromium, against what the runs' tables say."""

import io
import json
import re
import shutil
from pathlib import Path
from xml.sax.saxutils import quoteattr

import polars as pl
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from vectwin.bridge.recording.run_folder import claim
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import as_choices

HOSTILE = "</script><b>"


def table(run, name):
    return pl.read_parquet(sorted((run / name).iterdir()), glob=False)


def totals(completed, dropped):
    return f"{completed:,} completed ({completed / (completed + dropped):.1%}), {dropped:,} dropped"


def final_totals(run):
    tasks = json.loads((run / "summary.json").read_text())["tasks"]
    return totals(tasks["completed"], tasks["dropped"])


def measures(run, end_s):
    """Over the ten seconds before `end_s`, from each task's own arrival and delay."""
    ended_s = pl.col("arrival_s") + pl.col("delay_s")
    tasks = table(run, "tasks").filter(ended_s.round(6).is_between(end_s - 10, end_s, "right"))
    rsus = table(run, "rsus").filter((pl.col("slot") / 10).is_between(end_s - 10, end_s, "left"))
    completed = tasks.filter(status="completed")
    return {
        "completion": f"{len(completed) / len(tasks):.1%}",
        "delay": f"{1000 * completed['delay_s'].mean():.0f} ms",
        "energy": f"{tasks['energy_j'].mean():.2f} J",
        "density": f"{rsus['density'].mean():.1f}",
        "load": f"{(rsus['task_share'] + rsus['leased_share']).mean():.1%}",
    }


def pixel_of(page, x, y, pane=0):
    box = page.locator(".pane").nth(pane).bounding_box()
    left, top = page.evaluate("([i, at]) => viewer.panes[i].camera.toScreen(at)", [pane, [x, y]])
    return box["x"] + left, box["y"] + top


def picture(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    return Image.open(io.BytesIO(page.locator("#panes").screenshot())).convert("RGB")


def pixels_in(image, colour):
    counts = {found: count for count, found in image.getcolors(2**24)}
    return counts.get(ImageColor.getrgb(colour), 0)


def fact(page, name):
    return page.locator(f"#inspector dt:text-is('{name}') + dd")


def test_it_plays_pauses_and_scrubs_to_the_tables_numbers(runs, serve, visit):
    page = visit(serve(runs[0]), at_s=0)
    time = page.locator("#time")
    expect(time).to_have_text("0:00.0")
    page.get_by_label("Play").click()
    expect(time).not_to_have_text(re.compile(r"0:00\."))
    page.keyboard.press("Space")
    expect(page.get_by_label("Play")).to_be_visible()

    page.locator("#scrub").fill("140")
    for key in ("Shift+ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft", ".", ","):
        page.keyboard.press(key)
    expect(time).to_have_text("0:25.0")
    for name, value in measures(runs[0], 25).items():
        expect(page.locator(f"#{name} output")).to_have_text(value)
    so_far = table(runs[0], "slots").head(250).sum()
    expect(page.locator(".totals")).to_have_text(totals(*so_far["completed", "dropped"].row(0)))

    page.locator("#delay .plot").click()
    expect(time).to_have_text(re.compile(r"0:22\.[4-6]"))
    page.get_by_label("Speed").select_option("30")
    page.keyboard.press("ArrowUp")
    expect(page.get_by_label("Speed")).to_have_value("60")
    page.keyboard.press("Space")
    expect(time).to_have_text("0:45.0")
    expect(page.get_by_label("Play")).to_be_visible()
    expect(page.locator(".totals")).to_have_text(final_totals(runs[0]))


def test_a_click_on_a_vehicle_shows_its_queues_link_and_tasks(runs, serve, visit):
    tasks = table(runs[0], "tasks").filter(pl.col("slot").is_between(220, 250)).sort("task")
    late = tasks.filter(pl.col("slot") < 240, status="dropped_uplink")
    tracks = table(runs[0], "tracks").filter(pl.col("rsu").is_not_null(), slot=250)
    vehicle = tracks.join(late, on="vehicle", how="semi").sort("rate_bps").row(0, named=True)
    page = visit(serve(runs[0]), at_s=25)
    page.mouse.move(*pixel_of(page, vehicle["x"], vehicle["y"]))
    page.mouse.wheel(0, -800)
    expect(page.locator(".scale")).not_to_have_text("200 m")
    page.mouse.click(*pixel_of(page, vehicle["x"], vehicle["y"]))

    expect(page.locator("#inspector h2")).to_have_text(f"Vehicle {vehicle['vehicle']}")
    expect(fact(page, "Speed")).to_have_text(f"{3.6 * vehicle['speed_mps']:.0f} km/h")
    link = f"RSU {vehicle['rsu']}, {vehicle['rate_bps'] / 1e6:.1f} Mbit/s"
    expect(fact(page, "Link")).to_contain_text(link)
    expect(fact(page, "Compute queue")).to_have_text(f"{1e3 * vehicle['local_wait_s']:,.0f} ms")
    expect(fact(page, "Uplink queue")).to_have_text(f"{1e3 * vehicle['uplink_wait_s']:,.0f} ms")
    for task in tasks.filter(vehicle=vehicle["vehicle"]).iter_rows(named=True):
        item = page.get_by_title(f"Task {task['task']}", exact=True)
        expect(item).to_contain_text(f"{task['size_bits'] / 1e6:.1f} Mbit")
        ended = task["arrival_s"] + task["delay_s"] <= 25 + 1e-7
        expect(item).to_contain_text(f"{1e3 * task['delay_s']:,.0f} ms" if ended else "under way")
        is_late = ended and task["status"] == "dropped_uplink"
        assert ("Dropped: the upload had not finished" in item.inner_text()) == is_late

    fact(page, "Link").get_by_role("button").click()
    expect(page.locator("#inspector h2")).to_have_text(f"RSU {vehicle['rsu']}")
    second = table(runs[0], "rsus").filter(pl.col("slot") // 10 == 25, rsu=vehicle["rsu"]).mean()
    shares = "{:.1%} tasks, {:.1%} leased".format(*second["task_share", "leased_share"].row(0))
    expect(fact(page, "CPU")).to_have_text(shares)
    expect(fact(page, "Active queues")).to_have_text(f"{second['queues'].item():.1f}")
    page.keyboard.press("Escape")
    expect(page.locator("#inspector")).to_be_hidden()


def test_an_rsu_is_down_during_its_outage_only(runs, serve, visit):
    page = visit(serve(runs[0]), at_s=32)
    site = pl.read_parquet(runs[0] / "sites.parquet", glob=False).row(0, named=True)
    page.mouse.click(*pixel_of(page, site["x"], site["y"]))
    expect(fact(page, "State")).to_have_text("down")
    lost = table(runs[0], "tasks").filter(status="dropped_rsu_down")["task"].max()
    expect(page.get_by_title(f"Task {lost}", exact=True)).to_contain_text("its RSU was down")
    page.keyboard.press("End")
    expect(fact(page, "State")).to_be_hidden()


def test_each_layer_draws_and_the_heat_map_holds_every_drop(runs, serve, visit):
    reroute_slot = table(runs[0], "reroutes").filter("accepted")["slot"][0]
    page = visit(serve(runs[0]), at_s=reroute_slot / 10 + 2)
    before = picture(page)
    for box in page.locator("#legend input:checked").all()[::-1]:
        name = box.get_attribute("name")
        page.locator(f"[name={name}]").uncheck()
        after = picture(page)
        assert after.tobytes() != before.tobytes(), name
        before = after
    assert not pixels_in(before, "#70002b")
    page.keyboard.press("h")
    expect(page.locator("#legend")).to_contain_text("25 m square")
    assert pixels_in(picture(page), "#70002b")
    cells = pl.DataFrame(
        page.evaluate("""Object.fromEntries(
            Object.entries(viewer.runs[0].misses.cells).map(([name, it]) => [name, [...it]]))""")
    )
    dropped = table(runs[0], "tasks").filter(pl.col("status") > "completed")
    assert cells["misses"].sum() == len(dropped)
    at_second = dropped.with_columns(slot=(pl.col("slot") + 5) // 10 * 10)
    places = at_second.join(table(runs[0], "tracks"), on=["slot", "vehicle"])
    for axis, index in (("x", "column"), ("y", "row")):
        centre_m = 25 * ((cells[index] + 0.5) * cells["misses"]).sum() / len(dropped)
        assert abs(centre_m - places[axis].mean()) < 12


def test_two_runs_share_a_clock_and_a_camera(runs, serve, visit):
    page = visit(serve(*runs), at_s=20)
    for name in ("completion", "delay", "energy", "density", "load"):
        values = [measures(run, 20)[name] for run in runs]
        expect(page.locator(f"#{name} output")).to_have_text(values)
    before = pixel_of(page, 500, 500, pane=1)
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(340, 330)
    page.mouse.up()
    after = pixel_of(page, 500, 500, pane=1)
    assert (round(after[0] - before[0]), round(after[1] - before[1])) == (40, 30)
    expect(page.locator("#inspector")).to_be_hidden()
    page.keyboard.press("End")
    expect(page.locator(".totals")).to_have_text([final_totals(run) for run in runs])


def test_runs_with_different_slots_share_a_clock(helsinki, call, serve, visit, tmp_path):
    # The last slot of 0.7 s begins in one piece and ends in the next.
    common = {"offload": "full", "vehicles": 15, "duration": 20.3, "record.track_every_s": 0.005}
    slots_s, runs = (0.1 / 7, 0.7), [claim(tmp_path / name, "") for name in ("short", "long")]
    for slot_s, run in zip(slots_s, runs, strict=True):
        run_scenario(helsinki.changed(common | {"slot_s": slot_s}), run)
    assert call("view", *runs, "--export", "a.html").returncode == 0
    car = table(runs[1], "tracks").filter(slot=20).sort("speed_mps").row(-1, named=True)

    for address in (serve(*runs), (tmp_path / "a.html").as_uri()):
        page = visit(address, at_s=14)
        expect(page.locator('.pane[aria-busy="true"]')).to_have_count(0)
        for pane, (slot_s, run) in enumerate(zip(slots_s, runs, strict=True)):
            place = "([i, vehicle]) => viewer.panes[i].moment.locate({ vehicle })"
            on_screen = "([i, at]) => viewer.panes[i].camera.toScreen(at)"
            assert page.evaluate(place, [pane, car["vehicle"]]) == pytest.approx(
                page.evaluate(on_screen, [pane, [car["x"], car["y"]]]), abs=0.01
            )
            so_far = table(run, "slots").head(round(14 / slot_s)).sum()["completed", "dropped"]
            expect(page.locator(".totals").nth(pane)).to_have_text(totals(*so_far.row(0)))
        page.keyboard.press("End")
        expect(page.locator("#time")).to_have_text("0:20.3")
        expect(page.locator(".totals")).to_have_text([final_totals(run) for run in runs])


def test_an_export_opens_offline_on_a_phone(runs, call, visit, tmp_path):
    assert call("view", *runs, "--export", "a.html", "--between", 21, 45).returncode == 0
    phone = {"viewport": {"width": 375, "height": 700}, "offline": True, "has_touch": True}
    page = visit((tmp_path / "a.html").as_uri(), at_s=0, **phone)
    expect(page.locator("#time")).to_have_text("0:21.0")
    page.keyboard.press("End")
    expect(page.locator(".totals")).to_have_text([final_totals(run) for run in runs])
    expect(page.locator(".credit").first).to_contain_text("OpenStreetMap")
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_a_run_of_an_earlier_release_is_served_and_exported(call, serve, visit, tmp_path):
    run = Path(__file__).parents[2] / "bridge/stored/run-1"
    assert call("view", run, "--export", "a.html").returncode == 0
    for address in (serve(run), (tmp_path / "a.html").as_uri()):
        page = visit(address, at_s=15)
        page.keyboard.press("End")
        expect(page.locator(".totals")).to_have_text(final_totals(run))


def test_no_rate_is_shown_while_most_tasks_are_in_flight(helsinki, serve, visit, tmp_path):
    patient = {"offload": "local", "tasks.deadline_s": 30.0, "duration": 10.0}
    tasks = run_scenario(helsinki.changed(patient), claim(tmp_path / "run", ""))["tasks"]
    page = visit(serve(tmp_path / "run"), at_s=10)

    counts = "{completed:,} completed, {dropped:,} dropped, {in_flight:,} in flight"
    expect(page.locator(".totals")).to_have_text(counts.format(**tasks))
    for chart in ("completion", "delay", "energy"):
        expect(page.locator(f"#{chart} output")).to_have_text("\N{EN DASH}")


def test_names_stay_text_and_the_run_outlives_its_map(helsinki, runs, call, visit, tmp_path):
    city = shutil.copytree(helsinki.map.folder, tmp_path / "city")
    info = json.loads((city / "map.json").read_text())
    (city / "map.json").write_text(json.dumps(info | {"name": HOSTILE, "attribution": HOSTILE}))
    x, y = table(runs[0], "tracks")["x", "y"].row(0)
    (tmp_path / "sites.csv").write_text(f"name,x,y\n{HOSTILE}R,{x + 30},{y}\n")
    car = f'<vehicle id={quoteattr(HOSTILE)} x="{x}" y="{y}" speed="0"/>'
    steps = "".join(f'<timestep time="{second}">{car}</timestep>' for second in range(5))
    (tmp_path / "cars.xml").write_text(f"<fcd-export>{steps}</fcd-export>")
    files = {"map": city, "rsu.sites": "sites.csv", "traffic.trace": "cars.xml"}
    choices = {key: str(tmp_path / name) for key, name in files.items()}
    choices |= {"offload": "full", "dispatch": "none", "in_process": True, "traffic.warm_up_s": 0.0}
    run_scenario(build_scenario(choices), claim(tmp_path / "<b>", ""))
    shutil.rmtree(city)

    assert call("view", "<b>", "--export", "a.html").returncode == 0
    page = visit((tmp_path / "a.html").as_uri(), at_s=3)
    expect(page.locator("#title")).to_contain_text(HOSTILE)
    expect(page.locator(".credit")).to_have_text(HOSTILE)
    page.get_by_label("Find a vehicle or RSU").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#inspector h2")).to_have_text(f"Vehicle {HOSTILE}")
    expect(fact(page, "Link")).to_contain_text(f"{HOSTILE}R")
    expect(page.locator("b")).to_have_text(["vectwin"])


def test_bare_runs_of_unequal_length_open_side_by_side(helsinki, serve, visit, tmp_path):
    empty = build_scenario(
        as_choices(helsinki.settings) | {"rsus": 0, "vehicles": 0, "duration": 0.3}
    )
    sparse = helsinki.changed({"record.track_every_s": 60.0, "duration": 20.5})
    for name, scenario in (("empty", empty), ("sparse", sparse)):
        run_scenario(scenario, claim(tmp_path / name, ""))
    page = visit(serve(tmp_path / "empty", tmp_path / "sparse"))
    page.keyboard.press("h")
    page.keyboard.press("End")
    expect(page.locator(".totals")).to_have_text(
        ["0 completed, 0 dropped", final_totals(tmp_path / "sparse")]
    )
    expect(page.locator("mark")).to_have_text(["ended", ""])
    expect(page.locator("#legend")).to_contain_text("25 m square")
    expect(page.locator("#notice")).to_be_hidden()
