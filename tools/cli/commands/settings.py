"""The command `vectwin settings`, which also writes the reference in the docs."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated

from typer import Option

_PREFACE = """\
# Settings

Give any of these in a config file, as `--set KEY=VALUE`, as an axis of a [sweep](sweeps.md) or in
[Python](python.md). A map can change a default, then a preset, then you. [Limits](limits.md) has
the bounds on their combinations. A setting that [has no effect](runs.md#unused-settings) is
refused. On `paper-grid`, only `vehicles`, `seed`, `dispatch`, `jobs.matcher` and
`training.lap_episodes` apply. The keys of [named policies](policies.md#arguments-and-labels) and of
[plug-ins' arguments](plugins.md#arguments) are yours to choose.
This page is the output of `vectwin settings --markdown`."""


def settings(
    markdown: Annotated[bool, Option("--markdown", help="As tables, with the presets.")] = False,
) -> None:
    """List every setting with its default and its range, as a config file."""
    print(*(_as_tables() if markdown else _as_config()), sep="\n")


def _as_config() -> Iterator[str]:
    from vectwin.twin.settings.parsing import FIELDS, allowed, meaning, written

    for name, field in FIELDS.items():
        yield f"{f'{name} = {written(field.default)}':38} # {meaning(name)}: {allowed(name)}"


def _as_tables() -> Iterator[str]:
    from vectwin.tools.runs.applicability import CONDITIONS_OF, ON_A_ROAD_MAP
    from vectwin.twin.settings.parsing import FIELDS, allowed, meaning, written
    from vectwin.twin.settings.presets import PRESETS

    yield _PREFACE
    for table, names in groupby(FIELDS, lambda name: name.rpartition(".")[0]):
        yield f"\n## {f'`[{table}]`' if table else 'Top level'}\n"
        yield "| Key | Default | Meaning | Allowed | Applies only |\n|---|---|---|---|---|"
        for name in names:
            defaults = [f"`{written(FIELDS[name].default)}`"]
            for preset, values in PRESETS.items():
                if isinstance(values.get(name), list):
                    defaults.append(f"{preset}: [its own](tiers.md#the-mixed-preset)")
                elif name in values:
                    defaults.append(f"{preset}: `{written(values[name])}`")
            when = "; ".join(c.when for c in CONDITIONS_OF[name] if c.when != ON_A_ROAD_MAP)
            cells = (f"`{name}`", "; ".join(defaults), meaning(name), allowed(name), when)
            yield f"| {' | '.join(cells)} |"
