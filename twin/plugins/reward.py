"""A reward plug-in: what each task that has ended was worth."""

import numpy as np

from vectwin.twin.columns import Columns
from vectwin.twin.formats import Status
from vectwin.twin.plugins.loading import Plugin
from vectwin.twin.runtime.arrays import Bools, Rows

_COMPLETED = int(Status.COMPLETED)  # numpy compares an enum's member far more slowly


class Ended(Columns):
    """TASK_RECORD rows, in which `reward` is still the built-in one."""

    @property
    def completed(self) -> Bools:
        return np.asarray(self.rows["status"] == _COMPLETED)


def give_rewards(plugin: Plugin, ended: Rows, slot: int) -> None:
    """Replace the reward in each TASK_RECORD, before anything else has read it."""
    if len(ended):
        rows = ended.view()
        rows.flags.writeable, plugin.when = False, f"in slot {slot}"
        ended["reward"] = plugin.numbers(plugin(Ended(rows)), len(ended), "task")
