"""The service level that a plan has to meet."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vectwin.tools.runs.trials import Trial
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.schema import Settings

ALL = ""
"""The group of all tasks, beside those of the classes."""


class Goal(NamedTuple):
    targets: dict[str, float]  # the least completion rate of each group
    survive: int  # RSUs that may be down

    def describe(self) -> str:
        shares = (f"{100 * share:g}% of {called(group)}" for group, share in self.targets.items())
        return ", ".join(shares) + ", with any one RSU down" * self.survive


def called(group: str) -> str:
    return f"{group} tasks" if group else "all tasks"


def read_targets(texts: Sequence[str]) -> dict[str, float]:
    """From the flags, each of which is a share such as 0.95 or 95%, or CLASS=SHARE."""
    targets = {}
    for text in texts:
        group, _, share = (part.strip() for part in text.rpartition("="))
        if group in targets:
            raise InputError(f"--target is given twice for {called(group)}")
        try:
            number = float(share.removesuffix("%"))
        except ValueError:
            raise InputError(
                f"--target must be a share such as 0.95 or 95%, or CLASS=SHARE, not {text!r}"
            ) from None
        targets[group] = round(number / 100, 12) if share.endswith("%") else number
    return targets


def goal_of(
    targets: Mapping[str, float], each_class: bool, survive: int, settings: Settings
) -> Goal:
    names = [kind.name for kind in settings.task_classes]
    if not targets:
        raise InputError("a plan needs a target, such as 0.95")
    for group, share in targets.items():
        if group != ALL and group not in names:
            raise unknown("class", group, names)
        if not 0 < share < 1:
            raise InputError(f"a target must be above 0 and below 1, such as 0.95, not {share:g}")
    if survive not in (0, 1):
        raise InputError(f"survive must be 0 or 1, not {survive}")
    if not each_class:
        return Goal(dict(targets), survive)
    if ALL not in targets:
        raise InputError("a target for each class needs one without a name, such as 0.95")
    return Goal({name: targets.get(name, targets[ALL]) for name in names}, survive)


def completion_rate(trial: Trial, group: str) -> float:
    rate = trial.classes[group] if group else trial.completion_rate
    if rate is None:
        raise InputError(
            f"a run ends too few {group and f'{group} '}tasks to give their completion rate; "
            "raise the duration, the number of vehicles or the rate of tasks"
        )
    return rate
