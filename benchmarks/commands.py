"""Whole commands and MCP calls on 100,000 documents, beside upstream's `laurus search`.

Each is the median of three queries of two common words, on the index of `exactness`. Commands
include starting Python and opening the index; MCP calls go to a server that is already running.
"""

import statistics
import tempfile
from functools import partial

from benchmarks.exactness import fill
from benchmarks.harness import Figure, Vocabulary, cost, duration, timed
from laurus_dsl import connect
from tests.support.mcp_clients import OURS, bare_client
from tests.support.programs import DSL, SHELL
from tests.support.servers import LaurusServer, laurus_binary

SEARCH = "`laurus-dsl search`"
COMMANDS = {
    SEARCH: (DSL, "search", "{}"),
    "`laurus-dsl compile`": (DSL, "compile", "{}"),
    "`laurus-dsl explain`": (DSL, "explain", "{}"),
    "`laurus-dsl export`, sorted": (DSL, "export", "{}", "--sort", "created"),
    "`laurus-shell -c`, a search": (SHELL, "-c", "{}"),
    "`laurus-shell -c`, a count": (SHELL, "-c", r"\count {}"),
}
CALLS = {
    "MCP `search`": ("search", {}),
    "MCP `search`, counted and sorted": ("search", {"count": True, "sort": "-created"}),
    "MCP `explain_query`": ("explain_query", {}),
    "MCP `count_values`": ("count_values", {"field": "tag"}),
}


def command_seconds(command: tuple[object, ...], queries: list[str]) -> float:
    lines = ([str(part).replace("{}", query) for part in command] for query in queries)
    return statistics.median(cost(*line).seconds for line in lines)


def through_interfaces(queries: list[str], *target: str) -> dict[str, float]:
    times = {name: command_seconds((*line, *target), queries) for name, line in COMMANDS.items()}
    with bare_client([*OURS, *target]) as client:

        def call(tool: str, arguments: dict[str, object], query: str) -> None:
            assert not client.call(tool, query=query, **arguments)["isError"]

        for name, request in CALLS.items():
            seconds = (timed(partial(call, *request, query)) for query in queries)
            times[name] = statistics.median(seconds)
    return times


def measure(size: int) -> tuple[dict[str, float], dict[str, float], float | None]:
    """Ours embedded, ours over gRPC, and upstream's search command."""
    vocabulary = Vocabulary(30_000)
    words = vocabulary.words
    queries = [f"body:{words[n]} OR body:{words[n + 30]}" for n in (20, 21, 22)]
    with tempfile.TemporaryDirectory() as directory:
        with connect(directory) as index:
            fill(index, vocabulary, size)
        embedded = through_interfaces(queries, "--index-dir", directory)
        if not (upstream := laurus_binary()):
            return embedded, {}, None
        peer = command_seconds((upstream, "--index-dir", directory, "search", "{}"), queries)
        with LaurusServer(directory) as server:
            return embedded, through_interfaces(queries, "--endpoint", server.endpoint), peer


def run() -> list[Figure]:
    (small, small_served, small_peer), (large, served, peer) = measure(10_000), measure(100_000)
    figures = []
    for name, seconds in large.items():
        note = f"At 10,000: {duration(small[name])}"
        if name == SEARCH and peer:
            note += f", peer {duration(small_peer)}"
        if served:
            note += f". gRPC: {duration(served[name])}, at 10,000 {duration(small_served[name])}"
        figures.append(Figure(name, seconds, peer if name == SEARCH else None, note))
    return figures
