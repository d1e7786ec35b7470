import resource

import numpy as np
import polars as pl
import pytest
import shapely

from vectwin.bridge.recording.parquet import Tables
from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.formats import RSU_SLOT, SLOT
from vectwin.twin.runtime.errors import RunError
from vectwin.twin.settings.parsing import checked
from vectwin.twin.settings.schema import Settings

TABLES = ("tasks", "jobs", "slots", "rsus", "tracks", "reroutes", "trips", "service")


def test_where_parts_end_changes_neither_the_tables_nor_the_summary(
    helsinki, tmp_path, monkeypatch
):
    results = []
    for part_bytes in (2**30, 7000):
        monkeypatch.setattr("vectwin.bridge.recording.parquet.PART_BYTES", part_bytes)
        folder = claim(tmp_path / str(part_bytes), "")
        summary = run_scenario(helsinki, folder) | {
            "loop_wall_s": 0,
            "warm_up_wall_s": 0,
            "decision_wall_s": 0,
        }
        results.append((summary, [pl.read_parquet(folder / table).rows() for table in TABLES]))
    assert len(list((folder / "slots").iterdir())) > 5
    assert results[0] == results[1]


def test_a_full_disk_leaves_whole_parts_that_agree(tmp_path):
    tables, limits = Tables(tmp_path, Settings()), resource.getrlimit(resource.RLIMIT_FSIZE)
    tables.add("slots", np.zeros(1, SLOT))
    tables.write([])
    tables.add("slots", np.zeros(2, SLOT))
    tables.add(
        "rsus", np.frombuffer(np.random.default_rng(1).bytes(10**5 * RSU_SLOT.itemsize), RSU_SLOT)
    )
    before = sorted(tmp_path.rglob("*"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, limits[1]))
    try:
        with pytest.raises(RunError, match=r"cannot write to .*: File too large"):
            tables.write([])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted(tmp_path.rglob("*")) == before
    tables.write([])
    assert [len(pl.read_parquet(tmp_path / table)) for table in ("slots", "rsus")] == [3, 10**5]


def test_a_lone_vehicle_uploads_at_the_rate_in_its_track(helsinki, tmp_path):
    lone = {"vehicles": 1, "offload": "full", "record.track_every_s": 0.1, "duration": 60.0}
    run_scenario(helsinki.changed(lone), claim(tmp_path, ""))
    tasks, tracks = (pl.read_parquet(tmp_path / table) for table in ("tasks", "tracks"))
    first = tasks.sort("task").unique("slot", keep="first").join(tracks, on="slot", suffix="_track")
    idle_before = tracks.filter(uplink_wait_s=0).select(slot=pl.col("slot") + 1)
    quick = first.join(idle_before, on="slot").filter(
        pl.col("uplink_s") > 0,
        pl.col("arrival_s") + pl.col("uplink_s") < 0.1 * (pl.col("slot") + 1),
        pl.col("rsu") == pl.col("rsu_track"),
    )
    assert len(quick) > 20
    np.testing.assert_allclose(quick["size_bits"] / quick["uplink_s"], quick["rate_bps"], 1e-3)


def test_the_scenery_is_the_map_and_the_streets_where_vehicles_were_covered(helsinki, tmp_path):
    edge = helsinki.map.roads.ids[7]
    closure = checked({"events.closures": [{"edges": [edge], "start_s": 15}]})
    run_scenario(helsinki.changed(closure), claim(tmp_path, ""))
    shapes = pl.read_parquet(tmp_path / "map.parquet")
    assert shapes.filter(kind="road")["edge"].to_list() == helsinki.map.roads.ids
    rings = [
        shapely.LinearRing(np.transpose(xy))
        for xy in shapes.filter(kind="building")["x", "y"].rows()
    ]
    area_m2 = sum(shapely.Polygon(ring).area * (1 if ring.is_ccw else -1) for ring in rings)
    assert area_m2 == pytest.approx(shapely.area(helsinki.map.buildings).sum(), rel=1e-4)
    assert pl.read_parquet(tmp_path / "closures.parquet")["start_s", "edges"].rows() == [
        (15, [edge])
    ]

    ends = pl.read_parquet(tmp_path / "coverage.parquet")["x1", "y1", "x2", "y2"].to_numpy()
    tinted = shapely.multilinestrings(shapely.linestrings(ends.reshape(-1, 2, 2)))
    tracks = pl.read_parquet(tmp_path / "tracks")
    on_tint = shapely.dwithin(tinted, shapely.points(tracks["x", "y"].to_numpy()), 5)
    assert tracks.filter(on_tint)["covered"].mean() > 0.85
    assert tracks.filter(~on_tint)["covered"].mean() < 0.4
