import json
import time

import numpy as np
import pytest

from vectwin.controllers.checkpoints import read_weights

SHORT = ("--set", "training.lap_episodes=2", "--set", "traffic.warm_up_s=10", "--vehicles", 20)


def assert_same_weights(first, second):
    ours, theirs = read_weights(first), read_weights(second)
    assert ours.about.episodes == theirs.about.episodes
    assert ours.arrays.keys() == theirs.arrays.keys()
    for name, array in ours.arrays.items():
        np.testing.assert_array_equal(array, theirs.arrays[name])


def test_a_killed_training_resumes_to_the_same_weights(launch, call, tmp_path):
    train = ("train", "offload", "--episodes", 8, *SHORT)
    done = call(*train, "--out", "whole", "--json", "--tensorboard")
    result = json.loads(done.stdout)
    assert (result["slots"], result["updates"]) == (800, 8 * 800)
    assert (
        result["bytes_per_round"]
        == 16 * read_weights(tmp_path / result["checkpoint"]).arrays["networks"].nbytes
    )
    assert (tmp_path / "whole/curve.png").stat().st_size > 10_000
    assert len(list((tmp_path / "whole/tensorboard").iterdir())) == 4

    process = launch(*train, "--out", "broken")
    while not (tmp_path / "broken/state.safetensors").exists():
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert read_weights(tmp_path / "broken/state.safetensors").about.episodes < 8
    assert call(*train, "--out", "broken").returncode == 2
    assert "seed differs" in call(*train, "--out", "broken", "--resume", "--seed", 5).stderr
    assert (
        call(
            "train", "offload", "--out", "broken", "--resume", "--seed", 1, "--hosts", 3
        ).returncode
        == 0
    )
    for name in ("best", "state"):
        assert_same_weights(
            *(tmp_path / run / f"{name}.safetensors" for run in ("whole", "broken"))
        )


def test_live_training_over_two_maps(call, tmp_path):
    maps = ("--map", "helsinki", "--map", "grid:4x4", "--live", "--in-process")
    done = call(
        "train", "offload", "--algo", "mad3qn", "--episodes", 4, *maps, *SHORT, "--out", "t"
    )
    assert done.returncode == 0, done.stderr
    networks = read_weights(tmp_path / "t/best.safetensors").arrays["networks"]
    assert len(np.unique(networks, axis=0)) == 8


@pytest.mark.usefixtures("short_survey")
def test_dispatch_training_resumes_and_its_weights_run(call, tmp_path):
    train = ("train", "dispatch", "--duration", 45, "--offload", "greedy", "--vehicles", 20)
    train += ("--set", "training.lap_episodes=2", "--set", "jobs.interval_s=10")
    whole = json.loads(call(*train, "--episodes", 4, "--out", "whole", "--json").stdout)
    assert whole["updates"] == 4 * 12
    call(*train, "--episodes", 2, "--out", "halves")
    call(*train, "--episodes", 4, "--out", "halves", "--resume")
    assert_same_weights(*(tmp_path / run / "state.safetensors" for run in ("whole", "halves")))
    done = call("run", "--dispatch", "./whole", "--offload", "local", "--duration", 30, "--json")
    assert json.loads(done.stdout)["dispatch"]["matched"] > 0


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--algo", "greedy"], "unknown --algo 'greedy'"),
        (["--algo", "Ppo.py:Learn"], "policy file Ppo.py does not exist"),
        (["--resume"], "--resume needs --out"),
        (["--device", "abacus", "--in-process"], "--device abacus cannot be used"),
        (["--hosts", 9], "more hosts than the 8 RSUs"),
    ],
)
def test_bad_input_is_named(call, arguments, named):
    done = call("train", "offload", *arguments)
    assert done.returncode == 2
    assert named in done.stderr


def test_a_lone_rsu_trains_among_closed_roads(call, tmp_path):
    (tmp_path / "sites.csv").write_text("x,y\n300,300\n")
    scene = ("--map", "grid:4x4", "--set", "rsu.sites=sites.csv")
    closure = "events.closures={x = 150, y = 150, radius_m = 30}"
    done = call("train", "offload", "--episodes", 2, *SHORT, *scene, "--set", closure, "--json")
    assert json.loads(done.stdout)["updates"] == 200, done.stderr


def test_bench_times_the_command_beside_its_yardstick(call):
    (result,) = json.loads(call("bench", "libsumo-50", "--pairs", 1, "--json").stdout)
    assert result["ratio"] == pytest.approx(result["ours"] / result["baseline"])
    ours, theirs = result["mean_speeds_mps"]
    assert ours == pytest.approx(theirs, rel=0.3)
