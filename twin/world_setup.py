"""The arrays and constants that a world begins with."""

from typing import Any

import numpy as np

from vectwin.twin.formats import SITE
from vectwin.twin.monitoring.imperfections import Sensors
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.radio.links import assign_channels, build_rsu_index
from vectwin.twin.radio.pathloss import RICIAN_K
from vectwin.twin.radio.rates import efficiency_table
from vectwin.twin.runtime.arrays import Floats, Rows
from vectwin.twin.settings.limits import check_links
from vectwin.twin.settings.params import RadioParams, TaskParams
from vectwin.twin.settings.schema import Settings
from vectwin.twin.state import LINK, RSU, VEHICLE
from vectwin.twin.tiers import open_tiers
from vectwin.twin.workload.classes import task_classes

type Plain = tuple[Any, ...]
"""numba knows a plain tuple at a glance, and takes microseconds over a named one."""


class Setup:
    """For one `Twin` or one `Worlds`, which changes its arrays. No seed plays a part in it."""

    def __init__(
        self,
        settings: Settings,
        sites: Rows,
        walls: Floats,
        gain_map: GainMap | None,
        station: tuple[float, float],
    ) -> None:
        self.settings, self.params = settings, TaskParams.of(settings)
        self.radio = radio = RadioParams.of(settings, footprints=len(walls) > 0)
        self.table = efficiency_table(settings.radio, *RICIAN_K[radio.model])
        self.classes = task_classes(settings)
        self.tiers = open_tiers(settings, radio, sites, walls, station)
        mapped = gain_map.for_kernels(sites, settings.radio) if gain_map else None
        rsu_index = build_rsu_index(sites, walls, radio, mapped)
        self.rsus: Rows = np.zeros(len(sites), RSU)
        self.rsus[list(SITE.names or ())] = sites
        self.rsus["channel"] = assign_channels(sites, settings.radio.reuse)
        self.links: int = rsu_index.near.shape[1]
        """The most that one vehicle can have."""
        check_links(settings, VEHICLE.itemsize + self.links * LINK.itemsize)
        self.plain_index: Plain = tuple(rsu_index)
        self.plain_params: tuple[Plain, Plain] = tuple(radio), tuple(self.params)

    def new_sensors(self) -> Sensors | None:
        """None if observations are exact."""
        imperfect = self.settings.imperfect
        is_blurred = imperfect.observation_age_s or imperfect.observation_noise
        return Sensors(imperfect, self.table, self.radio, self.params) if is_blurred else None
