"""torch as the learners need it."""

import torch

from vectwin.twin.errors import InputError


def prepare_torch(device: str) -> None:
    # The products are too small to share between threads, and a dead neuron's running mean square
    # decays into denormals, which are many times slower.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device {device} cannot be used: {str(error).splitlines()[0]}"
        ) from None
