"""Reports of sweeps: their figures against scipy, their caveats, and grids of every shape."""

import json

import numpy as np
import pytest
from scipy import stats

from vectwin.tools.report.writing import write_report
from vectwin.tools.sweep.store import load_sweep
from vectwin.twin.runtime.errors import InputError

RATE = "tasks.completion_rate"
GRID = {"vehicles": [40, 10, 20], "offload": ["local", "greedy"], "seed": range(5)}

pytestmark = pytest.mark.usefixtures("drawn")


def interval(row, key=RATE):
    mean, margin = float(row[key]), float(row[f"{key}.ci95"])
    return mean - margin, mean + margin


def test_tables_and_figures_hold_students_intervals(make_sweep, read_table, drawn):
    folder = make_sweep(GRID)

    assert write_report(folder)["warnings"] == []

    runs = load_sweep(folder)
    local, greedy = (runs.filter(vehicles=10, offload=policy)[RATE] for policy in GRID["offload"])
    alone = stats.ttest_1samp(greedy, 0).confidence_interval()
    paired = stats.ttest_rel(greedy, local).confidence_interval()
    for table, figure, expected in (
        ("tasks", "tasks-completion-rate", alone),
        ("tasks-differences", "tasks-completion-rate-difference", paired),
    ):
        rows = {(row["vehicles"], row["offload"]): row for row in read_table(folder, table)}
        assert interval(rows["10", "greedy"]) == pytest.approx(expected)
        leftmost = drawn[figure][0].collections[-1].get_segments()[0]
        assert leftmost == pytest.approx(np.array([[10, 10], 100 * np.array(expected)]).T)


def test_runs_that_are_not_complete_are_named_and_marked(make_sweep, read_table, drawn):
    def changed(point, summary):
        lost = {
            (10, "local", 0): {"status": "failed", "cause": "timed out"},
            (10, "greedy", 1): None,
        }
        return lost.get(tuple(point.values()), summary)

    folder = make_sweep(GRID, changed)
    incomplete, few = write_report(folder)["warnings"]

    assert "1 failed, 1 missing" in incomplete
    assert "In 2 of 6 rows, a mean rests on 4 seeds" in few
    assert [(row["seed"], row["status"]) for row in read_table(folder, "unfinished")] == [
        ("0", "failed"),
        ("1", "missing"),
    ]
    assert "timed out" in (folder / "report/index.html").read_text()
    runs, row = load_sweep(folder).filter(vehicles=10), read_table(folder, "tasks-differences")[1]
    local, greedy = (runs.filter(offload=policy)[RATE][2:] for policy in GRID["offload"])
    assert row[f"{RATE}.n"] == "3"
    assert interval(row) == pytest.approx(stats.ttest_rel(greedy, local).confidence_interval())
    lines = (folder / "report/tables/tasks.tex").read_text().splitlines()
    assert [line[:2] for line in lines if "4 of 5" in line and r"\dag" in line] == ["10", "10"]
    hollow = [line for line in drawn["tasks-completion-rate"][0].lines if line.get_mfc() == "white"]
    assert [list(line.get_xdata()) for line in hollow] == [[10], [10]]


def test_a_mean_over_nothing_is_no_measurement(make_sweep, read_table):
    def changed(point, summary):
        delay_s = {"p0": 0.0, "p50": 0.5 * point["seed"], "p100": 0.0}
        summary["tasks"] |= {"completed": 50 * point["seed"], "delay_percentiles_s": delay_s}
        return summary

    write_report(folder := make_sweep({"seed": [0, 1]}, changed))

    (row,) = read_table(folder, "delays")
    assert list(row.values()) == ["0.5", "", "1"]


def test_drop_causes_come_from_the_data_and_add_up(make_sweep, read_table):
    write_report(folder := make_sweep({"seed": [1, 2]}))

    (row,) = read_table(folder, "drops")
    shares = {key: float(value) for key, value in row.items() if not key.endswith((".n", "95"))}
    assert shares.pop("tasks.drop_rates.some_new_cause") == pytest.approx(0.04)
    assert shares.pop("tasks.drop_rate") == pytest.approx(0.04 + shares["tasks.drop_rates.uplink"])
    assert len(shares) == 1


@pytest.mark.parametrize(
    ("grid", "dispatch", "shown"),
    [({}, "none", False), ({}, "greedy", True), ({"dispatch": ["none", "cover"]}, "none", True)],
)
def test_dispatch_is_shown_where_it_ran(make_sweep, grid, dispatch, shown):
    write_report(folder := make_sweep(grid, dispatch=dispatch))

    assert (folder / "report/tables/dispatch.csv").exists() == shown


