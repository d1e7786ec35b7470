import json

import pytest

from vectwin.tools.plan.candidates import Catalogue, list_candidates
from vectwin.twin.runtime.errors import InputError

CATALOGUE = Catalogue([20, 80], 1000, 10).checked(40)
CLEAN = "name,x,y,cost,built,cpu_ghz\nA,100,0,12500,no,\nB,500,0,,yes,30\nC,900,0,,,50\n"
OFFERS = [{20: 12_700, 80: 13_300}, {30: 0, 80: 500}, {50: 1500}]
FEATURES = [
    ((100, 0), {"name": "A", "cost": 12500.0, "built": False}),
    ((500, 0), {"name": "B", "cost": None, "built": True, "cpu_ghz": 30}),
    ((900, 0), {"name": "C", "cpu_ghz": 50}),
]


def point(at, properties):
    return {"geometry": {"type": "Point", "coordinates": at}, "properties": properties}


@pytest.fixture
def offers(road, tmp_path):
    def read(text):
        (tmp_path / "sites.csv").write_text(text, encoding="utf-8")
        found = list_candidates(road, tmp_path / "sites.csv", CATALOGUE, None)
        assert found.built.tolist() == [False, True, False]
        return [dict(zip(*row, strict=True)) for row in zip(found.cpu_ghz, found.cost, strict=True)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("12500", '"$12,500"').replace("cost", "Cost (USD)"),
        CLEAN.replace(",", ";").replace("12500", "12.500 €").replace("yes", "TRUE"),
        CLEAN.replace(",", ";").replace("12500", "12 500,00").replace("built", "Already built?"),
        CLEAN.replace("cost", "Site cost").replace("yes", "x").replace("12500", "12500.0"),
        json.dumps({"features": [point(*feature) for feature in FEATURES]}),
    ],
)
def test_a_built_site_pays_only_for_more_cpu_and_a_listed_cpu_is_kept(offers, text):
    assert offers(text) == OFFERS


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("12500", "-5", "line 2: cost must be from 0"),
        ("12500", "dear", "line 2: cost must be a decimal number"),
        ("yes", "soon", "line 3: built must be yes or no"),
        ("cpu_ghz", "price", "'cost' and 'price' say the same thing"),
        ("cost", "cost (k€)", "call it cost"),
        ("built", "biult", "call it built"),
    ],
)
def test_what_cannot_be_read_is_refused(offers, old, new, cause):
    with pytest.raises(InputError, match=cause):
        offers(CLEAN.replace(old, new))


def test_more_candidates_than_the_limit_are_refused(offers):
    with pytest.raises(InputError, match="more than the 10,000 sites"):
        offers("x,y\n" + "100,0\n" * 10_001)
