"""What a sweep file means, as far as that shows without running it."""

import json
import shutil
from pathlib import Path

import pytest

from vectwin.controllers.checkpoints import SHIPPED
from vectwin.tools.sweep.planning import plan_work
from vectwin.tools.sweep.spec import read_spec
from vectwin.tools.sweep.store import load_sweep
from vectwin.tools.sweep.workers.bundles import FileBundle
from vectwin.twin.runtime.errors import InputError, RunError

STORED = Path(__file__).parent / "stored" / "sweep-1"


@pytest.fixture
def planned(tmp_path):
    def plan(text):
        (tmp_path / "sweep.toml").write_text(text)
        return plan_work(read_spec(tmp_path / "sweep.toml"))

    return plan


def keys(work):
    return [run.key for run in work.runs]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gird]\nseed = [1]", "did you mean 'grid'"),
        ("duration = 10", "belongs under"),
        ("[grid]\nvehicels = [1]", "did you mean 'vehicles'"),
        ("[base]\nradio.reuze = 3", "did you mean 'radio.reuse'"),
        ("[grid]\nseed = 3", "must be a list"),
        ("[grid]\nseed = []", "must be a list"),
        ("[grid]\nseed = [1, 2, 1]", "twice"),
        ("[grid]\ntasks.rate_per_s = [1, nan]", "from 0 to 100"),
        ("[grid]\ntasks.min_mbit = [1, 20]", "tasks.min_mbit=20.0: .* is above"),
        ("[grid]\noffload = ['greedy', 'gredy']", "did you mean 'greedy'"),
        ("[grid]\nmap = ['helsinki', 'lost.osm']", "does not exist"),
        ("[grid]\noffload = ['tcp://127.0.0.1:1']", "one run at a time"),
        ("[grid]\nseed = '1..1000000000'", "at most 100,000"),
        ("[train.mine]\nepisodes = 5", "unknown algo 'mine'"),
        ("[train.mine]\nalgo = 'ppo'", "unknown algo 'ppo'"),
        ("[train.ddpg]\nepisods = 5", "did you mean 'episodes'"),
        ("[train.ddpg]\nepisodes = 5", "no run uses"),
        (
            "base = {offload = 'ddpg', dispatch = 'marddpg'}\ntrain = {ddpg = {}, marddpg = {}}",
            "cannot run beside",
        ),
        ("base = {map = 'paper-grid', dispatch = 'none'}", "without dispatch"),
        ("[base]\ndispatch = 'ddpg'\n[train.ddpg]", "no dispatch policy"),
        ("files = ['lost.npy']", "is not a file"),
    ],
)
def test_a_mistake_is_named(planned, text, message):
    with pytest.raises(InputError, match=message):
        planned(text)


def test_a_key_follows_the_resolved_settings_and_not_their_spelling(planned):
    rush = planned("[base]\npreset = 'rush'\n[grid]\nseed = [1, 2]")
    spelt = "\ufeff[Base]\nPreset = 'RUSH'\nrsus = 8\nsumo = 'traci'\ntasks.rate_per_s = 5\n"
    assert keys(planned(spelt + "[Grid]\nSeed = '1..2'")) == keys(rush)
    other = planned("[base]\npreset = 'rush'\nradio.reuse = 2\n[grid]\nseed = [1, 2]")
    assert len({*keys(rush), *keys(other)}) == 4


def test_a_key_follows_the_contents_of_the_inputs(planned, tmp_path):
    def key():
        base = "offload = 'w.safetensors'\ndispatch = 'mine.py:Mine'\nrsu.sites = 'sites.csv'"
        return keys(planned(f"files = ['data.txt']\n[base]\n{base}"))[0]

    shutil.copy(SHIPPED / "fl-dqn.safetensors", tmp_path / "w.safetensors")
    texts = {"mine.py": "import beside\n", "beside.py": "", "data.txt": "", "sites.csv": "x,y\n"}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    seen = [key()]
    (tmp_path / "unrelated.py").write_text("")
    assert key() == seen[0]
    for name, text in texts.items():
        (tmp_path / name).write_text(text + "\n")
        seen.append(key())
    shutil.copy(SHIPPED / "fl-mad3qn.safetensors", tmp_path / "w.safetensors")
    assert len({*seen, key()}) == 6


