"""A scenario's traffic as a list of frames, for playing it on a twin without a bridge."""

from contextlib import closing
from itertools import islice

from vectwin.bridge.children import Children
from vectwin.bridge.loop import scenario_frames
from vectwin.bridge.session import open_traffic
from vectwin.sumo_scenarios.scenario import Scenario
from vectwin.twin.runtime.arrays import Rows


def frames_of(scenario: Scenario) -> list[Rows]:
    """Those of a run that nothing steers."""
    settings = scenario.settings
    with Children() as children, closing(open_traffic(scenario, children)) as traffic:
        if traffic.steering:
            traffic.steering.run_ahead(settings.slots)
        found = scenario_frames(scenario, traffic)
        return [frame.copy() for frame in islice(found, settings.slots)]