@pytest.mark.parametrize(
    ("grid", "rows", "figures", "warning"),
    [
        ({"seed": [1, 2, 3]}, 1, 3, "rests on 3 seeds. With 3, an interval reaches 4.3"),
        ({"seed": [1, 1, 1, 1, 1]}, 1, 3, "rests on 1 seed."),
        ({"offload": ["a", "b"], "rsus": [8]}, 2, 4, "One seed gives no interval"),
        ({"rsus": range(100), "seed": range(2)}, 100, 4, "Too few"),
        ({"rsus": range(30), "tasks.skew": np.arange(13) / 20}, 390, 4, "12 of the 13 values"),
        ({"map": [f"map {n}" for n in range(100)]}, 100, 4, "40 of the 100 values of map"),
        ({"traffic.profile": ["[1]", "[0, 1]"], "learn": ["true", "false"]}, 4, 4, "Too few"),
        ({key: [1, 2] for key in "abcdef"}, 64, 24, "6 of the 16 combinations"),
    ],
)
def test_a_grid_of_any_shape(make_sweep, read_table, drawn, grid, rows, figures, warning):
    written = write_report(folder := make_sweep(grid))

    assert (len(read_table(folder, "tasks")), len(drawn)) == (rows, figures)
    assert warning in " ".join(written["warnings"])


def test_a_union_of_grids_is_drawn_along_each_part_and_lacks_no_seed(make_sweep, read_table, drawn):
    folder = make_sweep({"rsus": [8, 4]} | GRID)
    plan = json.loads((folder / "sweep.json").read_text())

    def planned(rsus, vehicles, offload, seed):
        return rsus == 8 or (vehicles == 10 and offload == "greedy" and seed < 2)

    plan["runs"] = [run for run in plan["runs"] if planned(*run["point"])]
    (folder / "sweep.json").write_text(json.dumps(plan))
    write_report(folder)

    xs = [drawn[f"tasks-completion-rate-{view}"][0].get_xlabel() for view in (1, 2)]
    assert xs == ["Vehicles", "RSUs"]
    assert "†" not in (folder / "report/index.html").read_text()
    assert [len(read_table(folder, name)) for name in ("tasks", "tasks-differences")] == [7, 3]


def test_runs_on_the_papers_grid_have_their_own_measures(make_sweep, read_table):
    def played(point, _):
        return {"status": "complete", "grid": {"overall_profit": point["seed"] * point["vehicles"]}}

    write_report(folder := make_sweep({"vehicles": [25, 50], "seed": [1, 3]}, played))
    write_report(folder / "runs/1")

    assert read_table(folder, "paper-grid-differences")[0]["grid.overall_profit"] == "50.0"
    assert read_table(folder / "runs/1", "paper-grid") == [{"grid.overall_profit": "75"}]


def test_a_sweep_without_a_complete_run_still_gives_the_causes(make_sweep, read_table):
    folder = make_sweep(GRID, lambda *_: {"status": "failed", "cause": "SUMO died"})

    assert write_report(folder)["figures"] == []
    assert read_table(folder, "causes") == [
        {"status": "failed", "cause": "SUMO died", "runs": "30"}
    ]


def test_a_policy_that_always_failed_keeps_its_rows(make_sweep, read_table):
    folder = make_sweep(
        GRID, lambda point, summary: None if point["offload"] == "local" else summary
    )
    write_report(folder)

    assert [row[f"{RATE}.n"] for row in read_table(folder, "tasks")] == ["0", "5"] * 3
    assert [row[RATE] for row in read_table(folder, "tasks-differences")] == [""] * 3


def test_the_warnings_of_runs_are_passed_on(make_sweep, read_table):
    folder = make_sweep(
        GRID, lambda point, s: s | {"warnings": ["gridlock"] * (point["seed"] == 3)}
    )

    assert "6 of the complete runs gave a warning" in write_report(folder)["warnings"][0]
    assert {row["seed"] for row in read_table(folder, "warnings")} == {"3"}


@pytest.mark.parametrize(
    ("options", "compared", "xlabel"),
    [
        ({"baseline": "greedy"}, {"40 local", "10 local", "20 local"}, "Vehicles"),
        ({"baseline": "vehicles=2e1", "where": ["offload=local"]}, {"40", "10"}, "Vehicles"),
        ({"where": ["vehicles=10", "vehicles=20"]}, {"10 greedy", "20 greedy"}, "Vehicles"),
        ({"x": "offload"}, {"40 greedy", "10 greedy", "20 greedy"}, "Completion rate (%)"),
    ],
)
def test_the_options_choose_what_is_compared(
    make_sweep, read_table, drawn, options, compared, xlabel
):
    write_report(folder := make_sweep(GRID), **options)

    rows = read_table(folder, "tasks-differences")
    assert {" ".join(row[axis] for axis in GRID if axis in row) for row in rows} == compared
    assert drawn["tasks-completion-rate"][0].get_xlabel() == xlabel


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "gredy"}, "did you mean 'greedy'"),
        ({"baseline": "vehicles=30"}, "unknown value of vehicles '30'"),
        ({"baseline": "seed=1"}, "unknown axis 'seed'"),
        ({"x": "vehicle"}, "did you mean 'vehicles'"),
        ({"where": ["greedy"]}, "takes KEY=VALUE"),
        ({"where": ["offload=local", "vehicles=10"], "baseline": "local"}, "nothing to compare"),
    ],
)
def test_a_wrong_option_is_refused_by_name(make_sweep, options, message):
    with pytest.raises(InputError, match=message):
        write_report(make_sweep(GRID), **options)
