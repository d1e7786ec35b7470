"""Each script in examples/models shows the effect that its docstring promises."""

import runpy
from pathlib import Path

import polars as pl

MODELS = Path(__file__).parents[1] / "examples" / "models"


def results_of(name):
    return list(runpy.run_path(str(MODELS / f"{name}.py"))["results"].values())


def figures(results, key):
    return [result.summary["tasks"][key] for result in results]


def test_each_is_short_and_has_a_test():
    for script in MODELS.glob("*.py"):
        assert len(script.read_text().splitlines()) < 40
        assert f"test_{script.stem}" in globals()


def test_cpu_allocation():
    results = results_of("cpu_allocation")
    equal_s, root_s, short_first_s = figures(results, "mean_delay_s")
    assert short_first_s < 0.98 * equal_s < 0.98 * root_s
    equal, _, short_first = figures(results, "completion_rate")
    assert short_first >= equal - 0.005


def test_v2v():
    results = results_of("v2v")
    alone, moving, parked = figures(results, "completion_rate")
    assert alone + 0.01 < moving < parked - 0.01
    assert [result.summary["places"]["vehicle"] > 0 for result in results] == [False, True, True]


def test_power_control():
    results = results_of("power_control")
    full_j, high_j, low_j = figures(results, "mean_energy_j")
    assert low_j < high_j < 0.9 * full_j
    full_s, high_s, low_s = figures(results, "mean_delay_s")
    assert high_s < 1.05 * full_s < 0.9 * low_s


def test_cloud_with_classes():
    edge, cloud = results_of("cloud_with_classes")
    for name, alone in edge.summary["classes"].items():
        assert cloud.summary["classes"][name]["completion_rate"] > alone["completion_rate"] + 0.1
    assert set(cloud.tasks.filter(place="cloud")["task_class"]) == {"heavy"}


def test_partial_offloading():
    results = results_of("partial_offloading")
    whole_s, split_s = figures(results, "mean_delay_s")
    assert split_s < 0.9 * whole_s
    whole, split = figures(results, "completion_rate")
    assert split >= whole - 0.005
    assert results[1].tasks["fraction"].is_between(0, 1, "none").mean() > 0.5


def test_task_graphs():
    results = results_of("task_graphs")
    whole, by_subtask = figures(results, "completion_rate")
    assert by_subtask > whole + 0.05
    computed = results[1].steps.filter(work="compute")
    assert set(computed.filter(subtask=0)["place"]) == {"local"}
    assert (computed.filter(pl.col("subtask") > 0)["place"] == "rsu").mean() > 0.9
