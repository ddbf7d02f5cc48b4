"""The MCP search tool beside upstream's `laurus mcp`: the top 10 of 12,000 documents over stdio.

The peer always asks `laurus serve`. The bare client writes a line and parses the answer, which
times the servers alone. The SDK's client adds its own work, and checks our replies against their
output schema, which the peer does not have. An engine fetches stored documents slowly until its
first commit, so both states are timed.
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
ROUNDS = 21
PER_ROUND = 5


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


def compare(setting: str, ask, clients: list, queries: dict[str, list[str]]) -> list[Figure]:
    """`clients` are upstream's, ours over gRPC and ours embedded."""
    askers = [partial(ask, client) for client in clients]
    for asker in askers:
        asker(["body:warm AND year:[1 TO 2]", "title:warm"] * 5)
    times = {}
    for form, texts in queries.items():
        batches = [texts[start::ROUNDS] for start in range(ROUNDS)]
        times[form] = [seconds / PER_ROUND for seconds in race(askers, batches, ROUNDS)]
    peer, remote, embedded = zip(*times.values(), strict=True)
    ours, theirs = geometric_mean(embedded), geometric_mean(peer)
    return [
        Figure(
            f"{setting}: gRPC, mean",
            mean(remote),
            mean(peer),
            ", ".join(f"{form} {(t[1] - t[0]) * 1e3:+.1f} ms" for form, t in times.items()),
        ),
        Figure(
            f"{setting}: embedded, geometric mean",
            ours,
            theirs,
            ", ".join(f"{form} {t[0] / t[2]:.1f}x" for form, t in times.items()),
        ),
    ]


def commit(clients: list) -> None:
    for client in clients:
        client.call("delete_documents", id="no such document")
        client.call("commit")


def run() -> list[Figure]:
    upstream = laurus_binary()
    if upstream is None:
        return [Figure("MCP search", None, note="skipped: set LAURUS_BIN to upstream's `laurus`")]
    documents = make_documents(DOCUMENTS)
    queries = make_queries(documents)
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
            with ExitStack() as stack:
                clients = [stack.enter_context(bare_client(one)) for one in commands]
                figures = compare("Bare client, just opened", ask_bare, clients, queries)
                commit(clients)
                figures += compare("Bare client, after a commit", ask_bare, clients, queries)
            with ExitStack() as stack:
                clients = [stack.enter_context(sdk_client(one)) for one in commands]
                commit(clients)
                return figures + compare("SDK client, after a commit", ask_sdk, clients, queries)
