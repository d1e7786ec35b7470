"""Line of sight and wall loss, against shapely's exact geometry."""

import numpy as np
import pytest
import shapely
from shapely import affinity

from vectwin.twin.radio.line_of_sight import cast_rays, ray_towards, through_walls_db
from vectwin.twin.radio.pathloss import NLOS


def walls_of(*buildings):
    rings = [shapely.get_coordinates(building) for building in buildings]
    return np.concatenate([np.hstack([ring[:-1], ring[1:]]) for ring in rings])


def town(seed):
    """Turned boxes that do not touch, half of them wound clockwise, and points between them."""
    rng, buildings = np.random.default_rng(seed), []
    for x in np.arange(-270, 271, 90):
        for y in np.arange(-270, 271, 90):
            if (x or y) and rng.random() < 0.6:
                dx, dy = rng.uniform(5, 30, 2)
                box = shapely.box(x - dx, y - dy, x + dx, y + dy, ccw=rng.random() < 0.5)
                buildings.append(affinity.rotate(box, rng.uniform(0, 90)))
    built = shapely.MultiPolygon(buildings)
    points = rng.uniform(-210, 210, (1500, 2))
    return built, walls_of(*buildings), points[~shapely.intersects_xy(built, *points.T)]


def lines_to(points, origin):
    return shapely.linestrings([(origin, point) for point in points])


def loss_db(walls, x, y):
    hits = cast_rays(0.0, 0.0, walls, 300.0, 16)
    return through_walls_db(hits[ray_towards(float(x), float(y))], float(np.hypot(x, y)))


@pytest.mark.parametrize("seed", range(3))
def test_a_link_is_blocked_when_a_building_is_on_its_line(make_twin, make_frame, seed):
    built, walls, points = town(seed)
    twin = make_twin(rsus=[(7, -4)], walls=walls)
    twin.observe(make_frame(points))
    blocked, lines = twin.snapshot().links["state"][:, 0] == NLOS, lines_to(points, (7, -4))

    # The nearest ray passes within 0.3 m, so only a line that close to a corner is in doubt.
    assert blocked[shapely.intersects(lines, built.buffer(-0.3))].all()
    assert not blocked[shapely.distance(lines, built) > 0.3].any()
    assert np.mean(blocked == shapely.intersects(lines, built)) > 0.99
    assert 0.1 < blocked.mean() < 0.9


def test_wall_loss_counts_the_walls_and_the_metres_inside():
    built, walls, points = town(3)
    hits, lines = cast_rays(0.0, 0.0, walls, 300.0, 16), lines_to(points, (0, 0))
    found_db = [through_walls_db(hits[ray_towards(x, y)], np.hypot(x, y)) for x, y in points]

    crossings = shapely.intersection(lines, built.boundary)
    walls_met = shapely.get_num_coordinates(crossings)
    exact_db = 9 * walls_met + 0.4 * shapely.length(shapely.intersection(lines, built))
    assert walls_met.max() >= 4
    assert np.quantile(np.abs(found_db - exact_db), 0.95) < 0.25


@pytest.mark.parametrize(
    ("x", "expected_db"), [(-200, 0), (49, 0), (60, 9 + 4), (80, 18 + 8), (200, 36 + 12)]
)
def test_wall_loss_along_a_row_of_houses(x, expected_db):
    walls = walls_of(shapely.box(50, -5, 70, 5), shapely.box(100, -5, 110, 5))

    assert loss_db(walls, x, 0) == pytest.approx(expected_db)


def test_a_line_through_two_corners_meets_two_walls():
    diamond = shapely.Polygon([(50, 0), (60, 10), (70, 0), (60, -10)])

    assert loss_db(walls_of(diamond), 100, 0) == pytest.approx(18 + 8)


def test_an_rsu_on_a_building_sees_past_its_own_walls():
    walls = walls_of(shapely.box(-10, -10, 10, 10), shapely.box(50, -5, 70, 5))

    assert [loss_db(walls, x, 0) for x in (-100, 40, 100)] == pytest.approx([0, 0, 18 + 8])


def test_the_wall_model_counts_a_building_once(make_twin, make_frame, bench):
    twin = make_twin(bench, walls=walls_of(shapely.box(50, -5, 70, 5)))
    twin.observe(make_frame([(-100, 0), (100, 0)]))
    clear, blocked = twin.snapshot().links["gain"][:, 0]

    assert 10 * np.log10(clear / blocked) == pytest.approx(18 + 8)
