"""Settings as users write them, rightly and wrongly."""

import math
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings import parsing
from vectwin.twin.settings.presets import PRESETS
from vectwin.twin.settings.schema import Closure, Outage, Settings


def loaded(path):
    return parsing.resolve(parsing.checked_in(path, parsing.read_toml(path)))


def test_no_choices_give_the_defaults():
    assert parsing.resolve({}) == Settings()


@pytest.mark.parametrize(
    ("written", "nearest"),
    [("vehicels", "vehicles"), ("tasks.deadline", "tasks.deadline_s"), ("Seeed", "seed")],
)
def test_an_unknown_key_is_named_with_the_nearest(written, nearest):
    with pytest.raises(InputError, match=f"'{written}'; did you mean '{nearest}'"):
        parsing.checked({written: 1})


@pytest.mark.parametrize(
    ("key", "value", "advice"),
    [
        ("rsu.radius_m", 0, "a number from 10 to 5000 (range, in m), not 0"),
        ("rsu.cpu_ghz", 40e9, "in GHz"),
        ("vehicles", -1, "a whole number from 0 to 50000"),
        ("vehicles", 2.5, "a whole number"),
        ("vehicles", True, "a whole number"),
        ("gui", "maybe", "true or false"),
        ("radio.fading", "rayleigh", "one of averaged, per-slot, none"),
    ],
)
def test_a_bad_value_is_told_what_is_allowed(key, value, advice):
    with pytest.raises(InputError, match=f"^{key} must be .*{re.escape(advice)}"):
        parsing.checked({key: value})


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf, "nan"])
def test_no_number_may_be_nan_or_infinite(value):
    numbers = [key for key, field in parsing.FIELDS.items() if type(field.default) in (int, float)]
    assert "duration" in numbers
    for key in numbers:
        with pytest.raises(InputError, match=key):
            parsing.checked({key: value})


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        ({"tasks.min_mbit": 20}, "tasks.min_mbit (20) is above tasks.max_mbit (10)"),
        ({"tasks.step_mbit": 9.5}, "all tasks would be the smallest"),
        ({"preset": "paper", "vehicle.min_cpu_ghz": 2}, "above vehicle.max_cpu_ghz (1)"),
        ({"preset": "paper", "tasks.rate_per_s": 11}, "one task a slot"),
        ({"preset": "paper", "slot_s": 0.5}, "at most 2 with model.whole_slots"),
        ({"preset": "paper", "imperfect.decision_delay_s": 0.25}, "multiple of the 0.1 s slot"),
        ({"slot_s": 0.3, "imperfect.observation_age_s": 1}, "multiple of the 0.3 s slot"),
        ({"slot_s": 1, "duration": 0.2}, "shorter than slot_s"),
        ({"slot_s": 1, "events.outages": {"rsu": 0, "end_s": 0.3}}, "a slot after its start"),
        ({"slot_s": 1, "vehicles": 20_000}, "60,000 tasks a slot"),
        ({"slot_s": 0.005, "duration": 1e6}, "200,000,000 slots"),
        ({"traffic.trucks": 0.6, "traffic.buses": 0.6}, "more than 1"),
        ({"traffic.hot_spots": [[0, 0, 50, 0.6]] * 2}, "more than 1"),
        ({"traffic.hot_spots": [[math.nan, 0, 50, 0.6]]}, "traffic.hot_spots"),
        ({"traffic.profile": [1, math.nan]}, "traffic.profile"),
        ({"gui": True, "sumo": "libsumo"}, "SUMO outside this process"),
        ({"traffic.trace": "run"}, "--dispatch none"),
        ({"traffic.trace": "run", "dispatch": "none", "events.closures": {"edges": "a"}}, "SUMO"),
        ({"imperfect.observation_age_s": 0.25}, "multiple of the 0.1 s slot"),
        ({"imperfect.decision_delay_s": 1}, "below tasks.deadline_s"),
        ({"events.outages": [{"rsu": 1}, {"end_s": 5}]}, "events.outages[1] needs rsu"),
        ({"events.outages": {"rsu": 1, "start": 5}}, "did you mean 'start_s'"),
        ({"events.outages": {"rsu": 1, "start_s": 5, "end_s": 5}}, "a slot after its start"),
        ({"events.outages": {"rsu": -1}}, "events.outages[0].rsu must be a whole number from 0"),
        ({"events.outages": [[1, 0, 5]]}, "a list of tables with start_s, end_s, rsu"),
        ({"events.outages": [{"rsu": 1}] * 2001}, "the limit is 2,000"),
        ({"events.surges": {"factor": math.nan}}, "factor must be a number from 0 to 100"),
        ({"events.surges": {"factor": 2, "x": 5}}, "needs a radius_m"),
        ({"events.closures": {"start_s": 5}}, "needs edges, or a circle"),
        ({"events.surges": [{"factor": 20}] * 2}, "1,200 tasks a second from one vehicle"),
        ({"events.surges": [{"factor": 100}] * 2000}, "from one vehicle"),
        ({"vehicles": 50_000, "tasks.rate_per_s": 11}, "550,000 tasks a second"),
        ({"vehicles": 50_000, "tasks.deadline_s": 60}, "9,000,000 tasks under way"),
        ({"vehicles": 50_000, "jobs.interval_s": 1}, "6,000,000 waiting jobs"),
        ({"learn": True, "rsus": 17, "learner.buffer": 10**6}, "rsus x learner.buffer"),
        ({"radio": {"seed": 1}}, "'seed' goes above the first [table]"),
        ({"min_mbit": 1}, "'tasks.min_mbit' or 'jobs.min_mbit'"),
        ({"seed": 1, "Seed": 2}, "seed is set twice"),
    ],
)
def test_settings_that_cannot_hold_are_refused(make_settings, chosen, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        make_settings(chosen)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_default_and_preset_value_is_in_its_own_range(preset):
    choices = parsing.as_choices(parsing.resolve({"preset": preset}))

    assert parsing.as_choices(parsing.resolve(parsing.checked(choices))) == choices
    assert parsing.as_choices(parsing.resolve(parsing.checked(PRESETS[preset]))) == choices | {
        "preset": "urban"
    }


def test_the_user_beats_the_preset_which_beats_the_map():
    of_map = {"rsus": 3, "radio.carrier_ghz": 28.0, "radio.band_mhz": 400.0}
    settings = parsing.resolve({"preset": "paper", "radio.band_mhz": 20.0}, of_map)

    assert (settings.rsus, settings.radio.carrier_ghz, settings.radio.band_mhz) == (3, 2, 20)


@pytest.mark.parametrize(
    ("chosen", "height_m"),
    [
        ({"radio.pathloss": "tr38901-umi"}, 10),
        ({"preset": "paper"}, 25),
        ({"preset": "paper", "radio.pathloss": "tr37885-urban"}, 5),
        ({"preset": "paper", "rsu.height_m": 8}, 8),
    ],
)
def test_the_mast_follows_the_path_loss_model_unless_chosen(make_settings, chosen, height_m):
    assert make_settings(chosen).rsu.height_m == height_m


@pytest.mark.parametrize(
    ("sizes", "count"),
    [
        ({"min_mbit": 1, "max_mbit": 10}, 91),
        ({"min_mbit": 0.01, "max_mbit": 0.1}, 91),
        ({"min_mbit": 0.05, "max_mbit": 0.5}, 91),
        ({"min_mbit": 0.001, "max_mbit": 0.002}, 91),
        ({"min_mbit": 0.3, "max_mbit": 0.7}, 5),
        ({"min_mbit": 1, "max_mbit": 3, "step_mbit": 1}, 3),
        ({"min_mbit": 0.02, "max_mbit": 0.02}, 1),
    ],
)
def test_task_sizes_are_spread_evenly_over_their_range(make_twin, make_frame, play, sizes, count):
    twin = make_twin({"tasks": sizes | {"rate_per_s": 10}})
    drawn_mbit = np.unique(play(twin, make_frame([(20, 0)] * 100), 40)["size_bits"]) / 1e6

    assert drawn_mbit == pytest.approx(np.linspace(sizes["min_mbit"], sizes["max_mbit"], count))


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("tasks.rate_per_s=5", {"tasks.rate_per_s": 5.0}),
        (" Radio.Shared-Band = FALSE ", {"radio.shared_band": False}),
        ("traffic.profile=[0.5, 1]", {"traffic.profile": (0.5, 1.0)}),
        ("events.outages={RSU=3, start_s=6}", {"events.outages": (Outage(rsu=3, start_s=6),)}),
        ('events.closures=[{edges="A1"}]', {"events.closures": (Closure(edges=("A1",)),)}),
        ("events.surges=[]", {"events.surges": ()}),
        ("offload=Mine.py:A=B", {"offload": "Mine.py:A=B"}),
    ],
)
def test_assignments(text, choices):
    assert parsing.read_assignment(text) == choices


