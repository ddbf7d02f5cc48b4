"""The MCP search tool beside upstream's `laurus mcp`: the top 10 of 12,000 documents over stdio.

The peer always asks `laurus serve`. The bare client writes a line and parses the answer, which
times the servers alone. The SDK's client adds its own work, and checks our replies against their
output schema, which the peer does not have.
"""

import shutil
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

from benchmarks.harness import Figure, Vocabulary, race
from benchmarks.loading import SCHEMA, make_documents
from laurus_dsl import connect
from tests.support.mcp_clients import OURS, bare_client, sdk_client
from tests.support.servers import LaurusServer, laurus_binary

DOCUMENTS = 12_000
ROUNDS = 9
PER_ROUND = 20


def make_queries(documents: list) -> dict[str, list[str]]:
    """Distinct queries that both programs read alike, from the words of stored documents."""
    pick = Vocabulary(1, seed=7).random
    forms = {
        "term": "body:{0}",
        "OR": "body:{0} OR body:{5}",
        "AND": "body:{0} AND body:{5}",
        "term and range": "body:{0} AND year:[1960 TO 2010]",
        "phrase": 'body:"{0} {1}"',
    }
    bodies = [fields["body"].split() for _, fields in pick.sample(documents, 2_000)]
    return {
        name: list(dict.fromkeys(form.format(*words) for words in bodies))[: ROUNDS * PER_ROUND]
        for name, form in forms.items()
    }


def ask_bare(client, queries: list[str]) -> None:
    for query in queries:
        assert not client.call("search", query=query)["isError"]


def ask_sdk(client, queries: list[str]) -> None:
    async def ask() -> None:
        for query in queries:
            assert not (await client.client.call_tool("search", {"query": query})).is_error

    client.portal.call(ask)


def compare(client_name: str, askers: list, queries: dict[str, list[str]]) -> list[Figure]:
    """`askers` are upstream's, ours over gRPC and ours embedded."""
    for ask in askers:
        ask(["body:warm AND year:[1 TO 2]", "title:warm"] * 10)
    times = {}
    for name, texts in queries.items():
        batches = [texts[start::ROUNDS] for start in range(ROUNDS)]
        times[name] = [seconds / PER_ROUND for seconds in race(askers, batches, ROUNDS)]
    peer, remote, embedded = zip(*times.values(), strict=True)
    added = mean(remote) - mean(peer)
    ours, theirs = geometric_mean(embedded), geometric_mean(peer)
    return [
        *(
            Figure(f"{client_name}, {where}: {name}", seconds[column], seconds[0])
            for column, where in ((1, "gRPC"), (2, "embedded"))
            for name, seconds in times.items()
        ),
        Figure(
            f"{client_name}, gRPC: mean",
            mean(remote),
            mean(peer),
            f"{added * 1e3:+.2f} ms",
            "adds at most 1.5 ms",
            added <= 1.5e-3,
        ),
        Figure(
            f"{client_name}, embedded: geometric mean", ours, theirs, "", "2x", theirs >= 2 * ours
        ),
    ]


def run() -> list[Figure]:
    upstream = laurus_binary()
    if upstream is None:
        return [Figure("MCP search", None, note="skipped: set LAURUS_BIN to upstream's `laurus`")]
    documents = make_documents(DOCUMENTS)
    queries = make_queries(documents)
    figures = []
    with tempfile.TemporaryDirectory() as scratch:
        served, embedded = Path(scratch, "served"), Path(scratch, "embedded")
        with connect(served) as index:
            index.create_index(SCHEMA)
            index.put_documents(documents)
        shutil.copytree(served, embedded)
        with LaurusServer(served) as server:
            commands = (
                [upstream, "mcp", "--endpoint", server.endpoint],
                [*OURS, "--endpoint", server.endpoint],
                [*OURS, "--index-dir", embedded],
            )
            for name, start, ask in (
                ("Bare client", bare_client, ask_bare),
                ("SDK client", sdk_client, ask_sdk),
            ):
                with ExitStack() as stack:
                    askers = [partial(ask, stack.enter_context(start(one))) for one in commands]
                    figures += compare(name, askers, queries)
    return figures
