"""A warning for the run whose learner cannot use all that the model offers."""

from vectwin.controllers.catalog import OFFLOAD_VARIANTS, find_policy
from vectwin.twin.settings.schema import Settings


def unused_by_learner(settings: Settings) -> list[str]:
    classes, backhaul = settings.task_classes, settings.backhaul
    offered = {
        "use RSUs out of range": backhaul.enabled and backhaul.neighbours,
        "use the cloud": settings.cloud.enabled,
        "use other vehicles": settings.v2v.enabled,
        "split a task": any(kind.divisible for kind in classes),
        "place subtasks apart": any(kind.graph for kind in classes),
        "foresee a result's way back": settings.returns_results,
    }
    if not (lacks := [what for what, is_on in offered.items() if is_on]):
        return []
    if (name := find_policy("offload", settings.offload).algorithm) not in OFFLOAD_VARIANTS:
        return []
    cannot = ", ".join(lacks[:-1]) + " or " * (len(lacks) > 1) + lacks[-1]
    return [
        f"{name} chooses only between a task's vehicle and the RSUs in range, and cannot {cannot}; "
        "--offload greedy uses every place"
    ]
