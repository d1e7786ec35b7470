"""What the trainer asks of each kind of training."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import ClassVar, NamedTuple

from vectwin.bridge.children import Children
from vectwin.bridge.protocol import Checkpoint, Done, Save
from vectwin.controllers.checkpoints import Role
from vectwin.sumo_scenarios.stage import Stage, set_stage
from vectwin.tools.run_controllers import open_controllers
from vectwin.twin.config import Choices
from vectwin.twin.draws import key_of
from vectwin.twin.errors import InputError
from vectwin.twin.settings import ALONE, Settings

# Seeds below a million are left to users, so that no run of theirs repeats a training's.
HELD_OUT_SEEDS = range(1_000_000, 1_000_100)


class Lap(NamedTuple):
    training: float  # the score
    slots: int
    wall_s: float
    updates: int
    federated_bytes: int = 0


class Course(ABC):
    role: ClassVar[Role]
    score_name: ClassVar[str]
    default_episodes: ClassVar[int]
    defaults: ClassVar[Choices]
    critic_episodes: ClassVar[int] = 0  # before the policy itself starts to learn
    settings: Settings

    @abstractmethod
    def __init__(self, choices: Choices, resources: ExitStack) -> None: ...

    @abstractmethod
    def lap(self, episodes: range, number: int, tick: Callable[[], None]) -> Lap: ...

    @abstractmethod
    def evaluate(self, checkpoint: Path) -> float:
        """The mean score on seeds that no training meets."""

    @abstractmethod
    def save(self, resumable: bool) -> bytes: ...

    @abstractmethod
    def restore(self, state: bytes) -> None: ...

    def fresh_seed(self, purpose: str) -> int:
        return 2_000_000 + key_of(self.settings.seed, purpose) % 2_000_000_000


class CityCourse(Course):
    """On one or several maps, with the trainee behind a controller line."""

    def __init__(self, choices: Choices, resources: ExitStack) -> None:
        self.stages = [set_stage(choices)]
        self.settings = self.stages[0].settings
        self.stages += [set_stage(choices | {"map": m}) for m in self.settings.training.more_maps]
        if not self.settings.rsus:
            raise InputError("there is nothing to learn without RSUs")
        if any(stage.settings.rsus != self.settings.rsus for stage in self.stages):
            raise InputError("training needs the same number of RSUs on every map")
        self.children = resources.enter_context(Children())
        lines = self.controllers = resources.enter_context(
            open_controllers(self.settings, self.children)
        )
        self.trainee = lines.offloading if self.role == "offload" else lines.station
        lines.start(self.stages[0], self.trainee)
        lines.await_ready()

    def evaluate(self, checkpoint: Path) -> float:
        tested = ALONE | {self.role: str(checkpoint.absolute())}
        return fmean(self.score(stage.changed(tested)) for stage in self.stages)

    @abstractmethod
    def score(self, stage: Stage) -> float: ...

    def save(self, resumable: bool) -> bytes:
        return self.trainee.ask(Save(resumable), Checkpoint).content

    def restore(self, state: bytes) -> None:
        self.trainee.ask(Checkpoint(state), Done)
