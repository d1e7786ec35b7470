"""Offloading as episodes. A step is a slot, and a row is a new task."""

from functools import cached_property

import numpy as np
from scipy.special import pdtrik

from vectwin.bridge.protocol import Actions
from vectwin.bridge.session import Session
from vectwin.controllers.interface import Observation
from vectwin.controllers.offloading.features import FEATURES, features_of
from vectwin.tools.envs.episodes import Episodes
from vectwin.tools.envs.padding import sum_by_owner
from vectwin.twin.formats import ACTIONS, NO_DETAILS
from vectwin.twin.runtime.arrays import Floats, Ints
from vectwin.twin.settings.limits import peak_surge
from vectwin.twin.settings.params import TaskParams

OVERFLOW_CHANCE = 1e-7
"""That the whole fleet's tasks of one slot are more than the default number of rows."""


class OffloadEpisodes(Episodes):
    role, features, actions = "offload", FEATURES, ACTIONS
    counters = ("masked", "overflow")

    @cached_property
    def _params(self) -> TaskParams:
        return TaskParams.of(self.settings)

    def _enough_rows(self, vehicles: int) -> int:
        settings = self.settings
        mean = vehicles * settings.task_rate_per_s * settings.slot_s * peak_surge(settings)
        return int(np.ceil(pdtrik(1 - OVERFLOW_CHANCE, max(mean, 1))))

    def _describe(self, question: Observation) -> tuple[Floats, Ints]:
        return features_of(question.rows, NO_DETAILS, self._params), question.rows["agent"].copy()

    def _advance(self, session: Session, chosen: Ints) -> Floats:
        self._connection.answer(Actions(session.twin.slot, chosen.tobytes()))
        ended = session.step()
        return sum_by_owner(ended["reward"].copy(), ended["agent"].copy(), self.settings.rsus)
