"""TorchRL's MAPPO: the RSUs share one actor, and a critic sees the state of the whole network.

python examples/train_mappo.py
python examples/train_mappo.py --batches 1 --frames 60 --traces 1 --duration 0.5   # short
"""

import argparse

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives.multiagent import MAPPOLoss

from vectwin.tools import api
from vectwin.tools.envs import OffloadParallelEnv

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--batches", type=int, default=15)
parser.add_argument("--frames", type=int, default=500, help="steps of a batch")
parser.add_argument("--traces", type=int, default=8)
parser.add_argument("--duration", type=float, default=10, help="seconds of an episode")
given = parser.parse_args()
torch.set_num_threads(1)
torch.manual_seed(1)

settings = {"dispatch": "none", "duration": given.duration}
ours = OffloadParallelEnv(settings, step="task", traces=given.traces)
env, agents = PettingZooWrapper(ours, return_state=True, seed=2_000_000), ours.possible_agents

# TorchRL gathers rsu_0, rsu_1, ... in the group "rsu".
network = MLP(len(ours.feature_names), len(ours.option_names), num_cells=[64, 64])
actor = ProbabilisticActor(
    TensorDictModule(network, [("rsu", "observation")], [("rsu", "logits")]),
    in_keys={"logits": ("rsu", "logits"), "mask": ("rsu", "action_mask")},
    out_keys=[("rsu", "action")],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
values = MLP(ours.state_space.shape[0], (len(agents), 1), num_cells=[64, 64])
loss = MAPPOLoss(actor, TensorDictModule(values, ["state"], [("rsu", "value")]))
keys = ("action", "value", "reward", "done", "terminated")
loss.set_keys(**{key: ("rsu", key) for key in keys})
loss.make_value_estimator(gamma=0.95, lmbda=0.95)
optimiser = torch.optim.Adam(loss.parameters(), 3e-3)

sizes = {"frames_per_batch": given.frames, "total_frames": given.batches * given.frames}
for batch in Collector(env, actor, auto_register_policy_transforms=False, **sizes):
    with torch.no_grad():
        loss.value_estimator(batch)
    for _ in range(4):
        for part in torch.randperm(given.frames).chunk(4):
            terms = loss(batch[part])
            optimiser.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimiser.step()
    print(f"{batch['next', 'done'].sum()} episodes ended; critic's loss {terms['loss_critic']:.2f}")


@torch.no_grad()
def predict(seen):
    rows = torch.stack([torch.from_numpy(seen[agent]) for agent in agents])
    logits = network(rows).masked_fill(~torch.from_numpy(ours.mask_of(rows.numpy())), -torch.inf)
    return dict(zip(agents, logits.argmax(dim=1).tolist(), strict=True))


for name, policy in (("MAPPO", ours.as_policy(predict)), ("full", "full"), ("random", "random")):
    run = api.run(settings, offload=policy, sumo="libsumo", in_process=True)
    print(f"{name}: mean reward {run.tasks['reward'].mean():.2f}")
