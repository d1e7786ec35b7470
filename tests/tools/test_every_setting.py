"""Walks the whole schema: each setting changes an outcome, and is refused where it would not."""

import json
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import polars as pl
import psutil
import pytest

from vectwin.bridge.connections.realtime import WallClock
from vectwin.bridge.recording.run_folder import claim
from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.runs import run, value_fitting
from vectwin.tools.runs.applicability import CONDITIONS, CONDITIONS_OF, Use
from vectwin.tools.runs.inert_settings import refuse_inert
from vectwin.tools.training.trainer import job_for
from vectwin.tools.training.variety import varied
from vectwin.twin.plugins.loading import PARAMETERS
from vectwin.twin.radio.gain_map import GainMap
from vectwin.twin.runtime.errors import InputError, RunError
from vectwin.twin.settings.parsing import FIELDS, checked, resolve

SCRATCH = tempfile.TemporaryDirectory(dir="/tmp")  # short enough for a socket's path
FOLDER = Path(SCRATCH.name)
SITES, OTHER_SITES, NOBODY = FOLDER / "a.csv", FOLDER / "b.csv", f"ipc://{FOLDER}/nobody"
SITES.write_text("x,y\n130,130\n400,260\n")
OTHER_SITES.write_text("x,y\n260,130\n400,400\n")
TRACE, GAINS, PLUGINS = FOLDER / "trace", FOLDER / "gains.safetensors", FOLDER / "plugins.py"
PLUGINS.write_text("""
workload = lambda slot, vehicles, draws: {"row": [0], "size_bits": 1e6}
pathloss = lambda site, points: -80 - 0.1 * points.distance_m
reward = lambda ended: ended.delay_s
aggregate = lambda weights, samples, agents, previous: weights[0]
metrics = lambda result: {"tasks": len(result.tasks)}
""")
GainMap(
    sites=[(130, 130, 5)], corners=[(0, 0)], gain_db=[[[-80]]], cell_m=1000, carrier_ghz=5.9,
    includes_shadowing=False, includes_antenna_gain=False,
).save(GAINS)  # fmt: skip

SMALL = {
    "map": "grid:3x3", "vehicles": 20, "duration": 4, "offload": "greedy", "dispatch": "none",
    "rsu.sites": str(SITES), "sumo": "libsumo", "in_process": True,
    "traffic.warm_up_s": 8, "traffic.step_s": 1,
}  # fmt: skip
PLANNED = {"rsu.sites": "", "rsus": 2}
PROFILE = {"traffic.demand": "profile"}
JOBS = {"duration": 60, "dispatch": "advantage", "jobs.interval_s": 4, "rsu.radius_m": 100}
LEARNING = {"offload": "fl-mad3qn", "learn": True, "duration": 11, "learner.batch": 4}
TRAINING = {"offload": "fl-mad3qn", "training.lap_episodes": 1, "learner.batch": 4}
REMOTE = {"federation.addresses": [NOBODY], "timeout_s": 0.1, "duration": 0.1}

RESULTS = {"tasks.result_mbit": 1}
WIRED = {"backhaul.enabled": True, "rsu.radius_m": 150, "offload": "random"}
CLOUD = {"cloud.enabled": True, "offload": "random"}
V2V = {"v2v.enabled": True, "offload": "random"}


def results(choices):
    """What a run records, but for its own settings and the wall clock."""
    scenario = build_scenario(run.with_policies(choices))
    folder = claim(Path(tempfile.mkdtemp(dir=FOLDER)), "")
    with mock.patch.object(run, "fit_value_tables", value_tables):
        summary = run.completed(run.run_scenario(scenario, folder))
    tables = [pl.read_parquet(folder / name).hash_rows().sum() for name in ("tracks", "rsus")]
    weights = [path.read_bytes() for path in folder.glob("*.safetensors")]
    return summary["fingerprint"], summary["dispatch"], summary.get("metrics"), tables, weights


def value_tables(scenario):
    """The same for all runs, since each fit takes seconds."""
    return b"" if scenario.settings.dispatch == "none" else _value_tables()


@cache
def _value_tables():
    busy = {"offload": "full", "tasks.rate_per_s": 6}
    return value_fitting.fit_value_tables(build_scenario(checked(SMALL | JOBS | busy)))


