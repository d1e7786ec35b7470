"""The stages that a row of the table `steps` can belong to, as reports and the viewer name them."""

import polars as pl

STAGES = {
    "local": "in the vehicle",
    "uplink": "uplink",
    "backhaul": "backhaul",
    "rsu": "at the RSU",
    "downlink": "downlink",
    "macro": "macro cell",
    "cloud": "in the cloud",
    "sidelink": "sidelink",
    "vehicle": "in a lender",
}
"""A step that computes is named by its place, and a transfer by what carries it."""

_WORK = pl.col("work").cast(pl.String)
STAGE = (
    pl.when(_WORK == "compute")
    .then(pl.col("place").cast(pl.String))
    .otherwise(_WORK.replace({"wire": "backhaul", "macro_up": "macro", "macro_down": "macro"}))
    .cast(pl.Enum(list(STAGES)), strict=False)
    .alias("stage")
)
"""Null for a signal, which moves no data."""
