"""The dispatchers' tables for a city, fitted from a short run of `distance` and then cached."""

from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.protocol import Checkpoint, Save
from vectwin.bridge.session import open_loop
from vectwin.bridge.transport import DirectLine
from vectwin.controllers import host
from vectwin.controllers.catalog import is_foreign
from vectwin.sumo_scenarios.stage import Stage
from vectwin.twin.cache import cached_path
from vectwin.twin.settings import UNDISTURBED

SEED = 1_000_200
STRIDES, STRIDE_SLOTS, ENOUGH_VEHICLE_SLOTS = 18, 1000, 900_000
"""The survey lasts half an hour, or less when there are many vehicles to learn from."""


def dispatch_tables(stage: Stage) -> bytes:
    if stage.settings.dispatch == "none" or is_foreign(stage.settings.dispatch):
        return b""
    stage = stage.changed(UNDISTURBED | {
        "seed": SEED,
        "offload": "greedy",
        "dispatch": "distance",
        "jobs.matcher": "exact",
        "traffic.step_s": 1.0,
        "gui": False,
        "learn": False,
    })  # fmt: skip
    s = stage.settings
    model = (s.vehicles, s.tasks, s.vehicle, s.radio, s.rsu, s.model, s.jobs, s.traffic)
    inputs = stage.map.digest, stage.sites, model
    path = cached_path("tables", inputs, "tools", lambda file: file.write_bytes(_survey(stage)))
    return path.read_bytes()


def _survey(stage: Stage) -> bytes:
    lines = (DirectLine(role, host.make_controller(role)) for role in ("offload", "dispatch"))
    controllers = Controllers(*lines)
    controllers.start(stage, trainee=controllers.station)
    with Children() as children, open_loop(stage, controllers, children) as loop:
        for _ in range(STRIDES):
            if loop.recorder.tally.vehicle_slots < ENOUGH_VEHICLE_SLOTS:
                loop.run(STRIDE_SLOTS)
    return controllers.station.ask(Save(resumable=False), Checkpoint).content