def sites(choices):
    return build_scenario(choices).sites[["x", "y"]].tolist()


def ending(choices):
    try:
        return results(choices) and "complete"
    except (InputError, RunError) as error:
        return str(error)


def machinery(choices):
    """How many processes a run has started, and whether it waits for the wall clock."""
    before = set(psutil.Process().children())
    with (
        mock.patch.object(WallClock, "await_slot") as waiting,
        closing(run.open_run(build_scenario(choices))) as session,
    ):
        session.start()
        return len(set(psutil.Process().children()) - before), waiting.called


def weights(choices):
    """After two laps of training."""
    with ExitStack() as resources:
        job = job_for("offload", choices)(choices, resources)
        length = job.settings.training.lap_episodes
        for number in range(2):
            job.lap(range(number * length, (number + 1) * length), number, lambda: None)
        return job.save(resumable=False)


def episodes(choices):
    """Those that a dispatcher is trained on."""
    scenario = build_scenario(choices)
    return [varied(scenario, seed).settings.events for seed in range(4)]


class Case(NamedTuple):
    value: Any
    context: dict[str, Any] = {}  # noqa: RUF012
    outcome: Callable[[dict[str, Any]], object] = results


def cases(values, context=None, outcome=results):
    return {key: Case(value, context or {}, outcome) for key, value in values.items()}


