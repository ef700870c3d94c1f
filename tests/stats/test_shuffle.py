from itertools import combinations, product

import pytest
from statsmodels.stats.multitest import multipletests

from ladder.stats.shuffle import Shuffled, answers, shuffled


@pytest.mark.parametrize(
    "scenarios",
    [
        [([1, 1, 1], [0, 0, 1]), ([1, 0], [0, 0, 0]), ([1, 1, 1, 0], [0]), ([1], [1])],
        [([0.9, 0.5, 1], [0.25, 0.5]), ([0.75], [0, 0.1, 0.75]), ([0.05, 0], [0])],
    ],
)
def test_the_p_value_is_that_of_trying_every_shuffle(scenarios):
    deals = [[sum(each) for each in combinations(a + b, len(b))] for a, b in scenarios]
    seen = sum(sum(after) for _, after in scenarios)
    as_low = [sum(deal) <= seen + 1e-9 for deal in product(*deals)]
    found = shuffled(scenarios)
    assert (found.direction, found.p) == ("worse", pytest.approx(2 * sum(as_low) / len(as_low)))


def test_the_correction_is_holms():
    ps = [0.04, 0.001, 0.016, 0.3]
    found = answers([Shuffled("worse", p, p, 0) for p in ps])
    assert [p for _, p in found] == pytest.approx(multipletests(ps, method="holm")[1])
    assert [answer for answer, _ in found] == ["no_change", "worse", "worse", "no_change"]
