"""Rates of a run that ends while some tasks and jobs are still undecided.

Those are no random sample: a task that will miss its deadline, or a job that will find no lease,
takes longest to end. The statistician's word for this is right censoring.
"""

import numpy as np

from vectwin.twin.runtime.arrays import Ints

MAX_UNDECIDED = 0.2
"""No rate is given while a larger share than this is undecided."""


def is_representative(ended: float, in_flight: float) -> bool:
    """Whether the tasks that have ended may stand for all."""
    return ended > 0 and in_flight <= MAX_UNDECIDED * (ended + in_flight)


def success_rate(succeeded: Ints, failed: Ints, undecided: Ints) -> float | None:
    """The chance of success, from counts by the age at which each was decided or last seen.

    This is the Aalen-Johansen estimator: one that is still undecided at some age is taken to fare
    as did the others that reached that age. With none undecided it is the plain share.
    """
    if not undecided.any():
        decided = succeeded.sum() + failed.sum()
        return float(succeeded.sum() / decided) if decided else None
    at_risk = np.maximum((succeeded + failed + undecided)[::-1].cumsum()[::-1], 1)
    open_share = np.cumprod([1.0, *(1 - (succeeded + failed) / at_risk)])
    if open_share[-1] > MAX_UNDECIDED:
        return None
    success = (open_share[:-1] * succeeded / at_risk).sum()
    return min(float(success / (1 - open_share[-1])), 1.0)