CASES = {
    **cases({
        "map": "grid:4x3", "preset": "rush", "vehicles": 10, "duration": 3, "seed": 2,
        "offload": "full", "slot_s": 0.05,
        "tasks.rate_per_s": 1, "tasks.min_mbit": 2, "tasks.max_mbit": 5, "tasks.step_mbit": 3,
        "tasks.cycles_per_bit": 100, "tasks.deadline_s": 0.5, "tasks.reward": 9, "tasks.skew": 1,
        "tasks.early_drop": False,
        "vehicle.min_cpu_ghz": 2, "vehicle.max_cpu_ghz": 9, "vehicle.cpu_power_w": 9,
        "vehicle.transmit_power_w": 0.01, "vehicle.standby_power_w": 1,
        "rsu.cpu_ghz": 10, "rsu.cpu_power_w": 1, "rsu.radius_m": 100, "rsu.height_m": 30,
        "rsu.max_vehicles": 10, "rsu.sites": str(OTHER_SITES),
        "radio.pathloss": "walls", "radio.carrier_ghz": 28, "radio.band_mhz": 20,
        "radio.shared_band": False, "radio.reuse": 2, "radio.interference": False,
        "radio.noise_dbm_per_hz": -150, "radio.antenna_gain_db": 0, "radio.shadowing": False,
        "radio.fading": "per-slot", "radio.rate": "shannon",
        "radio.uplink_efficiency": 0.6, "radio.max_sinr_db": 5,
        "radio.profile": "n78", "radio.uplink_share": 0.5,
        "model.whole_slots": True, "model.density_speedup": True, "model.split_rsu_power": False,
        "traffic.demand": "profile", "traffic.warm_up_s": 5, "traffic.step_s": 0.5,
        "traffic.penetration": 0.5, "traffic.background": 100, "traffic.trucks": 0.5,
        "traffic.buses": 0.5, "traffic.hot_spots": [[130, 130, 150, 0.9]],
        "traffic.trace": str(TRACE), "traffic.cruising": 0.5,
        "imperfect.observation_age_s": 1, "imperfect.observation_noise": 1,
        "imperfect.decision_delay_s": 0.2, "imperfect.decision_loss": 0.5,
        "events.outages": {"rsu": 0, "start_s": 1}, "events.surges": {"factor": 2, "start_s": 1},
        "events.closures": {"x": 200, "y": 200, "radius_m": 150},
        "record.track_every_s": 2, "radio.gain_map": str(GAINS),
    }),
    **cases({
        "tasks.arrivals": "periodic", "tasks.result_mbit": 1, "tasks.divisible": True,
        "tasks.graph": {"subtasks": [{"name": "all", "gcycles": 1}]}, "tasks.load": 2,
        "tasks.classes": [{"deadline_s": 0.2}], "rsu.scheduler": "srpt",
        "backhaul.enabled": True, "cloud.enabled": True, "v2v.enabled": True,
    }),
    **cases({
        "rsu.transmit_power_w": 1, "radio.downlink_share": 0.5, "radio.downlink_efficiency": 0.3,
    }, RESULTS),
    **cases({"backhaul.rate_mbps": 9, "backhaul.latency_ms": 90, "backhaul.neighbours": 0}, WIRED),
    **cases({
        "cloud.cpu_ghz": 9, "cloud.cpu_power_w": 1, "cloud.rtt_ms": 9, "cloud.macro": False,
        "cloud.macro_band_mhz": 5,
    }, CLOUD),
    **cases({
        "v2v.range_m": 50, "v2v.band_mhz": 5, "v2v.candidates": 1, "v2v.lender_share": 0.3,
        "v2v.parked": 30,
    }, V2V),
    **cases({f"plugins.{kind}": f"{PLUGINS}:{kind}" for kind in PARAMETERS}, LEARNING),
    **cases({"radio.gain_cell_m": 50}, {"plugins.pathloss": f"{PLUGINS}:pathloss"}),
    **cases({"rsus": 3}, PLANNED, sites),
    **cases({"rsu.coverage": 0.2}, {"rsu.sites": ""}, sites),
    **cases({"rsu.replan": True}, PLANNED | {"rsus": 4, "rsu.radius_m": 40}, sites),
    **cases({"traffic.start_hour": 3, "traffic.profile": [0.2]}, PROFILE),
    **cases({
        "dispatch": "distance",
        "jobs.interval_s": 9, "jobs.min_mbit": 90, "jobs.max_mbit": 30, "jobs.min_gcycles": 1,
        "jobs.max_gcycles": 60, "jobs.patience_s": 5, "jobs.upload_timeout_s": 1,
        "jobs.slice_ghz": 9, "jobs.max_slices": 1, "jobs.max_load": 0.1,
        "jobs.price_per_gcycle": 1, "jobs.detour_cost_per_s": 0, "jobs.miss_cost": 1e4,
        "jobs.fallback_share": 0.9, "jobs.matcher": "km-drop",
    }, JOBS),
    **cases({"jobs.detour_budget": 0}, JOBS | {"jobs.detour_cost_per_s": 0}),
    **cases({"learner.price": 100}, {"offload": "priced"}),
    **cases({
        "lyapunov.spread": 5, "lyapunov.crowding": 50, "lyapunov.vehicle_price": 9,
        "lyapunov.radio_price": 90, "lyapunov.rsu_price": 90, "lyapunov.lender_price": 90,
        "lyapunov.place_holder": 9,
    }, V2V | {"offload": "lyapunov"}),
    **cases({
        "assign.spread": 5, "assign.crowding": 50, "assign.vehicle_price": 9,
        "assign.radio_price": 90, "assign.rsu_price": 90, "assign.lender_price": 90,
        "assign.congestion": 9,
    }, V2V | {"offload": "assign"}),
    **cases({"learn": True}, {"offload": "fl-mad3qn"}),
    **cases({
        "learner.learning_rate": 0.01, "learner.discount": 0.5, "learner.batch": 8,
        "learner.buffer": 20, "learner.min_epsilon": 0.5, "learner.target_keep": 0.5,
        "learner.completion_bonus": 5, "learner.cpu_harm_price": 5, "learner.radio_harm_price": 5,
        "learner.local_keep": 0, "federation.participation": 0,
    }, LEARNING),
    **cases({"learner.team_share": 1}, LEARNING | {"offload": "mappo", "learner.batch": 64}),
    **cases({"learner.device": "abacus"}, LEARNING, ending),
    **cases({
        "learner.epsilon_decay": 0.1, "training.lap_episodes": 2, "training.live": True,
        "training.more_maps": ["grid:4x3"], "training.min_load": 0.1, "training.max_load": 3,
        "training.leased_episodes": 1, "training.worlds": 2, "training.random_systems": True,
        "learner.rate_decay": 0.5,
    }, TRAINING, weights),
    **cases({"training.varied_episodes": 0}, {}, episodes),
    **cases({"sumo": "traci", "in_process": False, "hosts": 2, "realtime": True}, {}, machinery),
    **cases({"gui": True, "federation.addresses": [NOBODY]}, {"timeout_s": 0.1}, ending),
    **cases({"timeout_s": 0.2, "federation.key": str(FOLDER / "missing")}, REMOTE, ending),
    **cases({"federation.patience_s": 1}, REMOTE | {"hosts": 2}, ending),
}  # fmt: skip


