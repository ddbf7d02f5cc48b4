"""Timing and reporting, shared by every benchmark."""

import itertools
import random
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple


class Figure(NamedTuple):
    """One measurement. `ours` and `peer` are seconds, and the report shows their ratio."""

    name: str
    ours: float | None
    peer: float | None = None
    note: str = ""
    target: str = ""
    met: bool | None = None


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(
    contenders: Sequence[Callable[[Any], object]], inputs: Sequence[Any], rounds: int = 7
) -> list[float]:
    """Each contender's seconds per input: the median of rounds that take turns on fresh inputs."""
    times: list[list[float]] = [[] for _ in contenders]
    for batch in (inputs[start::rounds] for start in range(rounds)):
        for contender, seconds in zip(contenders, times, strict=True):
            start = time.perf_counter()
            for item in batch:
                contender(item)
            seconds.append((time.perf_counter() - start) / len(batch))
    return [statistics.median(seconds) for seconds in times]


class Vocabulary:
    """Made-up words with the skewed frequencies of real text."""

    def __init__(self, size: int, seed: int = 1) -> None:
        self.random = random.Random(seed)
        made = (
            "".join(self.random.choices("bcdefghijklmnprstuvw", k=self.random.randint(5, 9)))
            for _ in range(size)
        )
        self.words = list(dict.fromkeys(made))
        self._weights = list(itertools.accumulate(1 / (n + 5) for n in range(len(self.words))))

    def draw(self, count: int) -> list[str]:
        return self.random.choices(self.words, cum_weights=self._weights, k=count)

    def text(self, fewest: int, most: int) -> str:
        return " ".join(self.draw(self.random.randint(fewest, most)))
