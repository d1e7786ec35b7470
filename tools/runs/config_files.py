"""A config file, as the layer of choices under a command's flags or a function's arguments."""

from pathlib import Path
from typing import Any

from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, anchored, checked_in, read_toml

_SPELT_OUT = {"map", "preset", "offload", "radio.pathloss", "rsu.height_m", "learner.buffer"}
"""Keys by which to know a config.toml that vectwin wrote."""


def read_config(config: Path) -> Choices:
    table = _parts(config)[0]
    choices = checked_in(config, table)
    if choices.keys() >= _SPELT_OUT:
        from vectwin.bridge.recording.run_folder import upgraded

        return checked_in(config, upgraded(table, config.parent))
    return choices


def named_policies(config: Path | None) -> Choices:
    """The [policy.NAME] tables of a config file, without its other settings."""
    choices = read_config(config) if config else {}
    return {key: value for key, value in choices.items() if key.startswith("policy.")}


def supplied_choices(config: Path) -> Choices:
    """Those that `read_config` adds to a file that an earlier release saved."""
    written = checked_in(config, _parts(config)[0])
    return {key: value for key, value in read_config(config).items() if key not in written}


def overridden(file: Choices, given: Choices) -> Choices:
    if given and file.keys() >= _SPELT_OUT:
        from vectwin.tools.runs.saved_settings import essential

        file = essential(file)
    return file | anchored(given, Path.cwd())


def outputs(config: Path | None, out: Path | None, as_json: bool) -> tuple[Path | None, bool]:
    """`--out` and `--json`, which a config file can give too, though they change no result."""
    file = _parts(config)[1] if config else {}
    if not isinstance(file.get("out", ""), str) or not isinstance(file.get("json", True), bool):
        raise InputError(f"{config}: out must be text, and json true or false")
    if config and not out and file.get("out"):
        out = config.parent / Path(file["out"]).expanduser()
    return out, as_json or file.get("json", False)


def _parts(config: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    table = read_toml(config)
    where = {key.lower(): table.pop(key) for key in list(table) if key.lower() in ("out", "json")}
    return table, where
