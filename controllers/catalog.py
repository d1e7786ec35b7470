"""From what a user calls a policy to its algorithm and its weights. Nothing here imports torch."""

from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from vectwin.bridge.protocol import Role
from vectwin.controllers.checkpoints import SHIPPED, Weights, read_weights
from vectwin.twin.plugins.loading import CODE_NAME
from vectwin.twin.runtime.errors import InputError, unknown
from vectwin.twin.settings.open_keys import source_in, source_key
from vectwin.twin.settings.parsing import Choices
from vectwin.twin.settings.schema import NamedPolicy, Settings


class OffloadVariant(NamedTuple):
    federated: bool = False
    dueling: bool = False
    double: bool = False
    actor_critic: bool = False
    scores_options: bool = False  # with one network, and so uses every place
    allocates: bool = False  # CPU weights and power, by a rule
    central: bool = False  # learns from all agents' tasks at once


class MarddpgVariant(NamedTuple):
    hidden: int
    message: int
    as_printed: bool  # sees only x, y and t, and is rewarded when the preference density rises


OFFLOAD_VARIANTS = {
    "fl-mad3qn": OffloadVariant(federated=True, dueling=True, double=True),
    "mad3qn": OffloadVariant(dueling=True, double=True),
    "madqn": OffloadVariant(),
    "fl-dqn": OffloadVariant(federated=True),
    "ddpg": OffloadVariant(actor_critic=True),
    "fl-mad3qn-plus": OffloadVariant(
        federated=True, dueling=True, double=True, scores_options=True, allocates=True
    ),
    "mappo": OffloadVariant(scores_options=True, central=True),
}
MARDDPG_VARIANTS = {
    "marddpg": MarddpgVariant(64, 16, as_printed=False),
    "marddpg-paper": MarddpgVariant(5, 5, as_printed=True),
}
OFFLOAD_HEURISTICS = {
    "local": "heuristics:Local",
    "full": "heuristics:Full",
    "random": "heuristics:Random",
    "greedy": "heuristics:Greedy",
    "priced": "heuristics:Priced",
    "lyapunov": "lyapunov:DriftPlusPenalty",
    "assign": "assignment:OptimalAssignment",
}
"""Each one's class in `offloading`, which only an offloading controller has to load."""
HEURISTICS: dict[Role, tuple[str, ...]] = {
    "offload": tuple(OFFLOAD_HEURISTICS),
    "dispatch": ("none", "distance", "greedy", "advantage", "random", "cover", "service"),
}
LEARNERS: dict[Role, tuple[str, ...]] = {
    "offload": tuple(OFFLOAD_VARIANTS),
    "dispatch": tuple(MARDDPG_VARIANTS),
}
"""The first of each role is its default."""
LEARNING_DEFAULTS: dict[str, Choices] = {
    "fl-mad3qn-plus": {
        "learner.completion_bonus": 36.0,
        "learner.cpu_harm_price": 110.0,
        "learner.radio_harm_price": 28.0,
        "learner.discount": 0.6,
        "learner.buffer": 30_000,
        "learner.rate_decay": 0.9975,
        "learner.epsilon_decay": 0.9,
        "learner.min_epsilon": 0.04,
        "learner.local_keep": 0.0,
    },
    "mappo": {
        "learner.completion_bonus": 36.0,
        "learner.team_share": 0.3,
        "learner.discount": 0.7,
        "learner.learning_rate": 0.003,
        "learner.batch": 256,
        "learner.rate_decay": 0.9975,
    },
}
"""Where a learner departs from the paper's settings."""
BEST, POLICY_FILE = "best.safetensors", "policy.toml"
"""In a training's folder."""
USER, REMOTE = "user", "remote"
"""The algorithm of a user's class, and that of whatever answers at a ZeroMQ address."""


class Policy(NamedTuple):
    algorithm: str
    weights: Weights | None


def is_address(policy: str) -> bool:
    return policy.startswith(("ipc://", "tcp://"))


def is_external(policy: str) -> bool:
    """Whether it is a user's class or an address, and none of ours."""
    return is_address(policy) or bool(CODE_NAME.fullmatch(policy))