def test_traffic_is_shared_only_where_it_is_the_same_and_unsteered(planned):
    grid = "dispatch = ['none', 'cover']\nvehicles = [20, 30]\nseed = [1, 2]\nrsus = [4, 8]"
    runs = planned(f"[grid]\n{grid}\noffload = ['local', 'full']").runs
    assert all(bool(run.traffic) == (run.values["dispatch"] == "none") for run in runs)
    shared = {(r.traffic, r.values["vehicles"], r.values["seed"]) for r in runs if r.traffic}
    assert len(shared) == len({traffic for traffic, *_ in shared}) == 4


def test_several_grids_are_joined_and_a_training_serves_many_runs(planned):
    work = planned("""
        base.offload = "ddpg"
        train.ddpg = {episodes = 3}
        grid = [{seed = [1, 2], rsus = [6, 8]}, {seed = [1, 2], vehicles = [20, 50]}]
    """)
    assert work.plan.axes == ["seed", "rsus", "vehicles"]
    points = [[seed, *rest] for seed in (1, 2) for rest in ([6, 50], [8, 20], [8, 50])]
    assert sorted(entry.point for entry in work.plan.runs) == points
    assert [(t.values["seed"], t.values["rsus"]) for t in work.trainings] == [(1, 8), (2, 8)]


def test_an_ablation_back_to_the_plain_default_is_a_training_of_its_own(planned):
    work = planned("""
        grid.offload = ["whole", "less"]
        train.whole = {algo = "fl-mad3qn-plus"}
        train.less = {algo = "fl-mad3qn-plus", learner.completion_bonus = 0}
    """)
    assert [t.values["learner.completion_bonus"] for t in work.trainings] == [36, 0]
    assert len(work.runs) == 2


def test_an_axis_that_only_training_reads_gets_a_training_for_each_value(planned):
    sweep = """
        grid = {offload = ["mine", "greedy"], learner.learning_rate = [0.0, 0.001, 0.5]}
        train.mine.algo = "fl-mad3qn"
    """
    work = planned(sweep)
    assert [t.values["learner.learning_rate"] for t in work.trainings] == [0, 0.001, 0.5]
    assert [entry.trainings for entry in work.plan.runs[:3]] == [[t.key] for t in work.trainings]
    assert (len(work.plan.runs), len(work.runs)) == (6, 4)  # greedy's one run stands for all
    with pytest.raises(InputError, match=r"learning_rate is read only in training"):
        planned(sweep + "train.mine.learner.learning_rate = 0.1")


def test_a_policy_travels_with_what_it_names_and_with_the_listed_files(planned, tmp_path):
    source = "import helper\nload(HERE / 'weights' / 'ppo.pt')\nopen('log.csv', 'a')"
    files = ["p/helper.py", "p/mine.py", "p/weights/ppo.pt", "data/w.txt"]
    for name in (*files, "p/log.csv", "p/other.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source * (name == "p/mine.py"))
    sweep = "files = ['data']\nbase.offload = 'p/mine.py:Mine'"
    (run,) = planned(sweep).runs
    assert set(run.sources["offload"].pack().files) == set(files)
    (tmp_path / "data/w.txt").write_text("1")
    assert keys(planned(sweep)) != [run.key]
    with pytest.raises(RunError, match=r"w\.txt has just changed"):
        run.sources["offload"].pack()


def test_a_workers_files_stay_inside_their_folder(tmp_path):
    with pytest.raises(RunError, match="outside"):
        FileBundle("", "", {"../../escaped": b""}).unpack(tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_a_stored_sweep_opens_and_a_newer_one_is_refused(tmp_path):
    runs = load_sweep(STORED)
    assert runs["offload", "status"].rows() == [
        ("local", "complete"),
        ("broken.py:Broken", "failed"),
        ("mine", "complete"),
    ]
    assert runs["tasks.offloaded"].to_list()[:2] == [0, None]
    assert "ZeroDivisionError" in runs["cause"][1]
    (tmp_path / "sweep.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="format version 99"):
        load_sweep(tmp_path)