@cache
def outcome_of(outcome, choices_as_json):
    return outcome(checked(json.loads(choices_as_json)))


@pytest.fixture(scope="module", autouse=True)
def recorded_trace():
    other_traffic = build_scenario(checked(SMALL | {"seed": 9}))
    run.run_scenario(other_traffic, claim(TRACE, ""))


@pytest.mark.parametrize("key", FIELDS)
def test_a_setting_changes_an_outcome(key):
    assert key in CASES, "a new setting needs a case that shows what it changes"
    value, context, outcome = CASES[key]
    before = SMALL | context
    after = before | {key: value}

    assert outcome_of(outcome, json.dumps(after)) != outcome_of(outcome, json.dumps(before))
    if key != "gui":  # which is refused beside libsumo, and otherwise opens a window
        use = Use(resolve(checked(after)), {weights: "offload", episodes: "dispatch"}.get(outcome))
        refuse_inert(use, checked({key: value}))


INERT = [
    ("tasks.step_mbit", {"tasks.max_mbit": 1}),
    ("rsu.replan", {}),
    ("lyapunov.spread", {}),
    ("assign.spread", {}),
    *(
        (f"radio.{name}", {"radio.rate": "shannon"})
        for name in ("uplink_efficiency", "max_sinr_db")
    ),
    *((key, {}) for key in ("traffic.start_hour", "traffic.profile")),
    *(
        (key, {"traffic.trace": str(TRACE)})
        for key in FIELDS
        if key == "vehicles" or (key.startswith("traffic.") and key != "traffic.trace")
    ),
    *((key, {}) for key in FIELDS if key.startswith(("learner.", "training.", "federation.p"))),
    *(
        (f"jobs.{name}", {"duration": 21, "jobs.interval_s": 4})
        for name in (
            *("upload_timeout_s", "slice_ghz", "max_slices", "max_load", "price_per_gcycle"),
            *("detour_cost_per_s", "miss_cost", "matcher", "detour_budget"),
        )
    ),
    *((key, {}) for key in ("backhaul.rate_mbps", "cloud.rtt_ms", "v2v.parked")),
    *((key, {}) for key in ("rsu.transmit_power_w", "radio.downlink_share")),
    ("cloud.macro_band_mhz", CLOUD | {"cloud.macro": False}),
    ("tasks.deadline_s", {"tasks.classes": [{"deadline_s": 0.2}]}),
    ("federation.key", {}),
    ("radio.gain_cell_m", {}),
    ("plugins.aggregate", LEARNING | {"offload": "mad3qn"}),
    ("events.surges", {"plugins.workload": f"{PLUGINS}:workload"}),
    *((f"learner.{name}", LEARNING) for name in ("epsilon_decay", "rate_decay", "team_share")),
    ("learner.buffer", LEARNING | {"offload": "mappo", "learner.batch": 64}),
    ("learner.local_keep", LEARNING | {"offload": "mad3qn"}),
    ("federation.participation", LEARNING | {"offload": "mad3qn"}),
    ("events.outages", {"duration": 1}),
    ("events.surges", {"duration": 1}),
]


@pytest.mark.parametrize(("key", "context"), INERT, ids=[key for key, _ in INERT])
def test_where_a_setting_changes_nothing_it_is_refused(key, context):
    before = SMALL | context
    after = before | {key: CASES[key].value}

    assert outcome_of(results, json.dumps(after)) == outcome_of(results, json.dumps(before))
    with pytest.raises(InputError, match=f"^{key}.* would have no effect"):
        refuse_inert(Use(resolve(checked(after))), checked({key: CASES[key].value}))


def test_every_condition_names_settings_that_exist():
    assert CASES.keys() == FIELDS.keys()
    for condition in CONDITIONS:
        assert any(condition in conditions for conditions in CONDITIONS_OF.values())
        assert {k.strip("!") for k in condition.keys.split() if "*" not in k} <= FIELDS.keys()
