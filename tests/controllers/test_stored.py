"""Trainings and weights that an earlier release stored. Each training.json has its command."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from vectwin.bridge.recording.run_folder import read_settings
from vectwin.controllers.catalog import find_policy
from vectwin.controllers.checkpoints import Weights, read_weights
from vectwin.tools.runs.run import run_scenario
from vectwin.tools.training.trainer import resumed_log, train
from vectwin.twin.runtime.errors import InputError

STORED = Path(__file__).parent / "stored"
TRAININGS = pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)


def role_of(stored):
    return stored.name.rpartition("-")[2]


@TRAININGS
@pytest.mark.usefixtures("short_survey")
def test_stored_weights_run(helsinki, stored):
    summary = run_scenario(helsinki.changed({role_of(stored): str(stored / "best.safetensors")}))
    assert (summary["status"], summary["slots"]) == ("complete", 200)


@TRAININGS
@pytest.mark.usefixtures("short_survey")
def test_a_stored_training_goes_on(stored, tmp_path):
    folder = shutil.copytree(stored, tmp_path / "training")
    log = resumed_log(folder, role_of(stored), {}, episodes=2)
    before = list(log.curve)
    train(log, folder, tick=lambda: None, report=lambda _: None)
    assert read_settings(folder) == read_settings(stored)
    assert [log.curve[0], log.curve[1].episodes] == [*before, 2]
    assert read_weights(folder / "state.safetensors").about.episodes == 2


def test_the_first_releases_plus_runs_and_resumes_as_the_network_that_it_was(helsinki, tmp_path):
    """Its files differed from those of fl-mad3qn only by the name."""
    stored = STORED / "training-1-offload"
    folder = shutil.copytree(stored, tmp_path / "training")
    for path in folder.glob("*.safetensors"):
        about, arrays = read_weights(path)
        path.write_bytes(Weights(replace(about, algorithm="fl-mad3qn-plus"), arrays).to_bytes())
    for path in (folder / "training.json", folder / "config.toml"):
        path.write_text(path.read_text().replace('"fl-mad3qn"', '"fl-mad3qn-plus"'))
    plain, plus = (run_scenario(helsinki.changed({"offload": str(at)})) for at in (stored, folder))
    log = resumed_log(folder, "offload", {"offload": "fl-mad3qn-plus"}, episodes=2)

    assert plus["fingerprint"] == plain["fingerprint"]
    assert train(log, folder, tick=lambda: None, report=lambda _: None)["episodes"] == 2


def test_the_best_weights_are_scored_anew_on_resuming(tmp_path):
    folder = shutil.copytree(STORED / "training-1-offload", tmp_path / "training")
    log = resumed_log(folder, "offload", {}, None)
    log.curve[0] = replace(log.curve[0], held_out=1e6)  # as another model might have scored them
    best = train(log, folder, tick=lambda: None, report=lambda _: None)["best"]
    assert best["episodes"] == 1
    assert best["held_out"] <= read_settings(folder).tasks.reward


def test_a_newer_training_or_checkpoint_is_refused_by_name(tmp_path):
    folder = shutil.copytree(STORED / "training-1-offload", tmp_path / "training")
    weights = read_weights(folder / "best.safetensors")
    newer = weights._replace(about=replace(weights.about, format=99))
    (folder / "best.safetensors").write_bytes(newer.to_bytes())
    with pytest.raises(InputError, match=r"best\.safetensors has format version 99"):
        find_policy("offload", str(folder))
    (folder / "training.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match=r"training\.json has format version 99"):
        resumed_log(folder, "offload", {}, None)
