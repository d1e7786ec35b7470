"""A warning for the run whose learner cannot use all that the model offers."""

from vectwin.controllers.catalog import OFFLOAD_VARIANTS, find_policy
from vectwin.twin.settings.schema import Settings


def unused_by_learner(settings: Settings) -> list[str]:
    classes, backhaul = settings.task_classes, settings.backhaul
    name = find_policy("offload", settings.source_of("offload")).algorithm
    if not (variant := OFFLOAD_VARIANTS.get(name)):
        return []
    nearby = not variant.scores_options
    unusable = {
        "use RSUs out of range": nearby and backhaul.enabled and backhaul.neighbours,
        "use the cloud": nearby and settings.cloud.enabled,
        "use other vehicles": nearby and settings.v2v.enabled,
        "split a task": any(kind.divisible for kind in classes),
        "place subtasks apart": any(kind.graph for kind in classes),
        "foresee a result's way back": nearby and settings.returns_results,
    }
    if not (lacks := [what for what, holds in unusable.items() if holds]):
        return []
    cannot = ", ".join(lacks[:-1]) + " or " * (len(lacks) > 1) + lacks[-1]
    return [f"{name} cannot {cannot}" + "; fl-mad3qn-plus and greedy use every place" * nearby]
