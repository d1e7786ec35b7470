"""One run's service map, and what its reroutes were to gain and to cost."""

from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.collections import LineCollection

from vectwin.bridge.recording.run_folder import read_settings
from vectwin.tools.report.document import Document
from vectwin.tools.report.figures.run import bars, collect, scan

TEXT = (
    "Savings are those that the service map and the streets' measured times promised when each "
    "route was given. A cruising vehicle's later routes overlap its earlier ones. To measure what "
    "guidance gained, sweep dispatch over advantage and this policy, for 1,200 s or more."
)
REASONS = {
    "service": "Better service",
    "outage": "Avoids an outage",
    "time": "Quicker",
    "load": "Relieves an RSU",
    "offers": "Toward offers",
    "lease": "For a lease",
}


def service_map(page: Document, folder: Path) -> None:
    rates = scan(folder, "service").group_by("edge").agg(pl.col("miss_rate").mean())
    shapes, sites = (pl.scan_parquet(folder / f"{n}.parquet", glob=False) for n in ("map", "sites"))
    streets = collect(shapes.join(rates, "edge").select("x", "y", "miss_rate")).sort("miss_rate")
    if streets.is_empty():
        return
    lines = [np.column_stack(corners) for corners in streets["x", "y"].rows()]
    caption = "The service map, as a mean over the run. Triangles are the RSUs."
    with page.figure("service-map", caption, height_in=3.2) as drawn:
        axes = drawn.subplots()
        drawn_lines = LineCollection(lines, cmap="viridis_r", linewidths=1.2, capstyle="round")
        drawn_lines.set_array(100 * streets["miss_rate"].to_numpy())
        axes.add_collection(drawn_lines)
        x, y = collect(sites.select("x", "y"))
        axes.scatter(x, y, 22, "white", marker="^", edgecolors="black", zorder=3)
        axes.set_aspect("equal")
        axes.set_axis_off()
        drawn.colorbar(drawn_lines, label="Tasks that would miss (%)", shrink=0.7)


def reroutes(page: Document, folder: Path) -> None:
    terms, taken = read_settings(folder).jobs, scan(folder, "reroutes").filter("accepted")
    sums = pl.len().alias("reroutes"), pl.col("saved_misses", "saved_s", "detour_s").sum()
    rows = collect(taken.group_by("reason").agg(*sums))
    if rows.is_empty():
        return
    rows = rows.sort("reroutes", "reason", descending=True).with_columns(
        detour_cents=terms.detour_cost_per_s * pl.col("detour_s")
    )
    names = [REASONS.get(reason, reason) for reason in rows["reason"]]
    counts = dict(zip(names, rows["reroutes"], strict=True))
    bars(page, "reroutes", "Why vehicles were rerouted.", counts, "Reroutes")
    titles = {
        "reroutes": "Reroutes",
        "saved_misses": "Own misses saved",
        "saved_s": "Time saved (s)",
        "detour_s": "Detour charged (s)",
        "detour_cents": "Its cost (cents)",
    }
    text = {title: [f"{round(value):,}" for value in rows[key]] for key, title in titles.items()}
    caption = "What the reroutes were expected to save, and what they were charged."
    page.table("reroutes", caption, pl.DataFrame({"Reason": names} | text), 1, rows)
