"""Sets of settings that belong together."""

from typing import Any

from vectwin.twin.settings.schema import Events, Imperfect

UNDISTURBED: dict[str, Any] = {
    "realtime": False,
    **{f"imperfect.{name}": 0.0 for name in Imperfect.__struct_fields__},
    **{f"events.{name}": () for name in Events.__struct_fields__},
}
"""For the runs that only prepare another, such as the one that value tables are fitted to."""
UNTIERED: dict[str, Any] = {
    **{f"{tier}.enabled": False for tier in ("backhaul", "cloud", "v2v")},
    **{"tasks.classes": (), "tasks.graph": "", "tasks.result_mbit": 0.0, "tasks.divisible": False},
}
"""For the runs that only record traffic, and so need none of the kernels of the tiers."""
ALONE: dict[str, Any] = {
    "in_process": True,
    "learn": False,
    "hosts": 1,
    "federation.addresses": (),
    "plugins.metrics": "",
}
"""For the runs that a training makes on the side, without its hosts."""
STANDARD_TASKS: dict[str, Any] = {"plugins.workload": "", "plugins.reward": ""}
"""For the runs whose results are cached by their settings, which tell nothing of a user's code."""
QUICKEST: dict[str, Any] = {"sumo": "libsumo", "in_process": True}


PRESETS: dict[str, dict[str, Any]] = {
    "urban": {},
    "rush": {"tasks.rate_per_s": 5.0},
    "paper": {
        "tasks.cycles_per_bit": 1000.0,
        "tasks.early_drop": False,
        "vehicle.min_cpu_ghz": 0.1,
        "vehicle.max_cpu_ghz": 1.0,
        "vehicle.cpu_power_w": 1.0,
        "vehicle.transmit_power_w": 0.5,
        "radio.pathloss": "macro",
        "radio.carrier_ghz": 2.0,
        "radio.band_mhz": 10.0,
        "radio.shared_band": False,
        "radio.interference": False,
        "radio.noise_dbm_per_hz": -190.0,  # -120 dBm in 10 MHz
        "radio.antenna_gain_db": 0.0,
        "radio.fading": "per-slot",
        "radio.rate": "shannon",
        "model.whole_slots": True,
        "model.density_speedup": True,
        "model.split_rsu_power": False,
    },
    # docs/tiers.md has the source of each figure.
    "mixed": {
        "tasks.classes": [
            {
                "name": "perception",
                "rate_per_s": 10.0,
                "arrivals": "periodic",
                "min_mbit": 0.5,
                "max_mbit": 2.0,
                "result_mbit": 0.052,
                "deadline_s": 0.1,
                "priority": 2,
            },
            {
                "name": "map_update",
                "rate_per_s": 1 / 3,
                "min_mbit": 0.16,
                "max_mbit": 0.16,
                "cycles_per_bit": 18_750.0,
                "result_mbit": 0.16,
                "deadline_s": 0.5,
                "priority": 1,
            },
            {
                "name": "infotainment",
                "rate_per_s": 1 / 15,
                "min_mbit": 0.16,
                "max_mbit": 0.16,
                "cycles_per_bit": 125_000.0,
                "result_mbit": 0.64,
                "deadline_s": 1.5,
            },
        ],
        "tasks.reward": 8.0,  # an infotainment task can cost over 4, when a drop would pay better
        "backhaul.enabled": True,
        "cloud.enabled": True,
        "v2v.enabled": True,
        "v2v.parked": 100,
    },
}

RADIO_PROFILES: dict[str, dict[str, Any]] = {
    # The defaults: 100 MHz at 5.9 GHz, which TR 37.885 allows for evaluations. No such band exists.
    "tr37885": {},
    # The ITS band, whose widest channel has 40 MHz (TS 38.101-1, table 7.3E.2-1).
    "n47": {"radio.carrier_ghz": 5.9, "radio.band_mhz": 40.0},
    # In the common frame DDDSU, the uplink has one slot of 14 symbols and 2 of the special slot.
    # The downlink has three slots and 10 symbols.
    "n78": {
        "radio.carrier_ghz": 3.5,
        "radio.band_mhz": 100.0,
        "radio.uplink_share": 16 / 70,
        "radio.downlink_share": 52 / 70,
    },
}

MAST_HEIGHT_M = {"tr38901-umi": 10.0, "tr38901-uma": 25.0, "macro": 25.0}
"""The default of `rsu.height_m` under the models that were fitted to taller masts."""
