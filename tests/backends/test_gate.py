"""Which calls may overlap."""

from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event

import pytest

from laurus_dsl.engines.laurus.gate import LEXICAL, VECTOR, Gate


def write(gate):
    with gate.writing():
        pass


def read(gate, searchers=LEXICAL, hits=("hit",)):
    gate.read(searchers, lambda: hits)


@pytest.mark.parametrize(
    ("before", "second", "overlap"),
    [
        pytest.param([read], read, True, id="two reads"),
        pytest.param([read], write, False, id="a write"),
        pytest.param([], read, False, id="the first read"),
        pytest.param([read, write], read, False, id="the first after a write"),
        pytest.param([lambda gate: read(gate, hits=())], read, False, id="no hits yet"),
        pytest.param([read], lambda gate: read(gate, VECTOR), False, id="the first of vectors"),
    ],
)
def test_beside_a_running_read(before, second, overlap):
    gate, started, released = Gate(), Event(), Event()
    for step in before:
        step(gate)

    def held():
        started.set()
        released.wait(60)
        return ["hit"]

    with ThreadPoolExecutor(2) as pool:
        pool.submit(gate.read, LEXICAL, held)
        assert started.wait(60)
        task = pool.submit(second, gate)
        done, _ = wait([task], timeout=30 if overlap else 0.1)
        released.set()
        task.result()
    assert bool(done) == overlap
