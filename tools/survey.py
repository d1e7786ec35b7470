"""The dispatchers' tables for a city, fitted from a short run of `distance` and then cached."""

import hashlib
from pathlib import Path

import msgspec

from vectwin.bridge.children import Children
from vectwin.bridge.lines import Controllers
from vectwin.bridge.protocol import Checkpoint, Save
from vectwin.bridge.session import open_loop
from vectwin.bridge.transport import DirectLine
from vectwin.controllers import host
from vectwin.sumo_scenarios.stage import Stage
from vectwin.twin.storage import code_cache, staged

SEED = 1_000_200
VEHICLE_S = 90_000
"""Of traffic to look at, within 100 to 1,800 s."""


def dispatch_tables(stage: Stage) -> bytes:
    run = stage.settings
    if run.dispatch == "none":
        return b""
    stage = stage.changed({
        "seed": SEED,
        "duration": min(max(VEHICLE_S / max(run.vehicles, 1), 100.0), 1800.0),
        "offload": "greedy",
        "dispatch": "distance",
        "jobs.matcher": "exact",
        "traffic.step_s": 1.0,
        "gui": False,
        "learn": False,
    })  # fmt: skip
    s = stage.settings
    model = (s.vehicles, s.tasks, s.vehicle, s.radio, s.rsu, s.model, s.jobs, s.traffic)
    inputs = msgspec.json.encode((stage.map.digest, stage.sites.tobytes(), model))
    path = code_cache("tables", Path(host.__file__).parent) / hashlib.sha256(inputs).hexdigest()
    if not path.exists():
        with staged(path) as unfinished:
            unfinished.write_bytes(_survey(stage))
    return path.read_bytes()


def _survey(stage: Stage) -> bytes:
    lines = (DirectLine(role, host.make_controller(role)) for role in ("offload", "dispatch"))
    controllers = Controllers(*lines)
    controllers.start(stage, trainee=controllers.station)
    with Children() as children, open_loop(stage, controllers, children) as loop:
        loop.run(stage.settings.slots)
    return controllers.station.ask(Save(resumable=False), Checkpoint).content
