"""The dispatchers' tables for a city, fitted from a short run of `distance` and then cached."""

from vectwin.bridge.children import Children
from vectwin.bridge.connections.controllers import Controllers
from vectwin.bridge.connections.transport import DirectConnection
from vectwin.bridge.protocol import Checkpoint, Save
from vectwin.bridge.session import open_loop
from vectwin.controllers.catalog import is_external
from vectwin.controllers.serving import server
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.cache import cached_path
from vectwin.twin.settings.presets import UNDISTURBED

SEED = 1_000_200
STRIDES, STRIDE_SLOTS, ENOUGH_VEHICLE_SLOTS = 18, 1000, 900_000
"""The survey lasts half an hour, or less when there are many vehicles to learn from."""


def fit_value_tables(scenario: Scenario) -> bytes:
    if scenario.settings.dispatch == "none" or is_external(scenario.settings.dispatch):
        return b""
    scenario = scenario.changed(UNDISTURBED | {
        "seed": SEED,
        "offload": "greedy",
        "dispatch": "distance",
        "jobs.matcher": "exact",
        "traffic.step_s": 1.0,
        "gui": False,
        "learn": False,
    })  # fmt: skip
    s = scenario.settings
    model = (s.vehicles, s.tasks, s.vehicle, s.radio, s.rsu, s.model, s.jobs, s.traffic)
    inputs = scenario.map.digest, scenario.sites, model
    path = cached_path("tables", inputs, "tools", lambda file: file.write_bytes(_survey(scenario)))
    return path.read_bytes()


def _survey(scenario: Scenario) -> bytes:
    connections = (
        DirectConnection(role, server.make_controller(role)) for role in ("offload", "dispatch")
    )
    controllers = Controllers(*connections)
    controllers.start(scenario, trainee=controllers.station)
    with Children() as children, open_loop(scenario, controllers, children) as loop:
        for _ in range(STRIDES):
            if loop.recorder.tally.vehicle_slots < ENOUGH_VEHICLE_SLOTS:
                loop.run(STRIDE_SLOTS)
    return controllers.station.ask(Save(resumable=False), Checkpoint).content
