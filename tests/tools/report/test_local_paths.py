"""What is made to be sent on names no folder of the machine that made it."""

import json

import pytest

from vectwin.bridge.recording.run_folder import claim
from vectwin.tools.cli.commands import train
from vectwin.tools.local_paths import short_names, without_folders
from vectwin.tools.report.writing import write_report
from vectwin.tools.runs.run import run_scenario
from vectwin.twin.settings.parsing import PATH_KEYS, as_choices, resolve, to_toml

HOME = "/home/ann o'hara/secret.work"


def text_of(folder):
    return "".join(
        p.read_text() for p in folder.rglob("*") if p.suffix in (".html", ".csv", ".tex")
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'  File "{HOME}/a.py", line 3, in act', '  File "a.py", line 3, in act'),
        (f"{HOME}/a.py:Mine gave 3 Mbit/s", "a.py:Mine gave 3 Mbit/s"),
        (f"{HOME}/a.xml is not on {HOME}/map at 3 km/h", None),
        (f"No such file: '{HOME}/w.pt'", "No such file: 'w.pt'"),
        (f"['{HOME}/a', '{HOME}/b']", "['a', 'b']"),
        ("/srv/j.doe (old)/secret/a.py failed", "a.py failed"),
        (r"rsu.sites=C:\Users\Ann Lee\sites.csv", "rsu.sites=sites.csv"),
        ("ipc:///tmp/ann/socket", "ipc://socket"),
        (
            "tcp://host:5555 at 3 m/s, or 1 / 2 of runs/a",
            "tcp://host:5555 at 3 m/s, or 1 / 2 of runs/a",
        ),
    ],
)
def test_paths_in_a_text_keep_only_their_files_names(text, expected):
    assert without_folders(text) == (expected or "a.xml is not on map at 3 km/h")


def test_names_keep_only_the_folders_that_tell_them_apart():
    values = [f"{HOME}/a/best.st", f"{HOME}/b/best.st", f"{HOME}/mine.py:Mine", f"{HOME}/x", "x"]
    expected = ["a/best.st", "b/best.st", "mine.py:Mine", "secret.work/x", "x"]
    assert list(short_names(values).values()) == expected


def test_a_runs_report(helsinki, tmp_path, drawn):
    summary = run_scenario(helsinki.changed({"duration": 1.0}), claim(tmp_path, ""))
    paths = {key: f"{HOME}/{key}.file" for key in PATH_KEYS} | {"dispatch": "none"}
    paths |= {"training.more_maps": [f"{HOME}/town"]}
    (tmp_path / "config.toml").write_text(to_toml(resolve(as_choices(helsinki.settings) | paths)))
    failure = {"status": "failed", "cause": f'File "{HOME}/mine.py", line 3'}
    (tmp_path / "summary.json").write_text(json.dumps(summary | failure))
    write_report(tmp_path)

    text = text_of(tmp_path / "report")
    assert "secret" not in text
    assert str(tmp_path) not in text
    assert all(name in text for name in ("traffic.trace.file", "town", "mine.py"))


def test_a_sweeps_report(make_sweep, drawn, read_table):
    def troubled(point, summary):
        if point["seed"] == 3:
            return {"status": "failed", "cause": f"{HOME}/mine.py raised"}
        return summary | {"warnings": [f"{HOME}/trace.xml ended early"]}

    policies = [f"{HOME}/a/best.safetensors", f"{HOME}/b/best.safetensors"]
    folder = make_sweep({"offload": policies, "seed": [1, 2, 3]}, troubled, "/secret/d.py:D")
    write_report(folder, baseline=policies[1])

    assert "secret" not in text_of(folder / "report")
    assert [row["offload"] for row in read_table(folder, "tasks-differences")] == [
        "a/best.safetensors"
    ]
    labels = [label.get_text() for label in drawn["drops"][0].get_yticklabels()]
    assert labels == ["a/best.safetensors", "b/best.safetensors"]


def test_the_command_that_a_checkpoint_keeps(monkeypatch):
    words = ["train", "offload", "--map", f"{HOME}/town", f"--set=rsu.sites={HOME}/sites.csv"]
    monkeypatch.setattr("sys.argv", [f"{HOME}/bin/vectwin", *words, "--out", f"{HOME}/out"])

    assert train._command() == "vectwin train offload --map town --set=rsu.sites=sites.csv"