def find_policy(role: Role, name: str, shipped_for: str = "") -> Policy:
    """What `name` stands for. A world with weights `shipped_for` it takes only our policies."""
    if not shipped_for and is_external(name):
        return Policy(REMOTE if is_address(name) else USER, None)
    if name.endswith(".py"):
        raise InputError(f"--{role} {name} lacks its class; write {name}:Class")
    if name.lower() in HEURISTICS[role]:
        return Policy(name.lower(), None)
    path = (
        SHIPPED / f"{shipped_for}{name.lower()}.safetensors"
        if name.lower() in LEARNERS[role]
        else Path(name)
    )
    path = path / BEST if name and path.is_dir() else path
    if not path.is_file():
        if path.suffix == ".safetensors" or path.is_absolute():
            raise InputError(f"the checkpoint {path} does not exist")
        raise unknown(f"--{role} policy", name, HEURISTICS[role] + LEARNERS[role])
    weights = read_weights(path)
    if weights.about.algorithm == USER:
        raise InputError(
            f"{path} holds the weights of the class {weights.about.layout}, and weights bring no "
            f"code; run the {POLICY_FILE} beside them, or name both in a [policy.NAME] table"
        )
    if weights.about.role != role or weights.about.algorithm not in LEARNERS[role]:
        raise InputError(f"{path} holds '{weights.about.algorithm}', which is no --{role} policy")
    return Policy(weights.about.algorithm, weights)


def checkpoint_file(role: Role, name: str) -> Path | None:
    """The file of the weights that `name` stands for, unless they are shipped or there are none."""
    if name.lower() in LEARNERS[role] or not find_policy(role, name).weights:
        return None
    return Path(name, BEST) if Path(name).is_dir() else Path(name)


def is_user_class(policy: str) -> bool:
    return is_external(policy) and not is_address(policy)


def user_checkpoint(policy: NamedPolicy) -> Path | None:
    """The file that a user's learner starts from."""
    if not policy.checkpoint:
        return None
    path = Path(policy.checkpoint)
    if not (path := path / BEST if path.is_dir() else path).is_file():
        raise InputError(f"the checkpoint {path} does not exist")
    return path


def check_named_policies(settings: Settings) -> None:
    """That each table can mean only one thing, and holds nothing that its source would ignore."""
    ours = {name for role in LEARNERS for name in HEURISTICS[role] + LEARNERS[role]}
    for name, policy in settings.policy.items():
        if name in ours and policy.source.lower() != name:
            raise InputError(f"[policy.{name}] has the name of a built-in policy; choose another")
        if policy.source.lower() in settings.policy.keys() - ours:
            raise InputError(f"policy.{name}.source cannot be another named policy")
        if (policy.args or policy.checkpoint) and not is_user_class(policy.source):
            raise InputError(
                f"[policy.{name}]: args and checkpoint are for a source of the form file.py:Class; "
                "our learners take the learner.* settings, and their checkpoint is itself a source"
            )


def weights_key(choices: Choices, role: Role) -> str:
    """The setting that takes a checkpoint of the policy of `role`. A user's class must be named."""
    key = source_key(choices, role)
    is_users = is_user_class(source_in(choices, role))
    return f"{key.removesuffix('.source')}.checkpoint" if is_users else key


def with_weights(choices: Choices, role: Role, checkpoint: str) -> Choices:
    """The choices under which the policy of `role` runs from `checkpoint`."""
    named: Choices = {}
    if is_user_class(source := choices[role]):
        kind = source.rpartition(":")[2]
        name = f"trained-{kind.lower()}"
        named = {role: name, f"policy.{name}.source": source, f"policy.{name}.label": kind}
    return named | {weights_key(choices | named, role): checkpoint}


def hosted_policy(role: Role, name: str) -> Policy:
    """For our own hosts, which no message may talk into running a user's code."""
    if is_external(name):
        raise InputError(f"a host serves '{name}' only if it was started with that policy")
    return find_policy(role, name)


class UserPolicy(NamedTuple):
    source: Path  # the file that defines it
    root: Path  # the folder from which `module` and its siblings are imported
    module: str
    name: str  # of the class
    installed: bool  # found on Python's path, and not by its file or in the working folder


def user_policy(policy: str, what: str = "policy") -> UserPolicy | None:
    """Where a `file.py:name` or `module:name` is, or None for other names. Imports nothing."""
    if is_address(policy) or not (parts := CODE_NAME.fullmatch(policy)):
        return None
    if parts["file"]:
        source = Path(parts["file"]).expanduser().absolute()
        if not source.is_file():
            raise InputError(f"the {what} file {parts['file']} does not exist")
        return UserPolicy(source, source.parent, source.stem, parts["name"], installed=False)
    module = parts["module"]
    for installed in (False, True):
        if found := _source_of(module, installed):
            root = found.parents[module.count(".") + (found.stem == "__init__")]
            return UserPolicy(found, root, module, parts["name"], installed)
    raise InputError(f"the module of the {what} {policy} is neither in this folder nor installed")


def _source_of(module: str, installed: bool) -> Path | None:
    top, *inner = module.split(".")
    spec = None
    with suppress(ValueError):  # a script or a notebook has no spec
        spec = find_spec(top) if installed else PathFinder.find_spec(top, [str(Path.cwd())])
    for name in inner:
        folders = spec.submodule_search_locations if spec else None
        spec = PathFinder.find_spec(name, list(folders)) if folders else None
    return Path(spec.origin) if spec and spec.origin and spec.has_location else None
