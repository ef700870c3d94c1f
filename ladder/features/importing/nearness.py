"""Rank prompts by how near each is to another prompt."""

import math
from collections import defaultdict
from collections.abc import Sequence

from ladder.stats.similarity import terms


class Nearness:
    """By the words in common, of which rare ones count for more: the cosine of TF-IDF vectors."""

    def __init__(self, prompts: Sequence[str]) -> None:
        import numpy as np

        holders: dict[str, list[int]] = defaultdict(list)
        for index, prompt in enumerate(prompts):
            for term in dict.fromkeys(terms(prompt)):
                holders[term].append(index)
        self._terms = {
            term: (np.array(own), math.log(1 + len(prompts) / len(own)) ** 2)
            for term, own in holders.items()
        }
        squares = np.full(len(prompts), 1e-9)
        for indexes, weight in self._terms.values():
            squares[indexes] += weight
        self._lengths = np.sqrt(squares)

    def ranked(self, prompt: str) -> list[int]:
        """The index of every prompt, the nearest first."""
        scores = self._lengths * 0
        for term in dict.fromkeys(terms(prompt)):
            if term in self._terms:
                indexes, weight = self._terms[term]
                scores[indexes] += weight
        order: list[int] = (-scores / self._lengths).argsort(kind="stable").tolist()
        return order
