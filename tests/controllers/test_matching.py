from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from vectwin.controllers.dispatch.matching import exact, km_drop, loser_km

X = np.nan


def solve(matcher, matrix):
    """Each row's column, or -1."""
    weights = np.array(matrix, float)
    rows, columns = np.nonzero(~np.isnan(weights))
    chosen = matcher(rows, columns, weights[rows, columns])
    assert len(set(rows[chosen])) == len(set(columns[chosen])) == len(chosen)
    partner = np.full(len(weights), -1)
    partner[rows[chosen]] = columns[chosen]
    return tuple(partner.tolist())


def worth(weights, partners):
    taken = [weights[row, column] for row, column in enumerate(partners) if column >= 0]
    return len(taken), sum(taken)


@pytest.mark.parametrize(
    ("matrix", "by_drop", "by_loser", "best"),
    [
        ([[1], [5]], (0, -1), (-1, 0), (-1, 0)),
        ([[10, 1], [1, X]], (1, 0), (1, 0), (1, 0)),
        ([[-2]], (0,), (0,), (0,)),
        ([[X]], (-1,), (-1,), (-1,)),
        ([[5, 4], [X, 1], [6, X]], (0, 1, -1), (-1, 1, 0), (1, -1, 0)),
        (
            [[1, X, X], [X, 1, X], [X, X, 1], [9, 8, 7], [5, X, X], [4, X, X]],
            (0, 1, 2, -1, -1, -1),
            (-1, -1, 2, 1, 0, -1),
            (-1, -1, 2, 1, 0, -1),
        ),
    ],
)
def test_worked_cases(matrix, by_drop, by_loser, best):
    assert [solve(m, matrix) for m in (km_drop, loser_km, exact)] == [by_drop, by_loser, best]


@settings(max_examples=200)
@given(st.integers(0, 10**6))
def test_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 6), rng.integers(1, 4)
    weights = np.where(rng.random(shape) < 0.6, rng.integers(-5, 10, shape), X)
    possible = [
        partners
        for partners in product(range(-1, shape[1]), repeat=shape[0])
        if len(set(partners) - {-1}) == worth(weights, partners)[0]
        and not np.isnan(worth(weights, partners)[1])
    ]
    dropping, loser, best = (solve(matcher, weights) for matcher in (km_drop, loser_km, exact))
    assert worth(weights, best) == max(worth(weights, partners) for partners in possible)
    assert worth(weights, dropping) <= worth(weights, loser) <= worth(weights, best)
    assert worth(weights, dropping)[0] == worth(weights, best)[0]

    def earliest_rows_first(partners):
        return [column >= 0 for column in partners], worth(weights, partners)

    assert earliest_rows_first(dropping) == max(map(earliest_rows_first, possible))


def test_components_give_the_answer_of_the_whole():
    rng = np.random.default_rng(0)
    apart = np.abs(rng.uniform(0, 100, (400, 1)) - rng.uniform(0, 100, 100))
    weights = np.where(apart < 0.7, rng.normal(size=apart.shape), X)
    rows, columns = linear_sum_assignment(np.nan_to_num(weights, nan=-1e4), maximize=True)
    whole = weights[rows, columns]
    assert (~np.isnan(weights)).sum() > 300
    expected = (~np.isnan(whole)).sum(), np.nansum(whole)
    assert worth(weights, solve(exact, weights)) == pytest.approx(expected)
