"""Options and `Decision`s in whole runs, and what those runs record."""

import numpy as np
import polars as pl
import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.bridge.wire_settings import to_wire
from vectwin.tools import api
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import checked
from vectwin.twin.settings.presets import PRESETS

SOONEST = """from vectwin.tools.api import Decision
class Mine:
    def act(self, seen):
        option = seen.estimate()[0].argmin(axis=1)
        return Decision(option, cpu_weight=1 + seen.priority, power_w=0.1)
"""


@pytest.fixture(scope="module")
def mixed(helsinki):
    return helsinki.changed(checked(PRESETS["mixed"] | {"duration": 8.0}))


@pytest.fixture
def policy(tmp_path):
    def write(source):
        (tmp_path / "mine.py").write_text(source)
        return f"{tmp_path}/mine.py:Mine"

    return write


def test_a_decision_is_carried_out_alike_on_every_transport(mixed, policy, tmp_path):
    mine = mixed.changed({"offload": policy(SOONEST)})
    direct = run_scenario(mine, claim(tmp_path / "run", ""))
    apart = run_scenario(mine.changed({"in_process": False, "hosts": 2}))
    sent = api.load_run(tmp_path / "run").tasks.filter(pl.col("place") != "local")

    assert direct["fingerprint"] == apart["fingerprint"]
    assert sent["power_w"].to_numpy() == pytest.approx(0.1)
    weights = dict(sent.select("task_class", "cpu_weight").unique().rows())
    assert weights == {"perception": 3, "map_update": 2, "infotainment": 1}


@pytest.mark.parametrize("rule", ["greedy", "random"])
def test_rules_use_every_place_and_the_summary_agrees_with_the_tables(mixed, tmp_path, rule):
    summary = run_scenario(mixed.changed({"offload": rule}), claim(tmp_path, ""))
    result = api.load_run(tmp_path)
    completed = result.tasks.filter(status="completed")

    assert dict(result.tasks["place"].value_counts().rows()) == summary["places"]
    for name, figures in summary["classes"].items():
        own = completed.filter(task_class=name)
        assert figures["completed"] == len(own)
        assert own["delay_s"].le(own["deadline_s"] + 1e-9).all()
    assert result.tasks["lender"].str.starts_with("parked").any()
    assert result.steps["energy_j"].sum() == pytest.approx(
        result.tasks.filter(pl.col("task").is_in(result.steps["task"].implode()))["energy_j"].sum(),
        rel=1e-4,
    )


def test_a_policy_that_returns_an_array_is_not_disturbed_by_further_places(helsinki, policy):
    brief = helsinki.changed({"duration": 3.0, "offload": "full"})
    mine = policy("class Mine:\n    def act(self, seen):\n        return [1] * len(seen)\n")
    wider = brief.changed({"offload": mine, "cloud.enabled": True, "v2v.enabled": True})

    assert run_scenario(wider)["tasks"] == run_scenario(brief)["tasks"]


def test_a_learner_says_which_places_it_cannot_use(mixed):
    summary = run_scenario(mixed.changed({"offload": "fl-mad3qn"}))

    assert (
        summary["places"]["cloud"] == summary["places"]["vehicle"] == 0 < summary["places"]["rsu"]
    )
    assert "use the cloud, use other vehicles" in " ".join(summary["warnings"])


def test_an_older_controller_is_refused_only_if_a_row_would_mislead_it(helsinki, mixed):
    places = {f"{tier}.enabled": True for tier in ("backhaul", "cloud", "v2v")}
    one_deadline = helsinki.changed(checked(places | {"tasks.classes": [{"priority": 1}, {}]}))

    assert to_wire(one_deadline.settings)["required"] == []
    assert to_wire(mixed.settings)["required"] == ["tasks.classes"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"fraction": 0.5}, "its class is not divisible"),
        ({"fraction": np.nan}, "the fraction nan for row 0, but it must be from 0 to 1"),
        ({"cpu_weight": 0}, "the cpu_weight 0 for row 0"),
        ({"power_w": 1}, "at most vehicle.transmit_power_w, 0.2"),
        ({"power_w": [[0.1]] * 2}, "not one number, nor one for each of"),
    ],
)
def test_a_decision_out_of_bounds_names_its_field(fields, cause):
    quick = {"dispatch": "none", "sumo": "libsumo", "in_process": True, "traffic.warm_up_s": 20}
    with api.Simulation(caller="offload", **quick) as simulation:
        stay = np.zeros(len(simulation.observation), int)
        with pytest.raises(api.BreachError, match=cause):
            simulation.step(api.Decision(stay, **fields))
