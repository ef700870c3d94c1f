"""A small, seeded run of benchmarks/evidence.py: real runs, held to the rule trial by trial."""

import asyncio

import pytest

from benchmarks import coins
from benchmarks.coins import PLAYED, Worlds


def ever_reaches_five(prompt):
    """By the agent's own sequence of outcomes, whatever was recorded of it."""
    played, score = PLAYED.pop(prompt), 0
    for _ in range(played):
        score += 1 if asyncio.run(coins.answer(prompt)) == "yes" else -3
        if score == 5:
            return True
    return False


@pytest.mark.parametrize("user", [coins.until_clear, coins.stashes_each_try])
def test_a_world_clears_only_if_its_agent_earned_it(tmp_path, user):
    worlds = Worlds(tmp_path, 12, (0.75, 1), "test")
    user(worlds)
    earned = {name for name in worlds.names if ever_reaches_five(f"test {name} 0 yes 0.75")}
    assert worlds.cleared == earned
    assert 0 < len(earned) < len(worlds.names)
