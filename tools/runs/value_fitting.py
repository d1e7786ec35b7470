"""The dispatchers' tables for a city, fitted from a short run of `distance` and then cached."""

from vectwin.bridge.children import Children
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.transport import DirectConnection
from vectwin.bridge.session import open_loop
from vectwin.controllers.catalog import is_external
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.cache import cached_path
from vectwin.twin.settings.presets import STANDARD_TASKS, UNDISTURBED
from vectwin.twin.settings.schema import Settings

SEED = 1_000_200
STRIDES, STRIDE_S, ENOUGH_VEHICLE_S = 18, 100.0, 90_000.0
"""The run lasts half an hour, or less when there are many vehicles to learn from."""


def fit_value_tables(scenario: Scenario) -> bytes:
    if scenario.settings.dispatch == "none" or is_external(scenario.settings.source_of("dispatch")):
        return b""
    scenario = scenario.changed(UNDISTURBED | STANDARD_TASKS | {
        "seed": SEED,
        "slot_s": _slot_s(scenario.settings),
        "offload": "greedy",
        "dispatch": "distance",
        "jobs.matcher": "exact",
        "traffic.step_s": 1.0,
        "gui": False,
        "learn": False,
    })  # fmt: skip
    s = scenario.settings
    model = (s.vehicles, s.tasks, s.vehicle, s.radio, s.rsu, s.model, s.jobs, s.traffic, s.slot_s)
    inputs = (
        scenario.map.digest,
        scenario.sites,
        scenario.gain_digest,
        model,
        s.backhaul,
        s.cloud,
        s.v2v,
    )
    path = cached_path("tables", inputs, "tools", lambda file: file.write_bytes(_fit(scenario)))
    return path.read_bytes()


def _slot_s(settings: Settings) -> float:
    """Slots far shorter than the deadline would only make the fit slow, unless work fills them."""
    short_enough_s = min(Settings().slot_s, settings.longest_deadline_s / 10)
    return settings.slot_s if settings.model.whole_slots else max(settings.slot_s, short_enough_s)


def _fit(scenario: Scenario) -> bytes:
    # Imported here, so that a run whose tables are cached loads neither controller.
    from vectwin.controllers.dispatch.city import CityHistory
    from vectwin.controllers.dispatch.controller import DispatchController
    from vectwin.controllers.offloading.controller import OffloadingController

    history, settings = CityHistory(), scenario.settings
    controllers = Controllers(
        DirectConnection("the offloading controller", OffloadingController()),
        DirectConnection("the base station", DispatchController(history)),
    )
    controllers.start(scenario)
    with Children() as children, open_loop(scenario, controllers, children) as loop:
        for _ in range(STRIDES):
            if loop.recorder.tally.vehicle_slots < settings.slots_in(ENOUGH_VEHICLE_S):
                loop.run(settings.slots_in(STRIDE_S))
    return history.fit().to_bytes()
