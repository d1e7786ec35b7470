import pytest

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.tools.sweep.workers import worker


@pytest.fixture(scope="session")
def road():
    return build_scenario({"map": "road:1200", "vehicles": 8, "rsus": 0, "dispatch": "none"})


@pytest.fixture(scope="module")
def kept_worker():
    """One worker's process serves all plans of a module, as it takes seconds to start."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker, "dismiss", lambda: None)
        yield
    worker.dismiss()
