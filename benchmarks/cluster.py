"""An OpenSearch index of four shards, beside requests written by hand and opensearch-py's helper.

It needs LAURUS_TEST_CLUSTER. LAURUS_DSL_DOCUMENTS sets the number of documents (100,000).
"""

import json
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import batched

import urllib3

from benchmarks.harness import Figure, Vocabulary, race, timed
from laurus_dsl import connect

SIZE = int(os.getenv("LAURUS_DSL_DOCUMENTS", "100000"))
#: Searches of each kind that are not timed, while the node compiles its code.
WARM_UP = 300
KEYWORD = {"Text": {"analyzer": "keyword"}}
# Each of our queries, and the request that someone would write for it. WORD is a word.
SEARCHES = {
    "WORD": {"query": {"term": {"laurus.text": "WORD"}}},
    "WORD AND n:>500": {
        "query": {
            "bool": {"must": [{"term": {"laurus.text": "WORD"}}, {"range": {"n": {"gt": 500}}}]}
        }
    },
    "WORD | sort -price": {"query": {"term": {"laurus.text": "WORD"}}, "sort": {"price": "desc"}},
}
BY_TAG = {"terms": {"field": "tag", "size": 1000}}
AGGREGATIONS = {
    "stats count": {},
    "top tag": {"a": {"terms": {"field": "tag"}}},
    "stats count, avg(price) by tag": {"a": BY_TAG | {"aggs": {"b": {"avg": {"field": "price"}}}}},
    "stats count by bucket(n, 50)": {"a": {"histogram": {"field": "n", "interval": 50}}},
}


def run() -> Iterator[Figure]:
    cluster = os.getenv("LAURUS_TEST_CLUSTER")
    if not cluster:
        yield Figure("Not run", None, note="set LAURUS_TEST_CLUSTER")
        return
    words, url = Vocabulary(30_000), cluster.removeprefix("opensearch+")
    rng, pool = words.random, urllib3.connection_from_url(url)
    documents = [
        (
            str(number),
            {
                "text": words.text(5, 30),
                "tag": f"tag{rng.randrange(50)}",
                "n": rng.randrange(1000),
                "price": rng.randrange(100_000) / 100,
            },
        )
        for number in range(SIZE)
    ]
    with ExitStack() as stack:

        def new_name() -> str:
            name = f"laurus-benchmark-{uuid.uuid4().hex}"
            stack.callback(pool.request, "DELETE", f"/{name}")
            return name

        def load(analyzer, rows):
            index = stack.enter_context(connect(f"{cluster}/{new_name()}?shards=4&replicas=0"))
            fields = {"text": {"Text": {"analyzer": analyzer}}, "tag": KEYWORD}
            fields |= {"n": {"Integer": {}}, "price": {"Float": {}}}
            index.create_index({"fields": fields, "default_fields": ["text"]})
            start = time.perf_counter()
            for batch in batched(rows, 20_000, strict=False):
                index.put_documents(batch)
            index.commit()
            return index, time.perf_counter() - start

        load("universal", documents[:20_000])  # Warms the node up for both.
        _helper_load(url, new_name(), documents[:20_000])
        peer = _helper_load(url, new_name(), documents)
        for analyzer in ("standard", "universal")[SIZE > 100_000 :]:
            index, ours = load(analyzer, documents)
            name = f"Load {SIZE:,}, analyzer `{analyzer}`"
            yield Figure(name, ours, peer, "peer: `helpers.bulk`")
        yield from _reads(index, pool, words)


def _cell(query):
    return "`" + query.replace("|", "\\|") + "`"


def _helper_load(url, name, documents):
    from opensearchpy import OpenSearch, helpers

    client = OpenSearch(url, timeout=120)
    types = {"text": "text", "tag": "keyword", "n": "long", "price": "double"}
    mappings = {"properties": {field: {"type": kind} for field, kind in types.items()}}
    settings = {"number_of_shards": 4, "number_of_replicas": 0, "refresh_interval": -1}
    client.indices.create(index=name, body={"settings": settings, "mappings": mappings})
    actions = ({"_index": name, "_id": id, "_source": fields} for id, fields in documents)
    return timed(lambda: (helpers.bulk(client, actions), client.indices.refresh(index=name)))


def _reads(index, pool, words) -> Iterator[Figure]:
    name = index.location.rpartition("/")[2]

    def by_hand(body, options=""):
        text, path = json.dumps(body), f"/{name}/_search{options}"
        headers = {"Content-Type": "application/json"}
        return lambda word: pool.urlopen("POST", path, text.replace("WORD", word), headers).json()

    def measure(*contenders):
        """Each has words of its own, so that none is answered from a cache that another filled."""
        pools = [iter(words.words[100 + place :: 3]) for place in range(len(contenders))]
        runs = [lambda _, c=c, w=w: c(next(w)) for c, w in zip(contenders, pools, strict=True)]
        race(runs, range(WARM_UP))
        return race(runs, range(301), rounds=301)

    for text, plain in SEARCHES.items():
        request = json.dumps(index.compile(text.replace("WORD", "zzzz")).request_json())
        options = "?search_type=dfs_query_then_fetch" * ("sort" not in text)
        same = by_hand(json.loads(request.replace("zzzz", "WORD")), options)
        ours, peer, simplest = measure(
            lambda word, text=text: index.search(text.replace("WORD", word)), same, by_hand(plain)
        )
        note = f"the plainest request: {simplest * 1e3:.2f} ms"
        yield Figure(_cell(text), ours, peer, note)
    for stages, aggs in AGGREGATIONS.items():
        body = {"query": {"term": {"laurus.text": "WORD"}}, "size": 0, "track_total_hits": True}
        ours, peer = measure(
            lambda word, stages=stages: index.query(f"{word} | {stages}"),
            by_hand(body | {"aggs": aggs}),
        )
        yield Figure(_cell(f"WORD | {stages}"), ours, peer)
    yield Figure(f"Scan {SIZE:,}", timed(lambda: sum(1 for _ in index.scan())))
