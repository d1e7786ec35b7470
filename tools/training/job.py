"""What the trainer asks of each kind of training."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import ClassVar, NamedTuple

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import Checkpoint, Done, Role, Save
from vectwin.controllers.catalog import with_weights
from vectwin.sumo_scenarios.scenario import Scenario, build_scenario
from vectwin.tools.runs.controllers import open_controllers
from vectwin.twin.runtime.draws import key_of
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import Choices, as_choices
from vectwin.twin.settings.presets import ALONE
from vectwin.twin.settings.schema import Settings

# Seeds below a million are left to users, so that no run of theirs repeats a training's.
HELD_OUT_SEEDS = range(1_000_000, 1_000_100)


class Iteration(NamedTuple):
    training: float | None  # the score, unless too few tasks ended for one
    slots: int
    wall_s: float
    updates: int
    federated_bytes: int = 0


class TrainingJob(ABC):
    role: ClassVar[Role]
    score_name: ClassVar[str]
    default_episodes: ClassVar[int]
    defaults: ClassVar[Choices]
    critic_episodes = 0  # before the policy itself starts to learn
    settings: Settings

    @abstractmethod
    def __init__(self, choices: Choices, resources: ExitStack) -> None: ...

    @abstractmethod
    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Iteration: ...

    @abstractmethod
    def evaluate(self, checkpoint: Path) -> float:
        """The mean score on seeds that no training meets."""

    @abstractmethod
    def save(self, resumable: bool) -> bytes: ...

    @abstractmethod
    def restore(self, state: bytes) -> None: ...

    def fresh_seed(self, purpose: str) -> int:
        return 2_000_000 + key_of(self.settings.seed, purpose) % 2_000_000_000


class CityTraining(TrainingJob):
    """On one or several maps, with the trainee behind a controller connection."""

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        self.scenarios = [build_scenario(choices)]
        self.settings = self.scenarios[0].settings
        self.scenarios += [
            build_scenario(choices | {"map": m}) for m in self.settings.training.more_maps
        ]
        if not self.settings.rsus:
            raise InputError("there is nothing to learn without RSUs")
        if any(scenario.settings.rsus != self.settings.rsus for scenario in self.scenarios):
            raise InputError("training needs the same number of RSUs on every map")
        self.children = resources.enter_context(Children())
        controllers = self.controllers = resources.enter_context(
            open_controllers(self.settings, self.children, training=True)
        )
        self.trainee = controllers.offloading if self.role == "offload" else controllers.station
        controllers.start(self.scenarios[0], self.trainee)
        controllers.await_ready()

    def evaluate(self, checkpoint: Path) -> float:
        values = as_choices(self.settings)
        tested = ALONE | with_weights(values, self.role, str(checkpoint.absolute()))
        return fmean(self.score(scenario.changed(tested)) for scenario in self.scenarios)

    @abstractmethod
    def score(self, scenario: Scenario) -> float: ...

    def save(self, resumable: bool) -> bytes:
        return self.trainee.ask(Save(resumable), Checkpoint).content

    def restore(self, state: bytes) -> None:
        self.trainee.ask(Checkpoint(state), Done)