@pytest.mark.parametrize(
    ("text", "cause"), [("seed", "KEY=VALUE"), ("seed=", "seed"), ("traffic.profile=[1,", "list")]
)
def test_bad_assignments(text, cause):
    with pytest.raises(InputError, match=cause):
        parsing.read_assignment(text)


def test_a_file_may_have_a_bom_crlf_and_capitals(tmp_path):
    path = tmp_path / "run.toml"
    path.write_bytes(b'\xef\xbb\xbfPreset = "RUSH"\r\n\r\n[RSU]\r\nRadius_M = 150\r\n')
    settings = loaded(path)

    assert (settings.preset, settings.rsu.radius_m) == ("rush", 150)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"seed = ", "not TOML"),
        ("rsus = 1\nseed\xa0= 1".encode(), r"line 2.*seed\\xa0"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
        (b"# " + b"x" * 2**20, "over 1 MiB"),
        (b"seed = " + b"[" * 10**5, "not TOML"),
        (b"a." * 10**5 + b"b = 1", "more than 16 parts"),
        (b"seed = " + b"9" * 5000, "not TOML"),
        (b"[radio]\nband = 5", "did you mean 'radio.band_mhz'"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    path = tmp_path / "run.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=cause) as refusal:
        loaded(path)

    assert str(path) in str(refusal.value)


def test_files_are_found_beside_the_config_but_names_stay_names(tmp_path):
    (tmp_path / "Sites.csv").touch()
    (tmp_path / "greedy").mkdir()
    path = tmp_path / "run.toml"
    path.write_text('offload = "greedy"\nrsu.sites = "Sites.csv"')
    settings = loaded(path)

    assert (settings.offload, settings.rsu.sites) == ("greedy", str(tmp_path / "Sites.csv"))


@pytest.mark.parametrize("preset", PRESETS)
def test_written_settings_read_back_the_same(make_settings, tmp_path, preset):
    chosen = {"tasks.rate_per_s": 1 / 3, "traffic.hot_spots": [[-1.5, 2, 30, 0.25]], "map": "Töölö"}
    chosen["events"] = {"closures": {"edges": ["-1#2"], "end_s": 9}, "outages": [{"rsu": 0}] * 2}
    settings, path = make_settings({"preset": preset}, chosen), tmp_path / "config.toml"
    path.write_text(parsing.to_toml(settings), encoding="utf-8")

    assert loaded(path) == settings


def test_every_written_value_can_be_assigned(make_settings):
    events = {"closures": {"edges": ['a "b"']}, "surges": [{"factor": 2, "x": 1, "radius_m": 9}]}
    for key, value in parsing.as_choices(make_settings({"events": events})).items():
        assert parsing.read_assignment(f"{key}={parsing.written(value)}") == {key: value}


def test_links_that_would_exhaust_memory_are_refused(make_twin):
    crowded = {"vehicles": 50_000, "imperfect.observation_age_s": 10}
    with pytest.raises(InputError, match=r"observation_age_s comes to [\d,]+ MiB of links"):
        make_twin(crowded, rsus=[(rsu, 0) for rsu in range(20)])


VALUES = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes(),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from(["rsu", "factor", "edges", "x", "end_s", ""]), inner)
    ),
    max_leaves=6,
)
LISTS = [key for key, field in parsing.FIELDS.items() if isinstance(field.default, tuple)]


@settings(max_examples=400)
@given(st.sampled_from(list(parsing.FIELDS)) | st.sampled_from(LISTS), VALUES)
def test_any_value_is_refused_by_name_or_survives_a_round_trip(key, value):
    try:
        chosen = parsing.resolve(parsing.checked_in(Path("run.toml"), {key: value}))
    except InputError as error:
        refusal = str(error)
    else:
        refusal = key
        assert parsing.resolve(parsing.checked(tomllib.loads(parsing.to_toml(chosen)))) == chosen
    assert key in refusal or "cannot be steered" in refusal
