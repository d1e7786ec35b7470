"""The inputs of our learners, for a user's learner to share."""

from vectwin.controllers.interface import Observation
from vectwin.controllers.offloading.features import FEATURES, features_of
from vectwin.twin.runtime.arrays import Floats
from vectwin.twin.settings.params import TaskParams
from vectwin.twin.settings.schema import Settings


class Features:
    """Turns an observation into float32 [task, `size`], scaled to about 0 to 2."""

    size = FEATURES

    def __init__(self, settings: Settings) -> None:
        self._params = TaskParams.of(settings)

    def __call__(self, observation: Observation) -> Floats:
        return features_of(observation.rows, observation.requests.details, self._params)
