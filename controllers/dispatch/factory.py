"""From a dispatch policy's name to the way in which it repositions idle vehicles."""

from vectwin.controllers.checkpoints import Weights
from vectwin.controllers.dispatch.policies import Repositioner, cover, wander


def make_repositioner(
    algorithm: str, weights: Weights | None, layout: str, seed: int
) -> Repositioner | None:
    """`layout` is that of the dispatch problem's features."""
    if weights:
        # Imported here, as torch takes a second to load.
        from vectwin.controllers.dispatch.repositioning import trained_repositioner

        return trained_repositioner(weights, layout)
    return {"cover": cover, "random": wander(seed)}.get(algorithm)
