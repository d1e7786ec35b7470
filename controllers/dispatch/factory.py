"""From a dispatch policy's name to the way in which it repositions or routes vehicles.

The trainings are imported where they are needed, as torch takes seconds to load.
"""

from typing import TYPE_CHECKING

from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.dispatch import city, route_features
from vectwin.controllers.dispatch.actors import trained_repositioner, trained_router
from vectwin.controllers.dispatch.policies import Repositioner, cover, wander
from vectwin.controllers.dispatch.routing import Router, RoutingProblem

if TYPE_CHECKING:
    from vectwin.controllers.dispatch.learned_routing import RouterTraining
    from vectwin.controllers.dispatch.repositioning import RepositionerTraining

type CityTraining = RouterTraining | RepositionerTraining


def make_repositioner(
    algorithm: str, weights: Weights | None, layout: str, seed: int
) -> Repositioner | None:
    """`layout` is that of the dispatch problem's features."""
    if weights:
        return trained_repositioner(weights, layout)
    return {"cover": cover, "random": wander(seed)}.get(algorithm)


def routes(algorithm: str, weights: Weights | None) -> bool:
    """Whether the policy routes every vehicle of a city. Weights say so by their layout."""
    if weights:
        return weights.about.layout == route_features.LAYOUT
    return algorithm in ("service", "marddpg")


def make_router(weights: Weights | None) -> Router:
    return trained_router(weights) if weights else RoutingProblem.choose


def make_training(algorithm: str, seed: int, saved: Weights | None = None) -> CityTraining:
    """In a city, from the start or from a `saved` state."""
    from vectwin.controllers.dispatch.learned_routing import RouterTraining
    from vectwin.controllers.dispatch.repositioning import RepositionerTraining

    training: CityTraining = (
        RouterTraining(seed)
        if routes(algorithm, saved)
        else RepositionerTraining(algorithm, city.LAYOUT, city.FEATURES, city.SCHEDULE, seed)
    )
    if saved:
        training.restore(saved)
    return training
