import pytest
import sumolib

from vectwin.sumo_scenarios.scenario import build_scenario
from vectwin.twin.runtime.errors import InputError
from vectwin.twin.settings.parsing import as_choices, checked

KEYS = ["events.surges", "events.closures", "traffic.hot_spots"]
STATION = 24.9442, 60.1704


def circle(key, x, y):
    event = {"x": x, "y": y, "radius_m": 80} | ({"factor": 2} if key == "events.surges" else {})
    return checked({key: [[x, y, 80, 0.5]] if key == "traffic.hot_spots" else event, "rsus": 0})


@pytest.mark.parametrize("key", KEYS)
def test_longitude_and_latitude_are_placed_where_sumo_projects_them(helsinki, key):
    x, y = sumolib.net.readNet(str(helsinki.map.net)).convertLonLat2XY(*STATION)
    expected = circle(key, round(x, 3), round(y, 3))[key]
    for scenario in (
        build_scenario(circle(key, *STATION)),
        helsinki.changed(circle(key, *STATION)),
    ):
        assert as_choices(scenario.settings)[key] == expected


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize(
    ("centre", "cause"),
    [
        ((5000, 500), "no road within 80 m of 5000, 500; map 'helsinki' spans x -1 to 1040"),
        ((24.8, 60.2), "no road within 80 m of 24.8, 60.2; .* spans longitude 24.93"),
        (STATION[::-1], "longitude and latitude swapped; write 24.9442, 60.1704"),
    ],
)
def test_a_circle_off_the_map_is_refused(key, centre, cause):
    with pytest.raises(InputError, match=rf"{key}\[0\].*{cause}"):
        build_scenario(circle(key, *centre))
