"""What a run has beyond vehicles, RSUs and the uplink: results, a backhaul, a cloud and V2V.

Kernels take a `Tiers`, or None if the run has none of it. numba compiles each case on its own and
leaves out the branches of the other, so a plain run neither compiles nor executes this code.
"""

from typing import NamedTuple

import numpy as np

from vectwin.twin.formats import ACTIONS, CANDIDATES
from vectwin.twin.radio.carriers import Air, open_air
from vectwin.twin.runtime.arrays import Floats, Ints, Rows
from vectwin.twin.runtime.jit import lean_kernel
from vectwin.twin.settings.params import RadioParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.vehicles import share_of_tall


class OptionColumns(NamedTuple):
    """The first option of each kind. Option 0 is local, and the RSUs in range follow it."""

    backhaul: int
    cloud: int  # through the serving RSU
    macro: int
    lenders: int
    end: int

    @classmethod
    def of(cls, settings: Settings) -> OptionColumns:
        backhaul, cloud, v2v = settings.backhaul, settings.cloud, settings.v2v
        widths = (
            *(ACTIONS, backhaul.enabled * backhaul.neighbours, cloud.enabled),
            *(cloud.enabled and cloud.macro, v2v.enabled * v2v.candidates),
        )
        return cls(*np.cumsum(widths).tolist())


class Tiers(NamedTuple):
    air: Air
    columns: OptionColumns
    neighbours: Ints  # [rsu, n] the RSUs nearest to each, nearest first
    backhaul_bps: float  # 0 without a backhaul, when wires take no time
    backhaul_s: float
    cloud_hz: float
    cloud_power_w: float
    cloud_rtt_s: float
    lender_share: float


def open_tiers(
    settings: Settings, radio: RadioParams, sites: Rows, walls: Floats, station: tuple[float, float]
) -> Tiers | None:
    if not settings.is_tiered:
        return None
    backhaul, cloud, x, y = settings.backhaul, settings.cloud, sites["x"], sites["y"]
    order = np.argsort(np.hypot(x - x[:, None], y - y[:, None]), axis=1, kind="stable")
    return Tiers(
        air=open_air(settings, radio, walls, station),
        columns=OptionColumns.of(settings),
        neighbours=np.ascontiguousarray(order[:, : CANDIDATES + backhaul.neighbours]),
        backhaul_bps=backhaul.enabled * backhaul.rate_mbps * 1e6,
        backhaul_s=backhaul.latency_ms / 1000,
        cloud_hz=cloud.cpu_ghz * 1e9,
        cloud_power_w=cloud.cpu_power_w,
        cloud_rtt_s=cloud.rtt_ms / 1000,
        lender_share=settings.v2v.lender_share,
    )


@lean_kernel
def note_moment(now: Rows, frame: Rows, slot: int) -> None:
    now[0].slot, now[0].tall_share = slot, share_of_tall(frame)
