"""The verdicts, and each reproduction from its sweep file to its table, on a shrunken grid."""

import numpy as np
import polars as pl
import pytest
import tomli_w
from scipy import stats

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.reproduce import dispatch, offloading, reproduction
from vectwin.tools.reproduce.claims import change, judge
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.twin.runtime.errors import InputError


@pytest.mark.parametrize(
    ("paper", "by_seed", "verdict"),
    [
        (10, [19, 20, 21], "holds"),
        (10, [8, 9, 10], "holds"),
        (10, [4, 5, 6], "smaller"),
        (10, [-5, 12, 30], "does not hold"),
        (10, [-19, -20, -21], "does not hold"),
        (-10, [-19, -20, -21], "holds"),
        (-10, [-4, -5, -6], "smaller"),
        (-10, [19, 20, 21], "does not hold"),
        (None, [4, 5, 6], "holds"),
        (None, [0, 0, 0], "does not hold"),
    ],
)
def test_verdicts(paper, by_seed, verdict):
    assert judge("", "", paper, np.array(by_seed, float)).verdict == verdict


def test_a_claims_interval_is_students_over_paired_seeds():
    rows = [("a", 1, -10.0), ("a", 2, 20.0), ("a", 3, 40.0)]
    rows += [("b", 3, 50.0), ("b", 2, 22.0), ("b", 1, -8.0)]
    runs = pl.DataFrame(rows, ["policy", "seed", "y"], orient="row")
    claim = judge("", "", None, change(runs, "y", {"policy": "a"}, {"policy": "b"}))
    assert claim.ci95 == pytest.approx(stats.ttest_1samp([20, 10, 25], 0).confidence_interval())


@pytest.mark.parametrize(("paper", "trainings"), [(offloading, 48), (dispatch, 10)])
def test_a_full_reproduction_trains_each_learner_once(paper, trainings, tmp_path):
    (tmp_path / "sweep.toml").write_text(tomli_w.dumps(paper.sweep(quick=False)))
    assert len(plan_work(read_spec(tmp_path / "sweep.toml")).trainings) == trainings


def test_the_radius_figure_plans_sites_for_each_radius_and_keeps_the_default_ones_at_300_m():
    def places(choices):
        return build_scenario(choices).sites[["x", "y"]].tolist()

    base, usual = offloading.sweep(quick=True)["base"], places({})
    assert places(base) == usual
    assert places(base | {"rsu.radius_m": 100.0}) != usual


def test_a_reproduction_ends_in_claims_that_follow_from_its_runs(monkeypatch, tmp_path):
    brief = offloading.sweep(quick=True)
    brief["base"] |= {"duration": 6.0, "traffic.warm_up_s": 5.0}
    for grid in brief["grid"]:
        grid["offload"] = [name for name in grid["offload"] if "q" in name or name == "ddpg"]
        ends = {"vehicles": [10, 100], "rsus": [8], "rsu.radius_m": [300.0]}
        grid |= {axis: values for axis, values in ends.items() if axis in grid}
    monkeypatch.setattr(offloading, "sweep", lambda quick: brief)

    claims = reproduction.reproduce_paper("offloading", True, tmp_path, 1, None)

    runs = reproduction.load_sweep(tmp_path / "sweep").filter(preset="urban", vehicles=100)
    ours, theirs = (
        runs.filter(offload=name).sort("seed")["tasks.mean_delay_s"]
        for name in ("fl-mad3qn", "ddpg")
    )
    (claim,) = (
        c for c in claims if c.case.startswith("urban") and "6b" in c.claim and "ddpg" in c.claim
    )
    assert claim.measured == pytest.approx(100 * (ours / theirs - 1).mean())
    assert pl.read_csv(tmp_path / "claims.csv")["verdict"].to_list() == [c.verdict for c in claims]
    assert (tmp_path / "figures/figure-6.pdf").exists()
    with pytest.raises(InputError, match="is not this reproduction"):
        reproduction.reproduce_paper("dispatch", True, tmp_path, 2, None)
